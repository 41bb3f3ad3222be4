//! Connections, and what their errors mean.

use std::error::Error as _;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::task::AbortHandle;
use tokio_postgres::error::DbError;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Error, Row, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::Address;
use crate::connect::examination::{Setback, Stage};
use crate::connect::{Options, Result, login, runtime, tls};
use crate::value::{Failure, FailureKind};

const MOST_IDLE: usize = 8;
const CANCEL_TIMEOUT: Duration = Duration::from_secs(2);
/// For each transaction, since behind a pooler the next one may run in another session, and another client in this.
///
/// Texts of values, and so fingerprints, must not depend on the defaults of a server or a user. The time zone stays
/// theirs, since it decides what views and defaults give. A snapshot and a write are idle while a probe runs.
/// Compiling a statement of many columns to machine code can take far longer than running it.
pub const SETTINGS: &str = "SET LOCAL DateStyle = 'ISO'; SET LOCAL extra_float_digits = 3; \
                            SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL jit = off";

const CERTIFICATE_HELP: &str = "Name the authority that signed the server's certificate with sslrootcert=PATH. With \
                                verify-full, the host must be one of its subject alternative names.";

/// Hands out connections, and keeps the ones that come back clean.
pub struct Pool {
    pub address: Address,
    pub options: Options,
    idle: Mutex<Vec<Client>>,
}

/// One connection. Dropping it closes the socket, which rolls back, and cancels what it was running.
pub struct Client {
    pub inner: tokio_postgres::Client,
    task: AbortHandle,
    tls: MakeRustlsConnect,
    /// Whether a statement may be running.
    busy: AtomicBool,
    /// Whether the driver holds statements of its own, by which it looks up a type that is not built in.
    has_looked_up_types: AtomicBool,
}

impl Pool {
    pub fn new(address: Address, options: Options) -> Pool {
        Pool { address, options, idle: Mutex::default() }
    }

    pub async fn take(&self) -> Result<Client> {
        while let Some(client) = self.idle.lock().ok().and_then(|mut idle| idle.pop()) {
            if !client.inner.is_closed() {
                return Ok(client);
            }
        }
        self.log_in().await.map_err(|Setback(_, failure)| failure)
    }

    pub async fn log_in(&self) -> Result<Client, Setback> {
        let Address { config, verify, authorities, certificate } = &self.address;
        let unusable = |failure| Setback(Stage::Tls, failure);
        let mut tls = tls::client_config(*verify, authorities.as_deref()).map_err(unusable)?;
        if let Some((certificate, key)) = certificate {
            tls::identify(&mut tls, certificate, key).map_err(unusable)?;
        }
        let tls = MakeRustlsConnect::new(tls);
        let (inner, connection) = config.connect(tls.clone()).await.map_err(|error| self.setback(error))?;
        // Its errors reach the client, as a closed connection.
        let task = tokio::spawn(connection).abort_handle();
        Ok(Client { inner, task, tls, busy: false.into(), has_looked_up_types: false.into() })
    }

    fn setback(&self, error: Error) -> Setback {
        let io = error.source().and_then(|source| source.downcast_ref::<std::io::Error>());
        let is_tls = io.and_then(|io| io.get_ref()).is_some_and(|cause| cause.is::<rustls::Error>());
        let help = match error.code().map(|code| code.code()) {
            _ if is_tls => Some(CERTIFICATE_HELP),
            Some("28P01") => Some("Check the user and the password. Percent-encode any @ / ? # or % in them."),
            Some("28000") => Some("Check the user, and that pg_hba.conf lets it in from this machine."),
            Some("3D000") => Some("Check the database's name, in which case counts."),
            Some("42501") => Some("Have the database's owner grant CONNECT to the login."),
            _ => None,
        };
        let cause = failure(error);
        let why = login::without_user(&cause.message, self.address.config.get_user().unwrap_or_default());
        let message = format!("cannot connect to {}: {why}", self.address.shown());
        let failure = Failure { message, help: help.map(str::to_owned).or(cause.help), ..cause };
        Setback(if is_tls { Stage::Tls } else { Stage::Login }, failure)
    }

