//! Installing a large package, beside the least that it must do: copy each file and hash it.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::options::Options;
use crate::programs::{Programs, output_of, plain_command};
use crate::report::{MILLISECONDS, Row};
use crate::rounds::medians;

pub const PEER: &str = "cp and sha256sum";

const FILES: usize = 2_000;
const COPY_AND_HASH: &str = r#"cp -r "$1" "$2" && find "$1" -type f -exec sha256sum {} +"#;

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    let package = programs.workspace().join("package");
    let bytes = write_package(&package)?;
    let times = medians(2, |index| {
        let scratch = TempDir::new_in(programs.workspace())?;
        let target = scratch.path().join("target");
        let mut command;
        if index == 0 {
            command = programs.plugpen(&["install"]);
            command.arg(&package).env("PLUGPEN_HOME", &target);
        } else {
            command = plain_command("sh");
            command.args(["-c", COPY_AND_HASH, "sh"]).args([&package, &target]);
        }
        let start = Instant::now();
        output_of(&mut command)?;
        let elapsed = start.elapsed();
        ensure!(count_files(&target)? >= FILES, "not every file was copied");
        Ok(elapsed.as_secs_f64())
    })?;
    let label = format!("{FILES} files, {} MB in all, ms", bytes / 1_000_000);
    Ok(vec![Row::new(label, &times, MILLISECONDS).at_most(2.0)])
}

/// Mostly small files and a few large ones, as in `node_modules`. Returns their total size.
fn write_package(package: &Path) -> Result<usize> {
    fs::create_dir(package)?;
    fs::write(package.join("kimi.plugin.json"), r#"{"name": "large"}"#)?;
    let mut total = 0;
    for number in 1..FILES {
        let bytes = match number % 200 {
            0 => 1_000_000,
            1..=20 => 40_000,
            _ => 200 + number * 37 % 6_000,
        };
        let folder = package.join(format!("lib/{}/{}", number % 20, number / 200));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{number}.js")), vec![b'a' + (number % 26) as u8; bytes])?;
        total += bytes;
    }
    Ok(total)
}

fn count_files(path: &Path) -> Result<usize> {
    if !path.is_dir() {
        return Ok(1);
    }
    fs::read_dir(path)?.map(|entry| count_files(&entry?.path())).sum()
}
