//! Between rows in memory and lanes. Rows are transposed four words at a time, which costs less than
//! a gather instruction for each word.

use std::borrow::Cow;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::u32x4;
use lanepipe_intrinsics::{Global, ReadOnly};

use super::{
    Compare, Condition, Float, ISA, LANES, Mask, Uint, Vec2, Vec3, Vec4, array, compress, join, zip,
};

/// Each lane's row, word by word. The compiler drops those past a row's end.
pub type RowWords = [Uint; 16];

/// Each lane's index, stored in memory, since a load costs less than extracting a lane. A gather waits for that
/// store, so it pays to share one among tables, or to store several before gathering any.
pub type Places<'a> = &'a [u32; LANES];

/// A row of a table, as all lanes see it when they read the same one.
pub trait Row: Copy {
    type Scalar: Pod;
    /// What they get when each reads its own.
    type Gathered;
    fn spread(row: Self::Scalar) -> Self;
}

/// A wide value that is made of a row's words.
pub trait Words: Copy {
    type Scalar: Pod;

    /// From a row's words, if its own begin at byte `offset`.
    fn read(words: &RowWords, offset: usize) -> Self;
    /// ORs itself into them.
    fn write(self, words: &mut RowWords, offset: usize);

    /// Each lane's row. An index that is out of bounds gives the last one, or zeros, since a lane that a branch has
    /// left out may hold anything.
    #[inline(always)]
    fn gather(rows: &[Self::Scalar], index: Uint) -> Self {
        let last = (rows.len() as u32).wrapping_sub(1);
        Self::gather_at(rows, &index.min(last).lanes())
    }

    /// The same, for indices that are seldom out of bounds.
    #[inline(always)]
    fn gather_at(rows: &[Self::Scalar], mut index: Places) -> Self {
        const IN_ORDER: Places = &Uint::LANE.lanes();
        let size = size_of::<Self::Scalar>();
        // Rows are read in whole blocks, so the last one may have to be copied.
        let end = rows.len().saturating_sub(usize::from(size != 4 && !size.is_multiple_of(16)));
        let (mut start, copies) = (rows.as_ptr(), &mut None);
        if !Uint::new(*index).below(end as u32).all() {
            (start, index) = (copies.insert(padded(rows, index)).as_ptr(), IN_ORDER);
        }
        // SAFETY: each index is in bounds, and another row follows one that does not fill its last block.
        unsafe {
            let row = |lane: usize| start.add(std::ptr::read_volatile(&index[lane]) as usize);
            if size == 4 {
                return Self::read(
                    &[Uint::from_fn(|lane| row(lane).cast::<u32>().read_unaligned()); 16],
                    0,
                );
            }
            let rows: [_; LANES] = array(row);
            transposed(|lane| rows[lane])
        }
    }

    /// A row for each lane.
    #[inline(always)]
    fn from_rows(rows: &[Self::Scalar; LANES]) -> Self {
        const { assert!(size_of::<Self::Scalar>().is_multiple_of(16)) };
        // SAFETY: the rows are whole blocks.
        unsafe { transposed(|lane| &raw const rows[lane]) }
    }

    #[inline(always)]
    fn to_rows(self) -> [Self::Scalar; LANES] {
        const { assert!(matches!(size_of::<Self::Scalar>(), 4 | 16 | 32 | 64)) };
        let (mut words, mut rows) = ([Uint::default(); 16], [Zeroable::zeroed(); LANES]);
        self.write(&mut words, 0);
        if size_of::<Self::Scalar>() == 4 {
            return bytemuck::cast(words[0].lanes());
        }
        let blocks = size_of::<Self::Scalar>() / 16;
        let all: &mut [[u32; 4]] = bytemuck::cast_slice_mut(&mut rows);
        for block in 0..blocks {
            let fours = transpose(array(|word| words[4 * block + word]));
            for lane in 0..LANES {
                all[lane * blocks + block] = fours[lane % 4].lanes().as_chunks().0[lane / 4];
            }
        }
        rows
    }
}

