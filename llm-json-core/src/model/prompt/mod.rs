//! The words that a model reads: the schema's text, the first prompt and the repair prompt.

mod compact;
mod fence;
mod first;
mod minify;
mod parts;
mod repair;
mod rows;
mod shorten;
mod sources;
mod terms;
mod tools;
mod typescript;
mod wording;

pub(crate) use fence::block;
pub use first::FirstPrompt;
pub(crate) use first::{Briefing, Example, ONE_OBJECT};
pub(crate) use parts::{AskedPart, AskedRest, NULL_FOR_GAP, PartsForm};
pub use repair::RepairPrompt;
pub(crate) use repair::{BE_BRIEF, MAX_ISSUE_CHARS, MAX_ISSUES, NULL_IF_NOT_GIVEN, is_gap};
pub(crate) use rows::AskedRows;
pub(crate) use sources::{
    Grounds, dispute_prompt, passage_section, piece_section, sources_section,
};
pub(crate) use tools::{answer_guide, tool_guide};
pub use wording::Wording;
