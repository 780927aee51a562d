//! What one string shows of itself, wherever it stands.

use super::cues::{Cues, may_start_value};
use super::damage;
use super::tables::{ANSWERS, Cue, SLOT_WORDS, SOUGHT, SUPPLIED};
use crate::base::names::{self, fold, is_type_name, share_a_word, words};
use crate::base::text::{self, has_word_among, is_among, undecorated};

/// No string that is longer is a mere phrase.
const MAX_PHRASE_BYTES: usize = 96;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sign {
    /// It says that there is no value, as `N/A` does.
    Filler,
    /// It may say so or be a true answer, as `None` and `-` may.
    NullWord,
    /// It is only `...`.
    Ellipsis,
    /// It stands for more items, as `... and 40 more` does.
    Elision,
    /// As an item it may do so, like `etc.` and `... elm`.
    WeakElision,
    /// It ends in a note such as `[truncated]`.
    Shortened,
    TypeName,
    /// It stands in for a value, as `<city>`, `XXX` and `same as above` do.
    Slot,
    Loop,
    Garbled,
    RunOn,
}

/// `false` for nearly every ordinary string, at little cost. Only the others can have a [`sign`].
#[inline(always)]
pub(crate) fn may_be_suspect(bytes: &[u8]) -> bool {
    bytes.len() <= MAX_PHRASE_BYTES && may_be_phrase(bytes)
        || may_end_in_note(bytes)
        || damage::may_be_in(bytes)
}

/// Whether `bytes` end as those do that [`of_ending`] knows. It has no branches but the first.
#[inline(always)]
fn may_end_in_note(bytes: &[u8]) -> bool {
    const ENDS: [&[u8; 4]; 16] = [
        b"ided", b"iven", b"oned", b"fied", b"ated", b"able", b"ded.", b"ven.", b"ned.", b"ied.",
        b"etc.", b" etc", b"ted]", b"ted)", b"ity]", b"ity)",
    ];
    let Some(last) = bytes.last_chunk::<4>() else { return false };
    let last = u32::from_le_bytes(*last);
    ENDS.iter().fold(false, |found, &&end| found | (u32::from_le_bytes(end) == last))
}

#[inline(always)]
fn may_be_phrase(bytes: &[u8]) -> bool {
    match bytes {
        [] => false,
        [b'N' | b'n', b'o', b' ', ..] => true,
        [b'T' | b't', b'h', b'e', b' ', rest @ ..] => may_start_value(rest),
        [b'I', b'\'' | 0xE2, ..] => true,
        [b'X' | b'x', b'X' | b'x', ..] => true,
        // As in `YOUR_KEY`.
        [b'A'..=b'Z', b'A'..=b'Z' | b'_', ..] if bytes.contains(&b'_') => true,
        [b'A'..=b'Z' | b'a'..=b'z', ..] => may_start_value(bytes),
        // 0xE2 starts `…` and the dashes, and 0xE3 and 0xEF the brackets of wide scripts.
        [b'<' | b'[' | b'{' | b'(' | b'.' | b'_' | b'-' | b'?' | 0xE2 | 0xE3 | 0xEF, ..] => true,
        [b'$', b'{', ..] => true,
        _ => {
            let start =
                bytes.iter().position(|byte| !byte.is_ascii() || byte.is_ascii_alphabetic());
            start.is_some_and(|start| may_start_value(&bytes[start..]))
        }
    }
}

/// What is suspect about `text`, which is the value of `key`.
#[inline(never)]
pub(crate) fn sign(text: &str, key: &str) -> Option<Sign> {
    let bytes = text.as_bytes();
    if bytes.len() <= MAX_PHRASE_BYTES
        && may_be_phrase(bytes)
        && let Some(sign) = of_phrase(text.trim(), key)
    {
        return Some(sign);
    }
    if may_end_in_note(bytes)
        && let Some(sign) = of_ending(text, key)
    {
        return Some(sign);
    }
    if damage::may_be_in(bytes) { damage::sign(text) } else { None }
}

