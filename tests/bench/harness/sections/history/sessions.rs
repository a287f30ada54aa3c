//! Writes conversations as Claude Code 2.1 does, with this checkout's code and manual as their text.
//!
//! The sizes are the means of captured sessions: for each tool call there is 1 kB of reasoning, 0.7 kB
//! of input, 3.5 kB of result, and 14 kB of details beside the result.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::iter::repeat_with;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;

use crate::programs::{output_of, plain_command};

/// How each prompt starts.
pub const REQUEST: &str = "Please see to this:";

const PLACE: &str = r#""isSidechain":false,"userType":"external","cwd":"/home/user/work/project","version":"2.1.22","gitBranch":"main""#;
const USAGE: &str = r#""stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":2069,"cache_creation":{"ephemeral_5m_input_tokens":0,"ephemeral_1h_input_tokens":2069},"output_tokens":312,"service_tier":"standard","cache_read_input_tokens""#;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Ten tool calls to a prompt.
    Coding,
    /// Millions of the shortest rows, with only the fields that they need.
    Chat,
}

pub struct Sessions {
    random: Rng,
    code: Text,
    prose: Text,
}

/// Lines, escaped for JSON.
struct Text(Vec<String>);

struct Session<'a> {
    sessions: &'a mut Sessions,
    file: BufWriter<File>,
    id: String,
    /// As JSON.
    parent: String,
    bytes: u64,
    messages: u64,
}

impl Text {
    fn read(pattern: &str) -> Result<Self> {
        let mut lines = Vec::new();
        for path in output_of(plain_command("git").args(["ls-files", pattern]))?.lines() {
            for line in fs::read_to_string(path)?.split_inclusive('\n') {
                let quoted = serde_json::to_string(line)?;
                lines.push(quoted[1..quoted.len() - 1].to_owned());
            }
        }
        Ok(Self(lines))
    }

    /// A run of lines. Most are shorter than `mean`, and a few are much longer.
    fn passage(&self, random: &mut Rng, mean: usize, is_numbered: bool) -> String {
        let bytes = (-(1.0 - random.f64()).ln() * mean as f64) as usize;
        let (first, mut passage) = (random.usize(..self.0.len()), String::with_capacity(bytes));
        for (number, line) in self.0[first..].iter().enumerate() {
            if passage.len() > bytes {
                break;
            }
            if is_numbered {
                passage += &format!("{:6}→", number + 1);
            }
            passage += line;
        }
        passage
    }
}

impl Sessions {
    pub fn new() -> Result<Self> {
        Ok(Self {
            random: Rng::with_seed(7),
            code: Text::read("*.rs")?,
            prose: Text::read("*.md")?,
        })
    }

    /// Writes at least `bytes`. Returns how many messages a session keeps of them.
    pub fn write(&mut self, path: &Path, shape: Shape, bytes: u64) -> Result<u64> {
        let (file, id) = (BufWriter::with_capacity(1 << 16, File::create(path)?), self.uuid());
        let parent = "null".into();
        let mut session = Session { sessions: self, file, id, parent, bytes: 0, messages: 0 };
        for step in 0.. {
            match shape {
                _ if session.bytes >= bytes => break,
                Shape::Chat => session.chat(step)?,
                Shape::Coding if step % 10 == 0 => session.prompt()?,
                Shape::Coding => session.use_tools(if step % 10 == 1 { 2 } else { 1 })?,
            }
        }
        session.file.flush()?;
        Ok(session.messages)
    }

    fn uuid(&mut self) -> String {
        let hex = format!("{:032x}", self.random.u128(..));
        [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
    }

    fn token(&mut self, length: usize) -> String {
        repeat_with(|| self.random.alphanumeric()).take(length).collect()
    }

    fn prose(&mut self, mean: usize) -> String {
        self.prose.passage(&mut self.random, mean, false)
    }

    fn code(&mut self, mean: usize, is_numbered: bool) -> String {
        self.code.passage(&mut self.random, mean, is_numbered)
    }
}

impl Session<'_> {
    fn line(&mut self, line: &str) -> Result<()> {
        self.bytes += line.len() as u64 + 1;
        Ok(writeln!(self.file, "{line}")?)
    }

