//! The files that `pqfold fmt` covers, and the bytes that each should have.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use indexmap::IndexSet;

use super::discover::{Finder, is_m_file};
use super::items::ends_in;
use super::load::read_settings;
use super::powerbi::formatting::{format_gen1, format_tmdl};
use super::search::is_test_file;
use super::settings::Settings;
use super::{Files, Options, Paths, powerbi};
use crate::diagnostic::{Code, Diagnostic, Problem};
use crate::format::{self, FormatError};
use crate::syntax::{self, FileId, Sources, Span, SyntaxError};

/// What formatting needs of a project. No query is loaded.
pub struct Formatting<'a> {
    options: &'a Options,
    files: Rc<dyn Files>,
    root: PathBuf,
    settings: Settings,
}

impl Formatting<'_> {
    pub fn open(options: &Options, files: Rc<dyn Files>) -> Result<Formatting<'_>, Problem> {
        let root = files.real(options.project.as_deref().unwrap_or(Path::new(".")));
        if let Some(folder) = options.project.as_ref().filter(|_| !files.has_folder(&root)) {
            return Err(Diagnostic::usage(format!("there is no folder {}", folder.display())).into());
        }
        Ok(Formatting { settings: read_settings(&files, &root, options)?, options, files, root })
    }

    pub fn width(&self) -> usize {
        self.settings.line_width()
    }

    /// The files under the targets or, without any, the project's, each with its name in reports. Links in a folder are
    /// passed over.
    pub fn files(&self) -> Result<Vec<(PathBuf, String)>, Problem> {
        let Formatting { options, files, root, settings } = self;
        let finder = Finder::new(Paths::new(files, root, &[]), false);
        let holds_m = |path: &Path| is_m_file(path) || ends_in(path, "tmdl") || powerbi::is_gen1(&finder, path);
        let starts: Vec<PathBuf> = match &settings.queries {
            _ if !options.targets.is_empty() => options.targets.iter().map(PathBuf::from).collect(),
            Some(entries) => entries.iter().map(|(entry, _)| root.join(entry)).collect(),
            None => vec![root.clone()],
        };
        let mut found = IndexSet::new();
        for named in starts {
            let start = files.real(&named);
            if !files.has(&start) {
                return Err(Diagnostic::usage(format!("there is no file or folder {}", named.display())).into());
            }
            if options.targets.is_empty() && !finder.paths.is_in_project(&start) {
                options.warn(&format!("{} is outside the project. To format it, name it.", named.display()));
                continue;
            }
            if !options.targets.is_empty() && !files.has_folder(&start) && !holds_m(&start) {
                let help = "It formats .pq, .pqm, .m and .tmdl files, and Gen1 dataflows.";
                return Err(Diagnostic::usage(format!("pqfold cannot format {}", named.display())).help(help).into());
            }
            found.extend(finder.paths.search(&start, holds_m)?);
        }
        if options.targets.is_empty() && settings.queries.is_some() {
            found.extend(finder.paths.search(root, is_test_file)?);
        }
        let named = found.into_iter().map(|path| (finder.paths.shown(&path), path));
        let kept = named.filter(|(name, path)| !(path.starts_with(root) && settings.excludes(name)));
        Ok(kept.map(|(name, path)| (path, name)).collect())
    }
}

/// A file before and after.
pub struct Formatted {
    pub old: String,
    pub new: String,
    encoding: &'static Encoding,
}

impl Formatted {
    /// The ending of `name` tells the kind of file.
    pub fn of(name: &str, bytes: &[u8], width: usize) -> Result<Formatted, Problem> {
        let encoding = match Encoding::for_bom(bytes) {
            Some((marked, _)) => marked,
            None if std::str::from_utf8(bytes).is_ok() => UTF_8,
            None => WINDOWS_1252,
        };
        // It refuses what is not in one of these encodings.
        syntax::decode(bytes).map_err(|cause| Diagnostic::file("read", name, cause))?;
        let old = encoding.decode_without_bom_handling(bytes).0.into_owned();
        let new = match Path::new(name) {
            path if ends_in(path, "tmdl") => format_tmdl(name, &old, width)?,
            path if ends_in(path, "json") => format_gen1(name, &old, width)?,
            _ => format::format(&old, width).map_err(|error| {
                let sources = Sources::default();
                refusal(name, error, &sources, sources.add(name, &*old))
            })?,
        };
        if encoding == WINDOWS_1252 && encoding.encode(&new).2 {
            return Err(Diagnostic::file("write", name, "its M does not fit Windows-1252; save it as UTF-8").into());
        }
        Ok(Formatted { old, new, encoding })
    }

    /// The new text, in the encoding of the old.
    pub fn bytes(&self) -> Vec<u8> {
        match self.encoding {
            encoding if encoding == UTF_16LE => self.new.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            encoding if encoding == UTF_16BE => self.new.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            encoding => encoding.encode(&self.new).0.into_owned(),
        }
    }
}

/// Why the file `name` stays as it is. `m` is the text that was refused.
pub(super) fn refusal(name: &str, error: FormatError, sources: &Sources, m: FileId) -> Problem {
    match error {
        FormatError::Syntax(error) => {
            Diagnostic::syntax(&SyntaxError { span: Span { file: m, ..error.span }, ..error }, sources).into()
        }
        FormatError::Unfaithful => {
            Diagnostic::error(Code::Unsupported, format!("cannot format {name}: {error}")).into()
        }
    }
}
