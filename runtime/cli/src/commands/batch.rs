//! Works through several plugins for `update`, `sync` and `migrate`. One that fails does not stop the rest.

use std::io;

use plugpen_host::Drift;
use serde::Serialize;
use serde_json::Value;

use crate::context::{Context, Exit};

#[derive(Serialize)]
#[serde(tag = "result", rename_all = "lowercase")]
pub enum Step {
    Unchanged,
    Changed { preview: Value },
    Waiting { preview: Value },
    Migrated { preview: Value, notes: Vec<String> },
    Skipped { reason: String },
    Differs { drift: Drift },
    Failed { error: String },
}

#[derive(Serialize)]
pub struct Row {
    id: String,
    #[serde(flatten)]
    step: Step,
}

pub async fn run<T>(
    context: &Context,
    items: &[T],
    id: impl Fn(&T) -> String,
    step: impl AsyncFn(&T) -> anyhow::Result<Step>,
) -> anyhow::Result<Exit> {
    let rows = work(context, items, id, step).await;
    context.print(&rows, |rows| {
        if rows.is_empty() { context.tell("There are no plugins to look at.") } else { Ok(()) }
    })?;
    Ok(exit(&rows))
}

pub async fn work<T>(
    context: &Context,
    items: &[T],
    id: impl Fn(&T) -> String,
    step: impl AsyncFn(&T) -> anyhow::Result<Step>,
) -> Vec<Row> {
    let mut rows = Vec::new();
    for item in items {
        let step = step(item).await.unwrap_or_else(|error| {
            let failed = Step::Failed { error: format!("{error:#}") };
            context.report(&error.context(id(item)));
            failed
        });
        rows.push(Row { id: id(item), step });
    }
    rows
}

pub fn exit(rows: &[Row]) -> Exit {
    let any = |wanted: fn(&Step) -> bool| rows.iter().any(|row| wanted(&row.step));
    if any(|step| matches!(step, Step::Failed { .. } | Step::Differs { .. })) {
        Exit::Failed
    } else if any(|step| matches!(step, Step::Waiting { .. })) {
        Exit::ConsentNeeded
    } else {
        Exit::Done
    }
}

/// Shows `data` to a person now, and returns it for the JSON that is printed at the end.
pub fn show<T: Serialize>(
    context: &Context,
    data: &T,
    for_people: impl FnOnce(&T) -> io::Result<()>,
) -> anyhow::Result<Value> {
    if !context.json {
        for_people(data)?;
    }
    Ok(serde_json::to_value(data)?)
}
