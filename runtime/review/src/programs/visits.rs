//! Tells whether reading a script again, for another command that starts it, could show anything new.

use std::collections::HashSet;
use std::fs;
use std::io::Read;

use plugpen_manifest::shell::{STANDARD_INPUT, Script, Source};

use super::call::Call;
use super::flow::{Secret, lasting};
use super::language::{Program, Syntax};
use super::packages::Registry;
use super::walk::MAX_SCRIPT_BYTES;
use crate::tree::File;

/// Stands for each argument, to see where a script takes them.
const PROBE: &str = "@argument";
/// Enough to outlast a script's `shift`s.
const PROBES: usize = 32;

/// The arguments that matter with their places, whether it is a hook, and what it is run as.
type Way = (Vec<(usize, String)>, bool, Option<Syntax>);

/// How one script has been started so far.
#[derive(Default)]
pub(super) struct Visits {
    ways: HashSet<Way>,
    own_syntax: Option<Option<Syntax>>,
    is_wrapper: Option<bool>,
}

impl Visits {
    /// What the file says that it is.
    pub fn syntax(&mut self, file: &File) -> Option<Syntax> {
        *self.own_syntax.get_or_insert_with(|| Syntax::of_file(&file.path, &head(file, 256)))
    }

    /// Returns whether this way is new.
    pub fn add(
        &mut self,
        file: &File,
        syntax: Option<Syntax>,
        arguments: &[String],
        is_hook: bool,
    ) -> bool {
        let all_matter = !arguments.is_empty()
            && *self.is_wrapper.get_or_insert_with(|| runs_its_arguments(file));
        let matters = |word: &str| {
            all_matter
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

/// Whether a shell script's arguments have a say in which code runs.
fn runs_its_arguments(file: &File) -> bool {
    let code = String::from_utf8_lossy(&head(file, MAX_SCRIPT_BYTES)).replace('\0', "");
    let script = Script::trace(&code, &[], &vec![PROBE.into(); PROBES]);
    let is_given = |word: &String| word.contains(PROBE);
    let runs = |call: Call| match (call.words.first(), Syntax::of_interpreter(&call.name)) {
        (Some(program), _) if is_given(program) => true,
        (_, Some(syntax)) => match syntax.program(call.arguments) {
            Program::From(Source::File([script, ..])) if syntax != Syntax::Shell => {
                is_given(script)
            }
            Program::From(Source::Input) => {
                call.command.from != STANDARD_INPUT
                    || call.command.reads.iter().chain([&call.command.input]).any(is_given)
            }
            _ => call.arguments.iter().any(is_given),
        },
        (program, None) => {
            let hands_on = program.is_some_and(|it| it.contains(['/', '$', '\0']))
                || call.is(&["source", "."])
                || Registry::of_tool(&call.name).is_some();
            hands_on && call.arguments.iter().any(is_given)
        }
    };
    script.is_partial || script.commands.iter().map(Call::new).any(runs)
}
