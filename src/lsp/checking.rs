//! Keeps the findings of a project's queries up to date, and checks again only those that an edit can change.

use std::cmp::Reverse;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};

use super::analysis::Analysis;
use super::document::Document;
use super::findings::{Finding, beside_typo};
use super::inbox::Inbox;
use super::lines::{Change, touch};
use crate::check::Checker;
use crate::diagnostic::{Code, Diagnostic, Problem};
use crate::syntax;
use crate::value::guard;
use crate::workspace::Query;

/// A query that takes longer waits until all others have been checked.
const QUICK_LIMIT: Duration = Duration::from_millis(200);
const LIMIT: Duration = Duration::from_secs(5);
/// How long findings are gathered before they are shown.
const BATCH: Duration = Duration::from_millis(30);

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Due,
    /// Due, and known to need more than [`QUICK_LIMIT`].
    Slow,
    Done,
    /// It passed the limit, and only an edit can change that.
    GivenUp,
}

#[derive(Default)]
struct Entry {
    state: State,
    /// While it is due they are the last ones, so that they do not flicker.
    findings: Vec<Finding>,
    inputs: Option<Inputs>,
}

/// What the value of a query is made from.
struct Inputs {
    named: Vec<usize>,
    reads_dataflows: bool,
}

pub struct Checking {
    pub analysis: Analysis,
    /// What is wrong with the baseline.
    pub problem: Option<Problem>,
    /// For each query of the project.
    entries: Vec<Entry>,
    /// The queries that are due. The last is checked first.
    queue: Vec<usize>,
    /// How many at the end of the queue the user is waiting for.
    urgent: usize,
    checker: Option<Checker>,
}

/// Names a query among those of all projects.
pub fn key(analysis: &Analysis, query: &Query) -> String {
    format!("{}\n{}", analysis.project.root.display(), query.id)
}

impl Checking {
    /// `given_up` has the [`key`] of each query that ended an earlier worker.
    pub fn new(analysis: Analysis, given_up: &[String]) -> Checking {
        let entry = |query: &Rc<Query>| match given_up.contains(&key(&analysis, query)) {
            true => Entry::given_up(&analysis, query, "needs too much time or memory to be checked in the editor"),
            false => Entry::default(),
        };
        let entries = analysis.project.queries.iter().map(entry).collect();
        let mut checking = Checking { analysis, problem: None, entries, queue: Vec::new(), urgent: 0, checker: None };
        checking.schedule(&HashMap::default());
        checking
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.entries.iter().flat_map(|entry| &entry.findings)
    }

    pub fn has_work(&self) -> bool {
        !self.queue.is_empty()
    }

    pub fn has_quick_work(&self) -> bool {
        self.queue.last().is_some_and(|next| self.entries[*next].state == State::Due)
    }

    /// Goes on with a newer analysis, and gives the last. With `is_disk_changed`, the data that M reads may differ too.
    pub fn update(&mut self, analysis: Analysis, is_disk_changed: bool) -> Analysis {
        let old = std::mem::replace(&mut self.analysis, analysis);
        let (new, empty) = (&self.analysis, Arc::default());
        let names = old.texts.keys().chain(new.texts.keys().filter(|name| !old.texts.contains_key(*name)));
        let change =
            |name| Change::between(old.texts.get(name).unwrap_or(&empty), new.texts.get(name).unwrap_or(&empty));
        let changes: HashMap<Arc<str>, Change> = names.filter_map(|name| Some((name.clone(), change(name)?))).collect();

        let (before, after) = (&old.project.queries, &new.project.queries);
        let is_alike = before.iter().map(|query| &query.id).eq(after.iter().map(|query| &query.id));
        if !is_alike {
            let mut by_id: HashMap<_, _> = before.iter().map(|query| &query.id).zip(self.entries.drain(..)).collect();
            self.entries = after.iter().map(|query| by_id.remove(&query.id).unwrap_or_default()).collect();
        }
        let edits = changes.iter().map(|(name, change)| edited(&old, new, name, change));
        let edited: Option<Vec<Vec<usize>>> = if is_alike && old.problem.is_none() { edits.collect() } else { None };
        match edited {
            Some(edited) => self.invalidate(edited.concat()),
            None => self.entries.iter_mut().for_each(|entry| (entry.state, entry.inputs) = (State::Due, None)),
        }
        for (entry, query) in self.entries.iter_mut().zip(&self.analysis.project.queries) {
            let mut is_outdated = is_disk_changed || query.problem().is_some();
            for finding in &mut entry.findings {
                for (file, range) in finding.cause.iter_mut().chain([&mut finding.at]) {
                    let Some(change) = changes.get(file) else { continue };
                    is_outdated |= touch(range, &change.old);
                    *range = change.moved(range.start)..change.moved(range.end);
                }
            }
            if is_outdated && entry.state == State::Done {
                entry.state = State::Due;
            }
        }
        self.checker = None;
        self.schedule(&changes);
        old
    }

