//! Finds the files that an import may mean, as Node does.
//!
//! Where `import` and `require` would differ, it gives the files of both.

use std::collections::HashMap;
use std::rc::Rc;

use percent_encoding::percent_decode_str;
use plugpen_manifest::text;
use serde::Deserialize;
use serde_json::Value;

use crate::tree::{File, Tree};

/// Many times the largest real one.
const MAX_PACKAGE_JSON_BYTES: u64 = 1 << 20;
const EXTENSIONS: &[&str] = &["", ".js", ".json", ".node", ".ts", ".tsx", ".jsx", ".mjs", ".cjs"];
const CONDITIONS: &[&str] =
    &["node", "node-addons", "bun", "import", "require", "module-sync", "default"];
const BUILT_IN: &str = "assert async_hooks buffer bun child_process cluster console constants crypto dgram \
    diagnostics_channel dns domain events fs http http2 https inspector module net os path perf_hooks \
    process punycode querystring readline repl stream string_decoder sys timers tls trace_events tty url \
    util v8 vm wasi worker_threads zlib";

/// Why an import leads to no file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lost {
    Computed,
    /// Its folder is computed, and a file of the package was read in its place.
    Assumed,
    Outside,
    Missing,
    NotBundled,
    BadPackageJson,
}

type Resolved<'t> = Result<Vec<&'t File>, Lost>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct PackageJson {
    name: Value,
    main: Value,
    exports: Value,
    imports: Value,
}

pub(super) struct Resolver<'t> {
    tree: &'t Tree,
    /// By their paths. `None` for one that cannot be read.
    packages: HashMap<&'t str, Option<Rc<PackageJson>>>,
}

impl<'t> Resolver<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        Self { tree, packages: HashMap::new() }
    }

    /// `from` is the importing file. What is built into Node leads to no files.
    pub fn specifier(&mut self, name: &str, from: &str) -> Resolved<'t> {
        let folder = parent(from);
        let (first, rest) = name.split_once('/').unwrap_or((name, ""));
        let is_built_in = BUILT_IN.split(' ').any(|module| module == first)
            && matches!(
                rest,
                "" | "promises" | "posix" | "win32" | "strict" | "web" | "types" | "consumers"
            );
        match first {
            _ if is_built_in || name.starts_with("node:") || name.starts_with("bun:") => {
                Ok(Vec::new())
            }
            "" => Err(Lost::Outside),
            "." | ".." => self.path(folder, name),
            _ if name.starts_with('#') => self.private(name, folder),
            _ => self.package(name, folder),
        }
    }

    pub fn path(&mut self, folder: &str, relative: &str) -> Resolved<'t> {
        // To `import` it is a URL.
        let as_url =
            percent_decode_str(relative.split('#').next().unwrap_or(relative)).decode_utf8_lossy();
        let for_import = joined(folder, &as_url).ok().and_then(|path| self.tree.get(&path));
        let path = joined(folder, relative)?;
        let is_folder = relative.ends_with(['/', '.']) || path.is_empty();
        let for_require = match self.file(&path).filter(|_| !is_folder) {
            Some(file) => Some(file),
            None => self.folder(&path)?,
        };
        some_of(for_require.into_iter().chain(for_import).collect())
    }

    /// The nearest file that `ending` names from the folder of `from`, or from one above it.
    pub fn nearest(&self, ending: &str, from: &str) -> Resolved<'t> {
        let found =
            ancestors(parent(from)).find_map(|above| self.file(&joined(above, ending).ok()?));
        found.map(|file| vec![file]).ok_or(Lost::Computed)
    }

    fn file(&self, path: &str) -> Option<&'t File> {
        let with = |extension| self.tree.get(&format!("{path}{extension}"));
        // TypeScript names a file by what it would compile to.
        let as_source = || self.tree.get(&format!("{}ts", path.strip_suffix("js")?));
        EXTENSIONS.iter().find_map(with).or_else(as_source)
    }

    fn folder(&mut self, path: &str) -> Result<Option<&'t File>, Lost> {
        let package = self.package_json(path)?.unwrap_or_default();
        let main = package.main.as_str().map(|main| joined(path, main)).transpose()?;
        let index = |folder: &str| self.file(&inside(folder, "index"));
        Ok(main.and_then(|main| self.file(&main).or_else(|| index(&main))).or_else(|| index(path)))
    }

    fn package(&mut self, specifier: &str, from: &str) -> Resolved<'t> {
        let name = package_name(specifier);
        let subpath = format!(".{}", &specifier[name.len()..]);
        if let Some((folder, own)) = self.scope(from)?
            && own.name == name
            && !own.exports.is_null()
        {
            return self.mapped(&own.exports, &subpath, folder);
        }
        for above in ancestors(from) {
            let folder = inside(above, &format!("node_modules/{name}"));
            let found = match self.package_json(&folder)?.filter(|it| !it.exports.is_null()) {
                Some(package) => self.mapped(&package.exports, &subpath, &folder),
                None => self.path(above, &format!("node_modules/{specifier}")),
            };
            if found.as_ref().err() != Some(&Lost::Missing) {
                return found;
            }
        }
        Err(Lost::NotBundled)
    }

    fn private(&mut self, name: &str, from: &str) -> Resolved<'t> {
        let (folder, package) = self.scope(from)?.ok_or(Lost::Missing)?;
        let mut files = Vec::new();
        for target in targets(&package.imports, name).iter().filter(|it| !it.starts_with('#')) {
            files.extend(self.specifier(target, &inside(folder, "package.json"))?);
            // An alias would hide such a module's powers from the file that uses them.
            if files.is_empty() {
                return Err(Lost::Computed);
            }
        }
        some_of(files)
    }

    fn mapped(&mut self, exports: &Value, subpath: &str, folder: &str) -> Resolved<'t> {
        let paths = targets(exports, subpath);
        some_of(paths.iter().flat_map(|path| self.path(folder, path)).flatten().collect())
    }

    /// The nearest `package.json`, and its folder.
    fn scope<'f>(&mut self, from: &'f str) -> Result<Option<(&'f str, Rc<PackageJson>)>, Lost> {
        let read = |folder| Some(self.package_json(folder).transpose()?.map(|it| (folder, it)));
        ancestors(from).find_map(read).transpose()
    }

    fn package_json(&mut self, folder: &str) -> Result<Option<Rc<PackageJson>>, Lost> {
        let Some(file) = self.tree.get(&inside(folder, "package.json")) else { return Ok(None) };
        let read = || {
            let bytes = (file.bytes <= MAX_PACKAGE_JSON_BYTES).then(|| file.read().ok())??;
            serde_json::from_str(&text::decode(&bytes)?).ok().map(Rc::new)
        };
        self.packages
            .entry(&file.path)
            .or_insert_with(read)
            .clone()
            .map(Some)
            .ok_or(Lost::BadPackageJson)
    }
}

