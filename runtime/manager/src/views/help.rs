//! The list of keys.

use plugpen_host::wording::{Line, Tone};

use super::Reading;
use crate::widgets::Hint;

const SECTIONS: [(&str, &[Hint]); 4] = [
    (
        "Everywhere",
        &[
            ("Tab Shift-Tab", "Next and previous tab"),
            ("↑ ↓ J K", "Move or scroll. PgUp, PgDn, Home and End go further"),
            ("/", "Search the list"),
            ("S", "Choose the scope: global, workspace or session"),
            ("Esc", "Go back, cancel or quit"),
            ("? F1", "Show this page"),
            ("Q Ctrl-C", "Quit. Ctrl-Z suspends, and Ctrl-L redraws"),
        ],
    ),
    (
        "Installed",
        &[
            ("Space", "Turn it on or off in the scope"),
            ("X", "Drop the choice that was made in the scope"),
            ("Enter", "Review its update if one is listed, or else show details"),
            ("I L V", "Show its details, its log, or its whole review"),
            ("U", "Fetch its source again, and review the update"),
            ("B", "Roll back to the version before the last update"),
            ("D", "Remove it"),
            ("M", "Turn its MCP servers on or off"),
            ("R", "Read every installed copy again"),
        ],
    ),
    (
        "Official and Curated",
        &[
            ("Enter", "Review it, and then install or update"),
            ("I", "Show the entry, and the marketplace's warnings"),
            ("R", "Load the marketplace again"),
        ],
    ),
    (
        "Scopes",
        &[
            ("global", "The default everywhere. Off here overrides the others"),
            ("workspace", "This folder, over the default"),
            ("session", "The one named by --session, over its workspace"),
        ],
    ),
];

pub fn help() -> Reading {
    let mut lines = Vec::new();
    for (heading, keys) in SECTIONS {
        lines.push(Line::new("", heading, Tone::Heading));
        let line = |(key, action): &Hint| Line::new(&format!("  {key:15}"), action, Tone::Plain);
        lines.extend(keys.iter().map(line));
    }
    Reading::page("Help", lines)
}
