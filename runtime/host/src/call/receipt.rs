//! Writes the audit record and the log of a call exactly once, even if the call is dropped.

use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use plugpen_manifest::text;
use plugpen_sandbox::{Activity, Capabilities, Content, Grant, Journal};

use super::{Denial, Grantee, Outcome, Status};
use crate::catalogue::Entry;
use crate::error::Result;
use crate::host::Shared;
use crate::stored::Version;
use crate::{AuditRecord, Needs};

pub(crate) struct Receipt<'a> {
    pub journal: Arc<Journal>,
    /// Present once the guest could have seen a secret.
    pub capabilities: Option<Arc<Capabilities>>,
    /// What its arguments named.
    pub file_arguments: Vec<Grant>,
    pub hook: HookNotes,
    pub grantee: Grantee,
    host: &'a Shared,
    entry: &'a Entry,
    tool: &'a str,
    pub started: Instant,
    written: bool,
}

/// What a hook adds to its record.
#[derive(Default)]
pub(crate) struct HookNotes {
    pub command: Option<String>,
    pub cause: Option<String>,
    pub blocked: bool,
    /// A command's standard error, for the plugin's log.
    pub printed: String,
}

impl<'a> Receipt<'a> {
    pub fn new(host: &'a Shared, entry: &'a Entry, tool: &'a str) -> Self {
        Self {
            journal: Arc::default(),
            capabilities: None,
            file_arguments: Vec::new(),
            hook: HookNotes::default(),
            grantee: Grantee::Call,
            host,
            entry,
            tool,
            started: Instant::now(),
            written: false,
        }
    }

    pub fn scrubbed(&self, text: String) -> String {
        match &self.capabilities {
            Some(capabilities) => capabilities.network.scrubbed(text),
            None => text,
        }
    }

    /// Makes a guest's own words fit for a model.
    pub fn clean(&self, words: &mut String) {
        text::strip_tags(words);
        *words = self.scrubbed(std::mem::take(words));
    }

    pub fn close(mut self, status: Status, content: Vec<Content>) -> Outcome {
        let (mut outcome, written) = self.write(status);
        outcome.content = content;
        if let Err(error) = written {
            outcome.status = Status::Failed;
            outcome.content.push(Content::Text(format!(
                "the call has ended, but it is missing from the audit log: {error}"
            )));
        }
        outcome
    }

    fn write(&mut self, status: Status) -> (Outcome, Result<()>) {
        self.written = true;
        let record = &self.entry.record;
        let Activity { mut used, mut refused, omitted, reliance, log } = self.journal.take();
        let needs = self.capabilities.as_ref().filter(|_| status != Status::Invalid);
        let needs =
            needs.map(|given| Needs::new(self.entry, given, reliance, &self.file_arguments));
        for target in used.iter_mut().chain(refused.iter_mut().map(|refusal| &mut refusal.target)) {
            let name = target.name_mut();
            *name = self.scrubbed(std::mem::take(name));
        }
        let denials: Vec<_> = refused
            .into_iter()
            .map(|refusal| Denial::new(refusal, &record.id, &self.host.workspace, self.grantee))
            .collect();
        let status = if matches!(status, Status::Error | Status::Crashed) && !denials.is_empty() {
            Status::Refused
        } else {
            status
        };
        let HookNotes { command, cause, blocked, printed } = std::mem::take(&mut self.hook);
        let (time, log) = (Timestamp::now(), self.scrubbed(log + &printed));
        self.entry.plugin.write_log(time, self.tool, &log);
        let written = self.host.record(&AuditRecord {
            version: Version,
            time,
            plugin: record.id.as_str().into(),
            source: self.entry.source_digest(),
            digest: record.current.digest.as_str().into(),
            tool: self.tool.into(),
            session: self.entry.session.as_ref().into(),
            duration_ms: self.started.elapsed().as_micros() as f64 / 1000.0,
            outcome: status,
            used: used.into(),
            refused: denials.as_slice().into(),
            omitted,
            needs,
            command,
            cause,
            blocked,
        });
        (Outcome { status, content: Vec::new(), denials, log }, written)
    }
}

impl Drop for Receipt<'_> {
    fn drop(&mut self) {
        if !self.written {
            // Nobody is waiting for this call any more, so there is nobody to tell of an error.
            self.write(Status::Cancelled).1.ok();
        }
    }
}
