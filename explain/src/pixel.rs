//! One pixel's way through the binned pipeline.

use std::cell::RefCell;
use std::rc::Rc;

use glam::{IVec2, UVec2, Vec2};
use lanepipe_device::events::Event;
use lanepipe_device::{Device, Gpu};
use lanepipe_raster::{Cull, NO_TRIANGLE, Options, Outputs, Pipeline, Rasterizer};
use lanepipe_raster_kernels::events::{Binned, Coverage, DepthTest, Ranked, SetUp};
use lanepipe_raster_kernels::rules::{BIN, SUBPIXELS, TILE};
use lanepipe_scenes::{Error, Result, Tables};
use lanepipe_shading::View;

use crate::figure::{Figure, Stroke};
use crate::story::{Diagram, Story};
use crate::trail::{Tracker, Trail};
use crate::{record_warm, who};

/// An image with more bins than this along a side gets no map of them.
const MOST_BINS_SHOWN: u32 = 32;

/// Tells of the triangle that is visible at the pixel, and of all that competed with it.
pub fn pixel(
    name: &str,
    tables: &Tables,
    view: &View,
    cull: Cull,
    [x, y]: [u32; 2],
) -> Result<Story> {
    let View { width, height, .. } = *view;
    if x >= width || y >= height {
        return Err(Error::Invalid(format!(
            "pixel {x},{y} lies outside the {width}x{height} image"
        )));
    }
    let options = Options::default().pipeline(Pipeline::Binned).cull(cull);
    let draw = |rasterizer: &mut Rasterizer| {
        let images = rasterizer.draw(view, &options.outputs(Outputs::IDS | Outputs::DEPTH))?;
        let index = (y * width + x) as usize;
        Ok((images.ids[index], images.depth[index]))
    };
    let tracker = Rc::new(RefCell::new(Tracker::new(UVec2::new(x, y))));
    let listener = tracker.clone();
    let keep = move |event: &Event| {
        listener.borrow_mut().note(event);
        event.get::<DepthTest>().is_some_and(|test| test.pixel == UVec2::new(x, y))
    };
    let mut emu = Rasterizer::new(&Gpu::emu().into(), tables)?;
    let (on_emu, tests) = record_warm(keep, || draw(&mut emu))?;
    let on_cpu = draw(&mut Rasterizer::new(&Device::Cpu, tables)?)?;

    let trails = tracker.take().trails;
    let teller = Teller { pixel: [x, y], image: [width, height] };
    let mut story =
        Story::new(format!("{name}, pixel {x},{y} of {width}x{height}: {}", sight(on_emu)));
    let visible =
        trails.iter().find(|trail| trail.triangle.id == on_emu.0 && teller.is_covered_by(trail));
    let mut figure = Figure::of(tables, view, cull)?;
    let zoom = figure.size.x / width as f32;
    let corners = visible.iter().flat_map(|trail| trail.triangle.corners);
    figure
        .outline(Stroke::Plain, corners.map(|corner| Vec2::from(teller.in_pixels(corner)) * zoom));
    figure.mark((UVec2::new(x, y).as_vec2() + 0.5) * zoom);
    story.illustrate(
        "The scene",
        figure,
        "The pixel, and the triangle that is visible there.".into(),
    );
    if let Some(trail) = visible {
        teller.setup(&mut story, trail);
        teller.queue(&mut story, trail);
        teller.bin(&mut story, trail);
        teller.coarse(&mut story, trail);
        teller.fine(&mut story, trail);
    }
    let verdict = if on_cpu == on_emu {
        "The cpu agrees.".into()
    } else {
        format!("The cpu DIFFERS: {}.", sight(on_cpu))
    };
    let lines = teller.depth_tests(&trails, &tests).into_iter().chain([verdict]);
    story.add("Depth tests, in order", Diagram::default(), lines);
    Ok(story)
}

fn sight((id, distance): (u32, f32)) -> String {
    if id == NO_TRIANGLE {
        "no triangle".into()
    } else {
        format!("triangle {id} at distance {distance}")
    }
}

