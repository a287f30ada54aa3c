//! The examples `fetch` and `search`, as a user runs them.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::last_record;
use crate::support::site::{Site, redirect, respond};
use crate::support::{Scratch, example, write};

#[test]
fn fetch_reads_a_page_from_a_granted_origin_as_markdown() {
    let page =
        r#"<html><script>hidden()</script><h1>Guide</h1><p><a href="next">On</a></p></html>"#;
    let site = Site::answering(move |request, out| match request.target() {
        "/old" => redirect(out, "/guide/start"),
        "/guide/start" => respond(out, 200, &["content-type: text/html"], page),
        _ => respond(out, 404, &[], ""),
    });
    let scratch = Scratch::new();
    scratch.install(example("fetch"), json!({}));
    let fetch = |path| scratch.call("fetch", "page", json!({"url": site.url(path)}));
    fetch("/old").fails().says("plugpen grant fetch --origin");
    assert_eq!(site.connections(), 0);

    scratch.run(&["grant", "fetch", "--origin", &site.origin]).succeeds();
    let link = format!("[On]({})", site.url("/guide/next"));
    fetch("/old").succeeds().says("# Guide").says(&link).never_says("hidden");
    fetch("/missing").fails().says("404");
}

#[test]
fn search_honours_gitignore_and_meets_no_refusal() {
    let scratch = Scratch::new();
    scratch.install(example("search"), json!({}));
    scratch.write(".gitignore", "build/\n*.log\n!kept.log\n");
    scratch.write("src/.gitignore", "generated.rs\n");
    scratch.write("src/main.rs", "// first\nlet needle = 1;\n");
    let left_out =
        ["build/a.rs", "a.log", "src/generated.rs", ".git/config", ".env", ".ssh/config"];
    for path in left_out.into_iter().chain(["kept.log"]) {
        scratch.write(path, "needle\n");
    }
    write(scratch.sibling.join("a.txt"), "needle\n");
    symlink(&scratch.sibling, scratch.workspace.join("outside")).unwrap();

    let search = |arguments| {
        let found = scratch.call("search", "grep", arguments).text();
        assert_eq!(last_record(&scratch)["refused"], json!([]));
        found.trim_end().to_owned()
    };
    let in_source = "src/main.rs:2:let needle = 1;";
    assert_eq!(search(json!({"pattern": "ne+dle"})), format!("kept.log:1:needle\n{in_source}"));
    assert_eq!(search(json!({"pattern": "NEEDLE", "ignore_case": true, "path": "src"})), in_source);
    scratch.call("search", "grep", json!({"pattern": "("})).fails();
}
