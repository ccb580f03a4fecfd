//! How one voxel comes to be set.

use glam::UVec3;
use lanepipe_device::events::Event;
use lanepipe_device::{Device, Gpu};
use lanepipe_raster::Cull;
use lanepipe_scenes::{Bounds, Error, Result, Tables};
use lanepipe_voxel::{Grid, Mode, Voxelizer};
use lanepipe_voxel_kernels::events::{Pair, Span};
use lanepipe_voxel_kernels::layout::TILE;

use crate::figure::{Figure, SideView, Stroke};
use crate::story::{Diagram, Story};
use crate::{record_warm, who};

/// A span's event is named after its route.
fn span(event: &Event) -> Span {
    bytemuck::cast_slice(event.words())[0]
}

/// Tells of the voxel's tile, and of each triangle that sets it.
pub fn voxel(name: &str, tables: &Tables, grid: &Grid, mode: Mode, voxel: UVec3) -> Result<Story> {
    let (UVec3 { x, y, z }, size) = (voxel, grid.size());
    if voxel.cmpge(size).any() {
        return Err(Error::Invalid(format!(
            "voxel {x},{y},{z} lies outside the {}x{}x{} grid",
            size.x, size.y, size.z
        )));
    }
    let (tile, tiles) = (voxel / TILE, size.map(|side| side.div_ceil(TILE)));
    let tile_index = (tile.x * tiles.y + tile.y) * tiles.z + tile.z;
    let keep = move |event: &Event| match event.get::<Pair>() {
        Some(pair) => pair.tile == tile_index,
        None => {
            let Span { first, len, .. } = span(event);
            first.with_z(z) == voxel && (first.z..first.z + len).contains(&z)
        }
    };
    let mut emu = Voxelizer::new(&Gpu::emu().into())?;
    let (voxels, events) = record_warm(keep, || emu.occupancy(tables, grid, mode))?;
    let on_cpu = Voxelizer::new(&Device::Cpu)?.occupancy(tables, grid, mode)?.get(voxel);
    let (pairs, spans): (Vec<_>, Vec<_>) =
        events.into_iter().partition(|event| event.get::<Pair>().is_some());

    let state = |is_set| if is_set { "set" } else { "empty" };
    let mut story = Story::new(format!("{name}, voxel {x},{y},{z}: {}", state(voxels.get(voxel))));
    let corner = tile * TILE;
    let side = SideView::new(Bounds { min: grid.min().as_vec3(), max: grid.max().as_vec3() }, 0)?;
    let at =
        |voxel: UVec3| side.project((grid.min() + voxel.as_dvec3() * grid.voxel_size()).as_vec3());
    let mut figure = Figure::of(tables, &side.0, Cull::Back)?;
    figure.rectangle(Stroke::Faint, [UVec3::ZERO, size].map(at));
    figure.rectangle(Stroke::Plain, [corner, (corner + TILE).min(size)].map(at));
    figure.mark((at(voxel) + at(voxel + 1)) / 2.0);
    story.illustrate(
        "The scene",
        figure,
        "Seen along x: the grid, the tile, and the voxel.".into(),
    );
    let slice = Diagram::grid([TILE; 2], [z % TILE, TILE - 1 - y % TILE], |column, row| {
        voxels.get([x, corner.y + TILE - 1 - row, corner.z + column])
    });
    story.add(
        "Its slice of its tile",
        slice,
        [
            format!(
                "Tile {},{},{} at x = {x}, with z across and y up. Each row is one word.",
                tile.x, tile.y, tile.z
            ),
            if on_cpu == voxels.get(voxel) {
                "The cpu agrees.".into()
            } else {
                format!("The cpu DIFFERS: it is {}.", state(on_cpu))
            },
        ],
    );
    tell_pairs(&mut story, &pairs, &spans);
    if mode == Mode::Solid {
        let line = "No one triangle sets a solid's voxel: each crossing flips one bit, and a running XOR fills between them.";
        story.add("Its word", Diagram::default(), [line.into()]);
    } else {
        tell_spans(&mut story, &spans, z);
    }
    Ok(story)
}

fn tell_pairs(story: &mut Story, pairs: &[Event], spans: &[Event]) {
    let mut lines = vec![format!("Triangles queued for the tile: {}.", pairs.len())];
    let sets_it = |pair: &Pair| spans.iter().any(|it| span(it).triangle == pair.triangle);
    let mut diagram = Diagram::default();
    if let Some((event, Pair { triangle: id, first, peers, .. })) =
        pairs.iter().find_map(|it| Some((it, it.get().filter(sets_it)?)))
    {
        let rank;
        (diagram, rank) =
            if peers == 0 { (diagram, 0) } else { Diagram::ranking("match", peers, event.lane) };
        lines.push(format!("{} pairs triangle {id} with it.", who(event)));
        lines.push(match peers {
            0 => format!("The triangle is large, so its warp scans tiles and takes place {first}."),
            _ => format!("The lanes with the same tile are {peers:#010x}. One atomic gives them places from {first}, and this one's rank is {rank}."),
        });
    }
    story.add("Coarse: the tile's queue", diagram, lines);
}

fn tell_spans(story: &mut Story, spans: &[Event], z: u32) {
    let row = |event: &Event| {
        let Span { triangle: id, first: UVec3 { z: first, .. }, len } = span(event);
        let in_word = (first..first + len).filter(|at| at / TILE == z / TILE);
        (format!("triangle {id} "), in_word.map(|at| 1 << (at % TILE)).sum())
    };
    let line = |event: &Event| {
        let Span { triangle: id, first: UVec3 { z: first, .. }, len } = span(event);
        let route = match event.name {
            "speck" => "lies within this one voxel, and sets it with no test",
            "small" => "is small, and one thread draws it into the grid",
            _ => "is drawn into the tile in shared memory",
        };
        format!("Triangle {id} {route}: z = {first} to {}.", first + len - 1)
    };
    let rows: Vec<_> = spans.iter().map(row).collect();
    let total =
        format!("Triangles that set it: {}. Each ORs a span along z into its word.", spans.len());
    story.add(
        "Its word",
        Diagram::masks(&rows, z % TILE),
        [total].into_iter().chain(spans.iter().map(line)),
    );
}
