//! Links a release binary so that it starts quickly, where the linker is known to understand how.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// The first glibc that reads packed relocations.
const PACKING_GLIBC: [u32; 2] = [2, 36];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=rare-code.ld");
    println!("cargo::rerun-if-changed=hook-code.txt");
    // LLD and GNU ld, one of which is the default, take the script. mold and gold do not.
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let has_default_linker =
        ["fuse-ld", "ld-path", "linker"].iter().all(|flag| !flags.contains(flag))
            && ["RUSTC_LINKER", "MOLD_PATH"].iter().all(|name| variable(name).is_empty());
    if !(has_default_linker
        && variable("TARGET").ends_with("linux-gnu")
        && variable("PROFILE") == "release")
    {
        return Ok(());
    }
    let script = Path::new(&variable("OUT_DIR")).join("layout.ld");
    fs::write(&script, layout()?)?;
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    // One library fewer to load at each start.
    println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    if variable("TARGET") == variable("HOST")
        && glibc_version().is_some_and(|version| version[..] >= PACKING_GLIBC[..])
    {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// Most of a hook's time is page faults, so the code that it runs is kept together.
fn layout() -> io::Result<String> {
    let functions = fs::read_to_string("hook-code.txt")?;
    let patterns: String = functions.lines().map(|name| format!("*(.text.{name}*)\n")).collect();
    let rare = fs::read_to_string("rare-code.ld")?;
    Ok(format!("SECTIONS {{\n.text.hook : {{\n{patterns}}}\n{rare}}} INSERT AFTER .text;\n"))
}

fn glibc_version() -> Option<Vec<u32>> {
    let output = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    text.trim().strip_prefix("glibc ")?.split('.').map(|part| part.parse().ok()).collect()
}
