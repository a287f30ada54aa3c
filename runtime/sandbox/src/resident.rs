//! An instance that takes many steps, each with the whole of its plugin's limits.

use std::future::{Future, poll_fn};
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use plugpen_manifest::Limit;
use wasmtime::Store;
use wasmtime::component::{ComponentExportIndex, ComponentNamedList, Instance, Lift, Lower};

use crate::program::finish;
use crate::schedule::Lane;
use crate::state::State;
use crate::{Call, Capabilities, Failure, Grant, Journal, Program};

/// It is instantiated in its first step.
pub(crate) struct Resident {
    program: Arc<Program>,
    pub store: Store<State>,
    instance: Option<Instance>,
}

impl Resident {
    pub fn new(
        program: Arc<Program>,
        capabilities: Arc<Capabilities>,
        journal: Arc<Journal>,
        file_arguments: Vec<Grant>,
        lane: Lane,
    ) -> Self {
        let call = Call { file_arguments, ..Call::new(capabilities, journal, Instant::now()) };
        Self { store: program.store(call, lane), program, instance: None }
    }

    /// Calls `function`, and comes back unless the guest trapped or reached a limit.
    ///
    /// Only the time that the guest runs is limited here. The caller limits how long it waits.
    pub async fn step<P, T>(
        mut self,
        function: ComponentExportIndex,
        input: P,
    ) -> (Option<Self>, Result<T, Failure>)
    where
        P: ComponentNamedList + Lower + Send + Sync,
        T: Send + Sync + 'static,
        Result<T, String>: Lift,
    {
        let Self { program, store, instance } = &mut self;
        store.data_mut().begin_step();
        let (limits, journal) = (store.data().capabilities.limits, store.data().journal.clone());
        let mut time_left = Duration::from_secs(limits.get(Limit::Timeout).into());
        let result = {
            let mut work = pin!(async {
                let instance = match instance {
                    Some(instance) => instance,
                    None => instance.insert(program.linked.instantiate_async(&mut *store).await?),
                };
                let function =
                    instance.get_typed_func::<P, (Result<T, String>,)>(&mut *store, function)?;
                let (answer,) = function.call_async(&mut *store, input).await?;
                Ok(answer.map_err(Failure::Tool)?)
            });
            poll_fn(|context| {
                // Held for one turn, so that a guest which waits keeps no thread awake.
                let (_ticking, start) = (program.ticker.start_briefly()?, Instant::now());
                let polled = work.as_mut().poll(context);
                time_left = time_left.saturating_sub(start.elapsed());
                if polled.is_pending() && time_left.is_zero() {
                    journal.fail(Failure::Limit(Limit::Timeout, limits));
                }
                // A guest that is over a limit might otherwise go on waiting for ever.
                match &journal.entries().failure {
                    Some(failure) => Poll::Ready(Err(failure.clone().into())),
                    None => polled,
                }
            })
            .await
        };
        let result = finish(store.data_mut(), result);
        (matches!(result, Ok(_) | Err(Failure::Tool(_))).then_some(self), result)
    }
}
