use std::path::PathBuf;

use plugpen_author::{Profile, Project};
use plugpen_host::Host;
use plugpen_host::authoring::Built;

use crate::context::{Context, Exit};
use crate::terminal::{note, say};

/// What the commands for authors work on.
#[derive(clap::Args)]
pub struct Folder {
    /// The plugin's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
}

impl Folder {
    pub fn open(&self) -> anyhow::Result<Project> {
        Project::open(&self.dir)
    }
}

pub async fn run(context: &Context, folder: Folder) -> anyhow::Result<Exit> {
    let (host, project) = (context.host()?, folder.open()?);
    let Some(built) = project.build(&host, Profile::Release).await? else {
        let preview = host.preview(&*project.folder.to_string_lossy()).await?;
        return context.print(&preview, |preview| {
            preview.diagnostics.iter().try_for_each(|diagnostic| say!("{diagnostic}"))?;
            say!("{} has no component to build, and can be installed.", preview.metadata.id)
        });
    };
    note_rewritten(&built);
    context.print(&built, |built| {
        built.diagnostics.iter().try_for_each(|diagnostic| say!("{diagnostic}"))?;
        let parts = [
            ("the tools", &built.tools),
            ("hooks on", &built.hooks),
            ("the session sources", &built.session_sources),
            ("the IM adapters", &built.im_adapters),
            ("the media providers", &built.media_providers),
        ];
        let parts = parts.iter().filter(|(_, names)| !names.is_empty());
        let parts: Vec<_> =
            parts.map(|(what, names)| format!("{what}: {}", names.join(", "))).collect();
        say!("Built {} with {}", built.component.display(), parts.join("; and "))
    })
}

/// Brings the component up to date, for a command that goes on to use it.
pub async fn refresh(host: &Host, project: &Project, profile: Profile) -> anyhow::Result<()> {
    project.refresh(host, profile).await?.iter().for_each(note_rewritten);
    Ok(())
}

fn note_rewritten(Built { rewritten, .. }: &Built) {
    if !rewritten.is_empty() {
        note!(
            "note: the manifest differed from the code in {}, and now follows the code; to change a definition, change it there",
            rewritten.join(", ")
        );
    }
}
