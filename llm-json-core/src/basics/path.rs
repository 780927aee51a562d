//! Paths such as `items[1].qty`, in JSON names.

use super::text::{clip, quoted};
use std::fmt::Write;

/// A key is cut here, or one huge key above many faults would cost quadratic memory.
const MAX_KEY_CHARS: usize = 64;

pub(crate) fn push_key(path: &mut String, key: &str) {
    let key = clip(key, MAX_KEY_CHARS);
    let plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '$');
    if key.is_empty() || !key.chars().all(plain) {
        let _ = write!(path, "[{}]", quoted(&key));
        return;
    }
    if !path.is_empty() {
        path.push('.');
    }
    path.push_str(&key);
}

pub(crate) fn push_index(path: &mut String, index: usize) {
    let _ = write!(path, "[{index}]");
}
