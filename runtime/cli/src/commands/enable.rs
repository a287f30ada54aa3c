use serde_json::json;

use crate::context::{Context, Exit};
use crate::terminal::say;

pub fn run(context: &Context, id: &str, enabled: bool) -> anyhow::Result<Exit> {
    context.host()?.set_enabled(id, enabled)?;
    context.print(&json!({"id": id, "enabled": enabled}), |_| {
        say!("{id} is {}.", if enabled { "on" } else { "off" })
    })
}
