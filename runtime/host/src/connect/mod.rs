//! Wires a coding agent to plugpen: a server entry and hooks in its configuration, and plugins'
//! agents and commands as files in its own formats.
//!
//! - `wiring` says what each agent needs, and `patch` adds and removes that through an `editor`.
//! - `exports` writes the files, and `status` and `doctor` say what is wrong.
//!
//! Every change is worked out before any file is written, and is recorded first, so that
//! `disconnect` can undo whatever part of it was made.

mod commands;
mod doctor;
mod editor;
mod exports;
mod json;
mod patch;
mod status;
mod toml;
mod wiring;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

pub use self::doctor::Finding;
use self::patch::Undo;
pub use self::status::ClientStatus;
pub(crate) use self::wiring::is_plugpen;
use self::wiring::{Additions, Launcher};
use crate::error::{Error, IoContext, Result};
use crate::host::Shared;
use crate::package::Digest;
use crate::stored::{self, Version};
use crate::{Client, Host};

/// Claude Code keeps its history of projects in the file of its servers.
const MAX_CONFIG_BYTES: u64 = 64 << 20;

/// `connections/<agent>.json`: what `connect` did.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Connection {
    version: Version,
    #[serde(flatten)]
    launcher: Launcher,
    /// The agent's folder at the time.
    folder: PathBuf,
    configs: BTreeMap<PathBuf, Undo>,
    /// The files that are wholly plugpen's, as they were written.
    files: BTreeMap<PathBuf, Digest>,
    /// The folders that were made for any of them.
    folders: BTreeSet<PathBuf>,
}

/// What [`Host::connect`] or [`Host::disconnect`] did.
#[derive(Debug, Default, Serialize)]
pub struct Changes {
    /// The files that were written or removed.
    pub changed: Vec<PathBuf>,
    /// What the user should know or do.
    pub notes: Vec<String>,
}

/// The new text of each file, or `None` to remove it.
type Writes = BTreeMap<PathBuf, Option<String>>;

impl Host {
    /// Makes `client` start `program`, a `plugpen` binary, as its server and for its hooks.
    pub fn connect(&self, client: Client, program: &Path) -> Result<Changes> {
        let host = &self.0;
        let (launcher, folder) = (host.launcher(program)?, client.folder(host.user_home()?));
        let _lock = host.home.lock()?;
        let mut connection =
            host.connection(client)?.unwrap_or_else(|| Connection::new(&launcher, &folder));
        (connection.launcher, connection.folder) = (launcher, folder);
        let (mut writes, mut notes) = (Writes::new(), Vec::new());
        for additions in self.additions(client, &connection)? {
            connection.add(&additions, &mut writes)?;
        }
        connection.export(self.exports(client, &connection)?, &mut writes, &mut notes);
        let changed = host.commit(client, &mut connection, writes)?;
        Ok(Changes { changed, notes })
    }

    /// Undoes what [`connect`](Self::connect) did, and keeps what the user has changed since.
    pub fn disconnect(&self, client: Client) -> Result<Changes> {
        let host = &self.0;
        let _lock = host.home.lock()?;
        let recorded = host.connection(client)?;
        let is_recorded = recorded.is_some();
        let mut connection = recorded.map_or_else(|| self.unrecorded(client), Ok)?;
        let (mut writes, mut notes) = (Writes::new(), Vec::new());
        for (file, undo) in &connection.configs {
            let Some(content) = read_config(file)? else { continue };
            let restored =
                undo.apply(file, &content).map_err(|problem| stored::damaged(file, problem))?;
            if restored.as_ref() != Some(&content) {
                writes.insert(file.clone(), restored);
            }
        }
        connection.export(BTreeMap::new(), &mut writes, &mut notes);
        if !is_recorded && !writes.is_empty() {
            notes.push(format!(
                "this home did not make the connection, so any agents and commands that it wrote under {} stay",
                connection.folder.display()
            ));
        }
        check_writable(&writes)?;
        let changed = write_all(writes)?;
        connection.remove_empty_folders();
        stored::remove(&host.connection_file(client))?;
        Ok(Changes { changed, notes })
    }

    /// A home can be lost. What it left in the agent's files is still known by its commands.
    fn unrecorded(&self, client: Client) -> Result<Connection> {
        let (launcher, user_home) = (Launcher::default(), self.0.user_home()?);
        let mut connection = Connection::new(&launcher, &client.folder(user_home));
        let files =
            launcher.additions(client, &connection.folder, user_home, &BTreeSet::new()).into_iter();
        connection.configs = files.map(|additions| (additions.file, Undo::default())).collect();
        Ok(connection)
    }

