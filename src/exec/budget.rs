//! The memory that the steps of a session may hold between them.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::LazyLock;

use sysinfo::{MemoryRefreshKind, System};

use crate::value::guard;

/// Arrow counts the bytes of an array in 31 bits.
const MOST_FOR_ONE_STEP: usize = i32::MAX as usize;

type Listener = Box<dyn FnOnce(&str)>;

pub struct Budget {
    chosen: Option<u64>,
    held: Cell<usize>,
    /// Is told when rows first go to disk.
    on_spill: Cell<Option<Listener>>,
}

/// What one step holds. It goes back to the budget when this is dropped.
pub(super) struct Share {
    pub budget: Rc<Budget>,
    bytes: usize,
}

/// What the process may use, in bytes, where the system tells.
pub struct Machine {
    /// The machine's memory, or the container's.
    pub physical: Option<u64>,
    /// What `ulimit -v` allows.
    pub addressable: Option<u64>,
}

pub static MACHINE: LazyLock<Machine> = LazyLock::new(|| {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let physical = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    #[cfg(target_os = "linux")]
    let addressable = rlimit::Resource::AS.get_soft().ok();
    #[cfg(not(target_os = "linux"))]
    let addressable = None;
    Machine { physical: (physical > 0).then_some(physical), addressable }
});

impl Budget {
    /// Without `bytes`, it is a third of the machine's memory.
    pub fn new(bytes: Option<u64>, on_spill: impl FnOnce(&str) + 'static) -> Rc<Budget> {
        Rc::new(Budget { chosen: bytes, held: Cell::new(0), on_spill: Cell::new(Some(Box::new(on_spill))) })
    }

    fn limit(&self) -> usize {
        let of_machine = || Some(MACHINE.physical.into_iter().chain(MACHINE.addressable).min()? / 3);
        self.chosen.or_else(of_machine).and_then(|bytes| bytes.try_into().ok()).unwrap_or(usize::MAX)
    }

    pub(super) fn share(self: &Rc<Self>) -> Share {
        Share { budget: self.clone(), bytes: 0 }
    }

    /// How many partitions are written, or runs merged, at once.
    pub(super) fn fan(&self) -> usize {
        (self.limit() >> 20).clamp(4, 64)
    }

    /// The size of what is written or read at once. A block for each of the fan is a small part of the budget.
    pub(super) fn block_bytes(&self) -> usize {
        (self.limit() / 32 / self.fan()).clamp(4 << 10, 1 << 20)
    }

    pub(super) fn announce_spill(&self) {
        if let Some(tell) = self.on_spill.take() {
            let (folder, megabytes) = (std::env::temp_dir(), self.limit().div_ceil(1 << 20));
            tell(&format!("Rows spill to {}, to keep within {megabytes} MB of memory.", folder.display()));
        }
    }
}

impl Share {
    /// Notes what the step now holds, and says whether it may. It may have half of what the others have left: the
    /// rest is for the copy that it makes of its rows, and for the steps that run with it.
    pub fn holds(&mut self, rows: usize, bytes: usize) -> bool {
        let (others, limit) = (self.budget.held.get() - self.bytes, self.budget.limit());
        self.bytes = bytes;
        self.budget.held.set(others + bytes);
        let allowed = (limit.saturating_sub(others) / 2).max(limit / 64);
        bytes <= allowed.min(MOST_FOR_ONE_STEP) && rows <= guard::MAX_ITEMS / 2
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.budget.held.update(|held| held - self.bytes);
    }
}
