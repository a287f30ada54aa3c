//! Brings a source's bytes into a scratch folder, and says exactly which bytes they were.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use plugpen_manifest::{MANIFEST_FILES, PluginId, is_package};
use reqwest::Response;
use sha2::{Digest, Sha256};

use crate::archive::{self, Unpacked};
use crate::checksum;
use crate::error::{IoContext, Result, refuse};
use crate::github::GitHub;
use crate::http::{Body, Http, Request, shown};
use crate::oci::Registry;
use crate::source::Source;

/// Kiki stops at 100 MiB, but a subfolder comes with its whole repository.
const MAX_DOWNLOAD_MIB: u64 = 256;
const DOWNLOAD: &str = "download";

/// Fetches plugins and marketplaces. It costs nothing until it is first used.
#[derive(Clone, Default)]
pub struct Fetcher {
    /// Called as the bytes of a plugin arrive.
    pub progress: Option<Arc<dyn Fn(Download) + Send + Sync>>,
    pub(crate) http: Arc<Http>,
}

/// How far a download has come.
#[derive(Clone, Copy, Debug)]
pub struct Download {
    /// Bytes so far.
    pub received: u64,
    /// Bytes in all, if the server said.
    pub total: Option<u64>,
}

/// A plugin that is now on this machine.
#[derive(Debug)]
pub struct Fetched {
    /// A package's root folder, or a `.wasm` file whose stem names the plugin.
    pub path: PathBuf,
    /// Names exactly these bytes, by a full commit or an OCI digest, or together with `sha256`.
    pub pinned: Source,
    /// The identity of `pinned`.
    pub identity: String,
    /// Of the archive or component, when that is what pins it.
    pub sha256: Option<String>,
    /// What was left out.
    pub warnings: Vec<String>,
}

impl Fetcher {
    /// One that reports its downloads to `progress`.
    pub fn with_progress(progress: impl Fn(Download) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(progress)), ..Self::default() }
    }

    /// Writes only under `scratch`, an empty folder that the caller removes.
    ///
    /// Dropping the future stops it. A [`Source::Path`] is returned as it is.
    pub async fn fetch(
        &self,
        source: &Source,
        sha256: Option<&str>,
        scratch: &Path,
    ) -> Result<Fetched> {
        let expected = sha256.map(checksum::parse).transpose()?;
        let expected = expected.as_deref();
        if expected.is_some() && !source.is_file() {
            refuse!(
                "a checksum fits only an archive or a .wasm file, not {source}; leave it out, and \
                 pin GitHub by commit or a registry by digest"
            );
        }
        let file = scratch.join(DOWNLOAD);
        let (unpacked, pinned, sha256) = match source {
            Source::Path(path) => {
                let sha256 = path.is_file().then(|| read_checked(path, None, expected));
                (Unpacked::at(path.clone()), source.clone(), sha256.transpose()?)
            }
            Source::Archive(path) => {
                // Unpacked from a copy, so that the bytes cannot change after the check.
                let sha256 = read_checked(path, Some(&file), expected)?;
                let name = path.to_string_lossy();
                (open(scratch, &name, &name).await?, source.clone(), Some(sha256))
            }
            Source::Url(url, reach) => {
                let response = self.http.send(&Request::download(url.clone(), *reach)).await?;
                let sha256 = self.save(response, &file).await?;
                checksum::verify(&shown(url), &sha256, expected)?;
                let name = percent_decode_str(url.path()).decode_utf8_lossy();
                (open(scratch, &shown(url), &name).await?, source.clone(), Some(sha256))
            }
            Source::GitHub(repository) => {
                let pinned = repository.pin(&self.http).await?;
                (self.repository(&pinned, scratch).await?, Source::GitHub(pinned), None)
            }
            Source::Oci(artifact, reach) => {
                let mut registry = Registry::new(&self.http, artifact, *reach);
                let (pinned, layer) = registry.find_layer().await?;
                let sha256 = self.save(registry.blob(&layer).await?, &file).await?;
                checksum::verify(&format!("the layer of {artifact}"), &sha256, Some(&layer))?;
                let name = format!("{}.wasm", artifact.identity());
                let unpacked = open(scratch, &artifact.to_string(), &name).await?;
                (unpacked, Source::Oci(pinned, *reach), None)
            }
        };
        let Unpacked { path, warnings } = unpacked;
        Ok(Fetched { path, identity: pinned.identity(), pinned, sha256, warnings })
    }

    async fn repository(&self, pinned: &GitHub, scratch: &Path) -> Result<Unpacked> {
        let file = scratch.join(DOWNLOAD);
        self.save(self.http.send(&pinned.archive()).await?, &file).await?;
        let mut unpacked = archive::unpack(&file, scratch, &pinned.to_string()).await?;
        let top = only_folder(&unpacked.path).unwrap_or(unpacked.path);
        unpacked.path = top.join(pinned.folder()).components().collect();
        if !is_package(&unpacked.path) {
            refuse!(
                "{pinned} is not a plugin: it has no {}; name the folder that holds that file, as \
                 in /tree/BRANCH/FOLDER",
                MANIFEST_FILES[0]
            );
        }
        Ok(unpacked)
    }

    /// Returns the checksum of what it wrote.
    async fn save(&self, response: Response, path: &Path) -> Result<String> {
        let mut body = Body::new(response, MAX_DOWNLOAD_MIB)?;
        let mut file = File::create_new(path).doing("create", path)?;
        let mut hasher = Sha256::new();
        while let Some(piece) = body.next().await? {
            hasher.update(piece.as_ref());
            file.write_all(piece.as_ref()).doing("write", path)?;
            if let Some(progress) = &self.progress {
                progress(Download { received: body.received, total: body.total });
            }
        }
        Ok(hex::encode(hasher.finalize()))
    }
}

