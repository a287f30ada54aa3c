//! Agents in Markdown and YAML: what they are read as, and what is refused.

use std::path::Path;

use plugpen_manifest::agent::{Agent, Folder, ToolLimits, Variables, fill};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;
use tempfile::TempDir;

use crate::package;

struct Loaded {
    agents: Vec<Agent>,
    problems: String,
    _root: TempDir,
}

fn load(files: &[(&str, &str)]) -> Loaded {
    let root = package(files);
    let folder = Folder::new(root.path(), |path| path.ends_with(".env"));
    let (agents, diagnostics) = folder.load([Path::new("agents")]);
    let problems: Vec<_> = diagnostics.into_iter().map(|item| item.message).collect();
    Loaded { agents, problems: problems.join("\n"), _root: root }
}

impl Loaded {
    fn names(&self) -> Vec<&str> {
        self.agents.iter().map(|agent| agent.name.as_str()).collect()
    }

    #[track_caller]
    fn get(&self, name: &str) -> &Agent {
        let found = self.agents.iter().find(|agent| agent.name == name);
        found.unwrap_or_else(|| panic!("no {name}: {}", self.problems))
    }

    fn prompt(&self, name: &str) -> String {
        let variables = [("cwd", "/here".into()), ("base_prompt", "Base.".into())];
        self.get(name).prompt(&Variables::from(variables)).unwrap()
    }
}

fn limits(keys: &str) -> ToolLimits {
    load(&[("agents/a.md", &format!("---\n{keys}\n---\nWork."))]).get("a").tools.clone()
}

#[test]
fn a_markdown_agent_loads_however_it_is_saved() {
    let clean = "---\nname: reviewer\ndescription: Use when: asked\ntools: Read, Grep\n---\n\
                 In ${cwd}${windows_notes}, keep ${HOME} and {% this %}.\n";
    for text in [clean.to_owned(), format!("\u{feff}\n{clean}").replace('\n', "\r\n")] {
        let loaded = load(&[("agents/deep/x.md", &text), ("agents/README.md", "Notes")]);
        assert_eq!((loaded.names(), &*loaded.problems), (vec!["reviewer"], ""));
        assert_eq!(loaded.get("reviewer").description, "Use when: asked");
        assert_eq!(json!(loaded.get("reviewer").tools)["tools"], json!(["Read", "Grep"]));
        assert_eq!(loaded.prompt("reviewer"), "In /here, keep ${HOME} and {% this %}.");
    }
}

#[test]
fn tool_lists_understand_every_spelling_and_denial_wins() {
    let some =
        limits("tools: Shell mcp__github, mcp__db__read_*\ndisallowed-tools: [mcp__*__drop]");
    for name in ["Bash", "run_shell_command", "mcp__github__issue", "mcp__db__read_row"] {
        assert!(some.allows(&["other", name]), "{name}");
    }
    for name in ["Read", "mcp__github2__issue", "mcp__db__write_row", "mcp__github__drop"] {
        assert!(!some.allows(&[name]), "{name}");
    }
    assert!(!some.allows(&["Bash", "mcp__x__drop"]));
    assert_eq!(limits("tools: '*'\ndisallowedTools: '*'"), ToolLimits::default());
    assert!(!limits("tools: []").allows(&["Read"]));
    assert!(!limits("tools: Bash(git log, git diff)").allows(&["Bash"]));
    assert!(!limits("disallowedTools: Bash(rm *)").allows(&["Bash"]));
    assert!(!limits("tools: ReadMediaFile").allows(&["Read"]));
    let switched = limits("tools: {bash: false}\npermission: {edit: deny}");
    assert!(
        switched.allows(&["Read"]) && switched.denies(&["Bash"]) && switched.denies(&["Write"])
    );
}

#[test]
fn opencodes_switches_never_leave_more_than_they_say() {
    for (keys, expected) in [
        ("tools: {'*': false, read: true}", &["Read"][..]),
        ("permission: {'*': deny, read: allow, edit: ask}", &["Read", "Write"]),
        ("permission: {'*': deny, bash: {'git *': allow}}", &[]),
        ("tools: Read, Bash\npermission: {'*': deny, read: allow, edit: allow}", &["Read"]),
        ("permission: deny", &[]),
        ("permission: {bash: {'rm *': deny}}", &["Read", "Write", "other"]),
        ("permission: allow\ntools: {read: true}", &["Read", "Write", "Bash", "other"]),
    ] {
        let (limits, mut tools) = (limits(keys), vec!["Read", "Write", "Bash", "other"]);
        tools.retain(|tool| limits.allows(&[tool]));
        assert_eq!(tools, expected, "{keys}");
    }
}

