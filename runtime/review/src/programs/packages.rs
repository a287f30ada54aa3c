//! Commands that fetch a package from a registry.

use std::collections::BTreeSet;
use std::mem::take;

use plugpen_manifest::shell::{program_name, whole_stream};

use super::call::Call;
use super::paths::joined;
use super::rules;
use super::walk::{Place, Walk};

/// In one finding, so that a report cuts none of them off.
const MOST_NAMED: usize = 10;
/// Their values are packages.
const PACKAGE_OPTIONS: [&str; 4] = ["--package", "--from", "--spec", "--with"];
const FOLDER_OPTIONS: [&str; 5] = ["--prefix", "--cwd", "--dir", "--directory", "--project"];
#[rustfmt::skip]
const VALUED: &[&str] = &[
    "--registry", "--cache", "--loglevel", "--python", "--index", "--index-url", "--extra-index-url", "--default-index", "--find-links",
    "--target", "--extra", "--group", "--env-file", "--constraint", "--timeout", "--cache-dir", "--root", "--features", "--git", "--omit",
    "--with-editable", "--version", "--rev", "--filter", "--workspace",
];
const PIP_VALUED: [&str; 6] = ["-p", "-i", "-t", "-f", "-c", "-e"];
/// Docker's other options take a value.
#[rustfmt::skip]
const DOCKER_SWITCHES: [&str; 14] = [
    "-i", "-t", "-d", "-q", "-it", "-ti", "-itd", "-dit", "--rm", "--init", "--interactive", "--tty", "--detach", "--privileged",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Registry {
    Npm,
    Python,
    Docker,
    /// Go's, Rust's and Ruby's.
    Other,
}

/// The packages that one script fetches with no exact version, and the first place where it does.
pub(super) struct Loose(Place, BTreeSet<String>);

/// The words of a package manager's command, after its verb.
#[derive(Default)]
struct Request<'a> {
    packages: Vec<&'a str>,
    requirements: Vec<&'a str>,
    folder: Option<&'a str>,
    /// From the first word that is no option.
    rest: &'a [String],
}

impl<'a> Request<'a> {
    /// Reads options up to the next other word.
    fn options(&mut self, mut words: &'a [String], registry: Registry) {
        while let [word, rest @ ..] = words
            && word.starts_with('-')
        {
            let (option, attached) =
                word.split_once('=').map_or((&**word, None), |(a, b)| (a, Some(b)));
            let value = attached.or(rest.first().map(String::as_str));
            words = rest;
            match (registry, option) {
                (Registry::Docker, _)
                    if DOCKER_SWITCHES.contains(&option) || option == "--read-only" =>
                {
                    continue;
                }
                (Registry::Docker, _) => {}
                (Registry::Npm, "-p") => self.packages.extend(value),
                (Registry::Python, "-r" | "--requirement" | "--with-requirements") => {
                    self.requirements.extend(value)
                }
                (Registry::Python, _) if PIP_VALUED.contains(&option) => {}
                _ if PACKAGE_OPTIONS.contains(&option) => self.packages.extend(value),
                _ if FOLDER_OPTIONS.contains(&option) || option == "-C" => self.folder = value,
                _ if VALUED.contains(&option) => {}
                _ => continue,
            }
            words = rest.get(usize::from(attached.is_none())..).unwrap_or_default();
        }
        self.rest = words;
    }

    /// Takes the next word that is no option.
    fn next(&mut self, registry: Registry) -> Option<&'a str> {
        let (word, rest) = self.rest.split_first()?;
        self.options(rest, registry);
        Some(word)
    }
}

impl Registry {
    pub fn of_tool(tool: &str) -> Option<Self> {
        Some(match tool {
            "npx" | "bunx" | "pnpx" | "npm" | "pnpm" | "yarn" | "bun" | "deno" => Self::Npm,
            "uvx" | "uv" | "pipx" | "pip" | "pip3" => Self::Python,
            "docker" | "podman" => Self::Docker,
            "go" | "cargo" | "gem" => Self::Other,
            _ => return None,
        })
    }

    pub fn is_pinned(self, package: &str) -> bool {
        let is_commit =
            |part: &str| part.len() >= 40 && part.chars().all(|c| c.is_ascii_hexdigit());
        let is_exact = |version: &str, parts: usize| {
            let release =
                version.trim_start_matches(['v', '=']).split(['-', '+']).next().unwrap_or_default();
            let numbers =
                release.split('.').take_while(|it| it.starts_with(|c: char| c.is_ascii_digit()));
            numbers.count() >= parts && !release.contains(['*', '|', ','])
        };
        let version = match self {
            Self::Docker => program_name(package).split_once(':'),
            Self::Python => package.split_once("==").or(package.split_once('@')),
            _ => package.rsplit_once('@'),
        };
        let parts = if self == Self::Python { 1 } else { 3 };
        package.split(['@', '#', ':', '=']).any(is_commit)
            || !package.contains("git+") && version.is_some_and(|(_, it)| is_exact(it, parts))
    }
}

