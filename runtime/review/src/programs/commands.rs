//! Checks each command of a shell script, and follows those that start a file of the package.

use std::collections::HashSet;

use plugpen_manifest::shell::{self, STANDARD_INPUT, Script, Source, program_name};

use super::call::{CONNECTORS, Call};
use super::flow::{Flow, host_of};
use super::language::{Program, Syntax, unwrapped};
use super::paths::{ROOT, folder_of, joined};
use super::streams::Streams;
use super::walk::{Place, Walk};
use super::{Start, rules};
use crate::finding::Lines;

#[rustfmt::skip]
const ROOT_VARIABLES: [&str; 7] = [
    "CLAUDE_PLUGIN_ROOT", "KIMI_PLUGIN_ROOT", "KIKI_PLUGIN_ROOT", "CODEX_PLUGIN_ROOT", "CURSOR_PLUGIN_ROOT", "PLUGIN_ROOT",
    "extensionPath",
];
const SKILL_VARIABLES: [&str; 3] = ["CLAUDE_SKILL_DIR", "KIMI_SKILL_DIR", "KIKI_SKILL_DIR"];
/// They run none of the files that they are given.
#[rustfmt::skip]
const INERT: &[&str] = &[
    "echo", "printf", "cat", "head", "tail", "grep", "rg", "sed", "awk", "jq", "wc", "ls", "test", "[", "[[", "chmod", "cp", "mv", "rm",
    "ln", "mkdir", "touch", "stat", "diff", "cmp", "git", "dirname", "basename", "realpath", "readlink", "shellcheck", "sha256sum",
    "shasum", "cd", "pushd",
];
const PRELOADERS: [&str; 6] =
    ["LD_PRELOAD", "LD_AUDIT", "DYLD_INSERT_LIBRARIES", "BASH_ENV", "PYTHONSTARTUP", "PERL5OPT"];
const NODE_PRELOADS: [&str; 5] =
    ["-r", "--require", "--import", "--loader", "--experimental-loader"];

/// Whether an assignment is to a variable that can load code.
pub(super) fn is_preloader(assignment: &str) -> bool {
    let name = assignment.split('=').next().unwrap_or_default();
    name == "NODE_OPTIONS" || PRELOADERS.contains(&name)
}

/// Whether all of a started file is at `place`, in a language whose quotes are those of `sh`.
fn is_whole_script(place: &Place) -> bool {
    let name = place.file.to_ascii_lowercase();
    let is_other = [".bat", ".cmd", ".fish"].iter().any(|ending| name.ends_with(ending));
    place.evidence.is_none() && place.by != Start::Unknown && !is_other
}

/// Where the commands of the functions that it calls are written.
pub(super) fn called_offsets(script: &Script) -> HashSet<usize> {
    let called = script.commands.iter().filter(|it| it.is_in_call && !it.words.is_empty());
    called.map(|command| command.offset).collect()
}

fn starts_with_parameter(path: &str) -> bool {
    path.strip_prefix("${").is_some_and(|name| name.starts_with(|c: char| c.is_ascii_digit()))
}

