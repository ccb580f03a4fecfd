//! Which instructions the cpu path uses.

use std::sync::LazyLock;

use fearless_simd::Simd;

use crate::x8;

/// The lanes that work at once, with the proof that the processor has the instructions for eight.
#[derive(Clone, Copy, Debug)]
pub enum Width {
    One,
    Eight(x8::Isa),
    Sixteen(x8::Isa),
}

impl Width {
    /// The variable that holds the most lanes to use.
    pub const LIMIT: &str = "LANEPIPE_LANES";

    /// The most lanes that this build has code for: 16 in a release build, and 1 unless `opt-level` is 2 or 3.
    pub const MOST_LANES: usize = match usize::from_str_radix(env!("MOST_LANES"), 10) {
        Ok(most) => most,
        Err(_) => panic!("the build script gives a number"),
    };

    /// The widest that the processor has and [`Self::LIMIT`] allows.
    #[inline]
    pub fn chosen() -> Self {
        static CHOSEN: LazyLock<Width> = LazyLock::new(|| {
            let most = Width::limit().unwrap_or(usize::MAX).min(Width::MOST_LANES);
            Width::all().into_iter().rfind(|it| it.lanes() <= most).unwrap_or(Width::One)
        });
        *CHOSEN
    }

    /// The value of [`Self::LIMIT`], or what is wrong with it.
    pub fn limit() -> Result<usize, String> {
        let Some(text) = std::env::var_os(Self::LIMIT) else { return Ok(usize::MAX) };
        let most =
            text.to_str().and_then(|it| it.parse().ok()).filter(|it| [1, 8, 16].contains(it));
        most.ok_or_else(|| format!("{} is {text:?}, and must be 1, 8 or 16", Self::LIMIT))
    }

    /// Those that the processor has, narrowest first.
    pub fn all() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        let wide = {
            let (avx2, avx512) =
                (fearless_simd::Level::new().as_avx2(), fearless_simd::Level::new().as_avx512());
            [avx2.map(Self::Eight), avx512.and(avx2).map(Self::Sixteen)]
        };
        #[cfg(target_arch = "aarch64")]
        let wide = [fearless_simd::Level::new().as_neon().map(Self::Eight)];
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let wide = [None];
        [Self::One].into_iter().chain(wide.into_iter().flatten()).collect()
    }

    pub fn lanes(self) -> usize {
        match self {
            Self::One => 1,
            Self::Eight(_) => 8,
            Self::Sixteen(_) => 16,
        }
    }

    /// For work that is eight wide by nature.
    #[inline(always)]
    pub fn eight(self) -> Option<x8::Isa> {
        match self {
            _ if const { Self::MOST_LANES < 8 } => None,
            Self::One => None,
            Self::Eight(isa) | Self::Sixteen(isa) => Some(isa),
        }
    }

    pub fn name(self) -> &'static str {
        match self.lanes() {
            1 => "no SIMD",
            8 if cfg!(target_arch = "aarch64") => "NEON",
            8 => "AVX2",
            _ => "AVX-512",
        }
    }
}

/// Runs `work` compiled for AVX2 and FMA where the processor has them.
///
/// Only what is inlined into `work` benefits, so mark the closure `#[inline(always)]` too. Without
/// this, a fused multiply-add is a library call: the same bits, twenty times slower.
#[inline(always)]
pub fn dispatch<R>(work: impl FnOnce() -> R) -> R {
    match Width::chosen().eight() {
        Some(isa) if cfg!(target_arch = "x86_64") => isa.vectorize(work),
        _ => work(),
    }
}
