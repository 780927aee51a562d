//! Numbers in words: `twenty-one`, `a hundred and five`, `三百五十`.

use super::fact::Number;
use super::notation::Fit;
use super::words::Word;

#[rustfmt::skip]
pub(super) const PARTS: &[&str] = &[
    "half", "third", "thirds", "quarter", "quarters", "fourth", "fourths", "fifth", "fifths", "sixth", "sixths",
    "seventh", "sevenths", "eighth", "eighths", "ninth", "ninths", "tenth", "tenths", "hundredth", "hundredths",
];
const ORDINALS: &[&str] =
    &["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"];

#[derive(Clone, Copy)]
enum Numeral {
    Count(u64),
    /// A power of ten that multiplies the count before it: `hundred`.
    Minor(u32),
    /// One that multiplies all since the last of its kind: `thousand`, `万`.
    Major(u32),
}

fn numeral(word: Word<'_>) -> Option<Numeral> {
    spelled(word.spelling())
}

fn spelled(spelling: &[u8]) -> Option<Numeral> {
    use Numeral::*;
    Some(match spelling {
        b"zero" => Count(0),
        b"one" => Count(1),
        b"two" => Count(2),
        b"three" => Count(3),
        b"four" => Count(4),
        b"five" => Count(5),
        b"six" => Count(6),
        b"seven" => Count(7),
        b"eight" => Count(8),
        b"nine" => Count(9),
        b"ten" => Count(10),
        b"eleven" => Count(11),
        b"twelve" => Count(12),
        b"thirteen" => Count(13),
        b"fourteen" => Count(14),
        b"fifteen" => Count(15),
        b"sixteen" => Count(16),
        b"seventeen" => Count(17),
        b"eighteen" => Count(18),
        b"nineteen" => Count(19),
        b"twenty" => Count(20),
        b"thirty" => Count(30),
        b"forty" => Count(40),
        b"fifty" => Count(50),
        b"sixty" => Count(60),
        b"seventy" => Count(70),
        b"eighty" => Count(80),
        b"ninety" => Count(90),
        b"hundred" => Minor(2),
        b"thousand" => Major(3),
        b"lakh" | b"lakhs" => Major(5),
        b"million" => Major(6),
        b"crore" | b"crores" => Major(7),
        b"billion" => Major(9),
        b"trillion" => Major(12),
        han @ [0xe3..=0xe9, _, _] => match str::from_utf8(han).ok()? {
            "零" | "〇" => Count(0),
            "一" => Count(1),
            "二" | "两" | "兩" => Count(2),
            "三" => Count(3),
            "四" => Count(4),
            "五" => Count(5),
            "六" => Count(6),
            "七" => Count(7),
            "八" => Count(8),
            "九" => Count(9),
            "十" => Minor(1),
            "百" => Minor(2),
            "千" => Minor(3),
            "万" | "萬" => Major(4),
            "亿" | "億" => Major(8),
            "兆" => Major(12),
            _ => return None,
        },
        _ => return None,
    })
}

pub(super) fn is_numeral(word: Word<'_>) -> bool {
    numeral(word).is_some()
}

/// Whether these small letters are a number.
pub(super) fn is_spelled(spelling: &[u8]) -> bool {
    spelled(spelling).is_some()
}

/// The power of ten that `word` names.
pub(super) fn scale(word: Word<'_>) -> Option<u32> {
    match (numeral(word), word.as_written()) {
        (Some(Numeral::Minor(power) | Numeral::Major(power)), _) => Some(power),
        // Each of these starts many other words, so Korean is read only after a figure.
        (_, "백") => Some(2),
        (_, "천") => Some(3),
        (_, "만") => Some(4),
        (_, "억") => Some(8),
        (_, "조") => Some(12),
        _ => None,
    }
}

/// The longest number in words that starts at `first`, and its last word.
pub(super) fn read(first: Word<'_>) -> Option<(u64, Word<'_>)> {
    let mut sum = Sum::EMPTY;
    sum.add(numeral(first)?)?;
    // `million` alone is no number, but `a million` and `十` are.
    if sum.count.is_none() && !first.is_any_of(&["十"]) && !first.follows(&["a"]) {
        return None;
    }
    let mut last = first;
    while let Some(mut next) = following(last) {
        if sum.count.is_none() && next.is_any_of(&["and", "零"]) {
            // In `between one hundred and two hundred` it joins two numbers.
            let lowest = sum.minor.min(sum.major);
            let Some(after) = following(next) else { break };
            if following(after).and_then(scale).is_some_and(|power| power >= lowest) {
                break;
            }
            next = after;
        }
        let Some(numeral) = numeral(next) else { break };
        if sum.add(numeral).is_none() {
            break;
        }
        last = next;
    }
    Some((sum.total(), last))
}

/// The number in figures and East Asian powers that starts at `first`, if it goes on after its first
/// power: `3万5000`, `1億2,000万`, `1억 2천만`.
pub(super) fn read_mixed(first: Word<'_>) -> Option<(Number, Word<'_>)> {
    let second = first.next()?;
    let power = if second.is_digits() { second.next()? } else { second };
    if power.spelling().is_ascii() {
        return None;
    }
    let mut sum = Sum::EMPTY;
    let mut parts = 0;
    let mut last = first;
    let mut next = Some(first);
    while let Some((numeral, end)) = next.and_then(mixed_part)
        && sum.add(numeral).is_some()
    {
        parts += 1;
        last = end;
        let is_korean = matches!(end.as_written(), "만" | "억" | "조");
        let goes_on = |count: &Word<'_>| {
            count.value(3..=4).is_some() || count.next_over(&[""]).and_then(scale).is_some()
        };
        next = end
            .next_over(&[""])
            .or(end.next_over(&[" "]).filter(|count| is_korean && goes_on(count)));
    }
    // `3万5` is 35,000 in speech, and `제5조10항` is an article's paragraph.
    let is_ordinal = first.text[..first.start()].ends_with(['제', '第']);
    if parts <= 2 || is_ordinal || matches!(sum.count, Some(..10)) {
        return None;
    }
    Some((Number::whole(sum.total()), last))
}

