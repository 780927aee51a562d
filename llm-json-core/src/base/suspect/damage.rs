//! What goes wrong as a string is generated: leaked tokens, broken characters, a lost end, a loop.

use super::strings::Sign;
use super::tables::{PAIRS, TOKENS};
use crate::base::text::{floor_boundary, is_unspaced};

/// So many of one thing in a row are a model that is stuck.
pub(crate) const REPEATS: usize = 16;
const MIN_LOOP_BYTES: usize = 40;
const MAX_UNIT_BYTES: usize = 160;
/// A string that has missed its end shows that within so many bytes of where it stops. A file's
/// content may have anything further up.
const END_BYTES: usize = 512;
/// Each joint that is looked into costs a pass over the text.
const MAX_JOINTS: usize = 8;
const BLOCK: usize = 16;

/// `false` for nearly every string that has no [`sign`].
#[inline(always)]
pub(super) fn may_be_in(bytes: &[u8]) -> bool {
    if bytes.len() < MIN_LOOP_BYTES {
        return any_byte(bytes, is_rare) && may_have_marks(bytes);
    }
    may_be_in_long(bytes)
}

/// Line breaks are usual here, and quotes and brackets count only near the end.
#[inline(never)]
fn may_be_in_long(bytes: &[u8]) -> bool {
    let (start, end) = bytes.split_at(bytes.len().saturating_sub(END_BYTES));
    let has_rare = matches!(bytes, [b'<' | b'[', ..])
        || any_in_long(end, |byte| is_rare(byte) & (byte.wrapping_sub(b'\t') > 4))
        || any_in_long(start, |byte| is_stray(byte) | (byte == b'\\') | (byte == 0xEF));
    has_rare && may_have_marks(bytes) || looping_end(bytes).is_some()
}

/// As [`any_byte`], with one branch for every four blocks.
#[inline(always)]
fn any_in_long(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    let any = |run: &[u8; 4 * BLOCK]| {
        run.iter().fold(0, |found, &byte| found | u8::from(test(byte))) != 0
    };
    match bytes.last_chunk() {
        Some(last) => any(last) || bytes.as_chunks().0.iter().any(any),
        None => any_byte(bytes, &test),
    }
}

/// It has no branches within a block, so that it compiles to a few vector instructions.
#[inline(always)]
fn any_byte(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    let any = |block: &[u8]| block.iter().fold(false, |found, &byte| found | test(byte));
    let Some(last) = bytes.last_chunk::<BLOCK>() else {
        let mut padded = [b'a'; BLOCK];
        match (bytes.first_chunk::<4>(), bytes.last_chunk::<4>()) {
            (Some(first), Some(last)) => {
                // Four pieces that may overlap cover it, with no loop over its length.
                let middle = if bytes.len() < 8 { 0 } else { 4 };
                padded[..4].copy_from_slice(first);
                padded[4..8].copy_from_slice(&bytes[middle..][..4]);
                padded[8..12].copy_from_slice(&bytes[bytes.len() - 4 - middle..][..4]);
                padded[12..].copy_from_slice(last);
            }
            _ => return any(bytes),
        }
        return any(&padded);
    };
    any(last) || bytes.as_chunks::<BLOCK>().0.iter().any(|block| any(block))
}

/// Whether `byte` is a control character, not ASCII, or one of ``"'<\]}``.
#[inline(always)]
fn is_rare(byte: u8) -> bool {
    let is_quote = (byte == b'"') | (byte == b'\'');
    (byte.cast_signed() < 0x20)
        | is_quote
        | (byte == b'<')
        | (byte == b'\\')
        | (byte | 0x20 == b'}')
}

/// Whether `byte` is a control character that text has no use for.
#[inline(always)]
fn is_stray(byte: u8) -> bool {
    (byte < b'\t') | (byte.wrapping_sub(0x0E) < 0x12)
}

#[inline(never)]
fn may_have_marks(bytes: &[u8]) -> bool {
    // These are the last bytes of the quotes, and the first of the punctuation that may follow.
    let starts_mark = |before: u8, a: u8, b: u8| {
        // Many letters end in the same byte as a curly quote does, but not in the same two.
        let is_curly = (before == 0x80) & ((a | 1 == 0x99) | (a | 1 == 0x9D) | (a | 2 == 0x8F));
        let is_closer = (a == b'"') | (a == b'\'') | (a | 0x20 == b'}') | is_curly;
        let is_joint = (b == b',') | (b == b':') | (b | 0x20 == b'}') | (b == 0xEF) | (b == 0xE3);
        let is_space_token = (a == 0xC4) & (b == 0xA0) | (before == 0xE2) & (a == 0x96);
        is_closer & is_joint | is_space_token | (a == b'<') | (before == 0xE2) & (a == 0x97)
    };
    let end = &bytes[bytes.len().saturating_sub(END_BYTES)..];
    let has_mark = match end {
        [a, b, rest @ ..] => {
            let triples = end.iter().zip(&end[1..]).zip(rest);
            triples
                .fold(starts_mark(0, *a, *b), |found, ((&x, &y), &z)| found | starts_mark(x, y, z))
        }
        _ => false,
    };
    has_mark
        || matches!(bytes, [b'<' | b'[', ..] | [.., b']' | b'}'])
        || any_byte(bytes, |byte| is_stray(byte) | (byte == b'\\'))
        || memchr::memchr_iter(0xEF, bytes).any(|at| bytes[at..].starts_with("\u{fffd}".as_bytes()))
}

