//! Accepts ordinary arguments without the general validator, whose set-up is a fifth of a server's
//! start and of its memory. It never refuses: what it is not sure of, that validator decides.

use serde_json::Value;

pub(super) fn surely_fits(schema: &Value, value: &Value) -> bool {
    let Some(keywords) = schema.as_object() else { return *schema == true };
    let properties = keywords.get("properties").and_then(Value::as_object);
    let mut items = value.as_array().into_iter().flatten();
    let members = || value.as_object().into_iter().flatten();
    // Within these bounds, comparing as floats is exact.
    let exact =
        |number: &Value| number.as_f64().filter(|number| number.abs() <= (1u64 << 53) as f64 - 1.0);
    let bounded = |bound: &Value, holds: fn(&f64, &f64) -> bool| {
        exact(value).zip(exact(bound)).is_some_and(|(value, bound)| holds(&value, &bound))
    };
    keywords.iter().all(|(keyword, rule)| match keyword.as_str() {
        "$schema" | "description" | "title" | "default" => true,
        "type" => match rule.as_str() {
            Some("string") => value.is_string(),
            Some("integer") => value.is_i64() || value.is_u64(),
            Some("number") => value.is_number(),
            Some("boolean") => value.is_boolean(),
            Some("array") => value.is_array(),
            Some("object") => value.is_object(),
            _ => false,
        },
        "enum" => rule.as_array().is_some_and(|choices| choices.contains(value)),
        "minimum" => bounded(rule, f64::ge),
        "maximum" => bounded(rule, f64::le),
        "items" => items.all(|item| surely_fits(rule, item)),
        "required" => rule.as_array().is_some_and(|names| {
            names.iter().all(|name| name.as_str().is_some_and(|name| value.get(name).is_some()))
        }),
        "properties" => members()
            .all(|(name, member)| rule.get(name).is_none_or(|inner| surely_fits(inner, member))),
        "additionalProperties" => members().all(|(name, member)| {
            properties.is_some_and(|known| known.contains_key(name)) || surely_fits(rule, member)
        }),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn values() -> impl Strategy<Value = Value> {
        let leaves = vec![
            json!(null),
            json!(true),
            json!("a"),
            json!(-1),
            json!(2),
            json!(2.0),
            json!(2.5),
            json!(u64::MAX),
        ];
        select(leaves).prop_recursive(2, 8, 3, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::vec(("[ab]", inner), 0..3).prop_map(Value::from_iter),
            ]
        })
    }

    fn schemas() -> impl Strategy<Value = Value> {
        select(vec![json!(true), json!(false), json!({})]).prop_recursive(3, 12, 3, |inner| {
            let keyword = prop_oneof![
                select(vec!["string", "integer", "number", "boolean", "array", "object", "null"])
                    .prop_map(|name| ("type", json!(name))),
                (select(vec!["minimum", "maximum", "exclusiveMinimum"]), -1..4)
                    .prop_map(|(name, bound)| (name, json!(bound))),
                (select(vec!["items", "additionalProperties", "not"]), inner.clone()),
                inner.prop_map(|inner| ("properties", json!({"a": inner}))),
                Just(("required", json!(["a"]))),
                Just(("enum", json!(["a", 2]))),
            ];
            prop::collection::vec(keyword, 0..3).prop_map(Value::from_iter)
        })
    }

    #[test]
    fn an_ordinary_call_is_accepted() {
        let count = json!({"type": "integer", "minimum": 0, "description": "How many."});
        let schema = json!({"type": "object", "properties": {"count": count}, "required": ["count"], "additionalProperties": false});
        assert!(surely_fits(&schema, &json!({"count": 3})));
        assert!(!surely_fits(&schema, &json!({"count": -3})));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn it_accepts_nothing_that_the_general_validator_refuses(schema in schemas(), value in values()) {
            prop_assert!(!surely_fits(&schema, &value) || jsonschema::is_valid(&schema, &value));
        }
    }
}
