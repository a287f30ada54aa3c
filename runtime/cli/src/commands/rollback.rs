use super::install::announce;
use crate::context::{Context, Exit};

pub fn run(context: &Context, id: &str) -> anyhow::Result<Exit> {
    let host = context.host()?;
    host.rollback(id)?;
    announce(context, &host, "Rolled back to", id)?;
    context.print(&host.info(id)?.summary, |_| Ok(()))
}
