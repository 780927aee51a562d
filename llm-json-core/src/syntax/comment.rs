//! Comments inside a value, which are harmless unless they stand in for some of it.

use super::bare::{EVERY_ITEM, starts_with_ellipsis};
use super::source::Token;
use super::value::Expect;
use super::{Halt, Observer, Run, Scan};
use crate::outcome::{Code, RepairKind};

impl<O: Observer> Run<'_, O> {
    pub(super) fn comment(&mut self, at: usize) -> Scan {
        let found = self.source.comment_end(at)?;
        let end = found.unwrap_or(self.source.text.len());
        let comment = &self.source.text[at..end];
        // A comment with no end may have swallowed members.
        if found.is_none() && (comment.starts_with("/*") || comment.contains([',', ':', '"'])) {
            self.parser.pos = end;
            return Err(Halt::CutOff);
        }
        if self.takes_a_members_place(at, end)? || counts_what_is_left_out(comment) {
            return self.fail(Code::Elided, at, EVERY_ITEM);
        }
        self.mark(RepairKind::Comment, at..end);
        self.parser.pos = end;
        Ok(())
    }

    /// Whether the comment at `at..end` stands where the next item would, as in `[1, /* etc. */]`,
    /// and not beside one, as in `[1, // the first`. Fields have names, so a comment among them
    /// takes a place only as the last line, with no field to be about.
    fn takes_a_members_place(&self, at: usize, end: usize) -> Scan<bool> {
        let before = self.source.text[..at].trim_end_matches([' ', '\t']);
        let (has_own_line, draft) = (before.ends_with(['\n', '\r']), &self.parser.draft);
        let is_last =
            matches!(self.source.ahead(end)?.token, Token::Close(_) | Token::End | Token::Fence);
        Ok(match draft.in_object {
            true => is_last && (has_own_line || before.ends_with('{')),
            false => has_own_line || is_last && draft.expect == Expect::Value,
        })
    }
}

/// Whether a comment is only an ellipsis or a count, as `// ...` and `/* 20 more */` are. Those
/// mean the same wherever they stand.
pub(crate) fn counts_what_is_left_out(comment: &str) -> bool {
    let text = comment.trim_matches(['/', '*', '#', ' ', '\r', '(', ')', '+']);
    let mut words = text.trim_start_matches("and ").split(' ');
    starts_with_ellipsis(text)
        || words.next().is_some_and(|count| count.parse::<u32>().is_ok())
            && words.next() == Some("more")
}
