use super::{Issue, Layer};
use crate::base::order::Order;
use crate::base::table::HashSet;
use crate::base::text::{counted, floor_boundary, is_disruptive};
use std::fmt;
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

const ISSUES_PRINTED: usize = 20;
/// Bytes of the reply's line printed on either side of a fault's start.
const CONTEXT: usize = 50;

/// Why a reply gave no value.
///
/// It prints like a compiler error:
///
/// ```
/// use llm_json_core::LlmOutput;
///
/// let rejection = Vec::<u8>::from_reply("[1, 300]").unwrap_err();
/// assert_eq!(
///     rejection.to_string(),
///     "\
/// reply rejected in the semantic layer, with 1 issue
///
/// error[out_of_range]: [1]: expected at most 255, found 300
///  --> line 1, column 5
///   | [1, 300]
///   |     ^^^"
/// );
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    /// Never empty, and ordered by layer.
    issues: Vec<Issue>,
    unlisted: usize,
    reply: String,
}

impl Rejection {
    pub(crate) fn new(mut issues: Vec<Issue>, unlisted: usize, reply: &str) -> Self {
        debug_assert!(!issues.is_empty());
        issues.order_by_key(Issue::layer);
        Self { issues, unlisted, reply: reply.to_owned() }
    }

    /// The first layer that failed.
    pub fn layer(&self) -> Layer {
        self.issues.first().map_or(Layer::Syntax, Issue::layer)
    }

    /// Every issue found, the earliest layer first. There is at least one, and at most 1,000 for
    /// each layer.
    pub fn issues(&self) -> &[Issue] {
        &self.issues
    }

    /// The text that was rejected. Of a reply past the size limit, only the start is kept.
    pub fn reply(&self) -> &str {
        &self.reply
    }

    /// This rejection with `more` issues, less those at a path that has one already.
    pub(crate) fn and(self, mut more: Vec<Issue>) -> Self {
        let mut known = HashSet::default();
        for issue in &self.issues {
            known.insert(issue.path());
        }
        more.retain(|issue| !known.contains(issue.path()));
        self.with(more)
    }

    /// This rejection with all of `more`.
    pub(crate) fn with(mut self, mut more: Vec<Issue>) -> Self {
        self.issues.append(&mut more);
        self.issues.order_by_key(Issue::layer);
        self
    }

    pub(crate) fn map_issues(self, change: impl FnMut(Issue) -> Issue) -> Self {
        Self { issues: self.issues.into_iter().map(change).collect(), ..self }
    }

    /// How many issues were found, listed or not.
    pub(crate) fn count(&self) -> usize {
        self.issues.len() + self.unlisted
    }

    fn underline(&self, span: Range<usize>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.reply.as_str();
        let start = floor_boundary(text, span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |len| start + len);
        let line = text[..start].matches('\n').count() + 1;
        let column = text[line_start..start].chars().count() + 1;

        let from = floor_boundary(text, start.saturating_sub(CONTEXT)).max(line_start);
        let to = floor_boundary(text, start + CONTEXT).min(line_end);
        let end = floor_boundary(text, span.end).clamp(start, to);
        let shown = |range: Range<usize>| text[range].replace(is_disruptive, " ");
        let before = format!("{}{}", if from > line_start { "…" } else { "" }, shown(from..start));
        let after = if to < line_end { "…" } else { "" };
        writeln!(f, "\n --> line {line}, column {column}")?;
        writeln!(f, "  | {before}{}{after}", shown(start..to))?;
        let carets = "^".repeat(shown(start..end).width().max(1));
        write!(f, "  | {}{carets}", " ".repeat(before.width()))
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = counted(self.count(), "issue");
        write!(f, "reply rejected in the {} layer, with {count}", self.layer())?;
        for issue in self.issues.iter().take(ISSUES_PRINTED) {
            write!(f, "\n\nerror[{}]: {issue}", issue.code())?;
            if let Some(span) = issue.span() {
                self.underline(span, f)?;
            }
        }
        if self.count() > ISSUES_PRINTED {
            write!(f, "\n\nand {} more", self.count() - ISSUES_PRINTED)?;
        }
        Ok(())
    }
}

impl std::error::Error for Rejection {}