impl Walk<'_> {
    /// Checks it if it is a package manager's. Returns the command that it goes on to run, and where.
    pub fn packages<'w>(
        &mut self,
        call: &Call<'w>,
        place: &Place,
    ) -> Option<(&'w [String], Place)> {
        let (mut tool, mut words) = (call.name.as_str(), call.arguments);
        if let [option, module, rest @ ..] = words
            && option == "-m"
            && matches!(module.as_str(), "pip" | "pipx" | "uv")
        {
            (tool, words) = (module, rest);
        }
        let registry = Registry::of_tool(tool)?;
        let mut request = Request::default();
        request.options(words, registry);
        let is_runner = matches!(tool, "npx" | "bunx" | "pnpx" | "uvx");
        let mut verb = if is_runner { "x" } else { request.next(registry).unwrap_or("install") };
        if matches!(verb, "tool" | "pip" | "container" | "global") {
            verb = request.next(registry).map_or("", |it| if it == "run" { "x" } else { it });
        }
        let folder = joined(&place.folder, request.folder.unwrap_or_default());
        let place = &Place { folder: folder.into(), ..place.clone() };
        let (mut run, first) = (&[][..], request.rest.first().map(String::as_str));
        match (tool, verb) {
            ("uv", "run") => run = request.rest,
            ("deno", "run") => request
                .packages
                .extend(first.filter(|it| it.starts_with("npm:") || it.starts_with("jsr:"))),
            ("npm", "exec") | (_, "x" | "dlx") | ("pipx" | "go" | "docker" | "podman", "run") => {
                let is_named = !request.packages.is_empty() && !call.has(&["--with"]);
                request.packages.extend(first.filter(|_| !is_named));
                run = if registry == Registry::Npm { request.rest } else { &[] };
            }
            (_, "install" | "i" | "add" | "ci") | ("go", "get") | ("docker", "pull") => {
                while let Some(package) = request.next(registry) {
                    request.packages.push(package);
                }
                if registry == Registry::Npm
                    && request.packages.is_empty()
                    && !call.has(&["--version", "-v"])
                {
                    self.install(call, place);
                }
            }
            (_, "run" | "run-script") if registry == Registry::Npm => {
                self.npm_script(first.unwrap_or_default(), place)
            }
            _ if registry == Registry::Npm => self.npm_script(verb, place),
            _ => {}
        }
        if let Some(name) =
            first.filter(|_| registry == Registry::Python && matches!(verb, "run" | "x"))
        {
            self.entry_point(name, place);
        }
        let has_version =
            registry == Registry::Other && call.has(&["--version", "-v", "--rev", "--path"]);
        if !has_version && !call.has(&["--no-install", "--no", "--offline", "--no-index"]) {
            request.requirements.iter().for_each(|path| self.requirements(path, place));
            request
                .packages
                .retain(|it| !registry.is_pinned(it) && !self.is_local(it, registry, place));
            self.unpinned(&request.packages, place);
        }
        run.first().map(|_| (run, place.clone()))
    }

    /// Each hook or server has its own finding, and a script has one for all of its commands.
    pub fn unpinned(&mut self, packages: &[&str], place: &Place) {
        if place.is_declared {
            self.report_unpinned(packages, place);
        } else if !packages.is_empty() {
            let first = || Loose(place.clone(), BTreeSet::new());
            let Loose(_, all) = self.loose.entry(place.file.clone()).or_insert_with(first);
            all.extend(packages.iter().map(|package| (*package).into()));
        }
    }

    pub fn report_loose(&mut self) {
        for Loose(place, packages) in take(&mut self.loose).into_values() {
            self.report_unpinned(&packages.iter().map(String::as_str).collect::<Vec<_>>(), &place);
        }
    }

    fn report_unpinned(&mut self, packages: &[&str], place: &Place) {
        for some in packages.chunks(MOST_NAMED) {
            let message = format!("Fetches {} with no exact version", some.join(", "));
            self.note(&rules::UNPINNED, message, place);
        }
    }

    /// Whether it is a path or comes with the package, or only a variable says what it is.
    fn is_local(&self, package: &str, registry: Registry, place: &Place) -> bool {
        let is_bundled = || {
            let path = format!("node_modules/{package}/package.json");
            self.file(&path, place).or(self.file(&format!("node_modules/.bin/{package}"), place))
        };
        package.is_empty()
            || package.starts_with(['.', '/', '~', '$'])
            || whole_stream(package).is_some()
            || package.ends_with(".go")
            || self.file(package, place).is_some()
            || registry == Registry::Npm && is_bundled().is_some()
    }
}
