//! Goes from a command to the scripts that it starts, and words what is found on the way.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::rc::Rc;

use plugpen_manifest::shell::without_marks;
use plugpen_manifest::text;

use super::flow::{Flow, is_loopback, lasting};
use super::language::{Syntax, opaque_kind};
use super::packages::Loose;
use super::visits::Visits;
use super::{Reached, Start, Started, paths, rules};
use crate::Rule;
use crate::finding::{Findings, Found};
use crate::rule::UNREADABLE;
use crate::tree::{File, Tree};

/// Of a shell, Python or other script. The largest that people write are a tenth of this.
pub(super) const MAX_SCRIPT_BYTES: usize = 4 << 20;
/// A wrapper is read again for each list of arguments, until that has cost this much in all.
const MAX_REREAD_BYTES: usize = 8 << 20;
/// Each byte of a script that is read for the first time adds so many to that, and to the inline code.
const ALLOWANCE_PER_BYTE: usize = 8;
/// Code within the strings of other code.
const MAX_NESTING: usize = 8;
/// All such code of one walk, since a short script can run one long text many times.
const MAX_INLINE_BYTES: usize = 16 << 20;
/// More than a report shows.
const MAX_EVIDENCE_BYTES: usize = 600;

/// Where code stands, and how it comes to run.
#[derive(Clone)]
pub(super) struct Place {
    pub file: Rc<str>,
    pub line: usize,
    /// What is shown of it. `None` for a whole script, each of whose commands shows its own line.
    pub evidence: Option<Rc<str>>,
    pub by: Start,
    /// Its standard input is a hook's.
    pub is_hook: bool,
    /// A manifest spells it out.
    pub is_declared: bool,
    /// The working folder, as [`paths`] writes it.
    pub folder: Rc<str>,
}

