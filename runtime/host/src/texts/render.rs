//! Turns a skill or command into the text that a model gets.

use std::path::PathBuf;

use plugpen_manifest::Dialect;
use plugpen_manifest::frontmatter::Document;
use plugpen_manifest::skills::{Expansion, Form, POWERFUL_KEYS, disarm, has_commands, shortened};

use super::library::{Item, Owner};
use super::{SKILL_TOOL, markup};
use crate::error::{Error, IoContext, Result};
use crate::host::Shared;

/// The arguments are in the text itself, so the tag only says which they were.
const SHOWN_ARGUMENT_BYTES: usize = 1000;
/// A longer list is there for the asking.
const MOST_NAMED_FILES: usize = 40;

const ABOUT_COMMANDS: &str = "Where this text has ! before a command in backticks, or a code block marked !, it means \
                              that command's output. Nothing has been run: run it yourself if you need the output.";

/// Who asked for a text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trigger {
    User,
    Model,
}

impl Owner<'_> {
    /// The plugin's own `words`, fit to pass on.
    pub fn safe(&self, words: &str) -> String {
        match self.entry.record.is_trusted() {
            true => markup::sealed(words),
            false => markup::sealed(&disarm(words)),
        }
    }
}

impl Item<'_> {
    /// The user's own skills and a trusted project's are trusted too.
    pub fn is_trusted(&self) -> bool {
        self.shelf.owner.is_none_or(|owner| owner.entry.record.is_trusted())
    }

    pub fn safe(&self, words: &str) -> String {
        self.shelf.owner.map_or_else(|| markup::sealed(words), |owner| owner.safe(words))
    }

    pub fn path(&self) -> PathBuf {
        self.shelf.root.join(&self.skill.file)
    }

    pub fn folder(&self) -> PathBuf {
        self.shelf
            .root
            .join(self.skill.file.parent().unwrap_or(&self.skill.file))
            .components()
            .collect()
    }

    /// Reads it as it is now.
    pub fn document(&self) -> Result<Document> {
        let kiki = self.shelf.owner.and_then(|owner| owner.manifest.kiki.as_ref());
        let mut inline = kiki.iter().flat_map(|kiki| &kiki.commands);
        if self.skill.form == Form::Inline
            && let Some(command) = inline.find(|command| *command.name == self.skill.name)
        {
            return Ok(command.document());
        }
        let path = self.path();
        let real = path.canonicalize().doing("read", &path)?;
        let document = match real.starts_with(&self.shelf.root) {
            true => Document::read(&real),
            false => Err("is a link that leads outside".into()),
        };
        document.map_err(|problem| Error::Invalid(format!("{} {problem}", path.display())))
    }

    /// `text` with its placeholders filled in. With no `arguments` it stays a template, which
    /// holds in any session and project.
    pub fn expand(&self, host: &Shared, text: &str, arguments: Option<&str>) -> Result<String> {
        self.expand_step(host, text, "", arguments)
    }

    /// Like [`expand`](Self::expand), for a step of `flow`.
    pub fn expand_step(
        &self,
        host: &Shared,
        text: &str,
        flow: &str,
        arguments: Option<&str>,
    ) -> Result<String> {
        let folder = self.folder().to_string_lossy().into_owned();
        let folders = ["KIMI_SKILL_DIR", "KIKI_SKILL_DIR", "CLAUDE_SKILL_DIR"];
        let mut variables = Vec::from(folders.map(|name| (name, folder.clone())));
        let mut project = ".".to_owned();
        if arguments.is_some() {
            let sessions = ["KIMI_SESSION_ID", "KIKI_SESSION_ID", "CLAUDE_SESSION_ID"];
            let session = host.session.id();
            variables.extend(sessions.map(|name| (name, session.to_string())));
            project = host.workspace.path.to_string_lossy().into_owned();
        }
        variables.push(("CLAUDE_PROJECT_DIR", project));
        // A package's two manifests share its skills, so either's words may be in them.
        for dialect in [Dialect::Kimi, Dialect::ClaudeCode] {
            variables
                .extend(self.shelf.owner.iter().flat_map(|it| it.entry.variables(host, dialect)));
        }
        // A secret is never shown to a model.
        let settings =
            self.shelf.owner.map(|owner| owner.entry.plain_settings()).unwrap_or_default();
        variables.extend(settings.iter().map(|(name, value)| (name.as_str(), value.clone())));
        let (names, numbering) = (&self.skill.arguments, self.skill.numbering);
        let expansion = Expansion { arguments, names, numbering, variables: &variables };
        let mut expanded = (expansion.apply_to_step(text, flow))
            .map_err(|problem| Error::Invalid(format!("{} {problem}", self.name)))?;
        // A folder's name or a setting's default can bring some in.
        plugpen_manifest::text::strip_hidden(&mut expanded);
        Ok(expanded)
    }

    /// Its body, after its plugin's `skillInstructions`.
    pub fn content(&self, host: &Shared, document: &Document, arguments: &str) -> Result<String> {
        let owner = self.shelf.owner.filter(|_| !self.skill.is_command());
        let instructions = owner.and_then(|owner| {
            let words = owner.safe(owner.declared.skill_instructions.as_ref()?);
            Some(markup::element(markup::INSTRUCTIONS, &[("plugin", owner.id())], &words))
        });
        let is_kimis = self.shelf.owner.is_none_or(|it| it.declared.dialect == Dialect::Kimi);
        let arguments = match is_kimis && !self.skill.is_command() {
            true => markup::without_angles(arguments),
            false => arguments.to_owned(),
        };
        let body = self.safe(&self.expand(host, &document.body, Some(&arguments))?);
        let parts = instructions.into_iter().chain([body]).chain(self.powers(document));
        Ok(parts.collect::<Vec<_>>().join("\n\n"))
    }

    /// All that a model gets when it is loaded. For a flow, that starts a walk.
    pub fn load(&self, host: &Shared, arguments: &str, trigger: Trigger) -> Result<String> {
        let document = self.document()?;
        let content = self.content(host, &document, arguments)?;
        if self.skill.is_command() {
            return Ok(content);
        }
        let (opening, trigger) = match trigger {
            Trigger::User => ("The user has started this skill. Follow it.", "user-slash"),
            Trigger::Model => ("You have loaded this skill. Follow it.", "model-tool"),
        };
        let (source, folder) = (self.shelf.source.to_string(), self.folder());
        let shown = self.safe(&shortened(arguments.trim(), SHOWN_ARGUMENT_BYTES));
        let attributes = [
            ("name", &*self.name),
            ("trigger", trigger),
            ("source", &source),
            ("dir", &self.safe(&folder.to_string_lossy())),
            ("args", &shown),
        ];
        let mut parts = vec![opening.into(), markup::element(markup::SKILL, &attributes, &content)];
        parts.extend(self.about_files().into_iter().chain(self.about_sub_skills()));
        if self.skill.is_flow {
            parts.push(self.start_walk(host, &document, arguments)?);
        }
        Ok(parts.join("\n\n"))
    }

    /// Fails unless the model may load it.
    pub fn check_for_model(&self) -> Result<()> {
        let why = match (self.skill.for_model, self.skill.for_user) {
            (true, _) => return Ok(()),
            (false, true) => "only the user can start it",
            (false, false) => "it is not meant to be started",
        };
        Err(Error::NotFound(format!("{} was not loaded: {why}", self.name)))
    }

    /// Says what is meant by the parts that would run or approve something in the author's agent.
    fn powers(&self, document: &Document) -> Vec<String> {
        if !self.is_trusted() {
            return Vec::new();
        }
        let keys = POWERFUL_KEYS.iter().filter_map(|key| {
            let value = self.safe(&document.get(key)?.to_string());
            Some(format!("It declares {key}: {value}. That has approved and run nothing here."))
        });
        has_commands(&document.body)
            .then(|| ABOUT_COMMANDS.into())
            .into_iter()
            .chain(keys)
            .collect()
    }

    fn about_files(&self) -> Option<String> {
        let files = self.files();
        let mut named = files[..files.len().min(MOST_NAMED_FILES)].join(", ");
        if files.len() > MOST_NAMED_FILES {
            named += &format!(
                " and {} more, which the file \".\" lists",
                files.len() - MOST_NAMED_FILES
            );
        }
        files.first().map(|_| {
            format!(
                "The skill's paths start at its dir. Run its scripts from there with your own tools. To read one of \
                 its files, call {SKILL_TOOL} with its name and \"file\". It has {}",
                self.safe(&plugpen_manifest::text::line(&named))
            )
        })
    }

    fn about_sub_skills(&self) -> Option<String> {
        let skills = self.shelf.found.skills.iter();
        let own = skills.filter(|it| it.for_model && it.parent.as_ref() == Some(&self.skill.name));
        let lines: Vec<_> = own
            .map(|it| format!("- {}: {}", self.shelf.qualified(&it.name), it.description))
            .collect();
        lines.first().map(|_| {
            format!(
                "It has these parts, which {SKILL_TOOL} loads:\n{}",
                self.safe(&lines.join("\n"))
            )
        })
    }
}