/// Gives each input's row to a lane of `work`, and stores its result.
#[inline(always)]
pub fn map_rows<I: Words, R: Words>(
    inputs: &[I::Scalar],
    results: &mut [R::Scalar],
    work: impl Fn(I) -> R,
) {
    for ((rows, _), results) in chunks(inputs).zip(results.chunks_mut(LANES)) {
        let rows = work(I::from_rows(&rows)).to_rows();
        match results.first_chunk_mut() {
            Some(results) => *results = rows,
            None => results.copy_from_slice(&rows[..results.len()]),
        }
    }
}

/// A row for each lane, and how many of them are real. The last row fills the lanes that are left over.
#[inline(always)]
pub fn chunks<T: Copy>(rows: &[T]) -> impl Iterator<Item = (Cow<'_, [T; LANES]>, usize)> {
    #[cold]
    fn filled<T: Copy>(rows: &[T]) -> [T; LANES] {
        std::array::from_fn(|lane| rows[lane.min(rows.len() - 1)])
    }
    rows.chunks(LANES).map(|rows| {
        (rows.first_chunk().map_or_else(|| Cow::Owned(filled(rows)), Cow::Borrowed), rows.len())
    })
}

#[cold]
fn padded<T: Pod>(rows: &[T], index: Places) -> [T; LANES + 1] {
    let row = |index: u32| rows.get(index as usize).or(rows.last()).copied();
    std::array::from_fn(|lane| row(index[lane % LANES]).unwrap_or(T::zeroed()))
}

/// # Safety
/// Each lane's row can be read up to the next multiple of 16 bytes.
#[inline(always)]
unsafe fn transposed<W: Words>(row: impl Fn(usize) -> *const W::Scalar) -> W {
    let mut words = [Uint::default(); 16];
    for block in 0..size_of::<W::Scalar>().div_ceil(16) {
        // SAFETY: the caller vouches for it.
        let load = |lane| unsafe { row(lane).cast::<[u32; 4]>().add(block).read_unaligned() };
        let fours = array(
            #[inline(always)]
            |first| {
                Uint(join(
                    #[inline(always)]
                    |quad| u32x4::load_array(ISA, load(4 * quad + first)),
                ))
            },
        );
        words.as_chunks_mut().0[block] = transpose(fours);
    }
    W::read(&words, 0)
}

/// Transposes each 4 x 4 block.
#[inline(always)]
fn transpose([a, b, c, d]: [Uint; 4]) -> [Uint; 4] {
    let (ac, bd) = (zip(ISA, a.0, c.0), zip(ISA, b.0, d.0));
    let (low, high) = (zip(ISA, ac.0, bd.0), zip(ISA, ac.1, bd.1));
    [Uint(low.0), Uint(low.1), Uint(high.0), Uint(high.1)]
}

/// [`ReadOnly`], for a uniform index or a varying one.
#[derive(Clone, Copy)]
pub struct Table<'a, T: Row>(pub &'a [T::Scalar]);

impl<'a, T: Row> From<ReadOnly<'a, T::Scalar>> for Table<'a, T> {
    #[inline(always)]
    fn from(view: ReadOnly<'a, T::Scalar>) -> Self {
        Self(view.on_host())
    }
}

impl<T: Row> Table<'_, T> {
    #[inline(always)]
    pub fn len(self) -> u32 {
        self.0.len() as u32
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub fn load<I: Index<T>>(self, index: I) -> I::Result {
        index.load_from(self.0)
    }
}

/// What becomes of a [`Global`]. Widened code gives values, and the loop around it stores them.
#[derive(Clone, Copy)]
pub struct Unwritten;

impl<T> From<Global<'_, T>> for Unwritten {
    fn from(_: Global<T>) -> Self {
        Self
    }
}

pub trait Index<T: Row> {
    type Result;
    fn load_from(self, rows: &[T::Scalar]) -> Self::Result;
}

impl<T: Row> Index<T> for u32 {
    type Result = T;
    #[inline(always)]
    fn load_from(self, rows: &[T::Scalar]) -> T {
        T::spread(rows[self as usize])
    }
}

impl<T: Row<Gathered: Words<Scalar = T::Scalar>>> Index<T> for Uint {
    type Result = T::Gathered;
    #[inline(always)]
    fn load_from(self, rows: &[T::Scalar]) -> T::Gathered {
        Words::gather(rows, self)
    }
}

