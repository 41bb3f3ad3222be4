//! One session on a cluster, and the calls that are made in it.

use std::error::Error;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use prost::Message;
use tonic::client::Grpc;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Status, Streaming};
use tonic_prost::ProstCodec;

use super::address::{Address, DEFAULT_PORT};
use super::proto::{
    AnalyzePlanRequest, AnalyzePlanResponse, ConfigOperation, ConfigRequest, ConfigResponse, Empty,
    ExecutePlanResponse, Kind, Plan, ReleaseSessionRequest, SERVICE, SchemaRequest, StructField, UserContext,
};
use super::run::Run;
use crate::connect::examination::{PATIENCE, Setback, Stage, stranger};
use crate::connect::runtime::{block_on, runtime};
use crate::connect::{Options, Result, refused, tls};
use crate::value::{Failure, FailureKind};

const KEEPALIVE_AFTER: Duration = Duration::from_secs(60);
/// How long a call that only tidies up may hold back the end of a run.
const TIDYING: Duration = Duration::from_secs(2);
/// An error's details come as headers.
const LARGEST_HEADERS: u32 = 1 << 20;
const LONGEST_MESSAGE: usize = 2000;

/// What the dialect relies on. Every cluster lets a session set the first [`ESSENTIAL`]. One that locks the others
/// has them at these values, which are Spark's defaults or make no difference to what pqfold writes.
const SETTINGS: &[(&str, &str)] = &[
    ("spark.sql.ansi.enabled", "true"),
    ("spark.sql.session.timeZone", "UTC"),
    ("spark.sql.caseSensitive", "false"),
    ("spark.sql.variable.substitute", "false"),
    ("spark.sql.parser.escapedStringLiterals", "false"),
    ("spark.sql.parser.quotedRegexColumnNames", "false"),
    ("spark.sql.ansi.enforceReservedKeywords", "false"),
    ("spark.sql.timestampType", "TIMESTAMP_LTZ"),
    ("spark.sql.legacy.exponentLiteralAsDecimal.enabled", "false"),
    ("spark.sql.storeAssignmentPolicy", "ANSI"),
];
const ESSENTIAL: usize = 2;

pub struct Client {
    pub address: Address,
    pub options: Options,
    link: OnceLock<Link>,
    session: Mutex<String>,
    /// Those of [`SETTINGS`] that the cluster takes.
    accepted: OnceLock<Vec<(&'static str, &'static str)>>,
}

/// A connection, which makes itself again when it is lost.
#[derive(Clone)]
pub struct Link {
    grpc: Grpc<Channel>,
    headers: tonic::metadata::MetadataMap,
}

/// A session whose settings have just been made.
#[derive(Clone)]
pub struct Session {
    pub link: Link,
    pub id: String,
    pub user: Option<UserContext>,
    /// It changes if the server has lost the session, and with it the settings.
    pub server_side_id: Option<String>,
}

impl Link {
    async fn prepare<T>(&mut self, message: T) -> Result<Request<T>, Status> {
        self.grpc.ready().await.map_err(|error| Status::from_error(error.into()))?;
        Ok(Request::from_parts(self.headers.clone(), Default::default(), message))
    }

    pub async fn call<T, R>(mut self, method: &str, message: T) -> Result<R, Status>
    where
        T: Message + 'static,
        R: Message + Default + 'static,
    {
        let path = format!("{SERVICE}/{method}").parse().map_err(|_| Status::unimplemented(method))?;
        let request = self.prepare(message).await?;
        Ok(self.grpc.unary(request, path, ProstCodec::default()).await?.into_inner())
    }

    pub async fn stream<T>(mut self, method: &str, message: T) -> Result<Streaming<ExecutePlanResponse>, Status>
    where
        T: Message + 'static,
    {
        let path = format!("{SERVICE}/{method}").parse().map_err(|_| Status::unimplemented(method))?;
        let request = self.prepare(message).await?;
        Ok(self.grpc.server_streaming(request, path, ProstCodec::default()).await?.into_inner())
    }

    /// Makes a call whose failure changes nothing, in the background.
    pub async fn tell<T: Message + 'static>(self, method: &str, message: T) {
        let _ = self.call::<T, Empty>(method, message).await;
    }
}

