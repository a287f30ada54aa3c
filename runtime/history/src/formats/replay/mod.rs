//! What logs that are replayed in file order have in common: rows, content, and turns that are undone.

mod content;
mod object;
#[cfg(test)]
mod tests;
mod tools;
mod turns;

use std::env;
use std::path::{Path, PathBuf};

use memchr::memmem;
use sha2::{Digest, Sha256};

pub(super) use self::content::Content;
pub(super) use self::object::{Json, Object};
pub(super) use self::tools::Tools;
pub(super) use self::turns::Turns;
use super::{Opened, Rows};
use crate::error::{Result, refuse};
use crate::json;
use crate::lines::Lines;
use crate::losses::Lost;
use crate::output::Output;
use crate::{Error, Losses, Mode, Role};

/// After a crash, a whole row that opens so may follow a torn one on its line.
const ROW_OPENING: &[u8] = br#"{"timestamp":"#;

pub(super) struct Row<'a> {
    /// Among the file's rows, of which a line may have several.
    pub index: u64,
    pub line: u64,
    pub text: &'a str,
    pub fields: Object<'a>,
}

impl Row<'_> {
    /// An archive keeps a row that is no message as it stands, and a session counts it.
    pub fn as_state(&self, mode: Mode, output: &mut Output) {
        match mode {
            Mode::Archive => output.message(Role::Metadata, self.text),
            Mode::Session => output.lose(Lost::STATE, 1),
        }
    }

    pub fn as_unknown(&self, lost: Lost, mode: Mode, output: &mut Output) {
        output.lose(lost, 1);
        if mode == Mode::Archive {
            output.message(Role::Metadata, self.text);
        }
    }
}

pub(super) struct Log {
    pub lines: Lines,
    /// How many there have been so far.
    pub rows: u64,
    bad_rows: usize,
}

impl Log {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { lines: Lines::open(path)?, rows: 0, bad_rows: 0 })
    }

    pub fn hashing(path: &Path) -> Result<Self> {
        Ok(Self { lines: Lines::hashing(path, Sha256::default())?, rows: 0, bad_rows: 0 })
    }

    /// Shows `visit` the rows of the next line. Returns how many bytes are done, or `None` at the end.
    pub fn next(&mut self, visit: impl FnMut(&Row)) -> Result<Option<u64>> {
        self.next_if(|_| true, visit)
    }

    /// Passes over a line unparsed unless it `is_wanted`.
    pub fn next_if(
        &mut self,
        is_wanted: impl Fn(&[u8]) -> bool,
        mut visit: impl FnMut(&Row),
    ) -> Result<Option<u64>> {
        let Some(line) = self.lines.next()? else { return Ok(None) };
        let mut take = |bytes: &[u8]| {
            let text = str::from_utf8(bytes).ok()?;
            let fields = serde_json::from_str(text).ok()?;
            visit(&Row { index: self.rows, line: line.number, text, fields });
            self.rows += 1;
            Some(())
        };
        if is_wanted(line.bytes) && take(line.bytes).is_none() {
            let (objects, bad) = json::objects(line.bytes);
            for object in objects {
                take(object.to_string().as_bytes());
            }
            if bad > 0
                && let Some(at @ 1..) = memmem::rfind(line.bytes, ROW_OPENING)
            {
                take(json::repaired(&line.bytes[at..]).as_bytes());
            }
            self.bad_rows += bad;
        }
        Ok(Some(self.lines.offset()))
    }

    /// The error for a file that has been read to its end, and had no row of the format.
    pub fn refuse<T>(&self, cause: &str) -> Result<T> {
        if self.rows == 0 && self.bad_rows == 0 {
            return Err(Error::Empty("it is empty".into()));
        }
        refuse!("{cause}")
    }

    /// Ends the first look at `path`. `emitter` is shown every row again.
    pub fn opened(
        self,
        path: &Path,
        title: Option<String>,
        mut losses: Losses,
        emitter: impl Emit,
    ) -> Result<Opened> {
        losses.lose(Lost::BAD_ROW, self.bad_rows);
        let total_bytes = self.lines.offset();
        let revision = hex::encode(self.lines.into_hasher().finalize());
        let rows = Box::new(Replay(Self::open(path)?, emitter));
        Ok(Opened { revision, title, total_bytes, losses, rows })
    }
}

pub(super) trait Emit: Send + 'static {
    /// Gives at least one record or one loss.
    fn emit(&mut self, row: &Row, output: &mut Output);
}

struct Replay<E>(Log, E);

impl<E: Emit> Rows for Replay<E> {
    fn next(&mut self, output: &mut Output) -> Result<Option<u64>> {
        self.0.next(|row| self.1.emit(row, output))
    }
}

/// Where a tool keeps its files.
pub(super) struct Home {
    pub variable: &'static str,
    pub name: &'static str,
}

impl Home {
    pub fn usual(&self, user_home: &Path) -> PathBuf {
        self.chosen().unwrap_or_else(|| user_home.join(self.name))
    }

    /// Whether it is among the tool's own files, where a name alone says what a file is.
    pub fn holds(&self, path: &Path) -> bool {
        path.iter().any(|part| part == self.name)
            || self
                .chosen()
                .and_then(|home| home.canonicalize().ok())
                .is_some_and(|home| path.starts_with(home))
    }

    fn chosen(&self) -> Option<PathBuf> {
        env::var_os(self.variable).filter(|home| !home.is_empty()).map(Into::into)
    }
}

/// The last part of `path`, or nothing if that is not in UTF-8.
pub(super) fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
