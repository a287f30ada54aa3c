//! `find` and `xargs`, which run a command on a list of paths.

use crate::arguments::{name_of, split_options, value_of};
use crate::walk::Walk;
use crate::{Checked, UNKNOWN, rules};

/// The tests with which `find` picks some files and not all.
const FIND_FILTERS: [&str; 9] =
    ["-path", "-ipath", "-regex", "-iregex", "-empty", "-newer", "-mtime", "-mmin", "-size"];

impl Walk {
    pub fn xargs(&mut self, words: &[String], input: &str) -> Checked<String> {
        let (options, rest) = split_options(words, "a d E I L n P s max-args max-procs delimiter");
        let attached = options.iter().find_map(|option| option.strip_prefix("-I"));
        let mark = value_of(options, &["-I"]).map(String::as_str).or(attached);
        let items = if input.is_empty() { &UNKNOWN.to_string() } else { input };
        match mark.filter(|mark| !mark.is_empty()) {
            Some(mark) => items.lines().try_for_each(|item| self.substituted(rest, mark, item))?,
            None => {
                let items = items.split_ascii_whitespace().map(String::from);
                let words: Vec<_> = rest.iter().cloned().chain(items).collect();
                self.apart(|walk| walk.run(&words, ""))?;
            }
        }
        Ok(UNKNOWN.into())
    }

    /// Checks the command `words` with `item` in place of `mark`.
    fn substituted(&mut self, words: &[String], mark: &str, item: &str) -> Checked {
        for word in words {
            self.spend(word.len() + word.matches(mark).count().saturating_mul(item.len()))?;
        }
        let words: Vec<_> = words.iter().map(|word| word.replace(mark, item)).collect();
        self.apart(|walk| walk.run(&words, "")).map(drop)
    }

    /// Prints, for each starting point, one path that stands for all that is found there.
    pub fn find(&mut self, words: &[String]) -> Checked<String> {
        let words = &words
            [words.iter().take_while(|word| matches!(word.as_str(), "-H" | "-L" | "-P")).count()..];
        let starts = words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count();
        let (roots, tests) = words.split_at(starts);
        let has = |names: &[&str]| tests.iter().any(|test| names.contains(&test.as_str()));
        let name = match value_of(tests, &["-name", "-iname"]) {
            _ if has(&["!", "-not"]) && !has(&FIND_FILTERS) => "*",
            Some(name) => name,
            None if has(&FIND_FILTERS) => "(found)",
            None => "*",
        };
        let mut printed = String::new();
        for root in roots.iter().map(String::as_str).chain(roots.is_empty().then_some(".")) {
            let found = format!("{root}/{name}");
            self.spend(found.len() + tests.len())?;
            if has(&["-delete"]) {
                rules::deletion(&found, &self.places)?;
            }
            for action in
                tests.split(|word| word.starts_with("-exec") || word.starts_with("-ok")).skip(1)
            {
                let command =
                    action.split(|word| word == ";" || word == "+").next().unwrap_or(action);
                if command.first().is_some_and(|program| name_of(program) == "rm") {
                    rules::deletion(&found, &self.places)?;
                }
                self.substituted(command, "{}", &found)?;
            }
            printed.extend([&found, "\n"]);
        }
        Ok(printed)
    }
}
