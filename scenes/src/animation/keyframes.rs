//! Values between keyframes, as glTF 2.0 defines them. It is all `f64` and `libm`, so a pose has the
//! same bits on every platform.

use glam::DVec4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Interpolation {
    Step,
    /// Rotations take the shorter arc, at an even speed.
    Linear,
    /// A Hermite spline. Each keyframe has a tangent in, a value and a tangent out.
    Cubic,
}

pub(crate) struct Keyframes {
    /// At least one, and none before an earlier one.
    pub times: Vec<f32>,
    /// `width` numbers for each value and each tangent.
    pub values: Vec<f32>,
    pub width: usize,
    pub interpolation: Interpolation,
    pub is_rotation: bool,
}

impl Keyframes {
    pub fn end(&self) -> f32 {
        self.times[self.times.len() - 1]
    }

    /// A rotation may come out at any length.
    pub fn at(&self, seconds: f32) -> Vec<f64> {
        let next = self.times.partition_point(|&time| time <= seconds);
        let last = next.saturating_sub(1);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return self.blend(&[(self.value_of(last), 1.0)]);
        }
        let (start, end) = (f64::from(self.times[last]), f64::from(self.times[next]));
        let (length, t) = (end - start, (f64::from(seconds) - start) / (end - start));
        let (from, to) = (self.value_of(last), self.value_of(next));
        if self.interpolation == Interpolation::Cubic {
            let eased = t * t * (3.0 - 2.0 * t);
            let (out_of, into) = (length * t * (1.0 - t) * (1.0 - t), length * t * t * (t - 1.0));
            return self.blend(&[
                (from, 1.0 - eased),
                (from + 1, out_of),
                (to, eased),
                (to - 1, into),
            ]);
        }
        let [before, after] =
            if self.is_rotation { self.slerp_weights(from, to, t) } else { [1.0 - t, t] };
        self.blend(&[(from, before), (to, after)])
    }

    fn value_of(&self, keyframe: usize) -> usize {
        if self.interpolation == Interpolation::Cubic { 3 * keyframe + 1 } else { keyframe }
    }

    /// The sum of some rows of `values`, each times its weight.
    fn blend(&self, terms: &[(usize, f64)]) -> Vec<f64> {
        let term = |column, &(row, weight): &(usize, f64)| {
            f64::from(self.values[row * self.width + column]) * weight
        };
        (0..self.width).map(|column| terms.iter().map(|it| term(column, it)).sum()).collect()
    }

    fn slerp_weights(&self, from: usize, to: usize, t: f64) -> [f64; 2] {
        let unit = |row| DVec4::from_slice(&self.blend(&[(row, 1.0)])).normalize_or_zero();
        let cosine = unit(from).dot(unit(to));
        let angle = libm::acos(cosine.abs().min(1.0));
        // The sines need no division, since the sum is normalized.
        let share = |t: f64| if angle < 1e-6 { t } else { libm::sin(t * angle) };
        [share(1.0 - t), share(t).copysign(cosine)]
    }
}

#[cfg(test)]
mod tests {
    use super::Interpolation::{Cubic, Linear, Step};
    use super::*;

    fn keyframes(interpolation: Interpolation, width: usize, values: &[f32]) -> Keyframes {
        Keyframes {
            times: vec![1.0, 3.0],
            values: values.into(),
            width,
            interpolation,
            is_rotation: width == 4,
        }
    }

    #[test]
    fn each_interpolation_has_its_closed_form_and_holds_at_the_ends() {
        let samples = |it: Keyframes| [0.0, 1.0, 1.5, 3.0, 9.0].map(|seconds| it.at(seconds)[0]);
        assert_eq!(samples(keyframes(Step, 1, &[2.0, 6.0])), [2.0, 2.0, 2.0, 6.0, 6.0]);
        assert_eq!(samples(keyframes(Linear, 1, &[2.0, 6.0])), [2.0, 2.0, 3.0, 6.0, 6.0]);
        // The cube of the time, with its slopes. The outer tangents count for nothing.
        let cube = keyframes(Cubic, 1, &[99.0, 1.0, 3.0, 27.0, 27.0, 99.0]);
        assert_eq!(samples(cube), [1.0, 1.0, 3.375, 27.0, 27.0]);
    }

    #[test]
    fn a_rotation_takes_the_shorter_arc_at_an_even_speed() {
        let (sin, cos) = 60f32.to_radians().sin_cos();
        for sign in [1.0, -1.0] {
            let turn =
                keyframes(Linear, 4, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, sign * sin, sign * cos]);
            let quaternion = turn.at(1.5);
            assert!((quaternion[2].atan2(quaternion[3]).to_degrees() - 15.0).abs() < 1e-5);
        }
    }
}
