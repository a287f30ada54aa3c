//! Lists the files under `kit/`, so that the SDKs and templates are in the binary.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use walkdir::{DirEntry, WalkDir};

/// An SDK's own tests, and what running it in place leaves behind.
fn is_for_authors(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    !name.starts_with('.') && !["tests", "node_modules", "__pycache__"].contains(&&*name)
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=kit");
    let kit = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("kit");
    let mut list = String::from("&[\n");
    let walk = WalkDir::new(&kit).min_depth(1).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(is_for_authors) {
        let path = entry?.into_path();
        if path.is_file() {
            let name = path.strip_prefix(&kit)?.to_string_lossy();
            // `cargo package` leaves out any folder that holds a file of the real name.
            let name = name.replace("Cargo.toml.in", "Cargo.toml");
            writeln!(list, "({name:?}, include_str!({path:?})),")?;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("kit.rs"), list + "]")?)
}
