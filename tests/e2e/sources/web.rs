//! Servers whose pages a test can change while they run.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use crate::support::Authority;
use crate::support::site::{Request, Site, redirect, respond};

const HOSTS: [&str; 6] = [
    "github.com",
    "codeload.github.com",
    "raw.githubusercontent.com",
    "x-t-e-r.github.io",
    "plugins.example",
    "registry.example",
];

#[derive(Clone)]
pub enum Page {
    Body(Vec<u8>),
    Redirect(String),
    Status(u16),
    /// Promises this many bytes, sends a few, and hangs up.
    CutOff(u64),
    /// Sends a few bytes, and then nothing.
    Stalled,
}

/// By host and path.
type Pages = Arc<Mutex<HashMap<String, Page>>>;

pub struct Web {
    pub site: Site,
    pages: Pages,
}

impl Web {
    pub fn loopback() -> Self {
        let pages = Pages::default();
        Self { site: Site::answering(serving(pages.clone())), pages }
    }

    pub fn internet(authority: &Authority) -> Self {
        let pages = Pages::default();
        Self { site: Site::proxy(authority.server(&HOSTS), serving(pages.clone())), pages }
    }

    /// `location` is a URL or a path on the loopback address. Returns the URL.
    pub fn set(&self, location: &str, page: Page) -> String {
        let url = if location.starts_with('/') { self.site.url(location) } else { location.into() };
        self.pages.lock().unwrap().insert(url.split_once("://").unwrap().1.into(), page);
        url
    }

    pub fn put(&self, location: &str, body: impl Into<Vec<u8>>) -> String {
        self.set(location, Page::Body(body.into()))
    }

    /// The host and path of every request so far.
    pub fn visited(&self) -> Vec<String> {
        self.site.requests().iter().map(|request| address(request)).collect()
    }
}

fn address(request: &Request) -> String {
    format!("{}{}", request.header("host")[0], request.target())
}

fn serving(pages: Pages) -> impl Fn(&Request, &mut dyn Write) -> io::Result<()> {
    move |request, out| {
        let page = pages.lock().unwrap().get(&address(request)).cloned();
        let start = |length| format!("HTTP/1.1 200 OK\r\ncontent-length: {length}\r\n\r\nPK");
        match page.unwrap_or(Page::Status(404)) {
            Page::Body(body) => respond(out, 200, &[], body),
            Page::Redirect(location) => redirect(out, &location),
            Page::Status(status) => respond(out, status, &[], ""),
            Page::Stalled => out.write_all(start(1000).as_bytes()),
            Page::CutOff(length) => {
                out.write_all(start(length).as_bytes())?;
                Err(io::ErrorKind::ConnectionAborted.into())
            }
        }
    }
}
