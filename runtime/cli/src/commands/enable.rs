//! `enable` and `disable`, which take the same options.

use anyhow::ensure;
use plugpen_host::Scope;
use serde_json::json;

use crate::context::{Context, Exit, WrongUsage};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Switch {
    /// The plugin's name
    id: String,
    /// Where it holds
    #[arg(long, value_enum, default_value_t = Where::Global)]
    scope: Where,
    /// Drop the choice that was made in this scope
    #[arg(long)]
    reset: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Where {
    /// The default everywhere. Off here cannot be overridden
    Global,
    /// This workspace
    Workspace,
    /// The session named by --session, over its workspace
    Session,
}

impl Switch {
    pub fn run(self, context: &Context, is_on: bool) -> anyhow::Result<Exit> {
        let scope = match self.scope {
            Where::Global => Scope::Global,
            Where::Workspace => Scope::Workspace,
            Where::Session => Scope::Session,
        };
        ensure!(
            scope != Scope::Session || context.session().is_some(),
            WrongUsage("name the session with --session ID or PLUGPEN_SESSION".into())
        );
        let (host, id) = (context.host()?, self.id);
        host.switch(&id, scope, (!self.reset).then_some(is_on))?;
        // A narrower scope may still decide otherwise, so say how it stands here.
        let info = host.info(&id)?;
        context.print(
            &json!({"id": id, "enabled": info.summary.enabled, "reason": info.reason}),
            |_| {
                say!("{id} is {}.", info.reason)?;
                info.unmet.iter().try_for_each(|problem| say!("{problem}"))
            },
        )
    }
}
