//! One table of the tools that agents have built in, with each agent's names for them.

/// Whose names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vocabulary {
    /// Claude Code's, which are the canonical ones.
    Claude,
    /// Kimi Code's and Kiki's.
    Kimi,
    /// The classes of the older kimi-cli, as its agent files list them.
    KimiCli,
    /// Codex's. Its hooks hear of every shell tool as `Bash`.
    Codex,
    /// Gemini CLI's.
    Gemini,
    /// OpenCode's.
    OpenCode,
}

/// A tool that several agents have, under different names.
#[derive(Debug, PartialEq, Eq)]
pub struct BuiltinTool {
    /// By [`Vocabulary`]: its name and then any others, a space apart. Empty where there is none.
    names: [&'static str; 6],
    /// The arguments whose names differ, each by [`Vocabulary`].
    keys: &'static [[&'static str; 6]],
}

const FILE: [&str; 6] = ["file_path", "path", "path", "path", "file_path", "filePath"];
const FOLDER: [&str; 6] = ["path", "path", "path", "path", "dir_path", "path"];

#[rustfmt::skip]
static TOOLS: [BuiltinTool; 16] = [
    tool(["Bash", "Bash", "Shell", "exec_command shell shell_command local_shell", "run_shell_command", "bash"], &[
        ["command", "command", "command", "cmd", "command", "command"],
        ["cwd", "cwd", "", "workdir", "dir_path", "workdir"],
        ["run_in_background", "run_in_background", "run_in_background", "", "is_background", ""],
    ]),
    tool(["Read", "Read ReadMediaFile", "ReadFile ReadMediaFile", "view_image", "read_file", "read"], &[
        FILE,
        ["offset", "line_offset", "line_offset", "", "start_line", "offset"],
        ["limit", "n_lines", "n_lines", "", "", "limit"],
    ]),
    tool(["Write", "Write", "WriteFile", "", "write_file", "write"], &[FILE]),
    tool(["Edit MultiEdit", "Edit", "StrReplaceFile", "", "replace", "edit multiedit"], &[
        FILE,
        ["old_string", "old_string", "", "", "old_string", "oldString"],
        ["new_string", "new_string", "", "", "new_string", "newString"],
        ["replace_all", "replace_all", "", "", "allow_multiple", "replaceAll"],
    ]),
    tool(["", "", "", "apply_patch", "", "apply_patch patch"], &[["command", "command", "", "command", "", "patchText"]]),
    tool(["Glob", "Glob", "Glob", "", "glob", "glob"], &[FOLDER]),
    tool(["Grep", "Grep", "Grep", "", "grep_search search_file_content", "grep"], &[
        FOLDER,
        ["glob", "glob", "glob", "", "include_pattern", "include"],
    ]),
    tool(["LS", "", "", "", "list_directory", "list"], &[FOLDER]),
    tool(["WebFetch", "FetchURL", "FetchURL", "", "web_fetch", "webfetch"], &[]),
    tool(["WebSearch", "WebSearch", "SearchWeb", "web_search", "google_web_search", "websearch"], &[]),
    tool(["Agent Task", "Agent", "Agent Task", "spawn_agent", "", "task"], &[]),
    tool(["Skill", "Skill", "", "", "activate_skill", "skill"], &[["skill", "skill", "", "", "name", "name"]]),
    tool(["TodoWrite", "TodoList", "SetTodoList", "update_plan", "write_todos", "todowrite"], &[]),
    tool(["AskUserQuestion", "AskUserQuestion", "AskUserQuestion", "request_user_input", "ask_user", "question"], &[]),
    tool(["EnterPlanMode", "EnterPlanMode", "EnterPlanMode", "", "enter_plan_mode", ""], &[]),
    tool(["ExitPlanMode", "ExitPlanMode", "ExitPlanMode", "", "exit_plan_mode", ""], &[]),
];

const fn tool(names: [&'static str; 6], keys: &'static [[&'static str; 6]]) -> BuiltinTool {
    BuiltinTool { names, keys }
}

impl BuiltinTool {
    /// Every one.
    pub fn all() -> &'static [Self] {
        &TOOLS
    }

    /// The tool that any agent calls `name`. No name means two tools.
    pub fn named(name: &str) -> Option<&'static Self> {
        TOOLS.iter().find(|tool| tool.names().any(|known| known == name))
    }

    /// Claude Code's name, or else the first that it has.
    pub fn canonical(&self) -> &'static str {
        self.names().next().unwrap_or_default()
    }

    /// Whether it is `apply_patch`, which does the work of `Edit` and `Write` for some models.
    pub fn is_patch(&self) -> bool {
        self.canonical() == "apply_patch"
    }

    /// Its name in one vocabulary. `None` if that agent has no such tool.
    pub fn name_in(&self, vocabulary: Vocabulary) -> Option<&'static str> {
        self.names_in(vocabulary).next()
    }

    /// Its name in one vocabulary, and then its other and former names there.
    pub fn names_in(&self, vocabulary: Vocabulary) -> impl Iterator<Item = &'static str> + use<> {
        self.names[vocabulary as usize].split_ascii_whitespace()
    }

    /// What `to` calls the argument that `from` calls `key`.
    pub fn key_in<'a>(&self, key: &'a str, from: Vocabulary, to: Vocabulary) -> &'a str {
        let row = self.keys.iter().find(|row| !key.is_empty() && row[from as usize] == key);
        row.map(|row| row[to as usize]).filter(|name| !name.is_empty()).unwrap_or(key)
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.names.iter().flat_map(|names| names.split_ascii_whitespace())
    }
}