#[test]
fn a_spec_extends_others_and_its_parts_cause_no_noise() {
    let loaded = load(&[
        (
            "agents/base/common.yaml",
            "agent:\n  system_prompt_path: ./system.md\n  system_prompt_args: {A: base, B: base}\n  \
             tools: ['kimi_cli.tools.shell:Shell', 'kimi_cli.tools.file:WriteFile']\n  model: k2",
        ),
        (
            "agents/base/system.md",
            "${A} ${B} ${C}\n{% if C %}\n{% include 'tail.md' %}\n{% endif %}",
        ),
        ("agents/base/tail.md", "in ${KIMI_WORK_DIR | upper}"),
        (
            "agents/main.yml",
            "version: '1'\nagent:\n  extend: base/common.yaml\n  name: Main\n  tools: inherit\n  \
             model:\n  system_prompt_args: {A: inherit, B: own, C: 3}\n  \
             exclude_tools: ['kimi_cli.tools.file:WriteFile']\n  \
             subagents: {helper: {path: sub.yaml, description: Helps}}",
        ),
        (
            "agents/sub.yaml",
            "agent:\n  extend: ./main.yml\n  exclude_tools:\n  tools: [inherit, Grep]",
        ),
        ("agents/openai.yaml", "interface: {display_name: Other}"),
        (
            "agents/plain/agent.yaml",
            "agent: {extend: default, system_prompt_args: {ROLE_ADDITIONAL: R}}",
        ),
    ]);
    assert_eq!((loaded.names(), &*loaded.problems), (vec!["Main", "plain", "helper"], ""));
    assert_eq!(loaded.prompt("Main"), "base own 3\nin /HERE");
    let (main, helper) = (loaded.get("Main"), loaded.get("helper"));
    assert!(main.tools.allows(&["Bash"]) && !main.tools.allows(&["Write"]));
    assert_eq!((&main.settings["model"], json!(main.subagents)), (&json!("k2"), json!(["helper"])));
    assert!(["Bash", "Write", "Grep"].iter().all(|tool| helper.tools.allows(&[tool])));
    assert_eq!(helper.description, "Helps");
    assert_eq!(loaded.prompt("plain"), "Base.\n\nR");
    assert_eq!(loaded.get("plain").tools, ToolLimits::default());
}

#[test]
fn only_a_spec_has_python_tools_and_only_those_that_it_may_use() {
    let spec = "agent: {extend: default, tools: ['x:Unused'], exclude_tools: ['x:Off'], \
                allowed_tools: ['my.tools:Query', 'x:Off', 'kimi_cli.tools.shell:Shell']}";
    let loaded = load(&[("agents/a.yaml", spec), ("agents/b.md", "---\ntools: x:Text\n---\nHi")]);
    let entries: Vec<_> = loaded.get("a").python.iter().map(|tool| &tool.entry).collect();
    assert_eq!(entries, ["my.tools:Query"]);
    assert!(loaded.get("b").python.is_empty());
    assert!(loaded.problems.contains("x:Text: only a YAML spec loads Python tools"));
    assert!(!loaded.problems.contains("Query"));
}

