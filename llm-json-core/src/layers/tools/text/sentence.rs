//! Whether a marked call is part of a sentence, going by what shares its line.

use super::marks;
use super::scan;
use crate::base::syntax::is_space;

/// What may stand between two calls on a line.
pub(super) fn is_separator(c: char) -> bool {
    matches!(c, ' ' | '\t' | ',' | ';')
}

/// Whether the words before `at` leave a sentence open, as `Do not use ` and `For example: ` do.
/// A model that breaks off to call writes no space first, as in `Let me look<tool_call>`.
pub(super) fn is_open_at(text: &str, at: usize) -> bool {
    let line = scan::line_before(text, at);
    let lead = line.trim_end_matches(is_space);
    let last_word = lead.rsplit([' ', '(']).next().unwrap_or_default();
    // As in `e.g.` and `z.B.`
    let is_abbreviation = matches!(last_word.as_bytes(), [_, b'.', .., b'.'])
        && last_word.split('.').all(|part| part.len() <= 1);
    let is_finished = lead.ends_with(['.', '!', '?', '。', '！', '？']) && !is_abbreviation;
    lead.len() < line.len() && !lead.is_empty() && !is_finished
}

/// Whether the line goes on after `end` with anything but a mark, a tag or a new sentence.
pub(super) fn goes_on_after(text: &str, end: usize) -> bool {
    let rest = scan::line_after(text, end);
    let rest = rest.strip_prefix('.').unwrap_or(rest).trim_start();
    let next = rest.trim_start_matches(is_separator);
    !(next.is_empty()
        || next.starts_with('<')
        || marks::at(next, 0).is_some()
        || rest.starts_with(char::is_uppercase))
}
