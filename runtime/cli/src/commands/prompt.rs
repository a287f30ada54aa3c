use std::io;

use crate::context::{Context, Exit};
use crate::terminal::{self, note};

#[derive(clap::Args)]
pub struct Prompt {}

impl Prompt {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        context.print(&context.host()?.start_text()?, |start| {
            start.left_out.iter().for_each(|it| note!("warning: {}: {}", it.plugin, it.message));
            terminal::write_text(io::stdout(), &start.text)
        })
    }
}
