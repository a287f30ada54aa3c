//! One `tools/call`, from its start to its result.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use parking_lot::Mutex;
use plugpen_host::history::HISTORY_TOOL;
use plugpen_host::proxy::Reply;
use plugpen_host::{ATTACHMENT_TOOL, Content, Error, Host};
use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, ClientJsonRpcMessage, ClientRequest,
    ContentBlock, JsonRpcRequest, RequestId, RequestMetaObject, ServerJsonRpcMessage, ServerResult,
};
use serde::Deserialize;
use serde_json::Value;

use crate::progress::{self, Reports};

pub(crate) type Answer = Result<CallToolResult, ErrorData>;

pub(crate) struct Running {
    pub answer: Pin<Box<dyn Future<Output = Answer> + Send>>,
    pub reports: Option<Reports>,
}

/// A call that was [`Direct`], on its way to the handler inside its request.
#[derive(Clone)]
pub(crate) struct Started(Arc<Mutex<Option<Running>>>);

impl Started {
    pub fn new(running: Running) -> Self {
        Self(Arc::new(Mutex::new(Some(running))))
    }

    pub fn take(&self) -> Option<Running> {
        self.0.lock().take()
    }
}

impl Running {
    pub fn new(host: Host, params: &mut CallToolRequestParams, wants_progress: bool) -> Self {
        let name = std::mem::take(&mut params.name);
        let arguments = Value::Object(params.arguments.take().unwrap_or_default());
        let (sink, reports) = wants_progress.then(progress::channel).unzip();
        let answer = Box::pin(async move {
            if name == ATTACHMENT_TOOL {
                return Ok(crate::attachments::read(&host, arguments));
            }
            if name == HISTORY_TOOL {
                return Ok(Box::pin(crate::history::read(&host, arguments)).await);
            }
            host.call_served(&name, arguments, sink).await.map(result).map_err(protocol_error)
        });
        Self { answer, reports }
    }

    /// The call in `message`, from a session that began with `initialize`, if it can be [`Direct`].
    pub fn direct(host: &Host, message: &mut ClientJsonRpcMessage) -> Option<Self> {
        let (_, request) = call_in(message)?;
        let meta = request.extensions.get::<RequestMetaObject>();
        // A request that names its own revision is rmcp's to check.
        if meta.is_some_and(|meta| meta.protocol_version().is_some()) {
            return None;
        }
        let wants_progress = meta.is_some_and(|meta| meta.get_progress_token().is_some());
        Some(Self::new(host.clone(), &mut request.params, wants_progress))
    }
}

/// A call that the transport runs and answers itself.
///
/// rmcp's tasks and channels are a quarter of a small call. They exist for progress, cancellation
/// and calls side by side, so a call goes on through them only once it may need one of those.
pub(crate) struct Direct {
    pub message: ClientJsonRpcMessage,
    pub running: Running,
}

impl Direct {
    /// `None` if `more_input` or a progress report comes first. Dropping the future loses nothing.
    pub async fn answer_before(
        &mut self,
        more_input: impl Future<Output = ()>,
    ) -> Option<ServerJsonRpcMessage> {
        let Running { answer: calling, reports } = &mut self.running;
        let polling = poll_fn(|context| {
            let crashed = || ErrorData::internal_error("the call failed within plugpen", None);
            catch_unwind(AssertUnwindSafe(|| calling.as_mut().poll(context)))
                .unwrap_or_else(|_| Poll::Ready(Err(crashed())))
        });
        let answer = tokio::select! {
            biased;
            answer = polling => answer,
            () = more_input => return None,
            () = progress::first(reports.as_ref()) => return None,
        };
        if !reports.as_ref().is_none_or(Reports::is_empty) {
            *calling = Box::pin(std::future::ready(answer));
            return None;
        }
        let id = call_in(&mut self.message)?.0.clone();
        Some(match answer {
            Ok(result) => {
                let mut result = ServerResult::CallToolResult(result);
                result.strip_result_type_for_legacy_peer();
                ServerJsonRpcMessage::response(result, id)
            }
            Err(error) => ServerJsonRpcMessage::error(error, Some(id)),
        })
    }

    /// The request for rmcp, with the call inside.
    pub fn hand_over(mut self) -> ClientJsonRpcMessage {
        if let Some((_, request)) = call_in(&mut self.message) {
            request.extensions.insert(Started::new(self.running));
        }
        self.message
    }
}

fn call_in(message: &mut ClientJsonRpcMessage) -> Option<(&RequestId, &mut CallToolRequest)> {
    match message {
        ClientJsonRpcMessage::Request(JsonRpcRequest {
            id,
            request: ClientRequest::CallToolRequest(call),
            ..
        }) => Some((id, call)),
        _ => None,
    }
}

pub(crate) fn cancelled() -> ErrorData {
    ErrorData::internal_error("the call was cancelled", None)
}

pub(crate) fn protocol_error(error: Error) -> ErrorData {
    match error {
        Error::NotFound(message) => ErrorData::invalid_params(message, None),
        other => ErrorData::internal_error(other.to_string(), None),
    }
}

fn result(Reply { outcome, blocks, structured }: Reply) -> CallToolResult {
    let finish = if outcome.is_error() { CallToolResult::error } else { CallToolResult::success };
    let refusals: Vec<_> =
        outcome.denials.iter().map(|denial| denial.refusal.to_string()).collect();
    let content = outcome.content.into_iter().map(|part| match part {
        Content::Text(text) => ContentBlock::text(text),
        Content::Image(format, bytes) => {
            ContentBlock::image(STANDARD.encode(bytes), format!("image/{}", format.name()))
        }
    });
    // A client would refuse the whole result over one block that MCP does not have.
    let blocks = blocks.iter().map(|block| {
        ContentBlock::deserialize(block).unwrap_or_else(|_| ContentBlock::text(block.to_string()))
    });
    let refusals = (!refusals.is_empty()).then(|| ContentBlock::text(refusals.join("\n")));
    let mut result = finish(blocks.chain(content).chain(refusals).collect());
    result.structured_content = structured;
    result
}
