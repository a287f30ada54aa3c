//! Ordinary exported functions, with no SDK, of every WIT value type.

#![expect(clippy::too_many_arguments, reason = "the generated exports take records flattened")]

use exports::test::plain::{first, second};

wit_bindgen::generate!();

struct Plain;

impl Guest for Plain {
    fn echo_scalars(value: Scalars) -> Scalars {
        value
    }

    fn echo_compounds(value: Compounds) -> Compounds {
        value
    }

    fn show(scalars: Scalars, compounds: Compounds) -> String {
        format!("{scalars:?} {compounds:?}")
    }

    fn greet(first_name: String, title: Option<String>) -> String {
        format!("Hello, {} {first_name}", title.as_deref().unwrap_or("dear"))
    }

    fn divide(dividend: f64, divisor: f64) -> f64 {
        dividend / divisor
    }

    fn text_or_error(fail: bool) -> Result<String, String> {
        if fail { Err("it went wrong".into()) } else { Ok("it went well".into()) }
    }

    fn list_or_shape(fail: bool) -> Result<Vec<u8>, Shape> {
        if fail { Err(Shape::Circle(0.5)) } else { Ok(vec![1, 2]) }
    }

    fn bare_result(fail: bool) -> Result<(), ()> {
        if fail { Err(()) } else { Ok(()) }
    }

    fn nothing() {}
}

impl first::Guest for Plain {
    type Counter = Self;

    fn name() -> String {
        "first".into()
    }

    fn double(number: i32) -> i32 {
        number * 2
    }
}

impl first::GuestCounter for Plain {
    fn new() -> Self {
        Self
    }
}

impl second::Guest for Plain {
    fn name() -> String {
        "second".into()
    }
}

export!(Plain);
