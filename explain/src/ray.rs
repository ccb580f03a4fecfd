//! One ray's way through the 8-wide tree.

use lanepipe_device::events::{self, Event};
use lanepipe_device::{Device, Gpu};
use lanepipe_intrinsics::ReadOnly;
use lanepipe_raytrace::{Builder, Bvh, Coherence, Hit, Ray};
use lanepipe_scenes::{Result, Scene};

use crate::story::{Cell, Diagram, Story};
use crate::words;

/// Tells of each node and triangle that the search for the closest hit tests.
pub fn ray(name: &str, scene: &Scene, builder: Builder, ray: Ray) -> Result<Story> {
    let gpu = Gpu::emu();
    // Nodes are numbered as blocks get to them. While it records, the emulator keeps one order.
    let (built, _) = events::record(|_| false, || Bvh::build(&gpu.clone().into(), scene, builder));
    let Bvh::Gpu(bvh) = built? else { unreachable!("the emulator's tree is a GPU's") };
    let (rays, mut hits) = (gpu.upload(&[ray])?, gpu.alloc::<Hit>(1)?);
    let trace =
        || bvh.launch(Coherence::Incoherent, rays.view(), ReadOnly::empty(), hits.view_mut());
    let (launched, events) = events::record(|event| event.name != "node", trace);
    launched?;
    let (hit, on_cpu) =
        (hits.get(0)?, Bvh::build(&Device::Cpu, scene, builder)?.closest(&[ray])?[0]);

    let nodes: Vec<_> = events.iter().filter(|event| event.name == "slots").map(slots).collect();
    let mut story = Story::new(format!("{name}, one ray: {}", sight(hit)));
    let summary = [
        format!(
            "From {} along {}, for t from {} to {}.",
            ray.origin, ray.direction, ray.tmin, ray.tmax
        ),
        format!(
            "It visits {} nodes and tests {} of the {} triangles.",
            nodes.len(),
            events.len() - nodes.len(),
            scene.triangles().len()
        ),
        if on_cpu == hit {
            "The cpu agrees.".into()
        } else {
            format!("The cpu DIFFERS: {}.", sight(on_cpu))
        },
    ];
    let legend = "A slot holds a node (N) or 1 to 3 triangles. It is set if the ray meets its box.";
    story.add("The ray", Diagram::default(), summary);
    story.add(
        "The eight slots of each node",
        Diagram { rows: nodes, outline: Vec::new() },
        [legend.into()],
    );
    story.add("Nodes and triangles, in order", Diagram::default(), events.iter().map(step));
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
fn slots(event: &Event) -> (String, Vec<Cell>) {
    let [_, node, contents, met] = words(event);
    let cell = |slot: u32| {
        let label = match contents >> (4 * slot) & 15 {
            0 => String::new(),
            8 => "N".into(),
            triangles => triangles.count_ones().to_string(),
        };
        Cell { is_set: met >> (4 * slot) & 15 != 0, is_marked: false, label }
    };
    (format!("node {node} "), (0..8).map(cell).collect())
}

fn step(event: &Event) -> String {
    let [_, index, third, fourth] = words(event);
    match event.name {
        "slots" => {
            let (nodes, triangles) =
                ((fourth & 0x8888_8888).count_ones(), (fourth & 0x7777_7777).count_ones());
            format!("node {index}: meets nodes {nodes}, triangles {triangles}")
        }
        _ if third != 0 => {
            format!("triangle {index}: the best so far, t = {}", f32::from_bits(fourth))
        }
        _ => format!("triangle {index}: missed, or no nearer"),
    }
}
