//! Each manifest in `ui/` beside what is said about it. `BLESS=1` rewrites the latter.

use std::fs;
use std::path::{Path, PathBuf};

use crate::parse;

fn report(bytes: &[u8]) -> String {
    let (verdict, requests, diagnostics) = match parse(bytes) {
        Ok(manifest) => ("accepted", manifest.requests(), manifest.warnings),
        Err(refusal) => ("refused", Vec::new(), refusal.0),
    };
    let requests = requests.iter().map(|it| format!("{}: {}\n  {}", it.access, it.key, it.words));
    let lines = diagnostics.iter().map(ToString::to_string).chain(requests);
    lines.fold(format!("{verdict}\n"), |report, line| format!("{report}{line}\n"))
}

fn inputs() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/manifest/ui");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let inputs: Vec<_> = paths.filter(|path| path.extension().unwrap() == "json").collect();
    assert!(!inputs.is_empty());
    inputs
}

#[test]
fn each_manifest_gets_the_diagnostics_beside_it() {
    let mut differences = String::new();
    for input in inputs() {
        let (actual, path) = (report(&fs::read(&input).unwrap()), input.with_extension("txt"));
        if std::env::var_os("BLESS").is_some() {
            fs::write(&path, &actual).unwrap();
        }
        if fs::read_to_string(&path).ok().as_ref() != Some(&actual) {
            differences += &format!("{} should now be:\n{actual}\n", path.display());
        }
    }
    assert!(differences.is_empty(), "{differences}If that is right, run again with BLESS=1.");
}

#[test]
fn how_an_editor_saved_the_file_makes_no_difference() {
    for input in inputs() {
        let plain = fs::read_to_string(&input).unwrap();
        let marked = format!("\u{FEFF}{plain}");
        let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
        for saved in [
            marked.clone().into_bytes(),
            plain.replace('\n', "\r\n").into_bytes(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ] {
            let [actual, expected] = [&saved, plain.as_bytes()].map(|b| format!("{:?}", parse(b)));
            assert_eq!(actual, expected, "{}", input.display());
        }
    }
}

#[test]
fn bytes_that_are_not_a_small_text_are_refused_with_the_cause() {
    let deep = format!(r#"{{"name": "a", "x": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    let large = format!(r#"{{"name": "a"}}{}"#, " ".repeat(4 << 20));
    for (bytes, cause) in [
        (&b"{\"name\": \"a\", \"description\": \"caf\xe9\"}"[..], "save it as UTF-8"),
        (b"", "not valid JSON"),
        (deep.as_bytes(), "recursion limit"),
        (large.as_bytes(), "limit of 4 MiB"),
    ] {
        let report = report(bytes);
        assert!(report.starts_with("refused") && report.contains(cause), "{report}");
    }
}
