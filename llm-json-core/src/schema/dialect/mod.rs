//! Writes a schema as JSON Schema: whole, or lowered to what a provider takes.

mod document;
mod json;
mod keywords;
mod limits;
mod object;
mod table;
mod target;
mod tools;
mod writer;

pub use document::SchemaDocument;
pub(crate) use tools::wire_name;
pub use tools::{Tool, ToolFormat, ToolSet};
