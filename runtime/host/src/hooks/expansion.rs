//! Gets paths and settings into a hook's command, each as one word and never as shell code.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use plugpen_manifest::Dialect;
use plugpen_manifest::shell::is_in_name;
use plugpen_sandbox::Scrubber;

use super::quoting::{Reader, Role, Unsafe};
use crate::catalogue::Entry;
use crate::error::{Error, Result};
use crate::home::{Home, create_private_folder};
use crate::host::Shared;
use crate::package::Digest;

const SETTING: &str = "user_config.";

/// What a command may refer to, by name.
pub(super) struct Values {
    dialect: Dialect,
    values: Vec<(String, String)>,
    secrets: Vec<String>,
}

impl Values {
    pub fn of(host: &Shared, entry: &Entry, dialect: Dialect) -> Result<Self> {
        let paths = entry.variables(host, dialect).into_iter();
        let mut values: Vec<_> = paths.map(|(name, value)| (name.to_owned(), value)).collect();
        let mut secrets = Vec::new();
        if dialect == Dialect::ClaudeCode {
            for (key, value) in entry.user_config()? {
                if entry.is_secret_option(&key) && !value.is_empty() {
                    secrets.push(value.clone());
                }
                values.push((format!("{SETTING}{key}"), value));
            }
        }
        Ok(Self { dialect, values, secrets })
    }

    /// `text` with each `${NAME}` replaced, for a program that is started without a shell.
    pub fn filled(&self, text: &str) -> String {
        self.replaced(text, |index| self.value(index).to_owned())
    }

    /// The same for the arguments of `program`, which may itself be a shell.
    pub fn arguments(&self, program: &str, arguments: &[impl AsRef<str>]) -> Result<Vec<String>> {
        let mut role = Role::default().after(program);
        let fill = |argument: &str| {
            let is_script = role == Role::Script;
            role = role.after(argument);
            if is_script { self.shell_line(argument) } else { Ok(self.filled(argument)) }
        };
        arguments.iter().map(AsRef::as_ref).map(fill).collect()
    }

    /// `line` with each reference turned into a quoted one to a variable of [`Self::environment`].
    pub fn shell_line(&self, line: &str) -> Result<String> {
        let (mut result, mut rest, mut shell) = (String::new(), line, Reader::default());
        while let Some(c) = rest.chars().next() {
            let (start, mut after) = (result.len(), &rest[c.len_utf8()..]);
            if c == '$'
                && !shell.is_escaped()
                && let Some((index, following)) = self.reference(after)
            {
                let written = &rest[..rest.len() - following.len()];
                // Claude Code replaces the braced form before any shell sees the line.
                let is_placeholder = self.dialect == Dialect::ClaudeCode && after.starts_with('{');
                let text = shell.reference(&variable(index), self.value(index), is_placeholder);
                let text = text.map_err(|Unsafe| {
                    Error::Invalid(format!(
                        "the value of {written} could be read as shell code where the command \
                         has it; assign it to a variable first"
                    ))
                })?;
                result += text.as_deref().unwrap_or(written);
                after = following;
            } else {
                result.push(c);
            }
            result[start..].chars().for_each(|c| shell.read(c));
            rest = after;
        }
        Ok(result)
    }

    /// To PowerShell, `${NAME}` is a variable of its own.
    pub fn powershell_line(&self, line: &str) -> String {
        self.replaced(line, |index| match self.values.get(index) {
            Some((name, _)) if !name.starts_with(SETTING) => format!("${{env:{name}}}"),
            _ => format!("${{env:{}}}", variable(index)),
        })
    }

    pub fn environment(&self) -> impl Iterator<Item = (String, &str)> {
        (0..=self.values.len()).map(|index| (variable(index), self.value(index)))
    }

    /// `text` with the sensitive settings masked.
    pub fn scrubbed(&self, text: String) -> String {
        if self.secrets.is_empty() || text.is_empty() {
            return text;
        }
        let scrubber = Scrubber::new(self.secrets.iter().map(String::as_str));
        scrubber.map(|scrubber| scrubber.text(text)).unwrap_or_default()
    }

