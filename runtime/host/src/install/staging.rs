//! Copies a source into the home, where it can no longer change, and digests it on the way.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use plugpen_manifest::{ImpliedManifest, MANIFEST_FILES, ManifestFile, PluginId, is_package};
use plugpen_review::{Cause, LeftOut};
use plugpen_sandbox::is_secret_path;
use plugpen_sources::{MAX_PACKAGE_BYTES, MAX_PACKAGE_ENTRIES};
use serde_json::json;
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use super::Resolved;
use super::contents::{self, Content, Contents};
use crate::authoring::BUILD_FOLDER;
use crate::cache;
use crate::error::{Error, IoContext, Result};
use crate::home::{Home, create_private_folder};
use crate::lockfile::LOCK_FILE;
use crate::package::{COMPONENT_FACTS, Digest, FILES};

const BARE_COMPONENT: &str = "plugin.wasm";
const BUILD_FOLDERS: [&str; 6] = ["target", ".venv", "venv", ".tox", ".cache", BUILD_FOLDER];
const LOADED_FOLDERS: [&str; 6] = ["agents", "bin", "commands", "hooks", "monitors", "skills"];

/// A folder beside the managed copies that is removed again, if need be by a later sweep.
pub(crate) struct Scratch {
    folder: TempDir,
    /// Keeps other processes from sweeping it away.
    _in_use: File,
}

