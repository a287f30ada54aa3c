//! Commands that run other commands, or that change what later ones mean.

use crate::arguments::{Arguments, assignment, is_option, name_of, split_options, value_of};
use crate::places::TEMPORARY;
use crate::walk::Walk;
use crate::{Checked, DOWNLOADED, UNKNOWN, rules};

/// Each runs the words that follow its options. Beside it are the options that take a value.
const WRAPPERS: [(&str, &str); 12] = [
    ("sudo", "u g h p C D R T U r t user group host prompt chdir"),
    ("doas", "u C"),
    ("env", "u C S unset chdir split-string"),
    ("command", ""),
    ("busybox", ""),
    ("exec", "a"),
    ("nohup", ""),
    ("setsid", ""),
    ("nice", "n adjustment"),
    ("ionice", "c n class classdata"),
    ("stdbuf", "i o e"),
    ("time", "f o format output"),
];
const SHELLS: [&str; 8] = ["sh", "bash", "zsh", "dash", "ash", "ksh", "fish", "su"];
const INTERPRETERS: [&str; 6] = ["python", "python3", "node", "perl", "ruby", "php"];

fn refuse_download(code: &str) -> Checked {
    if code.contains(DOWNLOADED) {
        return Err("it would run a download unread; save it to a file, and read it first".into());
    }
    Ok(())
}

impl Walk {
    /// Checks one command, and returns what it prints.
    pub fn run(&mut self, words: &[String], input: &str) -> Checked<String> {
        let start = words.iter().position(|word| assignment(word).is_none());
        let Some((program, words)) = start.and_then(|start| words[start..].split_first()) else {
            self.declare(words);
            return Ok(String::new());
        };
        refuse_download(program)?;
        let program = name_of(program);
        rules::check(program, words, &self.places)?;
        if let Some((_, valued)) = WRAPPERS.iter().find(|(name, _)| *name == program) {
            return self.apart(|walk| walk.wrapper(program, split_options(words, valued), input));
        }
        let operands = Arguments::new(words).operands;
        match (program, &operands[..]) {
            ("cd" | "pushd", []) => self.places.current = self.places.home.clone(),
            ("cd", ["-"]) | ("popd", _) => self.places.current = UNKNOWN.into(),
            ("cd" | "pushd", [folder, ..]) => self.places.enter(folder),
            ("export" | "local" | "declare" | "readonly" | "typeset", _) => self.declare(words),
            ("for" | "select", [name, "in", values @ ..]) => {
                values.iter().for_each(|value| self.assign(name, value));
            }
            ("read", names) => {
                for name in names {
                    self.spend(input.len())?;
                    input.lines().for_each(|line| self.assign(name, line));
                }
            }
            ("echo", _) => return Ok(split_options(words, "").1.join(" ") + "\n"),
            ("printf", [text]) => return Ok(text.replace("\\n", "\n")),
            ("cat", []) | ("tee" | "sort" | "uniq" | "head" | "tail" | "grep", _)
                if !input.is_empty() =>
            {
                return Ok(input.into());
            }
            ("pwd", _) => return Ok(self.places.shown()),
            ("git", ["rev-parse"]) if words.iter().any(|word| word == "--show-toplevel") => {
                return Ok(self.places.workspace.clone());
            }
            ("mktemp", _) => return Ok(format!("{TEMPORARY}/new")),
            ("curl" | "wget", _) => return Ok(DOWNLOADED.into()),
            ("find", _) => return self.find(words),
            ("xargs", _) => return self.xargs(words, input),
            ("timeout", _) => {
                let rest = split_options(words, "s k signal kill-after").1;
                return self.apart(|walk| walk.run(rest.get(1..).unwrap_or_default(), input));
            }
            ("builtin", _) => return self.within(|walk| walk.run(words, input)),
            ("eval", _) => {
                let code = words.join(" ");
                refuse_download(&code)?;
                return self.within(|walk| walk.text(&code, input));
            }
            ("watch", _) => {
                return self.code(&split_options(words, "n interval").1.join(" "), input);
            }
            ("trap", [code, ..]) => return self.code(code, ""),
            ("source" | ".", [file, ..]) => {
                refuse_download(if *file == "/dev/stdin" { input } else { file })?
            }
            _ if SHELLS.contains(&program) => return self.shell(program, words, input),
            (_, [] | ["-", ..]) if INTERPRETERS.contains(&program) => refuse_download(input)?,
            (_, [file, ..]) if INTERPRETERS.contains(&program) && file.starts_with(DOWNLOADED) => {
                refuse_download(file)?;
            }
            _ => {}
        }
        Ok(if input.contains(DOWNLOADED) {
            format!("{UNKNOWN}{DOWNLOADED}")
        } else {
            UNKNOWN.into()
        })
    }

    fn declare(&mut self, words: &[String]) {
        for (name, value) in words.iter().filter_map(|word| assignment(word)) {
            self.assign(name, value);
        }
    }

    fn code(&mut self, code: &str, input: &str) -> Checked<String> {
        refuse_download(code)?;
        self.apart(|walk| walk.text(code, input))
    }

    fn wrapper(
        &mut self,
        program: &str,
        (options, rest): (&[String], &[String]),
        input: &str,
    ) -> Checked<String> {
        let chdir = [if program == "env" { "-C" } else { "-D" }, "--chdir"];
        let joined = options.iter().find_map(|option| option.strip_prefix("--chdir="));
        if let Some(folder) = value_of(options, &chdir).map(String::as_str).or(joined) {
            self.places.enter(folder);
        }
        match (program, value_of(options, &["-S", "--split-string"])) {
            ("env", Some(line)) => self.code(&format!("{line} {}", rest.join(" ")), input),
            ("command", _) if Arguments::new(options).has("vV", "") => Ok(UNKNOWN.into()),
            ("sudo", _) if rest.is_empty() => self.shell("sh", rest, input),
            _ => self.run(rest, input),
        }
    }

    fn shell(&mut self, program: &str, words: &[String], input: &str) -> Checked<String> {
        let takes_code = |word: &&String| {
            *word == "--command" || is_option(word) && !word.starts_with("--") && word.contains('c')
        };
        let (options, rest) = match words.iter().position(|word| takes_code(&word)) {
            Some(at) => split_options(&words[at..], "o O"),
            None => split_options(words, "o O"),
        };
        if options.first().is_some_and(|first| takes_code(&first)) {
            let Some((code, parameters)) = rest.split_first() else { return Ok(String::new()) };
            for (index, value) in parameters.iter().enumerate() {
                self.assign(&index.to_string(), value);
                if index > 0 {
                    self.assign("@", value);
                }
            }
            return self.code(code, input);
        }
        match rest.first().filter(|_| program != "su" && !Arguments::new(options).has("s", "")) {
            Some(file) if file != "/dev/stdin" => refuse_download(file).map(|()| UNKNOWN.into()),
            _ if input.trim() == UNKNOWN.to_string() => {
                Err("it gives a shell a script that cannot be read first; name the script's file"
                    .into())
            }
            _ => self.code(input, ""),
        }
    }
}
