//! Facts about text, names, numbers and paths. Nothing here knows of schemas or replies.

pub(crate) mod names;
pub(crate) mod number;
pub(crate) mod order;
pub(crate) mod path;
pub(crate) mod text;
