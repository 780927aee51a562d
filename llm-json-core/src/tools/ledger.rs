//! The calls of a turn across its retries: a good one is neither lost nor returned twice.

use crate::outcome::Issue;
use crate::reply::ToolCall;
use serde_json::Value;

/// One call of the turn, as last written.
#[derive(Clone)]
pub(super) struct Entry {
    /// The call as a provider will take it back.
    pub(super) call: ToolCall,
    /// What the model wrote, if `call` could not hold that.
    pub(super) unreadable: Option<String>,
    /// Its tool and its fitted arguments, or its faults with paths inside those.
    pub(super) verdict: Result<(usize, String), Vec<Issue>>,
}

impl Entry {
    fn is_same(&self, other: &Self) -> bool {
        let parsed = |json: &str| json.parse::<Value>().ok();
        match (&self.verdict, &other.verdict) {
            (Ok((tool, json)), Ok((other_tool, other_json))) => {
                tool == other_tool && (json == other_json || parsed(json) == parsed(other_json))
            }
            _ => false,
        }
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    pub(super) entries: Vec<Entry>,
}

impl Ledger {
    /// Takes in the calls of a reply. Gives for each the index of its entry, or `None` if it only
    /// repeats a call that is accepted already, and the warnings that are due.
    pub(super) fn merge(&mut self, calls: &[Entry]) -> (Vec<Option<usize>>, Vec<Issue>) {
        let mut is_taken = vec![false; self.entries.len()];
        let mut seats: Vec<Option<usize>> = vec![None; calls.len()];
        let is_resent = calls.len() == self.entries.len()
            && std::iter::zip(calls, &self.entries)
                .all(|(new, old)| new.call.name == old.call.name || old.verdict.is_err());
        // From the surest match to the loosest.
        type Test<'a> = &'a dyn Fn(usize, &Entry, usize, &Entry) -> bool;
        let matches: [Test<'_>; 5] = [
            &|_, new, _, old| new.is_same(old),
            &|place, _, seat, _| is_resent && place == seat,
            &|_, new, _, old| old.verdict.is_err() && new.call.name == old.call.name,
            &|_, _, _, old| old.verdict.is_err(),
            &|_, new, _, old| new.call.name == old.call.name,
        ];
        for is_match in matches {
            for (place, new) in calls.iter().enumerate() {
                let mut free = self.entries.iter().enumerate().filter(|&(seat, _)| !is_taken[seat]);
                if seats[place].is_none()
                    && let Some((seat, _)) =
                        free.find(|&(seat, old)| is_match(place, new, seat, old))
                {
                    (seats[place], is_taken[seat]) = (Some(seat), true);
                }
            }
        }
        let mut warnings = Vec::new();
        let seat = |(new, seat): (&Entry, Option<usize>)| match seat {
            // A refund that is sent again in other words is still one refund.
            Some(seat) if self.entries[seat].verdict.is_ok() => {
                if !new.is_same(&self.entries[seat]) {
                    warnings.push(Issue::warning(format!("calls[{seat}]"), "the model sent this call again with other arguments, and the first was kept"));
                }
                None
            }
            Some(seat) => {
                self.entries[seat] = new.clone();
                Some(seat)
            }
            None => {
                self.entries.push(new.clone());
                Some(self.entries.len() - 1)
            }
        };
        let seats = calls.iter().zip(seats).map(seat).collect();
        (seats, warnings)
    }

    /// Takes out the calls that are still at fault, and gives a warning for each.
    pub(super) fn withdraw_faulty(&mut self) -> Vec<Issue> {
        let warning = |entry: Entry| {
            Issue::warning(
                "calls",
                format!("the model withdrew its faulty call to {:?}", entry.call.name),
            )
        };
        self.entries.extract_if(.., |entry| entry.verdict.is_err()).map(warning).collect()
    }

    /// The faults of all entries, with paths in the turn.
    pub(super) fn issues(&self) -> Vec<Issue> {
        let faults = self
            .entries
            .iter()
            .enumerate()
            .filter_map(|(index, entry)| Some((index, entry.verdict.as_ref().err()?)));
        faults
            .flat_map(|(index, issues)| {
                issues.iter().map(move |issue| issue.clone().under(&format!("calls[{index}]")))
            })
            .collect()
    }
}
