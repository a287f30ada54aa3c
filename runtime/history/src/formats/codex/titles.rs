//! The names that threads were given, which Codex keeps in one index beside its rollouts.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parking_lot::Mutex;
use plugpen_manifest::bounds::start;

use super::{FOLDERS, INDEX};
use crate::check::MAX_TITLE;
use crate::formats::replay::{Log, Row, name_of};

const ID_START: usize = "rollout-2026-01-31T23-59-59-".len();
const ID_LENGTH: usize = 36;

/// The index that was read last, since a list asks it about every rollout.
static LATEST: Mutex<Option<(Version, HashMap<String, String>)>> = Mutex::new(None);

type Version = (PathBuf, u64, SystemTime);

/// The thread's id, if the file is still named as Codex named it.
pub(super) fn id_in_name(path: &Path) -> Option<&str> {
    let id = name_of(path).get(ID_START..ID_START + ID_LENGTH)?;
    id.split('-').map(str::len).eq([8, 4, 4, 4, 12]).then_some(id)
}

pub(super) fn of_name(name: &str) -> Option<String> {
    Some(start(name.trim(), MAX_TITLE)).filter(|name| !name.is_empty()).map(Into::into)
}

/// The latest name of the thread that is in the rollout at `path`.
pub(super) fn indexed(path: &Path, id: &str) -> Option<String> {
    let folder = path.ancestors().find(|folder| FOLDERS.contains(&name_of(folder)));
    let index = folder.unwrap_or(path).with_file_name(INDEX);
    let metadata = index.symlink_metadata().ok().filter(|it| it.is_file())?;
    let version = (index, metadata.len(), metadata.modified().ok()?);
    let mut latest = LATEST.lock();
    latest.take_if(|(read, _)| *read != version);
    let (_, names) = latest.get_or_insert_with(|| (version.clone(), read(&version.0)));
    of_name(names.get(id)?)
}

/// A damaged index costs only titles.
fn read(index: &Path) -> HashMap<String, String> {
    let mut names = HashMap::new();
    let mut note = |row: &Row| {
        if let Some((id, name)) = row.fields.string("id").zip(row.fields.string("thread_name")) {
            names.insert(id.into(), start(&name, MAX_TITLE).into());
        }
    };
    if let Ok(mut log) = Log::open(index) {
        while let Ok(Some(_)) = log.next(&mut note) {}
    }
    names
}
