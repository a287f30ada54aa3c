//! A web page's main content.

use std::fs;
use std::path::Path;

use dom_query::Document as Page;
use dom_smoothie::Readability;
use encoding_rs::{Encoding, UTF_8};
use htmd::element_handler::{HandlerResult, Handlers};
use htmd::options::{BulletListMarker, NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};
use mime::Mime;
use plugpen_sdk::{Context, Result};

use crate::document::Document;
use crate::fault::Fault;
use crate::{tables, text};

const ENGINE: &str = "dom_smoothie+htmd";
/// The standard puts the declaration in the first 1,024 bytes, and real pages have it later too.
const HEAD_BYTES: usize = 64 << 10;
/// Converting recurses, and a guest's stack is small.
const MAX_DEPTH: usize = 256;

pub fn read(file: &Path) -> Result<Document> {
    let page = {
        let bytes = fs::read(file)?;
        Page::from(text::decode(&bytes, encoding_of(&bytes).unwrap_or(UTF_8))?)
    };
    // Such an image is a whole file, in a form that nobody can read.
    page.select("img[src^='data:']").remove_attr("src");
    // The engine keeps these on a page that has little else.
    page.select("nav, [role='navigation']").remove();
    // The engine would judge a heading such as "Related work" by its anchor, and drop it.
    page.select("h1, h2, h3, h4, h5, h6").remove_attr("id");
    tables::straighten_all(&page);
    let article =
        Readability::with_document(page, None, None)?.parse().map_err(|_| Fault::Empty)?;
    let content = to_markdown(&article.content)?;
    if content.trim().is_empty() || article.title.is_empty() || content.starts_with("# ") {
        return Ok(Document::new(ENGINE, content));
    }
    // The main content comes without its title.
    let title = Page::fragment("<h1></h1>");
    title.select("h1").set_text(&article.title);
    Ok(Document::new(ENGINE, format!("{}\n\n{content}", to_markdown(&title.html())?)))
}

fn encoding_of(bytes: &[u8]) -> Option<&'static Encoding> {
    // A page that was saved as UTF-8 keeps the declaration that it was served with.
    str::from_utf8(bytes).err()?;
    let head = Page::from(&*String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]));
    let label = head.select("meta[charset]").attr("charset").map(String::from).or_else(|| {
        let kind = head.select("meta[http-equiv='content-type' i]").attr("content")?;
        Some(kind.parse::<Mime>().ok()?.get_param(mime::CHARSET)?.to_string())
    });
    // A page that could be read as ASCII is not in UTF-16, whatever it says.
    Encoding::for_label(label?.as_bytes()).map(Encoding::output_encoding)
}

fn to_markdown(html: &str) -> Result<String> {
    let options = Options {
        bare_pre_as_code_block: true,
        nesting_depth_limit: NestingDepthLimit::Error(MAX_DEPTH),
        pad_table_cells: false,
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        ..Options::default()
    };
    let builder = HtmlToMarkdown::builder().options(options).skip_tags(vec!["svg"]);
    let converter = builder.add_handler(vec!["sup", "sub", "del", "s", "strike"], keep_tag).build();
    converter.convert(html).context("converting the page to Markdown")
}

/// Without its tag, a power or a price that is struck out would read as another number.
fn keep_tag(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let (tag, content) =
        (element.tag, handlers.walk_children_content(element.node, element.context));
    (!content.trim().is_empty()).then(|| format!("<{tag}>{content}</{tag}>").into())
}