/// The sign of a text that starts as any may: `Acme [truncated]`, `elm, etc.` or `Town not provided`.
fn of_ending(text: &str, key: &str) -> Option<Sign> {
    let end = &text[text::floor_boundary(text, text.len().saturating_sub(MAX_PHRASE_BYTES))..];
    if end.ends_with([']', ')']) {
        let note = &end[end.rfind(['[', '('])?..];
        let is_cut =
            has_word_among(note, "truncated brevity") && Cues::of_sentence(note).has(Cue::Omission);
        return is_cut.then_some(Sign::Shortened);
    }
    // A longer text has something of its own to say.
    if text.len() > end.len() || text::words(text).count() > 5 {
        return None;
    }
    let text = text.trim_end_matches('.');
    if text.ends_with(" etc") {
        return Some(Sign::WeakElision);
    }
    let (subject, last) = text.split_once(" not ").or_else(|| text.split_once(" Not "))?;
    // `Service not available` may be a true message.
    let is_lacking = match last {
        "available" | "Available" => share_a_word(&words(subject), &words(key)),
        _ => is_among(last, SUPPLIED),
    };
    is_lacking.then_some(Sign::Filler)
}

fn of_phrase(text: &str, key: &str) -> Option<Sign> {
    let inner = bracketed(text);
    let words = inner.unwrap_or(text);
    let rest = words.trim_start_matches(['.', '…']);
    let has_ellipsis = words.starts_with("...") || words.starts_with('…');
    if has_ellipsis && rest.is_empty() {
        return Some(Sign::Ellipsis);
    }
    if text.trim_start_matches(['.', '/', '~']).starts_with("path/to/") {
        return Some(Sign::Slot);
    }
    // `/etc` is a path.
    if !text.contains(' ') && (text.starts_with('/') || text.ends_with('/') || text.contains("./"))
    {
        return None;
    }
    let cues = Cues::of_value(text);
    let is_set_off = has_ellipsis || inner.is_some();
    let is_only = |marks: &[char]| !text.is_empty() && text.trim_matches(marks).is_empty();
    let ends_denial = |table: &str| denied(text).is_some_and(|last| is_among(last, table));
    if cues.has(Cue::Filler) || ends_denial(SUPPLIED) {
        Some(Sign::Filler)
    } else if cues.has(Cue::Undecided) {
        let is_answer = names::words(key).iter().any(|word| is_among(word, ANSWERS));
        Some(if is_answer { Sign::NullWord } else { Sign::Filler })
    } else if cues.has(Cue::NullWord) || ends_denial(SOUGHT) || is_only(&['-', '–', '—', '?']) {
        Some(Sign::NullWord)
    } else if is_set_off && (cues.has(Cue::MoreItems) || Cues::of_sentence(text).has(Cue::Omission))
    {
        Some(Sign::Elision)
    } else if cues.has(Cue::MoreItems) || has_ellipsis && rest.starts_with(' ') {
        Some(Sign::WeakElision)
    } else if cues.has(Cue::StandIn) || is_masked(words) || is_slot(text, inner, key, cues) {
        Some(Sign::Slot)
    } else {
        (cues.has(Cue::TypeName) && is_type_name(text)).then_some(Sign::TypeName)
    }
}

/// Whether `text` has only the marks of a form's blank or of a hidden value, as `___` and `XXX-XX` do.
fn is_masked(text: &str) -> bool {
    /// A card number is shorter. More of one letter is more likely to be padding that was asked for.
    const MAX_LETTERS: usize = 20;
    let (mut letters, mut others) = (0, 0);
    for c in text.chars() {
        match c {
            'X' | 'x' => letters += 1,
            '_' | '█' => others += 1,
            ' ' | '-' | '.' | '/' | ':' => {}
            _ => return false,
        }
    }
    letters + others >= 3 && letters <= MAX_LETTERS
}

