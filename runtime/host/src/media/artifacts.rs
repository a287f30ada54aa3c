//! Copies what a provider has staged to where its session's files are kept.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use plugpen_manifest::text;
use plugpen_sandbox::STAGING_PATH;
use serde_json::Value;

use super::job::Record;
use super::outcome::Offered;
use super::{Artifact, Job, request};
use crate::error::{IoContext, Result};
use crate::home::{Home, create_private_folder};
use crate::stored::{self, Stamp, TEMPORARY_PREFIX};

const MAX_ARTIFACTS: usize = 64;
/// Of all the artifacts of one job. An hour of video fits.
const MAX_BYTES: u64 = 16 << 30;

/// An artifact that may be saved.
struct Admitted {
    offered: Offered,
    /// Within the staging folder.
    original: PathBuf,
    file: File,
    stamp: Stamp,
    bytes: u64,
    /// Among the job's artifacts.
    index: usize,
}

impl Record {
    /// Returns why each that was not saved was refused.
    pub fn save_artifacts(&mut self, home: &Home, offers: &[Value]) -> Result<Vec<String>> {
        let mut refused = Vec::new();
        for offer in offers.iter().take(MAX_ARTIFACTS + 1) {
            match self.admit(&home.staging(&self.job.job_id), offer) {
                Ok(admitted) => self.save(home, admitted)?,
                Err(problem) => {
                    let name = text::head(offer["name"].as_str().unwrap_or_default(), 100);
                    refused.push(format!("the artifact {name:?} was refused, as it {problem}"));
                }
            }
        }
        Ok(refused)
    }

    /// No answer tells whether a file outside the folder exists.
    fn admit(&self, staging: &Path, offer: &Value) -> Result<Admitted, String> {
        const OUTSIDE: &str = "is not a file in the job's staging folder";
        let offered: Offered = request::read(offer).map_err(|it| format!("is malformed: {it}"))?;
        let given = staging.join(offered.path.strip_prefix(STAGING_PATH).unwrap_or(&offered.path));
        let (path, staging) =
            given.canonicalize().ok().zip(staging.canonicalize().ok()).ok_or(OUTSIDE)?;
        let original = path.strip_prefix(staging).or(Err(OUTSIDE))?.to_owned();
        let (file, metadata) = stored::open_regular(&path).or(Err(OUTSIDE))?;
        let bytes = metadata.len();
        let known = self.originals.iter().position(|(known, _)| *known == original);
        let index = known.unwrap_or(self.originals.len());
        let others = self.job.artifacts.iter().enumerate().filter(|(other, _)| *other != index);
        if bytes == 0 {
            Err("is empty".into())
        } else if index >= MAX_ARTIFACTS
            || bytes + others.map(|(_, it)| it.bytes).sum::<u64>() > MAX_BYTES
        {
            Err(format!(
                "passes a job's limit of {MAX_ARTIFACTS} files and {} GiB",
                MAX_BYTES >> 30
            ))
        } else {
            Ok(Admitted { offered, original, file, stamp: metadata.into(), bytes, index })
        }
    }

    /// A poll may offer a file again, which is copied again only if it has changed.
    fn save(&mut self, home: &Home, admitted: Admitted) -> Result<()> {
        let Admitted { offered, original, file, stamp, bytes, index } = admitted;
        let Offered { name, mime, kind, role, complete, metadata, .. } = offered;
        let Job { job_id, owner_session_id, artifacts, .. } = &mut self.job;
        let file_id = match artifacts.get(index) {
            Some(known) => known.file_id.clone(),
            None => format!("{job_id}{index:02}.{}", stored::plain_extension(&name)),
        };
        if self.originals.get(index).is_none_or(|(_, known)| *known != stamp) {
            let folder = home.artifacts(owner_session_id);
            create_private_folder(&folder)?;
            copy(file.take(bytes), &folder, &file_id).doing("write", &folder.join(&file_id))?;
        }
        let [name, mime, kind, role] = [&*name, &*mime, &*kind, &*role].map(String::from);
        let id = format!("{job_id}-{index}");
        let artifact = Artifact {
            id,
            file_id,
            bytes,
            saved_to: None,
            name,
            mime,
            kind,
            role,
            complete,
            metadata,
        };
        put(artifacts, index, artifact);
        put(&mut self.originals, index, (original, stamp));
        Ok(())
    }
}

fn put<T>(list: &mut Vec<T>, index: usize, item: T) {
    match list.get_mut(index) {
        Some(known) => *known = item,
        None => list.push(item),
    }
}

/// The kernel moves the bytes, so no size costs memory.
fn copy(mut from: io::Take<File>, folder: &Path, name: &str) -> io::Result<()> {
    let mut copy = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempfile_in(folder)?;
    io::copy(&mut from, copy.as_file_mut())?;
    copy.as_file().sync_all()?;
    copy.persist(folder.join(name))?;
    File::open(folder)?.sync_all()
}

impl Job {
    /// Says where each file is.
    pub(super) fn located(mut self, home: &Home) -> Self {
        let folder = home.artifacts(&self.owner_session_id);
        self.artifacts.iter_mut().for_each(|it| it.saved_to = Some(folder.join(&it.file_id)));
        self
    }

    /// What is left behind takes only room.
    pub(super) fn clear_staging(&self, home: &Home) {
        fs::remove_dir_all(home.staging(&self.job_id)).ok();
    }

    pub(super) fn remove_files(&self, home: &Home) -> Result<()> {
        self.clear_staging(home);
        let folder = home.artifacts(&self.owner_session_id);
        self.artifacts.iter().try_for_each(|it| stored::remove(&folder.join(&it.file_id)))
    }
}
