//! What the caller is told of a settled turn: each call that a retry changed, added or withdrew.

use super::catalog::Catalog;
use super::entry::Entry;
use super::ledger::Ledger;
use super::pairing::pair;
use super::slot::CallSlot;
use super::turn::call_path;
use crate::base::outcome::{Doubt, Issue, Reason};
use crate::base::path;
use crate::base::table::HashSet;
use crate::base::text::{clip, one_line, quoted};
use crate::run::retry::Remarks;

/// How much of a call's arguments a warning shows.
const SHOWN_CHARS: usize = 120;

/// What is to be said of the calls, once none is at fault.
pub(super) fn remarks(ledger: &mut Ledger, catalog: &Catalog) -> Remarks {
    let Ledger { slots, given_up, unused } = ledger;
    let mut doubts = twins(slots);
    doubts.append(&mut rewordings(slots));
    for (index, slot) in slots.iter_mut().enumerate() {
        let entry = slot.entry.clone();
        doubts.append(&mut changes(slot, &entry, index, catalog));
        if entry.is_resent {
            let message = "an earlier call of its reply has the same id and arguments";
            doubts.push(changed(index, message));
        }
        for doubt in &entry.doubts {
            doubts.push(under(doubt.clone(), index));
        }
        for query in &entry.confirmed {
            doubts.push(under(confirmed(query), index));
        }
    }
    // A reply that was cut off does not show which calls were still to come.
    let has_whole_reply = !given_up.is_empty();
    for (round, earlier) in given_up.iter_mut().chain(unused).enumerate() {
        let paired = counterparts(earlier, slots, catalog);
        // Text with no name in it may have stood for any number of calls.
        if round == 0 && has_whole_reply && !earlier.iter().any(|slot| slot.entry.is_nameless) {
            let added = (0..slots.len()).filter(|&index| !paired.contains(&Some(index)));
            let message = "a retry added this call, or changed what had passed in it";
            doubts.extend(added.map(|index| changed(index, message)));
        }
        for (slot, call) in std::iter::zip(earlier, paired) {
            match call {
                Some(index) => doubts.extend(changes(slot, &slots[index].entry, index, catalog)),
                None => doubts.push(withdrawn(&slot.entry)),
            }
        }
    }
    let mut remarks = Remarks::default();
    let mut seen = HashSet::default();
    for doubt in doubts {
        if seen.insert((doubt.path().to_owned(), doubt.to_string())) {
            remarks.add(doubt);
        }
    }
    remarks
}

/// For each call of a reply that was given up, the one of the turn that is surely it or its fix.
pub(super) fn counterparts(
    earlier: &[CallSlot],
    slots: &[CallSlot],
    catalog: &Catalog,
) -> Vec<Option<usize>> {
    pair(earlier.len(), slots.len(), &|slot, place| {
        let slot = &earlier[slot];
        let call = &slots[place].entry;
        let mut others = slots[..place].iter().chain(&slots[place + 1..]);
        slot.takes(call)
            && (slot.entry.is_good()
                || !others.any(|other| slot.may_repeat(call, &other.entry, catalog)))
    })
}

/// The fixes that have come out equal to another call, as when `[f(0), f(0)]` becomes
/// `[f(1), f(1)]`. That may be one fix twice.
fn twins(slots: &[CallSlot]) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    for (index, fix) in slots.iter().enumerate() {
        if !fix.is_fixed {
            continue;
        }
        for (place, other) in slots.iter().enumerate() {
            if (place < index || !other.is_fixed) && other.entry.is_same(&fix.entry) {
                let message = format!("a retry made it the same as {}", call_path(place));
                doubts.push(changed(index, &message));
                break;
            }
        }
    }
    doubts
}

/// The fixes that may be a good call in other words, as `pay("Ann Lee")` may be after `pay("Ann")` and
/// `pay("")`.
fn rewordings(slots: &[CallSlot]) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    for (index, fix) in slots.iter().enumerate() {
        let is_rival = |good: &CallSlot| !good.is_fixed && good.entry.tool == fix.entry.tool;
        if fix.is_unproven
            && let Some(rival) = slots.iter().position(is_rival)
        {
            let other = call_path(rival);
            let message = format!(
                "none of its arguments had passed, so its fix may be {other} in other words"
            );
            doubts.push(changed(index, &message));
        }
    }
    doubts
}

/// What the call at `index` has changed or withdrawn where that was allowed.
fn changes(slot: &mut CallSlot, entry: &Entry, index: usize, catalog: &Catalog) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    if let Some(arguments) = &entry.arguments
        && let Ok(held) = slot.earlier.hold(arguments)
    {
        for doubt in held.doubts {
            doubts.push(under(doubt, index));
        }
    }
    for shortfall in &slot.shortfalls {
        if let Some(doubt) = shortfall.doubt(entry, catalog) {
            doubts.push(under(doubt, index));
        }
    }
    doubts
}

fn changed(index: usize, message: &str) -> Doubt {
    Doubt::new(call_path(index), Reason::Changed, message)
}

fn under(doubt: Doubt, index: usize) -> Doubt {
    let path = path::joined(&call_path(index), doubt.path());
    doubt.with_path(path)
}

/// The doubt about a query that was taken as written.
pub(super) fn confirmed(query: &Issue) -> Doubt {
    let message = format!("the model was asked about it, and wrote it again: {}", query.message());
    Doubt::new(query.path(), Reason::Queried, message)
}

fn withdrawn(entry: &Entry) -> Doubt {
    let written = entry.unreadable.as_ref().unwrap_or(&entry.call.arguments);
    let written = one_line(&clip(written, SHOWN_CHARS));
    let name = quoted(&entry.call.name);
    let message = format!("a retry withdrew or changed a call to {name}: {written}");
    Doubt::new("calls", Reason::Changed, message)
}
