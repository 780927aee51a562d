//! How likely a model found what it wrote.

use serde::{Deserialize, Serialize};
use std::ops::Range;

const MILLION: f64 = 1e6;

/// One token of a reply's text, with its probability. See
/// [`Reply::with_tokens`](crate::Reply::with_tokens).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Token {
    /// Its bytes in the text, which may be part of a character. In a stream's chunk they count from
    /// the start of that chunk's text or, if it has none, of the whole reply's.
    pub range: Range<usize>,
    /// The negated logarithm in millionths, since a float is not `Eq`.
    surprise: u32,
}

/// Start, end and surprise. A log holds one for each token, so it has no names.
type Stored = (usize, usize, u32);

impl Token {
    /// The natural logarithm of its probability, to six decimals.
    pub fn log_probability(&self) -> f64 {
        -f64::from(self.surprise) / MILLION
    }

    /// Its probability, from 0 to 1.
    pub fn probability(&self) -> f64 {
        self.log_probability().exp()
    }

    pub(super) fn after(&self, offset: usize) -> Self {
        let Range { start, end } = self.range;
        Self { range: start.saturating_add(offset)..end.saturating_add(offset), ..*self }
    }
}

impl From<Stored> for Token {
    fn from((start, end, surprise): Stored) -> Self {
        Self { range: start..end, surprise }
    }
}

impl From<Token> for Stored {
    fn from(token: Token) -> Self {
        (token.range.start, token.range.end, token.surprise)
    }
}

/// Tokens as a server lists them, before they are found in the text.
#[derive(Default)]
pub(crate) struct Spelling {
    bytes: Vec<u8>,
    tokens: Vec<Token>,
}

impl Spelling {
    pub(crate) fn push(&mut self, bytes: &[u8], log_probability: f64) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        if !log_probability.is_nan() {
            let surprise = (-log_probability * MILLION).round() as u32;
            self.tokens.push(Token { range: start..self.bytes.len(), surprise });
        }
    }

    /// Reasoning comes first and may hold the answer too, so the text is sought from the end.
    pub(crate) fn placed_in(&self, text: &str) -> Vec<Token> {
        let start = memchr::memmem::rfind(&self.bytes, text.as_bytes()).unwrap_or(0);
        let mut end = start;
        for byte in text.as_bytes() {
            if self.bytes.get(end) != Some(byte) {
                break;
            }
            end += 1;
        }
        let mut placed = Vec::new();
        for token in &self.tokens {
            let from = token.range.start.clamp(start, end) - start;
            let to = token.range.end.clamp(start, end) - start;
            if from < to {
                placed.push(Token { range: from..to, surprise: token.surprise });
            }
        }
        placed
    }
}