    pub fn put_back(&self, client: Client) {
        if let Ok(mut idle) = self.idle.lock()
            && idle.len() < MOST_IDLE
            && !client.has_looked_up_types.load(Ordering::Relaxed)
        {
            idle.push(client);
        }
    }
}

impl Client {
    pub fn set_busy(&self, busy: bool) {
        self.busy.store(busy, Ordering::Relaxed);
    }

    pub async fn run(&self, sql: &str) -> Result<()> {
        self.inner.batch_execute(sql).await.map_err(failure)
    }

    /// The driver names each statement that it prepares, a `COPY` too. Behind a pooler such a name means something only
    /// within one transaction, so every use of one comes between this and [`Client::end`].
    pub async fn begin(&self, begin: &str) -> Result<()> {
        self.run(&format!("{begin}; {SETTINGS}")).await
    }

    pub async fn prepare(&self, sql: &str) -> Result<Statement> {
        let statement = self.inner.prepare(sql).await.map_err(failure)?;
        let mut types = statement.columns().iter().map(|column| column.type_()).chain(statement.params());
        self.has_looked_up_types.fetch_or(types.any(|ty| Type::from_oid(ty.oid()).is_none()), Ordering::Relaxed);
        Ok(statement)
    }

    /// The statement that ends a transaction, after one that leaves no prepared statement in the session.
    pub fn tidily(&self, end: &str) -> String {
        if self.has_looked_up_types.load(Ordering::Relaxed) { format!("DEALLOCATE ALL; {end}") } else { end.to_owned() }
    }

    /// Commits a read. In a server's log, `COMMIT` is then always that of a load.
    pub async fn end(&self) -> Result<()> {
        self.run(&self.tidily("END")).await
    }

    pub async fn rows(&self, sql: &str, texts: &[&str]) -> Result<Vec<Row>> {
        let typed: Vec<_> = texts.iter().map(|text| (text as &(dyn ToSql + Sync), Type::TEXT)).collect();
        self.inner.query_typed(sql, &typed).await.map_err(failure)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.task.abort();
        // A server notices a closed socket only when it next writes to it.
        if *self.busy.get_mut()
            && let Ok(runtime) = runtime::runtime()
        {
            let (token, tls) = (self.inner.cancel_token(), self.tls.clone());
            let cancel =
                runtime.spawn(async move { tokio::time::timeout(CANCEL_TIMEOUT, token.cancel_query(tls)).await });
            // Outside the runtime the process may be about to end.
            if tokio::runtime::Handle::try_current().is_err() {
                let _ = runtime.block_on(cancel);
            }
        }
    }
}

pub fn failure(error: Error) -> Failure {
    if let Some(error) = error.as_db_error() {
        return refusal(error);
    }
    let io = error.source().and_then(|source| source.downcast_ref::<std::io::Error>());
    // rustls reports a bad certificate as invalid data, and a second try would meet it again.
    let is_lost = error.is_closed() || io.is_some_and(|io| io.kind() != std::io::ErrorKind::InvalidData);
    let message = error.source().map_or_else(|| error.to_string(), |source| format!("{error}: {source}"));
    Failure::new(if is_lost { FailureKind::Transient } else { FailureKind::Store }, format!("PostgreSQL: {message}"))
}

fn refusal(error: &DbError) -> Failure {
    let code = error.code().code();
    // A serialization failure, a deadlock, too many connections, a shutdown, or a lost connection.
    let is_transient =
        matches!(code, "40001" | "40P01" | "53300" | "57P01" | "57P02" | "57P03" | "08000" | "08003" | "08006");
    let mut message = format!("PostgreSQL: {}", error.message());
    for more in [error.detail(), error.where_()].into_iter().flatten() {
        message += &format!(" ({})", more.trim_end_matches('.'));
    }
    let kind = match code {
        _ if is_transient => FailureKind::Transient,
        "23505" => FailureKind::Duplicate,
        _ => FailureKind::Store,
    };
    Failure { kind, message, help: error.hint().map(str::to_owned) }
}
