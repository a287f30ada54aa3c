//! Joins a panel's files into one page that needs no network, and may use none.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use plugpen_manifest::kiki::Panel;
use plugpen_manifest::text;
use plugpen_sandbox::normalize;
use regex::Regex;

use super::summary::data_url;
use crate::catalogue::Entry;
use crate::error::{Error, Result};

/// It comes before anything of the plugin's, and a later policy can only forbid more.
const HEAD: &str = "<!doctype html><meta charset=\"utf-8\">\
    <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
    script-src 'unsafe-inline' data:; style-src 'unsafe-inline' data:; img-src data: blob:; \
    font-src data:; media-src data: blob:; base-uri 'none'; form-action 'none'\">";
/// Each of the most assets fits once at its largest. A page may name one any number of times.
const MAX_DOCUMENT_BYTES: usize = 32 << 20;

/// An address in an attribute or in a style. One that is missed just does not load.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let lead = r#"(?i-u:\b(?:src|href|poster)\s*=\s*|\burl\(\s*)["']?"#;
    Regex::new(&format!(r#"{lead}([^"'\s<>()]+)"#)).expect("the pattern is fixed")
});

/// The `data:` URL of each asset, by its path from the package's root.
#[derive(Default)]
struct Assets {
    urls: HashMap<PathBuf, String>,
    inlined_bytes: usize,
}

impl Assets {
    fn inline(&mut self, source: &[u8], file: &Path) -> Result<String> {
        let (source, root) = (text::decode_lossy(source), Path::new("/"));
        let folder = root.join(file.parent().unwrap_or(root));
        let (mut joined, mut done) = (String::new(), 0);
        for address in ADDRESS.captures_iter(&source).filter_map(|found| found.get(1)) {
            let path = Path::new(address.as_str().split('?').next().unwrap_or_default());
            // Pages also name an asset as the manifest does.
            let find = |from: &Path| self.urls.get(&normalize(from, path));
            let Some(url) = find(&folder).or_else(|| find(root)) else { continue };
            self.inlined_bytes += url.len();
            if self.inlined_bytes > MAX_DOCUMENT_BYTES {
                return Err(Error::Invalid(format!(
                    "the panel is over the fixed limit of {} MiB, with each use of an asset counted",
                    MAX_DOCUMENT_BYTES >> 20
                )));
            }
            joined.extend([&source[done..address.start()], url]);
            done = address.end();
        }
        Ok(joined + &source[done..])
    }
}

pub(super) fn assemble(entry: &Entry, panel: &Panel) -> Result<String> {
    let is_style = |path: &Path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("css"));
    let (mut assets, mut paths) = (Assets::default(), Vec::from_iter(&panel.assets));
    // Styles name images, which must be ready by then.
    paths.sort_by_key(|path| is_style(path.as_path()));
    for path in paths {
        let mut bytes = entry.read_file(path)?;
        if is_style(path.as_path()) {
            bytes = assets.inline(&bytes, path.as_path())?.into();
        }
        assets.urls.insert(Path::new("/").join(path.as_path()), data_url(path, &bytes));
    }
    Ok(HEAD.to_owned() + &assets.inline(&entry.read_file(&panel.path)?, panel.path.as_path())?)
}
