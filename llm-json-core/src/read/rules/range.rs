//! Bounds on numbers: the declared ones, and those of what will hold the number.

use crate::base::number::{self, Decimal, Magnitude};
use crate::base::tree::Cursor;
use crate::schema::{Bound, Form, Rule, Ty};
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

/// Whether all of a type's rules are bounds, and a number's whole part alone shows that it keeps
/// them, as that of `12.5` does for 0 to 100. `false` proves nothing.
#[inline(always)]
pub(crate) fn is_well_inside(ty: &Ty, number: &[u8]) -> bool {
    // With more digits, a number could round to a bound.
    const MAX_BYTES: usize = 15;
    let (whole, fraction) = number::leading_digits(0, number);
    let is_plain = match fraction {
        [b'.', digits @ ..] => digits.iter().all(u8::is_ascii_digit),
        rest => rest.is_empty(),
    };
    if !is_plain || number.len() > MAX_BYTES {
        return false;
    }
    for rule in &ty.rules {
        match *rule {
            Rule::Min(Bound { value: Magnitude::Integer(min), exclusive, .. })
                if min <= (whole - i64::from(exclusive)).into() => {}
            Rule::Max(Bound { value: Magnitude::Integer(max), .. }) if max > whole.into() => {}
            _ => return false,
        }
    }
    true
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
