//! The driver's errors as failures, and which of them are worth another try.

use tiberius::error::{Error, IoErrorKind};

use crate::connect::examination::{Setback, Stage};
use crate::connect::refused;
use crate::value::{Failure, FailureKind};

/// A deadlock, and write conflicts under snapshot isolation. Each rolls its transaction back.
const CONFLICTS: &[u32] = &[1205, 3960, 3961, 24556, 24706];

/// A row that a unique index or a key refuses.
const DUPLICATES: &[u32] = &[2601, 2627];

/// The other errors that Microsoft documents as transient.
const TRANSIENT: &[u32] = &[
    1204, 1222, // out of locks, lock timeout
    233, 615, 926, 997, 4060, 4221, 10060, 40143, 40197, 40540, 40613, // a database that is moving or starting
    6005, 6008, 24804, // a server that is shutting down, or a warehouse that is being updated
    42108, 42109, // a Synapse pool that is paused or warming up
    10928, 10929, 40501, 49918, 49919, 49920, // throttling
];

/// `sp_describe_first_result_set` cannot tell: there are branches, dynamic SQL, outside code or temporary tables.
const UNDESCRIBED: &[u32] = &[11509, 11512, 11513, 11514, 11515, 11516, 11519, 11520, 11521, 11524, 11525, 11526];

/// A read under `SNAPSHOT` has met a database that does not allow it, or a memory-optimized table.
const NO_SNAPSHOTS: &[u32] = &[3952, 41332];

const CERTIFICATE_HELP: &str = "Is its certificate the cause? Name the authority that signed it with `CA File=PATH`, or \
                                one of its subject alternative names with `Host Name In Certificate=NAME`. One that \
                                has only a common name (CN) must be issued again. `Trust Server Certificate=true` \
                                skips the check.";

pub fn refuses_snapshots(error: &Error) -> bool {
    error.code().is_some_and(|code| NO_SNAPSHOTS.contains(&code))
}

/// `server` names the server in the message.
pub fn failure(server: &str, error: Error) -> Failure {
    let transient = |message| Failure::new(FailureKind::Transient, message);
    match error {
        Error::Server(error) => {
            let message = format!("{server}: {} (error {})", error.message().trim_end(), error.code());
            if [CONFLICTS, TRANSIENT].iter().any(|codes| codes.contains(&error.code())) {
                transient(message)
            } else if DUPLICATES.contains(&error.code()) {
                Failure::new(FailureKind::Duplicate, message)
            } else if UNDESCRIBED.contains(&error.code()) {
                Failure::new(FailureKind::NeedsData, message)
            } else {
                refused(message)
            }
        }
        Error::Tls(message) | Error::Io { kind: IoErrorKind::InvalidData, message } => {
            // The rest is advice for those who call the driver.
            let cause = message.split(". To connect anyway").next().unwrap_or_default();
            refused(format!("cannot set up TLS with {server}: {cause}")).with_help(CERTIFICATE_HELP)
        }
        Error::Io { message, .. } => transient(format!("the connection to {server} was lost: {message}")),
        Error::Encoding(message) => refused(format!("{server} sent text that cannot be decoded: {message}"))
            .with_help("In a native query, cast the column to nvarchar."),
        error => refused(format!("{server}: {error}")),
    }
}

/// Before a session exists, the two sides mostly disagree about encryption. The driver has no class for that.
pub fn login_setback(server: &str, error: Error) -> Setback {
    let help = match error.code() {
        Some(18456) => Some("Check the user and the password, and that the login may use the `Database`."),
        Some(4060) => Some("Check the `Database`, and that the login has a user in it."),
        Some(40615) => Some("Add this machine's address to the server's firewall rules."),
        _ => None,
    };
    match error {
        Error::Protocol(message) => Setback(
            Stage::Tls,
            refused(format!("cannot start a session with {server}: {message}"))
                .with_help("If it does not offer TLS, `Encrypt=disable` sends the login and the rows in the clear."),
        ),
        Error::Tls(_) | Error::Io { kind: IoErrorKind::InvalidData, .. } => Setback(Stage::Tls, failure(server, error)),
        error => {
            let cause = failure(server, error);
            Setback(Stage::Login, Failure { help: help.map(str::to_owned).or(cause.help), ..cause })
        }
    }
}

/// For an error within a result, of which `row` was being read.
pub fn read_failure(server: &str, error: Error, row: u64) -> Failure {
    let is_in_value = matches!(error, Error::Protocol(_) | Error::Utf16 | Error::Encoding(_));
    let cause = failure(server, error);
    if !is_in_value {
        return cause;
    }
    let help = "If a text holds half of a surrogate pair, correct it in the table or leave its column out.";
    Failure { message: format!("row {row}: {}", cause.message), help: cause.help.or(Some(help.to_owned())), ..cause }
}

/// Only a conflict or a plain refusal tells that a commit did not happen. A failover does not.
pub fn commit_failure(server: &str, error: Error) -> Failure {
    const LEAST_FATAL_SEVERITY: u8 = 17;
    let is_rolled_back = matches!(&error, Error::Server(error) if CONFLICTS.contains(&error.code())
        || error.class() < LEAST_FATAL_SEVERITY && !TRANSIENT.contains(&error.code()));
    let failure = failure(server, error);
    if is_rolled_back { failure } else { in_doubt(&failure) }
}

pub fn in_doubt(cause: &Failure) -> Failure {
    Failure::new(FailureKind::InDoubt, format!("the commit may or may not have happened: {cause}"))
}