impl Scratch {
    pub fn new(home: &Home) -> Result<Self> {
        let packages = home.packages();
        create_private_folder(&packages)?;
        let _lock = home.lock()?;
        let folder = TempDir::with_prefix_in("staging-", &packages).doing("write to", &packages)?;
        let in_use = File::open(folder.path()).and_then(|file| file.lock_shared().map(|()| file));
        Ok(Self { _in_use: in_use.doing("lock", folder.path())?, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// The secret files of a user's own folder are left out.
    Install,
    /// They are not, as the folder may be a clone of what others will download whole.
    Review,
}

/// A copy that is removed again unless it is kept.
pub(crate) struct Staged {
    folder: Scratch,
    contents: Contents,
    pub digest: Digest,
    pub left_out: Vec<LeftOut>,
}

impl Staged {
    /// `downloads` is where a download would be.
    pub fn new(
        source: &Resolved,
        downloads: Option<&Scratch>,
        purpose: Purpose,
        home: &Home,
    ) -> Result<Self> {
        let Resolved { path, name, provenance, .. } = source;
        let is_download = downloads.is_some_and(|it| path.starts_with(it.path()));
        // The user knows a download by its address, and its folder here is about to be removed.
        let renamed = |error: Error| {
            Error::Invalid(
                error.to_string().replace(&*path.to_string_lossy(), &provenance.location()),
            )
        };
        Self::copy(path, name, (purpose, is_download), home)
            .map_err(|error| if is_download { renamed(error) } else { error })
    }

    /// The end of `name` names a package that has no manifest.
    fn copy(
        source: &Path,
        name: &str,
        (purpose, is_download): (Purpose, bool),
        home: &Home,
    ) -> Result<Self> {
        let last_part = name.split('?').next().map(Path::new).and_then(Path::file_stem);
        let implied = ImpliedManifest::of(source, &last_part.unwrap_or_default().to_string_lossy());
        // Before anything is copied, since a folder that is not a plugin may be of any size.
        let bare_manifest = match implied {
            Some(_) => None,
            None if is_package(source) => None,
            None if source.is_dir() => ManifestFile::read(source).map(|_| None)?,
            None => Some(bare_manifest(source)?),
        };
        let folder = Scratch::new(home)?;
        let files = folder.path().join(FILES);
        create_private_folder(&files)?;
        let mut copier = Copier::new(Some(&files), purpose, is_download);
        match bare_manifest {
            None => copier.copy_folder(source, home)?,
            Some(manifest) => {
                copier.add(MANIFEST_FILES[0].as_ref(), manifest.as_bytes(), false)?;
                copier.add(
                    BARE_COMPONENT.as_ref(),
                    File::open(source).doing("read", source)?,
                    false,
                )?;
            }
        }
        if let Some(ImpliedManifest { path, content }) = implied {
            copier.add(path.as_ref(), content.as_bytes(), false)?;
        }
        let Copier { contents, mut left_out, .. } = copier;
        left_out.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self { digest: contents.digest(), contents, left_out, folder })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Makes it a managed copy. The caller holds the home's lock.
    pub fn keep(self, home: &Home) -> Result<()> {
        let copy = home.package(&self.digest);
        if copy.exists() {
            if self.is_same_as(&copy) {
                return Ok(());
            }
            fs::remove_dir_all(&copy).doing("replace", &copy)?;
        }
        self.contents.save(self.folder.path())?;
        fs::rename(self.folder.path(), &copy).doing("create", &copy)
    }

    /// Installing again must mend a copy that was changed or cut short.
    fn is_same_as(&self, copy: &Path) -> bool {
        let facts = |copy: &Path| fs::read(copy.join(COMPONENT_FACTS)).ok();
        facts(copy) == facts(self.folder())
            && Contents::of(&copy.join(FILES)).is_ok_and(|found| found.digest() == self.digest)
    }
}

/// A folder that a review can read where it is, since a copy would hold the very same files.
pub(crate) struct InPlace {
    pub files: Vec<PathBuf>,
    pub digest: Digest,
    pub left_out: Vec<LeftOut>,
}

impl InPlace {
    /// `None` if it has links or special files, or would be given a manifest.
    pub fn of(source: &Path, is_download: bool, home: &Home) -> Result<Option<Self>> {
        if !MANIFEST_FILES.iter().any(|name| source.join(name).is_file()) {
            return Ok(None);
        }
        let mut lister = Copier::new(None, Purpose::Review, is_download);
        lister.copy_folder(source, home)?;
        let Copier { has_links, contents, left_out, .. } = lister;
        let is_plain = !has_links && left_out.iter().all(|it| it.cause == Cause::BuildFolder);
        Ok(is_plain.then(|| Self {
            digest: contents.digest(),
            files: contents.0.into_keys().collect(),
            left_out,
        }))
    }
}

fn bare_manifest(component: &Path) -> Result<String> {
    let is_component = component.is_file()
        && component.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("wasm"));
    let id = PluginId::nearest(&component.file_stem().unwrap_or_default().to_string_lossy());
    let problem = match id {
        _ if !is_component => "is neither a plugin's folder nor a .wasm file",
        None => {
            "needs a Latin letter or a digit in its name, which becomes the plugin's; rename it"
        }
        Some(id) => {
            cache::check_component_size(component)?;
            return Ok(format!(
                "{:#}\n",
                json!({"name": id, "x-plugpen": {"component": BARE_COMPONENT}})
            ));
        }
    };
    Err(Error::Invalid(format!("{} {problem}", component.display())))
}

/// Libraries ship certificates and test keys, which are nobody's secrets.
fn holds_users_secrets(source: &Path, entry: &DirEntry) -> bool {
    let target = entry.path_is_symlink().then(|| entry.path().canonicalize().ok()).flatten();
    let mut names = target
        .as_deref()
        .into_iter()
        .chain([entry.path()])
        .flat_map(|path| path.strip_prefix(source));
    names.any(|inner| is_secret_path(inner) && inner.iter().all(|part| part != "node_modules"))
}

struct Copier<'a> {
    /// `None` only lists and digests.
    to: Option<&'a Path>,
    has_links: bool,
    contents: Contents,
    bytes: u64,
    left_out: Vec<LeftOut>,
    buffer: Vec<u8>,
    purpose: Purpose,
    is_download: bool,
}

impl<'a> Copier<'a> {
    fn new(to: Option<&'a Path>, purpose: Purpose, is_download: bool) -> Self {
        let (has_links, contents, bytes, left_out) = Default::default();
        Self {
            to,
            has_links,
            contents,
            bytes,
            left_out,
            buffer: vec![0; 128 << 10],
            purpose,
            is_download,
        }
    }

