//! `pqfold init`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::output::{self, counted, one_line};
use super::{Flags, Outcome};
use crate::api::Session;
use crate::check::{Input, Tracer};
use crate::connect::disk;
use crate::diagnostic::{Diagnostic, Problem};
use crate::plan::catalog::SourceName;
use crate::runtime::OpenProject;
use crate::workspace::settings::{key, quoted};
use crate::workspace::{Options, Proposal, SETTINGS_FILE};

fn preamble() -> String {
    format!(
        "# Each `url` is read from an environment variable, so that this file holds no secret.
# Any of these can stand in for any source, and can also be written here as it is:
#   {}
# Under each source, `text = \"exact\"` keeps M's comparison of text, and `text = \"source\"` leaves it to the
# database, as Power Query does.",
        crate::connectors::stand_in_examples().join("    ")
    )
}

/// Write a pqfold.toml with a connection for each source and destination that the queries name
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pqfold init\n  pqfold init Sales.Dataflow")]
pub struct Arguments {
    /// A file, a folder or a query name [default: the current folder]
    target: Option<String>,
}

/// The sources that one connection will answer, and the queries that use it.
#[derive(Default)]
struct Usage {
    sources: IndexSet<SourceName>,
    readers: IndexSet<String>,
    writers: IndexSet<String>,
}

#[derive(Default)]
struct Needs {
    connections: IndexMap<String, Usage>,
    /// Folders on other machines.
    folders: IndexSet<String>,
    /// Queries, and the connector that each names and pqfold lacks.
    unsupported: IndexMap<String, String>,
}

pub fn run(arguments: &Arguments, flags: &Flags) -> Outcome {
    let mut options = flags.options(arguments.target.as_slice())?;
    let (root, part) = root_and_part(arguments.target.as_deref(), &options);
    options.project = Some(root);
    let project = &Session::open(&Options { confined: true, ..options })?.project;
    let (needs, path) = (Needs::of(project)?, project.root.join(SETTINGS_FILE));
    let proposals = needs.proposals(project);
    let paragraph = |(usage, proposal): (&Usage, &Proposal)| format!("{}{proposal}", usage.comment());
    let connections: Vec<String> = needs.connections.values().zip(&proposals).map(paragraph).collect();
    let queries = part.map(|part| format!("queries = [{}]", quoted(&project.paths.shown(&part))));
    let paragraphs = [vec![preamble()], Vec::from_iter(queries), connections.clone(), needs.hints()].concat();

    match std::fs::File::create_new(&path) {
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
            let help = match connections.is_empty() {
                true => "It has a connection for every source and destination.".to_owned(),
                false => format!("It lacks these connections:\n\n{}", connections.join("\n\n")),
            };
            Err(Diagnostic::usage(format!("{} is already there, and stays as it is", path.display())).help(help))?
        }
        created => created
            .and_then(|mut file| writeln!(file, "{}", paragraphs.join("\n\n")))
            .map_err(|error| Diagnostic::file("write", path.display(), error))?,
    }
    let next = match IndexSet::from_iter(proposals.iter().filter_map(Proposal::variable)) {
        none if none.is_empty() => "Run".to_owned(),
        variables => format!("Set {} in the environment, or fill in each `url`. Then run", listed(&variables)),
    };
    let count = counted(connections.len(), "connection", "connections");
    output::line(&format!("Wrote {SETTINGS_FILE}, with {count}. {next} `pqfold lock` and `pqfold check`."))
        .map(|()| true)
}

/// The project's folder, and the part of it that holds the queries if the target is one.
fn root_and_part(target: Option<&str>, options: &Options) -> (PathBuf, Option<PathBuf>) {
    let root = options.project.clone().unwrap_or_else(|| ".".into());
    let Some((real_root, path)) =
        disk::canonical(&root).ok().zip(target.and_then(|path| disk::canonical(Path::new(path)).ok()))
    else {
        return (root, None);
    };
    match path.starts_with(&real_root) {
        true => (root, Some(path).filter(|path| *path != real_root)),
        false if path.is_dir() => (path, None),
        false => (path.parent().map_or(root, Path::to_owned), None),
    }
}

