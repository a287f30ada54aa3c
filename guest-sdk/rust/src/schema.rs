//! JSON Schemas from Rust types, cut down to the forms that every model API accepts.

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Map, Value, json};

pub(crate) type Object = Map<String, Value>;

/// Larger integers lose digits in agents that are written in JavaScript.
const MAX_SAFE_INTEGER: i64 = (1 << 53) - 1;

/// The plain, self-contained schema of `T`.
pub fn schema_of<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft2020_12();
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let generator = settings.with_transform(RecursiveTransform(simplify));
    let mut schema = generator.into_generator().into_root_schema_for::<T>();
    // Some model APIs refuse an object without `properties`.
    let root = schema.ensure_object();
    root.entry("properties").or_insert(json!({}));
    schema.to_value()
}

/// The name and schema of each property of an object's schema.
pub(crate) fn properties_mut(schema: &mut Value) -> impl Iterator<Item = (&String, &mut Object)> {
    (schema.get_mut("properties").and_then(Value::as_object_mut))
        .into_iter()
        .flatten()
        .filter_map(|(name, property)| Some((name, property.as_object_mut()?)))
}

/// Whether `key` occurs at any depth.
pub(crate) fn contains_key(value: &Value, key: &str) -> bool {
    match value {
        Value::Object(members) => {
            (members.iter()).any(|(name, member)| name == key || contains_key(member, key))
        }
        Value::Array(items) => items.iter().any(|item| contains_key(item, key)),
        _ => false,
    }
}

fn simplify(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    schema.shift_remove("title");
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.trim().to_owned();
    }
    replace_number_format(schema);
    merge_string_choices(schema);

    let required = schema.get("required").and_then(Value::as_array);
    let required = required.cloned().unwrap_or_default();
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        for (name, property) in properties {
            if let Value::Object(property) = property
                && !required.iter().any(|entry| entry == name)
            {
                drop_null(property);
            }
        }
    }
}

/// Formats such as `uint32` mean nothing to a validator or a model, whereas bounds do.
fn replace_number_format(schema: &mut Object) {
    let bounds: Option<(i64, i64)> = match schema.get("format").and_then(Value::as_str) {
        Some("int8") => Some((i8::MIN.into(), i8::MAX.into())),
        Some("int16") => Some((i16::MIN.into(), i16::MAX.into())),
        // `isize` and `usize` have 32 bits in a guest.
        Some("int32" | "int") => Some((i32::MIN.into(), i32::MAX.into())),
        Some("int64" | "int128") => Some((-MAX_SAFE_INTEGER, MAX_SAFE_INTEGER)),
        Some("uint8") => Some((0, u8::MAX.into())),
        Some("uint16") => Some((0, u16::MAX.into())),
        Some("uint32" | "uint") => Some((0, u32::MAX.into())),
        Some("uint64" | "uint128") => Some((0, MAX_SAFE_INTEGER)),
        Some("float" | "double") => None,
        _ => return,
    };
    schema.shift_remove("format");
    if let Some((minimum, maximum)) = bounds {
        schema.entry("minimum").or_insert(minimum.into());
        schema.entry("maximum").or_insert(maximum.into());
    }
}

/// An enum with documented variants arrives as a `oneOf`. This makes it one `enum`, and moves the
/// variants' comments into its description.
fn merge_string_choices(schema: &mut Object) {
    let Some(Value::Array(choices)) = schema.get("oneOf") else {
        return;
    };
    let description = schema.get("description").and_then(Value::as_str);
    let mut lines: Vec<String> = description.map(str::to_owned).into_iter().collect();
    let mut values = Vec::new();
    for choice in choices {
        match (&choice["const"], &choice["enum"]) {
            (Value::String(value), _) => {
                values.push(json!(value));
                let comment = choice["description"].as_str();
                lines.extend(comment.map(|comment| format!("{value}: {}", comment.trim())));
            }
            (_, Value::Array(group)) if choice["type"] == "string" => values.extend(group.clone()),
            _ => return,
        }
    }
    schema.shift_remove("oneOf");
    schema.insert("type".into(), "string".into());
    schema.insert("enum".into(), values.into());
    if !lines.is_empty() {
        schema.insert("description".into(), lines.join("\n").into());
    }
}

/// An optional property is left out rather than set to null, so that it has a single type.
fn drop_null(property: &mut Object) {
    if property.get("default") == Some(&Value::Null) {
        property.shift_remove("default");
    }
    if let Some(Value::Array(values)) = property.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::Array(types)) = property.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_mut_slice() {
            property["type"] = only.take();
        }
    }
    if let Some(Value::Array(choices)) = property.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
        if let [Value::Object(only)] = choices.as_mut_slice() {
            let only = std::mem::take(only);
            property.shift_remove("anyOf");
            for (key, value) in only {
                property.entry(key).or_insert(value);
            }
        }
    }
}
