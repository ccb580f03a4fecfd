//! A prefix XOR, in which each step doubles the number of bits combined.

pub fn answer(crossings: u32) -> u32 {
    [1, 2, 4, 8, 16].into_iter().fold(crossings, |inside, distance| inside ^ inside << distance)
}
