//! `pqfold.baseline`: the errors and warnings that a project had when it adopted the gate, which fail nothing.
//!
//! An entry holds no line, no step's position and no message. So it outlasts edits around it, and new wordings.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{CheckReport, Result};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::workspace::Project;

pub const FILE: &str = "pqfold.baseline";
const VERSION: u32 = 1;
const HEADER: &str = "# Written by `pqfold check --write-baseline`. Commit it. Findings that it lists fail nothing.\n";

/// One error or warning that the baseline accepts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BaselineEntry {
    /// The id of the query.
    pub query: String,
    /// The code of the diagnostic.
    pub code: String,
    /// The step that it was in. That tells entries apart that are otherwise alike.
    pub step: Option<String>,
    /// A hash of the text that it points at, without white space.
    pub mark: String,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    finding: Vec<BaselineEntry>,
}

impl BaselineEntry {
    fn of(query: &str, found: &Diagnostic) -> BaselineEntry {
        let source = found.place.as_ref().and_then(|place| place.source.as_ref());
        let text = source.and_then(|(text, range)| text.get(range.clone())).unwrap_or_default();
        let text: String = text.split_whitespace().collect();
        let mark = format!("{:08x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()) >> 32);
        BaselineEntry { query: query.to_owned(), code: found.code.to_owned(), step: found.step.clone(), mark }
    }
}

fn read(project: &Project) -> Result<Vec<BaselineEntry>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let Some(text) = project.read_own_file(&project.root.join(FILE))? else { return Ok(Vec::new()) };
    let damaged = |error: toml::de::Error| {
        Diagnostic::error(Code::InvalidBaseline, format!("{FILE} is damaged: {}", error.message()))
            .help("Restore it from version control, or delete it and run `pqfold check --write-baseline`.")
    };
    let version = toml::from_str::<Versioned>(&text).map_err(damaged)?.version;
    if version != VERSION {
        let message = format!("{FILE} has version {version}, and this pqfold reads version {VERSION}");
        return Err(Diagnostic::error(Code::InvalidBaseline, message).help("Upgrade pqfold.").into());
    }
    Ok(toml::from_str::<Stored>(&text).map_err(damaged)?.finding)
}

/// The entries of queries that this run has not looked at, and that may so still hold.
fn is_out_of_sight<'a>(project: &'a Project, report: &'a CheckReport) -> impl Fn(&BaselineEntry) -> bool + 'a {
    let checked: HashSet<&str> = report.queries.iter().map(|query| query.id.as_str()).collect();
    let excluded = project.queries.iter().filter(|query| project.settings.excludes(&query.file));
    let excluded: HashSet<&str> = excluded.map(|query| query.id.as_str()).collect();
    // The queries of a damaged file would pass for removed ones.
    let is_whole = project.options.targets.is_empty() && project.damaged().next().is_none();
    move |entry| !checked.contains(&*entry.query) && (!is_whole || excluded.contains(&*entry.query))
}

/// Moves what the baseline has out of the diagnostics, and lists its entries that are fixed.
pub(super) fn apply(project: &Project, report: &mut CheckReport) -> Result<()> {
    let mut entries = read(project)?;
    if entries.is_empty() {
        return Ok(());
    }
    let is_out_of_sight = is_out_of_sight(project, report);
    entries.retain(move |entry| !is_out_of_sight(entry));
    let mut by_query: HashMap<String, Vec<BaselineEntry>> = HashMap::default();
    entries.into_iter().for_each(|entry| by_query.entry(entry.query.clone()).or_default().push(entry));
    let by_id: HashMap<&str, _> = project.queries.iter().map(|query| (query.id.as_str(), query)).collect();
    for query in &mut report.queries {
        let Some(entries) = by_query.get_mut(&query.id) else { continue };
        let steps = by_id.get(query.id.as_str()).map(|query| query.steps()).unwrap_or_default();
        // An error of evaluation points at the name of a function, which other steps call too.
        let may_move = |entry: &BaselineEntry| {
            entry.code != Code::Raised.name()
                || !steps.iter().any(|step| entry.step.as_deref() == Some(&*step.name.text))
        };
        // First those in the same step, so that the new one of two alike is the one that fails.
        for minds_step in [true, false] {
            let is_recorded = |found: &mut Diagnostic| {
                let own = BaselineEntry::of(&query.id, found);
                let is_alike = |entry: &BaselineEntry| {
                    entry.code == own.code
                        && entry.mark == own.mark
                        && (entry.step == own.step || !minds_step && may_move(entry))
                };
                let position = entries.iter().position(is_alike).filter(|_| found.severity > Severity::Note);
                position.map(|at| entries.swap_remove(at)).is_some()
            };
            query.baselined.extend(query.diagnostics.extract_if(.., is_recorded));
        }
    }
    report.fixed = by_query.into_values().flatten().collect();
    report.fixed.sort();
    Ok(())
}

/// Records the errors and warnings of `report`, keeps the entries of other queries, and says how many there are.
pub fn write(project: &Project, report: &CheckReport) -> Result<usize> {
    let mut finding = read(project)?;
    finding.retain(is_out_of_sight(project, report));
    for query in &report.queries {
        let concerns = query.diagnostics.iter().filter(|found| found.severity > Severity::Note);
        finding.extend(concerns.map(|found| BaselineEntry::of(&query.id, found)));
    }
    finding.sort();
    let count = finding.len();
    let text = toml::to_string(&Stored { version: VERSION, finding })
        .map_err(|error| Diagnostic::file("write", FILE, error))?;
    project.write_own_file(&project.root.join(FILE), &(HEADER.to_owned() + &text)).map(|()| count)
}
