//! What a provider wants back with a turn: reasoning, signatures, phases and its own tools' work.
//!
//! Every API's is kept in one form, as the one entry of `provider_state`: who made it, and the
//! parts of the turn in order. Words and calls are only places in that order, since a turn's may be
//! corrected or edited before it goes back. Histories and logs hold this form, so it may only grow.

use super::json::Members;
use crate::base::reply::ToolCall;
use crate::model::conversation::Message;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    made_by: String,
    /// A digest of the words, less the space around them.
    words: String,
    parts: Vec<Part>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Part {
    /// Something that only the provider reads.
    Block {
        content: Value,
        /// A digest of all that came before it, where the provider binds it to that.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        after: Option<String>,
    },
    /// The words up to this byte, and what the provider put beside them.
    Text {
        end: usize,
        #[serde(default, skip_serializing_if = "Members::is_empty")]
        with: Members,
    },
    /// The next call.
    Call {
        #[serde(default, skip_serializing_if = "Members::is_empty")]
        with: Members,
    },
}

/// A part of a message as it is to be sent.
pub(super) enum Piece<'a> {
    Block { content: Value, after: Option<String> },
    Text { text: &'a str, with: Members },
    Call { call: &'a ToolCall, signature: Option<&'a str>, with: Members },
}

impl State {
    /// The state of a reply whose `parts` count their bytes in `text`, if it has any.
    pub(super) fn new(maker: &str, text: &str, calls: &[ToolCall], parts: &[Part]) -> Option<Self> {
        let is_wanted = |part: &Part| match part {
            Part::Block { .. } => true,
            Part::Text { with, .. } | Part::Call { with } => with.keys().any(|key| key != "id"),
        };
        if !parts.iter().any(is_wanted) && calls.iter().all(|call| call.signature.is_none()) {
            return None;
        }
        let mut parts = parts.to_vec();
        let words = text.trim();
        for part in &mut parts {
            if let Part::Text { end, .. } = part {
                *end = end.saturating_sub(indent(text)).min(words.len());
            }
        }
        Some(Self { made_by: maker.to_owned(), words: digest(words), parts })
    }

    /// Binds each block, in order, to what came before it.
    pub(super) fn bind(&mut self, prefixes: Vec<String>) {
        let blocks = self.parts.iter_mut().filter_map(|part| match part {
            Part::Block { after, .. } => Some(after),
            Part::Text { .. } | Part::Call { .. } => None,
        });
        for (after, prefix) in blocks.zip(prefixes) {
            *after = Some(prefix);
        }
    }

    pub(super) fn to_values(&self) -> Vec<Value> {
        serde_json::to_value(self).into_iter().collect()
    }

    /// What each place for words gets of `content`. Words that were changed all go to one.
    fn shares<'a>(&self, content: &'a str) -> Vec<&'a str> {
        let ends = self.parts.iter().filter_map(|part| match part {
            Part::Text { end, .. } => Some(*end),
            Part::Block { .. } | Part::Call { .. } => None,
        });
        let ends: Vec<usize> = ends.collect();
        let last = ends.iter().position(|end| Some(end) == ends.last()).unwrap_or(0);
        let is_same = digest(content.trim()) == self.words;
        let mut rest = content;
        let mut shares = Vec::with_capacity(ends.len());
        for (place, &end) in ends.iter().enumerate() {
            let end = if is_same && end > 0 { end.saturating_add(indent(content)) } else { 0 };
            let length = end.saturating_sub(content.len() - rest.len());
            let split = if place < last { rest.split_at_checked(length) } else { None };
            let (share, after) = split.unwrap_or((rest, ""));
            rest = after;
            shares.push(share);
        }
        shares
    }
}

/// `message` in order, with its state if `maker` made that. With no maker it has none.
///
/// Bare blocks, which logs and users' own clients hold, name no maker. They go first, if `is_known`.
pub(super) fn pieces<'a>(
    message: &'a Message,
    maker: Option<&str>,
    is_known: impl Fn(&Value) -> bool,
) -> Vec<Piece<'a>> {
    let stored = message.provider_state.iter().find(|entry| entry.get("made_by").is_some());
    let is_own = maker.is_some_and(|maker| stored.is_none_or(|state| state["made_by"] == maker));
    let state = match stored {
        Some(state) if is_own => State::deserialize(state).ok(),
        _ => None,
    };
    let shares = state.as_ref().map(|state| state.shares(&message.content));
    let mut shares = shares.unwrap_or_default().into_iter();
    let mut parts = match state {
        Some(state) => state.parts,
        None if is_own => {
            let bare = message.provider_state.iter().filter(|block| is_known(block));
            bare.map(|block| Part::Block { content: block.clone(), after: None }).collect()
        }
        None => Vec::new(),
    };
    if shares.len() == 0 {
        let place = parts.iter().position(|part| matches!(part, Part::Call { .. }));
        parts.insert(place.unwrap_or(parts.len()), Part::Text { end: 0, with: Members::new() });
    }
    parts.extend(message.tool_calls.iter().map(|_| Part::Call { with: Members::new() }));

    let mut calls = message.tool_calls.iter();
    let piece = |part| match part {
        Part::Block { content, after } => Some(Piece::Block { content, after }),
        Part::Text { with, .. } => {
            Some(Piece::Text { text: shares.next().unwrap_or(&message.content), with })
        }
        Part::Call { with } => calls.next().map(|call| Piece::Call {
            call,
            signature: if is_own { call.signature.as_deref() } else { None },
            with,
        }),
    };
    parts.into_iter().filter_map(piece).collect()
}

fn indent(text: &str) -> usize {
    text.len() - text.trim_start().len()
}

/// Sixteen hexadecimal digits that tell one text from another.
pub(super) fn digest(text: &str) -> String {
    Sha256::digest(text)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
