//! Finding a value in a text.
