//! `plugpen:plugin/bulk`: whole files, many at a time.

use std::io::Read;

use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use super::locate::join;
use super::{Error, Files, WasiFiles};
use crate::linker::bindings::plugpen::plugin::bulk::{self, ReadError};

const MAX_FILE_BYTES: u32 = 64 << 20;
/// An answer ends once it holds this much, so that it fits in the processor's cache.
const BATCH_BYTES: usize = 256 << 10;
/// An answer cannot be interrupted, so it also ends after this many files.
const BATCH_FILES: usize = 1024;

impl bulk::Host for WasiFiles<'_> {
    async fn read_files(
        &mut self,
        paths: Vec<String>,
        max_bytes: u32,
    ) -> wasmtime::Result<Vec<Result<Vec<u8>, ReadError>>> {
        self.files.lane.leave_event_loop().await;
        let (mut answers, mut bytes) = (Vec::new(), 0);
        for path in paths.iter().take(BATCH_FILES) {
            let answer = match self.files.read_whole(path, max_bytes.min(MAX_FILE_BYTES).into()) {
                Ok(contents) => Ok(contents),
                Err(Error::Fatal(failure)) => return Err(failure.into()),
                Err(Error::Code(ErrorCode::NoEntry | ErrorCode::NotDirectory)) => {
                    Err(ReadError::NotFound)
                }
                Err(Error::Code(ErrorCode::Access | ErrorCode::NotPermitted)) => {
                    Err(ReadError::Denied)
                }
                Err(Error::Code(ErrorCode::IsDirectory)) => Err(ReadError::NotAFile),
                Err(Error::Code(ErrorCode::FileTooLarge)) => Err(ReadError::TooLarge),
                Err(Error::Code(_)) => Err(ReadError::Other),
            };
            bytes += answer.as_ref().map_or(0, Vec::len);
            answers.push(answer);
            if bytes >= BATCH_BYTES {
                break;
            }
        }
        Ok(answers)
    }
}

impl Files {
    fn read_whole(&mut self, path: &str, max_bytes: u64) -> super::Result<Vec<u8>> {
        let path = join(self.capabilities.files.workspace(), path)?;
        let (file, length) = self.open_to_read(path, true)?.0.ok_or(ErrorCode::IsDirectory)?;
        if length > max_bytes {
            return Err(ErrorCode::FileTooLarge.into());
        }
        // Stopping at the length that it had when opened saves the read that finds the end.
        let mut contents = Vec::with_capacity(length as usize);
        file.take(length).read_to_end(&mut contents)?;
        Ok(contents)
    }
}
