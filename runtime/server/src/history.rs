//! The prompt that brings in an imported session, and the tool that pages through one.

use plugpen_host::Host;
use plugpen_host::history::CONTINUE_PROMPT;
use rmcp::ErrorData;
use rmcp::model::{
    CallToolResult, ContentBlock, GetPromptRequestParams, GetPromptResult, Prompt, PromptArgument,
    PromptMessage, Role,
};
use serde_json::Value;

use crate::calls::protocol_error;

const ID: &str = "id";

pub(crate) fn listed_prompt(host: &Host) -> Option<Prompt> {
    host.has_history().then(|| {
        let id = PromptArgument::new(ID)
            .with_description("The session's id. The default is this workspace's latest.")
            .with_required(false);
        let about = "Carry on with a conversation that was imported from another tool";
        Prompt::new(CONTINUE_PROMPT, Some(about), Some(vec![id]))
    })
}

pub(crate) async fn prompt(
    host: &Host,
    params: GetPromptRequestParams,
) -> Result<GetPromptResult, ErrorData> {
    let id = crate::texts::argument(params.arguments.as_ref(), ID);
    let text = host.continue_here(Some(id)).await.map_err(protocol_error)?;
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]))
}

pub(crate) async fn read(host: &Host, arguments: Value) -> CallToolResult {
    match host.read_history(arguments).await {
        Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
        Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
    }
}
