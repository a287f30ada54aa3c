//! A conversation is a tree. This finds the branch that ChatGPT shows, from its end to its root.

use std::borrow::Cow;
use std::collections::BTreeMap;

use plugpen_sdk::history::{Item, Mode};
use plugpen_sdk::{Context, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{json, losses, message};

#[derive(Deserialize)]
struct Conversation<'a> {
    #[serde(borrow)]
    mapping: BTreeMap<Id<'a>, Option<Node<'a>>>,
    current_node: Option<Id<'a>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Id<'a>(#[serde(borrow)] Cow<'a, str>);

/// Its `children` are not read, since the parents say the same.
#[derive(Deserialize)]
struct Node<'a> {
    #[serde(borrow)]
    parent: Option<Id<'a>>,
    message: Option<&'a RawValue>,
}

pub fn items(bytes: &[u8], mode: Mode) -> Result<Vec<Item>> {
    if let Ok(text) = str::from_utf8(bytes)
        && let Ok(conversation) = serde_json::from_str::<Conversation>(text)
    {
        return Ok(conversation.items(mode));
    }
    let text = json::repaired(bytes);
    let conversation = serde_json::from_str::<Conversation>(&text);
    Ok(conversation.context("it is not a ChatGPT conversation")?.items(mode))
}

impl<'a> Conversation<'a> {
    fn items(mut self, mode: Mode) -> Vec<Item> {
        let mut items = Vec::new();
        let mut next = self.current_node.take().filter(|id| self.mapping.contains_key(id));
        if next.is_none() {
            next = self.latest();
            items.push(Item::Lost(losses::GUESSED_END, next.is_some().into()));
        }
        // A node is taken out as it is passed, so a circle ends like a missing parent.
        let mut branch = Vec::new();
        while let Some(id) = next.take() {
            match self.mapping.remove(&id).flatten() {
                Some(Node { parent, message }) => {
                    branch.extend(message);
                    next = parent;
                }
                None => items.push(Item::Lost(losses::BROKEN_LINK, 1)),
            }
        }
        let others = self.mapping.values().flatten().filter(|node| node.message.is_some());
        items.push(Item::Lost(losses::INACTIVE, others.count() as u64));
        branch.iter().rev().for_each(|json| message::add(json.get(), mode, &mut items));
        items
    }

    /// The latest message that no other follows, or else the latest of all.
    fn latest(&self) -> Option<Id<'a>> {
        #[derive(Deserialize)]
        struct Timed {
            create_time: f64,
        }
        let nodes = || self.mapping.iter().filter_map(|(id, node)| Some((id, node.as_ref()?)));
        let mut parents: Vec<_> = nodes().filter_map(|(_, node)| node.parent.as_ref()).collect();
        parents.sort();
        let ranked = nodes().filter_map(|(id, node)| {
            let time =
                serde_json::from_str(node.message?.get()).map_or(0.0, |it: Timed| it.create_time);
            Some((parents.binary_search(&id).is_err(), time, id))
        });
        let (.., id) = ranked.max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
        Some(Id(id.0.clone()))
    }
}
