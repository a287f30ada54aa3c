use crate::context::{Context, Exit};

#[derive(clap::Args)]
pub struct Agent {}

impl Agent {
    pub async fn run(self, _context: &Context) -> anyhow::Result<Exit> {
        anyhow::bail!("this command is not built yet")
    }
}
