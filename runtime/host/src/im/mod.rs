//! Chats that the user has bound to sessions, through plugins' IM adapters.
//!
//! The user's choices are in one file, which `manage` and `bind` change. The daemon's `hub` follows
//! it: a `link` keeps each `adapter` connected, `inbound` records what bound chats say, `turns` hands
//! that to an `agent` or an embedding program, and `outbound` sends. `store` holds all that is kept.
//!
//! A program that has a model of its own answers a session's chats like this:
//!
//! ```no_run
//! # async fn answer(host: plugpen_host::Host) -> Result<(), plugpen_host::Error> {
//! loop {
//!     let turn = host.next_chat_turn().await?;
//!     if host.take_chat_turn(&turn).await? {
//!         let answer = format!("Your prompt has {} parts.", turn.parts.len());
//!         host.answer_chat_turn(&turn, &answer).await?;
//!     }
//! }
//! # }
//! ```

mod adapter;
mod agent;
mod bind;
mod bridge;
mod chats;
mod files;
mod history;
mod hub;
mod inbound;
mod link;
mod manage;
mod message;
mod outbound;
mod prompt;
mod questions;
mod status;
mod store;
mod tools;
mod trial;
mod turns;

pub use plugpen_sandbox::im::{
    ChatKind, Coverage, Delivery, HistoryEnd, Identity, PartKind, Trouble,
};

pub(crate) use self::adapter::BYTES_METHOD;
pub use self::bind::BindRequest;
pub(crate) use self::chats::Chats;
pub use self::chats::{AdapterId, Agent, Audience, Binding, Policy};
pub(crate) use self::files::open_file;
pub use self::history::{ChatHistory, HistoryQuery, HistorySource};
pub(crate) use self::hub::Hub;
pub use self::manage::{AdapterInfo, BindingInfo, Target};
pub use self::message::{ChatFile, ChatMessage, ChatRecord, MessagePart};
pub use self::outbound::{ChannelReceipt, Fate, Files, MessageReceipt, SendReceipt};
pub use self::prompt::PromptPart;
pub use self::status::{ConnectionState, Diagnostic, LinkStatus};
pub(crate) use self::tools::{TOOLS, tools};
pub use self::turns::Turn;
