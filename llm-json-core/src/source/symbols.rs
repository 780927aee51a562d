//! What stands between a text's words. A symbol may be left out, as the `$` of `$9.00` is, but it may
//! not stand against another, or change the meaning by being there or not.

use super::currency::{self, is_currency};
use super::notation::Fit;
use super::signs::{DASHES, Minus, end_of_figure, has_leading_point, minus_of_figure};
use super::words::{Word, is_unspaced};
use crate::base::text::{leading, trailing};
use foldhash::fast::FixedState;
use std::borrow::Cow;
use std::hash::{BuildHasher, Hash, Hasher};
use unicode_normalization::UnicodeNormalization;

/// How many characters between two words are read.
const MAX_GAP_CHARS: usize = 64;
const TYPED: [(&str, &str); 8] = [
    ("<=", "≤"),
    (">=", "≥"),
    ("!=", "≠"),
    ("+/-", "±"),
    ("+-", "±"),
    ("->", "→"),
    ("=>", "→"),
    ("''", "\""),
];
/// What two people may punctuate the same words with.
const PUNCTUATION: &str = ".,;:!?-—…_*|'\"`“”„«»()[]、。「」®";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Symbols {
    /// Before, between and after its words, in order.
    gaps: Vec<Gap>,
    /// Of a value's gaps, which are large and would else be hashed at each look-up.
    digest: u64,
}

impl Hash for Symbols {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.digest);
    }
}

/// The default is what stands between two letters of a word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Gap {
    /// How much folded text is before it.
    at: usize,
    is_bound: bool,
    /// Whether it is only white space, between letters.
    is_space: bool,
    /// Whether it is the one in `not able`.
    follows_negation: bool,
    ends_clause: bool,
    /// Its last bracket.
    bracket: Option<char>,
    /// All but the punctuation of a sentence.
    symbols: String,
    /// Currencies, `%` and the like, which the `=` of `total = 9.00` does not contradict.
    units: String,
    /// Signs, operators, comparisons and emoji.
    signs: String,
    /// Those of them that make another value: the `<` of `<5`, the `+` of `A+`.
    qualifiers: String,
    joint: Option<Joint>,
    /// That of the figure after it, on either side.
    currency: Option<char>,
    has_dot: bool,
    /// The point of `.5`.
    starts_fraction: bool,
    starts_negative: bool,
    /// As in `(5)`, `5-` and `AB-5`, which agree with both `5` and `-5`.
    may_start_negative: bool,
}

/// What stands between two runs of digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Joint {
    /// One of `.,-/:`, or a space, or `;` for any pause.
    mark: char,
    /// Whether a like one comes before or after it, as in a date or a phone number.
    is_repeated: bool,
    may_group_thousands: bool,
}

impl Symbols {
    /// Those among and around the words from `first` to `last`.
    pub(super) fn of(first: Word<'_>, last: Word<'_>) -> Self {
        let at = |word: Word<'_>| word.folded_start() - first.folded_start();
        let is_in_cell = |c: char| !matches!(c, '\n' | '|');
        let lead = trailing(first.gap_before(), MAX_GAP_CHARS, is_in_cell);
        // The full stop of the sentence before is not the point of `.5`.
        let opening = Gap { has_dot: lead.ends_with('.'), ..Gap::of(0, None, lead, Some(first)) };
        let mut gaps = Vec::with_capacity(first.on_to(last).len() + 2);
        gaps.push(opening);
        for word in first.on_to(last) {
            let mut gap = Gap::of(at(word), word.previous(), word.gap_before(), Some(word));
            if let Some(joint) = &mut gap.joint
                && let Some(Gap { joint: Some(previous), .. }) = gaps.last_mut()
                && joint.mark == previous.mark
            {
                joint.is_repeated = true;
                previous.is_repeated = true;
            }
            gaps.push(gap);
        }
        let tail = leading(last.gap_after(), MAX_GAP_CHARS, is_in_cell);
        gaps.push(Gap::of(usize::MAX, Some(last), tail, None));
        Self { gaps, digest: 0 }
    }

    /// Those of a value. One that is only `(5.00)` or `5.00-` is an amount, and so is negative.
    pub(super) fn of_value(first: Word<'_>, last: Word<'_>) -> Self {
        let mut symbols = Self::of(first, last);
        let mut figure = first;
        while !figure.is_digits()
            && let Some(next) = figure.next()
        {
            figure = next;
        }
        if figure.is_digits()
            && let Some((all, _)) = minus_of_figure(figure)
            && all == (0..first.text.len())
            && let Some(gap) = symbols.gaps.iter_mut().find(|gap| gap.may_start_negative)
        {
            gap.starts_negative = true;
        }
        Self { digest: FixedState::default().hash_one(&symbols.gaps), ..symbols }
    }

    /// How much folded text is before each figure that is negative.
    pub(super) fn negatives(&self) -> impl Iterator<Item = usize> {
        self.gaps.iter().filter(|gap| gap.starts_negative).map(|gap| gap.at)
    }

    pub(super) fn leaves_bracket_open(&self) -> bool {
        matches!(self.gaps.iter().rev().find_map(|gap| gap.bracket), Some('(' | '['))
    }

