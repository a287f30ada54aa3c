//! Text that waits for an event on which the agent shows it to the model, kept for each session.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use plugpen_manifest::text;
use serde::{Deserialize, Serialize};

use crate::Client;
use crate::error::{IoContext, Result};
use crate::home::create_private_folder;
use crate::host::Shared;
use crate::package::Digest;
use crate::stored::Stamp;
use crate::stored::Version;

/// Four times the budget for system prompts. The oldest text goes first.
const MAX_WAITING_BYTES: usize = 256 << 10;
const MAX_SESSIONS: usize = 512;
const MAX_AGE: Duration = Duration::from_secs(7 * 24 * 3600);
/// Past this, Claude Code and Codex show only a preview. The first counts characters, the second bytes.
const MAX_SHOWN: usize = 10_000;
const CONTINUED: &str = "\n[continued later]";
const REPLACES: &str = "This replaces the plugins' earlier instructions.";
const WITHDRAWN: &str = "The plugins' earlier instructions no longer apply.";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Backlog {
    version: Version,
    /// The start-up text that the model has, or is getting.
    start_up: Option<Digest>,
    /// The plugins as they were when that text was last made.
    pub checked: Option<Stamp>,
    /// What the latest event added comes first.
    waiting: Vec<Waiting>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Waiting {
    text: String,
    is_start_up: bool,
}

impl Backlog {
    /// Applies `change` under a lock, as hooks run at once. Only with `create` is there a file for
    /// a session that has none.
    pub fn update<T>(
        host: &Shared,
        create: bool,
        change: impl FnOnce(&mut Self) -> T,
    ) -> Result<T> {
        let folder = host.home.hook_state();
        let path = folder
            .join(format!("{}.json", &Digest::of(host.session.id().as_bytes()).as_str()[..32]));
        let open =
            |create| File::options().read(true).write(true).create(create).mode(0o600).open(&path);
        let mut file = match open(false) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                if !create {
                    return Ok(change(&mut Self::default()));
                }
                create_private_folder(&folder)?;
                remove_old(&folder);
                open(true)
            }
            opened => opened,
        }
        .doing("open", &path)?;
        let mut bytes = Vec::new();
        file.lock().and_then(|()| file.read_to_end(&mut bytes)).doing("read", &path)?;
        // A damaged one costs only a repeat of the start-up text.
        let before: Self = serde_json::from_slice(&bytes).unwrap_or_default();
        let mut backlog = before.clone();
        if !backlog.waiting.is_empty() && age(file.metadata()) > MAX_AGE {
            backlog.forget();
        }
        let result = change(&mut backlog);
        let mut room = MAX_WAITING_BYTES;
        backlog.waiting.retain_mut(|Waiting { text, is_start_up }| {
            if !*is_start_up {
                text.truncate(text::head(text, room).len());
                room -= text.len();
            }
            !text.is_empty()
        });
        if backlog != before {
            let bytes = serde_json::to_vec(&backlog).doing("write", &path)?;
            file.write_all_at(&bytes, 0)
                .and_then(|()| file.set_len(bytes.len() as u64))
                .doing("write", &path)?;
        }
        Ok(result)
    }

    /// For a conversation that starts afresh.
    pub fn forget(&mut self) {
        *self = Self::default();
    }

    /// For one that has been compacted.
    pub fn forget_start_up(&mut self) {
        (self.start_up, self.checked) = (None, None);
        self.waiting.retain(|waiting| !waiting.is_start_up);
    }

    /// Adds `text` unless the model has it.
    pub fn offer_start_up(&mut self, text: &str, records: Stamp) {
        let digest = (!text.is_empty()).then(|| Digest::of(text.as_bytes()));
        if digest != self.start_up {
            let text = match (&self.start_up, text) {
                (None, _) => text.to_owned(),
                (_, "") => WITHDRAWN.to_owned(),
                _ => format!("{REPLACES}\n\n{text}"),
            };
            self.forget_start_up();
            self.waiting.insert(0, Waiting { text, is_start_up: true });
        }
        (self.start_up, self.checked) = (digest, Some(records));
    }

    pub fn add(&mut self, texts: &[String]) {
        self.waiting.retain(|waiting| !texts.contains(&waiting.text));
        let fresh = texts.iter().map(|text| Waiting { text: text.clone(), is_start_up: false });
        self.waiting.splice(..0, fresh);
    }

    /// As much as the agent shows at once.
    pub fn take(&mut self, client: Client) -> Option<String> {
        let size_of = |c: char| match client {
            Client::Claude => c.len_utf16(),
            Client::Codex => c.len_utf8(),
            _ => 0,
        };
        let (mut room, mut parts) = (MAX_SHOWN - CONTINUED.len(), Vec::new());
        self.waiting.retain_mut(|Waiting { text, .. }| {
            let size = text.chars().map(size_of).sum::<usize>() + 2 * size_of('\n');
            if size <= room {
                room -= size;
                parts.push(std::mem::take(text));
                return false;
            }
            // Only what could never go whole is split, and not into crumbs.
            if size > MAX_SHOWN - CONTINUED.len() && room > MAX_SHOWN / 10 {
                let mut used = 2;
                let end = text.find(|c| {
                    used += size_of(c);
                    used > room
                });
                let end = end.unwrap_or(text.len());
                let end =
                    text[..end].rfind('\n').filter(|line_end| *line_end > end / 2).unwrap_or(end);
                parts.push(format!("{}{CONTINUED}", &text[..end]));
                *text = text[end..].trim_start_matches('\n').to_owned();
                room = 0;
            }
            true
        });
        (!parts.is_empty()).then(|| parts.join("\n\n"))
    }
}

fn age(file: io::Result<fs::Metadata>) -> Duration {
    file.ok().and_then(|file| file.modified().ok()?.elapsed().ok()).unwrap_or_default()
}

/// Sessions end without telling us.
fn remove_old(folder: &Path) {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = files.map(|file| (age(file.metadata()), file.path())).collect();
    files.sort_unstable();
    for (newer, (age, path)) in files.iter().enumerate() {
        if newer >= MAX_SESSIONS || *age > MAX_AGE {
            // Another hook may have removed it first.
            fs::remove_file(path).ok();
        }
    }
}
