//! Settings that cannot go together.

use std::rc::Rc;

use super::job::{self, Access, Job};
use super::plan::calendar::MAX_BUCKETS;
use crate::diagnostic::{Code, Diagnostic};
use crate::plan::catalog::SourceName;
use crate::runtime::OpenProject;
use crate::workspace::Query;
use crate::workspace::settings::{Destination, Detect, Incremental, Method, Schema, Target};

/// Errors for those of a query, and warnings for doubtful ones.
pub fn conflicts(project: &Rc<OpenProject>, query: &Rc<Query>, access: Access) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let mut refuse = |when: bool, message: &str, help: &str| {
        found.extend(when.then(|| Diagnostic::settings(format!("{}: {message}", query.id)).help(help)));
    };
    let incremental = query.settings.incremental.as_ref();
    if let Some(settings) = incremental {
        refuse(
            matches!(settings.detect, Detect::Max | Detect::Stamps) && settings.change_column.is_none(),
            &format!("`detect = \"{}\"` needs a `change_column`", settings.detect),
            "Name the column that each write updates, or use `detect = \"checksum\"`.",
        );
        refuse(
            job::calendar(project, settings).window(settings, project.now.local().date(), None).len() > MAX_BUCKETS,
            &format!("the window has more than {MAX_BUCKETS} buckets"),
            "Shorten `past` or `future`, or choose a longer `bucket`.",
        );
    }
    let mut warnings = Vec::new();
    for (settings, _) in query.settings.destinations() {
        let (method, is_dynamic) = (settings.method, settings.schema == Some(Schema::Dynamic));
        let keep_rows = "Use `schema = \"fixed\"` or `schema = \"evolve\"`.";
        let flavor = project.connections.answering(&settings.store).and_then(|connection| connection.flavor);
        let is_warehouse = matches!(settings.store, SourceName::Warehouse(_))
            || flavor.is_some_and(|flavor| !flavor.semantics().reshapes_tables);
        refuse(is_dynamic && is_warehouse, "a Fabric Warehouse takes no `dynamic` schema", keep_rows);
        refuse(
            is_dynamic && incremental.is_some(),
            "a `dynamic` schema would drop the history of an incremental refresh",
            keep_rows,
        );
        refuse(
            is_dynamic && method != Method::Replace,
            &format!("a `dynamic` schema would drop the rows that `{method}` keeps"),
            keep_rows,
        );
        refuse(
            incremental.is_some() && method != Method::Replace,
            &format!("incremental refresh replaces buckets, so it cannot go with `{method}`"),
            "Remove `method`, or stage the query and let a second one load the destination.",
        );
        refuse(
            matches!(settings.target, Target::File(_)) && (method != Method::Replace || incremental.is_some()),
            "a file can only be replaced whole",
            "`append`, `merge` and incremental refresh need a table. Load one, and write the file from a second query.",
        );
        refuse(
            method == Method::Merge && settings.key.is_empty(),
            "`merge` needs a `key`",
            "List the columns that tell rows apart.",
        );
        refuse(
            method == Method::Replace && settings.watermark.is_some(),
            "a `watermark` goes with `append` or `merge`, and not with `replace`",
            "Set `method`, or remove `watermark`.",
        );
        refuse(
            settings.lookback.is_some() && settings.watermark.is_none(),
            "a `lookback` needs a `watermark`",
            "Name the column whose maximum says which rows are new.",
        );
        let named = incremental.map(|settings| ("the bucket column", &settings.column)).into_iter();
        let named = named.chain(settings.key.iter().map(|name| ("the key", name)));
        for (role, name) in named.chain(settings.watermark.iter().map(|name| ("the watermark", name))) {
            refuse(
                settings.exclude.contains(name),
                &format!("{role} `{name}` cannot be excluded"),
                "Take it out of `exclude`.",
            );
        }
        if !settings.key.is_empty() && method == Method::Append && settings.watermark.is_none() {
            let message = format!("{}: `key` has no effect on a plain `append`", query.id);
            warnings.push(Diagnostic::warning(Code::UnusedKey, message).help("Use `merge`, or set a `watermark`."));
        }
    }
    found.append(&mut warnings);
    let trusts_date = |settings: &&Incremental| {
        settings.change_column.as_ref() == Some(&settings.column)
            && matches!(settings.detect, Detect::Max | Detect::Stamps)
    };
    if let Some(settings) = incremental.filter(trusts_date) {
        let message = format!("{}: `{}` is both the bucket column and the change column", query.id, settings.column);
        let help =
            "An update that keeps the date goes unseen. Use a column that each write updates, or remove `detect`.";
        found.push(Diagnostic::warning(Code::SameColumns, message).help(help));
    }
    let jobs: Vec<Job> = Job::all(project, query).into_iter().map(|job| Job { access, ..job }).collect();
    for (index, job) in jobs.iter().enumerate() {
        found.extend(removal(job));
        found.extend(rivals(&jobs, index).iter().map(|rival| sharing(job, rival)));
    }
    found.into_iter().map(|diagnostic| diagnostic.at(project.place(query.span))).collect()
}