pub(super) fn sign(text: &str) -> Option<Sign> {
    if has_token(text.trim()) || is_mangled(text) {
        Some(Sign::Garbled)
    } else if runs_on(text) {
        Some(Sign::RunOn)
    } else {
        is_looping(text).then_some(Sign::Loop)
    }
}

/// Where the part of `text` starts that may show a missed end.
fn near_end(text: &str) -> usize {
    floor_boundary(text, text.len().saturating_sub(END_BYTES))
}

/// Whether a special token starts or ends `text`, or is stuck to a word near its end.
fn has_token(text: &str) -> bool {
    if token_len(text, 0).is_some() {
        return true;
    }
    let from = near_end(text);
    for (offset, c) in text[from..].char_indices() {
        let at = from + offset;
        if matches!(c, '<' | '[' | '◁')
            && let Some(len) = token_len(text, at)
        {
            let (before, after) = (&text[..at], &text[at + len..]);
            let follows_word =
                before.ends_with(char::is_alphanumeric) || before.ends_with(['.', '!', '?', '。']);
            if after.is_empty() || follows_word && !after.starts_with('`') {
                return true;
            }
        }
    }
    false
}

/// The length of the token at `at`, unless it is half of a pair that `text` may well have.
fn token_len(text: &str, at: usize) -> Option<usize> {
    let rest = &text[at..];
    for &(opener, closer, is_markup) in PAIRS {
        let is_paired = || {
            text.ends_with(closer) && text.lines().any(|line| line.starts_with(opener))
                || is_markup && text.contains(opener) && text.contains(closer)
        };
        for mark in [opener, closer] {
            if rest.starts_with(mark) {
                return (!is_paired()).then_some(mark.len());
            }
        }
    }
    if let Some(token) = TOKENS.iter().find(|token| rest.starts_with(**token)) {
        return Some(token.len());
    }
    let (inner, _) = rest[..floor_boundary(rest, 64)].strip_prefix('<')?.split_once('>')?;
    let name = inner.trim_matches(['|', '｜']);
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "_▁/".contains(c));
    (is_name && (1..inner.len()).contains(&name.len())).then_some(inner.len() + 2)
}

/// Whether a word of `text` has a character that was lost, left as an escape, or left as a token.
fn is_mangled(text: &str) -> bool {
    let is_one_word = !text.contains(' ');
    for (at, c) in text.char_indices() {
        let is_damaged = match c {
            // A terminal's colours start with an escape, and records may be separated by controls.
            '\u{1b}' if text[at + 1..].starts_with(['[', ']', '(']) => false,
            '\u{1c}'..='\u{1f}' => false,
            '\0'..' ' => is_stray(c as u8) && touches_letter(text, at, 1),
            '\u{fffd}' => touches_letter(text, at, c.len_utf8()),
            // These are tokens for a space.
            'Ġ' | '▁' => is_one_word && text[..at].ends_with(char::is_lowercase),
            _ => false,
        };
        if is_damaged {
            return true;
        }
    }
    // A program has escapes of its own, in its quotes.
    let may_be_program = text.contains(['"', '{', '=']) || text.contains("'\\");
    !may_be_program && has_code(text, "\\u", 4, "") || has_code(text, "<0x", 2, ">")
}

fn touches_letter(text: &str, at: usize, len: usize) -> bool {
    text[..at].ends_with(char::is_alphabetic) || text[at + len..].starts_with(char::is_alphabetic)
}

/// Whether so many hexadecimal `digits` stand between `opener` and `closer`, beside a letter or
/// before another such code.
fn has_code(text: &str, opener: &str, digits: usize, closer: &str) -> bool {
    for (at, _) in text.match_indices(opener) {
        if let Some((code, rest)) = text[at + opener.len()..].split_at_checked(digits)
            && code.as_bytes().iter().all(u8::is_ascii_hexdigit)
            && let Some(rest) = rest.strip_prefix(closer)
            && (touches_letter(text, at, text.len() - rest.len() - at) || rest.starts_with(opener))
        {
            return true;
        }
    }
    false
}

