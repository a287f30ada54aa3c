use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::path::Path;

use anyhow::Context as _;
use plugpen_host::{Host, Usage};
use plugpen_server::Token;
use tempfile::NamedTempFile;
use tokio::net::TcpListener;

use crate::browser;
use crate::context::{Context, Exit, interruption};
use crate::terminal::{self, note};

/// A new session for each start would let one media request id be paid for twice.
const DEFAULT_SESSION: &str = "web";

#[derive(clap::Args)]
pub struct Web {
    /// Only print the address
    #[arg(long)]
    no_open: bool,
    /// Listen on this port of 127.0.0.1, in place of any free one
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
}

impl Web {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let mut options = context.options(Usage::OneCall)?;
        options.session.get_or_insert_with(|| DEFAULT_SESSION.into());
        options.downloads = None;
        let home = std::path::absolute(&options.home)?;
        let (host, token) = (Host::open(options)?, Token::random()?);
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).await.with_context(|| {
                format!("cannot listen on port {}; choose another, or leave --port out", self.port)
            })?;
        let stop = interruption()?;
        let url = format!("http://{}/?token={}", listener.local_addr()?, token.reveal());
        terminal::write_line(io::stdout(), &url)?;
        note!("Whoever has this address can manage your plugins. Ctrl-C stops it.");
        let _page = (!self.no_open).then(|| open_privately(&url, &home)).and_then(|opened| {
            opened.inspect_err(|error| note!("warning: no browser was opened: {error}")).ok()
        });
        let served = plugpen_server::serve_web(host.clone(), listener, token, stop).await;
        host.shut_down().await;
        Ok(served.map(|()| Exit::Done)?)
    }
}

/// A command line is public, so the browser is given a file that leads to `url`. No grant reaches `home`.
fn open_privately(url: &str, home: &Path) -> io::Result<NamedTempFile> {
    let mut page = tempfile::Builder::new().prefix("web-").suffix(".html").tempfile_in(home)?;
    write!(
        page,
        r#"<!doctype html><meta http-equiv="refresh" content="0;url={url}"><a href="{url}">Open plugpen</a>"#
    )?;
    browser::open(page.path());
    Ok(page)
}
