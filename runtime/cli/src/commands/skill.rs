use std::io;

use plugpen_manifest::skills::join_arguments;
use serde_json::json;

use crate::context::{Context, Exit};
use crate::terminal::{self, note, say};
use crate::wording::print_columns;

#[derive(clap::Args)]
pub struct Skill {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the skills of the enabled plugins, your folders and a trusted project
    List,
    /// Print a skill as the model would get it
    #[command(after_help = "Example: plugpen skill show review src/main.rs")]
    Show(Invocation),
}

#[derive(clap::Args)]
pub struct Invocation {
    /// Its name, as `list` shows it
    pub name: String,
    /// What you would type after the name. Put -- before any that start with -
    arguments: Vec<String>,
}

impl Invocation {
    /// One word from the shell is all that was typed. Several keep their own bounds.
    pub fn arguments(&self) -> String {
        match &self.arguments[..] {
            [all] => all.clone(),
            several => join_arguments(several),
        }
    }

    pub fn print(&self, context: &Context, text: &str) -> anyhow::Result<Exit> {
        let data = json!({"name": self.name, "text": text});
        context.print(&data, |_| terminal::write_text(io::stdout(), text))
    }
}

impl Skill {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let host = context.host()?;
        if let Action::Show(skill) = self.action {
            return skill.print(context, &host.skill_text(&skill.name, &skill.arguments())?);
        }
        host.skill_problems()?.iter().for_each(|problem| note!("warning: {problem}"));
        context.print(&host.skills()?, |skills| {
            if skills.is_empty() {
                return say!("There are no skills here.");
            }
            let rows = skills.iter().map(|skill| {
                let from = skill.plugin.clone().unwrap_or_else(|| format!("({})", skill.source));
                [skill.name.clone(), from, skill.description.clone()]
            });
            print_columns(["SKILL", "FROM", "DESCRIPTION"], rows)
        })
    }
}
