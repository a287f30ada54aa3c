use crate::context::{Context, Exit};

pub fn run(context: &Context) -> anyhow::Result<Exit> {
    context.host()?.reload()?;
    super::list::run(context)
}
