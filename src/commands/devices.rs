//! `lanepipe devices`

use anyhow::Result;
use lanepipe_device::{CardFacts, Device, Gpu};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(Args {}: Args) -> Result<()> {
    match lanepipe_device::cards() {
        Ok(cards) => cards.iter().enumerate().try_for_each(describe)?,
        Err(error) => say!("cuda  none: {error}")?,
    }
    say!("emu   {}", Gpu::emu().name())?;
    say!("cpu   {}", Device::Cpu.name())?;
    say!("auto  {}", Device::auto().kind())
}

fn describe((index, card): (usize, &CardFacts)) -> Result<()> {
    let yes_or_no = |fact| if fact { "yes" } else { "no" }.to_owned();
    let version = |(major, minor)| format!("{major}.{minor}");
    let peers: Vec<_> = card.peers.iter().map(|peer| format!("card {peer}")).collect();
    say!("cuda  card {index}: {}", card.name)?;
    for (name, value) in [
        ("usable", card.refusal.clone().unwrap_or("yes".into())),
        ("driver's CUDA", version(card.cuda_version)),
        ("compute capability", version(card.compute_capability)),
        (
            "multiprocessors",
            format!(
                "{}, of {} threads each",
                card.multiprocessors, card.threads_per_multiprocessor
            ),
        ),
        ("memory", format!("{} MiB", card.memory_bytes >> 20)),
        ("L2 cache", format!("{} KiB", card.l2_bytes >> 10)),
        ("shared memory", format!("{} KiB for a block", card.shared_bytes_per_block >> 10)),
        ("ECC", yes_or_no(card.ecc)),
        ("copy engines", card.copy_engines.to_string()),
        ("concurrent kernels", yes_or_no(card.concurrent_kernels)),
        ("mapped host memory", yes_or_no(card.maps_host_memory)),
        ("cooperative launch", yes_or_no(card.cooperative_launch)),
        ("peer access", if peers.is_empty() { "none".into() } else { peers.join(", ") }),
    ] {
        say!("        {name:<20}{value}")?;
    }
    Ok(())
}
