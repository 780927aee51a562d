//! Comments inside a value, which are harmless unless they stand in for some of it.

use super::bare::EVERY_ITEM;
use super::source::Token;
use super::value::Expect;
use super::{Caveat, Halt, Observer, Run, Scan};
use crate::base::outcome::{Code, RepairKind};
use crate::base::text::starts_with_ellipsis;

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
        let is_last =
            matches!(self.source.ahead(end)?.token, Token::Close(_) | Token::End | Token::Fence);
        let before = self.source.text[..at].trim_end_matches([' ', '\t']);
        let has_own_line = before.ends_with(['\n', '\r']);
        let takes_a_place = if self.parser.draft.in_object {
            // Fields have names, so only a comment with no field after it can stand for some.
            let follows_bracket = has_own_line && before.trim_end().ends_with(['{', '}', ']']);
            is_last && (before.ends_with('{') || follows_bracket)
        } else {
            // `[1, // the first` is beside an item, and `[1, 2 // etc.` may be in place of the next.
            let is_item_due = self.parser.draft.expect == Expect::Value;
            has_own_line || is_last && (is_item_due || !self.has_commented_item())
        };
        if takes_a_place || counts_what_is_left_out(comment) {
            return self.fail(Code::Elided, at, EVERY_ITEM);
        }
        if is_last && has_own_line {
            self.parser.caveats.push((at, Caveat::LastComment));
        }
        self.mark(RepairKind::Comment, at..end);
        self.parser.pos = end;
        Ok(())
    }

    /// Whether the open list has had a comment, so that its items are being annotated.
    fn has_commented_item(&self) -> bool {
        let Some(list) = self.parser.stack.last() else { return false };
        let start = self.parser.tree[list.node].span.start;
        for mark in self.parser.marks.iter().rev().take(64) {
            if mark.start <= start {
                break;
            }
            if mark.kind == RepairKind::Comment {
                return true;
            }
        }
        false
    }
}

/// Whether a comment is only an ellipsis or a count, as `// ...` and `/* 20 more */` are. Those
/// mean the same wherever they stand.
pub(crate) fn counts_what_is_left_out(comment: &str) -> bool {
    let text = comment.trim_matches(['/', '*', '#', ' ', '\r', '(', ')', '+']);
    let mut words = text.trim_start_matches("and ").split(' ');
    starts_with_ellipsis(text)
        || words.next().unwrap_or_default().parse::<u32>().is_ok() && words.next() == Some("more")
}
