//! What a model says of a call that it has written, and does not mean to be made.

use super::cues::Cues;
use super::remarks::{LEAD_BYTES, points_ahead, sentences};
use super::tables::Cue;
use crate::base::text::floor_boundary;

/// Whether the words `before` a call present it as one that is not to be made, or not yet.
pub(crate) fn disowns_call(before: &str) -> bool {
    let near = floor_boundary(before, before.len().saturating_sub(LEAD_BYTES));
    let Some(sentence) = sentences(&before[near..]).last() else { return false };
    let cues = Cues::of_sentence(sentence);
    // In "That did not work, so I will list them:", only the last clause is about the call.
    let clause = Cues::of_sentence(last_clause(sentence));
    let is_denied =
        clause.has(Cue::Refusal) || clause.has(Cue::Negation) && !clause.has(Cue::Intent);
    let is_shown = cues.has(Cue::Prohibition) || cues.has(Cue::Example) || clause.has(Cue::Mention);
    awaits_consent(cues) || points_ahead(sentence) && (is_denied || is_shown)
}

/// Whether the words `after` a call take it back, or ask whether to make it.
pub(crate) fn withdraws_call(after: &str) -> bool {
    sentences(after).any(|sentence| {
        let cues = Cues::of_sentence(sentence);
        cues.has(Cue::Retraction)
            || cues.has(Cue::Invention)
            || cues.has(Cue::Refusal)
            || awaits_consent(cues)
    })
}

/// Whether a `comment` among calls does either.
pub(crate) fn comment_disowns_call(comment: &str) -> bool {
    withdraws_call(comment) || Cues::of_sentence(comment).has(Cue::Example)
}

fn awaits_consent(cues: Cues) -> bool {
    cues.has(Cue::Consent) && !cues.has(Cue::Further)
}

fn last_clause(sentence: &str) -> &str {
    let mut clause = sentence;
    for joint in [", ", "; ", "—", " - ", " so "] {
        clause = clause.rsplit(joint).next().unwrap_or(clause);
    }
    clause
}
