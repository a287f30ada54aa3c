//! Builds archives, including those that no ordinary tool would write.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;
use sha2::{Digest, Sha256};
use tar::{EntryType, Header};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

#[derive(Clone)]
pub enum Item {
    File(String),
    Program(String),
    Link(String),
    /// Only in a tar.
    HardLink(String),
    /// Only in a tar.
    Pipe,
}

#[derive(Clone, Default)]
pub struct Package(Vec<(String, Item)>);

impl Package {
    /// A plugin with one skill, which needs no compiling.
    pub fn new(id: &str, version: &str) -> Self {
        let manifest = json!({"name": id, "version": version, "skills": "./skills"});
        let skill = "---\nname: greet\ndescription: Greets.\n---\nSay hello.\n";
        Self::default()
            .file("kimi.plugin.json", &manifest.to_string())
            .file("skills/greet/SKILL.md", skill)
    }

    pub fn with(mut self, name: &str, item: Item) -> Self {
        self.0.push((name.into(), item));
        self
    }

    pub fn file(self, name: &str, text: &str) -> Self {
        self.with(name, Item::File(text.into()))
    }

    pub fn link(self, name: &str, target: &str) -> Self {
        self.with(name, Item::Link(target.into()))
    }

    pub fn under(self, folder: &str) -> Self {
        Self(self.0.into_iter().map(|(name, item)| (format!("{folder}/{name}"), item)).collect())
    }

    pub fn zip(&self) -> Vec<u8> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, item) in &self.0 {
            let options = SimpleFileOptions::default().unix_permissions(item.mode());
            match item {
                Item::File(text) | Item::Program(text) => {
                    zip.start_file(name, options).unwrap();
                    zip.write_all(text.as_bytes()).unwrap();
                }
                Item::Link(target) => zip.add_symlink(name, target, options).unwrap(),
                Item::HardLink(_) | Item::Pipe => panic!("a zip cannot hold {name}"),
            }
        }
        zip.finish().unwrap().into_inner()
    }

    pub fn tar_gzip(&self) -> Vec<u8> {
        let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        for (name, item) in &self.0 {
            let (kind, text, target) = match item {
                Item::File(text) | Item::Program(text) => (EntryType::Regular, &**text, ""),
                Item::Link(target) => (EntryType::Symlink, "", &**target),
                Item::HardLink(target) => (EntryType::Link, "", &**target),
                Item::Pipe => (EntryType::Fifo, "", ""),
            };
            let mut header = Header::new_gnu();
            // The setters refuse the names that some tests need.
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_link_name_literal(target).unwrap();
            header.set_entry_type(kind);
            header.set_mode(item.mode());
            header.set_size(text.len() as u64);
            header.set_cksum();
            tar.append(&header, text.as_bytes()).unwrap();
        }
        tar.into_inner().unwrap().finish().unwrap()
    }
}

impl Item {
    fn mode(&self) -> u32 {
        if matches!(self, Self::Program(_)) { 0o755 } else { 0o644 }
    }
}

/// A bare component whose function `run` returns 42.
pub fn component() -> Vec<u8> {
    let text = r#"(component
        (core module $module (func (export "run") (result i32) i32.const 42))
        (core instance $instance (instantiate $module))
        (func (export "run") (result u32) (canon lift (core func $instance "run"))))"#;
    wat::parse_str(text).unwrap()
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
