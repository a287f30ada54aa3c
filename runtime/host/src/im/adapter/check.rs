//! The limits of the contract, which are Kiki's. An error completes "the adapter …".

use plugpen_manifest::bounds::{Checked, count, filled, length};
use plugpen_sandbox::im::{
    Account, Event, Happening, HistoryPage, HistoryRequest, Identity, Message, Operation, Part,
    PartKind, Receipt, Report,
};

use super::backend::Arrivals;

pub(super) const MAX_MEDIA_BYTES: usize = 32 << 20;
pub(super) const MAX_PARTS: usize = 256;
pub(super) const MAX_SHORT_TEXT: usize = 16_384;
pub(super) const MAX_NAME: usize = 4096;
const MAX_TEXT: usize = 1 << 20;
const MAX_ID: usize = 1024;
const MAX_IDS: usize = 1000;
const MAX_LABEL: usize = 128;
const MAX_CURSOR: usize = 8192;
const MAX_BATCH: usize = 4096;
const MAX_RETRY_MS: u32 = 60_000;

fn require(holds: bool, problem: &str) -> Checked {
    holds.then_some(()).ok_or_else(|| problem.into())
}

fn ids<'a>(what: &str, ids: impl IntoIterator<Item = &'a String>) -> Checked {
    ids.into_iter().try_for_each(|id| filled(what, id, MAX_ID))
}

fn identity(identity: &Identity) -> Checked {
    filled("chatId", &identity.chat_id, MAX_ID)?;
    filled("senderId", &identity.sender_id, MAX_ID)?;
    filled("topicId", &identity.topic_id, MAX_ID)?;
    let names = [&identity.chat_title, &identity.sender_name, &identity.topic_title];
    names.into_iter().flatten().try_for_each(|name| length("name or title", name, MAX_NAME))
}

pub(super) fn account(account: &Account) -> Checked {
    filled("accountId", &account.account_id, MAX_ID)?;
    ids("listenerAccountId", &account.listener_account_id)?;
    count("targets", account.targets.len(), MAX_IDS)?;
    account.targets.iter().try_for_each(identity)
}

pub(super) fn arrivals(arrivals: &Arrivals) -> Checked {
    count("events at once", arrivals.events.len(), MAX_BATCH)?;
    count("reports at once", arrivals.reports.len(), MAX_BATCH)?;
    arrivals.reports.iter().try_for_each(report)?;
    arrivals.cursor.iter().try_for_each(|cursor| length("cursor", cursor, MAX_CURSOR))
}

pub(super) fn report(Report { source_id, .. }: &Report) -> Checked {
    let is_plain = source_id.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-".contains(&it));
    let fits = is_plain && (1..=64).contains(&source_id.len());
    require(fits, "gave a sourceId that is not 1 to 64 letters, digits, '_' and '-'")
}

/// The budgets of a whole message. `most` is for one attachment.
pub(super) fn size(event: &Event, most: usize) -> Checked {
    let Happening::Message(Message { parts, .. }) = &event.happening else { return Ok(()) };
    count("parts", parts.len(), MAX_PARTS)?;
    require(parts.iter().all(|part| !part.too_large), "gave an attachment that is too large")?;
    let sizes = || parts.iter().flat_map(|part| &part.media).map(|media| media.bytes.len());
    count("bytes in one attachment", sizes().max().unwrap_or(0), most)?;
    count("bytes of attachments", sizes().sum(), MAX_MEDIA_BYTES)?;
    let texts = || parts.iter().flat_map(|part| &part.text);
    match texts().map(String::len).sum::<usize>() {
        ..=MAX_TEXT => Ok(()),
        _ => count("characters", texts().map(|text| text.encode_utf16().count()).sum(), MAX_TEXT),
    }
}

pub(super) fn event(event: &Event) -> Checked {
    filled("eventId", &event.event_id, MAX_ID)?;
    match &event.happening {
        Happening::Message(it) => {
            let has_parts = !it.parts.is_empty() || it.operation == Operation::Retract;
            require(has_parts, "gave a message with no parts")?;
            let is_named = it.source_message_id.is_some() || it.operation == Operation::Create;
            require(is_named, "gave an edit or a retraction with no sourceMessageId")?;
            it.parts.iter().try_for_each(part).and(metadata(it))
        }
        Happening::Callback(it) => {
            length("callbackData", &it.data, MAX_SHORT_TEXT)?;
            it.query_id.iter().try_for_each(|id| length("callbackQueryId", id, MAX_ID))?;
            identity(&it.identity)
        }
    }
}

fn metadata(message: &Message) -> Checked {
    ids("sourceMessageId", &message.source_message_id)?;
    ids("replyToMessageId", &message.reply_to_message_id)?;
    count("mentionIds", message.mention_ids.len(), MAX_IDS)?;
    ids("mention id", &message.mention_ids)?;
    identity(&message.identity)
}

fn part(Part { kind, text, media, .. }: &Part) -> Checked {
    match (kind, media) {
        (PartKind::Text | PartKind::Quote, _) => {
            require(text.is_some() && media.is_none(), "gave a text part with media or no text")
        }
        (_, Some(media)) => {
            filled("media name", &media.name, MAX_ID)?;
            filled("mediaType", &media.media_type, MAX_LABEL)
        }
        (_, None) => require(
            text.as_ref().is_some_and(|text| !text.trim().is_empty()),
            "gave an attachment with neither media nor a text that says why",
        ),
    }
}

pub(super) fn receipt(receipt: &Receipt) -> Checked {
    count("messageIds", receipt.message_ids.len(), MAX_IDS)?;
    receipt.message_ids.iter().try_for_each(|id| length("message id", id, MAX_ID))?;
    count("unsupported things", receipt.unsupported.len(), 100)?;
    receipt.unsupported.iter().try_for_each(|it| length("name of a thing", it, MAX_LABEL))?;
    require(receipt.retry_after_ms <= Some(MAX_RETRY_MS), "gave a retryAfterMs over 60,000")?;
    receipt.detail.iter().try_for_each(|detail| length("detail", detail, MAX_NAME))
}

pub(super) fn history(page: &HistoryPage, asked: &HistoryRequest) -> Checked {
    count("messages in a page", page.messages.len(), asked.limit as usize)?;
    page.next_cursor.iter().try_for_each(|cursor| filled("nextCursor", cursor, MAX_CURSOR))?;
    page.messages.iter().try_for_each(|message| {
        let Identity { chat_id, topic_id, .. } = &message.identity;
        let is_here = (chat_id, topic_id) == (&asked.chat_id, &asked.topic_id);
        require(is_here, "gave a message of another chat or topic")?;
        require(message.source_message_id.is_some(), "gave a message with no sourceMessageId")?;
        count("parts", message.parts.len(), MAX_PARTS)?;
        let texts = message.parts.iter().flat_map(|part| &part.text);
        count("characters", texts.map(|it| it.encode_utf16().count()).sum(), MAX_SHORT_TEXT)?;
        let mut media = message.parts.iter().flat_map(|part| &part.media);
        count("media in a message", media.clone().count(), 4)?;
        media.try_for_each(|it| {
            length("media name", &it.name, MAX_ID).and(length(
                "mediaType",
                &it.media_type,
                MAX_LABEL,
            ))
        })?;
        metadata(message)
    })
}
