//! The runs that an event calls for, and how each of them ends.

use std::collections::HashSet;
use std::fmt::Display;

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
    Impossible(String),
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
            _ if host.config.damage.is_some() => host.config.damage.as_deref(),
            Err(_) => Some("its installed copy is damaged"),
            Ok(_) => {
                catalogue.unmet(entry).map(|_| "it depends on a plugin that cannot be used here")
            }
        };
        if let Some(obstacle) = obstacle {
            for rule in index::fail_closed_rules(&host.home, entry) {
                let work = &|| Work::Impossible(obstacle.to_owned());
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

/// Why the event is blocked while `installed.json` cannot be read, if a hook that fails closed was
/// last known to fit it. Only that file says which plugins are on, so any of them counts.
#[cold]
pub(super) fn block_without_records(host: &Shared, scene: &Scene, cause: &str) -> Option<String> {
    let event = scene.event;
    let (id, rule) = index::last_fail_closed(&host.home).into_iter().find(|(_, rule)| {
        let matcher = Matcher::unchecked(rule.matcher.clone());
        event.occasions().contains(&rule.event)
            && rule.contract.can_block(rule.event)
            && !scene.runs(rule.contract, rule.event, &matcher).is_empty()
    })?;
    (event.can_fail_closed() && event.client.heeds_block(event.kind))
        .then(|| blocked_by(&failure(rule.event, &id, cause)))
}

fn failure(occasion: HookEvent, plugin: impl Display, cause: &str) -> String {
    format!("the {occasion} hook of the plugin {plugin} failed: {cause}")
}

fn blocked_by(failure: &str) -> String {
    format!("Blocked, because {failure}")
}

impl Job {
    /// Whether the agent is answered without it.
    pub fn is_in_background(&self) -> bool {
        matches!(&self.work, Work::Command(hook) if hook.background)
    }

    /// Its reply, less what its contract does not allow on this event.
    pub async fn run(&self, host: &Shared, entry: &Entry, scene: &Scene<'_>) -> Reply {
        let (id, occasion) = (&entry.record.id, self.occasion);
        let mut reply = self
            .attempt(host, entry, scene)
            .await
            .unwrap_or_else(|cause| Reply { failure: Some(cause), ..Reply::default() });
        reply.failure = reply.failure.map(|cause| failure(occasion, id, &cause));
        if self.fail_closed && scene.event.can_fail_closed() {
            reply.block = reply.block.or(reply.failure.as_deref().map(blocked_by));
        }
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

/// `text`, unable to close or open the tags that agents put round a hook's words, or to hide any.
fn inert(mut text: String) -> String {
    plugpen_manifest::text::strip_hidden(&mut text);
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
