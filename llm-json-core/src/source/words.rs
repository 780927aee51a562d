//! A plain text as its runs of letters and of digits, with case and Unicode form folded away.

use super::plain::is_raised;
use crate::base::text::{leading, run_end};
use std::ops::{Range, RangeInclusive};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{canonical_combining_class, is_combining_mark};

/// Follows each run of digits, so that `1.5` is not `15`.
const END_OF_DIGITS: u8 = b' ';

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Letters,
    Digits,
    /// Digits that are no number by themselves: of `²`, or of `½`.
    Small,
    /// One character of a script that has no spaces.
    Single,
}

#[derive(Clone, Copy)]
struct Run {
    /// Where it starts in the folded text.
    at: u32,
    start: u32,
    end: u32,
    kind: Kind,
}

#[derive(Default)]
pub(super) struct Words {
    /// The spellings of all words, with nothing between them.
    pub(super) folded: Vec<u8>,
    runs: Vec<Run>,
    /// The kind of the last run, while it may still grow.
    open: Option<Kind>,
}

impl Words {
    pub(super) fn of(text: &str) -> Self {
        let mut words = Self { folded: Vec::with_capacity(text.len()), ..Self::default() };
        let bytes = text.as_bytes();
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            at = match byte {
                b'a'..=b'z' | b'A'..=b'Z' => {
                    let small = run_end(bytes, at, u8::is_ascii_uppercase);
                    let end = run_end(bytes, small, u8::is_ascii_lowercase);
                    words.add_ascii(bytes, at..end, Kind::Letters);
                    // `SummaryEvent` has lost a space, and `McDonald` has not.
                    if end - small >= 3 && bytes.get(end).is_some_and(u8::is_ascii_uppercase) {
                        words.close();
                    }
                    end
                }
                b'0'..=b'9' => {
                    let end = run_end(bytes, at, u8::is_ascii_digit);
                    words.add_ascii(bytes, at..end, Kind::Digits);
                    end
                }
                0x80.. => words.add_cluster(text, at),
                _ => {
                    words.close();
                    at + 1
                }
            };
        }
        words.close();
        words
    }

    #[inline]
    fn add_ascii(&mut self, text: &[u8], place: Range<usize>, kind: Kind) {
        self.extend(kind, place.clone());
        // This bit makes a letter small, and a digit has it already.
        self.folded.extend(text[place].iter().map(|byte| byte | 0x20));
    }

    /// Adds the character at `from` with its accents, which may come in any order.
    fn add_cluster(&mut self, text: &str, from: usize) -> usize {
        let mut chars = text[from..].chars();
        let Some(first) = chars.next() else { return text.len() };
        let is_accent = |c: char| !c.is_ascii() && canonical_combining_class(c) != 0;
        let to = from + first.len_utf8() + leading(chars.as_str(), usize::MAX, is_accent).len();
        match first {
            '™' | '℠' => self.close(),
            _ => {
                // `10²` is not `102`, nor is `1½` `11⁄2`.
                let is_small = first.is_numeric() && digit(first).is_none();
                let digits = if is_small { Kind::Small } else { Kind::Digits };
                if is_small && !is_raised(first) {
                    self.close();
                }
                for c in text[from..to].nfkd() {
                    self.add_char(c, from..to, digits);
                }
            }
        }
        to
    }

    fn add_char(&mut self, c: char, place: Range<usize>, digits: Kind) {
        // The vowels and finals of Hangul belong to their syllable as accents do to a letter.
        if is_combining_mark(c) || matches!(c, '\u{1160}'..='\u{11ff}') {
            let (Some(Kind::Letters | Kind::Single), Some(run)) = (self.open, self.runs.last_mut())
            else {
                return;
            };
            run.end = place.end as u32;
            // `İ` is the capital of `i`.
            if !(c == '\u{307}' && self.folded.ends_with(b"i")) {
                self.push(c);
            }
        } else if let Some(digit) = digit(c) {
            self.extend(digits, place);
            self.folded.push(b'0' + digit);
        } else if is_unspaced(c) && c.is_alphanumeric() {
            self.close();
            self.extend(Kind::Single, place);
            self.push(c);
        } else if c.is_alphanumeric() && c != 'ʼ' {
            self.extend(Kind::Letters, place);
            // By way of capitals, so that `ß` is `ss` and `ς` is `σ`.
            for small in c.to_lowercase() {
                for capital in small.to_uppercase() {
                    for c in capital.to_lowercase() {
                        self.push(c);
                    }
                }
            }
        } else {
            self.close();
        }
    }

    fn push(&mut self, c: char) {
        self.folded.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
    }

    /// Makes the last run reach over `place`, or starts one there.
    #[inline]
    fn extend(&mut self, kind: Kind, place: Range<usize>) {
        let (start, end) = (place.start as u32, place.end as u32);
        match self.runs.last_mut() {
            Some(run) if self.open == Some(kind) => run.end = end,
            _ => {
                self.close();
                self.runs.push(Run { at: self.folded.len() as u32, start, end, kind });
                self.open = Some(kind);
            }
        }
    }

    #[inline]
    fn close(&mut self) {
        if matches!(self.open.take(), Some(Kind::Digits | Kind::Small)) {
            self.folded.push(END_OF_DIGITS);
        }
    }

    /// The first word of `text`, which these were made of.
    pub(super) fn first<'a>(&'a self, text: &'a str) -> Option<Word<'a>> {
        (!self.runs.is_empty()).then_some(Word { text, words: self, index: 0 })
    }

    /// The word of `text` that has the byte `at` of the folded text.
    pub(super) fn at<'a>(&'a self, text: &'a str, at: usize) -> Word<'a> {
        Word { text, words: self, index: self.starting_before(at + 1) - 1 }
    }

    /// How many words start before the byte `at` of the folded text.
    fn starting_before(&self, at: usize) -> usize {
        self.runs.partition_point(|run| (run.at as usize) < at)
    }

    /// Where the words start that do so in `range` of the folded text.
    pub(super) fn folded_starts(&self, range: &Range<usize>) -> impl Iterator<Item = usize> {
        let runs = &self.runs[self.starting_before(range.start)..self.starting_before(range.end)];
        runs.iter().map(|run| run.at as usize)
    }

    /// The folded text of the words that lie wholly in `range` of the text.
    pub(super) fn folded_within(&self, range: &Range<usize>) -> Range<usize> {
        let first = self.runs.partition_point(|run| (run.start as usize) < range.start);
        let after = self.runs.partition_point(|run| run.end as usize <= range.end);
        self.folded_start(first)..self.folded_start(after.max(first))
    }

    fn folded_start(&self, index: usize) -> usize {
        self.runs.get(index).map_or(self.folded.len(), |run| run.at as usize)
    }
}

