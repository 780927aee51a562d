//! Where the rest of a list meets the items that were kept.
//!
//! The model is asked to write the last few of those again. They are chosen so that a reply which begins
//! with them fits at no other place, and is unlikely to do so by chance.

use crate::base::number::to_f64;
use crate::base::table::{HashMap, HashSet};
use crate::read::answer::{Kind, Node};

/// No more items are asked for again. A tail that has repeated some 20 times has no overlap within this.
const MAX_OVERLAP: usize = 32;
/// A list that ends in so many equal items, or in 20 equal runs of items, is a model stuck in a loop.
const LOOPED_ITEMS: usize = 8;
const LOOPED_RUNS: usize = 20;
/// How likely it may be that a reply which goes on from elsewhere begins with the overlap: as a rule, and
/// where too few items were kept for that.
const AIMED_CHANCE: f64 = 1e-6;
const WORST_CHANCE: f64 = 0.005;
/// How often a list that is right may be doubted for having kept items again.
const FALSE_ALARMS: f64 = 0.01;

/// Whether `items` end as a model that is stuck in a loop would leave them. The last may be half written.
pub(super) fn ends_in_a_loop(items: &[Node]) -> bool {
    let whole = &items[..items.len().saturating_sub(1)];
    for period in 1..=MAX_OVERLAP {
        let runs = if period == 1 { LOOPED_ITEMS } else { LOOPED_RUNS - 1 };
        if let Some(start) = whole.len().checked_sub(period * runs)
            && whole[start + period..] == whole[start..whole.len() - period]
        {
            return true;
        }
    }
    false
}

/// How many of the last items to ask for again, unless no number would show where the rest begins.
pub(super) fn to_ask_for(kept: &[Node]) -> Option<usize> {
    if ends_in_a_loop(kept) {
        return None;
    }
    let (kept, _) = numbered(kept, &[]);
    let equal = chance_of_equals(&kept, 0);
    let chance = |len: usize| equal.powi(len as i32);
    let fits_once = |len: usize| {
        let tail = &kept[kept.len() - len..];
        let overlaps_itself = (1..len).any(|part| tail[..part] == tail[len - part..]);
        !overlaps_itself && !kept[..kept.len() - 1].windows(len).any(|run| run == tail)
    };
    let mut best = None;
    for len in 2..kept.len().min(MAX_OVERLAP + 1) {
        if !fits_once(len) {
            continue;
        }
        best = Some(len);
        if chance(len) <= AIMED_CHANCE {
            break;
        }
    }
    best.filter(|&len| chance(len) <= WORST_CHANCE)
}

pub(super) struct Join {
    /// How many items of the rest, from the first, are the last kept ones again.
    pub(super) overlap: usize,
    /// Why a row may be lost or doubled.
    pub(super) flaw: Option<&'static str>,
}

/// How `rest` goes on from `kept`, of which it was `asked` for so many again. `None` if it does not.
pub(super) fn join(kept_items: &[Node], rest: &[Node], asked: usize) -> Option<Join> {
    let (kept, rest) = numbered(kept_items, rest);
    if rest.starts_with(&kept) {
        return None;
    }
    let fits = |len: &usize| kept.ends_with(&rest[..*len]);
    let overlap = (1..kept.len().min(rest.len()) + 1).rfind(fits).unwrap_or(0);
    let new = &rest[overlap..];
    if overlap < asked {
        let are_distinct = chance_of_equals(&kept, 0) == 0.0;
        let doubles_a_row =
            rest.first() == kept.first() || are_distinct && shares_a_run(&kept, new, 1);
        let flaw = Some("the rest did not begin with the last of those");
        return (!doubles_a_row).then_some(Join { overlap, flaw });
    }
    let flaw = if (1..overlap).any(|len| fits(&len)) {
        Some("the rest fits those at more than one place")
    } else {
        // Numbers come again by chance where rows and names do not, unless they count up.
        let equal = chance_of_equals(&kept, usize::from(are_unsorted_numbers(kept_items)));
        let pairs = kept.len() as f64 * new.len() as f64;
        let is_telling = |len: &usize| equal.powi(*len as i32) * pairs <= FALSE_ALARMS;
        let longest = kept.len().min(MAX_OVERLAP);
        let len = (1..longest).find(is_telling).unwrap_or(longest);
        shares_a_run(&kept, new, len).then_some("the rest has some of those again")
    };
    Some(Join { overlap, flaw })
}

/// Both lists, with a number in place of each item that is the same for equal ones.
fn numbered<'a>(kept: &'a [Node], rest: &'a [Node]) -> (Vec<usize>, Vec<usize>) {
    let mut known: HashMap<&Node, usize> = HashMap::default();
    let mut number_all = |items: &'a [Node]| {
        let mut numbers = Vec::with_capacity(items.len());
        for item in items {
            let next = known.len();
            numbers.push(*known.entry(item).or_insert(next));
        }
        numbers
    };
    (number_all(kept), number_all(rest))
}

/// How likely two items such as these are to be equal, if so many more pairs were than are seen.
fn chance_of_equals(items: &[usize], unseen: usize) -> f64 {
    let mut counts = vec![0; items.len()];
    let mut equal_pairs = unseen as f64;
    for &item in items {
        equal_pairs += f64::from(counts[item]);
        counts[item] += 1;
    }
    let len = items.len() as f64;
    equal_pairs / (len * (len - 1.0) / 2.0)
}

fn shares_a_run(one: &[usize], other: &[usize], len: usize) -> bool {
    let mut runs = HashSet::default();
    for run in one.windows(len) {
        runs.insert(run);
    }
    other.windows(len).any(|run| runs.contains(run))
}

fn are_unsorted_numbers(items: &[Node]) -> bool {
    items.iter().all(|item| matches!(item.kind, Kind::Number | Kind::Decimal))
        && !items.is_sorted_by(|a, b| to_f64(&a.text) <= to_f64(&b.text))
}
