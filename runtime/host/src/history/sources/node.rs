//! A source that runs in Node with the user's rights: a trusted plugin's, or a custom script.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use plugpen_history::{Discovery, FORMATS, Mode, Page, Probe, Wanted};
use plugpen_manifest::text;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Answer, Backend, Fault};
use crate::call::{Status, Stop};
use crate::catalogue::Entry;
use crate::error::{Error, Result};
use crate::package::Digest;
use crate::shim::Script;
use crate::{AuditRecord, Host};

/// The parser's message may quote a value of any length.
const MAX_PROBLEM_BYTES: usize = 300;

struct Node {
    host: Host,
    plugin: String,
    source: String,
    home: String,
    code: Code,
    /// When it was first asked anything.
    began: OnceLock<Instant>,
    /// How its first failure ended.
    failure: OnceLock<Status>,
}

enum Code {
    /// The installed copy that was opened.
    Entry(Digest),
    /// With the script's own revision for each of ours.
    Script(Script, Mutex<HashMap<String, String>>),
}

pub(super) fn open(
    host: &Host,
    entry: &Entry,
    source: &str,
    home: &Path,
) -> Result<Arc<dyn Backend>> {
    entry.record.check_trusted()?;
    let code = Code::Entry(entry.record.current.digest.clone());
    Node::open(host, (entry.record.id.as_str(), source), home, code)
}

pub(super) fn open_script(host: &Host, script: &Path, home: &Path) -> Result<Arc<dyn Backend>> {
    Node::open(host, Script::NAMES, home, Code::Script(Script::open(script)?, Mutex::default()))
}

impl Node {
    fn open(
        host: &Host,
        (plugin, source): (&str, &str),
        home: &Path,
        code: Code,
    ) -> Result<Arc<dyn Backend>> {
        let home = home.to_str().ok_or_else(|| {
            Error::Invalid(format!("Node cannot read {}, as its path is not UTF-8", home.display()))
        })?;
        // Nothing runs that could not be recorded.
        host.0.audit.prepare()?;
        Ok(Arc::new(Self {
            host: host.clone(),
            plugin: plugin.into(),
            source: source.into(),
            home: home.into(),
            code,
            began: OnceLock::new(),
            failure: OnceLock::new(),
        }))
    }

    /// In Kiki's inputs, a key that has no value is absent.
    async fn ask(&self, action: &str, keys: &[(&str, Option<&str>)]) -> Result<Value, Fault> {
        self.began.get_or_init(Instant::now);
        let mut input =
            json!({"pluginId": self.plugin, "sourceId": self.source, "home": self.home});
        for (key, value) in keys {
            value.iter().for_each(|value| input[key] = (*value).into());
        }
        self.run(action, input).await.map_err(|stop| self.failed(stop))
    }

    async fn run(&self, action: &str, input: Value) -> Result<Value, Stop> {
        let host = &*self.host.0;
        match &self.code {
            Code::Script(script, _) => script.ask(host, action, input).await,
            Code::Entry(digest) => {
                let catalogue = host.catalogue()?;
                let entry = catalogue.usable_entry(&self.plugin)?;
                if entry.record.current.digest != *digest {
                    let words = format!("{} was updated; run the command again", self.plugin);
                    return Err(Stop(Status::Failed, words));
                }
                host.ask_source(entry, action, input).await
            }
        }
    }

    fn failed(&self, Stop(status, words): Stop) -> Fault {
        self.failure.get_or_init(|| status);
        Fault::Refused(words)
    }

    fn read<T: DeserializeOwned>(&self, action: &str, answer: Value) -> Result<T, Fault> {
        let problem = match answer.as_object() {
            None => "it is not an object".to_owned(),
            // Taken for the end, a misspelt one would cut the conversation short.
            Some(keys) if action != "probe" && !keys.contains_key("cursor") => {
                "missing field `cursor`, which is null on the last page".to_owned()
            }
            Some(_) => match serde_path_to_error::deserialize(answer) {
                Ok(answer) => return Ok(answer),
                Err(error) => error.to_string(),
            },
        };
        let problem = text::head(&problem, MAX_PROBLEM_BYTES);
        let words = format!("the source's answer to `{action}` is malformed: {problem}");
        Err(self.failed(Stop(Status::Crashed, words)))
    }
}

fn keys(wanted: Wanted<'_>) -> [(&'static str, Option<&str>); 2] {
    let mode = (wanted.mode == Mode::Session).then_some("native-session");
    [("externalId", Some(wanted.external_id)), ("mode", mode)]
}

impl Backend for Node {
    fn discover<'a>(&'a self, cursor: Option<&'a str>) -> Answer<'a, Discovery> {
        Box::pin(async move {
            self.read("discover", self.ask("discover", &[("cursor", cursor)]).await?)
        })
    }

    fn probe<'a>(&'a self, wanted: Wanted<'a>) -> Answer<'a, Probe> {
        Box::pin(async move {
            let mut answer = self.ask("probe", &keys(wanted)).await?;
            let Code::Script(script, revisions) = &self.code else {
                return self.read("probe", answer);
            };
            // A script has no definition, so whatever version it gives, it reads the format `custom`.
            let format = FORMATS.iter().find(|format| format.id == self.source);
            if let Some((keys, format)) = answer.as_object_mut().zip(format) {
                keys.insert("formatVersion".into(), format.version.into());
            }
            let mut probe: Probe = self.read("probe", answer)?;
            let both = Digest::of(format!("{}{}", script.digest, probe.revision).as_bytes());
            let own = std::mem::replace(&mut probe.revision, both.to_string());
            revisions.lock().insert(both.to_string(), own);
            Ok(probe)
        })
    }

    fn parse<'a>(
        &'a self,
        wanted: Wanted<'a>,
        revision: &'a str,
        cursor: Option<&'a str>,
    ) -> Answer<'a, Page> {
        Box::pin(async move {
            let own = match &self.code {
                Code::Script(_, known) => known.lock().get(revision).ok_or(Fault::Changed)?.clone(),
                Code::Entry(_) => revision.to_owned(),
            };
            let [id, mode] = keys(wanted);
            let keys = [id, mode, ("revision", Some(own.as_str())), ("cursor", cursor)];
            self.read("parse", self.ask("parse", &keys).await?)
        })
    }
}

/// One audit record stands for all that a command asked of it.
impl Drop for Node {
    fn drop(&mut self) {
        let Some(began) = self.began.get() else { return };
        let (plugin, digest, command) = match &self.code {
            Code::Entry(digest) => (self.plugin.as_str(), digest, None),
            Code::Script(Script { digest, path, .. }, _) => {
                ("plugpen", digest, Some(path.display().to_string()))
            }
        };
        let (tool, session) = (format!("source:{}", self.source), self.host.0.session.id());
        let record = AuditRecord {
            digest: digest.as_str().into(),
            duration_ms: began.elapsed().as_micros() as f64 / 1000.0,
            outcome: self.failure.get().copied().unwrap_or(Status::Ok),
            command,
            ..AuditRecord::event(plugin, &tool, &session, format!("it was run on {}", self.home))
        };
        // The log could be written when it was opened, and nobody is left to tell.
        self.host.0.record(&record).ok();
    }
}
