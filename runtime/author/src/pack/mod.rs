//! Makes the archive that users install. The same files always give the same bytes.

mod rules;
mod select;

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use plugpen_host::{Host, Preview};
use plugpen_manifest::{Diagnostic, Metadata, Severity};
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

pub(crate) use self::rules::IGNORE_FILE;
use self::select::Selection;
use crate::{Project, kit};

/// What packing made.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Packed {
    /// The archive.
    pub archive: PathBuf,
    /// Its checksum, which is also in a file beside it.
    pub sha256: String,
    /// What it holds.
    pub files: Vec<PathBuf>,
    /// The files and folders that it does not hold, apart from those that tools make.
    pub left_out: Vec<PathBuf>,
    /// For the `plugins` of a marketplace that is in the archive's folder.
    pub marketplace_entry: Value,
    /// What in the plugin has no effect, and its secret files and links that were left out.
    pub diagnostics: Vec<Diagnostic>,
}

impl Project {
    /// Packs the plugin as it is into `output`, after making sure that the archive installs whole.
    pub async fn pack(&self, host: &Host, output: &Path) -> Result<Packed> {
        let whole = host.preview(&*self.folder.to_string_lossy()).await?;
        let name = archive_name(&whole.metadata)?;
        let Selection { files, left_out } = self.select(&whole)?;

        let cannot = || format!("cannot write to {}", output.display());
        fs::create_dir_all(output).with_context(cannot)?;
        let output = output.canonicalize().with_context(cannot)?;
        let mut unfinished = tempfile::Builder::new();
        unfinished.prefix(".").suffix(".zip").permissions(Permissions::from_mode(0o666));
        let unfinished = unfinished.tempfile_in(&output).with_context(cannot)?;
        write_archive(&whole.files(), &files, unfinished.as_file()).with_context(cannot)?;

        let packed = host.preview(&*unfinished.path().to_string_lossy()).await;
        let fix = format!("to keep a file that is left out, list it as `!PATH` in {IGNORE_FILE}");
        let packed = packed.with_context(|| format!("the archive would not install; {fix}"))?;
        let kept = parts(&packed);
        if let Some(lost) = parts(&whole).iter().find(|part| !kept.contains(part)) {
            bail!("the archive would lack {lost}; {fix}");
        }
        let lacked = missing_files(&whole);
        if let Some(lost) = missing_files(&packed).iter().find(|it| !lacked.contains(it)) {
            bail!("the archive would not work. {lost}; {fix}");
        }

        let sha256 = hex::encode(Sha256::digest(fs::read(unfinished.path())?));
        let archive = output.join(&name);
        unfinished.persist(&archive).with_context(cannot)?;
        kit::write(&output.join(format!("{name}.sha256")), format!("{sha256}  {name}\n"))?;
        let marketplace_entry = marketplace_entry(&whole.metadata, &name, &sha256);
        let mut diagnostics = whole.diagnostics;
        diagnostics.extend(
            lacked.into_iter().map(|message| Diagnostic { severity: Severity::Warn, message }),
        );
        Ok(Packed { archive, sha256, files, left_out, marketplace_entry, diagnostics })
    }
}

fn archive_name(Metadata { id, version, .. }: &Metadata) -> Result<String> {
    let version = version.as_deref();
    let version = version
        .context("the plugin has no version; add \"version\": \"0.1.0\" to its kimi.plugin.json")?;
    ensure!(
        version.chars().all(|c| c.is_ascii_alphanumeric() || ".-+_".contains(c)),
        "the version {version:?} cannot be part of a file's name; write one such as \"1.2.0\""
    );
    Ok(format!("{id}-{version}.zip"))
}

/// Of a file's times, owner and mode, it keeps only whether it may be run.
fn write_archive(root: &Path, files: &[PathBuf], archive: &File) -> Result<()> {
    let mut zip = ZipWriter::new(io::BufWriter::new(archive));
    for inner in files {
        let mut file = File::open(root.join(inner))?;
        let is_executable = file.metadata()?.permissions().mode() & 0o100 != 0;
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .last_modified_time(zip::DateTime::DEFAULT)
            .unix_permissions(if is_executable { 0o755 } else { 0o644 });
        let name = inner.to_str().with_context(|| format!("{inner:?} needs a UTF-8 name"))?;
        zip.start_file(name, options)?;
        io::copy(&mut file, &mut zip)?;
    }
    Ok(io::Write::flush(&mut zip.finish()?)?)
}

fn parts(preview: &Preview) -> Vec<String> {
    let parts = preview.contributions.iter();
    parts.map(|part| format!("{:?} of its {}", part.name, part.kind.plural())).collect()
}

/// What its commands run and its scripts import, and it does not hold.
fn missing_files(preview: &Preview) -> Vec<String> {
    let rules = ["program-not-in-package", "js-unfollowed-import"];
    let findings = preview.findings.iter().filter(|finding| rules.contains(&finding.rule.id));
    findings.map(|finding| finding.message.to_string()).collect()
}

fn marketplace_entry(metadata: &Metadata, name: &str, sha256: &str) -> Value {
    let Metadata { id, version, description, homepage, keywords, .. } = metadata;
    let mut entry = json!({
        "id": id,
        "version": version,
        "description": description,
        "homepage": homepage,
        "keywords": Some(keywords).filter(|words| !words.is_empty()),
        "source": format!("./{name}"),
        "sha256": sha256,
    });
    entry.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
    entry
}
