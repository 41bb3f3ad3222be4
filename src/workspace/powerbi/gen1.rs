//! The export of a Dataflow Gen1: JSON with all its M in one text, and an entity for each query that is loaded.

use std::io::Read;
use std::path::Path;

use super::{File, Object, Reader, bim};
use crate::workspace::damaged_files::invalid;
use crate::workspace::discover::Finder;
use crate::workspace::items::ends_in;

pub const MASHUP: &str = "pbi:mashup";
/// Data may be JSON too, and of any size. An export shows one of these at its start, in whatever order its keys are.
const MARKS: [&str; 3] = ["\"pbi:", "\"ppdf:", "\"LocalEntity\""];
const START_BYTES: u64 = 16 << 10;

pub fn is_gen1(finder: &Finder, path: &Path) -> bool {
    let has_mark = || {
        let mut start = Vec::new();
        finder.admit(path).ok()?;
        finder.paths.files.open(path).ok()?.take(START_BYTES).read_to_end(&mut start).ok()?;
        let (start, ..) = encoding_rs::UTF_8.decode(&start);
        Some(MARKS.iter().any(|mark| start.contains(mark)) && finder.read(path).ok()?.contains(MASHUP))
    };
    ends_in(path, "json") && finder.paths.files.has_file(path) && has_mark() == Some(true)
}

pub fn read_gen1(finder: &mut Finder, path: &Path) {
    if !finder.is_new(path) {
        return;
    }
    // In a workspace that git holds, the folder has the dataflow's name.
    let item = path.parent().filter(|folder| ends_in(folder, "Dataflow")).unwrap_or(path);
    let (scope, first, name) = (finder.add_scope(item), finder.queries.len(), finder.paths.shown(path));
    let read = finder.read_json(path).and_then(|(text, json)| {
        let document = json[MASHUP]["document"].as_str().ok_or_else(|| invalid(&name, "it has no M"))?.to_owned();
        let root = bim::parse(&text).map_err(|error| invalid(&name, error))?;
        Ok((document, File { path: path.to_owned(), id: finder.sources.add(&*name, text), root }))
    });
    let (document, file) = match read {
        Ok(read) => read,
        Err(problem) => return finder.add_damaged(path, scope, problem),
    };
    finder.add_members(path, scope, &document, file.root.text("culture"));
    let mut reader = Reader { finder, scope, default_mode: None, is_packed: false, m_files: Vec::new() };
    for entity in file.root.children.iter().filter(|node| node.keyword.starts_with("entit")) {
        let policy =
            entity.child("pbi:refreshPolicy").filter(|policy| policy.text("$type") != Some("FullRefreshPolicy"));
        let query =
            (first..reader.finder.queries.len()).find(|query| reader.finder.queries[*query].name == entity.name);
        if let Some((query, node)) = query.zip(policy) {
            reader.apply_policy(query, Object { file: &file, node });
        }
    }
}
