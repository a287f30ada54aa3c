//! The part of Jinja whose cost fuel can bound.
//!
//! A list that holds another twice, forty times over, takes forty instructions to build and for ever
//! to print or compare. A prompt needs no such thing, so every way to build one is left out.

use minijinja::machinery::{Instruction, Token, get_compiled_template, tokenize};
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};

/// A unit pays for one instruction or 64 bytes of text.
const FUEL: u64 = 100_000;
/// Each include counts as about ten.
const MAX_RECURSION: usize = 100;
/// Of one file, where a stretch of prose is one. The compiler recurses over chains such as `a ~ b ~ …`.
const MAX_TOKENS: usize = 4000;
const GLOBALS_LEFT_OUT: [&str; 4] = ["debug", "dict", "namespace", "range"];
const FILTERS_LEFT_OUT: [&str; 10] =
    ["batch", "chain", "dictsort", "groupby", "items", "map", "pprint", "slice", "sum", "zip"];

pub(super) fn environment<'a>() -> Environment<'a> {
    let mut environment = Environment::new();
    environment.set_syntax(syntax());
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(FUEL));
    environment.set_recursion_limit(MAX_RECURSION);
    GLOBALS_LEFT_OUT.iter().for_each(|name| environment.remove_global(name));
    FILTERS_LEFT_OUT.iter().for_each(|name| environment.remove_filter(name));
    // A real list, which fuel pays for, in place of a lazy one.
    environment.add_function("range", |first: i16, end: Option<i16>| {
        end.map_or(0..first, |end| first..end).collect::<Vec<_>>()
    });
    environment
}

/// Whether `source` keeps to the subset. An error completes "the file …".
pub(super) fn check(source: &str) -> Result<(), String> {
    let tokens = tokenize(source, false, syntax()).map_while(Result::ok);
    for (count, (token, span)) in tokens.enumerate() {
        if count == MAX_TOKENS {
            return Err(format!("is over the limit of {MAX_TOKENS} names and marks in tags"));
        }
        if matches!(token, Token::Plus | Token::Mul | Token::Pow) {
            let line = span.start_line;
            return Err(format!("has {token} on line {line}, which is not supported; join with ~"));
        }
    }
    let environment = environment();
    // A syntax error is reported, with its place, when the template is used.
    let Ok(template) = environment.template_from_str(source) else { return Ok(()) };
    let compiled = get_compiled_template(&template);
    for code in compiled.blocks.values().chain([&compiled.instructions]) {
        for (at, instruction) in (0..).map_while(|at| Some((at, code.get(at)?))) {
            let (what, fix) = match instruction {
                Instruction::BuildList(Some(1..))
                | Instruction::BuildTuple(Some(1..))
                | Instruction::BuildMap(1..) => {
                    ("a list or map that is not constant", "write it out")
                }
                Instruction::ExportLocals => ("an import", "use include"),
                _ => continue,
            };
            let line = code.get_line(at).unwrap_or(1);
            return Err(format!("has {what} on line {line}, which is not supported; {fix}"));
        }
    }
    Ok(())
}

fn syntax() -> SyntaxConfig {
    let mut syntax = SyntaxConfig::builder();
    syntax.variable_delimiters("${", "}").trim_blocks(true).lstrip_blocks(true);
    syntax.keep_trailing_newline(true).build().expect("the marks are distinct")
}
