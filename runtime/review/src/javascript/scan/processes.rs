//! Notes the command that a call starts, and whether hidden text is run by it.

use oxc_span::Span;
use plugpen_manifest::shell;

use super::uses::as_path;
use super::value::{self, CUT, MAX_TEXT_BYTES, ROOT, Value, taint_of};
use super::{Note, Scanner, apis, targets};
use crate::javascript::Power;

const WINDOWS_SHELLS: &[&str] = &["cmd", "powershell", "pwsh"];
const INTERPRETERS: &[&str] = &["node", "bun", "python", "python3", "perl", "ruby"];
const CODE_FLAGS: &[&str] = &["-c", "-lc", "-e", "--eval", "/c", "-Command"];

impl Scanner<'_> {
    pub(super) fn start_process(&mut self, name: &str, arguments: &[Value], span: Span) {
        let first = arguments.first().unwrap_or(&Value::Unknown);
        let rest = match arguments.get(1) {
            Some(Value::List(words)) => words,
            Some(Value::Unknown) if arguments.len() > 2 => &[Value::Unknown][..],
            _ => &[],
        };
        let has_shell = arguments.iter().any(|options| options.property("shell").is_some());
        let lines = if name == "child_process.fork" {
            self.import(&first.map_text(as_path), span);
            Value::text("node")
        } else if apis::takes_command_line(name) || has_shell {
            Value::join_all([first].into_iter().chain(rest), " ")
        } else {
            let words = match first {
                Value::List(words) => words.to_vec(),
                _ => [first].into_iter().chain(rest).cloned().collect(),
            };
            self.start_interpreter(name, &words, span);
            Value::join_all(
                &words.iter().map(|it| it.map_text(targets::quoted)).collect::<Vec<_>>(),
                " ",
            )
        };
        let mut programs = Vec::new();
        for line in lines.spellings() {
            let words = targets::programs(line);
            let input = arguments.iter().find_map(|options| options.property("input"));
            let taint = run_by(line).or_else(|| input?.taint().filter(|_| is_interpreter(line)));
            self.note_hidden_code(taint, name, span);
            if line.contains(CUT) {
                let cause = format!("a command is longer than {} KiB", MAX_TEXT_BYTES >> 10);
                self.note(span, Note::Unread(cause));
            }
            if line.contains(char::is_alphanumeric) {
                self.note(
                    span,
                    Note::Command(value::spell(line, "${CLAUDE_PLUGIN_ROOT}", "$HOME")),
                );
            }
            programs.extend(words.iter().map(|word| targets::program_name(word)));
        }
        self.note_uses(Power::Processes, name, programs, span);
    }

    /// As in `spawn("sh", ["-c", code])` and `spawn("node", [script])`.
    fn start_interpreter(&mut self, name: &str, words: &[Value], span: Span) {
        let Some((program, rest)) = words.split_first() else { return };
        let program = program.spellings().find_map(targets::program_name).unwrap_or_default();
        let takes_code =
            |flag: &Value| flag.exact().is_some_and(|flag| CODE_FLAGS.contains(&&*flag));
        let is_flag = |word: &&Value| word.spellings().all(|word| word.starts_with('-'));
        if let Some([_, code]) = rest.windows(2).find(|pair| takes_code(&pair[0])) {
            let taint = match is_shell(&program) {
                true => code.spellings().find_map(run_by),
                false => code.taint().filter(|_| is_interpreter(&program)),
            };
            self.note_hidden_code(taint, name, span);
        } else if let Some(script) = rest.iter().find(|word| !is_flag(word))
            && matches!(&*program, "node" | "bun")
            && script.spellings().all(|path| path.starts_with(ROOT))
        {
            self.import(script, span);
        }
    }
}

/// Where the text came from that a line runs as code. Text that is only an argument does not count.
fn run_by(line: &str) -> Option<char> {
    let as_program = || targets::programs(line).iter().find_map(|word| taint_of(word));
    let after_flag = || {
        let [program, flag, code] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let is_code = is_interpreter(program) && CODE_FLAGS.contains(&flag);
        taint_of(code.trim_start_matches(['"', '\'']).split(' ').next()?).filter(|_| is_code)
    };
    let echoed = || {
        let (text, reader) = line.strip_prefix("echo ")?.rsplit_once('|')?;
        taint_of(text).filter(|_| is_interpreter(reader))
    };
    as_program().or_else(after_flag).or_else(echoed)
}

/// Whether a command is an interpreter with no script, which runs what it is fed.
fn is_interpreter(command: &str) -> bool {
    let name = targets::program_name(command.trim().trim_end_matches(" -")).unwrap_or_default();
    is_shell(&name) || INTERPRETERS.contains(&&*name)
}

fn is_shell(name: &str) -> bool {
    shell::is_shell(name) || WINDOWS_SHELLS.contains(&name)
}