    /// How well a value with these stands where the same words have those of `source`.
    pub(super) fn fit(&self, source: &Self) -> Option<Fit> {
        let is_false = |own: &Gap, other: &Gap| {
            own.contradicts(other) || other.contradicts(own) || own.qualifies(other)
        };
        let is_unsure = |own: &Gap, other: &Gap| {
            other.qualifies(own) || own.may_differ(other) || other.may_differ(own)
        };
        if self.any_against(source, is_false) {
            return None;
        }
        Some(Fit::sure_if(!self.any_against(source, is_unsure)))
    }

    /// Whether two answers with the same words have the same symbols too.
    pub(super) fn are_like(&self, other: &Self) -> bool {
        !self.any_against(other, |a, b| {
            a.meaning() != b.meaning() || a.contradicts(b) || b.contradicts(a)
        })
    }

    /// Whether `test` holds for a gap of either, and what the other has in its place.
    fn any_against(&self, other: &Self, test: impl Fn(&Gap, &Gap) -> bool) -> bool {
        let in_word = Gap::default();
        let (mut own, mut others) = (self.gaps.iter().peekable(), other.gaps.iter().peekable());
        while let (Some(a), Some(b)) = (own.peek(), others.peek()) {
            let at = a.at.min(b.at);
            let (a, b) = (own.next_if(|gap| gap.at == at), others.next_if(|gap| gap.at == at));
            if test(a.unwrap_or(&in_word), b.unwrap_or(&in_word)) {
                return true;
            }
        }
        false
    }
}

impl Gap {
    /// The gap `text`, between words that are `None` if they are outside the value.
    fn of(at: usize, before: Option<Word<'_>>, text: &str, after: Option<Word<'_>>) -> Self {
        let mut gap = Self { at, is_bound: true, ..Self::default() };
        let is_blank = matches!(text, "" | " " | "\t" | "\n" | "\n\n" | "\u{a0}");
        let mut usual = Cow::default();
        if !is_blank {
            usual = in_usual_form(text);
            gap.add_marks(&usual, before);
        }
        if let Some(figure) = after
            && figure.is_figure()
            && !figure.overlaps_previous()
        {
            gap.add_figure(figure, &usual);
        }
        let (Some(before), Some(after)) = (before, after) else { return gap };
        if before.is_digits() && after.is_digits() {
            gap.joint = Some(Joint::of(&usual, after));
            gap.symbols.retain(|c| !"./".contains(c));
        } else if before.is_digits() {
            let unit = after.as_written();
            if let Some(letter) = milli_or_mega(unit).or(bits_or_bytes(unit)) {
                gap.units.push(letter);
            }
        } else if !before.is_figure() && !after.is_figure() {
            let letters = after.as_written();
            gap.is_space = is_blank && !text.is_empty() && !letters.starts_with(is_unspaced);
            gap.follows_negation = before.is_any_of(&["no", "not"])
                && !text.is_empty()
                && letters.len() > 2
                && letters.ends_with(char::is_lowercase);
        }
        gap
    }

    fn add_marks(&mut self, text: &str, before: Option<Word<'_>>) {
        for c in text.chars() {
            // The dots of `../a` are no full stops.
            if !c.is_whitespace() && !PUNCTUATION.contains(c) || c == '.' && text.contains("./") {
                self.symbols.push(c);
            }
            match c {
                '(' | ')' | '[' | ']' => self.bracket = Some(c),
                _ if is_currency(c) || matches!(c, '%' | '‰') => self.units.push(c),
                _ if is_sign(c) => self.signs.push(c),
                _ => {}
            }
        }
        self.has_dot = text.contains('.');
        self.ends_clause = text.contains(['.', ',', ';', '!', '?']);
        let Some(word) = before else { return };
        // Feet and inches.
        if let Some(prime @ ('\'' | '"')) = text.chars().next()
            && word.is_figure()
        {
            self.units.push(prime);
        }
        // `C#` and `O-` have a sign, and `No #5`, `pre- and` and `X-Men` have none.
        let is_short =
            word.spelling().len() <= 3 && word.as_written().starts_with(char::is_uppercase);
        let is_trailing = |c: char| c == '+' || is_short && matches!(c, '-' | '#');
        if word.next().is_none()
            || word.gap_after().chars().nth(1).is_some()
            || word.gap_after() == "|"
        {
            self.qualifiers.push_str(leading(text, usize::MAX, is_trailing));
        }
        if text.starts_with('#') {
            self.signs.insert(0, '#');
        }
    }

    fn add_figure(&mut self, figure: Word<'_>, text: &str) {
        let minus = minus_of_figure(figure).map(|(_, minus)| minus);
        self.starts_negative = minus == Some(Minus::Certain);
        self.may_start_negative = minus.is_some();
        self.starts_fraction = has_leading_point(figure);
        self.currency = currency::beside(figure, end_of_figure(figure));
        // A line that starts with `> ` is a quotation.
        if self.at > 0 || text != "> " {
            for c in text.chars() {
                if "<>≤≥≠".contains(c) {
                    self.qualifiers.push(c);
                }
            }
        }
    }

