//! All the sources as one run of lines. An offset counts bytes from the start of the first.

use super::claims::region_at;
use super::lead::{LAYOUT_TAGS, Lead, Marker};
use crate::base::table::HashMap;
use crate::source::markup::Markup;
use crate::source::plain::Plain;
use crate::source::{Source, Span, delimited, html};
use std::borrow::Cow;
use std::ops::Range;

/// The level of a heading that is underlined, which no `#` has.
const UNDERLINED: u8 = 7;

const CELL_TAGS: &[&str] = &["td", "th", "cell", "entry"];

pub(super) struct Text<'a> {
    sources: &'a [Source],
    /// The offset of each source's first byte.
    starts: Vec<usize>,
    by_name: HashMap<&'a str, usize>,
    /// An HTML row or a CSV record is one line, however it is broken.
    pub(super) lines: Vec<Line<'a>>,
    pub(super) line_bytes: Vec<Range<usize>>,
}

pub(super) struct Line<'a> {
    pub(super) raw: &'a str,
    pub(super) lead: Lead<'a>,
    /// Whether a source or an HTML table or list begins with it.
    pub(super) is_fresh_start: bool,
}

impl<'a> Text<'a> {
    pub(super) fn of(sources: &'a [Source]) -> Self {
        let mut text = Self {
            sources,
            starts: Vec::new(),
            by_name: HashMap::default(),
            lines: Vec::new(),
            line_bytes: Vec::new(),
        };
        let mut start = 0;
        for (index, source) in sources.iter().enumerate() {
            text.starts.push(start);
            text.by_name.insert(source.name(), index);
            for bytes in split(source.text()) {
                let raw = &source.text()[bytes.clone()];
                let opens_list = !is_html_row(raw)
                    && tags(raw).any(|tag| is_any_tag(tag, &["table", "ul", "ol"]));
                let is_fresh_start = bytes.start == 0 || opens_list;
                // A table's last row may have such a rule under it too.
                if raw.starts_with("===")
                    && let [.., above, title] = &mut text.lines[..]
                    && above.is_blank()
                    && title.lead.is_plain()
                {
                    title.lead.marker = Marker::Heading(UNDERLINED);
                }
                text.lines.push(Line { raw, lead: Lead::of(raw), is_fresh_start });
                text.line_bytes.push(start + bytes.start..start + bytes.end);
            }
            start += source.text().len() + 1;
        }
        text
    }

    pub(super) fn offset(&self, span: &Span) -> usize {
        self.offset_in(&span.source, span.range.start)
    }

    fn offset_in(&self, source: &str, byte: usize) -> usize {
        let index = if self.sources.len() == 1 { 0 } else { self.by_name[source] };
        self.starts[index] + byte.saturating_sub(self.sources[index].range().start)
    }

    pub(super) fn bytes_of(&self, part: &Source) -> Range<usize> {
        let start = self.offset_in(part.name(), part.range().start);
        start..start + part.range().len()
    }

    pub(super) fn bytes_of_lines(&self, lines: &Range<usize>) -> Range<usize> {
        self.line_bytes[lines.start].start..self.line_bytes[lines.end - 1].end
    }

    /// The text at `bytes`, which lie in one source.
    pub(super) fn part(&self, bytes: &Range<usize>) -> Source {
        let index = self.starts.partition_point(|&start| start <= bytes.start) - 1;
        let source = &self.sources[index];
        let start = source.range().start + bytes.start - self.starts[index];
        source.part(start..start + bytes.len())
    }

    pub(super) fn span(&self, bytes: &Range<usize>) -> Span {
        self.part(bytes).span()
    }

    /// Whether a form feed or the word "page" stands in `lines`.
    pub(super) fn has_page_break(&self, lines: Range<usize>) -> bool {
        self.lines[lines].iter().any(|line| line.raw.ends_with('\x0c') || line.names_page())
    }
}

