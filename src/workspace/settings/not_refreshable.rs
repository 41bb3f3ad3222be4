//! Why a query cannot be refreshed as its export describes it. It can still be checked and evaluated.

use super::CheckTarget;
use crate::diagnostic::{Code, Diagnostic, Place, Problem, Severity};
use crate::value::{Failure, FailureKind};
use crate::workspace::Query;

#[derive(Clone, Debug)]
pub enum NotRefreshable {
    /// Its destination is unknown, or of a kind that pqfold cannot write.
    Address {
        reason: String,
        place: Option<Place>,
    },
    Setting {
        reason: String,
        place: Option<Place>,
    },
    /// A file that holds some of its settings cannot be read.
    Damaged(Problem),
}

impl NotRefreshable {
    /// The reason, what to do, and the place.
    fn explain(&self, query: &Query) -> (&str, String, &Option<Place>) {
        match self {
            NotRefreshable::Address { reason, place } => {
                let table = format!("[query.{}.destination] in pqfold.toml", super::key(&query.id));
                (reason, format!("To load it elsewhere, name a `connection` under {table}."), place)
            }
            NotRefreshable::Setting { reason, place } => (reason, format!("Fix it in {}.", query.file), place),
            NotRefreshable::Damaged(problem) => (
                &problem.message,
                "Fix that first: the settings of this query depend on it.".to_owned(),
                &problem.place,
            ),
        }
    }

    pub fn failure(&self, query: &Query) -> Failure {
        let (reason, help, place) = self.explain(query);
        let message = place.as_ref().map_or(reason.to_owned(), |place| format!("{place}: {reason}"));
        Failure::new(FailureKind::Unsupported, message).with_help(help)
    }
}

impl Query {
    /// What `check` says of why it cannot be refreshed. A damaged file is an error already, and a destination that only pqfold
    /// cannot write is no concern of a query that runs elsewhere.
    pub fn refresh_warnings(&self, target: CheckTarget) -> Vec<Diagnostic> {
        let more = self.settings.more_destinations.iter().filter_map(|(_, not_refreshable)| not_refreshable.as_ref());
        let warning = |not_refreshable: &NotRefreshable| {
            let (reason, help, place) = not_refreshable.explain(self);
            let message = format!("`pqfold refresh` cannot load {}: {reason}", self.name);
            let is_ours = matches!(not_refreshable, NotRefreshable::Address { .. }) && target != CheckTarget::Pqfold;
            let severity = if is_ours { Severity::Note } else { Severity::Warning };
            Diagnostic::new(severity, Code::CannotRefresh, message).at(place.clone()).help(help)
        };
        let all = self.settings.not_refreshable.iter().chain(more);
        all.filter(|not_refreshable| !matches!(not_refreshable, NotRefreshable::Damaged(_))).map(warning).collect()
    }
}
