//! Whether what was taken for the joint between two values may lie inside one.

use crate::base::outcome::{Code, Mark, RepairKind};
use crate::base::syntax::{EVERY_ITEM, Fault};
use crate::base::tree::{Cursor, Kind};

const ESCAPED_QUOTES: &str =
    "the quotes inside this string to be written `\\\"`, and a comma after it";
const PLAIN_NUMBERS: &str = "numbers with a point for decimals, and a comma between each two";

/// The first such place in `value`, whose repairs are `marks`.
pub(super) fn doubtful(value: Cursor<'_>, marks: &[Mark]) -> Option<Fault> {
    let text = value.reply;
    let fault =
        |at: usize, expected: &'static str| Some(Fault { code: Code::Malformed, at, expected });
    let is_slip = |mark: &Mark| match mark.kind {
        RepairKind::MissingComma | RepairKind::Comment => true,
        RepairKind::Punctuation => &text[mark.span()] == ";",
        _ => false,
    };
    let mut previous: Option<&Mark> = None;
    let mut has_slip = false;
    for mark in marks {
        if !is_slip(mark) && mark.kind != RepairKind::InnerQuote {
            continue;
        }
        has_slip |= is_slip(mark);
        // Inner quotes make the line's other quotes too uncertain to repair around.
        let is_stacked = match previous {
            Some(previous) if is_slip(previous) != is_slip(mark) => text
                .get(previous.span().end..mark.span().start)
                .is_some_and(|gap| !gap.contains('\n')),
            _ => false,
        };
        if is_stacked || is_slip(mark) && may_be_in_string(text, *mark) {
            return fault(mark.span().start, ESCAPED_QUOTES);
        }
        previous = Some(mark);
    }
    if !has_slip {
        return None;
    }
    if let Some(at) = repeat_count(value) {
        return fault(at, EVERY_ITEM);
    }
    fault(mixed_separators(value)?, PLAIN_NUMBERS)
}

/// Where a list is one item and how often it repeats, as `[0; 5]` is.
fn repeat_count(value: Cursor<'_>) -> Option<usize> {
    let mut items = value.children();
    if value.kind() == Kind::Array
        && let (Some(item), Some(count), None) = (items.next(), items.next(), items.next())
        && count.kind() == Kind::Integer
        && value.reply.get(item.span().end..count.span().start).is_some_and(|gap| gap.trim() == ";")
    {
        return Some(value.span().start);
    }
    value.children().find_map(repeat_count)
}

/// Whether the quote before `slip` may open a quotation, as in `"a + " " + b"`, and not end a string.
fn may_be_in_string(text: &str, slip: Mark) -> bool {
    let before = text[..slip.span().start].trim_end_matches([' ', '\t', ',']);
    let Some(content) = before.strip_suffix(['"', '\'']) else { return false };
    let ends_a_phrase =
        content.ends_with(|c: char| !c.is_ascii() || c.is_alphanumeric() || ".!?%)\"'".contains(c));
    if slip.kind == RepairKind::Comment {
        let has_comma = text[before.len()..slip.span().start].contains(',');
        return text[slip.span()].contains('"') && !(has_comma && ends_a_phrase);
    }
    if text[before.len()..].starts_with(char::is_alphanumeric) {
        return true;
    }
    if !ends_a_phrase {
        return true;
    }
    let after = text[slip.span().end..].trim_start_matches(' ');
    let Some(next) = after.strip_prefix(['"', '\'']) else { return false };
    next.starts_with(|c: char| c.is_ascii() && !c.is_alphanumeric() && c != '_')
}

/// Where a list separates its numbers in two ways, as `[1,5; 2,5]` and `[1 2; 3 4]` do.
fn mixed_separators(value: Cursor<'_>) -> Option<usize> {
    let (mut has_semicolon, mut has_other) = (false, false);
    let (mut has_bare_comma, mut has_blank) = (false, false);
    let mut previous: Option<Cursor<'_>> = None;
    for item in value.children() {
        if let Some(previous) = previous
            && value.kind() == Kind::Array
            && previous.kind().is_number()
            && item.kind().is_number()
            && let Some(gap) = value.reply.get(previous.span().end..item.span().start)
        {
            has_semicolon |= gap.contains(';');
            has_other |= !gap.contains(';');
            has_bare_comma |= gap == ",";
            has_blank |= gap.trim().is_empty();
        }
        previous = Some(item);
    }
    let is_mixed = has_semicolon && has_other || has_bare_comma && has_blank;
    if is_mixed { Some(value.span().start) } else { value.children().find_map(mixed_separators) }
}
