//! The attachments of one session's chats, named by their content.

use std::collections::HashSet;
use std::fs::{File, Metadata};
use std::io::Read;
use std::path::PathBuf;

use crate::error::{Error, IoContext, Result};
use crate::home::Home;
use crate::package::Digest;
use crate::stored;

/// As much as one message may bring.
pub(super) const MAX_FILE_BYTES: usize = 32 << 20;
const MAX_FILES: usize = 5000;
const MAX_BYTES: u64 = 2 << 30;

pub(super) struct Folder(pub PathBuf);

impl Folder {
    pub fn of(home: &Home, session: &str) -> Self {
        Self(home.im().join("files").join(Digest::of(session.as_bytes()).short()))
    }

    /// Returns its id. Of `name` that has only a plain extension, by which agents tell its kind.
    pub fn save(&self, name: &str, bytes: &[u8]) -> Result<String> {
        let extension = stored::plain_extension(name);
        let id = format!("{}.{extension}", &Digest::of(bytes).as_str()[..32]);
        stored::write_bytes(&self.0.join(&id), bytes).map(|()| id)
    }

    /// Makes the names of saved files outlast a power cut, and removes the oldest past the limits.
    pub fn settle(&self) -> Result<()> {
        stored::keep_newest(&self.0, MAX_FILES, MAX_BYTES);
        File::open(&self.0).and_then(|folder| folder.sync_all()).doing("write", &self.0)
    }

    pub fn keep_only(&self, ids: &HashSet<String>) -> Result<()> {
        let files = std::fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut others = files.filter(|file| !ids.contains(&*file.file_name().to_string_lossy()));
        others.try_for_each(|file| stored::remove(&file.path()))
    }
}

/// An attachment of the session's chats, or what one of its media jobs made.
pub(crate) fn open_file(home: &Home, session: &str, id: &str) -> Result<(File, Metadata)> {
    let is_name = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'.');
    let paths = [Folder::of(home, session).0, home.artifacts(session)].map(|it| it.join(id));
    let path = paths.iter().find(|path| is_name && path.is_file()).ok_or_else(|| {
        let id = plugpen_manifest::text::head(id, 100);
        Error::NotFound(format!("this session has no file with the file_id {id:?}"))
    })?;
    stored::open_regular(path)
}

/// At most a byte over the limit for an attachment.
pub(super) fn read_attachment((file, _): (File, Metadata)) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let reading = file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes);
    reading.doing("read", "an attachment".as_ref()).map(|_| bytes)
}
