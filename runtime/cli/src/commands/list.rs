use plugpen_host::wording::{state, summary};

use crate::context::{Context, Exit};
use crate::terminal::say;

pub fn run(context: &Context) -> anyhow::Result<Exit> {
    context.print(&context.host()?.list()?, |plugins| {
        if plugins.is_empty() {
            return say!("No plugins are installed. Add one with `plugpen install FOLDER`.");
        }
        let width = plugins.iter().map(|plugin| plugin.id.len()).fold("PLUGIN".len(), usize::max);
        say!("{:width$}  STATE  ACCESS     VERSION", "PLUGIN")?;
        plugins.iter().try_for_each(|plugin| {
            let version = summary(plugin.version.as_deref().unwrap_or("-"));
            say!("{:width$}  {:5}  {:9}  {version}", plugin.id, state(plugin), plugin.access)
        })
    })
}
