//! Something of the home's that a view shows, and reads again when the home changes.

use anyhow::Result;
use plugpen_host::Host;

use crate::work::{Task, Work};

pub struct Live<T> {
    id: String,
    read: fn(&Host, &str) -> Result<T>,
    task: Task<Result<T>>,
}

impl<T: Send + 'static> Live<T> {
    /// Starts to read it for the plugin `id`.
    pub fn new(work: &Work, id: &str, read: fn(&Host, &str) -> Result<T>) -> Self {
        let own_id = id.to_owned();
        Self { id: id.into(), read, task: work.start(async move |host| read(&host, &own_id)) }
    }

    pub fn read_again(&mut self, work: &Work) {
        *self = Self::new(work, &self.id, self.read);
    }

    pub fn finished(&mut self) -> Option<Result<T>> {
        self.task.finished()
    }
}