    /// A link that stays in the package becomes a copy of its target, and any other is left out.
    fn copy_folder(&mut self, source: &Path, home: &Home) -> Result<()> {
        let is_own = |path: &Path| {
            let is_history = path
                .strip_prefix(source)
                .is_ok_and(|inner| inner.iter().any(|part| part == ".git"));
            path.starts_with(source)
                && !is_history
                && (!path.starts_with(home.root()) || source.starts_with(home.root()))
        };
        let mut walk =
            WalkDir::new(source).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
        for _ in 0..=MAX_PACKAGE_ENTRIES {
            let entry = match walk.next() {
                None => return Ok(()),
                Some(Ok(entry)) => entry,
                Some(Err(error)) => match error.path().filter(|path| path.is_symlink()) {
                    Some(link) => {
                        self.leave_out(
                            link.strip_prefix(source).unwrap_or(link),
                            Cause::BrokenLink,
                        );
                        continue;
                    }
                    None => return Err(io::Error::other(error)).doing("read", source),
                },
            };
            let (path, kind) = (entry.path(), entry.file_type());
            let inner = path.strip_prefix(source).unwrap_or(path);
            self.has_links |= entry.path_is_symlink();
            let leaves =
                entry.path_is_symlink() && !path.canonicalize().is_ok_and(|target| is_own(&target));
            let cause = match is_own(path) {
                _ if leaves => Some(Cause::OuterLink),
                false => None,
                true if kind.is_dir() && self.is_build_folder(path, inner) => {
                    Some(Cause::BuildFolder)
                }
                // A guest can read its whole package, and a plugin's folder may also be a workspace.
                true => (self.purpose == Purpose::Install
                    && !self.is_download
                    && holds_users_secrets(source, &entry))
                .then_some(Cause::Secret),
            };
            if cause.is_some() || !is_own(path) {
                cause.into_iter().for_each(|cause| self.leave_out(inner, cause));
                if kind.is_dir() {
                    walk.skip_current_dir();
                }
            } else if kind.is_dir() || inner == Path::new(LOCK_FILE) {
                // Neither is in the digest: a folder is made for its first file, and a lock file
                // at the top names that digest.
            } else if kind.is_file() {
                let file = File::open(path).doing("read", path)?;
                let metadata = file.metadata().doing("read", path)?;
                check_size(self.bytes.saturating_add(metadata.len()))?;
                self.add(inner, file, metadata.mode() & 0o100 != 0)?;
            } else {
                self.leave_out(inner, Cause::Special);
            }
        }
        Err(Error::Invalid(format!(
            "{} is over the fixed limit of {MAX_PACKAGE_ENTRIES} files and folders for a package",
            source.display()
        )))
    }

    /// Cargo and other build tools mark their output folders with a file. Other hosts ignore that mark,
    /// so a review heeds it only where such tools work, and never among what a host loads.
    fn is_build_folder(&self, path: &Path, inner: &Path) -> bool {
        let name = inner.file_name().unwrap_or_default().to_string_lossy();
        let is_usual = (BUILD_FOLDERS.contains(&&*name) || name.ends_with("_cache"))
            && !LOADED_FOLDERS.iter().any(|folder| inner.starts_with(folder));
        (self.purpose == Purpose::Install || is_usual && !self.is_download)
            && path.join("CACHEDIR.TAG").exists()
    }

    fn leave_out(&mut self, inner: &Path, cause: Cause) {
        self.left_out.push(LeftOut { path: inner.to_string_lossy().into_owned(), cause });
    }

    fn add(&mut self, inner: &Path, contents: impl Read, is_executable: bool) -> Result<()> {
        let create = |to: &Path| {
            let (path, mode) = (to.join(inner), if is_executable { 0o500 } else { 0o400 });
            let open = || File::options().write(true).create_new(true).mode(mode).open(&path);
            open()
                .or_else(|_| fs::create_dir_all(path.parent().unwrap_or(to)).and_then(|()| open()))
        };
        let mut copy = self.to.map(create).transpose().doing("copy", inner)?;
        let sha256 = contents::hash(contents, inner, &mut self.buffer, |piece| {
            self.bytes += piece.len() as u64;
            check_size(self.bytes)?;
            copy.iter_mut().try_for_each(|copy| copy.write_all(piece)).doing("copy", inner)
        })?;
        self.contents.0.insert(inner.into(), Content { is_executable, sha256 });
        Ok(())
    }
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes > MAX_PACKAGE_BYTES {
        return Err(Error::Invalid(format!(
            "the package is over the fixed limit of {} MiB",
            MAX_PACKAGE_BYTES >> 20
        )));
    }
    Ok(())
}
