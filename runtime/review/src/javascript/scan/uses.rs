//! Notes each import, and each use of a power with what it is aimed at.

use oxc_span::Span;
use plugpen_manifest::text;

use super::apis::{self, COMPUTED, FORWARDED_REQUIRE};
use super::library::ENVIRONMENT_LIST;
use super::value::{self, CUT, DOWNLOADED, GAP, HOME, ROOT, TAINTS, Value};
use super::{Note, Scanner, targets};
use crate::javascript::{EVERY_VARIABLE, OWN_FOLDER, Power};

const MAX_TARGET_BYTES: usize = 300;

impl Scanner<'_> {
    /// An API that goes where it is not followed counts as used, since anything may call it there.
    pub(super) fn escape(&mut self, value: &Value, span: Span) {
        match value.api() {
            // It is mostly handed round as a type.
            None | Some("Function") => {}
            Some("require" | FORWARDED_REQUIRE) => self.note(span, Note::ComputedImport),
            Some(name @ "process.env") => {
                self.note_use(Power::Environment, name, Some(EVERY_VARIABLE), span);
            }
            Some(name) => {
                apis::power(name).into_iter().for_each(|it| self.note_use(it, name, None, span))
            }
        }
    }

    pub(super) fn variable(&mut self, name: Option<&str>, span: Span) -> Value {
        self.note_use(Power::Environment, "process.env", name, span);
        match name {
            Some("HOME" | "USERPROFILE") => Value::text(&HOME.to_string()),
            Some(name) if name.ends_with("PLUGIN_ROOT") => Value::text(&ROOT.to_string()),
            _ => Value::Unknown,
        }
    }

    pub(super) fn import(&mut self, specifier: &Value, span: Span) -> Value {
        let mut module = Value::Unknown;
        for text in specifier.spellings() {
            let name = text.replace(TAINTS, "");
            let name = name.strip_prefix("file://").unwrap_or(&name);
            // A query only defeats the cache of modules.
            let name = name.split_once('?').map_or(name, |(name, _)| name);
            if ["data:", "http:", "https:"].iter().any(|scheme| name.starts_with(scheme)) {
                self.import_address(text, span);
            } else if name.contains([GAP, CUT]) {
                let ending = name.strip_prefix(GAP).and_then(|rest| rest.strip_prefix('/'));
                let ending = ending.filter(|it| !it.contains([GAP, CUT]) && !text.contains(TAINTS));
                let ending = ending.map(|it| value::spell(it.trim_start_matches("../"), "/", "/~"));
                self.note(span, ending.map_or(Note::ComputedImport, Note::ImportEnding));
            } else {
                let inner = name.strip_prefix(ROOT).map(|path| path.trim_start_matches('/'));
                let spelled = value::spell(inner.unwrap_or(name), "/", "/~");
                self.note(span, Note::Import { name: spelled, is_in_package: inner.is_some() });
                let api = apis::module(name).map(|name| Value::Api(name.into()));
                module = self.either(module, api, span);
            }
        }
        module
    }

    fn import_address(&mut self, address: &str, span: Span) {
        let origin = targets::origin(address);
        let through =
            if origin.is_some() { "an import of a URL" } else { "an import of a data: URL" };
        self.note_use(Power::Eval, through, None, span);
        if origin.is_some() {
            self.note_use(Power::Network, "import", origin.as_deref(), span);
        }
        let is_downloaded = origin.is_some() || address.contains(DOWNLOADED);
        // Encoding is how text that was made at run time gets into a URL. Only a fixed one hides anything.
        let is_encoded = address.contains(";base64,") && !address.contains(GAP);
        if is_downloaded || is_encoded || address.contains(TAINTS) {
            self.note(span, Note::RunsHiddenCode { is_downloaded, through: "import".into() });
        }
    }

    pub(super) fn start_worker(&mut self, script: &Value, span: Span) -> Value {
        let is_code = |text: &str| text.contains(['(', '\n']) && !text.starts_with([ROOT, '.']);
        if script.taint().is_some() || script.spellings().any(is_code) {
            self.evaluate("Worker", std::slice::from_ref(script), span);
        } else {
            self.import(&script.map_text(as_path), span);
        }
        Value::Unknown
    }

    pub(super) fn serialise(&mut self, arguments: &[Value], span: Span) -> Value {
        if arguments.iter().any(|argument| holds_environment(argument, 3)) {
            self.note(span, Note::SerialisesEnvironment);
        }
        Value::Unknown
    }

    pub(super) fn use_api(&mut self, name: &str, arguments: &[Value], span: Span) -> Value {
        let is_computed_global = name.strip_prefix("globalThis.") == Some(COMPUTED);
        match apis::power(name) {
            Some(Power::Processes) => self.start_process(name, arguments, span),
            Some(Power::Files) => return self.use_file(name, arguments, span),
            Some(Power::Eval) => return self.evaluate(name, arguments, span),
            Some(Power::Network) => {
                self.note_uses(Power::Network, name, targets::destinations(name, arguments), span);
                self.serialise(arguments, span);
                if name.ends_with(".create") || name.ends_with(".extend") {
                    return Value::Api(name.split('.').next().unwrap_or(name).into());
                }
                return Value::tainted((!name.contains("erve")).then_some(DOWNLOADED));
            }
            None if is_computed_global => self.note_use(Power::Eval, "globalThis[…]", None, span),
            _ => {}
        }
        Value::Unknown
    }

    fn evaluate(&mut self, name: &str, arguments: &[Value], span: Span) -> Value {
        // Old idioms for reaching the global object, and for hiding `require` from a bundler.
        match (name, arguments.last().and_then(Value::exact).as_deref()) {
            ("Function", Some("return this" | "return this;")) if arguments.len() == 1 => {
                return Value::Function(Some(self.global("globalThis").into()));
            }
            // It only asks whether code may be made.
            ("Function", Some("")) if arguments.len() == 1 => {}
            ("eval", Some("require")) if arguments.len() == 1 => return self.global("require"),
            _ => self.note_use(Power::Eval, name, None, span),
        }
        let code =
            if name == "Function" { arguments } else { &arguments[..arguments.len().min(1)] };
        self.note_hidden_code(code.iter().find_map(Value::taint), name, span);
        Value::Unknown
    }

    fn use_file(&mut self, name: &str, arguments: &[Value], span: Span) -> Value {
        let path = arguments.first().unwrap_or(&Value::Unknown);
        if path.exact().is_some_and(|path| path.starts_with("/dev/std")) {
            return Value::Unknown;
        }
        if apis::reads_content(name) {
            self.note_credentials(path.spellings(), span);
        }
        let has_two = ["copy", ".cp", "rename", "link"].iter().any(|verb| name.contains(verb));
        let paths = [path].into_iter().chain(arguments.get(1).filter(|_| has_two));
        self.note_uses(
            Power::Files,
            name,
            paths.flat_map(clearest).map(shown_path).collect(),
            span,
        );
        if name.contains("realpath") { path.clone() } else { Value::Unknown }
    }

    pub(super) fn note_credentials<'p>(
        &mut self,
        paths: impl Iterator<Item = &'p str>,
        span: Span,
    ) {
        if let Some(path) = paths.filter_map(shown_path).find(|path| apis::is_credential_file(path))
        {
            self.note(span, Note::ReadsCredentials(path));
        }
    }

    pub(super) fn note_hidden_code(&mut self, taint: Option<char>, through: &str, span: Span) {
        if let Some(taint) = taint {
            let is_downloaded = taint == DOWNLOADED;
            self.note(span, Note::RunsHiddenCode { is_downloaded, through: through.into() });
        }
    }

    pub(super) fn note_uses(
        &mut self,
        power: Power,
        through: &str,
        mut targets: Vec<Option<String>>,
        span: Span,
    ) {
        targets.sort();
        targets.dedup();
        if targets.is_empty() {
            targets.push(None);
        }
        targets.iter().for_each(|target| self.note_use(power, through, target.as_deref(), span));
    }

    fn note_use(&mut self, power: Power, through: &str, target: Option<&str>, span: Span) {
        let target = target.map(|target| text::head(target, MAX_TARGET_BYTES).into());
        self.note(span, Note::Use { power, through: through.replace(".[", "["), target });
    }
}

