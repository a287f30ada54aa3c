//! Puts an agent's permission requests to the bound sender. Whatever goes wrong, the answer is no.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use plugpen_acp::Permission;
use plugpen_manifest::text;
use plugpen_sandbox::im::Button;
use tokio::time::timeout;

use super::notices::notify;
use crate::im::outbound::Item;
use crate::im::questions::{CODE_BYTES, VERDICTS};
use crate::im::{Hub, SendReceipt, Turn};

/// A longer request is refused and not cut, as its end could hold anything.
const MAX_QUESTION_BYTES: usize = 12 << 10;
const TOO_LONG: &str =
    "The agent asked for permission, and was refused: its request is too long to show here.";
const NO_ANSWER: &str = "There was no answer, so that is refused, and so is all else that the agent asks for this message.";

/// For one turn.
pub(super) struct Approver<'a> {
    hub: &'a Arc<Hub>,
    turn: &'a Turn,
    has_refused: AtomicBool,
    has_told_too_long: AtomicBool,
    /// Otherwise an agent that keeps asking would hold up its session for as long as it liked.
    is_unattended: AtomicBool,
}

impl<'a> Approver<'a> {
    pub fn new(hub: &'a Arc<Hub>, turn: &'a Turn) -> Self {
        let (has_refused, has_told_too_long, is_unattended) = Default::default();
        Self { hub, turn, has_refused, has_told_too_long, is_unattended }
    }

    pub fn has_refused(&self) -> bool {
        self.has_refused.load(Relaxed)
    }

    pub async fn allows(&self, permission: Permission) -> bool {
        // The binding may change while the question is open.
        let is_allowed = self.may_ask() && self.ask(&permission).await && self.may_ask();
        self.has_refused.fetch_or(!is_allowed, Relaxed);
        let verdict = if is_allowed { "allowed" } else { "refused" };
        let (binding, asked) = (&self.turn.binding, permission.details.join("; "));
        let asked = text::head(&asked, 1000);
        self.hub
            .log(&binding.via, &format!("{verdict} for the agent of {}: {asked}", binding.session));
        is_allowed
    }

    fn may_ask(&self) -> bool {
        let binding = &self.turn.binding;
        binding.approvals
            && binding.sender.is_some()
            && !self.is_unattended.load(Relaxed)
            && self.hub.host.0.chats().is_ok_and(|chats| chats.bindings.contains(binding))
    }

    async fn ask(&self, permission: &Permission) -> bool {
        let Some(request) = quoted(permission) else {
            if !self.has_told_too_long.swap(true, Relaxed) {
                notify(self.hub, self.turn, TOO_LONG).await;
            }
            return false;
        };
        let code = hex::encode(crate::home::random::<CODE_BYTES>());
        let [allow, deny] = VERDICTS.map(|verb| format!("{verb} {code}"));
        let text = format!(
            "The agent asks for permission:\n{request}\nAnswer \"{allow}\" for this once, or \"{deny}\"."
        );
        let button = |id: &str, label: &str| Button { id: id.into(), label: label.into() };
        let buttons = vec![button(&allow, "Allow once"), button(&deny, "Deny")];
        let choice = self.hub.questions.open(self.turn.binding.channel(), vec![allow, deny]);
        let asking = async {
            let question = Item { buttons, ..Item::text(text) };
            let receipts = self.hub.say(self.turn, question, "approval", false).await.ok()?;
            // Nobody can judge what they have seen only a part of.
            SendReceipt::new(receipts, false).is_whole().then_some(())?;
            choice.await.ok()
        };
        match timeout(self.hub.host.0.config.agent_approval(), asking).await {
            Ok(choice) => choice == Some(0),
            Err(_) => {
                self.is_unattended.store(true, Relaxed);
                notify(self.hub, self.turn, NO_ANSWER).await;
                false
            }
        }
    }
}

/// Each line is marked as the agent's, and whatever could hide or reorder text is spelled out.
fn quoted(permission: &Permission) -> Option<String> {
    let lines = permission.details.iter().flat_map(|detail| detail.split('\n'));
    let lines: Vec<_> = lines.map(|line| format!("│ {}", text::line(line))).collect();
    let all = if lines.is_empty() { "It does not say for what.".into() } else { lines.join("\n") };
    (permission.is_whole && all.len() <= MAX_QUESTION_BYTES).then_some(all)
}
