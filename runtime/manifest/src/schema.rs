//! Bounds what a plugin's schema can make the host do, since validation runs outside the sandbox.

use serde_json::Value;

/// The most JSON values in a schema once each `$ref` is written out. Large real ones have 2,000.
const MAX_EXPANDED_VALUES: usize = 50_000;
/// The deepest nesting once each `$ref` is written out. Validators recurse on the host's stack.
const MAX_EXPANDED_DEPTH: usize = 128;
/// Schemas up to this size validate ordinary arguments in microseconds.
const SMALL_SCHEMA_VALUES: usize = 500;

/// Keywords that make a `$ref` mean something other than a pointer into the same schema.
const INDIRECT_KEYWORDS: [&str; 2] = ["$dynamicRef", "$recursiveRef"];
const COSTLY_KEYWORDS: [&str; 6] = [
    "$ref",
    "pattern",
    "patternProperties",
    "uniqueItems",
    "unevaluatedProperties",
    "unevaluatedItems",
];

/// Whether validating against `schema` takes time proportional to the arguments' size, and little.
pub fn has_bounded_cost(schema: &Value) -> bool {
    let mut pending = vec![schema];
    for _ in 0..SMALL_SCHEMA_VALUES {
        match pending.pop() {
            None => return true,
            Some(Value::Array(items)) => pending.extend(items),
            Some(Value::Object(members)) => {
                // An argument called "pattern" has a schema as its value, and the keyword does not.
                let is_keyword = |key: &&str| {
                    members.get(*key).is_some_and(|v| *key != "pattern" || v.is_string())
                };
                if COSTLY_KEYWORDS.iter().any(is_keyword) {
                    return false;
                }
                pending.extend(members.values());
            }
            Some(_) => {}
        }
    }
    false
}

/// What a schema has that is costly, with each `$ref` written out.
#[derive(Clone, Copy, Debug, Default)]
pub struct SchemaCost {
    /// The places where it refers back to a part that contains them.
    pub recursions: usize,
    /// Regular expressions.
    pub patterns: usize,
}

impl SchemaCost {
    /// `None` if validating against `schema` cannot be bounded. It fails if a `$ref` leads nowhere.
    pub fn of(schema: &Value) -> Result<Option<Self>, String> {
        let mut expansion = Expansion::new(schema);
        match expansion.visit(schema, 0) {
            Ok(()) => Ok(Some(expansion.cost)),
            Err(problem) if expansion.dangles => Err(problem),
            Err(_) => Ok(None),
        }
    }
}

pub(crate) fn check(schema: &Value) -> Result<SchemaCost, String> {
    let mut expansion = Expansion::new(schema);
    expansion.visit(schema, 0)?;
    Ok(expansion.cost)
}

struct Expansion<'a> {
    root: &'a Value,
    entered: Vec<&'a str>,
    values: usize,
    cost: SchemaCost,
    dangles: bool,
}

impl<'a> Expansion<'a> {
    fn new(root: &'a Value) -> Self {
        Self { root, entered: Vec::new(), values: 0, cost: SchemaCost::default(), dangles: false }
    }

    fn visit(&mut self, value: &'a Value, depth: usize) -> Result<(), String> {
        self.values += 1;
        if self.values > MAX_EXPANDED_VALUES || depth > MAX_EXPANDED_DEPTH {
            return Err(format!(
                "\"parameters\" has over {MAX_EXPANDED_VALUES} values or {MAX_EXPANDED_DEPTH} levels once \
                 each $ref is written out; simplify the schema"
            ));
        }
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| self.visit(item, depth + 1)),
            Value::Object(members) => {
                let keyword = |key: &str| members.get(key).and_then(Value::as_str);
                let nested_id = (depth > 0 && !std::ptr::eq(value, self.root)).then_some("$id");
                if let Some(key) = INDIRECT_KEYWORDS
                    .into_iter()
                    .chain(nested_id)
                    .find(|key| keyword(key).is_some())
                {
                    return Err(format!(
                        "\"parameters\" uses {key}; use a $ref such as \"#/$defs/item\""
                    ));
                }
                let keyed = members.get("patternProperties").and_then(Value::as_object);
                self.cost.patterns +=
                    keyword("pattern").iter().count() + keyed.map_or(0, serde_json::Map::len);
                if let Some(reference) = keyword("$ref") {
                    self.follow(reference, depth)?;
                }
                members.values().try_for_each(|member| self.visit(member, depth + 1))
            }
            _ => Ok(()),
        }
    }

    fn follow(&mut self, reference: &'a str, depth: usize) -> Result<(), String> {
        if self.entered.contains(&reference) {
            self.cost.recursions += 1;
            return Ok(());
        }
        let pointer = reference.strip_prefix('#').map(percent_encoding::percent_decode_str);
        let target = pointer.and_then(|pointer| self.root.pointer(&pointer.decode_utf8_lossy()));
        self.dangles = target.is_none();
        let target = target.ok_or_else(|| {
            format!("\"parameters\" has the $ref {reference:?}; point into the same schema, as in \"#/$defs/item\"")
        })?;
        self.entered.push(reference);
        self.visit(target, depth + 1)?;
        self.entered.pop();
        Ok(())
    }
}
