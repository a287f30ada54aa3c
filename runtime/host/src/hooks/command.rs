//! Runs a trusted plugin's command hook, in the folder and with the variables of its own host.

use std::fs::File;
use std::path::Path;

use plugpen_manifest::{Hook, text};
use tokio::process::Command;

use super::contract::Contract;
use super::expansion::{self, Values};
use super::reply::Reply;
use crate::Status;
use crate::call::Receipt;
use crate::catalogue::Entry;
use crate::error::{IoContext, Result};
use crate::host::Shared;
use crate::shell::{self, Failure};

/// A hundred times what Claude Code shows of it.
const MAX_OUTPUT_BYTES: usize = 1 << 20;
/// Of the standard error that a failure quotes. The plugin's log has the rest.
const MAX_QUOTED_BYTES: usize = 400;

pub(super) struct Run<'a> {
    pub host: &'a Shared,
    pub entry: &'a Entry,
    pub hook: &'a Hook,
    pub contract: Contract,
}

impl Run<'_> {
    /// An error is the cause of its failure.
    pub async fn recorded(
        &self,
        agent_folder: &Path,
        payload: String,
        mut receipt: Receipt<'_>,
    ) -> Result<Reply, String> {
        receipt.hook.command = Some(self.hook.command_line());
        let (status, result) = match self.run(agent_folder, payload, &mut receipt).await {
            Ok(reply) if reply.failure.is_some() => (Status::Error, Ok(reply)),
            Ok(reply) => (Status::Ok, Ok(reply)),
            Err((status, cause)) => (status, Err(cause)),
        };
        let blocks = result.as_ref().is_ok_and(|reply| reply.block.is_some());
        receipt.hook.blocked = blocks && self.contract.can_block(self.hook.event);
        receipt.hook.cause =
            result.as_ref().map_or_else(|cause| Some(cause.clone()), |reply| reply.failure.clone());
        receipt.close(status, Vec::new());
        result
    }

    async fn run(
        &self,
        agent_folder: &Path,
        payload: String,
        receipt: &mut Receipt<'_>,
    ) -> Result<Reply, (Status, String)> {
        let (command, values, _in_use) =
            self.prepare(agent_folder).map_err(|error| (Status::Failed, error.to_string()))?;
        let output =
            shell::run(command, payload.as_bytes(), self.hook.timeout, MAX_OUTPUT_BYTES).await;
        let output = output.map_err(|failure| match failure {
            Failure::Start(_) => (Status::Failed, format!("the command {failure}")),
            _ => (Status::Limit, format!("the command {failure}")),
        })?;
        let stdout =
            text::decode(&output.stdout).unwrap_or_else(|| String::from_utf8_lossy(&output.stdout));
        let stderr = values.scrubbed(String::from_utf8_lossy(&output.stderr).trim().to_owned());
        let reply =
            Reply::read(self.contract, self.hook.event, output.status.code(), &stdout, &stderr);
        let quoted =
            &stderr[stderr.ceil_char_boundary(stderr.len().saturating_sub(MAX_QUOTED_BYTES))..];
        let reply = reply.map_err(|problem| {
            let (status, problem) = match (problem, output.status.code()) {
                (Some(problem), _) => (Status::Error, problem),
                (None, Some(code)) => (Status::Error, format!("exited with status {code}")),
                (None, None) => (Status::Crashed, format!("was ended by a {}", output.status)),
            };
            let colon = if quoted.is_empty() { "" } else { ": " };
            (status, format!("the command {problem}{colon}{quoted}"))
        });
        receipt.hook.printed = stderr;
        reply.or_else(|(status, cause)| {
            match Reply::refusal(self.contract, self.hook.event, &stdout) {
                None => Err((status, cause)),
                block => Ok(Reply { block, failure: Some(cause), ..Reply::default() }),
            }
        })
    }

    /// The file is a shared lock on the copy, which keeps other processes from removing it.
    fn prepare(&self, agent_folder: &Path) -> Result<(Command, Values, File)> {
        let Self { host, entry, hook, contract } = *self;
        // Nothing runs that could not be recorded.
        host.audit.prepare()?;
        let copy = &entry.plugin.copy;
        let in_use = File::open(copy).doing("open", copy)?;
        in_use.lock_shared().doing("lock", copy)?;

        let values = Values::of(host, entry, contract.dialect())?;
        let mut command = match (&hook.args, hook.shell.as_deref()) {
            (Some(arguments), _) => {
                let mut command = Command::new(values.filled(&hook.command));
                command.args(values.arguments(&hook.command, arguments)?);
                command
            }
            (None, None) => shell::command(&values.shell_line(&hook.command)?),
            (None, Some(shell)) => {
                let (program, line) = match shell {
                    "powershell" => ("pwsh", values.powershell_line(&hook.command)),
                    _ => (shell, values.shell_line(&hook.command)?),
                };
                let mut command = Command::new(program);
                command.arg("-c").arg(line);
                command
            }
        };
        let environment = entry.environment(host, contract.dialect())?.into_iter();
        command.envs(environment.map(|(name, value)| {
            let value = expansion::without_spaces(&host.home, &value).unwrap_or(value);
            (name, value)
        }));
        command.envs(values.environment());
        match contract {
            Contract::Kimi => command.current_dir(entry.root()),
            _ => command.current_dir(agent_folder),
        };
        Ok((command, values, in_use))
    }
}
