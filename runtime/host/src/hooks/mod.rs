//! Runs plugins' hooks on an agent's events, whichever host each was written for.
//!
//! ```no_run
//! # use plugpen_host::{Client, Error, Host, hooks::Event};
//! # async fn example(host: Host, payload: &[u8]) -> Result<(), Error> {
//! let event = Event::new(Client::Kimi, "PreToolUse", payload)?;
//! let hooks = host.hooks_for(&event)?;
//! if let Some(reason) = hooks.run().await.block {
//!     println!("Blocked: {reason}");
//! }
//! hooks.run_background().await?;
//! # Ok(())
//! # }
//! ```

mod answer;
mod backlog;
mod call;
mod command;
mod contract;
mod event;
mod expansion;
mod guard;
mod index;
mod jobs;
mod patch;
mod paths;
mod payload;
mod quoting;
mod reply;
mod scene;

use std::sync::Arc;

use futures_util::future::join_all;
use plugpen_manifest::HookEvent;
use tokio::sync::Semaphore;

pub use self::answer::Answer;
use self::backlog::Backlog;
use self::call::Call;
pub use self::event::{Event, MAX_PAYLOAD_BYTES};
use self::index::Index;
use self::jobs::Job;
use self::reply::Reply;
use self::scene::Scene;
use crate::Host;
use crate::catalogue::Catalogue;
use crate::error::{Error, Result};
use crate::host::Shared;
use crate::stored::Stamp;

/// Each takes a process and a few of this one's file descriptors, of which 256 may be all.
const MAX_RUNNING: usize = 32;

/// The hooks that one event calls for, ready to run.
pub struct Hooks<'a> {
    host: &'a Host,
    scene: Scene<'a>,
    records: Option<Stamp>,
    /// plugpen's own reason to block, after which no plugin is asked.
    objection: Option<String>,
    catalogue: Option<Arc<Catalogue>>,
    jobs: Vec<Job>,
}

impl Host {
    /// Finds the enabled plugins' hooks for `event`, and runs none yet.
    ///
    /// A damaged `installed.json` or `config.toml` is an error, unless plugpen's own guard or a hook
    /// that fails closed has something to say.
    pub fn hooks_for<'a>(&'a self, event: &'a Event) -> Result<Hooks<'a>> {
        self.identify(event.client);
        let host = &*self.0;
        let folder = event.folder().filter(|folder| folder.is_absolute());
        let folder = folder.unwrap_or(&host.workspace.path).to_owned();
        let workspace = &host.workspace.path;
        let mut scene = Scene { event, call: Call::of(event, &folder), folder, workspace };
        let mut objection = (event.kind == HookEvent::PreToolUse)
            .then(|| guard::objection(host, &scene).map(str::to_owned))
            .flatten();
        let records = Stamp::of(&host.home.records());
        let mut catalogue = None;
        if let Some(records) = records.filter(|_| objection.is_none()) {
            match concerned(host, &mut scene, records) {
                Ok(found) => catalogue = found,
                Err(error) => {
                    let block = jobs::block_without_records(host, &scene, &error.to_string());
                    objection = Some(block.ok_or(error)?);
                }
            }
        }
        let jobs = catalogue.as_ref().map(|catalogue| jobs::select(host, catalogue, &scene));
        let jobs = jobs.unwrap_or_default();
        match &host.config.damage {
            Some(damage) if objection.is_none() && jobs.is_empty() => {
                Err(Error::Invalid(damage.clone()))
            }
            _ => Ok(Hooks { host: self, scene, records, objection, catalogue, jobs }),
        }
    }
}

/// The plugins that have a rule for `scene`, whose tool gets the names that those rules know.
fn concerned(host: &Shared, scene: &mut Scene, records: Stamp) -> Result<Option<Arc<Catalogue>>> {
    let (event, mut index) = (scene.event, Index::open(host, records)?);
    if let Some(call) = scene.call.as_mut().filter(|_| index.has_rules_for(&event.occasions()))
        && let Some(served) = call.own.name.strip_prefix(event.client.served_prefix())
        && let Some(names) = index.native_names(host, served)?
    {
        call.rename(names);
    }
    index.concerned(host, scene)
}

