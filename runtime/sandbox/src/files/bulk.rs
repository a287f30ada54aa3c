//! `plugpen:plugin/bulk`: whole files, many at a time.

use std::io::Read;
use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use super::{Error, Files, WasiFiles};
use crate::linker::bindings::plugpen::plugin::bulk::{self, ReadError};

const MAX_FILE_BYTES: u32 = 64 << 20;
/// An answer ends once it holds this much, so that it fits in the processor's cache.
const BATCH_BYTES: usize = 1 << 20;
/// An answer cannot be interrupted, so it also ends after this many files.
const BATCH_FILES: usize = 1024;
/// Fewer files than this do not repay starting a thread.
const FILES_FOR_A_THREAD: usize = 48;

/// Nearly all of the time goes to system calls, which run side by side well on a few cores.
static MAX_THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(4));

type Answer = Result<Vec<u8>, ReadError>;

/// Files are claimed in order and each claimed one is answered, so the answers have no gaps.
struct Batch<'a> {
    paths: &'a [String],
    max_bytes: u64,
    claimed: AtomicUsize,
    bytes: AtomicUsize,
}

impl bulk::Host for WasiFiles<'_> {
    async fn read_files(
        &mut self,
        paths: Vec<String>,
        max_bytes: u32,
    ) -> wasmtime::Result<Vec<Answer>> {
        self.files.lane.leave_event_loop().await;
        let (paths, max_bytes) =
            (&paths[..paths.len().min(BATCH_FILES)], max_bytes.min(MAX_FILE_BYTES).into());
        let batch =
            &Batch { paths, max_bytes, claimed: AtomicUsize::new(0), bytes: AtomicUsize::new(0) };
        // Only the call's own state knows of the files that it is still writing.
        let threads = if self.files.unfinished.is_empty() {
            MAX_THREADS.min(paths.len() / FILES_FOR_A_THREAD)
        } else {
            1
        };
        let mut answers = thread::scope(|scope| {
            let helpers: Vec<_> = (1..threads)
                .flat_map(|_| {
                    let mut files = self.files.for_helper();
                    thread::Builder::new().spawn_scoped(scope, move || batch.work(&mut files))
                })
                .collect();
            let mut answers = batch.work(self.files);
            for helper in helpers {
                answers.extend(
                    helper.join().map_err(|_| wasmtime::format_err!("a bulk read failed"))?,
                );
            }
            wasmtime::error::Ok(answers)
        })?;
        answers.sort_by_key(|(index, _)| *index);
        Ok(answers.into_iter().map(|(_, answer)| answer).collect())
    }
}

impl Batch<'_> {
    fn work(&self, files: &mut Files) -> Vec<(usize, Answer)> {
        let mut answers = Vec::with_capacity(self.paths.len());
        while self.bytes.load(Relaxed) < BATCH_BYTES {
            let index = self.claimed.fetch_add(1, Relaxed);
            let Some(path) = self.paths.get(index) else { break };
            let answer = files.read_whole(path, self.max_bytes).map_err(|error| match error {
                Error::Code(ErrorCode::NoEntry | ErrorCode::NotDirectory) => ReadError::NotFound,
                Error::Code(ErrorCode::Access | ErrorCode::NotPermitted) => ReadError::Denied,
                Error::Code(ErrorCode::IsDirectory) => ReadError::NotAFile,
                Error::Code(ErrorCode::FileTooLarge) => ReadError::TooLarge,
                Error::Code(_) => ReadError::Other,
                Error::Fatal(failure) => {
                    files.journal.fail(failure);
                    ReadError::Other
                }
            });
            self.bytes.fetch_add(answer.as_ref().map_or(0, Vec::len), Relaxed);
            answers.push((index, answer));
        }
        answers
    }
}

impl Files {
    /// The same view, for another thread to read through.
    fn for_helper(&self) -> Self {
        let mut files = Self::new(
            self.capabilities.clone(),
            self.arguments.clone(),
            self.journal.clone(),
            self.lane.clone(),
        );
        files.link_targets.clone_from(&self.link_targets);
        files
    }

    fn read_whole(&mut self, path: &str, max_bytes: u64) -> super::Result<Vec<u8>> {
        let workspace = self.capabilities.files.workspace().to_owned();
        let path = self.join(&workspace, path)?;
        let (file, metadata) = self.open_to_read(path, true)?.0.ok_or(ErrorCode::IsDirectory)?;
        if metadata.len() > max_bytes {
            return Err(ErrorCode::FileTooLarge.into());
        }
        // Stopping at the length that it had when opened saves the read that finds the end.
        let mut contents = Vec::with_capacity(metadata.len() as usize);
        file.take(metadata.len()).read_to_end(&mut contents)?;
        Ok(contents)
    }
}
