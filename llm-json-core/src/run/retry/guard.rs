//! Keeps retries from making values up.
//!
//! A model that is told "expected a number, found null" gives a number, and no wording stops that
//! without stopping its mends too. So what a retry puts in place of a fault is sought in the task.

use super::faults::{Fault, Faults};
use super::given::Given;
use super::objections::{Objections, Search};
use super::rejected::Rejected;
use super::replacements::Walk;
use super::written::Written;
use crate::base::outcome::{Absence, Code, Issue, Rejection};
use crate::base::path::joined;
use crate::base::suspect::Suspicion;
use crate::base::text::lowercase_words;
use crate::base::tree::Kind;
use crate::read::answer::Node;
use crate::schema::{ROOT, TypeGraph};
use serde_json::Value;
use std::collections::HashMap;

/// What a rejection means for the rest of its run.
#[derive(Debug, Default)]
pub(crate) enum Verdict {
    #[default]
    AskAgain,
    /// The model says that values are absent, and has not been asked about that yet.
    SeemsAbsent(Absence),
    /// It has been asked, and gave none that the task has.
    Absent(Absence),
    /// The task's own number for this path breaks a bound, so no answer is both true and valid.
    TaskBreaksBound(String),
}

impl Verdict {
    pub(crate) fn into_absence(self) -> Option<Absence> {
        match self {
            Self::SeemsAbsent(absence) | Self::Absent(absence) => Some(absence),
            Self::AskAgain | Self::TaskBreaksBound(_) => None,
        }
    }

    /// This verdict on a part of the answer, as one on the whole. That has the part at `path`, and
    /// `whole` makes it of the part.
    pub(crate) fn under(self, path: &str, whole: impl FnOnce(Value) -> Value) -> Self {
        let moved = |absence: Absence| absence.under(path, whole(absence.rest().clone()));
        match self {
            Self::AskAgain => Self::AskAgain,
            Self::SeemsAbsent(absence) => Self::SeemsAbsent(moved(absence)),
            Self::Absent(absence) => Self::Absent(moved(absence)),
            Self::TaskBreaksBound(own) => Self::TaskBreaksBound(joined(path, &own)),
        }
    }
}

/// A reply that had no answer at all.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NoAnswer {
    InWords,
    Null,
}

/// The faults of a run's rejected replies, to which each later answer is held.
#[derive(Clone, Default)]
pub(crate) struct Guard {
    answers: Vec<Faults>,
    /// How many of those, from the first, were another model's.
    inherited: usize,
    no_answer: Option<NoAnswer>,
    /// Whether the present model has been told that the whole answer may be null.
    has_offered_null: bool,
    /// The latest reply that had `...` or the like in place of items.
    elided: Option<String>,
    /// The replies that were damaged or ambiguous, so that a gap in one could not be read as such.
    damaged: Vec<Written>,
    /// Whether the answer was merged from pieces, which leave out a key that they have no value for.
    pub(crate) is_of_pieces: bool,
}

impl Guard {
    pub(crate) fn is_empty(&self) -> bool {
        self.answers.is_empty()
            && self.no_answer.is_none()
            && self.elided.is_none()
            && self.damaged.is_empty()
    }

    /// Whether the model is being asked about values that it did not give.
    pub(crate) fn awaits_values(&self) -> bool {
        self.open_gaps().is_some()
    }

    /// The present model's latest answer, and the paths at which that has no value, if it has any such.
    fn open_gaps(&self) -> Option<(&Faults, Vec<String>)> {
        let latest = self.answers[self.inherited..].last()?;
        let mut paths = [latest.paths_of(&Fault::NoValue), latest.missing_keys()].concat();
        paths.retain(|path| !self.had_value(path));
        (!paths.is_empty()).then_some((latest, paths))
    }

    /// A value that the present model gave at first, and then left out, is lost and not absent.
    fn had_value(&self, path: &str) -> bool {
        self.answers.get(self.inherited).is_some_and(|first| first.has_sound_value(path))
    }

    /// Whether the latest answer has a number that is in the task, and breaks a bound.
    pub(crate) fn has_given_number_out_of_range(&self, given: &Given, graph: &TypeGraph) -> bool {
        let Some(latest) = self.answers.last() else { return false };
        let search = Search::new(&latest.root, given, graph);
        latest.paths_of(&Fault::OutOfRange).iter().any(|path| search.is_in_task(path))
    }

    /// Whether the latest answer has any value that is in the task.
    pub(crate) fn has_given_value(&self, given: &Given, graph: &TypeGraph) -> bool {
        let Some(latest) = self.answers.last() else { return false };
        given.has_each(&latest.root, graph).values().any(|is_found| *is_found)
    }

