//! The shape of the checks that `lanepipe verify` runs. Each crate lists its own.

use std::fmt::{self, Debug};

use bytemuck::Pod;

use crate::{EmuOptions, Gpu};

/// One check of a device that runs kernels.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// What it shows.
    pub name: &'static str,
    /// Runs it.
    pub run: fn(&Gpu, Effort) -> Result<(), Failure>,
}

/// How large a case's inputs are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Small enough for a simulator.
    Quick,
    /// Large enough to reach every limit that a card can reach in moments.
    Full,
}

impl Effort {
    /// The value for this effort.
    pub fn pick<T>(self, quick: T, full: T) -> T {
        if self == Self::Quick { quick } else { full }
    }
}

/// Why a case failed: a [`Mismatch`], or any other error.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Two arrays that should have had the same bits.
pub struct Mismatch {
    /// What they hold.
    pub what: String,
    /// Their width, height and depth; x runs fastest.
    pub shape: [usize; 3],
    /// The indices at which they differ. There is at least one.
    pub differing: Vec<usize>,
    /// The expected and the found value at the first of them.
    pub values: [String; 2],
    /// How `lanepipe explain` can follow the first of them, if it can.
    pub replay: Option<Replay>,
}

/// What `lanepipe explain` needs to go over a mismatch again.
pub struct Replay {
    /// The scene's vertices.
    pub positions: Vec<[f32; 3]>,
    /// Its triangles.
    pub triangles: Vec<[u32; 3]>,
    /// The text of a camera file.
    pub camera: Option<String>,
    /// The command's other options.
    pub options: String,
}

/// Adds to what a failure tells, and keeps a [`Mismatch`] one.
pub trait Annotate: Sized {
    /// Says which input it was.
    fn within(self, context: impl fmt::Display) -> Self;
    /// Says how to go over it again, given the coordinates of the first difference.
    fn replayed_by(self, replay: impl FnOnce([usize; 3]) -> Replay) -> Self;
}

impl<T> Annotate for Result<T, Failure> {
    fn within(self, context: impl fmt::Display) -> Self {
        self.map_err(|mut failure| match failure.downcast_mut::<Mismatch>() {
            Some(mismatch) => {
                mismatch.what = format!("{context}: {}", mismatch.what);
                failure
            }
            None => format!("{context}: {failure}").into(),
        })
    }

    fn replayed_by(mut self, replay: impl FnOnce([usize; 3]) -> Replay) -> Self {
        if let Some(mismatch) = self.as_mut().err().and_then(|it| it.downcast_mut::<Mismatch>()) {
            mismatch.replay = Some(replay(mismatch.first()));
        }
        self
    }
}

/// Fails with the message `otherwise` unless the condition holds.
pub fn require(holds: bool, otherwise: &str) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

impl Mismatch {
    /// The coordinates of the first difference.
    pub fn first(&self) -> [usize; 3] {
        let ([width, height, _], index) = (self.shape, self.differing[0]);
        [index % width, index / width % height, index / width / height]
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.first();
        let place = match self.shape {
            [_, 1, 1] => format!("index {x}"),
            [_, _, 1] => format!("pixel {x},{y}"),
            _ => format!("voxel {x},{y},{z}"),
        };
        let ([expected, found], count) = (&self.values, self.differing.len());
        let all: usize = self.shape.iter().product();
        write!(
            f,
            "{}: {count} of {all} differ, first at {place}: expected {expected}, found {found}",
            self.what
        )
    }
}

impl Debug for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Mismatch {}

/// Checks that two lists have the same bits.
pub fn same<T: Pod + Debug>(what: &str, expected: &[T], found: &[T]) -> Result<(), Failure> {
    same_grid(what, [expected.len(), 1, 1], expected, found)
}

/// Checks that two pictures or volumes of one `shape` have the same bits.
pub fn same_grid<T: Pod + Debug>(
    what: &str,
    shape: [usize; 3],
    expected: &[T],
    found: &[T],
) -> Result<(), Failure> {
    if expected.len() != found.len() {
        return Err(
            format!("{what}: expected {} values, found {}", expected.len(), found.len()).into()
        );
    }
    let differs = |&i: &usize| bytemuck::bytes_of(&expected[i]) != bytemuck::bytes_of(&found[i]);
    let differing: Vec<usize> = (0..expected.len()).filter(differs).collect();
    let Some(&first) = differing.first() else { return Ok(()) };
    let values = [expected, found].map(|values| format!("{:?}", values[first]));
    Err(Box::new(Mismatch { what: what.to_owned(), shape, differing, values, replay: None }))
}

/// Runs `cases` on the emulator, for a crate's tests.
///
/// # Panics
/// If one fails.
pub fn assert_on_emu(cases: &[Case], effort: Effort) {
    assert_on(&Gpu::emu(), cases, effort);
}

/// Like [`assert_on_emu`], with every check on and the threads in a shuffled order.
pub fn assert_clean_on_emu(cases: &[Case], effort: Effort) {
    assert_on(&Gpu::emu_with(EmuOptions::default().checks(true).schedule_seed(1)), cases, effort);
}

/// Runs `cases` on `gpu`, and panics if one fails.
pub fn assert_on(gpu: &Gpu, cases: &[Case], effort: Effort) {
    for case in cases {
        if let Err(failure) = (case.run)(gpu, effort) {
            panic!("{}: {failure}", case.name);
        }
    }
}
