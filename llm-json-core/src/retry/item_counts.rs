//! How many items a retry must have, going by the answers before it.

use crate::basics::path::{push_index, push_key, split_first, without_indices};
use crate::basics::text::counted;
use crate::decode::Draft;
use crate::outcome::{Code, Issue, Layer};
use crate::tree::{Cursor, Kind};
use std::collections::{BTreeMap, HashSet};

/// The number of distinct good items in each list, by its path without indices. The lists inside
/// a list's items are added up, so that a retry may reorder those.
#[derive(Default)]
pub(crate) struct ItemCounts(BTreeMap<String, usize>);

impl ItemCounts {
    /// Raises the counts to those of `draft`, which was rejected for `issues`.
    pub(crate) fn note(&mut self, draft: &Draft, issues: &[Issue]) {
        let issues =
            || draft.issues.iter().chain(issues).filter(|issue| issue.code() != Code::ItemsLost);
        let judgement = Judgement {
            faulty: issues().flat_map(|issue| prefixes(issue.path())).collect(),
            void: issues().filter(|issue| voids_items(issue)).map(Issue::path).collect(),
        };
        for path in issues()
            .filter(|issue| may_ask_for_fewer(issue))
            .map(|issue| without_indices(issue.path()))
        {
            self.0.retain(|list, _| !prefixes(list).any(|outer| outer == path));
        }
        let mut counts = BTreeMap::new();
        judgement.count(draft.value(), &mut String::new(), &mut counts);
        for (list, good) in counts {
            let known = self.0.entry(list).or_default();
            // An issue that was only counted may be in any item.
            *known = good.saturating_sub(draft.unlisted).max(*known);
        }
    }

    /// An issue for each list of `value` that has fewer items than it should.
    pub(crate) fn lost_from(&self, value: Cursor<'_>) -> Vec<Issue> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let mut lengths = BTreeMap::new();
        add_lengths(value, &mut String::new(), &mut lengths);
        let lost = |(list, &good): (&String, &usize)| {
            let given = lengths.get(list).copied().unwrap_or(0);
            (given < good).then(|| {
                let expected = format!("every item, at least the {good} that were right before");
                Issue::mismatch(Code::ItemsLost, expected, counted(given, "item"))
                    .with_path(list.clone())
            })
        };
        self.0.iter().filter_map(lost).collect()
    }
}

/// A check's words are unknown to us, and may be "keep only the urgent ones".
fn may_ask_for_fewer(issue: &Issue) -> bool {
    matches!(issue.code(), Code::TooLong | Code::Check | Code::InvalidValue | Code::TooLarge)
}

/// Whether nothing under the issue's path counts: it was not fitted, or may have to go.
fn voids_items(issue: &Issue) -> bool {
    may_ask_for_fewer(issue) || issue.layer() == Layer::Shape || issue.code() == Code::NotAChoice
}

/// `path`, and the path of each value that holds it.
fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    let rests = std::iter::successors(Some(path), |rest| {
        rest.strip_prefix("[]").or_else(|| Some(split_first(rest)?.1))
    });
    rests.map(move |rest| &path[..path.len() - rest.len()])
}

struct Judgement<'a> {
    faulty: HashSet<&'a str>,
    void: HashSet<&'a str>,
}

impl Judgement<'_> {
    fn count(&self, value: Cursor<'_>, path: &mut String, counts: &mut BTreeMap<String, usize>) {
        if !value.kind().is_container() || self.void.contains(path.as_str()) {
            return;
        }
        let (len, mut seen, mut good) = (path.len(), HashSet::new(), 0);
        for (index, child) in value.children().enumerate() {
            let is_item = value.kind() == Kind::Array;
            if is_item {
                push_index(path, index)
            } else {
                push_key(path, child.key())
            }
            // A model that is stuck in a loop repeats its items, and only one of each is owed.
            if !is_item || seen.insert(child) {
                good += usize::from(is_item && !self.faulty.contains(path.as_str()));
                self.count(child, path, counts);
            }
            path.truncate(len);
        }
        if good > 0 {
            *counts.entry(without_indices(path)).or_default() += good;
        }
    }
}

fn add_lengths(value: Cursor<'_>, path: &mut String, lengths: &mut BTreeMap<String, usize>) {
    if value.kind() == Kind::Array {
        *lengths.entry(without_indices(path)).or_default() += value.children().len();
    }
    let len = path.len();
    for child in value.children().filter(|child| child.kind().is_container()) {
        if value.kind() == Kind::Array {
            path.push_str("[]")
        } else {
            push_key(path, child.key())
        }
        add_lengths(child, path, lengths);
        path.truncate(len);
    }
}
