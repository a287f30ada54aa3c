//! A server's result, which may hold more kinds of content than a component's, and its bounds.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use plugpen_sandbox::Content;
use serde_json::{Value, json};

use super::{Outcome, Status};
use crate::attachments::{MAX_IMAGE_BYTES, MAX_IMAGES, MAX_PARTS, MAX_TEXT_LENGTH, is_too_long};
use crate::error::{Error, Result};
use crate::host::Shared;
use crate::proxy::{Fault, Filter};

/// The result of a call, with what only an MCP server can return.
#[derive(Debug)]
pub struct Reply {
    /// How it ended. Its content follows `blocks`.
    pub outcome: Outcome,
    /// A proxied server's content blocks as it sent them, if any is more than plain text.
    pub blocks: Vec<Value>,
    /// A proxied server's `structuredContent`.
    pub structured: Option<Value>,
}

impl From<Outcome> for Reply {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, blocks: Vec::new(), structured: None }
    }
}

/// The content of a [`Reply`].
#[derive(Default)]
pub(super) struct Parts {
    pub blocks: Vec<Value>,
    pub plain: Vec<Content>,
    pub structured: Option<Value>,
}

impl Parts {
    pub fn text(words: String) -> Self {
        Self { plain: vec![Content::Text(words)], ..Self::default() }
    }

    pub fn read(mut result: Value, filter: &Filter) -> Result<(Status, Self), Fault> {
        if !result.is_object() {
            return Err(Fault::Broken("sent a result that is not an object".into()));
        } else if result["resultType"] == "input_required" {
            return Err(Fault::Broken("asks for input, which plugpen does not pass on".into()));
        }
        let status = if result["isError"] == true { Status::Error } else { Status::Ok };
        let mut take = |key| {
            let mut value =
                result.get_mut(key).map(Value::take).filter(|value| !value.is_null())?;
            filter.within(&mut value);
            Some(value)
        };
        let mut parts = Self { structured: take("structuredContent"), ..Self::default() };
        parts.blocks = match take("content") {
            Some(Value::Array(blocks)) => blocks,
            other => Vec::from_iter(other),
        };
        let is_plain = |block: &Value| {
            block.as_object().is_some_and(|keys| keys.len() == 2) && block["type"] == "text"
        };
        if parts.blocks.iter().all(is_plain) {
            parts.plain = parts.blocks.drain(..).map(|block| Content::Text(words(block))).collect();
        }
        Ok((status, parts))
    }
}

/// The base64 in a block, and its media type.
fn binary(block: &Value) -> Option<(&str, &str)> {
    let (holder, key) = match block["type"].as_str()? {
        "image" | "audio" => (block, "data"),
        _ => (&block["resource"], "blob"),
    };
    Some((holder[key].as_str()?, holder["mimeType"].as_str().unwrap_or_default()))
}

/// A block as text.
fn words(mut block: Value) -> String {
    match block.get_mut("text") {
        Some(Value::String(text)) => std::mem::take(text),
        _ => match (block["resource"]["uri"].as_str(), block["resource"]["text"].as_str()) {
            (Some(uri), Some(text)) => format!("[The resource {uri}]\n{text}"),
            _ => block.to_string(),
        },
    }
}

impl Shared {
    /// Bounds a result as [`fit`](Self::fit) does. Without `keeps_blocks`, all of it becomes text.
    pub(super) fn fit_parts(&self, parts: Parts, keeps_blocks: bool) -> Result<Parts> {
        let Parts { mut blocks, mut plain, mut structured } = parts;
        if blocks.iter().filter_map(binary).count() > MAX_IMAGES {
            let limit = format!("{MAX_IMAGES} images, sounds and files");
            return Err(Error::Invalid(format!("the result is over the fixed limit of {limit}")));
        }
        let mut room = if keeps_blocks { MAX_IMAGE_BYTES / 3 * 4 } else { 0 };
        let mut text_bytes = 0;
        for block in &mut blocks {
            let data_bytes = match binary(block) {
                Some((data, media_type)) if data.len() > room => {
                    *block = json!({"type": "text", "text": self.save_binary(data, media_type)?});
                    0
                }
                kept => kept.map_or(0, |(data, _)| data.len()),
            };
            room -= data_bytes;
            text_bytes += block.to_string().len() - data_bytes;
        }
        if !keeps_blocks || blocks.len() > MAX_PARTS || text_bytes > MAX_TEXT_LENGTH {
            for block in std::mem::take(&mut blocks) {
                match binary(&block) {
                    // Without whatever else it carries, which may be what is too long.
                    Some((data, media_type)) if block["type"] != "resource" => {
                        let media_type = plugpen_manifest::text::head(media_type, 256);
                        blocks.push(
                            json!({"type": block["type"], "data": data, "mimeType": media_type}),
                        );
                    }
                    Some((data, media_type)) => {
                        plain.push(Content::Text(self.save_binary(data, media_type)?))
                    }
                    None => plain.push(Content::Text(words(block))),
                }
            }
        }
        if let Some(json) = structured.as_ref().map(Value::to_string) {
            let has_text = !plain.is_empty() || blocks.iter().any(|block| block["type"] == "text");
            // Codex shows only this part if there is one, so a long one gives way to the text.
            let is_long = is_too_long(|| [json.as_str()].into_iter());
            structured.take_if(|_| is_long);
            if is_long || !(has_text || keeps_blocks) {
                plain.push(Content::Text(json));
            }
        }
        Ok(Parts { blocks, plain: self.fit(plain)?, structured })
    }

    fn save_binary(&self, data: &str, media_type: &str) -> Result<String> {
        let Ok(bytes) = BASE64.decode(data) else {
            return Ok("[A part that is not valid base64 is left out]".into());
        };
        // The extension decides what a click on the file does, so the server does not choose it.
        let known = ["png", "jpeg", "webp", "gif", "wav", "mpeg", "ogg", "pdf"];
        let extension = known.into_iter().find(|name| media_type.split('/').nth(1) == Some(name));
        let path = self.save(&bytes, extension.unwrap_or("bin"))?.1;
        let media_type = plugpen_manifest::text::head(media_type, 256);
        Ok(format!("[{} bytes of {media_type:?} are saved at {}]", bytes.len(), path.display()))
    }
}
