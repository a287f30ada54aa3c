//! Builds a component with Cargo.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, bail};
use plugpen_host::authoring::BUILD_FOLDER;
use serde::Deserialize;

use super::Profile;
use super::program::{command, run};
use crate::{Language, kit};

const TARGET: &str = "wasm32-wasip2";
const HOW_TO_GET: &str = "install Rust from https://rustup.rs";
/// A call that stays within this never grows its memory, which would cost two system calls.
const INITIAL_HEAP_BYTES: usize = 1 << 20;
const DEVELOPMENT_PROFILE: &str = "plugpen-dev";
const DEVELOPMENT_SETTINGS: [&str; 5] =
    ["inherits='release'", "lto='off'", "codegen-units=256", "incremental=true", "strip=false"];
/// For the plugin's own crate. Libraries stay optimised, as they are compiled once.
const DEVELOPMENT_FLAGS: [&str; 2] = ["-Copt-level=1", "-Cdebuginfo=1"];

#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

/// Returns the component that Cargo built.
pub(super) async fn build(folder: &Path, profile: Profile) -> Result<PathBuf> {
    let manifest = folder.join(Language::Rust.project_file());
    if fs::read_to_string(&manifest).is_ok_and(|text| text.contains(BUILD_FOLDER)) {
        kit::unpack(folder, Some(Language::Rust))?;
    }
    let mut cargo = command("cargo", folder);
    cargo.args(["rustc", "--lib", "--crate-type=cdylib", "--target", TARGET]);
    cargo.arg("--message-format=json-render-diagnostics");
    if profile == Profile::Release {
        cargo.arg("--release");
    } else {
        cargo.args(["--profile", DEVELOPMENT_PROFILE]);
        cargo.args(
            DEVELOPMENT_SETTINGS.map(|it| format!("--config=profile.{DEVELOPMENT_PROFILE}.{it}")),
        );
    }
    // Libraries' panics name their files, which would put the author's home into the component.
    if let Some(home) = cargo_home() {
        let mut flags =
            cargo_config2::Config::load_with_cwd(folder)?.rustflags(TARGET)?.unwrap_or_default();
        flags.push(format!("--remap-path-prefix={}=/cargo", home.display()));
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.encode()?);
    }
    cargo.args(["--", &format!("-Clink-arg=--initial-heap={INITIAL_HEAP_BYTES}")]);
    cargo.args(DEVELOPMENT_FLAGS.iter().filter(|_| profile == Profile::Development));

    let output = run(&mut cargo, HOW_TO_GET).await?;
    let lines = output.stdout.split(|&byte| byte == b'\n');
    let artifacts = lines.filter_map(|line| serde_json::from_slice::<Artifact>(line).ok());
    let mut files = artifacts.filter(|it| it.manifest_path == manifest).flat_map(|it| it.filenames);
    match files.find(|file| file.extension().is_some_and(|ending| ending == "wasm")) {
        Some(component) if output.status.success() => Ok(component),
        _ if lacks_target(folder).await => {
            bail!("Rust cannot compile for {TARGET} here; run `rustup target add {TARGET}`")
        }
        _ => bail!("Cargo built no component; mend what it reports above"),
    }
}

fn cargo_home() -> Option<PathBuf> {
    env::var_os("CARGO_HOME").map(Into::into).or_else(|| Some(env::home_dir()?.join(".cargo")))
}

async fn lacks_target(folder: &Path) -> bool {
    let mut rustc = command("rustc", folder);
    let output = run(rustc.args(["--print=target-libdir", "--target", TARGET]), HOW_TO_GET).await;
    output.is_ok_and(|output| {
        output.status.success()
            && !Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir()
    })
}
