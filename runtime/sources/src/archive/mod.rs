//! Reads zip and tar+gzip archives. What may be written is decided in [`tree`].

mod name;
mod tree;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::{fmt, str};

use flate2::read::MultiGzDecoder;
use tar::EntryType;
use zip::ZipArchive;

use crate::error::{Error, IoContext, Result, refuse};
use tree::{Item, Tree};

/// The most files and folders in a package, from any source. Kiki stops at 20,000.
pub const MAX_PACKAGE_ENTRIES: usize = 50_000;
/// The most that a package's files may hold in all. Kiki stops at 200 MiB.
pub const MAX_PACKAGE_BYTES: u64 = 512 << 20;
/// Tar's headers and long names are unpacked too, though never written.
const MAX_TAR_BYTES: u64 = MAX_PACKAGE_BYTES + MAX_PACKAGE_ENTRIES as u64 * 2048;

/// A name, a link and extended attributes.
const MAX_TAR_HEADER_BYTES: u64 = 1 << 20;

const FILE_TYPE_BITS: u32 = 0o170_000;
const REGULAR_FILE: u32 = 0o100_000;
const OWNER_EXECUTES: u32 = 0o100;

pub(crate) struct Unpacked {
    pub path: PathBuf,
    pub warnings: Vec<String>,
}

impl Unpacked {
    pub fn at(path: PathBuf) -> Self {
        Self { path, warnings: Vec::new() }
    }
}

/// Unpacks `file`, which came from `origin`, into a new folder under `scratch`.
pub(crate) async fn unpack(file: &Path, scratch: &Path, origin: &str) -> Result<Unpacked> {
    let read = match signature(file)? {
        [b'P', b'K', ..] => read_zip,
        [0x1f, 0x8b, ..] => read_tar,
        _ => refuse!(
            "{origin} is not a zip, a .tar.gz or a .wasm file; name one of those, a plugin's \
             folder or a GitHub repository"
        ),
    };
    let file = File::open(file).doing("read", file)?;
    let path = scratch.join("unpacked");
    let guard = StopOnDrop(Arc::default());
    let work = guard.0.clone();
    let task = tokio::task::spawn_blocking(move || {
        let _writing = work.writing.lock();
        let mut tree = Tree::new(&path, &work.stopped)?;
        read(file, &mut tree)?;
        Ok(Unpacked { warnings: tree.finish()?, path })
    });
    let result = task.await.unwrap_or_else(|error| Err(damaged(error)));
    result.map_err(|error| Error::new(format!("cannot unpack {origin}: {error}")))
}

/// The first bytes of a file, padded with zeros.
pub(crate) fn signature(path: &Path) -> Result<[u8; 4]> {
    let mut start = [0; 4];
    File::open(path).and_then(|mut file| file.read(&mut start)).doing("read", path)?;
    Ok(start)
}

#[derive(Default)]
struct Work {
    stopped: AtomicBool,
    writing: Mutex<()>,
}

/// Waits for the last write, so that the caller can remove the folder right afterwards.
struct StopOnDrop(Arc<Work>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stopped.store(true, Ordering::Relaxed);
        drop(self.0.writing.lock());
    }
}

fn read_zip(file: File, tree: &mut Tree) -> Result<()> {
    let mut zip = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    if zip.has_duplicate_names() {
        refuse!("it has the same name twice; pack it again with each file once");
    }
    tree::check_count(zip.len())?;
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index).map_err(damaged)?;
        // macOS writes UTF-8 names without saying so.
        let name = match str::from_utf8(entry.name_raw()) {
            Ok(name) => name.to_owned(),
            Err(_) => entry.name().map_err(damaged)?.into_owned(),
        };
        let mode = entry.unix_mode().unwrap_or(0);
        let item = if entry.is_dir() {
            Item::Folder
        } else if entry.is_symlink() {
            let mut target = Vec::new();
            let limit = name::MAX_BYTES as u64 + 1;
            entry.by_ref().take(limit).read_to_end(&mut target).map_err(damaged)?;
            Item::Link(String::from_utf8_lossy(&target).into_owned())
        } else if matches!(mode & FILE_TYPE_BITS, 0 | REGULAR_FILE) {
            Item::File { executable: mode & OWNER_EXECUTES != 0 }
        } else {
            Item::Special
        };
        tree.add(&name, item, &mut entry)?;
    }
    Ok(())
}

/// The tar reader holds a long name in memory before we see it, so it is given only so much.
struct Rationed<'a, R> {
    stream: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;
        let left = self.allowance.get().checked_sub(length as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("an entry's header is too long"))?);
        Ok(length)
    }
}

fn read_tar(file: File, tree: &mut Tree) -> Result<()> {
    let allowance = Cell::new(MAX_TAR_HEADER_BYTES);
    let stream = MultiGzDecoder::new(file).take(MAX_TAR_BYTES);
    let mut tar = tar::Archive::new(Rationed { stream, allowance: &allowance });
    for (index, entry) in tar.entries().map_err(damaged)?.enumerate() {
        tree::check_count(index + 1)?;
        let mut entry = entry.map_err(damaged)?;
        allowance.set(u64::MAX);
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let target = String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into();
        let item = match entry.header().entry_type() {
            EntryType::XGlobalHeader => {
                allowance.set(MAX_TAR_HEADER_BYTES);
                continue;
            }
            EntryType::Directory => Item::Folder,
            EntryType::Symlink => Item::Link(target),
            // A hard link's target starts at the top of the archive.
            EntryType::Link if !target.starts_with('/') => {
                Item::Link("../".repeat(name::clean(&name)?.matches('/').count()) + &target)
            }
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                let mode = entry.header().mode().map_err(damaged)?;
                Item::File { executable: mode & OWNER_EXECUTES != 0 }
            }
            _ => Item::Special,
        };
        tree.add(&name, item, &mut entry)?;
        // What was not unpacked must not count against the next header.
        io::copy(&mut entry.take(MAX_TAR_HEADER_BYTES), &mut io::sink()).map_err(damaged)?;
        allowance.set(MAX_TAR_HEADER_BYTES);
    }
    // Only the end of the stream shows whether it was whole.
    let mut rest = tar.into_inner().stream;
    io::copy(&mut rest, &mut io::sink()).map_err(damaged)?;
    tree::check_size(if rest.limit() == 0 { MAX_TAR_BYTES } else { 0 })
}

fn damaged(cause: impl fmt::Display) -> Error {
    Error::new(format!("it is damaged, cut off or of an unsupported kind ({cause}); get it again"))
}
