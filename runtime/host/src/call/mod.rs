//! The one path of a call, whatever the front end: resolve the name, check that the plugin is on,
//! validate the arguments, admit file arguments, run, bound the result, write the audit record.

mod arguments;
mod component;
mod files;
mod outcome;
mod proxied;
mod quick;
mod receipt;
mod reply;

use plugpen_manifest::text;
use plugpen_sandbox::{Content, ProgressSink};
use serde_json::Value;

pub(crate) use self::arguments::Checker;
pub(crate) use self::files::{Readable, admit as admit_files};
pub use self::outcome::{Denial, Outcome, Status};
pub(crate) use self::outcome::{Grantee, Stop, texts};
use self::proxied::Proxied;
pub(crate) use self::receipt::Receipt;
pub use self::reply::Reply;
use crate::Host;
use crate::catalogue::{Catalogue, Entry};
use crate::error::{Error, Result};
use crate::host::Shared;
use crate::proxy::Route;

impl Host {
    /// Runs a tool of an enabled plugin. Dropping the future cancels the call.
    ///
    /// A tool of the plugin's own MCP server is named as it is there, or as `SERVER/TOOL`. What it
    /// returns besides text is saved as an attachment, or shown as JSON.
    pub async fn call(&self, id: &str, tool: &str, arguments: Value) -> Result<Outcome> {
        Ok(self.call_with_progress(id, tool, arguments, None).await?.outcome)
    }

    /// Like [`call`](Self::call), and passes on the tool's progress reports and any structured result.
    pub async fn call_with_progress(
        &self,
        id: &str,
        tool: &str,
        arguments: Value,
        progress: Option<ProgressSink>,
    ) -> Result<Reply> {
        let catalogue = self.0.catalogue()?;
        let entry = catalogue.usable_entry(id)?;
        let tools = entry.plugin.package()?.tools();
        if let Some(index) = tools.iter().position(|known| known.name.as_str() == tool) {
            return self.0.call(entry, index, arguments, progress).await.map(Reply::from);
        }
        let found = Box::pin(catalogue.find_server_tool(&self.0, entry, tool)).await;
        let (server, found) = found.map_err(|proxied| {
            let own = tools.iter().map(|tool| tool.name.to_string());
            let names: Vec<_> = own.chain(proxied).collect();
            let problems = entry.server_diagnostics(&self.0).into_iter();
            let mut lines: Vec<_> = problems.map(|item| item.message).collect();
            // A server that did not start may well have the tool.
            if !names.is_empty() || lines.is_empty() {
                lines.insert(0, format!("{id} has no tool called {tool:?}; it has {names:?}"));
            }
            Error::NotFound(lines.join("\n"))
        })?;
        let call = Proxied { entry, server, tool: &found, served_name: None };
        Box::pin(self.0.call_proxied(call, arguments, progress)).await
    }

    /// Runs a tool by its [served name](Self::served_tools), or by its name in Kiki,
    /// Kimi Code or Claude Code.
    pub async fn call_served(
        &self,
        name: &str,
        arguments: Value,
        progress: Option<ProgressSink>,
    ) -> Result<Reply> {
        let catalogue = self.0.catalogue()?;
        let is_chat_tool = crate::im::TOOLS.contains(&name);
        if is_chat_tool || crate::texts::TOOLS.contains(&name) {
            self.check_tool_limits(name)?;
            let answer = match is_chat_tool {
                true => Box::pin(self.call_chat_tool(name, arguments)).await,
                false => catalogue.call_text_tool(&self.0, name, arguments),
            };
            let Stop(status, text) = answer.map_or_else(|stop| stop, |text| Stop(Status::Ok, text));
            let content = self.0.fit(vec![Content::Text(text)])?;
            return Ok(Outcome { status, content, denials: Vec::new(), log: String::new() }.into());
        }
        let route = catalogue
            .names()
            .route(name)
            .filter(|(plugin, _)| catalogue.entries[*plugin].position.is_on);
        let Some((plugin, tool)) = route else {
            // Boxed, so that a component's call does not carry the room that this needs.
            return Box::pin(self.call_server(&catalogue, name, arguments, progress)).await;
        };
        let (entry, served_name) =
            (&catalogue.entries[plugin], &catalogue.names().of_plugin(plugin)[tool]);
        self.check_tool_limits(served_name)?;
        let objection = match catalogue.unmet(entry) {
            Some(_) => Some((
                Status::Failed,
                format!("{} depends on a plugin that cannot be used here", entry.record.id),
            )),
            None => self
                .0
                .told
                .correction(served_name, entry, tool)
                .map(|words| (Status::Invalid, words)),
        };
        if let Some((status, words)) = objection {
            let receipt = Receipt::new(&self.0, entry, entry.plugin.tools()[tool].name.as_str());
            return Ok(receipt.close(status, self.0.fit(vec![Content::Text(words)])?).into());
        }
        self.0.call(entry, tool, arguments, progress).await.map(Reply::from)
    }

    async fn call_server(
        &self,
        catalogue: &Catalogue,
        name: &str,
        arguments: Value,
        progress: Option<ProgressSink>,
    ) -> Result<Reply> {
        let mut table = catalogue.table();
        if table.route(catalogue, name).is_none() {
            // A client need not list before it calls.
            Box::pin(self.discover_servers()).await;
            table = catalogue.table();
        }
        let Route { entry, server, tool, served_name } =
            table.route(catalogue, name).ok_or_else(|| {
                let missing = format!("there is no tool called {:?}", text::head(name, 200));
                let held = table.servers(catalogue).filter(|(_, server)| server.is_held());
                let held = held.map(|(entry, server)| server.held_words(entry.record.id.as_str()));
                Error::NotFound(held.fold(missing, |words, held| words + "; " + &held))
            })?;
        self.check_tool_limits(served_name)?;
        let call = Proxied { entry, server, tool: &tool.name, served_name: Some(served_name) };
        self.0.call_proxied(call, arguments, progress).await
    }
}

impl Shared {
    async fn call(
        &self,
        entry: &Entry,
        tool: usize,
        arguments: Value,
        progress: Option<ProgressSink>,
    ) -> Result<Outcome> {
        // Nothing runs that could not be recorded.
        self.audit.prepare()?;
        let mut receipt = Receipt::new(self, entry, entry.plugin.tools()[tool].name.as_str());
        let result = match entry.plugin.package()?.extension() {
            Some(_) => self.run(entry, tool, arguments, progress, &mut receipt).await,
            // Boxed, so that a component's call does not carry the room that this needs.
            None => {
                Box::pin(self.run_unsandboxed(entry, tool, arguments, progress, &receipt)).await
            }
        };
        let (mut status, mut content) = match result {
            Ok(content) => (Status::Ok, content),
            Err(Stop(status, message)) => (status, vec![Content::Text(message)]),
        };
        for part in &mut content {
            if let Content::Text(words) = part {
                receipt.clean(words);
            }
        }
        let content = self.fit(content).unwrap_or_else(|error| {
            status = Status::Failed;
            vec![Content::Text(error.to_string())]
        });
        Ok(receipt.close(status, content))
    }
}
