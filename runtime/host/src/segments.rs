//! A log that several processes append to, kept to a size by dropping its oldest part.
//!
//! It is a folder of numbered files. None is ever renamed, so writers need no lock: each record is
//! one `write` in append mode, and a writer that finds its file full moves on to the next number.

mod back;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub(crate) use self::back::Step;
use crate::error::{Error, IoContext, Result};
use crate::home::create_private_folder;

const SEGMENTS_KEPT: u64 = 16;
/// How long a writer goes without seeing what the others have done to its file.
const RECHECK_AFTER: Duration = Duration::from_millis(100);

pub(crate) struct Segments {
    folder: PathBuf,
    extension: &'static str,
    segment_bytes: u64,
    current: Mutex<Option<Current>>,
}

struct Current {
    file: File,
    checked: Instant,
    /// What may still be written before the next check.
    allowance: u64,
}

impl Segments {
    pub fn new(folder: PathBuf, extension: &'static str, total_bytes: u64) -> Self {
        Self {
            folder,
            extension,
            segment_bytes: total_bytes / SEGMENTS_KEPT,
            current: Mutex::new(None),
        }
    }

    /// Fails if nothing could be appended, as far as that shows without writing.
    pub fn prepare(&self) -> Result<()> {
        let mut current = self.current.lock();
        if current.is_none() {
            *current = Some(self.checked(None)?);
        }
        Ok(())
    }

    pub fn append(&self, record: &[u8]) -> Result<()> {
        let mut slot = self.current.lock();
        let mut current = match slot.take() {
            Some(current) if current.allowance > 0 && current.checked.elapsed() < RECHECK_AFTER => {
                current
            }
            due => self.checked(due.map(|current| current.file))?,
        };
        current.file.write_all(record).doing("write to", &self.folder)?;
        current.allowance = current.allowance.saturating_sub(record.len() as u64);
        *slot = Some(current);
        Ok(())
    }

    /// The files, oldest first.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        Ok(self.numbers()?.into_iter().map(|number| self.path(number)).collect())
    }

    fn checked(&self, file: Option<File>) -> Result<Current> {
        let file = match file.filter(|file| self.has_room(file)) {
            Some(file) => file,
            None => self.open_newest()?,
        };
        Ok(Current { file, checked: Instant::now(), allowance: self.segment_bytes / 32 })
    }

    fn has_room(&self, file: &File) -> bool {
        file.metadata().is_ok_and(|file| file.nlink() > 0 && file.len() < self.segment_bytes)
    }

    fn open_newest(&self) -> Result<File> {
        let numbers = self.numbers()?;
        if numbers.is_empty() {
            create_private_folder(&self.folder)?;
        }
        let open = |number| {
            let path = self.path(number);
            File::options().create(true).append(true).mode(0o600).open(&path).doing("open", &path)
        };
        let newest = numbers.last().copied().unwrap_or(1);
        let file = open(newest)?;
        if self.has_room(&file) {
            return Ok(file);
        }
        for &old in numbers.iter().take_while(|&&old| newest - old + 1 >= SEGMENTS_KEPT) {
            // Another writer may have removed it first.
            fs::remove_file(self.path(old)).ok();
        }
        open(newest + 1)
    }

    fn numbers(&self) -> Result<Vec<u64>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.doing("read", &self.folder)?,
        };
        let number = |name: &str| {
            name.strip_suffix(self.extension)?.strip_suffix('.')?.parse::<u32>().ok().map(u64::from)
        };
        let mut numbers: Vec<_> =
            entries.flatten().filter_map(|entry| number(entry.file_name().to_str()?)).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    fn path(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{number:06}.{}", self.extension))
    }
}

/// How far each file of a log has been read.
#[derive(Default)]
pub(crate) struct Tail(HashMap<PathBuf, u64>);

impl Tail {
    /// Visits the whole lines that were added to `log` since the last time.
    pub fn read<E: From<Error>>(
        &mut self,
        log: &Segments,
        mut visit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut line = Vec::new();
        // Every file is looked at again, as a writer may add to one a moment after the next appears.
        for path in log.files()? {
            let mut file = match File::open(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                opened => BufReader::with_capacity(64 << 10, opened.doing("read", &path)?),
            };
            let offset = self.0.entry(path.clone()).or_default();
            file.seek(SeekFrom::Start(*offset)).doing("read", &path)?;
            loop {
                line.clear();
                file.read_until(b'\n', &mut line).doing("read", &path)?;
                if !line.ends_with(b"\n") {
                    break;
                }
                *offset += line.len() as u64;
                visit(&line)?;
            }
        }
        Ok(())
    }
}
