//! Whether a task gives a value: in its sources or, if it has none, in its text, its history and
//! the system prompt.

use crate::base::order::Order;
use crate::model::conversation::Task;
use crate::read::answer::Node;
use crate::schema::TypeGraph;
use crate::source::{self, Evidence, Sought, Source, Span};
use crate::source::{Leaf, leaves};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

/// What the values of an answer are sought in. Nothing is indexed until one is.
#[derive(Clone)]
pub(crate) struct Given {
    task: Arc<Task>,
    system: Option<String>,
    texts: OnceLock<Vec<Source>>,
}

/// How a string or number of an answer stands in the task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Found {
    Nowhere,
    /// Only in places that other values of the answer account for.
    Claimed,
    InOwnPlace,
}

impl Given {
    pub(crate) fn by(task: Arc<Task>, system: Option<String>) -> Self {
        Self { task, system, texts: OnceLock::new() }
    }

    /// For a model that is shown only these parts of the task's sources.
    pub(crate) fn by_parts(task: Arc<Task>, parts: Vec<Source>) -> Self {
        Self { task, system: None, texts: parts.into() }
    }

    pub(super) fn has_source(&self) -> bool {
        !self.task.sources.is_empty()
    }

    /// Whether the model was sent a file, in which nothing can be sought.
    pub(super) fn has_attachment(&self) -> bool {
        let Task { attachments, history, .. } = &*self.task;
        !attachments.is_empty() || history.iter().any(|message| !message.attachments.is_empty())
    }

    fn texts(&self) -> &[Source] {
        self.texts.get_or_init(|| {
            if self.has_source() {
                return self.task.sources.clone();
            }
            let mut texts = vec![&self.task.text];
            texts.extend(&self.system);
            for message in &self.task.history {
                texts.push(&message.content);
                texts.extend(message.tool_calls.iter().map(|call| &call.arguments));
            }
            let named =
                |(index, text): (usize, &String)| Source::new(text).named(index.to_string());
            texts.into_iter().enumerate().map(named).collect()
        })
    }

    /// Whether the task has `text`, even if that is no value of its field's type.
    pub(super) fn has_text(&self, text: &str) -> bool {
        self.texts().iter().any(|source| source.find_text(text).is_found())
    }

    /// How each value of `answer` is found, by its path. One that cannot be sought is left out.
    pub(super) fn search(&self, answer: &Node, graph: &TypeGraph) -> HashMap<String, Found> {
        let mut leaves = leaves(answer, graph);
        leaves.retain(Leaf::is_copied);
        let sought: Vec<Sought> = leaves.iter().map(|leaf| leaf.sought.clone()).collect();
        let places: HashMap<&Sought, Evidence> =
            sought.iter().zip(source::find_all(self.texts(), &sought)).collect();

        // A quote spans the values that it speaks of, and takes no place from them.
        let mut claims: HashMap<&Sought, usize> = HashMap::new();
        for leaf in leaves.iter().filter(|leaf| !leaf.is_quote()) {
            *claims.entry(&leaf.sought).or_default() += 1;
        }
        let free = free_places(claims.keys().map(|&sought| (sought, &places[sought])));

        let mut found = HashMap::new();
        for leaf in &leaves {
            let how = if !places[&leaf.sought].is_found() {
                Found::Nowhere
            } else if leaf.is_quote() || free.get(&leaf.sought) >= claims.get(&leaf.sought) {
                Found::InOwnPlace
            } else {
                Found::Claimed
            };
            found.insert(leaf.path.clone(), how);
        }
        found
    }
}

/// How many places each value has that lie in no other value's, as the 12 of `12 Main St` does.
fn free_places<'a>(
    values: impl Iterator<Item = (&'a Sought, &'a Evidence)>,
) -> HashMap<&'a Sought, usize> {
    let mut places: Vec<(&Span, &Sought)> = Vec::new();
    for (sought, evidence) in values {
        places.extend(evidence.spans().iter().map(|span| (span, sought)));
    }
    places.order_by_key(|&(span, _)| (&span.source, span.range.start, Reverse(span.range.end)));

    let mut free = HashMap::new();
    let mut outer: Option<&Span> = None;
    for sharers in places.chunk_by(|a, b| a.0 == b.0) {
        let (span, sought) = sharers[0];
        if outer
            .is_some_and(|outer| outer.source == span.source && span.range.end <= outer.range.end)
        {
            continue;
        }
        outer = Some(span);
        if sharers.len() == 1 {
            *free.entry(sought).or_default() += 1;
        }
    }
    free
}
