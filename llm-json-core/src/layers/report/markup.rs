//! Others' text in a page.

use crate::base::text::{floor_boundary, is_disruptive};
use std::fmt::{self, Display, Write};
use std::ops::Range;

/// Text that stays text.
pub(super) struct Text<'a>(pub(super) &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for c in self.0.chars() {
            match c {
                '<' | '>' | '&' | '"' | '\'' => write!(f, "&#{};", u32::from(c))?,
                '\n' | '\r' | '\t' => f.write_char(c)?,
                _ if is_disruptive(c) => write!(f, "{}", c.escape_default())?,
                _ => f.write_char(c)?,
            }
        }
        Ok(())
    }
}

/// Writes `text` with each range marked in the style of `class`, and titled. A range from a log
/// may point anywhere.
pub(super) fn write_marked(
    page: &mut String,
    text: &str,
    class: &str,
    marks: &[(Range<usize>, &str)],
) -> fmt::Result {
    if text.is_empty() {
        return Ok(());
    }
    let edges = marks.iter().flat_map(|(span, _)| [span.start, span.end]).chain([0, text.len()]);
    let mut edges: Vec<usize> = edges.map(|edge| floor_boundary(text, edge)).collect();
    edges.sort_unstable();
    edges.dedup();
    write!(page, "<pre>")?;
    for (index, &from) in edges.iter().enumerate() {
        // Where something is missing, an empty mark shows the place.
        if marks.iter().any(|(span, _)| span.is_empty() && span.start == from) {
            write!(page, "<mark></mark>")?;
        }
        let piece = Text(&text[from..edges.get(index + 1).copied().unwrap_or(from)]);
        let over = marks.iter().filter(|(span, _)| span.contains(&from));
        match over.min_by_key(|(span, _)| span.len()) {
            Some((_, title)) => {
                write!(page, r#"<mark class="{class}" title="{}">{piece}</mark>"#, Text(title))?;
            }
            None => write!(page, "{piece}")?,
        }
    }
    writeln!(page, "</pre>")
}
