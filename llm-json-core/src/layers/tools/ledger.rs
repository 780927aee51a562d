//! The calls of a turn across its retries. They have side effects, so nothing is matched by
//! likeness: a retry is the fixes alone, or every good call again and the fixes, or is not taken.

use super::catalog::Catalog;
use super::entry::Entry;
use super::pairing::pair;
use super::slot::CallSlot;
use super::turn::call_path;
use crate::base::outcome::{Issue, Repair};
use crate::base::path;
use crate::run::retry::Passed;

#[derive(Default)]
pub(super) struct Ledger {
    pub(super) slots: Vec<CallSlot>,
    /// The calls of each reply that was given up, which must not vanish unannounced.
    pub(super) given_up: Vec<Vec<CallSlot>>,
    /// The same for each reply that could not be used at all, such as one that was cut off.
    pub(super) unused: Vec<Vec<CallSlot>>,
}

impl Ledger {
    /// Whether the model made the call of `slot` twice, and so may well fix it twice.
    fn has_twin(&self, slot: &CallSlot) -> bool {
        self.slots.iter().filter(|other| other.entry.is_same(&slot.entry)).count() > 1
    }

    /// Takes in the calls of a reply, and gives the slot of each, unless the reply is a retry in
    /// neither form.
    pub(super) fn take(&mut self, calls: &[Entry], catalog: &Catalog) -> Option<Vec<usize>> {
        // With no good call at stake, words alone can only withdraw the faulty ones.
        if calls.is_empty() && !self.slots.iter().any(|slot| slot.entry.is_good()) {
            self.give_up(catalog);
        }
        if self.slots.is_empty() {
            for call in calls {
                self.slots.push(CallSlot::new(call.clone()));
            }
            return Some((0..calls.len()).collect());
        }
        let is_restatement = calls.len() == self.slots.len();
        let mut due = Vec::new();
        for (index, slot) in self.slots.iter().enumerate() {
            if is_restatement || !slot.entry.is_good() {
                due.push(index);
            }
        }
        if due.len() != calls.len() {
            return None;
        }
        let fits =
            |slot: usize, place: usize| self.fits(&self.slots[due[slot]], calls, place, catalog);
        let mut slots = vec![0; calls.len()];
        for (index, &call) in pair(due.len(), calls.len(), &fits).iter().enumerate() {
            slots[call?] = due[index];
        }
        for (call, &slot) in slots.iter().enumerate() {
            let slot = &mut self.slots[slot];
            if !slot.entry.is_good() {
                slot.entry = calls[call].clone();
                slot.is_fixed = true;
                slot.is_unproven |=
                    !is_restatement && !slot.earlier.latest().is_some_and(Passed::holds_any);
            }
        }
        Some(slots)
    }

    /// Whether the call at `place` among the `calls` of a retry may go in `slot`.
    fn fits(&self, slot: &CallSlot, calls: &[Entry], place: usize, catalog: &Catalog) -> bool {
        let call = &calls[place];
        let is_taken = slot.takes(call);
        if !is_taken || slot.entry.is_good() {
            return is_taken;
        }
        let repeats = |other: &Entry| slot.may_repeat(call, other, catalog);
        // A slot of which nothing is known would take any call a second time, in any words.
        let doubles = |other: &Entry| {
            if slot.earlier.is_empty() {
                return repeats(other);
            }
            other.is_same(call) && !self.has_twin(slot)
        };
        for (index, other) in calls.iter().enumerate() {
            if index != place && doubles(other) {
                return false;
            }
        }
        // Nothing tells its fix from a good call to that tool whose arguments were changed.
        let replaces =
            |good: &Entry| if slot.is_blank() { good.tool == call.tool } else { repeats(good) };
        let is_restatement = calls.len() == self.slots.len();
        is_restatement || !self.slots.iter().any(|own| own.entry.is_good() && replaces(&own.entry))
    }

    /// Gives a check's issue to the call that its path names, and says whether there is one.
    pub(super) fn blame(&mut self, issue: &Issue) -> bool {
        let within = path::strip_key(issue.path(), "calls").unwrap_or(issue.path());
        let Some((path::Segment::Index(index), rest)) = path::split_first(within) else {
            return false;
        };
        let Some(slot) = self.slots.get_mut(index) else { return false };
        slot.entry.faults.push(issue.clone().with_path(path::joined("", rest)));
        true
    }

    /// Keeps no call, so that the next reply is taken as it is.
    pub(super) fn give_up(&mut self, catalog: &Catalog) {
        if !self.slots.is_empty() {
            record_faults(&mut self.slots, catalog);
            self.given_up.push(std::mem::take(&mut self.slots));
        }
    }

    /// Notes the calls of a reply that could not be used.
    pub(super) fn pass_over(&mut self, calls: Vec<Entry>, catalog: &Catalog) {
        let mut slots = Vec::new();
        for call in calls {
            slots.push(CallSlot::new(call));
        }
        record_faults(&mut slots, catalog);
        self.unused.push(slots);
    }

    /// The faults of all calls, with paths in the turn.
    pub(super) fn issues(&self) -> Vec<Issue> {
        let mut issues = Vec::new();
        for (index, slot) in self.slots.iter().enumerate() {
            for fault in &slot.entry.faults {
                issues.push(fault.clone().under(&call_path(index)));
            }
        }
        issues
    }

    /// The repairs of the calls that were made before `attempt`, by the attempt that made them.
    pub(super) fn repairs_before(&self, attempt: usize) -> Vec<(usize, Vec<Repair>)> {
        let mut repairs: Vec<(usize, Vec<Repair>)> = Vec::new();
        for CallSlot { entry, .. } in &self.slots {
            if entry.attempt == attempt {
                continue;
            }
            let mut own = entry.repairs.clone();
            match repairs.iter_mut().find(|(attempt, _)| *attempt == entry.attempt) {
                Some((_, known)) => known.append(&mut own),
                None => repairs.push((entry.attempt, own)),
            }
        }
        repairs
    }
}

/// Records the faults of each call, so that its fix can be checked against them.
pub(super) fn record_faults(slots: &mut [CallSlot], catalog: &Catalog) {
    for slot in slots {
        slot.record_faults(catalog);
    }
}
