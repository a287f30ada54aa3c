//! Works out, with no network, what a migrated plugin's updates follow.

use std::path::{Path, PathBuf};

use plugpen_manifest::PluginId;
use plugpen_sources::{DEFAULT_MARKETPLACE, Source};

use crate::install::entry_identity;
use crate::{Host, Wanted};

/// Where the archives that [`DEFAULT_MARKETPLACE`] lists are.
const OFFICIAL_RELEASES: &str = "https://github.com/X-T-E-R/kiki-plugins/releases/download/";

/// Where another agent says that it got a plugin.
pub(super) enum Origin {
    Unknown,
    /// A path or a URL.
    Direct(String),
    /// Kiki's own catalogue. Kiki records only the address of one version.
    Official(PluginId),
    /// An entry of the marketplace at `location`, of which the agent keeps a `copy`.
    Listed {
        entry: String,
        location: String,
        copy: PathBuf,
    },
}

impl Origin {
    pub fn given(source: String, id: &PluginId) -> Self {
        match source.starts_with(OFFICIAL_RELEASES) {
            true => Self::Official(id.clone()),
            false => Self::Direct(source),
        }
    }

    /// What to follow, and the identity that it must still lead to at an update.
    pub async fn resolve(&self, host: &Host) -> Result<(Wanted, String), &'static str> {
        let listed = |entry: &str, location: &str| Wanted {
            marketplace: Some(location.to_owned()),
            ..entry.into()
        };
        let resolved = match self {
            Self::Unknown => return Err("no source that plugpen can fetch is recorded"),
            Self::Direct(source) => parse(source).map(|it| (it.to_string().into(), it.identity())),
            Self::Official(id) => Some((
                listed(id.as_str(), DEFAULT_MARKETPLACE),
                entry_identity(id.as_str(), DEFAULT_MARKETPLACE),
            )),
            Self::Listed { entry, location, copy } => look_up(host, entry, location, copy)
                .await
                .map(|(location, identity)| (listed(entry, &location), identity)),
        };
        resolved.ok_or("its source is gone, or of a kind that plugpen cannot fetch")
    }
}

/// Nothing says what a relative path started from.
fn parse(source: &str) -> Option<Source> {
    let is_whole = source.starts_with(['/', '~']) || source.contains("://");
    Source::parse(source, Path::new("/")).ok()?.filter(|_| is_whole)
}

/// The marketplace's location, and the identity that `entry` has there.
async fn look_up(host: &Host, entry: &str, place: &str, copy: &Path) -> Option<(String, String)> {
    let place = parse(place)?;
    let is_local = matches!(place, Source::Path(_) | Source::Archive(_));
    let copy = if is_local { place.to_string().into() } else { copy.canonicalize().ok()? };
    let marketplace = host.marketplace(Some(copy.to_str()?)).await.ok()?;
    let location = if is_local { marketplace.location } else { place.to_string() };
    let identity = match marketplace.entries.into_iter().find(|it| it.id == entry)?.source {
        Source::Archive(_) | Source::Url(..) => entry_identity(entry, &location),
        // A folder in the clone stands for that folder in the repository.
        Source::Path(folder) if !is_local => {
            let inner = folder.strip_prefix(&copy).ok()?.to_str()?;
            matches!(place, Source::GitHub(_)).then_some(())?;
            format!("{}/{inner}", place.identity()).trim_end_matches('/').to_owned()
        }
        other => other.identity(),
    };
    Some((location, identity))
}
