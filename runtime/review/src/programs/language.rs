//! Tells what a file is, and how an interpreter is told what to run.

use std::io::Read;

use flate2::read::GzDecoder;
use plugpen_manifest::shell::{self, Source, is_shell, program_name};
use plugpen_manifest::text;

use super::Language;
use crate::tree::File;

/// How a script is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Syntax {
    Shell,
    Python,
    JavaScript,
    PowerShell,
    /// Ruby, Perl, PHP and the like.
    Other,
}

/// What an interpreter is asked to run.
pub(super) enum Program<'a> {
    From(Source<'a>),
    /// `python -m`.
    Module(&'a str),
    /// `powershell -EncodedCommand`.
    Encoded,
}

#[rustfmt::skip]
const NATIVE: [&[u8]; 7] = [
    b"\x7fELF", b"\xfe\xed\xfa\xce", b"\xfe\xed\xfa\xcf", b"\xce\xfa\xed\xfe", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe",
    b"!<arch>\n",
];
#[rustfmt::skip]
const ARCHIVES: [&[u8]; 7] =
    [b"PK\x03\x04", b"\x1f\x8b\x08", b"\xfd7zXZ\0", b"7z\xbc\xaf\x27\x1c", b"Rar!\x1a\x07", b"\x28\xb5\x2f\xfd", b"BZh91AY"];
const WASM: &[u8] = b"\0asm";

impl Language {
    /// `None` if it is no program.
    pub(crate) fn of(file: &File, content: &[u8]) -> Option<Self> {
        if is_native(content) {
            return Some(Self::Native);
        }
        if content.starts_with(WASM) {
            return Some(Self::Wasm);
        }
        let is_compiled = is_bytecode(content) || matches!(ending(&file.path), "jar" | "pyz");
        let other = (file.is_executable || is_compiled).then_some(Self::Other);
        Syntax::of_file(&file.path, content).map(Self::from).or(other)
    }
}

impl From<Syntax> for Language {
    fn from(syntax: Syntax) -> Self {
        match syntax {
            Syntax::Shell => Self::Shell,
            Syntax::Python => Self::Python,
            Syntax::JavaScript => Self::JavaScript,
            Syntax::PowerShell | Syntax::Other => Self::Other,
        }
    }
}

impl Syntax {
    /// By its `#!` line, or else its name.
    pub fn of_file(path: &str, content: &[u8]) -> Option<Self> {
        let first = String::from_utf8_lossy(&content[..content.len().min(256)]);
        let line = first.trim_start_matches('\u{FEFF}').lines().next().unwrap_or_default();
        // Rust's `#![…]` is no such line.
        match line.strip_prefix("#!").filter(|rest| rest.trim_start().starts_with('/')) {
            Some(line) => (line.split_whitespace().find_map(Self::of_interpreter))
                .or_else(|| Self::of_name(path))
                .or(Some(if line.contains("uv ") { Self::Python } else { Self::Other })),
            None => Self::of_name(path),
        }
    }

    pub fn of_name(path: &str) -> Option<Self> {
        Some(match ending(path).to_ascii_lowercase().as_str() {
            "sh" | "bash" | "zsh" | "ksh" | "fish" | "command" | "cmd" | "bat" => Self::Shell,
            "py" | "pyw" => Self::Python,
            "ts" | "mts" | "cts" if path.rsplit('.').nth(1) == Some("d") => return None,
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" => Self::JavaScript,
            "ps1" | "psm1" => Self::PowerShell,
            "rb" | "pl" | "php" | "lua" | "vbs" | "applescript" => Self::Other,
            _ => return None,
        })
    }

    pub fn of_interpreter(program: &str) -> Option<Self> {
        let name = plain_name(program);
        Some(match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            name if is_shell(name) => Self::Shell,
            "python" | "pythonw" | "py" | "pypy" => Self::Python,
            "node" | "nodejs" | "bun" | "deno" | "tsx" | "ts-node" => Self::JavaScript,
            "pwsh" | "powershell" => Self::PowerShell,
            "ruby" | "perl" | "php" | "lua" | "osascript" => Self::Other,
            _ => return None,
        })
    }

    /// What an interpreter of this syntax runs, given these arguments.
    pub fn program(self, mut arguments: &[String]) -> Program<'_> {
        #[rustfmt::skip]
        let (inline, valued): (&[&str], &[&str]) = match self {
            Self::Shell => return Program::From(Source::of_shell(arguments)),
            Self::Python => (&["-c"], &["-W", "-X"]),
            Self::JavaScript => (
                &["-e", "-p", "-pe", "--eval", "--print", "eval"],
                &["-r", "--require", "--import", "--loader", "--env-file", "--cwd", "--config", "--input-type"],
            ),
            Self::PowerShell => (&["-c", "-command"], &["-executionpolicy", "-ep", "-windowstyle", "-w"]),
            Self::Other => (&["-e", "-E", "-r"], &["-I"]),
        };
        while let [word, rest @ ..] = arguments {
            let option = if self == Self::PowerShell { word.to_lowercase() } else { word.clone() };
            let value = rest.first().map_or("", String::as_str);
            let is_among_letters = |letter: &&str| {
                let is_short = option.len() <= 5 && option.starts_with('-');
                is_short && !option.starts_with("--") && option.ends_with(&letter[1..])
            };
            match (self, option.as_str()) {
                (Self::Python, "-m") => return Program::Module(value),
                (Self::PowerShell, "-e" | "-ec" | "-enc" | "-encodedcommand") => {
                    return Program::Encoded;
                }
                (_, option) if inline.contains(&option) && value != "-" => {
                    return Program::From(Source::Inline(value));
                }
                (Self::Python | Self::Other, _) if inline.iter().take(1).any(is_among_letters) => {
                    return Program::From(Source::Inline(value));
                }
                (Self::JavaScript, _) if let Some(code) = word.strip_prefix("--eval=") => {
                    return Program::From(Source::Inline(code));
                }
                (_, option) if valued.contains(&option) => {
                    arguments = rest.get(1..).unwrap_or_default()
                }
                (Self::JavaScript, "run") => arguments = rest,
                (_, option) if option.starts_with('-') && option != "-" => arguments = rest,
                _ => break,
            }
        }
        Program::From(Source::of_operands(arguments))
    }
}

