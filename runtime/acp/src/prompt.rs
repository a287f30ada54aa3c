//! What is said to an agent.

use agent_client_protocol::v1::schema::{ContentBlock, ImageContent, ResourceLink};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// What every model that sees images takes. One of another type would fail the whole turn.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/// Agents run a prompt that starts with one of these as a command of their own, and ask nobody.
const COMMAND_MARKS: [char; 3] = ['/', '$', '!'];

/// A piece of a prompt.
#[derive(Clone, Debug)]
pub enum Part {
    /// Words for the model. They are never taken for one of the agent's slash commands.
    Text(String),
    /// Only for a type that [`Agent::takes_image`](crate::Agent::takes_image).
    Image {
        /// Such as `image/png`.
        media_type: String,
        /// The file's content.
        bytes: Vec<u8>,
    },
    /// A file that the agent may open.
    Link {
        /// What its sender called it.
        name: String,
        /// Such as `application/pdf`.
        media_type: String,
        /// A `file:` URL.
        url: String,
    },
}

pub(crate) fn is_common_image(media_type: &str) -> bool {
    IMAGE_TYPES.contains(&media_type)
}

pub(crate) fn blocks(parts: Vec<Part>) -> Vec<ContentBlock> {
    let mut is_first_text = true;
    let block = |part| match part {
        Part::Text(mut text) => {
            let words = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            let is_blank = words.is_empty();
            if is_first_text && words.starts_with(COMMAND_MARKS) {
                text.insert_str(0, "Message: ");
            }
            is_first_text &= is_blank;
            ContentBlock::from(text)
        }
        Part::Image { media_type, bytes } => {
            ContentBlock::Image(ImageContent::new(STANDARD.encode(bytes), media_type))
        }
        Part::Link { name, media_type, url } => {
            ContentBlock::ResourceLink(ResourceLink::new(name, url).mime_type(media_type))
        }
    };
    parts.into_iter().map(block).collect()
}
