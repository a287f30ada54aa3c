//! Follows redirects, which the host never does for a guest.

use anyhow::{Context, Result, bail};

use super::header::{AUTHORIZATION, COOKIE, LOCATION, PROXY_AUTHORIZATION};
use super::{Failure, HeaderName, HeaderValue, Hop, Method, Response, Url};

const MAX_REDIRECTS: usize = 10;

pub(super) fn follow(
    mut hop: Hop,
    mut exchange: impl FnMut(&Hop) -> Result<Response>,
) -> Result<Response> {
    for redirects in 0..=MAX_REDIRECTS {
        let response = exchange(&hop).map_err(|mut error| {
            if let Some(failure) = error.downcast_mut::<Failure>() {
                failure.never_sent &= redirects == 0;
            }
            error
        })?;
        let status = response.status().as_u16();
        let (301..=303 | 307 | 308, Some(location)) = (status, response.headers().get(LOCATION))
        else {
            return Ok(response);
        };
        let location = String::from_utf8_lossy(location.as_bytes());
        let target = (hop.url.join(&location))
            .with_context(|| format!("{} redirects to the invalid URL {location:?}", hop.url))?;
        hop.redirect(status, target);
    }
    bail!("stopped after {MAX_REDIRECTS} redirects, at {}", hop.url)
}

impl Hop<'_> {
    fn redirect(&mut self, status: u16, target: Url) {
        let becomes_get = match status {
            301 | 302 => self.method == Method::POST,
            303 => self.method != Method::HEAD,
            _ => false,
        };
        if becomes_get {
            self.method = Method::GET;
            self.body = &[];
            self.remove_headers(|name, _| name.as_str().starts_with("content-"));
        }
        if target.origin() != self.url.origin() {
            let credentials = [AUTHORIZATION, COOKIE, PROXY_AUTHORIZATION];
            self.remove_headers(|name, value| credentials.contains(name) || value.is_sensitive());
        }
        self.url = target;
    }

    fn remove_headers(&mut self, unwanted: impl Fn(&HeaderName, &HeaderValue) -> bool) {
        self.headers = (self.headers.iter())
            .filter(|(name, value)| !unwanted(name, value))
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
    }
}

#[cfg(test)]
mod tests {
    use super::super::{HeaderMap, StatusCode, header::CONTENT_TYPE};
    use super::*;

    /// Sends a request through these redirects, and describes its last hop.
    fn last_hop(method: Method, redirects: &[(u16, &'static str)]) -> Result<String> {
        let value = HeaderValue::from_static("x");
        let headers = HeaderMap::from_iter([(AUTHORIZATION, value.clone()), (CONTENT_TYPE, value)]);
        let url = "https://a.test/dir/start".parse()?;
        let mut answers = redirects.iter();
        follow(Hop { method, url, headers, body: b"body" }, |hop| {
            let &(status, location) = answers.next().unwrap_or(&(200, ""));
            let headers = HeaderMap::from_iter([(LOCATION, HeaderValue::from_static(location))]);
            let names: Vec<_> = hop.headers.keys().collect();
            let echo = format!("{} {} {names:?} {}", hop.method, hop.url, hop.body.len());
            let body = std::io::Cursor::new(echo);
            Ok(Response::new(hop.url.clone(), StatusCode::from_u16(status)?, headers, body))
        })?
        .text()
    }

    #[test]
    fn the_status_decides_the_next_method() {
        let get = r#"GET https://a.test/dir/next ["authorization"] 0"#.to_owned();
        let kept = |method| {
            format!(r#"{method} https://a.test/dir/next ["authorization", "content-type"] 4"#)
        };
        for (method, status, expected) in [
            (Method::POST, 302, get.clone()),
            (Method::PUT, 303, get),
            (Method::PUT, 301, kept("PUT")),
            (Method::HEAD, 303, kept("HEAD")),
            (Method::POST, 307, kept("POST")),
        ] {
            assert_eq!(last_hop(method, &[(status, "next")]).unwrap(), expected);
        }
    }

    #[test]
    fn credentials_do_not_survive_a_change_of_origin() {
        for elsewhere in ["//b.test/", "http://a.test/", "https://a.test:8443/"] {
            let hop = last_hop(Method::GET, &[(302, elsewhere), (302, "https://a.test/")]);
            assert_eq!(hop.unwrap(), r#"GET https://a.test/ ["content-type"] 4"#);
        }
    }

    #[test]
    fn a_request_that_was_redirected_has_been_sent() {
        for (answers, never_sent) in [(0, true), (1, false)] {
            let mut answers = 0..answers;
            let (url, headers) = ("https://a.test/".parse().unwrap(), HeaderMap::new());
            let outcome = follow(Hop { method: Method::POST, url, headers, body: &[] }, |hop| {
                answers.next().ok_or(Failure {
                    message: String::new(),
                    never_sent: true,
                    is_denied: true,
                })?;
                let headers = HeaderMap::from_iter([(LOCATION, HeaderValue::from_static("/"))]);
                Ok(Response::new(hop.url.clone(), StatusCode::SEE_OTHER, headers, std::io::empty()))
            });
            assert_eq!(super::super::was_never_sent(&outcome.unwrap_err()), never_sent);
        }
    }

    #[test]
    fn a_loop_ends() {
        assert!(last_hop(Method::GET, &[(302, "/"); 10]).is_ok());
        let error = last_hop(Method::GET, &[(302, "/"); 11]).unwrap_err();
        assert!(error.to_string().contains("after 10 redirects"));
    }
}
