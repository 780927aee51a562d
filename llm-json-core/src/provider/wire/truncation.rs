//! Notices a prompt that the server cut. Ollama does so, and says nothing but its count of tokens.

use crate::base::reply::Usage;
use crate::model::conversation::Request;

/// A smaller gap can come from how a server counts.
const MIN_GAP: u64 = 512;
const SMALLEST_CONTEXT: u64 = 2048;

/// Why the server seems not to have read all of `request`.
pub(super) fn suspect(request: &Request, usage: Usage, cuts_prompts: bool) -> Option<String> {
    // Some servers leave cached tokens out of their count.
    let counted = usage.input_tokens.saturating_add(usage.cached_tokens);
    let least: u64 = request.messages().iter().map(|message| fewest_tokens(&message.content)).sum();
    // The format in words may have been left out for a native schema, which need not be counted.
    let format = request.question.transcript.layout.format.clone();
    let format = request.messages().first().and_then(|first| first.content.get(format));
    let least = least.saturating_sub(format.map_or(0, fewest_tokens));
    if counted > 0 && least.saturating_sub(counted) >= MIN_GAP.max(least / 4) {
        Some(format!(
            "the server read {counted} tokens of a prompt of at least {least}, so it cut the prompt; \
             raise its context size, or shorten the task"
        ))
    } else if cuts_prompts && is_what_a_cut_leaves(counted) {
        Some(format!(
            "the server read just {counted} tokens, as many as it keeps of a prompt that is too long \
             for its context, so it cut the prompt; raise its context size, or shorten the task"
        ))
    } else {
        None
    }
}

/// Ollama keeps a whole context or, in later releases, half of one and two or three tokens more.
fn is_what_a_cut_leaves(counted: u64) -> bool {
    let half = |more| counted.saturating_sub(more).saturating_mul(2);
    let is_context = |size: u64| size >= SMALLEST_CONTEXT && size.is_power_of_two();
    [counted, half(2), half(3)].into_iter().any(is_context)
}

/// No tokenizer joins two words, or packs more than about a dozen bytes of one into a token.
fn fewest_tokens(text: &str) -> u64 {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.map(|word| word.len().div_ceil(12) as u64).sum()
}
