//! Bounds on numbers: the declared ones, and those of what will hold the number.

use crate::basics::number::Magnitude;
use crate::schema::Bound;
use std::cmp::Ordering;

/// Whether `number` is on the `allowed` side of `bound`.
#[inline]
pub(super) fn is_within(number: Magnitude, bound: &Bound, allowed: Ordering) -> bool {
    let side = number.compare(bound.value);
    side == allowed || side == Ordering::Equal && !bound.exclusive
}

/// Whether a JSON number is small enough for an `f64`.
#[inline]
pub(crate) fn is_finite(number: &str) -> bool {
    let surely = number.len() < 300 && !number.bytes().any(|byte| byte | 0x20 == b'e');
    surely || number.parse().is_ok_and(f64::is_finite)
}

/// Whether `serde_json::Value` can hold a JSON integer without rounding it.
#[inline]
pub(crate) fn fits_64_bits(integer: &str) -> bool {
    integer.len() < 19 || integer.parse::<u64>().is_ok() || integer.parse::<i64>().is_ok()
}