/// What the brackets hold that `text` is wholly in.
fn bracketed(text: &str) -> Option<&str> {
    const PAIRS: [(&str, &str); 8] = [
        ("{{", "}}"),
        ("${", "}"),
        ("{", "}"),
        ("<", ">"),
        ("[", "]"),
        ("(", ")"),
        ("（", "）"),
        ("【", "】"),
    ];
    let inner =
        PAIRS.iter().find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close))?;
    (!inner.contains(['<', '>', '[', ']', '{', '}', '"', '\''])).then_some(inner.trim())
}

/// Whether `text` has the form of a slot, and names its key or a type, or asks to be filled in.
fn is_slot(text: &str, inner: Option<&str>, key: &str, cues: Cues) -> bool {
    // Neither a note in round brackets nor `<ann@mail.org>` is one.
    if let Some(inner) = inner
        && !text.starts_with('(')
        && !inner.contains(['@', '/', '='])
    {
        let names_type =
            text.starts_with('<') && text::words(inner).next().is_some_and(is_type_name);
        // `<b>` may be markup and `${HOME}` a variable, but these forms have no use as a value.
        let is_form = (text.starts_with('[') || text.starts_with("{{"))
            && inner.len() > 3
            && inner.chars().all(|c| c.is_lowercase() || c == '_' || c == ' ');
        return is_form
            || has_word_among(text, SLOT_WORDS)
            || names_type
            || share_a_word(&words(inner), &words(key));
    }
    let is_constant =
        text.contains('_') && !text.contains(char::is_lowercase) && !text.contains(' ');
    if is_constant {
        // `STATUS_OK` is a status, and `FIRM_NAME` is no firm.
        let (own, named) = (words(text), words(key));
        let is_key = |word: &String| named.contains(word) || word == "nam" || word == "valu";
        return has_word_among(text, "your here insert placeholder")
            || share_a_word(&own, &named) && own.iter().all(is_key);
    }
    let ends_in_here = is_among(text::words(text).last().unwrap_or_default(), "here");
    cues.has(Cue::Blank)
        && (ends_in_here && text::words(text).count() <= 5 && !text.ends_with(['.', '!'])
            || text.starts_with("your_"))
}

/// Whether `text` is blank, or words that stand in for a value which is not known.
pub(crate) fn is_filler(text: &str) -> bool {
    let text = undecorated(text.trim());
    text.is_empty()
        || matches!(sign(text, ""), Some(Sign::Filler | Sign::NullWord | Sign::Ellipsis))
}

/// Whether `text`, as the only item of the list under `key`, says that there are none.
pub(crate) fn says_no_items(text: &str, key: &str) -> bool {
    may_be_suspect(text.as_bytes())
        && (is_filler(text)
            || denied(text).is_some_and(|last| share_a_word(&words(last), &words(key))))
}

/// The last word of a short phrase that starts with `no`.
fn denied(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("No ").or_else(|| text.strip_prefix("no "))?;
    if text::words(rest).count() <= 3 { text::words(rest).last() } else { None }
}

/// Whether `text` is only its own field's `name` or `description`.
#[inline(always)]
pub(crate) fn echoes(text: &[u8], name: &str, description: Option<&str>) -> bool {
    #[inline(never)]
    fn is_same(text: &[u8], words: &str) -> bool {
        let plain = |text: &str| fold(text.trim_end_matches('.'));
        str::from_utf8(text).is_ok_and(|text| plain(text) == plain(words))
    }
    let is_echo = |words: &str| match (text, words.as_bytes()) {
        ([a, b, _, ..], [c, d, _, ..]) => {
            (a | 0x20, b | 0x20) == (c | 0x20, d | 0x20)
                && text.len().abs_diff(words.len()) <= 2
                && is_same(text, words)
        }
        _ => false,
    };
    is_echo(name) || description.is_some_and(is_echo)
}
