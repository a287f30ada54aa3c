//! Opening, examining and listing.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt};
use cap_std::fs::{FileType, Metadata, MetadataExt, OpenOptions, OpenOptionsExt, ReadDir};
use plugpen_manifest::Access;
use rustix::fs::OFlags;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorFlags, ErrorCode, OpenFlags};

use super::change::{Change, Meter};
use super::locate::{Need, Place};
use super::{Error, Files, Result};
use crate::{Failure, Reason};

/// With every call at this, a process stays within a few thousand descriptors.
const MAX_OPEN_FILES: usize = 128;

/// A guest cannot tell metadata this old from a slow system call, unless it made the change itself.
const FRESH: Duration = Duration::from_micros(20);

/// What a guest's descriptor stands for.
#[derive(Clone)]
pub(super) enum Node {
    /// Only a path. Each use of it is judged afresh, so it carries no authority.
    Folder(PathBuf),
    File(Arc<OpenFile>),
}

/// An open regular file.
pub(super) struct OpenFile {
    pub file: File,
    pub path: PathBuf,
    pub readable: bool,
    /// Present only if it was opened for writing.
    pub change: Option<Change>,
    pub meter: Arc<Meter>,
    /// What opening it to read found out, and when.
    opened: Option<(Metadata, Instant)>,
}

impl OpenFile {
    /// Reading a whole file asks for this twice straight after opening it.
    pub fn metadata(&self, changes_made: bool) -> io::Result<Metadata> {
        match &self.opened {
            Some((metadata, at)) if !changes_made && at.elapsed() < FRESH => Ok(metadata.clone()),
            _ => Metadata::from_file(&self.file),
        }
    }
}

/// A folder that is being listed.
pub(super) struct Listing {
    path: PathBuf,
    entries: ReadDir,
    _counted: Arc<Meter>,
}

/// Options under which opening follows no link, and never waits on a FIFO or a device.
pub(super) fn cautious() -> OpenOptions {
    let mut options = OpenOptions::new();
    options
        .follow(FollowSymlinks::No)
        .custom_flags((OFlags::NONBLOCK | OFlags::NOCTTY).bits() as i32);
    options
}

fn is_ordinary(mode: u32) -> bool {
    let kind = rustix::fs::FileType::from_raw_mode(mode as _);
    kind.is_file() || kind.is_dir()
}