/// Whether a quote or bracket that was never opened is followed by JSON's punctuation.
fn runs_on(text: &str) -> bool {
    let from = near_end(text);
    let mut joints = 0;
    for (offset, c) in text[from..].char_indices() {
        let quote = kind_of_quote(c);
        if quote.is_none() && !matches!(c, '}' | ']') {
            continue;
        }
        let (before, rest) = text.split_at(from + offset);
        if !is_joint(before, &rest[c.len_utf8()..]) {
            continue;
        }
        let is_unopened = match quote {
            Some(kind) => !is_in_quotes(before.rsplit('\n').next().unwrap_or_default(), kind),
            None => !text.contains('\n'),
        };
        if is_unopened && !is_in_brackets(before) {
            return true;
        }
        joints += 1;
        if joints == MAX_JOINTS {
            break;
        }
    }
    false
}

/// Quotes of one kind may close each other, since a model that confuses them also confuses their sides.
fn kind_of_quote(c: char) -> Option<char> {
    match c {
        '"' | '“' | '”' => Some('"'),
        '\'' | '‘' | '’' => Some('\''),
        '「' | '」' => Some('「'),
        '『' | '』' => Some('『'),
        _ => None,
    }
}

/// Whether words end `before` a closer, and JSON goes on `after` it.
fn is_joint(before: &str, after: &str) -> bool {
    let after = after.trim_start();
    let goes_on = match after.strip_prefix([',', '，', '、', ':', '：']) {
        Some(rest) => {
            let next = rest.trim_start().chars().next().unwrap_or(' ');
            next == '{' || kind_of_quote(next).is_some()
        }
        None => after.starts_with(['}', ']']),
    };
    let Some(last) = before.chars().next_back() else { return false };
    goes_on && (last.is_alphanumeric() || ".!?%)。！？".contains(last))
}

fn is_in_brackets(before: &str) -> bool {
    before.matches(['{', '[', '(']).count() > before.matches(['}', ']', ')']).count()
}

fn is_in_quotes(before: &str, kind: char) -> bool {
    let is_letter = |c: char| c.is_alphanumeric() && !is_unspaced(c);
    let mut is_open = false;
    for (at, c) in before.char_indices() {
        let is_apostrophe = matches!(c, '\'' | '’')
            && before[..at].ends_with(is_letter)
            && before[at + c.len_utf8()..].starts_with(is_letter);
        if kind_of_quote(c) == Some(kind) && !is_apostrophe {
            is_open = !is_open;
        }
    }
    is_open
}

/// Whether `text` ends in words or white space that repeat. A rule of dashes, a row of figures and a
/// code such as `CAGCAG` do not count.
fn is_looping(text: &str) -> bool {
    let Some(unit) = looping_end(text.as_bytes()) else { return false };
    let is_word = |byte: &u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
    let end = &text[floor_boundary(text, text.len().saturating_sub(2 * MAX_UNIT_BYTES))..];
    // One character of a wide script takes three bytes.
    let is_phrase = unit.len() > 4 || unit.iter().any(u8::is_ascii_whitespace);
    unit.trim_ascii().is_empty()
        || is_phrase
            && unit.iter().any(is_word)
            && !unit.iter().all(u8::is_ascii_alphanumeric)
            && end.contains(char::is_alphabetic)
}

/// The unit that `bytes` end in repeats of, but for a last full stop.
#[inline(never)]
fn looping_end(bytes: &[u8]) -> Option<&[u8]> {
    let blank = &bytes[bytes.trim_ascii_end().len()..];
    if blank.len() >= MIN_LOOP_BYTES {
        return Some(blank);
    }
    let words = bytes.trim_ascii_end();
    let words = words.strip_suffix(b".").unwrap_or(words);
    // The unit before the last ends in the same byte, which leaves few lengths to try.
    let (&last, earlier) = words.split_last()?;
    let near = &earlier[earlier.len() - MAX_UNIT_BYTES.min(words.len() / REPEATS)..];
    for at in memchr::memrchr_iter(last, near) {
        if let Some(unit) = repeated_end(words, near.len() - at) {
            return (!unit.trim_ascii().is_empty()).then_some(unit);
        }
    }
    None
}

/// The shortest run of up to `max_len` items that `items` end in [`REPEATS`] of.
pub(crate) fn loop_unit<T: PartialEq>(items: &[T], max_len: usize) -> Option<&[T]> {
    (1..=max_len.min(items.len() / REPEATS)).find_map(|len| repeated_end(items, len))
}

/// The last `len` of `items`, if they end in [`REPEATS`] of those.
fn repeated_end<T: PartialEq>(items: &[T], len: usize) -> Option<&[T]> {
    let end = &items[items.len() - len * REPEATS..];
    let repeats = std::iter::zip(end, &end[len..]).all(|(item, again)| item == again);
    repeats.then(|| &items[items.len() - len..])
}
