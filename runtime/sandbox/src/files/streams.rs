//! File streams that read and write on the calling thread. Stock WASI hands each to a thread pool.

use std::fs::File;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use rustix::buffer::spare_capacity;
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::Error;
use super::open::OpenFile;

/// The most that the host buffers for one read or write, whatever size the guest names.
const MAX_CHUNK_BYTES: usize = 1 << 20;

/// Up to `length` bytes from `offset`. Only the end of the file gives none.
pub(super) fn read_at(file: &File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let length = length.min(MAX_CHUNK_BYTES);
    let mut bytes = Vec::with_capacity(length);
    rustix::io::retry_on_intr(|| rustix::io::pread(file, spare_capacity(&mut bytes), offset))?;
    bytes.truncate(length);
    Ok(bytes)
}

impl From<Error> for StreamError {
    fn from(error: Error) -> Self {
        match error {
            Error::Code(code) => Self::LastOperationFailed(code.into()),
            Error::Fatal(failure) => Self::Trap(failure.into()),
        }
    }
}

pub(super) struct Reader {
    pub file: Arc<OpenFile>,
    pub offset: u64,
}

#[wasmtime_wasi::async_trait]
impl Pollable for Reader {
    async fn ready(&mut self) {}
}

#[wasmtime_wasi::async_trait]
impl InputStream for Reader {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let bytes = read_at(&self.file.file, self.offset, size).map_err(Error::from)?;
        if bytes.is_empty() && size > 0 {
            return Err(StreamError::Closed);
        }
        self.offset += bytes.len() as u64;
        Ok(bytes.into())
    }

    async fn blocking_read(&mut self, size: usize) -> StreamResult<Bytes> {
        self.read(size)
    }
}

pub(super) struct Writer {
    pub file: Arc<OpenFile>,
    /// `None` appends.
    pub offset: Option<u64>,
}

#[wasmtime_wasi::async_trait]
impl Pollable for Writer {
    async fn ready(&mut self) {}
}

#[wasmtime_wasi::async_trait]
impl OutputStream for Writer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.file.write(&bytes, self.offset)?;
        self.offset = self.offset.map(|offset| offset.saturating_add(bytes.len() as u64));
        Ok(())
    }

    async fn blocking_write_and_flush(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.write(bytes)
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(MAX_CHUNK_BYTES)
    }
}
