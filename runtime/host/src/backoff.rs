//! How long to wait before starting again what keeps failing.

use std::time::Duration;

/// The first pause between failures, and the longest.
const PAUSES: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(120));
/// A failure after this long counts as the first.
pub(crate) const SOUND_LIFE: Duration = Duration::from_secs(60);

pub(crate) fn pause(earlier_failures: u32) -> Duration {
    let doublings = earlier_failures.checked_sub(1).map(|count| count.min(16));
    doublings.map_or(Duration::ZERO, |count| (PAUSES.0 * (1 << count)).min(PAUSES.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_restart_is_at_once() {
        let seconds = [0, 1, 2, 3, 8, u32::MAX].map(|crashes| pause(crashes).as_secs());
        assert_eq!(seconds, [0, 1, 2, 4, 120, 120]);
    }
}
