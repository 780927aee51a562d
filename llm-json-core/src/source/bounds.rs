//! Where a text may start and end without changing what the words beside it mean.

use super::notation::Fit;
use super::signs::DASHES;
use super::words::{Word, Words};

/// With a hyphen, each of these turns the next word into its opposite.
const NEGATING_PREFIXES: &[&str] =
    &["anti", "dis", "ex", "nicht", "niet", "no", "non", "not", "sans", "un", "не"];
const NEGATING_SUFFIXES: &[&str] = &["free", "frei", "fri", "less", "los", "vrij"];
/// These need no hyphen.
const NEGATING_CHARACTERS: &[&str] = &["不", "非", "无", "無", "未", "没", "沒", "勿"];
/// These negate only as the first syllable of a word.
const NEGATING_SYLLABLES: &[&str] = &["불", "부", "비", "미", "무"];
/// Each is a word of its own, which may negate the next or something else.
#[rustfmt::skip]
const NEGATING_WORDS: &[&str] = &[
    "not", "never", "cannot", "without", "neither", "nor", "nicht", "kein", "keine", "keinen", "ohne", "niet", "geen",
    "zonder", "pas", "sans", "sin", "senza", "na\u{303}o", "не", "нет", "без",
];
const NEGATING_ENDINGS: &[&str] = &["なし", "無し", "ない", "不可", "없", " 없"];
/// How far into a row its cells are sought.
const MAX_CELL_BYTES: usize = 256;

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
    for start in words.folded_starts(&(0..words.folded.len())) {
        bounds[start] = Bound::StartOrEnd;
    }
    bounds[words.folded.len()] = Bound::StartOrEnd;
    bounds
}

/// Whether a text from `first` to `last` has only a part of `1/2`. With more digits it is more often
/// a date, a count or two sizes.
pub(super) fn cuts_fraction(first: Word<'_>, last: Word<'_>) -> bool {
    first.previous().is_some_and(starts_fraction) || starts_fraction(last)
}

fn starts_fraction(above: Word<'_>) -> bool {
    let Some(below) = above.next_over(&["/", "⁄"]) else { return false };
    let (Some(numerator), Some(denominator)) = (above.value(1..=1), below.value(1..=1)) else {
        return false;
    };
    numerator < denominator && !below.gap_after().starts_with('/')
}

/// Whether a text from `first` to `last` leaves out what negates one of them.
pub(super) fn drops_negation(first: Word<'_>, last: Word<'_>) -> bool {
    follows_negation(first) || is_contraction(first) || last.next().is_some_and(negates_previous)
}

/// Whether a word beside the text from `first` to `last` may negate it: `not refundable`, `gluten free`.
pub(super) fn may_drop_negation(first: Word<'_>, last: Word<'_>) -> bool {
    let before = match word_before(first) {
        Some(filler) if filler.is_any_of(&["a", "an", "be", "been", "yet"]) => word_before(filler),
        before => before,
    };
    let is_small = |word: Word<'_>| word.as_written().starts_with(char::is_lowercase);
    let negates = |word: Word<'_>| {
        // `Invoice No AB12`, and the answer `No` that ends its line.
        let is_no = word.is_any_of(&["no"])
            && word.gap_after() == " "
            && (is_small(first) || word_before(word).is_none() && !is_code(first));
        is_no || word.is_any_of(NEGATING_WORDS) || is_contraction(word)
    };
    let rest = &last.text[last.end()..];
    !first.is_figure() && before.is_some_and(negates)
        || !last.is_figure() && last.next_among(&[" "], &["free", "frei"]).is_some()
        || !last.spelling().is_ascii()
            && NEGATING_ENDINGS.iter().any(|ending| rest.starts_with(ending))
}

fn word_before(word: Word<'_>) -> Option<Word<'_>> {
    if matches!(word.gap_before(), " " | "\n") { word.previous() } else { None }
}

fn is_code(word: Word<'_>) -> bool {
    word.next_digits(&["", "-", "/"]).is_some()
}

/// How well a text from `first` to `last` stands where its code goes on, as `INV-2024` does in
/// `INV-2024-001`. Figures alone may be the month of a date, or a phone number without its area.
pub(super) fn fit_in_code(first: Word<'_>, last: Word<'_>) -> Option<Fit> {
    let is_within = |word: Word<'_>| {
        let joint = word.gap_before();
        first.start() < last.start()
            && word.is_digits()
            && (is_hyphen(joint) || matches!(joint, "/" | "_"))
            && word.gap_after() == joint
    };
    let mut goes_on = false;
    if let Some(next) = last.next()
        && is_within(last)
    {
        if next.is_digits() && !first.is_digits() {
            return None;
        }
        // `COVID-19-related` has its code whole.
        goes_on = !next.as_written().starts_with(char::is_lowercase);
    }
    let starts_late = is_within(first) && first.previous().is_some();
    Some(Fit::sure_if(!goes_on && !starts_late))
}

/// Whether a text from `first` to `last` is the end of a row's last cell and the start of the next row.
pub(super) fn joins_rows(first: Word<'_>, last: Word<'_>) -> bool {
    let text = first.text;
    if !text[first.start()..last.end()].contains('\n') {
        return false;
    }
    let mut cell = None;
    for word in first.on_to(last) {
        if word.gap_before().contains('|') || word.gap_before().contains("\n\n") {
            if cell.is_some() {
                return false;
            }
            cell = Some(word);
        }
    }
    let Some(cell) = cell else { return false };
    let Some(above) = cell.previous() else { return false };
    cell.gap_before().contains('\n')
        && has_cells(text[..above.end()].bytes().rev())
        && has_cells(text[cell.start()..].bytes())
}

fn has_cells(row: impl Iterator<Item = u8>) -> bool {
    for byte in row.take(MAX_CELL_BYTES) {
        match byte {
            b'|' => return true,
            b'\n' => break,
            _ => {}
        }
    }
    false
}

fn follows_negation(word: Word<'_>) -> bool {
    let Some(previous) = word.previous() else { return false };
    match word.gap_before() {
        _ if word.is_figure() => false,
        // `南非` is South Africa.
        "" if previous.is_any_of(NEGATING_CHARACTERS) => {
            !word.text[..word.start()].ends_with("南非")
        }
        "" if NEGATING_SYLLABLES.contains(&previous.as_written()) => {
            !word.text[..previous.start()].ends_with(char::is_alphanumeric)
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
        && matches!(word.previous(), Some(previous) if previous.spelling().ends_with(b"n"))
}

fn is_hyphen(gap: &str) -> bool {
    matches!(gap.strip_prefix(DASHES), Some("" | "\n"))
}
