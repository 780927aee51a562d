//! Words round the answer, or in its comments, that speak against it, though they hold no part of it.

use super::overruling::{contradiction, restatement};
use super::select::Selection;
use crate::base::names::{share_a_word, words};
use crate::base::outcome::{Issue, RepairKind};
use crate::base::suspect::{self, Said, Suspicion};
use crate::base::syntax::{Candidate, Ending};
use crate::base::text::excerpt;
use crate::read::shape;
use std::cell::LazyCell;

impl Selection<'_> {
    /// The query for the first such words, if there are any.
    pub(super) fn remark(&self, candidate: &Candidate) -> Option<Issue> {
        self.in_comments(candidate).or_else(|| self.in_prose(candidate))
    }

    /// The same for an answer that has failed, since a retry that mends or completes it would
    /// otherwise leave its warning behind.
    pub(super) fn warning(&self, candidate: &Candidate) -> Option<Issue> {
        if matches!(candidate.ending, Ending::Broken(_)) {
            return None;
        }
        // A later attempt may be what took this one back.
        self.remark(candidate).filter(|query| query.suspicion() != Some(Suspicion::Retracted))
    }

    fn in_comments(&self, candidate: &Candidate) -> Option<Issue> {
        const VACANT: [&str; 10] = ["\n", "null", "None", "\"\"", "''", "[]", "{}", "[", "{", ":"];
        let text = self.reply.text;
        for mark in &self.parser.marks[candidate.marks.clone()] {
            if mark.kind != RepairKind::Comment {
                continue;
            }
            let before = text[..mark.span().start].trim_end_matches([' ', '\t', ',']);
            let follows_value = !VACANT.iter().any(|end| before.ends_with(end));
            let comment = &text[mark.span()];
            if let Some(suspicion) = suspect::in_comment(comment, follows_value) {
                let query = Issue::suspect(suspicion, excerpt(comment));
                return Some(query.at(String::new(), mark.span()));
            }
        }
        None
    }

    fn in_prose(&self, candidate: &Candidate) -> Option<Issue> {
        if self.stands_alone(candidate) {
            return None;
        }
        let text = self.reply.text;
        let answer = self.value(candidate);
        let mut start = 0;
        let mut end = candidate.span.end;
        for (span, is_answer) in &self.places {
            // What lies between the answer and the same again has been overruled by that.
            if *is_answer {
                end = span.end.max(candidate.span.end);
            }
            // What came before an earlier value is about that.
            if span.end <= candidate.span.start && !self.misfits.is_empty() {
                start = span.end;
            }
        }
        let before = self.layout().content(start..candidate.span.start);
        let after = self.layout().content(end..text.len());
        let afterthought = self.layout().reasoning_after(end);
        let vacant = LazyCell::new(|| {
            let mut vacant = Vec::new();
            for field in shape::vacant_fields(self.graph, answer) {
                vacant.append(&mut words(&field.name));
            }
            vacant
        });
        let names_vacant_field =
            &|sentence: &str| sentence.split(' ').any(|word| share_a_word(&words(word), &vacant));
        let said = Said {
            before: &before,
            answer,
            after: &after,
            afterthought: &afterthought,
            names_vacant_field,
        };
        let unquoted = afterthought.replace("\":", ":");
        let (suspicion, words) = if let Some(found) = suspect::in_prose(&said) {
            found
        } else if let Some(words) = restatement(&after, answer) {
            (Suspicion::Retracted, words)
        } else if let Some(words) = restatement(&afterthought, answer) {
            (Suspicion::Retracted, words)
        } else {
            (Suspicion::Retracted, contradiction(&unquoted, answer, None)?)
        };
        let span = text.find(words).map_or(candidate.span.clone(), |at| at..at + words.len());
        Some(Issue::suspect(suspicion, excerpt(words)).at(String::new(), span))
    }
}
