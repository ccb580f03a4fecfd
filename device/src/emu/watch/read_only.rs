//! Finds read-only loads of bytes that the same launch writes, whichever comes first.
//!
//! A GPU serves such a load from a cache that no store updates, so no fence makes it safe.

use std::ptr;

use lanepipe_intrinsics::host::{Access, Effect, Site};
use rustc_hash::FxHashMap;

use super::{SECTOR_BYTES, units};

#[derive(Default)]
pub struct ReadOnlyCheck {
    loaded: Footprint,
    written: Footprint,
}

/// The bytes that were touched in one way. Each sector has a bit for each of its bytes.
#[derive(Default)]
struct Footprint {
    sectors: FxHashMap<usize, u32>,
    /// The first touch of each byte. It is searched only to name the other place of a fault.
    log: Vec<(usize, u32, Site)>,
}

impl ReadOnlyCheck {
    pub fn access(&mut self, address: usize, access: &Access, site: Site) -> Result<(), String> {
        let (own, other, does, they_do) = match access.effect {
            Effect::Read | Effect::AtomicRead | Effect::Acquire => return Ok(()),
            Effect::ReadConstant => {
                (&mut self.loaded, &self.written, "read-only load of", "writes")
            }
            _ => (&mut self.written, &self.loaded, "store to", "loads read-only"),
        };
        for (sector, bytes) in units(address, access.bytes, SECTOR_BYTES) {
            if own.add(sector, bytes, site)
                && let Some(there) = other.find(sector, bytes)
            {
                let element = (access.element)();
                return Err(format!("{does} a {element} that this launch {they_do} at {there}"));
            }
        }
        Ok(())
    }
}

impl Footprint {
    /// Says whether any of the bytes is new.
    fn add(&mut self, sector: usize, bytes: u32, site: Site) -> bool {
        let touched = self.sectors.entry(sector).or_default();
        if bytes & !*touched == 0 {
            return false;
        }
        *touched |= bytes;
        match self.log.last_mut() {
            Some(last) if last.0 == sector && ptr::eq(last.2, site) => last.1 |= bytes,
            _ => self.log.push((sector, bytes, site)),
        }
        true
    }

    fn find(&self, sector: usize, bytes: u32) -> Option<Site> {
        self.sectors.get(&sector).filter(|&touched| touched & bytes != 0)?;
        let overlaps = |&&(at, touched, _): &&_| at == sector && touched & bytes != 0;
        self.log.iter().find(overlaps).map(|&(_, _, site)| site)
    }
}