/// Returns a local file's checksum, and copies it on the way if asked.
fn read_checked(path: &Path, copy: Option<&Path>, expected: Option<&str>) -> Result<String> {
    let mut file = File::open(path).doing("read", path)?;
    if file.metadata().doing("read", path)?.len() > archive::MAX_PACKAGE_BYTES {
        refuse!(
            "{} is over the fixed limit of {} MiB",
            path.display(),
            archive::MAX_PACKAGE_BYTES >> 20
        );
    }
    let mut copy = copy.map(|copy| File::create_new(copy).doing("create", copy)).transpose()?;
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 64 << 10]);
    while let length @ 1.. = file.read(&mut buffer).doing("read", path)? {
        hasher.update(&buffer[..length]);
        if let Some(copy) = &mut copy {
            copy.write_all(&buffer[..length]).doing("copy", path)?;
        }
    }
    let actual = hex::encode(hasher.finalize());
    checksum::verify(&path.to_string_lossy(), &actual, expected)?;
    Ok(actual)
}

/// Finds the plugin in the download from `origin`. A bare component takes the stem of `name`.
async fn open(scratch: &Path, origin: &str, name: &str) -> Result<Unpacked> {
    let file = scratch.join(DOWNLOAD);
    if archive::signature(&file)? == *b"\0asm" {
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        let Some(id) = PluginId::nearest(&stem) else {
            refuse!("{origin} has no name for the plugin to take; download it and rename it");
        };
        let component = scratch.join(format!("{id}.wasm"));
        fs::rename(&file, &component).doing("create", &component)?;
        return Ok(Unpacked::at(component));
    }
    let Unpacked { path: top, warnings } = archive::unpack(&file, scratch, origin).await?;
    match [Some(top.clone()), only_folder(&top)].into_iter().flatten().find(|it| is_package(it)) {
        Some(path) => Ok(Unpacked { path, warnings }),
        None => refuse!(
            "{origin} is not a plugin: it has no {} at its top or in a single top folder",
            MANIFEST_FILES[0]
        ),
    }
}

/// Loose files beside it do not matter.
fn only_folder(top: &Path) -> Option<PathBuf> {
    let entries = fs::read_dir(top).ok()?.flatten();
    let mut folders = entries.map(|entry| entry.path()).filter(|path| path.is_dir());
    folders.next().filter(|_| folders.next().is_none())
}