/// Waits a little for `work`, even after an interrupt, since the process may be about to end.
pub fn tidy(work: impl Future<Output = ()> + Send + 'static) {
    let Ok(runtime) = runtime() else { return };
    let (done, wait) = std::sync::mpsc::channel();
    runtime.spawn(async move {
        work.await;
        done.send(())
    });
    let _ = wait.recv_timeout(TIDYING);
}

fn causes(status: &Status) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(status.source(), |cause| (*cause).source())
}

/// Whether the connection failed, and not the statement.
pub fn is_lost(status: &Status) -> bool {
    status.code() == Code::Unavailable || status.source().is_some()
}

/// The name that Spark gives a kind of error in every language, such as `TABLE_OR_VIEW_NOT_FOUND`.
pub fn has_class(message: &str, class: &str) -> bool {
    message.split('[').skip(1).any(|rest| rest.strip_prefix(class).is_some_and(|rest| rest.starts_with([']', '.'])))
}

fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

impl Client {
    pub fn new(address: Address, options: Options) -> Arc<Client> {
        let session = Mutex::new(address.session.clone().unwrap_or_else(new_id));
        Arc::new(Client { address, options, link: OnceLock::new(), session, accepted: OnceLock::new() })
    }

    /// The same session, whose calls no interrupt ends.
    pub fn uninterrupted(&self) -> Arc<Client> {
        let (mut address, session) = (self.address.clone(), self.session_id().clone());
        address.session = Some(session.clone());
        let options = Options { interrupt: Arc::default(), ..self.options.clone() };
        let (link, accepted) = (self.link.clone(), self.accepted.clone());
        Arc::new(Client { address, options, link, session: Mutex::new(session), accepted })
    }

    /// As the next run will connect. `None` if the URL names the session.
    pub fn in_another_session(&self) -> Option<Arc<Client>> {
        self.address.session.is_none().then(|| Client::new(self.address.clone(), self.options.clone()))
    }

    fn link(&self) -> Result<Link, Status> {
        if let Some(link) = self.link.get() {
            return Ok(link.clone());
        }
        let unusable = |error: tonic::transport::Error| Status::from_error(error.into());
        let mut endpoint = Endpoint::from_shared(self.address.origin())
            .map_err(unusable)?
            .connect_timeout(PATIENCE)
            .tcp_keepalive(Some(KEEPALIVE_AFTER))
            .http2_max_header_list_size(LARGEST_HEADERS);
        if self.address.uses_tls {
            tls::install_provider();
            let checks = ClientTlsConfig::new().with_native_roots().domain_name(self.address.bare_host());
            endpoint = endpoint.tls_config(checks.timeout(PATIENCE)).map_err(unusable)?;
        }
        let grpc = Grpc::new(endpoint.connect_lazy()).max_decoding_message_size(usize::MAX);
        Ok(self.link.get_or_init(|| Link { grpc, headers: self.address.headers.clone() }).clone())
    }

