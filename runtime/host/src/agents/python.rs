//! The Python tools of an agent that is in no plugin. A stand-in for a plugin holds them, so that
//! they are named, started, checked and recorded as a plugin's are.

use std::path::{Component, Path};
use std::sync::Arc;

use plugpen_manifest::agent::PythonTool;
use plugpen_manifest::{AccessLevel, Diagnostic, PluginId};
use serde_json::json;

use super::AgentSource;
use super::roster::Member;
use crate::Wanted;
use crate::catalogue::{Catalogue, Entry};
use crate::error::{Error, IoContext, Result};
use crate::host::{Shared, Workspace};
use crate::install::Provenance;
use crate::package::Digest;
use crate::plugin::Plugin;
use crate::records::{Copy, Record};

/// It is never saved, and only the host that serves its agent has it.
pub(crate) struct StandIn {
    pub record: Record,
    pub plugin: Arc<Plugin>,
}

impl StandIn {
    /// `None` if `member` has no Python tools, or has them from its plugin.
    pub(super) fn of(
        host: &Shared,
        catalogue: &Catalogue,
        member: &Member,
    ) -> Result<Option<Self>> {
        let tools = &member.agent.python;
        if tools.is_empty() || member.entry.is_some() {
            return Ok(None);
        }
        let named = |start: &String| PluginId::nearest(&format!("{start}-{}", member.agent.name));
        let starts = ["agent".to_owned()].into_iter().chain((2..).map(|n| format!("agent{n}")));
        let mut ids = starts.map_while(|start| named(&start));
        let id = ids.find(|id| catalogue.entry(id.as_str()).is_err());
        let id = id.ok_or_else(|| Error::Invalid("the agent has no usable name".into()))?;
        let spec = Wanted::from(&member.path);
        let copy = Copy {
            version: None,
            digest: fingerprint(tools),
            access: AccessLevel::Full,
            provenance: Provenance { follows: spec.clone(), pinned: spec.clone(), through: None },
        };
        let record = Record::new(id, spec.source, copy);
        let plugin = Plugin::stand_in(host, &record, tools.clone())?.into();
        Ok(Some(Self { record, plugin }))
    }

    /// How its tools last failed. It starts nothing.
    pub(super) fn diagnostics(&self, host: &Shared) -> Vec<Diagnostic> {
        let mut diagnostics = Entry::of_stand_in(self, &host.viewer()).server_diagnostics(host);
        let origin = format!("{}: ", self.record.source);
        diagnostics.iter_mut().for_each(|item| item.message.insert_str(0, &origin));
        diagnostics
    }
}

/// It changes with the tools' own modules, so that what is remembered of them goes when they are edited.
fn fingerprint(tools: &[PythonTool]) -> Digest {
    let stamps = tools.iter().flat_map(|PythonTool { entry, folders }| {
        let module = entry.split(':').next().unwrap_or_default().replace('.', "/");
        let files = [format!("{module}.py"), format!("{module}/__init__.py")];
        folders.iter().flat_map(move |folder| {
            files.clone().map(|file| crate::stored::Stamp::of(&folder.join(file)))
        })
    });
    Digest::of(json!([tools, stamps.collect::<Vec<_>>()]).to_string().as_bytes())
}

impl Member<'_> {
    /// Fails if it was named by the path `given`, and that or its file is in a project that is not trusted.
    pub(super) fn check_may_run(&self, host: &Shared, given: &Path) -> Result<()> {
        if self.source != AgentSource::File {
            return Ok(());
        }
        // A project must not choose the code by a link either.
        let written = std::path::absolute(given).doing("find", given)?;
        let is_plain = written.components().all(|part| part != Component::ParentDir);
        for file in [&self.path].into_iter().chain(is_plain.then_some(&written)) {
            let here = Some(host.project()).filter(|root| file.starts_with(root));
            let checkout = file.ancestors().find(|folder| folder.join(".git").exists());
            let project = here.into_iter().chain(checkout).find(|it| !Workspace::is_too_wide(it));
            if let Some(project) = project
                && !host.trusts(&project.canonicalize().doing("find", project)?)?
            {
                return Err(Error::Invalid(format!(
                    "{} names Python tools, which run with all your rights, and its project is not trusted; to trust it, run `plugpen trust` in {}",
                    given.display(),
                    project.display()
                )));
            }
        }
        Ok(())
    }
}
