//! Which session a server is in. MCP carries no session id, but an agent gives one to each hook,
//! which leaves it in the home under the name of the agent's process.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Host;
use crate::error::{Error, Result};
use crate::home::{self, Home};
use crate::stored::{self, Version, Watched};

const MAX_SESSION_BYTES: usize = 256;
/// What an agent puts between itself and a command.
const SHELLS: [&str; 8] = ["sh", "ash", "bash", "dash", "zsh", "ksh", "fish", "nu"];

pub(crate) struct Session {
    own: Arc<str>,
    /// What the agent last gave to a hook, which comes first.
    noted: Option<Watched<Option<Arc<str>>>>,
}

#[derive(Default, Serialize, Deserialize)]
struct Note {
    version: Version,
    session: Option<Arc<str>>,
}

impl Session {
    pub fn new(given: Option<String>, follows_agent: bool, home: &Home) -> Result<Self> {
        let noted = (follows_agent && given.is_none()).then(|| Watched::new(note_path(home)));
        let own = given.unwrap_or_else(|| hex::encode(home::random::<8>()));
        if !(1..=MAX_SESSION_BYTES).contains(&own.len()) {
            return Err(Error::Invalid(format!(
                "a session id must have 1 to {MAX_SESSION_BYTES} bytes"
            )));
        }
        Ok(Self { own: own.into(), noted })
    }

    pub fn id(&self) -> Arc<str> {
        // The next hook replaces a damaged note.
        let noted =
            self.noted.as_ref().and_then(|file| file.get(|note: Note, _| note.session).ok());
        noted.and_then(|noted| (*noted).clone()).unwrap_or_else(|| self.own.clone())
    }
}

impl Host {
    /// Tells the servers of the agent that started this process that they are in this host's session.
    pub fn note_session(&self) -> Result<()> {
        let (path, session) = (note_path(&self.0.home), Some(self.0.session.id()));
        match stored::read::<Note>(&path) {
            Ok(Some(note)) if note.session == session => return Ok(()),
            Ok(None) => remove_ended(&self.0.home.sessions()),
            _ => {}
        }
        stored::write_unsynced(&path, &Note { version: Version, session })
    }
}

fn note_path(home: &Home) -> PathBuf {
    let parent = std::os::unix::process::parent_id();
    let mut ancestors =
        std::iter::successors(Process::of(parent), |process| Process::of(process.parent));
    let agent = ancestors.find(|process| !process.is_shell);
    let (id, started) = agent.map_or((parent, 0), |agent| (agent.id, agent.started));
    home.sessions().join(format!("{id}-{started}.json"))
}

fn remove_ended(notes: &Path) {
    for note in fs::read_dir(notes).into_iter().flatten().flatten() {
        let id =
            note.file_name().to_string_lossy().split('-').next().and_then(|id| id.parse().ok());
        let process = id.and_then(rustix::process::Pid::from_raw);
        if process.is_some_and(|id| {
            rustix::process::test_kill_process(id) == Err(rustix::io::Errno::SRCH)
        }) {
            // One that stays costs only its few bytes.
            fs::remove_file(note.path()).ok();
        }
    }
}

struct Process {
    id: u32,
    parent: u32,
    /// Tells it from an earlier process with the same id.
    started: u64,
    is_shell: bool,
}

impl Process {
    /// `None` where there is no `/proc`.
    fn of(id: u32) -> Option<Self> {
        // One read is enough, and this is on the path of every hook.
        let mut bytes = [0; 1024];
        let length = fs::File::open(format!("/proc/{id}/stat")).ok()?.read(&mut bytes).ok()?;
        let status = String::from_utf8_lossy(&bytes[..length]);
        let (name, fields) = status.split_once('(')?.1.rsplit_once(") ")?;
        let field = |number: usize| fields.split(' ').nth(number - 3);
        let (parent, started) = (field(4)?.parse().ok()?, field(22)?.parse().ok()?);
        Some(Self { id, parent, started, is_shell: SHELLS.contains(&name) })
    }
}
