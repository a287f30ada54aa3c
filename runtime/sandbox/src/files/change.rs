//! Meters what a call writes, and undoes the writes that it did not finish.
//!
//! A write is finished when the guest closes the file, changes its path in another way, or returns.
//! If the call is stopped before that, by a quota, a full disk, a crash or its deadline, the file is
//! as it was: a new one is removed, a replaced one was never touched, and what was appended is cut
//! off. Only bytes overwritten or cut off in place stay changed.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, fchown};
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use cap_std::fs::{Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use parking_lot::Mutex;
use plugpen_manifest::{Limit, Limits};
use rustix::fs::{Mode, OFlags, fchmod, fcntl_setfl};
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use super::locate::Place;
use super::names::STAGING_PREFIX;
use super::open::OpenFile;
use super::storage::ENTRY_BYTES;
use super::{Error, Files, Result};
use crate::Failure;

/// What one call has written so far.
pub(super) struct Meter {
    limits: Limits,
    bytes: AtomicU64,
    new_files: AtomicU64,
}

impl Meter {
    pub fn new(limits: Limits) -> Self {
        Self { limits, bytes: AtomicU64::new(0), new_files: AtomicU64::new(0) }
    }

    pub fn charge_new_file(&self, place: &Place) -> Result<()> {
        if self.new_files.fetch_add(1, Relaxed) >= self.limits.get(Limit::NewFiles).into() {
            return Err(Failure::Limit(Limit::NewFiles, self.limits).into());
        }
        self.charge_storage(place, ENTRY_BYTES, 0)
    }

    fn charge_bytes(&self, bytes: u64) -> Result<()> {
        let allowed = self.limits.bytes(Limit::Write);
        if bytes > allowed || self.bytes.fetch_add(bytes, Relaxed) + bytes > allowed {
            return Err(Failure::Limit(Limit::Write, self.limits).into());
        }
        Ok(())
    }

    /// `freed` is what will be given back when the write is finished.
    pub fn charge_storage(&self, place: &Place, growth: u64, freed: u64) -> Result<()> {
        match &place.storage {
            Some(storage)
                if growth > 0
                    && !storage.reserve(growth, self.limits.bytes(storage.quota) + freed) =>
            {
                Err(Failure::Limit(storage.quota, self.limits).into())
            }
            _ => Ok(()),
        }
    }
}

enum Undo {
    /// The writes go to this file beside the original, which it replaces when they are finished.
    Discard { staged: OsString, replaced_bytes: u64 },
    /// Done only if the file still ends where this call left it, as others may append too.
    Shorten { to: u64, from: u64, created: bool },
}

/// The writes to one open file.
pub(super) struct Change {
    place: Place,
    undo: Mutex<Option<Undo>>,
}

impl Change {
    fn new(place: &Place, undo: Undo) -> Self {
        Self { place: place.clone(), undo: Mutex::new(Some(undo)) }
    }

    pub fn create(place: &Place) -> Self {
        Self::new(place, Undo::Shorten { to: 0, from: 0, created: true })
    }

    pub fn edit(place: &Place, length: u64) -> Self {
        Self::new(place, Undo::Shorten { to: length, from: length, created: false })
    }

    /// Opens an empty file that will take the place of the one that `old` describes.
    pub fn replace(
        place: &Place,
        old: &Metadata,
        mut options: OpenOptions,
    ) -> Result<(File, Self)> {
        let random = getrandom::u64().map_err(|_| ErrorCode::Io)?;
        let staged = OsString::from(format!("{STAGING_PREFIX}{random:016x}"));
        let file =
            place.folder.open_with(&staged, options.create_new(true).mode(0o600))?.into_std();
        // Not every user or filesystem can keep these, and the contents matter more.
        fchown(&file, Some(old.uid()), Some(old.gid())).ok();
        fchmod(&file, Mode::from_raw_mode((old.mode() & 0o777) as _)).ok();
        Ok((
            file,
            Self::new(place, Undo::Discard { staged, replaced_bytes: old.len() + ENTRY_BYTES }),
        ))
    }

    fn keep(&self) -> io::Result<()> {
        let Place { folder, name, .. } = &self.place;
        let mut undo = self.undo.lock();
        if let Some(Undo::Discard { staged, .. }) = &*undo {
            folder.rename(staged, folder, name)?;
        }
        *undo = None;
        Ok(())
    }
}

impl OpenFile {
    pub fn writable(&self) -> Result<&Change> {
        self.change.as_ref().ok_or(Error::Code(ErrorCode::BadDescriptor))
    }

    /// Writes at `offset`, or at the end if there is none.
    pub fn write(&self, bytes: &[u8], offset: Option<u64>) -> Result<()> {
        let end =
            |length: u64| offset.unwrap_or(length).saturating_add(bytes.len() as u64).max(length);
        self.resize(bytes.len() as u64, end, |mut file| match offset {
            Some(offset) => file.write_all_at(bytes, offset),
            None => {
                // Only the kernel can append without overwriting what another process just added.
                fcntl_setfl(file, OFlags::APPEND)?;
                let written = file.write_all(bytes);
                fcntl_setfl(file, OFlags::empty())?;
                written
            }
        })
    }

    pub fn set_length(&self, length: u64) -> Result<()> {
        self.resize(0, |_| length, |file| file.set_len(length))
    }

    /// Charges for `action` before it happens. A gap costs as much as the bytes that would fill it.
    fn resize(
        &self,
        written: u64,
        end: impl Fn(u64) -> u64,
        action: impl FnOnce(&File) -> io::Result<()>,
    ) -> Result<()> {
        let change = self.writable()?;
        let mut undo = change.undo.lock();
        let before = self.file.metadata()?.len();
        let growth = end(before).saturating_sub(before);
        self.meter.charge_bytes(written.max(growth))?;
        let freed =
            if let Some(Undo::Discard { replaced_bytes, .. }) = *undo { replaced_bytes } else { 0 };
        self.meter.charge_storage(&change.place, growth, freed)?;
        let result = action(&self.file);
        if let Some(Undo::Shorten { to, from, .. }) = &mut *undo {
            let after = if result.is_ok() { end(before) } else { self.file.metadata()?.len() };
            *to = if *from == before { after.min(*to) } else { after.min(before) };
            *from = after;
        }
        Ok(result?)
    }
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        let Some(Change { place, undo }) = &mut self.change else { return };
        let length = || self.file.metadata().map(|metadata| metadata.len()).ok();
        let undone = match &*undo.get_mut() {
            Some(Undo::Shorten { to: 0, from, created: true }) if length() == Some(*from) => {
                let inode = |metadata: Metadata| metadata.ino();
                let (there, ours) =
                    (place.folder.symlink_metadata(&place.name), Metadata::from_file(&self.file));
                let still_ours = there.map(inode).ok() == ours.map(inode).ok();
                if still_ours { place.folder.remove_file(&place.name) } else { Ok(()) }
            }
            Some(Undo::Discard { staged, .. }) => place.folder.remove_file(staged),
            Some(Undo::Shorten { to, from, .. }) if to < from && length() == Some(*from) => {
                self.file.set_len(*to)
            }
            _ => Ok(()),
        };
        // The call has failed already, and there is nobody left to tell.
        undone.ok();
    }
}

