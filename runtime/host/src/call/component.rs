//! Runs a tool or a hook of a plugin's component, within the limits on time and on calls at once.

mod hook;
mod new_folders;
mod outbox;

use std::sync::Arc;
use std::time::{Duration, Instant};

use plugpen_manifest::Limit;
use plugpen_sandbox::{Call, Capabilities, Content, Failure, Program, ProgressSink};
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use self::new_folders::NewFolders;
use super::{Receipt, Stop, files};
use crate::catalogue::Entry;
use crate::host::Shared;

/// A place among the plugin's running calls, and one among everyone's.
type Turns = (OwnedSemaphorePermit, OwnedSemaphorePermit);

impl Shared {
    pub(super) async fn run(
        &self,
        entry: &Entry,
        index: usize,
        arguments: Value,
        progress: Option<ProgressSink>,
        receipt: &mut Receipt<'_>,
    ) -> Result<Vec<Content>, Stop> {
        let (plugin, tool) = (&entry.plugin, &entry.plugin.tools()[index]);
        let (admitted, own_turn) = self.admit(entry, Duration::MAX, receipt).await?;
        let Admitted { capabilities, patience, .. } = &admitted;
        let checked = plugin.checker(index).check(arguments, own_turn, *patience).await;
        let (mut arguments, own_turn) = checked.ok_or_else(|| out_of_time(capabilities))??;
        let file_arguments = files::admit(
            tool,
            &mut arguments,
            &capabilities.files,
            &self.workspace,
            &receipt.journal,
        )?;
        receipt.file_arguments.clone_from(&file_arguments);
        let media_request = self.admit_media(entry, tool, &arguments, receipt)?;
        let (program, call, turns) = self.start(entry, admitted, own_turn, receipt).await?;
        let media = self.media_desk(entry, &call.capabilities, media_request);
        let outbox = self.outbox(entry, &call.capabilities);
        let call = Call { file_arguments, progress, outbox, media, ..call };
        let folders = NewFolders::create(tool, &arguments)?;
        let content =
            program.call(tool.name.to_string(), arguments, call, (turns, folders.clone())).await?;
        folders.inspect(|folders| folders.keep());
        Ok(content)
    }

    /// Works out what the plugin may do, and waits for a turn among its own calls.
    async fn admit(
        &self,
        entry: &Entry,
        longest: Duration,
        receipt: &mut Receipt<'_>,
    ) -> Result<(Admitted, OwnedSemaphorePermit), Stop> {
        let capabilities = entry.capabilities(self)?;
        receipt.capabilities = Some(capabilities.clone());
        let timeout = Duration::from_secs(capabilities.limits.get(Limit::Timeout).into());
        let timeout = timeout.min(longest);
        let patience = receipt.started + timeout;
        let own_turn = turn(&entry.plugin.running, patience).await?;
        Ok((Admitted { capabilities, timeout, patience }, own_turn))
    }

    /// Loads the component, and waits for a turn among all calls.
    async fn start(
        &self,
        entry: &Entry,
        Admitted { capabilities, timeout, patience }: Admitted,
        own_turn: OwnedSemaphorePermit,
        receipt: &Receipt<'_>,
    ) -> Result<(Arc<Program>, Call, Turns), Stop> {
        // Compiling has a limit of its own.
        let left = patience.saturating_duration_since(Instant::now());
        let program = entry.plugin.program(self).await?;
        let turns = (own_turn, turn(&self.running, Instant::now() + left).await?);
        let call = Call::new(capabilities, receipt.journal.clone(), Instant::now() + timeout);
        Ok((program, call, turns))
    }
}

struct Admitted {
    capabilities: Arc<Capabilities>,
    /// How long the guest may run.
    timeout: Duration,
    /// Until when it may wait to start.
    patience: Instant,
}

fn out_of_time(capabilities: &Capabilities) -> Failure {
    Failure::Limit(Limit::Timeout, capabilities.limits)
}

/// Waits until fewer calls are running than `running` allows.
async fn turn(running: &Arc<Semaphore>, patience: Instant) -> Result<OwnedSemaphorePermit, Stop> {
    if let Ok(permit) = running.clone().try_acquire_owned() {
        return Ok(permit);
    }
    let waited =
        Box::pin(tokio::time::timeout_at(patience.into(), running.clone().acquire_owned())).await;
    waited.ok().and_then(Result::ok).ok_or_else(|| {
        let (own, all) =
            (crate::plugin::MAX_CALLS_OF_ONE_PLUGIN, plugpen_sandbox::MAX_CONCURRENT_CALLS);
        let limit = format!(
            "{own} running calls for a plugin and {all} in all, and no turn came; call again later"
        );
        Failure::FixedLimit(limit).into()
    })
}
