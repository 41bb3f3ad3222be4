//! Ends a run that is about to run out of memory, with a message in place of a crash.
//!
//! Each value has a limit of its own, but a query can hold any number of them.

use std::time::Duration;

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use super::render;
use crate::diagnostic::{Code, Diagnostic};

/// Most commands have ended before the first look.
const BETWEEN_LOOKS: Duration = Duration::from_millis(25);
/// The rest is for what may be allocated at once, or between two looks.
const PERCENT_ALLOWED: u64 = 70;

pub fn watch() {
    // Without the thread, the system's own limit still holds.
    let _ = std::thread::Builder::new().spawn(|| {
        let Some(limit) = wait_for_shortage() else { return };
        let message =
            format!("the run needs more than {PERCENT_ALLOWED}% of the {} MB of memory that it may use", limit >> 20);
        let help = "Look for a list or a text that grows without end, or let a large sort, join or grouping fold.";
        render::report(&Diagnostic::error(Code::Limit, message).help(help));
        // Every write is atomic, so no destination is left half-written.
        std::process::exit(1);
    });
}

/// Gives the limit that is nearly reached, or nothing if the system does not tell.
fn wait_for_shortage() -> Option<u64> {
    std::thread::sleep(BETWEEN_LOOKS);
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let physical = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    let (pid, addressable) = (sysinfo::get_current_pid().ok()?, address_space());
    loop {
        let only_memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, only_memory);
        let process = system.process(pid)?;
        let uses = [(process.memory(), physical), (process.virtual_memory(), addressable)];
        if let Some((_, limit)) =
            uses.into_iter().find(|(used, limit)| *limit > 0 && *used > limit / 100 * PERCENT_ALLOWED)
        {
            return Some(limit);
        }
        std::thread::sleep(BETWEEN_LOOKS);
    }
}

/// What `ulimit -v` allows, or 0 if there is no such limit.
fn address_space() -> u64 {
    #[cfg(target_os = "linux")]
    return rlimit::Resource::AS.get_soft().unwrap_or(0);
    #[cfg(not(target_os = "linux"))]
    0
}
