//! Turns the notes on each file into uses, commands and findings.

use std::collections::{BTreeMap, BTreeSet};

use plugpen_manifest::kiki::StatedPermissions;

use super::follow::Followed;
use super::resolve::{Lost, package_name};
use super::rules::{
    ASSUMED_IMPORT, CREDENTIALS, EVAL, HIDDEN_CODE, HOOK_NETWORK, UNDECLARED_FILES,
    UNDECLARED_NETWORK, UNDECLARED_PROCESS, UNFOLLOWED_IMPORT, UNUSED_DECLARATION,
    WHOLE_ENVIRONMENT,
};
use super::scan::{Note, Noted};
use super::{Code, Command, Power, Use, permissions};
use crate::Rule;
use crate::finding::{Findings, Found};
use crate::programs::is_loopback;
use crate::rule::UNREADABLE;

/// Those past it are still held against the permissions.
const MAX_USES_OF_A_POWER: usize = 1_000;
const MAX_COMMANDS: usize = 2_000;
/// Of the targets or imports that one message names.
const MAX_NAMED: usize = 5;

pub(super) struct Scale<'a> {
    stated: Option<&'a StatedPermissions>,
    findings: &'a mut Findings,
    code: Code,
    counts: BTreeMap<Power, usize>,
    /// They stand only if some of the code has network.
    if_networked: Findings,
    /// One for all files, since many import the same packages.
    not_bundled: Fold,
    has_gaps: bool,
}

/// Notes that make one finding together, at the place of the first.
#[derive(Default)]
struct Fold {
    first: Option<(String, Option<usize>, String)>,
    names: BTreeSet<String>,
    /// In the message, so that a baseline does not accept one more.
    places: usize,
}

impl<'a> Scale<'a> {
    pub fn new(stated: Option<&'a StatedPermissions>, findings: &'a mut Findings) -> Self {
        let (code, counts, if_networked, not_bundled) = Default::default();
        Self { stated, findings, code, counts, if_networked, not_bundled, has_gaps: false }
    }

    pub fn add(&mut self, Followed { path, notes, lost }: Followed<'_>) {
        self.code.files.push(path.into());
        self.add_lost(path, &notes, &lost);
        self.add_uses(path, &notes);
        for Noted { note, line, evidence, .. } in notes {
            let here = |rule, message: String| {
                let found = Found::new(rule, message).at(path, line);
                if evidence.is_empty() { found } else { found.showing(&evidence) }
            };
            match note {
                Note::Command(text) if self.code.commands.len() < MAX_COMMANDS => {
                    self.code.commands.push(Command {
                        text,
                        file: path.into(),
                        line: line.unwrap_or(1),
                    });
                }
                Note::Command(_) => {
                    let message =
                        format!("This command is past the {MAX_COMMANDS} that are checked");
                    self.findings.add(here(&UNREADABLE, message));
                }
                Note::RunsHiddenCode { is_downloaded, through } => {
                    let how = if is_downloaded { "downloads" } else { "decodes" };
                    let message = format!("It runs text that it {how}, through {through}");
                    self.findings.add(here(&HIDDEN_CODE, message));
                }
                Note::ReadsCredentials(file) => {
                    let message = format!("It reads {file}");
                    self.findings.add(here(&CREDENTIALS, message));
                }
                Note::SerialisesEnvironment => {
                    let message =
                        "It turns the whole environment into text, and the code has network";
                    self.if_networked.add(here(&WHOLE_ENVIRONMENT, message.into()));
                }
                Note::Unread(cause) => {
                    self.has_gaps = true;
                    self.findings
                        .add(here(&UNREADABLE, format!("Its code was not read in full: {cause}")));
                }
                _ => {}
            }
        }
    }

    fn add_lost(&mut self, path: &str, notes: &[Noted], lost: &[(usize, Lost)]) {
        let mut by_cause = BTreeMap::<Lost, Fold>::new();
        for &(index, cause) in lost {
            self.has_gaps = true;
            let fold = match cause {
                Lost::NotBundled => &mut self.not_bundled,
                _ => by_cause.entry(cause).or_default(),
            };
            let name =
                if let Note::Import { name, .. } | Note::ImportEnding(name) = &notes[index].note {
                    Some(&**name)
                } else {
                    None
                };
            let is_package = cause == Lost::NotBundled;
            fold.add(
                path,
                &notes[index],
                name.map(|it| if is_package { package_name(it) } else { it }),
            );
        }
        for (cause, fold) in by_cause {
            let what = match cause {
                Lost::Computed => "It imports what is only known when it runs",
                Lost::Assumed => "It imports from a computed folder, taken to be in the package",
                Lost::Outside => "It imports from outside the package",
                Lost::Missing | Lost::NotBundled => "It imports what is not in the package",
                Lost::BadPackageJson => {
                    "It imports through a package.json that is invalid or over 1 MiB"
                }
            };
            let rule = if cause == Lost::Assumed { &ASSUMED_IMPORT } else { &UNFOLLOWED_IMPORT };
            fold.report(rule, what, self.findings);
        }
    }

