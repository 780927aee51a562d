//! A request's messages as a provider gets them: less what a native schema says already, and with the
//! places at which its cache is to keep what came before.

use crate::base::reply::Constraint;
use crate::model::conversation::{Message, Role};
use crate::model::prompt::ONE_OBJECT;
use crate::provider::wire::ask::Ask;
use serde_json::{Value, json};
use std::borrow::Cow;

/// All that is left to ask of a model whose reply is held to the schema.
const COMPACT: &str = "Compact JSON";

pub(super) struct Turn<'a> {
    pub(super) message: Cow<'a, Message>,
    /// The bytes of its text at which something ends that later requests repeat.
    marks: Vec<usize>,
}

impl Turn<'_> {
    pub(super) fn is_marked(&self) -> bool {
        !self.marks.is_empty()
    }

    /// Its text as blocks of this type, of which each that ends at a mark has the member `marker`.
    /// Providers refuse a blank block, so white space goes with the next.
    pub(super) fn blocks(&self, kind: &str, marker: &(&str, Value)) -> Vec<Value> {
        let text = &self.message.content;
        let mut blocks = Vec::new();
        let mut start = 0;
        for &end in self.marks.iter().chain([&text.len()]) {
            let Some(words) = text.get(start..end).filter(|words| !words.trim().is_empty()) else {
                continue;
            };
            let mut block = json!({ "type": kind, "text": words });
            if self.marks.contains(&end) {
                block[marker.0] = marker.1.clone();
            }
            blocks.push(block);
            start = end;
        }
        blocks
    }
}

/// The messages of `ask`. The history is marked at the last of its messages that `takes_mark`.
pub(super) fn turns<'a>(ask: &Ask<'a>, takes_mark: fn(&Message) -> bool) -> Vec<Turn<'a>> {
    let transcript = &ask.request.question.transcript;
    let (shared, layout) = (transcript.shared, &transcript.layout);
    let history_end = transcript.messages[..shared].iter().rposition(takes_mark);
    let mut turns = Vec::new();
    for (index, message) in ask.messages().enumerate() {
        let mut marks = Vec::new();
        if index == shared {
            marks.push(layout.briefing_bytes);
            marks.extend(ask.plan.caches_task.then_some(layout.task_bytes));
            marks.retain(|&end| end > 0);
        } else if Some(index) == history_end || index == 0 && message.role == Role::System {
            marks.push(message.content.len());
        }
        if !ask.marks_cache() {
            marks.clear();
        }
        let mut message = Cow::Borrowed(message);
        if index == 0 && leaves_out_format(ask) {
            let content = &mut message.to_mut().content;
            content.replace_range(layout.format.clone(), "");
            if let Some(rest) = content.strip_suffix(ONE_OBJECT) {
                *content = format!("{rest}{COMPACT}");
            }
            for end in &mut marks {
                *end = end.saturating_sub(layout.format.len()).min(content.len());
            }
            if message.role == Role::System && message.content.is_empty() {
                continue;
            }
        }
        turns.push(Turn { message, marks });
    }
    turns
}

/// Whether the model reads the native schema, which has all the descriptions and rules.
fn leaves_out_format(ask: &Ask<'_>) -> bool {
    ask.plan.shows_schema && matches!(ask.plan.constraint, Constraint::Schema(_))
}

/// What marks a block for OpenAI's cache.
pub(super) fn openai_marker() -> (&'static str, Value) {
    ("prompt_cache_breakpoint", json!({ "mode": "explicit" }))
}

/// Whether it has text that can be cut at a mark. OpenAI is given a mark in no other.
pub(super) fn is_input(message: &Message) -> bool {
    matches!(message.role, Role::System | Role::User) && !message.content.trim().is_empty()
}

/// The options that stop OpenAI from charging to write the whole of each request to its cache. That is
/// left on for a turn with tools, since the next turn repeats all of this one.
pub(super) fn openai_cache_options(ask: &Ask<'_>) -> Option<Value> {
    (ask.plan.takes_marks && ask.request.tools().is_none()).then(|| json!({ "mode": "explicit" }))
}
