//! A plugin's life after its first install: consent, updates, scopes, lock files and faults.

mod borrowing;
mod dependencies;
mod faults;
mod full_disk;
mod hot_update;
mod levels;
mod machine;
mod migrate;
mod notifications;
mod scopes;
mod sync;
mod updates;
mod widening;
