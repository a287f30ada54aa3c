//! Decides which files of a folder are agents, and which are only parts of one.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use super::folder::is_spec;
use super::spec::{Spec, Specs, Subagent};
use super::{Agent, Folder, VARIABLES, key, markdown, name_from_path, warning};
use crate::Diagnostic;
use crate::frontmatter::Document;

/// Several times the largest collections. Those that fail to load count too.
const MAX_AGENTS: usize = 1000;

struct Loader<'a> {
    folder: &'a Folder,
    specs: Specs<'a>,
    agents: Vec<Agent>,
    /// The file of each agent, by its name's key.
    names: HashMap<String, PathBuf>,
    subagents: VecDeque<Subagent>,
    queued: HashSet<(String, PathBuf)>,
    diagnostics: Vec<Diagnostic>,
}

impl Folder {
    /// The agents in these folders and files, which are relative to it. The first of a name wins.
    pub fn load<'p>(
        &self,
        places: impl IntoIterator<Item = &'p Path>,
    ) -> (Vec<Agent>, Vec<Diagnostic>) {
        let (agents, names, subagents, queued, mut diagnostics) = Default::default();
        let mut seen = HashSet::new();
        let found = places.into_iter().flat_map(|place| self.search(place, &mut diagnostics));
        let mut files: Vec<_> = found.filter(|file| seen.insert(file.clone())).collect();
        diagnostics.extend(files.get(MAX_AGENTS).map(|file| over_limit(file)));
        files.truncate(MAX_AGENTS);
        let specs = Specs::new(self);
        let mut loader =
            Loader { folder: self, specs, agents, names, subagents, queued, diagnostics };
        let (specs, documents): (Vec<_>, _) = files.into_iter().partition(|file| is_spec(file));
        // Specs go first, to learn which Markdown files are their prompts.
        loader.add_specs(specs);
        documents.iter().for_each(|file| loader.add_document(file));
        loader.agents.sort_by(|a, b| a.file.cmp(&b.file));
        (loader.agents, loader.diagnostics)
    }
}

impl Loader<'_> {
    fn add_specs(&mut self, files: Vec<PathBuf>) {
        let mut merged = Vec::new();
        for file in files {
            let file = self.folder.locate(&file).unwrap_or(file);
            let Some(own) = self.specs.own(&file).transpose() else { continue };
            match own.and_then(|own| Ok((own.name()?.is_some(), self.specs.merged(&file)?))) {
                Ok((has_name, spec)) => merged.push((has_name, file, spec)),
                Err(problem) => self.leave_out(&file, &problem),
            }
        }
        // A name of its own comes before one that is inherited.
        merged.sort_by_key(|(has_name, ..)| !has_name);
        for (has_name, file, spec) in merged {
            let is_part = self.specs.named.contains(&file);
            if is_part && !has_name {
                continue;
            }
            let name = spec.name().ok().flatten();
            let name = name.filter(|name| has_name || !self.names.contains_key(&key(name)));
            match self.build(&spec, &file, &name.unwrap_or_else(|| name_from_path(&file))) {
                Ok(agent) => self.add(agent),
                // Those that extend it may supply what it lacks, and are reported if they do not.
                Err(_) if is_part => {}
                Err(problem) => self.leave_out(&file, &problem),
            }
        }
        for _ in 0..MAX_AGENTS {
            let Some(subagent) = self.subagents.pop_front() else { return };
            self.add_subagent(subagent);
        }
        self.diagnostics.extend(self.subagents.front().map(|next| over_limit(&next.file)));
    }

    fn add_subagent(&mut self, Subagent { name, file, description }: Subagent) {
        match self.specs.merged(&file).and_then(|spec| self.build(&spec, &file, &name)) {
            Ok(mut agent) => {
                // It may be loaded already, under the same name of its own.
                self.agents.retain(|known| known.file != file || key(&known.name) != key(&name));
                agent.description = description.unwrap_or(agent.description);
                self.add(agent);
            }
            Err(problem) => self.leave_out(&file, &problem),
        }
    }

    /// Renders its prompt once, so that a fault shows when it is installed.
    fn build(&mut self, spec: &Spec, file: &Path, name: &str) -> Result<Agent, String> {
        let agent = spec.agent(self.folder, file, name)?;
        let samples = VARIABLES.iter().map(|(name, _)| (*name, name.to_string())).collect();
        let mut read = Vec::new();
        let rendered = agent.prompt.render(&samples, &mut read);
        self.specs.named.extend(read);
        rendered?;
        for subagent in spec.subagents.iter().flatten() {
            if self.queued.insert((key(&subagent.name), subagent.file.clone())) {
                self.subagents.push_back(subagent.clone());
            }
        }
        Ok(agent)
    }

    fn add_document(&mut self, file: &Path) {
        if self.folder.locate(file).is_ok_and(|real| self.specs.named.contains(&real)) {
            return;
        }
        let document = self.folder.read(file).and_then(|content| Document::parse(&content));
        let is_readme = key(&name_from_path(file)).starts_with("readme");
        if is_readme && document.as_ref().is_ok_and(|document| document.keys.is_none()) {
            return;
        }
        match document.and_then(|document| markdown::parse(file, document)) {
            Ok(agent) => self.add(agent),
            Err(problem) => self.leave_out(file, &problem),
        }
    }

    fn add(&mut self, agent: Agent) {
        let first = self.names.entry(key(&agent.name)).or_insert_with(|| agent.file.clone());
        if *first != agent.file {
            let problem =
                format!("has the name {}, as {} has; rename one", agent.name, first.display());
            return self.leave_out(&agent.file, &problem);
        }
        let custom: Vec<_> = agent.tools.custom().map(ToString::to_string).collect();
        if !custom.is_empty() && agent.python.is_empty() {
            let problem = format!(
                "{}: only a YAML spec loads Python tools, so name them in one",
                custom.join(", ")
            );
            self.report(warning(&agent.file, &problem));
        }
        self.agents.push(agent);
    }

    fn leave_out(&mut self, file: &Path, problem: &str) {
        self.report(warning(file, &format!("this agent is left out, because the file {problem}")));
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        if !self.diagnostics.contains(&diagnostic) {
            self.diagnostics.push(diagnostic);
        }
    }
}

fn over_limit(file: &Path) -> Diagnostic {
    warning(file, &format!("this agent and the rest are left out, past the limit of {MAX_AGENTS}"))
}
