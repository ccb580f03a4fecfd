//! The sheen of cloth, from fibres that stand up from it (Conty Estevez and Kulla, 2017).

use core::f32::consts::{LOG2_E, TAU};

use crate::math::{Varying, clamp, exp2, max, min, mix, pow, saturate, sqrt};

/// The least roughness and the least root of a cosine: where the table begins.
const LEAST: f32 = 0.1;

/// The lobe's integral in thousandths. Rows go by roughness, and columns by the root of the viewer's
/// cosine, both in even steps from [`LEAST`] to 1.
static ALBEDOS: [[u16; 16]; 10] = [
    [1919, 1486, 1057, 697, 424, 235, 116, 49, 17, 5, 1, 0, 0, 0, 0, 0],
    [1151, 999, 823, 654, 502, 372, 265, 179, 114, 67, 36, 17, 7, 2, 0, 0],
    [906, 821, 713, 604, 501, 407, 324, 250, 187, 134, 91, 58, 34, 17, 7, 1],
    [818, 759, 677, 593, 511, 435, 365, 301, 242, 190, 144, 105, 72, 46, 25, 9],
    [802, 754, 684, 610, 539, 471, 407, 347, 292, 241, 193, 151, 114, 82, 53, 27],
    [826, 783, 717, 647, 579, 514, 453, 395, 340, 289, 240, 196, 156, 120, 86, 54],
    [870, 828, 763, 693, 625, 560, 499, 441, 386, 334, 284, 238, 197, 158, 121, 85],
    [918, 875, 808, 736, 667, 602, 540, 482, 426, 373, 322, 274, 232, 192, 153, 116],
    [949, 905, 836, 764, 695, 629, 567, 509, 453, 400, 349, 302, 259, 219, 180, 143],
    [940, 898, 831, 762, 694, 631, 572, 516, 462, 411, 362, 316, 275, 237, 200, 164],
];

#[inline(always)]
fn albedo_at(row: u32, column: u32) -> f32 {
    ALBEDOS[row as usize][column as usize].into()
}

/// White sheen, towards one viewer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sheen {
    alpha: f32,
    cos_out: f32,
    /// Smith's lambda towards the viewer.
    masking: f32,
    /// At grazing angles the published lobe reflects more than it gets. This undoes that.
    scale: f32,
    pub albedo: f32,
}

impl Sheen {
    #[inline(always)]
    pub fn new(roughness: f32, cos_out: f32) -> Self {
        let (roughness, cos_out) =
            (clamp(roughness, LEAST, 1.0), clamp(cos_out, LEAST * LEAST, 1.0));
        let place = |value: f32, steps: u32| {
            let at = (value - LEAST) * (steps as f32 / (1.0 - LEAST));
            let before = (at as u32).min(steps - 1);
            (before, at - before as f32)
        };
        let ((row, down), (column, across)) = (place(roughness, 9), place(sqrt(cos_out), 15));
        let along =
            |row: Varying<u32>| mix(albedo_at(row, column), albedo_at(row, column + 1), across);
        let (albedo, alpha) = (1e-3 * mix(along(row), along(row + 1), down), roughness * roughness);
        Self {
            alpha,
            cos_out,
            masking: lambda(alpha, cos_out),
            scale: 1.0 / max(albedo, 1.0),
            albedo: min(albedo, 1.0),
        }
    }

    /// The BRDF times `cos_in`. `cos_half` is that of the half vector with the normal.
    #[inline(always)]
    pub fn value(&self, cos_in: f32, cos_half: f32) -> f32 {
        let fibres = (2.0 + 1.0 / self.alpha) / TAU
            * pow(saturate(1.0 - cos_half * cos_half), 0.5 / self.alpha);
        self.scale * fibres
            / (4.0 * self.cos_out * (1.0 + self.masking + lambda(self.alpha, cos_in)))
    }
}

/// The paper's fit of how much fibres hide one another.
#[inline(always)]
fn lambda(alpha: f32, cos: f32) -> f32 {
    let between = |rough: f32, smooth: f32| mix(rough, smooth, (1.0 - alpha) * (1.0 - alpha));
    let log = |x: f32| {
        between(21.5473, 25.3245)
            / (1.0 + between(3.82987, 3.32435) * pow(x, between(0.19823, 0.16801)))
            + between(-1.9776, -1.27393) * x
            + between(-4.32054, -4.85967)
    };
    let near_end = log(min(cos, 1.0 - cos));
    exp2(LOG2_E * if cos < 0.5 { near_end } else { 2.0 * log(0.5) - near_end })
}
