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
        let joined = format!("{id}_{tool}").to_ascii_lowercase();
        let start = (!joined.starts_with(|c: char| c.is_ascii_alphabetic())).then_some("p");
        let words: Vec<_> = start
            .into_iter()
            .chain(joined.split(['-', '_']).filter(|word| !word.is_empty()))
            .collect();
        let plain = words.join("_");
        let (mut name, mut seed) = (plain.clone(), format!("{id}/{tool}"));
        while name.len() > MAX_NAME_LENGTH
            || name == ATTACHMENT_TOOL
            || crate::texts::TOOLS.contains(&name.as_str())
            || self.routes.contains_key(&name)
        {
            seed = Digest::of(seed.as_bytes()).to_string();
            let stem =
                text::head(&plain, MAX_NAME_LENGTH - SUFFIX_LENGTH - 1).trim_end_matches('_');
            name = format!("{stem}_{}", &seed[..SUFFIX_LENGTH]);
        }
        name
    }

    pub fn of_plugin(&self, index: usize) -> &[String] {
        &self.served[index]
    }

    pub fn route(&self, name: &str) -> Option<Position> {
        self.routes.get(name).copied()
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
