//! Decodes a string, one backslash at a time.

use super::backslash::{self, Evidence, Reading};
use super::scan::{next_backslash, skip_plain};
use super::source::Quote;
use super::{Caveat, tex};
use crate::base::names::Backslashes;
use crate::base::outcome::RepairKind;

const ESCAPED_BACKSLASHES: &str = "each backslash in this string to be written `\\\\`";

#[derive(Clone, Copy)]
pub(super) struct Escapes {
    pub(super) quote: Quote,
    pub(super) is_key: bool,
    pub(super) backslashes: Backslashes,
}

/// The rules of a string value in plain JSON.
const JSON: Escapes =
    Escapes { quote: Quote::Double, is_key: false, backslashes: Backslashes::Escapes };

/// What decoding a string took.
#[derive(Clone, Copy, Default)]
pub(super) struct Decoded {
    pub(super) repair: Option<RepairKind>,
    pub(super) caveat: Option<Caveat>,
}

enum Escape {
    /// The character, and the escape's length.
    Valid(char, usize),
    Needless(char),
    /// No escape at all, so the backslash is itself.
    Invalid,
    /// An escape gone wrong, or one of another language. It says what was expected.
    Broken(&'static str),
}

/// Reads the escape that `text` starts with.
#[inline(always)]
fn escape(text: &str, rules: Escapes) -> Escape {
    let short = |c| Escape::Valid(c, 2);
    match text.as_bytes().get(1) {
        Some(b'"') => short('"'),
        Some(b'\\') => short('\\'),
        Some(b'/') => short('/'),
        Some(b'b') => short('\u{8}'),
        Some(b'f') => short('\u{c}'),
        Some(b'n') => short('\n'),
        Some(b'r') => short('\r'),
        Some(b't') => short('\t'),
        Some(b'u') => unicode(text),
        Some(b'`') if rules.quote == Quote::Backtick => short('`'),
        Some(b'\'') => Escape::Needless('\''),
        Some(b'_') if rules.is_key => Escape::Needless('_'),
        _ => foreign(text, rules.quote),
    }
}

/// `\x41` and `\U0001F600` are escapes in Python, and may be meant so.
#[cold]
fn foreign(text: &str, quote: Quote) -> Escape {
    let has_digits = |count: usize| {
        text.get(2..2 + count)
            .is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    match text[1..].chars().next() {
        Some(c @ ('“' | '”' | '„' | '‘' | '’' | '«' | '»')) => Escape::Needless(c),
        Some('x') if has_digits(2) => Escape::Broken(ESCAPED_BACKSLASHES),
        Some('U') if has_digits(8) => Escape::Broken(ESCAPED_BACKSLASHES),
        Some('0') if quote != Quote::Double || text[2..].starts_with("33") => {
            Escape::Broken(ESCAPED_BACKSLASHES)
        }
        _ => Escape::Invalid,
    }
}

fn unicode(text: &str) -> Escape {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        digits.chars().try_fold(0, |unit, digit| Some(unit * 16 + digit.to_digit(16)? as u16))
    };
    let Some(first) = unit(0) else {
        // `\underline` is a word, and `\u00e` has lost a digit.
        let (name, _) = tex::word(text);
        if name.len() > 2 && !name[1..].bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Escape::Invalid;
        }
        return Escape::Broken("four hexadecimal digits after each `\\u`");
    };
    let second = if (0xD800..0xDC00).contains(&first) { unit(6) } else { None };
    match char::decode_utf16(std::iter::once(first).chain(second)).next() {
        Some(Ok(c)) => Escape::Valid(c, 6 * c.len_utf16()),
        _ => Escape::Broken("both halves of a surrogate pair in this string"),
    }
}

/// Appends `text` from `at` for as long as it is plain or has escapes that are beyond doubt, and
/// gives where it stopped.
#[inline]
pub(super) fn decode_valid(text: &str, mut at: usize, out: &mut String) -> usize {
    while text.as_bytes().get(at) == Some(&b'\\') {
        let Escape::Valid(c, len) = escape(&text[at..], JSON) else { break };
        if backslash::needs_context(text, at) {
            break;
        }
        let plain = at + len..skip_plain(text.as_bytes(), at + len);
        at = plain.end;
        out.push(c);
        out.push_str(&text[plain]);
    }
    at
}

