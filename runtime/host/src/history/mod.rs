//! Conversations from other tools: reading them from a source, and keeping them as sessions or archives.
//!
//! - `sources` opens a built-in format, a component's source or a Node one, behind one trait.
//! - `checked` holds every answer against the contract, and `reading` takes a conversation page by page.
//! - `preview` counts those pages, and `import` hands them to `store`.

mod checked;
mod continuing;
mod export;
mod import;
mod preview;
mod reading;
mod search;
mod sources;
mod store;

pub use plugpen_history::{Listed, Loss, Losses, Mode, Role};

pub use self::checked::Listing;
pub(crate) use self::continuing::Moment;
pub use self::continuing::{CONTINUE_PROMPT, HISTORY_TOOL, Handover, Withdrawal};
pub use self::import::{Failed, Imported, Imports, Progress, Request};
pub use self::preview::Preview;
pub use self::search::Hit;
pub use self::sources::{Opening, Source, SourceInfo};
pub use self::store::{Conversation, Message, Stored};
