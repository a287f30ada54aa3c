//! Changes to folders: making, removing, renaming and linking.

use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, SystemTimeSpec};
use cap_std::fs::{Dir, MetadataExt};
use plugpen_manifest::Access;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use super::locate::{Need, Place};
use super::{Files, Result, names};
use crate::{Failure, Reason};

/// A folder is renamed only after all that is in it has been judged.
const MAX_MOVED_ENTRIES: usize = 200_000;
const MAX_MOVED_DEPTH: usize = 64;

impl Files {
    pub(super) fn create_folder(&mut self, path: PathBuf) -> Result<()> {
        let view = &self.capabilities.files;
        if view.leads_somewhere(&self.arguments, &path)
            && self.objection(&path, Access::Write).is_some()
        {
            return Err(ErrorCode::Exist.into());
        }
        let place = self.locate(path, Need::CreateFolder)?;
        if place.file_only {
            return Err(self.refuse(Access::Write, &place.path, Reason::NotGranted));
        }
        if place.folder.symlink_metadata(&place.name).is_ok() {
            return Err(ErrorCode::Exist.into());
        }
        self.meter().charge_new_file(&place)?;
        place.folder.create_dir(&place.name)?;
        self.note_use(Access::Write, &place.path);
        Ok(())
    }

    pub(super) fn remove_file(&mut self, path: PathBuf) -> Result<()> {
        let place = self.locate(path, Need::Change)?;
        self.keep_link(&place)?;
        place.folder.remove_file(&place.name)?;
        self.note_use(Access::Write, &place.path);
        Ok(())
    }

    pub(super) fn remove_folder(&mut self, path: PathBuf) -> Result<()> {
        let place = self.locate_movable(path, Need::Change)?;
        place.folder.remove_dir(&place.name)?;
        self.last_folder = None;
        self.note_use(Access::Write, &place.path);
        Ok(())
    }

    pub(super) fn rename(&mut self, from: PathBuf, to: PathBuf) -> Result<()> {
        let (from, to, is_folder) = self.locate_both_ends(from, to)?;
        if is_folder {
            if from.file_only || to.file_only {
                return Err(self.refuse(Access::Write, &to.path, Reason::NotGranted));
            }
            if names::starts_a_rule(&to.name) {
                return Err(self.refuse(Access::Write, &to.path, Reason::ProtectedFile));
            }
            self.keep_changes(|written| written.starts_with(&from.path))?;
            self.judge_contents(
                &from.folder.open_dir_nofollow(&from.name)?,
                [&from.path, &to.path],
                0,
                &mut 0,
            )?;
        }
        from.folder.rename(&from.name, &to.folder, &to.name)?;
        self.last_folder = None;
        self.note_use(Access::Write, &from.path);
        self.note_use(Access::Write, &to.path);
        Ok(())
    }

    pub(super) fn hard_link(&mut self, from: PathBuf, to: PathBuf) -> Result<()> {
        let (from, to, _) = self.locate_both_ends(from, to)?;
        self.meter().charge_new_file(&to)?;
        from.folder.hard_link(&from.name, &to.folder, &to.name)?;
        self.note_use(Access::Write, &to.path);
        Ok(())
    }

    pub(super) fn set_times(
        &mut self,
        path: PathBuf,
        through_links: bool,
        times: [Option<std::time::SystemTime>; 2],
    ) -> Result<()> {
        let set =
            |files: &mut Self, place: &Place| match place.folder.symlink_metadata(&place.name)? {
                metadata if through_links && metadata.is_symlink() => Err(ErrorCode::Loop.into()),
                metadata if metadata.is_file() && metadata.nlink() > 1 => {
                    Err(files.refuse(Access::Write, &place.path, Reason::HardLinked))
                }
                _ => {
                    let [accessed, modified] = times.map(|time| {
                        time.map(cap_std::time::SystemTime::from_std).map(SystemTimeSpec::Absolute)
                    });
                    Ok(place.folder.set_symlink_times(&place.name, accessed, modified)?)
                }
            };
        let ((), place) = self.follow(path, Need::Change, through_links, set)?;
        self.note_use(Access::Write, &place.path);
        Ok(())
    }

    /// Where a sensitive name is a link, any other link may be on its way, and replacing that one
    /// would change what the name leads to.
    fn keep_link(&self, place: &Place) -> Result<()> {
        let matters = self.link_targets.as_ref().is_some_and(|targets| !targets.is_empty());
        if matters
            && place.folder.symlink_metadata(&place.name).is_ok_and(|found| found.is_symlink())
        {
            return Err(self.refuse(Access::Write, &place.path, Reason::SymbolicLink));
        }
        Ok(())
    }

    /// The workspace and the private folder stay where they are.
    fn locate_movable(&mut self, path: PathBuf, need: Need) -> Result<Place> {
        let place = self.locate(path, need)?;
        if self.capabilities.files.workspace().starts_with(&place.path)
            || place.storage.as_ref().is_some_and(|it| place.path == Path::new(it.guest_path))
        {
            return Err(ErrorCode::Busy.into());
        }
        Ok(place)
    }

    /// Also says whether `from` is a folder.
    fn locate_both_ends(&mut self, from: PathBuf, to: PathBuf) -> Result<(Place, Place, bool)> {
        let (from, to) =
            (self.locate_movable(from, Need::Change)?, self.locate_movable(to, Need::Create)?);
        self.keep_link(&to)?;
        let kind = from.folder.symlink_metadata(&from.name)?.file_type();
        // From another folder, the same link may lead other programs anywhere.
        if kind.is_symlink() {
            return Err(self.refuse(Access::Write, &from.path, Reason::SymbolicLink));
        }
        // As between disks, the guest must copy, which the quota counts.
        if from.storage.is_some() != to.storage.is_some() {
            return Err(ErrorCode::CrossDevice.into());
        }
        Ok((from, to, kind.is_dir()))
    }

    /// Refuses to move `folder` unless each entry in it could be moved by itself.
    fn judge_contents(
        &mut self,
        folder: &Dir,
        ends: [&Path; 2],
        depth: usize,
        seen: &mut usize,
    ) -> Result<()> {
        for entry in folder.entries()? {
            *seen += 1;
            if *seen > MAX_MOVED_ENTRIES || depth > MAX_MOVED_DEPTH {
                let limit = format!(
                    "{MAX_MOVED_ENTRIES} entries or {MAX_MOVED_DEPTH} levels in a renamed folder"
                );
                return Err(Failure::FixedLimit(limit).into());
            }
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let [from, to] = ends.map(|end| end.join(&name));
            for path in [&from, &to] {
                if let Some(reason) = self
                    .objection(path, Access::Write)
                    .or(kind.is_symlink().then_some(Reason::SymbolicLink))
                {
                    return Err(self.refuse(Access::Write, path, reason));
                }
            }
            if kind.is_dir() {
                self.judge_contents(
                    &folder.open_dir_nofollow(&name)?,
                    [&from, &to],
                    depth + 1,
                    seen,
                )?;
            }
        }
        Ok(())
    }
}
