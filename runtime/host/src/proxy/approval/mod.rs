//! Holds a server whose tools are not those that its user approved.
//!
//! The first list after consent is approved, and after that only the user adds to it. A definition
//! stays approved while its tool is away, so a tool cannot come back as something else. Only
//! approved lists reach `memory`, which is all that is ever served.

mod accept;
mod definition;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use plugpen_manifest::{Launch, McpServer, Transport};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::accept::{ApprovedTools, ToolChange};
use self::definition::Definition;
pub(super) use self::definition::seal;
pub use self::definition::{FieldDifference, ToolDifference};
use super::server::short_digest;
use super::tools::List;
use crate::audit::Witness;
use crate::error::{Error, IoContext, Result};
use crate::package::Digest;
use crate::stored::{self, Version, Watched};

/// For one server: its versions' approvals, and the workspaces in which a change waits.
const MAX_FILES: usize = 64;
/// Programs that run what they download, so that an update of the plugin says nothing of it.
const FETCHERS: [&str; 7] = ["npx", "pnpx", "bunx", "uvx", "pipx", "docker", "podman"];
const SCRIPT_ENDINGS: [&str; 6] = [".js", ".mjs", ".cjs", ".ts", ".py", ".sh"];

/// The format of both files.
#[derive(Serialize, Deserialize)]
struct Stored<T = Value> {
    version: Version,
    tools: Vec<Definition<T>>,
}

/// `None` if there is no file.
type Seals = Option<HashSet<Digest>>;

pub(super) struct Approval {
    /// Losing it would approve whatever comes next.
    approved: PathBuf,
    /// The latest list, while that is not approved. It is found again when lost.
    offered: PathBuf,
    place: String,
    watched: [Watched<Seals>; 2],
}

/// What the files say at one moment.
#[derive(Default)]
pub(super) struct Standing {
    pub approved: Arc<Seals>,
    pub hold: Option<Hold>,
}

/// Why a server's calls are refused.
#[derive(Clone)]
pub(super) enum Hold {
    /// This many tools are new or different.
    Changed(usize),
    /// With the file and the cause.
    Damaged(String),
}

impl Standing {
    pub fn approves(&self, list: &List) -> bool {
        let has_all = |seals: &HashSet<_>| list.tools.iter().all(|tool| seals.contains(&tool.seal));
        self.approved.as_ref().as_ref().is_some_and(has_all)
    }
}

impl Approval {
    /// `None` for Python tools, which have no server of their own, and which users edit.
    ///
    /// `data` is the plugin's folder, and `cache` the server's. `workspace` is given if it runs there.
    pub fn new(
        spec: &McpServer,
        (data, cache): (&Path, &Path),
        digest: &Digest,
        workspace: Option<&Path>,
    ) -> Option<Self> {
        // An approval lasts until the user agrees to other code, or to another origin.
        let (basis, place) = match &spec.transport {
            Transport::Python(_) => return None,
            Transport::Http(remote) | Transport::Sse(remote) => {
                (json!(remote.origin), remote.url.as_bytes())
            }
            Transport::Stdio(launch) => (
                json!([launch.command, launch.args, (!is_fetched(launch)).then_some(digest)]),
                workspace.unwrap_or("".as_ref()).as_os_str().as_encoded_bytes(),
            ),
        };
        let (basis, place) = (short_digest(basis.to_string()), short_digest(place));
        let approved = data.join(format!("approved/{}/{basis}.json", short_digest(&spec.name)));
        let offered = cache.join(format!("offered/{basis}-{place}.json"));
        let watched = [&approved, &offered].map(|path| Watched::new(path.clone()));
        Some(Self { approved, offered, place, watched })
    }

    /// Costs two `stat`s while nothing changes.
    pub fn standing(&self) -> Standing {
        let [approved, offered] = self.watched.each_ref().map(|file| {
            file.get(|stored: Present, _| {
                stored.0.map(|stored| stored.tools.into_iter().map(|tool| tool.seal).collect())
            })
        });
        let approved = match approved {
            Ok(approved) => approved,
            Err(error) => {
                return Standing { hold: Some(Hold::Damaged(cause(&error))), ..Default::default() };
            }
        };
        let unapproved = match (&*approved, &*offered.unwrap_or_default()) {
            (Some(approved), Some(offered)) => offered.difference(approved).count(),
            (None, Some(offered)) => offered.len(),
            (_, None) => 0,
        };
        Standing { approved, hold: (unapproved > 0).then_some(Hold::Changed(unapproved)) }
    }

