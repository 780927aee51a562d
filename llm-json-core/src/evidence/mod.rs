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

mod ground;
mod grounded;
mod leaves;
mod likelihood;
mod opinion;
mod turns;

pub(crate) use ground::{Excerpt, Grounds};
pub use grounded::Grounded;
pub(crate) use leaves::{Leaf, leaves, reads_the_same, sought};
pub(crate) use likelihood::{improbable, probabilities};
pub(crate) use opinion::{disagreements, unconfirmed};
