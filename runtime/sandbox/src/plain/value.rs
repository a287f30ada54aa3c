//! Converts between JSON and WIT values, in the shapes that [`super::schema`] describes.

use serde_json::{Value, json};
use wasmtime::component::{Type, Val};

/// Above this a float no longer says which integer was meant.
const EXACT_FLOATS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

pub(super) fn from_json(value: Value, ty: &Type) -> Option<Val> {
    Some(match (ty, value) {
        (Type::Bool, Value::Bool(value)) => Val::Bool(value),
        (Type::S8, value) => Val::S8(integer(&value)?),
        (Type::U8, value) => Val::U8(integer(&value)?),
        (Type::S16, value) => Val::S16(integer(&value)?),
        (Type::U16, value) => Val::U16(integer(&value)?),
        (Type::S32, value) => Val::S32(integer(&value)?),
        (Type::U32, value) => Val::U32(integer(&value)?),
        (Type::S64, value) => Val::S64(integer(&value)?),
        (Type::U64, value) => Val::U64(integer(&value)?),
        (Type::Float32, value) => {
            Val::Float32(Some(value.as_f64()? as f32).filter(|number| number.is_finite())?)
        }
        (Type::Float64, value) => Val::Float64(value.as_f64()?),
        (Type::Char, Value::String(text)) => Val::Char(text.parse().ok()?),
        (Type::String, Value::String(text)) => Val::String(text),
        (Type::Enum(_), Value::String(name)) => Val::Enum(name),
        (Type::Flags(_), names) => Val::Flags(serde_json::from_value(names).ok()?),
        (Type::List(list), Value::Array(items)) => {
            let ty = list.ty();
            Val::List(items.into_iter().map(|item| from_json(item, &ty)).collect::<Option<_>>()?)
        }
        (Type::Tuple(tuple), Value::Array(items)) => Val::Tuple(
            items
                .into_iter()
                .zip(tuple.types())
                .map(|(item, ty)| from_json(item, &ty))
                .collect::<Option<_>>()?,
        ),
        (Type::Record(record), Value::Object(mut members)) => {
            let fields = record.fields().map(|field| {
                let member = members.swap_remove(field.name).unwrap_or_default();
                Some((field.name.to_owned(), from_json(member, &field.ty)?))
            });
            Val::Record(fields.collect::<Option<_>>()?)
        }
        (Type::Variant(variant), value) => {
            let (name, payload) = split_case(value)?;
            let ty = variant.cases().find(|case| case.name == name)?.ty;
            Val::Variant(name, payload_from_json(payload, ty)?)
        }
        (Type::Result(result), value) => Val::Result(match split_case(value)? {
            (name, payload) if name == "ok" => Ok(payload_from_json(payload, result.ok())?),
            (_, payload) => Err(payload_from_json(payload, result.err())?),
        }),
        (Type::Option(_), Value::Null) => Val::Option(None),
        (Type::Option(option), value) => {
            let value =
                if matches!(option.ty(), Type::Option(_)) { split_case(value)?.1 } else { value };
            Val::Option(payload_from_json(value, Some(option.ty()))?)
        }
        _ => return None,
    })
}

fn integer<T: TryFrom<i128>>(value: &Value) -> Option<T> {
    let number = value.as_number()?;
    let whole_float = || {
        number.as_f64().filter(|n| n.fract() == 0.0 && n.abs() <= EXACT_FLOATS).map(|n| n as i128)
    };
    number.as_i128().or_else(whole_float)?.try_into().ok()
}

fn split_case(value: Value) -> Option<(String, Value)> {
    match value {
        Value::String(name) => Some((name, Value::Null)),
        Value::Object(members) => members.into_iter().next(),
        _ => None,
    }
}

fn payload_from_json(payload: Value, ty: Option<Type>) -> Option<Option<Box<Val>>> {
    ty.map_or(Some(None), |ty| from_json(payload, &ty).map(|value| Some(Box::new(value))))
}

pub(super) fn to_json(value: Val) -> Value {
    match value {
        Val::Bool(value) => value.into(),
        Val::S8(number) => number.into(),
        Val::U8(number) => number.into(),
        Val::S16(number) => number.into(),
        Val::U16(number) => number.into(),
        Val::S32(number) => number.into(),
        Val::U32(number) => number.into(),
        Val::S64(number) => number.into(),
        Val::U64(number) => number.into(),
        // By way of its shortest decimal, so that 0.1 does not become 0.10000000149.
        Val::Float32(number) => float(number.to_string().parse().unwrap_or(f64::NAN)),
        Val::Float64(number) => float(number),
        Val::Char(character) => character.to_string().into(),
        Val::String(text) | Val::Enum(text) => text.into(),
        Val::Flags(names) => names.into(),
        Val::List(items) | Val::Tuple(items) => items.into_iter().map(to_json).collect(),
        Val::Record(fields) => {
            fields.into_iter().map(|(name, field)| (name, to_json(field))).collect()
        }
        Val::Variant(name, payload) => case(&name, payload),
        Val::Result(Ok(payload)) => case("ok", payload),
        Val::Result(Err(payload)) => case("err", payload),
        Val::Option(Some(inner)) if matches!(*inner, Val::Option(_)) => case("some", Some(inner)),
        Val::Option(Some(inner)) => to_json(*inner),
        // Also the types that keep a function from being a tool.
        _ => Value::Null,
    }
}

/// JSON has no number for NaN and the infinities.
fn float(number: f64) -> Value {
    if number.is_finite() { number.into() } else { number.to_string().into() }
}

fn case(name: &str, payload: Option<Box<Val>>) -> Value {
    payload.map_or_else(|| name.into(), |payload| json!({name: to_json(*payload)}))
}
