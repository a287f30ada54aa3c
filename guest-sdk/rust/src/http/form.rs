//! A `multipart/form-data` body.

use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};

/// Fields and files, as an upload sends them.
pub struct Form {
    boundary: String,
    body: Vec<u8>,
}

impl Default for Form {
    fn default() -> Self {
        // It is random, so that no file can hold it and add fields of its own.
        let random = RandomState::new();
        let boundary = format!("{:016x}{:016x}", random.hash_one(0), random.hash_one(1));
        Self { boundary, body: Vec::new() }
    }
}

impl Form {
    /// Adds a field.
    pub fn text(&mut self, name: &str, value: impl Display) {
        self.part(name, "", value.to_string().as_bytes());
    }

    /// Adds a file.
    pub fn file(&mut self, name: &str, file_name: &str, media_type: &str, bytes: &[u8]) {
        let about =
            format!("; filename=\"{}\"\r\nContent-Type: {}", plain(file_name), plain(media_type));
        self.part(name, &about, bytes);
    }

    fn part(&mut self, name: &str, about: &str, content: &[u8]) {
        let (boundary, name) = (&self.boundary, plain(name));
        let head = format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"{about}\r\n\r\n"
        );
        [head.as_bytes(), content, b"\r\n"].iter().for_each(|it| self.body.extend_from_slice(it));
    }

    /// The request's `Content-Type`, and its body.
    pub fn finish(mut self) -> (String, Vec<u8>) {
        self.body.extend(format!("--{}--\r\n", self.boundary).bytes());
        (format!("multipart/form-data; boundary={}", self.boundary), self.body)
    }
}

fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() || "\"\\".contains(c), "_")
}
