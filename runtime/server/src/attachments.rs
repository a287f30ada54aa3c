//! The served tool that pages through a result that was too long.

use plugpen_host::{ATTACHMENT_TOOL, Host, MAX_PAGE_BYTES};
use rmcp::model::{CallToolResult, ContentBlock, Tool, ToolAnnotations, object};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Page {
    id: String,
    offset: Option<u64>,
    length: Option<usize>,
}

pub(crate) fn read(host: &Host, arguments: Value) -> CallToolResult {
    let page = Page::deserialize(arguments).map_err(|error| format!("invalid arguments: {error}"));
    let text = page.and_then(|Page { id, offset, length }| {
        host.read_attachment(&id, offset.unwrap_or(0), length.unwrap_or(MAX_PAGE_BYTES))
            .map_err(|error| error.to_string())
    });
    match text {
        Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
        Err(problem) => CallToolResult::error(vec![ContentBlock::text(problem)]),
    }
}

pub(crate) fn tool() -> Tool {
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
