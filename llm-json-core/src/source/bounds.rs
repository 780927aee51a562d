//! Where a text may start and end without changing what the words beside it mean.

use super::signs::DASHES;
use super::words::{Word, Words};

/// With a hyphen, each of these turns the next word into its opposite.
const NEGATING_PREFIXES: &[&str] =
    &["anti", "dis", "ex", "nicht", "niet", "no", "non", "not", "sans", "un", "не"];
const NEGATING_SUFFIXES: &[&str] = &["free", "frei", "fri", "less", "los", "vrij"];
/// These need no hyphen.
const NEGATING_CHARACTERS: &[&str] = &["不", "非", "无", "無", "未", "没", "沒", "勿"];

/// What a match may do between two bytes of folded text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bound {
    Nothing,
    /// As before the `million` of `4.2 million`.
    Start,
    StartOrEnd,
    /// The same, but by another reading this is within a number, as in `85k`.
    InDoubt,
    /// At the point of `0.05`, which whoever quoted the sentence may have taken for its full stop.
    DecimalPoint,
}

impl Bound {
    pub(super) fn may_start(self) -> bool {
        matches!(self, Self::Start | Self::StartOrEnd | Self::InDoubt)
    }

    pub(super) fn may_end(self) -> bool {
        matches!(self, Self::StartOrEnd | Self::InDoubt | Self::DecimalPoint)
    }
}

/// One for each offset of the folded text, before its numbers are read.
pub(super) fn between(words: &Words) -> Vec<Bound> {
    let mut bounds = vec![Bound::Nothing; words.folded.len() + 1];
    for start in words.folded_starts() {
        bounds[start] = Bound::StartOrEnd;
    }
    bounds[words.folded.len()] = Bound::StartOrEnd;
    bounds
}

/// Whether a text from `first` to `last` has only a part of `1/2`. With more digits it is more often
/// a date, a count or two sizes.
pub(super) fn cuts_fraction(first: Word<'_>, last: Word<'_>) -> bool {
    let starts_one = |above: Word<'_>| {
        let below =
            above.next_over(&["/", "⁄"]).filter(|below| !below.gap_after().starts_with('/'));
        let parts = above.value(1..=1).zip(below.and_then(|below| below.value(1..=1)));
        parts.is_some_and(|(above, below)| above < below)
    };
    first.previous().is_some_and(starts_one) || starts_one(last)
}

/// Whether a text from `first` to `last` leaves out what negates one of them.
pub(super) fn drops_negation(first: Word<'_>, last: Word<'_>) -> bool {
    follows_negation(first) || is_contraction(first) || last.next().is_some_and(negates_previous)
}

fn follows_negation(word: Word<'_>) -> bool {
    let Some(previous) = word.previous().filter(|_| !word.is_figure()) else { return false };
    match word.gap_before() {
        // `南非` is South Africa.
        "" if previous.is_any_of(NEGATING_CHARACTERS) => {
            !word.text[..word.start()].ends_with("南非")
        }
        "" | " " | "\t" | "\n" | " - " | "- " => previous.is_any_of(&["non"]),
        gap => is_hyphen(gap) && previous.is_any_of(NEGATING_PREFIXES),
    }
}

fn negates_previous(word: Word<'_>) -> bool {
    is_contraction(word) || word.is_any_of(NEGATING_SUFFIXES) && is_hyphen(word.gap_before())
}

/// Whether it is the `t` of `can't`.
fn is_contraction(word: Word<'_>) -> bool {
    word.spelling() == b"t"
        && matches!(word.gap_before(), "'" | "’" | "ʼ")
        && word.previous().is_some_and(|previous| previous.spelling().ends_with(b"n"))
}

fn is_hyphen(gap: &str) -> bool {
    matches!(gap.strip_prefix(DASHES), Some("" | "\n"))
}
