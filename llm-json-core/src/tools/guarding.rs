//! Keeps the fixes of a turn's calls from making arguments up.

use super::catalog::Catalog;
use super::ledger::Ledger;
use super::remarks::counterparts;
use super::turn::call_path;
use crate::answer::Node;
use crate::retry::{Given, Verdict};
use serde_json::{Value, json};

impl Ledger {
    /// Holds each call to the faults of those that it replaces. One that may not pass gets faults itself.
    pub(super) fn hold_fixes(&mut self, given: &Given, catalog: &Catalog) {
        for earlier in self.given_up.iter().rev() {
            for (old, place) in std::iter::zip(earlier, counterparts(earlier, &self.seats, catalog))
            {
                if let Some(place) = place
                    && self.seats[place].guard.is_empty()
                {
                    self.seats[place].guard = old.guard.clone();
                }
            }
        }
        for seat in &mut self.seats {
            let entry = &mut seat.entry;
            if let (Some(tool), Some(arguments), true) =
                (entry.tool, &entry.arguments, entry.is_good())
            {
                let objections = seat.guard.hold(arguments, given, &catalog.tool(tool).arguments.0);
                entry.faults = objections.issues;
                entry.doubts = objections.doubts;
            }
        }
    }

    /// What follows from the faults of its calls. One call that cannot be made ends the turn.
    pub(super) fn verdict(&self, given: &Given, catalog: &Catalog) -> Verdict {
        let mut verdict = Verdict::AskAgain;
        for (index, seat) in self.seats.iter().enumerate() {
            let (Some(tool), Some(rejected)) = (seat.entry.tool, seat.rejected()) else { continue };
            let own = seat.guard.verdict(&rejected, given, &catalog.tool(tool).arguments.0);
            let own = own.under(&call_path(index), |rest| self.arguments_with(index, rest));
            match own {
                Verdict::AskAgain => {}
                Verdict::SeemsAbsent(_) => verdict = own,
                Verdict::Absent(_) | Verdict::TaskBreaksBound(_) => return own,
            }
        }
        verdict
    }

    /// The arguments of each good call under `calls`, with `own` as those of the call at `index`.
    fn arguments_with(&self, index: usize, own: Value) -> Value {
        let mut calls = Vec::new();
        for seat in &self.seats {
            let arguments = seat.entry.arguments.as_ref().filter(|_| seat.entry.is_good());
            calls.push(arguments.map(Node::to_value).unwrap_or_default());
        }
        calls[index] = own;
        json!({ "calls": calls })
    }
}
