//! What a number, date or time means, however it is written.

use super::notation::{Basis, Habits};
use crate::base::number;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Fact {
    Number(Number),
    /// In days.
    Date(i64),
    /// In microseconds since midnight.
    Time(i64, Zone),
    /// A date with a time, in microseconds.
    Moment(i64, Zone),
}

/// Which clock a time is read from. One that is written with its zone is both of the last two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Zone {
    Unstated,
    Own,
    Utc,
}

/// `digits × 10^exponent`, in the one form that equal numbers share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Number {
    digits: u64,
    exponent: i32,
    is_negative: bool,
}

impl Number {
    /// The whole number of these ASCII digits, unless more of them count than 64 bits hold.
    pub(super) fn of_digits<'a>(digits: impl IntoIterator<Item = &'a u8>) -> Option<Self> {
        let mut number = Self::default();
        for digit in digits.into_iter().map(|digit| u64::from(digit - b'0')) {
            if digit > 0 {
                let shift = 10_u64.checked_pow(number.exponent.unsigned_abs() + 1)?;
                number.digits = number.digits.checked_mul(shift)?.checked_add(digit)?;
                number.exponent = 0;
            } else if number.digits > 0 {
                number.exponent += 1;
            }
        }
        Some(number)
    }

    pub(super) fn whole(value: u64) -> Self {
        Self::of_digits(itoa::Buffer::new().format(value).as_bytes()).unwrap_or_default()
    }

    pub(super) fn of_json(text: &str) -> Option<Self> {
        number::classify(text)?;
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let number =
            Self::of_digits(mantissa.as_bytes().iter().filter(|byte| byte.is_ascii_digit()))?;
        let number = number.scaled(exponent.parse().ok()?).scaled(-i32::try_from(places).ok()?);
        Some(if text.starts_with('-') { number.negated() } else { number })
    }

    pub(super) fn scaled(self, by: i32) -> Self {
        if self.digits == 0 {
            self
        } else {
            Self { exponent: self.exponent.saturating_add(by), ..self }
        }
    }

    /// Its size, without its sign.
    pub(super) fn roughly(self) -> f64 {
        self.digits as f64 * 10_f64.powi(self.exponent)
    }

    pub(super) fn negated(self) -> Self {
        Self { is_negative: self.digits > 0 && !self.is_negative, ..self }
    }
}

/// One meaning of one place in a text.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) fact: Fact,
    start: u32,
    end: u32,
    pub(super) basis: Basis,
}

impl Reading {
    pub(super) fn new(fact: Fact, range: Range<usize>, basis: Basis) -> Self {
        Self { fact, start: range.start as u32, end: range.end as u32, basis }
    }

    pub(super) fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The numbers of a text, or its dates and times.
#[derive(Default)]
pub(super) struct Readings {
    /// In the order of their starts, once all are there.
    pub(super) all: Vec<Reading>,
    /// What those that have one reading say about those that have two.
    pub(super) habits: Habits,
}

impl Readings {
    pub(super) fn add(&mut self, fact: Fact, range: Range<usize>, basis: Basis) {
        self.all.push(Reading::new(fact, range, basis));
    }

    pub(super) fn starting_within(&self, range: &Range<usize>) -> &[Reading] {
        let before = |at: usize| self.all.partition_point(|reading| reading.range().start < at);
        &self.all[before(range.start)..before(range.end)]
    }
}
