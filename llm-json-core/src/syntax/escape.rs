//! What the backslashes in a string mean: escapes, or themselves.

use super::scan::{next_backslash, skip_plain};
use super::source::Quote;
use crate::outcome::RepairKind;

/// TeX commands that start like a valid escape and could be nothing else: no text has a tab before
/// `imes`. Commands such as `\tan` and `\to` are left out, since text does have one before `an`.
const TEX_ONLY: &[&str] = &[
    "bar",
    "begin",
    "beta",
    "bf",
    "big",
    "bigcap",
    "bigcup",
    "binom",
    "bmod",
    "boldsymbol",
    "bot",
    "boxed",
    "bullet",
    "forall",
    "frac",
    "nabla",
    "notin",
    "rangle",
    "rceil",
    "rfloor",
    "rho",
    "right",
    "rightarrow",
    "textbf",
    "textit",
    "textrm",
    "texttt",
    "tfrac",
    "therefore",
    "theta",
    "tilde",
    "times",
    "triangle",
];

/// The commands left out above, which are read as TeX once a string is known to be raw.
const TEX_ALSO: &[&str] =
    &["ne", "neg", "neq", "ni", "not", "nu", "rm", "tan", "tanh", "tau", "text", "to", "top"];

const ESCAPED_BACKSLASHES: &str = "each backslash in this string to be written `\\\\`";

#[derive(Clone, Copy)]
pub(super) struct Escapes {
    pub(super) quote: Quote,
    pub(super) is_key: bool,
    /// Take every valid escape at its word.
    pub(super) literal: bool,
}

enum Escape {
    /// The character, and the escape's length.
    Valid(char, usize),
    Needless(char),
    Invalid,
    LoneSurrogate,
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
        _ => Escape::Invalid,
    }
}

fn unicode(text: &str) -> Escape {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        digits.chars().try_fold(0, |unit, digit| Some(unit * 16 + digit.to_digit(16)? as u16))
    };
    let Some(first) = unit(0) else { return Escape::Invalid };
    let second = if (0xD800..0xDC00).contains(&first) { unit(6) } else { None };
    match char::decode_utf16(std::iter::once(first).chain(second)).next() {
        Some(Ok(c)) => Escape::Valid(c, 6 * c.len_utf16()),
        _ => Escape::LoneSurrogate,
    }
}

/// The letters after the backslash that `text` starts with, and what follows them.
fn command(text: &str) -> (&str, &str) {
    text[1..].split_at(text[1..].bytes().take_while(u8::is_ascii_alphabetic).count())
}

#[inline]
fn is_surely_tex(text: &str) -> bool {
    matches!(text.as_bytes(), [_, b'a'..=b'z', b'a'..=b'z', ..]) && names_tex_command(text)
}

fn names_tex_command(text: &str) -> bool {
    let (name, rest) = command(text);
    TEX_ONLY.binary_search(&name).is_ok() || name == "text" && rest.starts_with('{')
}

/// Appends `text` from `at` for as long as it is plain or validly escaped, and gives where it
/// stopped.
#[inline]
pub(super) fn decode_valid(text: &str, mut at: usize, literal: bool, out: &mut String) -> usize {
    let rules = Escapes { quote: Quote::Double, is_key: false, literal };
    while text.as_bytes().get(at) == Some(&b'\\') {
        let rest = &text[at..];
        let Escape::Valid(c, len) = escape(rest, rules) else { break };
        if !literal && is_surely_tex(rest) {
            break;
        }
        let plain = at + len..skip_plain(text.as_bytes(), at + len);
        at = plain.end;
        out.push(c);
        out.push_str(&text[plain]);
    }
    at
}

/// Appends the text that `raw` stands for. Gives the repair that took, or what was expected.
pub(super) fn decode(
    raw: &str,
    rules: Escapes,
    out: &mut String,
) -> Result<Option<RepairKind>, &'static str> {
    if rules.quote == Quote::Escaped {
        let rules = Escapes { quote: Quote::Double, ..rules };
        let mut once = String::new();
        decode(raw, rules, &mut once)?;
        return decode(&once, rules, out);
    }
    let (start, mut rest, mut repair) = (out.len(), raw, None);
    out.reserve(raw.len());
    while let Some(at) = next_backslash(rest.as_bytes()) {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        let (c, len) = match escape(rest, rules) {
            Escape::Valid(c, len) if rules.literal || !is_surely_tex(rest) => (c, len),
            Escape::Needless(c) => {
                repair = Some(RepairKind::NeedlessEscape);
                (c, 2)
            }
            Escape::LoneSurrogate => return Err("both halves of a surrogate pair in this string"),
            Escape::Valid(..) | Escape::Invalid if is_raw_throughout(raw, rules) => {
                out.truncate(start);
                out.push_str(raw);
                return Ok(Some(RepairKind::RawBackslash));
            }
            Escape::Valid(..) | Escape::Invalid => return Err(ESCAPED_BACKSLASHES),
        };
        out.push(c);
        rest = &rest[len..];
    }
    out.push_str(rest);
    Ok(repair)
}

/// Whether every backslash of a string that has a raw one reads as raw too. A string that mixes
/// `\sqrt` with a real `\n` has no one reading.
fn is_raw_throughout(raw: &str, rules: Escapes) -> bool {
    let mut in_path = false;
    let mut previous = 0;
    raw.match_indices('\\').all(|(at, _)| {
        let text = &raw[at..];
        let drive = matches!(raw.as_bytes()[..at], [c, b':'] | [.., b' ' | b'(', c, b':'] if c.is_ascii_uppercase());
        in_path = drive || in_path && !raw[previous..at].contains(' ');
        previous = at;
        match escape(text, rules) {
            // In Python's quotes, `\xe9` is an escape.
            Escape::Invalid => rules.quote == Quote::Double || in_path || !text[1..].starts_with(['x', 'U', '0']),
            Escape::Valid(c, 2) if c.is_control() => {
                in_path || is_surely_tex(text) || TEX_ALSO.contains(&command(text).0)
            }
            _ => false,
        }
    })
}

/// Decodes the start of an unfinished string for display, and gives how much of it was used.
pub(crate) fn decode_prefix(raw: &str, out: &mut String) -> usize {
    let rules = Escapes { quote: Quote::Double, is_key: false, literal: true };
    let mut rest = raw;
    while let Some(at) = next_backslash(rest.as_bytes()) {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        let (c, len) = match escape(rest, rules) {
            Escape::Valid(c, len) => (c, len),
            Escape::Needless(c) => (c, 2),
            // The rest of a `\u` escape or pair may be on its way.
            _ if rest.len() < 12 && rest[1..].starts_with('u') => return raw.len() - rest.len(),
            Escape::Invalid | Escape::LoneSurrogate => ('\\', 1),
        };
        out.push(c);
        rest = &rest[len..];
    }
    out.push_str(rest);
    raw.len()
}

#[cfg(test)]
mod tests {
    #[test]
    fn commands_are_sorted_for_searching() {
        assert!(super::TEX_ONLY.is_sorted());
    }
}
