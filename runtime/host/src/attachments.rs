//! Results that are too large for a model, saved whole within a disk budget and read in pages.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use plugpen_manifest::text;
use plugpen_sandbox::{Content, ImageFormat};

use crate::call::texts;
use crate::error::{Error, IoContext, Result};
use crate::home::{self, create_private_folder};
use crate::host::Shared;
use crate::{Host, config, stored};

/// The served name of the tool that pages through an attachment.
pub const ATTACHMENT_TOOL: &str = "plugpen_read_attachment";
/// With its notice, a page passes uncut through most agents.
pub const MAX_PAGE_BYTES: usize = 40_000;

/// Kiki's limit, in UTF-16 code units.
pub(crate) const MAX_TEXT_LENGTH: usize = 50_000;
/// Short enough that no agent cuts off the notice that follows.
const PREVIEW_BYTES: usize = 10_000;
/// As base64 this is the 5 MB that model APIs take.
pub(crate) const MAX_IMAGE_BYTES: usize = 3_750_000;
pub(crate) const MAX_IMAGES: usize = 20;
/// Each part costs a frame of its own in the reply.
pub(crate) const MAX_PARTS: usize = 256;
/// Saving looks at every attachment, so their number is bounded as well as their size.
const MAX_ATTACHMENTS: usize = 2000;

impl Shared {
    /// Replaces what a model could not take with a notice of where it was saved.
    pub fn fit(&self, content: Vec<Content>) -> Result<Vec<Content>> {
        let texts = || texts(&content);
        if content.len() - texts().count() > MAX_IMAGES {
            return Err(Error::Invalid(format!(
                "the result is over the fixed limit of {MAX_IMAGES} images"
            )));
        }
        let too_long = is_too_long(texts);
        let mut fitted = Vec::new();
        if too_long || content.len() > MAX_PARTS {
            let whole = texts().collect::<Vec<_>>().join("\n");
            fitted.push(Content::Text(if too_long { self.save_text(&whole)? } else { whole }));
        } else if texts().count() == content.len() {
            return Ok(content);
        }
        let (keep_text, mut image_bytes) = (fitted.is_empty(), 0);
        for part in content {
            match &part {
                Content::Text(_) if !keep_text => {}
                Content::Image(format, bytes) if image_bytes + bytes.len() > MAX_IMAGE_BYTES => {
                    let path = self.save(bytes, format.name())?.1;
                    fitted.push(Content::Text(format!(
                        "[An image of {} bytes is too large to show. It is saved at {}]",
                        bytes.len(),
                        path.display()
                    )));
                }
                Content::Image(_, bytes) => {
                    image_bytes += bytes.len();
                    fitted.push(part);
                }
                Content::Text(_) => fitted.push(part),
            }
        }
        Ok(fitted)
    }

    fn save_text(&self, whole: &str) -> Result<String> {
        let (id, path) = self.save(whole.as_bytes(), "txt")?;
        let preview = text::head(whole, PREVIEW_BYTES);
        Ok(format!(
            "{preview}\n\n[Cut after {} of {} bytes. The whole result is saved at {}\n{}]",
            preview.len(),
            whole.len(),
            path.display(),
            how_to_go_on(&id, preview.len() as u64),
        ))
    }

    pub fn save(&self, bytes: &[u8], extension: &str) -> Result<(String, PathBuf)> {
        let folder = self.home.attachments();
        create_private_folder(&folder)?;
        self.make_room(bytes.len() as u64)?;
        // The id cannot be guessed, so only the session that got the result can page through it.
        let id = hex::encode(home::random::<12>());
        let path = folder.join(format!("{id}.{extension}"));
        let mut file =
            tempfile::NamedTempFile::new_in(&folder).doing("save the result in", &folder)?;
        file.as_file_mut().write_all(bytes).doing("save the result in", &folder)?;
        file.persist(&path).doing("save the result in", &folder)?;
        Ok((id, path))
    }

    /// Removes the oldest attachments until `needed` more bytes fit the budget.
    fn make_room(&self, needed: u64) -> Result<()> {
        let room = config::bytes(self.config.attachments_mib).checked_sub(needed).ok_or_else(|| {
            let budget = self.config.attachments_mib;
            Error::Invalid(format!("the result is over the limit of {budget} MiB for attachments; raise attachments_mib in config.toml"))
        })?;
        stored::keep_newest(&self.home.attachments(), MAX_ATTACHMENTS - 1, room);
        Ok(())
    }
}

pub(crate) fn is_too_long<'a, Texts: Iterator<Item = &'a str>>(texts: impl Fn() -> Texts) -> bool {
    texts().map(str::len).sum::<usize>() > MAX_TEXT_LENGTH
        && texts().flat_map(str::encode_utf16).nth(MAX_TEXT_LENGTH).is_some()
}

fn how_to_go_on(id: &str, offset: u64) -> String {
    format!("To read on, call {ATTACHMENT_TOOL} with {{\"id\": \"{id}\", \"offset\": {offset}}}")
}

impl Host {
    /// Up to `length` bytes of a saved result from `offset`, and then a notice of what is left.
    pub fn read_attachment(&self, id: &str, offset: u64, length: usize) -> Result<String> {
        let path = self.0.home.attachments().join(format!("{id}.txt"));
        let file =
            id.bytes().all(|c| c.is_ascii_hexdigit()).then(|| File::open(&path).ok()).flatten();
        let mut file = file.ok_or_else(|| {
            Error::NotFound(
                "there is no attachment with that id; old ones are removed, so call the tool again"
                    .into(),
            )
        })?;
        let total = file.metadata().doing("read", &path)?.len();
        if offset > total {
            return Err(Error::Invalid(format!("the offset is past the end, which is at {total}")));
        }
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(offset)).doing("read", &path)?;
        // Eight bytes hold a whole character wherever they start.
        file.take(length.clamp(8, MAX_PAGE_BYTES) as u64)
            .read_to_end(&mut bytes)
            .doing("read", &path)?;
        let start = bytes.iter().take_while(|&&byte| byte & 0xC0 == 0x80).count();
        let page = bytes[start..].utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let end = offset + (start + page.len()) as u64;
        Ok(match end < total {
            true => {
                format!("{page}\n\n[Cut after {end} of {total} bytes. {}]", how_to_go_on(id, end))
            }
            false => page.to_owned(),
        })
    }

    /// Saves an image as an attachment, for a caller that cannot show it.
    pub fn save_image(&self, format: ImageFormat, bytes: &[u8]) -> Result<PathBuf> {
        Ok(self.0.save(bytes, format.name())?.1)
    }
}
