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
//! # Cutting
//!
//! Pieces do not overlap, and each ends between records. A record is a row, a section, a paragraph,
//! a bullet or a numbered entry, a run of `key: value` lines, an indented block as in YAML, the
//! text between two rules, or what tags or brackets enclose in HTML, XML and JSON. Only a record
//! that is longer than a piece is cut, at a line or a sentence.
//!
//! Each piece is a run of its own, in which any field may be null and a list may have any length.
//! `request.piece()` is `None` in a question about the merged answer.
//!
//! # Merging
//!
//! - Lists are joined in order, and equal items are both kept, unless the list is a set or its
//!   items have an `#[llm(key)]`. Spacing does not count in a key, and a filler such as `unknown`
//!   is no key.
//! - A scalar, a tuple or a `Cited<T>` is taken whole. A filler such as `N/A` that its piece does
//!   not have gives way to any other value.
//! - Where values or variants differ, the model is asked once, about up to 25 fields, and each is
//!   left in [doubt](crate::doubt). The model sees each value with its passage, or with its whole
//!   piece if the value cannot be sought. If it chooses none, the first value that is in its piece
//!   stands.
//! - A number counts as worked out if it is not in the source, or is the length of a list beside
//!   it. Such numbers fail the run, but equal ones and those within an item stand with a doubt. A
//!   number with a `max` is taken for a rating.
//! - A section whose heading is from the context, and whose lists go on, is merged with the section
//!   before it. A header that is given again as a row of cells is dropped.
//!
//! No other item is removed. Merging leaves a `seam` doubt in these cases:
//!
//! - An item has only values of its piece's context, and may be the heading again.
//! - Two neighbours in different pieces have no field in common, and may be the halves of one
//!   record.
//! - One piece gives a key twice, so that key merges nothing, or two pieces list the same value
//!   under one key.
//! - Two keys differ only in case or punctuation. `Acme Ltd` and `ACME LTD` are one item, and `mW`
//!   and `MW` are two.
//! - A piece gives an item with no value, or gives nothing between others that gave rows of its
//!   table.
//! - A piece of a list says that it has nothing in any way but a plain `null` or an empty list. It
//!   is asked again first.
//!
//! Then every rule and check runs on the whole. A fault in a part is retried with the pieces that
//! it came from, up to eight. A fault of the whole, such as a wrong sum, fails the run, and a
//! required value that no piece has is absent.
//!
//! A piece that fails fails the run, whose [error](crate::ExtractError::pieces) has what the others
//! gave.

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
