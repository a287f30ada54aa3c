//! Turns a path into an open folder and one name in it, judging every path that a link leads to.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::ambient_authority;
use cap_std::fs::Dir;
use plugpen_manifest::Access;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use super::view::{Zone, may_be_within};
use super::{Error, Extent, Files, Result, Storage, names, normalize};
use crate::Reason;

/// Linux's own limits.
const MAX_LINKS: usize = 40;
pub(super) const MAX_PATH_BYTES: usize = 4096;

/// What an operation needs of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Read,
    /// Like `Read`, for all that is in a folder.
    List,
    Change,
    /// Like `Change`, and the granted folder is made if it is missing.
    Create,
    CreateFolder,
}

impl Need {
    pub fn access(self) -> Access {
        if matches!(self, Self::Read | Self::List) { Access::Read } else { Access::Write }
    }
}

/// Authority over one entry of one folder.
#[derive(Clone)]
pub(super) struct Place {
    pub folder: Arc<Dir>,
    pub name: OsString,
    /// The guest's name for it, with no links in its folders.
    pub path: PathBuf,
    /// The quota that it counts against.
    pub storage: Option<Arc<Storage>>,
    /// Whether the grant is for one file, so that it may not be or become a folder.
    pub file_only: bool,
}

/// An allowed path.
struct Verdict {
    real: Option<PathBuf>,
    storage: Option<Arc<Storage>>,
    file_only: bool,
    /// How many leading parts of the path are the grant's own.
    granted_depth: usize,
}

enum Reached {
    Folder(Arc<Dir>),
    /// A link was in the way, and this is the path that it spells for the folder.
    Link(PathBuf),
}

impl Files {
    /// The path that a guest means by `path` from the folder `base`. It blocks if there is a `..`.
    pub(super) fn join(&mut self, base: &Path, path: &str) -> Result<PathBuf> {
        match path {
            "" => return Err(ErrorCode::NoEntry.into()),
            _ if path.contains('\0') => return Err(ErrorCode::Invalid.into()),
            _ if base.as_os_str().len() + path.len() > MAX_PATH_BYTES => {
                return Err(ErrorCode::NameTooLong.into());
            }
            _ => self.links_followed = 0,
        }
        if path.contains("..") {
            self.walk(base, path.as_ref())
        } else {
            Ok(normalize(base, path.as_ref()))
        }
    }

    /// Where a link leads, given the path that it spells from the root.
    fn hop(&mut self, spelled: &Path) -> Result<PathBuf> {
        self.links_followed += 1;
        if self.links_followed > MAX_LINKS {
            return Err(ErrorCode::Loop.into());
        }
        self.walk(Path::new("/"), spelled)
    }

    fn walk(&mut self, base: &Path, path: &Path) -> Result<PathBuf> {
        let mut joined = base.to_owned();
        for part in path.components() {
            // For every other program, `..` after a link is the parent of where that link leads.
            if part == Component::ParentDir && self.objection(&joined, Access::Read).is_none() {
                let (metadata, place) = self.examine(joined, true)?;
                joined = metadata.is_dir().then_some(place.path).ok_or(ErrorCode::NotDirectory)?;
            }
            joined = normalize(&joined, part.as_ref());
        }
        Ok(joined)
    }

    /// Whether `path` is the workspace or a passage. Every guest that has files looks at one first,
    /// which must not cost it a move to another thread.
    pub(super) fn is_starting_point(&self, path: &Path) -> bool {
        path.as_os_str() == self.capabilities.files.workspace().as_os_str() || self.is_passage(path)
    }

    /// Whether `path` is only a folder on the way to something else.
    pub(super) fn is_passage(&self, path: &Path) -> bool {
        let view = &self.capabilities.files;
        view.leads_somewhere(&self.arguments, path)
            && view.judge(&self.arguments, path, Access::Read).is_err()
    }

    /// Why `access` to `path` would be refused, without recording that it was.
    pub(super) fn objection(&mut self, path: &Path, access: Access) -> Option<Reason> {
        self.judge(path, access).err()
    }

    /// Finds the entry that `path` names, which may be a link or missing.
    pub(super) fn locate(&mut self, path: PathBuf, need: Need) -> Result<Place> {
        Ok(self.follow(path, need, false, |_, _| Ok(()))?.1)
    }

