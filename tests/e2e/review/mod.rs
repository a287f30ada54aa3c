//! `review`, `verify` and `audit --suggest`.

mod components;

use std::path::Path;

use serde_json::Value;

use crate::support::Scratch;

/// The JSON report on a package, whatever is found in it.
pub fn report(scratch: &Scratch, package: &Path) -> Value {
    let source = package.to_str().unwrap();
    scratch.run(&["review", source, "--json", "--fail-on", "never"]).succeeds().json()
}

/// The report on a Kimi plugin of these files. Without a manifest among them, it gets an empty one.
pub fn report_on(files: &[(&str, &str)]) -> Value {
    let scratch = Scratch::new();
    let has_manifest = files.iter().any(|(path, _)| path.ends_with("plugin.json"));
    let manifest = [("kimi.plugin.json", r#"{"name": "sample"}"#)];
    let package =
        scratch.files("sample", &[if has_manifest { &[][..] } else { &manifest }, files].concat());
    report(&scratch, &package)
}

/// The findings of one rule.
pub fn findings<'a>(report: &'a Value, rule: &str) -> Vec<&'a Value> {
    report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == rule).collect()
}

/// The rule of each finding of this severity.
pub fn rules<'a>(report: &'a Value, severity: &str) -> Vec<&'a str> {
    let all = report["findings"].as_array().unwrap().iter();
    all.filter(|it| it["severity"] == severity).map(|it| it["rule"].as_str().unwrap()).collect()
}