impl Files {
    /// Files that stay open share the meter, so it is emptied and not replaced.
    pub(crate) fn begin_step(&mut self) {
        if let Some(meter) = &self.meter {
            meter.bytes.store(0, Relaxed);
            meter.new_files.store(0, Relaxed);
        }
    }

    /// The name under which the unfinished replacement of `path` is being written.
    pub(super) fn staged_name(&self, path: &Path) -> Option<OsString> {
        let change = self.unfinished.iter().rfind(|file| file.path == path)?.change.as_ref()?;
        match &*change.undo.lock() {
            Some(Undo::Discard { staged, .. }) => Some(staged.clone()),
            _ => None,
        }
    }

    /// Makes the writes to each file whose path is `chosen` final.
    pub(crate) fn keep_changes(
        &mut self,
        chosen: impl Fn(&Path) -> bool,
    ) -> std::result::Result<(), Failure> {
        if self.unfinished.is_empty() {
            return Ok(());
        }
        // A guest that is told of a used-up quota closes its files on the way out, half written.
        if let Some(failure) = self.journal.entries().failure.clone() {
            return Err(failure);
        }
        for file in self.unfinished.extract_if(.., |file| chosen(&file.path)) {
            file.change.iter().try_for_each(Change::keep).map_err(|error| {
                match Error::from(error) {
                    Error::Fatal(failure) => failure,
                    Error::Code(code) => Failure::Crash(format!(
                        "{} could not be replaced: {code}",
                        file.path.display()
                    )),
                }
            })?;
        }
        Ok(())
    }
}
