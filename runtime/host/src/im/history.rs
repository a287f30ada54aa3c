//! Reads what a session's chats have said, from plugpen's records or from the platform.

use plugpen_sandbox::im::{Coverage, HistoryEnd, HistoryRequest};
use serde::{Deserialize, Serialize};

use super::hub::Request;
use super::outbound::PATIENCE;
use super::store::Store;
use super::{Audience, ChatMessage, ChatRecord, Hub};
use crate::Host;
use crate::database::Tables;
use crate::error::{Error, Result};

pub(super) const MAX_PLATFORM_PAGE: u32 = 50;
const MAX_PAGE: u32 = 1_000_000;
const DEFAULT_PAGE: u32 = 20;

/// Which messages to read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
pub struct HistoryQuery {
    /// From where.
    pub source: HistorySource,
    /// One of the session's bindings, by its channel, chat or adapter. The default is all.
    pub channel: Option<String>,
    /// For the platform's. The default is where the chat was last written to.
    pub topic: Option<String>,
    /// From the page before.
    pub cursor: Option<String>,
    /// The default is 20.
    pub limit: Option<u32>,
}

/// Where a history is read from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HistorySource {
    /// What plugpen has admitted and sent.
    #[default]
    Records,
    /// What the platform has, which needs a binding to a whole topic or chat.
    Platform,
}

/// One page.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChatHistory {
    /// The oldest first.
    pub messages: Vec<ChatRecord>,
    /// For the next page.
    pub next_cursor: Option<String>,
    /// Whether the source has all that was said.
    pub coverage: Coverage,
    /// Whether there are more pages.
    pub end: HistoryEnd,
}

impl HistoryQuery {
    pub(super) fn limit(&self, most: u32) -> Result<u32> {
        let limit = Some(self.limit.unwrap_or(DEFAULT_PAGE)).filter(|it| (1..=most).contains(it));
        limit.ok_or_else(|| Error::Invalid(format!("the limit must be from 1 to {most}")))
    }
}

impl Host {
    /// A page of this session's chats. The first has the latest messages.
    pub async fn chat_history(&self, query: HistoryQuery) -> Result<ChatHistory> {
        let (chats, session) = (self.0.chats()?, self.0.session.id().to_string());
        if query.source == HistorySource::Platform {
            self.check_connected(&session, query.channel.as_slice())?;
            return self.ask_hub(Request::History { session, query }).await;
        }
        if query.topic.is_some() {
            return Err(Error::Invalid(
                "a topic can be chosen only in the platform's history".into(),
            ));
        }
        let bindings = chats.select(&session, query.channel.as_slice())?;
        let channels: Vec<_> = bindings.iter().map(|binding| binding.channel()).collect();
        let before = query.cursor.as_deref().map_or(Ok(i64::MAX), str::parse);
        let before =
            before.map_err(|_| Error::Invalid("that cursor is not from these records".into()))?;
        let limit = query.limit(MAX_PAGE)? as usize;
        let reading = self
            .on_own_thread(move |host| Store::open(&host.0.home)?.page(&channels, before, limit));
        let (records, has_more) = reading.await?;
        let own: Vec<_> = bindings.iter().map(|binding| (binding.channel(), binding)).collect();
        let is_shown = |ChatRecord { channel, message, .. }: &ChatRecord| {
            own.iter()
                .any(|(name, it)| name == channel && it.shows(&message.identity, message.is_self))
        };
        Ok(ChatHistory {
            next_cursor: records.last().filter(|_| has_more).map(|(key, _)| key.to_string()),
            messages: records
                .into_iter()
                .rev()
                .map(|(_, record)| record)
                .filter(is_shown)
                .collect(),
            coverage: Coverage::Partial,
            end: if has_more { HistoryEnd::More } else { HistoryEnd::Reached },
        })
    }
}

impl Hub {
    pub(super) async fn platform_history(
        &self,
        session: &str,
        query: HistoryQuery,
    ) -> Result<ChatHistory> {
        let (chats, refusal) = (self.host.0.chats()?, |words: &str| Error::Invalid(words.into()));
        let [binding] = chats.select(session, query.channel.as_slice())?[..] else {
            return Err(refusal("this session has several chats; name one as the channel"));
        };
        if binding.scope == Audience::Sender {
            return Err(refusal(
                "only one sender of this chat is bound, and the platform's history has everyone's messages",
            ));
        }
        if binding.topic.is_some() && query.topic.is_some() && binding.topic != query.topic {
            return Err(refusal("that topic is not bound to this session"));
        }
        let (limit, HistoryQuery { topic, cursor, .. }) = (query.limit(MAX_PLATFORM_PAGE)?, query);
        let asked = cursor
            .iter()
            .chain(&topic)
            .try_for_each(|it| plugpen_manifest::bounds::filled("cursor or topic", it, 8192));
        asked.map_err(|problem| Error::Invalid(format!("the request {problem}")))?;
        let live = self.reach(binding, PATIENCE).await.map_err(Error::Invalid)?;
        let topic_id = topic.unwrap_or(self.place(binding, &live.account, None).await?.topic_id);
        let request = HistoryRequest { chat_id: binding.chat.clone(), topic_id, cursor, limit };
        let page = live.adapter.read_history(request).await.map_err(Error::Invalid)?;
        let mut page = page.ok_or_else(|| {
            Error::Invalid(format!(
                "unsupported: {} cannot read this chat's history from its platform",
                binding.via
            ))
        })?;
        if page.newest_first {
            page.messages.reverse();
        }
        let messages = page.messages.into_iter().map(|mut message| {
            message.is_self |= message.identity.sender_id == live.account.id;
            Ok(ChatRecord::new(binding.channel(), None, ChatMessage::new(message, |_| Ok(None))?))
        });
        let messages = messages.collect::<Result<_>>()?;
        Ok(ChatHistory {
            messages,
            next_cursor: page.next_cursor,
            coverage: page.coverage,
            end: page.end,
        })
    }
}
