//! Turns one line from a client into a message, or into the error that answers it.

use plugpen_host::manifest::text;
use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientJsonRpcMessage, ClientRequest, ErrorCode,
    JsonObject, JsonRpcRequest, JsonRpcVersion2_0, RequestId, RequestMetaObject,
    ServerJsonRpcMessage,
};
use serde::Deserialize;
use serde_json::Value;

pub(crate) enum Frame {
    Message(ClientJsonRpcMessage),
    Malformed(ServerJsonRpcMessage),
    /// A blank line, or something that JSON-RPC says must not be answered.
    Ignored,
}

/// The usual `tools/call`. rmcp's general parser buffers a message and tries each type on it in
/// turn, which costs more than a small call does. Anything unusual is left to that parser.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlainCall {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    id: RequestId,
    #[serde(rename = "method")]
    _method: CallMethod,
    params: PlainParams,
}

#[derive(Deserialize)]
enum CallMethod {
    #[serde(rename = "tools/call")]
    Call,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlainParams {
    name: String,
    arguments: Option<JsonObject>,
    #[serde(rename = "_meta")]
    meta: Option<RequestMetaObject>,
}

impl From<PlainCall> for ClientJsonRpcMessage {
    fn from(
        PlainCall { id, params: PlainParams { name, arguments, meta }, .. }: PlainCall,
    ) -> Self {
        let mut params = CallToolRequestParams::new(name);
        params.arguments = arguments;
        let mut request = CallToolRequest::new(params);
        if let Some(meta) = meta {
            request.extensions.insert(meta);
        }
        Self::request(ClientRequest::CallToolRequest(request), id)
    }
}

pub(crate) fn parse(line: &[u8]) -> Frame {
    let not_json = |problem: &dyn std::fmt::Display| {
        let message =
            format!("the line is not JSON: {problem}; send one JSON-RPC message on each line");
        Frame::Malformed(ServerJsonRpcMessage::error(
            ErrorData::parse_error(message, None),
            id_of(line),
        ))
    };
    let line = match std::str::from_utf8(line) {
        Ok(line) => line.trim_start_matches('\u{FEFF}').trim_ascii(),
        Err(error) => return not_json(&error),
    };
    if line.is_empty() {
        return Frame::Ignored;
    }
    if let Ok(call) = serde_json::from_str::<PlainCall>(line) {
        return Frame::Message(call.into());
    }
    let value: Value = match serde_json::from_str(line) {
        Ok(value) => value,
        Err(error) => return not_json(&error),
    };
    let has = |key| value.get(key).is_some();
    match ClientJsonRpcMessage::deserialize(&value) {
        // rmcp takes a known method whose parameters do not parse for an unknown one too.
        Ok(ClientJsonRpcMessage::Request(JsonRpcRequest {
            id,
            request: ClientRequest::CustomRequest(request),
            ..
        })) => {
            let error = match request.method.as_str() {
                "initialize" | "tools/list" | "tools/call" | "prompts/list" | "prompts/get"
                | "resources/list" | "resources/read" => ErrorData::invalid_params(
                    format!("the params do not fit {}; see the MCP schema", request.method),
                    None,
                ),
                _ => ErrorData::new(ErrorCode::METHOD_NOT_FOUND, request.method, None),
            };
            Frame::Malformed(ServerJsonRpcMessage::error(error, Some(id)))
        }
        Ok(message @ ClientJsonRpcMessage::Request(_)) => Frame::Message(message),
        Ok(message @ ClientJsonRpcMessage::Notification(_)) if !has("id") => {
            Frame::Message(message)
        }
        // This server asks nothing, so it expects no answers.
        _ if (has("method") && !has("id")) || has("result") || has("error") => Frame::Ignored,
        _ => {
            let message = "not a JSON-RPC request: send one object with \"jsonrpc\": \"2.0\", a string or \
                           integer \"id\", a \"method\" and, as an object, its \"params\"";
            Frame::Malformed(ServerJsonRpcMessage::error(
                ErrorData::invalid_request(message, None),
                id_of(line.as_bytes()),
            ))
        }
    }
}

/// Finds the id even if the rest is nested too deeply or holds half an emoji, so that the client
/// does not wait for an answer that it cannot match.
fn id_of(line: &[u8]) -> Option<RequestId> {
    #[derive(Deserialize)]
    struct Identified {
        id: RequestId,
    }
    let object = text::decode(line).filter(|line| line.trim_start().starts_with('{'))?;
    serde_json::from_str(&object).map(|Identified { id }| id).ok()
}

pub(crate) fn too_long(limit: usize) -> ServerJsonRpcMessage {
    let message = format!(
        "the line is over the fixed limit of {} MiB; pass large input as a file",
        limit >> 20
    );
    ServerJsonRpcMessage::error(ErrorData::invalid_request(message, None), None)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_quick_parser_agrees_with_the_general_one(id: i64, name: String, text: String, with_meta: bool) {
            let mut call = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, "arguments": {"text": text}}});
            if with_meta {
                call["params"]["_meta"] = json!({"progressToken": id});
            }
            let quick = ClientJsonRpcMessage::from(PlainCall::deserialize(&call).unwrap());
            let general = ClientJsonRpcMessage::deserialize(&call).unwrap();
            prop_assert_eq!(serde_json::to_value(quick).unwrap(), serde_json::to_value(general).unwrap());
        }

        #[test]
        fn a_request_that_is_cut_short_is_answered_with_an_error(length in 1..66usize) {
            let line = br#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a"}}"#;
            prop_assert!(matches!(parse(&line[..length]), Frame::Malformed(_)));
            prop_assert!(matches!(parse(line), Frame::Message(_)));
        }
    }
}
