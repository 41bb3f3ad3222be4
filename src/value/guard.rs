//! Limits, and the little state that an evaluation keeps beside its values.
//!
//! A query runs on one thread, so this state is the thread's.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::{Error, FailureKind, Result};

/// How deep calls, and the lazy values that they make, may nest.
pub const MAX_DEPTH: usize = 100_000;
/// How many lazy values may wait on each other, if a loop has made each from the one before.
const MAX_CHAIN: usize = 10_000_000;
/// The most items that one list may hold in memory. Ranges and streams hold none.
pub const MAX_ITEMS: usize = 40_000_000;
/// The most bytes in one text or binary value, also after decompression.
pub const MAX_BYTES: usize = 512 << 20;
/// The most columns that a count or a file may ask for, which is also Power Query's limit.
pub const MAX_COLUMNS: usize = 16_384;

const STACK_RED_ZONE: usize = 256 << 10;
const STACK_SEGMENT: usize = 8 << 20;
const TICKS_BETWEEN_POLLS: u32 = 1024;
/// One tick may stand for a call on a huge text, so a time limit needs a closer watch.
const TICKS_BETWEEN_TIMED_POLLS: u32 = 16;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static CHAIN: Cell<usize> = const { Cell::new(0) };
    static TICKS_LEFT: Cell<u32> = const { Cell::new(0) };
    static INTERRUPT: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
    static OPEN_TRIES: Cell<usize> = const { Cell::new(0) };
    static OPEN_ROW_LOOPS: Cell<usize> = const { Cell::new(0) };
    static VOLATILE_CALLS: Cell<u64> = const { Cell::new(0) };
}

/// Runs `work` with enough stack, for a recursion whose depth something else bounds.
#[inline]
pub fn grow<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_RED_ZONE, STACK_SEGMENT, work)
}

/// Runs one level of a recursion that the user's M controls.
#[inline]
pub fn deeper<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let depth = DEPTH.get();
    if depth >= MAX_DEPTH {
        return Err(too_deep());
    }
    tick()?;
    DEPTH.set(depth + 1);
    let result = grow(work);
    DEPTH.set(depth);
    result
}

pub fn depth() -> usize {
    DEPTH.get()
}

/// Computes a lazy value that was made at `depth`. It counts from there, so that the long chain which a loop leaves
/// is not taken for a recursion without end.
#[inline]
pub fn resumed<T>(depth: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
    if CHAIN.get() >= MAX_CHAIN {
        return Err(Error::limit(format!("More than {MAX_CHAIN} lazy values wait on each other.")));
    }
    let outer = DEPTH.replace(depth);
    let result = counted(&CHAIN, || deeper(work));
    DEPTH.set(outer);
    result
}

#[cold]
fn too_deep() -> Error {
    Error::limit(format!("The evaluation is more than {MAX_DEPTH} levels deep."))
        .with_help("Look for a function that calls itself without end, or a value that contains itself.")
}

/// Notices an interruption now and then. Cheap enough for any loop.
#[inline]
pub fn tick() -> Result<()> {
    if let Some(left) = TICKS_LEFT.get().checked_sub(1) {
        TICKS_LEFT.set(left);
        return Ok(());
    }
    TICKS_LEFT.set(if DEADLINE.get().is_some() { TICKS_BETWEEN_TIMED_POLLS } else { TICKS_BETWEEN_POLLS });
    poll()
}

/// Fails if the evaluation was interrupted, or is out of time.
pub fn poll() -> Result<()> {
    if INTERRUPT.with_borrow(|flag| flag.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))) {
        return Err(Error::failure(FailureKind::Interrupted, "The evaluation was interrupted."));
    }
    if is_late() {
        return Err(Error::limit("The evaluation has passed its time limit."));
    }
    Ok(())
}

/// Runs `work`, in which every evaluation fails once `limit` has passed.
pub fn within<T>(limit: Option<Duration>, work: impl FnOnce() -> T) -> T {
    let outer = DEADLINE.replace(limit.and_then(|limit| Instant::now().checked_add(limit)));
    let result = work();
    DEADLINE.set(outer);
    result
}

pub fn is_late() -> bool {
    DEADLINE.get().is_some_and(|deadline| Instant::now() >= deadline)
}

/// Runs `work`, such as a wait for a server, without counting its time against the limit.
pub fn untimed<T>(work: impl FnOnce() -> T) -> T {
    let (deadline, start) = (DEADLINE.take(), Instant::now());
    let result = work();
    DEADLINE.set(deadline.and_then(|deadline| deadline.checked_add(start.elapsed())));
    result
}

/// Makes this thread's evaluations stop whenever `flag` is set.
pub fn stop_on(flag: Arc<AtomicBool>) {
    INTERRUPT.set(Some(flag));
}

pub fn check_items(count: usize) -> Result<()> {
    if count > MAX_ITEMS {
        return Err(Error::limit(format!("A list would hold more than {MAX_ITEMS} items in memory.")));
    }
    Ok(())
}

pub fn check_bytes(count: usize) -> Result<()> {
    if count > MAX_BYTES {
        return Err(Error::limit(format!("A value would be larger than {} MB.", MAX_BYTES >> 20)));
    }
    Ok(())
}

fn counted<T>(counter: &'static std::thread::LocalKey<Cell<usize>>, work: impl FnOnce() -> T) -> T {
    counter.set(counter.get() + 1);
    let result = work();
    counter.set(counter.get() - 1);
    result
}

/// Runs the body of a `try`.
pub fn observing_errors<T>(work: impl FnOnce() -> T) -> T {
    counted(&OPEN_TRIES, work)
}

/// Whether a `try` is waiting for the result, so that SQL must not hide an error from it.
pub fn errors_are_observed() -> bool {
    OPEN_TRIES.get() > 0
}

/// Runs M once for each row of a batch.
pub fn for_rows<T>(work: impl FnOnce() -> T) -> T {
    counted(&OPEN_ROW_LOOPS, work)
}

/// Whether what is being evaluated will probably be evaluated again for the next row.
pub fn is_per_row() -> bool {
    OPEN_ROW_LOOPS.get() > 0
}

/// Notes a call whose result may differ each time.
pub fn note_volatile_call() {
    VOLATILE_CALLS.set(VOLATILE_CALLS.get() + 1);
}

/// Runs `work`, and says whether it made such a call.
pub fn watch_volatile<T>(work: impl FnOnce() -> T) -> (T, bool) {
    let before = VOLATILE_CALLS.get();
    (work(), VOLATILE_CALLS.get() != before)
}
