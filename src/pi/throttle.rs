//! Holds back the requests of all parts of a review where the provider cannot take them at once.

use std::sync::{Mutex, MutexGuard};
use std::thread::sleep;
use std::time::{Duration, Instant};

const POLL_INTERVAL: Duration = Duration::from_millis(25);

#[derive(Default)]
pub(crate) struct Throttle(Mutex<Traffic>);

#[derive(Default)]
struct Traffic {
    under_way: usize,
    /// How many requests may be under way at once. There is no limit until one is refused.
    limit: Option<usize>,
    paused_until: Option<Instant>,
}

impl Traffic {
    fn is_paused(&self, now: Instant) -> bool {
        self.paused_until.is_some_and(|until| now < until)
    }
}

/// Stands for a request that is under way, until it is dropped.
pub(crate) struct Permit<'a>(&'a Throttle);

impl Throttle {
    /// Waits until a request may go out. `None` if `must_stop` became true first.
    pub(crate) fn acquire(&self, must_stop: &dyn Fn() -> bool) -> Option<Permit<'_>> {
        while !must_stop() {
            if let Some(permit) = self.try_acquire(Instant::now()) {
                return Some(permit);
            }
            sleep(POLL_INTERVAL);
        }
        None
    }

    fn try_acquire(&self, now: Instant) -> Option<Permit<'_>> {
        let mut traffic = self.traffic();
        let is_full = traffic
            .limit
            .is_some_and(|limit| traffic.under_way >= limit);
        if traffic.is_paused(now) || is_full {
            return None;
        }
        traffic.under_way += 1;
        Some(Permit(self))
    }

    pub(crate) fn one_at_a_time(&self) {
        self.traffic().limit = Some(1);
    }

    /// Lets nothing out for `pause`, and then half as many requests as are now under way.
    pub(crate) fn slow_down(&self, pause: Duration) {
        let mut traffic = self.traffic();
        let now = Instant::now();
        // Requests that went out together are refused together, which is one refusal and not many.
        if !traffic.is_paused(now) {
            let halved = (traffic.under_way / 2).max(1);
            traffic.limit = Some(halved.min(traffic.limit.unwrap_or(usize::MAX)));
        }
        traffic.paused_until = traffic.paused_until.max(Some(now + pause));
    }

    fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.0.lock().expect("no holder panics")
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.traffic().under_way -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_refusal_nothing_goes_out_for_a_while_and_then_half_as_much() {
        let throttle = Throttle::default();
        let hour = Duration::from_secs(3600);
        let start = Instant::now();
        let permits: Vec<_> = (0..4).filter_map(|_| throttle.try_acquire(start)).collect();
        assert_eq!(permits.len(), 4);

        for permit in permits {
            throttle.slow_down(hour);
            drop(permit);
        }
        assert!(throttle.try_acquire(start + hour / 2).is_none());
        let later = start + 2 * hour;
        let permits: Vec<_> = (0..4).filter_map(|_| throttle.try_acquire(later)).collect();
        assert_eq!(permits.len(), 2);
    }
}
