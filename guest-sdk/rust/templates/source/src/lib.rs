use std::fs;
use std::path::{Path, PathBuf};

use plugpen_sdk::history::{Items, Listed, Message, Mode, Outline, Role, Source};
use plugpen_sdk::{Result, export};

/// A folder with a `.txt` file for each conversation. The user's lines start with `> `.
struct Transcripts(PathBuf);

impl Source for Transcripts {
    const ID: &str = "transcripts";
    const LABEL: &str = "Text transcripts";
    const FORMAT_VERSION: &str = "transcripts-v1";

    fn open(folder: &Path) -> Result<Self> {
        Ok(Self(folder.into()))
    }

    fn list(&mut self) -> Result<Vec<Listed>> {
        let mut listed = Vec::new();
        for entry in fs::read_dir(&self.0)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if name.ends_with(".txt") {
                listed.push(Listed { title: title(&name), external_id: name });
            }
        }
        listed.sort_by(|a, b| a.title.cmp(&b.title));
        Ok(listed)
    }

    fn probe(&mut self, id: &str) -> Result<Outline> {
        let file = self.0.join(id).metadata()?;
        let revision = format!("{} {:?}", file.len(), file.modified()?);
        Ok(Outline { title: title(id), revision, bytes: file.len() })
    }

    fn read(&mut self, id: &str, _: Mode) -> Result<Items> {
        let text = fs::read_to_string(self.0.join(id))?;
        let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.is_empty());
        let messages = lines.map(|line| match line.strip_prefix("> ") {
            Some(said) => Message::new(Role::User, said),
            None => Message::new(Role::Assistant, line),
        });
        Ok(messages.map(Into::into).collect())
    }
}

fn title(name: &str) -> String {
    name.trim_end_matches(".txt").into()
}

export!(sources = Transcripts);
