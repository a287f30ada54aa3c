//! Request and response bodies, streamed through a meter and a scrubber.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body::{Body, Frame};
use parking_lot::Mutex;
use plugpen_manifest::{Limit, Limits};
use wasmtime_wasi_http::{Error, WasiBody};

use super::scrub::{Scrubber, Stream};
use crate::{Failure, Journal};

type Polled = Poll<Option<Result<Frame<Bytes>, Error>>>;

/// The bytes that one call has sent and received.
pub(super) struct Traffic {
    limits: Limits,
    journal: Arc<Journal>,
    bytes: Arc<AtomicU64>,
}

impl Traffic {
    pub fn new(limits: Limits, journal: Arc<Journal>) -> Self {
        Self { limits, journal, bytes: Arc::default() }
    }

    pub fn begin_step(&self) {
        self.bytes.store(0, Relaxed);
    }

    /// Whether `length` more bytes fit. If not, the call fails.
    pub fn charge(&self, length: usize) -> bool {
        let length = length as u64;
        let fits =
            self.bytes.fetch_add(length, Relaxed) + length <= self.limits.bytes(Limit::Transfer);
        if !fits {
            self.journal.fail(Failure::Limit(Limit::Transfer, self.limits));
        }
        fits
    }
}

pub(super) struct Upload {
    /// The client wants a body that is `Sync`.
    body: Mutex<WasiBody>,
    traffic: Traffic,
}

impl Upload {
    pub fn wrap(body: WasiBody, traffic: &Traffic) -> Option<reqwest::Body> {
        (!body.is_end_stream()).then(|| {
            let traffic = Traffic {
                limits: traffic.limits,
                journal: traffic.journal.clone(),
                bytes: traffic.bytes.clone(),
            };
            reqwest::Body::wrap(Self { body: Mutex::new(body), traffic })
        })
    }
}

impl Body for Upload {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Polled {
        Poll::Ready(match ready!(Pin::new(self.body.get_mut()).poll_frame(context)) {
            Some(Ok(frame))
                if frame.data_ref().is_some_and(|data| !self.traffic.charge(data.len())) =>
            {
                Some(Err(Error::HttpRequestBodySize(None)))
            }
            other => other,
        })
    }
}

pub(super) struct Download {
    /// Dropped at the end of the body, so that the request no longer counts as open.
    open: Option<(reqwest::Body, Arc<Traffic>)>,
    scrubbing: Option<Stream>,
}

impl Download {
    pub fn new(
        body: reqwest::Body,
        traffic: Arc<Traffic>,
        scrubber: Option<Arc<Scrubber>>,
    ) -> Self {
        Self { open: Some((body, traffic)), scrubbing: scrubber.map(Stream::new) }
    }

    fn fail(&mut self, error: Error) -> Polled {
        // What was held back may be most of a secret, so it is never released.
        (self.open, self.scrubbing) = (None, None);
        Poll::Ready(Some(Err(error)))
    }
}

impl Body for Download {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Polled {
        while let Some((body, traffic)) = &mut self.open {
            let data = match ready!(Pin::new(body).poll_frame(context))
                .map(|frame| frame.map(Frame::into_data))
            {
                Some(Ok(Ok(data))) if traffic.charge(data.len()) => data,
                Some(Ok(Ok(_))) => return self.fail(Error::HttpResponseBodySize(None)),
                Some(Err(_)) => return self.fail(Error::HttpResponseIncomplete),
                // Trailers are one more place for an echo, and no ordinary API needs them.
                Some(Ok(Err(_))) => continue,
                None => break,
            };
            let data = match &mut self.scrubbing {
                Some(stream) => stream.push(&data).into(),
                None => data,
            };
            if !data.is_empty() {
                return Poll::Ready(Some(Ok(Frame::data(data))));
            }
        }
        self.open = None;
        let rest = self.scrubbing.take().map(Stream::finish).filter(|rest| !rest.is_empty());
        Poll::Ready(rest.map(|rest| Ok(Frame::data(rest.into()))))
    }
}
