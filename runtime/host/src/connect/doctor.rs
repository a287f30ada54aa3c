//! Looks through the home, the plugins and the connections for what is broken.

use std::fmt::Display;

use plugpen_manifest::{Diagnostic, Hook, Severity};
use serde::Serialize;

use crate::error::Result;
use crate::im::AdapterInfo;
use crate::proxy::{ServerState, accept_command};
use crate::shim::{find_program, too_old};
use crate::{Client, Host};

/// What a hook's line may start with that is no program.
const SHELL_WORDS: [&str; 20] = [
    "case", "cd", "command", "echo", "eval", "exec", "exit", "export", "false", "for", "if",
    "printf", "read", "set", "source", "test", "trap", "true", "unset", "while",
];

/// Something that is wrong. Its texts may hold a plugin's own, so escape them for the screen.
#[derive(Debug, Serialize)]
pub struct Finding {
    /// An error keeps something that is switched on from working.
    pub severity: Severity,
    /// An agent's name, a plugin's id, `skills`, `agents` or `home`.
    pub subject: String,
    /// What is wrong.
    pub message: String,
    /// What to do.
    pub fix: String,
}

impl Finding {
    pub(super) fn error(subject: impl Display, message: impl Display, fix: impl Display) -> Self {
        let (subject, message, fix) = (subject.to_string(), message.to_string(), fix.to_string());
        Self { severity: Severity::Error, subject, message, fix }
    }

    pub(crate) fn warning(subject: impl Display, message: impl Display, fix: impl Display) -> Self {
        Self { severity: Severity::Warn, ..Self::error(subject, message, fix) }
    }
}

impl Host {
    /// All that is wrong, the worst first. It starts each enabled MCP server once, and no other code of a plugin.
    pub async fn doctor(&self) -> Vec<Finding> {
        let checks = [
            self.check_servers().await,
            self.check_entries().await,
            self.check_chats().await,
            self.check_plugins(),
            self.check_clients(),
            self.active_twice(),
        ];
        let mut findings = Vec::new();
        for check in checks {
            findings.extend(check.unwrap_or_else(|error| {
                vec![Finding::error(
                    "home",
                    error,
                    "do as that says, and run `plugpen doctor` again",
                )]
            }));
        }
        findings.dedup_by(|a, b| (&a.subject, &a.message) == (&b.subject, &b.message));
        findings.sort_by_key(|finding| finding.severity != Severity::Error);
        findings
    }

