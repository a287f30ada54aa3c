//! Reviewing typical and very large packages, beside the time and memory that they may take.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::command::TABLE_AUDIT;
use crate::machine::peak_memory;
use crate::options::Options;
use crate::programs::{Programs, output_of};
use crate::report::{MILLISECONDS, Row};
use crate::rounds::medians;

pub const PEER: &str = "Budget";

const FILES: usize = 20_000;
const JAVASCRIPT_BYTES: usize = 50_000_000;
const MOST_BYTES: f64 = 500e6;
/// Real CommonJS, which can be repeated inside functions.
const LIBRARY: &str = "node_modules/ajv/dist";
const MANIFEST: &str =
    r#"{"name": "large", "x-kiki": {"engines": {"kiki": ">=0.4.0"}, "entry": "./index.cjs"}}"#;

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    let mut sources = Vec::new();
    collect(LIBRARY.as_ref(), &mut sources)?;
    let sources =
        || sources.iter().cycle().map(|code| format!("(function (load) {{\n{code}\n}});\n"));
    let fifty_megabytes = || {
        let mut bytes = 0;
        sources().take_while(move |code| (bytes < JAVASCRIPT_BYTES, bytes += code.len()).0)
    };
    let packages: [(_, Vec<_>); 3] = [
        (
            "20,000 files, all imported",
            sources().filter(|it| it.len() < 4000).take(FILES).collect(),
        ),
        ("50 MB of JavaScript in small files", fifty_megabytes().collect()),
        ("50 MB of JavaScript in one file", vec![fifty_megabytes().collect()]),
    ];
    let mut rows = Vec::new();
    for example in [TABLE_AUDIT, "tests/bench/node/telegram"] {
        rows.push(time(programs, example, example.as_ref(), 0.1)?);
    }
    for (label, files) in packages {
        let package = programs.workspace().join("package");
        write_package(&package, &files)?;
        rows.push(time(programs, label, &package, 3.0)?);
        let figures = [peak_memory(programs.plugpen(&["review"]).arg(&package))?, MOST_BYTES];
        rows.push(Row::new(format!("{label}, MB"), &figures, 1e-6).at_most(1.0));
        fs::remove_dir_all(&package)?;
    }
    Ok(rows)
}

fn time(programs: &Programs, label: &str, package: &Path, seconds: f64) -> Result<Row> {
    let times = medians(1, |_| {
        let start = Instant::now();
        let report = output_of(programs.plugpen(&["review"]).arg(package))?;
        let elapsed = start.elapsed();
        ensure!(!report.contains("[not-reviewed]"), "a part of {label} was not reviewed");
        Ok(elapsed.as_secs_f64())
    })?;
    Ok(Row::new(format!("{label}, ms"), &[times[0], seconds], MILLISECONDS).at_most(1.0))
}

fn collect(path: &Path, sources: &mut Vec<String>) -> Result<()> {
    if path.is_dir() {
        let mut entries: Vec<_> = fs::read_dir(path)?.flatten().map(|entry| entry.path()).collect();
        entries.sort();
        entries.iter().try_for_each(|entry| collect(entry, sources))?;
    } else if path.extension().is_some_and(|ending| ending == "js") {
        sources.push(fs::read_to_string(path)?.replace("require(", "load("));
    }
    Ok(())
}

fn write_package(package: &Path, files: &[String]) -> Result<()> {
    let mut index = String::new();
    for (number, code) in files.iter().enumerate() {
        let folder = format!("lib/{}", number / 100);
        fs::create_dir_all(package.join(&folder))?;
        fs::write(package.join(format!("{folder}/{number}.cjs")), code)?;
        index += &format!("require('./{folder}/{number}.cjs');\n");
    }
    fs::write(package.join("index.cjs"), index)?;
    Ok(fs::write(package.join("kimi.plugin.json"), MANIFEST)?)
}
