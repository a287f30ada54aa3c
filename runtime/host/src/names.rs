//! Tool names that every agent keeps as they are, and that no two tools share.

use std::collections::HashMap;

use plugpen_manifest::text;

use crate::ATTACHMENT_TOOL;
use crate::package::Digest;

/// With an agent's own prefix, this stays within the 64 characters that model APIs take.
const MAX_NAME_LENGTH: usize = 50;
const SUFFIX_LENGTH: usize = 6;

/// A plugin's position in the catalogue, and a tool's position in that plugin.
pub(crate) type Position = (usize, usize);

#[derive(Default)]
pub(crate) struct Names {
    /// By plugin, then by tool.
    served: Vec<Vec<String>>,
    routes: HashMap<String, Position>,
}

/// It has a double underscore, so it is never a served name.
pub(crate) fn kiki_name(id: &str, tool: &str) -> String {
    format!("plugin__{}__{tool}", id.replace('-', "_"))
}

impl Names {
    /// Earlier plugins choose first, so a new one cannot take over a name that a model knows.
    pub fn assign<'a>(
        plugins: impl Iterator<Item = (&'a str, impl Iterator<Item = &'a str>)>,
    ) -> Self {
        let mut names = Self::default();
        for (plugin_index, (id, tools)) in plugins.enumerate() {
            let served = tools.enumerate().map(|(tool_index, tool)| {
                let name = names.free_name(id, tool);
                names.routes.insert(name.clone(), (plugin_index, tool_index));
                names.routes.entry(kiki_name(id, tool)).or_insert((plugin_index, tool_index));
                name
            });
            let served = served.collect();
            names.served.push(served);
        }
        names
    }

    fn free_name(&self, id: &str, tool: &str) -> String {
        self.distinct(plain(&[id, tool]), format!("{id}/{tool}"), |_| false)
    }

    /// `plain`, or its start with a suffix from `seed` if it is too long or taken.
    fn distinct(&self, plain: String, mut seed: String, is_taken: impl Fn(&str) -> bool) -> String {
        let mut name = plain.clone();
        while name.len() > MAX_NAME_LENGTH || self.has(&name) || is_taken(&name) {
            seed = Digest::of(seed.as_bytes()).to_string();
            name = suffixed(&plain, MAX_NAME_LENGTH, &seed);
        }
        name
    }

    fn has(&self, name: &str) -> bool {
        [ATTACHMENT_TOOL, crate::history::HISTORY_TOOL].contains(&name)
            || crate::texts::TOOLS.contains(&name)
            || self.routes.contains_key(name)
    }

    pub fn of_plugin(&self, index: usize) -> &[String] {
        &self.served[index]
    }

    pub fn route(&self, name: &str) -> Option<Position> {
        self.routes.get(name).copied()
    }
}

fn plain(parts: &[&str]) -> String {
    let joined = parts.join("_").to_ascii_lowercase();
    let start = (!joined.starts_with(|c: char| c.is_ascii_alphabetic())).then_some("p");
    let words = joined.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    start.into_iter().chain(words).collect::<Vec<_>>().join("_")
}

fn suffixed(plain: &str, length: usize, digest: &str) -> String {
    let stem = text::head(plain, length - SUFFIX_LENGTH - 1).trim_end_matches('_');
    format!("{stem}_{}", &digest[..SUFFIX_LENGTH])
}

/// Names the tools of MCP servers, whose lists change with nobody's consent.
///
/// A name belongs to the plugin whose id is the longest start of it, and a server's tool gets only
/// a name that belongs to its plugin. So no list can take a name from another plugin, or rename it.
pub(crate) struct Spaces<'a> {
    fixed: &'a Names,
    /// Each plugin's id, and a spare start for names that would belong to another.
    starts: Vec<(&'a str, String)>,
    owners: HashMap<String, usize>,
}

impl<'a> Spaces<'a> {
    pub fn new(fixed: &'a Names, ids: impl Iterator<Item = &'a str>) -> Self {
        let spare = |id: &str| {
            suffixed(&plain(&[id]), MAX_NAME_LENGTH / 2, Digest::of(id.as_bytes()).as_str())
        };
        let starts: Vec<_> = ids.map(|id| (id, spare(id))).collect();
        let mut owners = HashMap::new();
        let spares = starts.iter().map(|(_, spare)| spare.clone()).enumerate();
        for (plugin, start) in spares.chain(starts.iter().map(|(id, _)| plain(&[id])).enumerate()) {
            owners.entry(start).or_insert(plugin);
        }
        Self { fixed, starts, owners }
    }

    pub fn name(
        &self,
        plugin: usize,
        server: &str,
        tool: &str,
        is_taken: impl Fn(&str) -> bool,
    ) -> String {
        let ((id, spare), seed) = (&self.starts[plugin], format!("{server}/{tool}"));
        let is_own = |name: &String| {
            let mut starts = name.rmatch_indices('_').map(|(end, _)| &name[..end]);
            starts.find_map(|start| self.owners.get(start)) == Some(&plugin)
        };
        let choices = [plain(&[id, tool]), plain(&[id, server, tool]), plain(&[spare, tool])];
        let mut names =
            choices.into_iter().map(|name| self.fixed.distinct(name, seed.clone(), |_| false));
        names.find(|name| is_own(name) && !is_taken(name)).unwrap_or_else(|| {
            self.fixed.distinct(spare.clone(), seed, |name| name == spare || is_taken(name))
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_earlier_plugin_keeps_a_contested_name() {
        let plugins = [("a-b", ["c"]), ("a", ["b_c"]), ("plugpen", ["read_attachment"])];
        let names = Names::assign(plugins.into_iter().map(|(id, tools)| (id, tools.into_iter())));
        assert_eq!(names.route("a_b_c"), Some((0, 0)));
        assert_eq!(names.route("plugin__a__b_c"), Some((1, 0)));
        assert_eq!(names.route(ATTACHMENT_TOOL), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_list_of_a_server_changes_the_names_of_another_plugin(
            plugins in prop::collection::btree_map("[a1][a_-]{0,3}|a{60}", prop::collection::vec("[aé._]{1,5}|a{60}", 0..6), 1..6),
        ) {
            let fixed = Names::assign(plugins.keys().map(|id| (id.as_str(), ["a"].into_iter())));
            let spaces = Spaces::new(&fixed, plugins.keys().map(String::as_str));
            let mut all: Vec<String> = Vec::new();
            for (plugin, tools) in plugins.values().enumerate() {
                let others = all.len();
                for tool in tools {
                    // As if no other plugin had listed anything.
                    let name = spaces.name(plugin, "s", tool, |name| all[others..].iter().any(|own| own == name));
                    prop_assert!(!all.contains(&name) && !fixed.has(&name), "{}", name);
                    prop_assert!(name.len() <= 50 && name == plain(&[&name]));
                    all.push(name);
                }
            }
        }

        #[test]
        fn every_tool_gets_a_portable_name_that_routes_to_it(
            plugins in prop::collection::vec(("[a1][a_-]{0,3}|a{60}", prop::collection::vec("[aA][aA_-]{0,3}", 0..6)), 1..6),
        ) {
            let names = Names::assign(plugins.iter().map(|(id, tools)| (id.as_str(), tools.iter().map(String::as_str))));
            for plugin in 0..plugins.len() {
                for (tool, name) in names.of_plugin(plugin).iter().enumerate() {
                    prop_assert_eq!(names.route(name), Some((plugin, tool)));
                    prop_assert!(name.len() <= 50 && !name.contains("__") && name.starts_with(char::is_lowercase));
                    prop_assert!(name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_')));
                }
            }
        }
    }
}
