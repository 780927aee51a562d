//! Which item of one list is which item of another.

use super::compare::hash;
use super::node::{Kind, Node};
use crate::base::order::Order;
use crate::base::table::HashMap;
use std::cmp::Reverse;
use std::collections::VecDeque;

/// An item with no equal is compared with this many on either side, which keeps the cost linear.
const REACH: usize = 32;

/// For each child of `own`, the place of its counterpart among those of `other`, if it has one.
///
/// Members go by their keys. Items go by being equal, then by the leaves that they share, and then
/// by standing in the same gap. An item that `is_unsettled` is expected to have changed.
pub(crate) fn align(
    own: &Node,
    other: &Node,
    is_unsettled: &dyn Fn(usize) -> bool,
) -> Vec<Option<usize>> {
    if own.kind == Kind::Object {
        let mut places: HashMap<&str, usize> = HashMap::default();
        for (place, member) in other.children.iter().enumerate() {
            places.insert(&member.key, place);
        }
        let mut partners = Vec::with_capacity(own.children.len());
        for member in &own.children {
            partners.push(places.get(&*member.key).copied());
        }
        return partners;
    }
    let mut pairs = Pairs {
        partners: vec![None; own.children.len()],
        taken: vec![false; other.children.len()],
    };
    pairs.pair_equals(&own.children, &other.children);
    pairs.pair_likes(&own.children, &other.children, is_unsettled);
    pairs.pair_gaps(own.kind == Kind::Set, is_unsettled);
    // A mended item may have moved as well.
    let (indices, places) = pairs.left();
    let mut places = places.into_iter();
    for index in indices {
        if is_unsettled(index)
            && let Some(place) = places.next()
        {
            pairs.pair(index, place);
        }
    }
    pairs.partners
}

struct Pairs {
    partners: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl Pairs {
    fn pair(&mut self, index: usize, place: usize) {
        if self.partners[index].is_none() && !self.taken[place] {
            self.partners[index] = Some(place);
            self.taken[place] = true;
        }
    }

    /// The items of each list that have no counterpart yet.
    fn left(&self) -> (Vec<usize>, Vec<usize>) {
        let mut indices = Vec::new();
        for (index, partner) in self.partners.iter().enumerate() {
            if partner.is_none() {
                indices.push(index);
            }
        }
        let mut places = Vec::new();
        for (place, is_taken) in self.taken.iter().enumerate() {
            if !is_taken {
                places.push(place);
            }
        }
        (indices, places)
    }

    fn pair_equals(&mut self, own: &[Node], others: &[Node]) {
        // Of several equal items, the one in the same place is the counterpart.
        let shorter = own.len().min(others.len());
        let has_same_length = own.len() == others.len();
        for index in 0..shorter {
            if own[index] == others[index] {
                self.pair(index, index);
            } else if !has_same_length {
                break;
            }
        }
        if !has_same_length {
            for back in 1..=shorter {
                let (index, place) = (own.len() - back, others.len() - back);
                if own[index] != others[place] {
                    break;
                }
                self.pair(index, place);
            }
        }

        let (indices, places) = self.left();
        let mut equals: HashMap<&Node, VecDeque<usize>> = HashMap::default();
        for place in places {
            equals.entry(&others[place]).or_default().push_back(place);
        }
        for index in indices {
            if let Some(place) = equals.get_mut(&own[index]).and_then(VecDeque::pop_front) {
                self.pair(index, place);
            }
        }
    }

    fn pair_likes(&mut self, own: &[Node], others: &[Node], is_unsettled: &dyn Fn(usize) -> bool) {
        let (indices, places) = self.left();
        let mut traits = Vec::with_capacity(places.len());
        for &place in &places {
            traits.push(traits_of(&others[place]));
        }
        let mut likenesses = Vec::new();
        for (rank, &index) in indices.iter().enumerate() {
            let own = traits_of(&own[index]);
            let middle = rank * places.len() / indices.len();
            for near in middle.saturating_sub(REACH)..places.len().min(middle + REACH) {
                let mut shared = 0;
                for one in &own {
                    shared += usize::from(traits[near].binary_search(one).is_ok());
                }
                let place = places[near];
                let is_settled = !is_unsettled(index);
                let order = (Reverse(shared), index != place, is_settled, rank.abs_diff(near));
                if shared > 0 {
                    likenesses.push((order, index, place));
                }
            }
        }
        likenesses.order_by(Ord::cmp);
        for &(_, index, place) in &likenesses {
            self.pair(index, place);
        }
    }

    /// Pairs what follows the same item in both lists. A set is all one gap.
    fn pair_gaps(&mut self, is_set: bool, is_unsettled: &dyn Fn(usize) -> bool) {
        let mut gaps: HashMap<Option<usize>, (Vec<usize>, Vec<usize>)> = HashMap::default();
        let mut after = None;
        for (index, &partner) in self.partners.iter().enumerate() {
            if partner.is_none() {
                gaps.entry(after).or_default().0.push(index);
            } else if !is_set {
                after = partner;
            }
        }
        after = None;
        for (place, &is_taken) in self.taken.iter().enumerate() {
            if !is_taken {
                gaps.entry(after).or_default().1.push(place);
            } else if !is_set {
                after = Some(place);
            }
        }
        for (mut indices, places) in gaps.into_values() {
            // With too few to go round, `[1, 300, 2]` to `[1, 30]` has lost its 2.
            indices.order_by_key(|&index| !is_unsettled(index));
            indices.truncate(places.len());
            indices.sort_unstable();
            for (index, place) in std::iter::zip(indices, places) {
                self.pair(index, place);
            }
        }
    }
}

/// A hash of each leaf with its key, in which letter case and punctuation do not count.
fn traits_of(item: &Node) -> Vec<u64> {
    let mut traits = Vec::new();
    item.for_each(&mut |node| match node.kind {
        Kind::Text => {
            let mut letters = String::new();
            for c in node.text.chars() {
                if c.is_alphanumeric() {
                    letters.extend(c.to_lowercase());
                }
            }
            traits.push(hash((&node.key, letters)));
        }
        Kind::Bool | Kind::Number | Kind::Decimal => traits.push(hash((&node.key, node.digest()))),
        Kind::Null | Kind::List | Kind::Set | Kind::Object => {}
    });
    traits.order_by(Ord::cmp);
    traits.dedup();
    traits
}
