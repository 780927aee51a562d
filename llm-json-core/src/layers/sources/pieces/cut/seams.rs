//! How well each line, or a place within one, would start a piece.

use crate::source::structure::{Line, Role};
use unicode_normalization::char::is_combining_mark;

/// How good a place to cut is, from the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Seam {
    /// After a heading or a header.
    Unwanted,
    /// Before an indented line, which goes on from the last.
    Continuation,
    Line,
    /// After a line that ends a sentence.
    FullStop,
    Paragraph,
    Heading,
}

/// The seam before each of `lines`.
pub(super) fn seams(lines: &[Line<'_>]) -> Vec<Seam> {
    let mut seams = vec![Seam::Heading];
    let mut is_under_title = false;
    for (previous, line) in std::iter::zip(lines, lines.iter().skip(1)) {
        if !previous.is_blank() {
            is_under_title = previous.role != Role::Text;
        }
        seams.push(if is_under_title {
            Seam::Unwanted
        } else if matches!(line.role, Role::Heading(_)) {
            Seam::Heading
        } else if line.is_blank() {
            Seam::Line
        } else if previous.is_blank() || previous.raw.ends_with('\x0c') {
            Seam::Paragraph
        } else if line.indent() > previous.indent() {
            Seam::Continuation
        } else if previous.raw.trim_end().ends_with(['.', '!', '?', '。', '！', '？']) {
            Seam::FullStop
        } else {
            Seam::Line
        });
    }
    seams
}

/// How good a place within a line is, from the worst.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Break {
    /// Before an accent, or within a CRLF or an emoji.
    Cluster,
    Word,
    Punctuation,
    /// Between two figures, as in `1 250`.
    Figures,
    Space,
    Clause,
    Sentence,
}

pub(super) fn break_at(text: &str, at: usize) -> Break {
    let (before, after) = text.split_at(at);
    let mut behind = before.chars().rev();
    let (Some(last), Some(next)) = (behind.next(), after.chars().next()) else {
        return Break::Word;
    };
    let earlier = behind.next().unwrap_or(' ');
    let is_joined = [last, next].contains(&'\u{200d}') || (last, next) == ('\r', '\n');
    if is_combining_mark(next) || is_joined {
        return Break::Cluster;
    }
    match last {
        '。' | '！' | '？' | '\n' => Break::Sentence,
        '，' | '、' | '；' if !next.is_numeric() => Break::Clause,
        ' ' | '\t'
            if matches!(earlier, '.' | '!' | '?' | '।' | '؟')
                && !next.is_lowercase()
                && !next.is_numeric() =>
        {
            Break::Sentence
        }
        ' ' | '\t' if earlier.is_numeric() && next.is_numeric() => Break::Figures,
        ' ' | '\t' if matches!(earlier, ';' | '}') => Break::Clause,
        ' ' | '\t' => Break::Space,
        _ if !last.is_alphanumeric() && !next.is_numeric() => Break::Punctuation,
        _ => Break::Word,
    }
}
