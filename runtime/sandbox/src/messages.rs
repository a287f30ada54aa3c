//! The `messages` import, by which a tool sends to the chats that are bound to its session.

use futures_util::future::BoxFuture;

use crate::Target;
use crate::linker::extras::plugpen::plugin::messages::{Attached, Host};
use crate::state::State;

/// Each is a batch of up to 32 messages, and people read them.
const MAX_SENDS: u32 = 16;

/// Takes a JSON request and the files that it names by path, and gives a JSON receipt.
pub type Outbox = Box<
    dyn Fn(String, Vec<(String, Vec<u8>)>) -> BoxFuture<'static, Result<String, String>> + Send,
>;

impl Host for State {
    async fn send(
        &mut self,
        request: String,
        files: Vec<Attached>,
    ) -> wasmtime::Result<Result<String, String>> {
        // The request may be large, and its receipt goes to the disk.
        self.lane.leave_event_loop().await;
        let (target, network) =
            (Target::Chats("the session's chats".into()), &self.capabilities.network);
        let files = files.into_iter().map(|Attached { path, bytes }| {
            (network.scrubbed(path), network.scrubbed_bytes(bytes))
        });
        let of_what = "sends to chats; put several messages in one request";
        let sending = match self.messages.begin(&self.journal, target, MAX_SENDS, of_what)? {
            Ok(outbox) => outbox(network.scrubbed(request), files.collect()),
            Err(refusal) => return Ok(Err(refusal)),
        };
        self.journal.reliance().messages = true;
        Ok(sending.await)
    }
}