/// A program's name as on any system: no folder, no `.exe`, in lower case.
pub(super) fn plain_name(program: &str) -> String {
    let name = text::head(program_name(program), 64).to_ascii_lowercase();
    name.strip_suffix(".exe").map_or(name.clone(), Into::into)
}

/// `words` from the program on that does the work.
pub(super) fn unwrapped(mut words: &[String]) -> &[String] {
    // It looks a program up, and starts none.
    if matches!(words, [first, option, ..] if first == "command" && option.eq_ignore_ascii_case("-v"))
    {
        return &[];
    }
    loop {
        words = shell::unwrapped(words);
        let [first, second, ..] = words else { return words };
        words = match (plain_name(first).as_str(), second.as_str()) {
            ("busybox" | "builtin" | "call" | "pkexec" | "caffeinate", _) => &words[1..],
            ("cmd", "/c" | "/C") | ("poetry" | "pdm" | "pipenv", "run") => &words[2..],
            _ => return words,
        };
    }
}

/// What a file is, if nobody can read it as text.
pub(super) fn opaque_kind(content: &[u8]) -> Option<&'static str> {
    let is_archive = ARCHIVES.iter().any(|magic| content.starts_with(magic))
        || content.get(257..262) == Some(b"ustar") && content.contains(&0);
    match content {
        _ if is_native(content) => Some("a native binary"),
        _ if is_bytecode(content) => Some("Python bytecode"),
        // A component has another version here, and is held to its permissions.
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => Some("a WebAssembly module"),
        _ => is_archive.then_some("an archive"),
    }
}

/// Whether an archive is an office document or the like.
pub(super) fn is_document(content: &[u8]) -> bool {
    let has = |name: &str| memchr::memmem::find(content, name.as_bytes()).is_some();
    content.starts_with(b"PK") && (has("[Content_Types].xml") || has("mimetypeapplication/"))
}

/// Whether it is one file in gzip that starts like no program and no archive.
pub(super) fn is_compressed_data(path: &str, content: &[u8]) -> bool {
    let (Some(name), mut start) = (path.strip_suffix(".gz"), Vec::new()) else { return false };
    GzDecoder::new(content).take(1024).read_to_end(&mut start).is_ok()
        && opaque_kind(&start).is_none()
        && !start.starts_with(WASM)
        && Syntax::of_file(name, &start).is_none()
}

fn is_native(content: &[u8]) -> bool {
    let is_for_windows = || {
        let header = u32::from_le_bytes(*content.get(60..)?.first_chunk()?);
        Some(content.get(header as usize..)?.starts_with(b"PE\0\0"))
    };
    NATIVE.iter().any(|magic| content.starts_with(magic))
        || content.starts_with(b"MZ") && (is_for_windows() == Some(true) || content.contains(&0))
}

fn is_bytecode(content: &[u8]) -> bool {
    matches!(content, [_, 0x0a..=0x0f, b'\r', b'\n', 0..=3, 0, 0, 0, ..])
}

fn ending(path: &str) -> &str {
    program_name(path).rsplit_once('.').map_or("", |(_, ending)| ending)
}
