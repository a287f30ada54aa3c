use super::skill::Invocation;
use crate::context::{Context, Exit};
use crate::terminal::say;
use crate::wording::print_columns;

#[derive(clap::Args)]
pub struct Command {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the commands of the enabled plugins
    List,
    /// Print a command as the model would get it
    #[command(after_help = "Example: plugpen command show finance:report TSLA")]
    Show(Invocation),
}

impl Command {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let host = context.host()?;
        if let Action::Show(command) = self.action {
            return command
                .print(context, &host.command_text(&command.name, &command.arguments())?);
        }
        context.print(&host.commands()?, |commands| {
            if commands.is_empty() {
                return say!("No enabled plugin has a command.");
            }
            let rows = commands.iter().map(|command| {
                let hint = command.argument_hint.as_deref().unwrap_or_default();
                [format!("{}:{} {hint}", command.plugin, command.name), command.description.clone()]
            });
            print_columns(["COMMAND", "DESCRIPTION"], rows)
        })
    }
}
