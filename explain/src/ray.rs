//! One ray's way through the 8-wide tree.

use std::collections::HashMap;

use glam::{Vec2, Vec3, vec2};
use lanepipe_device::events::{self, Event};
use lanepipe_device::{Device, Gpu};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_raster::Cull;
use lanepipe_raytrace::{Builder, Bvh, Coherence, Hit, Ray};
use lanepipe_raytrace_kernels::events::{Slots, TriangleTest, Visit};
use lanepipe_raytrace_kernels::layout::WideNode;
use lanepipe_scenes::{Result, Scene, Tables};

use crate::figure::{Figure, HEIGHT, SideView, Stroke, WIDTH};
use crate::story::{Cell, Diagram, Story};

/// The tree's figure has no room for more.
const MOST_NODES_DRAWN: usize = 24;

/// Tells of each node and triangle that the search for the closest hit tests.
pub fn ray(name: &str, scene: &Scene, builder: Builder, ray: Ray) -> Result<Story> {
    let gpu = Gpu::emu();
    // Nodes are numbered as blocks get to them. While it records, the emulator keeps one order.
    let (built, _) = events::record(|_| false, || Bvh::build(&gpu.clone().into(), scene, builder));
    let Bvh::Gpu(bvh) = built? else { unreachable!("the emulator's tree is a GPU's") };
    let (rays, mut hits) = (gpu.upload(&[ray])?, gpu.alloc::<Hit>(1)?);
    let trace =
        || bvh.launch(Coherence::Incoherent, rays.view(), ReadOnly::empty(), hits.view_mut());
    let (launched, events) = events::record(|event| event.get::<Visit>().is_none(), trace);
    launched?;
    let (hit, on_cpu) =
        (hits.get(0)?, Bvh::build(&Device::Cpu, scene, builder)?.closest(&[ray])?[0]);

    let with_node = |slots: Slots| (slots, bvh.wide_nodes().load(slots.node));
    let visits = Vec::from_iter(events.iter().filter_map(Event::get).map(with_node));
    let tests: Vec<TriangleTest> = events.iter().filter_map(Event::get).collect();
    let mut story = Story::new(format!("{name}, one ray: {}", sight(hit)));
    let summary = [
        format!(
            "From {} along {}, for t from {} to {}.",
            ray.origin, ray.direction, ray.tmin, ray.tmax
        ),
        format!(
            "It visits {} nodes and tests {} of the {} triangles.",
            visits.len(),
            tests.len(),
            scene.triangles().len()
        ),
        if on_cpu == hit {
            "The cpu agrees.".into()
        } else {
            format!("The cpu DIFFERS: {}.", sight(on_cpu))
        },
    ];
    story.add("The ray", Diagram::default(), summary);
    let axis = ray.direction.abs().min_position();
    let caption = format!(
        "Seen along {}. The ray enters the dark boxes, and misses the faint ones. The triangles that it tests are red.",
        ["x", "y", "z"][axis]
    );
    story.illustrate(
        "The ray and the boxes",
        boxes(scene, axis, (ray, hit), &visits, &tests)?,
        caption,
    );
    story.illustrate(
        "The tree",
        tree(&visits),
        "The nodes that it visits, with their eight slots.".into(),
    );
    let legend =
        "A slot holds a node (N) or 1 to 3 triangles. It is set if the ray enters its box.";
    let rows = visits.iter().map(|(slots, _)| row(slots)).collect();
    story.add(
        "The eight slots of each node",
        Diagram { rows, outline: Vec::new() },
        [legend.into()],
    );
    story.add("Nodes and triangles, in order", Diagram::default(), events.iter().filter_map(step));
    Ok(story)
}

fn sight(Hit { t, id, u, v }: Hit) -> String {
    if id == Hit::MISS.id {
        "no hit".into()
    } else {
        format!("triangle {id} at t = {t}, u = {u}, v = {v}")
    }
}

/// A slot is a nibble: its top bit is a node, and each of the others a triangle.
fn nibble(bits: u32, slot: u32) -> u32 {
    bits >> (4 * slot) & 15
}

/// Its slots that hold something, and how to draw each.
fn filled(slots: &Slots) -> impl Iterator<Item = (u32, Stroke)> {
    let stroke =
        |slot| if nibble(slots.entered, slot) != 0 { Stroke::Plain } else { Stroke::Faint };
    (0..8).filter(|&slot| nibble(slots.contents, slot) != 0).map(move |slot| (slot, stroke(slot)))
}

