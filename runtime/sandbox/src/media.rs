//! The `media-jobs` import, by which a tool has the user's sources make images, video or speech.

use futures_util::future::BoxFuture;

use crate::Target;
use crate::linker::extras::plugpen::plugin::media_jobs::Host;
use crate::state::State;

/// Enough to start a few jobs and follow them. Each may cost money.
const MAX_ERRANDS: u32 = 64;

/// Which function of `media-jobs` was called.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "the names are the functions'")]
pub enum MediaErrand {
    Generate,
    Manage,
}

/// Takes a JSON request, and gives a JSON answer.
pub type MediaDesk =
    Box<dyn Fn(MediaErrand, String) -> BoxFuture<'static, Result<String, String>> + Send>;

type Answer = wasmtime::Result<Result<String, String>>;

impl State {
    async fn ask_desk(&mut self, errand: MediaErrand, request: String) -> Answer {
        // The request may be large, and its job goes to the disk.
        self.lane.leave_event_loop().await;
        let target = Target::Media("the user's media sources".into());
        let asking =
            match self.media.begin(&self.journal, target, MAX_ERRANDS, "requests for media")? {
                Ok(desk) => desk(errand, self.capabilities.network.scrubbed(request)),
                Err(refusal) => return Ok(Err(refusal)),
            };
        self.journal.reliance().media = true;
        Ok(asking.await)
    }
}

impl Host for State {
    async fn generate(&mut self, order: String) -> Answer {
        self.ask_desk(MediaErrand::Generate, order).await
    }

    async fn manage(&mut self, errand: String) -> Answer {
        self.ask_desk(MediaErrand::Manage, errand).await
    }
}