/// An error if the job would remove rows from a store that can only be added to.
fn removal(job: &Job) -> Option<Diagnostic> {
    let language = job.only_appends()?;
    let (what, help) = match (job.query.settings.is_staged(), job.incremental(), job.settings.method) {
        (true, ..) => ("a staged query".to_owned(), "Name another connection as `staging`."),
        (_, Some(_), _) => (
            "incremental refresh".to_owned(),
            "Remove this destination, so that the query is staged. Let a second query read it, and load that one \
             with `method = \"append\"` and a `watermark`.",
        ),
        (.., Method::Append) => return None,
        (.., method) => (
            format!("`{method}`"),
            "Set `method = \"append\"`, with a `watermark` to load only new rows. To keep a copy that changes, load \
             another destination or use a staged query.",
        ),
    };
    let message = format!(
        "{}: a {language} database cannot remove rows and add others in one step, as {what} must",
        job.query.id
    );
    Some(Diagnostic::settings(message).help(help))
}

/// The jobs of other queries, and the later ones of its own, that write the destination of `jobs[index]`.
fn rivals(jobs: &[Job], index: usize) -> Vec<Job> {
    let (job, project) = (&jobs[index], &jobs[index].project);
    let is_alike = |other: &Destination| match (&job.settings.target, &other.target) {
        (Target::Table(own), Target::Table(other)) => own.name.eq_ignore_ascii_case(&other.name),
        (own, other) => own.to_string().to_lowercase() == other.to_string().to_lowercase(),
    };
    let others = project.queries.iter().filter(|other| other.index != job.query.index);
    let others = others.filter(|other| other.settings.destinations().any(|(destination, _)| is_alike(destination)));
    let others = others.flat_map(|other| Job::all(project, other)).chain(jobs[index + 1..].iter().cloned());
    others.filter(|other| other.not_refreshable.is_none() && job.has_destination_of(other)).collect()
}

/// An error if one of two jobs that share a destination would lose the other's rows, and else a warning.
fn sharing(job: &Job, rival: &Job) -> Diagnostic {
    let (id, other, target, both) = (&job.query.id, &rival.query.id, job.target(), [job, rival]);
    let harm = if both.iter().all(|job| job.settings.method == Method::Replace) {
        "and each replaces the other's rows"
    } else if both.iter().any(|job| job.incremental().is_some()) {
        "and replacing a bucket would delete the other's rows"
    } else if both.iter().any(|job| job.settings.watermark.is_some()) {
        "and would pass over rows, since a watermark is the maximum of the whole table"
    } else {
        return Diagnostic::warning(Code::SharedDestination, format!("{id}: {other} also writes `{target}`"));
    };
    Diagnostic::settings(format!("{id}: {other} also writes `{target}`, {harm}"))
        .help("Give each its own `table`, or append the two in one query with Table.Combine.")
}