    fn add_uses(&mut self, path: &str, notes: &[Noted]) {
        let uses = notes.iter().filter_map(|noted| match &noted.note {
            Note::Use { power, through, target } => {
                Some((noted, *power, through, target.as_deref()))
            }
            _ => None,
        });
        // That a module is handed on says nothing new beside a call of one of its functions.
        let called: BTreeSet<_> =
            uses.clone().filter_map(|it| Some(it.2.split_once('.')?.0)).collect();
        // Such a use has a graver finding of its own.
        let runs_hidden: BTreeSet<_> = notes
            .iter()
            .filter_map(|noted| match &noted.note {
                Note::RunsHiddenCode { through, .. } => Some((noted.line, through)),
                _ => None,
            })
            .collect();
        let mut folds = BTreeMap::<Power, Fold>::new();
        for (noted, power, through, target) in uses {
            if target.is_none() && called.contains(through.as_str()) {
                continue;
            }
            let declared = self.stated.and_then(|it| permissions::declares(it, power, target));
            if power == Power::Eval
                && !(noted.count == 1 && runs_hidden.contains(&(noted.line, through)))
            {
                folds.entry(power).or_default().add(path, noted, Some(through));
            } else if declared == Some(false) {
                folds.entry(power).or_default().add(path, noted, target);
            }
            let count = self.counts.entry(power).or_default();
            *count += 1;
            if *count <= MAX_USES_OF_A_POWER {
                let (through, target, file) =
                    (through.clone(), target.map(Into::into), path.into());
                let (line, count) = (noted.line.unwrap_or(1), noted.count);
                self.code.uses.push(Use { power, through, target, file, line, count, declared });
            } else if *count == MAX_USES_OF_A_POWER + 1 {
                let message =
                    format!("Only the first {MAX_USES_OF_A_POWER} uses like this one are listed");
                let found = Found::new(&UNREADABLE, message).at(path, noted.line);
                self.findings.add(found.showing(&noted.evidence));
            }
        }
        for (power, fold) in folds {
            let (rule, what) = match power {
                Power::Processes => (
                    &UNDECLARED_PROCESS,
                    "It starts programs that x-kiki.permissions.exec does not declare",
                ),
                Power::Network => (
                    &UNDECLARED_NETWORK,
                    "It uses network that x-kiki.permissions.net does not declare",
                ),
                Power::Files => {
                    (&UNDECLARED_FILES, "It uses files that x-kiki.permissions.fs does not declare")
                }
                Power::Eval | Power::Environment => {
                    (&EVAL, "It can run code that this review cannot read")
                }
            };
            fold.report(rule, what, self.findings);
        }
    }

    pub fn finish(self, roots: &[String]) -> Code {
        let what = "It imports packages that are not bundled, so their code was not read";
        self.not_bundled.report(&UNFOLLOWED_IMPORT, what, self.findings);
        let uses = |power| self.counts.contains_key(&power);
        if uses(Power::Network) {
            self.findings.append(self.if_networked);
        }
        // What was not read may well use them.
        if let Some((stated, entry)) = self.stated.zip(roots.first())
            && !(self.has_gaps || uses(Power::Eval) || self.code.files.is_empty())
        {
            let declarations = [
                ("exec", !stated.exec.is_empty(), Power::Processes, "starts no process"),
                ("net", !stated.net.is_empty(), Power::Network, "uses no network"),
                ("fs", stated.fs.is_some(), Power::Files, "uses no file"),
            ];
            for (key, _, _, lack) in declarations.into_iter().filter(|it| it.1 && !uses(it.2)) {
                let message =
                    format!("x-kiki.permissions declares {key}, but the entry's code {lack}");
                self.findings.add(Found::new(&UNUSED_DECLARATION, message).at(entry, None));
            }
        }
        self.code
    }
}

/// For the uses of all that a hook imports.
pub(crate) fn check_hook(uses: &[Use], findings: &mut Findings) {
    let is_local = |target: &str| is_loopback(permissions::parts(target).1);
    let remote = uses
        .iter()
        .filter(|it| it.power == Power::Network && !it.target.as_deref().is_some_and(is_local));
    for Use { through, target, file, line, .. } in
        remote.filter(|it| !it.through.ends_with("Server"))
    {
        let message = format!(
            "It can send what the hook is told to {}",
            target.as_deref().unwrap_or("a computed address")
        );
        findings.add(Found::new(&HOOK_NETWORK, message).at(file, *line).showing(through));
    }
}

impl Fold {
    fn add(&mut self, path: &str, noted: &Noted, name: Option<&str>) {
        self.first.get_or_insert_with(|| (path.into(), noted.line, noted.evidence.clone()));
        self.names.extend(name.map(Into::into));
        self.places += noted.count;
    }

    fn report(self, rule: &'static Rule, what: &str, findings: &mut Findings) {
        let Some((path, line, evidence)) = self.first else { return };
        let named =
            self.names.iter().take(MAX_NAMED).map(String::as_str).collect::<Vec<_>>().join(", ");
        let mut message: String = match self.names.len() {
            0 => what.into(),
            1..=MAX_NAMED => format!("{what}: {named}"),
            count => format!("{what}: {named} and {} more", count - MAX_NAMED),
        };
        message.extend((self.places > 1).then(|| format!(" ({} places)", self.places)));
        findings.add(Found::new(rule, message).at(&path, line).showing(evidence));
    }
}
