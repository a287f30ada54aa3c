//! Builds a JavaScript or Python component, with a pinned tool that is installed in the project.
//!
//! That takes many seconds, so it is skipped while nothing that went into the last one has changed.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use plugpen_host::authoring::{BUILD_FOLDER, is_secret_path};
use plugpen_manifest::{Extension, MANIFEST_FILES};
use sha2::{Digest, Sha256};

use super::program::{command, run};
use crate::cases::CASE_FILE;
use crate::project::LOADED_DOT_FILES;
use crate::{Language, Project, kit};

/// How one language's SDK is installed and run. Paths start in the build folder.
struct Toolchain {
    interpreter: &'static str,
    oldest: [u32; 2],
    how_to_get: &'static str,
    /// The SDK's file that pins what `installation` installs.
    pins: &'static str,
    installation: &'static [&'static [&'static str]],
    runner: &'static str,
    /// It is given the component's path, and prints the files that it read and a snapshot may lack.
    script: &'static str,
}

const JAVASCRIPT: Toolchain = Toolchain {
    interpreter: "node",
    oldest: [20, 19],
    how_to_get: "install Node.js 20.19 or later, with npm, from https://nodejs.org",
    pins: "sdk/package-lock.json",
    installation: &[&[
        "npm",
        "ci",
        "--prefix=sdk",
        "--omit=dev",
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
        "--loglevel=error",
    ]],
    runner: "node",
    script: "sdk/build/main.mjs",
};

const PYTHON: Toolchain = Toolchain {
    interpreter: "python3",
    oldest: [3, 11],
    how_to_get: "install Python 3.11 or later, with its venv module, from https://www.python.org",
    pins: "sdk/requirements.txt",
    installation: &[
        &["python3", "-m", "venv", "--clear", "venv"],
        &[
            "venv/bin/python",
            "-m",
            "pip",
            "install",
            "--quiet",
            "--disable-pip-version-check",
            "--requirement=sdk/requirements.txt",
        ],
    ],
    runner: "venv/bin/python",
    script: "sdk/build/main.py",
};

/// Returns the component.
pub(super) async fn build(project: &Project, language: Language) -> Result<PathBuf> {
    let toolchain = if language == Language::Python { PYTHON } else { JAVASCRIPT };
    let tools = kit::unpack(&project.folder, Some(language))?;
    let _alone = lock(&tools).await?;
    let [component, stamp, outside] =
        ["plugin.wasm", "plugin.stamp", "plugin.inputs"].map(|name| tools.join(name));
    let inputs = digest_of_inputs(project, language)?;
    let stamp_now = || inputs.clone() + &digest_of_listed(&outside);
    if component.is_file() && fs::read_to_string(&stamp).is_ok_and(|it| it == stamp_now()) {
        return Ok(component);
    }
    kit::write(&stamp, "")?;
    toolchain.check(&project.folder).await?;
    toolchain.install(&tools).await?;
    let mut script = command(program(&tools, toolchain.runner), &project.folder);
    script.arg(tools.join(toolchain.script)).arg(&component);
    let output = run(&mut script, &format!("delete {}, and build again", tools.display())).await?;
    ensure!(output.status.success(), "no component was built; mend what is reported above");
    let built_in = String::from_utf8_lossy(&output.stdout);
    if let Some(file) = built_in.lines().find(|file| is_private(file.as_ref(), &project.folder)) {
        fs::remove_file(&component)?;
        bail!(
            "{file} is hidden or named like a secret, so it cannot be built into the component; use a setting, or rename it"
        );
    }
    kit::write(&outside, &output.stdout)?;
    kit::write(&stamp, stamp_now())?;
    Ok(component)
}

/// Whether `file` is one of the author's that would never be published by itself.
fn is_private(file: &Path, project: &Path) -> bool {
    let own = project.ancestors().find_map(|shared| file.strip_prefix(shared).ok()).unwrap_or(file);
    let names = || own.iter().filter_map(OsStr::to_str);
    let is_hidden = names().any(|name| name.starts_with('.') && !LOADED_DOT_FILES.contains(&name));
    let is_library = names().any(|name| [BUILD_FOLDER, "node_modules"].contains(&name));
    file.is_file() && !is_library && (is_hidden || is_secret_path(own))
}

impl Toolchain {
    async fn check(&self, folder: &Path) -> Result<()> {
        let output =
            run(command(self.interpreter, folder).arg("--version"), self.how_to_get).await?;
        let version = String::from_utf8_lossy(&output.stdout);
        let numbers = version.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<u32>);
        ensure!(
            numbers.ge(self.oldest),
            "{} here is {:?}, which is too old; {}",
            self.interpreter,
            version.trim(),
            self.how_to_get
        );
        Ok(())
    }

    async fn install(&self, tools: &Path) -> Result<()> {
        let (pins, installed) = (fs::read(tools.join(self.pins))?, tools.join("installed.stamp"));
        // A Python environment knows its own path, so one that has been moved is made again.
        let wanted = hex::encode(
            Sha256::new_with_prefix(pins)
                .chain_update(tools.as_os_str().as_encoded_bytes())
                .finalize(),
        );
        if fs::read_to_string(&installed).is_ok_and(|it| it == wanted) {
            return Ok(());
        }
        eprintln!("Installing the componentizer in this project, which is needed once.");
        kit::write(&installed, "")?;
        for words in self.installation {
            let mut step = command(program(tools, words[0]), tools);
            let output =
                run(step.args(&words[1..]).stdout(std::io::stderr()), self.how_to_get).await?;
            ensure!(
                output.status.success(),
                "`{}` failed, and says why above; if the network is not the cause, {}",
                words.join(" "),
                self.how_to_get
            );
        }
        kit::write(&installed, wanted)
    }
}

/// One that is named without a path is looked for on `PATH`.
fn program(tools: &Path, name: &str) -> PathBuf {
    if name.contains('/') { tools.join(name) } else { name.into() }
}

/// `dev` and `test` may both be building.
async fn lock(tools: &Path) -> Result<File> {
    let folder = File::open(tools)?;
    let locked = tokio::task::spawn_blocking(move || folder.lock().map(|()| folder)).await?;
    locked.with_context(|| format!("cannot lock {}", tools.display()))
}

fn digest_of_inputs(project: &Project, language: Language) -> Result<String> {
    let mut hasher = Sha256::new();
    kit::sdk(language).for_each(|(_, content)| hasher.update(content));
    // Most of this part is written by the build itself.
    let mut manifest = project.manifest()?;
    let own = manifest.as_object_mut().and_then(|it| it.shift_remove(Extension::KEY));
    hasher.update(format!("{manifest}{}", own.unwrap_or_default()["permissions"]));
    for file @ (path, ..) in &project.snapshot()?.0 {
        let is_unused = MANIFEST_FILES.iter().chain([&CASE_FILE]).any(|name| path.ends_with(name))
            || ["README.md", "SKILL.md"].iter().any(|name| path.ends_with(name));
        if !is_unused {
            hasher.update(format!("{file:?}"));
        }
    }
    Ok(hex::encode(hasher.finalize()))
}

fn digest_of_listed(list: &Path) -> String {
    let mut hasher = Sha256::new();
    for path in fs::read_to_string(list).unwrap_or_default().lines() {
        let state = fs::metadata(path).map(|file| (file.len(), file.modified().ok()));
        hasher.update(format!("{path}{:?}", state.ok()));
    }
    hex::encode(hasher.finalize())
}
