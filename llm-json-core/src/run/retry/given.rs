//! Whether a task gives a value: in its sources or, if it has none, in its text, its history and
//! the system prompt.

use crate::base::order::Order;
use crate::base::suspect::{self, Suspicion, Witness};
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

    /// Whether `answer`, which an example gave for `input`, has a value that is not from this task.
    /// A label, a score or a choice may well be the same for both.
    pub(crate) fn lacks_value_of_example(
        &self,
        input: &str,
        answer: &Node,
        graph: &TypeGraph,
    ) -> bool {
        /// So many words are not written twice by chance.
        const SENTENCE_WORDS: usize = 4;
        if input.trim() == self.task.text.trim() && !self.has_source() {
            return false;
        }
        let own = Self::by(Arc::new(Task::new(input)), None).search(answer, graph);
        self.search(answer, graph).iter().any(|(path, found)| {
            let is_sentence = |node: &Node| node.text.split(' ').count() >= SENTENCE_WORDS;
            *found == Found::Nowhere
                && (own.get(path) != Some(&Found::Nowhere)
                    || answer.get(path).is_some_and(is_sentence))
        })
    }

    /// Whether the task has each value of `answer` that can be sought, by its path.
    pub(crate) fn has_each(&self, answer: &Node, graph: &TypeGraph) -> HashMap<String, bool> {
        let found = self.search(answer, graph).into_iter();
        found.map(|(path, found)| (path, found != Found::Nowhere)).collect()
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

impl Witness for Given {
    fn vouches_for(&self, text: &str, suspicion: Suspicion) -> bool {
        let has_as_written = || self.texts().iter().any(|source| source.text().contains(text));
        match suspicion {
            // Dots and dashes are in any text, and so is the item that a list repeats.
            _ if !text.contains(char::is_alphanumeric) => false,
            Suspicion::Loop if !suspect::may_be_suspect(text.as_bytes()) => false,
            Suspicion::NoValue | Suspicion::NullInWords | Suspicion::NoItems => self.has_text(text),
            // Instructions are just where a placeholder is copied from.
            Suspicion::Placeholder => self.has_source() && has_as_written(),
            _ => has_as_written(),
        }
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
