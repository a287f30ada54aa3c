//! Runs a tool or a hook of a plugin's component, within the limits on time and on calls at once.

use std::sync::Arc;
use std::time::{Duration, Instant};

use plugpen_manifest::{Limit, text};
use plugpen_sandbox::{Call, Capabilities, Content, Failure, Program, ProgressSink, Verdict};
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Receipt, Status, Stop, files};
use crate::catalogue::Entry;
use crate::host::Shared;

/// The most that a hook's guest runs, whatever its manifest says. The agent waits meanwhile.
const HOOK_TIME: Duration = Duration::from_secs(10);
/// The most that a hook takes with waiting and compiling. Agents give up on a hook after 30 s and
/// go on, so one that fails closed must have failed by then.
const HOOK_PATIENCE: Duration = Duration::from_secs(25);
/// Claude Code and Codex pass no more than this to the model.
const MAX_VERDICT_BYTES: usize = 10_000;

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
        let (program, call, turns) = self.start(entry, admitted, own_turn, receipt).await?;
        let call = Call { file_arguments, progress, ..call };
        Ok(program.call(tool.name.to_string(), arguments, call, turns).await?)
    }

    /// Runs hook number `index` of `entry`'s `x-plugpen.hooks` on a JSON `payload`, and writes its
    /// audit record. An error is the cause of its failure, in words that the model may see.
    pub(crate) async fn run_sandboxed_hook(
        &self,
        entry: &Entry,
        index: usize,
        payload: String,
    ) -> Result<Verdict, String> {
        // Nothing runs that could not be recorded.
        let extension = self.audit.prepare().and_then(|()| entry.plugin.extension());
        let hook = &extension.map_err(|error| error.to_string())?.hooks[index];
        let label = format!("hook:{}", hook.name());
        let mut receipt = Receipt::new(self, entry, &label);
        let running = self.enter_hook(entry, hook.name(), payload, &mut receipt);
        let result = tokio::time::timeout(HOOK_PATIENCE, running).await.unwrap_or_else(|_| {
            let limit = format!("{} s to compile and run a hook", HOOK_PATIENCE.as_secs());
            Err(Failure::FixedLimit(limit).into())
        });
        let (status, mut result) = match result {
            Ok(verdict) => (Status::Ok, Ok(verdict)),
            Err(Stop(status, cause)) => (status, Err(cause)),
        };
        if let Ok(Verdict::Block(words) | Verdict::AddContext(words)) | Err(words) = &mut result {
            text::strip_tags(words);
            *words = receipt.scrubbed(std::mem::take(words));
            shorten(words);
        }
        let outcome = receipt.close(status, Vec::new());
        match result {
            // A block stands even if its record could not be written.
            Ok(Verdict::Proceed | Verdict::AddContext(_)) if outcome.is_error() => {
                Err(outcome.text())
            }
            Ok(verdict) => Ok(verdict),
            Err(mut cause) => {
                cause.extend(outcome.denials.iter().map(|denial| format!("\n{}", denial.refusal)));
                shorten(&mut cause);
                Err(cause)
            }
        }
    }

    async fn enter_hook(
        &self,
        entry: &Entry,
        name: String,
        payload: String,
        receipt: &mut Receipt<'_>,
    ) -> Result<Verdict, Stop> {
        let (admitted, own_turn) = self.admit(entry, HOOK_TIME, receipt).await?;
        let has_all_it_can = admitted.timeout == HOOK_TIME;
        let (program, call, turns) = self.start(entry, admitted, own_turn, receipt).await?;
        program.hook(name, payload, call, turns).await.map_err(|failure| match failure {
            Failure::Limit(Limit::Timeout, _) if has_all_it_can => {
                Failure::FixedLimit(format!("{} s for a hook", HOOK_TIME.as_secs())).into()
            }
            other => other.into(),
        })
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
        let call = Call {
            capabilities,
            file_arguments: Vec::new(),
            deadline: Instant::now() + timeout,
            journal: receipt.journal.clone(),
            progress: None,
        };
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

fn shorten(words: &mut String) {
    const NOTE: &str = "\n[cut]";
    if words.len() > MAX_VERDICT_BYTES {
        words.truncate(text::head(words, MAX_VERDICT_BYTES - NOTE.len()).len());
        words.push_str(NOTE);
    }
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
