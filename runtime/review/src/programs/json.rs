//! JSON whose values know where they are written.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

/// A value, as a part of its document's text.
#[derive(Clone, Copy)]
pub(super) struct Node<'a>(&'a str);

impl<'a> Node<'a> {
    pub fn parse(document: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str::<&RawValue>(document).map(|value| Self(value.get()))
    }

    /// None unless it is an object.
    pub fn members(self) -> BTreeMap<String, Self> {
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(self.0).unwrap_or_default();
        members.into_iter().map(|(key, value)| (key, Self(value.get()))).collect()
    }

    /// None unless it is an array.
    pub fn items(self) -> Vec<Self> {
        let items: Vec<&RawValue> = serde_json::from_str(self.0).unwrap_or_default();
        items.into_iter().map(|item| Self(item.get())).collect()
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.members().remove(key)
    }

    pub fn text(self) -> Option<String> {
        serde_json::from_str(self.0).ok()
    }

    /// Itself if it is a string, or else the strings among its items.
    pub fn texts(self) -> Vec<String> {
        self.text().into_iter().chain(self.items().into_iter().filter_map(Self::text)).collect()
    }

    /// Those of one document are in the order of its text.
    pub fn address(self) -> usize {
        self.0.as_ptr().addr()
    }

    pub fn offset_in(self, document: &str) -> usize {
        self.address() - document.as_ptr().addr()
    }
}
