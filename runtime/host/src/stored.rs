//! Versioned JSON files that several processes read, and people may edit.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use plugpen_manifest::text;
use rustix::fs::{Mode, OFlags};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::error::{Error, IoContext, Result};
use crate::home::create_private_folder;

/// Starts the name of a file that is being written.
pub(crate) const TEMPORARY_PREFIX: &str = ".writing.";

/// The version of every stored format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "u64", into = "u64")]
pub(crate) struct Version;

impl TryFrom<u64> for Version {
    type Error = String;

    fn try_from(version: u64) -> Result<Self, String> {
        (version == 1)
            .then_some(Self)
            .ok_or_else(|| format!("version {version} needs a newer plugpen"))
    }
}

impl From<Version> for u64 {
    fn from(_: Version) -> Self {
        1
    }
}

/// The text of a file, and the open file. `None` if there is no such file.
pub(crate) fn read_text(path: &Path) -> Result<Option<(String, File, Metadata)>> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened.doing("read", path)?,
    };
    let metadata = file.metadata().doing("read", path)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).doing("read", path)?;
    let content = text::decode(&bytes).ok_or_else(|| damaged(path, "it is not UTF-8"))?;
    Ok(Some((content.into_owned(), file, metadata)))
}

/// Opens a file that a plugin or a model has named, by its real path.
pub(crate) fn open_regular(path: &Path) -> Result<(File, Metadata)> {
    // A pipe would never open, and a link was not there when the path was judged.
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).doing("read", path)?);
    let metadata = file.metadata().doing("read", path)?;
    match metadata.is_file() {
        true => Ok((file, metadata)),
        false => Err(Error::Invalid(format!("{} is not a file", path.display()))),
    }
}

/// All that is kept of a stranger's name for a file, as programs tell its kind by it.
pub(crate) fn plain_extension(name: &str) -> String {
    const MAX_BYTES: usize = 8;
    let extension = Path::new(name).extension().and_then(|it| it.to_str()).filter(|it| {
        (1..=MAX_BYTES).contains(&it.len()) && it.bytes().all(|byte| byte.is_ascii_alphanumeric())
    });
    extension.unwrap_or("bin").to_ascii_lowercase()
}

pub(crate) fn damaged(path: &Path, problem: impl std::fmt::Display) -> Error {
    Error::Invalid(format!(
        "{} cannot be used: {problem}; it was left as it is, so correct it or move it away",
        path.display()
    ))
}

fn parse<T: DeserializeOwned>(path: &Path, content: &str) -> Result<T> {
    serde_json::from_str(content).map_err(|error| {
        match path.ends_with(crate::settings::SECRETS_FILE) {
            // The parser's message may quote a value.
            true => damaged(
                path,
                format_args!("it is damaged at line {}, or from a newer plugpen", error.line()),
            ),
            false => damaged(path, error),
        }
    })
}

/// `None` if there is no such file.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read_text(path)?.map(|(content, ..)| parse(path, &content)).transpose()
}

pub(crate) fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(value).doing("write", path)?;
    write_bytes(path, (json + "\n").as_bytes())
}

/// Like [`write`], for what need not outlast a power cut, so that nobody waits for the disk.
pub(crate) fn write_unsynced(path: &Path, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec(value).doing("write", path)?;
    create_private_folder(path.parent().unwrap_or(path))?;
    let file = temporary(path, &json, Permissions::from_mode(0o600)).doing("write", path)?;
    file.persist(path).map(drop).doing("write", path)
}

/// Removes the oldest files in `folder`, so that with one more it has at most `most`.
pub(crate) fn make_room(folder: &Path, most: usize) {
    let files = fs::read_dir(folder).into_iter().flatten();
    if files.count() >= most {
        keep_newest(folder, most - 1, u64::MAX);
    }
}

