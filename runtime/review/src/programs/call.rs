//! What the words of one shell command say about it.

use std::rc::Rc;

use plugpen_manifest::shell::{Command, program_name};

use super::flow::{host_of, is_loopback};
use super::language::{plain_name, unwrapped};

#[rustfmt::skip]
pub(super) const DOWNLOADERS: [&str; 11] = [
    "curl", "wget", "fetch", "http", "https", "xh", "aria2c", "iwr", "irm", "invoke-webrequest", "invoke-restmethod",
];
pub(super) const CONNECTORS: [&str; 5] = ["nc", "ncat", "netcat", "socat", "telnet"];

/// A command, by the program that does its work.
pub(super) struct Call<'a> {
    pub command: &'a Command,
    /// From the program on.
    pub words: &'a [String],
    pub name: String,
    pub arguments: &'a [String],
}

impl<'a> Call<'a> {
    pub fn new(command: &'a Command) -> Self {
        Self::of(command, unwrapped(&command.words))
    }

    pub fn of(command: &'a Command, words: &'a [String]) -> Self {
        let name = words.first().map(|program| plain_name(program)).unwrap_or_default();
        Self { command, words, name, arguments: words.get(1..).unwrap_or_default() }
    }

    pub fn is(&self, names: &[&str]) -> bool {
        names.contains(&self.name.as_str())
    }

    pub fn has(&self, options: &[&str]) -> bool {
        self.arguments.iter().any(|word| options.contains(&word.as_str()))
    }

    pub fn operands(&self) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
        self.arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-'))
    }

    pub fn host(&self) -> Option<Rc<str>> {
        let mut hosts = self.arguments.iter().filter_map(|word| host_of(word));
        let bare = || self.operands().find(|it| host_of(&format!("x://{it}")).is_some());
        // A local address beside another must not stand for it.
        let first = hosts.next().or_else(|| self.is(&CONNECTORS).then(bare)?.map(Into::into))?;
        Some(hosts.find(|host| !is_loopback(host)).unwrap_or(first))
    }

    /// The `/dev/tcp` path that it is redirected to or from.
    pub fn socket(&self) -> Option<&'a str> {
        let mut paths = self.command.reads.iter().chain(&self.command.writes);
        paths.find_map(|path| path.strip_prefix("/dev/tcp/").or(path.strip_prefix("/dev/udp/")))
    }

    /// The files that it writes, other than by redirection.
    pub fn targets(&self) -> Vec<&'a str> {
        let after = |letter: char, long: &str| {
            let is_option = |word: &str| {
                word.eq_ignore_ascii_case(long)
                    || word.starts_with('-') && !word.starts_with("--") && word.ends_with(letter)
            };
            let pairs = self.arguments.windows(2).filter(|pair| is_option(&pair[0]));
            let joined =
                self.arguments.iter().filter_map(|it| it.strip_prefix(long)?.strip_prefix('='));
            pairs.map(|pair| pair[1].as_str()).chain(joined).collect::<Vec<_>>()
        };
        // A download may also be saved under its own name.
        let named = self.operands().filter(|word| word.contains("://"));
        let named = named.filter_map(|url| url.split('?').next()).map(program_name);
        let keeps_name = |word: &String| word.starts_with('-') && word.contains('O');
        match self.name.as_str() {
            "curl" if self.has(&["--remote-name"]) || self.arguments.iter().any(keeps_name) => {
                named.collect()
            }
            "curl" => after('o', "--output"),
            "wget"
                if !self
                    .arguments
                    .iter()
                    .any(|it| keeps_name(it) || it.starts_with("--output-d")) =>
            {
                named.collect()
            }
            "wget" => after('O', "--output-document"),
            "base64" | "openssl" | "aria2c" => after('o', "-out"),
            _ if self.is(&DOWNLOADERS) => after('o', "-OutFile"),
            "tee" => self.operands().collect(),
            "cp" | "mv" | "ln" | "install" => self.operands().next_back().into_iter().collect(),
            "sed" if self.arguments.iter().any(|word| word.starts_with("-i")) => {
                self.operands().next_back().into_iter().collect()
            }
            "zip" => self.operands().take(1).collect(),
            "tar" if self.arguments.first().is_some_and(|mode| mode.contains('c')) => {
                self.arguments.iter().skip(1).take(1).map(String::as_str).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn decodes(&self) -> bool {
        let has_letter = |letters: &[char]| {
            let mut short = self.arguments.iter().filter(|word| !word.starts_with("--"));
            short.any(|word| word.starts_with('-') && word.contains(letters))
        };
        match self.name.as_str() {
            "base64" | "base32" | "basenc" => self.has(&["--decode"]) || has_letter(&['d', 'D']),
            "xxd" => has_letter(&['r']),
            "openssl" => self.has(&["-d"]),
            "rev" | "uudecode" => true,
            "tr" => self.operands().any(|set| set.to_lowercase().contains("n-za-m")),
            "printf" | "echo" => self.operands().any(|text| text.matches(r"\x").count() >= 8),
            _ => false,
        }
    }

    pub fn prints_environment(&self) -> bool {
        let words = &self.command.words;
        let is_bare = self.operands().next().is_none();
        self.words.is_empty() && words.first().is_some_and(|first| program_name(first) == "env")
            || self.name == "printenv" && is_bare
            || self.name == "set" && self.arguments.is_empty()
    }
}
