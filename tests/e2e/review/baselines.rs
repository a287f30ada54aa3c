//! `--fail-on`, and accepted findings.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use super::{RISKY, with_hook};
use crate::support::{Run, Scratch, assert_has, assert_lacks, write};

fn review(scratch: &Scratch, package: &Path, options: &[&str]) -> Run {
    scratch.run(&[&["review", package.to_str().unwrap()], options].concat())
}

const BASELINE: &[&str] = &["--baseline", "accepted.json"];
const ACCEPT: &[&str] = &["--baseline", "accepted.json", "--accept"];

#[test]
fn the_status_follows_the_threshold() {
    let scratch = Scratch::new();
    let (high, medium) =
        (with_hook(&scratch, "a", RISKY), with_hook(&scratch, "b", "npx some-tool"));
    review(&scratch, &high, &[]).fails();
    review(&scratch, &high, &["--fail-on", "never"]).succeeds();
    review(&scratch, &medium, &[]).succeeds();
    review(&scratch, &medium, &["--fail-on", "Medium"]).fails();
    review(&scratch, &medium, &["--fail-on", "low", "--sarif"]).fails();
    review(&scratch, &medium, &["--fail-on", "grave"]).exits(2);
    review(&scratch, &medium, &["--json", "--sarif"]).exits(2);
}

#[test]
fn an_accepted_finding_may_move_but_not_change_or_multiply() {
    let scratch = Scratch::new();
    let package = with_hook(&scratch, "a", "sh ./a.sh");
    let script = |text: String| drop(write(package.join("a.sh"), text));
    script(format!("{RISKY}\n"));
    review(&scratch, &package, BASELINE).fails().says("--accept writes one");
    review(&scratch, &package, ACCEPT).succeeds();
    script(format!("echo first\n{RISKY}\n"));
    review(&scratch, &package, BASELINE).succeeds().says("The baseline accepts 1");
    script(format!("{RISKY}\n{RISKY}\n"));
    review(&scratch, &package, BASELINE).fails().says("1 high");
    script(RISKY.replace("example.com", "example.org"));
    review(&scratch, &package, BASELINE).fails();
}

#[test]
fn a_baseline_keeps_what_people_add_and_other_plugins_entries() {
    let scratch = Scratch::new();
    let (package, path) =
        (with_hook(&scratch, "a", RISKY), scratch.workspace.join("accepted.json"));
    review(&scratch, &package, ACCEPT).succeeds();
    let text =
        fs::read_to_string(&path).unwrap().replace("\"rule\"", "\"reason\": \"ours\", \"rule\"");
    write(&path, format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")));
    review(&scratch, &package, BASELINE).succeeds();

    let manifest = fs::read_to_string(package.join("kimi.plugin.json")).unwrap();
    let other = scratch.files("b", &[("kimi.plugin.json", &manifest.replace("sample", "other"))]);
    review(&scratch, &other, BASELINE).fails();
    review(&scratch, &other, ACCEPT).succeeds();
    review(&scratch, &package, ACCEPT).succeeds();
    assert_has(&fs::read_to_string(&path).unwrap(), "ours");
    review(&scratch, &with_hook(&scratch, "a", "true"), ACCEPT).succeeds();
    assert_lacks(&fs::read_to_string(&path).unwrap(), "ours");
    review(&scratch, &other, BASELINE).succeeds();

    write(&path, "{\"version\": 2, \"accepted\": []}");
    review(&scratch, &package, ACCEPT).fails().says("newer plugpen");
}

#[test]
fn a_package_cannot_bring_its_own_baseline() {
    let scratch = Scratch::new();
    let package = with_hook(&scratch, "a", RISKY);
    review(&scratch, &package, ACCEPT).succeeds();
    let (outside, inside) =
        (scratch.workspace.join("accepted.json"), package.join("accepted.json"));
    fs::copy(&outside, &inside).unwrap();
    symlink(&inside, scratch.workspace.join("in.json")).unwrap();
    symlink(&outside, package.join("out.json")).unwrap();
    review(&scratch, &package, &[]).fails();
    for path in [
        inside,
        "in.json".into(),
        package.join("out.json"),
        package.join("skills/../accepted.json"),
    ] {
        review(&scratch, &package, &["--baseline", path.to_str().unwrap()])
            .fails()
            .says("inside the package");
    }
    let beside = package.join("../beside.json");
    review(&scratch, &package, &["--baseline", beside.to_str().unwrap(), "--accept"]).succeeds();
}
