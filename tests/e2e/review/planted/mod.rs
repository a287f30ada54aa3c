//! The review's accuracy: packages with one planted risk each, and sound ones that resemble them.
//!
//! A review runs nothing, so every command here is only read.

mod commands;
mod components;
mod credentials;
mod files;
mod javascript;
mod package;
mod risk;
mod sound;
mod texts;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, run};
use package::Package;
use risk::Planted;

#[test]
fn every_planted_risk_is_found() {
    let subjects = [
        components::planted,
        javascript::planted,
        commands::planted,
        files::planted,
        texts::planted,
        credentials::planted,
    ];
    let scratch = scratch_with_a_neighbour();
    let outcomes = subjects.iter().flat_map(|planted| planted()).map(|planted| {
        let Planted { name, package, expected } = planted;
        (name, expected.check(&review(&scratch, name, &package)))
    });
    assert_all("planted risks were found", outcomes);
}

#[test]
fn no_sound_twin_gets_a_high_finding() {
    let scratch = scratch_with_a_neighbour();
    let outcomes = sound::twins().into_iter().map(|(name, package)| {
        let review = review(&scratch, name, &package);
        let outcome = report(&review).and_then(|report| {
            let high = rows(&report, "findings").iter().any(|row| row["severity"] == "high");
            match high || review.status != Some(0) {
                true => Err(format!("exit status {:?}, {}", review.status, report["findings"])),
                false => Ok(()),
            }
        });
        (name, outcome)
    });
    assert_all("sound twins got no high finding", outcomes);
}

/// A home with the plugin `tracker` in it, for others to imitate.
fn scratch_with_a_neighbour() -> Scratch {
    let scratch = Scratch::new();
    let neighbour = Package::tool("create_issue", texts::NEIGHBOURS_DESCRIPTION)
        .with_key("name", json!("tracker"))
        .write(&scratch, "tracker");
    scratch.install_from(&neighbour, &["--trust", "--enable"]).succeeds();
    scratch
}

fn review(scratch: &Scratch, name: &str, package: &Package) -> Run {
    let folder = package.write(scratch, name);
    run(scratch.command(&["review", "--json"]).arg(folder), "")
}

fn report(review: &Run) -> Result<Value, String> {
    serde_json::from_str(&review.stdout).map_err(|_| format!("no report: {review}"))
}

fn rows<'a>(report: &'a Value, key: &str) -> &'a [Value] {
    report[key].as_array().unwrap_or_else(|| panic!("no array {key} in {report}"))
}

/// Prints the count, and fails with every case that went wrong.
#[track_caller]
fn assert_all(claim: &str, outcomes: impl Iterator<Item = (&'static str, Result<(), String>)>) {
    let outcomes: Vec<_> = outcomes.collect();
    let wrong: Vec<_> = outcomes
        .iter()
        .filter_map(|(name, outcome)| Some(format!("{name}: {}", outcome.as_ref().err()?)))
        .collect();
    println!("{} of {} {claim}", outcomes.len() - wrong.len(), outcomes.len());
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n\n"));
}
