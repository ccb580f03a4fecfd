//! Traces frames. Several cards take turns at them or, if the frames are fewer, share each one's rows.

use anyhow::Result;
use lanepipe_console::{ProgressBar, progress};
use lanepipe_device::Device;
use lanepipe_raytrace::render::{Renderer, Settings, Share};
use lanepipe_raytrace::{Bvh, Hit};
use lanepipe_scenes::{Geometry, Scene, Tables};
use lanepipe_shading::Rgba;

use super::{Args, Columns};
use crate::options::{Frame, Images, PictureFormat, Sequence, side_by_side};

/// About this many paths are traced between two steps of the progress bar.
const PATHS_PER_STEP: usize = 1 << 21;

struct Job<'a> {
    args: &'a Args,
    tables: &'a Tables<'a>,
    sequence: &'a Sequence<'a>,
    settings: Settings,
    samples: u32,
    bar: ProgressBar,
}

/// One device's part in the job.
struct Worker<'a> {
    geometry: Geometry<'a>,
    renderer: Renderer<'a>,
    share: Share,
}

/// What no file needs is empty.
#[derive(Default)]
struct Traced {
    srgba8: Vec<u32>,
    linear: Vec<Rgba>,
    hits: Vec<Hit>,
}

pub fn draw(
    args: &Args,
    devices: &[Device],
    (scene, tables): (&Scene, &Tables),
    sequence: &Sequence,
    settings: Settings,
) -> Result<()> {
    let (frames, count) = (&sequence.frames, devices.len());
    let samples = if args.outputs.picture_format().is_some() { args.picture.samples() } else { 0 };
    let all_samples = frames.len() as u64 * u64::from(samples.max(1));
    let rays = sequence.size.pixels() as u64 * all_samples * args.picture.rays_per_sample();
    let takes_turns = frames.len() >= count;
    let mut workers = side_by_side((0..).zip(devices), |(index, device)| {
        let geometry = tables.geometry().on(device)?;
        let mut renderer =
            Renderer::of(&geometry, Bvh::new(&geometry, args.bvh.builder(device, scene, rays))?)?;
        let share = if takes_turns { Share::ALL } else { Share { index, count: count as u32 } };
        renderer.set_share(share);
        Ok(Worker { geometry, renderer, share })
    })?;

    let job =
        Job { args, tables, sequence, settings, samples, bar: progress(all_samples, "tracing") };
    let teams = workers.chunks_mut(if takes_turns { 1 } else { count });
    let stride = teams.len();
    let take_turns = |(turn, team): (usize, &mut [_])| {
        frames.iter().skip(turn).step_by(stride).try_for_each(|frame| job.draw(team, frame))
    };
    side_by_side(teams.enumerate(), take_turns).map(drop)
}

impl<'a> Job<'a> {
    fn draw(&self, team: &mut [Worker<'a>], frame: &Frame) -> Result<()> {
        let size = self.sequence.size;
        let mut parts =
            side_by_side(team, |worker| Ok((worker.share, self.trace(worker, frame)?)))?
                .into_iter();
        let mut whole = parts.next().map(|(_, first)| first).unwrap_or_default();
        for (share, part) in parts {
            for rows in share.rows(size.height()) {
                let pixels =
                    (rows.start * size.width()) as usize..(rows.end * size.width()) as usize;
                copy_part(&mut whole.srgba8, &part.srgba8, &pixels);
                copy_part(&mut whole.linear, &part.linear, &pixels);
                copy_part(&mut whole.hits, &part.hits, &pixels);
            }
        }
        let columns = Columns::of(whole.hits);
        let images = Images { srgba8: &whole.srgba8, linear: &whole.linear, ..columns.images() };
        self.bar.suspend(|| self.args.outputs.write(frame, size, &images))
    }

    fn trace(
        &self,
        Worker { geometry, renderer, share }: &mut Worker<'a>,
        frame: &Frame,
    ) -> Result<Traced> {
        let view = self.sequence.set_up(frame, self.tables, geometry)?;
        if self.sequence.plays() {
            renderer.set_geometry(geometry)?;
        }
        renderer.start(&view, &self.settings)?;
        let step = (PATHS_PER_STEP / self.sequence.size.pixels()).max(1) as u32 * share.count;
        let advance =
            |samples: u32| self.bar.inc(if share.index == 0 { samples.into() } else { 0 });
        while renderer.samples() < self.samples {
            let samples = step.min(self.samples - renderer.samples());
            renderer.add_samples(samples)?;
            if let Some(gpu) = geometry.device().gpu().filter(|_| !self.bar.is_hidden()) {
                gpu.synchronize()?;
            }
            advance(samples);
        }

        let mut traced = Traced::default();
        match self.args.outputs.picture_format() {
            Some(PictureFormat::Png) => traced.srgba8 = renderer.read_srgba8()?,
            Some(PictureFormat::Exr) => traced.linear = renderer.read_linear()?,
            None => advance(1),
        }
        if self.args.outputs.wants_arrays() {
            traced.hits = renderer.primary_hits()?;
        }
        Ok(traced)
    }
}

fn copy_part<T: Copy>(whole: &mut [T], part: &[T], pixels: &std::ops::Range<usize>) {
    if !part.is_empty() {
        whole[pixels.clone()].copy_from_slice(&part[pixels.clone()]);
    }
}
