//! `plugpen:plugin/bulk`: whole files, many at a time.
//!
//! Helper threads read ahead while the guest works on what it has. They end when there is nothing
//! to claim, so a guest that stops asking holds no thread.

use std::io;
use std::sync::{Arc, LazyLock};
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;
use rustix::buffer::spare_capacity;
use rustix::io::{pread, retry_on_intr};
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use super::locate::MAX_PATH_BYTES;
use super::{Error, Files, WasiFiles};
use crate::Failure;
use crate::linker::bindings::plugpen::plugin::bulk::{self, ReadError};

const MAX_FILE_BYTES: u32 = 64 << 20;
/// A batch cannot be interrupted, and at worst it is all of these.
const MAX_PATHS: usize = 1024;
/// Each holds up to a few MiB of the host's memory.
const MAX_READINGS: usize = 8;
/// A batch ends once it holds this much, so that it stays in the processor's cache.
const BATCH_BYTES: usize = 128 << 10;
/// How far the helpers get ahead. They leave any larger file until the guest asks for it.
const AHEAD_BYTES: usize = 1 << 20;
/// Fewer files than this do not repay starting a thread.
const FILES_FOR_A_THREAD: usize = 48;

/// Nearly all of the time goes to system calls, which run side by side well on a few cores.
static MAX_THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(4));

type Answer = Result<Vec<u8>, ReadError>;

/// What a guest's `reading` stands for.
pub struct Reading {
    job: Arc<Job>,
    max_bytes: usize,
    /// How many answers the guest has had.
    answered: usize,
    helpers: Vec<JoinHandle<()>>,
    _counted: Arc<()>,
}

struct Job {
    paths: Vec<String>,
    queue: Mutex<Queue>,
}

struct Queue {
    /// By path. Paths are claimed in order, and each that is claimed gets its answer.
    answers: Vec<Option<Answer>>,
    claimed: usize,
    waiting_bytes: usize,
}

impl bulk::Host for WasiFiles<'_> {}

impl bulk::HostReading for WasiFiles<'_> {
    fn new(
        &mut self,
        mut paths: Vec<String>,
        max_bytes: u32,
    ) -> wasmtime::Result<Resource<Reading>> {
        if paths.len() > MAX_PATHS || Arc::strong_count(&self.files.readings) > MAX_READINGS {
            let limit = format!("{MAX_READINGS} bulk reads at once, of {MAX_PATHS} paths each");
            return Err(Failure::FixedLimit(limit).into());
        }
        // An empty path fails too, and costs no memory meanwhile.
        paths
            .iter_mut()
            .filter(|path| path.len() > MAX_PATH_BYTES)
            .for_each(|path| *path = String::new());
        let queue = Queue { answers: vec![None; paths.len()], claimed: 0, waiting_bytes: 0 };
        Ok(self.table.push(Reading {
            job: Arc::new(Job { paths, queue: Mutex::new(queue) }),
            max_bytes: max_bytes.min(MAX_FILE_BYTES) as usize,
            answered: 0,
            helpers: Vec::new(),
            _counted: self.files.readings.clone(),
        })?)
    }

    async fn next(&mut self, reading: Resource<Reading>) -> wasmtime::Result<Vec<Answer>> {
        self.files.lane.leave_event_loop().await;
        self.table.get_mut(&reading)?.next_batch(self.files)
    }

    fn drop(&mut self, reading: Resource<Reading>) -> wasmtime::Result<()> {
        let mut reading = self.table.delete(reading)?;
        if reading.answered == reading.job.paths.len() {
            return Ok(());
        }
        reading.job.queue.lock().claimed = reading.job.paths.len();
        // Otherwise a guest could start threads faster than they end.
        reading.join()
    }
}

impl Reading {
    fn next_batch(&mut self, files: &mut Files) -> wasmtime::Result<Vec<Answer>> {
        // Only the call's own state knows of the files that it is still writing.
        if files.unfinished.is_empty() && self.helpers.iter().all(JoinHandle::is_finished) {
            self.join()?;
            self.start_helpers(files);
        }
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES && self.answered < self.job.paths.len() {
            let Some(mut answer) = self.job.take(self.answered) else {
                if !self.job.read_one(files, self.ahead_limit()) {
                    // A helper has the next file, and by the guest's next request it will be done.
                    if !batch.is_empty() {
                        break;
                    }
                    self.join()?;
                }
                continue;
            };
            if answer == Err(ReadError::TooLarge) && self.max_bytes > self.ahead_limit() {
                answer = files.answer(&self.job.paths[self.answered], self.max_bytes);
            }
            self.answered += 1;
            bytes += length(&answer);
            batch.push(answer);
        }
        Ok(batch)
    }

    fn ahead_limit(&self) -> usize {
        self.max_bytes.min(AHEAD_BYTES)
    }

    fn start_helpers(&mut self, files: &Files) {
        let unclaimed = self.job.paths.len() - self.job.queue.lock().claimed;
        for _ in 1..MAX_THREADS.min(unclaimed / FILES_FOR_A_THREAD) {
            let (job, mut files, limit) =
                (self.job.clone(), files.for_helper(), self.ahead_limit());
            let helper =
                thread::Builder::new().spawn(move || while job.read_one(&mut files, limit) {});
            self.helpers.extend(helper);
        }
    }

    fn join(&mut self) -> wasmtime::Result<()> {
        let joined = self.helpers.drain(..).try_for_each(JoinHandle::join);
        joined.map_err(|_| wasmtime::format_err!("a bulk read failed"))
    }
}

impl Job {
    /// Answers the first path that nobody has claimed, unless enough is waiting already.
    fn read_one(&self, files: &mut Files, max_bytes: usize) -> bool {
        let mut queue = self.queue.lock();
        let index = queue.claimed;
        if index == self.paths.len() || queue.waiting_bytes >= AHEAD_BYTES {
            return false;
        }
        queue.claimed += 1;
        drop(queue);
        let answer = files.answer(&self.paths[index], max_bytes);
        let mut queue = self.queue.lock();
        queue.waiting_bytes += length(&answer);
        queue.answers[index] = Some(answer);
        true
    }

    fn take(&self, index: usize) -> Option<Answer> {
        let mut queue = self.queue.lock();
        let answer = queue.answers[index].take()?;
        queue.waiting_bytes -= length(&answer);
        Some(answer)
    }
}

fn length(answer: &Answer) -> usize {
    answer.as_ref().map_or(0, Vec::len)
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

    fn answer(&mut self, path: &str, max_bytes: usize) -> Answer {
        self.read_whole(path, max_bytes as u64).map_err(|error| match error {
            Error::Code(ErrorCode::NoEntry | ErrorCode::NotDirectory) => ReadError::NotFound,
            Error::Code(ErrorCode::Access | ErrorCode::NotPermitted) => ReadError::Denied,
            Error::Code(ErrorCode::IsDirectory) => ReadError::NotAFile,
            Error::Code(ErrorCode::FileTooLarge) => ReadError::TooLarge,
            Error::Code(_) => ReadError::Other,
            Error::Fatal(failure) => {
                self.journal.fail(failure);
                ReadError::Other
            }
        })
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
        // With its own offset, a read takes no lock on the file's.
        while let offset = contents.len() as u64
            && offset < metadata.len()
            && retry_on_intr(|| pread(&file, spare_capacity(&mut contents), offset))
                .map_err(io::Error::from)?
                > 0
        {}
        Ok(contents)
    }
}
