//! Follows docs/tutorial.md.
//!
//! A block with `file=` after its language is written to that file, and one with `from=dev` is what
//! `dev` prints. In a `console` block, each line after a command is part of what that prints.

use std::path::Path;
use std::{env, fs};

use super::Dev;
use crate::support::{BUILD_PATIENCE, Scratch, assert_has, repository, run_within, write};

#[test]
#[ignore = "downloads the SDK's libraries"]
fn peer_the_tutorial_works_as_written() {
    let scratch = Scratch::new();
    let tutorial = fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let binary = Path::new(env!("CARGO_BIN_EXE_plugpen")).parent().unwrap();
    let path = format!("{}:{}", binary.display(), env::var("PATH").unwrap());
    let (mut folder, mut dev, mut commands) = (scratch.workspace.clone(), None::<Dev>, 0);
    for block in tutorial.split("```").skip(1).step_by(2) {
        let (about, content) = block.split_once('\n').unwrap();
        if let Some((_, name)) = about.split_once("file=") {
            write(folder.join(name), content);
        } else if about == "text from=dev" {
            content.lines().for_each(|line| _ = dev.as_mut().unwrap().says(line));
        } else {
            assert_eq!(about, "console", "nothing checks this block:\n{content}");
            for step in format!("\n{content}").split("\n$ ").skip(1) {
                let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
                let mut shell = scratch.with_toolchains(scratch.program("sh"));
                shell.env("PATH", &path).current_dir(&folder).arg("-c");
                commands += 1;
                if let Some(inner) = line.strip_prefix("cd ") {
                    folder.push(inner);
                } else if line.starts_with("plugpen dev") {
                    let dev = dev.insert(Dev::start(&scratch, shell.arg(format!("exec {line}"))));
                    expected.lines().for_each(|line| _ = dev.says(line));
                } else {
                    // A reader stops `dev` before packing.
                    dev.take_if(|_| line.starts_with("plugpen pack"));
                    let run = run_within(BUILD_PATIENCE, shell.arg(line), Vec::new());
                    let printed = run.exits(expected.contains("error:").into()).printed();
                    expected.lines().for_each(|line| assert_has(&printed, line));
                }
            }
        }
    }
    assert!(commands >= 10);
}
