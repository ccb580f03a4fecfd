//! What each low-level trick is worth inside the real pipelines.
//!
//! An ablation edits the shipped PTX as it is loaded, so nothing else about a kernel changes.

use anyhow::{Result, ensure};
use lanepipe_device::{Device, Gpu};
use lanepipe_intrinsics::kernel::Entry;

use crate::kernels::code_of;
use crate::measure::{Measurement, Repeats};
use crate::timing::Timing;
use crate::work::Task;

pub struct Ablation {
    /// The trick that is taken out.
    pub trick: &'static str,
    /// What stands in its place.
    pub instead: &'static str,
    pub rewrite: fn(&str) -> String,
}

pub const ABLATIONS: [Ablation; 4] = [
    Ablation {
        trick: "lane-mask ranking",
        instead: "an atomic for each lane",
        rewrite: |ptx| ptx.replace("mov.u32 plain_atomics, 0;", "mov.u32 plain_atomics, 1;"),
    },
    Ablation { trick: "prmt", instead: "shifts and masks", rewrite: shifts_for_permutes },
    Ablation {
        trick: "ldg",
        instead: "plain loads",
        rewrite: |ptx| ptx.replace("ld.global.nc", "ld.global"),
    },
    // This is correct where a queue is read by a later launch than fills it, as in these pipelines.
    Ablation {
        trick: "uncached queue reads",
        instead: "cached reads",
        rewrite: |ptx| ptx.replace("ld.global.cg", "ld.global.ca"),
    },
];

/// The times of one task.
pub struct Times {
    pub shipped: Timing,
    /// Under each of [`ABLATIONS`], unless that changes no kernel that the task launches.
    pub ablated: Vec<Option<Timing>>,
}

/// The card once for each of [`ABLATIONS`], so that the driver compiles each rewritten module once.
pub struct Ablator {
    shipped: Device,
    ablated: Vec<Device>,
}

impl Ablator {
    pub fn new(card: &Gpu) -> Result<Self> {
        let open = |ablation: &Ablation| {
            Ok(Gpu::cuda_rewriting(card.ordinal().unwrap_or(0), ablation.rewrite)?.into())
        };
        Ok(Self {
            shipped: card.clone().into(),
            ablated: ABLATIONS.iter().map(open).collect::<Result<_>>()?,
        })
    }

    /// It fails if an ablation changes the output.
    pub fn measure(&self, task: &Task, repeats: Repeats) -> Result<Times> {
        let mut shipped = Measurement::default();
        let expected = shipped.time(&self.shipped, task, repeats)?.hash;
        let time = |(ablation, device): (&Ablation, &Device)| {
            if !shipped.kernels.iter().any(|kernel| ablation.changes(kernel)) {
                return Ok(None);
            }
            let mut measurement = Measurement::default();
            let found = measurement.time(device, task, repeats)?.hash;
            ensure!(found == expected, "the output changes without {}", ablation.trick);
            measurement.timing().map(Some)
        };
        let ablated = ABLATIONS.iter().zip(&self.ablated).map(time).collect::<Result<_>>()?;
        Ok(Times { shipped: shipped.timing()?, ablated })
    }
}

impl Ablation {
    fn changes(&self, kernel: &Entry) -> bool {
        let code = code_of(kernel);
        !(self.rewrite)(code).lines().eq(code.lines())
    }
}

/// `ptxas` folds what depends on a constant selector, and leaves what a person would have written.
fn shifts_for_permutes(ptx: &str) -> String {
    let rewrite = |line: &str| {
        let operands = line.trim().strip_prefix("prmt.b32")?.strip_suffix(';')?;
        let operands: Vec<_> = operands.split(',').map(str::trim).collect();
        let [result, low, high, selector] = operands[..] else { return None };
        if result.starts_with('.') {
            return None;
        }
        let byte = |place: u32| {
            format!(
                "shr.b32 nibble, picks, {}; and.b32 shift, nibble, 3; shl.b32 shift, shift, 3;
                 and.b32 flag, nibble, 4; setp.ne.u32 is_set, flag, 0; selp.b32 piece, upper, lower, is_set;
                 shr.b32 piece, piece, shift; shl.b32 sign, piece, 24; shr.s32 sign, sign, 31;
                 and.b32 flag, nibble, 8; setp.ne.u32 is_set, flag, 0; selp.b32 piece, sign, piece, is_set;
                 and.b32 piece, piece, 255; shl.b32 piece, piece, {}; or.b32 packed, packed, piece;\n",
                4 * place,
                8 * place
            )
        };
        Some(format!(
            "{{ .reg .b32 lower, upper, picks, nibble, shift, flag, piece, sign, packed; .reg .pred is_set;
             mov.b32 lower, {low}; mov.b32 upper, {high}; mov.b32 picks, {selector}; mov.b32 packed, 0;
             {} mov.b32 {result}, packed; }}",
            String::from_iter((0..4).map(byte))
        ))
    };
    ptx.lines().map(|line| rewrite(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
}
