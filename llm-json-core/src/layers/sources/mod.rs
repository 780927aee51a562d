//! What bears a value out: its source, read whole or in pieces, and second opinions.

pub(crate) mod cited;
mod complete;
pub mod evidence;
pub(crate) mod opinions;
pub mod pieces;