impl<'a> Line<'a> {
    /// It without tags, and with a tab between the cells of an HTML row.
    pub(super) fn visible(&self) -> Cow<'a, str> {
        let raw = self.raw.trim_start_matches('\u{feff}');
        if !raw.contains('<') {
            return raw.into();
        }
        let mut visible = String::new();
        let mut rest = raw;
        let mut cells = 0;
        while let Some(tag) = tags(rest).next() {
            visible.extend(rest[..rest.len() - tag.len()].split(['\t', '\n', '\r']));
            if is_any_tag(tag, CELL_TAGS) {
                visible.push(if cells == 0 { ' ' } else { '\t' });
                cells += 1;
            }
            rest = tag.split_once('>').map_or("", |(_, after)| after);
        }
        visible.extend(rest.split(['\t', '\n', '\r']));
        html_escape::decode_html_entities(&visible).into_owned().into()
    }

    /// It as a reader sees it, without the targets of its links either. This is slower.
    pub(super) fn plain(&self) -> String {
        let Markup { marks, elements, .. } = Markup::of(self.raw);
        Plain::of(self.raw, [marks, elements, html::entities(self.raw)].concat()).text
    }

    /// Whether it shows no letter or digit, as a blank line, a rule or `</table>` does not.
    pub(super) fn is_wordless(&self) -> bool {
        !self.visible().contains(char::is_alphanumeric)
    }

    pub(super) fn is_blank(&self) -> bool {
        self.raw.trim().is_empty()
    }

    pub(super) fn is_html_header(&self) -> bool {
        let has = |name: &str| tags(self.raw).any(|tag| is_any_tag(tag, &[name]));
        has("th") && !has("td")
    }

    pub(super) fn names_page(&self) -> bool {
        super::totals::names_page(&self.visible())
    }
}

/// The rest of `text` from each place where a tag begins.
fn tags(text: &str) -> impl Iterator<Item = &str> {
    let is_tag = |rest: &&str| rest[1..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '/');
    text.match_indices('<').map(|(at, _)| &text[at..]).filter(is_tag)
}

pub(super) fn is_html_row(line: &str) -> bool {
    let has_cell = || tags(line).any(|tag| is_any_tag(tag, &["cell", "entry"]));
    line.starts_with('<') && (is_any_tag(line, &["tr"]) || is_any_tag(line, &["row"]) && has_cell())
}

/// The name of the tag that `text` begins with, after any slash.
pub(super) fn tag_name(text: &str) -> &str {
    let name = &text[1..];
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "/_-:".contains(c);
    &name[..name.find(|c| !is_in_name(c)).unwrap_or(name.len())]
}

fn is_any_tag(text: &str, names: &[&str]) -> bool {
    crate::base::text::is_any_of(tag_name(text), names)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Text,
    Row,
    Bullet,
}

/// Whether `text` begins with an element of XML, which says what it holds.
fn opens_element(text: &str) -> bool {
    tag_name(text).starts_with(char::is_alphabetic)
        && !is_any_tag(text, CELL_TAGS)
        && !is_any_tag(text, LAYOUT_TAGS)
}

/// Whether a brace after `line` opens an item of a JSON list.
fn opens_next_object(line: &str) -> bool {
    line.trim_end().ends_with('[') || line.trim_end().ends_with("},")
}

/// The bytes of each line, without its line break but with any form feed. XML and JSON on one line are
/// broken as if they were indented.
fn split(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut lines = Vec::new();
    let mut start = 0;
    let mut within = Within::Text;
    // Only a quoted cell can hold a line break.
    let tables = if text.contains('"') { delimited::tables(text) } else { Vec::new() };
    let rows: Vec<Range<usize>> =
        tables.into_iter().flat_map(|one| one.rows).map(|row| row.range).collect();
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'\n' if at == start && bytes[..at].ends_with(b"\r") => start += 1,
            b'\n' | b'\r' | b'\x0c' if within == Within::Text && region_at(&rows, at).is_none() => {
                lines.push(start..at + usize::from(byte == b'\x0c'));
                start = at + 1;
            }
            b'{' if within == Within::Text && opens_next_object(&text[start..at]) => {
                lines.push(start..at);
                start = at;
            }
            b'<' => {
                let is_tag = |names: &[&str]| is_any_tag(&text[at..], names);
                let next = match within {
                    _ if is_tag(&["tr"]) => Within::Row,
                    Within::Text | Within::Bullet if is_tag(&["li"]) => Within::Bullet,
                    Within::Row if is_tag(&["/tr", "/table"]) => Within::Text,
                    Within::Bullet if is_tag(&["/li", "ul", "ol", "/ul", "/ol"]) => Within::Text,
                    Within::Text if bytes[..at].ends_with(b">") && opens_element(&text[at..]) => {
                        within
                    }
                    _ => continue,
                };
                if !text[start..at].trim().is_empty() {
                    lines.push(start..at);
                }
                start = at;
                within = next;
            }
            _ => {}
        }
    }
    lines.push(start..text.len());
    lines
}
