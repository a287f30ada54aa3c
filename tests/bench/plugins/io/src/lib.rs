//! File and HTTP work behind tools. Its twin is `node/io.js`.

use plugpen_sdk::{Json, Result, export, fs, http, tool};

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

/// Request a URL several times in a row, and count the bytes of the bodies.
#[tool]
fn get(url: String, count: u32) -> Result<Json<usize>> {
    let sizes = (0..count).map(|_| Ok(http::get(&url)?.bytes()?.len()));
    sizes.sum::<Result<_>>().map(Json)
}

export!(read_each, read_bulk, get);
