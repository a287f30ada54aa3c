//! File work behind tools. Their twin is in `node/io.js`.

use plugpen_sdk::{Json, Result, export, fs, tool};

fn paths(folder: &str, count: u32) -> impl Iterator<Item = String> {
    (0..count).map(move |number| format!("{folder}/{number}.txt"))
}

/// Read the numbered files of a folder one by one, and count their bytes.
#[tool]
fn read_each(folder: String, count: u32) -> Result<Json<usize>> {
    let sizes = paths(&folder, count).map(|path| Ok(std::fs::read(path)?.len()));
    sizes.sum::<Result<_>>().map(Json)
}

/// Read the numbered files of a folder together, and count their bytes.
#[tool]
fn read_bulk(folder: String, count: u32) -> Result<Json<usize>> {
    let sizes = fs::read_files(paths(&folder, count)).map(|file| Ok(file?.len()));
    sizes.sum::<Result<_>>().map(Json)
}

export!(read_each, read_bulk);
