//! The example plugin, through the command line and through the library.

use std::fs;

use plugpen_host::{Consent, Error, Host, Options, Status};
use serde_json::json;

use crate::support::{Scratch, assert_has, example, repository, write};

fn sample() -> String {
    fs::read_to_string(repository().join("plugins-examples/table-audit/samples/elements.csv"))
        .unwrap()
}

fn installed() -> Scratch {
    let scratch = Scratch::new();
    scratch.install(example("table-audit"), json!({}));
    scratch
}

#[track_caller]
fn assert_finds_the_planted_faults(report: &str) {
    for finding in ["Duplicate keys: 1", "Blank keys: 1", "Ragged rows: 1"] {
        assert_has(report, finding);
    }
}

#[test]
fn the_sample_gives_the_same_findings_however_a_spreadsheet_saved_it() {
    let scratch = installed();
    let findings = |bytes: Vec<u8>| {
        scratch.write("elements.csv", bytes);
        let arguments = json!({"file": "elements.csv", "key": "symbol"});
        let report = scratch.call("table-audit", "audit", arguments).text();
        // The first line says how the file was read.
        report.split_once('\n').unwrap().1.to_owned()
    };
    let (plain, marked) = (findings(sample().into()), format!("\u{FEFF}{}", sample()));
    assert_finds_the_planted_faults(&plain);
    let utf16 = marked.replace(',', "\t").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        marked.clone().into(),
        sample().replace('\n', "\r\n").into(),
        marked.replace(',', ";").replace('\n', "\r\n").into(),
        utf16,
    ] {
        assert_eq!(findings(saved), plain);
    }
}

#[test]
fn two_tables_are_compared_by_key() {
    let scratch = installed();
    scratch.write("old.csv", "id,name\n1,Ada\n2,Grace\n");
    scratch.write("new.csv", "\u{FEFF}id;name\r\n2;Hopper\r\n3;Edsger\r\n");
    let arguments = json!({"left": "old.csv", "right": "new.csv", "key": "id"});
    let report = scratch.call("table-audit", "compare", arguments).text();
    for finding in ["Added: 1", "Removed: 1", "Changed: 1", "Hopper"] {
        assert_has(&report, finding);
    }
}

#[tokio::test]
async fn a_program_that_embeds_the_library_installs_what_it_previewed_and_calls_it() {
    let scratch = Scratch::new();
    let source = scratch.package(example("table-audit"), json!({}));
    // With no binary to start, the library compiles in this process.
    fs::remove_dir_all(scratch.home.join("cache")).unwrap();
    scratch.write("elements.csv", sample());
    let host = Host::open(Options::new(&scratch.home, &scratch.workspace)).unwrap();

    let unagreed = host.install(host.preview(&source).await.unwrap(), Consent::NotGiven);
    assert!(matches!(unagreed, Err(Error::ConsentNeeded(_))));
    let preview = host.preview(&source).await.unwrap();
    assert_eq!(preview.asks.len(), 3);
    write(source.join("plugin.wasm"), "swapped after the preview");
    host.install(preview, Consent::Given).unwrap();
    host.set_enabled("table-audit", true).unwrap();

    let arguments = json!({"file": "elements.csv", "key": "symbol"});
    let outcome = host.call("table-audit", "audit", arguments.clone()).await.unwrap();
    assert_finds_the_planted_faults(&outcome.text());
    assert_eq!(scratch.call("table-audit", "audit", arguments).stdout, outcome.text());

    let outside = write(scratch.sibling.join("elements.csv"), sample());
    let refused = host.call("table-audit", "audit", json!({"file": outside})).await.unwrap();
    assert_eq!((refused.status, refused.denials.len()), (Status::Refused, 1));
}