/// One run, from which its neighbours can be reached.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    words: &'a Words,
    index: usize,
}

impl<'a> Word<'a> {
    fn run(self) -> Run {
        self.words.runs[self.index]
    }

    pub(super) fn next(self) -> Option<Self> {
        (self.index + 1 < self.words.runs.len()).then_some(Self { index: self.index + 1, ..self })
    }

    pub(super) fn previous(self) -> Option<Self> {
        Some(Self { index: self.index.checked_sub(1)?, ..self })
    }

    /// The words after it, up to and with `last`.
    pub(super) fn on_to(self, last: Self) -> impl ExactSizeIterator<Item = Self> {
        (self.index + 1..last.index + 1).map(move |index| Self { index, ..self })
    }

    /// The next word, if one of `gaps` is all that stands before it.
    #[inline]
    pub(super) fn next_over(self, gaps: &[&str]) -> Option<Self> {
        let next = self.next()?;
        gaps.contains(&next.gap_before()).then_some(next)
    }

    /// As [`next_over`](Self::next_over), if that is one of `spellings`.
    pub(super) fn next_among(self, gaps: &[&str], spellings: &[&str]) -> Option<Self> {
        let next = self.next_over(gaps)?;
        next.is_any_of(spellings).then_some(next)
    }

    /// As [`next_over`](Self::next_over), if that is digits.
    pub(super) fn next_digits(self, gaps: &[&str]) -> Option<Self> {
        let next = self.next_over(gaps)?;
        next.is_digits().then_some(next)
    }

