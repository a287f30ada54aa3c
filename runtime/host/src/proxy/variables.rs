//! Fills in `${NAME}` and `${NAME:-default}`, and notes which of the values to keep secret.

use std::collections::BTreeSet;

use plugpen_manifest::Dialect;

use super::fault::Fault;
use super::filter::Filter;
use crate::catalogue::Entry;
use crate::error::Result;
use crate::host::Shared;

const SETTING_PREFIX: &str = "user_config.";
const SECRET_WORDS: [&str; 8] =
    ["KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "AUTHORIZATION", "CREDENTIAL", "PAT"];
/// A shorter value is more likely a word such as `eu` or `true`, which results are full of.
const MIN_UNNAMED_SECRET_BYTES: usize = 8;

pub(super) struct Variables<'a> {
    paths: Vec<(&'static str, String)>,
    settings: Vec<(String, String)>,
    filter: &'a Filter,
}

/// Whether the last word of `name` says so, as in `API_KEY`, `apiKey` and `X-Auth-Token`.
fn names_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    SECRET_WORDS.iter().any(|word| name.trim_end_matches('S').ends_with(word))
}

/// For what is sent to another machine.
pub(super) fn may_be_secret(name: &str, value: &str) -> bool {
    value.len() >= MIN_UNNAMED_SECRET_BYTES || names_secret(name)
}

impl<'a> Variables<'a> {
    pub fn new(host: &Shared, entry: &Entry, dialect: Dialect, filter: &'a Filter) -> Result<Self> {
        let settings = entry.server_settings(dialect)?;
        let variables = Self { paths: entry.variables(host, dialect), settings, filter };
        let secrets = variables.settings.iter().filter(|(key, _)| entry.is_secret_option(key));
        secrets.for_each(|(_, value)| filter.hide(value));
        Ok(variables)
    }

    pub fn hide_if_secret(&self, name: &str, value: &str) {
        if names_secret(name) && value.len() >= MIN_UNNAMED_SECRET_BYTES {
            self.filter.hide(value.trim());
        }
    }

    fn value(&self, name: &str) -> Option<String> {
        if let Some(key) = name.strip_prefix(SETTING_PREFIX) {
            let setting = self.settings.iter().find(|(known, _)| known == key);
            return Some(setting.map(|(_, value)| value.clone()).unwrap_or_default());
        }
        let path = self.paths.iter().find(|(known, _)| *known == name);
        path.map(|(_, path)| path.clone()).or_else(|| std::env::var(name).ok())
    }

    /// What is not set stays as it is written, since it may be meant for a shell.
    pub fn for_program(&self, written: &str) -> String {
        let value = |name: &str| self.value(name).inspect(|value| self.hide_if_secret(name, value));
        fill(written, value).0
    }

    /// Only the variables in `agreed` are read.
    pub fn for_remote(&self, written: &str, agreed: &BTreeSet<String>) -> Result<String, Fault> {
        let value = |name: &str| {
            let value = self.value(agreed.get(name)?)?;
            let is_path = self.paths.iter().any(|(known, _)| *known == name);
            if may_be_secret(name, &value) && !is_path {
                self.filter.hide(value.trim());
            }
            Some(value)
        };
        match fill(written, value) {
            (filled, None) => Ok(filled),
            (_, Some(name)) => Err(Fault::Setup(format!(
                "the variable {name} is not set; set it where the agent starts plugpen"
            ))),
        }
    }
}

impl Entry {
    /// The settings that a server in `dialect` is given when it starts.
    pub(super) fn server_settings(&self, dialect: Dialect) -> Result<Vec<(String, String)>> {
        if dialect == Dialect::ClaudeCode { self.user_config() } else { Ok(Vec::new()) }
    }
}

/// The filled text, and the first name that had no value. A value is never filled in its turn.
fn fill(written: &str, value: impl Fn(&str) -> Option<String>) -> (String, Option<&str>) {
    let (mut pieces, mut missing) = (written.split("${"), None);
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let replaced = piece.split_once('}').and_then(|(inside, rest)| {
            let found = match inside.split_once(":-") {
                Some((name, default)) => {
                    value(name).filter(|value| !value.is_empty()).or(Some(default.to_owned()))
                }
                None => value(inside),
            };
            missing = missing.or(found.is_none().then_some(inside));
            Some(found? + rest)
        });
        filled += &replaced.unwrap_or_else(|| format!("${{{piece}"));
    }
    (filled, missing)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn values_arrive_whole_and_other_text_is_kept(value in r"[${}A:é-]{1,9}", other in r"[${}B:é]{0,9}") {
            let known = |name: &str| (name == "A").then(|| value.clone());
            prop_assert_eq!(fill("${A}/${A:-x}/${B:-y}", known), (format!("{value}/{value}/y"), None));
            prop_assert_eq!(fill("${A}${B}", known).1, Some("B"));
            prop_assert_eq!(&fill(&other, known).0, &other);
        }
    }
}
