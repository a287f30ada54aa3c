//! How Kimi CLI's Python tools are started. Their runner is an MCP server, so `proxy` does the rest.

use std::path::PathBuf;

use plugpen_manifest::Dialect;
use plugpen_manifest::agent::PythonTool;
use serde_json::json;
use tokio::process::Command;

use super::runner::{Runner, find_program};
use crate::catalogue::Entry;
use crate::error::{Error, Result};
use crate::host::Shared;

const RUNNER: Runner = Runner { files: &[("runner.py", include_str!("runner.py"))] };

impl Entry {
    /// The command that serves `tools`.
    pub(crate) fn python_command(
        &self,
        host: &Shared,
        tools: &[PythonTool],
        dialect: Dialect,
    ) -> Result<Command> {
        self.record.check_trusted()?;
        let mut command = RUNNER.command(&host.home, &host.python()?)?;
        command.arg(&host.workspace.path).args(tools.iter().map(|tool| json!(tool).to_string()));
        if self.plugin.is_installed {
            command.envs(self.environment(host, dialect)?);
        }
        // The project must choose neither the modules nor, through pyenv, the interpreter. So the
        // runner enters it only once it has started.
        command.current_dir(host.home.root()).env_remove("PYTHONPATH").env("PYTHONSAFEPATH", "1");
        command.env("PYTHONUNBUFFERED", "1").env("PYTHONUTF8", "1");
        Ok(command)
    }
}

impl Shared {
    fn python(&self) -> Result<PathBuf> {
        let chosen = std::env::var_os("PLUGPEN_PYTHON").filter(|name| !name.is_empty());
        let place =
            if chosen.is_some() { "PLUGPEN_PYTHON" } else { "`python` in plugpen's config.toml" };
        let name = chosen.map(PathBuf::from).or(self.config.python.clone());
        let name = name.unwrap_or("python3".into());
        find_program(&name).ok_or_else(|| {
            Error::NotFound(format!(
                "{} was not found; install Python 3.12 or later with kosong, or give its full path as {place}",
                name.display()
            ))
        })
    }
}
