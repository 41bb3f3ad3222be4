//! What differs between the disks of Windows, macOS and Linux.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

use super::Result;
use crate::value::{Failure, FailureKind};

/// Whether `Orders` and `orders` are one file, as they are by default.
pub const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// A virus scanner or a sync client opens a new file for a moment, and Windows does not let it be replaced then.
const REPLACE_ATTEMPTS: u32 = 20;
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(100);

/// The absolute path without `.`, `..` and links, and without the `\\?\` that Windows puts before it.
///
/// That goes from long paths and shares too, so a file's path always starts with that of its folder.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    let rest = real.to_str().and_then(|text| text.strip_prefix(r"\\?\")).unwrap_or_default();
    Ok(match rest.strip_prefix(r"UNC\") {
        Some(share) => format!(r"\\{share}").into(),
        None if has_drive(rest) => rest.into(),
        None => real,
    })
}

pub fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic())
}

/// The path in a URL such as `sqlite:data/a.db`, `sqlite:///data/a.db` or `sqlite:///C:/data/a.db`, after its scheme.
pub fn path_in_url(location: &str) -> Result<&str> {
    super::login::refuse_in_path(location)?;
    if location.contains(char::is_control) {
        return Err(Failure::new(FailureKind::Settings, "the path in the `url` holds a tab or a line break")
            .with_help(BACKSLASH_HELP));
    }
    Ok(match location.trim_start_matches('/') {
        rest if cfg!(windows) && has_drive(rest) => rest,
        _ if location.starts_with("///") => &location[2..],
        _ => location,
    })
}

pub const BACKSLASH_HELP: &str =
    r"In double quotes, \t and \n stand for those. Put a path with backslashes in single quotes, as in 'C:\temp\new'.";

/// Whether Windows keeps the name for a device, as it does with any ending.
pub fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    matches!(stem.as_bytes(), b"CON" | b"PRN" | b"AUX" | b"NUL")
        || matches!(stem.as_bytes(), [b'C', b'O', b'M', digit] | [b'L', b'P', b'T', digit] if digit.is_ascii_digit())
}

/// Whether Windows takes the name as it is. It would drop a final dot, and read `a.csv:b` as a part of `a.csv`.
pub fn suits_windows(name: &str) -> bool {
    !name.contains(|character: char| character.is_control() || r#"<>:"/\|?*"#.contains(character))
        && !name.ends_with(['.', ' '])
        && !is_device(name)
}

/// Puts `draft` in the place of `target`, in one step.
pub fn replace(mut draft: NamedTempFile, target: &Path) -> io::Result<()> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let is_held =
        |error: &io::Error| cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION));
    // Unlike tempfile's `persist`, this takes long paths on Windows, and on NTFS replaces a file that pqfold is reading.
    let mut attempts = 1;
    while let Err(error) = std::fs::rename(draft.path(), target) {
        if !is_held(&error) {
            return Err(error);
        }
        if attempts == REPLACE_ATTEMPTS {
            return Err(io::Error::new(error.kind(), "it is open in another program, such as Excel, or is read-only"));
        }
        attempts += 1;
        std::thread::sleep(BETWEEN_ATTEMPTS);
    }
    draft.disable_cleanup(true);
    Ok(())
}

/// Whether Windows marks the file as hidden, as it does `desktop.ini` and `Thumbs.db`.
#[cfg(windows)]
pub fn is_hidden(about: &std::fs::Metadata) -> bool {
    const HIDDEN: u32 = 2;
    std::os::windows::fs::MetadataExt::file_attributes(about) & HIDDEN != 0
}

#[cfg(not(windows))]
pub fn is_hidden(_: &std::fs::Metadata) -> bool {
    false
}
