//! The conversations that were imported.

use std::ops::ControlFlow;
use std::path::PathBuf;

use axum::extract::State;
use plugpen_host::Host;
use plugpen_host::history::{Conversation, Handover, Hit, Message};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::api::Api;
use super::extract::{Body, Id, Limit, Path, Query};
use super::reply::{Data, Done, Reply, done};

/// More than anybody reads on a screen. `history export` has the rest.
const MAX_MESSAGE_BYTES: usize = 256 << 10;
/// A page ends once it has this much text.
const PAGE_BYTES: usize = 2 << 20;

pub(super) fn routes(api: Api) -> Api {
    api.get("/history/conversations", list, "List or search the imported conversations")
        .get("/history/conversations/{id}", read, "Read a page of a conversation")
        .post(
            "/history/conversations/{id}/continue",
            hand_over,
            "Hand it to an agent's next session",
        )
        .post("/history/conversations/{id}/remove", remove, "Remove it, and leave its source")
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ConversationQuery {
    /// A phrase in the title, in any letter case.
    #[serde(default)]
    search: String,
    /// Also search what was said.
    #[serde(default)]
    text: bool,
    #[serde(default)]
    offset: usize,
    #[serde(default)]
    limit: Limit,
}

#[derive(Serialize, JsonSchema)]
struct Conversations {
    total: usize,
    conversations: Vec<Hit>,
}

async fn list(
    State(host): State<Host>,
    Query(ConversationQuery { search, text, offset, limit }): Query<ConversationQuery>,
) -> Reply<Conversations> {
    let hits = host.search_conversations(&search, text)?;
    Ok(Data(Conversations { total: hits.len(), conversations: limit.page(hits, offset) }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadingQuery {
    /// The index of the first message.
    #[serde(default)]
    from: u64,
    #[serde(default)]
    limit: Limit,
    /// An archive's earlier revision, from 1.
    revision: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct ConversationPage {
    conversation: Conversation,
    messages: Vec<ShownMessage>,
    /// The `from` of the next page.
    next: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ShownMessage {
    #[serde(flatten)]
    message: Message,
    /// How much is missing from the end of its text.
    cut_bytes: usize,
}

async fn read(
    State(host): State<Host>,
    Path(Id { id }): Path<Id>,
    Query(ReadingQuery { from, limit, revision }): Query<ReadingQuery>,
) -> Reply<ConversationPage> {
    let stored = host.conversation(&id, revision)?;
    let (mut messages, mut bytes) = (Vec::new(), 0);
    let next = stored.read(from, |mut message| {
        if messages.len() == limit.0 || bytes >= PAGE_BYTES {
            return ControlFlow::Break(message.index);
        }
        let kept = message.text.floor_char_boundary(MAX_MESSAGE_BYTES);
        let cut_bytes = message.text.len() - kept;
        message.text = message.text[..kept].into();
        bytes += kept;
        messages.push(ShownMessage { message, cut_bytes });
        ControlFlow::Continue(())
    })?;
    Ok(Data(ConversationPage { conversation: stored.conversation, messages, next }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Continuation {
    /// The default is the session's own.
    workspace: Option<PathBuf>,
}

async fn hand_over(
    State(host): State<Host>,
    Path(Id { id }): Path<Id>,
    Body(Continuation { workspace }): Body<Continuation>,
) -> Reply<Handover> {
    Ok(Data(host.hand_over(&id, workspace.as_deref())?))
}

async fn remove(State(host): State<Host>, Path(Id { id }): Path<Id>) -> Reply<Done> {
    done(host.remove_conversation(&id).map(drop))
}
