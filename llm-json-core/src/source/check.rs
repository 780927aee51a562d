//! Holds an answer to its sources.

use super::CAN_HAVE_SOURCES;
use super::find::{Numbered, find_distinct};
use super::known::{AllPlaces, Known};
use super::leaves::{IfMissing, Leaf, leaves};
use super::repeats::Found;
use super::rows::{self, ListFindings, Places};
use crate::base::outcome::{Code, Doubt, Issue, Reason};
use crate::base::path;
use crate::base::text::{clip, excerpt, words};
use crate::read::answer::{Kind, Node};
use crate::read::decode::MAX_LISTED;
use crate::schema::TypeGraph;
use crate::source::{Evidence, Source, Span};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A quote that has only such words is in any source.
#[rustfmt::skip]
const COMMON_WORDS: &[&str] = &[
    "a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "has", "in", "is", "it", "of", "on", "or", "that",
    "the", "this", "to", "was", "were", "with", "das", "de", "der", "die", "el", "en", "et", "het", "il", "la", "le",
    "les", "und", "y", "и", "в", "的", "の",
];

/// Where an answer's values are sought.
#[derive(Clone, Default)]
pub(crate) struct SourceCheck {
    pub(crate) sources: Vec<Source>,
    /// A value that came from a piece is sought there, and failing that in the piece's context.
    pub(crate) pieces: Arc<[Excerpt]>,
}

/// A piece of a long source, as a model is shown it.
#[derive(Clone)]
pub(crate) struct Excerpt {
    pub(crate) text: Source,
    /// Lines from elsewhere that it needs, such as its table's header.
    pub(crate) context: Vec<Source>,
}

#[derive(Default)]
pub(crate) struct SourceFindings {
    /// Of each value that was found, by its path.
    pub(crate) evidence: BTreeMap<String, Evidence>,
    /// The sourced values that were not.
    pub(crate) faults: Vec<Issue>,
    /// The others that were not, and those that were found in a way that shows little.
    pub(crate) doubts: Vec<Doubt>,
    /// Of each value, with its path, unless the lists were held to their rows already.
    pub(crate) places: Vec<(String, AllPlaces)>,
}

impl SourceCheck {
    pub(crate) fn of(sources: Vec<Source>) -> Self {
        Self { sources, pieces: Arc::default() }
    }

    /// Seeks every string and number of `root`. The spans of faults point into the values' replies.
    pub(crate) fn ground(&self, root: &Node, graph: &TypeGraph) -> SourceFindings {
        if CAN_HAVE_SOURCES { self.seek(root, graph, None) } else { SourceFindings::default() }
    }

    /// The same, and holds each list to the rows of the sources.
    pub(crate) fn ground_lists(
        &self,
        root: &Node,
        known: Option<Known>,
        graph: &TypeGraph,
    ) -> (SourceFindings, Vec<ListFindings>) {
        if !CAN_HAVE_SOURCES || self.sources.is_empty() {
            return Default::default();
        }
        let mut places = Places::default();
        let found = match known {
            Some(known) => known.placed_in(root, &mut places),
            None => self.seek(root, graph, Some(&mut places)),
        };
        (found, rows::check(root, graph, &self.sources, &places))
    }

