//! Counts a launch's work.
//!
//! The emulator runs a warp's lanes one after another, so it has to work out what a GPU would have
//! issued together: between two waits, each lane's k-th access from one place in the source belongs
//! to the same warp instruction.

use lanepipe_intrinsics::LaneMask;
use lanepipe_intrinsics::host::{Access, Site};
use rustc_hash::FxHashMap;

use super::SECTOR_BYTES;
use crate::Counters;

/// The bytes that the 32 banks of shared memory deliver in one pass.
const BANK_ROW_BYTES: usize = 128;
const BANK_BYTES: usize = 4;

#[derive(Clone, Copy)]
pub enum Space {
    Global,
    Shared,
}

pub struct Tally {
    round: u64,
    named: FxHashMap<&'static str, u64>,
    /// Executions by warps and by lanes.
    collectives: FxHashMap<&'static str, [u64; 2]>,
    /// By line, column, the file name's length and the width. The address of a `Site` would be
    /// simpler, but how often one is duplicated depends on the build.
    places: FxHashMap<[u32; 4], Vec<Place>>,
}

/// One access in the source.
struct Place {
    instruction: &'static str,
    space: Space,
    lanes: u64,
    warps: u64,
    transactions: u64,
    /// The round and the thread that last came here, and how often that thread has.
    visitor: (u64, u32),
    visits: usize,
    /// The first `issued` of these are this round's warp instructions.
    requests: Vec<Request>,
    issued: usize,
}

/// One warp instruction.
#[derive(Default)]
struct Request {
    /// The distinct sectors, or the distinct pieces of shared memory.
    units: Vec<usize>,
    transactions: usize,
}

impl Tally {
    pub fn new(blocks: u32, threads: u32) -> Self {
        let (blocks, threads) = (u64::from(blocks), u64::from(threads));
        let sizes = [
            ("launch:kernels", 1),
            ("launch:blocks", blocks),
            ("launch:threads", blocks * threads),
        ];
        let named = sizes.into_iter().collect();
        Self { round: 0, named, collectives: FxHashMap::default(), places: FxHashMap::default() }
    }

    pub fn add(&mut self, name: &'static str, amount: u64) {
        *self.named.entry(name).or_default() += amount;
    }

    pub fn begin_round(&mut self) {
        self.round += 1;
    }

    pub fn collective(&mut self, name: &'static str, members: LaneMask) {
        let [warps, lanes] = self.collectives.entry(name).or_default();
        *warps += 1;
        *lanes += u64::from(members.count());
    }

    pub fn access(&mut self, space: Space, thread: u32, at: usize, access: &Access, site: Site) {
        let key = [site.line(), site.column(), site.file().len() as u32, access.width];
        // A generic function, or one that passes its caller's place on, has several instructions.
        let places = self.places.entry(key).or_default();
        let found = places.iter().position(|place| place.instruction == access.instruction);
        let index = found.unwrap_or_else(|| {
            places.push(Place::new(access.instruction, space));
            places.len() - 1
        });

        for piece in (at..at + access.bytes as usize).step_by(access.width as usize) {
            places[index].visit((self.round, thread), piece);
        }
    }

    pub fn into_counters(self) -> Counters {
        let mut counters = Counters::default();
        self.named.into_iter().for_each(|(name, count)| counters.add(name, count));
        for (instruction, [warps, lanes]) in self.collectives {
            for name in [instruction, "collective"] {
                counters.add(format!("{name}:warps"), warps);
                counters.add(format!("{name}:lanes"), lanes);
            }
        }
        for place in self.places.into_values().flatten() {
            let name = place.instruction;
            let unit = match place.space {
                Space::Global => "sectors",
                Space::Shared => "passes",
            };
            counters.add(format!("{name}:lanes"), place.lanes);
            counters.add(format!("{name}:warps"), place.warps);
            counters.add(format!("{name}:{unit}"), place.transactions);
        }
        counters
    }
}

impl Place {
    fn new(instruction: &'static str, space: Space) -> Self {
        Self {
            instruction,
            space,
            lanes: 0,
            warps: 0,
            transactions: 0,
            visitor: (0, 0),
            visits: 0,
            requests: Vec::new(),
            issued: 0,
        }
    }

    fn visit(&mut self, visitor: (u64, u32), at: usize) {
        if visitor != self.visitor {
            self.issued = if visitor.0 == self.visitor.0 { self.issued } else { 0 };
            (self.visitor, self.visits) = (visitor, 0);
        }
        if self.visits == self.issued {
            self.issue();
        }
        let request = &mut self.requests[self.visits];
        let before = request.transactions;
        match self.space {
            Space::Global => request.touch_sector(at / SECTOR_BYTES),
            Space::Shared => request.touch_banks(at & !(BANK_BYTES - 1)),
        }
        self.transactions += (request.transactions - before) as u64;
        self.lanes += 1;
        self.visits += 1;
    }

    fn issue(&mut self) {
        if self.issued == self.requests.len() {
            self.requests.push(Request::default());
        }
        let request = &mut self.requests[self.issued];
        request.units.clear();
        request.transactions = 0;
        self.issued += 1;
        self.warps += 1;
    }
}

impl Request {
    fn touch_sector(&mut self, sector: usize) {
        if !self.units.iter().rev().any(|&known| known == sector) {
            self.units.push(sector);
            self.transactions += 1;
        }
    }

    /// Lanes that want the same word share a pass; different words of one bank take one each.
    fn touch_banks(&mut self, offset: usize) {
        if !self.units.contains(&offset) {
            self.units.push(offset);
            let in_bank = |other: &&usize| (*other ^ offset).is_multiple_of(BANK_ROW_BYTES);
            self.transactions = self.transactions.max(self.units.iter().filter(in_bank).count());
        }
    }
}
