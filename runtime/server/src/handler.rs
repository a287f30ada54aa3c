//! `tools/list` and `tools/call`.

use std::pin::Pin;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plugpen_host::{ATTACHMENT_TOOL, Content, Error, Host, MAX_PAGE_BYTES, Outcome, ServedTool};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ClientNotification, ClientRequest,
    ContentBlock, Implementation, ListToolsResult, PaginatedRequestParams, ServerCapabilities,
    ServerConfig, ServerResult, Tool, ToolAnnotations, object,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::progress;

pub(crate) struct Handler(pub Host);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("plugpen", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let served = self.0.served_tools().map_err(protocol_error)?;
        let tools = served.into_iter().map(|ServedTool { tool, read_only, open_world }| {
            Tool::new(tool.name, tool.description, tool.parameters).with_annotations(
                ToolAnnotations::new().read_only(read_only).open_world(open_world),
            )
        });
        Ok(ListToolsResult::with_all_items(tools.chain([attachment_tool()]).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (name, arguments) =
            (request.name, Value::Object(request.arguments.unwrap_or_default()));
        if name == ATTACHMENT_TOOL {
            return Ok(self.read_attachment(arguments).into());
        }

        let calling: Pin<Box<dyn Future<Output = _> + Send>> =
            match context.meta.get_progress_token() {
                Some(token) => {
                    let call = |sink| self.0.call_served(&name, arguments, Some(sink));
                    Box::pin(progress::report(&context.peer, token, call))
                }
                None => Box::pin(self.0.call_served(&name, arguments, None)),
            };
        tokio::select! {
            biased;
            outcome = calling => Ok(result(outcome.map_err(protocol_error)?).into()),
            () = context.ct.cancelled() => Err(ErrorData::internal_error("the call was cancelled", None)),
        }
    }
}

/// rmcp copies a request's future several times before it first polls it, and that one is large.
pub(crate) struct Boxed(pub Handler);

impl rmcp::Service<RoleServer> for Boxed {
    fn handle_request(
        &self,
        request: ClientRequest,
        context: RequestContext<RoleServer>,
    ) -> impl Future<Output = Result<ServerResult, ErrorData>> + Send + '_ {
        Box::pin(self.0.handle_request(request, context))
    }

    fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> impl Future<Output = Result<(), ErrorData>> + Send + '_ {
        self.0.handle_notification(notification, context)
    }

    fn get_info(&self) -> ServerConfig {
        ServerHandler::get_info(&self.0)
    }
}

fn protocol_error(error: Error) -> ErrorData {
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Page {
    id: String,
    offset: Option<u64>,
    length: Option<usize>,
}

impl Handler {
    fn read_attachment(&self, arguments: Value) -> CallToolResult {
        let page =
            Page::deserialize(arguments).map_err(|error| format!("invalid arguments: {error}"));
        let text = page.and_then(|Page { id, offset, length }| {
            self.0
                .read_attachment(&id, offset.unwrap_or(0), length.unwrap_or(MAX_PAGE_BYTES))
                .map_err(|error| error.to_string())
        });
        match text {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(problem) => CallToolResult::error(vec![ContentBlock::text(problem)]),
        }
    }
}

fn attachment_tool() -> Tool {
    let schema = json!({
        "type": "object",
        "properties": {
            "id": {"type": "string", "description": "The id in the notice at the end of the cut result."},
            "offset": {"type": "integer", "minimum": 0, "description": "The byte to start at. The default is 0."},
            "length": {"type": "integer", "minimum": 8, "maximum": MAX_PAGE_BYTES, "description": "The most bytes to read."},
        },
        "required": ["id"],
        "additionalProperties": false,
    });
    Tool::new(
        ATTACHMENT_TOOL,
        "Read on in a tool result that was cut because it was too long.",
        object(schema),
    )
    .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
}
