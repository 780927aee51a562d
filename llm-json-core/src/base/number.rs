//! Numbers as text, read without rounding.

use std::cmp::Ordering;

/// The length of the JSON number that `bytes` starts with, and whether it is a plain integer.
#[inline(always)]
pub(crate) fn scan(bytes: &[u8]) -> Option<(usize, bool)> {
    let digits_from = |mut at: usize| {
        while bytes.get(at).is_some_and(u8::is_ascii_digit) {
            at += 1;
        }
        at
    };
    let first = usize::from(bytes.first() == Some(&b'-'));
    let whole = match bytes.get(first)? {
        b'0' => first + 1,
        b'1'..=b'9' => digits_from(first + 1),
        _ => return None,
    };
    let mut end = whole;
    if bytes.get(end) == Some(&b'.') {
        end = Some(digits_from(end + 1)).filter(|&after| after > end + 1)?;
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        let exponent = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
        end = Some(digits_from(exponent)).filter(|&after| after > exponent)?;
    }
    // `-0` has a sign that only a float can hold.
    Some((end, end == whole && !bytes.starts_with(b"-0")))
}

/// Whether `text` is a plain integer, if it is a JSON number at all.
pub(crate) fn classify(text: &str) -> Option<bool> {
    let (len, is_integer) = scan(text.as_bytes())?;
    (len == text.len()).then_some(is_integer)
}

/// The digits that `bytes` starts with, appended to `value`, and what follows them. Past 18 in all,
/// the value is wrong.
#[inline(always)]
pub(crate) fn leading_digits(mut value: i64, mut bytes: &[u8]) -> (i64, &[u8]) {
    while let [digit @ b'0'..=b'9', rest @ ..] = bytes {
        value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
        bytes = rest;
    }
    (value, bytes)
}

/// A JSON integer of up to 18 digits, which nearly all are.
#[inline]
pub(crate) fn short_integer(number: &[u8]) -> Option<i64> {
    let (sign, digits) = number.strip_prefix(b"-").map_or((1, number), |digits| (-1, digits));
    let (value, rest) = leading_digits(0, digits);
    (digits.len() <= 18 && rest.is_empty()).then(|| sign * value)
}

/// The float nearest to a JSON number.
#[inline]
pub(crate) fn to_f64(number: &str) -> f64 {
    const SCALES: [f64; 8] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
    // Fifteen digits and their scale are exact as floats, so one division rounds correctly.
    if number.len() <= 16
        && let (whole, [b'.', fraction @ ..]) = leading_digits(0, number.as_bytes())
        && let (digits, []) = leading_digits(whole, fraction)
        && let Some(scale) = SCALES.get(fraction.len())
    {
        return digits as f64 / scale;
    }
    number.parse().unwrap_or(f64::INFINITY)
}

/// The JSON number that `text` spells, if it can only be read one way.
///
/// Takes `+5`, `.5`, `5.`, `1_000`, `1,250.50` and full-width digits. Refuses `1,250`, which is
/// 1.25 in much of the world, and `010`, which may be octal or a code.
pub(crate) fn respell(text: &str) -> Option<String> {
    let mut narrow = String::with_capacity(text.len());
    for c in text.trim().chars() {
        narrow.push(match c {
            '０'..='９' | '．' | '－' | '＋' => char::from_u32(c as u32 - 0xFEE0).unwrap_or(c),
            '−' => '-',
            _ => c,
        });
    }
    let sign = if narrow.starts_with('-') { "-" } else { "" };
    let unsigned = narrow.strip_prefix(['-', '+']).unwrap_or(&narrow);
    let (whole, rest) = unsigned.split_at(unsigned.find(['.', 'e', 'E']).unwrap_or(unsigned.len()));
    let has_fraction = rest.len() > 1 && rest.starts_with('.');
    let whole = match whole {
        "" if has_fraction => "0".to_owned(),
        _ if whole.matches(',').count() == 1 && !has_fraction => return None,
        _ if whole.contains(',') => ungroup(whole, ',')?,
        _ if whole.contains('_') => ungroup(whole, '_')?,
        _ => whole.to_owned(),
    };
    let number = format!("{sign}{whole}{}", if rest == "." { "" } else { rest });
    (classify(&number).is_some() && !whole.starts_with('-')).then_some(number)
}

fn ungroup(whole: &str, separator: char) -> Option<String> {
    let mut groups = whole.split(separator);
    let thousands = (1..=3).contains(&groups.next()?.len()) && groups.all(|group| group.len() == 3);
    thousands.then(|| whole.replace(separator, ""))
}

/// A JSON number as `digits × 10^exponent`, in the one form that equal numbers share.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Decimal {
    negative: bool,
    /// No zero at either end; empty for zero.
    digits: String,
    exponent: i64,
}

impl Decimal {
    pub(crate) fn new(number: &str) -> Self {
        let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let overflow = if exponent.starts_with('-') { i32::MIN } else { i32::MAX };
        let exponent = i64::from(exponent.parse().unwrap_or(overflow));
        let unsigned = mantissa.trim_start_matches('-');
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let all = format!("{whole}{fraction}");
        let digits = all.trim_matches('0').to_owned();
        if digits.is_empty() {
            return Self { negative: false, digits, exponent: 0 };
        }
        let zeros = all.len() - all.trim_end_matches('0').len();
        let exponent = exponent + zeros as i64 - fraction.len() as i64;
        Self { negative: mantissa.starts_with('-'), digits, exponent }
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.exponent >= 0
    }

