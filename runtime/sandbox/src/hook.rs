//! What a hook can answer. The type has no way to approve a call or to change one.

use wasmtime::component::{ComponentType, Lift};

/// A hook's answer, as `verdict` in the WIT.
#[derive(Clone, Debug, PartialEq, Eq, ComponentType, Lift)]
#[component(variant)]
pub enum Verdict {
    /// It has no objection.
    #[component(name = "proceed")]
    Proceed,
    /// It stops the event, for this reason.
    #[component(name = "block")]
    Block(String),
    /// It has no objection, and this text for the model.
    #[component(name = "add-context")]
    AddContext(String),
}
