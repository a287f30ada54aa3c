//! Says what an import would keep and lose, and stores nothing.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use plugpen_history::{Loss, Mode, Role, Wanted};
use schemars::JsonSchema;
use serde::Serialize;

use super::checked::{Checked, Halt};
use super::reading::Reading;
use super::sources::Source;
use super::store::Store;
use crate::error::{Error, Result};

/// A built-in reader gets through a few GB in this time.
const READING_TIME: Duration = Duration::from_secs(10);

/// What importing a conversation would do.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ImportPreview")]
pub struct Preview {
    /// What names it to its source.
    pub external_id: String,
    /// Its name for people.
    pub title: String,
    /// What it would become.
    pub mode: Mode,
    /// The workspace that a session would belong to.
    pub workspace: Option<PathBuf>,
    /// An import can be held to it.
    pub revision: String,
    /// How many messages of each role are kept.
    pub kept: BTreeMap<Role, u64>,
    /// Their size.
    pub text_bytes: u64,
    /// What is not kept.
    pub losses: Vec<Loss>,
    /// Whether all of it was read. If not, the counts are of `bytes_read` only.
    pub complete: bool,
    /// How much of the source was read.
    pub bytes_read: u64,
    /// Its size, or 0 if the source does not know.
    pub total_bytes: u64,
    /// The id under which this very revision is stored already.
    pub reuses: Option<String>,
}

impl Source {
    /// Reads the conversation at `path` as an import would.
    pub async fn preview(&self, path: &str, mode: Mode) -> Result<Preview> {
        let typed = path.to_owned();
        let preview = self.on_thread(move |checked| preview(checked, &typed, mode)).await?;
        preview.map_err(|halt| Error::Invalid(format!("{path}: {halt}")))
    }
}

fn preview(checked: &Checked, typed: &str, mode: Mode) -> Result<Preview, Halt> {
    let (source, began) = (&checked.source, Instant::now());
    let external_id = source.backend.name(typed)?;
    let mut reading = Reading::begin(checked, Wanted { external_id: &external_id, mode })?;
    while reading.tally.pages == 0 || !reading.is_done() && began.elapsed() < READING_TIME {
        reading.next()?;
    }
    if reading.is_done() {
        reading.finish()?;
    }
    let (identity, probe) = (source.identity(&reading), &reading.probe);
    let store = Store::existing(&source.host.0.home)?;
    let stored = store.map(|store| store.finished(&identity, &probe.revision)).transpose()?;
    Ok(Preview {
        external_id: external_id.clone(),
        title: probe.title.clone(),
        mode,
        workspace: source.workspace(mode),
        revision: probe.revision.clone(),
        kept: reading.tally.kept.clone(),
        text_bytes: reading.tally.text_bytes,
        losses: reading.losses(),
        complete: reading.is_done(),
        bytes_read: reading.tally.bytes_read,
        total_bytes: probe.total_bytes,
        reuses: stored.flatten().map(|conversation| conversation.id),
    })
}