    /// The plain digits of a whole number that is no longer than a `u128`.
    pub(crate) fn to_integer(&self) -> Option<String> {
        if self.digits.is_empty() {
            return Some("0".to_owned());
        }
        let zeros = usize::try_from(self.exponent).ok().filter(|z| z + self.digits.len() <= 39)?;
        let sign = if self.negative { "-" } else { "" };
        Some(format!("{sign}{}{}", self.digits, "0".repeat(zeros)))
    }

    /// Its plain digits, if a decimal of 96 bits and at most 28 places holds it exactly.
    pub(crate) fn to_96_bits(&self) -> Option<String> {
        let whole =
            Self { exponent: self.exponent.max(0), negative: false, digits: self.digits.clone() }
                .to_integer()?;
        let places = usize::try_from(-self.exponent.min(0)).ok().filter(|&places| places <= 28)?;
        if whole.parse::<u128>().ok()? >> 96 != 0 {
            return None;
        }
        let padded = format!("{whole:0>0$}", places + 1);
        let (whole, fraction) = padded.split_at(padded.len() - places);
        let sign = if self.negative { "-" } else { "" };
        let point = if places > 0 { "." } else { "" };
        Some(format!("{sign}{whole}{point}{fraction}"))
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        let sign = |number: &Self| if number.negative { -1 } else { i8::from(!number.is_zero()) };
        let size = |number: &Self| number.exponent + number.digits.len() as i64;
        let by_size = size(self).cmp(&size(other)).then_with(|| self.digits.cmp(&other.digits));
        sign(self).cmp(&sign(other)).then(if self.negative { by_size.reverse() } else { by_size })
    }

    /// Whether [`Self::is_multiple_of`] can divide by this number.
    pub(crate) fn is_usable_step(&self) -> bool {
        !self.negative && self.digits.parse::<u64>().is_ok()
    }

    pub(crate) fn is_multiple_of(&self, step: &Self) -> bool {
        let Ok(divisor) = step.digits.parse::<u64>() else { return false };
        let Ok(shift) = usize::try_from(self.exponent - step.exponent) else {
            return self.digits.is_empty();
        };
        let divisor = u128::from(divisor);
        let mut rest = 0;
        for digit in self.digits.bytes() {
            rest = (rest * 10 + u128::from(digit - b'0')) % divisor;
        }
        // A `u64` has fewer than 64 factors of 2 or 5, so further zeros change nothing.
        for _ in 0..shift.min(64) {
            rest = rest * 10 % divisor;
        }
        rest == 0
    }
}

/// A number to compare with a bound: integers exactly, others as the float they will become.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Magnitude {
    Integer(i128),
    Float(f64),
}

impl Magnitude {
    #[inline]
    pub(crate) fn new(number: &str, integer: bool) -> Self {
        if integer
            && let Some(whole) =
                short_integer(number.as_bytes()).map(i128::from).or_else(|| number.parse().ok())
        {
            return Self::Integer(whole);
        }
        Self::Float(to_f64(number))
    }

    #[inline]
    pub(crate) fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a.cmp(&b),
            (Self::Float(a), Self::Float(b)) => compare_floats(a, b),
            (Self::Integer(a), Self::Float(b)) => compare_mixed(a, b),
            (Self::Float(a), Self::Integer(b)) => compare_mixed(b, a).reverse(),
        }
    }
}

#[inline]
fn compare_floats(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or(Ordering::Equal)
}

/// Kept out of line, or its slow 128-bit casts would be made ahead of time for every number.
#[inline(never)]
fn compare_mixed(whole: i128, float: f64) -> Ordering {
    // Floats tie with integers that they cannot tell apart; the cast back settles those.
    compare_floats(whole as f64, float).then_with(|| whole.cmp(&(float as i128)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn respelling_takes_only_what_has_one_reading() {
        for (text, number) in [
            (" +5 ", "5"),
            ("-.5", "-0.5"),
            ("5.", "5"),
            ("1,250.50", "1250.50"),
            ("1,250,000", "1250000"),
            ("1_000", "1000"),
            ("１２", "12"),
        ] {
            assert_eq!(respell(text).as_deref(), Some(number));
        }
        for text in
            ["", ".", "-", "+-1", "1,250", "3,14", "1,25.0", "010", "1 000", "5%", "e5", "1,250."]
        {
            assert_eq!(respell(text), None, "{text}");
        }
    }

    #[test]
    fn short_numbers_read_as_the_standard_library_reads_them() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let whole = rng.i64(..) >> rng.u32(..64);
            let short = (whole.unsigned_abs() < 10_u64.pow(18)).then_some(whole);
            assert_eq!(short_integer(whole.to_string().as_bytes()), short);
            let number = format!("{whole}.{:01$}", rng.u32(..) >> rng.u32(..32), rng.usize(..9));
            assert_eq!(Ok(to_f64(&number)), number.parse(), "{number}");
        }
    }

    #[test]
    fn decimals_are_exact() {
        assert_eq!(Decimal::new("1.50e1"), Decimal::new("15"));
        assert_eq!(Decimal::new("9007199254740993.0").to_integer().unwrap(), "9007199254740993");
        assert_eq!(Decimal::new("1e99999999999").to_integer(), None);
        assert!(!Decimal::new("1.0000000000000000001").is_whole());
        assert!(Decimal::new("19.99").is_multiple_of(&Decimal::new("0.01")));
        assert!(!Decimal::new("1e300").is_multiple_of(&Decimal::new("3")));
    }
}
