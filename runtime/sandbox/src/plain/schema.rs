//! The JSON Schema of each WIT value type. `None` stands for a type that JSON cannot hold.

use serde_json::{Map, Value, json};
use wasmtime::component::Type;
use wasmtime::component::types::ComponentFunc;

pub(super) fn of_function(signature: &ComponentFunc) -> Option<Value> {
    signature.results().try_for_each(|ty| of(&ty).map(drop))?;
    object(signature.params())
}

fn of(ty: &Type) -> Option<Value> {
    Some(match ty {
        Type::Bool => json!({"type": "boolean"}),
        Type::S8 => integer(i8::MIN, i8::MAX),
        Type::U8 => integer(u8::MIN, u8::MAX),
        Type::S16 => integer(i16::MIN, i16::MAX),
        Type::U16 => integer(u16::MIN, u16::MAX),
        Type::S32 => integer(i32::MIN, i32::MAX),
        Type::U32 => integer(u32::MIN, u32::MAX),
        Type::S64 => integer(i64::MIN, i64::MAX),
        Type::U64 => integer(u64::MIN, u64::MAX),
        Type::Float32 | Type::Float64 => json!({"type": "number"}),
        Type::Char => json!({"type": "string", "minLength": 1, "maxLength": 1}),
        Type::String => json!({"type": "string"}),
        Type::List(list) => json!({"type": "array", "items": of(&list.ty())?}),
        Type::Record(record) => object(record.fields().map(|field| (field.name, field.ty)))?,
        Type::Tuple(tuple) => {
            let items = tuple.types().map(|ty| of(&ty)).collect::<Option<Vec<_>>>()?;
            // Model APIs reject an array schema with no `items`.
            json!({"type": "array", "prefixItems": items, "items": {}, "minItems": items.len(), "maxItems": items.len()})
        }
        Type::Enum(cases) => names(cases.names()),
        Type::Flags(flags) => json!({"type": "array", "items": names(flags.names())}),
        Type::Variant(variant) => any_of(variant.cases().map(|item| case(item.name, item.ty)))?,
        Type::Result(result) => any_of([case("ok", result.ok()), case("err", result.err())])?,
        Type::Option(option) => match option.ty() {
            inner @ Type::Option(_) => {
                any_of([case("some", Some(inner)), Some(json!({"type": "null"}))])?
            }
            inner => any_of([of(&inner), Some(json!({"type": "null"}))])?,
        },
        _ => return None,
    })
}

fn integer<T: Into<Value>>(minimum: T, maximum: T) -> Value {
    json!({"type": "integer", "minimum": minimum.into(), "maximum": maximum.into()})
}

fn names<'a>(names: impl Iterator<Item = &'a str>) -> Value {
    json!({"type": "string", "enum": names.collect::<Vec<_>>()})
}

fn any_of(choices: impl IntoIterator<Item = Option<Value>>) -> Option<Value> {
    Some(json!({"anyOf": choices.into_iter().collect::<Option<Vec<_>>>()?}))
}

/// A case is its name, or an object of its name and payload.
fn case(name: &str, payload: Option<Type>) -> Option<Value> {
    let Some(payload) = payload else { return Some(names([name].into_iter())) };
    let mut schema = object([(name, payload)].into_iter())?;
    schema["required"] = json!([name]);
    Some(schema)
}

fn object<'a>(fields: impl Iterator<Item = (&'a str, Type)>) -> Option<Value> {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (name, ty) in fields {
        properties.insert(name.to_owned(), of(&ty)?);
        if !matches!(ty, Type::Option(_)) {
            required.push(name);
        }
    }
    Some(
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false}),
    )
}
