//! What a program that manages plugins shows and does, in the shapes of Kiki's REST API.
//!
//! Such a program previews and installs in two requests, speaks for any workspace or session, and
//! runs plugins' panels. The rules for that are here. No text in these types is escaped.

mod detail;
mod form;
mod offers;
mod panel_document;
mod panels;
mod plan;
mod reach;
mod summary;
mod themes;
mod usage;

pub use plugpen_sources::Signals;

pub use self::detail::Detail;
pub use self::form::Form;
pub use self::offers::{Installed, Offer, Offers, Recommendation, Recommendations};
pub use self::panels::{Bridge, PanelInfo};
pub use self::plan::{Needs, Plan};
pub use self::reach::{FileReach, OriginReach, ReachInfo, RuleInfo, SecretReach};
pub(crate) use self::summary::Card;
pub use self::summary::{Earlier, Provenance, Repository, SourceKind, Summary};
pub use self::themes::{ThemeInfo, Themes, Variant};
pub use self::usage::{Choice, Off, Place, Places, Target, Usage, Usages};
pub use crate::install::{AskInfo, Topic};