pub(super) fn package_name(specifier: &str) -> &str {
    let slash = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    slash.map_or(specifier, |(at, _)| &specifier[..at])
}

/// What `exports` or `imports` gives for `key`.
fn targets(map: &Value, key: &str) -> Vec<String> {
    let by_key = map.as_object().filter(|map| map.keys().any(|key| key.starts_with(['.', '#'])));
    let matched = match by_key {
        Some(map) => map.get(key).map(|target| (target, "")).or_else(|| {
            let matches = map.iter().filter_map(|(pattern, target)| {
                let (before, after) = pattern.split_once('*')?;
                let part = key.strip_prefix(before)?.strip_suffix(after)?;
                Some(((before.len(), after.len()), (target, part)))
            });
            matches.max_by_key(|(rank, _)| *rank).map(|(_, matched)| matched)
        }),
        None => (key == ".").then_some((map, "")),
    };
    let Some((target, part)) = matched else { return Vec::new() };
    leaves(target).into_iter().map(|leaf| leaf.replacen('*', part, 4)).collect()
}

fn leaves(target: &Value) -> Vec<&str> {
    match target {
        Value::String(path) => vec![path],
        Value::Array(choices) => choices.iter().flat_map(leaves).collect(),
        Value::Object(by_condition) => {
            let possible =
                by_condition.iter().filter(|(key, _)| CONDITIONS.contains(&key.as_str()));
            possible.flat_map(|(_, target)| leaves(target)).collect()
        }
        _ => Vec::new(),
    }
}

fn some_of(files: Vec<&File>) -> Resolved<'_> {
    if files.is_empty() { Err(Lost::Missing) } else { Ok(files) }
}

fn joined(folder: &str, relative: &str) -> Result<String, Lost> {
    if relative.starts_with('/') {
        return Err(Lost::Outside);
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop().ok_or(Lost::Outside)?),
            _ => parts.push(part),
        }
    }
    Ok(parts.join("/"))
}

fn inside(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| parent(folder)))
}
