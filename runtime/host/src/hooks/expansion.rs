//! Gets paths and settings into a hook's command, each as one word and never as shell code.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use plugpen_manifest::Dialect;

use super::script::is_in_name;
use crate::catalogue::Entry;
use crate::error::Result;
use crate::home::{Home, create_private_folder};
use crate::host::Shared;
use crate::package::Digest;

const SETTING: &str = "user_config.";
/// A shorter setting is no secret, and would be found in ordinary words.
const MIN_SECRET_BYTES: usize = 8;

/// What a command may refer to, by name.
pub(super) struct Values {
    dialect: Dialect,
    values: Vec<(String, String)>,
}

/// What the shell is in the middle of.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    Brackets,
    Backticks,
    SingleQuotes,
    DoubleQuotes,
}

impl Values {
    pub fn of(host: &Shared, entry: &Entry, dialect: Dialect) -> Result<Self> {
        let paths = entry.variables(host, dialect).into_iter();
        let mut values: Vec<_> = paths.map(|(name, value)| (name.to_owned(), value)).collect();
        if dialect == Dialect::ClaudeCode {
            let settings = entry.user_config()?.into_iter();
            values.extend(settings.map(|(key, value)| (format!("{SETTING}{key}"), value)));
        }
        Ok(Self { dialect, values })
    }

    /// `text` with each `${NAME}` replaced, for a program that is started without a shell.
    pub fn filled(&self, text: &str) -> String {
        let mut pieces = text.split('$');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |text, piece| {
            match self.reference(piece).filter(|_| piece.starts_with('{')) {
                Some((index, rest)) => {
                    text + self.values.get(index).map_or("", |(_, value)| value) + rest
                }
                None => text + "$" + piece,
            }
        })
    }

    /// `line` with each reference turned into a quoted one to a variable of [`Self::environment`].
    pub fn shell_line(&self, line: &str) -> String {
        // An inner shell splits the path again, so it needs the one without spaces.
        let has_inner_shell = line.contains("sh -c") || line.contains("sh -lc");
        let (mut result, mut rest, mut within) = (String::new(), line, Vec::new());
        while let Some(c) = rest.chars().next() {
            let (mut taken, mut after) = rest.split_at(c.len_utf8());
            let now = within.last().copied();
            match (c, now) {
                ('$', _) if let Some((index, following)) = self.reference(after) => {
                    let path =
                        self.values.get(index).filter(|(name, _)| !name.starts_with(SETTING));
                    let name = match path {
                        Some((name, _)) if has_inner_shell => name.clone(),
                        _ => variable(index),
                    };
                    // Claude Code replaces the braced form before any shell sees the line.
                    let is_placeholder =
                        self.dialect == Dialect::ClaudeCode && after.starts_with('{');
                    result += &match now {
                        Some(Within::DoubleQuotes) => format!("${{{name}}}"),
                        Some(Within::SingleQuotes) if is_placeholder => format!("'\"${name}\"'"),
                        Some(Within::SingleQuotes) => {
                            rest[..rest.len() - following.len()].to_owned()
                        }
                        _ => format!("\"${name}\""),
                    };
                    (taken, after) = ("", following);
                }
                ('\'', Some(Within::SingleQuotes))
                | ('"', Some(Within::DoubleQuotes))
                | ('`', Some(Within::Backticks))
                | (')', Some(Within::Brackets)) => drop(within.pop()),
                (_, Some(Within::SingleQuotes)) => {}
                ('\\', _) => (taken, after) = rest.split_at(rest.ceil_char_boundary(2)),
                ('`', _) => within.push(Within::Backticks),
                ('(', _) if now != Some(Within::DoubleQuotes) || result.ends_with('$') => {
                    within.push(Within::Brackets)
                }
                (_, Some(Within::DoubleQuotes)) => {}
                ('\'', _) => within.push(Within::SingleQuotes),
                ('"', _) => within.push(Within::DoubleQuotes),
                _ => {}
            }
            result += taken;
            rest = after;
        }
        result
    }

    pub fn environment(&self) -> impl Iterator<Item = (String, &str)> {
        self.values.iter().enumerate().map(|(index, (_, value))| (variable(index), value.as_str()))
    }

    /// `text` without the settings, any of which may be a secret.
    pub fn scrubbed(&self, text: &str) -> String {
        let secrets = self
            .values
            .iter()
            .filter(|(name, value)| name.starts_with(SETTING) && value.len() >= MIN_SECRET_BYTES);
        secrets.fold(text.to_owned(), |text, (name, value)| {
            text.replace(value, &format!("${{{name}}}"))
        })
    }

    /// The value that `text`, which follows a `$`, names, and what comes after the name. A setting
    /// that has no value gets the place after the last.
    fn reference<'a>(&self, text: &'a str) -> Option<(usize, &'a str)> {
        let (name, rest) = match text.strip_prefix('{') {
            Some(inner) => inner.split_once('}')?,
            None => text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len())),
        };
        let place = self.values.iter().position(|(known, _)| known == name);
        Some((place.or(name.starts_with(SETTING).then_some(self.values.len()))?, rest))
    }
}

fn variable(index: usize) -> String {
    format!("PLUGPEN_VALUE_{index}")
}

/// Another way to a path in a home that has spaces in its own, for scripts that do not quote it.
pub(super) fn without_spaces(home: &Home, path: &str) -> Option<String> {
    let inner = Path::new(path).strip_prefix(home.root()).ok()?;
    if !path.contains(char::is_whitespace) {
        return None;
    }
    let user = rustix::process::geteuid().as_raw();
    let folder = PathBuf::from(format!("/tmp/plugpen-{user}"));
    create_private_folder(&folder).ok()?;
    // Another user could have made the folder, and would then choose what the hook runs.
    let found = folder.symlink_metadata().ok()?;
    if !found.is_dir() || found.uid() != user || found.mode() & 0o077 != 0 {
        return None;
    }
    let link = folder.join(&Digest::of(home.root().as_os_str().as_encoded_bytes()).as_str()[..16]);
    if symlink(home.root(), &link).is_ok() {
        let links = fs::read_dir(&folder).ok()?.flatten().map(|entry| entry.path());
        // Those of homes that are gone.
        links.filter(|link| !link.exists()).for_each(|link| drop(fs::remove_file(link)));
    }
    (fs::read_link(&link).ok()? == home.root())
        .then(|| link.join(inner).to_string_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_setting_stays_one_word_wherever_it_stands(value in r#"[ a*é;&|()$`'"\\]{0,12}"#) {
            let values = vec![(format!("{SETTING}key"), value.clone())];
            let values = Values { dialect: Dialect::ClaudeCode, values };
            let line = r#"printf '[%s]' @ "@" '@' "$(printf %s @)" ${user_config.unset}"#;
            let line = values.shell_line(&line.replace('@', "${user_config.key}"));
            let mut shell = std::process::Command::new("/bin/sh");
            let printed = shell.args(["-c", &line]).envs(values.environment()).output()?.stdout;
            prop_assert_eq!(String::from_utf8(printed)?, format!("[{value}]").repeat(4) + "[]");
            prop_assert_eq!(values.filled("$a ${user_config.key}"), format!("$a {value}"));
        }
    }
}
