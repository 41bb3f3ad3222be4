//! Reads `--memory`, and ends a run that is about to run out of memory, with a message in place of a crash.
//!
//! Each value has a limit of its own, but a query can hold any number of them.

use std::time::Duration;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::render;
use crate::diagnostic::{Code, Diagnostic};
use crate::exec::MACHINE;

/// Most commands have ended before the first look.
const BETWEEN_LOOKS: Duration = Duration::from_millis(25);
/// The rest is for what may be allocated at once, or between two looks.
const PERCENT_ALLOWED: u64 = 70;

/// Reads `400MB`, `1.5 GiB` or `2g`. A bare number would be a guess between bytes and megabytes.
pub fn size(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(|character: char| character.is_alphabetic()).unwrap_or(text.len()));
    let is_named = |prefix: &&str| matches!(unit.strip_prefix(*prefix), Some("" | "b" | "ib"));
    let unit = ["k", "m", "g", "t"].iter().position(is_named).map(|power| 1024_f64.powi(power as i32 + 1));
    let bytes = number.trim().parse::<f64>().ok().zip(unit).map(|(number, unit)| (number * unit) as u64);
    bytes.filter(|bytes| *bytes > 0).ok_or("give a size above 0 with its unit, such as 400MB or 1.5GB")
}

pub fn watch() {
    // Without the thread, the system's own limit still holds.
    let _ = std::thread::Builder::new().spawn(|| {
        let Some(limit) = wait_for_shortage() else { return };
        let message =
            format!("the run needs more than {PERCENT_ALLOWED}% of the {} MB of memory that it may use", limit >> 20);
        let help =
            "Look for a list or a text that grows without end, or lower --memory so that rows spill to disk sooner.";
        render::report(&Diagnostic::error(Code::Limit, message).help(help));
        // Every write is atomic, so no destination is left half-written.
        std::process::exit(1);
    });
}

/// Gives the limit that is nearly reached, or nothing if the system does not tell.
fn wait_for_shortage() -> Option<u64> {
    std::thread::sleep(BETWEEN_LOOKS);
    let mut system = System::new();
    let pid = sysinfo::get_current_pid().ok()?;
    loop {
        let only_memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, only_memory);
        let process = system.process(pid)?;
        // Windows pages a growing process out, so its resident size never nears the limit. What it has committed does.
        let held = if cfg!(windows) { process.virtual_memory() } else { process.memory() };
        for (used, limit) in [(held, MACHINE.physical), (process.virtual_memory(), MACHINE.addressable)] {
            if limit.is_some_and(|limit| used > limit / 100 * PERCENT_ALLOWED) {
                return limit;
            }
        }
        std::thread::sleep(BETWEEN_LOOKS);
    }
}
