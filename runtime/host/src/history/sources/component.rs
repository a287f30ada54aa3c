//! A source in a plugin's component. It has one instance at a time, which sees only the chosen
//! folder, and each instance has one audit record.

mod answers;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use plugpen_history::{Discovery, Page, Probe, Wanted};
use plugpen_manifest::text;
use plugpen_sandbox::source::Source as Guest;
use plugpen_sandbox::{Capabilities, Failure, Journal};
use tokio::sync::{Mutex, OwnedSemaphorePermit};

use super::{Answer, Backend, Fault};
use crate::Host;
use crate::call::{Grantee, Receipt, Status, Stop};
use crate::catalogue::Entry;
use crate::error::{Error, Result};
use crate::host::Workspace;

/// A panic's message fits, and `--all` holds one of these for each conversation that fails.
const MAX_CAUSE_BYTES: usize = 2 << 10;
const MOST_REFUSALS_SHOWN: usize = 3;

struct Component {
    opened: Arc<Opened>,
    /// Taken for the length of a step, so one that is cancelled leaves nothing behind.
    instance: Mutex<Option<Instance>>,
}

struct Opened {
    host: Host,
    entry: Entry,
    id: String,
    format_version: String,
    folder: String,
    capabilities: Arc<Capabilities>,
}

/// It writes its audit record when it is dropped.
struct Instance {
    guest: Guest,
    opened: Arc<Opened>,
    journal: Arc<Journal>,
    started: Instant,
    status: Status,
    /// Its place in the engine's pool.
    _turn: OwnedSemaphorePermit,
}

pub(super) fn open(host: &Host, entry: &Entry, id: &str, home: &Path) -> Result<Arc<dyn Backend>> {
    let refuse = |why: &str| {
        let (plugin, home) = (&entry.record.id, home.display());
        Error::Invalid(format!(
            "{plugin} may not read {home}: {why}; put the files in a folder of their own, and name that"
        ))
    };
    let mut user_home = host.0.user_home.iter().flat_map(|path| path.canonicalize());
    if Workspace::is_too_wide(home) || user_home.any(|path| path.starts_with(home)) {
        return Err(refuse("it is your home or above it"));
    }
    let folder = home.to_str().ok_or_else(|| refuse("its path is not UTF-8"))?;
    let capabilities = Arc::new(entry.source_capabilities(&host.0, home)?);
    capabilities.files.admits(&Guest::grant(folder)).map_err(|why| refuse(&why.to_string()))?;
    let definition = entry.plugin.extension()?.session_sources.iter().find(|it| &*it.id == id);
    let definition =
        definition.ok_or_else(|| Error::NotFound(format!("there is no source {id:?}")))?;
    // Nothing runs that could not be recorded.
    host.0.audit.prepare()?;
    let opened = Opened {
        host: host.clone(),
        entry: entry.detached(),
        id: id.into(),
        format_version: definition.format_version.to_string(),
        folder: folder.into(),
        capabilities,
    };
    Ok(Arc::new(Component { opened: opened.into(), instance: Mutex::default() }))
}

impl Backend for Component {
    fn discover<'a>(&'a self, cursor: Option<&'a str>) -> Answer<'a, Discovery> {
        self.step(cursor, |guest, cursor| {
            Box::pin(async move { guest.discover(*cursor).await.map(answers::discovery) })
        })
    }

    fn probe<'a>(&'a self, wanted: Wanted<'a>) -> Answer<'a, Probe> {
        self.step((wanted, &*self.opened), |guest, (wanted, opened)| {
            Box::pin(async move {
                let outline = guest.probe(wanted.external_id, answers::mode(wanted.mode)).await?;
                Ok(answers::probe(outline, &opened.folder, &opened.format_version))
            })
        })
    }

    fn parse<'a>(
        &'a self,
        wanted: Wanted<'a>,
        revision: &'a str,
        cursor: Option<&'a str>,
    ) -> Answer<'a, Page> {
        self.step((wanted, revision, cursor), |guest, (wanted, revision, cursor)| {
            Box::pin(async move {
                let mode = answers::mode(wanted.mode);
                guest.parse(wanted.external_id, mode, revision, *cursor).await.map(answers::page)
            })
        })
    }
}

type Ask<I, T> = for<'s> fn(&'s mut Guest, &'s I) -> BoxFuture<'s, Result<T, Failure>>;

impl Component {
    fn step<'a, I: Send + Sync + 'a, T: Send + 'a>(
        &'a self,
        input: I,
        ask: Ask<I, T>,
    ) -> Answer<'a, T> {
        Box::pin(async move {
            let mut slot = self.instance.lock().await;
            let mut instance = match slot.take() {
                Some(instance) => instance,
                None => self.start().await.map_err(|error| Fault::Refused(error.to_string()))?,
            };
            let refused_before = instance.journal.refusals().len();
            let status = std::mem::replace(&mut instance.status, Status::Cancelled);
            let (status, answer) = match ask(&mut instance.guest, &input).await {
                Ok(answer) => (status, Ok(answer)),
                Err(failure) => {
                    let Stop(status, cause) = failure.into();
                    (status, Err(instance.explain(&cause, refused_before)))
                }
            };
            instance.status = status;
            *slot = matches!(status, Status::Ok | Status::Error).then_some(instance);
            answer
        })
    }

    async fn start(&self) -> Result<Instance> {
        let Opened { host, entry, id, folder, capabilities, .. } = &*self.opened;
        let program = entry.plugin.program(&host.0).await?;
        let turn = host.0.running.clone().acquire_owned().await;
        let journal = Arc::<Journal>::default();
        Ok(Instance {
            _turn: turn.map_err(|error| Error::Invalid(error.to_string()))?,
            guest: Guest::new(program, capabilities.clone(), journal.clone(), id, folder),
            opened: self.opened.clone(),
            journal,
            started: Instant::now(),
            status: Status::Ok,
        })
    }
}

impl Instance {
    fn explain(&self, cause: &str, refused_before: usize) -> Fault {
        let mut cause = text::head(cause, MAX_CAUSE_BYTES).to_owned();
        text::strip_tags(&mut cause);
        let refusals = self.journal.refusals().into_iter().skip(refused_before);
        cause.extend(refusals.take(MOST_REFUSALS_SHOWN).map(|refusal| format!("; {refusal}")));
        Fault::Refused(cause)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        let Opened { host, entry, id, capabilities, .. } = &*self.opened;
        let label = format!("source:{id}");
        let mut receipt = Receipt::new(&host.0, entry, &label);
        (receipt.journal, receipt.started) = (self.journal.clone(), self.started);
        (receipt.capabilities, receipt.grantee) = (Some(capabilities.clone()), Grantee::Source);
        receipt.close(self.status, Vec::new());
    }
}
