//! A session that OpenCode has exported or shared. Its database is never read.

mod message;
mod share;

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

use self::message::Message;
use super::document::{self, BANNER, Document};
use super::fields::{filled, has_ending, is_in_package, take};
use super::{Format, Opened, Sample};
use crate::error::{Result, refuse};
use crate::losses::Lost;
use crate::{Error, Losses, Mode};

const FIX: &str = "export the session again";

pub(super) static FORMAT: Format = Format {
    id: "opencode",
    label: "OpenCode export",
    version: "opencode-export-v1",
    usual_home: |_| None,
    depth: 20,
    lists,
    main_file: |path| path.into(),
    companions: |_| Vec::new(),
    glance: |path| document::glance(path, &["title"]).filter(|title| is_chosen(title)),
    recognises,
    open,
};

fn lists(path: &Path) -> bool {
    let is_own = |it: &Path| it.ends_with("opencode/storage") || it.ends_with("opencode/auth.json");
    has_ending(path, ".json") && !is_in_package(path) && !path.ancestors().any(is_own)
}

fn recognises(Sample { start, .. }: &Sample) -> bool {
    let has_any = |parts: &[&str]| parts.iter().any(|part| start.contains(part));
    start.starts_with(&BANNER.replace(' ', ""))
        || start.starts_with(r#"{"info":{"#) && has_any(&[r#""id":"ses"#, r#""messages":[{"#])
        || start.starts_with("[{") && has_any(&[r#""type":"session","data":{"#])
}

/// Whether it is more than the date, which OpenCode puts there until a model has named the session.
fn is_chosen(title: &str) -> bool {
    !title.starts_with("New session - ") && !title.starts_with("Child session - ")
}

fn open(path: &Path, _: Mode) -> Result<Opened> {
    let (mut document, mut losses) = (Document::load(path)?, Losses::default());
    let (info, mut messages) = match document.value.take() {
        Value::Array(items) => share::gather(items, &mut losses)?,
        export => split(export)?,
    };
    check(&info, &messages)?;
    revert(&info["revert"], &mut messages, &mut losses)?;
    losses.lose(Lost::INHERITED, info["parentID"].is_string().into());
    let title = filled(&info["title"]).filter(|title| is_chosen(title)).map(String::from);
    let title = title.or_else(|| messages.iter().find_map(Message::title));
    Ok(document.opened(title, losses, messages, Message::emit))
}

fn no_export() -> Error {
    Error::Empty("it is no export of OpenCode; `opencode export ID > FILE` writes one".into())
}

/// An export's session, and its messages.
fn split(mut export: Value) -> Result<(Value, Vec<Message>)> {
    let (info, messages) = (take(&mut export, "info"), take(&mut export, "messages"));
    let messages = match messages {
        Value::Array(all) if info.is_object() || all.iter().any(|it| it["info"].is_object()) => all,
        _ if info["id"].as_str().is_some_and(|id| id.starts_with("ses")) => {
            refuse!("it has no array of `messages`; {FIX}")
        }
        _ => return Err(no_export()),
    };
    let read = |(message, number): (Value, u64)| match Message::exported(message) {
        Some(message) => Ok(message),
        None => refuse!("message {number} has no array of `parts`; {FIX}"),
    };
    Ok((info, messages.into_iter().zip(1..).map(read).collect::<Result<_>>()?))
}

/// Refuses what has been put together from several sessions, or has lost its ids.
fn check(session: &Value, messages: &[Message]) -> Result<()> {
    let Some(session) = filled(&session["id"]) else { refuse!("its session has no `id`; {FIX}") };
    let differs = |id: &Value, own: &str| !id.is_null() && id != own;
    let mut ids = HashSet::new();
    for (Message { info, parts }, number) in messages.iter().zip(1_u64..) {
        let Some(id) = filled(&info["id"]) else { refuse!("message {number} has no `id`; {FIX}") };
        if !ids.insert(id) {
            refuse!("message {number} repeats the `id` of an earlier one; {FIX}");
        }
        if parts.iter().chain([info]).any(|it| differs(&it["sessionID"], session)) {
            refuse!("message {number} has the `sessionID` of another session; {FIX}");
        }
        if parts.iter().any(|part| differs(&part["messageID"], id)) {
            refuse!("message {number} has a part with the `messageID` of another; {FIX}");
        }
    }
    Ok(())
}

/// An undo stays in the export until the next prompt. It starts at a message, or at one of its parts.
fn revert(revert: &Value, messages: &mut Vec<Message>, losses: &mut Losses) -> Result<()> {
    if revert["messageID"].is_null() {
        return Ok(());
    }
    let Some(mut kept) = messages.iter().position(|it| it.info["id"] == revert["messageID"]) else {
        refuse!("it is reverted to a message that it does not have; {FIX}")
    };
    if !revert["partID"].is_null() {
        let parts = &mut messages[kept].parts;
        let Some(cut) = parts.iter().position(|part| part["id"] == revert["partID"]) else {
            refuse!("it is reverted to a part that message {} does not have; {FIX}", kept + 1)
        };
        if cut > 0 {
            parts.truncate(cut);
            losses.lose(Lost::REVERTED, 1);
            kept += 1;
        }
    }
    losses.lose(Lost::REVERTED, messages.len() - kept);
    messages.truncate(kept);
    Ok(())
}
