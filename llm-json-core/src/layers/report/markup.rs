//! Others' text in a page.

use crate::base::order::Order;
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
    let mut edges = vec![0, text.len()];
    for (span, _) in marks {
        edges.push(floor_boundary(text, span.start));
        edges.push(floor_boundary(text, span.end));
    }
    edges.order_by(Ord::cmp);
    edges.dedup();
    write!(page, "<pre>")?;
    for (index, &from) in edges.iter().enumerate() {
        // Where something is missing, an empty mark shows the place.
        if marks.iter().any(|(span, _)| span.is_empty() && span.start == from) {
            write!(page, "<mark></mark>")?;
        }
        let piece = Text(&text[from..edges.get(index + 1).copied().unwrap_or(from)]);
        match title_at(marks, from) {
            Some(title) => {
                write!(page, r#"<mark class="{class}" title="{}">{piece}</mark>"#, Text(title))?;
            }
            None => write!(page, "{piece}")?,
        }
    }
    writeln!(page, "</pre>")
}

/// The title of the first of the shortest marks that cover the byte `at`.
fn title_at<'a>(marks: &[(Range<usize>, &'a str)], at: usize) -> Option<&'a str> {
    let mut found = None;
    let mut shortest = 0;
    for (span, title) in marks {
        if span.contains(&at) && (found.is_none() || span.len() < shortest) {
            found = Some(*title);
            shortest = span.len();
        }
    }
    found
}
