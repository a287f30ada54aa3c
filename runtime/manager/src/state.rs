//! What every tab and view shares. Drawing reads this, and never the home.

use anyhow::{Error, Result};
use plugpen_host::{Overview, Scope};

use crate::market::Market;
use crate::work::Work;

pub struct State {
    pub work: Work,
    pub plugins: Vec<Overview>,
    /// Why the plugins cannot be read just now.
    pub damage: Option<Error>,
    pub market: Market,
    /// Where a switch holds.
    pub scope: Scope,
    /// The one that was named on the command line.
    pub session: Option<String>,
    /// What the last key did. The next one clears it.
    pub notice: String,
}

impl State {
    pub fn new(work: Work, session: Option<String>) -> Result<Self> {
        let (plugins, mut market) = (work.host.overviews()?, Market::default());
        // Otherwise there is no update to show, and so no reason to use the network yet.
        if plugins.iter().any(|plugin| plugin.entry().is_some()) {
            market.load(&work);
        }
        let (damage, notice) = Default::default();
        Ok(Self { work, plugins, damage, market, scope: Scope::Global, session, notice })
    }

    pub fn next_scope(&mut self) {
        self.scope = match self.scope {
            Scope::Global => Scope::Workspace,
            Scope::Workspace if self.session.is_some() => Scope::Session,
            Scope::Workspace => {
                self.notice = "For a session's scope, start plugpen with --session ID.".into();
                Scope::Global
            }
            Scope::Session => Scope::Global,
        };
    }

    pub fn scope_name(&self) -> &'static str {
        match self.scope {
            Scope::Global => "global",
            Scope::Workspace => "workspace",
            Scope::Session => "session",
        }
    }
}