    fn seek(&self, root: &Node, graph: &TypeGraph, mut all: Option<&mut Places>) -> SourceFindings {
        let mut grounding = SourceFindings::default();
        if self.sources.is_empty() {
            return grounding;
        }
        let mut by_piece: BTreeMap<Option<usize>, Vec<Leaf<'_>>> = BTreeMap::new();
        for leaf in leaves(root, graph) {
            by_piece.entry(leaf.node.origin.piece).or_default().push(leaf);
        }
        for (piece, leaves) in by_piece {
            let excerpt = piece.and_then(|piece| self.pieces.get(piece));
            let sources =
                excerpt.map_or(&self.sources[..], |excerpt| std::slice::from_ref(&excerpt.text));
            let values = Numbered::of(leaves.iter().map(|leaf| &leaf.sought));
            let mut places = find_distinct(sources, &values);
            if let Some(excerpt) = excerpt
                && !places.iter().all(Evidence::is_found)
            {
                let in_context = find_distinct(&excerpt.context, &values);
                for (own, in_context) in std::iter::zip(&mut places, in_context) {
                    if !own.is_found() {
                        *own = in_context;
                    }
                }
            }
            let mut found = Found { leaves: &leaves, values: values.numbers, places };
            found.prefer_numbers_that_stand_alone();
            for (index, leaf) in leaves.iter().enumerate() {
                let own = (found.places_of(index).clone(), leaf.is_copied());
                match &mut all {
                    Some(all) => all.add(leaf.node, own),
                    None => grounding.places.push((leaf.path.clone(), own)),
                }
            }
            for leaf in &found.surplus() {
                let message = "its item is given more often than the source has it";
                grounding.doubts.push(Doubt::new(&leaf.path, Reason::NotInSource, message));
            }
            let evidence = found.share_out();
            for (leaf, evidence) in std::iter::zip(leaves, evidence) {
                grounding.add(leaf, evidence);
            }
        }
        grounding
    }
}

impl SourceFindings {
    fn add(&mut self, leaf: Leaf<'_>, evidence: Evidence) {
        // A full stop is in any source, and shows nothing.
        let is_empty_quote =
            leaf.quote_of.is_some() && !leaf.node.text.contains(char::is_alphanumeric);
        match leaf.if_missing {
            _ if evidence.is_found() && !is_empty_quote => {
                self.doubts.extend(weakness(&leaf, &evidence));
                if let Some(cited) = leaf.quote_of {
                    self.evidence.insert(path::joined(&cited, "value"), evidence.clone());
                    self.evidence.insert(cited, evidence.clone());
                }
                self.evidence.insert(leaf.path, evidence);
            }
            IfMissing::Fault if self.faults.len() < MAX_LISTED => self.faults.push(fault(leaf)),
            IfMissing::Doubt => {
                let message = "it is not in the source";
                self.doubts.push(Doubt::new(leaf.path, Reason::NotInSource, message));
            }
            IfMissing::Fault | IfMissing::Nothing => {}
        }
    }
}

/// The doubt that is left about a value that was found.
fn weakness(leaf: &Leaf<'_>, evidence: &Evidence) -> Option<Doubt> {
    let is_common = |word: &str| COMMON_WORDS.contains(&&*word.to_lowercase());
    if let Some(cited) = &leaf.quote_of
        && words(&leaf.node.text).all(is_common)
    {
        let message = "its quote has only common words, and shows nothing";
        return Some(Doubt::new(cited, Reason::NotInSource, message));
    }
    let best = evidence.spans().first()?;
    let is_sure_on_its_line = |span: &Span| span.line == best.line && !span.has_two_readings;
    if !leaf.is_copied() || evidence.spans().iter().any(is_sure_on_its_line) {
        return None;
    }
    let message = format!("what line {} of the source says has another reading", best.line);
    Some(Doubt::new(&leaf.path, Reason::TwoReadings, message))
}

/// Its words must not push the model to any value that is merely there.
fn fault(Leaf { node, path, may_be_null, quote_of, .. }: Leaf<'_>) -> Issue {
    let value = if node.kind == Kind::Text {
        excerpt(&node.text)
    } else {
        clip(&node.text, 60).into_owned()
    };
    let expected = if quote_of.is_some() {
        "words copied exactly from the source"
    } else {
        "what the source states"
    };
    let otherwise = if node.is_item && !may_be_null { "leave it out" } else { "give null" };
    Issue::mismatch(Code::NotInSource, expected, format!("{value}, which is not there"))
        .hint(Some(format!("if the source does not state it, {otherwise}, and never take another value in its place")))
        .at(path, node.origin.span.clone())
}