/// A finding's rule, file, message and line.
type Reported = (&'static str, Rc<str>, String, usize);

pub(super) struct Walk<'a> {
    /// Without it, nothing is followed.
    pub tree: Option<&'a Tree>,
    reached: &'a mut Reached,
    findings: &'a mut Findings,
    pending: VecDeque<(&'a File, Option<Syntax>, Vec<String>, Place)>,
    /// For each script, the ways in which it has been started.
    visits: HashMap<&'a str, Visits>,
    /// For each script that has been given arguments, whether it runs them.
    pub wrappers: HashMap<&'a str, bool>,
    reread_bytes: usize,
    allowance: usize,
    /// The last name of each Python module in the package, once an import has asked.
    pub modules: Option<HashSet<&'a str>>,
    /// By file, the packages with no exact version that are not reported yet.
    pub loose: BTreeMap<Rc<str>, Loose>,
    reported: HashSet<Reported>,
    /// The scripts of `package.json`, and lists of requirements, that have been read.
    pub consulted: HashSet<(String, String)>,
    nesting: usize,
    inline_bytes: usize,
}

impl Place {
    pub fn new(file: &str, line: usize, by: Start) -> Self {
        let (file, folder) = (file.into(), paths::ROOT.into());
        Self { file, line, evidence: None, by, is_hook: false, is_declared: false, folder }
    }

    pub fn showing(self, code: &str) -> Self {
        Self { evidence: Some(text::head(code.trim(), MAX_EVIDENCE_BYTES).into()), ..self }
    }

    /// The place of what starts at `offset` of `code`, which is on its `line`.
    pub fn within(&self, code: &str, offset: usize, line: usize) -> Self {
        if self.evidence.is_some() {
            return self.clone();
        }
        let earliest = code.ceil_char_boundary(offset.saturating_sub(MAX_EVIDENCE_BYTES / 4));
        let start = code[earliest..offset].rfind('\n').map(|at| earliest + at + 1);
        let start = start.unwrap_or(if earliest == 0 { 0 } else { offset });
        let mut shown = String::new();
        for part in text::head(&code[start..], MAX_EVIDENCE_BYTES).lines().map(str::trim) {
            shown += part.trim_end_matches('\\');
            if !part.ends_with(['\\', '|', '(', '[', ',']) {
                break;
            }
        }
        Self { line: self.line + line - 1, ..self.clone() }.showing(&shown)
    }

    pub fn input(&self) -> Flow {
        Flow { is_hook_input: self.is_hook, ..Flow::default() }
    }
}

impl<'a> Walk<'a> {
    pub fn new(
        tree: Option<&'a Tree>,
        reached: &'a mut Reached,
        findings: &'a mut Findings,
    ) -> Self {
        let (pending, visits, reported, consulted, modules, loose, wrappers) = Default::default();
        let (reread_bytes, allowance, nesting, inline_bytes) = (0, 0, 0, 0);
        Self {
            tree,
            reached,
            findings,
            pending,
            visits,
            wrappers,
            reread_bytes,
            allowance,
            modules,
            loose,
            reported,
            consulted,
            nesting,
            inline_bytes,
        }
    }

    /// Notes that the command at `from` starts `file`, which [`finish`](Self::finish) will read.
    pub fn start(
        &mut self,
        file: &'a File,
        syntax: Option<Syntax>,
        arguments: &[String],
        from: &Place,
    ) {
        let known = self.reached.get(&file.path).map(|started| started.by);
        let is_new = known < Some(from.by);
        if known > Some(from.by) {
            return;
        }
        // An earlier walk has read it.
        let is_read = !is_new && !self.visits.contains_key(&*file.path);
        let visits = self.visits.entry(&file.path).or_default();
        let syntax = syntax.or_else(|| visits.syntax(file));
        if is_read {
            visits.add(syntax, &[], false, from.is_hook);
        }
        // Arguments are followed only through shell.
        let arguments = arguments.iter().filter(|_| syntax.is_none_or(|it| it == Syntax::Shell));
        let arguments: Vec<_> = arguments.map(|it| without_marks(it).into_owned()).collect();
        let is_wrapper = !arguments.is_empty() && self.is_wrapper(file, 0);
        let visits = self.visits.entry(&file.path).or_default();
        let is_new_way = visits.add(syntax, &arguments, is_wrapper, from.is_hook);
        let bytes = MAX_SCRIPT_BYTES.min(file.bytes as usize);
        if is_new {
            self.allowance += bytes * ALLOWANCE_PER_BYTE;
        } else if !is_new_way || !self.may_reread(bytes, from) {
            return;
        }
        let started = self.reached.entry(file.path.clone()).or_insert(Started::by(from.by));
        (started.by, started.is_hook) = (from.by, started.is_hook || from.is_hook);
        let place = Place {
            is_hook: from.is_hook,
            folder: from.folder.clone(),
            ..Place::new(&file.path, 1, from.by)
        };
        self.pending.push_back((file, syntax, arguments, place));
    }

    /// Reports it if there is no room left for that much more work.
    pub fn may_reread(&mut self, bytes: usize, from: &Place) -> bool {
        let has_room = self.reread_bytes + bytes <= MAX_REREAD_BYTES + self.allowance;
        match has_room {
            true => self.reread_bytes += bytes,
            false => self.unreadable(from, "it starts scripts in too many ways to follow each"),
        }
        has_room
    }

    pub fn finish(&mut self) {
        while let Some((file, syntax, arguments, place)) = self.pending.pop_front() {
            let Some(content) = self.read(file, &place) else { continue };
            if opaque_kind(&content).is_some() {
                continue;
            }
            // A shell runs a text that names no interpreter.
            let syntax = syntax.unwrap_or(Syntax::Shell);
            if let Some(started) = self.reached.get_mut(&file.path)
                && started.language != Some(Syntax::JavaScript.into())
            {
                started.language = Some(syntax.into());
            }
            self.script(&content, syntax, &arguments, &place);
        }
        self.report_loose();
    }

    pub fn read(&mut self, file: &File, place: &Place) -> Option<Vec<u8>> {
        let problem = |error| format!("{} cannot be read: {error}", file.path);
        file.read().map_err(|error| self.unreadable(place, &problem(error))).ok()
    }

    /// Checks a whole file. JavaScript is left to its parser.
    pub fn script(&mut self, content: &[u8], syntax: Syntax, arguments: &[String], place: &Place) {
        if syntax == Syntax::JavaScript {
            return;
        }
        if content.len() > MAX_SCRIPT_BYTES {
            let limit = MAX_SCRIPT_BYTES >> 20;
            self.unreadable(
                place,
                &format!("only its first {limit} MiB were checked for commands"),
            );
        }
        let content = &content[..content.len().min(MAX_SCRIPT_BYTES)];
        let code = text::decode(content).unwrap_or_else(|| String::from_utf8_lossy(content));
        match syntax {
            Syntax::Shell => self.shell(&code, arguments, &place.input(), place),
            _ => self.tokens(&code, syntax, &place.input(), place),
        }
    }

    /// Checks code that stands within other code, and that reads `input`.
    pub fn inline(&mut self, code: &str, syntax: Syntax, input: &Flow, place: &Place) {
        self.inline_bytes += code.len() + MAX_EVIDENCE_BYTES;
        if self.nesting == MAX_NESTING || self.inline_bytes > MAX_INLINE_BYTES + self.allowance {
            return self.unreadable(place, "it has too much code within other code to check");
        }
        self.nesting += 1;
        match syntax {
            Syntax::Shell => self.shell(&without_marks(code), &[], input, place),
            _ => self.tokens(&without_marks(code), syntax, input, place),
        }
        self.nesting -= 1;
    }

    /// Reports that `code` is run, if it did not come with the package.
    pub fn runs(&mut self, code: &Flow, place: &Place) {
        if code.is_socket {
            self.reverse_shell(place);
        } else if let Some(host) = &code.download {
            let from = host.as_deref().unwrap_or("the network");
            let rule = match place.by {
                Start::Agent => &rules::SKILL_DOWNLOAD_RUN,
                _ => &rules::DOWNLOAD_RUN,
            };
            self.alarm(rule, format!("Runs what it downloads from {from}"), place);
        } else if code.is_decoded {
            self.alarm(&rules::DECODED_RUN, "Decodes text and runs it".into(), place);
        }
    }

    pub fn reverse_shell(&mut self, place: &Place) {
        let message = "Lets the other end of a network connection run commands";
        self.alarm(&rules::REVERSE_SHELL, message.into(), place);
    }

    pub fn sends(&mut self, data: &Flow, host: Option<&str>, place: &Place) {
        let to = host.unwrap_or("a network address");
        if is_loopback(to) {
        } else if let Some(secret) = data.secret {
            self.alarm(&rules::SECRETS_SENT, format!("Sends {} to {to}", secret.name()), place);
        } else if data.is_hook_input {
            self.note(&rules::INPUT_SENT, format!("Sends what the hook is told to {to}"), place);
        }
    }

    pub fn writes(&mut self, path: &str, place: &Place) {
        if let Some((part, what)) = lasting(path).filter(|_| !paths::is_passing(path)) {
            self.note(&rules::LASTING_CHANGE, format!("Changes {what} ({part})"), place);
        }
    }

    /// Reports what matters only where something starts it, once for each file.
    pub fn note(&mut self, rule: &'static Rule, message: String, place: &Place) {
        if place.by != Start::Unknown {
            self.report(rule, message, place, 0);
        }
    }

    pub fn unreadable(&mut self, place: &Place, cause: &str) {
        self.report(&UNREADABLE, format!("Not all that it runs is known: {cause}"), place, 0);
    }

    /// Whether the loader has already said that it cannot use `file`.
    pub fn is_known_broken(&self, file: &File) -> bool {
        let of_rules = [UNREADABLE.id, "invalid-manifest"].map(|id| self.findings.0.get(id));
        let mut all = of_rules.into_iter().flatten().flat_map(|of_rule| &of_rule.listed);
        all.any(|found| found.file.as_ref() == Some(&file.path))
    }

    fn alarm(&mut self, rule: &'static Rule, message: String, place: &Place) {
        match place.by {
            Start::Unknown => {
                self.report(&rules::DORMANT_RISK, message + ", if something starts it", place, 0)
            }
            _ => self.report(rule, message, place, place.line),
        }
    }

    /// Findings that differ in nothing but their line are one, unless `distinction` differs.
    fn report(&mut self, rule: &'static Rule, message: String, place: &Place, distinction: usize) {
        let message = paths::shown(text::head(&message, MAX_EVIDENCE_BYTES));
        if self.reported.insert((rule.id, place.file.clone(), message.clone(), distinction)) {
            let evidence = place.evidence.as_deref().map(Into::into);
            let found = Found::new(rule, message).at(&place.file, place.line);
            self.findings.add(Found { evidence, ..found });
        }
    }
}
