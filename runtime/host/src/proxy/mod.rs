//! Plugins' own MCP servers, whose tools are served beside the others.
//!
//! A server that is a program has its user's rights. A remote one is reached only through the
//! sandbox's outgoing path. What either sends is bounded and filtered, and never trusted.
//!
//! - `server` is one of them, `memory` is what is known of it, and `table` names its tools.
//! - `plan` says how to start it, `run` keeps it going, and `peer` talks to it by `stdio` or `web`.
//! - `approval` keeps the tools that the user agreed to, and `gate` holds a server that has others.

mod approval;
mod changes;
pub(crate) mod child;
mod connection;
mod discover;
mod fault;
mod filter;
mod gate;
mod lines;
mod manage;
mod memory;
mod message;
mod native;
mod oauth;
mod peer;
mod plan;
mod run;
mod server;
pub(crate) mod stdio;
mod table;
mod tools;
mod variables;
mod web;

pub use self::approval::{ApprovedTools, FieldDifference, ToolChange, ToolDifference};
pub(crate) use self::fault::Fault;
pub(crate) use self::filter::Filter;
pub(crate) use self::gate::accept_command;
pub use self::lines::{Lines, Outbox, TooLong};
pub use self::manage::{ServerInfo, ServerState};
pub(crate) use self::message::response;
pub(crate) use self::native::native_name;
pub use self::oauth::Login;
pub(crate) use self::peer::{Extras, Peer};
pub(crate) use self::server::{MAX_CALLS_OF_ONE_SERVER, Server};
pub(crate) use self::table::{Route, Table};
pub use self::tools::Withheld;
pub(crate) use self::tools::check_schema;
pub use crate::call::Reply;
