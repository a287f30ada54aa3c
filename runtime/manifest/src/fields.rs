//! Reads the parts of a manifest that other hosts define, where one bad part must not stop the rest.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use serde_path_to_error::{Path, Segment};

use crate::diagnostic::Report;

/// Most items of a list are a line that the user must read before agreeing.
pub(crate) const MAX_ITEMS: usize = 256;
/// Each costs another pass over the item, and one with more is in some other format.
const MAX_UNKNOWN_KEYS: usize = 16;

pub(crate) const UNKNOWN_KEY: &str = "is not a key that plugpen knows, and has no effect";

pub(crate) type Object = Map<String, Value>;

/// Reads `value` as a `T`. An unknown key is reported and skipped; any other fault drops the whole.
pub(crate) fn read<T: DeserializeOwned>(
    value: &Value,
    key: &str,
    report: &mut Report,
) -> Option<T> {
    let mut value = value.clone();
    if let Some(object) = value.as_object_mut()
        && object.get("schemaVersion").is_some_and(|version| version == 1)
    {
        object.shift_remove("schemaVersion");
    }
    for _ in 0..=MAX_UNKNOWN_KEYS {
        let error = match serde_path_to_error::deserialize(&value) {
            Ok(item) => return Some(item),
            Err(error) => error,
        };
        let place = format!("{key}.{}", error.path()).replace(".[", "[");
        let (place, problem) = (place.trim_end_matches('.'), error.inner().to_string());
        if !problem.starts_with("unknown field") || remove(&mut value, error.path()).is_none() {
            report.left_out(place, problem.replace("a sequence", "a list in [ ]"));
            return None;
        }
        report.warn(place, UNKNOWN_KEY);
    }
    report.left_out(key, format_args!("has over {MAX_UNKNOWN_KEYS} unknown keys"));
    None
}

fn remove(mut value: &mut Value, path: &Path) -> Option<Value> {
    let segments: Vec<_> = path.iter().collect();
    let (Segment::Map { key }, parents) = segments.split_last()? else { return None };
    for parent in parents {
        value = match parent {
            Segment::Seq { index } => value.get_mut(index)?,
            Segment::Map { key } => value.get_mut(key)?,
            Segment::Enum { .. } | Segment::Unknown => return None,
        };
    }
    value.as_object_mut()?.shift_remove(key)
}

/// The items of a list of at most `limit`, each with its key for messages.
pub(crate) fn items<'a>(
    value: &'a Value,
    key: &str,
    limit: usize,
    report: &mut Report,
) -> Vec<(String, &'a Value)> {
    let Some(list) = value.as_array().filter(|list| list.len() <= limit) else {
        report.left_out(key, format_args!("must be a list in [ ] of at most {limit} items"));
        return Vec::new();
    };
    list.iter().enumerate().map(|(index, item)| (format!("{key}[{index}]"), item)).collect()
}

/// Like [`items`], where a lone item may be written without the list.
pub(crate) fn one_or_more<'a>(
    value: &'a Value,
    key: &str,
    report: &mut Report,
) -> Vec<(String, &'a Value)> {
    if value.is_array() { items(value, key, MAX_ITEMS, report) } else { vec![(key.into(), value)] }
}

/// The members of an object of at most [`MAX_ITEMS`].
pub(crate) fn members<'a>(
    value: &'a Value,
    key: &str,
    report: &mut Report,
) -> Vec<(&'a String, &'a Value)> {
    let Some(object) = value.as_object().filter(|object| object.len() <= MAX_ITEMS) else {
        report.left_out(key, format_args!("must be an object of at most {MAX_ITEMS} names"));
        return Vec::new();
    };
    object.iter().collect()
}

/// Text that is not blank and has at most `MAX` UTF-16 units, which is how Kiki counts.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Text<const MAX: usize>(String);

impl<const MAX: usize> TryFrom<String> for Text<MAX> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.trim().is_empty() || text.encode_utf16().count() > MAX {
            return Err(format!("must have 1 to {MAX} characters"));
        }
        Ok(Self(text))
    }
}

impl<const MAX: usize> std::ops::Deref for Text<MAX> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// Adds `item` to a list that several files or groups fill, which holds [`MAX_ITEMS`] in all.
pub(crate) fn add<T>(list: &mut Vec<T>, item: T, key: &str, report: &mut Report) {
    if list.len() < MAX_ITEMS {
        list.push(item);
    } else {
        report.left_out(key, format_args!("is over the limit of {MAX_ITEMS} of its kind"));
    }
}