    /// Makes the `edited` queries due, and all that are made from them.
    fn invalidate(&mut self, mut edited: Vec<usize>) {
        let queries = &self.analysis.project.queries;
        edited.iter().for_each(|index| self.entries[*index].inputs = None);
        let (mut readers, mut dataflow_readers) = (vec![Vec::new(); queries.len()], Vec::new());
        for (entry, query) in self.entries.iter_mut().zip(queries) {
            let inputs = entry.inputs.get_or_insert_with(|| Inputs::of(&self.analysis, query));
            inputs.named.iter().for_each(|named| readers[*named].push(query.index));
            dataflow_readers.extend(inputs.reads_dataflows.then_some(query.index));
        }
        let with_destinations = queries.iter().filter(|query| query.settings.destination.is_some());
        let (mut with_destinations, mut seen) = (with_destinations.map(|query| query.index), HashSet::default());
        while let Some(index) = edited.pop() {
            if seen.insert(index) {
                self.entries[index].state = State::Due;
                edited.append(&mut readers[index]);
                if self.analysis.project.is_dataflow(queries[index].scope) {
                    edited.append(&mut dataflow_readers);
                }
                // It says where a query is loaded to, which may be where another one is.
                if queries[index].is_helper {
                    edited.extend(with_destinations.by_ref());
                }
            }
        }
    }

    /// First the file that was changed last, from the change outward. Then the other open files.
    fn schedule(&mut self, changes: &HashMap<Arc<str>, Change>) {
        let analysis = &self.analysis;
        let mut ranks: HashMap<usize, (usize, usize)> = HashMap::default();
        for (age, path) in analysis.open.iter().rev().enumerate() {
            let name = analysis.name(path);
            let edit = changes.get(&*name).map_or(0, |change| change.new.start);
            for query in analysis.queries_in(&name) {
                ranks.entry(query.index).or_insert((age, edit.abs_diff(query.span.start as usize)));
            }
        }
        let shows_closed_files = analysis.shows_closed_files();
        self.queue.clear();
        for (entry, query) in self.entries.iter_mut().zip(&analysis.project.queries) {
            // No editor can open the M of a workbook.
            if analysis.problem.is_some()
                || query.text.is_some()
                || !(shows_closed_files || ranks.contains_key(&query.index))
            {
                (entry.state, entry.findings) = (State::Due, Vec::new());
            } else if matches!(entry.state, State::Due | State::Slow) {
                self.queue.push(query.index);
            }
        }
        let rank = |index: &usize| ranks.get(index).copied().unwrap_or((usize::MAX, *index));
        self.queue.sort_by_key(|index| Reverse((self.entries[*index].state == State::Slow, rank(index))));
        self.urgent = self.queue.iter().rev().take_while(|index| rank(index).0 == 0).count();
    }

