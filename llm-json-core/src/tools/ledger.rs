//! The calls of a turn across its retries. They have side effects, so nothing is matched by
//! likeness: a retry is the fixes alone, or every good call again and the fixes, or is not taken.

use super::catalog::Catalog;
use super::entry::Entry;
use super::pairing::pair;
use super::seat::Seat;
use super::turn::call_path;
use crate::basics::path;
use crate::outcome::Issue;
use crate::retry::Passed;

#[derive(Default)]
pub(super) struct Ledger {
    pub(super) seats: Vec<Seat>,
    /// The calls of each reply that was given up, which must not vanish unannounced.
    pub(super) given_up: Vec<Vec<Seat>>,
    /// The same for each reply that could not be used at all, such as one that was cut off.
    pub(super) unused: Vec<Vec<Seat>>,
}

impl Ledger {
    fn has_good_call(&self) -> bool {
        self.seats.iter().any(|seat| seat.entry.is_good())
    }

    /// Whether the model made the call of `seat` twice, and so may well fix it twice.
    fn has_twin(&self, seat: &Seat) -> bool {
        self.seats.iter().filter(|other| other.entry.is_same(&seat.entry)).count() > 1
    }

    /// Takes in the calls of a reply, and gives the seat of each, unless the reply is a retry in
    /// neither form.
    pub(super) fn take(&mut self, calls: &[Entry], catalog: &Catalog) -> Option<Vec<usize>> {
        // With no good call at stake, words alone can only withdraw the faulty ones.
        if calls.is_empty() && !self.has_good_call() {
            self.give_up();
        }
        if self.seats.is_empty() {
            self.seats = calls.iter().cloned().map(Seat::new).collect();
            return Some((0..calls.len()).collect());
        }
        let good = || self.seats.iter().map(|seat| &seat.entry).filter(|entry| entry.is_good());
        let is_restatement = calls.len() == self.seats.len();
        let due: Vec<usize> = (0..self.seats.len())
            .filter(|&seat| is_restatement || !self.seats[seat].entry.is_good())
            .collect();
        if due.len() != calls.len() {
            return None;
        }
        let fits = |seat: usize, place: usize| {
            let (seat, call) = (&self.seats[due[seat]], &calls[place]);
            let is_taken = seat.takes(call);
            if !is_taken || seat.entry.is_good() {
                return is_taken;
            }
            let repeats = |other: &Entry| seat.may_repeat(call, other, catalog);
            // A seat of which nothing is known would take any call a second time, in any words.
            let doubles = |other: &Entry| match seat.precedent.is_empty() {
                true => repeats(other),
                false => other.is_same(call) && !self.has_twin(seat),
            };
            // Nothing tells its fix from a good call to that tool whose arguments were changed.
            let replaces = |good: &Entry| match seat.is_blank() {
                true => good.tool == call.tool,
                false => repeats(good),
            };
            !calls[..place].iter().chain(&calls[place + 1..]).any(doubles)
                && (is_restatement || !good().any(replaces))
        };
        let paired: Vec<usize> =
            pair(due.len(), calls.len(), &fits).into_iter().collect::<Option<_>>()?;
        let mut seats = vec![0; calls.len()];
        for (seat, call) in std::iter::zip(due, paired) {
            seats[call] = seat;
            let seat = &mut self.seats[seat];
            if !seat.entry.is_good() {
                (seat.entry, seat.is_fixed) = (calls[call].clone(), true);
                seat.is_unproven |=
                    !is_restatement && !seat.precedent.latest().is_some_and(Passed::holds_any);
            }
        }
        Some(seats)
    }

    /// Gives a check's issue to the call that its path names, and says whether there is one.
    pub(super) fn blame(&mut self, issue: &Issue) -> bool {
        let within = path::strip_key(issue.path(), "calls").unwrap_or(issue.path());
        let Some((path::Segment::Index(index), rest)) = path::split_first(within) else {
            return false;
        };
        let fault = issue.clone().with_path(path::joined("", rest));
        self.seats.get_mut(index).map(|seat| seat.entry.faults.push(fault)).is_some()
    }

    /// Makes ready for the fixes.
    pub(super) fn take_stock(&mut self) {
        self.seats.iter_mut().for_each(Seat::take_stock);
    }

    /// Keeps no call, so that the next reply is taken as it is.
    pub(super) fn give_up(&mut self) {
        if !self.seats.is_empty() {
            self.take_stock();
            self.given_up.push(std::mem::take(&mut self.seats));
        }
    }

    /// Notes the calls of a reply that could not be used.
    pub(super) fn pass_over(&mut self, calls: Vec<Entry>) {
        let mut seats: Vec<Seat> = calls.into_iter().map(Seat::new).collect();
        seats.iter_mut().for_each(Seat::take_stock);
        self.unused.push(seats);
    }

    /// The faults of all calls, with paths in the turn.
    pub(super) fn issues(&self) -> Vec<Issue> {
        let faults = self.seats.iter().enumerate().flat_map(|(index, seat)| {
            seat.entry.faults.iter().map(move |issue| issue.clone().under(&call_path(index)))
        });
        faults.collect()
    }
}
