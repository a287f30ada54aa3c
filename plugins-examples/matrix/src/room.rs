//! What is known of a joined room.

use std::collections::HashMap;

use plugpen_sdk::im::{ChatKind, Identity};
use serde::Deserialize;

use crate::event::RoomEvent;

pub const MEMBER: &str = "m.room.member";
pub const NAME: &str = "m.room.name";
pub const ENCRYPTION: &str = "m.room.encryption";
/// Names are a courtesy, and a large room should not take much memory for them.
const MAX_NAMES: usize = 500;

#[derive(Default)]
pub struct Room {
    name: Option<String>,
    is_encrypted: bool,
    summary: Summary,
    names: HashMap<String, String>,
}

/// A sync leaves out the fields that have not changed.
#[derive(Default, Deserialize)]
pub struct Summary {
    #[serde(rename = "m.joined_member_count")]
    joined: Option<u32>,
    #[serde(rename = "m.invited_member_count")]
    invited: Option<u32>,
    #[serde(rename = "m.heroes")]
    others: Option<Vec<String>>,
}

impl Room {
    pub fn summarise(&mut self, new: Summary) {
        let old = std::mem::take(&mut self.summary);
        self.summary = Summary {
            joined: new.joined.or(old.joined),
            invited: new.invited.or(old.invited),
            others: new.others.or(old.others),
        };
    }

    /// Learns from an event, if it is one of state.
    pub fn note(&mut self, event: &RoomEvent) {
        match (&*event.kind, event.state_key.as_deref()) {
            (NAME, Some("")) => self.name = event.content.name.clone().filter(|it| !it.is_empty()),
            (ENCRYPTION, Some("")) => self.is_encrypted = true,
            (MEMBER, Some(user)) => {
                self.names.remove(user);
                let name = event.content.displayname.clone();
                let name = name.filter(|_| self.names.len() < MAX_NAMES);
                self.names.extend(name.map(|name| (user.into(), name)));
            }
            _ => {}
        }
    }

    pub fn identity(&self, room_id: &str, sender: &str, topic: &str) -> Identity {
        let chat_title = match (self.name.as_deref(), self.is_encrypted) {
            (name, true) => Some(format!("{} (encrypted: unusable)", name.unwrap_or(room_id))),
            (name, false) => name.map(Into::into),
        };
        Identity {
            topic_id: topic.into(),
            chat_kind: Some(if self.is_private() { ChatKind::Private } else { ChatKind::Group }),
            chat_title,
            sender_name: self.names.get(sender).cloned(),
            ..Identity::new(room_id, sender)
        }
    }

    /// The one other member of a private room, where the server names them.
    pub fn partner(&self) -> Option<&str> {
        self.summary.others.as_ref().filter(|_| self.is_private())?.first().map(String::as_str)
    }

    /// Matrix has no private chats, only rooms of two.
    fn is_private(&self) -> bool {
        let Summary { joined, invited, .. } = self.summary;
        joined.is_some_and(|joined| joined.saturating_add(invited.unwrap_or(0)) == 2)
    }
}
