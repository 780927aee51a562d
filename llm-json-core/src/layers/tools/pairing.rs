//! Pairs the members of two lists one to one.

/// For each of `slots`, which of `calls` it gets, so that as many as possible get one that `fits`.
/// Where there is a choice, the order is kept.
pub(super) fn pair(
    slots: usize,
    calls: usize,
    fits: &dyn Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let mut search = Search { fits, known: vec![None; slots * calls], slot_of: vec![None; calls] };
    for slot in 0..slots {
        search.place(slot, &mut vec![false; calls]);
    }
    let mut call_of = vec![None; slots];
    for (call, slot) in search.slot_of.iter().enumerate() {
        if let Some(slot) = *slot {
            call_of[slot] = Some(call);
        }
    }
    call_of
}

struct Search<'a> {
    fits: &'a dyn Fn(usize, usize) -> bool,
    /// What `fits` has said so far, with a row for each slot.
    known: Vec<Option<bool>>,
    slot_of: Vec<Option<usize>>,
}

impl Search<'_> {
    /// Gives `slot` a free call, or else one whose slot can do with another.
    fn place(&mut self, slot: usize, tried: &mut [bool]) -> bool {
        for call in 0..tried.len() {
            if self.slot_of[call].is_none() && self.fits(slot, call) {
                self.slot_of[call] = Some(slot);
                return true;
            }
        }
        for call in 0..tried.len() {
            let Some(other) = self.slot_of[call] else { continue };
            if tried[call] || !self.fits(slot, call) {
                continue;
            }
            tried[call] = true;
            if self.place(other, tried) {
                self.slot_of[call] = Some(slot);
                return true;
            }
        }
        false
    }

    fn fits(&mut self, slot: usize, call: usize) -> bool {
        let known = &mut self.known[slot * self.slot_of.len() + call];
        *known.get_or_insert_with(|| (self.fits)(slot, call))
    }
}
