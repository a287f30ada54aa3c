//! The `messages` import, by which a tool sends to the chats that are bound to its session.

use futures_util::future::BoxFuture;

use crate::linker::extras::plugpen::plugin::messages::{Attached, Host};
use crate::state::State;
use crate::{Failure, Reason, Refusal, Target};

/// Each is a batch of up to 32 messages, and people read them.
const MAX_SENDS: u32 = 16;

/// Takes a JSON request and the files that it names by path, and gives a JSON receipt.
pub type Outbox = Box<
    dyn Fn(String, Vec<(String, Vec<u8>)>) -> BoxFuture<'static, Result<String, String>> + Send,
>;

/// The way from one call to its chats, or why it has none.
pub(crate) struct Messages {
    outbox: Result<Outbox, Reason>,
    sends: u32,
}

impl Messages {
    pub fn new(outbox: Result<Outbox, Reason>) -> Self {
        Self { outbox, sends: 0 }
    }
}

impl Host for State {
    async fn send(
        &mut self,
        request: String,
        files: Vec<Attached>,
    ) -> wasmtime::Result<Result<String, String>> {
        let target = Target::Chats("the session's chats".into());
        let Messages { outbox, sends } = &mut self.messages;
        let outbox = match outbox {
            Ok(outbox) => outbox,
            Err(reason) => {
                self.journal.refuse(target.clone(), *reason);
                return Ok(Err(Refusal { target, reason: *reason }.to_string()));
            }
        };
        *sends += 1;
        if *sends > MAX_SENDS {
            let limit = format!("{MAX_SENDS} sends to chats; put several messages in one request");
            return Err(Failure::FixedLimit(limit).into());
        }
        self.journal.used(target);
        self.journal.reliance().messages = true;
        // The request may be large, and its receipt goes to the disk.
        self.lane.leave_event_loop().await;
        let network = &self.capabilities.network;
        let files = files.into_iter().map(|Attached { path, bytes }| {
            (network.scrubbed(path), network.scrubbed_bytes(bytes))
        });
        let sending = outbox(network.scrubbed(request), files.collect());
        Ok(sending.await)
    }
}
