//! What the methods of texts and lists give.

use oxc_ast::ast::Argument;

use super::value::{DECODED, MAX_ITEMS, Value};

pub(super) fn method(object: &Value, name: &str, arguments: &[Value]) -> Value {
    let exact = |index: usize| arguments.get(index).and_then(Value::exact);
    match (object, name, object.exact()) {
        (Value::List(items), "join", _) => {
            Value::join_all(&**items, exact(0).as_deref().unwrap_or(","))
        }
        (Value::List(items), "reverse", _) => Value::List(items.iter().rev().cloned().collect()),
        (Value::List(_), "concat", _) => {
            arguments.iter().fold(object.clone(), |list, more| match more {
                Value::List(items) => pushed(&list, items),
                one => pushed(&list, std::slice::from_ref(one)),
            })
        }
        (_, "concat", _) => Value::join_all([object].into_iter().chain(arguments), ""),
        (_, "toString", _) if exact(0).is_some_and(|it| it == "hex" || it == "base64") => {
            Value::Unknown
        }
        (_, "toString" | "trim" | "trimEnd", _) => object.clone(),
        (_, "split", Some(text)) if text.len() <= MAX_ITEMS && object.taint().is_none() => {
            let Some(separator) = exact(0) else { return Value::Unknown };
            Value::List(
                text.split(&separator).filter(|it| !it.is_empty()).map(Value::text).collect(),
            )
        }
        (_, "replace" | "replaceAll", _) => match (exact(0), exact(1)) {
            (Some(old), Some(new)) if !old.is_empty() && new.len() <= old.len() => {
                let most = if name == "replace" { 1 } else { usize::MAX };
                object.map_text(|text| text.replacen(&old, &new, most))
            }
            // As when a slash is trimmed from the end of an address.
            (None, Some(new))
                if new.is_empty() && object.spellings().any(|it| it.contains("://")) =>
            {
                object.clone()
            }
            _ => Value::tainted(object.taint()),
        },
        _ => Value::tainted(object.taint()),
    }
}

pub(super) fn pushed(list: &Value, more: &[Value]) -> Value {
    match list {
        Value::List(items) if items.len() < MAX_ITEMS => {
            Value::List(items.iter().chain(more).take(MAX_ITEMS).cloned().collect())
        }
        _ => list.clone(),
    }
}

/// Every tokeniser makes single characters so, and only a whole text of them is in disguise.
pub(super) fn from_codes(arguments: &[Argument<'_>]) -> Value {
    let codes = arguments.iter().map(|argument| match argument {
        Argument::NumericLiteral(code) => char::from_u32(code.value as u32),
        _ => None,
    });
    match codes.collect::<Option<String>>() {
        Some(text) if arguments.len() > 2 => {
            Value::text(&DECODED.to_string()).join("", &Value::literal(&text))
        }
        Some(text) => Value::literal(&text),
        None => Value::tainted(arguments.iter().any(Argument::is_spread).then_some(DECODED)),
    }
}
