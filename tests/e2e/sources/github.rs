//! Installing from GitHub, against a stand-in for its pages.

use super::Machine;
use super::package::{Package, sha256};
use super::web::Page;

pub const REPOSITORY: &str = "https://github.com/acme/tools";

impl Machine {
    /// Makes `files` the newest commit of `reference`, and returns that commit.
    pub(super) fn push(&self, reference: &str, files: Package) -> String {
        let commit = sha256(&files.zip())[..40].to_owned();
        let archive = files.under(&format!("tools-{commit}")).zip();
        self.internet.put(&format!("https://codeload.github.com/acme/tools/zip/{commit}"), archive);
        let feed = format!("<entry><id>tag:github.com,2008:Grit::Commit/{commit}</id></entry>");
        for name in [reference, &commit[..7]] {
            self.internet.put(&format!("{REPOSITORY}/commits/{name}.atom"), feed.clone());
        }
        commit
    }

    fn latest_release_leads_to(&self, page: &str) {
        let page = self.internet.put(&format!("{REPOSITORY}/{page}"), "<html>");
        self.internet.set(&format!("{REPOSITORY}/releases/latest"), Page::Redirect(page));
    }
}

fn notes(version: &str) -> Package {
    Package::new("notes", version)
}

#[test]
fn each_url_form_gives_its_version_from_one_source() {
    let machine = Machine::new();
    let old = machine.push("notes/v1", notes("1.0.0"));
    machine.push("v2", notes("2.0.0"));
    machine.push("main", notes("3.0.0"));
    machine.latest_release_leads_to("releases/tag/v2");
    let forms = [
        (String::new(), "2.0.0"),
        ("/tree/main".into(), "3.0.0"),
        ("/releases/tag/notes/v1".into(), "1.0.0"),
        (".git/".into(), "2.0.0"),
        (format!("/commit/{old}"), "1.0.0"),
        ("/releases/tag/v2".into(), "2.0.0"),
        (format!("/commit/{}", &old[..7]), "1.0.0"),
    ];
    for (form, version) in forms {
        machine.install(&format!("{REPOSITORY}{form}"), &[]).succeeds();
        let info = machine.info("notes");
        assert_eq!([&info["version"], &info["source"]], [version, "github.com/acme/tools"]);
    }
    assert_eq!(machine.locked("notes")["source"], format!("{REPOSITORY}/tree/{old}"));
}

#[test]
fn without_a_release_the_default_branch_is_used_but_not_in_an_outage() {
    let machine = Machine::new();
    machine.push("HEAD", notes("0.1.0"));
    machine.internet.set(&format!("{REPOSITORY}/releases/latest"), Page::Status(503));
    machine.refuses(REPOSITORY, &[]).says("503");
    machine.latest_release_leads_to("releases");
    machine.install(REPOSITORY, &[]).succeeds();
    assert_eq!(machine.info("notes")["version"], "0.1.0");
}

#[test]
fn a_subfolder_follows_a_ref_with_slashes() {
    let machine = Machine::new();
    let files = |version| notes(version).link("LICENSE", "../../LICENSE").under("plugins/notes");
    machine.push("feature/new", files("1.0.0").file("LICENSE", "MIT").file("unrelated", ""));
    let branch = format!("{REPOSITORY}/tree/feature/new");
    machine.refuses(&branch, &[]).says("name the folder");
    machine.refuses(&format!("{branch}/plugins/missing"), &[]).says("is not a plugin");
    machine.install(&format!("{branch}/plugins/notes"), &[]).succeeds();
    assert_eq!(machine.info("notes")["source"], "github.com/acme/tools/plugins/notes");
    assert!(machine.stored_file("LICENSE").is_some() && machine.stored_file("unrelated").is_none());

    let commit = machine.push("feature/new", files("1.1.0"));
    machine.run(&["update"]).succeeds();
    let locked = machine.locked("notes");
    assert_eq!(locked["version"], "1.1.0");
    assert_eq!(locked["source"], format!("{REPOSITORY}/tree/{commit}/plugins/notes"));
}

#[test]
fn a_missing_repository_or_ref_is_explained() {
    let machine = Machine::new();
    machine.refuses(REPOSITORY, &[]).says("no such repository");
    machine.refuses(&format!("{REPOSITORY}/tree/typo/folder"), &[]).says("no such repository");
    machine.refuses("github.com/acme/tools", &[]).says(REPOSITORY);
    machine.internet.put(&format!("{REPOSITORY}/commits/main.atom"), "<html>Sign in</html>");
    machine.refuses(&format!("{REPOSITORY}/tree/main"), &[]).says("names no commit");
}

#[test]
fn any_other_github_url_is_a_download() {
    let machine = Machine::new();
    let url = format!("{REPOSITORY}/releases/download/v1/notes.zip");
    machine.install(&machine.internet.put(&url, notes("1.0.0").zip()), &[]).succeeds();
    assert_eq!(machine.internet.visited(), [&url["https://".len()..]]);
}
