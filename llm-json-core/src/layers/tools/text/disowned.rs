//! Calls that the reply's own words speak against, as "never do this:" and "wait, no" do.

use super::written::Written;
use crate::base::suspect::{disowns_call, withdraws_call};
use std::ops::Range;

/// Takes those out of `calls`, and gives where each starts. `words` are the reply's, in order.
pub(super) fn take(calls: &mut Vec<Written>, text: &str, words: &[Range<usize>]) -> Vec<usize> {
    let mut words = words.iter().peekable();
    let mut words_before = |end: usize| {
        let stretches = std::iter::from_fn(|| words.next_if(|stretch| stretch.start < end));
        stretches.map(|stretch| &text[stretch.clone()]).collect::<String>()
    };
    let mut gaps: Vec<String> = calls.iter().map(|call| words_before(call.span.start)).collect();
    gaps.push(words_before(text.len()));

    // Words speak of all the calls that stand together.
    let mut is_disowned = vec![false; calls.len()];
    let mut first = 0;
    for next in 1..=calls.len() {
        if next == calls.len() || gaps[next].contains(char::is_alphabetic) {
            is_disowned[first..next]
                .fill(disowns_call(&gaps[first]) || withdraws_call(&gaps[next]));
            first = next;
        }
    }
    let mut verdicts = is_disowned.into_iter();
    let taken = calls.extract_if(.., |_| verdicts.next() == Some(true));
    taken.map(|call| call.span.start).collect()
}
