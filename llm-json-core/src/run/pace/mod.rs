//! When a call may be made, and to whom: the clock, the ladder of models, rate limits and the
//! circuit breaker.

mod breaker;
mod clock;
mod ladder;
mod throttle;

pub(crate) use breaker::Breaker;
pub use clock::ManualClock;
pub(crate) use clock::{Clock, unless};
pub(crate) use ladder::{Ladder, MAX_RETRY_AFTER, Position};
pub(crate) use throttle::{Throttle, Ticket};
