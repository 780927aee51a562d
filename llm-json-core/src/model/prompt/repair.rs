//! The repair prompt: the latest reply, its issues and the schema, and no history.

use super::fence::block;
use super::first::instruction_for;
use super::parts::{AskedPart, AskedRest, PartsForm};
use super::rows::AskedRows;
use super::shorten::{self, MAX_REPLY_BYTES};
use super::wording::Wording;
use crate::base::order::Order;
use crate::base::outcome::{Cause, Code, Issue, Rejection};
use crate::base::text::{clip, quoted};
use crate::schema::{Form, ROOT, Schema};
use std::collections::HashSet;
use std::fmt;

pub(crate) const BE_BRIEF: &str =
    "Be brief in your wording, so that the whole answer fits, but leave out no item.";
const COMPLETE: &str = "Reply with the complete, compact JSON only.";

/// A small model that is told a field's bound again aims at it, and writes 5.90 as 590.
const MIND_THE_RULES: &str = "(Mind the rules of the format.)\n";

// What to write where the truth breaks the schema. A model may ignore these, so checks back them up.
pub(crate) const NULL_IF_NOT_GIVEN: &str = "If the task does not give a value, write null for it.";
/// For a key that was left out. A small model takes a plainer offer even where the value is there.
const NULL_IF_NOWHERE: &str = "(A value that is nowhere in the task is null.)\n";
const EMPTY_IF_NO_ITEMS: &str = "Write [] for a list that has no items.";
const NULL_IF_NO_ANSWER: &str = "If the task cannot be answered in this form, reply with null.";
const AS_THE_TASK_SAYS: &str = "Write each number as the task gives it, even if it breaks a rule.";
const SAME_IF_RIGHT: &str = "If a value that is queried is right after all, write it again.";

/// How many issues a prompt lists, and how much of each.
pub(crate) const MAX_ISSUES: usize = 10;
pub(crate) const MAX_ISSUE_CHARS: usize = 400;

/// A prompt that asks a model to put a rejected reply right. Print it, or call `to_string`.
///
/// ```
/// use llm_json_core::LlmOutput;
///
/// let rejection = Vec::<u8>::from_reply("[1, 300]").unwrap_err();
/// let prompt = Vec::<u8>::repair_prompt(&rejection).task("List the ages.").to_string();
/// assert!(prompt.contains("List the ages."));
/// assert!(prompt.contains("- [1]: expected at most 255, found 300"));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct RepairPrompt<'a> {
    schema: &'a Schema,
    rejection: &'a Rejection,
    task: Option<String>,
    include_task: Option<bool>,
    wording: Wording,
    /// Whether the request has the schema already.
    pub(crate) schema_is_given: bool,
    /// The parts to ask for in place of the whole, and the schema of that answer.
    pub(crate) parts: Option<(&'a [AskedPart], &'a Schema)>,
    /// Or else the rest of a list.
    pub(crate) rest: Option<AskedRest>,
    /// Or else the items of some rows, and the schema of their list.
    pub(crate) rows: Option<(&'a AskedRows, &'a Schema)>,
    pub(crate) parts_form: PartsForm,
    /// The schema of the whole with null offered for each gap, if the model found no value for one.
    pub(crate) whole_with_gaps: Option<&'a Schema>,
    /// The keys that a reply with parts is to have.
    pub(crate) keys: &'a [String],
    /// Whether a value was missing, where the issues alone may not show that.
    pub(crate) has_gap: bool,
    /// Whether a number that breaks a bound is in the task.
    pub(crate) has_given_number: bool,
    /// Whether a hint takes the place of the bounds that were broken.
    pub(crate) hints_at_bounds: bool,
    /// How often this model has had this very prompt.
    pub(crate) times_sent: usize,
}

impl Schema {
    /// A prompt that asks for `rejection`'s reply to be put right.
    pub fn repair_prompt<'a>(&'a self, rejection: &'a Rejection) -> RepairPrompt<'a> {
        RepairPrompt {
            schema: self,
            rejection,
            task: None,
            include_task: None,
            wording: Wording::default(),
            schema_is_given: false,
            parts: None,
            rest: None,
            rows: None,
            parts_form: PartsForm::Shown,
            whole_with_gaps: None,
            keys: &[],
            has_gap: false,
            has_given_number: false,
            hints_at_bounds: false,
            times_sent: 0,
        }
    }
}

