//! Which fields need a person's eye.
