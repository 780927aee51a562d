//! Reading a reply against its sources, with no loop.

use super::ground::Grounds;
use crate::answer::Node;
use crate::decode::{Decoder, Options};
use crate::outcome::{Code, Doubt, Issue, Parsed, Rejection, Repair};
use crate::reply::AsReply;
use crate::schema::ROOT;
use crate::source::{Evidence, Source};
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;

/// A value that passed every check, with where it stands in its sources. See the [module](super).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Grounded<T> {
    /// The checked value.
    pub value: T,
    /// Every local repair; empty for a clean reply.
    pub repairs: Vec<Repair>,
    evidence: BTreeMap<String, Evidence>,
    doubts: Vec<Doubt>,
}

impl<T> Grounded<T> {
    /// Where the value at `path`, such as `lines[3].qty`, stands in the sources, if it was found.
    pub fn evidence(&self, path: &str) -> Option<&Evidence> {
        self.evidence.get(path)
    }

    /// The values that were not found, though they did not have to be.
    pub fn doubts(&self) -> &[Doubt] {
        &self.doubts
    }
}

impl<T: DeserializeOwned> Decoder<T> {
    /// Reads one reply, and seeks its values in `sources`. See the [`evidence`](crate::evidence) module.
    ///
    /// # Errors
    ///
    /// As [`decode`](Self::decode), and if a sourced value is not found or a source is too large.
    pub fn decode_with_sources(
        &self,
        reply: impl AsReply,
        sources: impl IntoIterator<Item = impl Into<Source>>,
    ) -> Result<Grounded<T>, Rejection> {
        let (reply, grounds) =
            (reply.view(), Grounds::of(sources.into_iter().map(Into::into).collect()));
        if let Some(error) = grounds.sources.iter().find_map(|source| source.check().err()) {
            let issue = Issue::mismatch(
                Code::TooLarge,
                "a source that can be searched",
                format!("that {error}"),
            );
            return Err(Rejection::new(vec![issue], 0, reply.text));
        }
        let options =
            Options { leaves_sources: !grounds.sources.is_empty(), ..self.options.clone() };
        let (graph, mut root) = (self.options.graph(), Node::default());
        let Parsed { value, repairs } =
            Self::with_options(options)
                .decode_with(reply, None, |value| root = Node::of(value, 0))?;
        let found = grounds.ground(&root.typed(graph, ROOT), graph);
        match found.faults.is_empty() {
            true => Ok(Grounded { value, repairs, evidence: found.evidence, doubts: found.doubts }),
            false => Err(Rejection::new(found.faults, 0, reply.text)),
        }
    }
}
