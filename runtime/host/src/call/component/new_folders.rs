//! The folders that a call's arguments ask to have made. They last only if the call succeeds.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use plugpen_manifest::Tool;
use serde_json::{Map, Value};

use crate::call::{Status, Stop};

/// The instance holds one too, so that nothing is removed while a cancelled guest still writes.
#[derive(Default)]
pub(super) struct NewFolders {
    named: Vec<PathBuf>,
    /// The folders above them that had to be made, outermost first.
    parents: Vec<PathBuf>,
    are_kept: AtomicBool,
}

impl NewFolders {
    /// `arguments` have been admitted, and so hold real paths. `None` if they name no new folder.
    pub fn create(tool: &Tool, arguments: &Map<String, Value>) -> Result<Option<Arc<Self>>, Stop> {
        let mut folders = Self::default();
        for name in tool.files.iter().filter(|file| file.new).map(|file| &file.name) {
            let Some(path) = arguments.get(name).and_then(Value::as_str) else { continue };
            folders.add(path.as_ref()).map_err(|error| match error.kind() {
                ErrorKind::AlreadyExists => Stop(
                    Status::Invalid,
                    format!("invalid arguments: `{name}` names {path}, which exists already and was left as it is; name a new folder"),
                ),
                _ => Stop(Status::Failed, format!("cannot create {path}: {error}")),
            })?;
        }
        Ok((!folders.named.is_empty()).then(|| Arc::new(folders)))
    }

    /// Of two calls that name one folder, only the first gets it.
    fn add(&mut self, folder: &Path) -> io::Result<()> {
        let missing: Vec<_> = folder.ancestors().skip(1).take_while(|it| !it.exists()).collect();
        for parent in missing.into_iter().rev() {
            // Another call may have just made it. Any other failure shows below.
            self.parents.extend(fs::create_dir(parent).map(|()| parent.into()));
        }
        fs::create_dir(folder).map(|()| self.named.push(folder.into()))
    }

    pub fn keep(&self) {
        self.are_kept.store(true, SeqCst);
    }
}

impl Drop for NewFolders {
    /// The call has failed already, and its own cause matters more than a failure here.
    fn drop(&mut self) {
        if !*self.are_kept.get_mut() {
            self.named.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
            self.parents.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
        }
    }
}
