//! Bounds on numbers: the declared ones, and those of what will hold the number.

use crate::basics::number::{self, Decimal, Magnitude};
use crate::schema::{Bound, Form, Ty};
use crate::tree::Cursor;
use std::cmp::Ordering;

/// Whether `value`, which is about `number`, is on the `allowed` side of `bound`.
#[inline]
pub(super) fn is_within(
    value: Cursor<'_>,
    number: Magnitude,
    ty: &Ty,
    bound: &Bound,
    allowed: Ordering,
) -> bool {
    match (number.compare(bound.value), number, bound.value) {
        (Ordering::Equal, Magnitude::Integer(_), Magnitude::Integer(_)) => !bound.exclusive,
        (Ordering::Equal, ..) => breaks_tie(value.text(), ty, bound, allowed),
        (side, ..) => side == allowed,
    }
}

/// `1.0000000000000000001` is 1 as a float. It must keep its bound both as written and as the
/// float that it becomes, unless it stays a decimal.
#[cold]
fn breaks_tie(text: &str, ty: &Ty, bound: &Bound, allowed: Ordering) -> bool {
    match Decimal::new(text).compare(&Decimal::new(&bound.text)) {
        Ordering::Equal => !bound.exclusive,
        side => side == allowed && (!bound.exclusive || matches!(ty.form, Form::Decimal)),
    }
}

/// Whether a JSON number becomes neither infinity nor, unless it is that, zero as an `f64`.
#[inline]
pub(crate) fn is_in_float_range(text: &str) -> bool {
    let surely = text.len() < 300 && !text.bytes().any(|byte| byte | 0x20 == b'e');
    surely
        || text.parse().is_ok_and(|float: f64| {
            float.is_finite() && (float != 0.0 || Decimal::new(text).is_zero())
        })
}

/// Whether a JSON number is the same once it is an `f64`, as `1e20` written out is.
pub(crate) fn is_exact_float(text: &str) -> bool {
    let float = number::to_f64(text);
    float.is_finite() && Decimal::new(&format!("{float:e}")) == Decimal::new(text)
}

/// Whether `serde_json::Value` can hold a JSON integer without rounding it.
#[inline]
pub(crate) fn fits_64_bits(integer: &str) -> bool {
    integer.len() < 19 || integer.parse::<u64>().is_ok() || integer.parse::<i64>().is_ok()
}
