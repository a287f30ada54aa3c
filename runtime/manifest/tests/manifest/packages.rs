//! Finding a package's manifest, and what a good one is read as.

use std::path::{Path, PathBuf};
use std::{env, fs};

use plugpen_manifest::{
    Access, AccessLevel, FileArgument, InnerPath, Limit, MANIFEST_FILES, Manifest, PluginId,
};

use crate::{COMPLETE, parse};

#[test]
fn a_complete_manifest_is_read_into_types() {
    let manifest = parse(COMPLETE.as_bytes()).unwrap();
    assert_eq!(manifest.metadata.id.as_str(), "issue-digest");
    assert_eq!(manifest.metadata.author.as_deref(), Some("Zoë"));
    let extension = manifest.extension.unwrap();
    assert_eq!(extension.component.as_path(), Path::new("plugin.wasm"));
    let list =
        FileArgument { name: "list".into(), access: Access::Read, recursive: false, new: false };
    assert_eq!(extension.tools[0].files, [list]);
    assert_eq!(extension.permissions.files[0].access, Access::Write);
    assert_eq!(extension.permissions.network[0].to_string(), "https://api.example.com");
    assert_eq!([Limit::Memory, Limit::Timeout].map(|limit| extension.limits.get(limit)), [512, 30]);
}

#[test]
fn the_first_manifest_in_the_order_of_look_up_is_used() {
    let package = tempfile::tempdir().unwrap();
    let missing = Manifest::load(package.path()).unwrap_err().to_string();
    assert!(missing.contains("kimi.plugin.json"), "{missing}");
    for (index, file) in MANIFEST_FILES.iter().enumerate().rev() {
        let path = package.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!(r#"{{"name": "{index}"}}"#)).unwrap();
        assert_eq!(Manifest::load(package.path()).unwrap().metadata.id.as_str(), index.to_string());
    }
}

#[test]
fn a_path_is_accepted_only_if_it_stays_inside() {
    let inner = |path: &str| InnerPath::try_from(path.to_owned());
    for (written, meant) in [(".", ""), ("./a//b/", "a/b"), (r"a\b", "a/b"), ("a..b", "a..b")] {
        assert_eq!(inner(written).unwrap().as_path(), Path::new(meant));
    }
    for written in
        ["", "..", "a/../b", r"..\a", "/a", r"\a", "C:a", r"C:\a", "~/a", "$HOME", "a\0", "a/*"]
    {
        assert!(inner(written).is_err(), "{written:?}");
    }
}

#[test]
fn a_files_stem_becomes_the_nearest_name() {
    for (stem, name) in [("My Tool (2)", Some("my-tool--2")), ("_a.b", Some("a-b")), ("表", None)]
    {
        assert_eq!(PluginId::nearest(stem).as_ref().map(PluginId::as_str), name);
    }
}

#[test]
#[ignore = "needs PLUGPEN_CORPUS"]
fn corpus_every_manifest_parses() {
    let corpus = PathBuf::from(env::var_os("PLUGPEN_CORPUS").expect("PLUGPEN_CORPUS is set"));
    let within = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let manifests: Vec<_> = within(corpus.join("manifests"))
        .filter(|path| path.is_dir())
        .flat_map(within)
        .filter(|path| path.extension().is_some_and(|ending| ending == "json"))
        .collect();
    assert!(!manifests.is_empty(), "{} has no manifests", corpus.display());
    let refused = manifests.iter().filter_map(|path| {
        parse(&fs::read(path).unwrap()).err().map(|why| format!("{}: {why}", path.display()))
    });
    assert_eq!(refused.collect::<Vec<_>>(), [""; 0]);
    for path in &manifests {
        let warnings = parse(&fs::read(path).unwrap()).unwrap().warnings;
        let lost = warnings.iter().find(|warning| warning.message.ends_with("left out"));
        assert_eq!(lost, None, "{}", path.display());
    }
    for (name, level) in [
        ("community/obra__superpowers", AccessLevel::None),
        ("community/vercel__vercel-plugin", AccessLevel::Sandboxed),
        ("community/Goldziher__basemind", AccessLevel::Full),
        ("community/kenryu42__cc-safety-net", AccessLevel::Full),
        ("kiki/kiki-notion", AccessLevel::Sandboxed),
        ("kiki/kiki-writing", AccessLevel::Sandboxed),
        ("kiki/kiki-voice", AccessLevel::Full),
    ] {
        let bytes = fs::read(corpus.join(format!("manifests/{name}.json"))).unwrap();
        assert_eq!(parse(&bytes).unwrap().access(), level, "{name}");
    }
}
