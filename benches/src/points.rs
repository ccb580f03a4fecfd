//! Point queries as a piece of work.

use anyhow::Result;
use bytemuck::{Pod, cast_slice};
use glam::Vec3;
use lanepipe_device::{Array, ArrayMut, Buffer, Device};
use lanepipe_raytrace::{Nearest, PointBvh};
use lanepipe_scenes::{Geometry, Scene};
use lanepipe_shading::sampling::{hash, unit_float};

use crate::outcome::Outcome;
use crate::work::Job;

/// What is asked of each point.
#[derive(Clone, Copy, Debug)]
pub enum Question {
    Closest,
    Inside,
    Distance,
}

type Ask<A> = fn(&PointBvh, Array<Vec3>, ArrayMut<A>) -> lanepipe_device::Result<()>;

struct PointsJob<A> {
    bvh: PointBvh,
    ask: Ask<A>,
    points: Vec<Vec3>,
    answers: Vec<A>,
    on_device: Option<(Buffer<Vec3>, Buffer<A>)>,
}

/// A job of `count` points that are uniform in the scene's bounds.
pub(crate) fn job(
    device: &Device,
    scene: &Scene,
    question: Question,
    count: u32,
) -> Result<Box<dyn Job>> {
    let (bvh, bounds) = (PointBvh::on(device, &Geometry::bare(scene))?, scene.bounds());
    let share = |point: u32| Vec3::from([0, 1, 2].map(|axis| unit_float(hash(axis, point))));
    let points =
        (0..count).map(|point| bounds.min + (bounds.max - bounds.min) * share(point)).collect();
    match question {
        Question::Closest => {
            boxed::<Nearest>(bvh, points, |it, points, out| it.closest(points, f32::INFINITY, out))
        }
        Question::Inside => boxed::<u8>(bvh, points, |it, points, out| it.contains(points, out)),
        Question::Distance => {
            boxed::<f32>(bvh, points, |it, points, out| it.signed_distances(points, out))
        }
    }
}

fn boxed<A: Pod>(bvh: PointBvh, points: Vec<Vec3>, ask: Ask<A>) -> Result<Box<dyn Job>> {
    let on_device = match bvh.device().gpu() {
        None => None,
        Some(gpu) => Some((gpu.upload(&points)?, gpu.alloc(points.len())?)),
    };
    Ok(Box::new(PointsJob {
        bvh,
        ask,
        answers: vec![A::zeroed(); points.len()],
        points,
        on_device,
    }))
}

impl<A: Pod> Job for PointsJob<A> {
    fn run(&mut self) -> Result<()> {
        Ok(match &mut self.on_device {
            None => (self.ask)(&self.bvh, (&self.points).into(), (&mut self.answers).into()),
            Some((points, answers)) => (self.ask)(&self.bvh, (&*points).into(), answers.into()),
        }?)
    }

    fn outcome(&mut self) -> Result<Outcome> {
        self.run()?;
        if let Some((_, answers)) = &self.on_device {
            answers.read_into(0, &mut self.answers)?;
        }
        Ok(Outcome::of_bytes(("points", self.points.len()), cast_slice(&self.answers)))
    }
}
