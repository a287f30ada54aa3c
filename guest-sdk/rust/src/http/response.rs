//! A response whose body has yet to be read.

use std::fmt;
use std::io::{self, Read};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

use super::{HeaderMap, StatusCode, Url};

/// The answer to a request. It streams its body through [`Read`].
pub struct Response {
    url: Url,
    status: StatusCode,
    headers: HeaderMap,
    body: Box<dyn Read>,
}

impl Response {
    /// Puts a response together, as a native test must.
    pub fn new(
        url: Url,
        status: StatusCode,
        headers: HeaderMap,
        body: impl Read + 'static,
    ) -> Self {
        Self { url, status, headers, body: Box::new(body) }
    }

    /// Where the response came from, after any redirects.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The status code.
    pub fn status(&self) -> StatusCode {
        self.status
    }

    /// The headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// Turns any status outside 2xx into an error.
    pub fn error_for_status(self) -> Result<Self> {
        ensure!(self.status.is_success(), "{} answered {}", self.url, self.status);
        Ok(self)
    }

    /// The rest of the body.
    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (self.body.read_to_end(&mut bytes)).with_context(|| format!("reading {}", self.url))?;
        Ok(bytes)
    }

    /// The rest of the body, which must be UTF-8.
    pub fn text(self) -> Result<String> {
        String::from_utf8(self.bytes()?).context("the response is not UTF-8")
    }

    /// The rest of the body, parsed as JSON.
    pub fn json<T: DeserializeOwned>(self) -> Result<T> {
        serde_json::from_slice(&self.bytes()?).context("the response is not the expected JSON")
    }
}

impl Read for Response {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.body.read(buffer)
    }
}

impl fmt::Debug for Response {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Response({} from {})", self.status, self.url)
    }
}
