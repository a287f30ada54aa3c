//! What a tool can return.

use std::fmt::Display;

use serde::Serialize;

pub use crate::__private::bindings::exports::plugpen::plugin::tools::{
    Content, Image, ImageFormat,
};

/// A value that the model receives as JSON text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Json<T>(pub T);

impl Image {
    /// An image from the bytes of a PNG file.
    pub fn png(bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(ImageFormat::Png, bytes.into())
    }

    /// An image from the bytes of a JPEG file.
    pub fn jpeg(bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(ImageFormat::Jpeg, bytes.into())
    }

    /// An image from the bytes of a WebP file.
    pub fn webp(bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(ImageFormat::Webp, bytes.into())
    }

    fn new(format: ImageFormat, bytes: Vec<u8>) -> Self {
        Self { format, bytes }
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Image> for Content {
    fn from(image: Image) -> Self {
        Self::Image(image)
    }
}

/// A tool's return type.
#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{Self}`",
    note = "return `String`, `()`, `Json<T>`, `Image`, `Content`, `Vec<Content>`, or a `Result` of one"
)]
pub trait Output {
    /// The parts of the result, or an error message for the model.
    fn into_content(self) -> Result<Vec<Content>, String>;
}

macro_rules! single_part_outputs {
    ($($part:ty),*) => {$(
        impl Output for $part {
            fn into_content(self) -> Result<Vec<Content>, String> {
                Ok(vec![self.into()])
            }
        }
    )*};
}

single_part_outputs!(String, &str, Image, Content);

impl Output for () {
    fn into_content(self) -> Result<Vec<Content>, String> {
        Ok(Vec::new())
    }
}

impl Output for Vec<Content> {
    fn into_content(self) -> Result<Vec<Content>, String> {
        Ok(self)
    }
}

impl<T: Serialize> Output for Json<T> {
    fn into_content(self) -> Result<Vec<Content>, String> {
        serde_json::to_string(&self.0).into_content()
    }
}

impl<T: Output, E: Display> Output for Result<T, E> {
    fn into_content(self) -> Result<Vec<Content>, String> {
        // The alternate form includes an `anyhow` error's causes.
        self.map_err(|error| format!("{error:#}"))?.into_content()
    }
}
