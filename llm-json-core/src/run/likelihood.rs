//! How likely the model found each value of its answer.

use crate::base::outcome::{Doubt, Probability, Reason};
use crate::base::reply::Token;
use crate::read::answer::Node;
use std::collections::BTreeMap;

/// The probability of each value's least likely token, by its path. `tokens_of` gives those of the
/// reply to an attempt, since the values of a merged answer come from several.
pub(crate) fn probabilities<'a>(
    answer: &Node,
    tokens_of: &dyn Fn(usize) -> &'a [Token],
) -> BTreeMap<String, Probability> {
    let mut found = BTreeMap::new();
    answer.for_each_leaf(&mut |path, leaf| {
        let tokens = tokens_of(leaf.origin.attempt);
        let span = &leaf.origin.span;
        let from = tokens.partition_point(|token| token.range.end <= span.start);
        let mut least: Option<Probability> = None;
        for token in &tokens[from..] {
            if token.range.start >= span.end || span.is_empty() {
                break;
            }
            let own = Probability::from(token.probability());
            least = Some(least.unwrap_or(own).min(own));
        }
        if let Some(least) = least {
            found.insert(path.to_owned(), least);
        }
    });
    found
}

/// A doubt for each value that is less likely than `least`.
pub(crate) fn improbable(
    probabilities: &BTreeMap<String, Probability>,
    least: Probability,
) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    for (path, probability) in probabilities {
        if *probability < least {
            let message =
                format!("one of its tokens had a probability of {:.2}", probability.get());
            doubts.push(Doubt::new(path, Reason::Improbable, message));
        }
    }
    doubts
}
