//! Whether a task gives a value: in its sources or, if it has none, in its text, its history and
//! the system prompt.

use crate::base::order::Order;
use crate::base::suspect::{self, Suspicion, Witness};
use crate::base::table::HashMap;
use crate::model::conversation::Task;
use crate::read::answer::Node;
use crate::schema::TypeGraph;
use crate::source::{self, Evidence, Leaf, Sought, Source, Span, leaves};
use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

/// What the values of an answer are sought in. Nothing is indexed until one is.
#[derive(Clone)]
pub(crate) struct Given {
    task: Arc<Task>,
    system: Option<String>,
    texts: OnceLock<Vec<Source>>,
}

/// How a string or number of an answer stands in the task, from the weakest way to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Found {
    Nowhere,
    /// Only in places that other values of the answer account for.
    Claimed,
    /// In a place of its own, which takes in some or all of the only place of another value.
    AroundAnother,
    InOwnPlace,
}

impl Found {
    pub(super) fn has_own_place(self) -> bool {
        matches!(self, Self::AroundAnother | Self::InOwnPlace)
    }

    /// What speaks against a value that is `found` so, or that cannot be sought.
    pub(super) fn weakness(found: Option<Self>) -> Option<&'static str> {
        match found {
            Some(Self::InOwnPlace) => None,
            // An address holds its city. But a model with nothing to give also runs on into the next value.
            Some(Self::AroundAnother) => Some("it takes in words of another value"),
            Some(Self::Claimed) => Some("the task has it only as another value"),
            Some(Self::Nowhere) => Some("the task's text does not have it"),
            None => Some("it cannot be sought in the task"),
        }
    }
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
            let mut texts = Vec::new();
            let mut add =
                |text: &String| texts.push(Source::new(text).named(texts.len().to_string()));
            add(&self.task.text);
            if let Some(system) = &self.system {
                add(system);
            }
            for message in &self.task.history {
                add(&message.content);
                for call in &message.tool_calls {
                    add(&call.arguments);
                }
            }
            texts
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
        let is_sentence = |node: &Node| node.text.split(' ').count() >= SENTENCE_WORDS;
        for (path, found) in &self.search(answer, graph) {
            if *found == Found::Nowhere
                && (own.get(path) != Some(&Found::Nowhere)
                    || answer.get(path).is_some_and(is_sentence))
            {
                return true;
            }
        }
        false
    }

    /// Whether the task has each value of `answer` that can be sought, by its path.
    pub(crate) fn has_each(&self, answer: &Node, graph: &TypeGraph) -> HashMap<String, bool> {
        let mut has_each = HashMap::default();
        for (path, found) in &self.search(answer, graph) {
            has_each.insert(path.clone(), *found != Found::Nowhere);
        }
        has_each
    }

    /// How each value of `answer` is found, by its path. One that cannot be sought is left out.
    pub(super) fn search(&self, answer: &Node, graph: &TypeGraph) -> HashMap<String, Found> {
        let mut leaves = leaves(answer, graph);
        leaves.retain(Leaf::is_copied);
        let mut sought = Vec::new();
        for leaf in &leaves {
            sought.push(leaf.sought.clone());
        }
        let evidence = source::find_all(self.texts(), &sought);

        // Equal values are counted under the first of them.
        let mut firsts: HashMap<&Sought, usize> = HashMap::default();
        let mut claims = vec![0; leaves.len()];
        for (index, leaf) in leaves.iter().enumerate() {
            // A quote spans the values that it speaks of, and takes no place from them.
            if !leaf.is_quote() {
                let first = *firsts.entry(&leaf.sought).or_insert(index);
                claims[first] += 1;
            }
        }
        let Places { free, straddled, overlaps } = Places::of(&evidence, &claims);
        let has_enough = |first: usize| free[first] >= claims[first];
        let mut is_around = vec![false; leaves.len()];
        for (value, other) in overlaps {
            is_around[value] |= free[other] < claims[other] + straddled[other];
        }

        let mut found = HashMap::default();
        for (index, leaf) in leaves.iter().enumerate() {
            let how = if !evidence[index].is_found() {
                Found::Nowhere
            } else if leaf.is_quote() {
                Found::InOwnPlace
            } else if !has_enough(firsts[&leaf.sought]) {
                Found::Claimed
            } else if is_around[firsts[&leaf.sought]] {
                Found::AroundAnother
            } else {
                Found::InOwnPlace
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

/// Where the values of an answer stand, in relation to each other.
struct Places {
    /// How many places each value has that lie in no other's, as the 12 of `12 Main St` does.
    free: Vec<usize>,
    /// How many times those share their start or end with another's.
    straddled: Vec<usize>,
    /// A value and another, wherever its place takes in some or all of the other's.
    overlaps: Vec<(usize, usize)>,
}

impl Places {
    /// Only the values that have `claims` count.
    fn of(evidence: &[Evidence], claims: &[usize]) -> Self {
        let mut places: Vec<(&Span, usize)> = Vec::new();
        for (value, evidence) in evidence.iter().enumerate() {
            if claims[value] > 0 {
                for span in evidence.spans() {
                    places.push((span, value));
                }
            }
        }
        places.order_by_key(|&(span, _)| (&span.source, span.range.start, Reverse(span.range.end)));

        let mut free = vec![0; evidence.len()];
        let mut straddled = vec![0; evidence.len()];
        let mut overlaps = Vec::new();
        let mut outer: Option<(&Span, usize)> = None;
        for sharers in places.chunk_by(|a, b| a.0 == b.0) {
            let (span, value) = sharers[0];
            if let Some((outer_span, other)) = outer
                && outer_span.source == span.source
                && span.range.start < outer_span.range.end
                && (other != value || span.range.end <= outer_span.range.end)
            {
                overlaps.push((other, value));
                if span.range.end <= outer_span.range.end {
                    continue;
                }
                overlaps.push((value, other));
                straddled[value] += 1;
                straddled[other] += 1;
            }
            outer = Some((span, value));
            if sharers.len() == 1 {
                free[value] += 1;
            }
        }
        Self { free, straddled, overlaps }
    }
}
