//! Brings together the rows that share a key, exactly and in bounded memory.
//!
//! A hash deals the rows into buckets, each small enough to group within the processor's cache.
//! When memory runs out the last buckets are dropped, and a further pass over the files fills
//! them. Keys are compared in full, so a hash collision changes nothing.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use plugpen_sdk::{Result, progress};

use crate::key_log::{self, Entry, KeyLog};
use crate::report::list_of;
use crate::table::{Survey, Table};

/// How many of a key's row numbers are remembered.
const KEPT_ROWS: usize = 5;
const MAX_BUCKETS: usize = 2048;
/// A bucket gets about this fraction of the memory budget, until there are `MAX_BUCKETS`.
const BUCKET_SHARE: usize = 4096;
/// A bucket grows past this fraction of the budget only if its keys repeat or its rows are huge.
const CROWDED_SHARE: usize = 384;
const PROGRESS_BYTES: u64 = 8 << 20;
/// Keys in one bucket share some bits of its hash, so grouping them takes another.
const BUCKET_SEED: u64 = 1;
const GROUP_SEED: u64 = 2;
/// For guessing how many keys a log may hold.
const SHORT_ENTRY_BYTES: usize = 8;

/// Where one key occurs in one table.
#[derive(Clone, Copy, Default)]
pub struct Occurrences<'a> {
    pub count: u32,
    /// The value in the first of the rows.
    pub value: &'a [u8],
    rows: [u32; KEPT_ROWS],
    kept: u8,
}

impl<'a> Occurrences<'a> {
    fn add(&mut self, entry: &Entry<'a>) {
        if self.count == 0 {
            self.value = entry.value;
        }
        self.count += entry.weight;
        if let Some(slot) = self.rows.get_mut(usize::from(self.kept)) {
            *slot = entry.row;
            self.kept += 1;
        }
    }

    fn rows(&self) -> &[u32] {
        &self.rows[..self.kept.into()]
    }

    pub fn first_row(&self) -> u32 {
        self.rows[0]
    }

    pub fn show_rows(&self) -> String {
        match self.rows() {
            [] => "no rows".to_owned(),
            [row] => format!("row {row}"),
            rows => {
                let numbers = rows.iter().map(u32::to_string).collect();
                format!("rows {}", list_of(numbers, self.count as usize))
            }
        }
    }
}

/// Calls `visit` once for each distinct key, in no particular order.
pub fn for_each_key<const N: usize>(
    tables: [&Table; N],
    memory_budget: usize,
    mut visit: impl FnMut(&[u8], &[Occurrences; N]),
) -> Result<[Survey; N]> {
    let size: u64 = tables.iter().map(|table| table.size).sum();
    let wanted = size * BUCKET_SHARE as u64 / memory_budget as u64;
    let bucket_count = (wanted.min(MAX_BUCKETS as u64) as usize).next_power_of_two();
    let mut first_bucket = 0;
    loop {
        let mut pass = Pass::new(first_bucket, bucket_count, memory_budget);
        let surveys = pass.fill(tables, size)?;
        first_bucket += pass.buckets.len();
        for bucket in pass.buckets {
            let logs = bucket.map(|part| part.log.into_bytes());
            for (key, occurrences) in &group(&logs) {
                visit(key, occurrences);
            }
        }
        if first_bucket == bucket_count {
            return Ok(surveys);
        }
    }
}