impl Usage {
    fn comment(&self) -> String {
        let uses = [("Read", &self.readers), ("Written", &self.writers)].into_iter();
        let uses = uses.filter(|(_, queries)| !queries.is_empty());
        uses.map(|(verb, queries)| format!("# {verb} by {}.\n", listed(queries))).collect()
    }
}

impl Needs {
    fn of(project: &Rc<OpenProject>) -> Result<Needs, Problem> {
        let (mut needs, tracer) = (Needs::default(), Tracer::new(project));
        for query in &project.selected {
            let inputs = tracer.lineage(query)?.inputs;
            for input in &inputs {
                match input {
                    Input::Path(path) if project.paths.local(path).is_none() => {
                        let is_file = Path::new(path).extension().is_some();
                        let folder = path.rsplit_once(['/', '\\']).filter(|_| is_file).map_or(&**path, |split| split.0);
                        needs.folders.insert(folder.to_owned());
                    }
                    Input::Connector(name) if query.settings.destination.is_some() => {
                        needs.unsupported.insert(query.id.clone(), name.clone());
                    }
                    _ => {}
                }
                if let Some(usage) = input.source().and_then(|source| needs.usage(project, source)) {
                    usage.readers.insert(query.name.clone());
                }
            }
            for destination in query.settings.known_destinations() {
                if let Some(usage) = needs.usage(project, &destination.store) {
                    usage.writers.insert(query.name.clone());
                }
            }
        }
        Ok(needs)
    }

    /// `None` for a source that needs no new connection. A Fabric item and its SQL endpoint share one.
    fn usage(&mut self, project: &OpenProject, source: &SourceName) -> Option<&mut Usage> {
        if matches!(source, SourceName::File { .. }) || project.connections.answering(source).is_some() {
            return None;
        }
        let lines = |source: &SourceName| project.connections.proposal(source).to_string().to_lowercase();
        let is_rival = |other: &SourceName| {
            (std::mem::discriminant(other), other.kind()) == (std::mem::discriminant(source), source.kind())
                && lines(other) != lines(source)
        };
        let item = project.connections.fabric_item(source).map(str::to_lowercase);
        let shared =
            item.filter(|item| self.connections.get(item).is_none_or(|usage| !usage.sources.iter().any(is_rival)));
        // Two connectors may want one connection to the web, and differ only in their comments.
        let name = shared.unwrap_or_else(|| lines(source).split("\n#").next().unwrap_or_default().to_owned());
        let usage = self.connections.entry(name).or_default();
        usage.sources.insert(source.clone());
        Some(usage)
    }

    /// One for each of `connections`, and no two with one name.
    fn proposals(&self, project: &OpenProject) -> Vec<Proposal> {
        let mut names = IndexSet::new();
        let proposal = |usage: &Usage| {
            let mut all = usage.sources.iter().map(|source| project.connections.proposal(source));
            let mut merged = all.next()?;
            for (key, value) in all.flat_map(|other| other.keys) {
                if merged.keys.iter().all(|(known, _)| *known != key) {
                    merged.keys.push((key, value));
                }
            }
            while !names.insert(merged.name.clone()) {
                merged.name += "_2";
            }
            Some(merged)
        };
        self.connections.values().filter_map(proposal).collect()
    }

    /// Settings that only the user can complete, commented out.
    fn hints(&self) -> Vec<String> {
        let paths = self.folders.iter().map(|folder| format!("# {} = \"data\"", quoted(folder)));
        let sample =
            |(id, connector): (&String, &String)| format!("# {} = \"sample.csv\"  # {}", key(id), one_line(connector));
        let hints: [(&str, Vec<String>); 2] = [
            ("# Where the folders that the M names are on this machine.\n# [paths]", paths.collect()),
            (
                "# Samples for the queries that need a connector which pqfold lacks.\n# [bindings]",
                self.unsupported.iter().map(sample).collect(),
            ),
        ];
        let hints = hints.into_iter().filter(|(_, lines)| !lines.is_empty());
        hints.map(|(heading, lines)| format!("{heading}\n{}", lines.join("\n"))).collect()
    }
}

fn listed(names: &IndexSet<String>) -> String {
    const MOST_LISTED: usize = 4;
    let shown: Vec<String> = names.iter().take(MOST_LISTED).map(|name| one_line(name)).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
