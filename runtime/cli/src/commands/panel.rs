use anyhow::Context as _;

use super::call::read_arguments;
use crate::context::{Context, Exit, unless_interrupted};
use crate::terminal;

#[derive(clap::Args)]
pub struct Panel {
    /// The plugin's name
    id: String,
    /// The action that its panel would ask for
    action: String,
    /// The arguments as JSON, or - to read them from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
}

impl Panel {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let (arguments, host) = (read_arguments(self.arguments)?, context.host()?);
        let answer =
            unless_interrupted(host.panel_request(&self.id, &self.action, arguments)).await;
        host.shut_down().await;
        terminal::json(&serde_json::to_string_pretty(
            &answer?.context("the request was cancelled")??,
        )?)?;
        Ok(Exit::Done)
    }
}
