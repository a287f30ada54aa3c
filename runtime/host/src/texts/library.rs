//! All skills and commands that hold here, and the name that each goes by.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;

use plugpen_manifest::skills::{Form, Found, Skill};
use plugpen_manifest::{Declared, Manifest, text};
use serde::Serialize;

use super::folders::folders;
use super::index::Index;
use crate::Client;
use crate::catalogue::{Catalogue, Entry};
use crate::error::{Error, Result};
use crate::host::Shared;

/// Where a skill comes from. The first of these wins a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SkillSource {
    /// A trusted project.
    Project,
    /// One of the user's folders.
    User,
    /// An enabled plugin.
    Plugin,
}

impl fmt::Display for SkillSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A usable plugin, with the parts that the client gets.
#[derive(Clone, Copy)]
pub(super) struct Owner<'a> {
    pub entry: &'a Entry,
    pub manifest: &'a Manifest,
    pub declared: &'a Declared,
}

impl Owner<'_> {
    pub fn id(&self) -> &str {
        self.entry.record.id.as_str()
    }

    pub fn may_have_texts(&self) -> bool {
        let has_inline = self.manifest.kiki.as_ref().is_some_and(|kiki| !kiki.commands.is_empty());
        has_inline || !self.declared.skills.is_empty() || !self.declared.commands.is_empty()
    }
}

impl Catalogue {
    pub(super) fn owners(&self) -> impl Iterator<Item = Owner<'_>> {
        self.usable().filter_map(|entry| {
            let manifest = &entry.plugin.package().ok()?.manifest;
            Some(Owner { entry, manifest, declared: self.declared(entry)? })
        })
    }
}

/// The texts of one plugin or folder.
pub(super) struct Shelf<'a> {
    pub source: SkillSource,
    pub owner: Option<Owner<'a>>,
    /// What its files' paths start from, and must stay within.
    pub root: PathBuf,
    pub found: Found,
    /// The client, if that reads this folder too.
    reader: Option<Client>,
}

impl<'a> Shelf<'a> {
    pub fn of_plugin(owner: Owner<'a>, index: &Index) -> Self {
        Self {
            source: SkillSource::Plugin,
            root: owner.entry.root(),
            found: index.package(owner.entry, owner.manifest, owner.declared),
            owner: Some(owner),
            reader: None,
        }
    }

    pub fn qualified(&self, name: &str) -> String {
        self.owner.map_or_else(|| name.to_owned(), |owner| format!("{}:{name}", owner.id()))
    }
}

/// A skill or command, under the name that loads it.
pub(super) struct Item<'a> {
    pub shelf: &'a Shelf<'a>,
    pub skill: &'a Skill,
    pub name: String,
}

impl Item<'_> {
    /// The name that stays its own whatever else is installed.
    pub fn full_name(&self) -> String {
        self.shelf.qualified(&self.skill.name)
    }

    /// No agent walks a flow itself, and only Kimi's kind reads flat files.
    fn is_clients_own(&self) -> bool {
        self.shelf.reader.is_some_and(|client| {
            let reads_flat = matches!(client, Client::Kimi | Client::Kiki);
            !self.skill.is_flow && (self.skill.form == Form::Folder || reads_flat)
        })
    }
}

pub(super) struct Library<'a> {
    /// From the highest priority to the lowest.
    pub shelves: Vec<Shelf<'a>>,
    /// Why no project's skills could be looked for.
    pub problem: Option<String>,
}

impl<'a> Library<'a> {
    pub fn open(host: &Shared, catalogue: &'a Catalogue) -> Self {
        let mut library = Self::of_folders(host, catalogue);
        library.shelves.extend(Self::of_plugins(host, catalogue).shelves);
        library
    }

    pub fn of_folders(host: &Shared, catalogue: &Catalogue) -> Self {
        let (index, client) = (Index::new(&host.home), catalogue.viewer.client);
        let project = host.trusted_project();
        let problem = project.as_ref().err().map(ToString::to_string);
        let shelves =
            folders(host, client, project.ok().flatten()).into_iter().map(|folder| Shelf {
                source: folder.source,
                owner: None,
                found: index.folder(&folder),
                reader: client.filter(|_| folder.is_clients),
                root: folder.boundary,
            });
        Self { shelves: shelves.collect(), problem }
    }

