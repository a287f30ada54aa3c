//! Copies the folder in which a plugin's own programs keep their files.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::catalogue::Entry;
use crate::error::{IoContext, Result};
use crate::home::create_private_folder;
use crate::install::Scratch;
use crate::{Client, Host};

/// Plugins keep models and whole `node_modules` there.
const MAX_DATA_BYTES: u64 = 16 << 30;
const MAX_DATA_ENTRIES: usize = 1_000_000;

impl Host {
    /// The copy appears whole or not at all. Returns what was left, and why.
    pub(super) fn carry_data(
        &self,
        entry: &Entry,
        agent: Client,
        from: &Path,
    ) -> Result<Vec<String>> {
        let has_files =
            |folder: &Path| fs::read_dir(folder).is_ok_and(|mut it| it.next().is_some());
        if !has_files(from) {
            return Ok(Vec::new());
        }
        let to = data_folder(entry, agent)?;
        let left = |why: &str| Ok(vec![format!("{} was not copied: {why}", from.display())]);
        if has_files(&to) {
            return left(&format!("plugpen has data for it already, in {}", to.display()));
        }
        let Some(items) = list(from)? else {
            return left(&format!(
                "it is over the fixed limit of {} GiB or {MAX_DATA_ENTRIES} files; copy it to {} yourself",
                MAX_DATA_BYTES >> 30,
                to.display()
            ));
        };
        let (scratch, mut notes) = (Scratch::new(&self.0.home)?, Vec::new());
        let staged = scratch.path().join("data");
        create_private_folder(&staged)?;
        for item in items {
            let (path, kind) = (item.path(), item.file_type());
            let copy =
                staged.join(path.strip_prefix(from).map_err(io::Error::other).doing("copy", path)?);
            if kind.is_dir() {
                create_private_folder(&copy)?;
            } else if kind.is_file() {
                copy_file(path, &copy).doing("copy", path)?;
            } else if kind.is_symlink() {
                let target = fs::read_link(path).doing("read", path)?;
                let whole = path.parent().unwrap_or(from).join(&target);
                let target = match relocated(&whole, from, &to) {
                    // A link back into the old folder would have the plugin write there.
                    Some(moved) if target.is_absolute() => moved,
                    None if target.is_relative() => {
                        notes.push(format!(
                            "the copy of the link {} still leads to {}",
                            path.display(),
                            whole.display()
                        ));
                        whole
                    }
                    _ => target,
                };
                symlink(target, copy).doing("copy", path)?;
            } else {
                notes.push(format!("{} is not a regular file, so it was left out", path.display()));
            }
        }
        fs::rename(&staged, &to).doing("create", &to)?;
        Ok(notes)
    }
}

pub(super) fn data_folder(entry: &Entry, agent: Client) -> Result<PathBuf> {
    if agent != Client::Claude {
        return entry.data_folder();
    }
    let folder = entry.program_data();
    create_private_folder(&folder).map(|()| folder)
}

/// Where `path` is in the copy `to` of the folder `from`, however it is spelled. `None` if it is outside.
pub(super) fn relocated(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    let mut existing = path.ancestors().filter(|_| path.is_absolute());
    // The last part may be a link that leads on, or not exist yet.
    let real = existing.find_map(|start| {
        let is_link = start == path && start.is_symlink();
        Some(start.canonicalize().ok().filter(|_| !is_link)?.join(path.strip_prefix(start).ok()?))
    })?;
    Some(
        to.components()
            .chain(real.strip_prefix(from.canonicalize().ok()?).ok()?.components())
            .collect(),
    )
}

/// `None` if it is over a limit.
fn list(folder: &Path) -> Result<Option<Vec<DirEntry>>> {
    let (mut items, mut bytes) = (Vec::new(), 0);
    for item in WalkDir::new(folder).min_depth(1) {
        let item = item.doing("read", folder)?;
        bytes += item.metadata().doing("read", item.path())?.len();
        if bytes > MAX_DATA_BYTES || items.len() == MAX_DATA_ENTRIES {
            return Ok(None);
        }
        items.push(item);
    }
    Ok(Some(items))
}

/// Plugins sort and expire their files by date.
fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to)?;
    File::open(to)?.set_modified(from.metadata()?.modified()?)
}
