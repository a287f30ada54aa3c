//! A message's segments, which come as an array or as a string with CQ codes.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

#[derive(Debug, PartialEq, Deserialize)]
pub struct Segment {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    data: Value,
}

impl Segment {
    /// Each value should be a string, but some servers give numbers.
    pub fn get(&self, key: &str) -> Option<String> {
        match &self.data[key] {
            Value::String(text) if !text.is_empty() => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }
}

pub fn parse(message: &RawValue) -> Option<Vec<Segment>> {
    if message.get().starts_with('"') {
        Some(from_codes(&serde_json::from_str::<String>(message.get()).ok()?))
    } else {
        serde_json::from_str(message.get()).ok()
    }
}

fn from_codes(mut rest: &str) -> Vec<Segment> {
    let text = |text| Segment { kind: "text".into(), data: json!({"text": unescape(text, false)}) };
    let mut segments = Vec::new();
    while let Some((before, code)) = rest.split_once("[CQ:")
        && let Some((code, after)) = code.split_once(']')
    {
        let (kind, fields) = code.split_once(',').unwrap_or((code, ""));
        let fields = fields.split(',').filter_map(|field| field.split_once('='));
        let data = fields.map(|(key, value)| (key, unescape(value, true))).collect();
        segments.extend([text(before), Segment { kind: kind.into(), data }]);
        rest = after;
    }
    segments.push(text(rest));
    segments
}

fn unescape(text: &str, is_in_code: bool) -> String {
    let text = text.replace("&#91;", "[").replace("&#93;", "]");
    if is_in_code { text.replace("&#44;", ",") } else { text }.replace("&amp;", "&")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_survives_its_escapes_and_none_panics() {
        const PIECES: [&str; 10] =
            ["[CQ:", "at", ",", "qq=", "]", "&", "amp;", "#91;", "#44;", "字"];
        let mut seed = 1_u64;
        let mut piece = || {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
            PIECES[(seed >> 33) as usize % PIECES.len()]
        };
        for _ in 0..2000 {
            let text: String = (0..12).map(|_| piece()).collect();
            assert!(!from_codes(&text).is_empty());
            let escaped = text.replace('&', "&amp;").replace('[', "&#91;").replace(']', "&#93;");
            let value = escaped.replace(',', "&#44;");
            let segments = from_codes(&format!("{escaped}[CQ:share,text={value}]"));
            let texts: Vec<_> = segments.iter().map(|segment| segment.get("text")).collect();
            assert_eq!(texts, [Some(text.clone()), Some(text), None]);
        }
    }
}