    /// Whether `list`, which was made of `listed`, may be served. If not, it waits for the user.
    pub fn judge(&self, list: &List, listed: &[Value], witness: &Witness) -> Result<bool> {
        let definitions = || Definition::all(listed, list, &self.place);
        let is_first = |standing: Standing| standing.approved.is_none() && standing.hold.is_none();
        if is_first(self.standing()) {
            let _lock = witness.home.lock()?;
            if is_first(self.standing()) {
                save(&self.approved, definitions())?;
            }
        }
        if self.standing().approves(list) {
            return stored::remove(&self.offered).map(|()| true);
        }
        let offered = definitions();
        if load(&self.offered).ok().flatten().is_none_or(|known| sum(&known) != sum(&offered)) {
            let change = sum(&offered);
            save(&self.offered, offered)?;
            // A model may read the log, so it has none of the server's words.
            let cause = format!("it is held, since its tools are not those approved: {change}");
            witness.record(crate::Status::Refused, cause)?;
        }
        Ok(false)
    }

    /// One for each name: the latest of this place, or else of any. `None` before the first list.
    fn definitions(&self) -> Result<Option<Vec<Definition>>> {
        Ok(load(&self.approved)?.map(|mut all| {
            all.sort_by_key(|definition| definition.place == self.place);
            let by_name = all.into_iter().map(|it| (it.name().to_owned(), it));
            BTreeMap::from_iter(by_name).into_values().collect()
        }))
    }

    /// The approved tools, for a held server of which no list is remembered.
    pub fn list(&self, spec: &McpServer) -> Option<List> {
        Some(vet(spec, &self.definitions().ok()??))
    }
}

/// A file that says `null` is damaged, and not missing.
#[derive(Default, Deserialize)]
#[serde(from = "Stored<IgnoredAny>")]
struct Present(Option<Stored<IgnoredAny>>);

impl From<Stored<IgnoredAny>> for Present {
    fn from(stored: Stored<IgnoredAny>) -> Self {
        Self(Some(stored))
    }
}

fn is_fetched(Launch { command, args, .. }: &Launch) -> bool {
    let is_packaged = |word: &String| {
        word.contains("PLUGIN_ROOT")
            || word.starts_with('.')
            || SCRIPT_ENDINGS.iter().any(|ending| word.ends_with(ending))
    };
    FETCHERS.contains(&command.as_str()) && !args.iter().any(is_packaged)
}

/// Without the usual advice to move the file away, which would approve unseen tools.
fn cause(error: &Error) -> String {
    let words = error.to_string();
    words.rsplit_once("; it was left as it is").map_or(&*words, |(cause, _)| cause).to_owned()
}

fn load(path: &Path) -> Result<Option<Vec<Definition>>> {
    Ok(stored::read::<Stored>(path)?.map(|stored| stored.tools))
}

fn save(path: &Path, tools: Vec<Definition>) -> Result<()> {
    if let Some(folder) = path.parent().filter(|_| !path.exists()) {
        stored::make_room(folder, MAX_FILES);
    }
    // Not indented, which would let a deep schema fill the disk.
    let json = serde_json::to_vec(&Stored { version: Version, tools }).doing("write", path)?;
    stored::write_bytes(path, &json)
}

/// Names a list, in whatever order it came.
fn sum(definitions: &[Definition]) -> Digest {
    let mut seals: Vec<_> = definitions.iter().map(|it| it.seal.as_str()).collect();
    seals.sort_unstable();
    Digest::of(seals.concat().as_bytes())
}

fn vet(spec: &McpServer, definitions: &[Definition]) -> List {
    let listed: Vec<_> = definitions.iter().map(|it| it.tool.clone()).collect();
    List::vet(spec, &listed, sum(definitions))
}
