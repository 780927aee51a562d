//! Where each value of an answer stands in its sources, for a reply that you already have. In the
//! loop, the same comes with [`Task::with_source`](crate::Task::with_source).
//!
//! ```
//! use llm_json_core::LlmOutput;
//!
//! #[derive(Debug, serde::Deserialize, LlmOutput)]
//! struct Bill {
//!     #[llm(sourced)]
//!     total: f64,
//! }
//!
//! let text = "Subtotal 1.000,00\nTotal 1.250,50";
//! let read = Bill::decoder().decode_with_sources(r#"{"total": 1250.5}"#, [text])?;
//! assert_eq!(read.evidence("total").unwrap().spans()[0].line, 2);
//! assert!(Bill::decoder().decode_with_sources(r#"{"total": 1260.5}"#, [text]).is_err());
//! # Ok::<(), llm_json_core::read::Rejection>(())
//! ```

use crate::base::outcome::{Code, Doubt, Issue, Parsed, Rejection, Repair};
use crate::base::reply::AsReply;
use crate::model::conversation::Task;
use crate::read::answer::Node;
use crate::read::decode::{Decoder, Options};
use crate::run::retry::Given;
use crate::schema::ROOT;
use crate::source::{Evidence, RowQueries, Source, SourceCheck};
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A value that passed every check, with where it stands in its sources. See the [module](self).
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

    /// The values that were not found though they did not have to be, or only by one of two readings.
    pub fn doubts(&self) -> &[Doubt] {
        &self.doubts
    }
}

impl<T: DeserializeOwned> Decoder<T> {
    /// Reads one reply, and seeks its values in `sources`. See the [`evidence`](crate::evidence) module.
    ///
    /// # Errors
    ///
    /// As [`decode`](Self::decode), and if a sourced value is not found, a list leaves out or mixes rows,
    /// a source is too large or two have the same name.
    pub fn decode_with_sources(
        &self,
        reply: impl AsReply,
        sources: impl IntoIterator<Item = impl Into<Source>>,
    ) -> Result<Grounded<T>, Rejection> {
        let reply = reply.view();
        let task = sources.into_iter().fold(Task::new(""), Task::with_source);
        if let Some(fault) = task.fault() {
            let is_too_large = task.sources.iter().any(|source| source.check().is_err());
            let code = if is_too_large { Code::TooLarge } else { Code::Ambiguous };
            let issue =
                Issue::mismatch(code, "sources that can be searched", format!("that {fault}"));
            return Err(Rejection::new(vec![issue], 0, reply.text));
        }
        let options = Options {
            leaves_sources: !task.sources.is_empty(),
            witness: Some(Arc::new(Given::by(Arc::new(task.clone()), None))),
            ..self.options.clone()
        };
        let mut root = Node::default();
        let Parsed { value, repairs } =
            Self::with_options(options)
                .decode_with(reply, None, |value| root = Node::of(value, 0))?;
        let graph = self.options.graph();
        let root = root.typed(graph, ROOT);
        let (mut found, lists) = SourceCheck::of(task.sources).ground_lists(&root, None, graph);
        let of_rows = RowQueries::default().raise(lists, &root, usize::MAX);
        let issues = [found.faults, of_rows.faults, of_rows.queries].concat();
        if !issues.is_empty() {
            return Err(Rejection::new(issues, 0, reply.text));
        }
        found.doubts.extend(of_rows.doubts);
        Ok(Grounded { value, repairs, evidence: found.evidence, doubts: found.doubts })
    }
}
