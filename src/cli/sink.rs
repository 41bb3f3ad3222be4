//! Where a result of any size is streamed to: a file, a pipe or a terminal.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use super::output::{self, inert};
use super::workflow::{Defusing, Escape};
use crate::connect::disk;
use crate::diagnostic::{Diagnostic, Problem};
use crate::workspace::draft_of;

type Written = Result<(), Problem>;

/// Runs `write` on standard output. If the reader goes, that is no failure.
pub fn to_stdout(escape: Escape, write: impl FnOnce(&mut dyn Write) -> Written) -> Written {
    let inner: Box<dyn Write> = match io::stdout() {
        terminal if terminal.is_terminal() => Box::new(Screen { inner: terminal, pending: Vec::new() }),
        other => Box::new(other),
    };
    let mut pipe = Pipe { inner, is_closed: false };
    let mut out = io::BufWriter::new(Defusing::new(&mut pipe, escape));
    let written = write(&mut out);
    let finished = out.flush().and_then(|()| out.get_mut().finish());
    let (out, _) = out.into_parts();
    if out.has_defused && escape == Escape::Space {
        output::warn_once("a space was put into text that a CI log would obey. --output writes it as it is.");
    }
    if pipe.is_closed {
        return Ok(());
    }
    written.and(finished.map_err(|error| Diagnostic::file("write", "the result", error).into()))
}

/// Runs `write` on a file that appears only if all of it succeeds.
pub fn to_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> Written) -> Written {
    let failed = |error: io::Error| Problem::from(Diagnostic::file("write", path.display(), error));
    match path.metadata() {
        _ if cfg!(windows) && path.as_os_str().eq_ignore_ascii_case("nul") => return write(&mut io::sink()),
        // A device or a named pipe cannot be replaced.
        Ok(old) if !old.is_file() => return write(&mut std::fs::File::create(path).map_err(failed)?),
        Ok(old) if old.permissions().readonly() => return Err(failed(io::Error::other("it is read-only"))),
        _ => {}
    }
    // A link stays, and leads to the new file.
    let real = disk::canonical(path).unwrap_or_else(|_| path.to_owned());
    let mut draft = io::BufWriter::new(draft_of(&real).map_err(failed)?);
    write(&mut draft)?;
    let draft = draft.into_inner().map_err(|error| failed(error.into_error()))?;
    disk::replace(draft, &real).map_err(failed)
}

/// Remembers that its reader has gone.
struct Pipe<W> {
    inner: W,
    is_closed: bool,
}

impl<W: Write> Pipe<W> {
    fn watch<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| self.is_closed |= error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl<W: Write> Write for Pipe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes);
        self.watch(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.inner.flush();
        self.watch(flushed)
    }
}

/// Makes text [`inert`] as it passes.
struct Screen<W> {
    inner: W,
    /// The start of a character or of a line end, whose rest is yet to come.
    pending: Vec<u8>,
}

impl<W: Write> Screen<W> {
    fn show(&mut self, length: usize) -> io::Result<()> {
        let shown: Vec<u8> = self.pending.drain(..length).collect();
        self.inner.write_all(inert(&String::from_utf8_lossy(&shown)).as_bytes())
    }
}

impl<W: Write> Write for Screen<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend(bytes);
        let last = self.pending.iter().rposition(|byte| byte.is_ascii() && *byte != b'\r');
        self.show(last.map_or(0, |last| last + 1)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.show(self.pending.len()).and_then(|()| self.inner.flush())
    }
}
