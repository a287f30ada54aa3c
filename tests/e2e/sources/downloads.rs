//! Installing from a URL.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::Machine;
use super::package::{Package, component, sha256};
use super::web::{Page, Web};
use crate::support::{Authority, assert_has, run, wait_until, write};

const URL: &str = "https://plugins.example/notes.zip";

fn notes() -> Vec<u8> {
    Package::new("notes", "1.0.0").zip()
}

#[test]
fn a_zip_comes_through_the_proxy_and_is_pinned_by_its_checksum() {
    let machine = Machine::new();
    machine.internet.put(URL, notes());
    machine.refuses(URL, &["--sha256", &sha256(b"other")]).says("checksum");
    machine.install(URL, &[]).succeeds();
    let locked = machine.locked("notes");
    assert_eq!([&locked["source"], &locked["sha256"]], [URL, &sha256(&notes())]);

    machine.internet.put(URL, Package::new("notes", "2.0.0").zip());
    machine.run(&["update", "notes"]).succeeds();
    assert_eq!(machine.info("notes")["version"], "2.0.0");
}

#[test]
fn a_component_is_named_after_its_url() {
    let (machine, web) = (Machine::new(), Web::loopback());
    let url = web.put("/v1/The%20Answer.wasm?download=1", component());
    machine.install(&url, &["--enable"]).succeeds();
    assert_eq!(machine.run(&["call", "the-answer", "run", "{}"]).text(), "42");
    assert_eq!(machine.internet.site.connections(), 0, "this machine needs no proxy");
}

#[test]
fn a_certificate_must_be_trusted() {
    let machine = Machine::new();
    machine.internet.put(URL, notes());
    let other = write(machine.scratch.root.join("other.pem"), Authority::new("other").pem());
    let mut install = machine.command(&["install", URL, "--allow"]);
    run(install.env("SSL_CERT_FILE", other), "").fails().says("certificate");
    assert!(machine.internet.visited().is_empty());
}

#[test]
fn plain_http_and_credentials_are_refused_on_every_hop() {
    let (machine, web) = (Machine::new(), Web::loopback());
    let cases = [
        ("http://plugins.example/notes.zip", "not HTTPS"),
        ("https://me:hunter2@plugins.example/notes.zip", "user name or password"),
    ];
    for (url, cause) in cases {
        machine.refuses(url, &[]).says(cause).never_says("hunter2");
        let start = web.set("/start", Page::Redirect(url.into()));
        machine.refuses(&start, &[]).says(cause).never_says("hunter2");
    }
    assert_eq!(machine.internet.site.connections(), 0);
    machine.refuses(&web.site.url("/gone?token=hunter2"), &[]).says("404").never_says("hunter2");
}

#[test]
fn a_redirect_reaches_no_private_host_but_the_one_that_was_typed() {
    let (machine, first, second) = (Machine::new(), Web::loopback(), Web::loopback());
    let target = second.put("/notes.zip", notes());
    machine.internet.set(URL, Page::Redirect(target.clone()));
    machine.refuses(URL, &[]).says("not at a public address");
    let renamed = first.set("/renamed", Page::Redirect(second.site.named("localhost")));
    machine.refuses(&renamed, &[]).says("not at a public address");
    assert_eq!(second.site.connections(), 0);

    machine.install(&first.set("/same", Page::Redirect(target)), &[]).succeeds();
}

#[test]
fn five_redirects_are_followed_and_no_more() {
    let (machine, web) = (Machine::new(), Web::loopback());
    web.put("/0", notes());
    for hop in 1..=6 {
        web.set(&format!("/{hop}"), Page::Redirect((hop - 1).to_string()));
    }
    machine.refuses(&web.site.url("/6"), &[]).says("more than 5 times");
    machine.install(&web.site.url("/5"), &[]).succeeds();
}

#[test]
fn a_cut_off_or_oversized_download_is_refused() {
    let (machine, web) = (Machine::new(), Web::loopback());
    machine.refuses(&web.set("/cut.zip", Page::CutOff(1000)), &[]).says("cut off");
    machine.refuses(&web.set("/huge.zip", Page::CutOff(1 << 30)), &[]).says("limit of 256 MiB");
}

#[test]
fn an_interrupted_download_leaves_nothing() {
    let (machine, web) = (Machine::new(), Web::loopback());
    let mut command = machine.command(&["install", &web.set("/slow.zip", Page::Stalled)]);
    let child = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the download has begun", || machine.stored_file("download").is_some());
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(!output.status.success());
    assert_has(&String::from_utf8_lossy(&output.stderr), "interrupted");
    assert!(machine.stored().is_empty(), "{:?}", machine.stored());
}

#[test]
fn a_query_is_neither_shown_nor_written_to_a_lock_file() {
    let machine = Machine::new();
    let url = format!("{URL}?token=hunter2");
    machine.internet.put(URL, notes());
    machine.internet.put(&url, notes());
    machine.install(&url, &["--enable"]).succeeds().never_says("hunter2");
    machine.run(&["sync", "--write"]).fails().says("credential").never_says("hunter2");
    assert!(!machine.scratch.workspace.join("plugpen.lock").exists());
}
