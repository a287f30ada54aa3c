//! Records what bound chats say, in one transaction with the cursor. Of other chats it keeps only
//! who wrote where.

use std::collections::{BTreeSet, HashMap};

use plugpen_sandbox::im::{Event, Happening, Identity, Operation};

use super::files::Folder;
use super::questions::{Questions, is_verdict};
use super::store::{Addition, Recorder, Seen, Stage, Store, advance, note_target};
use super::{AdapterId, Binding, ChatMessage, Chats, Policy};
use crate::error::Result;
use crate::host::Shared;

/// One account of one adapter.
#[derive(Clone)]
pub(super) struct Inlet {
    pub via: AdapterId,
    pub account: Seen,
    pub questions: Questions,
}

#[derive(Default)]
pub(super) struct Admitted {
    /// The sessions that have a new message waiting.
    pub woken: BTreeSet<String>,
    /// Presses of buttons in bound chats, which the platform wants to hear about.
    pub queries: Vec<String>,
}

impl Inlet {
    /// Gives this account the bindings that were made before the adapter had one.
    pub fn claim_bindings(&self, host: &Shared) -> Result<()> {
        let is_unclaimed = |it: &Binding| it.via == self.via && it.account.is_none();
        if !host.chats()?.bindings.iter().any(is_unclaimed) {
            return Ok(());
        }
        Chats::update(&host.home, |chats| {
            let unclaimed = chats.bindings.iter_mut().filter(|it| is_unclaimed(it));
            unclaimed.for_each(|binding| binding.account = Some(self.account.id.clone()));
            Ok(())
        })
    }

    pub fn admit(
        &self,
        host: &Shared,
        store: &Store,
        mut events: Vec<Event>,
        cursor: Option<&str>,
    ) -> Result<Admitted> {
        self.claim_bindings(host)?;
        for event in &mut events {
            if let Happening::Message(message) = &mut event.happening {
                message.is_self |= message.identity.sender_id == self.account.id;
            }
        }
        self.adopt_senders(host, &events)?;
        let (chats, mut admitted) = (host.chats()?, Admitted::default());
        let (mut targets, mut channels) = (HashMap::new(), HashMap::new());
        let (mut bound, mut with_files) = (Vec::new(), BTreeSet::new());
        for (index, Event { event_id, happening }) in events.into_iter().enumerate() {
            let (from, is_self) = origin(&happening);
            if !is_self {
                let place = [&from.chat_id, &from.topic_id, &from.sender_id].map(String::clone);
                targets.entry(place).or_insert_with(|| (0, from.clone())).0 = index;
            }
            let Some(binding) = chats.route(self.key(), from, is_self) else { continue };
            let channel = channels.entry((&binding.chat, &binding.session));
            let channel = channel.or_insert_with(|| binding.channel()).clone();
            match happening {
                Happening::Callback(press) => {
                    if binding.is_users(&press.identity) {
                        self.questions.answer(&channel, &press.data);
                    }
                    admitted.queries.extend(press.query_id);
                }
                Happening::Message(message) => {
                    let message = ChatMessage::new(message, |media| {
                        with_files.insert(&binding.session);
                        Folder::of(&host.home, &binding.session)
                            .save(&media.name, &media.bytes)
                            .map(Some)
                    })?;
                    bound.push((binding, channel, event_id, message));
                }
            }
        }
        with_files.iter().try_for_each(|session| Folder::of(&host.home, session).settle())?;
        let mut targets: Vec<_> = targets.into_values().collect();
        targets.sort_unstable_by_key(|(index, _)| *index);

        let answers = store.record(&self.account, |recorder| {
            let mut answers = Vec::new();
            for (binding, channel, event, message) in &bound {
                let is_new = !message.is_self && !message.edited && !message.retracted;
                let words = (is_new && binding.is_users(&message.identity)).then(|| message.text());
                let answer = words.filter(|words| is_verdict(words));
                let wakes = is_new
                    && answer.is_none()
                    && self.wakes(recorder, binding, channel, message)?;
                let stage = if wakes { Stage::Waiting } else { Stage::Recorded };
                if recorder.add(Addition { channel, event: Some(event), message, stage })? {
                    answers.extend(answer.map(|words| (channel, words)));
                    admitted.woken.extend(wakes.then(|| binding.session.clone()));
                }
            }
            let (connection, account) = (recorder.connection, self.account.key);
            targets.iter().try_for_each(|(_, who)| note_target(connection, account, who))?;
            cursor.into_iter().try_for_each(|cursor| advance(connection, account, cursor))?;
            Ok(answers)
        })?;
        answers.iter().for_each(|(channel, words)| self.questions.answer(channel, words));
        Ok(admitted)
    }

    fn key(&self) -> (&AdapterId, &str) {
        (&self.via, &self.account.id)
    }

    /// Makes the first who writes the sender of each binding that waits for one.
    fn adopt_senders(&self, host: &Shared, events: &[Event]) -> Result<()> {
        let mut chats = host.chats()?;
        let writers = events.iter().filter_map(|event| match &event.happening {
            Happening::Message(it) if !it.is_self && it.operation == Operation::Create => {
                Some(&it.identity)
            }
            _ => None,
        });
        for from in writers {
            let Some(waiting) = chats.route(self.key(), from, false).filter(|it| it.adopts(from))
            else {
                continue;
            };
            Chats::update(&host.home, |chats| {
                let same = chats.bindings.iter_mut().filter(|it| *it == waiting);
                same.for_each(|binding| binding.sender = Some(from.sender_id.clone()));
                Ok(())
            })?;
            chats = host.chats()?;
        }
        Ok(())
    }

    fn wakes(
        &self,
        recorder: &Recorder,
        binding: &Binding,
        channel: &str,
        message: &ChatMessage,
    ) -> rusqlite::Result<bool> {
        for policy in binding.policy_in(message.identity.chat_kind) {
            let applies = match policy {
                Policy::Always => true,
                Policy::Record => false,
                Policy::Mention => {
                    message.mentioned || message.mention_ids.contains(&self.account.id)
                }
                Policy::Reply => recorder.is_own(channel, message.reply_to_message_id.as_ref())?,
                Policy::Prefix => binding
                    .prefix
                    .as_ref()
                    .is_some_and(|it| message.text().trim_start().starts_with(it)),
            };
            if applies {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Where it happened, and whether the account itself did it.
fn origin(happening: &Happening) -> (&Identity, bool) {
    match happening {
        Happening::Message(message) => (&message.identity, message.is_self),
        Happening::Callback(press) => (&press.identity, false),
    }
}
