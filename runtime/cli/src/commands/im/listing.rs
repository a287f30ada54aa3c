//! Adapters, bindings, targets and messages, for people.

use std::io;

use plugpen_host::im::{AdapterInfo, Audience, Binding, ChatHistory, PartKind, Policy, Target};
use plugpen_manifest::AccessLevel;
use serde::Serialize;

use crate::terminal::say;
use crate::wording::{print_columns, summary};

/// What JSON calls a case.
pub fn word(case: &impl Serialize) -> String {
    serde_json::json!(case).as_str().unwrap_or_default().replace('_', " ")
}

pub fn adapters(all: &[AdapterInfo]) -> io::Result<()> {
    if all.is_empty() {
        return say!("No installed plugin has an IM adapter.");
    }
    for AdapterInfo { id, label, access, status, bindings, .. } in all {
        let access = if *access == AccessLevel::Full { "full access" } else { "sandboxed" };
        let account = status.account.as_ref().map(|it| format!(", as {}", summary(it)));
        say!(
            "{id} ({}, {access}): {}{}",
            summary(label),
            word(&status.state),
            account.unwrap_or_default()
        )?;
        status.problem.iter().flat_map(|it| it.lines()).try_for_each(|line| say!("  {line}"))?;
        for it in &status.diagnostics {
            let detail = it.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
            say!("  {:.0} {} ({}){detail}", it.time, word(&it.code), it.source_id)?;
        }
        for info in bindings {
            say!("  {}, with {} messages", heading(&info.binding), info.messages)?;
            let problem = info.problem.iter().flat_map(|it| it.lines()).map(str::to_owned);
            terms(&info.binding)
                .into_iter()
                .chain(problem)
                .try_for_each(|line| say!("    {line}"))?;
        }
    }
    Ok(())
}

pub fn heading(binding: &Binding) -> String {
    let topic = binding.topic.as_ref().map(|topic| format!(", topic {topic},")).unwrap_or_default();
    format!("chat {}{topic} to session {}", binding.chat, binding.session)
}

/// What a binding lets happen.
pub fn terms(binding: &Binding) -> Vec<String> {
    let admitted = match (binding.scope, &binding.sender) {
        (Audience::Sender, Some(sender)) => format!("only {sender}"),
        (Audience::Sender, None) if binding.agent.is_some() => {
            "only the first who writes, unless it is a group".into()
        }
        (Audience::Sender, None) => "only the first who writes".into(),
        (_, Some(sender)) => format!("everyone there, of whom all but {sender} are untrusted"),
        (_, None) => "everyone there, as untrusted".into(),
    };
    let wakes = binding.policy_in(None).iter().map(|policy| match policy {
        Policy::Mention => "a mention".into(),
        Policy::Reply => "a reply".into(),
        Policy::Prefix => format!("the prefix {:?}", binding.prefix.as_deref().unwrap_or_default()),
        Policy::Always => "every message".into(),
        Policy::Record => "nothing".into(),
    });
    let is_by_kind = binding.policy.is_empty() && binding.scope != Audience::Sender;
    let otherwise = if is_by_kind { "; in a private chat, every message" } else { "" };
    let mut lines = vec![
        format!("Admits: {admitted}"),
        format!("Answers: {}{otherwise}", wakes.collect::<Vec<String>>().join(" or ")),
    ];
    match &binding.agent {
        None => lines[1] = "Agent: none, so messages are recorded and not answered".into(),
        Some(agent) => lines.extend([
            format!("Agent: {} in {}", agent.command, agent.workspace.display()),
            format!(
                "What it asks permission for is {}. What it does without asking is not stopped",
                if binding.approvals { "put to the sender in the chat" } else { "refused" }
            ),
        ]),
    }
    lines
}

pub fn targets(all: &[Target]) -> io::Result<()> {
    if all.is_empty() {
        return say!("Nobody has written yet. Connect an adapter, and send its account a message.");
    }
    let rows = all.iter().map(|Target { adapter, identity: it, session, .. }| {
        let name = |name: &Option<String>| summary(name.as_deref().unwrap_or("-"));
        let kind = it.chat_kind.as_ref().map_or("-".into(), word);
        [
            adapter.clone(),
            it.chat_id.clone(),
            kind,
            it.topic_id.clone(),
            it.sender_id.clone(),
            name(session),
            name(&it.sender_name),
            name(&it.chat_title),
        ]
    });
    print_columns(["ADAPTER", "CHAT", "KIND", "TOPIC", "SENDER", "SESSION", "NAME", "TITLE"], rows)
}

/// What was said is indented, so that it cannot pass for the start of another message.
pub fn history(page: &ChatHistory) -> io::Result<()> {
    for record in &page.messages {
        let (message, who) = (&record.message, &record.message.identity);
        let sent = message
            .timestamp
            .and_then(|ms| jiff::Timestamp::from_millisecond(ms.try_into().ok()?).ok());
        let time =
            sent.or(record.received_at).map(|time| format!("{time:.0} ")).unwrap_or_default();
        let notes = [
            message.source_message_id.as_ref().map(|id| format!("id {id}")),
            message.is_self.then(|| "this account".into()),
            message.edited.then(|| "edited".into()),
            message.retracted.then(|| "retracted".into()),
            who.sender_name.as_deref().map(|name| format!("{:?}", summary(name))),
        ];
        let notes: String =
            notes.into_iter().flatten().map(|note: String| format!(", {note}")).collect();
        say!("{time}{} in {}{notes}", who.sender_id, who.chat_id)?;
        for part in &message.parts {
            match &part.file {
                Some(file) => say!(
                    "  [{}: {}, {}]",
                    word(&part.kind),
                    summary(&file.name),
                    summary(&file.media_type)
                )?,
                None if part.kind == PartKind::Quote => say!("  [quote]")?,
                None if part.kind != PartKind::Text => {
                    say!("  [{}: unavailable]", word(&part.kind))?
                }
                None => {}
            }
            part.text
                .iter()
                .flat_map(|text| text.lines())
                .try_for_each(|line| say!("    {line}"))?;
        }
    }
    match &page.next_cursor {
        Some(cursor) => say!("For earlier messages, add --cursor {cursor}"),
        None if page.messages.is_empty() => say!("There are no messages."),
        None => Ok(()),
    }
}
