//! Where the user and a trusted project keep skills, and which of those places an agent reads itself.

use std::path::{Path, PathBuf};

use plugpen_manifest::Dialect;

use super::SkillSource;
use crate::Client::{self, Claude, Codex, Gemini, Kiki, Kimi, OpenCode};
use crate::host::Shared;

const SKILLS: &str = "skills";

/// In the user's home or a project, with the agents that read each. The first one wins a name.
const PLACES: [(&str, &[Client]); 9] = [
    (".kimi-code", &[Kimi]),
    (".kiki", &[Kiki]),
    (".kimi", &[]),
    (".claude", &[Claude, OpenCode]),
    (".codex", &[Codex]),
    (".gemini", &[Gemini]),
    (".opencode", &[OpenCode]),
    (".config/agents", &[]),
    (".agents", &[Kimi, Kiki, Codex, Gemini, OpenCode]),
];

pub(super) struct Folder {
    pub path: PathBuf,
    /// No link is followed out of this.
    pub boundary: PathBuf,
    pub source: SkillSource,
    pub dialect: Dialect,
    /// The client reads it too.
    pub is_clients: bool,
}

/// Those that exist, from the highest priority to the lowest.
pub(super) fn folders(
    host: &Shared,
    client: Option<Client>,
    project: Option<&Path>,
) -> Vec<Folder> {
    let mut users = vec![(host.home.root().to_owned(), &[][..])];
    if let Some(home) = &host.user_home {
        for (name, readers) in PLACES {
            // An agent's own folder may have been moved, or be elsewhere than in a project.
            let owner = readers.first().filter(|_| name != ".agents");
            users.extend(owner.map(|owner| (owner.folder(home), readers)));
            if matches!(owner, None | Some(OpenCode)) {
                users.push((home.join(name), readers));
            }
        }
    }
    let in_project = |root: &Path| {
        let places = PLACES.map(|(name, readers)| (root.join(name), readers));
        existing(places.into(), SkillSource::Project, root, client)
    };
    let mut folders = project.map(in_project).unwrap_or_default();
    // Users link their skills to wherever they keep them.
    folders.extend(existing(users, SkillSource::User, Path::new("/"), client));
    folders
}

fn existing(
    places: Vec<(PathBuf, &[Client])>,
    source: SkillSource,
    boundary: &Path,
    client: Option<Client>,
) -> Vec<Folder> {
    let folders = places.into_iter().filter_map(|(place, readers)| {
        Some(Folder {
            path: Some(place.join(SKILLS)).filter(|path| path.is_dir())?,
            boundary: boundary.to_owned(),
            source,
            dialect: if readers.contains(&Claude) { Dialect::ClaudeCode } else { Dialect::Kimi },
            is_clients: client.is_some_and(|client| readers.contains(&client)),
        })
    });
    let mut folders: Vec<_> = folders.collect();
    // One skill is often linked into several folders, and the client must not get it twice.
    folders.sort_by_key(|folder| !folder.is_clients);
    folders
}
