//! Splits a script in a language that has no parser here into names, strings and signs.

use crate::programs::language::Syntax;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// With its dots, as `os.path.join`. After a bracket it starts with one.
    Name(&'a str),
    /// What stands between quotes, and the quote.
    Text(&'a str, char),
    Sign(char),
}

/// Each token after its offset. Comments and spaces are left out, but not line ends.
pub(super) fn tokens(code: &str, syntax: Syntax) -> impl Iterator<Item = (usize, Token<'_>)> {
    let (line_comment, block_comment) = match syntax {
        Syntax::JavaScript => ("//", Some(("/*", "*/"))),
        Syntax::PowerShell => ("#", Some(("<#", "#>"))),
        _ => ("#", None),
    };
    let is_in_name = move |c: char| {
        c.is_alphanumeric() || "_.$".contains(c) || c == '-' && syntax == Syntax::PowerShell
    };
    let mut rest = code;
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start_matches([' ', '\t', '\r']);
            let (offset, first) = (code.len() - rest.len(), rest.chars().next()?);
            if rest.starts_with(line_comment) {
                rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
            } else if let Some((_, end)) =
                block_comment.filter(|(start, _)| rest.starts_with(start))
            {
                rest = rest.split_once(end).map_or("", |(_, after)| after);
            } else if let Some(after) = rest.strip_prefix("\\\n") {
                rest = after;
            } else if matches!(first, '"' | '\'') || first == '`' && syntax != Syntax::PowerShell {
                return Some((offset, Token::Text(string(&mut rest, syntax), first)));
            } else if is_in_name(first) {
                let name;
                (name, rest) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()));
                // As in Python's `f"…"`.
                if !(name.len() <= 2 && syntax == Syntax::Python && rest.starts_with(['"', '\''])) {
                    return Some((offset, Token::Name(name)));
                }
            } else {
                rest = &rest[first.len_utf8()..];
                return Some((offset, Token::Sign(first)));
            }
        }
    })
}

/// Takes a string. One that cannot span lines ends with its line, so a stray quote costs no more.
fn string<'a>(rest: &mut &'a str, syntax: Syntax) -> &'a str {
    let is_triple =
        syntax == Syntax::Python && (rest.starts_with("'''") || rest.starts_with("\"\"\""));
    let (quote, inside) = rest.split_at(if is_triple { 3 } else { 1 });
    let escape = if syntax == Syntax::PowerShell { b'`' } else { b'\\' };
    let (bytes, mut end) = (inside.as_bytes(), 0);
    while end < bytes.len()
        && !bytes[end..].starts_with(quote.as_bytes())
        && (bytes[end] != b'\n' || is_triple || quote == "`")
    {
        end += if bytes[end] == escape { 2 } else { 1 };
    }
    let (text, after) = inside.split_at(end.min(bytes.len()));
    *rest = after.strip_prefix(quote).unwrap_or(after);
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::finding::Findings;
    use crate::programs::walk::{Place, Walk};
    use crate::programs::{Reached, Start};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_is_read_in_order(code in r#"([ a=é.,/\n#;|<>(){}\[\]$`'"\\-]|'''|os.system\(|sh -c |python -c |npx |def ){0,40}"#) {
            for syntax in [Syntax::Shell, Syntax::Python, Syntax::JavaScript, Syntax::PowerShell, Syntax::Other] {
                prop_assert!(tokens(&code, syntax).map(|(offset, _)| offset).is_sorted_by(|a, b| a < b));
                let (mut reached, mut findings) = (Reached::new(), Findings::default());
                let place = Place::new("a", 1, Start::Plugin);
                Walk::new(None, &mut reached, &mut findings).inline(&code, syntax, &place.input(), &place);
                prop_assert!(!findings.0.contains_key("download-run"));
            }
        }
    }
}
