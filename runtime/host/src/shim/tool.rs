//! A call of a Node entry's tool, from its arguments to its content.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use plugpen_manifest::Tool;
use plugpen_sandbox::{Content, ImageFormat, ProgressSink};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::call::{Receipt, Status, Stop, admit_files, texts};
use crate::catalogue::Entry;
use crate::host::Shared;
use crate::reach::Reach;

/// Goes with a call to the runner, which gives it back. The call may have come from another
/// process, and an entry has the user's rights in any case.
#[derive(Serialize, Deserialize)]
pub(crate) struct Caller {
    pub plugin: String,
    pub session: String,
    pub workspace: PathBuf,
    pub may_send: bool,
    /// What a tool with `mediaInputs` was called with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub media_request: Option<Value>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Part {
    Text { text: String },
    ImageUrl { image_url: Image },
}

#[derive(Deserialize)]
struct Image {
    url: String,
}

impl Shared {
    /// Runs a tool that is not in a component.
    pub(crate) async fn run_unsandboxed(
        &self,
        entry: &Entry,
        index: usize,
        arguments: Value,
        progress: Option<ProgressSink>,
        receipt: &Receipt<'_>,
    ) -> Result<Vec<Content>, Stop> {
        let (tool, deadline) =
            (&entry.plugin.tools()[index], receipt.started + self.config.node_call());
        let checked = entry.plugin.checker(index).check(arguments, (), deadline).await;
        let (mut arguments, ()) = checked
            .ok_or_else(|| Stop(Status::Limit, "checking its arguments took too long".into()))??;
        if let Some(command) = entry
            .plugin
            .package()
            .map_err(crate::Error::from)?
            .manifest
            .unsandboxed
            .commands
            .get(tool.name.as_str())
        {
            return Box::pin(self.run_command_tool(entry, command, &arguments)).await;
        }
        let approved = self.approve_files(entry, tool, &mut arguments, receipt)?;
        let settings = entry.entry_settings()?;
        let caller = Caller {
            plugin: entry.record.id.to_string(),
            session: entry.session.to_string(),
            workspace: self.workspace.path.clone(),
            may_send: self.may_send(),
            media_request: self.admit_media(entry, tool, &arguments, receipt)?,
        };
        let context = json!({
            "settings": settings.values,
            "workspaceRoot": self.workspace.path,
            "workspaceId": self.workspace.id(),
            "approvedPaths": approved,
            "caller": caller,
        });
        let params =
            [("name", tool.name.as_str().into()), ("args", arguments.into()), ("context", context)];
        let params = params.into_iter().collect();
        let mut result = self.ask_entry(entry, "execute", params, &settings, progress).await?;
        let is_error = result["isError"] == true;
        let content = content(result.get_mut("output").map(Value::take)).map_err(|problem| {
            Stop(
                Status::Crashed,
                format!("the Node entry of {} failed: {problem}", entry.record.id),
            )
        })?;
        match is_error {
            true => Err(Stop(Status::Error, texts(&content).collect::<Vec<_>>().join("\n"))),
            false => Ok(content),
        }
    }

    /// Rewrites the file arguments, and returns those outside the workspace. Nothing holds the entry
    /// to them, but the model must not be able to point it at a secret.
    fn approve_files(
        &self,
        entry: &Entry,
        tool: &Tool,
        arguments: &mut Map<String, Value>,
        receipt: &Receipt,
    ) -> Result<Vec<Value>, Stop> {
        if tool.files.is_empty() {
            return Ok(Vec::new());
        }
        let view = Reach::of_entry(&entry.record.rules, &self.workspace).view(self);
        let mut outside = Vec::new();
        for grant in admit_files(tool, arguments, &view, &self.workspace, &receipt.journal)? {
            receipt.journal.used_path(grant.access, &grant.path);
            // Kiki's office plugin looks for the folder of a file that it is to create.
            let parent = grant
                .path
                .parent()
                .filter(|_| tool.name.as_str() == "office_create" && !grant.path.exists());
            if !grant.path.starts_with(&self.workspace.path) {
                outside.push(parent.unwrap_or(&grant.path).to_string_lossy().into());
            }
        }
        Ok(outside)
    }
}

fn content(output: Option<Value>) -> Result<Vec<Content>, String> {
    let parts = match output {
        Some(Value::String(text)) => return Ok(vec![Content::Text(text)]),
        Some(parts @ Value::Array(_)) => serde_json::from_value::<Vec<Part>>(parts).ok(),
        _ => None,
    };
    let parts = parts.ok_or(
        "a tool must return {output}, with text or a list of \"text\" and \"image_url\" parts",
    )?;
    let content = parts.into_iter().map(|part| match part {
        Part::Text { text } => Ok(Content::Text(text)),
        Part::ImageUrl { image_url } => image(&image_url.url).ok_or(
            "an image must be a PNG, JPEG or WebP file in a base64 data: URL of that type".into(),
        ),
    });
    content.collect()
}

fn image(url: &str) -> Option<Content> {
    let (name, data) = url.strip_prefix("data:image/")?.split_once(";base64,")?;
    let format = [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Webp]
        .into_iter()
        .find(|format| format.name() == name)?;
    Content::image(format, BASE64.decode(data).ok()?)
}
