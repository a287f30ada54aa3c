//! A request to a session source, which an entry has registered or a user's script exports.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::life::{Launch, Supervisor};
use super::node::RUNNER;
use super::request::stop_of_subject;
use crate::call::Stop;
use crate::catalogue::Entry;
use crate::error::{Error, IoContext, Result};
use crate::host::Shared;
use crate::package::Digest;
use crate::proxy::Filter;
use crate::segments::Segments;

pub(super) const METHOD: &str = "source";
/// A bundle with all its libraries has a few MB.
const MAX_SCRIPT_BYTES: u64 = 64 << 20;
const LOG_BYTES: u64 = 1 << 20;

impl Shared {
    /// What the function `action` of the source that `input` names returns.
    pub(crate) async fn ask_source(
        &self,
        entry: &Entry,
        action: &str,
        input: Value,
    ) -> Result<Value, Stop> {
        let settings = entry.entry_settings()?;
        forgive_before(action, &entry.plugin.supervisor);
        let params = json!({"action": action, "input": input, "settings": settings.values});
        self.ask_entry(entry, METHOD, params, &settings, None).await
    }
}

/// A probe starts a conversation, which must not pay for the crashes of those before it.
fn forgive_before(action: &str, supervisor: &Supervisor) {
    if action == "probe" {
        supervisor.forgive();
    }
}

/// A module that the user has trusted for one command. Its process starts on first use.
pub(crate) struct Script {
    pub path: PathBuf,
    pub digest: Digest,
    supervisor: Supervisor,
}

impl Script {
    /// What Kiki calls the plugin and the source that run such a script.
    pub const NAMES: (&str, &str) = ("kiki-history", "custom");

    pub fn open(path: &Path) -> Result<Self> {
        let path = path.canonicalize().doing("open the script", path)?;
        Ok(Self { digest: digest_of(&path)?, path, supervisor: Supervisor::default() })
    }

    pub async fn ask(&self, host: &Shared, action: &str, input: Value) -> Result<Value, Stop> {
        forgive_before(action, &self.supervisor);
        let settings = json!({"customScript": self.path.to_string_lossy()});
        let params = json!({"action": action, "input": input, "settings": settings});
        let asking = async {
            let run = self.supervisor.run_as(host, || self.launch(host)).await?;
            run.request(host, METHOD, params, None).await
        };
        asking.await.map_err(|fault| stop_of_subject(&self.path.to_string_lossy(), fault))
    }

    fn launch(&self, host: &Shared) -> Result<Launch> {
        if digest_of(&self.path)? != self.digest {
            return Err(Error::Invalid("it has changed meanwhile; run the command again".into()));
        }
        let node = host.node()?;
        let mut command = RUNNER.command(&host.home, &node)?;
        command.arg(&self.path).arg(Self::NAMES.1);
        command.current_dir(self.path.parent().unwrap_or(&self.path));
        let log = Segments::new(host.home.history().join("script"), "log", LOG_BYTES);
        Ok(Launch {
            command,
            node,
            filter: Filter::new("script", log),
            package: None,
            is_app: false,
        })
    }
}

fn digest_of(path: &Path) -> Result<Digest> {
    let file = path.metadata().doing("read", path)?;
    if !file.is_file() || file.len() > MAX_SCRIPT_BYTES {
        return Err(Error::Invalid(format!(
            "{} is not a script; name an ES module of at most {} MiB",
            path.display(),
            MAX_SCRIPT_BYTES >> 20
        )));
    }
    Ok(Digest::of(&std::fs::read(path).doing("read", path)?))
}
