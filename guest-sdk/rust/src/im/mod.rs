//! IM adapters: connections to a chat service, for `plugpen im`.
//!
//! ```
//! use plugpen_sdk::im::{
//!     Account, Adapter, Batch, Definition, Event, Identity, Message, OutgoingText, Part, Receipt,
//! };
//! use plugpen_sdk::{Result, export, http};
//!
//! struct Pager;
//!
//! impl Adapter for Pager {
//!     const ID: &str = "pager";
//!
//!     fn definition() -> Definition {
//!         Definition::new("Pager").inbound("pager.example.com").outbound().text_limit(160)
//!     }
//!
//!     fn open() -> Result<Self> {
//!         Ok(Self)
//!     }
//!
//!     fn start(&mut self) -> Result<Account> {
//!         Ok(Account::new("pager"))
//!     }
//!
//!     fn receive(&mut self, cursor: Option<&str>) -> Result<Batch> {
//!         let url = format!("https://pager.example.com/next?after={}", cursor.unwrap_or("now"));
//!         let [id, sender, text]: [String; 3] = http::get(url)?.error_for_status()?.json()?;
//!         let message = Message::new(&id, Identity::private(&sender, &sender), [Part::text(text)]);
//!         Ok(Batch::new([Event::new(&id, message)]).with_cursor(id))
//!     }
//!
//!     fn send_text(&mut self, message: OutgoingText) -> Result<Receipt> {
//!         let url = format!("https://pager.example.com/to/{}", message.identity.chat_id);
//!         let id = http::post(url, message.text)?.error_for_status()?.text()?;
//!         Ok(Receipt::delivered([id]))
//!     }
//! }
//!
//! export!(adapters = Pager);
//! # fn main() {}
//! ```
//!
//! Long titles, names and details, and long texts in a page of history, are cut here.

mod constructors;
mod definition;
pub(crate) mod exported;
mod inbox;

pub use crate::__private::im_bindings::exports::plugpen::plugin::im_adapters::{
    Account, Batch, Button, Callback, ChatKind, Coverage, Delivery, Event, Happening, HistoryEnd,
    HistoryPage, HistoryRequest, Identity, Media, Message, Operation, OutgoingMedia, OutgoingText,
    Part, PartKind, Receipt, Report, Trouble,
};
use crate::{Result, bail};
pub use definition::{Definition, MediaCapability};
pub use inbox::{Download, Inbox};

/// The `topic_id` of what is in no thread or topic.
pub const NO_TOPIC: &str = "0";
/// The most that one incoming attachment can have, and an adapter's limit unless it sets another.
pub const MAX_INBOUND_BYTES: u32 = 8 << 20;

/// Whether a message from there would be admitted. Nothing of any other is kept, so [`Inbox`] fetches
/// none of its files. In a native test, this is true.
pub fn is_bound(Identity { chat_id, topic_id, sender_id, .. }: &Identity) -> bool {
    use crate::__private::im_bindings::plugpen::plugin::chats;
    !crate::IN_SANDBOX || chats::is_bound(chat_id, topic_id, sender_id)
}

/// One account on a chat service.
///
/// A connection has two values, in instances that share only storage. The listener gets `start` and
/// then one `receive` after another, and an error from those restarts it after a pause. The sender
/// gets the other methods and never `start`, and may be replaced between any two calls.
pub trait Adapter: Sized + 'static {
    /// Users name it as `PLUGIN/ID`. It has up to 64 lower-case letters, digits and `-`.
    const ID: &str;

    /// What it can do, for the manifest. Nothing can be reached from here.
    fn definition() -> Definition;

    /// Makes the listener or the sender, which is the time to read the settings.
    fn open() -> Result<Self>;

    /// Finds out who the account is.
    fn start(&mut self) -> Result<Account>;

    /// Waits for what comes after `cursor`, the last one that was stored for this account.
    ///
    /// Being called says that the last batch is on the disk, so only now may the platform be told so.
    /// An event may be given again, since one whose id is known is dropped.
    fn receive(&mut self, _cursor: Option<&str>) -> Result<Batch> {
        bail!("the adapter is defined as inbound, but has no `receive`")
    }

    /// Sends a text, or edits the message `message_id`. An error counts as [`Receipt::unknown`].
    fn send_text(&mut self, _message: OutgoingText) -> Result<Receipt> {
        Ok(Receipt::unsupported("text"))
    }

    /// Sends a file. An error counts as [`Receipt::unknown`].
    fn send_media(&mut self, message: OutgoingMedia) -> Result<Receipt> {
        Ok(Receipt::unsupported(message.kind))
    }

    /// Tells the platform that a button's press has arrived.
    fn answer_callback(&mut self, _query_id: &str) -> Result<()> {
        Ok(())
    }

    /// Gives a page of one topic's past, or `None` if the platform cannot.
    fn read_history(&mut self, _request: HistoryRequest) -> Result<Option<HistoryPage>> {
        Ok(None)
    }
}
