//! The language server.
//!
//! It is two processes. The [`supervisor`] holds the editor's texts, and passes all else on. The [`worker`] loads the
//! projects, answers requests and checks queries. M can take any time and any memory, and only a process can be ended
//! whatever it is doing. So the worker may be lost at any moment, and the supervisor then starts another.

mod analysis;
mod buffers;
mod checking;
mod client;
mod completion;
mod document;
mod findings;
mod formatting;
mod hover;
mod inbox;
mod lines;
mod outline;
mod publishing;
mod rename;
mod requests;
mod signature;
mod supervisor;
mod symbols;
mod values;
mod worker;

pub use supervisor::serve;
pub use worker::work;

/// The worker's notification of the query that it starts to check, or of null.
const CHECKING: &str = "pqfold/checking";
/// The supervisor's first notification: the editor's `initialize`, and the queries that ended earlier workers.
const START: &str = "pqfold/start";
