//! The document libraries of a site. No file is fetched until its content is read.

use serde_json::Value as Json;

use super::graph::{Graph, folder_of, text};
use crate::connect::iso;
use crate::connectors::web::{address, download};
use crate::eval::Entry;
use crate::library::Context;
use crate::library::files::listing;
use crate::library::registry::Call;
use crate::plan::Relation;
use crate::value::{Lazy, Result, Text, Value, guard};

const ROOT: &str = "root";
const CHILDREN: &str = "$select=id,name,size,file,folder,package,createdDateTime,lastModifiedDateTime&$top=999";

/// The site itself, or a folder in one of its libraries.
#[derive(Clone)]
struct Folder {
    context: Context,
    graph: Graph,
    /// The ids of the drive and of the item.
    ids: Option<(String, String)>,
    /// As `Folder Path` gives it.
    path: String,
}

impl Folder {
    fn of_site(call: &Call, url: &str) -> Result<Folder> {
        let graph = Graph::open(call.context(), &address::of_m(url)?)?;
        Ok(Folder { context: call.context().clone(), path: format!("{}/", graph.shown), graph, ids: None })
    }

    /// By name, each folder with the way into it.
    fn children(&self) -> Result<Vec<(Entry, Option<Folder>)>> {
        let items = match &self.ids {
            None => self.graph.drives()?,
            Some((drive, item)) if item == ROOT => self.graph.all(&["drives", drive, ROOT, "children"], CHILDREN)?,
            Some((drive, item)) => self.graph.all(&["drives", drive, "items", item, "children"], CHILDREN)?,
        };
        let mut children = items.iter().map(|item| self.child(item)).collect::<Result<Vec<_>>>()?;
        children.sort_by_cached_key(|(entry, _)| entry.name.to_uppercase());
        // A folder that changes between two pages can show a file on both.
        children.dedup_by(|left, right| left.0.name == right.0.name);
        Ok(children)
    }

    fn child(&self, item: &Json) -> Result<(Entry, Option<Folder>)> {
        let id = text(item, "id")?.to_owned();
        let (name, (drive, id)) = match &self.ids {
            Some((drive, _)) => (text(item, "name")?.to_owned(), (drive.clone(), id)),
            None => (folder_of(item)?, (id, ROOT.to_owned())),
        };
        let (path, is_file) = (
            format!("{}{name}", self.path),
            self.ids.is_some() && item["folder"].is_null() && item["package"].is_null(),
        );
        let (site, request) =
            (self.graph.site.clone(), self.graph.request(&["drives", &drive, "items", &id, "content"], &path)?);
        let zone = self.context.host.timezone();
        let clock = |name: &str| Some(iso::datetimezone(item[name].as_str()?)?.to_zone(zone)?.local());
        let entry = Entry {
            name,
            folder: self.path.clone(),
            content: is_file.then(|| download(path.clone(), move || Ok(site.success(&request)?))),
            size: item["size"].as_u64().filter(|_| is_file),
            created: clock("createdDateTime"),
            modified: clock("lastModifiedDateTime"),
            accessed: None,
            is_hidden: false,
        };
        Ok((entry, (!is_file).then(|| Folder { ids: Some((drive, id)), path: path + "/", ..self.clone() })))
    }

    fn table(&self) -> Result<Relation> {
        let (entries, folders): (Vec<Entry>, Vec<Option<Folder>>) = self.children()?.into_iter().unzip();
        let folders: foldhash::HashMap<String, Folder> =
            folders.into_iter().flatten().map(|folder| (folder.path.clone(), folder)).collect();
        Ok(listing(&self.context.engine, entries, |entry| {
            let folder = folders.get(&format!("{}{}/", entry.folder, entry.name)).cloned();
            Lazy::new(move || folder.as_ref().map(Folder::table).transpose().map(Value::from))
        }))
    }
}

/// What `function` gives for the folder that `[paths]` maps the site to, if it does.
fn synced(call: &Call, url: &str, function: &str) -> Result<Option<Value>> {
    let path = address::decoded(&address::shown(&address::of_m(url)?));
    call.host().maps(&path).then(|| call.function(function)?.call(&[path.into()])).transpose()
}

pub fn contents(call: &Call, url: Text) -> Result<Value> {
    synced(call, &url, "Folder.Contents")?.map_or_else(|| Ok(Folder::of_site(call, &url)?.table()?.into()), Ok)
}

pub fn all(call: &Call, url: Text) -> Result<Value> {
    if let Some(files) = synced(call, &url, "Folder.Files")? {
        return Ok(files);
    }
    let (mut pending, mut files) = (vec![Folder::of_site(call, &url)?], Vec::new());
    while let Some(folder) = pending.pop() {
        let (entries, folders): (Vec<Entry>, Vec<Option<Folder>>) = folder.children()?.into_iter().unzip();
        files.extend(entries.into_iter().filter(|entry| entry.content.is_some()));
        pending.extend(folders.into_iter().flatten().rev());
        guard::check_items(files.len() + pending.len())?;
    }
    Ok(listing(call.engine(), files, |_| Lazy::default()).into())
}
