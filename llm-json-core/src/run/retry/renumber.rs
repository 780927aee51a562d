//! Paths in a salvaged value, as paths in the reply that it came from.

use crate::base::outcome::{Issue, Repair, RepairKind};
use crate::base::path::{Segment, push_index, split_first};

/// `issue`, with the indices that the model wrote. With `"x"` dropped from `["x", 1, 99]`, a check
/// finds 99 at `[1]`, and the model knows it as `[2]`.
pub(crate) fn as_written(issue: Issue, repairs: &[Repair]) -> Issue {
    let is_drop = |repair: &Repair| repair.kind() == RepairKind::DroppedItem;
    if !repairs.iter().any(is_drop) {
        return issue;
    }
    let mut written = String::new();
    let mut rest = issue.path();
    while let Some((segment, after)) = split_first(rest) {
        match segment {
            Segment::Key(_) => written += &rest[..rest.len() - after.len()],
            Segment::Index(mut index) => {
                // Items are dropped in order, so each gap at or before this one moves it on.
                for repair in repairs {
                    if is_drop(repair)
                        && let Some(path) = repair.path()
                        && let Some(last) = path.strip_prefix(&written)
                        && let Some((Segment::Index(gap), "")) = split_first(last)
                    {
                        index += usize::from(gap <= index);
                    }
                }
                push_index(&mut written, index);
            }
        }
        rest = after;
    }
    let path = written + rest;
    issue.with_path(path)
}
