//! How a line begins: its indent, its bullet or number, and its label.

use super::bare;
use super::line::{LAYOUT_TAGS, opens_with, tag_name};
use crate::base::text::is_any_of;

const MAX_LABEL_BYTES: usize = 40;
const BULLETS: &[char] = &['-', '*', '+', '•', '◦', '‣', '▪', '·', '–', '—', '●', '○', '■', '・'];

/// Lines that open records of one kind have equal leads.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Lead<'a> {
    pub(crate) indent: u8,
    pub(crate) marker: Marker,
    /// What stands before a colon or an equals sign, or the name of an XML element, or `{`.
    pub(crate) label: &'a str,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Marker {
    #[default]
    None,
    Bullet,
    /// With the character that follows the digits, as in `[1]` or `1.`.
    Number(u8),
    Heading(u8),
}

impl<'a> Lead<'a> {
    pub(super) fn of(line: &'a str) -> Self {
        let rest = line.trim_start();
        if opens_with(rest, &["li"]) {
            let after = rest.split_once('>').map_or("", |(_, after)| after);
            return Self { indent: 0, marker: Marker::Bullet, label: label(after) };
        }
        let (marker, after) = marker(rest);
        // Numbers are often aligned to the right.
        let indent = if matches!(marker, Marker::Number(_)) { 0 } else { line.len() - rest.len() };
        Self { indent: u8::try_from(indent).unwrap_or(u8::MAX), marker, label: label(after) }
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.marker == Marker::None && self.label.is_empty()
    }

    /// The leads by which a line with this one may open a record: with its label, and without.
    pub(crate) fn openings(self) -> impl Iterator<Item = Self> {
        let unlabelled = (!self.label.is_empty()).then_some(Self { label: "", ..self });
        [self].into_iter().chain(unlabelled).filter(|lead| !lead.is_plain())
    }

    /// Whether `other` is this lead, or has a label where this has none.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        (self.indent, self.marker) == (other.indent, other.marker)
            && (self.label.is_empty() || self.label == other.label)
    }
}

fn marker(line: &str) -> (Marker, &str) {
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
    let label = bare(&text[..colon]);
    let is_time_or_address = text[colon..].starts_with("://")
        || label.ends_with(|c: char| c.is_ascii_digit())
            && text.as_bytes().get(colon + 1).is_some_and(u8::is_ascii_digit);
    if is_time_or_address || text[..colon].contains([',', ';', '|', '\t']) {
        return "";
    }
    // `Patient 1:` and `Patient 2:` are one label.
    label.trim_end_matches(|c: char| !c.is_alphabetic())
}
