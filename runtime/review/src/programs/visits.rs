//! Tells whether reading a script again, for another command that starts it, could show anything new.

use std::collections::HashSet;
use std::fs;
use std::io::Read;

use plugpen_manifest::shell::{STANDARD_INPUT, Script, Source};

use super::Start;
use super::call::Call;
use super::commands::called_offsets;
use super::flow::{Secret, lasting};
use super::language::{Program, Syntax};
use super::packages::Registry;
use super::walk::{MAX_SCRIPT_BYTES, Place, Walk};
use crate::tree::File;

/// Stands for each argument, to see where a script takes them.
const PROBE: &str = "@argument";
/// Enough to outlast a script's `shift`s.
const PROBES: usize = 32;
/// Scripts that hand their arguments on in a row. The last is taken to run them.
const MAX_HANDOVERS: usize = 8;

/// The arguments that matter with their places, whether it is a hook, and what it is run as.
type Way = (Vec<(usize, String)>, bool, Option<Syntax>);

/// How one script has been started so far.
#[derive(Default)]
pub(super) struct Visits {
    ways: HashSet<Way>,
    own_syntax: Option<Option<Syntax>>,
}

impl Visits {
    /// What the file says that it is.
    pub fn syntax(&mut self, file: &File) -> Option<Syntax> {
        *self.own_syntax.get_or_insert_with(|| Syntax::of_file(&file.path, &head(file, 256)))
    }

    /// Returns whether this way is new.
    pub fn add(
        &mut self,
        syntax: Option<Syntax>,
        arguments: &[String],
        is_wrapper: bool,
        is_hook: bool,
    ) -> bool {
        let matters = |word: &str| {
            is_wrapper
                || word.contains("://")
                || word.contains("${") && Secret::foreign_key(word, "").is_some()
                || Secret::at(word).is_some()
                || lasting(word).is_some()
        };
        let kept = arguments.iter().cloned().enumerate().filter(|(_, word)| matters(word));
        self.ways.insert((kept.collect(), is_hook, syntax))
    }
}

/// Whoever reads all of the file reports it if that fails.
fn head(file: &File, bytes: usize) -> Vec<u8> {
    let mut head = Vec::new();
    _ = fs::File::open(&file.place).and_then(|it| it.take(bytes as u64).read_to_end(&mut head));
    head
}

impl<'a> Walk<'a> {
    /// Whether a shell script's arguments have a say in which code runs.
    pub fn is_wrapper(&mut self, file: &'a File, depth: usize) -> bool {
        if let Some(known) = self.wrappers.get(&*file.path) {
            return *known;
        }
        // Handing its arguments to itself adds nothing.
        self.wrappers.insert(&file.path, false);
        let code = String::from_utf8_lossy(&head(file, MAX_SCRIPT_BYTES)).replace('\0', "");
        let script = Script::trace(&code, &[], &vec![PROBE.into(); PROBES]);
        // A function's definition is read with the script's arguments, and its calls with their own.
        let called = called_offsets(&script);
        let mut run =
            script.commands.iter().filter(|it| it.is_in_call || !called.contains(&it.offset));
        let place = Place::new(&file.path, 1, Start::Unknown);
        let is_wrapper = script.is_partial
            || depth == MAX_HANDOVERS
            || run.any(|it| self.runs_argument(&Call::new(it), &place, depth));
        self.wrappers.insert(&file.path, is_wrapper);
        is_wrapper
    }

    fn runs_argument(&mut self, call: &Call, place: &Place, depth: usize) -> bool {
        let is_given = |word: &String| word.contains(PROBE);
        let is_shell =
            |file: &&File| Syntax::of_name(&file.path).is_none_or(|it| it == Syntax::Shell);
        let mut hands_on = |words: &[String]| match words {
            [script, ..] if is_given(script) => true,
            [script, rest @ ..] if rest.iter().any(is_given) => {
                let file = self.file(script, place).filter(is_shell);
                file.is_some_and(|file| self.is_wrapper(file, depth + 1))
            }
            _ => false,
        };
        match Syntax::of_interpreter(&call.name).map(|syntax| syntax.program(call.arguments)) {
            Some(Program::From(Source::File(words))) => hands_on(words),
            Some(Program::From(Source::Input)) => {
                call.command.from != STANDARD_INPUT
                    || call.command.reads.iter().chain([&call.command.input]).any(is_given)
            }
            None if call.is(&["source", "."]) => hands_on(call.arguments),
            None if Registry::of_tool(&call.name).is_none() => hands_on(call.words),
            _ => call.arguments.iter().any(is_given),
        }
    }
}
