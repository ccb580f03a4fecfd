//! Queues and caches.

use anyhow::Result;
use lanepipe_device::Gpu;
use lanepipe_explain::story::{Diagram, Story};
use lanepipe_first_steps::Lab;
use lanepipe_intrinsics::queue::AppendQueue;
use lanepipe_intrinsics::{Atomic, Coherent, LaneMask, thread};

use super::counting;

const THREADS: u32 = 128;

type Push = fn(Coherent<u32>, Atomic<u32>, Option<u32>);

fn item() -> Option<u32> {
    Some(thread::index()).filter(|index| index % 3 == 0)
}

fn fill(gpu: &Gpu, push: Push) -> lanepipe_device::Result<Vec<u32>> {
    let (mut items, mut len) = (gpu.zeroed(THREADS as usize)?, gpu.zeroed(1)?);
    let views = (items.view_mut(), len.view_mut());
    gpu.sketch(1, THREADS, |()| push(views.0, views.1, item()))?;
    Ok(items.read()?.into_iter().take(len.get(0)? as usize).collect())
}

/// The queue that `push` leaves, and the atomics that it took.
fn count(push: Push) -> Result<(Vec<u32>, u64)> {
    counting(|gpu| fill(gpu, push))
        .map(|(queue, counters)| (queue, counters.get("atom.global:lanes")))
}

pub fn example() -> Result<Story> {
    let (queue, alone) = count(|items, len, item| {
        item.into_iter().for_each(|item| items.store(len.fetch_add(0, 1), item))
    })?;
    let (_, together) =
        count(|items, len, item| AppendQueue::new(items, len).push(LaneMask::ALL, item))?;

    let pushers = |warp: u32| {
        queue.iter().filter(|&item| item / 32 == warp).map(|item| 1 << (item % 32)).sum::<u32>()
    };
    let warps = |lanes: &dyn Fn(u32) -> u32| {
        Diagram::masks(
            &Vec::from_iter((0..THREADS / 32).map(|warp| (format!("warp {warp}"), lanes(warp)))),
            32,
        )
    };
    let mut story = Story::new(format!(
        "Four warps push {} items: which lanes touch the counter?",
        queue.len()
    ));
    story.add("Each for itself", warps(&pushers), [format!("{alone} atomics, all on one word.")]);
    story.add("One for its warp", warps(&|_| 1 << 31), [
        format!("{together} atomics. The last lane adds the ballot's count to the length. A shuffle sends the old length to the others, and each adds its rank."),
    ]);
    Ok(story)
}

pub fn check(answer: Push, lab: &mut Lab) -> Result<()> {
    let sorted = |gpu: &Gpu| fill(gpu, answer).map(|mut queue| (queue.sort_unstable(), queue).1);
    lab.compare(
        "the sorted queue's item",
        &Vec::from_iter((0..THREADS).step_by(3)),
        |_| None,
        sorted,
    )?;
    lab.budget("atomics", "atom.global:lanes", 1..=4);
    Ok(())
}
