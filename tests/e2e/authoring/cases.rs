//! `plugpen test`.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::site::Site;
use crate::support::{Run, Scratch, assert_has, example, guest, repository, write};

fn package(scratch: &Scratch, name: &str, cases: &str) -> PathBuf {
    let folder = scratch.package(example(name), json!({}));
    write(folder.join("plugpen.test.toml"), cases);
    folder
}

fn test(name: &str, cases: &str, options: &[&str]) -> Run {
    let scratch = Scratch::new();
    scratch.author("test", &package(&scratch, name, cases), options)
}

/// Runs each case, which must pass if its text is empty, and otherwise fail with that text.
#[track_caller]
fn judge(name: &str, common: &str, cases: &[(&str, &str)]) {
    let file: String =
        cases.iter().map(|(case, _)| format!("[[case]]\n{common}\n{case}\n")).collect();
    let report = test(name, &file, &["--json"]).fails().json();
    let verdicts: &Vec<Value> = report["cases"].as_array().unwrap();
    assert_eq!(verdicts.len(), cases.len());
    for ((case, problem), verdict) in cases.iter().zip(verdicts) {
        assert_eq!(verdict["passed"], problem.is_empty(), "{case}: {verdict}");
        assert_has(&verdict["problems"].to_string(), problem);
    }
}

#[test]
fn every_rust_example_passes_its_cases() {
    let folders = fs::read_dir(repository().join("plugins-examples")).unwrap();
    let folders = folders.map(|entry| entry.unwrap().path());
    let examples: Vec<_> = folders.filter(|it| it.join("Cargo.toml").exists()).collect();
    assert!(examples.len() >= 8);
    for folder in examples {
        let scratch = Scratch::new();
        scratch.seed_cache(example(folder.file_name().unwrap().to_str().unwrap()));
        scratch.author("test", &folder, &[]).succeeds().says("ok ").says(" 0 failed");
    }
}

