//! Works out what each command of a shell script is given and prints, and what it saves or sends.

use std::collections::{HashMap, HashSet};

use plugpen_manifest::shell::{self, Command, STANDARD_INPUT, Script, Source, program_name};

use super::call::{CONNECTORS, Call, DOWNLOADERS};
use super::flow::{Flow, Secret};
use super::language::Syntax;

/// They carry whatever is in their arguments to another computer.
const CARRIERS: [&str; 7] = ["dig", "nslookup", "host", "ping", "ssh", "scp", "sftp"];
/// They print the files that they are given, in some form.
#[rustfmt::skip]
const READERS: [&str; 17] = [
    "cat", "head", "tail", "base64", "base32", "xxd", "od", "gzip", "gunzip", "zcat", "tar", "zip", "openssl", "find", "cp", "mv",
    "install",
];
const SELECTORS: [&str; 6] = ["jq", "yq", "grep", "sed", "awk", "cut"];
/// Nothing of what they read is left in what they print.
const SUMMARISERS: [&str; 7] = ["wc", "sha256sum", "shasum", "md5sum", "md5", "cksum", "mktemp"];
/// Their values prove who is asking, or say where the answer goes.
#[rustfmt::skip]
const OWN_OPTIONS: [&str; 9] = ["-u", "--user", "-o", "--output", "-O", "-i", "--key", "--netrc-file", "--oauth2-bearer"];

pub(super) struct Streams {
    flows: Vec<Flow>,
    /// By their names alone, as the working folder is not always known.
    files: HashMap<String, Flow>,
    /// A descriptor has been opened on a connection.
    has_socket: bool,
    /// The streams that `mktemp` prints to.
    fresh: HashSet<usize>,
}

impl Streams {
    pub fn new(script: &Script, input: &Flow) -> Self {
        let flows = vec![Flow::default(); script.last_stream + 1];
        let mut streams =
            Self { flows, files: HashMap::new(), has_socket: false, fresh: HashSet::new() };
        streams.flows[STANDARD_INPUT] = input.clone();
        // A here-document's substitutions come after its command, so one pass is not enough.
        if script.commands.iter().any(|it| shell::streams_in(&it.input).next().is_some()) {
            script.commands.iter().for_each(|command| streams.pass(&Call::new(command)));
            streams.files.clear();
        }
        streams
    }

    /// What `word` is, if all of it is a command's output.
    pub fn whole(&self, word: &str) -> Flow {
        shell::whole_stream(word).and_then(|it| self.flows.get(it)).cloned().unwrap_or_default()
    }

    /// What `word` holds. A download is code only while it is whole: a version in a path is none.
    pub fn word(&self, word: &str) -> Flow {
        let mut flow = self.whole(word);
        for part in shell::streams_in(word).filter_map(|stream| self.flows.get(stream)) {
            flow.secret = flow.secret.or(part.secret);
            flow.is_hook_input |= part.is_hook_input;
        }
        flow
    }

    /// What is in the file at `path`, or in the process substitution that stands for one.
    pub fn file(&self, path: &str) -> Flow {
        let saved = self.files.get(program_name(path)).cloned();
        let mut flow = saved.unwrap_or_else(|| self.whole(path));
        flow.secret = flow.secret.or(Secret::at(path));
        flow
    }

    /// Whether `path` is in a folder that `mktemp` has made.
    pub fn is_fresh(&self, path: &str) -> bool {
        let folder = path.split('/').next().and_then(shell::whole_stream);
        folder.is_some_and(|stream| self.fresh.contains(&stream)) && !path.contains("..")
    }

    pub fn input(&self, call: &Call) -> Flow {
        let Command { reads, input, from, .. } = call.command;
        let mut flow = self.word(input);
        if !input.is_empty() {
            flow.text = flow.text.or(Some(input.as_str().into()));
        } else if reads.is_empty() {
            flow.add(&self.flows[*from]);
        }
        reads.iter().for_each(|path| flow.add(&self.file(path)));
        let reads_descriptor = reads.iter().any(|path| path.parse::<u8>().is_ok());
        flow.is_socket |= call.socket().is_some() || self.has_socket && reads_descriptor;
        flow
    }