    fn additions(&self, client: Client, connection: &Connection) -> Result<Vec<Additions>> {
        let Connection { launcher, folder, .. } = connection;
        Ok(launcher.additions(client, folder, self.0.user_home()?, &self.0.variables_read()?))
    }
}

impl Shared {
    fn user_home(&self) -> Result<&Path> {
        let missing = || {
            Error::Invalid(
                "you have no home folder, so no agent's files can be found; set HOME".into(),
            )
        };
        self.user_home.as_deref().ok_or_else(missing)
    }

    fn launcher(&self, program: &Path) -> Result<Launcher> {
        let text = |path: &Path| {
            let text =
                path.to_str().filter(|text| path.is_absolute() && !text.contains(char::is_control));
            text.map(str::to_owned).ok_or_else(|| {
                Error::Invalid(format!(
                    "{} cannot be written into a configuration; move it to a path of plain UTF-8",
                    path.display()
                ))
            })
        };
        let default_home = self.user_home()?.join(".plugpen").canonicalize().ok();
        let home = Some(self.home.root()).filter(|home| default_home.as_deref() != Some(home));
        let program = text(program)?;
        if !is_plugpen(&program) {
            return Err(Error::Invalid(format!(
                "{program} must have a name that starts with \"plugpen\", by which its entries are found again; rename it"
            )));
        }
        Ok(Launcher { program, home: home.map(text).transpose()? })
    }

    pub(crate) fn connection_file(&self, client: Client) -> PathBuf {
        self.home.connections().join(format!("{client}.json"))
    }

    fn connection(&self, client: Client) -> Result<Option<Connection>> {
        stored::read(&self.connection_file(client))
    }

    fn commit(
        &self,
        client: Client,
        connection: &mut Connection,
        writes: Writes,
    ) -> Result<Vec<PathBuf>> {
        check_writable(&writes)?;
        let added = writes.iter().filter(|(_, content)| content.is_some());
        let missing = added
            .flat_map(|(file, _)| file.ancestors().skip(1).take_while(|folder| !folder.exists()));
        connection.folders.extend(missing.map(Path::to_owned));
        if self.connection(client)?.as_ref() != Some(connection) {
            stored::write(&self.connection_file(client), connection)?;
        }
        let changed = write_all(writes)?;
        connection.remove_empty_folders();
        Ok(changed)
    }
}

impl Connection {
    fn new(launcher: &Launcher, folder: &Path) -> Self {
        let (configs, files, folders) = Default::default();
        let mut connection = Self {
            version: Version,
            launcher: launcher.clone(),
            folder: folder.into(),
            configs,
            files,
            folders,
        };
        connection.adopt_module();
        connection
    }

    /// A file that has it all is left alone, since Codex ties its trust in a hook to its place.
    fn add(&mut self, additions: &Additions, writes: &mut Writes) -> Result<()> {
        let file = &additions.file;
        let damaged = |problem| stored::damaged(file, problem);
        let added = match read_config(file)? {
            None => additions.add(None),
            Some(content) if additions.are_in(&content).map_err(damaged)? => {
                self.configs.entry(file.clone()).or_default();
                return Ok(());
            }
            Some(content) => additions.renew(&content, self.configs.get(file)),
        };
        let (text, undo) = added.map_err(damaged)?;
        self.configs.insert(file.clone(), undo);
        writes.insert(file.clone(), Some(text));
        Ok(())
    }

    fn remove_empty_folders(&self) {
        // One that holds anything stays.
        self.folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

/// Exactly as it is stored. `None` if there is no such file.
fn read_config(file: &Path) -> Result<Option<String>> {
    check_config(file)?;
    let bytes = match fs::read(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.doing("read", file)?,
    };
    String::from_utf8(bytes).map(Some).map_err(|_| stored::damaged(file, "it is not UTF-8"))
}

/// Refuses an agent's file that could not be read quickly.
pub(crate) fn check_config(file: &Path) -> Result<()> {
    if file.metadata().is_ok_and(|found| !found.is_file() || found.len() > MAX_CONFIG_BYTES) {
        let problem = format!("it is not a regular file of at most {} MiB", MAX_CONFIG_BYTES >> 20);
        return Err(stored::damaged(file, problem));
    }
    Ok(())
}

fn check_writable(writes: &Writes) -> Result<()> {
    let is_read_only =
        |file: &&PathBuf| file.metadata().is_ok_and(|found| found.permissions().readonly());
    if let Some(file) = writes.keys().find(is_read_only) {
        return Err(stored::damaged(file, "it is read-only"));
    }
    Ok(())
}

fn write_all(writes: Writes) -> Result<Vec<PathBuf>> {
    for (file, content) in &writes {
        match content {
            Some(content) => stored::replace_users_file(file, content.as_bytes())?,
            None => stored::remove(file)?,
        }
    }
    Ok(writes.into_keys().collect())
}
