//! Cuts an over-long reply down to the parts around its faults.

use crate::base::text::floor_boundary;

/// A reply up to this long is shown whole.
pub(super) const MAX_REPLY_BYTES: usize = 16 << 10;
/// Kept on either side of a fault's start, and at each end of the reply.
const CONTEXT: usize = 300;

pub(super) fn around(reply: &str, faults: impl Iterator<Item = usize>) -> String {
    let mut places = vec![0, reply.len()];
    for fault in faults {
        places.push(fault);
    }
    places.sort_unstable();
    let mut shortened = String::new();
    let mut shown_to = 0;
    for place in places {
        let from = floor_boundary(reply, place.saturating_sub(CONTEXT)).max(shown_to);
        let to = floor_boundary(reply, place.saturating_add(CONTEXT));
        if from > shown_to {
            shortened.push_str(&format!("\n({} bytes not shown)\n", from - shown_to));
        }
        shortened.push_str(&reply[from..to]);
        shown_to = to;
    }
    shortened
}
