//! A command of the user's own as a source. It has all of their rights.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use plugpen_manifest::shell::{is_shell, program_name};
use plugpen_manifest::{bounds, text};
use regex::{Captures, Regex};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::process::Command;

use super::backend::{MAX_ANSWER_BYTES, Method, Step};
use super::request::without_nulls;
use super::{JobError, MediaKind, Submission};
use crate::host::Shared;
use crate::proxy::Filter;
use crate::{shell, stored};

/// Of each stream. It goes only to the log.
const MAX_PRINTED_BYTES: usize = 16 << 20;
const WORDS: [&str; 2] = ["{prompt}", "{text}"];

/// Kiki's definition of a script source.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Script {
    /// Up to 48 lower-case letters, digits and `-`.
    pub id: String,
    /// What people call it.
    pub label: String,
    /// What it can make.
    pub kinds: Vec<MediaKind>,
    /// The program, which is started without a shell.
    pub command: String,
    /// They may hold `{prompt}`, `{text}`, `{output}`, `{action}`, `{input}`, `{result}` and `{job_id}`.
    #[serde(default)]
    pub args: Vec<String>,
    /// Where it runs.
    pub cwd: Option<PathBuf>,
    /// How it answers.
    #[serde(default)]
    pub protocol: Protocol,
    /// The extension of `{output}`.
    pub format: Option<String>,
    /// The media type of `{output}`.
    pub mime: Option<String>,
    /// Whether it takes new jobs.
    #[serde(default = "yes")]
    pub enabled: bool,
    /// Whether the user has removed it. It is kept so that they can undo that.
    #[serde(default)]
    pub removed: bool,
}

fn yes() -> bool {
    true
}

/// How a script gives its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    /// It writes one file, at `{output}`.
    #[default]
    File,
    /// It writes what a provider's method would return, at `{result}`.
    Json,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

impl Script {
    /// An error completes "the script …".
    pub(super) fn check(&self) -> Result<(), String> {
        static ID: LazyLock<Regex> = LazyLock::new(|| pattern("^[a-z0-9][a-z0-9-]{0,47}$"));
        if !ID.is_match(&self.id) {
            return Err("needs an id of up to 48 lower-case letters, digits and '-'".into());
        }
        bounds::filled("label", &self.label, 200)?;
        if self.kinds.is_empty() || self.command.is_empty() {
            return Err("needs a kind and a command".into());
        }
        if self.format.as_ref().is_some_and(|it| stored::plain_extension(&format!("a.{it}")) != *it)
        {
            return Err("needs a format that is a plain extension, such as wav".into());
        }
        match self.runs_words_as_code() {
            true => Err("would run a request's words as code; give them as an argument of their own, as in `sh -c 'say \"$1\"' sh {text}`".into()),
            false => Ok(()),
        }
    }

    fn runs_words_as_code(&self) -> bool {
        static INTERPRETER: LazyLock<Regex> =
            LazyLock::new(|| pattern("^(python[0-9.]*|node|perl|ruby)$"));
        static CODE_OPTION: LazyLock<Regex> =
            LazyLock::new(|| pattern("^(-[a-zA-Z]*[ceEp]|--eval|--print)$"));
        // It may come after a program such as `env`. Its own options end at its code, or at a file of that.
        let words: Vec<_> = [&self.command].into_iter().chain(&self.args).collect();
        let after =
            words.iter().position(|it| is_shell(it) || INTERPRETER.is_match(program_name(it)));
        let mut is_code = false;
        for word in after.map_or(&[][..], |index| &words[index + 1..]) {
            let is_joined = ["--eval=", "--print="].iter().any(|it| word.starts_with(it));
            if is_joined || is_code && !word.starts_with('-') {
                return WORDS.iter().any(|it| word.contains(it));
            }
            if !word.starts_with('-') && word.contains(['.', '/']) {
                break;
            }
            is_code |= CODE_OPTION.is_match(word);
        }
        false
    }

    /// Each placeholder for words is empty in a request of the other kind.
    pub(super) fn check_words(&self) -> Result<(), String> {
        let has = |name: &str| self.args.iter().any(|argument| argument.contains(name));
        let mut needed =
            self.kinds.iter().map(|kind| (kind, WORDS[usize::from(*kind == MediaKind::Tts)]));
        match needed.find(|(_, name)| !has(name) && WORDS.into_iter().any(has)) {
            Some((kind, name)) => Err(format!("would get no words for {kind}; write {name}")),
            None => Ok(()),
        }
    }

    /// Keeps `words` from being taken for an option, or for the name of a file of options.
    pub(super) fn defuse(&self, words: &mut String) {
        let leads =
            self.args.iter().any(|argument| WORDS.iter().any(|it| argument.starts_with(it)));
        if leads && words.starts_with(['-', '+', '@']) {
            words.insert(0, ' ');
        }
    }

    pub(super) fn to_json(&self) -> Value {
        without_nulls(json!(self))
    }

