//! Copies a source into the home, where it can no longer change, and digests it on the way.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use plugpen_manifest::{Diagnostic, ImpliedManifest, MANIFEST_FILES, ManifestFile, PluginId};
use plugpen_sandbox::is_secret_path;
use plugpen_sources::{MAX_PACKAGE_BYTES, MAX_PACKAGE_ENTRIES};
use serde_json::json;
use sha2::{Digest as _, Sha256};
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use crate::cache;
use crate::error::{Error, IoContext, Result};
use crate::home::{Home, create_private_folder};
use crate::lockfile::LOCK_FILE;
use crate::package::{Digest, FILES, Package, warning};

const BARE_COMPONENT: &str = "plugin.wasm";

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

/// A copy that is removed again unless it is kept.
pub(super) struct Staged {
    folder: Scratch,
    pub digest: Digest,
    pub warnings: Vec<Diagnostic>,
}

impl Staged {
    /// `is_users` says that `source` is a folder of the user's, and not a download. The end of
    /// `name` names a package that has no manifest.
    pub fn copy(source: &Path, name: &str, is_users: bool, home: &Home) -> Result<Self> {
        let last_part = name.split('?').next().map(Path::new).and_then(Path::file_stem);
        let implied = ImpliedManifest::of(source, &last_part.unwrap_or_default().to_string_lossy());
        // Before anything is copied, since a folder that is not a plugin may be of any size.
        let bare_manifest = match implied {
            Some(_) => None,
            None if source.is_dir() => ManifestFile::read(source).map(|_| None)?,
            None => Some(bare_manifest(source)?),
        };
        let folder = Scratch::new(home)?;
        let files = folder.path().join(FILES);
        create_private_folder(&files)?;
        let mut copier = Copier { keeps_secrets: !is_users, ..Copier::new(Some(&files)) };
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
            // The digest takes files in the order of their paths.
            copier.hasher = Copier::digest(&files, home)?;
        }
        Ok(Self { digest: copier.hasher.into(), warnings: copier.warnings, folder })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Makes it a managed copy. The caller holds the home's lock.
    pub fn keep(self, home: &Home) -> Result<()> {
        let copy = home.package(&self.digest);
        if copy.exists() {
            if is_whole(&copy, &self.digest, home) {
                return Ok(());
            }
            fs::remove_dir_all(&copy).doing("replace", &copy)?;
        }
        fs::rename(self.folder.path(), &copy).doing("create", &copy)
    }
}

/// Installing again must mend a copy that was changed or cut short.
fn is_whole(copy: &Path, digest: &Digest, home: &Home) -> bool {
    Package::load(copy).is_ok()
        && Copier::digest(&copy.join(FILES), home).is_ok_and(|found| Digest::from(found) == *digest)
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
    /// `None` only works out the digest.
    to: Option<&'a Path>,
    hasher: Sha256,
    bytes: u64,
    warnings: Vec<Diagnostic>,
    buffer: Vec<u8>,
    /// A guest can read its whole package, and a plugin's folder may also be a workspace.
    keeps_secrets: bool,
}

impl<'a> Copier<'a> {
    fn new(to: Option<&'a Path>) -> Self {
        Self {
            to,
            hasher: Sha256::new(),
            bytes: 0,
            warnings: Vec::new(),
            buffer: vec![0; 128 << 10],
            keeps_secrets: true,
        }
    }

    fn digest(files: &Path, home: &Home) -> Result<Sha256> {
        let mut reader = Self::new(None);
        reader.copy_folder(files, home)?;
        Ok(reader.hasher)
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
                        self.leave_out(link, "is a link that leads nowhere or in a circle");
                        continue;
                    }
                    None => return Err(io::Error::other(error)).doing("read", source),
                },
            };
            let (path, kind) = (entry.path(), entry.file_type());
            let inner = path.strip_prefix(source).unwrap_or(path);
            let leaves =
                entry.path_is_symlink() && !path.canonicalize().is_ok_and(|target| is_own(&target));
            if leaves {
                self.leave_out(path, "is a link that leads out of the package");
            }
            let is_secret = !self.keeps_secrets
                && !leaves
                && is_own(path)
                && holds_users_secrets(source, &entry);
            if is_secret {
                self.leave_out(path, "has a name that marks it as holding secrets");
            }
            // Cargo and other build tools mark their output folders with this file.
            if leaves
                || is_secret
                || !is_own(path)
                || (kind.is_dir() && path.join("CACHEDIR.TAG").exists())
            {
                if kind.is_dir() {
                    walk.skip_current_dir();
                }
            } else if kind.is_dir() || inner == Path::new(LOCK_FILE) {
                // Neither is in the digest: a folder is made for its first file, and a lock file
                // at the top names that digest.
            } else if kind.is_file() {
                let file = File::open(path).doing("read", path)?;
                let metadata = file.metadata().doing("read", path)?;
                self.check_size(metadata.len())?;
                self.add(inner, file, metadata.mode() & 0o100 != 0)?;
            } else {
                self.leave_out(path, "is not a regular file");
            }
        }
        Err(Error::Invalid(format!(
            "{} is over the fixed limit of {MAX_PACKAGE_ENTRIES} files and folders for a package",
            source.display()
        )))
    }

    fn leave_out(&mut self, path: &Path, why: &str) {
        self.warnings.push(warning(format!("{} {why}, so it was left out", path.display())));
    }

    fn check_size(&self, more: u64) -> Result<()> {
        if self.bytes.saturating_add(more) > MAX_PACKAGE_BYTES {
            return Err(Error::Invalid(format!(
                "the package is over the fixed limit of {} MiB",
                MAX_PACKAGE_BYTES >> 20
            )));
        }
        Ok(())
    }

    /// The digest covers each file's path, a NUL, its executable bit and the SHA-256 of its bytes.
    fn add(&mut self, inner: &Path, mut contents: impl Read, executable: bool) -> Result<()> {
        let mode = if executable { 0o500 } else { 0o400 };
        let create = |to: &Path| {
            let path = to.join(inner);
            let open = || File::options().write(true).create_new(true).mode(mode).open(&path);
            open()
                .or_else(|_| fs::create_dir_all(path.parent().unwrap_or(to)).and_then(|()| open()))
        };
        let mut copy = self.to.map(create).transpose().doing("copy", inner)?;
        let mut hasher = Sha256::new();
        while let length @ 1.. = contents.read(&mut self.buffer).doing("read", inner)? {
            self.bytes += length as u64;
            self.check_size(0)?;
            hasher.update(&self.buffer[..length]);
            copy.iter_mut()
                .try_for_each(|copy| copy.write_all(&self.buffer[..length]))
                .doing("copy", inner)?;
        }
        self.hasher.update(
            [inner.as_os_str().as_encoded_bytes(), &[0, executable.into()], &hasher.finalize()]
                .concat(),
        );
        Ok(())
    }
}
