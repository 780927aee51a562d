//! Plain types that go in and come out, and the tolerant parser. Nothing here knows of schemas.

pub(crate) mod automaton;
pub(crate) mod names;
pub(crate) mod number;
pub(crate) mod options;
pub(crate) mod order;
pub(crate) mod outcome;
pub(crate) mod path;
pub(crate) mod reply;
pub(crate) mod suspect;
pub(crate) mod syntax;
pub(crate) mod table;
pub(crate) mod text;
pub(crate) mod tree;