impl Files {
    pub(super) fn open(
        &mut self,
        path: PathBuf,
        through_links: bool,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> Result<Node> {
        let creating = how.contains(OpenFlags::CREATE);
        let writing =
            creating || how.contains(OpenFlags::TRUNCATE) || flags.contains(DescriptorFlags::WRITE);
        if writing && how.contains(OpenFlags::DIRECTORY) {
            return Err(ErrorCode::IsDirectory.into());
        }
        if !writing {
            return Ok(match self.open_to_read(path, through_links)? {
                (Some(_), _) if how.contains(OpenFlags::DIRECTORY) => {
                    return Err(ErrorCode::NotDirectory.into());
                }
                (Some((file, metadata)), path) => {
                    let opened = Some((metadata, Instant::now()));
                    let meter = self.count_open_file()?;
                    Node::File(Arc::new(OpenFile {
                        file,
                        path,
                        readable: true,
                        change: None,
                        meter,
                        opened,
                    }))
                }
                (None, path) => Node::Folder(path),
            });
        }
        let meter = self.count_open_file()?;
        let readable = flags.contains(DescriptorFlags::READ);
        let need = if creating { Need::Create } else { Need::Change };
        let ((file, change), place) = self.follow(path, need, through_links, |files, place| {
            files.open_to_write(place, how, readable)
        })?;
        self.note_use(Access::Write, &place.path);
        let file = Arc::new(OpenFile {
            file,
            path: place.path,
            readable,
            change: Some(change),
            meter,
            opened: None,
        });
        self.unfinished.push(file.clone());
        Ok(Node::File(file))
    }

    /// Opens the file at `path` , or finds that it is a folder.
    pub(super) fn open_to_read(
        &mut self,
        path: PathBuf,
        through_links: bool,
    ) -> Result<(Option<(File, Metadata)>, PathBuf)> {
        if self.is_passage(&path) {
            return Ok((None, path));
        }
        let ((file, metadata), place) =
            self.follow(path, Need::Read, through_links, |files, place| {
                files.open_ordinary(place, cautious().read(true), Access::Read)
            })?;
        if metadata.is_dir() {
            return Ok((None, place.path));
        }
        self.note_use(Access::Read, &place.path);
        Ok((Some((file, metadata)), place.path))
    }

    fn open_ordinary(
        &self,
        place: &Place,
        options: &OpenOptions,
        access: Access,
    ) -> Result<(File, Metadata)> {
        let special = || self.refuse(access, &place.path, Reason::SpecialFile);
        let file = place.folder.open_with(&place.name, options).map_err(|error| {
            let is_socket_or_idle_fifo =
                error.raw_os_error() == Some(rustix::io::Errno::NXIO.raw_os_error());
            if is_socket_or_idle_fifo { special() } else { error.into() }
        })?;
        let metadata = file.metadata()?;
        if !is_ordinary(metadata.mode()) {
            return Err(special());
        }
        Ok((file.into_std(), metadata))
    }

    fn open_to_write(
        &mut self,
        place: &Place,
        how: OpenFlags,
        readable: bool,
    ) -> Result<(File, Change)> {
        let mut options = cautious();
        options.read(readable).write(true);
        let exclusive = how.contains(OpenFlags::CREATE | OpenFlags::EXCLUSIVE);
        // Twice, since another process may create the file between the two attempts.
        for last_try in [false, true] {
            match self.open_ordinary(place, &options, Access::Write) {
                Err(Error::Code(ErrorCode::NoEntry)) if how.contains(OpenFlags::CREATE) => {}
                Ok(_) | Err(Error::Code(ErrorCode::Loop | ErrorCode::IsDirectory)) if exclusive => {
                    break;
                }
                Err(error) => return Err(error),
                Ok((_, old)) if how.contains(OpenFlags::TRUNCATE) => {
                    return Change::replace(place, &old, options);
                }
                Ok((_, old)) if old.nlink() > 1 => {
                    return Err(self.refuse(Access::Write, &place.path, Reason::HardLinked));
                }
                Ok((file, old)) => return Ok((file, Change::edit(place, old.len()))),
            }
            self.meter().charge_new_file(place)?;
            match place.folder.open_with(&place.name, options.clone().create_new(true)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists && !last_try => {}
                created => return Ok((created?.into_std(), Change::create(place))),
            }
        }
        Err(ErrorCode::Exist.into())
    }

    fn count_open_file(&mut self) -> Result<Arc<Meter>> {
        if Arc::strong_count(self.meter()) > MAX_OPEN_FILES {
            return Err(Failure::FixedLimit(format!(
                "{MAX_OPEN_FILES} open files; close each one when it is done with"
            ))
            .into());
        }
        Ok(self.meter().clone())
    }

    /// `None` for a folder that the guest may only pass through.
    pub(super) fn metadata(
        &mut self,
        path: PathBuf,
        through_links: bool,
    ) -> Result<Option<Metadata>> {
        if self.is_passage(&path) {
            return Ok(None);
        }
        let workspace = self.capabilities.files.workspace();
        if path.as_os_str() == workspace.as_os_str() {
            return Ok(Some(Metadata::from_just_metadata(workspace.symlink_metadata()?)));
        }
        Ok(Some(self.examine(path, through_links)?.0))
    }

    pub(super) fn examine(
        &mut self,
        path: PathBuf,
        through_links: bool,
    ) -> Result<(Metadata, Place)> {
        self.follow(path, Need::Read, through_links, |_, place| {
            match place.folder.symlink_metadata(&place.name)? {
                metadata if through_links && metadata.is_symlink() => Err(ErrorCode::Loop.into()),
                metadata => Ok(metadata),
            }
        })
    }

    pub(super) fn read_link(&mut self, path: PathBuf) -> Result<String> {
        if self.is_passage(&path) {
            return Err(ErrorCode::Invalid.into());
        }
        let place = self.locate(path, Need::Read)?;
        let target = place.folder.read_link_contents(&place.name)?.into_os_string();
        Ok(target.into_string().map_err(|_| ErrorCode::IllegalByteSequence)?)
    }

    pub(super) fn list(&mut self, path: PathBuf) -> Result<Listing> {
        let place = self.locate(path, Need::List)?;
        if place.file_only {
            return Err(self.refuse(Access::Read, &place.path, Reason::NotGranted));
        }
        let entries = place.folder.open_dir_nofollow(&place.name)?.entries()?;
        self.note_use(Access::Read, &place.path);
        Ok(Listing { path: place.path, entries, _counted: self.count_open_file()? })
    }

    /// The next entry that the guest could open, so that walking a tree meets no refusal.
    pub(super) fn next_entry(
        &mut self,
        listing: &mut Listing,
    ) -> Result<Option<(String, FileType)>> {
        for entry in &mut listing.entries {
            let entry = entry?;
            // WASI has no way to spell a name that is not UTF-8.
            if let Ok(name) = entry.file_name().into_string()
                && self.objection(&listing.path.join(&name), Access::Read).is_none()
            {
                return Ok(Some((name, entry.file_type()?)));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::is_ordinary;

    #[test]
    fn only_files_and_folders_are_ordinary() {
        let (file, folder) = (0o100_644, 0o040_755);
        let (fifo, character_device, block_device, socket) =
            (0o010_644, 0o020_666, 0o060_660, 0o140_755);
        assert!([file, folder].into_iter().all(is_ordinary));
        assert!(![fifo, character_device, block_device, socket].into_iter().any(is_ordinary));
    }
}