#[test]
fn each_expectation_fails_when_it_is_not_met() {
    let common = r#"tool = "page"
        arguments.url = "https://docs.rs/a?b=1"
        http = [{ url = "https://docs.rs/a", body = '{"n": 2, "list": [1, 2]}', headers.content-type = "application/json" }]"#;
    judge(
        "fetch",
        common,
        &[
            ("", ""),
            (r#"expect.text = '{"n": 2, "list": [1, 2]}'"#, ""),
            ("expect.text = '2'", "the result is"),
            ("expect = { contains = ['list', 'n'], lacks = 'x' }", ""),
            ("expect.contains = ['list', 'x']", "the result lacks"),
            ("expect.lacks = 'list'", "is in"),
            ("expect.json = { n = 2.0 }", ""),
            ("expect.json = { list = [1, 3] }", "the result.list[1] is 2, not 3"),
            ("expect.json = { list = [1] }", "the result.list is [1,2]"),
            ("expect.json = { other = 1 }", "the result.other is null"),
            ("expect.error = ''", "the expected error did not come"),
            ("expect.refused = ''", "the expected refusal did not come"),
            ("expect.block = ''", "the expected block did not come"),
            ("expect.log = 'x'", "the log lacks"),
            ("files.a = 'one'\nexpect.files = { a = 'one', b = false }", ""),
            ("expect.files.a = true", "a cannot be read"),
            ("files.a = 'one'\nexpect.files.a = 'two'", "a differs"),
            ("files.a = 'one'\nexpect.files.a = false", "a exists"),
            ("files.a = 'one'\nexpect.files.a.contains = 'w'", "a lacks"),
            ("continues = true\nexpect.files.a.contains = 'n'", ""),
        ],
    );
}

#[test]
fn requests_get_only_their_canned_replies_and_never_the_network() {
    let site = Site::new();
    let real = format!("grants.origins = ['{0}']\narguments.url = '{0}/'", site.origin);
    let with = |reply: &str| {
        format!("arguments.url = 'https://docs.rs/a?b=1'\nhttp = [{{ body = 'x', {reply} }}]")
    };
    judge(
        "fetch",
        "tool = 'page'",
        &[
            (&real, "has no reply left"),
            (&with("url = 'https://docs.rs/a?b=1', method = 'get'"), ""),
            (&with("url = 'https://docs.rs/*'"), ""),
            (&with("url = 'https://docs.rs/a?b=2'"), "no request came for https://docs.rs/a?b=2"),
            (&with("url = 'http://docs.rs/a'"), "GET https://docs.rs/a?b=1 has no reply left"),
            (&with("url = 'https://docs.rs/a', method = 'POST'"), "has no reply left"),
            (&with("url = 'https://docs.rs/a', request_headers.x-key = 'k'"), "x-key"),
            (&with("url = 'https://docs.rs/a', request_contains = 'k'"), "lacks"),
            (&with("url = 'https://docs.rs/a', status = 500"), "unexpected error"),
            // A reply does not open an origin, and a grant does not outlive its case.
            (
                &format!("arguments.url = '{0}/'\nhttp = [{{ url = '{0}/' }}]", site.origin),
                "unexpected refusal",
            ),
        ],
    );
    assert!(site.requests().is_empty());
}

#[test]
fn a_case_cannot_reach_the_users_files() {
    let scratch = Scratch::new();
    let private = write(scratch.sibling.join("private.csv"), "id\n1\n");
    let cases = [
        format!("grants.read = [{:?}]\narguments.file = {private:?}", scratch.sibling),
        "files.'../a.csv' = ''".into(),
        "files.'a.csv'.from = 'link.csv'".into(),
    ];
    let cases = cases.map(|case| format!("[[case]]\ntool = 'audit'\n{case}\n")).concat();
    let folder = package(&scratch, "table-audit", &cases);
    std::os::unix::fs::symlink(private, folder.join("link.csv")).unwrap();
    let printed = scratch.author("test", &folder, &[]).fails().says("0 passed").printed();
    assert_eq!(printed.matches("leads outside").count(), 3, "{printed}");
}

#[test]
fn it_leaves_the_users_home_as_it_was() {
    let scratch = Scratch::new();
    let folder = scratch.install(example("fetch"), json!({}));
    let records = fs::read(scratch.home.join("installed.json")).unwrap();
    let case = "[[case]]\ntool = 'page'\ngrants.origins = ['https://a.example']\narguments.url = 'https://b.example'\nexpect.refused = 'b.example'";
    write(folder.join("plugpen.test.toml"), case);
    scratch.package(guest("basics"), json!({}));
    let compiled = || fs::read_dir(scratch.home.join("cache")).unwrap().count();
    let before = compiled();
    scratch.author("test", &folder, &[]).succeeds();
    assert_eq!(fs::read(scratch.home.join("installed.json")).unwrap(), records);
    assert_eq!(scratch.run(&["audit", "--json"]).text(), "");
    assert_eq!(fs::read_dir(scratch.home.join("packages")).unwrap().count(), 1);
    assert_eq!(compiled(), before);
}

#[test]
fn a_case_that_names_nothing_in_the_plugin_fails() {
    judge(
        "guard",
        "",
        &[
            (
                "hook = 'PreToolUse'\narguments = { tool_name = 'Bash', tool_input.command = 'ls' }",
                "",
            ),
            ("hook = 'PreToolUse'\narguments.toolname = 'Bash'", "no hook matches"),
            ("hook = 'PreToolUse'\narguments.tool_name = 'Read'\nexpect.skipped = true", ""),
            (
                "hook = 'PreToolUse'\narguments = { tool_name = 'Bash', tool_input.command = 'git reset --hard' }\nexpect = { block = '', lacks = 'reset' }",
                "is in",
            ),
            ("hook = 'PostToolUse'", "has no hook on"),
            ("tool = 'nothing'\nexpect.error = ''", "has no tool called"),
            ("source = 'nothing'\nexpect.error = ''", "nothing"),
            ("adapter = 'nothing'\nexpect.error = ''", "there is no adapter"),
            ("skill = 'nothing'\nexpect.error = ''", "nothing"),
        ],
    );
}

#[test]
fn a_faulty_file_names_its_place_and_runs_nothing() {
    let case = "[[case]]\nname = 'first'\nhook = 'PreToolUse'\nexpect.skipped = true\n";
    for (file, problem) in [
        ("", "has no case"),
        ("[[case]]\nname = 'lost'", "lost: it needs exactly one of tool"),
        (&format!("{case}expect.txt = ''"), "line 5"),
        (&format!("version = 2\n{case}"), "upgrade plugpen"),
        (&"#\n".repeat(3 << 20), "4 MiB"),
    ] {
        test("guard", file, &[]).fails().says(problem).never_says("passed");
    }
    test("guard", case, &["--only", "second"]).fails().says("no case");
    test("guard", case, &["--only", "fir"]).succeeds().says("1 passed");
}

#[test]
fn what_is_not_sandboxed_runs_only_once_trusted() {
    let scratch = Scratch::new();
    let mark = scratch.sibling.join("ran");
    let hooks = json!([{"event": "Stop", "command": format!(": > '{}'", mark.display())}]);
    let folder = scratch.files(
        "loose",
        &[
            ("kimi.plugin.json", &json!({"name": "loose", "hooks": hooks}).to_string()),
            ("plugpen.test.toml", "[[case]]\nhook = 'Stop'"),
        ],
    );
    scratch.author("test", &folder, &[]).exits(3).says("--trust");
    assert!(!mark.exists());
    scratch.author("test", &folder, &["--trust"]).succeeds();
    assert!(mark.exists());
}

#[test]
fn the_cases_see_what_would_be_packed_and_the_plugins_that_it_needs() {
    let scratch = Scratch::new();
    let skill = |name| format!("---\nname: {name}\ndescription: Tidies.\n---\nTidy up.\n");
    let manifest =
        json!({"name": "upper", "skills": "./skills/", "x-kiki": {"dependencies": {"base": "^1"}}});
    let folder = scratch.files(
        "upper",
        &[
            ("kimi.plugin.json", &manifest.to_string()),
            ("skills/tidy/SKILL.md", &skill("tidy")),
            ("plugpen.test.toml", "[[case]]\nskill = 'tidy'\nexpect.contains = 'Tidy up'"),
        ],
    );
    scratch.author("test", &folder, &[]).fails();
    let base =
        scratch.files("base", &[("kimi.plugin.json", r#"{"name": "base", "version": "1.0.0"}"#)]);
    scratch.install_from(&base, &[]).succeeds();
    scratch.author("test", &folder, &[]).succeeds().says("1 passed");
    write(folder.join(".gitignore"), "tidy/");
    scratch.author("test", &folder, &[]).fails().says("1 failed");
}
