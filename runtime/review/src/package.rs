//! Findings about a package as a whole: what does not load, is not copied, or has changed.

use plugpen_manifest::{Diagnostic, KIMI_CLI_MANIFEST, Kind, ManifestFile, Severity as Level};

use crate::finding::{Findings, Found};
use crate::rule::UNREADABLE;
use crate::tree::Tree;
use crate::{Cause, LeftOut, Rule, Severity, Subject};

pub(crate) const RULES: &[&Rule] = &[
    &INVALID_MANIFEST,
    &CHANGED_COPY,
    &UNREADABLE,
    &CHANGED_SERVER,
    &OUTER_LINK,
    &LEFT_OUT,
    &NO_EFFECT,
];

static INVALID_MANIFEST: Rule = Rule {
    id: "invalid-manifest",
    severity: Severity::High,
    title: "The manifest cannot be read",
    explanation: "plugpen would refuse to install it, and the review cannot tell what it asks for. Its files, and \
        commands in the usual places, are still checked. Another host may read the same manifest more \
        leniently, so treat the plugin as having full access until the manifest is mended.",
};

static CHANGED_COPY: Rule = Rule {
    id: "changed-copy",
    severity: Severity::High,
    title: "The installed copy is not what was approved",
    explanation: "Its files no longer have the digest that was recorded at install. The report is of \
        the files as they are now. Find out what changed them, and install the plugin again.",
};

static CHANGED_SERVER: Rule = Rule {
    id: "changed-server",
    severity: Severity::Medium,
    title: "An MCP server changed its tools",
    explanation: "The server now defines its tools differently from when it was approved, so it is \
        held. `plugpen mcp accept ID SERVER` shows the difference.",
};

static OUTER_LINK: Rule = Rule {
    id: "outer-link",
    severity: Severity::Medium,
    title: "A link leads out of the package",
    explanation: "plugpen drops the link. A host that keeps it would read or run whatever is at that \
        place on the user's machine. In a repository of several plugins it often leads to shared files, \
        which the review has then not seen.",
};

static LEFT_OUT: Rule = Rule {
    id: "left-out",
    severity: Severity::Low,
    title: "Something is not installed",
    explanation: "plugpen does not copy build folders, broken links or special files, so here they cannot \
        run or reach the model, and they are not reviewed. Another host may keep them.",
};

static NO_EFFECT: Rule = Rule {
    id: "no-effect",
    severity: Severity::Low,
    title: "A part has no effect, or not the one written",
    explanation: "The install preview gives the same warning. It is usually a slip, or a key that \
        another host reads.",
};

pub(crate) fn check(subject: &Subject, tree: &Tree, findings: &mut Findings) {
    for diagnostic in subject.diagnostics {
        check_diagnostic(diagnostic, subject, tree).into_iter().for_each(|it| findings.add(it));
    }
    for rest in subject.contributions.iter().filter(|part| part.kind == Kind::Unlisted) {
        findings.add(Found::new(&UNREADABLE, format!("The review does not list {}", rest.name)));
    }
    for LeftOut { path, cause } in subject.left_out {
        let rule = if *cause == Cause::OuterLink { &OUTER_LINK } else { &LEFT_OUT };
        findings.add(Found::new(rule, format!("It {cause}, so it is left out")).at(path, None));
    }
    for change in &subject.installed.tampering {
        findings.add(Found::new(&CHANGED_COPY, change));
    }
    for why in &subject.installed.held_servers {
        findings.add(Found::new(&CHANGED_SERVER, why));
    }
}

/// A diagnostic starts with its file, if it is about one.
fn check_diagnostic(diagnostic: &Diagnostic, subject: &Subject, tree: &Tree) -> Option<Found> {
    let Diagnostic { severity, message } = diagnostic;
    let (mut file, mut message) = (subject.manifest_file, message.as_str());
    while let Some((start, rest)) = message.split_once(": ")
        && let Some(named) = tree.get(start.trim_start_matches("./"))
    {
        (file, message) = (&named.path, rest);
    }
    let is_left_out = message.contains("left out");
    if is_left_out && file == subject.manifest_file {
        let named = message.split(' ').find_map(|word| tree.get(word.strip_prefix("./")?));
        file = named.map_or(file, |named| &named.path);
    }
    let rule = match severity {
        Level::Error => &INVALID_MANIFEST,
        Level::Warn if is_left_out => &UNREADABLE,
        Level::Warn => &NO_EFFECT,
        Level::Info => return None,
    };
    Some(Found::new(rule, message).at(file, None))
}

/// Such a package is given a manifest of ours with the same content, which its author never saw.
pub(crate) fn is_made_from_kimi_cli(subject: &Subject, tree: &Tree) -> bool {
    let document = |path| Some(ManifestFile::at(tree.get(path)?.place.clone()).ok()?.document);
    document(KIMI_CLI_MANIFEST)
        .is_some_and(|theirs| Some(theirs) == document(subject.manifest_file))
}
