//! What a run of a sandboxed hook has beyond a call: a shorter deadline, and a bounded verdict.

use std::time::Duration;

use plugpen_manifest::{HookEvent, Limit, text};
use plugpen_sandbox::{Failure, Verdict};
use serde_json::Value;

use crate::call::{Receipt, Status, Stop};
use crate::catalogue::Entry;
use crate::host::Shared;

/// The most that a hook's guest runs, whatever its manifest says. The agent waits meanwhile.
const HOOK_TIME: Duration = Duration::from_secs(10);
/// The most that a hook takes with waiting and compiling. Agents give up on a hook after 30 s and
/// go on, so one that fails closed must have failed by then.
const HOOK_PATIENCE: Duration = Duration::from_secs(25);
/// Claude Code and Codex pass no more than this to the model.
const MAX_VERDICT_BYTES: usize = 10_000;
/// Enough to tell causes apart, without letting one plugin fill the audit log.
const MAX_RECORDED_CAUSE_BYTES: usize = 512;

impl Shared {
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
        let label = format!("hook:{}", hook.event);
        let may_block = may_block(hook.event, &payload);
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
            receipt.clean(words);
            shorten(words);
        }
        receipt.hook.blocked = may_block && matches!(result, Ok(Verdict::Block(_)));
        receipt.hook.cause =
            result.as_ref().err().map(|cause| text::head(cause, MAX_RECORDED_CAUSE_BYTES).into());
        let outcome = receipt.close(status, Vec::new());
        match result {
            Ok(Verdict::Block(_)) | Err(_) if !may_block => Ok(Verdict::Proceed),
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
}

/// On some events a block makes the agent work on, which a plugin could repeat for ever at the
/// user's cost. So it may do that once in a turn, and not at all where repeats are not marked.
fn may_block(event: HookEvent, payload: &str) -> bool {
    match event {
        HookEvent::Stop | HookEvent::SubagentStop => serde_json::from_str::<Value>(payload)
            .is_ok_and(|payload| payload["stop_hook_active"] != true),
        HookEvent::TeammateIdle | HookEvent::TaskCompleted => false,
        _ => true,
    }
}

fn shorten(words: &mut String) {
    const NOTE: &str = "\n[cut]";
    if words.len() > MAX_VERDICT_BYTES {
        words.truncate(text::head(words, MAX_VERDICT_BYTES - NOTE.len()).len());
        words.push_str(NOTE);
    }
}