fn boxes(
    scene: &Scene,
    axis: usize,
    (ray, hit): (Ray, Hit),
    visits: &[(Slots, WideNode)],
    tests: &[TriangleTest],
) -> Result<Figure> {
    let (bounds, side) = (scene.bounds(), SideView::new(scene.bounds(), axis)?);
    let mut figure = Figure::of(&Tables::new(scene)?, &side.0, Cull::Material)?;
    for (slots, node) in visits {
        for (slot, stroke) in filled(slots) {
            let byte = |axis: usize, end: u32| {
                (node.planes[axis][slot as usize / 2] >> (16 * (slot % 2) + 8 * end) & 255) as f32
            };
            let corner = |end| {
                node.origin
                    + (Vec3::from([0, 1, 2].map(|axis| byte(axis, end))) + WideNode::BYTE_BIAS)
                        * node.step()
            };
            figure.rectangle(stroke, [0, 1].map(|end| side.project(corner(end))));
        }
    }
    for test in tests {
        let corners = scene.triangles()[test.id as usize];
        figure.outline(
            Stroke::Marked,
            corners.map(|index| side.project(scene.positions()[index as usize])),
        );
    }
    let past_the_scene =
        (ray.origin.distance(bounds.min) + bounds.diagonal()) / ray.direction.length();
    let at = |t: f32| side.project(ray.origin + ray.direction * t);
    figure.outline(
        Stroke::Marked,
        [at(ray.tmin.max(0.0)), at(hit.t.min(ray.tmax).min(past_the_scene))],
    );
    figure.mark(at(hit.t));
    Ok(figure)
}

fn tree(visits: &[(Slots, WideNode)]) -> Figure {
    // Each node's level, and the node and slot above it.
    let (mut above, mut levels) = (HashMap::new(), Vec::<Vec<&Slots>>::new());
    for (slots, node) in visits.iter().take(MOST_NODES_DRAWN) {
        let level = above.get(&slots.node).map_or(0, |&(level, _, _)| level);
        above.extend(
            (0..8).filter_map(|slot| {
                Some((node.contents.node(slot)?, (level + 1, slots.node, slot)))
            }),
        );
        levels.resize(levels.len().max(level + 1), Vec::new());
        levels[level].push(slots);
    }
    let widest = levels.iter().map(Vec::len).max().unwrap_or(1) as f32;
    let (cell, pitch) = ((WIDTH / widest / 9.0).min(16.0), HEIGHT / levels.len().max(4) as f32);
    let (mut figure, mut corners) =
        (Figure { size: vec2(WIDTH, HEIGHT), ..Figure::default() }, HashMap::new());
    for (level, nodes) in levels.iter_mut().enumerate() {
        let source = |slots: &Slots| {
            above
                .get(&slots.node)
                .map(|&(_, parent, slot)| corners[&parent] + vec2(slot as f32 + 0.5, 1.0) * cell)
        };
        nodes.sort_by_key(|slots| source(slots).map(|it: Vec2| it.x as i32));
        let sources = Vec::from_iter(nodes.iter().map(|slots| source(slots)));
        for (column, (slots, source)) in nodes.iter().zip(sources).enumerate() {
            let corner = vec2(
                (column as f32 + 0.5) * WIDTH / nodes.len() as f32 - 4.0 * cell,
                level as f32 * pitch + 18.0,
            );
            corners.insert(slots.node, corner);
            figure.labels.push((corner - vec2(0.0, 4.0), slots.node.to_string()));
            figure
                .outline(Stroke::Plain, source.into_iter().chain([corner + Vec2::X * 4.0 * cell]));
            for (slot, stroke) in filled(slots) {
                figure.rectangle(
                    stroke,
                    [0.1, 0.9].map(|it| corner + vec2(slot as f32 + it, it) * cell),
                );
            }
        }
    }
    figure
}

fn row(slots: &Slots) -> (String, Vec<Cell>) {
    let cell = |slot: u32| {
        let label = match nibble(slots.contents, slot) {
            0 => String::new(),
            8 => "N".into(),
            triangles => triangles.count_ones().to_string(),
        };
        Cell { is_set: nibble(slots.entered, slot) != 0, is_marked: false, label }
    };
    (format!("node {} ", slots.node), (0..8).map(cell).collect())
}

fn step(event: &Event) -> Option<String> {
    if let Some(Slots { node, entered, .. }) = event.get() {
        let count = (0..8).filter(|&slot| nibble(entered, slot) != 0).count();
        return Some(format!("node {node}: the ray enters {count} of its children"));
    }
    let TriangleTest { id, is_best, t, .. } = event.get()?;
    Some(if is_best != 0 {
        format!("triangle {id}: the best so far, t = {t}")
    } else {
        format!("triangle {id}: missed, or no nearer")
    })
}
