//! Facts about text, names, numbers and formats. Nothing here knows of schemas or replies.

pub(crate) mod format;
pub(crate) mod names;
pub(crate) mod number;
pub(crate) mod path;
pub(crate) mod text;
