//! Token masks for a model that runs in your own process, so that it can write only your type.
//!
//! Start a mask with `request.schema()`, which has no bounds that could bend a true value. A type's
//! own schema gives a mask that enforces its rules too. Whitespace is limited to 16 characters in a
//! row. A grammar cannot enforce uniqueness or custom checks, so read the finished text like any
//! other reply.
//!
//! ```
//! use llm_json_core::LlmOutput;
//! use llm_json_core::mask::{Masker, toktrie::ApproximateTokEnv};
//!
//! // Here each byte is a token. `toktrie_hf_tokenizers` reads a real `tokenizer.json`.
//! let tokenizer = ApproximateTokEnv::single_byte_env();
//! let mut mask = Masker::new(&tokenizer)?.start(bool::schema())?;
//! while !mask.is_finished() {
//!     let mut logits = vec![0.0; tokenizer.tok_trie().vocab_size()];
//!     mask.apply(&mut logits)?;
//!     let sampled = logits.iter().position(|logit| logit.is_finite()).unwrap();
//!     mask.advance(sampled as u32)?;
//! }
//! assert!(!bool::from_reply(mask.into_reply())?.value);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use llguidance::toktrie;

use crate::base::reply::{Finish, Reply};
use crate::schema::Schema;
use llguidance::api::TopLevelGrammar;
use llguidance::{Matcher, ParserFactory};
use serde_json::json;
use std::fmt;
use std::sync::Arc;
use toktrie::TokEnv;

/// Enough to indent, and too little to get stuck in.
const WHITESPACE: &str = r"[ \n]{1,16}";

/// Makes masks for one tokenizer. It is slow to build and cheap to clone, so keep it.
#[derive(Clone)]
pub struct Masker(Arc<ParserFactory>);

impl Masker {
    /// Prepares the tokenizer's vocabulary.
    ///
    /// # Errors
    ///
    /// If llguidance cannot use the tokenizer.
    pub fn new(tokenizer: &TokEnv) -> Result<Self, MaskError> {
        let mut factory = ParserFactory::new_simple(tokenizer).map_err(MaskError::new)?;
        factory.quiet();
        Ok(Self(Arc::new(factory)))
    }

    /// A mask for one reply.
    ///
    /// # Errors
    ///
    /// If no grammar can be made of the schema, as when nothing satisfies it.
    pub fn start(&self, schema: &Schema) -> Result<Mask, MaskError> {
        let mut document = schema.lower_for_mask().map_err(MaskError::new)?.to_value();
        document["x-guidance"] = json!({ "whitespace_pattern": WHITESPACE });
        let parser = self.0.create_parser(TopLevelGrammar::from_json_schema(document));
        let matcher = Matcher::new(parser);
        if let Some(error) = matcher.get_error() {
            return Err(MaskError::new(error));
        }
        Ok(Mask { matcher, tokenizer: Arc::clone(self.0.tok_env()), tokens: Vec::new() })
    }
}

/// Follows one reply token by token, and says which tokens may come next.
pub struct Mask {
    matcher: Matcher,
    tokenizer: TokEnv,
    tokens: Vec<u32>,
}

impl Mask {
    /// Sets the logit of each token that may not come next to negative infinity.
    ///
    /// # Errors
    ///
    /// If an earlier step failed, or the grammar has outgrown llguidance's limits.
    pub fn apply(&mut self, logits: &mut [f32]) -> Result<(), MaskError> {
        let allowed = self.matcher.compute_mask_or_eos().map_err(MaskError::new)?;
        // A model may pad its logits past the tokenizer's last token.
        for (token, logit) in logits.iter_mut().enumerate() {
            if token >= allowed.len() || !allowed.get(token) {
                *logit = f32::NEG_INFINITY;
            }
        }
        Ok(())
    }

    /// Takes the token that was sampled.
    ///
    /// # Errors
    ///
    /// If the token was not allowed. The mask is then of no further use.
    pub fn advance(&mut self, token: u32) -> Result<(), MaskError> {
        let is_end = self.tokenizer.tok_trie().eos_tokens().contains(&token);
        if !(is_end && self.is_finished()) {
            self.matcher.consume_token(token).map_err(MaskError::new)?;
        }
        if !is_end {
            self.tokens.push(token);
        }
        Ok(())
    }

    /// Whether the value is complete.
    pub fn is_finished(&self) -> bool {
        self.matcher.is_stopped() && !self.matcher.is_error()
    }

    /// The text so far. If the value is not complete, the reply says that it was cut off.
    pub fn into_reply(self) -> Reply {
        let finish = if self.is_finished() { Finish::Stop } else { Finish::Length };
        Reply::new(self.tokenizer.tok_trie().decode_str(&self.tokens)).with_finish(finish)
    }
}

impl fmt::Debug for Masker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Masker").finish_non_exhaustive()
    }
}

impl fmt::Debug for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mask").field("tokens", &self.tokens).finish_non_exhaustive()
    }
}

/// Why a mask could not be made or could not go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MaskError(String);

impl fmt::Display for MaskError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for MaskError {}

impl MaskError {
    fn new(cause: impl fmt::Display) -> Self {
        Self(format!("{cause:#}"))
    }
}