#[test]
fn a_broken_agent_costs_only_itself_and_is_explained() {
    let spec = |keys: &str| ("agents/x.yaml", format!("agent: {{{keys}}}"));
    let template = |text: &str| ("agents/x.j2", text.to_owned());
    let document = |text: &str| ("agents/x.md", text.to_owned());
    for ((file, content), cause) in [
        (document("Just text"), "no frontmatter"),
        (document("---\nname: x\n---"), "no prompt"),
        (document("---\nname: ../x\n---\nWork."), "has the name \"../x\""),
        (document("---\nname: Good\n---\nWork."), "as agents/good.md has"),
        (document("---\ntools: [1]\n---\nWork."), "other than names in tools"),
        (spec("name: x"), "add system_prompt_path"),
        (spec("extend: ./x.yaml"), "cycle of extend: agents/x.yaml -> agents/x.yaml"),
        (spec("extend: ../y.yaml"), "agents/x.yaml -> y.yaml -> agents/x.yaml"),
        (spec("extend: default, subagents: {s: {path: x.yaml}}"), "cycle of subagents"),
        (spec("extend: ../../y.yaml"), "outside"),
        (spec("system_prompt_path: ../.env"), "may hold secrets"),
        (("agents/x.yaml", "version: 2\nagent: {}".into()), "version 2"),
        (("agents/x.yaml", "extend: default".into()), "under agent:"),
        (template("\n${TYPO}"), "x.j2:2) (`${TYPO}`); define"),
        (template("{% if %}"), "syntax error"),
        (template("{% include '../.env' %}"), "../.env"),
        (template("{% include 'x.j2' %}"), "cycle of includes: x.j2 -> x.j2"),
        (
            template(
                "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
            ),
            "do less",
        ),
        (template(&format!("{{% set x = 'x' %}}{}", "{% set x = x ~ x %}".repeat(60))), "do less"),
        (template("${'x' | indent(99999999999, true)}"), "do less"),
        (
            template(&format!("{{% for a in range(999) %}}{}{{% endfor %}}", "x".repeat(3000))),
            "2 MiB",
        ),
        (template("${'x' * 99999999}"), "`*` on line 1"),
        (template("{% set x = 1 %}\n{% set x = [x, x] %}"), "not constant on line 2"),
        (template("{% import 'x.j2' as x %}"), "use include"),
        (template("{% set a = namespace() %}{% set a.a = a %}${a}"), "namespace"),
        (template(&format!("${{{}1}}", "(".repeat(3000))), "recursion limits"),
        (template(&format!("${{{}NO}}", "NO~".repeat(1990))), "undefined"),
        (template(&format!("${{{}NO}}", "not ".repeat(3990))), "undefined"),
        (template(&"{% elif 0 %}".repeat(50_000)), "over the limit of 4000"),
    ] {
        let user =
            file.ends_with("j2").then_some(("agents/u.yaml", "agent: {system_prompt_path: x.j2}"));
        let mut files = vec![
            ("agents/good.md", "---\n---\nWork."),
            ("y.yaml", "agent: {extend: agents/x.yaml}"),
            (".env", "TOKEN=hunter2"),
            (file, &content),
        ];
        files.extend(user);
        let loaded = load(&files);
        assert_eq!(loaded.names(), ["good"], "{cause}");
        assert!(loaded.problems.contains(cause), "{cause}: {}", loaded.problems);
        assert!(loaded.problems.lines().count() == 1 && !loaded.problems.contains("hunter2"));
    }
}

#[test]
fn a_template_has_loops_conditions_macros_and_filters() {
    let template = "{% macro item(text) %}- ${text | trim}{% endmacro %}\n\
        {% set names = LIST | split(',') %}\n\
        {% for name in names if name not in ['b', 'z'] %}\n${item(name ~ loop.index)}\n{% endfor %}\n\
        ${range(2) | join} ${UNSET | default('none')} {% raw %}${kept}{% endraw %}";
    let spec = "agent: {system_prompt_path: p, system_prompt_args: {LIST: 'a,b, c'}}";
    let loaded = load(&[("agents/a.yaml", spec), ("agents/p", template)]);
    assert_eq!(loaded.prompt("a"), "- a1\n- c2\n01 none ${kept}");
}

const PIECES: &[&str] = &[
    "agent:",
    "\n  ",
    "\n",
    "---\n",
    "extend: ",
    "default",
    "a.yaml",
    "b.md",
    "name: ",
    "tools: ",
    "subagents: ",
    "system_prompt_path: ",
    "inherit",
    "[",
    "]",
    "{",
    "}",
    "${",
    "{% ",
    " %}",
    "(",
    "é",
    "include ",
    "'",
    "*",
    ": ",
    "../",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_spec_and_template_load_or_are_explained(
        spec in prop::collection::vec(select(PIECES), 0..5),
        template in prop::collection::vec(select(PIECES), 0..8),
    ) {
        let spec = format!("agent:\n  name: a\n  system_prompt_path: b.md\n  {}", spec.concat());
        let loaded = load(&[("agents/a.yaml", &spec), ("agents/b.md", &template.concat())]);
        match loaded.agents.first() {
            Some(agent) => prop_assert!(agent.prompt(&Variables::new()).is_ok()),
            None => prop_assert!(loaded.problems.starts_with("agents/a.yaml: this agent is left out")),
        }
    }

    #[test]
    fn filling_changes_only_known_names_and_only_once(before in "[a${}é]{0,8}", value in "[a${}é]{0,8}") {
        let variables = Variables::from([("cwd", format!("{value}${{os}}"))]);
        let filled = fill(&format!("{before}${{cwd}}{before}"), &variables).unwrap();
        prop_assert_eq!(filled, format!("{before}{value}${{os}}{before}"));
    }

    #[test]
    fn a_denial_never_allows_more(
        allowed in "[ab*]{1,3}", denied in "[ab*]{1,3}", names in prop::collection::vec("[ab]{1,3}", 1..3),
    ) {
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let wide = ToolLimits { allowed: Some(vec![allowed.into()]), denied: Vec::new() };
        let narrow = ToolLimits { denied: vec![denied.into()], ..wide.clone() };
        let each = |name: &&str| narrow.denies(&[name]);
        prop_assert_eq!(narrow.allows(&names), wide.allows(&names) && !names.iter().any(each));
    }
}
