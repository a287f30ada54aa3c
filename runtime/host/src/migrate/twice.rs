//! Finds the plugins that are on both in plugpen and in another agent.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::Found;
use crate::connect::Finding;
use crate::error::Result;
use crate::scopes::Switches;
use crate::{Client, Host};

impl Host {
    /// A warning for each plugin that is on in some workspace both here and in another agent.
    pub fn active_twice(&self) -> Result<Vec<Finding>> {
        let (catalogue, mut findings) = (self.0.catalogue()?, Vec::new());
        let mut connected = BTreeMap::new();
        for Found { agent, name, plugin } in self.find_elsewhere(&[])? {
            let Ok(theirs) = plugin else { continue };
            let Ok(entry) = catalogue.entry(theirs.id.as_str()) else { continue };
            let places = entry.record.switches.on_with(&theirs.switches);
            if places.is_empty() {
                continue;
            }
            let mut fix = way_off(agent, &name, &theirs.switches, &places);
            let is_connected = || self.status(agent).is_ok_and(|status| status.connected);
            // Otherwise that agent would be left with neither copy.
            if !*connected.entry(agent).or_insert_with(is_connected) {
                fix = format!("run `plugpen connect {agent}`, then {fix}");
            }
            let message = format!("it is active twice: on here, and still on in {}", agent.title());
            findings.push(Finding::warning(&theirs.id, message, fix));
        }
        Ok(findings)
    }
}

fn way_off(
    agent: Client,
    name: &str,
    theirs: &Switches,
    places: &BTreeSet<Option<&Path>>,
) -> String {
    if agent != Client::Claude {
        return format!("type `/plugins disable {name}` in {}", agent.title());
    }
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "@._-".contains(c));
    let name = if is_plain { name.into() } else { shlex::try_quote(name).unwrap_or_default() };
    let scopes: BTreeSet<_> =
        places.iter().map(|place| place.filter(|project| theirs.names(project))).collect();
    let commands = scopes.into_iter().map(|scope| match scope {
        None => format!("`claude plugin disable {name} --scope user`"),
        // The local scope overrides the project's, whose file is the whole team's.
        Some(project) => {
            format!("`claude plugin disable {name} --scope local` in {}", project.display())
        }
    });
    format!("run {}", commands.collect::<Vec<_>>().join(", and "))
}
