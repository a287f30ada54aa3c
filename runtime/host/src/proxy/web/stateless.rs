//! The headers in which the stateless revision repeats parts of a request.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::{HeaderMap, HeaderName};
use serde_json::{Map, Value};

use crate::proxy::message::Outgoing;
use crate::proxy::peer::STATELESS_REVISION;

pub(in crate::proxy) fn stateless_headers(
    request: &Outgoing,
    schema: Option<&Map<String, Value>>,
) -> HeaderMap {
    let mut headers = HeaderMap::new();
    add(&mut headers, "mcp-protocol-version", STATELESS_REVISION);
    add(&mut headers, "mcp-method", request.method);
    if let Some((name, schema)) = request.params["name"].as_str().zip(schema) {
        add(&mut headers, "mcp-name", name);
        add_arguments(&mut headers, schema.get("properties"), &request.params["arguments"]);
    }
    headers
}

fn add_arguments(headers: &mut HeaderMap, properties: Option<&Value>, arguments: &Value) {
    for (key, property) in properties.and_then(Value::as_object).into_iter().flatten() {
        let name = property["x-mcp-header"].as_str().map(|name| format!("mcp-param-{name}"));
        match (name, &arguments[key]) {
            (_, inner @ Value::Object(_)) => {
                add_arguments(headers, property.get("properties"), inner)
            }
            (Some(name), Value::String(text)) => add(headers, &name, text),
            (Some(name), value @ (Value::Bool(_) | Value::Number(_))) => {
                add(headers, &name, &value.to_string());
            }
            _ => {}
        }
    }
}

fn add(headers: &mut HeaderMap, name: &str, value: &str) {
    let is_plain = value.trim() == value
        && value.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && !(value.starts_with("=?base64?") && value.ends_with("?="));
    let value =
        if is_plain { value.to_owned() } else { format!("=?base64?{}?=", STANDARD.encode(value)) };
    // A server that names a header which cannot be sent will say that it misses it.
    if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), value.try_into()) {
        headers.try_insert(name, value).ok();
    }
}
