//! Refuses a load whose destination is the source of its own rows.
//!
//! One value of the destination, such as its maximum, may be read. An append or a merge may also look rows up there.

use super::job::Job;
use super::staging;
use super::survey::catalog;
use crate::connect::disk;
use crate::plan::catalog::{SourceName, TableName};
use crate::plan::{Plan, ScanTarget};
use crate::runtime::{Evaluation, Mark, Read};
use crate::value::{Error, FailureKind, Result};
use crate::workspace::Query;
use crate::workspace::settings::{Method, Target, key};

fn refusal(job: &Job) -> Error {
    let harm = if job.settings.method == Method::Replace { "overwrite it" } else { "load its rows into it again" };
    let message = format!("`{}` is the query's own source, and a refresh would {harm}", job.target());
    let setting = if let Target::Table(_) = job.settings.target { "table" } else { "file" };
    let help = format!("Name another `{setting}` under [query.{}.destination].", key(&job.query.id));
    Error::failure(FailureKind::Settings, message).with_help(help)
}

/// By the names in the M and in the settings.
pub fn check_offline(job: &Job, plan: &Plan) -> Result<()> {
    let mut scans = plan.feeding_scans(job.settings.method != Method::Replace).into_iter();
    let is_own =
        scans.any(|scan| matches!(&scan.target, ScanTarget::Table(name) if job.writes(&scan.source.name, name)));
    if is_own { Err(refusal(job)) } else { Ok(()) }
}

/// The tables of `source` that hold rows of the destination, as the database names them.
fn own_tables(job: &Job, source: &SourceName) -> Result<Vec<TableName>> {
    let (Target::Table(own), true) = (&job.settings.target, job.is_reached_by(source)) else { return Ok(Vec::new()) };
    let store = job.store()?;
    let Some(own) = store.describe(own)? else { return Ok(Vec::new()) };
    Ok([store.relatives(&own.name)?, vec![own.name]].concat())
}

/// By the names that the database resolves, and through views. The plan of a staged query also feeds those that read it.
pub fn check(job: &Job, plan: &Plan) -> Result<()> {
    let project = &job.project;
    let reads_it =
        |query: &Query| staging::read_by(project, query, true).iter().any(|staged| staged.index == job.query.index);
    let loaded =
        project.queries.iter().filter(|query| job.query.settings.is_staged() && query.settings.destination.is_some());
    let readers = loaded.filter(|query| reads_it(query)).flat_map(|query| Job::all(project, query));
    for job in readers.chain([job.clone()]) {
        let replaces = job.settings.method == Method::Replace;
        for scan in plan.feeding_scans(!replaces) {
            let own = own_tables(&job, &scan.source.name)?;
            // The SQL of an append or a merge may well read its destination for a watermark.
            let mut read = match replaces && !own.is_empty() {
                true => catalog::tables_behind(&*project.store(&scan.source.name)?, scan)?,
                false => Vec::new(),
            };
            read.extend(if let ScanTarget::Table(name) = &scan.target { Some(name.clone()) } else { None });
            if read.iter().any(|table| own.contains(table) || job.writes(&scan.source.name, table)) {
                return Err(refusal(&job));
            }
        }
    }
    Ok(())
}

/// For rows that have come by another way than the plan: through a list, or from a file.
pub fn check_reads(job: &Job, evaluation: &Evaluation) -> Result<()> {
    if job.settings.method != Method::Replace {
        return Ok(());
    }
    for (source, table) in evaluation.engine.read_tables() {
        if own_tables(job, &source)?.contains(&table) || job.writes(&source, &table) {
            return Err(refusal(job));
        }
    }
    let Some(own) = job.destination()?.local_file().and_then(|file| disk::canonical(&file).ok()) else { return Ok(()) };
    let is_own = |read: &Read| match read {
        Read::Path(path) => {
            job.project.paths.local(path).and_then(|file| disk::canonical(&file).ok()).as_ref() == Some(&own)
        }
        _ => false,
    };
    if evaluation.reads.since(Mark::START).iter().any(is_own) { Err(refusal(job)) } else { Ok(()) }
}