    /// Checks the queries that are due, until their findings should be shown or a message has come.
    pub fn run(&mut self, inbox: &Inbox, announce: &dyn Fn(String)) {
        let (started, project, mut checked) = (Instant::now(), self.analysis.project.clone(), Vec::new());
        while let Some(index) = self.queue.pop() {
            let (query, is_slow) = (&project.queries[index], self.entries[index].state == State::Slow);
            let checker = self.checker.get_or_insert_with(|| self.analysis.checker());
            let limit = if is_slow { LIMIT } else { QUICK_LIMIT };
            let check = checker.covers(query).then(|| {
                // Parsing is no part of the time that a query may take.
                let typed = query.problem().and_then(|_| self.analysis.open_document(&query.path));
                announce(key(&self.analysis, query));
                inbox.evaluate(limit, true, || {
                    let mut check = checker.check_within(query, limit)?;
                    let more = typed.and_then(|document| beside_typo(&self.analysis, &document, checker, query));
                    check.diagnostics.extend(more.into_iter().flatten());
                    guard::poll().ok().map(|()| check)
                })
            });
            let entry = &mut self.entries[index];
            match check {
                None => (entry.state, entry.findings) = (State::Done, Vec::new()),
                Some(Some(check)) => checked.push((query, check)),
                Some(None) => {
                    self.checker = None;
                    if inbox.has_news() {
                        self.queue.push(index);
                        break;
                    } else if is_slow {
                        *entry =
                            Entry::given_up(&self.analysis, query, &format!("timed out after {} s", LIMIT.as_secs()));
                    } else {
                        (entry.state, entry.findings) = (State::Slow, Vec::new());
                        self.queue.insert(0, index);
                    }
                }
            }
            let was_last_urgent = self.urgent == 1;
            self.urgent = self.urgent.saturating_sub(1);
            if was_last_urgent || started.elapsed() > BATCH || inbox.has_news() || !self.has_quick_work() {
                break;
            }
        }
        let (queries, checks): (Vec<_>, Vec<_>) = checked.into_iter().unzip();
        let (checks, problem) = self.checker.get_or_insert_with(|| self.analysis.checker()).filter(&queries, checks);
        self.problem = problem;
        for (query, check) in queries.into_iter().zip(checks) {
            let entry = &mut self.entries[query.index];
            (entry.state, entry.findings) = (State::Done, Finding::of_check(&self.analysis, query, &check));
        }
    }
}

/// The queries whose M an edit has changed. `None` if it has changed more than M, which may matter to any query.
fn edited(old: &Analysis, new: &Analysis, name: &str, change: &Change) -> Option<Vec<usize>> {
    let path = new.path(name);
    let (before, after) = (old.document(&path)?, new.document(&path)?);
    let at = before.piece_around(&change.old).filter(|at| after.piece_around(&change.new) == Some(*at))?;
    let names = |document: &Document| {
        Vec::from_iter(document.pieces.iter().map(|piece| piece.name.clone().map(|(name, _)| name)))
    };
    let own = new.context(&after, &after.pieces[at]).own.filter(|_| names(&before) == names(&after))?;
    // A quote that is left open breaks the members after it too.
    let broken = old.queries_in(name).chain(new.queries_in(name)).filter(|query| query.problem().is_some());
    Some(broken.chain([own]).map(|query| query.index).collect())
}

impl Inputs {
    fn of(analysis: &Analysis, query: &Query) -> Inputs {
        let reads = |expr| syntax::free_names(expr).iter().any(|name| name.text.contains("Dataflow"));
        Inputs {
            named: analysis.project.named_by(query).iter().map(|named| named.index).collect(),
            reads_dataflows: analysis.project.scopes.len() > 1 && query.expr().is_some_and(reads),
        }
    }
}

impl Entry {
    fn given_up(analysis: &Analysis, query: &Query, why: &str) -> Entry {
        let late = Diagnostic::warning(Code::Limit, format!("{} {why}", query.id))
            .help("Look for a step that never ends. `pqfold check` waits longer.")
            .at(analysis.project.place(query.span));
        Entry { state: State::GivenUp, findings: vec![Finding::new(analysis, &late, &query.file)], inputs: None }
    }
}
