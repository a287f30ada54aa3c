//! The REST API, and the server of `plugpen web`. Its token manages, so it is for the user alone.
//!
//! A file for each topic turns requests into the host's calls. The host reads disks and takes locks
//! as it goes, so each request has a thread of its own, and the event loop only moves bytes.

mod api;
mod audit;
mod chats;
mod conversations;
mod extract;
mod grants;
mod history;
mod installs;
mod marketplace;
mod media;
mod media_files;
mod panels;
mod plugins;
mod reply;
mod scopes;
mod settings;

use std::io;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use plugpen_host::Host;
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot, watch};
use tower_service::Service;

use self::api::Api;
use self::reply::Failure;
use crate::http::{Gate, Refusal, Site};
use crate::{Token, page};

/// Others wait. It leaves most of Tokio's threads for the work that requests start.
const MAX_REQUESTS: usize = 64;

#[derive(Clone)]
struct Dispatcher {
    routes: Router,
    turns: Arc<Semaphore>,
    stopping: watch::Receiver<bool>,
}

/// Serves the browser's manager and the REST API until `stop`, which also stops what is under way.
pub async fn serve_web(
    host: Host,
    listener: TcpListener,
    token: Token,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    // The first list reads every plugin's files, which can be done while the browser starts.
    let early = host.clone();
    tokio::task::spawn_blocking(move || early.summaries().ok());
    let topics = [
        plugins::routes,
        installs::routes,
        marketplace::routes,
        scopes::routes,
        settings::routes,
        grants::routes,
        audit::routes,
        panels::routes,
        history::routes,
        conversations::routes,
        chats::routes,
        media::routes,
        media_files::routes,
    ];
    let api = topics.into_iter().fold(Api::default(), |api, add_routes| add_routes(api));
    let (is_stopping, stopping) = watch::channel(false);
    let turns = Arc::new(Semaphore::new(MAX_REQUESTS));
    let dispatcher = Dispatcher { routes: api.finish(host)?, turns, stopping };
    let site = Site {
        gate: Gate { token, names: Vec::new(), opens_by_link: true },
        routes: page::routes().fallback(move |request: Request| dispatcher.answer(request)),
        refuse,
    };
    let stop = async {
        stop.await;
        is_stopping.send_replace(true);
    };
    site.serve(listener, stop).await
}

fn refuse(head: &Parts, Refusal { status, message }: Refusal) -> Response {
    page::refused(head, status).unwrap_or_else(|| Failure::http(status, message).into_response())
}

impl Dispatcher {
    async fn answer(self, request: Request) -> Response {
        let Self { routes, turns, mut stopping } = self;
        let answering = async {
            let turn = turns.acquire_owned().await;
            apart(routes, api::routable(request), turn).await
        };
        let (status, message) = tokio::select! {
            answer = answering => match answer {
                Some(response) => return response,
                None => (StatusCode::INTERNAL_SERVER_ERROR, "plugpen failed; its terminal says why"),
            },
            _ = stopping.wait_for(|is_stopping| *is_stopping) => {
                (StatusCode::SERVICE_UNAVAILABLE, "plugpen is stopping")
            }
        };
        Failure::http(status, message).into_response()
    }
}

/// Answers on a thread that may block. If this is dropped, the work ends when it next waits.
async fn apart(
    mut routes: Router,
    request: Request,
    turn: impl Send + 'static,
) -> Option<Response> {
    let ((mut answer, answered), runtime) = (oneshot::channel(), Handle::current());
    tokio::task::spawn_blocking(move || {
        let _turn = turn;
        runtime.block_on(async {
            tokio::select! {
                biased;
                Ok(response) = routes.call(request) => drop(answer.send(response)),
                () = answer.closed() => {}
            }
        });
    });
    answered.await.ok()
}
