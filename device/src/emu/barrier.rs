//! The barriers at which a block's warps meet.

use lanepipe_intrinsics::WARP_SIZE;
use lanepipe_intrinsics::bits::set_bits;

use super::lane::Misstep;
use super::warp::{Warp, same_site};
use super::watch::BlockWatch;

/// Opens the whole block's barrier. Nothing can run, so every thread must be there.
pub fn open_for_block(warps: &mut [Warp], watch: Option<&BlockWatch>) -> Result<(), Box<Misstep>> {
    warps.iter().find_map(Warp::stuck_collective).map_or(Ok(()), Err)?;
    warps.iter().find_map(Warp::stuck_named_barrier).map_or(Ok(()), Err)?;
    let arrivals = || warps.iter().flat_map(Warp::arrivals);
    let (thread, _, site) =
        arrivals().next().expect("a waiting thread is in a collective or at a barrier");
    let divergent = |what| Box::new(Misstep { thread, what, site: Some(site) });
    if let Some(index) = warps.iter().position(|warp| warp.exited != 0) {
        let gone = index as u32 * WARP_SIZE + warps[index].exited.trailing_zeros();
        return Err(divergent(format!(
            "deadlock: its barrier waits for thread {gone}, which has exited"
        )));
    }
    let mut votes = 0;
    for (other, vote, other_site) in arrivals() {
        if !same_site(site, other_site) {
            return Err(divergent(format!(
                "divergent barrier: thread {other} waits at {other_site} instead"
            )));
        }
        votes += u64::from(vote);
    }
    warps.iter_mut().for_each(|warp| warp.leave_barrier(votes));
    if let Some(watch) = watch {
        let count = warps.len() as u32;
        (0..count).for_each(|warp| watch.warp_arrives(0, warp));
        watch.barrier_opens(0, u32::MAX >> (32 - count));
    }
    Ok(())
}

/// Barriers 1 to 15.
#[derive(Default)]
pub struct NamedBarriers {
    barriers: [Filling; 16],
    /// The warps that wait at any of them.
    staying: u32,
}

/// Sets of warps have a bit for each.
#[derive(Clone, Copy, Default)]
struct Filling {
    capacity: u32,
    arrived: u32,
    staying: u32,
}

impl NamedBarriers {
    /// Counts warp `index` in if it has just reached a named barrier, and opens that if it is full.
    #[inline]
    pub fn admit(
        &mut self,
        index: usize,
        warps: &mut [Warp],
        watch: Option<&BlockWatch>,
    ) -> Result<(), Box<Misstep>> {
        let (warp, bit) = (&mut warps[index], 1 << index);
        if self.staying & bit != 0 {
            return Ok(());
        }
        let Some((barrier, stays)) = warp.named_arrival()? else { return Ok(()) };
        let (id, capacity) = (barrier.id(), barrier.warps());
        let filling = &mut self.barriers[id as usize];
        if filling.arrived & bit != 0 {
            return Err(
                warp.misstep(0, format!("it reaches barrier {id} again before that opened"))
            );
        }
        if filling.arrived != 0 && filling.capacity != capacity {
            let theirs = filling.capacity;
            let what = format!("it expects {capacity} warps at barrier {id}, and another {theirs}");
            return Err(warp.misstep(0, what));
        }
        (filling.capacity, filling.arrived) = (capacity, filling.arrived | bit);
        if let Some(watch) = watch {
            watch.warp_arrives(id, index as u32);
        }
        if stays {
            filling.staying |= bit;
            self.staying |= bit;
        } else {
            warp.leave_barrier(0);
        }

        if filling.arrived.count_ones() == capacity {
            let leaving = std::mem::take(filling).staying;
            self.staying &= !leaving;
            set_bits(leaving).for_each(|warp| warps[warp as usize].leave_barrier(0));
            if let Some(watch) = watch {
                watch.barrier_opens(id, leaving);
            }
        }
        Ok(())
    }
}
