//! The words that ask for less than the whole answer: some parts, or the rest of a list.

use super::fence::block;
use super::minify::minified;
use super::repair::{MAX_ISSUE_CHARS, MAX_ISSUES, is_gap};
use crate::base::outcome::{Code, Issue};
use crate::base::path::strip_key;
use crate::base::text::{clip, one_line};
use std::fmt;

pub(crate) const NULL_FOR_GAP: &str = "null if the task does not give it";

/// How parts are asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PartsForm {
    /// With their old values.
    Shown,
    Afresh,
    /// For fields of a short answer, since a small model reads best when it is asked as it was at first.
    AfreshInWholeFormat,
    /// With all the other fields, so that a native schema stays the same and the provider's cache is read.
    AfreshInWholeAnswer,
}

/// A part of a rejected answer that is asked for alone.
#[derive(Clone, Debug, Default)]
pub(crate) struct AskedPart {
    /// Its key in the reply.
    pub(crate) key: String,
    pub(crate) path: String,
    /// What tells it from similar parts, on one line.
    pub(crate) context: String,
    /// `None` if it was missing, or is asked for afresh.
    pub(crate) written: Option<String>,
    pub(crate) issues: Vec<Issue>,
    /// Whether null takes it out of its list.
    pub(crate) is_removable: bool,
    /// Whether it had no value, so that null may be the true answer.
    pub(crate) is_gap: bool,
    /// Whether it has a rule that the format leaves out, such as the limit of a wide integer.
    pub(crate) has_unshown_rule: bool,
}

impl AskedPart {
    fn heading(&self) -> String {
        let mut heading = one_line(&self.key);
        if !self.is_top_level() {
            heading += &format!(" is {}", one_line(&self.path));
        }
        if !self.context.is_empty() {
            heading += &format!(" ({})", self.context);
        }
        heading
    }

    /// The part with its old value and its issues.
    pub(super) fn shown(&self) -> String {
        let mut words = match &self.written {
            Some(written) => block(&format!("{}:", self.heading()), &minified(written)),
            None => format!("{}.", self.heading()),
        };
        for issue in self.issues.iter().take(MAX_ISSUES) {
            words += &format!("\n- {}", clip(&issue.to_string(), MAX_ISSUE_CHARS));
        }
        if self.is_removable {
            words += "\n- If it should not be in the list at all, give null for it.";
        }
        words
    }

    pub(crate) fn is_left_out(&self) -> bool {
        self.issues.iter().all(|issue| issue.code() == Code::MissingKey)
    }

    /// Whether it is the whole answer, or one of that answer's own fields under its own name.
    pub(crate) fn is_top_level(&self) -> bool {
        self.path.is_empty() || strip_key(&self.path, &self.key) == Some("")
    }

    /// One line with the rules that it broke, unless the format says it all. A model would copy its
    /// old value, so that is shown only if it was of the wrong type.
    pub(super) fn afresh(&self) -> Option<String> {
        let mut line = self.heading();
        let Some(rules) = self.broken_rules() else {
            return (!self.is_top_level()).then(|| format!("- {line}\n"));
        };
        if !line.is_empty() {
            line += ": ";
        }
        Some(format!("- {line}{rules}\n"))
    }

    /// Whether it has a value, which broke only bounds that the format states.
    pub(super) fn breaks_only_shown_bounds(&self) -> bool {
        let is_bound = |issue: &Issue| matches!(issue.code(), Code::OutOfRange | Code::TooLong);
        !self.is_gap && !self.has_unshown_rule && self.issues.iter().all(is_bound)
    }

    fn broken_rules(&self) -> Option<String> {
        // "Expected a number" or "at least 1 character" is what makes a model invent a value.
        let demands_value = |issue: &Issue| is_gap(issue) || issue.code() == Code::TooShort;
        let mut rules = Vec::new();
        for issue in &self.issues {
            let Some(expected) = issue.expected() else { continue };
            if self.is_gap && demands_value(issue) {
                continue;
            }
            match issue.found() {
                // It may have been read rightly, as `"$5 in all"` was, and a second reading may not be.
                Some(found) if issue.code() == Code::WrongType && !self.is_gap => {
                    rules.push(format!("{expected}, found {found}"));
                }
                _ => rules.push(expected.to_owned()),
            }
        }
        if rules.is_empty() {
            return None;
        }
        Some(format!("expected {}", one_line(&clip(&rules.join(", and "), MAX_ISSUE_CHARS))))
    }
}

/// The rest of a list that was cut off.
#[derive(Clone, Debug)]
pub(crate) struct AskedRest {
    pub(crate) path: String,
    /// How many of its items are kept, and the last few of those.
    pub(crate) kept: usize,
    pub(crate) last: Vec<String>,
}

impl fmt::Display for AskedRest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = if self.path.is_empty() { "the list".to_owned() } else { one_line(&self.path) };
        let heading = format!(
            "Your reply was cut off. The first {} items of {list} are kept, and end with these:",
            self.kept
        );
        let last: Vec<String> = self.last.iter().map(|item| minified(item)).collect();
        write!(
            f,
            "{}\nGo on from there. Reply in the same form, but begin {list} with those {} items again, \
             and follow them with every item that remains.",
            block(&heading, &last.join(",\n")),
            self.last.len(),
        )
    }
}