    /// As in Kimi, the plugin that was installed later wins a name.
    pub fn of_plugins(host: &Shared, catalogue: &'a Catalogue) -> Self {
        let index = Index::new(&host.home);
        let owners = catalogue.owners().filter(Owner::may_have_texts);
        let mut shelves: Vec<_> = owners.map(|owner| Shelf::of_plugin(owner, &index)).collect();
        shelves.reverse();
        Self { shelves, problem: None }
    }

    /// Those that the client does not load itself, by source and name.
    pub fn skills(&self) -> Vec<Item<'_>> {
        let mut skills = self.named_skills();
        skills.retain(|item| !item.is_clients_own());
        skills.sort_by_cached_key(|item| (item.shelf.source, item.name.to_lowercase()));
        skills
    }

    /// Each as `PLUGIN:NAME`, in the order of the plugins' install.
    pub fn commands(&self) -> impl Iterator<Item = Item<'_>> {
        self.shelves.iter().rev().flat_map(|shelf| {
            let commands = shelf.found.commands.iter();
            commands.map(move |skill| Item { shelf, skill, name: shelf.qualified(&skill.name) })
        })
    }

    pub fn skill(&self, name: &str) -> Result<Item<'_>> {
        let wanted = name.trim().trim_start_matches('/').to_lowercase();
        let mut skills = self.named_skills();
        let position = |wanted: &str| {
            (skills.iter().position(|item| item.name.to_lowercase() == wanted)).or_else(|| {
                skills.iter().position(|item| item.full_name().to_lowercase() == wanted)
            })
        };
        // Kimi's users type `/skill:NAME` and `/flow:NAME`.
        let bare = wanted.strip_prefix("skill:").or(wanted.strip_prefix("flow:"));
        let index = position(&wanted).or_else(|| position(bare?));
        index.map(|index| skills.swap_remove(index)).ok_or_else(|| not_found("skill", name))
    }

    pub fn command(&self, name: &str) -> Result<Item<'_>> {
        let wanted = name.trim().trim_start_matches('/');
        // Claude Code writes the folders in a command's name with colons.
        let plain = |name: &str| name.replace('/', ":").to_lowercase();
        let exact = self.commands().find(|item| item.name == wanted);
        (exact.or_else(|| self.commands().find(|item| plain(&item.name) == plain(wanted))))
            .ok_or_else(|| not_found("command", name))
    }

    /// The skill called `name`, or else the command. A leading `/` turns that order round.
    pub fn skill_or_command(&self, name: &str) -> Result<Item<'_>> {
        let found = match name.trim().starts_with('/') {
            true => self.command(name).or_else(|_| self.skill(name)),
            false => self.skill(name).or_else(|_| self.command(name)),
        };
        found.map_err(|_| not_found("skill or command", name))
    }

    fn named_skills(&self) -> Vec<Item<'_>> {
        let owners = self.shelves.iter().filter_map(|shelf| shelf.owner.as_ref());
        let ids: HashSet<_> = owners.map(Owner::id).collect();
        let (mut taken, mut items) = (HashSet::new(), Vec::new());
        for shelf in &self.shelves {
            for skill in &shelf.found.skills {
                let key = skill.name.to_lowercase();
                let poses_as_another =
                    key.split_once(':').zip(shelf.owner).is_some_and(|((prefix, _), owner)| {
                        prefix != owner.id() && ids.contains(prefix)
                    });
                let name = match !poses_as_another && taken.insert(key) {
                    true => skill.name.clone(),
                    false if shelf.owner.is_some() => shelf.qualified(&skill.name),
                    false => continue,
                };
                items.push(Item { shelf, skill, name });
            }
        }
        items
    }
}

fn not_found(what: &str, name: &str) -> Error {
    Error::NotFound(format!("there is no {what} called {:?} here", text::head(name, 200)))
}