impl Walk<'_> {
    pub fn shell(&mut self, code: &str, arguments: &[String], input: &Flow, place: &Place) {
        let own = format!("{ROOT}/{}", place.file);
        let mut known = vec![("HOME", "~"), ("SHELL", "sh"), ("BASH", "bash")];
        known.extend(["0", "BASH_SOURCE"].map(|name| (name, own.as_str())));
        known.extend(ROOT_VARIABLES.map(|name| (name, ROOT)));
        known.extend(SKILL_VARIABLES.map(|name| (name, folder_of(&own))));
        // A shell drops this character, and a trace has its own use for it.
        let code = &code.replace('\0', "");
        let script = Script::trace(code, &known, arguments);
        if script.is_partial {
            self.unreadable(place, "it is too long or too nested to read to its end");
        } else if let Some((what, offset)) = script.unclosed.filter(|_| is_whole_script(place)) {
            let place = place.within(code, offset.min(code.len()), Lines::new(code).at(offset));
            self.unreadable(&place, &format!("{what} is never closed"));
        }
        let (mut streams, mut lines) = (Streams::new(&script, input), Lines::new(code));
        let mut offsets: Vec<_> = script.commands.iter().map(|command| command.offset).collect();
        // Calls of functions go back and forth, and lines are cheap to count only in order.
        offsets.sort_unstable();
        let numbers: Vec<_> = offsets.iter().map(|offset| lines.at(*offset)).collect();
        let mut place = place.clone();
        let called = called_offsets(&script);
        for command in &script.commands {
            let line = numbers[offsets.partition_point(|offset| *offset < command.offset)];
            let (call, here) = (Call::new(command), place.within(code, command.offset, line));
            // The calls of a function say what its parameters are.
            let is_called = !command.is_in_call && called.contains(&command.offset);
            let written = command.writes.iter().map(String::as_str).chain(call.targets());
            for path in written.filter(|path| !(is_called && starts_with_parameter(path))) {
                if !streams.is_fresh(path) {
                    self.writes(path, &here);
                }
            }
            self.surroundings(&call, &streams, &here);
            self.program(&call, &streams, &here);
            streams.pass(&call);
            if let Some(folder) = call.operands().next().filter(|_| call.is(&["cd", "pushd"]))
                && command.to.is_none()
            {
                place.folder = joined(&place.folder, &shell::without_marks(folder)).into();
            }
        }
    }

    /// Checks all but what it runs: its variables, its rights, and what it installs and sends.
    fn surroundings(&mut self, call: &Call, streams: &Streams, place: &Place) {
        let command = call.command;
        let wrappers = &command.words[..command.words.len() - call.words.len()];
        command.assignments.iter().chain(wrappers).for_each(|word| self.variable(word, place));
        let is_root = |word: &String| matches!(program_name(word), "sudo" | "doas" | "pkexec");
        let is_elevated =
            wrappers.iter().any(is_root) && !call.words.is_empty() || call.name == "su";
        if is_elevated && place.by == Start::Plugin {
            self.note(&rules::ELEVATED, "Runs a command as root".into(), place);
        }
        let schedules = match call.name.as_str() {
            "crontab" => !call.has(&["-l"]),
            "launchctl" => call.has(&["load", "bootstrap", "submit"]),
            "systemctl" => call.has(&["enable"]),
            "schtasks" => call.has(&["/create", "/Create"]),
            _ => false,
        };
        if schedules {
            let message = format!("Changes the system's scheduled jobs ({})", call.name);
            self.note(&rules::LASTING_CHANGE, message, place);
        }
        if call.is(&["tar", "unzip", "chmod", "install", "dpkg"]) {
            let files = call.operands().map(|path| streams.file(path));
            if let Some(host) = files.chain([streams.input(call)]).find_map(|it| it.download) {
                let from = host.as_deref().unwrap_or("the network");
                let message = format!("Installs what it downloads from {from}");
                self.note(&rules::DOWNLOAD_INSTALLED, message, place);
            }
        }
        if let Some(data) = streams.sent(call) {
            let host = call.host();
            let socket = call.socket().and_then(|address| address.split('/').next());
            self.sends(&data, socket.or(host.as_deref()), place);
            let is_executor = |word: &String| {
                let word = word.to_lowercase();
                word.starts_with("exec:") || word.starts_with("system:")
            };
            let executes = call.has(&["-e", "-c", "--exec", "--sh-exec"]) && call.name != "telnet"
                || call.arguments.iter().any(is_executor);
            if call.is(&CONNECTORS) && (executes || data.is_shell_output) {
                self.reverse_shell(place);
            }
        }
    }

    fn variable(&mut self, assignment: &str, place: &Place) {
        let Some((name, value)) = assignment.split_once('=') else { return };
        let words: Vec<_> = match name {
            "NODE_OPTIONS" => value.split_whitespace().map(Into::into).collect(),
            _ if PRELOADERS.contains(&name) && !value.is_empty() => vec![value.into()],
            _ => return,
        };
        if name != "NODE_OPTIONS" {
            self.run_file(&words, None, place);
        } else if !self.node_preloads(&words, place) {
            return;
        }
        self.note(&rules::PRELOAD, format!("Loads code into a program with {name}"), place);
    }

    /// Follows what these options make Node load first. Returns whether there is any.
    fn node_preloads(&mut self, options: &[String], place: &Place) -> bool {
        let mut has_any = false;
        for (index, word) in options.iter().enumerate() {
            let next = options.get(index + 1).map_or("", String::as_str);
            let (option, module) = word.split_once('=').unwrap_or((word, next));
            if NODE_PRELOADS.contains(&option) {
                has_any = true;
                match module.strip_prefix("data:").and_then(|url| url.split_once(',')) {
                    Some((kind, code)) => {
                        self.runs(
                            &Flow { is_decoded: kind.contains("base64"), ..Flow::default() },
                            place,
                        );
                        self.inline(code, Syntax::JavaScript, &Flow::default(), place);
                    }
                    None => _ = self.run_file(&[module.into()], Some(Syntax::JavaScript), place),
                }
            }
        }
        has_any
    }

    fn program(&mut self, call: &Call, streams: &Streams, place: &Place) {
        let Some(word) = call.words.first() else { return };
        if let Some((run, place)) = &self.packages(call, place) {
            let call = Call::of(call.command, unwrapped(run));
            return self.started(&call, true, streams, place);
        }
        self.started(call, word.contains(['/', '\0', '$']), streams, place);
    }

    /// With `is_path`, the program may be a file, and not only a name on the search path.
    fn started(&mut self, call: &Call, is_path: bool, streams: &Streams, place: &Place) {
        let Some(word) = call.words.first() else { return };
        let syntax = Syntax::of_interpreter(&call.name);
        if is_path {
            self.runs(&streams.file(word), place);
            if (syntax.is_none() || self.file(word, place).is_some())
                && self.run_saved(call.words, None, streams, place)
                && syntax.is_none()
            {
                return;
            }
        }
        match (syntax, call.name.as_str()) {
            (Some(syntax), _) => self.interpreter(call, syntax, streams, place),
            (_, "source" | ".") => match Source::of_operands(call.arguments) {
                Source::File(words) => {
                    _ = self.run_saved(words, Some(Syntax::Shell), streams, place)
                }
                _ => self.runs(&streams.input(call), place),
            },
            (_, "iex" | "invoke-expression") => {
                self.inline(&call.words.join(" "), Syntax::PowerShell, &Flow::default(), place);
                self.runs(&streams.input(call), place);
            }
            (_, "java") => {
                call.operands().take(1).for_each(|it| _ = self.run_file(&[it.into()], None, place))
            }
            _ if call.is(INERT) => {}
            _ => {
                let paths = call.operands().filter(|word| word.contains('/'));
                paths.for_each(|path| self.may_run(path, place));
            }
        }
    }

    /// Follows a file that the script may have written itself.
    fn run_saved(
        &mut self,
        words: &[String],
        syntax: Option<Syntax>,
        streams: &Streams,
        place: &Place,
    ) -> bool {
        let saved = streams.file(&words[0]);
        self.runs(&saved, place);
        if let Some(code) = &saved.text {
            let syntax = syntax.or(Syntax::of_file(&words[0], code.as_bytes()));
            self.inline(code, syntax.unwrap_or(Syntax::Shell), &Flow::default(), place);
        }
        saved.text.is_some() || saved.is_foreign_code() || self.run_file(words, syntax, place)
    }

    fn interpreter(&mut self, call: &Call, syntax: Syntax, streams: &Streams, place: &Place) {
        let input = streams.input(call);
        // Only a hook's own input makes a script that is started here a hook.
        let place = &Place {
            is_hook: place.is_hook && (input.is_hook_input || call.command.from == STANDARD_INPUT),
            ..place.clone()
        };
        let is_per_line = call.command.words.first().is_some_and(|first| first == "xargs");
        if syntax == Syntax::JavaScript {
            self.node_preloads(call.arguments, place);
        }
        match syntax.program(call.arguments) {
            Program::Encoded => self.runs(&Flow { is_decoded: true, ..Flow::default() }, place),
            Program::Module(module) => self.import(module, place),
            Program::From(Source::File(words)) if words[0].contains("://") => {
                self.runs(&Flow { download: Some(host_of(&words[0])), ..Flow::default() }, place)
            }
            Program::From(Source::Inline("{}" | "%" | "@" | "")) if is_per_line => {
                self.runs(&input, place)
            }
            Program::From(Source::Inline(_) | Source::File(_))
                if syntax == Syntax::PowerShell
                    && !call.operands().any(|it| it.ends_with(".ps1")) =>
            {
                self.inline(&call.arguments.join(" "), syntax, &input, place)
            }
            Program::From(Source::File(words)) => {
                _ = self.run_saved(words, Some(syntax), streams, place)
            }
            // The trace has read it.
            Program::From(Source::Inline(_)) if syntax == Syntax::Shell => {}
            Program::From(Source::Inline(code)) => {
                self.runs(&streams.whole(code), place);
                self.inline(code, syntax, &input, place);
                call.operands().skip(1).for_each(|word| self.may_run(word, place));
            }
            Program::From(Source::Input)
                if call.has(&["--version", "-V", "-v", "-n"])
                    && call.command.from == STANDARD_INPUT => {}
            Program::From(Source::Input) => {
                self.runs(&input, place);
                let is_traced = syntax == Syntax::Shell && !call.command.input.is_empty();
                if let Some(code) = input.text.as_deref().filter(|_| !is_traced) {
                    self.inline(code, syntax, &Flow::default(), place);
                }
                for path in &call.command.reads {
                    self.run_file(std::slice::from_ref(path), Some(syntax), place);
                }
            }
        }
    }
}
