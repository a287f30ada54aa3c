use std::ffi::OsString;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use anyhow::Context as _;
use plugpen_host::{Host, Usage};
use plugpen_server::{MCP_PATH, Token};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::TcpListener;

use crate::context::{Context, Exit, WrongUsage, interruption, unless_interrupted};
use crate::terminal::{self, note};

/// Room for every call to be at its own limits of files and sockets at once.
const OPEN_FILES: u64 = 10_240;
const TOKEN_VARIABLE: &str = "PLUGPEN_TOKEN";

#[derive(clap::Args)]
pub struct Serve {
    /// Serve only the tools that this agent may use; `plugpen agent list` shows their names
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Serve over HTTP, at IP:PORT or a PORT on loopback. The token is PLUGPEN_TOKEN, or a new one
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    http: Option<SocketAddr>,
    /// Accept this name in a request's Host header too, such as a load balancer's
    #[arg(long, value_name = "NAME", requires = "http", value_parser = host_name)]
    allow_host: Vec<String>,
    #[arg(skip)]
    token: Option<OsString>,
}

impl Serve {
    /// Takes the token out of the environment, which plugins' programs inherit.
    #[expect(unsafe_code, reason = "changing the environment has no safe form")]
    pub fn before_any_thread(&mut self) {
        self.token = std::env::var_os(TOKEN_VARIABLE);
        // SAFETY: `main` calls this while the process has one thread.
        unsafe { std::env::remove_var(TOKEN_VARIABLE) }
    }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost:").or(text.strip_prefix(':')).unwrap_or(text);
    let on_loopback = port.parse::<u16>().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback.or(text.parse()).map_err(|_| "give a port, as in 8080, or IP:PORT")
}

fn host_name(text: &str) -> Result<String, &'static str> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
    match !text.is_empty() && text.chars().all(is_name) {
        true => Ok(text.into()),
        false => Err("give one name, as in tools.example.com, with no scheme, port or *"),
    }
}

pub async fn run(
    context: &Context,
    Serve { agent, http, allow_host, token }: Serve,
) -> anyhow::Result<Exit> {
    let limit = getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|current| current < OPEN_FILES) {
        // With fewer, a busy server fails single calls and is otherwise fine.
        setrlimit(
            Resource::Nofile,
            Rlimit { current: Some(limit.maximum.unwrap_or(u64::MAX).min(OPEN_FILES)), ..limit },
        )
        .ok();
    }
    let mut options = context.options(Usage::ManyCalls)?;
    options.follows_agent = http.is_none();
    let host = Host::open(options)?;
    agent.iter().try_for_each(|name| host.serve_as(name))?;
    match http {
        Some(address) => {
            Box::pin(over_http(context, host.clone(), address, allow_host, token)).await?
        }
        None => {
            unless_interrupted(plugpen_server::serve_stdio(host.clone())).await?.transpose()?;
        }
    }
    host.shut_down().await;
    Ok(Exit::Done)
}

async fn over_http(
    context: &Context,
    host: Host,
    address: SocketAddr,
    names: Vec<String>,
    given: Option<OsString>,
) -> anyhow::Result<()> {
    let given = given.map(|text| text.to_string_lossy().parse());
    let given: Option<Token> =
        given.transpose().map_err(|problem| WrongUsage(format!("{TOKEN_VARIABLE}: {problem}")))?;
    let token = given.clone().map_or_else(Token::random, Ok)?;
    let listener = TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address}; choose another address"))?;
    let stop = interruption()?;
    let url = format!("http://{}{MCP_PATH}", listener.local_addr()?);
    let new_token = given.is_none().then(|| token.reveal());
    if context.json {
        terminal::json(&serde_json::json!({"url": url, "token": new_token}).to_string())?;
    } else {
        let header = new_token.map(|token| format!("Authorization: Bearer {token}"));
        [url]
            .iter()
            .chain(&header)
            .try_for_each(|line| terminal::write_line(io::stdout(), line))?;
    }
    if !address.ip().is_loopback() {
        note!("warning: other machines can connect, and nothing is encrypted; put TLS in front");
    }
    let serving = plugpen_server::serve_http(host, listener, token, names, stop);
    // A second signal does not wait for the calls that are running.
    let impatience = async {
        interruption()?.await;
        interruption()?.await;
        Ok(())
    };
    tokio::select! {
        served = serving => Ok(served?),
        stopped = impatience => stopped,
    }
}