/// Appends the text that `raw` stands for. Gives what that took, or what was expected.
pub(super) fn decode(raw: &str, rules: Escapes, out: &mut String) -> Result<Decoded, &'static str> {
    if rules.quote == Quote::Escaped {
        let rules = Escapes { quote: Quote::Double, ..rules };
        let mut once = String::new();
        let outer = decode(raw, rules, &mut once)?;
        let inner = decode(&once, rules, out)?;
        return Ok(Decoded { caveat: outer.caveat.max(inner.caveat), ..inner });
    }
    if rules.backslashes == Backslashes::Escapes {
        return decode_with(raw, rules, None, out);
    }
    let evidence = Evidence::of(raw);
    let len = out.len();
    let decoded = if backslash::is_windows_path(raw) {
        out.push_str(raw);
        // `C:\new` has a new line, if it is valid JSON.
        let caveat = (!evidence.has_invalid && raw.contains("\\n")).then_some(Caveat::Escapes);
        Decoded { repair: Some(RepairKind::RawBackslash), caveat }
    } else {
        decode_with(raw, rules, Some(&evidence), out)?
    };
    let is_disputed = decoded.repair == Some(RepairKind::RawBackslash)
        && rules.backslashes == Backslashes::Disputed;
    if decoded.caveat != Some(Caveat::Escapes) && !is_disputed {
        return Ok(decoded);
    }
    if evidence.has_invalid {
        return Err(ESCAPED_BACKSLASHES);
    }
    out.truncate(len);
    Ok(Decoded { caveat: Some(Caveat::Escapes), ..decode_with(raw, rules, None, out)? })
}

/// With no `evidence`, every escape is taken at its word, and one that is invalid is a fault.
fn decode_with(
    raw: &str,
    rules: Escapes,
    evidence: Option<&Evidence<'_>>,
    out: &mut String,
) -> Result<Decoded, &'static str> {
    let mut at = 0;
    let mut decoded = Decoded::default();
    while let Some(plain) = next_backslash(&raw.as_bytes()[at..]) {
        out.push_str(&raw[at..at + plain]);
        at += plain;
        at += decode_one(raw, at, rules, evidence, &mut decoded, out)?;
    }
    out.push_str(&raw[at..]);
    Ok(decoded)
}

/// Appends what the backslash at `at` stands for, and gives how many bytes that took.
fn decode_one(
    raw: &str,
    at: usize,
    rules: Escapes,
    evidence: Option<&Evidence<'_>>,
    decoded: &mut Decoded,
    out: &mut String,
) -> Result<usize, &'static str> {
    let (c, len, reading) = match (escape(&raw[at..], rules), evidence) {
        (Escape::Valid('\\', 2), Some(evidence)) => ('\\', 2, evidence.pair(at)),
        (Escape::Valid(c, 2), Some(evidence)) if c.is_control() => (c, 2, evidence.control(at)),
        (Escape::Valid(c, len), _) => (c, len, Reading::Escape),
        (Escape::Needless(c), _) => {
            decoded.repair.get_or_insert(RepairKind::NeedlessEscape);
            (c, 1 + c.len_utf8(), Reading::Escape)
        }
        (Escape::Invalid, Some(_)) => ('\\', 1, Reading::Raw),
        (Escape::Invalid, None) => return Err(ESCAPED_BACKSLASHES),
        (Escape::Broken(expected), _) => return Err(expected),
    };
    match reading {
        Reading::Raw => {
            out.push_str(&raw[at..at + len]);
            decoded.repair = Some(RepairKind::RawBackslash);
            return Ok(len);
        }
        Reading::Escape => {}
        Reading::LikelyEscape => decoded.caveat = decoded.caveat.or(Some(Caveat::EscapesBesideRaw)),
        Reading::Either => decoded.caveat = Some(Caveat::Escapes),
    }
    out.push(c);
    Ok(len)
}

/// Decodes an unfinished string from `from` for display, and gives how far. It stops at whatever the
/// rest of the string could give another reading.
pub(crate) fn decode_prefix(raw: &str, mut from: usize, out: &mut String) -> usize {
    while let Some(plain) = memchr::memchr(b'\\', &raw.as_bytes()[from..]) {
        let at = from + plain;
        out.push_str(&raw[from..at]);
        let (c, len) = match escape(&raw[at..], JSON) {
            _ if at + 1 == raw.len() || backslash::may_turn_raw(raw, at) => return at,
            Escape::Valid(c, len) => (c, len),
            Escape::Needless(c) => (c, 1 + c.len_utf8()),
            // The rest of a `\u` escape may be on its way, and a backtick may be the quote.
            Escape::Invalid if !raw[at + 1..].starts_with(['u', '`']) => ('\\', 1),
            Escape::Invalid | Escape::Broken(_) => return at,
        };
        out.push(c);
        from = at + len;
    }
    // In `"a”,` the curly quote may turn out to close the string.
    let rest = &raw[from..];
    let rest = rest.trim_end_matches([' ', ',']).strip_suffix('”').unwrap_or(rest);
    out.push_str(rest);
    from + rest.len()
}
