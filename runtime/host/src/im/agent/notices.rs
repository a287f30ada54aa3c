//! What a chat is told about a turn.
//!
//! A chat is told that something failed and never why, since a cause may name local things. That is
//! for `im list` and the log.

use std::sync::Arc;

use plugpen_acp::{Answer, Ending};

use crate::im::outbound::{Item, PATIENCE, Sending};
use crate::im::{Hub, Turn};

pub(super) const CANNOT_START: &str = "The agent cannot start. Messages are kept until it does.";
pub(super) const INTERRUPTED: &str = "The agent was interrupted, and may have done a part of the work. Write again to have it go on.";
pub(super) const FAILED: &str =
    "The agent failed, and may have done a part of the work. Write again to have it go on.";
pub(super) const GIVEN_UP: &str =
    "The agent failed again. The next message starts a new conversation.";

/// Says something that does not end the turn, and that nothing depends on.
pub(super) async fn notify(hub: &Arc<Hub>, turn: &Turn, words: &str) {
    let sending = turn.sending(Item::text(words), "notice", false);
    hub.send(Sending { patience: PATIENCE, ..sending }).await.ok();
}

/// Empty if there is nothing to say, as when the agent has answered with `SendMessage`.
pub(super) fn words(Answer { text, is_cut, ending }: Answer, was_refused: bool) -> String {
    let remark = match ending {
        Ending::AtLimit => "[The agent stopped at one of its limits.]",
        Ending::Refused => "[The model would not go on.]",
        Ending::Cancelled => "[The agent called off its work.]",
        Ending::Done if is_cut => "[The answer is too long, and a part of it is left out.]",
        Ending::Done if was_refused && text.is_empty() => {
            "[The agent was refused a permission, and stopped.]"
        }
        Ending::Done => return text,
    };
    format!("{text}\n\n{remark}").trim_start().into()
}
