//! What the editor can do, and how it names files.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use indexmap::IndexMap;
use lsp_types::Uri;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value as Json;
use url::Url;

use crate::workspace::{Disk, Files};

/// What a URL of the web leaves as it is, and a URI may not hold.
const NOT_IN_URI: &AsciiSet = &CONTROLS.add(b'[').add(b']').add(b'|').add(b'^').add(b'\\');

#[derive(Clone, Copy, Default)]
pub struct Abilities {
    pub watches_files: bool,
    pub shows_markdown: bool,
    pub edits_versions: bool,
    pub renames_files: bool,
    pub refreshes_hints: bool,
}

impl Abilities {
    pub fn of(initialize: &Json) -> Abilities {
        let (workspace, document) =
            (&initialize["capabilities"]["workspace"], &initialize["capabilities"]["textDocument"]);
        let lists = |list: &Json, word: &str| list.as_array().is_some_and(|words| words.contains(&word.into()));
        Abilities {
            watches_files: workspace["didChangeWatchedFiles"]["dynamicRegistration"] == true,
            shows_markdown: lists(&document["hover"]["contentFormat"], "markdown"),
            edits_versions: workspace["workspaceEdit"]["documentChanges"] == true,
            renames_files: lists(&workspace["workspaceEdit"]["resourceOperations"], "rename"),
            refreshes_hints: workspace["inlayHint"]["refreshSupport"] == true,
        }
    }
}

#[derive(Default)]
pub struct Client {
    pub can: Abilities,
    /// The folders that the editor has open.
    pub folders: Vec<PathBuf>,
    /// The name and the version of each open text. The one that was changed last is last.
    pub open: IndexMap<PathBuf, (Uri, i32)>,
    /// The folders that the editor reaches through a link or a mapped drive, by their real paths.
    aliases: HashMap<PathBuf, PathBuf>,
}

fn written_path(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

/// The place of texts that are no files. Nothing is ever written there.
fn unsaved_folder() -> PathBuf {
    <dyn Files>::real(&Disk, &std::env::temp_dir()).join(format!("pqfold-unsaved-{}", std::process::id()))
}

impl Client {
    pub fn new(initialize: &Json) -> Client {
        let listed = initialize["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let mut client = Client { can: Abilities::of(initialize), ..Client::default() };
        listed.chain([&initialize["rootUri"]]).filter_map(Json::as_str).for_each(|uri| client.add_folder(uri));
        client
    }

    pub fn add_folder(&mut self, uri: &str) {
        let real = written_path(uri).map(|folder| self.real_folder(&folder));
        self.folders.extend(real);
    }

    pub fn remove_folder(&mut self, uri: &str) {
        let real = written_path(uri).map(|folder| self.real_folder(&folder));
        self.folders.retain(|folder| Some(folder) != real.as_ref());
    }

    fn real_folder(&mut self, written: &Path) -> PathBuf {
        let real = <dyn Files>::real(&Disk, written);
        let is_link = |(real, written): &(&Path, &Path)| real != written && real.file_name() != written.file_name();
        if let Some((real, written)) = real.ancestors().zip(written.ancestors()).find(is_link) {
            self.aliases.insert(real.to_owned(), written.to_owned());
        }
        real
    }

    /// The path by which a project knows the text. A file that is a link keeps its own name.
    pub fn path(&mut self, uri: &Uri) -> PathBuf {
        if let Some((path, _)) = self.open.iter().find(|(_, (known, _))| known == uri) {
            return path.clone();
        }
        match written_path(uri.as_str()).as_deref().and_then(|path| path.parent().zip(path.file_name())) {
            Some((folder, name)) => self.real_folder(folder).join(name),
            None => {
                let folder = format!("{:x}", xxhash_rust::xxh3::xxh3_64(uri.as_str().as_bytes()));
                unsaved_folder().join(folder).join("Untitled.pq")
            }
        }
    }

    pub fn uri(&self, path: &Path) -> Option<Uri> {
        if let Some((uri, _)) = self.open.get(path) {
            return Some(uri.clone());
        }
        let through = |real: &Path| Some(self.aliases.get(real)?.join(path.strip_prefix(real).ok()?));
        let written = path.ancestors().find_map(through).unwrap_or_else(|| path.to_owned());
        let url = Url::from_file_path(written).ok()?;
        utf8_percent_encode(url.as_str(), NOT_IN_URI).to_string().parse().ok()
    }

    pub fn version(&self, path: &Path) -> Option<i32> {
        self.open.get(path).map(|(_, version)| *version)
    }
}