/// The hash table holds only indexes, so that it stays in the processor's cache.
fn group<const N: usize>(logs: &[Vec<u8>; N]) -> Vec<(&[u8], [Occurrences<'_>; N])> {
    let mut groups: Vec<(&[u8], [Occurrences; N])> = Vec::new();
    let mut indexes = HashTable::with_capacity(logs[0].len() / SHORT_ENTRY_BYTES);
    for (side, log) in logs.iter().enumerate() {
        for entry in key_log::entries(log) {
            let slot = indexes.entry(
                hash(entry.key, GROUP_SEED),
                |&index: &usize| groups[index].0 == entry.key,
                |&index| hash(groups[index].0, GROUP_SEED),
            );
            let index = *slot.or_insert(groups.len()).get();
            if index == groups.len() {
                groups.push((entry.key, [Occurrences::default(); N]));
            }
            groups[index].1[side].add(&entry);
        }
    }
    groups
}

#[inline(always)]
fn hash(key: &[u8], seed: u64) -> u64 {
    let mut hasher = FixedState::with_seed(seed).build_hasher();
    hasher.write(key);
    hasher.finish()
}

/// One table's share of a bucket.
#[derive(Default)]
struct Part {
    log: KeyLog,
    memory_when_condensed: usize,
}

impl Part {
    #[inline(always)]
    fn push(&mut self, entry: &Entry, crowded_memory: usize) {
        self.log.push(entry);
        if self.log.memory() > crowded_memory.max(2 * self.memory_when_condensed) {
            self.condense();
        }
    }

    /// Keeps only each key's first rows. No number of passes could split a single key that fills
    /// the whole file.
    #[cold]
    fn condense(&mut self) {
        let logs = [std::mem::take(&mut self.log).into_bytes()];
        let mut kept = Vec::new();
        for (key, [occurrences]) in group(&logs) {
            let dropped = occurrences.count - u32::from(occurrences.kept);
            kept.extend(occurrences.rows().iter().enumerate().map(|(index, &row)| {
                let (weight, value) = match index {
                    0 => (1 + dropped, occurrences.value),
                    _ => (1, &[][..]),
                };
                Entry { row, weight, key, value }
            }));
        }
        kept.sort_unstable_by_key(|entry| entry.row);
        kept.iter().for_each(|entry| self.log.push(entry));
        self.memory_when_condensed = self.log.memory();
    }
}

/// One reading of the files, which fills as many buckets from `first_bucket` on as fit.
struct Pass<const N: usize> {
    buckets: Vec<[Part; N]>,
    first_bucket: usize,
    bucket_count: usize,
    memory: usize,
    memory_budget: usize,
}

impl<const N: usize> Pass<N> {
    fn new(first_bucket: usize, bucket_count: usize, memory_budget: usize) -> Self {
        let buckets = (first_bucket..bucket_count)
            .map(|_| std::array::from_fn(|_| Part::default()))
            .collect();
        Self { buckets, first_bucket, bucket_count, memory: 0, memory_budget }
    }

    fn fill(&mut self, tables: [&Table; N], total_size: u64) -> Result<[Survey; N]> {
        let mut surveys = std::array::from_fn(|_| Survey::default());
        let mut joined = Vec::new();
        let mut earlier_bytes = 0;
        for (side, table) in tables.into_iter().enumerate() {
            let mut next_report = PROGRESS_BYTES;
            surveys[side] = table.scan(|row, key, bytes_read| {
                if let Some(bucket) = self.bucket_of(key) {
                    let value = table.value(row, &mut joined);
                    self.push(bucket, side, &Entry { row: row.number, weight: 1, key, value });
                }
                if bytes_read >= next_report {
                    next_report += PROGRESS_BYTES;
                    let fraction_read = (earlier_bytes + bytes_read) as f32 / total_size as f32;
                    let message = format_args!("Reading {}, row {}", table.name, row.number);
                    progress(message, self.percent(fraction_read));
                }
            })?;
            earlier_bytes += table.size;
        }
        Ok(surveys)
    }

    /// The index in `buckets` for a key, unless it belongs to another pass.
    #[inline(always)]
    fn bucket_of(&self, key: &[u8]) -> Option<usize> {
        let bucket = hash(key, BUCKET_SEED) as usize & (self.bucket_count - 1);
        (bucket.checked_sub(self.first_bucket)).filter(|&index| index < self.buckets.len())
    }

    #[inline(always)]
    fn push(&mut self, bucket: usize, side: usize, entry: &Entry) {
        let part = &mut self.buckets[bucket][side];
        self.memory -= part.log.memory();
        part.push(entry, self.memory_budget / CROWDED_SHARE);
        self.memory += part.log.memory();
        while self.memory > self.memory_budget && self.buckets.len() > 1 {
            for dropped in self.buckets.pop().into_iter().flatten() {
                self.memory -= dropped.log.memory();
            }
        }
    }

    fn percent(&self, fraction_read: f32) -> f32 {
        let filled = self.buckets.len() as f32 * fraction_read.min(1.0);
        100.0 * (self.first_bucket as f32 + filled) / self.bucket_count as f32
    }
}
