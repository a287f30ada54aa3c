//! Connections, from the first one accepted to a stop that loses no request.

use std::convert::Infallible;
use std::io;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::http::header::{CONNECTION, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, Request, StatusCode};
use axum::response::Response;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tower_service::Service;

use super::Site;
use super::gate::PATIENCE;

/// Further ones wait in the kernel's queue.
const MAX_CONNECTIONS: usize = 2048;
const MAX_HEAD_BYTES: usize = 64 << 10;
/// After a stop, a request may already be on its way over a connection that seems idle.
const LINGER: Duration = Duration::from_millis(500);
/// For a refused client to finish sending.
const FAREWELL: Duration = Duration::from_secs(1);
/// A client that takes nothing of a reply for this long is cut off.
#[cfg(target_os = "linux")]
const UNREAD_MILLISECONDS: u32 = 20_000;
/// A tool's default time limit.
const DRAIN: Duration = Duration::from_secs(30);
/// Accepting fails while the process has no file to spare.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
const CLOSE: HeaderValue = HeaderValue::from_static("close");

impl Site {
    /// Serves until `stop`, and then until the requests under way have been answered.
    pub async fn serve(
        self,
        listener: TcpListener,
        stop: impl Future<Output = ()>,
    ) -> io::Result<()> {
        let (site, mut stop) = (Arc::new(self), pin!(stop));
        let (stopping, mut connections) = (watch::Sender::new(false), JoinSet::new());
        let converse = |stream| site.clone().converse(stream, stopping.subscribe());
        loop {
            tokio::select! {
                () = &mut stop => break,
                Some(_) = connections.join_next() => {}
                accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                    Ok((stream, _)) => drop(connections.spawn(converse(stream))),
                    Err(_) => sleep(ACCEPT_PAUSE).await,
                },
            }
        }
        // Closing would reset the connections that the kernel has accepted for us.
        let queued: Vec<_> = {
            let listener = listener.into_std()?;
            listener.incoming().map_while(Result::ok).take(MAX_CONNECTIONS).collect()
        };
        for stream in queued {
            stream.set_nonblocking(true)?;
            connections.spawn(converse(TcpStream::from_std(stream)?));
        }
        stopping.send_replace(true);
        timeout(DRAIN, async { while connections.join_next().await.is_some() {} }).await.ok();
        connections.shutdown().await;
        Ok(())
    }

    /// An error here is the client's, and ends only its connection.
    async fn converse(self: Arc<Self>, mut stream: TcpStream, stopping: watch::Receiver<bool>) {
        let Ok(local) = stream.set_nodelay(true).and_then(|()| stream.local_addr()) else { return };
        #[cfg(target_os = "linux")]
        rustix::net::sockopt::set_tcp_user_timeout(&stream, UNREAD_MILLISECONDS).ok();
        self.exchange(&mut stream, local.ip(), stopping).await;
        // Closing with input unread would reset the connection, and the client would miss a refusal.
        stream.shutdown().await.ok();
        timeout(FAREWELL, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await.ok();
    }

    async fn exchange(
        &self,
        stream: &mut TcpStream,
        local: IpAddr,
        mut stopping: watch::Receiver<bool>,
    ) {
        let is_stopping = stopping.clone();
        let service = hyper::service::service_fn(|request| async {
            let mut response = self.answer(request, local).await;
            if *is_stopping.borrow() {
                response.headers_mut().insert(CONNECTION, CLOSE);
            }
            Ok::<_, Infallible>(response)
        });
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(PATIENCE)
                .max_header_size(MAX_HEAD_BYTES)
                .serve_connection(TokioIo::new(stream), service)
        );
        let lingering = async {
            stopping.wait_for(|is_stopping| *is_stopping).await.ok();
            sleep(LINGER).await;
        };
        tokio::select! {
            biased;
            _ = &mut connection => return,
            () = lingering => connection.as_mut().graceful_shutdown(),
        }
        connection.await.ok();
    }

    async fn answer(&self, request: Request<Incoming>, local: IpAddr) -> Response {
        let (head, body) = request.into_parts();
        match self.gate.admit(&head, body, local).await {
            Ok(body) => {
                let request = Request::from_parts(head, axum::body::Body::from(body));
                let Ok(response) = self.routes.clone().call(request).await;
                response
            }
            Err(refusal) => {
                let mut response = (self.refuse)(&head, refusal);
                if response.status() == StatusCode::UNAUTHORIZED {
                    let challenge = HeaderValue::from_static("Bearer");
                    response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
                }
                response.headers_mut().insert(CONNECTION, CLOSE);
                response
            }
        }
    }
}
