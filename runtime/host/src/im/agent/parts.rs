//! A turn's prompt, in the form that its agent takes.

use plugpen_acp::Part;
use url::Url;

use crate::im::{PartKind, PromptPart, Turn};

/// Of the images that one prompt holds. Later ones go as links.
const MAX_IMAGE_BYTES: u64 = 16 << 20;

/// The text gives each file's path, so one that is left out here can still be opened.
pub(super) async fn of(turn: &Turn, takes_image: impl Fn(&str) -> bool) -> Vec<Part> {
    let (mut parts, mut room) = (Vec::new(), MAX_IMAGE_BYTES);
    // Some agents paste a linked file into the prompt, where it could pass for the user's words.
    let may_link = turn.messages.iter().all(|message| {
        turn.binding.is_users(&message.identity)
            && message.parts.iter().all(|part| part.kind != PartKind::Quote)
    });
    for part in turn.parts.iter().cloned() {
        match part {
            PromptPart::Text(text) => parts.push(Part::Text(text)),
            PromptPart::File { path, media_type } => {
                let Ok(size) = path.metadata().map(|file| file.len()) else { continue };
                if takes_image(&media_type) && (1..=room).contains(&size) {
                    room -= size;
                    let read = tokio::task::spawn_blocking(|| std::fs::read(path)).await;
                    let bytes = read.ok().and_then(Result::ok);
                    parts.extend(bytes.map(|bytes| Part::Image { media_type, bytes }));
                } else if may_link
                    && let (Some(name), Ok(url)) = (path.file_name(), Url::from_file_path(&path))
                {
                    let name = name.to_string_lossy().into();
                    parts.push(Part::Link { name, media_type, url: url.into() });
                }
            }
        }
    }
    parts
}
