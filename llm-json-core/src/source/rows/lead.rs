//! How a line begins: its indent, its bullet or number, and its label.

use super::text::{is_html_row, tag_name};
use crate::base::text::is_any_of;

const MAX_LABEL_BYTES: usize = 40;
const BULLETS: &[char] = &['-', '*', '+', '•', '◦', '‣', '▪', '·', '–', '—', '●', '○', '■', '・'];
/// Tags that say how a text looks, and not what it is.
pub(super) const LAYOUT_TAGS: &[&str] =
    &["p", "div", "span", "b", "i", "a", "em", "strong", "br", "code", "dd", "dt"];

/// Lines that open records of one kind have equal leads.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Lead<'a> {
    pub(super) indent: u8,
    pub(super) marker: Marker,
    /// What stands before a colon or an equals sign, or the name of an XML element, or `{`.
    pub(super) label: &'a str,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Marker {
    #[default]
    None,
    Bullet,
    /// With the character that follows the digits, as in `[1]` or `1.`.
    Number(u8),
    Heading(u8),
}

impl<'a> Lead<'a> {
    pub(super) fn of(line: &'a str) -> Self {
        let line = line.trim_start_matches('\u{feff}');
        let rest = line.trim_start();
        if rest.starts_with('|') || is_html_row(rest) {
            return Self::default();
        }
        let (marker, after) = marker(rest);
        // Numbers are often aligned to the right.
        let indent = if matches!(marker, Marker::Number(_)) { 0 } else { line.len() - rest.len() };
        Self { indent: u8::try_from(indent).unwrap_or(u8::MAX), marker, label: label(after) }
    }

    pub(super) fn is_plain(&self) -> bool {
        self.marker == Marker::None && self.label.is_empty()
    }

    /// Whether `other` is this lead, or has a label where this has none.
    pub(super) fn covers(&self, other: &Self) -> bool {
        (self.indent, self.marker) == (other.indent, other.marker)
            && (self.label.is_empty() || self.label == other.label)
    }
}

/// The number that a numbered line begins with.
pub(super) fn number(line: &str) -> Option<u32> {
    let digits = line.trim_start_matches(|c: char| !c.is_ascii_digit());
    digits[..digits.find(|c: char| !c.is_ascii_digit())?].parse().ok()
}

fn marker(line: &str) -> (Marker, &str) {
    if line.starts_with('<') && is_any_of(tag_name(line), &["li"]) {
        return (Marker::Bullet, line.split_once('>').map_or("", |(_, after)| after));
    }
    let Some((first, after)) = line.split_once([' ', '\t', '\u{a0}']) else {
        return (Marker::None, line);
    };
    let inner = first.strip_prefix(['[', '(']).unwrap_or(first);
    let closer = inner.trim_start_matches(|c: char| c.is_ascii_digit());
    let marker = if first.strip_prefix(BULLETS) == Some("") {
        Marker::Bullet
    } else if first.bytes().all(|byte| byte == b'#') && first.len() <= 6 {
        Marker::Heading(first.len() as u8)
    } else if closer.len() < inner.len() && matches!(closer, "." | ")" | "]") {
        Marker::Number(closer.as_bytes()[0])
    } else {
        return (Marker::None, line);
    };
    (marker, after.trim_start())
}

fn label(mut text: &str) -> &str {
    while text.starts_with('<') {
        let name = tag_name(text);
        if !is_any_of(name, LAYOUT_TAGS) {
            return if name.starts_with(char::is_alphabetic) { name } else { "" };
        }
        text = text.split_once('>').map_or("", |(_, after)| after);
    }
    if text.starts_with('{') {
        return "{";
    }
    let Some(colon) = text.find([':', '：', '=']).filter(|&at| at <= MAX_LABEL_BYTES) else {
        return "";
    };
    let label = text[..colon].trim_matches(|c: char| !c.is_alphanumeric());
    let is_time_or_address = text[colon..].starts_with("://")
        || label.ends_with(|c: char| c.is_ascii_digit())
            && text.as_bytes().get(colon + 1).is_some_and(u8::is_ascii_digit);
    if is_time_or_address || text[..colon].contains([',', ';', '|', '\t']) {
        return "";
    }
    // `Patient 1:` and `Patient 2:` are one label.
    label.trim_end_matches(|c: char| !c.is_alphabetic())
}
