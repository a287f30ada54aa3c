//! Reads a web page from a granted origin as Markdown.

mod markdown;

use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use mime::Mime;
use plugpen_sdk::http::{self, Response, header::CONTENT_TYPE};
use plugpen_sdk::{Context, Result, bail, ensure, export, tool};

/// A parsed page takes many times its size, and must fit the default memory limit.
const MAX_PAGE_BYTES: usize = 10 << 20;

/// Fetch a web page and return it as Markdown. Plain text and JSON are returned as they are. Only
/// the sites that the user granted can be reached.
#[tool]
fn page(
    /** The page's full address, such as "https://docs.rs/serde". */
    url: String,
) -> Result<String> {
    render(http::get(url)?)
}

export!(page);

fn render(response: Response) -> Result<String> {
    let response = response.error_for_status()?;
    let url = response.url().clone();
    let media_type = (response.headers().get(CONTENT_TYPE))
        .and_then(|value| value.to_str().ok()?.trim_end_matches([';', ' ']).parse().ok())
        .unwrap_or(mime::TEXT_PLAIN);
    let is_html = matches!(media_type.essence_str(), "text/html" | "application/xhtml+xml");
    if !is_html && !is_text(&media_type) {
        bail!("{url} is {}, not a page or text", media_type.essence_str());
    }

    let mut bytes = Vec::new();
    let mut body = response.take(MAX_PAGE_BYTES as u64 + 1);
    body.read_to_end(&mut bytes).with_context(|| format!("reading {url}"))?;
    ensure!(bytes.len() <= MAX_PAGE_BYTES, "{url} is over {} MiB", MAX_PAGE_BYTES >> 20);

    let charset = media_type.get_param(mime::CHARSET);
    let declared = charset.and_then(|name| Encoding::for_label(name.as_str().as_bytes()));
    let (text, encoding, is_damaged) = declared.unwrap_or(UTF_8).decode(&bytes);
    ensure!(!text.contains('\0'), "{url} is binary data, not a page or text");

    let mut text = if is_html { markdown::from_html(&text, &url)? } else { text.into_owned() };
    if is_damaged {
        text += &format!("\n\n(Bytes that are not valid {} appear as \u{fffd}.)", encoding.name());
    }
    Ok(text)
}

fn is_text(media_type: &Mime) -> bool {
    let format = media_type.suffix().unwrap_or(media_type.subtype());
    media_type.type_() == mime::TEXT
        || matches!(format.as_str(), "json" | "x-ndjson" | "xml" | "javascript" | "toml" | "yaml")
}

#[cfg(test)]
mod tests {
    use plugpen_sdk::http::{HeaderMap, StatusCode};

    use super::*;

    fn rendered(status: u16, media_type: &str, body: impl Into<Vec<u8>>) -> Result<String> {
        render(Response::new(
            "https://a.test/guide/start.html".parse()?,
            StatusCode::from_u16(status)?,
            HeaderMap::from_iter([(CONTENT_TYPE, media_type.parse()?)]),
            std::io::Cursor::new(body.into()),
        ))
    }

    #[test]
    fn a_page_loses_its_code_and_gains_absolute_links() {
        let html = "<style>p {}</style><h1>Guide</h1><script>run()</script>\
            <p><a href='../api?a=1&amp;b=2'>API</a> <img alt='Map' src='map.png'> \
            <img alt='Dot' src='data:image/png;base64,AAAA'></p>";
        assert_eq!(
            rendered(200, "text/html", html).unwrap(),
            "# Guide\n\n[API](https://a.test/api?a=1&b=2) ![Map](https://a.test/guide/map.png)"
        );
    }

    #[test]
    fn links_start_at_the_pages_base() {
        let html = "<base href='/v2/'><a href='intro'>Intro</a>";
        assert_eq!(rendered(200, "text/html", html).unwrap(), "[Intro](https://a.test/v2/intro)");
    }

    #[test]
    fn the_charset_is_honoured_and_damage_is_reported() {
        let latin = rendered(200, "Text/HTML; charset=\"ISO-8859-1\"", b"<p>caf\xe9");
        assert_eq!(latin.unwrap(), "café");
        assert!(rendered(200, "text/html", b"<p>caf\xe9").unwrap().contains("not valid UTF-8"));
    }

    #[test]
    fn text_passes_through() {
        for media_type in ["text/plain", "application/json", "application/problem+json"] {
            assert_eq!(rendered(200, media_type, "[\"<b>\"]").unwrap(), "[\"<b>\"]");
        }
    }

    #[test]
    fn what_cannot_be_shown_is_an_error() {
        for (result, cause) in [
            (rendered(404, "text/html", "gone"), "answered 404 Not Found"),
            (rendered(200, "application/pdf", "%PDF"), "is application/pdf"),
            (rendered(200, "text/plain", "\0\x01"), "is binary data"),
            (rendered(200, "text/plain", vec![b'a'; MAX_PAGE_BYTES + 1]), "over 10 MiB"),
            (rendered(200, "text/html", "<span>".repeat(1000)), "converting the page"),
        ] {
            let message = result.unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
