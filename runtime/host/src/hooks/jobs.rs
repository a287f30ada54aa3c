//! The runs that an event calls for, and how each of them ends.

use std::collections::HashSet;

use plugpen_manifest::hooks::Matcher;
use plugpen_manifest::{Hook, HookEvent};
use plugpen_sandbox::Verdict;

use super::contract::Contract;
use super::reply::Reply;
use super::scene::{Scene, Sight};
use super::{command, index};
use crate::Status;
use crate::call::Receipt;
use crate::catalogue::{Catalogue, Entry};
use crate::host::Shared;

/// One run of one hook.
pub(super) struct Job {
    /// Its plugin's place in the catalogue.
    pub entry: usize,
    pub occasion: HookEvent,
    pub contract: Contract,
    pub sight: Sight,
    fail_closed: bool,
    work: Work,
}

#[derive(Clone)]
enum Work {
    Command(Box<Hook>),
    /// Its place in `x-plugpen.hooks`.
    Sandboxed(usize),
    /// Why its plugin cannot be used.
    Impossible(&'static str),
}

/// In the order of the plugins' first install, and then of their rules.
pub(super) fn select(host: &Shared, catalogue: &Catalogue, scene: &Scene) -> Vec<Job> {
    let occasions = scene.event.occasions();
    let mut jobs = Vec::new();
    let enabled = catalogue.entries.iter().enumerate().filter(|(_, entry)| entry.position.is_on);
    for (place, entry) in enabled {
        let jobs_of = |occasion,
                       contract,
                       matcher: Option<&str>,
                       fail_closed,
                       work: &dyn Fn() -> Work| {
            // Kimi runs a hook on `Stop` once in a turn, so its hooks do not guard against a loop.
            let is_spent = contract == Contract::Kimi && scene.event.is_second_stop();
            if !occasions.contains(&occasion) || is_spent {
                return Vec::new();
            }
            let matcher = Matcher::unchecked(matcher.unwrap_or_default().to_owned());
            let job =
                |sight| Job { entry: place, occasion, contract, sight, fail_closed, work: work() };
            scene.runs(contract, occasion, &matcher).into_iter().map(job).collect()
        };
        let obstacle = match entry.plugin.package() {
            Err(_) => Some("its installed copy is damaged"),
            Ok(_) => {
                catalogue.unmet(entry).map(|_| "it depends on a plugin that cannot be used here")
            }
        };
        if let Some(obstacle) = obstacle {
            for rule in index::fail_closed_rules(&host.home, entry) {
                let work = &|| Work::Impossible(obstacle);
                jobs.extend(jobs_of(rule.event, rule.contract, Some(&rule.matcher), true, work));
            }
            continue;
        }
        let mut seen = HashSet::new();
        if let Some(declared) = catalogue.declared(entry) {
            for hook in &declared.hooks {
                let work = &|| Work::Command(Box::new(hook.clone()));
                let matcher = hook.matcher.as_deref();
                let fitting =
                    jobs_of(hook.event, declared.dialect.into(), matcher, hook.fail_closed, work);
                jobs.extend(fitting.into_iter().filter(|job| {
                    let Hook { event, command, args, shell, background, .. } = hook;
                    let same = (
                        *event as u8,
                        &**command,
                        args,
                        shell,
                        *background,
                        job.fail_closed,
                        job.sight,
                    );
                    hook.condition
                        .as_ref()
                        .is_none_or(|condition| scene.meets(condition, job.sight))
                        && seen.insert(same)
                }));
            }
        }
        let sandboxed = entry.plugin.extension().map_or(&[][..], |extension| &extension.hooks);
        for (number, hook) in sandboxed.iter().enumerate() {
            let (matcher, work) = (Some(&*hook.matcher), &|| Work::Sandboxed(number));
            jobs.extend(jobs_of(hook.event, Contract::Sandboxed, matcher, hook.fail_closed, work));
        }
    }
    jobs
}

impl Job {
    /// Whether the agent is answered without it.
    pub fn is_in_background(&self) -> bool {
        matches!(&self.work, Work::Command(hook) if hook.background)
    }

    /// Its reply, less what its contract does not allow on this event.
    pub async fn run(&self, host: &Shared, entry: &Entry, scene: &Scene<'_>) -> Reply {
        let (id, occasion) = (&entry.record.id, self.occasion);
        let mut reply = self.attempt(host, entry, scene).await.unwrap_or_else(|cause| {
            let failure = format!("the {occasion} hook of the plugin {id} failed: {cause}");
            // Blocking every stop would keep the agent working for ever.
            let blocks = self.fail_closed && !scene.event.is_second_stop();
            let block = blocks.then(|| format!("Blocked, because {failure}"));
            Reply { block, failure: Some(failure), ..Reply::default() }
        });
        reply.block = reply.block.filter(|_| self.contract.can_block(occasion)).map(|reason| {
            match reason.trim() {
                "" => format!("Blocked by the {occasion} hook of the plugin {id}."),
                reason => reason.to_owned(),
            }
        });
        if let (Some(call), Sight::Translated(_)) = (&scene.call, self.sight) {
            reply.input = reply.input.map(|input| call.restored(input, self.contract));
            if call.is_patch() {
                reply.keep_to_one_file();
            }
        }
        reply
    }

    async fn attempt(
        &self,
        host: &Shared,
        entry: &Entry,
        scene: &Scene<'_>,
    ) -> Result<Reply, String> {
        let payload = || {
            let view = scene.view(self.contract, self.sight);
            scene.event.payload_for(host, self.contract, self.occasion, view)
        };
        let label = format!("hook:{}", self.occasion);
        let unrun = |cause: &str| {
            let mut receipt = Receipt::new(host, entry, &label);
            if let Work::Command(hook) = &self.work {
                receipt.hook.command = Some(hook.command_line());
            }
            receipt.hook.cause = Some(cause.to_owned());
            receipt.close(Status::Failed, Vec::new());
            Err(cause.to_owned())
        };
        match (&self.work, &scene.event.unreadable) {
            (Work::Impossible(cause), _) => unrun(cause),
            (_, Some(cause)) => unrun(cause),
            (Work::Command(hook), None) => {
                let receipt = Receipt::new(host, entry, &label);
                let run = command::Run { host, entry, hook, contract: self.contract };
                Box::pin(run.recorded(&scene.folder, payload(), receipt)).await
            }
            (Work::Sandboxed(number), None) => {
                let verdict = Box::pin(host.run_sandboxed_hook(entry, *number, payload())).await;
                Ok(match verdict.map_err(inert)? {
                    Verdict::Proceed => Reply::default(),
                    Verdict::Block(reason) => {
                        Reply { block: Some(inert(reason)), ..Reply::default() }
                    }
                    Verdict::AddContext(text) => {
                        Reply { context: Some(inert(text)), ..Reply::default() }
                    }
                })
            }
        }
    }
}

/// `text`, unable to close or open the tags that agents put round a hook's words.
fn inert(text: String) -> String {
    let mut pieces = text.split('<');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| {
        let name = plugpen_manifest::text::head(piece, 40)
            .trim_start_matches(['/', ' '])
            .to_ascii_lowercase();
        let is_wrapper = ["hook_", "system", "plugin_"].iter().any(|tag| name.starts_with(tag));
        text + if is_wrapper { "&lt;" } else { "<" } + piece
    })
}
