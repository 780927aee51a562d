//! When a call may be made, and to whom: the clock, the ladder of models, budgets, rate limits
//! and the circuit breaker.

mod breaker;
mod budget;
mod clock;
mod ladder;
mod throttle;

pub(crate) use breaker::Breaker;
pub(crate) use budget::{Budget, NoRoom, Reservation, Spending};
pub use clock::ManualClock;
pub(crate) use clock::{Clock, unless};
pub(crate) use ladder::{Ladder, MAX_RETRY_AFTER, Position};
pub(crate) use throttle::{Throttle, Ticket};
