use plugpen_host::PrerequisiteInfo;
use serde_json::json;

use crate::context::{Context, Exit};
use crate::terminal::{self, note, say};

#[derive(clap::Args)]
pub struct Prerequisites {
    /// The plugin's name
    id: String,
    /// Have the plugin's own code download and install this one
    #[arg(long, value_name = "ITEM")]
    install: Option<String>,
    /// Do not ask first
    #[arg(long, requires = "install")]
    yes: bool,
}

impl Prerequisites {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let (host, id) = (context.host()?, &self.id);
        let Some(item) = &self.install else {
            return context.print(&host.prerequisites(id)?, |all| match all.is_empty() {
                true => say!("{id} names no prerequisites."),
                false => all.iter().try_for_each(|item| show(id, item)),
            });
        };
        let question = format!("Let {id}, which has full access, download and install {item}?");
        if !self.yes
            && tokio::task::spawn_blocking(move || terminal::confirm(&question)).await??
                != Some(true)
        {
            note!(
                "Nothing was changed. To let {id} install {item} with all of your rights, add --yes."
            );
            return Ok(Exit::ConsentNeeded);
        }
        let path = host.install_prerequisite(id, item).await?;
        context.print(&json!({"id": item, "path": path}), |_| {
            say!("Installed {item} at {}.", path.display())
        })
    }
}

fn show(plugin: &str, item: &PrerequisiteInfo) -> std::io::Result<()> {
    let PrerequisiteInfo { id, required, version, .. } = item;
    let state = match (item.present, &item.setting) {
        (Some(true), _) => "present".into(),
        _ if item.installable => {
            format!("missing; run `plugpen prerequisites {plugin} --install {id}`")
        }
        (_, Some(key)) => format!("missing; run `plugpen settings {plugin} set {key} VALUE`"),
        (_, None) => "see the plugin's own instructions".into(),
    };
    let version = version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
    say!("{id}{version} ({}): {state}", if *required { "required" } else { "optional" })
}