    /// Answers as a provider does, for a script that is in no plugin.
    pub(super) async fn run(
        &self,
        host: &Shared,
        step: &Step<'_>,
        environment: &BTreeMap<String, String>,
        filter: &Filter,
    ) -> Result<Value, String> {
        let Step { method, input, staging, job_id, .. } = step;
        if *method == Method::Describe {
            let models = self.kinds.iter().map(|kind| json!({"id": self.id, "kind": kind}));
            return Ok(json!({"models": models.collect::<Value>()}));
        }
        if self.protocol == Protocol::File && *method != Method::Submit {
            return Ok(Value::Null);
        }
        let kind = MediaKind::deserialize(&input["request"]["kind"]).unwrap_or(self.kinds[0]);
        let (usual_format, usual_mime, sort) = match kind {
            MediaKind::Image => ("png", "image/png", "image"),
            MediaKind::Video => ("mp4", "video/mp4", "video"),
            MediaKind::Tts => ("mp3", "audio/mpeg", "audio"),
        };
        let name = format!("output.{}", self.format.as_deref().unwrap_or(usual_format));
        let [output, question, result] =
            [name.clone(), format!("{method}-input.json"), format!("{method}-result.json")]
                .map(|name| staging.join(name));
        let asked = json!({"action": method, "input": input, "output": output, "resultFile": result, "jobId": job_id});
        let mut command = self.command(&asked, &question);
        command.current_dir(self.cwd.as_deref().unwrap_or(staging)).envs(environment);
        let prepared =
            stored::write_unsynced(&question, &asked).and_then(|()| stored::remove(&result));
        prepared.map_err(|error| error.to_string())?;

        let ended =
            match shell::run_kept(command, b"", host.config.node_call(), MAX_PRINTED_BYTES).await {
                Err(shell::Failure::Start(error))
                    if *method == Method::Submit && never_started(error.kind()) =>
                {
                    let message = format!("{} could not be started: {error}", self.command);
                    let error = JobError::new("script_not_started", message, Submission::NotSent);
                    return Ok(json!({"state": "failed", "error": error}));
                }
                ended => ended.map_err(|failure| format!("the script {failure}"))?,
            };
        [&ended.stdout, &ended.stderr].into_iter().for_each(|printed| filter.log(printed));
        if !ended.status.success() {
            return Err(format!("the script ended with {}{}", ended.status, filter.last_words()));
        }
        if self.protocol == Protocol::Json {
            return read_result(&result)
                .map_err(|problem| format!("the script's result {problem}"));
        }
        let found =
            start_of(&output, 1024).ok().and_then(|it| infer::get(&it)).map(|it| it.mime_type());
        let mime = self.mime.as_deref().or(found).unwrap_or(usual_mime);
        let artifact = json!({"path": output, "name": name, "mime": mime, "kind": sort, "role": "original", "complete": true});
        Ok(json!({"state": "complete", "artifacts": [artifact]}))
    }

    /// In one pass, so that a placeholder in a request's words stays as it is.
    fn command(&self, asked: &Value, question: &Path) -> Command {
        static PLACEHOLDER: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\{(action|input|output|result|prompt|text|job_id)\}"));
        let question = json!(question);
        let value = |name: &str| {
            let value = match name {
                "input" => &question,
                "result" => &asked["resultFile"],
                "job_id" => &asked["jobId"],
                "prompt" | "text" => &asked["input"]["request"][name],
                _ => &asked[name],
            };
            value.as_str().unwrap_or_default()
        };
        let mut command = Command::new(&self.command);
        for argument in &self.args {
            command.arg(&*PLACEHOLDER.replace_all(argument, |found: &Captures| value(&found[1])));
        }
        for name in ["input", "output", "result", "action"] {
            command.env(format!("KIKI_MEDIA_{}", name.to_uppercase()), value(name));
        }
        command
    }
}

/// For a script with a format and no media type, which Kiki's plugin would take for an MP3.
pub(super) fn media_type(format: &str) -> &'static str {
    match format {
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "webp" => "image/webp",
        "gif" => "image/gif",
        "svg" => "image/svg+xml",
        "mp4" => "video/mp4",
        "webm" => "video/webm",
        "mp3" => "audio/mpeg",
        "wav" => "audio/wav",
        "ogg" | "opus" => "audio/ogg",
        "flac" => "audio/flac",
        _ => "application/octet-stream",
    }
}

fn never_started(cause: ErrorKind) -> bool {
    use ErrorKind::*;
    matches!(cause, NotFound | PermissionDenied | ArgumentListTooLong | InvalidInput)
}

fn start_of(path: &Path, most: usize) -> Result<Vec<u8>, String> {
    let (file, _) = stored::open_regular(path).map_err(|it| format!("is missing: {it}"))?;
    let mut bytes = Vec::new();
    file.take(most as u64).read_to_end(&mut bytes).map_err(|it| format!("cannot be read: {it}"))?;
    Ok(bytes)
}

fn read_result(path: &Path) -> Result<Value, String> {
    let bytes = start_of(path, MAX_ANSWER_BYTES + 1)?;
    if bytes.len() > MAX_ANSWER_BYTES {
        return Err(format!("is over the limit of {} MiB", MAX_ANSWER_BYTES >> 20));
    }
    serde_json::from_str(&text::decode_lossy(&bytes)).map_err(|it| format!("is not JSON: {it}"))
}

/// A script's variables, from the JSON text that they are saved as. No error repeats a value.
pub(super) fn read_environment(json: &str) -> Result<BTreeMap<String, String>, String> {
    serde_json::from_str(json)
        .or(Err(r#"needs an environment that is a JSON object of texts, such as {"KEY": "value"}"#
            .into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_may_be_an_argument_and_not_code() {
        for (line, is_code) in [
            ("sh|-c|say {text}", true),
            ("/usr/bin/env|bash|-ec|say '{prompt}'", true),
            ("python3.12|-u|-c|print('{text}')", true),
            ("bash|-euo|pipefail|-c|say {text}", true),
            ("node|-p|'{text}'", true),
            ("node|--eval=say('{text}')", true),
            ("sh|-c|say \"$1\"|sh|{text}", false),
            ("node|speak.mjs|-e|{text}", false),
            ("speak|-c|{text}", false),
        ] {
            let words: Vec<_> = line.split('|').collect();
            let written = json!({"id": "a", "label": "A", "kinds": ["tts"], "command": words[0], "args": words[1..]});
            assert_eq!(Script::deserialize(written).unwrap().check().is_err(), is_code, "{line}");
        }
    }
}