/// Removes the oldest files in `folder`, until at most `count` are left, of at most `bytes` in all.
pub(crate) fn keep_newest(folder: &Path, count: usize, mut bytes: u64) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut saved: Vec<_> =
        entries.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
    saved.sort_by_key(|(file, _)| std::cmp::Reverse(file.modified().ok()));
    let fitting = saved
        .iter()
        .take(count)
        .map_while(|(file, _)| bytes.checked_sub(file.len()).map(|left| bytes = left));
    for (_, path) in &saved[fitting.count()..] {
        // Another process may have removed it first.
        fs::remove_file(path).ok();
    }
}

/// Replaces a file whole or not at all, and leaves it readable by its owner alone.
pub(crate) fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    create_private_folder(path.parent().unwrap_or(path))?;
    replace(path, bytes, Permissions::from_mode(0o600)).doing("write", path)
}

/// Like [`write_bytes`], for a file outside the home, which keeps its mode. A link there is replaced
/// and not followed, since a project chooses where its links lead.
pub(crate) fn replace_project_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let old = path.symlink_metadata().ok().filter(Metadata::is_file);
    let permissions = old.map_or(Permissions::from_mode(0o666), |old| old.permissions());
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| replace(path, bytes, permissions))
        .doing("write", path)
}

/// Like [`write_bytes`], for a file of the user's, which keeps its mode and may be a link into
/// their own repository of such files.
pub(crate) fn replace_users_file(path: &Path, bytes: &[u8]) -> Result<()> {
    match path.canonicalize() {
        Ok(real) => replace_project_file(&real, bytes),
        Err(_) => write_bytes(path, bytes),
    }
}

/// It is no error if there is no such file.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.doing("remove", path),
    }
}

fn replace(path: &Path, bytes: &[u8], permissions: Permissions) -> io::Result<()> {
    let file = temporary(path, bytes, permissions)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

fn temporary(beside: &Path, bytes: &[u8], permissions: Permissions) -> io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .permissions(permissions)
        .tempfile_in(beside.parent().unwrap_or(beside))?;
    file.as_file_mut().write_all(bytes)?;
    Ok(file)
}

/// Tells one state of a file from the next.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamp([i64; 4]);

impl Stamp {
    /// `None` if there is no such file.
    pub fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().map(Self::from)
    }
}

impl From<Metadata> for Stamp {
    fn from(file: Metadata) -> Self {
        Self([file.ino() as i64, file.size() as i64, file.ctime(), file.ctime_nsec()])
    }
}

struct Seen<T> {
    value: Arc<T>,
    /// The file is held open so that a replacement cannot be given its inode number.
    source: Option<(Stamp, File)>,
}

/// What is derived from a stored file, kept until that file changes.
pub(crate) struct Watched<T> {
    path: PathBuf,
    seen: Mutex<Option<Seen<T>>>,
}

impl<T> Watched<T> {
    pub fn new(path: PathBuf) -> Self {
        Self { path, seen: Mutex::new(None) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Costs one `stat` while the file is unchanged. `derive` also gets the outdated value.
    pub fn get<S: DeserializeOwned + Default>(
        &self,
        derive: impl FnOnce(S, Option<&T>) -> T,
    ) -> Result<Arc<T>> {
        self.get_unless(|_| false, derive)
    }

    /// Like [`get`](Self::get), for a value that also depends on something other than the file.
    pub fn get_unless<S: DeserializeOwned + Default>(
        &self,
        is_outdated: impl FnOnce(&T) -> bool,
        derive: impl FnOnce(S, Option<&T>) -> T,
    ) -> Result<Arc<T>> {
        let now = Stamp::of(&self.path);
        let mut seen = self.seen.lock();
        if let Some(seen) = seen
            .as_ref()
            .filter(|seen| seen.source.as_ref().map(|(stamp, _)| stamp) == now.as_ref())
            && !is_outdated(&seen.value)
        {
            return Ok(seen.value.clone());
        }
        let (stored, source) = match read_text(&self.path)? {
            Some((content, file, metadata)) => {
                (parse(&self.path, &content)?, Some((metadata.into(), file)))
            }
            None => (S::default(), None),
        };
        let value = Arc::new(derive(stored, seen.as_ref().map(|seen| &*seen.value)));
        *seen = Some(Seen { value: value.clone(), source });
        Ok(value)
    }
}
