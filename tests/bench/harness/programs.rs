//! How plugpen and Node are started, in a scratch home and workspace.

use std::ffi::OsStr;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::options::Options;

pub struct Programs {
    binary: PathBuf,
    wrapper: Vec<String>,
    scratch: TempDir,
}

impl Programs {
    pub fn new(options: &Options) -> Result<Self> {
        let programs = Self {
            binary: path::absolute(&options.plugpen)?,
            wrapper: options.wrapper.clone(),
            scratch: TempDir::new()?,
        };
        fs::create_dir(programs.workspace())?;
        Ok(programs)
    }

    pub fn workspace(&self) -> PathBuf {
        self.scratch.path().join("workspace")
    }

    pub fn versions(&self) -> Result<String> {
        let plugpen = output_of(&mut self.plugpen(&["--version"]))?;
        let node = output_of(self.node().arg("--version"))?;
        Ok(format!("{}; Node {}", plugpen.trim(), node.trim()))
    }

    pub fn build(&self, folder: &str) -> Result<()> {
        eprintln!("Building {folder}");
        output_of(&mut self.for_authors("build", folder.as_ref())).map(drop)
    }

    /// Unlike the other commands, toolchains need the user's whole environment.
    pub fn for_authors(&self, verb: &str, folder: &Path) -> Command {
        let mut command = self.plugpen(&[verb]);
        command.arg(folder).envs(env::vars_os()).env("PLUGPEN_HOME", self.home());
        command
    }

    pub fn install(&self, folder: &str) -> Result<()> {
        output_of(&mut self.plugpen(&["install", folder, "--allow", "--enable"])).map(drop)
    }

    pub fn plugpen(&self, arguments: &[&str]) -> Command {
        self.plugpen_under(&[], arguments)
    }

    pub fn plugpen_server(&self) -> Command {
        self.plugpen_under(&self.wrapper, &["serve"])
    }

    /// The program that embeds the library, which is built beside the binary.
    pub fn library(&self) -> Command {
        let mut command = plain_command(self.binary.with_file_name("library-bench"));
        command.env("PLUGPEN_HOME", self.home()).arg(self.workspace());
        command
    }

    pub fn node(&self) -> Command {
        let mut command = plain_command("node");
        command.current_dir(self.workspace());
        command
    }

    pub fn node_server(&self, script: &str) -> Command {
        let mut command = self.node();
        command.arg(format!("{}/node/{script}", env!("CARGO_MANIFEST_DIR")));
        command
    }

    fn plugpen_under(&self, wrapper: &[String], arguments: &[&str]) -> Command {
        let mut command = match wrapper {
            [] => plain_command(&self.binary),
            [program, options @ ..] => {
                let mut command = plain_command(program);
                command.args(options).arg(&self.binary);
                command
            }
        };
        command.env("PLUGPEN_HOME", self.home());
        command.arg("--workspace").arg(self.workspace());
        command.args(arguments);
        command
    }

    pub fn home(&self) -> PathBuf {
        self.scratch.path().join("home")
    }
}

/// Leaves out variables that slow a start, such as `NODE_EXTRA_CA_CERTS` and Cargo's library path.
pub fn plain_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    let kept = env::vars_os().filter(|(name, _)| name == "PATH" || name == "HOME");
    command.env_clear().envs(kept);
    command
}

/// The standard output of a command that must succeed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = (command.output()).with_context(|| format!("cannot run {}", describe(command)))?;
    let printed = String::from_utf8(output.stdout)?;
    ensure!(
        output.status.success(),
        "{} failed:\n{printed}{}",
        describe(command),
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(printed)
}

/// A command for an error message. `Debug` would print its environment as well.
pub fn describe(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let words: Vec<_> = words.map(OsStr::to_string_lossy).collect();
    format!("`{}`", words.join(" "))
}
