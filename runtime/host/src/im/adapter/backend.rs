//! What a Wasm adapter and a Node one have in common. Nothing that either says is checked yet.

use futures_util::future::BoxFuture;
use plugpen_sandbox::im::{
    Account, Event, HistoryPage, HistoryRequest, OutgoingMedia, OutgoingText, Receipt, Report,
};

/// An error is a whole sentence for the user, with no secret in it.
pub(crate) type Answer<'a, T> = BoxFuture<'a, Result<T, String>>;

/// What one wait brought.
pub(crate) struct Arrivals {
    pub events: Vec<Arrival>,
    pub reports: Vec<Report>,
    /// Where to go on from, whichever of the events are refused.
    pub cursor: Option<String>,
}

pub(crate) struct Arrival {
    /// An error says why it could not even be read.
    pub event: Result<Event, String>,
    /// Kiki's cursor, which counts only if this event is not refused.
    pub offset: Option<u64>,
}

/// One connection. `start` and `receive` come one after another, and the rest at any time after
/// `start`. Any of the futures may be dropped. After an error from either of those two, only `stop`
/// is called.
pub(crate) trait Backend: Send + Sync {
    fn start<'a>(&'a self, cursor: Option<&'a str>) -> Answer<'a, Account>;

    /// Says that the last arrivals are on the disk, but for those that have a reason in `refusals`,
    /// which has a place for each. Then waits for more.
    fn receive<'a>(
        &'a self,
        cursor: Option<&'a str>,
        refusals: Vec<Option<String>>,
    ) -> Answer<'a, Arrivals>;

    /// `text` with the plugin's secrets masked.
    fn scrub(&self, text: String) -> String;

    fn send_text(&self, message: OutgoingText) -> Answer<'_, Receipt>;

    fn send_media(&self, message: OutgoingMedia) -> Answer<'_, Receipt>;

    fn answer_callback(&self, query_id: String) -> Answer<'_, ()>;

    fn read_history(&self, request: HistoryRequest) -> Answer<'_, Option<HistoryPage>>;

    /// Says why an adapter that receives nothing has ended by itself, if it can.
    fn ended(&self) -> BoxFuture<'_, String> {
        Box::pin(std::future::pending())
    }

    /// Ends the connection, whether or not it has started.
    fn stop(&self) -> BoxFuture<'_, ()>;
}
