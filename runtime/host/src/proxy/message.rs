//! JSON-RPC messages to and from a server.

use plugpen_acp::whole_characters;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Serialize)]
pub(super) struct Outgoing<'a> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
    pub method: &'a str,
    pub params: &'a Value,
}

impl<'a> Outgoing<'a> {
    /// A notification has no `id`.
    pub fn new(id: Option<u64>, method: &'a str, params: &'a Value) -> Self {
        Self { jsonrpc: "2.0", id, method, params }
    }
}

/// An error has a code and a message.
pub(crate) fn response(id: &impl Serialize, answer: Result<Value, (i64, String)>) -> Value {
    let mut response = serde_json::json!({"jsonrpc": "2.0", "id": id});
    match answer {
        Ok(result) => response["result"] = result,
        Err((code, message)) => {
            response["error"] = serde_json::json!({"code": code, "message": message})
        }
    }
    response
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Incoming {
    /// Tells a message from a line of a JSON log.
    #[serde(rename = "jsonrpc")]
    _version: IgnoredAny,
    pub id: Option<Value>,
    pub method: Option<String>,
    #[serde(default)]
    pub params: Value,
    #[serde(default)]
    pub result: Value,
    pub error: Option<Value>,
}

/// The message or the batch in `bytes`. `None` if it is neither.
pub(super) fn parse(bytes: &[u8]) -> Option<Vec<Incoming>> {
    read(bytes).or_else(|| {
        let mended = whole_characters(bytes);
        let mended = mended.trim_start_matches('\u{FEFF}');
        read(mended.as_bytes()).or_else(|| unreadable_answer(mended))
    })
}

fn read(bytes: &[u8]) -> Option<Vec<Incoming>> {
    match bytes.trim_ascii_start().first()? {
        b'{' => serde_json::from_slice(bytes).ok().map(|message| vec![message]),
        b'[' => serde_json::from_slice(bytes).ok(),
        _ => None,
    }
}

/// An error in place of an answer that is nested too deeply, so that its call does not wait on.
fn unreadable_answer(text: &str) -> Option<Vec<Incoming>> {
    #[derive(Deserialize)]
    struct Answer {
        id: u64,
        #[serde(rename = "result")]
        _result: IgnoredAny,
    }
    let Answer { id, .. } = serde_json::from_str(text).ok().filter(|_| text.contains("jsonrpc"))?;
    let message = "its result is nested over 128 levels deep, or has a number that is too large";
    let error = Some(serde_json::json!({"code": -32700, "message": message}));
    Some(vec![Incoming { id: Some(id.into()), error, ..Incoming::default() }])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_json_log_is_no_message_and_a_deep_result_is_an_error() {
        assert!(parse(br#"{"level":"info","id":1,"result":"ok"}"#).is_none());
        let deep = format!(
            r#"{{"jsonrpc":"2.0","id":1,"result":{}{}}}"#,
            "[".repeat(200),
            "]".repeat(200)
        );
        assert!(parse(deep.as_bytes()).unwrap()[0].error.is_some());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_javascript_string_is_read(units in prop::collection::vec(prop::sample::select(vec![0x5Cu16, 0x75, 0xD83D, 0xDE00]), 0..8)) {
            let escape = |unit: &u16| if *unit == 0x5C { "\\\\".into() } else { format!("\\u{unit:04x}") };
            let line = format!(r#"{{"jsonrpc":"2.0","id":1,"result":"{}"}}"#, units.iter().map(escape).collect::<String>());
            prop_assert_eq!(&parse(line.as_bytes()).unwrap()[0].result, &String::from_utf16_lossy(&units));
        }

        #[test]
        fn no_line_panics(line in r#"([\\u"{\[é]|d83d){0,12}"#) {
            parse(line.as_bytes());
        }
    }
}
