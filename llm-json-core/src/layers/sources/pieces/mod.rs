//! Reads a long source in pieces, and merges what they give by rule.
//!
//! ```
//! use llm_json_core::{Extractor, Request, Task};
//!
//! let text = "apples 4\npears 30\nplums 9\n";
//! let model = |request: &Request| ["[4, 30]", "[9]"][request.piece().unwrap()];
//! let done = Extractor::<Vec<u8>>::new().piece_size(20).run(Task::new("List the counts.").with_source(text), model)?;
//! assert_eq!(done.value, [4, 30, 9]);
//! assert_eq!(done.evidence("[2]").unwrap().spans()[0].line, 3);
//! # Ok::<(), llm_json_core::ExtractError>(())
//! ```
//!
//! Each piece is a run of its own, in which any field may be null and a list may have any length.
//! Lists are then joined in order. Equal items are both kept, unless the list is a set or its items have
//! an `#[llm(key)]`. Where pieces give a field different values, the model is asked once which is right,
//! and the field is left in [doubt](crate::doubt). Then every rule and check runs on the whole.
//!
//! A piece that fails fails the run, whose [error](crate::ExtractError::pieces) has what the others gave.

mod answers;
mod context;
mod cut;
mod dispute;
mod exchange;
mod gaps;
mod keys;
mod loosen;
mod merge;
mod notes;
mod nothing;
mod rows;
mod settings;
mod subtasks;
mod totals;

pub use crate::model::record::Piece;