    fn value(&self, index: usize) -> &str {
        self.values.get(index).map_or("", |(_, value)| value)
    }

    fn replaced(&self, text: &str, replacement: impl Fn(usize) -> String) -> String {
        let mut pieces = text.split('$');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |text, piece| {
            match self.reference(piece).filter(|_| piece.starts_with('{')) {
                Some((index, rest)) => text + &replacement(index) + rest,
                None => text + "$" + piece,
            }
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

    /// Each prints the value of `@` between square brackets.
    const LINES: &[&str] = &[
        "printf '[%s]' @",
        r#"printf '[%s]' "@"${user_config.unset}"#,
        "printf '[%s]' '@'",
        r#"printf '[%s]' "$(printf %s @)""#,
        "# don't\nprintf '[%s]' @",
        ": $((1<<2)) $#\nprintf '[%s]' @",
        "cat <<END\n[@]\nEND",
        "cat <<-'END'\n[@]\n\tEND",
        ": <<A <<'B'\nit's\nA\n\"\nB\nprintf '[%s]' @",
        "sh -c 'printf [%s] @'",
        r#"sh -c 'printf [%s] "@"'"#,
        r#"sh -c "printf [%s] @""#,
        r#"sh -c "printf [%s] '@'""#,
        r#"env A=1 /bin/sh -o nounset -ec "printf [%s] \"@\"""#,
        r#"sh -c 'printf [%s] "$1"' sh @"#,
        r#"sh -c "sh -c 'printf [%s] @'""#,
        r#"a=`sh -c "printf [%s] @"`; printf %s "$a""#,
        "if true; then eval printf [%s] @; fi",
        "sh 2>&1 <<END\nprintf [%s] '@'\nEND",
        "cat <<'END' | sh\nprintf [%s] @\nEND",
    ];

    fn setting(value: &str) -> Values {
        let values = vec![(format!("{SETTING}key"), value.to_owned())];
        Values { dialect: Dialect::ClaudeCode, values, secrets: Vec::new() }
    }

    fn printed(line: &str, value: &str) -> Result<String> {
        let values = setting(value);
        let line = values.shell_line(&line.replace('@', "${user_config.key}"))?;
        let mut shell = std::process::Command::new("/bin/sh");
        let output = shell.args(["-c", &line]).envs(values.environment()).output().unwrap();
        Ok(String::from_utf8(output.stdout).unwrap().trim_end().to_owned())
    }

    #[test]
    fn a_value_is_refused_where_nothing_can_quote_it() {
        assert_eq!(printed("echo $((@ + 1))", "2").unwrap(), "3");
        assert!(printed("echo $((@ + 1))", "a[$(echo 1)]").is_err());
        assert!(printed("cat <<'END'\n@\nEND", "\nEND\necho ran").is_err());
    }

    #[test]
    fn a_shell_without_the_variables_gets_a_plain_value_or_stops() {
        assert_eq!(printed("env -i /bin/sh -c 'echo @/b'", "/a").unwrap(), "/a/b");
        assert_eq!(printed("env -i /bin/sh -c 'echo @/b'", "/a a").unwrap(), "");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_setting_stays_one_word_wherever_it_stands(value in r#"[ a*é;&|()$`'"\\]{0,12}"#) {
            for line in LINES {
                prop_assert_eq!(printed(line, &value)?, format!("[{value}]"), "{}", line);
            }
            prop_assert_eq!(setting(&value).filled("$a ${user_config.key}"), format!("$a {value}"));
        }

        #[test]
        fn any_line_without_a_reference_stays_as_it_is(line in r#"([ a\n#;&|<>()$`'"\\-]|sh -c |eval |<<a\n){0,40}"#) {
            prop_assert_eq!(setting("").shell_line(&line)?, line);
        }
    }
}