fn mixed_part(word: Word<'_>) -> Option<(Numeral, Word<'_>)> {
    let Some(count) = word.value(1..=4) else {
        let power = scale(word).filter(|_| !word.spelling().is_ascii())?;
        return Some((if power < 4 { Numeral::Minor(power) } else { Numeral::Major(power) }, word));
    };
    let (count, last) = match word.next_over(&[",", "，"]) {
        Some(rest) if count < 10 && rest.is_digits() => (count * 1000 + rest.value(3..=3)?, rest),
        _ => (count, word),
    };
    let goes_on = last.next_digits(&[".", ","]).is_some();
    (!goes_on).then_some((Numeral::Count(count.into()), last))
}

/// `value`, which ends at `last`, with the `and a half` or `and a half million` that follows it.
pub(super) fn and_a_half(value: u64, last: Word<'_>) -> Option<(Number, Word<'_>)> {
    let mut half = last;
    for expected in ["and", "a", "half"] {
        if !half.precedes(&[expected]) {
            return None;
        }
        half = following(half)?;
    }
    // In `a million and a half` it is half of the million.
    let tenths = value.checked_mul(10)?.checked_add(5 * 10_u64.pow(scale(last).unwrap_or(0)))?;
    let number = Number::whole(tenths).scaled(-1);
    if let Some(end) = following(half)
        && let Some(power) = scale(end)
    {
        return Some((number.scaled(power as i32), end));
    }
    Some((number, half))
}

/// `value`, which ends at `last`, with the `dozen` that follows it.
pub(super) fn dozens(value: u64, last: Word<'_>) -> Option<(Number, Word<'_>)> {
    if !last.precedes(&["dozen"]) {
        return None;
    }
    Some((Number::whole(value.checked_mul(12)?), following(last)?))
}

/// How well the words that end at `last` are `value`, and not the start of `two-thirds` or `twenty-first`.
pub(super) fn fit_as_count(value: u64, last: Word<'_>) -> Option<Fit> {
    let Some(next) = following(last) else { return Some(Fit::Sure) };
    let is_joined = !next.gap_before().trim().is_empty();
    let is_certain = if value >= 20 && value.is_multiple_of(10) && next.is_any_of(ORDINALS) {
        // `a thirty-second pause`
        is_joined && !next.is_any_of(&["second"])
    } else if next.is_any_of(PARTS)
        && (is_joined || (value == 1) != next.spelling().ends_with(b"s"))
    {
        // `three quarters of 2024` may be nine months.
        is_joined
            || next.next_phrase("of").and_then(Word::next).is_some_and(|word| !word.is_digits())
    } else {
        return Some(Fit::Sure);
    };
    (!is_certain).then_some(Fit::OneOfTwo)
}

/// What Chinese means by `value` if it ends as `三百五` does: 350, where Japanese means 305.
pub(super) fn as_spoken(value: u64, last: Word<'_>) -> Option<u64> {
    let Some(Numeral::Count(digit @ 1..10)) = numeral(last) else { return None };
    if value < 100 || last.spelling().is_ascii() {
        return None;
    }
    let power = scale(last.previous()?)?;
    let spoken = (value - digit).checked_add(digit * 10_u64.pow(power - 1))?;
    (spoken != value).then_some(spoken)
}

fn following(word: Word<'_>) -> Option<Word<'_>> {
    let next = word.next()?;
    let gap = next.gap_before();
    (gap != "\n\n" && matches!(gap.trim(), "" | "-" | "‐" | "‑")).then_some(next)
}

/// A number so far. Its powers must fall, which also keeps it within 64 bits.
struct Sum {
    done: u64,
    /// What the next major power will multiply, but for `count`.
    section: u64,
    count: Option<u64>,
    minor: u32,
    major: u32,
}

impl Sum {
    const EMPTY: Self = Self { done: 0, section: 0, count: None, minor: u32::MAX, major: u32::MAX };

    fn total(&self) -> u64 {
        self.done + self.section + self.count.unwrap_or(0)
    }

    fn add(&mut self, numeral: Numeral) -> Option<()> {
        match (numeral, self.count) {
            (Numeral::Count(count), None) => self.count = Some(count),
            (Numeral::Count(units @ 1..10), Some(tens @ 20..)) if tens % 10 == 0 => {
                self.count = Some(tens + units);
            }
            (Numeral::Minor(power), count) if power < self.minor => {
                self.section += count.unwrap_or(1) * 10_u64.pow(power);
                self.count = None;
                self.minor = power;
            }
            (Numeral::Major(power), count) if power < self.major => {
                let count = (self.section + count.unwrap_or(0)).max(1);
                let done = self.done + count * 10_u64.pow(power);
                *self = Self { done, major: power, ..Self::EMPTY };
            }
            _ => return None,
        }
        Some(())
    }
}