    /// Whether the previous word is one of `spellings`.
    pub(super) fn follows(self, spellings: &[&str]) -> bool {
        matches!(self.previous(), Some(previous) if previous.is_any_of(spellings))
    }

    /// Whether the next word is one of `spellings`.
    pub(super) fn precedes(self, spellings: &[&str]) -> bool {
        matches!(self.next(), Some(next) if next.is_any_of(spellings))
    }

    /// The last word of `phrase`, which is in small letters, if that comes next.
    pub(super) fn next_phrase(self, phrase: &str) -> Option<Self> {
        phrase.split(' ').try_fold(self, |word, expected| {
            let next = word.next().filter(|next| next.spelling() == expected.as_bytes())?;
            matches!(next.gap_before(), "" | " " | "\n" | "'" | "’").then_some(next)
        })
    }

    pub(super) fn start(self) -> usize {
        self.run().start as usize
    }

    pub(super) fn end(self) -> usize {
        self.run().end as usize
    }

    pub(super) fn folded_start(self) -> usize {
        self.run().at as usize
    }

    pub(super) fn as_written(self) -> &'a str {
        &self.text[self.start()..self.end()]
    }

    /// In small letters or ASCII digits, with accents apart.
    #[inline]
    pub(super) fn spelling(self) -> &'a [u8] {
        let end = self.words.folded_start(self.index + 1) - usize::from(self.is_figure());
        &self.words.folded[self.folded_start()..end]
    }

    #[inline]
    pub(super) fn is_any_of(self, spellings: &[&str]) -> bool {
        let own = self.spelling();
        spellings.iter().any(|spelling| spelling.as_bytes() == own)
    }

    pub(super) fn is_digits(self) -> bool {
        self.run().kind == Kind::Digits
    }

    /// Whether it is digits of any size, as those of `³` and `½` are too.
    pub(super) fn is_figure(self) -> bool {
        matches!(self.run().kind, Kind::Digits | Kind::Small)
    }

    /// Its value, if it is a run of so many digits, which must be under ten.
    pub(super) fn value(self, digits: RangeInclusive<usize>) -> Option<u32> {
        self.value_as(Kind::Digits, digits)
    }

    /// Its value, if it is raised or half of a fraction.
    pub(super) fn small_value(self) -> Option<u32> {
        self.value_as(Kind::Small, 1..=3)
    }

    fn value_as(self, kind: Kind, digits: RangeInclusive<usize>) -> Option<u32> {
        if self.run().kind != kind || !digits.contains(&self.spelling().len()) {
            return None;
        }
        let mut value = 0;
        for digit in self.spelling() {
            value = value * 10 + u32::from(digit - b'0');
        }
        Some(value)
    }

    /// The spaces and punctuation since the previous word.
    #[inline]
    pub(super) fn gap_before(self) -> &'a str {
        // The words of one character, as of `½`, overlap.
        self.text.get(self.previous().map_or(0, Self::end)..self.start()).unwrap_or_default()
    }

    pub(super) fn gap_after(self) -> &'a str {
        self.next().map_or_else(|| &self.text[self.end()..], Self::gap_before)
    }

    /// Whether it starts within the character that the previous word ends with.
    pub(super) fn overlaps_previous(self) -> bool {
        matches!(self.previous(), Some(previous) if previous.end() > self.start())
    }
}

/// Thai, Lao, Tibetan, Burmese, Hangul (whose particles join their noun), Khmer, kana and Han.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{109f}' | '\u{1100}'..='\u{11ff}' | '\u{1780}'..='\u{17ff}' | '\u{3005}'..='\u{31ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}

/// The value of a decimal digit of any script in daily use.
fn digit(c: char) -> Option<u8> {
    const ZEROS: [u32; 27] = [
        0x30, 0x660, 0x6f0, 0x7c0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66,
        0xde6, 0xe50, 0xed0, 0xf20, 0x1040, 0x1090, 0x17e0, 0x1810, 0xff10, 0x1d7ce, 0x1d7d8,
        0x1d7e2, 0x1d7ec, 0x1d7f6,
    ];
    let zero = ZEROS[ZEROS.partition_point(|&zero| zero <= c as u32).checked_sub(1)?];
    let digit = c as u32 - zero;
    (digit < 10).then_some(digit as u8)
}
