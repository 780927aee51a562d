//! What the caller is told of a settled turn: each call that a retry changed, added or withdrew.

use super::catalog::Catalog;
use super::entry::Entry;
use super::ledger::Ledger;
use super::pairing::pair;
use super::seat::Seat;
use super::turn::call_path;
use crate::basics::path;
use crate::basics::text::{clip, one_line, quoted};
use crate::outcome::{Doubt, Issue, Reason};
use crate::retry::Remarks;
use std::collections::HashSet;

/// How much of a call's arguments a warning shows.
const SHOWN_CHARS: usize = 120;

/// What is to be said of the calls, once none is at fault.
pub(super) fn remarks(ledger: &mut Ledger, catalog: &Catalog) -> Remarks {
    let Ledger { seats, given_up, unused } = ledger;
    let mut doubts = twins(seats);
    doubts.extend(rewordings(seats));
    for (index, seat) in seats.iter_mut().enumerate() {
        let entry = seat.entry.clone();
        doubts.extend(changes(seat, &entry, index, catalog));
        let message = "an earlier call of its reply has the same id and arguments";
        doubts.extend(
            entry.is_resent.then(|| Doubt::new(call_path(index), Reason::Changed, message)),
        );
        doubts.extend(entry.doubts.iter().map(|doubt| under(doubt.clone(), index)));
        doubts.extend(entry.confirmed.iter().map(|query| under(confirmed(query), index)));
    }
    // A reply that was cut off does not show which calls were still to come.
    let has_whole_reply = !given_up.is_empty();
    for (round, earlier) in given_up.iter_mut().chain(unused).enumerate() {
        let paired = counterparts(earlier, seats, catalog);
        // Text with no name in it may have stood for any number of calls.
        if round == 0 && has_whole_reply && !earlier.iter().any(|seat| seat.entry.is_nameless) {
            let added = (0..seats.len()).filter(|&index| !paired.contains(&Some(index)));
            let message = "a retry added this call, or changed what had passed in it";
            doubts
                .extend(added.map(|index| Doubt::new(call_path(index), Reason::Changed, message)));
        }
        for (seat, call) in std::iter::zip(earlier, paired) {
            doubts.extend(match call {
                Some(index) => changes(seat, &seats[index].entry, index, catalog),
                None => vec![withdrawn(&seat.entry)],
            });
        }
    }
    let (mut remarks, mut seen) = (Remarks::default(), HashSet::new());
    doubts.retain(|doubt| seen.insert((doubt.path().to_owned(), doubt.to_string())));
    doubts.into_iter().for_each(|doubt| remarks.add(doubt));
    remarks
}

/// For each call of a reply that was given up, the one of the turn that is surely it or its fix.
pub(super) fn counterparts(
    earlier: &[Seat],
    seats: &[Seat],
    catalog: &Catalog,
) -> Vec<Option<usize>> {
    pair(earlier.len(), seats.len(), &|seat, place| {
        let (seat, call) = (&earlier[seat], &seats[place].entry);
        let mut others = seats[..place].iter().chain(&seats[place + 1..]);
        seat.takes(call)
            && (seat.entry.is_good()
                || !others.any(|other| seat.may_repeat(call, &other.entry, catalog)))
    })
}

/// The fixes that have come out equal to another call, as when `[f(0), f(0)]` becomes
/// `[f(1), f(1)]`. That may be one fix twice.
fn twins(seats: &[Seat]) -> Vec<Doubt> {
    let twin = |(index, fix): (usize, &Seat)| {
        let is_twin = |&other: &usize| {
            (other < index || !seats[other].is_fixed) && seats[other].entry.is_same(&fix.entry)
        };
        let other = call_path((0..seats.len()).find(is_twin)?);
        let message = format!("a retry made it the same as {other}");
        Some(Doubt::new(call_path(index), Reason::Changed, message))
    };
    seats.iter().enumerate().filter(|(_, seat)| seat.is_fixed).filter_map(twin).collect()
}

/// The fixes that may be a good call in other words, as `pay("Ann Lee")` may be after `pay("Ann")` and
/// `pay("")`.
fn rewordings(seats: &[Seat]) -> impl Iterator<Item = Doubt> {
    seats.iter().enumerate().filter(|(_, seat)| seat.is_unproven).filter_map(|(index, fix)| {
        let is_rival = |good: &Seat| !good.is_fixed && good.entry.tool == fix.entry.tool;
        let other = call_path(seats.iter().position(is_rival)?);
        let message =
            format!("none of its arguments had passed, so its fix may be {other} in other words");
        Some(Doubt::new(call_path(index), Reason::Changed, message))
    })
}

/// What the call at `index` has changed or withdrawn where that was allowed.
fn changes(seat: &mut Seat, entry: &Entry, index: usize, catalog: &Catalog) -> Vec<Doubt> {
    let held = entry.arguments.as_ref().and_then(|arguments| seat.precedent.hold(arguments).ok());
    let forgone = seat.shortfalls.iter().filter_map(|shortfall| shortfall.doubt(entry, catalog));
    held.into_iter()
        .flat_map(|held| held.doubts)
        .chain(forgone)
        .map(|doubt| under(doubt, index))
        .collect()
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
    let (name, written) = (quoted(&entry.call.name), one_line(&clip(written, SHOWN_CHARS)));
    Doubt::new(
        "calls",
        Reason::Changed,
        format!("a retry withdrew or changed a call to {name}: {written}"),
    )
}
