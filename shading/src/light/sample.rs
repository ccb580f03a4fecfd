//! Next-event estimation: choosing one point on one light, for one shadow ray.

use glam::{Vec2, Vec3};

use super::emitters::solid_angle_pdf;
use super::{Arrival, Lights, Studio};
use crate::material::Material;
use crate::math::{BELOW_ONE, Varying, length, max_component, min};
use crate::offset::{clearance, clearance_at_distance, leave_surface};
use crate::scene::SceneView;
use crate::vertex::Point;
use crate::view::View;

/// Light that reaches a point, unless something is in the way.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LightSample {
    /// The unit vector towards the light.
    pub direction: Vec3,
    /// Where a shadow ray should end, just clear of the light; `None` if it should never.
    pub end: Option<Vec3>,
    /// The radiance, divided by the density with which it was drawn.
    pub weighted_radiance: Vec3,
    /// That density, per solid angle; `None` for a light that no scattered ray can hit.
    pub pdf: Option<f32>,
}

/// Samples a scene's lights, and tells the density of the light that scattered rays find.
///
/// There are three kinds: lights with no size, emissive triangles, and the distant light. Each
/// kind that the scene has gets an equal share of the samples, since their powers do not compare.
#[derive(Clone, Copy)]
pub struct LightSampler<'s, 'a> {
    scene: &'s SceneView<'a>,
    view: &'s View,
}

impl<'s, 'a> LightSampler<'s, 'a> {
    /// A sampler of the lights of `scene`. The `view` places the studio rig.
    #[inline]
    pub fn new(scene: &'s SceneView<'a>, view: &'s View) -> Self {
        Self { scene, view }
    }

    /// Draws light for `position`. `choice` picks the kind of light, and `u` the rest.
    #[inline(always)]
    pub fn sample(&self, position: Vec3, choice: f32, u: Vec2) -> Option<LightSample> {
        let [sizeless, emitters, distant] = self.kinds();
        let kinds = self.kind_count();
        let kind = (choice * kinds) as u32;
        let choice = min(choice * kinds - kind as f32, BELOW_ONE);
        let sample = if kind < sizeless {
            self.sample_sizeless(position, u.x)
        } else if emitters > 0 && kind < sizeless + emitters {
            self.sample_emitter(position, u)
        } else if distant > 0 {
            self.sample_distant(choice, u)
        } else {
            None
        }?;
        Some(LightSample {
            weighted_radiance: sample.weighted_radiance * kinds,
            pdf: sample.pdf.map(|pdf| pdf / kinds),
            ..sample
        })
    }

    /// The density with which [`sample`](Self::sample) draws a `point` of `triangle` that a ray has
    /// hit after going `distance` along the unit vector `direction`.
    #[inline]
    pub fn emitter_pdf(
        &self,
        triangle: Varying<u32>,
        point: &Point,
        direction: Vec3,
        distance: f32,
    ) -> f32 {
        let chance = self.scene.lights.emitters.chance(triangle);
        if chance == 0.0 {
            return 0.0;
        }
        chance * solid_angle_pdf(point.edges, direction, distance) / self.kind_count()
    }

    /// The radiance that a ray finds if it leaves the scene along the unit vector `direction`, and
    /// the density with which [`sample`](Self::sample) draws that direction.
    #[inline(always)]
    pub fn distant(&self, direction: Vec3) -> (Vec3, f32) {
        let environment = &self.scene.lights.environment;
        if !environment.exists() && !self.in_studio() {
            return (Vec3::ZERO, 0.0);
        }
        let (radiance, pdf) = if environment.exists() {
            (environment.radiance(direction), environment.pdf(direction))
        } else {
            Studio::new(self.view).radiance_and_pdf(direction)
        };
        (radiance, pdf / self.kind_count())
    }

    #[inline]
    fn in_studio(&self) -> bool {
        self.scene.lights.flags & Lights::PATH_STUDIO != 0
    }

