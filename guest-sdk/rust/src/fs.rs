//! What plugpen adds to `std::fs`, which works as usual wherever the plugin has a grant.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::vec;

use crate::__private::bindings::plugpen::plugin::bulk::{self, ReadError};
use crate::IN_SANDBOX;

/// The most that the host takes at once.
const BATCH_PATHS: usize = 1024;
/// The most that the host reads of one file.
const MAX_FILE_BYTES: u32 = 64 << 20;

/// The plugin's private folder, which outlives calls and updates. It needs `permissions.storage`.
pub fn storage_dir() -> &'static Path {
    Path::new("/.plugpen/storage")
}

/// The plugin's own package, which is always readable.
pub fn package_dir() -> &'static Path {
    Path::new("/.plugpen/package")
}

/// Reads whole files, many in each call to the host, and yields one result for each path in order.
/// The host reads ahead, so a change made while iterating may or may not be seen.
///
/// ```
/// let files = plugpen_sdk::fs::read_files(["Cargo.toml", "src/lib.rs"]).max_bytes(1 << 20);
/// for contents in files {
///     assert!(!contents?.is_empty());
/// }
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn read_files<I>(paths: I) -> ReadFiles<I::IntoIter>
where
    I: IntoIterator<Item: AsRef<Path>>,
{
    ReadFiles {
        paths: paths.into_iter(),
        reading: None,
        answers: vec::IntoIter::default(),
        max_bytes: MAX_FILE_BYTES,
    }
}

/// The iterator that [`read_files`] returns.
#[must_use = "nothing is read until this is iterated"]
pub struct ReadFiles<I> {
    paths: I,
    reading: Option<bulk::Reading>,
    answers: vec::IntoIter<Result<Vec<u8>, ReadError>>,
    max_bytes: u32,
}

impl<I> ReadFiles<I> {
    /// Makes a longer file fail with [`ErrorKind::FileTooLarge`]. The default, and the most that
    /// the host allows, is 64 MiB.
    pub fn max_bytes(mut self, max_bytes: u32) -> Self {
        self.max_bytes = max_bytes.min(MAX_FILE_BYTES);
        self
    }
}

impl<I: Iterator<Item: AsRef<Path>>> Iterator for ReadFiles<I> {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        if !IN_SANDBOX {
            return Some(read_natively(self.paths.next()?.as_ref(), self.max_bytes));
        }
        loop {
            if let Some(answer) = self.answers.next() {
                return Some(answer.map_err(io_error));
            }
            self.answers =
                self.reading.as_ref().map_or(Vec::new(), bulk::Reading::next).into_iter();
            if self.answers.len() == 0 {
                self.reading = None;
                let batch = self.paths.by_ref().take(BATCH_PATHS);
                let paths: Vec<_> =
                    batch.map(|path| path.as_ref().to_string_lossy().into_owned()).collect();
                paths.first()?;
                self.reading = Some(bulk::Reading::new(&paths, self.max_bytes));
            }
        }
    }
}

fn read_natively(path: &Path, max_bytes: u32) -> io::Result<Vec<u8>> {
    let mut contents = Vec::new();
    File::open(path)?.take(u64::from(max_bytes) + 1).read_to_end(&mut contents)?;
    if contents.len() > max_bytes as usize {
        return Err(io_error(ReadError::TooLarge));
    }
    Ok(contents)
}

fn io_error(error: ReadError) -> io::Error {
    io::Error::from(match error {
        ReadError::NotFound => ErrorKind::NotFound,
        ReadError::Denied => ErrorKind::PermissionDenied,
        ReadError::NotAFile => ErrorKind::IsADirectory,
        ReadError::TooLarge => ErrorKind::FileTooLarge,
        ReadError::Other => ErrorKind::Other,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_path_gets_its_own_answer_in_a_native_test() {
        let paths = ["Cargo.toml", "absent", "Cargo.lock"].iter().cycle().take(6);
        let manifest = std::fs::read("Cargo.toml").unwrap();
        let files = read_files(paths).max_bytes(manifest.len() as u32);
        let answers: Vec<_> = files.map(|answer| answer.map_err(|error| error.kind())).collect();
        let expected = [Ok(manifest), Err(ErrorKind::NotFound), Err(ErrorKind::FileTooLarge)];
        assert_eq!(answers.len(), 6);
        assert!(answers.chunks(3).all(|chunk| chunk == expected));
    }
}
