//! Pairs the members of two lists one to one.

use crate::basics::order::Order;
use std::collections::HashMap;

/// For each of `seats`, which of `calls` it gets, so that as many as possible get one that `fits`.
/// Where there is a choice, the order is kept.
pub(super) fn pair(
    seats: usize,
    calls: usize,
    fits: &dyn Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let mut search = Search { fits, known: HashMap::new(), seat_of: vec![None; calls] };
    for seat in 0..seats {
        search.place(seat, &mut vec![false; calls]);
    }
    (0..seats).map(|seat| search.seat_of.iter().position(|&own| own == Some(seat))).collect()
}

struct Search<'a> {
    fits: &'a dyn Fn(usize, usize) -> bool,
    known: HashMap<(usize, usize), bool>,
    seat_of: Vec<Option<usize>>,
}

impl Search<'_> {
    /// Gives `seat` a free call, or else one whose seat can do with another.
    fn place(&mut self, seat: usize, tried: &mut [bool]) -> bool {
        let mut calls: Vec<usize> = (0..tried.len()).filter(|&call| !tried[call]).collect();
        calls.order_by_key(|&call| self.seat_of[call].is_some());
        for call in calls {
            let fits = self.fits;
            if tried[call] || !*self.known.entry((seat, call)).or_insert_with(|| fits(seat, call)) {
                continue;
            }
            tried[call] = true;
            if self.seat_of[call].is_none_or(|other| self.place(other, tried)) {
                self.seat_of[call] = Some(seat);
                return true;
            }
        }
        false
    }
}
