//! What comes out of an archive, and which archives are refused.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use walkdir::WalkDir;

use super::Machine;
use super::package::{Item, Package, component, sha256};
use crate::support::{Run, write};

fn notes() -> Package {
    Package::new("notes", "1.0.0")
}

impl Machine {
    fn install_archive(&self, bytes: &[u8]) -> Run {
        self.scratch.write("notes.zip", bytes);
        self.install("notes.zip", &[])
    }

    #[track_caller]
    fn refuses_archive(&self, bytes: &[u8]) -> Run {
        self.scratch.write("notes.zip", bytes);
        self.refuses("notes.zip", &[])
    }
}

fn replace(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    while let Some(at) = bytes.windows(old.len()).position(|window| window == old) {
        bytes[at..at + new.len()].copy_from_slice(new);
    }
}

#[test]
fn executable_bits_survive() {
    let package = notes().with("bin/run", Item::Program("#!/bin/sh".into())).file("bin/data", "");
    for bytes in [package.zip(), package.tar_gzip()] {
        let machine = Machine::new();
        machine.install_archive(&bytes).succeeds();
        let mode = |name| fs::metadata(machine.stored_file(name).unwrap()).unwrap().permissions();
        assert_eq!(["bin/run", "bin/data"].map(|name| mode(name).mode() & 0o100), [0o100, 0]);
    }
}

#[test]
fn a_single_top_folder_is_the_package_whatever_macos_adds() {
    let machine = Machine::new();
    let packed = notes().under("笔记 1.0").file("__MACOSX/._notes", "").file(".DS_Store", "");
    machine.install_archive(&packed.zip()).succeeds();
    assert_eq!(machine.info("notes")["version"], "1.0.0");
    assert_eq!(machine.stored_file(".DS_Store"), None);

    machine.refuses_archive(&packed.file("second/file", "").zip()).says("single top folder");
    machine.refuses_archive(&notes().under("too/deep").zip()).says("is not a plugin");
}

#[test]
fn a_checksum_must_match_and_fits_only_a_file() {
    let machine = Machine::new();
    let wrong = sha256(b"other");
    for (name, bytes) in [("notes.zip", notes().zip()), ("answer.wasm", component())] {
        let right = sha256(&bytes);
        machine.scratch.write(name, bytes);
        machine.refuses(name, &["--sha256", &wrong]).says(&right).says(&wrong);
        machine.refuses(name, &["--sha256", "abc"]).says("64 hex digits");
        machine.install(name, &["--sha256", &right.to_uppercase()]).succeeds();
    }
    for source in [".", "https://github.com/acme/notes", "oci://registry.example/notes"] {
        machine.refuses(source, &["--sha256", &wrong]).says("fits only");
    }
}

#[test]
fn home_paths_and_file_urls_name_the_same_source() {
    let machine = Machine::new();
    let path = write(machine.scratch.user_home.join("my notes.zip"), notes().zip());
    let url = format!("file://{}/my%20notes.zip", machine.scratch.user_home.display());
    for source in ["~/my notes.zip", &url, "../user/my notes.zip"] {
        machine.install(source, &[]).succeeds();
        assert_eq!(machine.info("notes")["source"], path.to_str().unwrap());
    }
    machine.refuses("missing.zip", &[]).says("cannot find");
    assert!(machine.internet.visited().is_empty());
}

#[test]
fn an_entry_that_leads_out_is_refused() {
    let machine = Machine::new();
    let absolute = format!("{}/escaped", machine.scratch.sibling.display());
    for name in ["../escaped", "a/../../../escaped", &absolute, "C:/escaped", "..\\escaped"] {
        let package = notes().file(name, "");
        for bytes in [package.zip(), package.tar_gzip()] {
            machine.refuses_archive(&bytes).says("relative names");
        }
    }
    machine.refuses_archive(&notes().file("escaped\0.md", "").zip()).says("NUL");
    let mut everything = WalkDir::new(&machine.scratch.root).into_iter().flatten();
    assert!(everything.all(|entry| entry.file_name() != "escaped"));
    machine.install_archive(&notes().file("./a..b/..c", "").zip()).succeeds();
}

