use std::fmt;

use http::HeaderName;
use http::header::AUTHORIZATION;
use serde::Deserialize;
use serde_json::Value;

use crate::OriginSource;

/// Headers that route or frame a request, and so cannot carry a secret.
const TRANSPORT_HEADERS: [&str; 7] = [
    "host",
    "content-length",
    "transfer-encoding",
    "connection",
    "upgrade",
    "te",
    "accept-encoding",
];

/// A service has one for its methods, and perhaps one for its files.
const MAX_PATH_PREFIXES: usize = 8;

/// What is done with a secret setting.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub enum SecretUse {
    /// The host adds it to requests, and the guest never sees it.
    Sent {
        /// The only origin that gets it.
        origin: OriginSource,
        /// Where in the request it goes.
        place: Place,
        /// The text around it.
        template: Template,
    },
    /// The guest reads it like any other setting.
    Revealed,
}

/// The one place in a request where a secret goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// The value of a header.
    Header(HeaderName),
    /// The `user:password` of Basic authentication, in this header.
    Basic(HeaderName),
    /// The value of a query parameter.
    Query(String),
    /// The start of the path. The guest may choose one of these other prefixes in place of the first.
    PathPrefix(Vec<Template>),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Header(name) => write!(f, "the header {name}"),
            Self::Basic(name) => write!(f, "Basic authentication ({name})"),
            Self::Query(name) => write!(f, "the query parameter {name:?}"),
            Self::PathPrefix(_) => f.write_str("the start of the path"),
        }
    }
}

/// Text with one `{}`, where the secret goes.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct Template(String);

impl Template {
    /// The text with `secret` in its place.
    pub fn fill(&self, secret: &str) -> String {
        self.0.replacen("{}", secret, 1)
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        if written.matches("{}").count() == 1
            && written.len() <= 1024
            && !written.contains(char::is_control)
        {
            return Ok(Self(written));
        }
        Err(format!(
            "{written:?} must be one short line with one {{}} for the secret, such as \"Bearer {{}}\""
        ))
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "SentSecret"))]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "\"reveal\", or an object with \"origin\""
)]
pub(crate) struct Written {
    origin: OriginSource,
    header: Option<String>,
    query: Option<String>,
    value: Option<Template>,
    basic: Option<Template>,
    path_prefix: Option<Value>,
}

impl TryFrom<Value> for SecretUse {
    type Error = String;

    fn try_from(written: Value) -> Result<Self, String> {
        if written == "reveal" {
            return Ok(Self::Revealed);
        }
        let Written { origin, header, query, value, basic, path_prefix } =
            Written::deserialize(written).map_err(|error| error.to_string())?;
        if origin.is_wildcard() {
            return Err("a secret goes to one origin; name it without a wildcard".into());
        }
        let header = header.as_deref().map(header_name).transpose()?;
        let or_bare = |value: Option<Template>| value.unwrap_or_else(|| Template("{}".into()));
        let (place, template) = match (header, query, value, basic, path_prefix) {
            (Some(name), None, value, None, None) => (Place::Header(name), or_bare(value)),
            (None, Some(name), value, None, None) if !name.is_empty() => {
                (Place::Query(name), or_bare(value))
            }
            (name, None, None, Some(pair), None) if pair.0.contains(':') => {
                (Place::Basic(name.unwrap_or(AUTHORIZATION)), pair)
            }
            (None, None, None, None, Some(written)) => path_prefixes(written)?,
            _ => {
                return Err("needs exactly one place: \"header\": \"X-Key\" or \"query\": \"key\" (each with an \
                            optional \"value\": \"Bearer {}\"), \"basic\": \"user:{}\", or \"pathPrefix\": \"/bot{}\""
                    .into());
            }
        };
        Ok(Self::Sent { origin, place, template })
    }
}

fn path_prefixes(written: Value) -> Result<(Place, Template), String> {
    let list = if written.is_array() { written } else { Value::Array(vec![written]) };
    let mut prefixes = Vec::<Template>::deserialize(list).map_err(|error| error.to_string())?;
    let is_path = |it: &Template| it.0.starts_with('/') && !it.0.contains(['?', '#', '%']);
    if !(1..=MAX_PATH_PREFIXES).contains(&prefixes.len()) || !prefixes.iter().all(is_path) {
        return Err(format!(
            "\"pathPrefix\" must be a path such as \"/bot{{}}\" with no ?, # or %, or a list of up to \
             {MAX_PATH_PREFIXES} of them"
        ));
    }
    let first = prefixes.remove(0);
    Ok((Place::PathPrefix(prefixes), first))
}

fn header_name(written: &str) -> Result<HeaderName, String> {
    let name = HeaderName::try_from(written)
        .ok()
        .filter(|name| !TRANSPORT_HEADERS.contains(&name.as_str()));
    name.ok_or_else(|| {
        format!("{written:?} cannot carry a secret; use a header such as \"Authorization\"")
    })
}
