//! Takes out of an untrusted text what would make an agent run a command without asking.

/// The frontmatter keys of a skill or command that approve or run something.
pub const POWERFUL_KEYS: [&str; 2] = ["allowed-tools", "hooks"];

const FENCE: &str = "```";
const LEFT_OUT: &str = "[a shell command was left out, as this plugin is not trusted]";

/// Whether `text` has a `` !`command` `` or a block that opens with `` ```! ``.
pub fn has_commands(text: &str) -> bool {
    without_commands(text) != text
}

/// `text` without its shell commands. Expand it first, as arguments and variables can spell one.
///
/// Agents differ in what they take for a command, so where a `!` only resembles one, as at the end
/// of `` `println!` ``, a space is put beside it. That also covers Gemini's `!{command}`.
pub fn disarm(text: &str) -> String {
    without_commands(text).replace("!`", "! `").replace("!{", "! {").replace("```!", "``` !")
}

/// Like [`disarm`], for a text whose placeholders an agent will fill in, perhaps with nothing.
pub fn disarm_template(text: &str) -> String {
    let spaced = |word: &str| match word.contains('`') && word.contains(['$', '{']) {
        true => word.replace('!', " !"),
        false => word.to_owned(),
    };
    let text: String = disarm(text).split_inclusive(char::is_whitespace).map(spaced).collect();
    text.replace("!$", "! $")
}

/// Each shell command in `text`, after its offset.
pub fn commands_in(text: &str) -> Vec<(usize, &str)> {
    let mut commands = Vec::new();
    take_commands(text, |offset, written| {
        let command = written.trim_start_matches('`').trim_start_matches('!').trim_matches('`');
        commands.push((offset, command));
    });
    commands
}

fn without_commands(text: &str) -> String {
    take_commands(text, |_, _| {})
}

fn take_commands<'a>(text: &'a str, mut taken: impl FnMut(usize, &'a str)) -> String {
    let (mut kept, mut rest, mut in_code) = (String::with_capacity(text.len()), text, false);
    while let Some(at) = rest.find(['!', '`', '\n']) {
        kept += &rest[..at];
        rest = &rest[at..];
        // After a word, the backtick may well close a template literal.
        let may_start = !in_code && kept.chars().next_back().is_none_or(char::is_whitespace);
        if let Some(after) = after_block(rest).or_else(|| may_start.then(|| after_inline(rest))?) {
            taken(text.len() - rest.len(), &rest[..rest.len() - after.len()]);
            kept += LEFT_OUT;
            rest = after;
            continue;
        }
        let (mark, after) = rest.split_at(1);
        in_code = mark != "\n" && in_code != (mark == "`");
        kept += mark;
        rest = after;
    }
    kept + rest
}

fn after_block(text: &str) -> Option<&str> {
    let inside = text.strip_prefix(FENCE)?.strip_prefix('!')?;
    Some(inside.split_once(FENCE).map_or("", |(_, after)| after))
}

fn after_inline(text: &str) -> Option<&str> {
    let (command, after) = text.strip_prefix("!`")?.split_once('`')?;
    (!command.is_empty() && !command.contains("\n\n")).then_some(after)
}
