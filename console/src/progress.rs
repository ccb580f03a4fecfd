//! Progress: a bar on a terminal, and a line now and then in a log.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle, WeakProgressBar};

use crate::{is_quiet, note};

/// CI services end a job whose log is silent for some minutes.
const HEARTBEAT: Duration = Duration::from_secs(30);

static LATEST_BAR: Mutex<Option<WeakProgressBar>> = Mutex::new(None);

/// A bar with the time left. It shows only on a terminal, and goes when it is dropped.
pub fn progress(total: u64, label: &'static str) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{prefix} {bar:40} {percent:>3}%  {eta} left  {wide_msg}");
    let target =
        if is_quiet() { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
    let bar = ProgressBar::with_draw_target(Some(total), target)
        .with_style(style.expect("the template is valid"))
        .with_prefix(label)
        .with_finish(ProgressFinish::AndClear);
    *LATEST_BAR.lock().unwrap_or_else(PoisonError::into_inner) = Some(bar.downgrade());
    bar
}

/// From now on, says twice a minute how far the work has come, unless a terminal shows that.
pub fn keep_log_alive() {
    if io::stderr().is_terminal() {
        return;
    }
    let start = Instant::now();
    // The work can do without it, if there is no memory for a thread.
    let _ = std::thread::Builder::new().spawn(move || {
        loop {
            std::thread::sleep(HEARTBEAT);
            note!("{}", heartbeat(start.elapsed()));
        }
    });
}

fn heartbeat(elapsed: Duration) -> String {
    let latest = LATEST_BAR.lock().unwrap_or_else(PoisonError::into_inner);
    let state = latest.as_ref().and_then(WeakProgressBar::upgrade).map(|bar| {
        let percent = 100 * bar.position() / bar.length().unwrap_or(0).max(1);
        format!("{}, {percent}% done  {}", bar.prefix(), bar.message())
    });
    let (minutes, seconds) = (elapsed.as_secs() / 60, elapsed.as_secs() % 60);
    format!("{minutes}:{seconds:02}  {}", state.as_deref().unwrap_or("working").trim_end())
}

#[test]
fn a_heartbeat_tells_of_the_bar_while_there_is_one() {
    let bar = progress(8, "measuring").with_message("slivers");
    bar.inc(2);
    assert_eq!(heartbeat(Duration::from_secs(90)), "1:30  measuring, 25% done  slivers");
    drop(bar);
    assert_eq!(heartbeat(Duration::from_secs(120)), "2:00  working");
}
