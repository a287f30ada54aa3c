use std::path::Path;
use std::sync::Arc;

use super::Backend;
use crate::Host;
use crate::catalogue::Entry;
use crate::error::{Error, Result};

pub(super) fn open(_: &Host, _: &Entry, _source: &str, _home: &Path) -> Result<Arc<dyn Backend>> {
    Err(Error::Invalid("this kind of source cannot be opened yet".into()))
}
