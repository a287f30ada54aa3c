//! `grant` and `revoke`, which take the same options.

use std::path::PathBuf;

use plugpen_host::{Effect, Permission, Scope};
use plugpen_manifest::Origin;

use crate::context::{Context, Exit};
use crate::terminal::say;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
pub struct Change {
    /// The plugin's name
    id: String,
    /// Reading a folder or a file. A relative path starts at the workspace
    #[arg(long, value_name = "PATH", group = "what")]
    read: Vec<PathBuf>,
    /// Writing a folder or a file
    #[arg(long, value_name = "PATH", group = "what")]
    write: Vec<PathBuf>,
    /// HTTP requests and WebSockets to an origin, such as https://example.com
    #[arg(long, group = "what")]
    origin: Vec<Origin>,
    /// The use of a secret that the manifest asks for
    #[arg(long, value_name = "KEY", group = "what")]
    secret: Vec<String>,
    /// The plugin's private folder
    #[arg(long, group = "what")]
    storage: bool,
    /// Sending messages, from its tools, to the chats that are bound to their session
    #[arg(long, group = "what")]
    messages: bool,
    /// Starting media jobs, from its tools, with your sources
    #[arg(long, group = "what")]
    media: bool,
    /// First forget the earlier grants and revocations in this scope
    #[arg(long, group = "what")]
    reset: bool,
    /// Where it holds
    #[arg(long, value_enum, default_value_t = Where::Global)]
    scope: Where,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Where {
    /// In every workspace
    Global,
    /// In this workspace
    Workspace,
}

impl Change {
    pub fn run(self, context: &Context, effect: Effect) -> anyhow::Result<Exit> {
        let (host, id) = (context.host()?, self.id);
        let scope = match self.scope {
            Where::Global => Scope::Global,
            Where::Workspace => Scope::Workspace,
        };
        if self.reset {
            host.reset_rules(&id, scope)?;
        }
        let permissions = (self.read.into_iter().map(Permission::Read))
            .chain(self.write.into_iter().map(Permission::Write))
            .chain(self.origin.into_iter().map(Permission::Origin))
            .chain(self.secret.into_iter().map(Permission::Secret))
            .chain(self.storage.then_some(Permission::Storage))
            .chain(self.messages.then_some(Permission::Messages))
            .chain(self.media.then_some(Permission::Media));
        let mut rules = Vec::new();
        for permission in permissions {
            let rule = match effect {
                Effect::Grant => host.grant(&id, permission, scope)?,
                Effect::Revoke => host.revoke(&id, permission, scope)?,
            };
            // At once, so that a later failure does not hide what has already changed.
            if !context.json {
                say!("{id} {rule}.")?;
            }
            rules.push(rule);
        }
        context.print(&rules, |rules| {
            if rules.is_empty() {
                say!("Your grants and revocations for {id} are reset.")
            } else {
                Ok(())
            }
        })
    }
}
