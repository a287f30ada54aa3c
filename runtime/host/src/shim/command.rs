//! Kimi CLI's command tools: a program that takes JSON on standard input and prints the result.

use std::time::Duration;

use plugpen_manifest::{Dialect, Launch};
use plugpen_sandbox::Content;
use serde_json::{Map, Value};
use tokio::process::Command;

use crate::call::{Status, Stop};
use crate::catalogue::Entry;
use crate::host::Shared;
use crate::proxy::Filter;
use crate::shell::{self, Failure};

/// Kimi CLI's limit.
const PATIENCE: Duration = Duration::from_secs(120);
/// As for a Node entry's reply.
const MAX_OUTPUT_BYTES: usize = 16 << 20;

impl Shared {
    pub(super) async fn run_command_tool(
        &self,
        entry: &Entry,
        launch: &Launch,
        arguments: &Map<String, Value>,
    ) -> Result<Vec<Content>, Stop> {
        let (id, root) = (&entry.record.id, entry.root());
        entry.record.check_trusted()?;
        let program = if launch.command.contains('/') {
            root.join(&launch.command)
        } else {
            (&launch.command).into()
        };
        let mut command = Command::new(program);
        command.args(&launch.args).current_dir(root).envs(entry.environment(self, Dialect::Kimi)?);
        let (_in_use, input) = (entry.plugin.hold()?, Value::from(arguments.clone()).to_string());
        let output = shell::run_kept(command, input.as_bytes(), PATIENCE, MAX_OUTPUT_BYTES)
            .await
            .map_err(|failure| {
            let status =
                if matches!(failure, Failure::Start(_)) { Status::Failed } else { Status::Limit };
            Stop(status, format!("the command {:?} of {id} {failure}", launch.command))
        })?;
        let log = Filter::new(&launch.command, crate::plugin::log(&self.home, id));
        output.stderr.split(|&byte| byte == b'\n').for_each(|line| log.log(line));
        let printed = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        if output.status.success() {
            return Ok(vec![Content::Text(printed)]);
        }
        let words =
            format!("{printed}\nThe command failed ({}){}", output.status, log.last_words());
        Err(Stop(Status::Error, words.trim_start().to_owned()))
    }
}
