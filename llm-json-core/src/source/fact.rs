//! What a number, date or time means, however it is written.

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
    /// What the writer's habit must be, for this to be meant.
    pub(super) habit: Option<Habit>,
}

impl Reading {
    pub(super) fn new(fact: Fact, range: Range<usize>, habit: Option<Habit>) -> Self {
        Self { fact, start: range.start as u32, end: range.end as u32, habit }
    }

    pub(super) fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// One of two ways to write `1,250` or `03/04/2025`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Habit {
    /// A decimal point, or the month first.
    American,
    /// A decimal comma, or the day first.
    European,
}

/// What the numbers, or the dates, that have one reading say about those that have two.
#[derive(Default)]
pub(super) struct Habits {
    seen: [bool; 2],
    proven: [bool; 2],
}

impl Habits {
    pub(super) fn note(&mut self, habit: Habit, is_proof: bool) {
        self.seen[habit as usize] = true;
        self.proven[habit as usize] |= is_proof;
    }

    /// Drops the readings that need a habit of which the text shows only the opposite.
    pub(super) fn settle(&self, readings: &mut Vec<Reading>) {
        let is_possible =
            |habit: Habit| self.seen[habit as usize] || !self.proven[1 - habit as usize];
        readings.retain(|reading| reading.habit.is_none_or(is_possible));
    }
}
