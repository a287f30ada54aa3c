//! Other plugins that a plugin needs, with npm's version ranges.

use std::collections::BTreeMap;
use std::fmt;

use nodejs_semver::{Range, Version};
use serde::Deserialize;
use serde_json::Value;

use crate::PluginId;
use crate::diagnostic::Report;
use crate::fields::MAX_ITEMS;

/// npm's own limit on a version.
const MAX_RANGE_BYTES: usize = 256;

pub(crate) type Dependencies = BTreeMap<PluginId, VersionRange>;

/// The versions that will do, as npm reads a range.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct VersionRange {
    /// As written and as parsed. There are several where a dependency is named more than once.
    all_of: Vec<(String, Range)>,
}

impl VersionRange {
    /// Whether `version` is valid and within the range.
    pub fn matches(&self, version: &str) -> bool {
        Version::parse(version)
            .is_ok_and(|version| self.all_of.iter().all(|(_, range)| range.satisfies(&version)))
    }
}

impl TryFrom<String> for VersionRange {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        if written.len() > MAX_RANGE_BYTES {
            return Err(format!("is over the limit of {MAX_RANGE_BYTES} bytes for a range"));
        }
        let written = if written.trim().is_empty() { "*" } else { written.trim() };
        let range = Range::parse(written).map_err(|_| {
            format!("{written:?} is not a version range; write one such as \"^1.2.0\"")
        })?;
        Ok(Self { all_of: vec![(written.to_owned(), range)] })
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let written: Vec<_> = self.all_of.iter().map(|(written, _)| written.as_str()).collect();
        f.pad(&written.join(" and "))
    }
}

/// Whether both are valid versions, and `version` is the later.
pub fn is_newer(version: &str, than: &str) -> bool {
    matches!((Version::parse(version), Version::parse(than)), (Ok(new), Ok(old)) if new > old)
}

/// Takes `dependencies` out of the object under `owner`. A fault is an error, since the plugin
/// would otherwise run without what it needs.
pub(crate) fn take(object: &mut Value, owner: &str, all: &mut Dependencies, report: &mut Report) {
    let written = object.as_object_mut().and_then(|object| object.shift_remove("dependencies"));
    let Some(written) = written else { return };
    let key = format!("{owner}.dependencies");
    let Some(written) = written.as_object().filter(|written| written.len() <= MAX_ITEMS) else {
        let problem =
            format!("must give at most {MAX_ITEMS} ranges, as in {{\"base\": \"^1.2.0\"}}");
        return report.error(&key, problem);
    };
    for (name, range) in written {
        let range = VersionRange::deserialize(range).map_err(|error| error.to_string());
        match PluginId::try_from(name.clone()).and_then(|id| Ok((id, range?))) {
            Ok((id, range)) => {
                let known = all.entry(id).or_insert_with(|| range.clone());
                if *known != range {
                    known.all_of.extend(range.all_of);
                }
            }
            Err(problem) => report.error(&format!("{key}.{name}"), problem),
        }
    }
}