impl<T: Row<Gathered: Words<Scalar = T::Scalar>>> Index<T> for Places<'_> {
    type Result = T::Gathered;
    #[inline(always)]
    fn load_from(self, rows: &[T::Scalar]) -> T::Gathered {
        Words::gather_at(rows, self)
    }
}

macro_rules! rows {
    ($($shared:ty: $scalar:ty => $gathered:ty;)*) => {$(
        impl Row for $shared {
            type Scalar = $scalar;
            type Gathered = $gathered;
            #[inline(always)]
            fn spread(row: $scalar) -> Self {
                row.into()
            }
        }
    )*};
}

rows! {
    u32: u32 => Uint;
    Float: f32 => Float;
    Vec2: glam::Vec2 => Vec2;
    Vec3: glam::Vec3 => Vec3;
    Vec4: glam::Vec4 => Vec4;
}

impl<T: Row, const N: usize> Row for [T; N] {
    type Scalar = [T::Scalar; N];
    type Gathered = [T::Gathered; N];
    #[inline(always)]
    fn spread(row: Self::Scalar) -> Self {
        array(
            #[inline(always)]
            |index| T::spread(row[index]),
        )
    }
}

impl Words for Uint {
    type Scalar = u32;

    #[inline(always)]
    fn read(words: &RowWords, offset: usize) -> Self {
        words[offset / 4]
    }

    #[inline(always)]
    fn write(self, words: &mut RowWords, offset: usize) {
        words[offset / 4] |= self << (8 * (offset as u32 % 4));
    }
}

impl Uint {
    /// One byte of each lane, by way of memory.
    #[inline(always)]
    pub fn spilled_bytes(&self, byte: usize) -> [u8; LANES] {
        let bytes: &[[u8; 4]; LANES] = bytemuck::cast_ref(self.0.as_array());
        // SAFETY: it is a reference.
        array(|lane| unsafe { std::ptr::read_volatile(&bytes[lane][byte]) })
    }

    /// The lanes that are `kept` first, in their order, and how many they are.
    #[inline(always)]
    pub fn compressed(self, kept: Mask) -> ([u32; LANES], usize) {
        self.without(!kept.ballot())
    }

    /// The same, for the lanes whose bits in a ballot are clear.
    #[inline(always)]
    pub fn without(self, dropped: u32) -> ([u32; LANES], usize) {
        let kept = !dropped & ((1 << LANES) - 1);
        (Self(compress(ISA, self.0, kept)).lanes(), kept.count_ones() as usize)
    }

    /// [`Words::read`], for a field of 16 bits.
    #[inline(always)]
    pub fn read_half(words: &RowWords, offset: usize) -> Self {
        words[offset / 4] >> (8 * (offset as u32 % 4)) & 0xFFFF
    }
}

impl Words for Float {
    type Scalar = f32;

    #[inline(always)]
    fn read(words: &RowWords, offset: usize) -> Self {
        Self::from_bits(Uint::read(words, offset))
    }

    #[inline(always)]
    fn write(self, words: &mut RowWords, offset: usize) {
        self.to_bits().write(words, offset);
    }
}

impl<T: Words, const N: usize> Words for [T; N] {
    type Scalar = [T::Scalar; N];

    #[inline(always)]
    fn read(words: &RowWords, offset: usize) -> Self {
        array(
            #[inline(always)]
            |index| T::read(words, offset + index * size_of::<T::Scalar>()),
        )
    }

    #[inline(always)]
    fn write(self, words: &mut RowWords, offset: usize) {
        for (index, element) in self.into_iter().enumerate() {
            element.write(words, offset + index * size_of::<T::Scalar>());
        }
    }
}

macro_rules! vectors {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Words for $name {
            type Scalar = glam::$name;

            #[inline(always)]
            fn read(words: &RowWords, offset: usize) -> Self {
                let [$($field),*] = Words::read(words, offset);
                Self { $($field),* }
            }

            #[inline(always)]
            fn write(self, words: &mut RowWords, offset: usize) {
                [$(self.$field),*].write(words, offset);
            }
        }
    )*};
}

vectors!(Vec2 { x, y } Vec3 { x, y, z } Vec4 { x, y, z, w });
