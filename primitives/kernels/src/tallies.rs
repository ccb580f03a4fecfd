//! Hands a pipeline's counters to the host, and zeroes them for its next run.

use lanepipe_intrinsics::{Global, kernel, thread};

#[repr(C)]
pub struct Report<'a> {
    pub words: Global<'a, u32>,
    /// In the host's memory. It gets the first words.
    pub mailbox: Global<'a, u32>,
}

kernel! {
    /// Needs a thread for each word.
    pub fn report_tallies(Report<'a>) = report, threads = 256
}

#[inline(always)]
fn report(Report { words, mailbox }: &Report) {
    let index = thread::global_index();
    if index < mailbox.len() {
        mailbox.store(index, words.load(index));
    }
    if index < words.len() {
        words.store(index, 0);
    }
}
