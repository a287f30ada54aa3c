//! What a member or a call gives: enough of Node to follow an API, a path or a text through the code.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use oxc_ast::ast::{Argument, Expression};
use oxc_span::{GetSpan, Span};

use super::apis::{self, COMPUTED, FORWARDED_REQUIRE};
use super::value::{DECODED, DOWNLOADED, GAP, HOME, MAX_ITEMS, ROOT, Value};
use super::{Note, Scanner};
use crate::javascript::Power;

/// No API that matters has a longer name.
const MAX_NAME_BYTES: usize = 80;
/// What `Object.entries(process.env)` gives.
pub const ENVIRONMENT_LIST: &str = "environment";
/// In the names of the helpers that bundlers wrap around `require(...)`.
const INTEROP: [&str; 5] = ["__toESM", "__toModule", "_interop", "__importStar", "__importDefault"];

impl Scanner<'_> {
    pub(super) fn global(&self, name: &str) -> Value {
        match name {
            "undefined" => Value::Nothing,
            "globalThis" | "global" | "window" | "self" => Value::Api("globalThis".into()),
            "__filename" => Value::text(&format!("{ROOT}/{}", self.path)),
            "__dirname" => self.global("__filename").map_text(folder_of),
            "fileURLToPath" | "pathToFileURL" | "await" => Value::Api("String".into()),
            "__require" | "__non_webpack_require__" => Value::Api("require".into()),
            _ if apis::is_global(name) => Value::Api(name.into()),
            _ => Value::Unknown,
        }
    }

    /// `key` is `None` if it is computed.
    pub(super) fn member(&mut self, object: &Value, key: Option<&str>, span: Span) -> Value {
        match (object, key) {
            (Value::Api(name), _) => self.member_of_api(name, key, span),
            (Value::Function(_), Some("constructor")) => Value::Api("Function".into()),
            (_, Some("constructor")) => Value::Function(None),
            (Value::Object(_), Some(key)) => object.property(key).cloned().unwrap_or_default(),
            (Value::List(items), None) => {
                items.iter().cloned().fold(Value::Nothing, Value::or).or(Value::Unknown)
            }
            (Value::List(items), Some(key)) => {
                key.parse().ok().and_then(|at: usize| items.get(at)).cloned().unwrap_or_default()
            }
            (Value::Text(_) | Value::Either(_), Some("href")) => object.clone(),
            (Value::Text(text), Some("pathname")) if text.starts_with(ROOT) => object.clone(),
            (_, Some("length" | "status" | "statusCode")) => Value::Unknown,
            _ => Value::tainted(object.taint()),
        }
    }

    fn member_of_api(&mut self, name: &str, key: Option<&str>, span: Span) -> Value {
        let api = |name: &str| Value::Api(name.into());
        match (name, key.unwrap_or(COMPUTED)) {
            ("process.env", "hasOwnProperty") => api("Object.hasOwn"),
            ("process.env", _) => self.variable(key, span),
            (_, "default" | "promises" | "posix") | ("module", "Module" | "prototype") => api(name),
            ("module", "constructor" | "parent") | ("require", "main") => api("module"),
            ("process", "mainModule") => api("module"),
            (_, "constructor") => api("Function"),
            ("globalThis", key) if key != COMPUTED => self.global(key),
            ("Bun" | "Deno" | "import.meta", "env") => api("process.env"),
            ("import.meta", "url" | "filename") => self.global("__filename"),
            ("import.meta", "dirname" | "dir") => self.global("__dirname"),
            ("module" | "import.meta", "require" | "_load") | ("process", "getBuiltinModule") => {
                api("require")
            }
            ("process", "execPath") => Value::text("node"),
            ("path", "sep") => Value::text("/"),
            ("process", "argv" | "platform" | "arch" | "pid" | "stdin" | "stdout" | "stderr")
            | ("module", "exports")
            | (_, "prototype" | "name" | "length") => Value::Unknown,
            (_, key) if name.len() + key.len() > MAX_NAME_BYTES => api(name),
            (_, key) => api(&format!("{name}.{key}")),
        }
    }

    pub(super) fn call(
        &mut self,
        callee: &Expression<'_>,
        arguments: &[Argument<'_>],
        span: Span,
    ) -> Value {
        let callee = callee.get_inner_expression();
        let Some(member) = callee.as_member_expression() else {
            let function = self.value(callee);
            return self.call_value(&function, callee, arguments, span);
        };
        let (object, key) = self.object_and_key(member);
        match (&object, key.as_deref()) {
            (Value::Api(name), Some(key @ ("call" | "apply" | "bind" | "then" | "catch")))
                if &**name != "Reflect" =>
            {
                self.call_indirectly(name, key, arguments, span)
            }
            (Value::Text(_) | Value::Either(_) | Value::List(_), key)
                if key != Some("constructor") =>
            {
                let item = if object.items().is_empty() { &object } else { &Value::Unknown };
                let handed = Value::tainted(item.taint());
                let values = self.arguments(arguments, &handed, false);
                if let (Expression::Identifier(id), Some("push")) = (member.object(), key) {
                    self.scopes.update(&id.name, |list| pushed(&list, &values));
                }
                if handed != Value::Unknown {
                    // As in `.then(eval)`.
                    let apis = values.iter().filter_map(Value::api);
                    apis.for_each(|name| {
                        drop(self.call_api(name, std::slice::from_ref(&handed), span))
                    });
                }
                method(&object, key.unwrap_or_default(), &values)
            }
            (_, key) => {
                let function = self.member(&object, key, member.span());
                self.call_value(&function, callee, arguments, span)
            }
        }
    }

    fn call_value(
        &mut self,
        function: &Value,
        callee: &Expression<'_>,
        arguments: &[Argument<'_>],
        span: Span,
    ) -> Value {
        if let Value::Api(name) = function {
            let is_client = apis::power(name) == Some(Power::Network) && !name.contains("erve");
            let keeps_to_itself = matches!(
                &**name,
                "util.promisify" | "String" | "Promise.resolve" | "Reflect.get" | "Object.hasOwn"
            );
            let handed = Value::tainted(is_client.then_some(DOWNLOADED));
            let mut values = self.arguments(arguments, &handed, keeps_to_itself);
            if name.starts_with("String.fromC") {
                values = vec![from_codes(arguments)];
            }
            return self.call_api(name, &values, span);
        }
        let name = match callee {
            Expression::Identifier(id) => Some(id.name.as_str()),
            _ => None,
        };
        let any_name = name.or_else(|| callee.as_member_expression()?.static_property_name());
        let is_interop = any_name.is_some_and(|name| INTEROP.iter().any(|it| name.starts_with(it)));
        let values = self.arguments(arguments, &Value::Unknown, is_interop);
        match (values.first(), function) {
            (Some(module @ Value::Api(_)), _) if is_interop => {
                values[1..].iter().for_each(|value| self.escape(value, span));
                // A helper that is the package's own could do anything with it.
                if module.api().and_then(apis::power) != Some(Power::Files) {
                    self.escape(module, span);
                }
                module.clone()
            }
            // Such a helper, minified.
            (Some(module @ Value::Api(api)), _)
                if apis::module(api).is_some()
                    && matches!(arguments[0], Argument::CallExpression(_)) =>
            {
                module.clone()
            }
            // A `require` that came by a way that was not followed.
            (Some(module @ Value::Text(text)), _)
                if name.is_some() && matches!(&**text, "child_process" | "node:child_process") =>
            {
                self.import(module, span)
            }
            (first, _) => {
                if let Some(path) = first.filter(|_| name.is_some()) {
                    let in_home = path.texts().iter().filter(|text| text.starts_with(HOME));
                    in_home.for_each(|path| self.note_credentials(path, span));
                }
                match function {
                    Value::Function(Some(returned)) => Value::clone(returned),
                    _ => Value::Unknown,
                }
            }
        }
    }

    fn call_indirectly(
        &mut self,
        name: &str,
        how: &str,
        arguments: &[Argument<'_>],
        span: Span,
    ) -> Value {
        let api = Value::Api(name.into());
        let handed = if how == "then" { &api } else { &Value::Unknown };
        let values = self.arguments(arguments, handed, false);
        let forwards =
            |it: &Argument<'_>| it.as_expression().is_some_and(|it| it.is_specific_id("arguments"));
        match (how, values.as_slice()) {
            ("apply", _) if name == "require" && arguments.iter().any(forwards) => {
                Value::Api(FORWARDED_REQUIRE.into())
            }
            ("apply", [_, list]) => self.call_api(name, list.items(), span),
            ("call" | "apply", _) => self.call_api(name, values.get(1..).unwrap_or_default(), span),
            ("bind", [_, bound @ ..]) if !bound.is_empty() => {
                self.call_api(name, bound, span);
                api
            }
            ("then", [Value::Function(Some(returned)), ..]) => Value::clone(returned),
            ("then", _) => {
                if !matches!(values.first(), Some(Value::Function(_))) {
                    self.escape(&api, span);
                }
                Value::Unknown
            }
            _ => api,
        }
    }

    /// A function among them is `handed` its first parameter.
    fn arguments(
        &mut self,
        arguments: &[Argument<'_>],
        handed: &Value,
        are_followed: bool,
    ) -> Vec<Value> {
        let mut values = Vec::with_capacity(arguments.len());
        for argument in arguments {
            match (argument, argument.as_expression()) {
                (Argument::SpreadElement(spread), _) => self.spread(spread, &mut values),
                (_, Some(function)) if function.is_function() => {
                    self.handed = handed.clone();
                    values.push(self.value(function));
                }
                (_, Some(expression)) if are_followed => values.push(self.value(expression)),
                (_, expression) => values.extend(expression.map(|it| self.let_go(it))),
            }
        }
        values
    }

    pub(super) fn call_api(&mut self, name: &str, arguments: &[Value], span: Span) -> Value {
        let nth = |index| arguments.get(index).unwrap_or(&Value::Nothing);
        let (first, second) = (nth(0), nth(1));
        let beside = |file: &Value| file.map_text(folder_of).join("/", first);
        match name {
            "require" => self.import(first, span),
            "module.createRequire" => {
                let files = first.texts().iter().filter_map(|text| text.strip_prefix(ROOT));
                files.for_each(|file| self.note(span, Note::RequiresFrom(file.into())));
                Value::Api("require".into())
            }
            "Worker" | "worker_threads.Worker" | "module.register" => {
                self.start_worker(first, span)
            }
            "require.resolve" | "import.meta.resolve"
                if first.spellings().all(|it| it.starts_with('.')) =>
            {
                beside(&self.global("__filename"))
            }
            "URL" if arguments.len() > 1 && !first.spellings().any(|it| it.contains("://")) => {
                let is_file = second.spellings().all(|base| base.starts_with(ROOT));
                if is_file { beside(second) } else { second.join("/", first) }
            }
            "path.join" => Value::join_all(arguments, "/"),
            "path.resolve" => {
                let is_absolute =
                    |it: &Value| it.spellings().all(|it| it.starts_with(['/', ROOT, HOME]));
                Value::join_all(
                    &arguments[arguments.iter().rposition(is_absolute).unwrap_or(0)..],
                    "/",
                )
            }
            "path.dirname" => first.map_text(folder_of),
            "os.homedir" => Value::text(&HOME.to_string()),
            "atob" => decoded(first, "base64"),
            "Buffer.from" | "Buffer" => match second.exact().as_deref() {
                Some(encoding @ ("base64" | "base64url" | "hex")) => decoded(first, encoding),
                _ if matches!(first, Value::List(_)) => decoded(&Value::Unknown, ""),
                _ => first.clone(),
            },
            "unescape" | "decodeURIComponent" if first.exact().is_some() => {
                decoded(first, "percent")
            }
            _ if name.starts_with("zlib.") && name.ends_with("Sync") => {
                Value::tainted(first.taint().or(Some(DECODED)))
            }
            "util.promisify"
            | "String"
            | "String.raw"
            | "String.fromCharCode"
            | "String.fromCodePoint"
            | "URL"
            | "Request"
            | "require.resolve"
            | "path.normalize"
            | "Promise.resolve"
            | "Promise.all"
            | "Object.freeze"
            | "Object.getPrototypeOf"
            | "Reflect.getPrototypeOf" => first.clone(),
            "TextDecoder" => Value::Api(name.into()),
            "JSON.parse" | "Buffer.concat" | "TextDecoder.decode" | "unescape"
            | "decodeURIComponent" => Value::tainted(first.taint()),
            "Reflect.get" => self.member(first, second.exact().as_deref(), span),
            "Reflect.apply" | "Reflect.construct" => match first.api() {
                Some(inner) if !inner.starts_with("Reflect.") => {
                    self.call_api(inner, arguments.last().map_or(&[], Value::items), span)
                }
                _ => Value::Unknown,
            },
            "Object.entries" | "Object.values" if first.api() == Some("process.env") => {
                Value::Api(ENVIRONMENT_LIST.into())
            }
            "environment.map" | "environment.sort" => Value::Api(ENVIRONMENT_LIST.into()),
            "environment.join" => self.serialise(&[Value::Api(ENVIRONMENT_LIST.into())], span),
            "JSON.stringify" | "util.inspect" | "URLSearchParams" | "querystring.stringify" => {
                self.serialise(arguments, span)
            }
            _ => self.use_api(name, arguments, span),
        }
    }
}

/// A method of a text or a list.
fn method(object: &Value, name: &str, arguments: &[Value]) -> Value {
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

fn pushed(list: &Value, more: &[Value]) -> Value {
    match list {
        Value::List(items) if items.len() < MAX_ITEMS => {
            Value::List(items.iter().chain(more).take(MAX_ITEMS).cloned().collect())
        }
        _ => list.clone(),
    }
}

fn folder_of(path: &str) -> String {
    match path.rsplit_once('/') {
        Some((_, "..")) => format!("{path}/.."),
        Some((folder, last)) if !last.contains(GAP) => folder.into(),
        _ if path.starts_with([ROOT, HOME]) && !path.contains(GAP) => format!("{path}/.."),
        _ => GAP.into(),
    }
}

fn decoded(text: &Value, encoding: &str) -> Value {
    let bytes = text.exact().and_then(|text| match encoding {
        "hex" => hex::decode(text).ok(),
        "percent" => Some(percent_encoding::percent_decode_str(&text).collect()),
        _ => {
            let standard = text.trim_end_matches('=').replace('-', "+").replace('_', "/");
            BASE64_STANDARD_NO_PAD.decode(standard).ok()
        }
    });
    match bytes.and_then(|bytes| String::from_utf8(bytes).ok()) {
        Some(plain) => Value::text(&DECODED.to_string()).join("", &Value::literal(&plain)),
        None => Value::tainted(text.taint().or(Some(DECODED))),
    }
}

/// Every tokeniser makes single characters so, and only a whole text of them is in disguise.
fn from_codes(arguments: &[Argument<'_>]) -> Value {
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
