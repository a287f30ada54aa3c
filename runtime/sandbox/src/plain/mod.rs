//! Plain components: each exported function is a tool, typed by its WIT signature.

mod schema;
mod value;

use std::collections::HashMap;

use plugpen_manifest::{Limit, ToolName};
use serde_json::{Map, Value, json};
use wasmtime::Store;
use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{Component, ComponentExportIndex, Instance, Val};

use crate::state::State;
use crate::{Content, Exports, Failure};

/// A lifted value takes far more room than its JSON, so the result itself is measured again.
pub(crate) const LIFT_OVERHEAD: usize = 8;

/// A guest's export of one of these names replaces its own C library's function.
const LIBC_NAMES: [&str; 4] = ["read", "write", "open", "close"];

pub(crate) struct Function {
    tool: String,
    /// Its name in WIT, with its interface.
    path: String,
    index: ComponentExportIndex,
    signature: ComponentFunc,
}

/// The exported functions. One in an interface takes that interface's name only if it must.
pub(crate) fn functions(component: &Component) -> wasmtime::Result<Vec<Function>> {
    let engine = component.engine();
    let mut found = Vec::new();
    let mut add = |interface: Option<&str>, name: &str, signature| {
        let parent = interface.and_then(|interface| component.get_export_index(None, interface));
        if let Some(index) = component.get_export_index(parent.as_ref(), name) {
            let path = interface
                .map_or_else(|| name.to_owned(), |interface| format!("{interface}#{name}"));
            found.push(Function { tool: name.to_owned(), path, index, signature });
        }
    };
    for (name, export) in component.component_type().exports(engine) {
        match export.ty {
            _ if name.starts_with("plugpen:plugin/") => {
                wasmtime::bail!(
                    "it exports {name}, which this plugpen does not know; upgrade plugpen"
                )
            }
            ComponentItem::ComponentFunc(signature) => add(None, name, signature),
            ComponentItem::ComponentInstance(interface) => {
                for (inner, export) in interface.exports(engine) {
                    if let ComponentItem::ComponentFunc(signature) = export.ty {
                        add(Some(name), inner, signature);
                    }
                }
            }
            _ => {}
        }
    }
    // First the interface's own name, and then its whole path.
    qualify_clashes(&mut found, |interface| {
        interface.rsplit('/').next().and_then(|last| last.split('@').next())
    });
    qualify_clashes(&mut found, |interface| Some(interface));
    Ok(found)
}

fn qualify_clashes(functions: &mut [Function], prefix: fn(&str) -> Option<&str>) {
    let mut uses = HashMap::<String, usize>::new();
    for function in functions.iter() {
        *uses.entry(function.tool.clone()).or_default() += 1;
    }
    for function in functions.iter_mut().filter(|function| uses[&function.tool] > 1) {
        if let Some((interface, name)) = function.path.split_once('#') {
            let prefix = prefix(interface).unwrap_or(interface).replace([':', '/', '@', '.'], "-");
            function.tool = format!("{prefix}-{name}");
        }
    }
}

pub(crate) fn describe(component: &Component) -> Exports {
    let (mut tools, mut warnings) = (Vec::new(), Vec::new());
    for Function { tool, path, signature, .. } in functions(component).unwrap_or_default() {
        if LIBC_NAMES.contains(&path.as_str()) {
            warnings.push(format!(
                "the export `{path}` may replace the C library's and make the guest trap; rename it"
            ));
        }
        match (schema::of_function(&signature), ToolName::try_from(tool)) {
            (None, _) => warnings
                .push(format!("the export `{path}` is not a tool: JSON cannot hold a resource")),
            (_, Err(problem)) => {
                warnings.push(format!("the export `{path}` is not a tool: {problem}"))
            }
            (Some(parameters), Ok(name)) => {
                let description = format!("Calls the WebAssembly function `{path}`.");
                tools.push(
                    json!({"name": name, "description": description, "parameters": parameters}),
                );
            }
        }
    }
    Exports::Plain { tools, warnings }
}

pub(crate) async fn call(
    functions: &[Function],
    store: &mut Store<State>,
    instance: Instance,
    tool: &str,
    mut arguments: Map<String, Value>,
) -> wasmtime::Result<Vec<Content>> {
    let missing = || wasmtime::format_err!("it exports no function `{tool}`");
    let function = functions.iter().find(|function| function.tool == tool).ok_or_else(missing)?;
    let mut parameters = Vec::new();
    for (name, ty) in function.signature.params() {
        let value = value::from_json(arguments.swap_remove(name).unwrap_or_default(), &ty);
        parameters.push(value.ok_or_else(|| {
            Failure::Tool(format!("the argument `{name}` does not fit its WIT type"))
        })?);
    }
    let mut results = vec![Val::Bool(false); function.signature.results().len()];
    let callable = instance.get_func(&mut *store, function.index).ok_or_else(missing)?;
    callable.call_async(&mut *store, &parameters, &mut results).await?;

    let (returned, is_error) = match results.pop() {
        Some(Val::Result(Ok(value))) => (value.map(|value| *value), false),
        Some(Val::Result(Err(error))) => (error.map(|error| *error), true),
        other => (other, false),
    };
    let text = returned.map(|value| match value {
        Val::String(text) => text,
        other => value::to_json(other).to_string(),
    });
    let limits = store.data().capabilities.limits;
    match text {
        Some(text) if text.len() as u64 > limits.bytes(Limit::Output) => {
            Err(Failure::Limit(Limit::Output, limits).into())
        }
        text if is_error => {
            Err(Failure::Tool(text.unwrap_or_else(|| format!("`{tool}` failed"))).into())
        }
        text => Ok(text.into_iter().map(Content::Text).collect()),
    }
}
