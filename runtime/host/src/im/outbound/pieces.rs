//! Cuts a message into what one adapter can send.

use plugpen_manifest::bounds;
use plugpen_manifest::kiki::{ImAdapter, MediaCapability};
use plugpen_sandbox::im::{Delivery, Identity, OutgoingText, Receipt};

use super::Item;
use crate::im::ChatFile;
use crate::im::adapter::receipt;
use crate::im::message::attachment_kind;

pub(super) fn unsupported(what: &str) -> Receipt {
    let words = format!("the adapter does not support {what}");
    Receipt { unsupported: vec![what.into()], ..receipt(Delivery::Unsupported, words) }
}

/// What keeps all of `item` from being sent, since without it the text could mean something else.
pub(super) fn lacking(adapter: &ImAdapter, item: &Item) -> Vec<Receipt> {
    let has_text = !item.text.is_empty();
    let needs = [
        ("sending", true, adapter.outbound),
        ("reply", item.reply_to.is_some(), has_text && adapter.supports_reply == Some(true)),
        (
            "mentions",
            !item.mention_ids.is_empty(),
            has_text && adapter.supports_mentions == Some(true),
        ),
    ];
    let lacking = needs.into_iter().filter(|(_, is_needed, has)| *is_needed && !has);
    lacking.map(|(what, ..)| unsupported(what)).collect()
}

/// The first has the reply and the mentions, and the last the buttons.
pub(super) fn texts(
    adapter: &ImAdapter,
    item: &Item,
    place: &Identity,
    code: &str,
) -> Vec<OutgoingText> {
    let limit = adapter.text_limit.map_or(usize::MAX, |limit| limit.get() as usize);
    let mut texts: Vec<_> = chunks(&item.text, limit)
        .filter(|chunk| !chunk.trim().is_empty())
        .map(|chunk| OutgoingText {
            identity: place.clone(),
            text: chunk.into(),
            code: code.into(),
            message_id: None,
            reply_to_message_id: None,
            mention_ids: Vec::new(),
            buttons: Vec::new(),
        })
        .collect();
    if let Some(first) = texts.first_mut() {
        first.reply_to_message_id.clone_from(&item.reply_to);
        first.mention_ids.clone_from(&item.mention_ids);
    }
    if let Some(last) = texts.last_mut().filter(|_| adapter.supports_buttons == Some(true)) {
        last.buttons.clone_from(&item.buttons);
    }
    texts
}

/// Each has at most `units`, and ends a line or a word where that leaves it half full.
fn chunks(mut text: &str, units: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let fitting = bounds::start(text, units).len().max(text.chars().next()?.len_utf8());
        let after = |mark| Some(text[..fitting].rfind(mark)? + 1).filter(|end| *end > fitting / 2);
        let end = if fitting == text.len() { None } else { after('\n').or_else(|| after(' ')) };
        let chunk;
        (chunk, text) = text.split_at(end.unwrap_or(fitting));
        Some(chunk)
    })
}

/// The kind as which the adapter takes `file`. Unless one was chosen, a plain file will do.
pub(super) fn kind(
    adapter: &ImAdapter,
    file: &ChatFile,
    chosen: Option<&str>,
) -> Result<String, Receipt> {
    let natural = format!("{:?}", attachment_kind(&file.media_type)).to_lowercase();
    let takes = |capability: &MediaCapability| {
        let has_type = |types: &Vec<_>| {
            types.iter().any(|it: &plugpen_manifest::Text<128>| is_of_type(&file.media_type, it))
        };
        capability.mime_types.as_ref().is_none_or(has_type)
            && capability.max_bytes.is_none_or(|most| file.size as u64 <= most.get())
    };
    let kinds = chosen.map_or([&*natural, "file"], |chosen| [chosen; 2]);
    let found = kinds
        .into_iter()
        .find(|kind| adapter.media_capabilities.iter().any(|it| &*it.kind == *kind && takes(it)));
    found.map(str::to_owned).ok_or_else(|| Receipt {
        detail: Some(format!(
            "the adapter takes no {} of type {} and {} bytes",
            kinds[0], file.media_type, file.size
        )),
        ..unsupported(kinds[0])
    })
}

fn is_of_type(media_type: &str, pattern: &str) -> bool {
    let (media_type, pattern) = (media_type.to_ascii_lowercase(), pattern.to_ascii_lowercase());
    let family = pattern.strip_suffix('*').map(|family| family.trim_start_matches("*/"));
    family.map_or(media_type == pattern, |family| media_type.starts_with(family))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn chunks_fit_and_lose_nothing(text in "[a \n語😀]{0,60}", units in 2..20usize) {
            let chunks: Vec<_> = chunks(&text, units).collect();
            prop_assert!(chunks.iter().all(|chunk| (1..=units).contains(&chunk.encode_utf16().count())));
            prop_assert_eq!(chunks.concat(), text);
        }
    }
}
