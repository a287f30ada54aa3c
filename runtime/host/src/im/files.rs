//! The attachments of one session's chats, named by their content.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::error::{Error, IoContext, Result};
use crate::home::Home;
use crate::package::Digest;
use crate::stored;

/// As much as one message may bring.
pub(super) const MAX_FILE_BYTES: usize = 32 << 20;
const MAX_FILES: usize = 5000;
const MAX_BYTES: u64 = 2 << 30;
const MAX_EXTENSION_BYTES: usize = 8;

pub(super) struct Folder(pub PathBuf);

impl Folder {
    pub fn of(home: &Home, session: &str) -> Self {
        Self(home.im().join("files").join(&Digest::of(session.as_bytes()).as_str()[..16]))
    }

    /// Returns its id. Of `name` that has only a plain extension, by which agents tell its kind.
    pub fn save(&self, name: &str, bytes: &[u8]) -> Result<String> {
        let extension = Path::new(name).extension().and_then(|it| it.to_str()).filter(|it| {
            (1..=MAX_EXTENSION_BYTES).contains(&it.len())
                && it.bytes().all(|byte| byte.is_ascii_alphanumeric())
        });
        let extension = extension.unwrap_or("bin").to_ascii_lowercase();
        let id = format!("{}.{extension}", &Digest::of(bytes).as_str()[..32]);
        stored::write_bytes(&self.0.join(&id), bytes).map(|()| id)
    }

    /// Makes the names of saved files outlast a power cut, and removes the oldest past the limits.
    pub fn settle(&self) -> Result<()> {
        stored::keep_newest(&self.0, MAX_FILES, MAX_BYTES);
        std::fs::File::open(&self.0).and_then(|folder| folder.sync_all()).doing("write", &self.0)
    }

    pub fn keep_only(&self, ids: &HashSet<String>) -> Result<()> {
        let files = std::fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut others = files.filter(|file| !ids.contains(&*file.file_name().to_string_lossy()));
        others.try_for_each(|file| stored::remove(&file.path()))
    }

    pub fn read(&self, id: &str) -> Result<Vec<u8>> {
        let is_name = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'.');
        let path =
            Some(self.0.join(id)).filter(|path| is_name && path.is_file()).ok_or_else(|| {
                let id = plugpen_manifest::text::head(id, 100);
                Error::NotFound(format!("this session has no file with the file_id {id:?}"))
            })?;
        std::fs::read(&path).doing("read", &path)
    }
}
