//! One `tools/call`, from its start to its result.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use parking_lot::Mutex;
use plugpen_host::{ATTACHMENT_TOOL, Content, Error, Host, Outcome};
use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, ContentBlock, RequestMetaObject,
    ServerResult,
};
use serde_json::Value;

use crate::progress::{self, Reports};

pub(crate) type Answer = Result<CallToolResult, ErrorData>;

pub(crate) struct Running {
    pub answer: Pin<Box<dyn Future<Output = Answer> + Send>>,
    pub reports: Option<Reports>,
}

/// A call that [`answer_at_once`] has started, on its way to the handler inside its request.
#[derive(Clone)]
pub(crate) struct Started(pub Arc<Mutex<Option<Running>>>);

impl Running {
    pub fn new(host: Host, params: &mut CallToolRequestParams, wants_progress: bool) -> Self {
        let name = std::mem::take(&mut params.name);
        let arguments = Value::Object(params.arguments.take().unwrap_or_default());
        let (sink, reports) = wants_progress.then(progress::channel).unzip();
        let answer = Box::pin(async move {
            if name == ATTACHMENT_TOOL {
                return Ok(crate::attachments::read(&host, arguments));
            }
            host.call_served(&name, arguments, sink).await.map(result).map_err(protocol_error)
        });
        Self { answer, reports }
    }
}

/// Starts a call of a session that began with `initialize`, and answers it if it never has to wait.
///
/// rmcp's tasks and channels are a quarter of a small call. They exist for progress and
/// cancellation, so only a call that can need those goes on through them.
pub(crate) fn answer_at_once(
    host: &Host,
    request: &mut CallToolRequest,
) -> Option<Result<ServerResult, ErrorData>> {
    let meta = request.extensions.get::<RequestMetaObject>();
    // A request that names its own revision is rmcp's to check.
    if meta.is_some_and(|meta| meta.protocol_version().is_some()) {
        return None;
    }
    let wants_progress = meta.is_some_and(|meta| meta.get_progress_token().is_some());
    let mut running = Running::new(host.clone(), &mut request.params, wants_progress);
    let polled = catch_unwind(AssertUnwindSafe(|| {
        running.answer.as_mut().poll(&mut Context::from_waker(Waker::noop()))
    }));
    match polled {
        Err(_) => {
            return Some(Err(ErrorData::internal_error("the call failed within plugpen", None)));
        }
        Ok(Poll::Ready(answer)) if running.reports.as_ref().is_none_or(Reports::is_empty) => {
            return Some(answer.map(|result| {
                let mut result = ServerResult::CallToolResult(result);
                result.strip_result_type_for_legacy_peer();
                result
            }));
        }
        Ok(Poll::Ready(answer)) => running.answer = Box::pin(std::future::ready(answer)),
        Ok(Poll::Pending) => {}
    }
    request.extensions.insert(Started(Arc::new(Mutex::new(Some(running)))));
    None
}

pub(crate) fn protocol_error(error: Error) -> ErrorData {
    match error {
        Error::NotFound(message) => ErrorData::invalid_params(message, None),
        other => ErrorData::internal_error(other.to_string(), None),
    }
}

fn result(outcome: Outcome) -> CallToolResult {
    let finish = if outcome.is_error() { CallToolResult::error } else { CallToolResult::success };
    let refusals: Vec<_> =
        outcome.denials.iter().map(|denial| denial.refusal.to_string()).collect();
    let content = outcome.content.into_iter().map(|part| match part {
        Content::Text(text) => ContentBlock::text(text),
        Content::Image(format, bytes) => {
            ContentBlock::image(STANDARD.encode(bytes), format!("image/{}", format.name()))
        }
    });
    finish(
        content
            .chain((!refusals.is_empty()).then(|| ContentBlock::text(refusals.join("\n"))))
            .collect(),
    )
}