    /// Runs `action` at `path`. If that meets a link and says so with `Loop`, and `through_links`
    /// is set, it runs again where the link leads.
    pub(super) fn follow<T>(
        &mut self,
        mut path: PathBuf,
        need: Need,
        through_links: bool,
        mut action: impl FnMut(&mut Self, &Place) -> Result<T>,
    ) -> Result<(T, Place)> {
        loop {
            let verdict = self
                .judge(&path, need.access())
                .map_err(|reason| self.refuse(need.access(), &path, reason))?;
            // A guest that looks at a file it is still writing must see what it wrote.
            let staged = if need.access() == Access::Read {
                self.staged_name(&path)
            } else {
                self.keep_changes(|written| written == path).map(|()| None)?
            };
            let real = verdict.real.as_deref().unwrap_or(&path);
            let name =
                staged.unwrap_or_else(|| real.file_name().unwrap_or(OsStr::new(".")).to_owned());
            let creates = matches!(need, Need::Create | Need::CreateFolder);
            let creatable_depth = if creates { verdict.granted_depth } else { 0 };
            let reached = self.reach(real.parent().unwrap_or(real), creatable_depth);
            self.rely_on(&path, need, || {
                matches!(&reached, Ok(Reached::Folder(folder))
                    if folder.symlink_metadata(&name).is_ok_and(|found| found.is_dir()))
            });
            let folder = match reached? {
                Reached::Folder(folder) => folder,
                Reached::Link(parent) => {
                    path = self.hop(&parent.join(name))?;
                    continue;
                }
            };
            let place = Place {
                folder,
                name,
                path,
                storage: verdict.storage,
                file_only: verdict.file_only,
            };
            match action(self, &place) {
                Err(Error::Code(ErrorCode::Loop)) if through_links => {
                    let target = place.folder.read_link_contents(&place.name)?;
                    path = self.hop(&place.path.parent().unwrap_or(&place.path).join(target))?;
                }
                result => return Ok((result?, place)),
            }
        }
    }

    fn judge(&mut self, path: &Path, access: Access) -> std::result::Result<Verdict, Reason> {
        let view = &self.capabilities.files;
        let (real, storage) = match view.judge(&self.arguments, path, access)? {
            Zone::Package(real) => (real, None),
            Zone::Storage(real) => (real, view.storage.clone()),
            Zone::User(grant) => {
                let targets =
                    self.link_targets.get_or_insert_with(|| link_targets(view.workspace()));
                let objection = targets.iter().find(|(target, reason)| {
                    (access == Access::Write || *reason == Reason::SecretFile)
                        && may_be_within(path, target)
                });
                if let Some((_, reason)) = objection.filter(|_| grant.extent != Extent::ChosenFile)
                {
                    return Err(*reason);
                }
                let (file_only, granted_depth) =
                    (grant.extent != Extent::Tree, 1 + names::parts(&grant.path).count());
                return Ok(Verdict { real: None, storage: None, file_only, granted_depth });
            }
        };
        Ok(Verdict { real: Some(real), storage, file_only: false, granted_depth: 0 })
    }

    /// Opens the folder `goal` one name at a time, making its first `creatable_depth` parts.
    fn reach(&mut self, goal: &Path, creatable_depth: usize) -> Result<Reached> {
        let (mut here, mut folder) = match &self.last_folder {
            Some((path, folder)) if path.as_os_str() == goal.as_os_str() => {
                return Ok(Reached::Folder(folder.clone()));
            }
            Some((path, folder)) if goal.starts_with(path) => (path.clone(), folder.clone()),
            _ => (PathBuf::from("/"), Arc::new(Dir::open_ambient_dir("/", ambient_authority())?)),
        };
        let mut parts = goal.iter().enumerate().skip(here.iter().count());
        while let Some((depth, name)) = parts.next() {
            let mut opened = folder.open_dir_nofollow(name);
            if depth < creatable_depth
                && opened.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
            {
                // Another call may make it first, and then opening it succeeds all the same.
                let made = folder.create_dir(name);
                opened =
                    folder.open_dir_nofollow(name).map_err(|error| made.err().unwrap_or(error));
            }
            match opened {
                Ok(inner) => folder = Arc::new(inner),
                Err(error) => {
                    let mut target = here.join(folder.read_link_contents(name).map_err(|_| error)?);
                    target.extend(parts.map(|(_, name)| name));
                    return Ok(Reached::Link(target));
                }
            }
            here.push(name);
        }
        self.last_folder = Some((here, folder.clone()));
        Ok(Reached::Folder(folder))
    }
}

/// `path`, which is absolute, with its links resolved as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    let resolved = path
        .ancestors()
        .find_map(|start| Some((start.canonicalize().ok()?, path.strip_prefix(start).ok()?)));
    resolved.map_or_else(|| path.to_owned(), |(start, rest)| normalize(&start, rest))
}

/// Projects often make `.env`, `AGENTS.md` or a Git hook a link, and the file behind it is then as
/// sensitive.
fn link_targets(workspace: &Path) -> Vec<(PathBuf, Reason)> {
    let hooks = workspace.join(".git/hooks");
    let entries = [workspace, &hooks].into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    let sensitive = links.map(|entry| entry.path()).chain([hooks.clone()]).filter_map(|link| {
        let reason = names::objection(&link, Access::Write, workspace)?;
        // One step at a time, since the file at the end may not exist yet.
        let step = |path: &PathBuf| Some(real_path(&path.parent()?.join(path.read_link().ok()?)));
        Some((std::iter::successors(step(&link), step).take(MAX_LINKS).last()?, reason))
    });
    sensitive.collect()
}