#[test]
fn a_link_inside_becomes_a_copy_and_any_other_is_reported() {
    let machine = Machine::new();
    let secret = write(machine.scratch.sibling.join("secret"), "private");
    let package = notes()
        .link("chained", "alias/page")
        .link("alias", "docs")
        .file("docs/page", "text")
        .link("docs/again", "../docs/page")
        .link("docs/loop", ".")
        .link("absolute", secret.to_str().unwrap())
        .link("climbing", "../../../../../sibling/secret")
        .link("dangling", "nothing")
        .link("itself", "itself");
    let install = machine.install_archive(&package.zip()).succeeds();
    for copy in ["chained", "alias/page", "alias/again", "docs/again"] {
        assert_eq!(fs::read_to_string(machine.stored_file(copy).unwrap()).unwrap(), "text");
    }
    ["docs/loop", "absolute", "climbing", "dangling", "itself"].iter().fold(
        install,
        |run, name| {
            assert_eq!(machine.stored_file(name), None);
            run.says(&format!("{name} is a link"))
        },
    );
    assert!(!machine.stored().iter().any(|path| path.is_symlink()));
}

#[test]
fn a_tar_makes_no_hard_link_or_special_file() {
    let machine = Machine::new();
    let package = notes()
        .file("docs/page", "text")
        .with("other/twin", Item::HardLink("docs/page".into()))
        .with("outside", Item::HardLink("../download".into()))
        .with("pipe", Item::Pipe);
    let install = machine.install_archive(&package.tar_gzip()).succeeds();
    install.says("pipe is not a regular file").says("outside is a link");
    assert_eq!(fs::read_to_string(machine.stored_file("other/twin").unwrap()).unwrap(), "text");
    assert_eq!([machine.stored_file("pipe"), machine.stored_file("outside")], [None, None]);
}

#[test]
fn nothing_is_written_through_a_link() {
    let machine = Machine::new();
    let sibling = machine.scratch.sibling.to_str().unwrap();
    let package = notes().link("door", sibling).file("door/escaped", "");
    for bytes in [package.zip(), package.tar_gzip()] {
        machine.refuses_archive(&bytes).says("door");
    }
    assert_eq!(fs::read_dir(sibling).unwrap().count(), 0);
}

#[test]
fn names_that_a_filesystem_could_confuse_are_refused() {
    let machine = Machine::new();
    for (first, second) in [("A", "a"), ("\u{e9}", "e\u{301}"), ("Docs/a", "docs/b"), ("a", "./a")]
    {
        let package = notes().file(first, "1").file(second, "2");
        machine.refuses_archive(&package.zip()).says("same name twice");
    }
    let mut twice = notes().file("page-1", "1").file("page-2", "2").zip();
    machine.install_archive(&twice).succeeds();
    replace(&mut twice, b"page-2", b"page-1");
    machine.refuses_archive(&twice).says("same name twice");
}

#[test]
fn bombs_are_refused() {
    let machine = Machine::new();
    let megabyte = "0".repeat(1 << 20);
    let large = notes().file("large", &megabyte);
    let mut understated = large.zip();
    replace(&mut understated, &(1_u32 << 20).to_le_bytes(), &7_u32.to_le_bytes());
    machine.refuses_archive(&understated).says("cannot unpack");

    let copies = (0..512).fold(large, |package, n| package.link(&format!("copy{n}"), "large"));
    machine.refuses_archive(&copies.zip()).says("limit of 512 MiB");
    let many = (0..50_000).fold(notes(), |package, n| package.link(&n.to_string(), "nothing"));
    machine.refuses_archive(&many.zip()).says("limit of 50000 files");
}

#[test]
fn a_damaged_archive_leaves_the_old_version() {
    let machine = Machine::new();
    machine.install_archive(&notes().zip()).succeeds();
    let newer = Package::new("notes", "2.0.0");
    for bytes in [newer.zip(), newer.tar_gzip()] {
        machine.refuses_archive(&bytes[..bytes.len() / 2]).says("damaged");
        machine.refuses_archive(&bytes[..bytes.len() - 8]).says("damaged");
    }
    machine.refuses_archive(b"<html>Sign in</html>").says("is not a zip");
    machine.refuses_archive(b"").says("is not a zip");
    assert_eq!(machine.info("notes")["version"], "1.0.0");
}

#[test]
fn a_tar_with_a_huge_name_is_refused_before_the_name_is_held() {
    let packed = |name: &str| {
        let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(
            Vec::new(),
            flate2::Compression::fast(),
        ));
        for (name, content) in [("kimi.plugin.json", r#"{"name": "notes"}"#), (name, "")] {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(0o644);
            tar.append_data(&mut header, name, content.as_bytes()).unwrap();
        }
        tar.into_inner().unwrap().finish().unwrap()
    };
    let machine = Machine::new();
    machine.install_archive(&packed(&"a".repeat(2 << 20))).fails().says("header is too long");
    machine.install_archive(&packed(&"a".repeat(200))).succeeds();
}