    /// Starts each enabled MCP server, remembers its tools, stops it, and says what went wrong.
    pub async fn check_servers(&self) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for server in self.refresh_servers(None).await? {
            let (id, name) = (&server.plugin, shlex::try_quote(&server.name).unwrap_or_default());
            let look = match server.state {
                ServerState::Held => format!("run `{}`", accept_command(id, &server.name)),
                _ => format!("see `plugpen logs {id}`"),
            };
            let fix =
                format!("{look}, or do without the server: `plugpen mcp disable {id} {name}`");
            let finding = match server.state {
                ServerState::Disabled => continue,
                ServerState::Failed | ServerState::NeedsAuth | ServerState::Held => Finding::error,
                ServerState::Pending | ServerState::Connected => Finding::warning,
            };
            findings.extend(server.warnings().map(|problem| finding(id, problem, fix.clone())));
        }
        // An agent's file names the tools that it may use.
        self.update_exports();
        Ok(findings)
    }

    async fn check_chats(&self) -> Result<Vec<Finding>> {
        if !self.0.home.im().exists() {
            return Ok(Vec::new());
        }
        let mut findings = Vec::new();
        for AdapterInfo { id, status, bindings, .. } in self.im_adapters().await? {
            let problems = bindings.into_iter().flat_map(|binding| binding.problem);
            let fix = format!("see `plugpen im list`, or end it with `plugpen im disconnect {id}`");
            findings.extend(
                status
                    .problem
                    .into_iter()
                    .chain(problems)
                    .map(|it| Finding::warning(&id, it, &fix)),
            );
        }
        Ok(findings)
    }

    async fn check_entries(&self) -> Result<Vec<Finding>> {
        let (catalogue, mut findings) = (self.0.catalogue()?, Vec::new());
        let ids: Vec<_> = catalogue
            .usable()
            .filter(|entry| entry.node().is_some())
            .map(|entry| entry.record.id.as_str())
            .collect();
        let problem = match self.0.node() {
            _ if ids.is_empty() => None,
            Ok(node) => too_old(&node).await,
            Err(missing) => Some(missing.to_string()),
        };
        for id in ids {
            let off = format!("do as that says, or turn it off with `plugpen disable {id}`");
            findings.extend(problem.iter().map(|problem| Finding::error(id, problem, &off)));
            let missing = self
                .prerequisites(id)?
                .into_iter()
                .filter(|item| item.required && item.present == Some(false));
            findings.extend(missing.map(|item| {
                Finding::error(
                    id,
                    format!("it needs {}", item.id),
                    format!("see `plugpen prerequisites {id}`"),
                )
            }));
        }
        for service in self.daemon_status().await?.into_iter().flat_map(|status| status.services) {
            let fix = format!("see `plugpen logs {}`", service.id);
            findings
                .extend(service.problem.map(|problem| Finding::error(&service.id, problem, fix)));
        }
        Ok(findings)
    }

    fn check_plugins(&self) -> Result<Vec<Finding>> {
        let (catalogue, mut findings) = (self.0.catalogue()?, Vec::new());
        for entry in catalogue.entries.iter().filter(|entry| entry.position.is_on) {
            let id = entry.record.id.as_str();
            let package = match entry.plugin.package() {
                Ok(package) => package,
                Err(problems) => {
                    findings.push(Finding::error(
                        id,
                        problems,
                        format!("get a whole copy with `plugpen update {id}`"),
                    ));
                    continue;
                }
            };
            let off = format!("do as that says, or turn it off with `plugpen disable {id}`");
            let settings = self.check_settings(id).err().map(|problems| problems.to_string());
            let problems =
                catalogue.unmet(entry).into_iter().chain(settings.iter().flat_map(|it| it.lines()));
            findings.extend(problems.map(|problem| Finding::error(id, problem, &off)));

            let mut missing: Vec<_> = package
                .manifest
                .declared
                .iter()
                .flat_map(|it| &it.hooks)
                .filter_map(missing_program)
                .collect();
            missing.dedup();
            findings.extend(missing.into_iter().map(|program| {
                Finding::error(
                    id,
                    format!("a hook runs {program}, which is not on PATH"),
                    format!("install {program}"),
                )
            }));
            let of_servers = entry.server_diagnostics(&self.0);
            let is_news =
                |item: &Diagnostic| item.severity == Severity::Warn && !of_servers.contains(item);
            let mend = format!("mend it in the plugin's source, and run `plugpen update {id}`");
            let warnings = self.info(id)?.diagnostics.into_iter().filter(is_news);
            findings.extend(warnings.map(|item| Finding::warning(id, item.message, &mend)));
        }
        // Those of plugins start with the plugin's id, and are above already.
        let is_users = |problem: &String| problem.starts_with('/');
        let problems = self.skill_problems()?.into_iter().filter(is_users);
        findings
            .extend(problems.map(|problem| Finding::warning("skills", problem, "mend that file")));
        let problems = self
            .agent_problems()?
            .into_iter()
            .filter(|item| item.severity == Severity::Warn && is_users(&item.message));
        findings.extend(
            problems.map(|item| Finding::warning("agents", item.message, "mend that file")),
        );
        Ok(findings)
    }

    fn check_clients(&self) -> Result<Vec<Finding>> {
        let all: Vec<_> =
            Client::ALL.into_iter().map(|client| self.status(client)).collect::<Result<_>>()?;
        if all.iter().all(|status| !status.connected) {
            let agent = all
                .iter()
                .find(|status| status.found)
                .map_or("AGENT", |status| status.agent.name());
            return Ok(vec![Finding::warning(
                "home",
                "no agent is connected",
                format!("run `plugpen connect {agent}`"),
            )]);
        }
        Ok(all.into_iter().flat_map(|status| status.problems).collect())
    }
}

/// The program that `hook` starts with, if that is a plain name that leads nowhere.
fn missing_program(hook: &Hook) -> Option<&str> {
    let is_name = |word: &&str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let name = hook
        .command
        .split_whitespace()
        .next()
        .filter(is_name)
        .filter(|name| !SHELL_WORDS.contains(name))?;
    find_program(name.as_ref()).is_none().then_some(name)
}