impl RepairPrompt<'_> {
    /// Gives the original task. It is left out when every issue is one of form alone, since all
    /// the information is then in the reply. Without it, a model invents what is missing.
    pub fn task(self, task: impl Into<String>) -> Self {
        Self { task: Some(task.into()), ..self }
    }

    /// Forces the task in or out, whatever the issues are.
    pub fn include_task(self, include: bool) -> Self {
        Self { include_task: Some(include), ..self }
    }

    /// Sets how the schema is put.
    pub fn wording(self, wording: Wording) -> Self {
        Self { wording, ..self }
    }

    /// The rejection, for a caller who words the prompt.
    pub fn rejection(&self) -> &Rejection {
        self.rejection
    }

    /// The task, if the prompt is to hold it.
    pub fn included_task(&self) -> Option<&str> {
        let is_form_alone =
            |issue: &Issue| matches!(issue.code(), Code::Malformed | Code::UnknownKey);
        let needed = || {
            self.parts.is_none() && self.is_over_long()
                || !self.rejection.issues().iter().all(is_form_alone)
                || !self.has_whole_value()
        };
        let task = self.task.as_deref()?;
        self.include_task.unwrap_or_else(needed).then_some(task)
    }

    fn is_over_long(&self) -> bool {
        self.rejection.reply().len() > MAX_REPLY_BYTES
    }

    /// Reading stops at a syntax fault, so the reply may lack more than its issues say.
    fn has_whole_value(&self) -> bool {
        let reply = self.rejection.reply();
        let balanced = reply.matches(['{', '[']).count() <= reply.matches(['}', ']']).count();
        // Where every field is optional, `{"error": "…"}` lacks none that is required.
        let fields = self.schema.0[ROOT].fields();
        let has_a_field = fields.is_empty() || fields.iter().any(|one| reply.contains(&one.name));
        balanced && has_a_field && self.schema.0.required_keys().all(|key| reply.contains(key))
    }

    /// The first issue of each kind comes before any repeat, so that one fault in 200 items does
    /// not crowd out the others.
    fn listed_issues(&self) -> Vec<&Issue> {
        let mut kinds = HashSet::new();
        let mut issues = Vec::new();
        for (index, issue) in self.rejection.issues().iter().enumerate() {
            let kind = (issue.code(), issue.path().replace(|c: char| c.is_ascii_digit(), ""));
            let is_repeat = !kinds.insert(kind);
            issues.push((is_repeat, index, issue));
        }
        issues.order_by_key(|&(is_repeat, ..)| is_repeat);
        issues.truncate(MAX_ISSUES);
        issues.order_by_key(|&(_, index, _)| index);
        issues.into_iter().map(|(.., issue)| issue).collect()
    }

    /// The rejected reply, shortened around its faults if it is over-long and the task is there
    /// to redo it from. Otherwise what is not shown would be lost.
    pub(crate) fn reply(&self) -> String {
        let reply = self.rejection.reply();
        if !self.is_over_long() || self.included_task().is_none() {
            return reply.trim().to_owned();
        }
        let listed = self.listed_issues();
        shorten::around(reply, listed.iter().filter_map(|issue| Some(issue.span()?.start)))
    }

    fn problems(&self) -> String {
        let listed = self.listed_issues();
        let mut lines = vec!["It has these problems:".to_owned()];
        for issue in &listed {
            lines.push(format!("- {}", clip(&issue.to_string(), MAX_ISSUE_CHARS)));
        }
        if self.rejection.count() > listed.len() {
            lines.push(format!("- and {} more like these", self.rejection.count() - listed.len()));
        }
        lines.join("\n")
    }

    /// The last line, which says how to reply.
    fn instruction(&self) -> String {
        let issues = self.rejection.issues();
        let is_too_long =
            |issue: &Issue| matches!(issue.code(), Code::CutOff | Code::TooLarge | Code::Runaway);
        let mut sentences = self.ways_out();
        let again = format!("This is request {} for the same thing.", self.times_sent + 1);
        if self.times_sent > 0 {
            sentences.insert(0, &again);
        }
        let only_keys;
        if self.parts_form == PartsForm::AfreshInWholeFormat {
            let keys: Vec<String> = self.keys.iter().map(|key| quoted(key)).collect();
            let noun = if keys.len() == 1 { "key" } else { "keys" };
            // Told to write those alone, a small model crams the other fields into them.
            only_keys = format!("It needs only the {noun} {}.", keys.join(", "));
            sentences.extend([instruction_for(self.schema), &only_keys]);
        } else if self.parts_form == PartsForm::AfreshInWholeAnswer {
            sentences.push(COMPLETE);
        } else if let Some(schema) = self.narrow_schema() {
            sentences.push(instruction_for(schema));
        } else if issues.iter().any(is_too_long) {
            sentences.extend([BE_BRIEF, COMPLETE]);
        } else {
            sentences.push("Reply with the complete, corrected, compact JSON only.");
        }
        sentences.join(" ")
    }

    /// The schema of the reply, if less than the whole is asked for.
    fn narrow_schema(&self) -> Option<&Schema> {
        let of_rows = self.rows.map(|(_, schema)| schema);
        let of_rest = self.rest.as_ref().map(|_| self.schema);
        self.parts.map(|(_, schema)| schema).or(of_rows).or(of_rest)
    }

    /// What to write where the truth breaks the schema.
    fn ways_out(&self) -> Vec<&'static str> {
        let issues = self.rejection.issues();
        let is_no_answer = |issue: &Issue| {
            issue.code() == Code::NoJson || issue.path().is_empty() && is_gap(issue)
        };
        let parts = self.parts.map_or(&[][..], |(parts, _)| parts);
        let is_not_in_source = issues.iter().any(|issue| issue.code() == Code::NotInSource);
        let asks_for_gap = parts.iter().any(|part| part.is_gap);
        let mut sentences = Vec::new();
        if issues.iter().any(is_no_answer) {
            sentences.push(NULL_IF_NO_ANSWER);
        } else if self.has_gap || asks_for_gap || issues.iter().any(is_gap) {
            // The question about a gap says so itself.
            if !asks_for_gap || is_not_in_source {
                sentences.push(NULL_IF_NOT_GIVEN);
            }
            let schema = self.parts.map_or(self.schema, |(_, schema)| schema);
            if schema.0.has_type(|ty| matches!(ty.form, Form::List(_))) {
                sentences.push(EMPTY_IF_NO_ITEMS);
            }
        }
        if self.has_given_number {
            sentences.push(AS_THE_TASK_SAYS);
        }
        if issues.iter().any(Issue::is_query_of_check) {
            sentences.push(SAME_IF_RIGHT);
        }
        sentences
    }

    /// The format of the whole answer, unless the request has it already.
    fn missing_format(&self) -> String {
        if self.schema_is_given { String::new() } else { self.schema.section(self.wording) + "\n" }
    }

    /// All that follows the task.
    pub(crate) fn question(&self) -> String {
        if let Some(request) = self.narrow_request() {
            return request;
        }
        let faults = match &self.rest {
            Some(rest) => rest.to_string(),
            None => {
                format!("{}\n{}", block("This reply was rejected:", &self.reply()), self.problems())
            }
        };
        format!("{faults}\n{}{}", self.missing_format(), self.instruction())
    }

    /// What to say next in a conversation that already holds the task, the schema and the reply.
    pub(crate) fn follow_up(&self) -> String {
        if let Some(request) = self.narrow_request() {
            return request;
        }
        match &self.rest {
            Some(rest) => format!("{rest} {}", self.instruction()),
            None => {
                format!("That reply was rejected. {}\n\n{}", self.problems(), self.instruction())
            }
        }
    }

    /// The request for parts or rows, which have a format of their own.
    fn narrow_request(&self) -> Option<String> {
        if let Some((rows, schema)) = self.rows {
            return Some(format!(
                "{rows}\n{}\n{}",
                schema.section(self.wording),
                self.instruction()
            ));
        }
        self.parts.map(|(parts, schema)| self.request_for(parts, schema))
    }

    fn request_for(&self, parts: &[AskedPart], schema: &Schema) -> String {
        let format = |schema: &Schema| schema.section(self.wording);
        let notes: String = if self.hints_at_bounds {
            MIND_THE_RULES.to_owned()
        } else {
            parts.iter().filter_map(AskedPart::afresh).collect()
        };
        let request = match self.parts_form {
            PartsForm::Shown => {
                let parts: Vec<String> = parts.iter().map(AskedPart::shown).collect();
                format!(
                    "Correct only these parts of your answer.\n\n{}\n\n{}\n",
                    parts.join("\n\n"),
                    format(schema)
                )
            }
            PartsForm::Afresh if parts.iter().all(AskedPart::is_top_level) => {
                format!("{}\n{notes}", format(schema))
            }
            PartsForm::Afresh => format!("Give only this:\n{notes}{}\n", format(schema)),
            // Offered null in a note, a small model mostly takes it. Within the format, it reads first.
            PartsForm::AfreshInWholeFormat | PartsForm::AfreshInWholeAnswer => {
                match self.whole_with_gaps {
                    Some(whole) => format!("{}\n{notes}", format(whole)),
                    None if parts.iter().any(|part| part.is_gap) => {
                        self.missing_format() + &notes + NULL_IF_NOWHERE
                    }
                    None => self.missing_format() + &notes,
                }
            }
        };
        request + &self.instruction()
    }

    /// Whether the last line names the parts, and the format states each bound that they broke.
    pub(crate) fn could_hint_at_bounds(&self) -> bool {
        self.parts_form == PartsForm::AfreshInWholeFormat
            && !self.has_given_number
            && self
                .parts
                .is_some_and(|(parts, _)| parts.iter().all(AskedPart::breaks_only_shown_bounds))
    }
}

/// Whether `issue` is about a value that the model did not give.
pub(crate) fn is_gap(issue: &Issue) -> bool {
    matches!(issue.code(), Code::Blank | Code::MissingKey) || issue.cause() == Cause::Null
}

impl fmt::Display for RepairPrompt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(task) = self.included_task().filter(|task| !task.is_empty()) {
            writeln!(f, "{}", block("Task:", task))?;
        }
        f.write_str(&self.question())
    }
}
