//! Holds each answer of a run to those that came before it.

use super::departure::{Departure, How};
use super::passed::Passed;
use super::rejected::Rejected;
use crate::base::outcome::{Code, Doubt, Issue, Reason};
use crate::base::table::HashSet;
use crate::base::text::counted;
use crate::read::answer::Node;

/// How many values that are gone get an issue each.
const MAX_LISTED: usize = 8;

/// What is to be said of an answer that is accepted.
#[derive(Clone, Default)]
pub(crate) struct Remarks {
    pub(crate) warnings: Vec<Issue>,
    pub(crate) doubts: Vec<Doubt>,
}

impl Remarks {
    /// Adds a doubt, and a warning in the same words.
    pub(crate) fn add(&mut self, doubt: Doubt) {
        self.warnings.push(Issue::warning(doubt.path(), doubt.to_string()));
        self.doubts.push(doubt);
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.warnings.extend(other.warnings);
        self.doubts.extend(other.doubts);
    }
}

#[derive(Default)]
pub(crate) struct EarlierAnswers {
    /// What passed in each rejected answer that itself lost nothing. The last has the say on what is
    /// lost, since its issues may have asked for less.
    answers: Vec<Passed>,
    /// Whether the last of them is another model's, which this one has not seen.
    is_anothers: bool,
}

impl EarlierAnswers {
    /// Notes what passed in `rejected`, and gives whether it is now the answer to go on from.
    pub(crate) fn note(&mut self, rejected: &Rejected) -> bool {
        let is_complete = self.losses(&rejected.root).is_empty();
        if is_complete {
            // Rows are sought only once all else has passed, but they were at fault all along.
            for passed in &mut self.answers {
                for issue in &rejected.issues {
                    if issue.is_about_rows() {
                        passed.mark(issue);
                    }
                }
            }
            self.answers.push(Passed::in_rejected(rejected));
            self.is_anothers = false;
        }
        is_complete
    }

    /// Notes whether the next question hides the end of the latest answer, where that was cut off.
    pub(crate) fn hide_end(&mut self, is_hidden: bool) {
        if let Some(latest) = self.answers.last_mut() {
            latest.is_end_unseen = is_hidden;
        }
    }

    /// The next model starts afresh.
    pub(crate) fn hand_over(&mut self) {
        self.is_anothers = true;
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.answers.is_empty()
    }

    pub(crate) fn latest(&self) -> Option<&Passed> {
        self.answers.last()
    }

    fn losses(&self, later: &Node) -> Vec<Departure<'_>> {
        let mut losses = Vec::new();
        for (age, passed) in self.answers.iter().rev().enumerate() {
            losses = passed.departures(&[], later);
            losses.retain(|one| match one.how {
                // Another model may well leave out a field that the first made up, but not its rows.
                How::Lost => age == 0 && (!self.is_anothers || one.is_of_rows()),
                // A list may be emptied in several steps.
                How::Emptied => true,
                _ => false,
            });
            if !losses.is_empty() {
                break;
            }
        }
        losses
    }

    /// Whether `later` holds all that passed before.
    pub(crate) fn is_held_by(&self, later: &Node) -> bool {
        self.losses(later).iter().all(|loss| loss.how != How::Lost)
    }

    /// What is to be said of `later`, a whole answer that passes its rules.
    ///
    /// # Errors
    ///
    /// With an issue for what it has lost.
    pub(crate) fn hold(&self, later: &Node) -> Result<Remarks, Vec<Issue>> {
        let losses = self.losses(later);
        if !losses.is_empty() {
            return Err(loss_issues(&losses));
        }
        let mut remarks = Remarks::default();
        let mut seen = HashSet::default();
        for passed in &self.answers {
            for departure in passed.departures(&[], later) {
                let doubt = departure.doubt();
                if seen.insert((departure.path, doubt.to_string())) {
                    remarks.add(doubt);
                }
            }
        }
        Ok(remarks)
    }
}

fn loss_issues(losses: &[Departure<'_>]) -> Vec<Issue> {
    let mut issues = Vec::new();
    for loss in &losses[..losses.len().min(MAX_LISTED)] {
        issues.push(loss.issue());
    }
    if let Some(next) = losses.get(MAX_LISTED) {
        let more = format!("{} missing besides", counted(losses.len() - MAX_LISTED, "value"));
        let issue = Issue::mismatch(Code::ItemsLost, "all that was right before", more);
        issues.push(issue.with_path(next.path.clone()));
    }
    issues
}

impl Departure<'_> {
    fn is_of_rows(&self) -> bool {
        self.was.as_ref().is_some_and(|(was, _)| was.is_item || was.is_list())
    }

    /// The issue that tells the model of it.
    pub(super) fn issue(&self) -> Issue {
        let was = self.was.as_ref().map(|(was, _)| was.shown()).unwrap_or_default();
        let (code, expected, found) = match self.how {
            How::Lost | How::Withdrawn | How::Abandoned => {
                (Code::ItemsLost, format!("{was}, with all that was right in it"), "it missing")
            }
            How::Emptied => (
                Code::ItemsLost,
                format!("{was} to be corrected"),
                "it left out, with all the others that were at fault",
            ),
            How::Changed | How::Twinned | How::Swapped => {
                (Code::Changed, format!("{was}, which was right before"), "another value")
            }
            How::Added => (Code::Changed, "nothing new here".to_owned(), "a value"),
            How::Reordered => {
                (Code::Changed, "the items in the order that they had".to_owned(), "another order")
            }
        };
        Issue::mismatch(code, expected, found).with_path(self.path.clone())
    }

    /// The doubt that tells the caller of it.
    fn doubt(&self) -> Doubt {
        let doubt = |message: String| Doubt::new(&self.path, Reason::Changed, message);
        let Some((was, old_path)) = &self.was else {
            let what =
                if self.how == How::Added { "added it" } else { "put its items in another order" };
            return doubt(format!("a retry {what}"));
        };
        let old_path = if old_path.is_empty() { "the answer" } else { old_path };
        let shown = was.shown();
        let message = match self.how {
            How::Changed => format!("a retry changed it from {shown}"),
            How::Twinned => return doubt("an earlier reply gave its key two values".to_owned()),
            How::Swapped => {
                return doubt(format!(
                    "it was {shown}, and a retry seems to have swapped its mend with another"
                ));
            }
            // Half a value is no other value to offer.
            How::Abandoned => {
                let message = format!(
                    "a reply was cut off in {old_path}, and the retry did not go on with it"
                );
                return Doubt::new(&self.path, Reason::Seam, message);
            }
            _ => format!("a retry withdrew {old_path}, which was {shown}"),
        };
        let is_item = self.how != How::Changed && was.is_item && was.key.is_empty();
        let with_other = if is_item { Doubt::with_other_item } else { Doubt::with_other };
        with_other(doubt(message), "an earlier reply", was.to_value())
    }
}
