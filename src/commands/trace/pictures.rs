//! Traces frames. Several cards take turns at them or, if the frames are fewer, share each one's rows.

use anyhow::Result;
use lanepipe_console::{ProgressBar, progress};
use lanepipe_device::Device;
use lanepipe_raytrace::render::{Renderer, Settings, Share};
use lanepipe_raytrace::{Bvh, Hit};
use lanepipe_scenes::{Geometry, Scene, Tables};
use lanepipe_shading::Rgba;

use super::{Args, Columns};
use crate::abrupt;
use crate::options::{Frame, Images, PictureFormat, Sequence, Shot, side_by_side};

/// About this many paths are traced between two steps of the progress bar.
const PATHS_PER_STEP: usize = 1 << 21;
const STEPS_BETWEEN_WAITS: u32 = 16;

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
struct Traced {
    shot: Shot,
    samples: u32,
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
    let rays = sequence.pixels() as u64 * all_samples * args.picture.rays_per_sample();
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
        // A picture of many samples is worth saving as it stands.
        let _patience = (self.samples > 1).then(abrupt::Patience::new);
        let mut parts =
            side_by_side(&mut *team, |worker| Ok((worker.share, self.trace(worker, frame)?)))?
                .into_iter();
        let (_, mut whole) = parts.next().expect("a team has a worker");
        let (shot, size) = (whole.shot, whole.shot.size);
        for (share, part) in parts {
            for rows in share.rows(size.height()) {
                let pixels =
                    (rows.start * size.width()) as usize..(rows.end * size.width()) as usize;
                copy_part(&mut whole.srgba8, &part.srgba8, &pixels);
                copy_part(&mut whole.linear, &part.linear, &pixels);
                copy_part(&mut whole.hits, &part.hits, &pixels);
            }
            whole.samples = whole.samples.min(part.samples);
        }
        let columns = Columns::of(whole.hits);
        let surfaces = self.args.outputs.surfaces(&team[0].geometry, &shot, &columns.ids)?;
        let images = Images {
            srgba8: &whole.srgba8,
            linear: &whole.linear,
            surfaces: surfaces.as_ref(),
            ..columns.images()
        };
        let write =
            |frame: &Frame| self.args.outputs.write(frame, (self.sequence.scene, size), &images);
        self.bar.suspend(|| {
            if whole.samples == self.samples {
                return write(frame);
            }
            let partial = frame.partial();
            write(&partial)?;
            let path = self.args.outputs.paths(&partial).next().unwrap_or_default();
            warning!(
                "stopped after {} of {} samples, which are in {}",
                whole.samples,
                self.samples,
                path.display()
            );
            Ok(())
        })
    }

    fn trace(
        &self,
        Worker { geometry, renderer, share }: &mut Worker<'a>,
        frame: &Frame,
    ) -> Result<Traced> {
        let shot = self.sequence.set_up(frame, self.tables, geometry)?;
        if self.sequence.plays() {
            renderer.set_geometry(geometry)?;
        }
        let mut settings = self.settings;
        settings.lens = shot.lens;
        renderer.start(&shot.view, &settings)?;
        let step = (PATHS_PER_STEP / shot.size.pixels()).max(1) as u32 * share.count;
        let advance =
            |samples: u32| self.bar.inc(if share.index == 0 { samples.into() } else { 0 });
        while renderer.samples() < self.samples
            && (renderer.samples() == 0 || !abrupt::is_asked_to_stop())
        {
            let samples = step.min(self.samples - renderer.samples());
            renderer.add_samples(samples)?;
            // A card must not fall so far behind that the bar, or a wish to stop, means nothing.
            let is_long = renderer.samples().is_multiple_of(STEPS_BETWEEN_WAITS * step);
            if let Some(gpu) = geometry.device().gpu().filter(|_| is_long || !self.bar.is_hidden())
            {
                gpu.synchronize()?;
            }
            advance(samples);
        }

        let mut traced = Traced {
            shot,
            samples: renderer.samples(),
            srgba8: Vec::new(),
            linear: Vec::new(),
            hits: Vec::new(),
        };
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
