//! What a number, date or time means, however it is written.

use super::notation::{Basis, Habits};
use crate::base::number;
use crate::base::order::Order;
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
    pub(super) fn of_digits(digits: &[u8]) -> Option<Self> {
        Self::default().followed_by(digits)
    }

    /// The same, for `digits` that are written after those of this whole number.
    pub(super) fn followed_by(mut self, digits: &[u8]) -> Option<Self> {
        for digit in digits {
            let digit = u64::from(digit - b'0');
            if digit > 0 {
                let shift = 10_u64.checked_pow(self.exponent.unsigned_abs() + 1)?;
                self.digits = self.digits.checked_mul(shift)?.checked_add(digit)?;
                self.exponent = 0;
            } else if self.digits > 0 {
                self.exponent += 1;
            }
        }
        Some(self)
    }

    pub(super) fn whole(value: u64) -> Self {
        Self::of_digits(itoa::Buffer::new().format(value).as_bytes()).unwrap_or_default()
    }

    pub(super) fn of_json(text: &str) -> Option<Self> {
        number::classify(text)?;
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.trim_start_matches('-');
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let number = Self::of_digits(whole.as_bytes())?.followed_by(fraction.as_bytes())?;
        let places = i32::try_from(fraction.len()).ok()?;
        let number = number.scaled(exponent.parse().ok()?).scaled(-places);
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

    pub(super) fn sort(&mut self) {
        if !self.all.is_sorted_by(|a, b| a.start <= b.start) {
            self.all.order_by_key(|reading| reading.start);
        }
    }

    pub(super) fn starting_within(&self, range: &Range<usize>) -> &[Reading] {
        let before = |at: usize| self.all.partition_point(|reading| reading.range().start < at);
        &self.all[before(range.start)..before(range.end)]
    }
}
