//! Compiled components. They are native code, so only what this home wrote is ever loaded.
//!
//! An entry is named by its component and engine. Beside it is a seal: a keyed hash of that name
//! and the code. An entry that fails any check is compiled again, so losing one loses nothing.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use plugpen_sandbox::{Engine, Exports, Program};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::compiler;
use crate::error::{Error, IoContext, Result};
use crate::home::{self, Home};
use crate::host::Shared;
use crate::package::Digest;
use crate::stored::{self, Version};

/// Interpreters with their libraries are 10 to 50 MiB.
const MAX_COMPONENT_BYTES: u64 = 128 << 20;

#[derive(Serialize, Deserialize)]
struct Seal {
    version: Version,
    hash: String,
    /// Only an install needs these parsed.
    exports: Box<RawValue>,
}

struct Entry<'a> {
    home: &'a Home,
    code: PathBuf,
}

/// Reads a component, unless it is too large to compile.
pub(crate) fn read_component(path: &Path) -> Result<Vec<u8>> {
    check_component_size(path)?;
    fs::read(path).doing("read", path)
}

pub(crate) fn check_component_size(path: &Path) -> Result<()> {
    if fs::metadata(path).doing("read", path)?.len() > MAX_COMPONENT_BYTES {
        let name = path.file_name().unwrap_or_default().display();
        return Err(Error::Invalid(format!(
            "{name} is over the fixed limit of {} MiB for a component",
            MAX_COMPONENT_BYTES >> 20
        )));
    }
    Ok(())
}

impl Shared {
    /// What the component at `path` exports. It is compiled unless it has been before.
    pub async fn examine(&self, digest: &Digest, path: &Path) -> Result<Exports> {
        let seal = self.compiled(digest, path).await?.1;
        serde_json::from_str(seal.exports.get()).map_err(|error| Error::Invalid(error.to_string()))
    }

    /// Loads the component at `path`, which must have `digest`.
    #[expect(unsafe_code, reason = "the seal is what makes loading native code sound")]
    pub async fn load(&self, digest: &Digest, path: &Path) -> Result<Program> {
        let engine = self.engine()?;
        // SAFETY: each time, the file has just matched its seal. Only its owner can write to it or
        // its folder, and plugpen replaces entries by renaming, never in place.
        let load = |entry: &Entry| unsafe { engine.load(&entry.code) };
        let (entry, _) = self.compiled(digest, path).await?;
        if let Ok(program) = load(&entry) {
            return Ok(program);
        }
        // It was made by another Wasmtime, or for another processor.
        fs::remove_file(entry.seal_path()).ok();
        load(&self.compiled(digest, path).await?.0)
            .map_err(|error| Error::Invalid(error.to_string()))
    }

    async fn compiled(&self, digest: &Digest, path: &Path) -> Result<(Entry<'_>, Seal)> {
        let entry = Entry::new(&self.home, digest);
        if let Some(seal) = entry.verify() {
            return Ok((entry, seal));
        }
        let component = read_component(path)?;
        if Digest::of(&component) != *digest {
            return Err(Error::Invalid(format!(
                "{} has changed since it was installed; install the plugin again",
                path.display()
            )));
        }
        let (code, exports) = compiler::compile(component, self.compiler.as_deref(), &self.config)
            .await
            .map_err(Error::Invalid)?;
        let seal = entry.store(&code, &exports)?;
        Ok((entry, seal))
    }
}

impl<'a> Entry<'a> {
    fn new(home: &'a Home, digest: &Digest) -> Self {
        Self { home, code: home.cache().join(format!("{digest}-{}.cwasm", Engine::fingerprint())) }
    }

    fn seal_path(&self) -> PathBuf {
        self.code.with_extension("json")
    }

    fn hash(&self, key: &[u8; 32], exports: &RawValue, code: impl Read) -> Option<blake3::Hash> {
        let mut hasher = blake3::Hasher::new_keyed(key);
        // The code goes first, as the hash is fastest on input that starts at a chunk's edge.
        hasher.update_reader(code).ok()?;
        let length = hasher.count();
        hasher.update(self.code.file_name()?.as_encoded_bytes()).update(exports.get().as_bytes());
        Some(hasher.update(&length.to_le_bytes()).finalize())
    }

    fn verify(&self) -> Option<Seal> {
        open_private(&self.home.cache())?;
        let seal: Seal = stored::read(&self.seal_path()).ok()??;
        let actual = self.hash(&self.key()?, &seal.exports, open_private(&self.code)?)?;
        (actual == blake3::Hash::from_hex(&seal.hash).ok()?).then_some(seal)
    }

    fn key(&self) -> Option<[u8; 32]> {
        let mut key = [0; 32];
        open_private(&self.home.cache_key())?.read_exact(&mut key).ok()?;
        Some(key)
    }

    fn store(&self, code: &[u8], exports: &Exports) -> Result<Seal> {
        let _lock = self.home.lock()?;
        let folder = self.home.cache();
        home::create_private_folder(&folder)?;
        fs::set_permissions(&folder, Permissions::from_mode(0o700)).doing("protect", &folder)?;
        if self.key().is_none() {
            stored::write_bytes(&self.home.cache_key(), &home::random::<32>())?;
        }
        let exports = serde_json::value::to_raw_value(exports).doing("write", &folder)?;
        let hash =
            self.key().and_then(|key| self.hash(&key, &exports, code)).map(|hash| hash.to_string());
        stored::write_bytes(&self.code, code)?;
        let seal =
            serde_json::to_vec(&Seal { version: Version, hash: hash.unwrap_or_default(), exports });
        stored::write_bytes(&self.seal_path(), &seal.doing("write", &folder)?)?;
        self.verify().ok_or_else(|| {
            Error::Invalid(format!(
                "{} must belong to you and be closed to others; move PLUGPEN_HOME to such a folder",
                folder.display()
            ))
        })
    }
}

/// Opens `path` only if it is this user's and closed to everyone else.
fn open_private(path: &Path) -> Option<File> {
    let file = File::open(path).ok()?;
    let metadata = file.metadata().ok()?;
    (metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o077 == 0)
        .then_some(file)
}
