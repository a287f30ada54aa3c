//! Drives the agent of one session: `process` starts it, `parts` is its prompt, `approval`
//! decides what it asks, and `notices` is what plugpen itself says in the chat.

mod approval;
mod notices;
mod parts;
mod process;

use std::sync::Arc;
use std::time::Duration;

use plugpen_acp::{Error as Fault, Limits};
use tokio::time::sleep;

use self::approval::Approver;
use self::notices::{CANNOT_START, FAILED, GIVEN_UP, INTERRUPTED, notify, words};
use super::outbound::Item;
use super::{Agent, Hub, SendReceipt, Turn};
use crate::error::Result;
use crate::package::Digest;
use crate::proxy::Filter;
use crate::segments::Segments;

/// A launcher may download the agent first, and a build that it runs may print nothing for long.
const LIMITS: Limits = Limits {
    start: Duration::from_secs(120),
    silence: Duration::from_secs(30 * 60),
    answer_bytes: 32 << 10,
};
/// After this many in a row, the conversation itself may be the cause, as with an image that the
/// model cannot read. Nothing else would ever end that.
const MAX_FAILURES: u32 = 3;
const LOG_BYTES: u64 = 4 << 20;

type Running = plugpen_acp::Agent<process::Pipes>;

struct Driver {
    hub: Arc<Hub>,
    session: String,
    agent: Agent,
    running: Option<Running>,
    /// Each in a row. A start has failed unless the agent lives to be prompted.
    failed_starts: u32,
    failed_turns: u32,
    failed_openings: u32,
}

/// Answers the session's turns until the future is dropped.
pub(super) async fn attend(hub: Arc<Hub>, session: String, agent: Agent) {
    let (running, failed_starts, failed_turns, failed_openings) = Default::default();
    let mut driver =
        Driver { hub, session, agent, running, failed_starts, failed_turns, failed_openings };
    let mut errors = 0;
    loop {
        errors = match driver.step().await {
            Ok(()) => 0,
            Err(error) => {
                driver.report(error.to_string());
                errors + 1
            }
        };
        pause(errors).await;
    }
}

async fn pause(failures: u32) {
    if failures > 0 {
        sleep(crate::backoff::pause(failures)).await;
    }
}

impl Driver {
    async fn step(&mut self) -> Result<()> {
        let (hub, session) = (self.hub.clone(), self.session.clone());
        if let Some(turn) = hub.interrupted_turn(&session).await? {
            // This is refused if the turn's answer has left already.
            hub.say(&turn, Item::text(INTERRUPTED), "notice", true).await.ok();
            return hub.finish(&turn).await;
        }
        let Some(mut running) = self.running.take() else {
            // The turn is looked for again afterwards, as it may be edited meanwhile.
            let turn = self.next_turn().await?;
            return self.start_for(&turn).await;
        };
        let turn = tokio::select! {
            biased;
            fault = running.rest() => {
                if self.failed_starts > 0 {
                    self.report(format!("the agent {fault}"));
                }
                return Ok(());
            }
            turn = self.next_turn() => turn?,
            () = sleep(hub.host.0.config.agent_idle()) => {
                self.failed_starts = 0;
                return Ok(());
            }
        };
        let parts = parts::of(&turn, |media_type| running.takes_image(media_type)).await;
        if !hub.take(&turn).await? {
            self.running = Some(running);
            return Ok(());
        }
        self.failed_starts = 0;
        let approver = Approver::new(&hub, &turn);
        let outcome = running.prompt(parts, |permission| approver.allows(permission)).await;
        self.running = matches!(outcome, Ok(_) | Err(Fault::Failed(_))).then_some(running);
        let (text, code) = match outcome {
            Ok(answer) => {
                self.failed_turns = 0;
                hub.set_agent_problem(&session, None);
                (words(answer, approver.has_refused()), "answer")
            }
            Err(fault) => (self.after_failure(&fault).await?.into(), "notice"),
        };
        if !text.is_empty() {
            match hub.say(&turn, Item::text(text), code, true).await {
                Ok(receipts) if SendReceipt::new(receipts.clone(), false).is_whole() => {}
                Ok(_) => self.report("the chat did not take all of the agent's answer".into()),
                Err(error) => self.report(format!("the agent's answer is lost: {error}")),
            }
        }
        hub.finish(&turn).await?;
        pause(self.failed_turns).await;
        Ok(())
    }

    /// The binding may name another agent a moment before the hub replaces this one.
    async fn next_turn(&self) -> Result<Turn> {
        loop {
            let turn = self.hub.next_turn(&self.session).await?;
            if turn.binding.agent.as_ref() == Some(&self.agent) {
                return Ok(turn);
            }
            pause(1).await;
        }
    }

    async fn after_failure(&mut self, fault: &Fault) -> Result<&'static str> {
        self.report(format!("the agent {fault}"));
        self.failed_turns += 1;
        if !self.failed_turns.is_multiple_of(MAX_FAILURES) || *fault == Fault::NeedsLogin {
            return Ok(FAILED);
        }
        self.running = None;
        self.remember("").await.map(|()| GIVEN_UP)
    }

    async fn start_for(&mut self, turn: &Turn) -> Result<()> {
        if self.failed_starts == 1 {
            notify(&self.hub, turn, CANNOT_START).await;
        }
        pause(self.failed_starts).await;
        self.failed_starts = self.failed_starts.saturating_add(1);
        let earlier = self.earlier().await?;
        match self.start(earlier.as_deref()).await {
            Ok((running, id)) => {
                self.remember(&id).await?;
                (self.running, self.failed_openings) = (Some(running), 0);
            }
            Err(fault) => {
                self.report(format!("the agent {fault}"));
                if self.failed_openings == MAX_FAILURES {
                    self.remember("").await?;
                }
            }
        }
        Ok(())
    }

    async fn start(&mut self, earlier: Option<&str>) -> Result<(Running, String), Fault> {
        let (host, log) = (&*self.hub.host.0, Arc::new(self.log()));
        let pipes = process::start(host, &self.session, &self.agent, log)?;
        let mut running = Running::greet(pipes, LIMITS).await?;
        let server = process::server(host, &self.session, running.name());
        let opened = running.open(&self.agent.workspace, server.as_slice(), earlier).await;
        self.failed_openings +=
            u32::from(matches!(opened, Err(Fault::Broken(_) | Fault::Silent(_))));
        Ok((running, opened?))
    }

    /// An agent's own session means nothing to another agent, or in another workspace.
    fn note_prefix(&self) -> String {
        let agent = format!("{:?}", (&self.agent.command, &self.agent.workspace));
        format!("{} ", Digest::of(agent.as_bytes()))
    }

    async fn earlier(&self) -> Result<Option<String>> {
        let session = self.session.clone();
        let note = self.hub.store.with(move |store| store.agent_note(&session)).await?;
        let id = note.as_ref().and_then(|note| note.strip_prefix(&self.note_prefix()));
        Ok(id.filter(|id| !id.is_empty()).map(str::to_owned))
    }

    async fn remember(&self, id: &str) -> Result<()> {
        let (session, note) = (self.session.clone(), self.note_prefix() + id);
        self.hub.store.with(move |store| store.set_agent_note(&session, &note)).await
    }

    fn log(&self) -> Filter {
        let folder = self.hub.host.0.home.im().join("agent-log");
        Filter::new(&self.session, Segments::new(folder, "log", LOG_BYTES))
    }

    fn report(&self, problem: String) {
        self.log().log(problem.lines().next().unwrap_or_default().as_bytes());
        self.hub.set_agent_problem(&self.session, Some(problem));
    }
}
