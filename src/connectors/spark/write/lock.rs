//! How one load of a table keeps out another.
//!
//! A load adds its claim to the ledger, and then reads the ledger. So of two that overlap, at least one sees the other
//! and steps back. A claim has a lease, which is renewed for as long as the process lives. No row depends on that: a load
//! whose lease has run out is stopped by the guard in its statement, or by the fence of the load that follows it.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::ledger::{CLAIM, Entry, LEFT, Ledger, Records, Turn};
use crate::connect::{Result, refused};
use crate::value::FailureKind;

const SHORTEST_LEASE: Duration = Duration::from_secs(3);
/// Less than a run waits for a lock, so that the one after a kill does not give up.
const LONGEST_LEASE: Duration = Duration::from_secs(25);
const POLL_MILLISECONDS: std::ops::Range<u64> = 50..500;
/// How often a ledger is tried that another run may be just creating.
const FIRST_TRIES: usize = 3;

pub struct Lock {
    pub turn: Turn,
    /// Dropping it ends the renewals.
    pub renewal: Option<Sender<()>>,
}

/// A run that has lasted long, or whose statements are slow, renews seldom.
fn lease(age: Duration, latency: Duration) -> Duration {
    (age / 2).max(latency * 6).clamp(SHORTEST_LEASE, LONGEST_LEASE)
}

fn pause() {
    std::thread::sleep(Duration::from_millis(fastrand::u64(POLL_MILLISECONDS)));
}

fn establish(ledger: &Ledger) -> Result<()> {
    let mut tries = 1..FIRST_TRIES;
    loop {
        match ledger.exists().and_then(|exists| if exists { Ok(()) } else { ledger.create() }) {
            Err(failure) if failure.kind == FailureKind::Store && tries.next().is_some() => pause(),
            result => return result,
        }
    }
}

impl Lock {
    /// With the records of the loads before it, none of which can start a statement any more.
    pub fn take(ledger: &Ledger) -> Result<(Lock, Records)> {
        establish(ledger)?;
        let (options, start) = (&ledger.spark.client.options, Instant::now());
        loop {
            let asked = Instant::now();
            let before = ledger.records()?;
            if !before.values().any(|record| record.holds_table()) {
                let number = before.last_key_value().map_or(1, |(last, _)| last.number.saturating_add(1));
                let turn = Turn { number, id: uuid::Uuid::new_v4().simple().to_string() };
                let first_lease = lease(Duration::ZERO, asked.elapsed());
                ledger.add(&turn, Entry { event: CLAIM, lease: first_lease, ..Entry::default() })?;
                let mut records = ledger.records()?;
                records.remove(&turn);
                if records.keys().all(|other| other.number < number) {
                    let renewal = Some(renew(ledger.clone(), turn.clone(), first_lease)?);
                    return Ok((Lock { turn, renewal }, records));
                }
                ledger.add(&turn, Entry { event: LEFT, ..Entry::default() })?;
            }
            if start.elapsed() > options.lock_wait {
                return Err(options.locked(&ledger.table));
            }
            pause();
        }
    }
}

fn renew(ledger: Ledger, turn: Turn, mut current: Duration) -> Result<Sender<()>> {
    let ((sender, ended), start) = (mpsc::channel(), Instant::now());
    let renewing = move || {
        let mut latency = Duration::ZERO;
        while ended.recv_timeout(current / 3) == Err(RecvTimeoutError::Timeout) {
            let sent = Instant::now();
            current = lease(start.elapsed(), latency);
            // At worst another run takes the table.
            let _ = ledger.add(&turn, Entry { event: CLAIM, lease: current, ..Entry::default() });
            latency = sent.elapsed();
        }
    };
    let thread = std::thread::Builder::new().name("pqfold-lease".to_owned()).spawn(renewing);
    thread.map(|_| sender).map_err(|error| refused(format!("cannot start a thread: {error}")))
}
