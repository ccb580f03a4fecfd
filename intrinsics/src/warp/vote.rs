//! Votes and matches: questions put to every lane at once.

use crate::LaneMask;
#[cfg(not(target_arch = "nvptx64"))]
use crate::host::{Collective, WARP_SYNC, meet};

#[cfg(target_arch = "nvptx64")]
unsafe extern "C" {
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    fn vote_ballot(members: u32, vote: bool) -> u32;
    #[link_name = "llvm.nvvm.vote.any.sync"]
    fn vote_any(members: u32, vote: bool) -> bool;
    #[link_name = "llvm.nvvm.vote.uni.sync"]
    fn vote_uni(members: u32, vote: bool) -> bool;
    #[link_name = "llvm.nvvm.match.any.sync.i32"]
    fn match_any_sync(members: u32, key: u32) -> u32;
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    fn bar_warp_sync(members: u32);
}

/// `vote.ballot`: the members whose vote is true.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{LaneMask, lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::ballot(LaneMask::ALL, matches!(lane::id(), 0 | 2 | 3)));
/// assert_eq!(got.unwrap(), [LaneMask(0b1101); 32]);
/// ```
#[inline(always)]
#[track_caller]
pub fn ballot(members: LaneMask, vote: bool) -> LaneMask {
    LaneMask(either! {
        gpu: vote_ballot(members.0, vote),
        host: {
            static BALLOT: Collective = Collective {
                name: "vote.ballot",
                model: |members, votes, results| {
                    let ballot = votes.iter().rev().fold(0, |higher, vote| higher << 1 | vote & 1);
                    members.lanes().for_each(|lane| results[lane as usize] = ballot & u64::from(members.0));
                },
            };
            meet(&BALLOT, members, vote.into()) as u32
        },
    })
}

/// `vote.any`: whether some member's vote is true.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{LaneMask, lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::any(LaneMask::ALL, lane::id() == 9));
/// assert_eq!(got.unwrap(), [true; 32]);
/// ```
#[inline(always)]
#[track_caller]
pub fn any(members: LaneMask, vote: bool) -> bool {
    either! {
        gpu: vote_any(members.0, vote),
        host: {
            static ANY: Collective = Collective {
                name: "vote.any",
                model: |members, votes, results| {
                    let any = members.lanes().any(|lane| votes[lane as usize] != 0);
                    members.lanes().for_each(|lane| results[lane as usize] = any.into());
                },
            };
            meet(&ANY, members, vote.into()) != 0
        },
    }
}

/// Whether every member's vote is true.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{LaneMask, lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::all(LaneMask::ALL, lane::id() != 9));
/// assert_eq!(got.unwrap(), [false; 32]);
/// ```
#[inline(always)]
#[track_caller]
pub fn all(members: LaneMask, vote: bool) -> bool {
    !any(members, !vote)
}

/// `vote.uni`: whether all members vote alike.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{LaneMask, lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::is_uniform(LaneMask::ALL, lane::id() > 40));
/// assert_eq!(got.unwrap(), [true; 32]);
/// ```
#[inline(always)]
#[track_caller]
pub fn is_uniform(members: LaneMask, vote: bool) -> bool {
    either! {
        gpu: vote_uni(members.0, vote),
        host: [LaneMask(0), members].contains(&ballot(members, vote)),
    }
}

/// `match.any`: the members whose key equals this lane's.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{LaneMask, lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::match_any(LaneMask::ALL, lane::id() / 3).0);
/// assert_eq!(got.unwrap()[..4], [0b111, 0b111, 0b111, 0b111000]);
/// ```
#[inline(always)]
#[track_caller]
pub fn match_any(members: LaneMask, key: u32) -> LaneMask {
    LaneMask(either! {
        gpu: match_any_sync(members.0, key),
        host: {
            static MATCH: Collective = Collective {
                name: "match.any",
                model: |members, keys, results| {
                    let mut left = members;
                    while !left.is_empty() {
                        let key = keys[left.first() as usize];
                        let equal = left.lanes().filter(|&lane| keys[lane as usize] == key);
                        let peers = LaneMask(equal.fold(0, |peers, lane| peers | 1 << lane));
                        peers.lanes().for_each(|lane| results[lane as usize] = peers.0.into());
                        left = left & !peers;
                    }
                },
            };
            meet(&MATCH, members, key.into()) as u32
        },
    })
}

/// Whether all members have the same key, as `match.all` tells.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{LaneMask, lane, warp};
/// let got = Gpu::emu().sketch(1, 32, |()| warp::match_all(LaneMask::ALL, lane::id() / 31));
/// assert_eq!(got.unwrap(), [false; 32]);
/// ```
#[inline(always)]
#[track_caller]
pub fn match_all(members: LaneMask, key: u32) -> bool {
    match_any(members, key) == members
}

/// `bar.warp.sync`: waits for the members, and makes their earlier stores visible to each other.
///
/// Votes and shuffles do not order memory, so lanes that pass data through shared memory need it.
///
/// ```
/// # use lanepipe_device::Gpu;
/// # use lanepipe_intrinsics::{LaneMask, lane, shared, warp};
/// shared! { struct Row { words: [u32; 32] } }
/// let got = Gpu::emu().sketch(1, 32, |row: Row| {
///     row.words.store(lane::id(), lane::id());
///     warp::sync(LaneMask::ALL);
///     row.words.load(31 - lane::id())
/// });
/// assert_eq!(got.unwrap()[..3], [31, 30, 29]);
/// ```
#[inline(always)]
#[track_caller]
pub fn sync(members: LaneMask) {
    either! {
        gpu: bar_warp_sync(members.0),
        host: {
            meet(&WARP_SYNC, members, 0);
        },
    }
}
