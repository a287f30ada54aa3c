use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Host, Url};

/// A scheme, a host or `*.host`, and a port.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Origin {
    secure: bool,
    /// Stands for every name below `host`, and not for `host` itself.
    wildcard: bool,
    host: Host,
    port: u16,
}

impl Origin {
    /// The origin that a request to `url` goes to. `None` unless it is HTTP with no user name.
    pub fn of(url: &Url) -> Option<Self> {
        let secure = match url.scheme() {
            "https" => true,
            "http" => false,
            _ => return None,
        };
        if !url.username().is_empty() || url.password().is_some() {
            return None;
        }
        let host = match url.host()? {
            Host::Domain(name) => {
                let name = name.strip_suffix('.').unwrap_or(name);
                let is_label = |label: &str| {
                    !label.is_empty()
                        && label.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c))
                };
                Host::Domain(
                    (name.len() <= 253 && name.split('.').all(is_label))
                        .then(|| name.to_owned())?,
                )
            }
            address => address.to_owned(),
        };
        Some(Self { secure, wildcard: false, host, port: url.port_or_known_default()? })
    }

    /// The origin of the URL in `text`, which may have a path.
    pub fn of_text(text: &str) -> Option<Self> {
        Self::of(&Url::parse(text).ok()?)
    }

    /// Whether everything that `other` stands for is within this origin.
    pub fn includes(&self, other: &Self) -> bool {
        let below = match (&self.host, &other.host) {
            (Host::Domain(parent), Host::Domain(name)) if self.wildcard => {
                name.strip_suffix(parent.as_str()).is_some_and(|labels| labels.ends_with('.'))
            }
            _ => false,
        };
        self == other || (below && self.secure == other.secure && self.port == other.port)
    }

    /// The domain that it stands for every name beneath, if it is a wildcard.
    pub fn wildcard_domain(&self) -> Option<&str> {
        match &self.host {
            Host::Domain(name) if self.wildcard => Some(name),
            _ => None,
        }
    }

    /// Whether it spells out an address of this machine or its network.
    pub fn is_local(&self) -> bool {
        !self.addresses().into_iter().all(crate::is_public)
    }

    /// Whether requests to it use TLS.
    pub fn is_secure(&self) -> bool {
        self.secure
    }

    /// Its port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The addresses that it spells out. `localhost` spells out the loopback ones.
    pub fn addresses(&self) -> Vec<IpAddr> {
        match &self.host {
            Host::Ipv4(address) => vec![IpAddr::V4(*address)],
            Host::Ipv6(address) => vec![address.to_canonical()],
            Host::Domain(name) if name == "localhost" => {
                vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]
            }
            Host::Domain(_) => Vec::new(),
        }
    }

    /// The same scheme and port at `address`.
    pub fn at(&self, address: IpAddr) -> Self {
        let host = match address {
            IpAddr::V4(address) => Host::Ipv4(address),
            IpAddr::V6(address) => Host::Ipv6(address),
        };
        Self { wildcard: false, host, ..*self }
    }
}

impl FromStr for Origin {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let fail = |problem: &str| {
            format!(
                "{written:?} {problem}; write an origin such as \"https://api.example.com\", \
                 \"https://*.example.com\" or \"http://127.0.0.1:8080\""
            )
        };
        let (scheme, rest) =
            written.trim().split_once("://").ok_or_else(|| fail("has no scheme"))?;
        let (wildcard, rest) = rest.strip_prefix("*.").map_or((false, rest), |rest| (true, rest));
        if rest.trim_end_matches('/').contains(['/', '\\', '?', '#']) {
            return Err(fail("has a path, which a permission cannot be limited to"));
        }
        let origin = Self::of_text(&format!("{scheme}://{rest}"))
            .ok_or_else(|| fail("is not an HTTP origin"))?;
        match &origin.host {
            Host::Domain(name) if !wildcard || name.contains('.') => {
                Ok(Self { wildcard, ..origin })
            }
            _ if wildcard => {
                Err(fail("has a wildcard that is not over a domain of two or more labels"))
            }
            Host::Ipv4(address) if rest.split([':', '/']).next() != Some(&address.to_string()) => {
                Err(fail(&format!("is a disguised form of {address}")))
            }
            _ => Ok(origin),
        }
    }
}

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        written.parse()
    }
}

impl From<Origin> for String {
    fn from(origin: Origin) -> Self {
        origin.to_string()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scheme, usual_port) = if self.secure { ("https", 443) } else { ("http", 80) };
        write!(f, "{scheme}://{}{}", if self.wildcard { "*." } else { "" }, self.host)?;
        if self.port != usual_port {
            write!(f, ":{}", self.port)?;
        }
        Ok(())
    }
}

/// An origin as a manifest names it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub enum OriginSource {
    /// Written out.
    Fixed(Origin),
    /// Whatever the user saves in a setting. The setting's default grants nothing.
    Setting {
        /// The setting's name.
        setting: String,
    },
}

impl OriginSource {
    /// Whether everything that `other` stands for is within this.
    pub fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Fixed(wide), Self::Fixed(narrow)) => wide.includes(narrow),
            _ => self == other,
        }
    }

    pub(crate) fn is_wildcard(&self) -> bool {
        matches!(self, Self::Fixed(origin) if origin.wildcard)
    }
}

impl TryFrom<Value> for OriginSource {
    type Error = String;

    fn try_from(written: Value) -> Result<Self, String> {
        match (&written, written["setting"].as_str()) {
            (Value::String(origin), _) => origin.parse().map(Self::Fixed),
            (Value::Object(members), Some(name)) if members.len() == 1 => Ok(Self::Setting { setting: name.into() }),
            _ => Err("must be an origin such as \"https://api.example.com\", or {\"setting\": \"baseUrl\"}".into()),
        }
    }
}

impl fmt::Display for OriginSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(origin) => origin.fmt(f),
            Self::Setting { setting } => write!(f, "the origin saved in the setting {setting:?}"),
        }
    }
}
