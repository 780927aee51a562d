//! Paths such as `items[1].qty`, in JSON names.

use super::text::{IS_WORD, clip, quoted};
use std::borrow::Cow;
use std::fmt::Write;
use std::num::NonZeroU32;

/// A key is cut here, or one huge key above many faults would cost quadratic memory.
const MAX_KEY_CHARS: usize = 64;
/// Only so much of its end is hashed, or that key would cost quadratic time.
const MAX_HASHED_BYTES: usize = 1024;

#[inline]
pub(crate) fn push_key(path: &mut String, key: &str) {
    if matches!(key.len(), 1..=MAX_KEY_CHARS) && key.bytes().all(|byte| IS_WORD[usize::from(byte)])
    {
        push_word(path, key);
    } else {
        push_unusual_key(path, &shortened(key));
    }
}

/// `key` as a path has it: a long one is cut, and a hash keeps it apart from its like.
fn shortened(key: &str) -> Cow<'_, str> {
    let Cow::Owned(start) = clip(key, MAX_KEY_CHARS) else { return key.into() };
    // Paths are stored, and the review page's script works this out too.
    let hash = fnv1a(&key.as_bytes()[key.len().saturating_sub(MAX_HASHED_BYTES)..]);
    format!("{start}{hash:016x}").into()
}

pub(crate) fn fnv1a(bytes: &[u8]) -> u64 {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    for &byte in bytes {
        hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    }
    hash
}

/// What `key` adds to a path that is not empty: `.qty` or `["unit price"]`.
pub(crate) fn key_step(key: &str) -> String {
    let mut path = String::from("_");
    push_key(&mut path, key);
    path.split_off(1)
}

/// Whether a path's step `shown` may stand for the long `key`.
pub(crate) fn is_short_for(shown: &str, key: &str) -> bool {
    let Some((start, hash)) = shown.rsplit_once('…') else { return false };
    // In logs of version 3 and before, the start of a long key has no hash after it.
    key.starts_with(start) && (hash.is_empty() || shortened(key) == shown)
}

#[inline(always)]
fn push_word(path: &mut String, word: &str) {
    if !path.is_empty() {
        path.push('.');
    }
    path.push_str(word);
}

fn push_unusual_key(path: &mut String, key: &str) {
    if !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '$')) {
        push_word(path, key);
    } else {
        let _ = write!(path, "[{}]", quoted(key));
    }
}

pub(crate) fn push_index(path: &mut String, index: usize) {
    path.push('[');
    path.push_str(itoa::Buffer::new().format(index));
    path.push(']');
}

/// What follows `key` in `path`, if that is where `path` goes first.
pub(crate) fn strip_key<'a>(path: &'a str, key: &str) -> Option<&'a str> {
    let mut first = String::new();
    push_key(&mut first, key);
    let rest = path.strip_prefix('.').unwrap_or(path).strip_prefix(&first)?;
    (rest.is_empty() || rest.starts_with(['.', '['])).then_some(rest)
}

/// Whether the path `inner` is `outer`, or leads on from it.
pub(crate) fn is_within(inner: &str, outer: &str) -> bool {
    let rest = inner.strip_prefix(outer);
    outer.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// The names in a JSON pointer, less their escapes.
pub(crate) fn pointer_steps(pointer: &str) -> impl Iterator<Item = String> {
    pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~"))
}

/// One step of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Segment<'a> {
    Key(Cow<'a, str>),
    Index(usize),
}

/// The first step of `path`, and the rest of it.
pub(crate) fn split_first(path: &str) -> Option<(Segment<'_>, &str)> {
    let Some(inner) = path.strip_prefix('[') else {
        let path = path.strip_prefix('.').unwrap_or(path);
        let (key, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
        return (!key.is_empty()).then(|| (Segment::Key(key.into()), rest));
    };
    if inner.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(inner).into_iter::<String>();
        let key = strings.next()?.ok()?;
        return Some((Segment::Key(key.into()), inner[strings.byte_offset()..].strip_prefix(']')?));
    }
    let (index, rest) = inner.split_once(']')?;
    Some((Segment::Index(index.parse().ok()?), rest))
}

/// `items[].qty` for `items[3].qty`.
pub(crate) fn without_indices(path: &str) -> String {
    let mut general = String::with_capacity(path.len());
    let mut is_in_index = false;
    for c in path.chars() {
        if !is_in_index || !c.is_ascii_digit() {
            general.push(c);
            is_in_index = c == '[';
        }
    }
    general
}

/// `inner`, a path within the value at `outer`, as a path from the root.
pub(crate) fn joined(outer: &str, inner: &str) -> String {
    let needs_dot = !(outer.is_empty() || inner.is_empty() || inner.starts_with(['[', '.']));
    let inner = if outer.is_empty() { inner.trim_start_matches('.') } else { inner };
    format!("{outer}{}{inner}", if needs_dot { "." } else { "" })
}

/// Many paths that share their starts. A million repairs 120 levels down then take memory for a
/// million steps, and not for 120 million.
#[derive(Clone, Debug, Default)]
pub(crate) struct Paths {
    /// Each path's parent, and where its last step ends in `text`.
    steps: Vec<(Option<PathId>, usize)>,
    text: String,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct PathId(NonZeroU32);

impl PathId {
    pub(crate) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl Paths {
    /// Adds the path that is `parent` and then what `step` appends.
    pub(crate) fn add(&mut self, parent: Option<PathId>, step: impl FnOnce(&mut String)) -> PathId {
        step(&mut self.text);
        self.steps.push((parent, self.text.len()));
        PathId(NonZeroU32::MIN.saturating_add(self.steps.len() as u32 - 1))
    }

    pub(crate) fn len(&self) -> usize {
        self.steps.len()
    }

    pub(crate) fn spell(&self, id: PathId) -> String {
        let mut chain = Vec::new();
        let mut next = Some(id);
        while let Some(id) = next {
            chain.push(id.index());
            next = self.steps[id.index()].0;
        }
        let mut path = String::new();
        while let Some(index) = chain.pop() {
            let start = if index == 0 { 0 } else { self.steps[index - 1].1 };
            path = joined(&path, &self.text[start..self.steps[index].1]);
        }
        path
    }
}