    fn session_id(&self) -> std::sync::MutexGuard<'_, String> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn user(&self) -> Option<UserContext> {
        Some(UserContext { user_id: self.address.user.clone() })
    }

    async fn set(&self, settings: &[(&str, &str)]) -> Result<Session, Status> {
        let (link, id) = (self.link()?, self.session_id().clone());
        let operation = Some(ConfigOperation::setting(settings));
        let request = ConfigRequest { session_id: id.clone(), user_context: self.user(), operation };
        let reply: ConfigResponse = link.clone().call("Config", request).await?;
        let server_side_id = Some(reply.server_side_session_id).filter(|id| !id.is_empty());
        Ok(Session { link, id, user: self.user(), server_side_id })
    }

    async fn configure(&self) -> Result<Session, Status> {
        if let Some(accepted) = self.accepted.get() {
            return self.set(accepted).await;
        }
        let mut accepted = SETTINGS.to_vec();
        let mut session = self.set(SETTINGS).await;
        if session.as_ref().is_err_and(|status| !is_lost(status)) {
            accepted.truncate(ESSENTIAL);
            session = Ok(self.set(&accepted).await?);
            for setting in &SETTINGS[ESSENTIAL..] {
                match self.set(&[*setting]).await {
                    Ok(_) => accepted.push(*setting),
                    Err(status) if is_lost(&status) => return Err(status),
                    Err(_) => {}
                }
            }
        }
        session.inspect(|_| drop(self.accepted.set(accepted)))
    }

    /// The settings are made before each statement, since a server forgets an idle session and may start it afresh
    /// without saying so.
    pub async fn session(&self) -> Result<Session, Status> {
        match self.configure().await {
            Err(status) if has_class(status.message(), "INVALID_HANDLE") && self.address.session.is_none() => {
                *self.session_id() = new_id();
                self.configure().await
            }
            session => session,
        }
    }

    pub fn failure(&self, status: &Status) -> Failure {
        let words = causes(status).last().map_or_else(|| status.message().to_owned(), ToString::to_string);
        let words = self.address.without_secrets(&words);
        // What follows is the statement again, its plan, or a stack.
        let ends = ["\n== SQL", "\n\tat ", "\nJVM stacktrace", "; line ", ";\n"];
        let end = ends.iter().filter_map(|mark| words.find(mark)).min().unwrap_or(words.len());
        let words = words[..words.floor_char_boundary(end.min(LONGEST_MESSAGE))].trim();
        // The session's ANSI mode is not the user's to change.
        let words = words.split(" If necessary set ").next().unwrap_or(words);
        match status.code() {
            _ if is_lost(status) => {
                Failure::new(FailureKind::Transient, format!("no connection to {}: {words}", self.address.server()))
                    .with_help("Check that the cluster runs. `pqfold doctor` tries the connection stage by stage.")
            }
            Code::Unauthenticated | Code::PermissionDenied => {
                refused(format!("Spark refused the login: {words}")).with_help("Check the `token` in the `url`.")
            }
            _ if has_class(words, "INVALID_HANDLE") => {
                Failure::new(FailureKind::Transient, format!("Spark has lost the session or the statement: {words}"))
            }
            _ => refused(format!("Spark: {words}")),
        }
    }

    /// Waits for a call, or for an interrupt.
    pub fn wait<T>(&self, call: impl Future<Output = Result<T, Status>>) -> Result<T> {
        block_on(&self.options, async { call.await.map_err(|status| self.failure(&status)) })
    }

    /// For `doctor`.
    pub async fn log_in(&self) -> Result<(), Setback> {
        let Err(status) = self.session().await else { return Ok(()) };
        let is_of_tls = causes(&status).any(|cause| {
            let inner = cause.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref);
            inner.is_some_and(|inner| inner.is::<rustls::Error>())
        });
        let failure = self.failure(&status);
        Err(match status.code() {
            _ if is_of_tls || (self.address.uses_tls && is_lost(&status)) => Setback(
                Stage::Tls,
                failure.with_help("Check `use_ssl` in the `url`. SSL_CERT_FILE may name a private authority's file."),
            ),
            code if is_lost(&status) || code == Code::Unimplemented => stranger("Spark Connect", DEFAULT_PORT),
            _ => Setback(Stage::Login, failure),
        })
    }

    /// Starts a statement. Nothing is logged.
    pub fn run(self: &Arc<Self>, sql: &str) -> Result<Run> {
        Run::start(self, Plan::of_sql(sql))
    }

    /// Runs a statement to its end.
    pub fn execute(self: &Arc<Self>, sql: &str) -> Result<()> {
        self.run(sql)?.try_for_each(|batch| batch.map(drop))
    }

    /// The columns of a query, which is not run.
    pub fn columns(&self, query: &str) -> Result<Vec<StructField>> {
        let reply: AnalyzePlanResponse = self.wait(async {
            let Session { link, id, user, .. } = self.session().await?;
            let schema = Some(SchemaRequest { plan: Some(Plan::of_sql(query)) });
            link.call("AnalyzePlan", AnalyzePlanRequest { session_id: id, user_context: user, schema }).await
        })?;
        match reply.schema.and_then(|reply| reply.schema?.kind) {
            Some(Kind::Struct(row)) => Ok(row.fields),
            _ => Err(refused("Spark has not described the query")),
        }
    }
}

impl Drop for Client {
    /// A session that is left holds the driver's memory for an hour.
    fn drop(&mut self) {
        if let (Some(link), Some(_), None) = (self.link.get(), self.accepted.get(), &self.address.session) {
            let request = ReleaseSessionRequest { session_id: self.session_id().clone(), user_context: self.user() };
            tidy(link.clone().tell("ReleaseSession", request));
        }
    }
}
