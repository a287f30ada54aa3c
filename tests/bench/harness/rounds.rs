//! Medians of rounds taken in turns, so that a slow spell of the machine hits every contender.

use anyhow::Result;

pub const ROUNDS: usize = 7;

/// Rounds whose figures are dropped. They fill caches, and let Node's JIT reach its top tier.
const WARM_UP_ROUNDS: usize = 4;

/// The median of `measure(contender)` for each of `0..contenders`.
pub fn medians(
    contenders: usize,
    mut measure: impl FnMut(usize) -> Result<f64>,
) -> Result<Vec<f64>> {
    let mut figures = vec![Vec::new(); contenders];
    for round in 0..WARM_UP_ROUNDS + ROUNDS {
        for turn in 0..contenders {
            let contender = (round + turn) % contenders;
            figures[contender].push(measure(contender)?);
        }
    }
    Ok(figures.into_iter().map(median_after_warm_up).collect())
}

/// `figures` has one for each round, in order.
pub fn median_after_warm_up(mut figures: Vec<f64>) -> f64 {
    figures.drain(..WARM_UP_ROUNDS);
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}
