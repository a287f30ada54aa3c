//! A skill's other files, for the skill tool and as resources. Nothing outside its folder is read.

use std::fs;
use std::path::{Path, PathBuf};

use plugpen_manifest::frontmatter::MAX_FILE_BYTES;
use plugpen_manifest::skills::{
    Form, is_skill_file, reference_files, reference_text, shortened, uri,
};
use plugpen_manifest::{InnerPath, text};

use super::index::is_secret;
use super::library::{Item, Library};
use super::render::Trigger;
use super::{SKILL_TOOL, SkillSource, markup};
use crate::Host;
use crate::error::{Error, IoContext, Result};

const SKILLS_PER_PAGE: usize = 100;
/// The rest can be read all the same.
const LISTED_FILES_PER_SKILL: usize = 100;

/// A skill, or one of its files.
#[derive(Debug)]
pub struct Resource {
    /// What [`Host::read_resource`] takes.
    pub uri: String,
    /// The skill's name, and for a file its path after that.
    pub name: String,
    /// What the skill is for. A file has none.
    pub description: Option<String>,
}

/// What a [`Resource`] holds.
#[derive(Debug)]
pub enum FileContent {
    /// Text, with LF line ends.
    Text(String),
    /// Anything else.
    Bytes(Vec<u8>),
}

impl Item<'_> {
    /// A skill in one file has none: its folder is not its own.
    pub fn files(&self) -> Vec<String> {
        let Ok(folder) = self.own_folder() else { return Vec::new() };
        let mut files = reference_files(&folder);
        files.retain(|file| !self.holds_secrets(&folder.join(file), &folder));
        files
    }

    pub fn read_file(&self, written: &str) -> Result<FileContent> {
        let refuse = |why: &str| {
            Error::NotFound(format!("{:?} of {} {why}", text::head(written, 200), self.name))
        };
        let folder = self.own_folder()?;
        let relative = Path::new(written).strip_prefix(self.folder()).ok().and_then(Path::to_str);
        let inner = InnerPath::try_from(relative.unwrap_or(written).to_owned())
            .map_err(|_| refuse("is not a path within the skill's folder"))?;
        let path = folder.join(inner.as_path());
        if self.holds_secrets(&path, &folder) {
            return Err(refuse("is not read, as its name marks it as holding secrets"));
        }
        let real =
            path.canonicalize().ok().filter(|real| real.starts_with(&folder) && real.is_file());
        let real = real.ok_or_else(|| refuse("is not a file in the skill's folder"))?;
        if is_skill_file(&real) {
            return Err(refuse("is a skill; load it by its name"));
        }
        if real.metadata().doing("read", &path)?.len() > MAX_FILE_BYTES {
            let (limit, path) = (MAX_FILE_BYTES >> 20, path.display());
            return Err(refuse(&format!("is over the limit of {limit} MiB; it is at {path}")));
        }
        let bytes = fs::read(&real).doing("read", &path)?;
        Ok(match reference_text(&real, &bytes) {
            Some(text) if real.extension().is_some_and(|it| it.eq_ignore_ascii_case("md")) => {
                FileContent::Text(self.safe(&text))
            }
            // A model that looks at a script before running it must see all that would run.
            Some(text) => FileContent::Text(markup::sealed(&text)),
            None => FileContent::Bytes(bytes),
        })
    }

    /// With no links in its path.
    fn own_folder(&self) -> Result<PathBuf> {
        let folder = self.folder().canonicalize().ok();
        (folder.filter(|it| self.skill.form == Form::Folder && it.starts_with(&self.shelf.root)))
            .ok_or_else(|| Error::NotFound(format!("{} has no files of its own", self.name)))
    }

    /// The user's skills may lie below a name that marks secrets, such as plugpen's home.
    fn holds_secrets(&self, path: &Path, folder: &Path) -> bool {
        let is_users = self.shelf.source == SkillSource::User;
        is_secret(path, if is_users { folder } else { &self.shelf.root })
    }

    fn resources(&self) -> impl Iterator<Item = Resource> {
        let files = self.files().into_iter().take(LISTED_FILES_PER_SKILL).map(|file| Resource {
            uri: uri::of(&self.name, Some(&file)),
            name: markup::sealed(&format!("{}/{}", self.name, text::line(&file))),
            description: None,
        });
        let description = Some(markup::sealed(&shortened(&self.skill.description, 250)));
        let (uri, name) = (uri::of(&self.name, None), markup::sealed(&self.name));
        [Resource { uri, name, description }].into_iter().chain(files)
    }
}

impl Host {
    /// One page of the skills that a model may load and their files, and the next page's number.
    pub fn resources(&self, page: usize) -> Result<(Vec<Resource>, Option<usize>)> {
        if self.check_tool_limits(SKILL_TOOL).is_err() {
            return Ok((Vec::new(), None));
        }
        let catalogue = self.0.catalogue()?;
        let library = Library::open(&self.0, &catalogue);
        let mut skills = library.skills();
        skills.retain(|item| item.skill.for_model);
        let mut pages = skills.chunks(SKILLS_PER_PAGE).skip(page);
        let resources = pages.next().into_iter().flatten().flat_map(Item::resources).collect();
        Ok((resources, pages.next().map(|_| page + 1)))
    }

    /// A skill as the model would load it with no arguments, or one of its files.
    pub fn read_resource(&self, address: &str) -> Result<FileContent> {
        self.check_tool_limits(SKILL_TOOL)?;
        let (name, file) = uri::parse(address).ok_or_else(|| {
            Error::NotFound("a resource's address has the form skill://NAME/PATH".into())
        })?;
        let catalogue = self.0.catalogue()?;
        let library = Library::open(&self.0, &catalogue);
        let item = library.skill(&name)?;
        if let Some(file) = file {
            return item.read_file(&file);
        }
        item.check_for_model()?;
        item.load(&self.0, "", Trigger::Model).map(FileContent::Text)
    }
}
