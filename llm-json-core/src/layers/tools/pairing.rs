//! Pairs the members of two lists one to one.

use crate::base::order::Order;
use std::collections::HashMap;

/// For each of `slots`, which of `calls` it gets, so that as many as possible get one that `fits`.
/// Where there is a choice, the order is kept.
pub(super) fn pair(
    slots: usize,
    calls: usize,
    fits: &dyn Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let mut search = Search { fits, known: HashMap::new(), slot_of: vec![None; calls] };
    for slot in 0..slots {
        search.place(slot, &mut vec![false; calls]);
    }
    (0..slots).map(|slot| search.slot_of.iter().position(|&own| own == Some(slot))).collect()
}

struct Search<'a> {
    fits: &'a dyn Fn(usize, usize) -> bool,
    known: HashMap<(usize, usize), bool>,
    slot_of: Vec<Option<usize>>,
}

impl Search<'_> {
    /// Gives `slot` a free call, or else one whose slot can do with another.
    fn place(&mut self, slot: usize, tried: &mut [bool]) -> bool {
        let mut calls: Vec<usize> = (0..tried.len()).filter(|&call| !tried[call]).collect();
        calls.order_by_key(|&call| self.slot_of[call].is_some());
        for call in calls {
            let fits = self.fits;
            if tried[call] || !*self.known.entry((slot, call)).or_insert_with(|| fits(slot, call)) {
                continue;
            }
            tried[call] = true;
            if self.slot_of[call].is_none_or(|other| self.place(other, tried)) {
                self.slot_of[call] = Some(slot);
                return true;
            }
        }
        false
    }
}
