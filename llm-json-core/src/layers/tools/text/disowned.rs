//! Calls that the reply's own words speak against, as "never do this:" and "wait, no" do.

use super::written::Written;
use crate::base::suspect::{disowns_call, withdraws_call};
use std::ops::Range;

/// For each of `calls`, whether it is one of those. `words` are the reply's, in order.
pub(super) fn disowned(calls: &[Written], text: &str, words: &[Range<usize>]) -> Vec<bool> {
    // The words before each call, and those after the last.
    let mut gaps = vec![String::new(); calls.len() + 1];
    let mut gap = 0;
    for stretch in words {
        while gap < calls.len() && calls[gap].span.start <= stretch.start {
            gap += 1;
        }
        gaps[gap].push_str(&text[stretch.clone()]);
    }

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
    is_disowned
}
