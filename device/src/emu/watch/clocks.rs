//! Happens-before for one block's threads, as PTX's memory model defines it.
//!
//! Barriers order the accesses of a block, which [`Order`] follows. Release and acquire order those of
//! any threads. A release leaves all that its thread has seen at an address, and an acquire there takes
//! it. A fence makes the relaxed atomics after it releases, and those before it acquires.

use std::rc::Rc;

use lanepipe_intrinsics::bits::set_bits;
use lanepipe_intrinsics::host::{Access, Effect, Scope, Site};
use lanepipe_intrinsics::{LaneMask, WARP_SIZE};
use rustc_hash::FxHashMap;

use super::order::{Order, Time, WHOLE_WARP};
use super::touch::Touch;

/// A vector clock. For a block, a warp and a lane, it has the time before which their accesses are seen.
#[derive(Clone, Default)]
pub struct Seen(Option<Rc<FxHashMap<[u32; 3], Time>>>);

impl Seen {
    fn join(&mut self, other: &Self) {
        let Some(theirs) = &other.0 else { return };
        let own = self.0.get_or_insert_with(|| theirs.clone());
        if Rc::ptr_eq(own, theirs) {
            return;
        }
        let mut smaller = theirs.clone();
        if smaller.len() > own.len() {
            std::mem::swap(own, &mut smaller);
        }
        for (who, &time) in smaller.iter() {
            if own.get(who) < Some(&time) {
                Rc::make_mut(own).insert(*who, time);
            }
        }
    }

    fn has(&self, touch: &Touch, lane: u32) -> bool {
        let time = |lane| self.0.as_ref()?.get(&[touch.block, touch.warp, lane]);
        time(lane).max(time(WHOLE_WARP)) > Some(&touch.time)
    }
}

/// What releases have left at each address: for every thread, and for the threads of one block.
#[derive(Default)]
pub struct Releases(FxHashMap<usize, (Seen, FxHashMap<u32, Seen>)>);

/// Its pairs are by [`Scope`].
#[derive(Clone, Default)]
struct ThreadClock {
    acquired: Seen,
    /// What its relaxed atomics have read, and its next fence acquires.
    read: [Seen; 2],
    /// What it had seen at its last fence, and its relaxed atomics release.
    fenced: [Seen; 2],
}

pub struct Clocks {
    block: u32,
    order: Order,
    /// Most blocks never release or acquire, and then have none.
    threads: FxHashMap<u32, ThreadClock>,
    /// What the threads that have reached each barrier have acquired.
    barriers: [Seen; 16],
}

impl Clocks {
    pub fn new(warps: u32) -> Self {
        Self {
            block: 0,
            order: Order::new(warps),
            threads: FxHashMap::default(),
            barriers: Default::default(),
        }
    }

    pub fn restart(&mut self, block: u32) {
        self.order.restart();
        self.threads.clear();
        (self.block, self.barriers) = (block, Default::default());
    }

    pub fn lanes_sync(&mut self, warp: u32, members: LaneMask) {
        self.order.lanes_sync(warp, members);
        let seen = self.gather(warp, members);
        self.spread(warp, members, &seen);
    }

    pub fn warp_arrives(&mut self, barrier: u32, warp: u32) {
        self.order.warp_arrives(barrier, warp);
        let seen = self.gather(warp, LaneMask::ALL);
        self.barriers[barrier as usize].join(&seen);
    }

    pub fn barrier_opens(&mut self, barrier: u32, leaving: u32) {
        self.order.barrier_opens(barrier, leaving);
        let seen = std::mem::take(&mut self.barriers[barrier as usize]);
        set_bits(leaving).for_each(|warp| self.spread(warp, LaneMask::ALL, &seen));
    }

    pub fn fence(&mut self, thread: u32, scope: Scope) {
        let clock = self.threads.entry(thread).or_default();
        clock.read[..=scope as usize].iter().for_each(|seen| clock.acquired.join(seen));
        let seen = self.snapshot(thread);
        self.threads.entry(thread).or_default().fenced[..=scope as usize].fill(seen);
    }

    /// Does what an access to `address` does to the order, if it is atomic.
    pub fn synchronize(
        &mut self,
        thread: u32,
        effect: Effect,
        address: usize,
        releases: &mut Releases,
    ) {
        if !effect.is_atomic() {
            return;
        }
        if !effect.reads() {
            // An update carries earlier releases on, and a store does not.
            releases.0.remove(&address);
        } else if let Some((for_all, by_block)) = releases.0.get(&address) {
            let (clock, none) = (self.threads.entry(thread).or_default(), Seen::default());
            for (read, left) in
                clock.read.iter_mut().zip([by_block.get(&self.block).unwrap_or(&none), for_all])
            {
                if effect == Effect::Acquire { &mut clock.acquired } else { read }.join(left);
            }
        }
        let released = match effect {
            Effect::Release => Some([Seen::default(), self.snapshot(thread)]),
            _ => self.threads.get(&thread).filter(|_| effect.writes()).map(|it| it.fenced.clone()),
        };
        if let Some([to_block, to_all]) = released {
            let (for_all, by_block) = releases.0.entry(address).or_default();
            for_all.join(&to_all);
            by_block.entry(self.block).or_default().join(if effect == Effect::Release {
                &to_all
            } else {
                &to_block
            });
        }
    }

    /// An access that `thread` makes now.
    pub fn touch(&self, thread: u32, access: &Access, site: Site) -> Touch {
        let (warp, lanes) = (thread / WARP_SIZE, 1 << (thread % WARP_SIZE));
        Touch {
            effect: access.effect,
            bytes: 0,
            block: self.block,
            warp,
            lanes,
            time: self.order.now(warp),
            site,
        }
    }

    /// A lane of `old` that races with `new`, which one lane makes now.
    pub fn racing_lane(&self, old: &Touch, new: &Touch) -> Option<u32> {
        if !old.conflicts_with(new) {
            return None;
        }
        let thread = new.warp * WARP_SIZE + new.lanes.trailing_zeros();
        let lanes = if old.block == self.block {
            self.order.unordered(thread, old.warp, old.lanes, old.time)
        } else {
            old.lanes
        };
        set_bits(lanes)
            .find(|&lane| !self.threads.get(&thread).is_some_and(|it| it.acquired.has(old, lane)))
    }

    /// All that happens before `thread`'s present.
    fn snapshot(&mut self, thread: u32) -> Seen {
        let known = self
            .order
            .publish(thread)
            .into_iter()
            .map(|(warp, lane, time)| ([self.block, warp, lane], time));
        let mut seen = Seen(Some(Rc::new(known.collect())));
        self.threads.get(&thread).inspect(|clock| seen.join(&clock.acquired));
        seen
    }

    fn gather(&self, warp: u32, members: LaneMask) -> Seen {
        let mut seen = Seen::default();
        if !self.threads.is_empty() {
            let clocks =
                members.lanes().filter_map(|lane| self.threads.get(&(warp * WARP_SIZE + lane)));
            clocks.for_each(|clock| seen.join(&clock.acquired));
        }
        seen
    }

    /// `seen` holds all that the members have acquired.
    fn spread(&mut self, warp: u32, members: LaneMask, seen: &Seen) {
        for lane in members.lanes().take_while(|_| seen.0.is_some()) {
            self.threads.entry(warp * WARP_SIZE + lane).or_default().acquired = seen.clone();
        }
    }
}
