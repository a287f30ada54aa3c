//! Turns what was learnt about a package into its report.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io;

use plugpen_manifest::{AccessLevel, Manifest};

use crate::examine::{Examined, tools};
use crate::finding::{Found, OfRule};
use crate::{
    Changes, CodeUse, Executable, Finding, Part, Permission, Report, Shown, Subject, Text,
};

/// Room for a message that names several origins or files.
const MAX_MESSAGE_BYTES: usize = 800;

/// Reviews `subject`, and with `old`, says what differs from that. It fails only if a file cannot be read.
pub fn review(subject: &Subject, old: Option<&Subject>) -> io::Result<Report> {
    let examined = Examined::new(subject)?;
    let mut report = examined.report(subject);
    if let Some(old) = old {
        let earlier = Examined::new(old)?;
        Changes::note((&earlier.report(old), &earlier), (&mut report, &examined))?;
    }
    Ok(report)
}

impl Examined {
    fn report(&self, subject: &Subject) -> Report {
        let metadata = subject.manifest.map(|manifest| &manifest.metadata);
        let permissions = subject.permissions.iter().map(|request| Permission {
            words: Shown::whole(&request.words),
            access: request.access,
            key: request.key.clone(),
        });
        let texts = self.texts.iter().map(|text| Text {
            kind: text.kind,
            name: Shown::brief(&text.name),
            file: Shown::whole(&text.file),
            when: text.when,
            bytes: text.bytes,
        });
        let uses = self.uses.iter().map(|used| CodeUse {
            power: used.power,
            through: Shown::brief(&used.through),
            target: used.target.as_deref().map(Shown::brief),
            file: Shown::whole(&used.file),
            line: used.line,
            count: used.count,
            declared: used.declared,
        });
        Report {
            id: Shown::brief(metadata.map_or("", |metadata| metadata.id.as_str())),
            version: metadata.and_then(|it| it.version.as_deref()).map(Shown::brief),
            description: metadata.and_then(|it| it.description.as_deref()).map(Shown::brief),
            location: Shown::whole(subject.location),
            digest: subject.digest.into(),
            manifest: Shown::whole(subject.manifest_file),
            files: self.tree.files.len(),
            bytes: self.tree.files.iter().map(|file| file.bytes).sum(),
            access: subject.manifest.map_or(AccessLevel::Full, Manifest::access),
            findings: self.findings(subject.manifest_file),
            accepted: Vec::new(),
            changes: None,
            permissions: permissions.collect(),
            when_trusted: self.when_trusted.iter().map(|words| Shown::whole(words)).collect(),
            grants: subject.installed.rules.iter().map(|rule| Shown::whole(rule)).collect(),
            contributions: self.parts(subject),
            texts: texts.collect(),
            executables: self.executables(),
            imports: self.component.imports.iter().map(|it| Shown::brief(&it.name)).collect(),
            uses: uses.collect(),
        }
    }

    fn parts(&self, subject: &Subject) -> Vec<Part> {
        let has_component = subject.manifest.is_some_and(|manifest| manifest.extension.is_some());
        let tool = |name: &str, description: Option<&str>| Part {
            kind: "tool".into(),
            name: Shown::brief(name),
            access: if has_component { AccessLevel::Sandboxed } else { AccessLevel::Full },
            detail: description.map(Shown::brief),
        };
        let listed = subject.manifest.into_iter().flat_map(tools);
        let others = subject.contributions.iter().map(|it| Part {
            kind: serde_json::json!(it.kind).as_str().unwrap_or_default().into(),
            name: Shown::brief(&it.name),
            access: it.access,
            detail: it.detail.as_deref().map(Shown::brief),
        });
        (listed.map(|listed| tool(listed.name.as_str(), Some(&listed.description))))
            .chain(self.component.plain_tools.iter().map(|name| tool(name, None)))
            .chain(others)
            .collect()
    }

    fn executables(&self) -> Vec<Executable> {
        let programs = self.tree.files.iter().zip(&self.facts).filter_map(|(file, facts)| {
            Some(Executable {
                language: facts.language?,
                path: Shown::whole(&file.path),
                bytes: file.bytes,
                sha256: hex::encode(facts.sha256),
                started_by: facts.started_by,
            })
        });
        let mut programs: Vec<_> = programs.collect();
        programs.sort_by_key(|program| Reverse(program.started_by));
        programs
    }

    fn findings(&self, manifest_file: &str) -> Vec<Finding> {
        let (mut findings, mut repeats) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for OfRule { listed, more, digest_of_more } in self.findings.0.values() {
            for found in listed {
                let digest = found.digest() ^ self.digest_of_whole_file(found, manifest_file);
                // The same words on another line are another finding, and on the same line are not.
                let lines = repeats.entry(digest).or_default();
                if !lines.contains(&found.line) {
                    findings.push(finding(found, digest.wrapping_add(lines.len() as u128)));
                    lines.push(found.line);
                }
            }
            if let Some(last) = listed.last().filter(|_| *more > 0) {
                let rest = Found::new(last.rule, format!("There are {more} more of this kind"));
                findings.push(finding(&rest, rest.digest() ^ digest_of_more));
            }
        }
        findings.sort_by_key(|finding| Reverse(finding.severity));
        findings
    }

    /// A finding that quotes no line is about the whole file, so accepting it accepts only those bytes.
    fn digest_of_whole_file(&self, found: &Found, manifest_file: &str) -> u128 {
        let quotes_a_line = found.line.is_some() && found.evidence.is_some();
        // These change with every version, and a message about one says all that matters.
        let is_declaration =
            |path: &str| path == manifest_file || found.line.is_some() && path.ends_with(".json");
        let path = found.file.as_deref().filter(|path| !quotes_a_line && !is_declaration(path));
        let digest = path.and_then(|path| self.file(path)?.1.sha256.first_chunk());
        digest.map_or(0, |digest| u128::from_be_bytes(*digest))
    }
}

fn finding(found: &Found, fingerprint: u128) -> Finding {
    Finding {
        rule: found.rule,
        severity: found.rule.severity,
        message: Shown::within(&found.message, MAX_MESSAGE_BYTES),
        file: found.file.as_deref().map(Shown::whole),
        line: found.line,
        evidence: found.evidence.as_deref().map(Shown::brief),
        fingerprint: format!("{fingerprint:032x}"),
        new: None,
    }
}
