//! A simple command, and the programs that only run another.

/// Programs that run the rest of their words, and their options that take a value.
const WRAPPERS: [(&str, &[&str]); 12] = [
    ("sudo", &["-u", "-g", "-C", "-D", "-p", "--user", "--group"]),
    ("doas", &["-u", "-C"]),
    ("env", &["-u", "-C", "--unset", "--chdir"]),
    ("command", &[]),
    ("exec", &["-a"]),
    ("nohup", &[]),
    ("nice", &[]),
    ("time", &["-f", "-o"]),
    ("timeout", &["-s", "--signal"]),
    ("xargs", &["-I", "-a", "-d", "-E"]),
    ("setsid", &[]),
    ("stdbuf", &["-i", "-o", "-e"]),
];

/// One program with its arguments. Only a trace fills in all the fields after `depth`.
#[derive(Default)]
pub struct Command {
    /// The program and its arguments, without quotes or leading assignments.
    pub words: Vec<String>,
    /// The files after `<`.
    pub reads: Vec<String>,
    /// The files after `>`.
    pub writes: Vec<String>,
    /// Its here-documents and here-strings.
    pub input: String,
    /// How many subshells it is in, from 1.
    pub depth: usize,
    /// Its leading assignments, as `NAME=value`.
    pub assignments: Vec<String>,
    /// Where it starts in the script, or where the command does that hands it to a shell.
    pub offset: usize,
    /// The stream that it reads. The end of a group is a command with no words that reads the group's.
    pub from: usize,
    /// The stream that it prints to.
    pub to: Option<usize>,
    /// One of `writes` takes its standard output.
    pub is_redirected: bool,
    /// It was read for a call of a function, and not where that is defined.
    pub is_in_call: bool,
}

/// Where an interpreter gets its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source<'a> {
    /// From an argument, as after `-c`.
    Inline(&'a str),
    /// From the file that the first of these names. The rest are its arguments.
    File(&'a [String]),
    /// From standard input.
    Input,
}

impl<'a> Source<'a> {
    /// For a shell with these arguments.
    pub fn of_shell(mut arguments: &'a [String]) -> Self {
        let mut is_inline = false;
        while let [option, rest @ ..] = arguments
            && option.starts_with(['-', '+'])
        {
            let is_short = !option.starts_with("--");
            is_inline |= is_line_option(option);
            if is_short && option.contains('s') && !is_inline {
                return Self::Input;
            }
            let has_value = is_short && option.ends_with(['o', 'O']) || option == "--rcfile";
            arguments = rest.get(usize::from(has_value)..).unwrap_or_default();
        }
        match arguments.first() {
            Some(line) if is_inline => Self::Inline(line),
            _ => Self::of_operands(arguments),
        }
    }

    /// For the words that follow an interpreter's options.
    pub fn of_operands(operands: &'a [String]) -> Self {
        match operands.first().map(String::as_str) {
            None | Some("-" | "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0") => Self::Input,
            Some(_) => Self::File(operands),
        }
    }
}

/// `word` without its folder.
pub fn program_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// Whether `word` names a shell.
pub fn is_shell(word: &str) -> bool {
    matches!(program_name(word), "sh" | "ash" | "bash" | "dash" | "zsh" | "ksh" | "fish")
}

/// Whether it is a shell's `-c`, alone or among other letters.
pub fn is_line_option(word: &str) -> bool {
    word.starts_with('-') && !word.starts_with("--") && word.contains('c')
}

/// `words` from the program on that `sudo`, `env` and the like would run.
pub fn unwrapped(mut words: &[String]) -> &[String] {
    while let [first, rest @ ..] = words
        && let Some((_, valued)) = WRAPPERS.iter().find(|(name, _)| *name == program_name(first))
    {
        let mut is_value = false;
        let own = rest.iter().take_while(|word| {
            std::mem::replace(&mut is_value, valued.contains(&word.as_str()))
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
                || word.contains('=')
        });
        words = &rest[own.count()..];
    }
    words
}

impl Command {
    /// Its words from the program on that `sudo`, `env` and the like would run.
    pub fn unwrapped(&self) -> &[String] {
        unwrapped(&self.words)
    }

    /// The script that it hands to a shell. Unless `is_exact`, all that may be one.
    pub(super) fn inner_script(&self, is_exact: bool) -> Option<String> {
        let (program, arguments) = self.unwrapped().split_first()?;
        let line = || arguments.iter().skip_while(|word| !is_line_option(word)).nth(1);
        match program.as_str() {
            "eval" => Some(arguments.join(" ")),
            _ if !is_exact => is_shell(program).then(|| line().unwrap_or(&self.input).clone()),
            "trap" => arguments.first().cloned(),
            "su" | "flock" => line().cloned(),
            _ if is_shell(program) => match Source::of_shell(arguments) {
                Source::Inline(line) => Some(line.into()),
                Source::Input => Some(self.input.clone()),
                Source::File(_) => None,
            },
            _ => None,
        }
    }

    /// Whether a here-document is a script to it.
    pub(super) fn runs_input(&self, is_exact: bool) -> bool {
        self.unwrapped().split_first().is_some_and(|(program, arguments)| {
            is_shell(program) && (!is_exact || Source::of_shell(arguments) == Source::Input)
        })
    }
}
