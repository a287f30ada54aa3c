//! A built-in format as a source: it finds a folder's files, and turns a reader's output into pages.

mod reading;
mod sample;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::Mutex;
use plugpen_manifest::bounds::start;
use rayon::prelude::*;
use walkdir::WalkDir;

use self::reading::Reading;
use crate::check::{MAX_ENTRIES, MAX_TITLE};
use crate::error::{Result, refuse};
use crate::{Discovery, Error, Format, Listed, Mode, Page, Probe, Wanted};

/// A format, opened on a folder. Several threads may each read a different conversation.
pub struct Native {
    format: &'static Format,
    home: PathBuf,
    /// Whether a list has real titles, for which each file is opened.
    reads_titles: bool,
    found: OnceLock<Found>,
    /// What a probe has opened, until it has been read to its end and probed again.
    open: Mutex<HashMap<(PathBuf, Mode), Reading>>,
}

struct Found {
    /// The latest first.
    entries: Vec<Listed>,
    problems: Vec<String>,
}

impl Native {
    /// `home` has no links in it.
    pub fn new(format: &'static Format, home: PathBuf, reads_titles: bool) -> Self {
        Self { format, home, reads_titles, found: OnceLock::new(), open: Mutex::default() }
    }

    /// One page of the folder's conversations, the latest first.
    pub fn discover(&self, cursor: Option<&str>) -> Discovery {
        let all = &self.found.get_or_init(|| self.find()).entries;
        let from = cursor.and_then(|cursor| cursor.parse().ok()).unwrap_or(0).min(all.len());
        let to = all.len().min(from + MAX_ENTRIES);
        Discovery {
            entries: all[from..to].into(),
            cursor: (to < all.len()).then(|| to.to_string()),
        }
    }

    /// What [`discover`](Self::discover) could not look into.
    pub fn problems(&self) -> &[String] {
        self.found.get().map_or(&[], |found| &found.problems)
    }

    fn find(&self) -> Found {
        let (mut files, mut problems, depth) = (Vec::new(), Vec::new(), self.format.depth);
        let mut other = None;
        for entry in WalkDir::new(&self.home).max_depth(depth) {
            match entry {
                Ok(it) if it.file_type().is_file() && (self.format.lists)(it.path()) => {
                    match it.path().to_str() {
                        Some(_) => files.push(it.into_path()),
                        None => {
                            problems.push(format!("{} needs a name in UTF-8", it.path().display()))
                        }
                    }
                }
                Ok(it) if depth > 1 && it.depth() == depth && it.file_type().is_dir() => problems
                    .push(format!(
                        "{} is over {depth} levels deep, and was not searched",
                        it.path().display()
                    )),
                Ok(it) if other.is_none() && it.file_type().is_file() && is_json(it.path()) => {
                    other = Some(it.into_path());
                }
                Ok(_) => {}
                Err(error) => problems.push(error.to_string()),
            }
        }
        // One file is enough to notice that the whole folder is another tool's.
        if let Some(path) =
            files.first().or(other.as_ref()).filter(|_| self.reads_titles || files.is_empty())
            && let Err(error) = sample::check_format(self.format, path)
        {
            problems.push(format!("{}: {error}", self.external_id(path)));
        }
        let listed = |path: PathBuf| {
            let modified = path.metadata().and_then(|metadata| metadata.modified()).ok();
            let title = self.reads_titles.then(|| (self.format.glance)(&path)).flatten();
            let entry =
                Listed { external_id: self.external_id(&path), title: title_or_name(title, &path) };
            (Reverse(modified), entry)
        };
        let mut entries: Vec<_> = files.into_par_iter().map(listed).collect();
        entries.sort_by(|a, b| (a.0, &a.1.external_id).cmp(&(b.0, &b.1.external_id)));
        Found { entries: entries.into_iter().map(|(_, entry)| entry).collect(), problems }
    }

    fn external_id(&self, path: &Path) -> String {
        path.strip_prefix(&self.home).unwrap_or(path).to_string_lossy().into_owned()
    }

    /// The one spelling of the conversation that `path` names, which is absolute or in the folder.
    pub fn name(&self, path: &str) -> Result<String> {
        self.locate(path).map(|path| self.external_id(&path))
    }

    fn locate(&self, path: &str) -> Result<PathBuf> {
        let path = match (self.format.main_file)(&self.home.join(path)).canonicalize() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                refuse!("there is no such conversation in {}", self.home.display())
            }
            path => path?,
        };
        let companions =
            (self.format.companions)(&path).into_iter().flat_map(|it| it.canonicalize());
        for file in [path.clone()].into_iter().chain(companions) {
            if !file.starts_with(&self.home) {
                refuse!(
                    "{} is outside {}; name a folder that holds it",
                    file.display(),
                    self.home.display()
                );
            }
            if !file.is_file() {
                refuse!("{} is not a regular file", file.display());
            }
        }
        Ok(path)
    }

    /// Looks through a conversation. Asked again after its last page, it only checks for a change.
    pub fn probe(&self, wanted: Wanted) -> Result<Probe> {
        let key = (self.locate(wanted.external_id)?, wanted.mode);
        if let Some(reading) = self.open.lock().remove(&key).filter(Reading::is_done) {
            return reading.check_unchanged().map(|()| reading.probe);
        }
        let reading = Reading::new(self.format, &self.home, &key.0, key.1)?;
        let probe = reading.probe.clone();
        self.open.lock().insert(key, reading);
        Ok(probe)
    }

    /// The page at `cursor` of a conversation that has been probed.
    pub fn parse(&self, wanted: Wanted, revision: &str, cursor: Option<&str>) -> Result<Page> {
        let key = (self.home.join(wanted.external_id), wanted.mode);
        let reading = self.open.lock().remove(&key);
        let mut reading =
            reading.filter(|it| it.probe.revision == revision).ok_or(Error::Changed)?;
        // A file that changes looks damaged first.
        let page = reading
            .page(cursor)
            .map_err(|error| reading.check_unchanged().err().unwrap_or(error))?;
        self.open.lock().insert(key, reading);
        Ok(page)
    }

    /// Lets go of a conversation that was probed, and will not be read on.
    pub fn forget(&self, wanted: Wanted) {
        self.open.lock().remove(&(self.home.join(wanted.external_id), wanted.mode));
    }
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "json" || ending == "jsonl")
}

fn title_or_name(title: Option<String>, path: &Path) -> String {
    let title = title.filter(|title| !title.trim().is_empty());
    let title = title.unwrap_or_else(|| path.file_name().unwrap_or_default().display().to_string());
    start(title.trim(), MAX_TITLE).into()
}
