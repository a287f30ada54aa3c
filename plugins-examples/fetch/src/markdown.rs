//! HTML to Markdown that makes sense away from its site.

use std::rc::Rc;

use htmd::HtmlToMarkdown;
use htmd::options::{BulletListMarker, NestingDepthLimit, Options};
use html5ever::tendril::TendrilSink;
use markup5ever_rcdom::{Handle, NodeData, RcDom};
use plugpen_sdk::http::Url;
use plugpen_sdk::{Context, Result};

const SKIPPED_TAGS: [&str; 6] = ["head", "script", "style", "noscript", "template", "svg"];
/// Converting recurses, and a guest's stack is small.
const MAX_DEPTH: usize = 256;
/// Stands for `&` in links while converting. The converter would write `\&`, which a model copies
/// into its next request. This is a noncharacter, so no page needs it.
const AMPERSAND: &str = "\u{fdd0}";

pub fn from_html(html: &str, url: &Url) -> Result<String> {
    let dom = html5ever::parse_document(RcDom::default(), Default::default()).one(html);
    make_links_absolute(&dom.document, url);
    let options = Options {
        bare_pre_as_code_block: true,
        nesting_depth_limit: NestingDepthLimit::Error(MAX_DEPTH),
        // Padding costs a model tokens and tells it nothing.
        pad_table_cells: false,
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        ..Options::default()
    };
    let converter = HtmlToMarkdown::builder().options(options).skip_tags(SKIPPED_TAGS.into());
    let markdown = converter.build().convert(&dom.document);
    Ok(markdown.context("converting the page to Markdown")?.replace(AMPERSAND, "&"))
}

fn make_links_absolute(document: &Handle, page_url: &Url) {
    let mut base = None;
    let mut unvisited = vec![Rc::clone(document)];
    while let Some(node) = unvisited.pop() {
        unvisited.extend(node.children.borrow().iter().rev().cloned());
        let NodeData::Element { name, attrs, .. } = &node.data else {
            continue;
        };
        attrs.borrow_mut().retain_mut(|attribute| {
            if !matches!(&*attribute.name.local, "href" | "src") {
                return true;
            }
            let Ok(target) = base.as_ref().unwrap_or(page_url).join(&attribute.value) else {
                return true;
            };
            attribute.value = target.as_str().replace('&', AMPERSAND).into();
            // These hold code or a whole file, and lead nowhere.
            let is_link = !matches!(target.scheme(), "data" | "javascript");
            if &*name.local == "base" {
                base.get_or_insert(target);
            }
            is_link
        });
    }
}
