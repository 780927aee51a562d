//! Which of two readings is meant: by what the caller says, or by the source's other figures.

use crate::base::outcome::named_enum;

named_enum! {
    /// How a source writes its dates or its decimals, for
    /// [`Source::with_notation`](super::Source::with_notation).
    #[non_exhaustive]
    Notation {
        /// `05/06/2024` is 5 June.
        DayFirst = "day_first",
        /// `05/06/2024` is May 6.
        MonthFirst = "month_first",
        /// `1.250` is 1.25, and `1,250` is 1250.
        DecimalPoint = "decimal_point",
        /// `1,250` is 1.25, and `1.250` is 1250.
        DecimalComma = "decimal_comma",
    }
}

impl Notation {
    pub(super) fn opposite(self) -> Self {
        match self {
            Self::DayFirst => Self::MonthFirst,
            Self::MonthFirst => Self::DayFirst,
            Self::DecimalPoint => Self::DecimalComma,
            Self::DecimalComma => Self::DecimalPoint,
        }
    }
}

/// How well a value stands in one place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    #[default]
    Sure,
    /// The place may as well mean something else.
    OneOfTwo,
}

impl Fit {
    pub(super) fn sure_if(is_sure: bool) -> Self {
        if is_sure { Self::Sure } else { Self::OneOfTwo }
    }
}

/// What a reading rests on.
#[derive(Clone, Copy, Default)]
pub(super) struct Basis {
    /// How the source must write, for this to be meant.
    pub(super) needs: Option<Notation>,
    /// What the place itself suggests, as the dots of `05.06.2024` do.
    pub(super) hint: Option<Notation>,
    /// The best that it can be, whatever the notation.
    pub(super) fit: Fit,
}

impl Basis {
    pub(super) fn at_best(self, fit: Fit) -> Self {
        Self { fit: self.fit.max(fit), ..self }
    }
}

/// How strongly a source shows a notation.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shown {
    #[default]
    Not,
    /// By a figure that may be something else, as `2.1` may be a section.
    Weakly,
    /// By a figure with one reading.
    Clearly,
    /// By a format, such as `DD/MM/YYYY`.
    InWords,
}

/// What a source shows of each notation.
#[derive(Default)]
pub(super) struct Habits([Shown; 4]);

impl Habits {
    pub(super) fn note(&mut self, notation: Notation, shown: Shown) {
        self.0[notation as usize] = shown.max(self.0[notation as usize]);
    }

    /// How well a reading fits, unless it is ruled out. The caller has `stated` some notations.
    pub(super) fn judge(&self, basis: Basis, stated: &[Notation]) -> Option<Fit> {
        let Some(own) = basis.needs else { return Some(basis.fit) };
        if stated.contains(&own) || stated.contains(&own.opposite()) {
            return stated.contains(&own).then_some(basis.fit);
        }
        let shown = |notation: Notation| match self.0[notation as usize] {
            Shown::InWords => Shown::InWords,
            _ if basis.hint == Some(notation) => Shown::Clearly,
            Shown::Weakly if basis.hint.is_some() => Shown::Not,
            shown => shown,
        };
        match (shown(own), shown(own.opposite())) {
            (own, other) if own > other && own >= Shown::Clearly => Some(basis.fit),
            (Shown::Not, Shown::Clearly) => None,
            (own, Shown::InWords) if own < Shown::InWords => None,
            _ => Some(Fit::OneOfTwo),
        }
    }
}