    /// The next model starts afresh. A key left out or a reply in words may have been this one's slip,
    /// but where it wrote null, it takes a value that is given to overrule it.
    pub(crate) fn hand_over(&mut self) {
        self.inherited = self.answers.len();
        for faults in &mut self.answers {
            faults.forget_missing_keys();
        }
        self.no_answer.take_if(|said| *said == NoAnswer::InWords);
        self.has_offered_null = false;
    }

    /// Notes the faults of `rejected`.
    pub(crate) fn note(&mut self, rejected: &Rejected, graph: &TypeGraph) {
        self.answers.push(Faults::of(rejected, graph));
    }

    /// What speaks against `later`, which is a whole answer.
    pub(crate) fn hold(&self, later: &Node, given: &Given, graph: &TypeGraph) -> Objections {
        let search = Search::new(later, given, graph);
        let mut objections = Objections::default();
        self.judge(&self.answers, later, &search, true, &mut objections);
        for written in &self.damaged {
            // A value whose key it had not come to is no second try.
            objections.judge_unread(&search, later, "", written, |key| written.has_words(key));
        }
        for earlier in &self.answers {
            objections.judge_unwarned(earlier, later);
        }
        objections.drop_repeats();
        if self.elided.as_ref().is_some_and(|reply| adds_nothing(later, reply)) {
            let expected = "the items that your earlier reply said were to follow";
            objections.issues.push(Issue::mismatch(Code::ItemsLost, expected, "none of them"));
        }
        objections
    }

    fn judge<'a>(
        &self,
        answers: &'a [Faults],
        later: &'a Node,
        search: &Search<'a>,
        is_complete: bool,
        objections: &mut Objections,
    ) {
        if self.no_answer.is_some() {
            objections.judge_filling(search, later, "", !search.has_source());
        }
        for faults in answers {
            Walk::judge(faults, search, is_complete, objections);
        }
    }

    /// Notes a rejection, and says what follows from it. `rejected` is what could be read of the reply.
    pub(crate) fn review(
        &mut self,
        rejection: &Rejection,
        rejected: Option<&Rejected>,
        given: &Given,
        graph: &TypeGraph,
    ) -> Verdict {
        if is_elided(rejection, rejected) {
            self.elided = Some(rejection.reply().to_owned());
        }
        if is_damaged(rejection) && !given.has_source() {
            self.damaged.push(Written::of(rejection.reply()));
        }
        if let Some(said) = no_answer(rejection, rejected, graph) {
            return self.review_no_answer(said, graph);
        }
        let Some(rejected) = rejected else { return Verdict::AskAgain };
        let mut faults = Faults::of(rejected, graph);
        let verdict = self.verdict_on(rejected, &faults, given, graph);
        if rejection.reply().trim_end().ends_with("null") {
            faults.add_final_null(rejected);
        }
        // Values that come with a disclaimer are no better than none.
        if rejection.issues().iter().any(|issue| issue.suspicion() == Some(Suspicion::Disclaimed)) {
            self.no_answer = self.no_answer.max(Some(NoAnswer::InWords));
            self.has_offered_null = true;
        }
        self.answers.push(faults);
        verdict
    }

    fn review_no_answer(&mut self, said: NoAnswer, graph: &TypeGraph) -> Verdict {
        if let Some((faults, paths)) = self.open_gaps() {
            return Verdict::Absent(self.absence(faults, paths, graph));
        }
        // After a try at an answer, words only fail to mend it.
        if said == NoAnswer::InWords && self.answers.len() > self.inherited {
            return Verdict::AskAgain;
        }
        self.no_answer = self.no_answer.max(Some(said));
        let was_offered_null = std::mem::replace(&mut self.has_offered_null, true);
        let all = || Absence::new(vec![String::new()], Value::Null);
        match said {
            NoAnswer::InWords => Verdict::AskAgain,
            NoAnswer::Null if was_offered_null => Verdict::Absent(all()),
            NoAnswer::Null => Verdict::SeemsAbsent(all()),
        }
    }

    /// What follows from `rejected`, which has not been noted yet.
    pub(crate) fn verdict(&self, rejected: &Rejected, given: &Given, graph: &TypeGraph) -> Verdict {
        self.verdict_on(rejected, &Faults::of(rejected, graph), given, graph)
    }

    fn verdict_on(
        &self,
        rejected: &Rejected,
        faults: &Faults,
        given: &Given,
        graph: &TypeGraph,
    ) -> Verdict {
        let later = &rejected.root;
        let mut objections = Objections::default();
        if rejected.has_only_whole_values() {
            let search = Search::new(later, given, graph);
            let asked = &self.answers[self.inherited..];
            let is_complete = rejected.lacks_only_what_it_left_out();
            self.judge(asked, later, &search, is_complete, &mut objections);
        }
        let mut paths = faults.paths_of(&Fault::NoValue);
        paths.retain(|path| !later.get(path).is_some_and(|node| node.may_be_null(graph)));
        let open_gaps = self.open_gaps().map(|(_, paths)| paths).unwrap_or_default();
        for key in faults.missing_keys() {
            // Pieces are told to leave out what they do not have.
            if self.is_of_pieces || open_gaps.contains(&key) {
                paths.push(key);
            }
        }
        paths.retain(|path| !self.had_value(path));
        objections.absent.retain(|path| !self.had_value(path));
        let was_asked = self.answers.len() > self.inherited || self.has_offered_null;
        if was_asked && !objections.absent.is_empty() {
            objections.absent.extend(paths);
            objections.drop_repeats();
            Verdict::Absent(self.absence(faults, objections.absent, graph))
        } else if let Some(path) = objections.task_breaks_bound {
            Verdict::TaskBreaksBound(path)
        } else if paths.is_empty() {
            Verdict::AskAgain
        } else {
            Verdict::SeemsAbsent(self.absence(faults, paths, graph))
        }
    }

    /// The rest is taken from the fullest answer, since a retry may send only a part.
    fn absence(&self, latest: &Faults, paths: Vec<String>, graph: &TypeGraph) -> Absence {
        let answers = self.answers[self.inherited..].iter().chain([latest]);
        let fullest =
            answers.map(|answer| answer.sound_part(&paths, graph)).max_by_key(Node::values);
        Absence::new(paths, fullest.unwrap_or_default().to_value())
    }
}

