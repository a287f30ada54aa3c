//! JSON that is opened one level at a time. What is not asked for is never copied, and a field of the
//! wrong type costs only itself.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::json;

/// A value as the file spells it. A missing one is `null`.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a>(&'a str);

#[derive(Clone, Default)]
pub(crate) struct Object<'a>(Vec<(Cow<'a, str>, Json<'a>)>);

/// It borrows unless it has an escape.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Json<'a> {
    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_null() { other } else { self }
    }

    /// Anything else has no fields.
    pub fn object(self) -> Object<'a> {
        self.is_object().then(|| serde_json::from_str(self.0).ok()).flatten().unwrap_or_default()
    }

    pub fn list(self) -> Option<Vec<Self>> {
        let items: Vec<&RawValue> =
            self.0.starts_with('[').then(|| serde_json::from_str(self.0).ok())??;
        Some(items.into_iter().map(|item| Self(item.get())).collect())
    }

    pub fn number(self) -> Option<f64> {
        self.0.parse().ok()
    }

    pub fn string(self) -> Option<Cow<'a, str>> {
        match self.0.starts_with('"').then(|| serde_json::from_str(self.0))? {
            Ok(Text(text)) => Some(text),
            Err(_) => serde_json::from_str(&json::repaired(self.0.as_bytes())).ok().map(Cow::Owned),
        }
    }

    /// A string as it is, nothing for `null`, and anything else as JSON.
    pub fn text(self) -> Cow<'a, str> {
        self.string().unwrap_or(if self.is_null() { "" } else { self.0 }.into())
    }
}

impl<'a> Object<'a> {
    /// Of two with one name the last counts, as in JavaScript.
    pub fn get(&self, key: &str) -> Json<'a> {
        self.0.iter().rfind(|(name, _)| name == key).map_or(Json("null"), |(_, value)| *value)
    }

    pub fn string(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key).string()
    }

    /// Its `type`, or nothing.
    pub fn kind(&self) -> Cow<'a, str> {
        self.string("type").unwrap_or_default()
    }
}

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::with_capacity(8)))
    }
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Text(key), value)) = map.next_entry::<_, &RawValue>()? {
            self.0.push((key, Json(value.get())));
        }
        Ok(self)
    }
}
