//! Documents, and where a value stands in them. Nothing here knows of models.
//!
//! A match is exact in meaning, and never fuzzy: `1250.5` is found at `1.250,50`, and `5` is not
//! found in `12.5`. `docs/sources.md` lists the notations.
//!
//! ```
//! use llm_json_core::source::Source;
//!
//! let bill = Source::new("ACME Ltd.\nTotal: 1.250,50 €").named("bill.txt");
//! let evidence = bill.find_number("1250.5");
//! let span = &evidence.spans()[0];
//! assert_eq!((&bill.text()[span.range.clone()], span.line, span.column), ("1.250,50", 2, 8));
//!
//! assert!(bill.find_text("Acme Ltd").is_found());
//! assert!(!bill.find_number("250.5").is_found());
//! ```

mod addresses;
mod bounds;
mod calendar;
mod check;
mod clock;
mod currency;
mod dates;
mod delimited;
mod document;
mod evidence;
mod fact;
mod figures;
mod find;
mod groups;
mod html;
mod index;
mod known;
mod leaves;
mod lexicon;
mod lines;
mod markup;
mod notation;
mod numerals;
mod plain;
mod repeats;
mod rows;
mod scales;
mod scan;
mod signs;
mod sought;
mod symbols;
#[cfg(test)]
pub(crate) mod tests;
mod view;
mod words;
mod zones;

pub(crate) use check::{Excerpt, SourceCheck};
pub use document::{Source, TooLarge};
pub use evidence::{Evidence, Span};
pub(crate) use find::find_all;
pub(crate) use known::{AllPlaces, Known};
pub(crate) use leaves::{Leaf, leaves, reads_the_same, sought};
pub use notation::Notation;
pub(crate) use rows::{ListFindings, RowObjections, RowQueries, Unclaimed, match_up};
pub(crate) use sought::{Sought, same};

/// Without the feature no task has a source, so no code is generated for what this guards.
pub(crate) const CAN_HAVE_SOURCES: bool = cfg!(feature = "sources");
