//! A chunk is a Zstandard frame of records, each in postcard's encoding.

use std::io;

use plugpen_history::Role;
use serde::{Deserialize, Serialize};

use crate::history::reading::Piece;

/// Faster than writing the bytes that it saves.
const LEVEL: i32 = -1;

#[derive(Serialize, Deserialize)]
pub(super) struct Packed<'a> {
    pub starts: bool,
    pub role: Role,
    pub id: &'a str,
    pub text: &'a str,
    pub timestamp: Option<&'a str>,
    pub tool_name: Option<&'a str>,
    pub tool_call_id: Option<&'a str>,
}

pub(super) fn pack(Piece { record, starts }: &Piece, chunk: &mut Vec<u8>) -> io::Result<()> {
    let packed = Packed {
        starts: *starts,
        role: record.role,
        id: &record.id,
        text: &record.text,
        timestamp: record.timestamp.as_deref(),
        tool_name: record.tool_name.as_deref(),
        tool_call_id: record.tool_call_id.as_deref(),
    };
    postcard::to_io(&packed, chunk).map(drop).map_err(io::Error::other)
}

pub(super) fn compress(chunk: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(LEVEL)?;
    // SQLite does not notice a changed byte within a value.
    compressor.include_checksum(true)?;
    compressor.compress(chunk)
}

/// The records of a chunk that has been decompressed.
pub(super) fn unpack(mut chunk: &[u8]) -> io::Result<Vec<Packed<'_>>> {
    let mut records = Vec::new();
    while !chunk.is_empty() {
        let record;
        (record, chunk) = postcard::take_from_bytes(chunk).map_err(io::Error::other)?;
        records.push(record);
    }
    Ok(records)
}
