//! The fitted tree: an answer as it fits its schema, owned, and edited in place.
//!
//! The reader's own [`Tree`](crate::tree::Tree) borrows one reply and is built for speed. This one
//! outlives its replies, holds parts of several, and knows each value's type. It is made only when
//! something is to be compared, merged or looked up.

mod align;
mod change;
mod compare;
mod difference;
mod edit;
mod layout;
mod node;
mod path;
mod table;
mod typing;

pub(crate) use align::align;
pub use change::Change;
pub(crate) use compare::hash;
pub(crate) use difference::{Difference, differences};
pub(crate) use layout::Build;
pub(crate) use node::{Kind, Node};
pub(crate) use path::Path;