    /// 1 for each kind that the scene has: sizeless, emitters, distant.
    #[inline]
    fn kinds(&self) -> [u32; 3] {
        let lights = &self.scene.lights;
        [
            u32::from(self.in_studio() || !lights.punctual.is_empty()),
            u32::from(!lights.emitters.triangles.is_empty()),
            u32::from(self.in_studio() || lights.environment.exists()),
        ]
    }

    #[inline]
    fn kind_count(&self) -> f32 {
        let [sizeless, emitters, distant] = self.kinds();
        (sizeless + emitters + distant) as f32
    }

    #[inline(always)]
    fn sample_sizeless(&self, position: Vec3, u: f32) -> Option<LightSample> {
        let (arrival, chance) = if self.in_studio() {
            Some((Studio::headlight(self.view, position), 1.0))
        } else {
            self.draw_punctual(position, u)
        }?;
        // Lights are often placed exactly on a wall or a ceiling, which must not hide them.
        const SHORT_OF_LIGHT: f32 = 0.9999;
        let end = position + arrival.direction * (arrival.distance * SHORT_OF_LIGHT);
        Some(LightSample {
            direction: arrival.direction,
            end: arrival.distance.is_finite().then_some(end),
            weighted_radiance: arrival.irradiance / chance,
            pdf: None,
        })
    }

    /// A punctual light, drawn by how much of it would arrive at `position`, and its chance.
    /// One pass suffices: each light replaces the choice so far in proportion to its weight.
    #[inline(always)]
    fn draw_punctual(&self, position: Vec3, mut u: f32) -> Option<(Arrival, f32)> {
        let lights = self.scene.lights.punctual;
        let (mut chosen, mut total) = (None, 0.0);
        for index in 0..lights.len() {
            let arrival = lights.load(index).arrival(position);
            let weight = max_component(arrival.irradiance);
            if weight > 0.0 {
                total += weight;
                let chance = weight / total;
                let (start, width) = if u < chance {
                    chosen = Some((arrival, weight));
                    (0.0, chance)
                } else {
                    (chance, 1.0 - chance)
                };
                u = min((u - start) / width, BELOW_ONE);
            }
        }
        chosen.map(|(arrival, weight)| (arrival, weight / total))
    }

    #[inline(always)]
    fn sample_emitter(&self, position: Vec3, u: Vec2) -> Option<LightSample> {
        let scene = self.scene;
        let (triangle, chance, place) = scene.lights.emitters.draw(u);
        let vertices @ [a, b, c] = scene.vertices(triangle);
        let point = Point::new(&vertices, place);
        let clearance = clearance([a.position, b.position, c.position], point.face_normal);
        let distance = length(point.position - position);
        let direction = (point.position - position) / distance;
        let pdf = chance * solid_angle_pdf(point.edges, direction, distance);
        let radiance = scene.with_material(
            triangle,
            #[inline(always)]
            |material| {
                let unseen_side =
                    material.has(Material::SINGLE_SIDED) && direction.dot(point.face_normal) > 0.0;
                if unseen_side || !pdf.is_normal() {
                    return None;
                }
                // A scattered ray stops here with a chance of alpha, and must find the same on average.
                Some(scene.emission(material, &point) * scene.alpha_of(material, &point))
            },
        )?;
        let gap = clearance + clearance_at_distance(distance);
        Some(LightSample {
            direction,
            end: Some(leave_surface(point.position, point.face_normal, gap, -direction)),
            weighted_radiance: radiance / pdf,
            pdf: Some(pdf),
        })
    }

    #[inline(always)]
    fn sample_distant(&self, choice: f32, u: Vec2) -> Option<LightSample> {
        let environment = &self.scene.lights.environment;
        let (direction, radiance, pdf) = if environment.exists() {
            let (direction, pdf) = environment.sample(u);
            (direction, environment.radiance(direction), pdf)
        } else {
            let studio = Studio::new(self.view);
            let direction = studio.sample(choice, u);
            let (radiance, pdf) = studio.radiance_and_pdf(direction);
            (direction, radiance, pdf)
        };
        let weighted_radiance = radiance / pdf;
        (pdf > 0.0).then_some(LightSample {
            direction,
            end: None,
            weighted_radiance,
            pdf: Some(pdf),
        })
    }
}