    fn contradicts(&self, other: &Self) -> bool {
        let clash = |a: &str, b: &str| !a.is_empty() && !is_among(a, b) && !is_among(b, a);
        clash(&self.units, &other.units)
            || clash(&self.signs, &other.signs)
            || matches!((self.currency, other.currency), (Some(a), Some(b)) if a != b)
            || matches!((self.joint, other.joint), (Some(a), Some(b)) if !a.agrees_with(b))
            || self.starts_fraction && !other.has_dot
            || self.starts_negative && !other.may_start_negative
            || self.follows_negation && (!other.is_bound || self.ends_clause != other.ends_clause)
    }

    /// Whether it has a qualifier that `other` lacks.
    fn qualifies(&self, other: &Self) -> bool {
        !is_among(&self.qualifiers, &other.signs)
    }

    /// `a typical` may not be `atypical`, nor `1,250` be `1.250`.
    fn may_differ(&self, other: &Self) -> bool {
        let swaps_mark = match (self.joint, other.joint) {
            (Some(a), Some(b)) => {
                (a.mark, b.mark) == ('.', ',') && a.may_group_thousands && !a.is_repeated
            }
            _ => false,
        };
        self.is_space && !other.is_bound || swaps_mark
    }

    fn meaning(&self) -> impl PartialEq + '_ {
        let mark = self.joint.map(|joint| joint.mark).filter(|mark| !matches!(mark, ' ' | ';'));
        let primes = self.units.matches(['\'', '"']).next();
        (&self.symbols, &self.qualifiers, primes, mark, self.starts_negative)
    }
}

impl Joint {
    fn of(text: &str, after: Word<'_>) -> Self {
        let digits = after.spelling().len();
        let mark = match (text, text.trim()) {
            ("." | "·" | "٫", _) => '.',
            (",", _) if digits <= 3 => ',',
            (_, "-" | "—" | "≈") => '-',
            (_, "/" | "⁄") => '/',
            (_, ":") => ':',
            _ if text.contains(['.', ',', ';', '|']) => ';',
            _ => ' ',
        };
        Self { mark, is_repeated: false, may_group_thousands: digits == 3 }
    }

    fn agrees_with(self, other: Self) -> bool {
        let marks = (self.mark.min(other.mark), self.mark.max(other.mark));
        let are_in_series =
            self.is_repeated && other.is_repeated && self.mark != ':' && other.mark != ':';
        marks.0 == marks.1
            || are_in_series
            || matches!(marks, (' ', ',' | '-' | ';') | (',', '.' | ';'))
    }
}

/// The first letter of `mW` or `MW`, whose case makes a billionfold difference.
fn milli_or_mega(unit: &str) -> Option<char> {
    let base = unit.strip_prefix(['m', 'M'])?;
    if ["W", "Wh", "V", "J", "Hz", "Pa", "Ω"].contains(&base) { unit.chars().next() } else { None }
}

/// The `b` of `Mb` or the `B` of `MB`. Whoever writes `mb` has not said which.
fn bits_or_bytes(unit: &str) -> Option<char> {
    let base = unit.strip_prefix(['K', 'M', 'G', 'T'])?;
    let base = base.strip_prefix('i').unwrap_or(base);
    match base {
        "b" | "bps" => Some('b'),
        "B" | "Bps" => Some('B'),
        _ => None,
    }
}

/// Whether `all` has each of `some`, in order.
fn is_among(some: &str, all: &str) -> bool {
    let mut all = all.chars();
    some.chars().all(|c| all.any(|other| other == c))
}

fn in_usual_form(gap: &str) -> Cow<'_, str> {
    let is_usual = |byte| {
        matches!(byte, b' ' | b'\n' | b'\t' | b'.' | b',' | b':' | b'|' | b'$' | b'(' | b')')
    };
    if gap.len() <= MAX_GAP_CHARS && gap.bytes().all(is_usual) {
        return gap.into();
    }
    let usual = |c: char| match c {
        '≦' | '⩽' => '≤',
        '≧' | '⩾' => '≥',
        '~' | '∼' | '〜' => '≈',
        '♯' => '#',
        '′' | '’' | '‘' => '\'',
        '”' => '"',
        _ if DASHES.contains(&c) => '-',
        _ => c,
    };
    let mut start = String::new();
    for c in gap.chars().take(MAX_GAP_CHARS) {
        if !matches!(c, '™' | '℠') {
            start.push(c);
        }
    }
    let mut text = String::new();
    for c in start.as_str().nfkc() {
        text.push(usual(c));
    }
    for (typed, symbol) in TYPED {
        if text.contains(typed) {
            text = text.replace(typed, symbol);
        }
    }
    text.into()
}

/// `*`, `|` and `^` are more often markup.
fn is_sign(c: char) -> bool {
    matches!(c, '+' | '-' | '<' | '=' | '>' | '±' | '×' | '÷' | '¬' | '\u{2190}'..='\u{22ff}' | '\u{2600}'..='\u{27bf}'
        | '\u{2a00}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}')
}
