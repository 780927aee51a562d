//! Keeps the fixes of a turn's calls from making arguments up.

use super::catalog::Catalog;
use super::ledger::Ledger;
use super::remarks::counterparts;
use super::turn::call_path;
use crate::run::retry::{Given, Verdict};
use serde_json::{Value, json};

impl Ledger {
    /// Holds each call to the faults of those that it replaces. One that may not pass gets faults itself.
    pub(super) fn hold_fixes(&mut self, given: &Given, catalog: &Catalog) {
        for earlier in self.given_up.iter().rev() {
            let places = counterparts(earlier, &self.slots, catalog);
            for (index, old) in earlier.iter().enumerate() {
                if let Some(place) = places[index]
                    && self.slots[place].guard.is_empty()
                {
                    self.slots[place].guard = old.guard.clone();
                }
            }
        }
        for slot in &mut self.slots {
            let entry = &mut slot.entry;
            if entry.is_good()
                && let (Some(tool), Some(arguments)) = (entry.tool, &entry.arguments)
            {
                let objections = slot.guard.hold(arguments, given, &catalog.tool(tool).arguments.0);
                entry.faults = objections.issues;
                entry.doubts = objections.doubts;
            }
        }
    }

    /// What follows from the faults of its calls. One call that cannot be made ends the turn.
    pub(super) fn verdict(&self, given: &Given, catalog: &Catalog) -> Verdict {
        let mut verdict = Verdict::AskAgain;
        for (index, slot) in self.slots.iter().enumerate() {
            let (Some(tool), Some(rejected)) = (slot.entry.tool, slot.rejected()) else { continue };
            let own = slot.guard.verdict(&rejected, given, &catalog.tool(tool).arguments.0);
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
        for slot in &self.slots {
            calls.push(match &slot.entry.arguments {
                Some(arguments) if slot.entry.is_good() => arguments.to_value(),
                _ => Value::Null,
            });
        }
        calls[index] = own;
        json!({ "calls": calls })
    }
}
