use serde_json::json;

use crate::context::{Context, Exit};
use crate::terminal::write_text;

pub fn run(context: &Context, id: &str) -> anyhow::Result<Exit> {
    let log = context.host()?.log(id)?;
    context.print(&json!({"id": id, "log": log}), |_| write_text(std::io::stdout(), &log))
}
