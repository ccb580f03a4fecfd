//! Moves the camera. A move that would leave no valid camera is ignored.

use glam::{DQuat, DVec2, DVec3};
use lanepipe_scenes::{Bounds, Camera, Projection};

/// The view never comes nearer to straight up or down than this, in radians.
const POLE_MARGIN: f64 = 0.02;
/// The near plane's distance, as a share of the target's. Reversed-Z depth can afford it.
const NEAR_SHARE: f64 = 1e-3;

/// Drags are measured in heights of the window, with y down.
#[derive(Clone, Copy, Debug)]
pub enum Move {
    /// The eye goes round the target.
    Orbit(DVec2),
    /// The target goes round the eye.
    Look(DVec2),
    /// The scene follows the pointer.
    Pan(DVec2),
    /// The distance to the target is multiplied by this.
    Zoom(f64),
    /// To the right, up and forward, in diagonals of the scene.
    Fly(DVec3),
}

pub fn moved(camera: Camera, step: Move, bounds: Bounds) -> Camera {
    let (mut eye, mut target) = (camera.eye().as_dvec3(), camera.target().as_dvec3());
    let ([right, up, forward], diagonal) = (camera.axes(), f64::from(bounds.diagonal()));
    let mut projection = camera.projection();
    let shift = match step {
        Move::Orbit(drag) => {
            eye = target + turn(camera, drag) * (eye - target);
            DVec3::ZERO
        }
        Move::Look(drag) => {
            target = eye + turn(camera, drag / 3.0) * (target - eye);
            DVec3::ZERO
        }
        Move::Zoom(factor) => {
            match &mut projection {
                Projection::Orthographic { height } => *height *= factor as f32,
                Projection::Perspective { .. } => eye = target + (eye - target) * factor,
            }
            DVec3::ZERO
        }
        Move::Pan(drag) => (up * drag.y - right * drag.x) * height_at_target(camera),
        Move::Fly(way) => (right * way.x + up * way.y + forward * way.z) * diagonal,
    };
    let (eye, target) = (eye + shift, target + shift);
    let near = NEAR_SHARE * eye.distance(target).min(diagonal.max(f64::from(f32::MIN_POSITIVE)));
    let far = 2.0 * (eye.distance(bounds.center().as_dvec3()) + diagonal);
    Camera::new(eye.as_vec3(), target.as_vec3(), camera.up(), projection, near as f32, far as f32)
        .unwrap_or(camera)
}

/// A drag across the window's height turns by half a circle.
fn turn(camera: Camera, drag: DVec2) -> DQuat {
    let ([right, _, forward], pole) = (camera.axes(), camera.up().as_dvec3().normalize());
    let (angles, from_pole) =
        (drag * std::f64::consts::PI, forward.dot(pole).clamp(-1.0, 1.0).acos());
    let wanted = (from_pole + angles.y).clamp(POLE_MARGIN, std::f64::consts::PI - POLE_MARGIN);
    DQuat::from_axis_angle(pole, -angles.x) * DQuat::from_axis_angle(right, from_pole - wanted)
}

fn height_at_target(camera: Camera) -> f64 {
    match camera.projection() {
        Projection::Orthographic { height } => height.into(),
        Projection::Perspective { yfov_deg } => {
            let distance = camera.eye().as_dvec3().distance(camera.target().as_dvec3());
            2.0 * distance * (f64::from(yfov_deg).to_radians() / 2.0).tan()
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::{Vec3, dvec2};

    use super::*;

    fn after(step: Move) -> Camera {
        let camera = Camera::perspective(Vec3::Z * 2.0, Vec3::ZERO, 90.0, 0.1, 10.0).unwrap();
        moved(camera, step, Bounds { min: Vec3::ZERO, max: Vec3::X })
    }

    #[test]
    fn the_scene_follows_the_pointer() {
        assert!(after(Move::Orbit(dvec2(0.5, 0.0))).eye().abs_diff_eq(Vec3::X * -2.0, 1e-5));
        assert!(
            after(Move::Pan(dvec2(0.25, 0.5)))
                .target()
                .abs_diff_eq(Vec3::new(-1.0, 2.0, 0.0), 1e-5)
        );
        assert_eq!(after(Move::Zoom(0.5)).eye(), Vec3::Z);
        assert_eq!(after(Move::Fly(DVec3::Z)).target(), Vec3::NEG_Z);
    }

    #[test]
    fn an_orbit_stops_short_of_the_pole() {
        let eye = after(Move::Orbit(dvec2(0.0, 9.0))).eye();
        assert!(eye.y > 1.99 && eye.z > 0.0, "{eye}");
    }

    #[test]
    fn the_eye_cannot_reach_the_target() {
        assert_eq!(after(Move::Zoom(0.0)).eye(), Vec3::Z * 2.0);
    }
}