impl Hooks<'_> {
    /// Whether there is no plugin to wait for. [`run`](Self::run) is then ready at once, and needs
    /// no Tokio runtime.
    pub fn is_idle(&self) -> bool {
        self.jobs.iter().all(Job::is_in_background)
    }

    /// Whether [`run_background`](Self::run_background) has anything to do.
    pub fn has_background(&self) -> bool {
        self.jobs.iter().any(Job::is_in_background)
    }

    /// Runs the hooks that the agent waits for, all at once. Dropping the future stops them.
    pub async fn run(&self) -> Answer {
        let event = self.scene.event;
        let (mut texts, mut warnings) = (Vec::new(), Vec::new());
        let mut merged = Reply { block: self.objection.clone(), ..Reply::default() };
        if let (Some(objection), HookEvent::PreToolUse) = (&self.objection, event.kind) {
            warnings.extend(
                self.host.0.record_objection(objection).err().map(|error| error.to_string()),
            );
        }
        for mut reply in self.replies(false).await {
            warnings.extend(reply.failure.take());
            texts.extend(reply.adapt_to(event).into_iter().chain(reply.context.take()));
            merged = merged.merge(reply);
        }
        texts.retain(|text| !text.trim().is_empty());
        let is_halted = merged.block.is_some() || merged.halt.is_some();
        // It was about a prompt that the model will never see.
        if is_halted
            && matches!(event.kind, HookEvent::UserPromptSubmit | HookEvent::UserPromptExpansion)
        {
            texts.clear();
        }
        let is_shown = !is_halted && event.client.shows_context(event.kind);
        let context = match event.is_in_subagent() {
            true => Ok(None),
            false => self.exchange(&texts, is_shown, &mut warnings),
        };
        let context = context.unwrap_or_else(|error| {
            warnings.push(error.to_string());
            None
        });
        // What cannot wait, or be made to, goes now or never.
        let context =
            context.or_else(|| (is_shown && !texts.is_empty()).then(|| texts.join("\n\n")));
        merged.answer(event, context, warnings)
    }

    /// Runs the hooks that are marked `async`. What they say reaches the model with a later event.
    pub async fn run_background(&self) -> Result<()> {
        let replies = self.replies(true).await.into_iter();
        let texts = replies.flat_map(|reply| [reply.block, reply.context]).flatten();
        let texts: Vec<_> = texts.filter(|text| !text.trim().is_empty()).collect();
        Backlog::update(&self.host.0, !texts.is_empty(), |backlog| backlog.add(&texts))
    }

    async fn replies(&self, in_background: bool) -> Vec<Reply> {
        let Some(catalogue) = &self.catalogue else { return Vec::new() };
        let turns = &Semaphore::new(MAX_RUNNING);
        let jobs = self.jobs.iter().filter(|job| job.is_in_background() == in_background);
        join_all(jobs.map(|job| async move {
            let _turn = turns.acquire().await;
            job.run(&self.host.0, &catalogue.entries[job.entry], &self.scene).await
        }))
        .await
    }

    /// Adds `texts`, the start-up text and a handed session to what waits, and takes what the agent shows now.
    fn exchange(
        &self,
        texts: &[String],
        is_shown: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Option<String>> {
        use HookEvent::*;
        let Event { client, kind, .. } = *self.scene.event;
        let source = self.scene.event.text("source").filter(|_| kind == SessionStart);
        // Claude Code reports the new start first, and the end of the compaction after it.
        let is_compacted = source == Some("compact")
            || kind == PreCompact
            || kind == PostCompact && client != crate::Client::Claude;
        let may_start =
            client.starts_by_hook() && is_shown && matches!(kind, SessionStart | UserPromptSubmit);
        let records = self.records.filter(|_| may_start);
        let moment = self.scene.event.moment(is_shown);
        let earlier = moment.and_then(|moment| self.host.earlier_turns(client, moment).transpose());
        let earlier =
            earlier.and_then(|it| it.map_err(|error| warnings.push(error.to_string())).ok());
        if texts.is_empty() && !is_shown && !is_compacted && kind != SessionStart {
            return Ok(None);
        }
        Backlog::update(&self.host.0, !texts.is_empty() || records.is_some(), |backlog| {
            if source == Some("clear") {
                backlog.forget();
            } else if is_compacted {
                backlog.forget_start_up();
            } else if kind == SessionStart {
                backlog.checked = None;
            }
            backlog.add(texts);
            if let Some(records) = records.filter(|records| backlog.checked != Some(*records)) {
                match self.host.prompt() {
                    Ok(text) => backlog.offer_start_up(&text, records),
                    Err(error) => warnings.push(error.to_string()),
                }
            }
            // Added last, it goes first, and so whole.
            backlog.add(earlier.as_slice());
            is_shown.then(|| backlog.take(client)).flatten()
        })
    }
}