    /// What it sends to another computer, if it can.
    pub fn sent(&self, call: &Call) -> Option<Flow> {
        if call.socket().is_some() {
            return Some(self.output(call));
        }
        if !(call.is(&DOWNLOADERS) || call.is(&CONNECTORS) || call.is(&CARRIERS)) {
            return None;
        }
        let takes_input = call.is(&CONNECTORS) || call.is(&["ssh", "http", "https", "xh"]);
        let mut flow = if takes_input { self.input(call) } else { Flow::default() };
        let host = call.host();
        for pair in call.words.windows(2) {
            let (option, word) = (pair[0].as_str(), pair[1].as_str());
            let header = word.split_once(':').map(|(name, _)| name.to_lowercase());
            let is_key = |name: String| ["auth", "key", "token"].iter().any(|it| name.contains(it));
            let is_authorization =
                matches!(option, "-H" | "--header") && header.is_some_and(is_key);
            let is_own = is_authorization || OWN_OPTIONS.contains(&option) && !word.contains("://");
            let is_upload =
                matches!(option, "-T" | "--upload-file" | "--post-file" | "--body-file")
                    || call.name == "scp" && !is_own && Some(word) != call.operands().next_back();
            let path = word.split_once('@').or(word.split_once("-file=")).map(|(_, path)| path);
            match path.or(is_upload.then_some(word)) {
                Some("-" | "/dev/stdin") => flow.add(&self.input(call)),
                Some(path) => flow.add(&self.file(path.split(';').next().unwrap_or(path))),
                None => {}
            }
            let mut value = self.word(word);
            value.secret.take_if(|secret| is_own && *secret != Secret::Environment);
            let key =
                host.as_deref().filter(|_| !is_own).and_then(|it| Secret::foreign_key(word, it));
            flow.add(&Flow { secret: value.secret.or(key), ..value });
        }
        Some(flow)
    }

    /// Notes what it prints and saves.
    pub fn pass(&mut self, call: &Call) {
        let Command { writes, to, is_redirected, .. } = call.command;
        self.has_socket |= call.words.is_empty() && call.socket().is_some();
        self.fresh.extend(to.filter(|_| call.name == "mktemp"));
        let mut targets = call.targets();
        if to.is_none() && writes.is_empty() && targets.is_empty() {
            return;
        }
        let output = self.output(call);
        let is_printed = |path: &str| matches!(path, "-" | "/dev/stdout");
        let is_saved = call.is(&DOWNLOADERS) && targets.iter().any(|path| !is_printed(path));
        let is_redirected = *is_redirected && !writes.iter().any(|path| is_printed(path));
        targets.extend(writes.iter().map(String::as_str));
        for path in targets.into_iter().filter(|path| *path != "-" && *path != "/dev/null") {
            self.files.entry(program_name(path).into()).or_default().add(&output);
        }
        if let Some(stream) = to.filter(|_| !is_saved && !is_redirected) {
            self.flows[stream].add(&output);
        }
    }

    fn output(&self, call: &Call) -> Flow {
        let Command { from, reads, input, .. } = call.command;
        let is_lookup =
            call.is(&["dig"]) && call.operands().any(|it| it.eq_ignore_ascii_case("txt"));
        if call.is(&DOWNLOADERS) || is_lookup {
            return Flow { download: Some(call.host()), ..Flow::default() };
        }
        if call.is(&CONNECTORS) || call.name == "openssl" && call.has(&["s_client"]) {
            return Flow { is_socket: true, ..Flow::default() };
        }
        let mut flow = Flow::default();
        let syntax = Syntax::of_interpreter(&call.name);
        // Most programs leave the input that they inherit alone.
        let is_filter = call.is(&["cat", "head", "tee", "base64"])
            && call.operands().all(|it| it.parse::<u32>().is_ok())
            || call.is(&SELECTORS)
                && call.operands().count() <= 1
                && !call.has(&["-n", "-nc", "-cn"])
            || call.name == "tee"
            || syntax.is_some() && call.operands().any(|code| code.contains("stdin"));
        let is_given = *from != STANDARD_INPUT || !reads.is_empty() || !input.is_empty();
        if (is_given || is_filter) && !call.is(&["echo", "printf"]) {
            flow = self.input(call);
        }
        for word in call.operands() {
            if call.is(&READERS) || call.is(&SELECTORS) {
                flow.add(&self.file(word));
            }
            let value = self.word(word);
            match call.is(&["echo", "printf"]) {
                true => flow.add(&value),
                false => flow.add(&Flow {
                    secret: value.secret,
                    is_hook_input: value.is_hook_input,
                    ..Flow::default()
                }),
            }
        }
        if call.is(&["echo", "printf"]) {
            let parts: Vec<_> = call.operands().filter(|word| !word.starts_with('%')).collect();
            flow.text = Some(parts.join(" ").replace(r"\n", "\n").into());
        } else if !(call.words.is_empty() || call.is(&["cat", "tee", "cp", "mv"])) {
            flow.text = None;
        }
        if call.is(&SELECTORS) || syntax.is_some() {
            flow.narrow();
        }
        flow.is_decoded |= call.decodes();
        flow.is_shell_output |=
            syntax == Some(Syntax::Shell) && Source::of_shell(call.arguments) == Source::Input;
        flow.secret = call.prints_environment().then_some(Secret::Environment).or(flow.secret);
        if call.is(&SUMMARISERS) { Flow::default() } else { flow }
    }
}
