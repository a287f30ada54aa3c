//! Whether one process lets a server's calls through, and how it follows what the others decide.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::Value;

use super::approval::{Approval, Hold, Standing};
use super::server::Server;
use super::tools::List;
use crate::audit::Witness;
use crate::error::Result;

/// How long calls go without seeing that another process has found a change.
const RECHECK_AFTER: Duration = Duration::from_millis(100);

pub(super) struct Gate {
    pub approval: Option<Approval>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    standing: Standing,
    checked: Option<Instant>,
    /// What the server last told this process, if that was not approved.
    refused: Option<Arc<List>>,
}

impl State {
    fn is_held(&self) -> bool {
        self.standing.hold.is_some() || self.refused.is_some()
    }
}

impl Gate {
    pub fn new(approval: Option<Approval>) -> Self {
        Self { approval, state: Mutex::default() }
    }

    /// Whether a list that has just come may be served. It blocks.
    pub fn admit(&self, list: &Arc<List>, listed: &[Value], witness: &Witness) -> Result<bool> {
        let Some(approval) = &self.approval else { return Ok(true) };
        let verdict = approval.judge(list, listed, witness);
        let refused = (!matches!(verdict, Ok(true))).then(|| list.clone());
        let mut state = self.state.lock();
        *state = State { standing: approval.standing(), checked: Some(Instant::now()), refused };
        verdict
    }
}

impl Server {
    /// Takes up what other processes have found, and what the user has accepted.
    pub(super) fn settle(&self) {
        let Some(approval) = &self.gate.approval else { return };
        let mut state = self.gate.state.lock();
        let before = std::mem::replace(&mut state.standing, approval.standing());
        state.checked = Some(Instant::now());
        if state.standing.hold.is_some() {
            return;
        }
        let was_accepted = (before.approved.is_some() || before.hold.is_some())
            && !Arc::ptr_eq(&before.approved, &state.standing.approved);
        match state.refused.take() {
            // It keeps running, as its new tools may belong to this session.
            Some(list) if state.standing.approves(&list) => self.memory.adopt(list),
            None if !was_accepted => {}
            // What runs here is not what was approved last, so the next call starts it afresh.
            _ => {
                self.retire();
                self.memory.reload();
            }
        }
    }

    /// Like [`settle`](Self::settle), but calls in quick succession leave the disk alone.
    pub fn settle_for_call(&self) {
        let state = self.gate.state.lock();
        let is_due = state.is_held() || state.checked.is_none_or(|at| at.elapsed() > RECHECK_AFTER);
        drop(state);
        if is_due {
            self.settle();
        }
    }

    pub fn is_held(&self) -> bool {
        self.gate.state.lock().is_held()
    }

    /// For the model.
    pub fn held_words(&self, id: &str) -> String {
        format!(
            "{} of the plugin {id} is held, since its tools are not known to be those that the user \
             approved. Nothing was run. Only the user can release it: ask them to look at it in plugpen, from this workspace",
            self.title()
        )
    }

    /// For the user.
    pub(super) fn why_held(&self, id: &str) -> Option<String> {
        let cause = match self.gate.state.lock().standing.hold.clone()? {
            Hold::Changed(1) => "1 tool is new or has changed since you approved it".into(),
            Hold::Changed(count) => {
                format!("{count} tools are new or have changed since you approved it")
            }
            Hold::Damaged(cause) => cause,
        };
        let command = accept_command(id, &self.spec.name);
        Some(format!("{} is held: {cause}; to look and decide, run `{command}`", self.title()))
    }
}

pub(crate) fn accept_command(id: &str, server: &str) -> String {
    let separator = if server.starts_with('-') { "-- " } else { "" };
    format!("plugpen mcp accept {id} {separator}{}", shlex::try_quote(server).unwrap_or_default())
}
