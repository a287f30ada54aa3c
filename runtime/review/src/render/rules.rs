//! The rules themselves, for people and for scripts.

use serde_json::{Value, json};

use crate::Rule;

/// Every rule with its explanation, in Markdown.
pub fn rules() -> String {
    let mut page = "# Review rules\n\n`plugpen review --rules` prints this page. A rule's id does not change.\n"
        .to_owned();
    for (subject, rules) in Rule::SUBJECTS {
        page += &format!("\n## {subject}\n");
        for Rule { id, severity, title, explanation } in rules {
            page += &format!("\n### {id}\n\n**{title}** ({severity}). {explanation}\n");
        }
    }
    page
}

/// The same as an array.
pub fn rule_list() -> Value {
    let described = |Rule { id, severity, title, explanation }: &Rule| json!({"id": id, "severity": severity, "title": title, "explanation": explanation});
    Rule::SUBJECTS.iter().flat_map(|(_, rules)| *rules).map(|rule| described(rule)).collect()
}