fn mask([low, high]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

struct Teller {
    pixel: [u32; 2],
    image: [u32; 2],
}

impl Teller {
    fn is_covered_by(&self, trail: &Trail) -> bool {
        let [x, y] = self.pixel.map(|at| at % TILE);
        trail.covered.is_some_and(|(_, it)| mask(it.mask) >> (y * TILE + x) & 1 != 0)
    }

    fn in_pixels(&self, corner: IVec2) -> [f32; 2] {
        [0, 1].map(|axis| corner[axis] as f32 / SUBPIXELS as f32 + self.image[axis] as f32 / 2.0)
    }

    /// The 8 x 8 cells of `side` pixels around the pixel, under the triangle's outline.
    fn eight_by_eight(&self, trail: &Trail, side: u32, bits: u64) -> Diagram {
        let marked = self.pixel.map(|at| at / side % 8);
        let origin = self.pixel.map(|at| (at - at % (8 * side)) as f32);
        let in_cells =
            |corner| [0, 1].map(|axis| (self.in_pixels(corner)[axis] - origin[axis]) / side as f32);
        let cells = Diagram::grid([8, 8], marked, |x, y| bits >> (8 * y + x) & 1 != 0);
        Diagram { outline: trail.triangle.corners.map(in_cells).into(), ..cells }
    }

    fn setup(&self, story: &mut Story, trail: &Trail) {
        let bins = self.image.map(|side| side.div_ceil(BIN));
        let SetUp { id, first_pixel, last_pixel, .. } = trail.triangle;
        let [[left, top], [right, bottom]] =
            [first_pixel, last_pixel].map(|corner| (corner / BIN).to_array());
        let mut map = Diagram::default();
        if bins[0].max(bins[1]) <= MOST_BINS_SHOWN {
            let is_in_box = |x, y| (left..=right).contains(&x) && (top..=bottom).contains(&y);
            map = Diagram::grid(bins, self.pixel.map(|at| at / BIN), is_in_box);
            map.outline = trail
                .triangle
                .corners
                .map(|corner| self.in_pixels(corner).map(|at| at / BIN as f32))
                .into();
        }
        let what = if trail.queued.is_some() { "Triangle" } else { "A clipped piece of triangle" };
        let mut lines =
            vec![format!("{what} {id} snaps to 1/256 pixel, counted from the image's centre:")];
        lines.extend(trail.triangle.corners.map(|corner| {
            let [x, y] = self.in_pixels(corner);
            format!("{}, {} = pixel {x:.3}, {y:.3}", corner[0], corner[1])
        }));
        lines.push(format!(
            "Its box overlaps {} of the {} bins.",
            (right - left + 1) * (bottom - top + 1),
            bins[0] * bins[1]
        ));
        story.add("Setup: snapped vertices", map, lines);
    }

    fn queue(&self, story: &mut Story, trail: &Trail) {
        let heading = "Setup: a slot in the queue";
        let Some((event, Ranked { slot, first_slot: first, whole, clipped })) = trail.queued else {
            let line = format!(
                "The clip stage put it in slot {}, which setup had kept for a piece.",
                trail.triangle.slot
            );
            return story.add(heading, Diagram::default(), [line]);
        };

        let (diagram, rank) = Diagram::ranking("ballot", whole, event.lane);
        let kept = if clipped == 0 {
            String::new()
        } else {
            format!(", and {} more are kept for clipped triangles", slot - first - rank)
        };
        story.add(heading, diagram, [
            format!("{} holds it.", who(&event)),
            format!("The ballot of the triangles that survive whole is {whole:#010x}, and {rank} of them lie in lower lanes."),
            format!("The warp's slots begin at {first}{kept}, so it gets slot {slot}."),
        ]);
    }

    fn bin(&self, story: &mut Story, trail: &Trail) {
        let Some((event, Binned { bin: UVec2 { x: column, y: row }, first, peers, .. })) =
            trail.binned
        else {
            return;
        };
        let (diagram, rank) = Diagram::ranking("match", peers, event.lane);
        story.add("Bin: an entry in the bin's queue", diagram, [
            format!("{} takes it to bin {column},{row}.", who(&event)),
            format!("The lanes that want the same bin are {peers:#010x}, and {rank} of them are lower."),
            format!("The bin's next free entry is {first}, so it gets entry {}. This keeps the triangles in order.", first + rank),
        ]);
    }

    fn coarse(&self, story: &mut Story, trail: &Trail) {
        let Some(tiles) = trail.tiles else { return };
        let (tiles, [x, y]) = (mask(tiles.mask), self.pixel.map(|at| at % BIN / TILE));
        story.add(
            "Coarse: the bin's 8 x 8 tiles",
            self.eight_by_eight(trail, TILE, tiles),
            [
                format!("It may touch {} tiles: {tiles:#018x}.", tiles.count_ones()),
                format!("The pixel lies in tile {x},{y}."),
            ],
        );
    }

    fn fine(&self, story: &mut Story, trail: &Trail) {
        let Some((event, Coverage { first_pixel: UVec2 { x: left, y: top }, mask: halves, .. })) =
            trail.covered
        else {
            return;
        };
        let coverage = mask(halves);
        story.add(
            "Fine: the tile's 8 x 8 pixels",
            self.eight_by_eight(trail, 1, coverage),
            [
                format!("{} makes its coverage mask.", who(&event)),
                format!(
                    "It covers {} centres in the tile at {left},{top}: {coverage:#018x}.",
                    coverage.count_ones()
                ),
            ],
        );
    }

    fn depth_tests(&self, trails: &[Trail], tests: &[Event]) -> Vec<String> {
        let is_hidden =
            |trail: &&Trail| trail.covered.is_some_and(|(_, it)| it.nearest < it.farthest);
        let hidden = trails.iter().filter(is_hidden).count();
        let missing =
            trails.len() - hidden - trails.iter().filter(|trail| self.is_covered_by(trail)).count();
        let mut lines = vec![format!(
            "Triangles whose boxes hold the pixel: {}. Of those, {missing} miss its centre, and {hidden} \
             are skipped by hierarchical Z, since the whole tile is nearer. The greater depth is the nearer.",
            trails.len()
        )];
        lines.extend(tests.iter().filter_map(Event::get).map(
            |DepthTest { id, depth, other, other_depth, wins, .. }| {
                let outcome = match (wins != 0, other) {
                    (true, NO_TRIANGLE) => "is the first".into(),
                    (true, _) => format!("beats {other}"),
                    (false, _) if (depth, !id) > (other_depth, !other) => {
                        "fails the alpha test".into()
                    }
                    (false, _) if depth == other_depth => format!("ties, and {other} is lower"),
                    (false, _) => format!("loses to {other}"),
                };
                format!("triangle {id}, depth {:.6e}, {outcome}", f32::from_bits(depth))
            },
        ));
        lines
    }
}
