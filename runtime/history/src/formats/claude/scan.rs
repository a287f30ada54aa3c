//! Takes values from a row one by one, with no tree in between. `None` means that the JSON is broken.

use std::ops::Range;

use jiter::{Jiter, Peek};

/// Of all the lists that are read in a row. Real messages have some tens of blocks.
const MAX_ITEMS: usize = 65_536;

pub(super) struct Scan<'a> {
    pub json: Jiter<'a>,
    with_text: bool,
    items: usize,
}

/// Reads an object's fields by name. Its other fields, and any other value, are passed over.
macro_rules! fields {
    ($scan:ident, { $($name:pat $(if $guard:expr)? => $read:expr,)* }) => {
        if $scan.json.peek().ok()? == jiter::Peek::Object {
            let mut key = $scan.json.next_object_bytes().ok()?;
            while let Some(name) = key {
                match name {
                    $($name $(if $guard)? => $read,)*
                    _ => $scan.json.next_skip().ok()?,
                }
                key = $scan.json.next_key_bytes().ok()?;
            }
        } else {
            $scan.json.next_skip().ok()?
        }
    };
}

pub(super) use fields;

impl<'a> Scan<'a> {
    pub fn new(bytes: &'a [u8], with_text: bool) -> Self {
        Self { json: Jiter::new(bytes), with_text, items: 0 }
    }

    /// Passes over a value, and says where it was.
    pub fn skip(&mut self) -> Option<Range<usize>> {
        let (peek, start) = (self.json.peek().ok()?, self.json.current_index());
        self.json.known_skip(peek).ok()?;
        Some(start..self.json.current_index())
    }

    /// A value as it is written.
    pub fn raw(&mut self) -> Option<&'a [u8]> {
        self.skip().map(|value| self.json.slice_to_current(value.start))
    }

    pub fn is_true(&mut self) -> Option<bool> {
        Some(self.raw()? == b"true")
    }

    /// An id or a keyword, with any escapes as they are written. Another value is empty.
    pub fn word(&mut self) -> Option<&'a str> {
        match self.raw()? {
            [b'"', word @ .., b'"'] => str::from_utf8(word).ok(),
            _ => Some(""),
        }
    }

    /// A string as it is, and another value as JSON. It is empty if texts are not wanted.
    pub fn text(&mut self) -> Option<String> {
        match (self.with_text, self.json.peek().ok()?) {
            (false, _) => self.skip().map(|_| String::new()),
            (true, Peek::String) => self.json.known_str().ok().map(Into::into),
            (true, _) => self.raw().map(|raw| String::from_utf8_lossy(raw).into()),
        }
    }

    /// Calls `read` at each item of a list. Another value is passed over.
    pub fn items(&mut self, mut read: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        if self.json.peek().ok()? != Peek::Array {
            return self.skip().map(drop);
        }
        let mut item = self.json.known_array().ok()?;
        while item.is_some() {
            self.items += 1;
            (self.items <= MAX_ITEMS).then(|| read(self))??;
            item = self.json.array_step().ok()?;
        }
        Some(())
    }
}
