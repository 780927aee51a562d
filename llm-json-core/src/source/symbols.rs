//! The symbols between a text's words. One may be left out, as the `$` of `$9.00` is, but it may not
//! stand against another: `p < 0.05` is not `p > 0.05`. Nor may a minus sign be left out.

use super::signs::{DASHES, has_leading_point, is_currency, minus_of_figure};
use super::words::Word;
use std::iter::successors;
use unicode_normalization::UnicodeNormalization;

/// How many characters between two words are read.
const MAX_GAP_CHARS: usize = 64;

/// The gaps that have more than spaces, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Symbols(Vec<Gap>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Gap {
    /// How much folded text is before it.
    at: usize,
    /// Currencies and `%`, which the `=` of `total = 9.00` does not contradict.
    units: String,
    /// Signs, operators, comparisons and emoji.
    signs: String,
    has_dot: bool,
    /// The point of `.5`.
    starts_fraction: bool,
    starts_negative: bool,
    /// As in `(5)`, `5-` and `AB-5`, which agree with both `5` and `-5`.
    may_start_negative: bool,
}

impl Symbols {
    /// Those among and around the words from `first` on that make `len` bytes of folded text.
    pub(super) fn of(first: Word<'_>, len: usize) -> Self {
        let at = |word: Word<'_>| word.folded_start() - first.folded_start();
        let on_the_line = |c: &char| !matches!(c, '\n' | '\r');
        let mut lead: Vec<char> =
            first.gap_before().chars().rev().take(MAX_GAP_CHARS).take_while(on_the_line).collect();
        lead.reverse();
        // The full stop of the sentence before is not the point of `.5`.
        let has_dot = lead.last() == Some(&'.');
        let lead = Gap::of(0, lead.into_iter(), Some(first)).map(|gap| Gap { has_dot, ..gap });
        let mut gaps = Vec::from_iter(lead);
        let mut last = first;
        for word in successors(first.next(), |word| word.next()).take_while(|&word| at(word) < len)
        {
            gaps.extend(Gap::of(at(word), word.gap_before().chars(), Some(word)));
            last = word;
        }
        gaps.extend(Gap::of(len, last.gap_after().chars().take_while(on_the_line), None));
        Self(gaps)
    }

    /// Those of a value. One that is only `(5.00)` or `5.00-` is an amount, and so is negative.
    pub(super) fn of_value(first: Word<'_>, len: usize) -> Self {
        let mut symbols = Self::of(first, len);
        let figure = successors(Some(first), |word| word.next()).find(|word| word.is_digits());
        if figure.and_then(minus_of_figure).is_some_and(|(all, _)| all == (0..first.text.len()))
            && let Some(gap) = symbols.0.iter_mut().find(|gap| gap.may_start_negative)
        {
            gap.starts_negative = true;
        }
        symbols
    }

    /// How much folded text is before each figure that is negative.
    pub(super) fn negatives(&self) -> impl Iterator<Item = usize> {
        self.0.iter().filter(|gap| gap.starts_negative).map(|gap| gap.at)
    }

    /// Whether the same words mean something else with `other` between them.
    pub(super) fn contradict(&self, other: &Self) -> bool {
        self.any_against(other, Gap::contradicts) || other.any_against(self, Gap::contradicts)
    }

    /// Whether a figure is negative in only one of the two.
    pub(super) fn differ_in_sign(&self, other: &Self) -> bool {
        let differ = |a: &Gap, b: &Gap| a.starts_negative != b.starts_negative;
        self.any_against(other, differ) || other.any_against(self, differ)
    }

    fn any_against(&self, other: &Self, test: fn(&Gap, &Gap) -> bool) -> bool {
        let blank = Gap::default();
        self.0.iter().any(|gap| {
            let facing = other.0.binary_search_by_key(&gap.at, |gap| gap.at);
            test(gap, facing.map_or(&blank, |index| &other.0[index]))
        })
    }
}

impl Gap {
    fn of(
        at: usize,
        chars: impl Iterator<Item = char> + Clone,
        next: Option<Word<'_>>,
    ) -> Option<Self> {
        let chars = chars.take(MAX_GAP_CHARS);
        let figure = next.filter(|word| word.is_figure() && !word.overlaps_previous());
        let starts_fraction = figure.is_some_and(has_leading_point);
        let minus = figure.and_then(minus_of_figure).map(|(_, is_certain)| is_certain);
        if minus.is_none() && chars.clone().all(char::is_whitespace) {
            return None;
        }
        let mut text: String = chars.nfkc().map(usual_form).collect();
        for (typed, symbol) in [("<=", "≤"), (">=", "≥"), ("!=", "≠"), ("+/-", "±"), ("+-", "±")]
        {
            if text.contains(typed) {
                text = text.replace(typed, symbol);
            }
        }
        // `C#` has a sign, and `No #5` has none.
        let is_sharp = |index, c| c == '#' && index == 0 && at > 0;
        let signs = text.char_indices().filter(|&(index, c)| is_sign(c) || is_sharp(index, c));
        Some(Self {
            at,
            units: text.chars().filter(|&c| is_currency(c) || matches!(c, '%' | '‰')).collect(),
            signs: signs.map(|(_, c)| c).collect(),
            has_dot: text.contains('.'),
            starts_fraction,
            starts_negative: minus == Some(true),
            may_start_negative: minus.is_some(),
        })
    }

    fn contradicts(&self, other: &Self) -> bool {
        let clash = |a: &str, b: &str| !is_among(a, b) && !is_among(b, a);
        clash(&self.units, &other.units)
            || clash(&self.signs, &other.signs)
            || self.starts_fraction && !other.has_dot
            || self.starts_negative && !other.may_start_negative
    }
}

/// Whether `all` has each of `some`, in order.
fn is_among(some: &str, all: &str) -> bool {
    let mut all = all.chars();
    some.chars().all(|c| all.any(|other| other == c))
}

fn usual_form(c: char) -> char {
    match c {
        '≦' | '⩽' => '≤',
        '≧' | '⩾' => '≥',
        '~' | '∼' => '≈',
        '♯' => '#',
        _ if DASHES.contains(&c) => '-',
        _ => c,
    }
}

/// `*`, `|` and `^` are more often markup.
fn is_sign(c: char) -> bool {
    matches!(c, '+' | '-' | '<' | '=' | '>' | '±' | '×' | '÷' | '¬' | '\u{2190}'..='\u{22ff}' | '\u{2600}'..='\u{27bf}'
        | '\u{2a00}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}')
}
