use crate::context::{Context, Exit};

#[derive(clap::Args)]
pub struct Mcp {}

impl Mcp {
    pub async fn run(self, _context: &Context) -> anyhow::Result<Exit> {
        anyhow::bail!("this command is not built yet")
    }
}