/// Workers and forks take a path from the working folder, which for a plugin is mostly its own.
pub(super) fn as_path(text: &str) -> String {
    match text.starts_with([ROOT, HOME, GAP, '/']) || text.contains(':') {
        true => text.into(),
        false => format!("{ROOT}/{text}"),
    }
}

/// Those of a path's alternatives that are known in full, or else the one of which most is known.
fn clearest(path: &Value) -> Vec<&str> {
    let whole: Vec<_> = path.spellings().filter(|it| !it.contains(GAP)).collect();
    let known = |path: &&str| (!path.starts_with(GAP), path.replace(GAP, "").len());
    if whole.is_empty() { path.spellings().max_by_key(known).into_iter().collect() } else { whole }
}

/// `None` if nothing is known of it.
fn shown_path(path: &str) -> Option<String> {
    let is_telling = path.contains(|c: char| c.is_alphanumeric() || c == ROOT || c == HOME);
    is_telling.then(|| value::spell(&path.replace(GAP, "…").replace("/./", "/"), OWN_FOLDER, "~"))
}

fn holds_environment(value: &Value, depth: usize) -> bool {
    let inner = |value| depth > 0 && holds_environment(value, depth - 1);
    match value {
        Value::Api(name) => matches!(&**name, "process.env" | ENVIRONMENT_LIST),
        Value::List(items) => items.iter().any(inner),
        Value::Object(properties) => properties.iter().any(|(_, value)| inner(value)),
        _ => false,
    }
}
