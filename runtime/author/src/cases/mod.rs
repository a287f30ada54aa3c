//! Runs a plugin's cases in the real sandbox, in a home and workspaces that are thrown away.

mod expect;
mod file;
mod stand_in;
mod subject;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use plugpen_host::authoring::Trial;
use plugpen_host::{AuditFilter, Consent, Host, Permission, Scope, SettingInput};
use plugpen_manifest::Diagnostic;
use serde::Serialize;
use tempfile::TempDir;

use self::expect::Observed;
pub(crate) use self::file::CASE_FILE;
use self::file::{Case, Grants, within};
use self::stand_in::StandIn;
use crate::pack::IGNORE_FILE;
use crate::{Project, kit};

/// A plugin's cases, each with its name.
pub struct Cases {
    project: Project,
    cases: Vec<(String, Case)>,
}

/// The plugin, installed for its cases.
pub struct Session {
    /// What in the plugin has no effect.
    pub diagnostics: Vec<Diagnostic>,
    cases: std::vec::IntoIter<(String, Case)>,
    project: PathBuf,
    id: String,
    trial: Trial,
    /// Holds the workspace and the stand-in's socket.
    scratch: TempDir,
}

/// How one case went.
#[derive(Serialize)]
pub struct Verdict {
    /// Its name.
    pub name: String,
    /// Whether there are no problems.
    pub passed: bool,
    /// How it fell short.
    pub problems: Vec<String>,
    /// What the plugin logged and printed, a line each.
    pub log: Vec<String>,
}

impl Project {
    /// The cases whose names hold `filter`, with those that they continue from.
    pub fn cases(&self, filter: &str) -> Result<Cases> {
        let (mut cases, mut is_continued) = (Vec::new(), false);
        for (index, case) in file::read(&self.folder)?.into_iter().enumerate().rev() {
            let name = case.name(index);
            if is_continued || name.contains(filter) {
                is_continued = case.continues;
                cases.push((name, case));
            }
        }
        ensure!(!cases.is_empty(), "no case in {CASE_FILE} has {filter:?} in its name");
        cases.reverse();
        Ok(Cases { project: Self { folder: self.folder.clone() }, cases })
    }
}

impl Cases {
    /// Installs the files that `pack` would publish, with all that the manifest asks for and the plugins
    /// that it depends on, in a home apart from `host`'s. What runs outside the sandbox needs `is_trusted`.
    pub async fn prepare(self, host: &Host, is_trusted: bool) -> Result<Session> {
        let Self { project, cases } = self;
        let (trial, scratch) = (host.trial()?, TempDir::with_prefix("plugpen-test-")?);
        let whole = host.preview(&*project.folder.to_string_lossy()).await?;
        let (id, package) = (whole.metadata.id.to_string(), scratch.path().join("package"));
        for inner in project.select(&whole)?.files {
            let copy = package.join(&inner);
            fs::create_dir_all(copy.parent().unwrap_or(&package))?;
            fs::copy(whole.files().join(inner), copy)?;
        }
        let tried = trial.open(scratch.path(), &scratch.path().join("http"))?;
        for folder in host.needed_packages(&whole)?.into_iter().chain([package]) {
            let preview = tried.preview(&*folder.to_string_lossy()).await.with_context(|| {
                format!("the plugin does not install as it would be packed; to keep a file, list it as `!PATH` in {IGNORE_FILE}")
            })?;
            let id = preview.metadata.id.to_string();
            tried.install(preview, if is_trusted { Consent::Trusted } else { Consent::Given })?;
            tried.set_enabled(&id, true)?;
        }
        let (cases, diagnostics) = (cases.into_iter(), whole.diagnostics);
        Ok(Session { diagnostics, cases, project: project.folder, id, trial, scratch })
    }
}

impl Session {
    /// Runs the next case.
    pub async fn next(&mut self) -> Option<Verdict> {
        let (name, case) = self.cases.next()?;
        let (problems, log) = match self.run(&case).await {
            Ok((problems, seen)) => (problems, seen.log.lines().map(Into::into).collect()),
            Err(fault) => (vec![format!("{fault:#}")], Vec::new()),
        };
        Some(Verdict { name, passed: problems.is_empty(), problems, log })
    }

    async fn run(&self, case: &Case) -> Result<(Vec<String>, Observed)> {
        let [workspace, socket] = ["workspace", "http"].map(|it| self.scratch.path().join(it));
        self.trial.forget_records()?;
        fs::remove_file(&socket).ok();
        if !case.continues {
            self.trial.forget_state(&self.id)?;
            fs::remove_dir_all(&workspace).ok();
        }
        fs::create_dir_all(&workspace)?;
        for (path, content) in &case.files {
            kit::write(&within(&workspace, path)?, content.bytes(&self.project)?)?;
        }
        let host = self.trial.open(&workspace, &socket)?;
        self.configure(&host, case)?;

        let stand_in = StandIn::start(&socket, &case.http, &self.project)?;
        let seen = case.subject()?.run(&host, &self.id, case.arguments.clone()).await;
        host.shut_down().await;
        let mut seen = seen?;
        host.audit(AuditFilter::default()).read(|record| {
            seen.refusals.extend(record.refused.iter().map(|denial| denial.refusal.to_string()));
            anyhow::Ok(())
        })?;
        host.log_reader(&self.id)?.read(|line| {
            seen.log.extend([line.text, "\n"]);
            anyhow::Ok(())
        })?;
        let mut problems = stand_in.problems();
        problems.extend(case.expect.problems(&seen, &self.project, &workspace)?);
        Ok((problems, seen))
    }

    fn configure(&self, host: &Host, case: &Case) -> Result<()> {
        for (key, value) in &case.settings {
            let typed = value.as_str().map_or_else(|| value.to_string(), Into::into);
            host.set_setting(&self.id, key, SettingInput::Typed(&typed))?;
        }
        // The file comes with the plugin, so it must not be a way to the user's own files.
        let Grants { read, write, origins } = &case.grants;
        let inside = |path: &String| within(host.workspace(), path).context("grants");
        let read = read.iter().map(|path| inside(path).map(Permission::Read));
        let write = write.iter().map(|path| inside(path).map(Permission::Write));
        let origins = origins.iter().map(|origin| Ok(Permission::Origin(origin.clone())));
        for permission in read.chain(write).chain(origins) {
            host.grant(&self.id, permission?, Scope::Global)?;
        }
        Ok(())
    }
}