    /// A child of the row before.
    fn row(&mut self, kind: &str, fields: &str) -> Result<()> {
        let (uuid, id, parent, tick) = (self.sessions.uuid(), &self.id, &self.parent, self.bytes);
        let time = format!(
            "2026-03-01T10:{:02}:{:02}.{:03}Z",
            tick / 60_000 % 60,
            tick / 1000 % 60,
            tick % 1000
        );
        self.line(&format!(
            r#"{{"parentUuid":{parent},{PLACE},"sessionId":"{id}","type":"{kind}",{fields},"uuid":"{uuid}","timestamp":"{time}"}}"#
        ))?;
        self.parent = format!("\"{uuid}\"");
        Ok(())
    }

    fn chat(&mut self, step: usize) -> Result<()> {
        let (uuid, parent, kind) =
            (self.sessions.uuid(), &self.parent, ["user", "assistant"][step % 2]);
        let id = if kind == "user" { String::new() } else { format!(r#""id":"msg_{step}","#) };
        self.line(&format!(
            r#"{{"parentUuid":{parent},"type":"{kind}","message":{{{id}"role":"{kind}","content":"Turn {step}"}},"uuid":"{uuid}","timestamp":"2026-03-01T10:00:00.000Z"}}"#
        ))?;
        (self.parent, self.messages) = (format!("\"{uuid}\""), self.messages + 1);
        Ok(())
    }

    fn prompt(&mut self) -> Result<()> {
        let (id, text) = (self.sessions.uuid(), self.sessions.prose(400));
        self.line(&format!(
            r#"{{"type":"file-history-snapshot","messageId":"{id}","snapshot":{{"messageId":"{id}","trackedFileBackups":{{}}}},"isSnapshotUpdate":false}}"#
        ))?;
        self.messages += 1;
        self.row(
            "user",
            &format!(r#""message":{{"role":"user","content":"{REQUEST} {text}"}},"todos":[]"#),
        )
    }

    /// One response, with a row for each block. Each result hangs off its own call.
    fn use_tools(&mut self, count: usize) -> Result<()> {
        let response = self.sessions.token(24);
        let (thinking, signature) = (self.sessions.prose(400), self.sessions.token(600));
        self.block(
            &response,
            &format!(r#""thinking","thinking":"{thinking}","signature":"{signature}""#),
        )?;
        if self.sessions.random.u8(..10) < 6 {
            let text = self.sessions.prose(200);
            self.block(&response, &format!(r#""text","text":"{text}""#))?;
            self.messages += 1;
        }
        let mut calls = Vec::new();
        for _ in 0..count {
            let id = self.sessions.token(24);
            let [old, new] = [200, 400].map(|mean| self.sessions.code(mean, false));
            let input = format!(
                r#""filePath":"/home/user/work/project/src/main.rs","oldString":"{old}","newString":"{new}""#
            );
            self.block(
                &response,
                &format!(r#""tool_use","id":"toolu_{id}","name":"Edit","input":{{{input}}}"#),
            )?;
            calls.push((self.parent.clone(), id, input));
        }
        calls.into_iter().try_for_each(|(parent, id, input)| {
            self.parent = parent;
            self.result(&id, &input)
        })
    }

    fn block(&mut self, response: &str, block: &str) -> Result<()> {
        let tokens = self.bytes % 150_000;
        self.row("assistant", &format!(
            r#""message":{{"model":"claude-opus-4-5-20251101","id":"msg_{response}","type":"message","role":"assistant","content":[{{"type":{block}}}],{USAGE}:{tokens}}}}},"requestId":"req_{response}""#
        ))
    }

    fn result(&mut self, call: &str, input: &str) -> Result<()> {
        self.row("progress", &format!(
            r#""data":{{"type":"hook_progress","hookEvent":"PreToolUse","hookName":"PreToolUse:Edit","command":"callback"}},"parentToolUseID":"toolu_{call}","toolUseID":"toolu_{call}""#
        ))?;
        let (shown, file) = (self.sessions.code(3_500, true), self.sessions.code(13_000, false));
        let patch: Vec<_> = repeat_with(|| self.sessions.code(1, false)).take(14).collect();
        let patch = patch.join(r#"","+"#);
        self.messages += 2;
        self.row("user", &format!(
            r#""message":{{"role":"user","content":[{{"tool_use_id":"toolu_{call}","type":"tool_result","content":"{shown}"}}]}},"toolUseResult":{{{input},"originalFile":"{file}","structuredPatch":[{{"oldStart":48,"oldLines":6,"newStart":48,"newLines":14,"lines":["{patch}"]}}],"userModified":false,"replaceAll":false}}"#
        ))
    }
}