/// How the reply said that it has no answer, if it did. An empty one says nothing.
fn no_answer(
    rejection: &Rejection,
    rejected: Option<&Rejected>,
    graph: &TypeGraph,
) -> Option<NoAnswer> {
    let is_no_json = |issue: &Issue| issue.code() == Code::NoJson;
    let Some(Rejected { root, .. }) = rejected else {
        let has_words = !rejection.reply().trim().is_empty();
        return (has_words && rejection.issues().iter().any(is_no_json))
            .then_some(NoAnswer::InWords);
    };
    if root.says_no_value() {
        // Where the answer is one scalar, that is like any other field.
        let wants_container = graph[ROOT].takes(Kind::Object) || graph[ROOT].takes(Kind::Array);
        return wants_container.then_some(NoAnswer::Null);
    }
    // Words may have brackets or quotes in them, or come as `{"error": "…"}` in place of a list.
    let is_of_form = |issue: &Issue| {
        issue.path().is_empty()
            && matches!(issue.code(), Code::WrongType | Code::Malformed | Code::NoJson)
    };
    let is_unlike_answer = root.ty.is_none() && !root.children.iter().any(Node::is_container);
    (is_unlike_answer && rejection.issues().iter().all(is_of_form)).then_some(NoAnswer::InWords)
}

fn is_damaged(rejection: &Rejection) -> bool {
    rejection
        .issues()
        .iter()
        .any(|issue| matches!(issue.code(), Code::Malformed | Code::Elided | Code::Ambiguous))
}

fn is_elided(rejection: &Rejection, rejected: Option<&Rejected>) -> bool {
    rejection.issues().iter().any(|issue| {
        let value = rejected.and_then(|rejected| rejected.root.get(issue.path()));
        issue.code() == Code::Elided
            || issue.suspicion() == Some(Suspicion::Elision)
            || value.is_some_and(|value| value.is_item && value.stands_for_more_items())
    })
}

/// Whether `later` has items, and no value that the `elided` reply lacked. That is read as words,
/// since the parser stops at the `...` of `[1, 2, ..., 9]`.
fn adds_nothing(later: &Node, elided: &str) -> bool {
    let mut unused: HashMap<String, usize> = HashMap::new();
    for word in lowercase_words(elided) {
        *unused.entry(word).or_default() += 1;
    }
    let mut has_items = false;
    let mut has_new_word = false;
    // One that is there again has been confirmed as a true item.
    let mut has_elision = false;
    later.for_each(&mut |node| {
        has_elision |= node.stands_for_more_items();
        has_items |= node.is_item || node.is_list();
        for word in lowercase_words(&node.text) {
            match unused.get_mut(&word) {
                Some(count @ 1..) => *count -= 1,
                _ => has_new_word = true,
            }
        }
    });
    has_items && !has_new_word && !has_elision
}
