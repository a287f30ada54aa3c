//! What each event tells a hook. The names and shapes are Claude Code's, whatever the agent.

use std::path::PathBuf;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// What a hook on the event `E` can take: `E` itself, or a [`Value`] for every field as JSON.
#[diagnostic::on_unimplemented(
    message = "a hook on `{E}` cannot take `{Self}`",
    note = "take the event's own type, or `serde_json::Value`"
)]
pub trait Payload<E>: DeserializeOwned {}

impl<E> Payload<E> for Value {}

macro_rules! events {
    ($($(#[$doc:meta])* $event:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        ///
        /// A field that the agent does not send has its default.
        #[derive(Clone, Debug, Default, PartialEq, Deserialize)]
        #[serde(default)]
        pub struct $event {
            /// The agent, as `plugpen connect` names it.
            pub agent: String,
            /// The agent's id for the conversation.
            pub session_id: String,
            /// The folder that the agent is in. Seeing its name gives no access to it.
            pub cwd: PathBuf,
            /// The project's folder, which stays the same when the agent's shell leaves it.
            pub workspace: PathBuf,
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl Payload<$event> for $event {}
    )*};
}

events! {
    /// A tool is about to be called. A block stops the call.
    PreToolUse {
        /// Such as `Bash`, `Read`, `Edit` or `Write`.
        tool_name: String,
        /// Its arguments. Those of `Bash` have `command`, as a string.
        tool_input: Value,
    }
    /// A tool call needs the user's approval. A block refuses it.
    PermissionRequest {
        /// The tool's name.
        tool_name: String,
        /// Its arguments.
        tool_input: Value,
    }
    /// A tool call has succeeded.
    PostToolUse {
        /// The tool's name.
        tool_name: String,
        /// Its arguments.
        tool_input: Value,
        /// Its result, whose shape depends on the tool and the agent.
        tool_response: Value,
    }
    /// A tool call has failed.
    PostToolUseFailure {
        /// The tool's name.
        tool_name: String,
        /// Its arguments.
        tool_input: Value,
        /// What went wrong.
        error: Value,
    }
    /// The user has written a prompt. A block keeps it from the model.
    UserPromptSubmit {
        /// Its text.
        prompt: String,
    }
    /// The agent is about to end its turn. A block makes it go on, with the reason as its task.
    Stop {
        /// Whether it is going on already because of a hook.
        stop_hook_active: bool,
        /// What it said last.
        last_assistant_message: Option<String>,
    }
    /// A subagent is starting.
    SubagentStart {
        /// Its name.
        agent_type: Option<String>,
    }
    /// A subagent is about to end.
    SubagentStop {
        /// Its name.
        agent_type: Option<String>,
        /// What it said last.
        last_assistant_message: Option<String>,
    }
    /// A conversation is starting, or starting again.
    SessionStart {
        /// `startup`, `resume`, `clear` or `compact`.
        source: Option<String>,
    }
    /// A conversation is ending. Some agents wait only a second for this.
    SessionEnd {
        /// Why, in the agent's own word.
        reason: Option<String>,
    }
    /// The conversation is about to be compacted.
    PreCompact {
        /// `manual` or `auto`.
        trigger: Option<String>,
    }
    /// The conversation has been compacted.
    PostCompact {
        /// `manual` or `auto`.
        trigger: Option<String>,
    }
    /// The agent is notifying the user.
    Notification {
        /// Its kind, in the agent's own word.
        notification_type: Option<String>,
        /// Its text.
        message: Option<String>,
    }
}
