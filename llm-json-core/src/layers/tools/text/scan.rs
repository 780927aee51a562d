//! Helpers that inspect a text around a byte offset.

use crate::base::syntax::is_space;
use crate::base::text::floor_boundary;

/// How far a lookahead or lookbehind reaches, so that each costs constant time.
pub(super) const NEAR_BYTES: usize = 256;

pub(super) fn before(text: &str, at: usize) -> &str {
    &text[floor_boundary(text, at.saturating_sub(NEAR_BYTES))..at]
}

pub(super) fn after(text: &str, at: usize) -> &str {
    &text[at..floor_boundary(text, at + NEAR_BYTES)]
}

/// What stands before `at` on its line.
pub(super) fn line_before(text: &str, at: usize) -> &str {
    before(text, at).rsplit('\n').next().unwrap_or_default()
}

/// What stands after `at` on its line, trimmed.
pub(super) fn line_after(text: &str, at: usize) -> &str {
    after(text, at).lines().next().unwrap_or_default().trim_matches(is_space)
}

pub(super) fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |len| at + len)
}

pub(super) fn skip_spaces(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start_matches(is_space).len()
}

/// Past the first of `chars`, if that is what stands at `at`.
pub(super) fn skip_one(text: &str, at: usize, chars: &[char]) -> usize {
    text[at..].strip_prefix(chars).map_or(at, |rest| text.len() - rest.len())
}

pub(super) fn name(text: &str, at: usize) -> &str {
    &text[at..name_end(text, at)]
}

/// Where the name that starts at `at` ends. Some models write `get\_order`, as in Markdown.
pub(super) fn name_end(text: &str, at: usize) -> usize {
    let bytes = after(text, at).as_bytes();
    let mut len = 0;
    let mut end = 0;
    loop {
        match bytes[len..] {
            [b'\\', b'_', ..] => len += 1,
            [b'.' | b'-', ..] if len > 0 => len += 1,
            [byte, ..] if byte.is_ascii_alphanumeric() || byte == b'_' => {
                len += 1;
                end = len;
            }
            _ => return at + end,
        }
    }
}

/// Whether `text` starts as `(id=7)` does.
pub(super) fn starts_keywords(text: &str) -> bool {
    let Some(inner) = text.trim_start_matches(' ').strip_prefix('(') else { return false };
    let inner = inner.trim_start();
    let rest = inner[name_end(inner, 0)..].trim_start_matches(' ');
    rest.len() < inner.len() && rest.starts_with('=') && !rest.starts_with("==")
}

pub(super) fn starts_comment(text: &str) -> bool {
    text.starts_with('#') || text.starts_with("//")
}

/// The backticks or tildes of the fence at `at`.
pub(super) fn fence(text: &str, at: usize) -> Option<&str> {
    let near = after(text, at);
    let rest = match near.chars().next()? {
        mark @ ('`' | '~') => near.trim_start_matches(mark),
        _ => return None,
    };
    let len = near.len() - rest.len();
    if len >= 3 { Some(&near[..len]) } else { None }
}

/// The language of the fence that opens at `at`, and where its content starts.
pub(super) fn fence_opener(text: &str, at: usize) -> Option<(&str, usize)> {
    let marks_end = at + fence(text, at)?.len();
    let start = skip_one(text, marks_end, &[' ']);
    let end = name_end(text, start);
    // In "```get_order(id=7)```" there is none.
    Some(if text[end..].starts_with('(') { ("", marks_end) } else { (&text[start..end], end) })
}
