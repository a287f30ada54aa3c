//! The names under which servers' tools are served, as far as their lists are known.

use std::collections::HashMap;
use std::sync::Arc;

use plugpen_manifest::Dialect;
use plugpen_manifest::agent::PythonTool;

use super::native::native_name;
use super::server::Server;
use super::tools::{List, Tool};
use crate::catalogue::{Catalogue, Entry};
use crate::names::Spaces;
use crate::{ServedTool, ToolInfo};

/// It adds to the catalogue's names, which a server's list never changes.
pub(crate) struct Table {
    rows: Vec<Row>,
    /// To a row, and a tool in its list.
    routes: HashMap<String, (usize, usize)>,
}

struct Row {
    plugin: usize,
    server: Arc<Server>,
    is_on: bool,
    list: Option<Arc<List>>,
    names: Vec<String>,
}

/// Where a name leads.
pub(crate) struct Route<'a> {
    pub entry: &'a Entry,
    pub server: &'a Arc<Server>,
    pub tool: &'a Arc<Tool>,
    pub served_name: &'a str,
}

impl Catalogue {
    /// It starts nothing, and is made anew when a list has changed.
    pub(crate) fn table(&self) -> Arc<Table> {
        let is_current = |table: &Arc<Table>| {
            let identity = |list: &Option<Arc<List>>| list.as_ref().map(Arc::as_ptr);
            table.rows.iter().all(|row| identity(&row.list) == identity(&row.server.list()))
        };
        let mut known = self.table.lock();
        let table = known.take().filter(is_current);
        known.insert(table.unwrap_or_else(|| Arc::new(Table::new(self)))).clone()
    }
}

impl Table {
    fn new(catalogue: &Catalogue) -> Self {
        let mut table = Self { rows: Vec::new(), routes: HashMap::new() };
        let ids = || catalogue.entries.iter().map(|entry| entry.record.id.as_str());
        let mut spaces = None;
        let entries = catalogue.entries.iter().enumerate();
        for (plugin, entry) in entries.filter(|(_, entry)| catalogue.can_use(entry)) {
            // A server that is off keeps its names, so that its switch renames no other's tools.
            for server in entry.servers(catalogue.viewer.client) {
                let (list, name, mut names) = (server.list(), &server.spec.name, Vec::new());
                for (index, tool) in list.iter().flat_map(|list| &list.tools).enumerate() {
                    let spaces =
                        spaces.get_or_insert_with(|| Spaces::new(catalogue.names(), ids()));
                    let is_taken = |name: &str| table.routes.contains_key(name);
                    let served = spaces.name(plugin, name, &tool.name, is_taken);
                    let aliases = [Dialect::Kimi, Dialect::ClaudeCode].map(|dialect| {
                        native_name(dialect, entry.record.id.as_str(), name, &tool.name)
                    });
                    for name in aliases.into_iter().chain([served.clone()]) {
                        table.routes.entry(name).or_insert((table.rows.len(), index));
                    }
                    names.push(served);
                }
                let (server, is_on) = (server.clone(), server.is_on(entry));
                table.rows.push(Row { plugin, server, is_on, list, names });
            }
        }
        table
    }

    /// The servers that are on. `catalogue` is the one that this was made for.
    pub fn servers<'a>(
        &'a self,
        catalogue: &'a Catalogue,
    ) -> impl Iterator<Item = (&'a Entry, &'a Arc<Server>)> {
        let on = self.rows.iter().filter(|row| row.is_on);
        on.map(|row| (&catalogue.entries[row.plugin], &row.server))
    }

    pub fn route<'a>(&'a self, catalogue: &'a Catalogue, name: &str) -> Option<Route<'a>> {
        let &(row, tool) = self.routes.get(name)?;
        self.rows[row].route(catalogue, tool)
    }

    pub fn routes<'a>(&'a self, catalogue: &'a Catalogue) -> impl Iterator<Item = Route<'a>> {
        let rows = self.rows.iter();
        rows.flat_map(|row| (0..row.names.len()).filter_map(|tool| row.route(catalogue, tool)))
    }
}

impl Row {
    fn route<'a>(&'a self, catalogue: &'a Catalogue, tool: usize) -> Option<Route<'a>> {
        let list = self.list.as_ref().filter(|_| self.is_on)?;
        let (entry, server) = (&catalogue.entries[self.plugin], &self.server);
        Some(Route { entry, server, tool: &list.tools[tool], served_name: &self.names[tool] })
    }
}

impl Route<'_> {
    pub fn native_name(&self, dialect: Dialect) -> String {
        native_name(dialect, self.entry.record.id.as_str(), &self.server.spec.name, &self.tool.name)
    }

    /// What a list of tools calls it, if it is a Python tool.
    pub fn python_spelling(&self) -> Option<String> {
        let class = self.tool.class.as_ref().filter(|_| self.server.spec.is_python())?;
        Some(PythonTool::spelling(self.entry.record.id.as_str(), class))
    }

    pub fn definition(&self) -> ToolInfo {
        let Tool { name, description, parameters, .. } = &**self.tool;
        let (name, description, parameters) =
            (name.clone(), description.clone(), parameters.clone());
        ToolInfo { name, description, parameters, files: Vec::new() }
    }

    pub fn served(&self, catalogue: &Catalogue) -> ServedTool {
        let mut tool = ToolInfo { name: self.served_name.to_owned(), ..self.definition() };
        let has_texts = catalogue.declared(self.entry).is_some_and(|declared| {
            [&declared.skills, &declared.commands, &declared.agents]
                .iter()
                .any(|all| !all.is_empty())
                || declared.system_prompt.is_some()
                || declared.system_prompt_path.is_some()
        });
        // The plugin's own texts tell the model to use that name.
        if self.server.spec.is_python() {
            tool.description += &format!("\n(Also called {}.)", self.tool.name);
        } else if has_texts {
            tool.description +=
                &format!("\n(Also called {}.)", self.native_name(self.server.dialect));
        }
        // An agent runs a read-only tool without asking, and nothing holds a server to its word.
        let is_trusted = self.entry.record.is_trusted();
        ServedTool {
            tool,
            read_only: is_trusted && self.tool.claims_read_only,
            open_world: !(is_trusted && self.tool.claims_closed_world),
        }
    }
}
