//! Enough of Node's globals and modules to follow an API, a path or an encoded text through the code.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use oxc_span::Span;

use super::apis::{self, COMPUTED};
use super::value::{DECODED, GAP, HOME, ROOT, Value};
use super::{Note, Scanner};

/// No API that matters has a longer name.
const MAX_NAME_BYTES: usize = 80;
/// What a copy of all of `process.env` is, such as `Object.entries` gives.
pub const ENVIRONMENT_LIST: &str = "environment";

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
            "Proxy" => {
                // Its handler is given the target. Bundlers wrap `require` so.
                if first.api() != Some("require") {
                    self.escape(first, span);
                }
                first.clone()
            }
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
            "Object.assign" | "Object.fromEntries"
                if arguments
                    .iter()
                    .any(|it| matches!(it.api(), Some("process.env" | ENVIRONMENT_LIST))) =>
            {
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
