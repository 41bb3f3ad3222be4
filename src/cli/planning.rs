//! The flags of the commands that plan queries and read no rows.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::flags::{open_covering, seconds};
use super::output::{self, counted};
use super::render;
use crate::api::Session;
use crate::check::{CheckOptions, CheckReport};
use crate::connectors::DialectName;
use crate::diagnostic::{Code, Diagnostic, Problem};
use crate::lineage::Access;
use crate::workspace::Options;
use crate::workspace::settings::CheckTarget;

/// How long past its time limit a query may go before it counts as stuck.
const GRACE: Duration = Duration::from_secs(10);

#[derive(clap::Args, Clone)]
pub struct Planning {
    /// Fold for this kind of database [default: the one that the M connects to]
    #[arg(long, value_parser = dialect_names())]
    dialect: Option<DialectName>,
    /// Trust pqfold.toml: follow [paths] anywhere and, without a lock file, ask the sources for their schemas
    #[arg(long, overrides_with = "offline")]
    connect: bool,
    /// Open no connection, and read nothing outside the git repository [the default of check and snapshot]
    #[arg(long)]
    offline: bool,
    /// Fail a query that takes longer than this, and go on with the others
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "30")]
    query_timeout: Duration,
}

fn dialect_names() -> impl TypedValueParser<Value = DialectName> {
    let word = |name: &DialectName| name.dialect().names().language;
    PossibleValuesParser::new(DialectName::ALL.iter().map(word))
        .try_map(move |given| DialectName::ALL.iter().copied().find(|name| word(name) == given).ok_or("no dialect"))
}

pub fn target_names() -> impl TypedValueParser<Value = CheckTarget> {
    let known = CheckTarget::WORDS;
    PossibleValuesParser::new(known.iter().map(|(word, _)| *word)).try_map(move |given| {
        known.iter().find(|(word, _)| *word == given).map(|(_, target)| *target).ok_or("no target")
    })
}

impl Planning {
    /// For the commands that CI runs on anyone's pull request, which may have changed the settings.
    pub fn as_gate(&self) -> Planning {
        Planning { offline: !self.connect, ..self.clone() }
    }

    pub fn open(&self, options: Options) -> Result<Session, Problem> {
        // With a connection, a wait for the server would pass for a stuck query.
        if self.offline {
            end_when_stuck(&options, self.query_timeout.saturating_add(GRACE));
        }
        let query_timeout = Some(self.query_timeout);
        open_covering(&Options { confined: true, within_repository: self.offline, query_timeout, ..options })
    }

    pub fn access(&self) -> Access {
        match (self.offline, self.connect) {
            (true, _) => Access::Offline,
            (false, true) => Access::Connect,
            (false, false) => Access::UnlessLocked,
        }
    }

    /// Without the verdict of each step, which few commands show, and with every finding.
    pub fn options(&self) -> CheckOptions {
        CheckOptions {
            dialect: self.dialect,
            offline: self.offline,
            skip_steps: true,
            unfiltered: true,
            ..CheckOptions::default()
        }
    }
}

/// Nothing can stop a step that never looks at the time, so then the process must end.
fn end_when_stuck(options: &Options, limit: Duration) {
    let timing = options.timing.clone();
    // Without the thread, the limit still holds for every other step.
    let _ = std::thread::Builder::new().spawn(move || {
        loop {
            std::thread::sleep(Duration::from_secs(1));
            let running = timing.lock().ok().and_then(|timing| timing.clone());
            if let Some((id, _)) = running.filter(|(_, since)| since.elapsed() > limit) {
                let message = format!("{id} timed out in a step that cannot be stopped, so the run ends");
                render::report(&Diagnostic::error(Code::Limit, message).help("Look for a step that never ends."));
                std::process::exit(1);
            }
        }
    });
}

pub fn hint_at_lock(report: &CheckReport) {
    if let assumed @ 1.. = report.queries.iter().filter(|query| query.assumed_schema).count() {
        output::note(&format!(
            "hint: the schema of {} is assumed, so a misspelt column goes unseen. Run `pqfold lock` or `pqfold lock --from SCRIPTS`, and commit pqfold.lock.",
            counted(assumed, "query", "queries")
        ));
    }
}
