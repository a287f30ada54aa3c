//! Skills and commands as prompts, and skills with their files as resources.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plugpen_host::history::CONTINUE_PROMPT;
use plugpen_host::manifest::skills::join_arguments;
use plugpen_host::texts::{FileContent, SkillInfo};
use plugpen_host::{Error, Host};
use rmcp::ErrorData;
use rmcp::model::{
    GetPromptRequestParams, GetPromptResult, ListPromptsResult, ListResourcesResult, Prompt,
    PromptArgument, PromptMessage, ReadResourceResult, Resource, ResourceContents, Role,
};
use serde_json::{Map, Value};

use crate::calls::protocol_error;

/// The argument that takes all that the named ones do not.
const REST: &str = "arguments";

pub(crate) fn prompts(host: &Host, own: Option<Prompt>) -> Result<ListPromptsResult, ErrorData> {
    let prompt = |SkillInfo { name, description, argument_hint, arguments, .. }| {
        let hint = argument_hint.unwrap_or_else(|| "What you would type after its name".into());
        let named = arguments.into_iter().filter(|name| name != REST).map(PromptArgument::new);
        let all = named.chain([PromptArgument::new(REST).with_description(hint)]);
        Prompt::new(name, Some(description), Some(all.map(|it| it.with_required(false)).collect()))
    };
    let prompts = host.prompts().map_err(protocol_error)?;
    let prompts = prompts.into_iter().filter(|it| it.name != CONTINUE_PROMPT).map(prompt);
    Ok(ListPromptsResult::with_all_items(prompts.chain(own).collect()))
}

/// A prompt's argument as text, which is empty if it was not given.
pub(crate) fn argument(given: Option<&Map<String, Value>>, name: &str) -> String {
    match given.and_then(|given| given.get(name)) {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
    }
}

pub(crate) fn prompt(
    host: &Host,
    GetPromptRequestParams { name, arguments, .. }: GetPromptRequestParams,
) -> Result<GetPromptResult, ErrorData> {
    let value = |name: &str| argument(arguments.as_ref(), name);
    let typed = |names: &[String]| {
        let mut named: Vec<_> = names.iter().filter(|it| *it != REST).map(|it| value(it)).collect();
        while named.pop_if(|last| last.is_empty()).is_some() {}
        format!("{} {}", join_arguments(&named), value(REST))
    };
    let text = host.prompt_text(&name, typed).map_err(protocol_error)?;
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]))
}

pub(crate) fn resources(
    host: &Host,
    cursor: Option<String>,
) -> Result<ListResourcesResult, ErrorData> {
    let page = cursor.map_or(Ok(0), |cursor| cursor.parse());
    let page =
        page.map_err(|_| ErrorData::invalid_params("the cursor is not one of this list", None))?;
    let (found, next) = host.resources(page).map_err(protocol_error)?;
    let resources = found.into_iter().map(|found| {
        let mut resource = Resource::new(found.uri, found.name);
        resource.description = found.description;
        resource
    });
    let mut result = ListResourcesResult::with_all_items(resources.collect());
    result.next_cursor = next.map(|page| page.to_string());
    Ok(result)
}

pub(crate) fn resource(host: &Host, uri: String) -> Result<ReadResourceResult, ErrorData> {
    let content = match host.read_resource(&uri) {
        Ok(FileContent::Text(text)) => ResourceContents::text(text, uri),
        Ok(FileContent::Bytes(bytes)) => ResourceContents::blob(STANDARD.encode(bytes), uri),
        Err(Error::NotFound(message)) => return Err(ErrorData::resource_not_found(message, None)),
        Err(error) => return Err(protocol_error(error)),
    };
    Ok(ReadResourceResult::new(vec![content]))
}
