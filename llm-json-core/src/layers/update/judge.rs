//! Holds the result of a patch to its rules, its sources and the patches before it.

use super::apply::repeated_keys;
use super::changes::changes;
use super::exchange::Update;
use super::intent::new_scalars;
use super::trial::{Trial, has_new_scalar};
use crate::base::outcome::{Code, Doubt, Issue, Parsed, Reason, Rejection};
use crate::base::path::without_indices;
use crate::base::table::HashSet;
use crate::read::answer::{Build, Kind, Node};
use crate::run::exchange::{Findings, Reading};
use crate::run::retry::{Rejected, Remarks, Verdict};
use crate::source::SourceCheck;
use std::cell::LazyCell;

impl Update {
    /// Holds `trial` to all that it must pass, and leaves its faults in it if it does not.
    pub(super) fn judge(&self, trial: &mut Trial, build: Build<'_>) -> Option<Reading<()>> {
        let graph = self.options.graph();
        let mut remarks = Remarks::default();
        let mut has_faulty_operation = false;
        for (index, operation) in trial.operations.iter().enumerate() {
            // A confirmed query stays with its operation, so that its doubt outlasts other retries.
            let mut faults = operation.faults.clone();
            self.settle_queries(&mut faults, &trial.paths[index], &mut remarks);
            has_faulty_operation |= !faults.is_empty();
        }
        let mut found = SourceCheck::of(self.task.sources.clone()).ground(&trial.news, graph);
        trial.faults.append(&mut found.faults);
        let mut answer = None;
        // A part of a patch may well break a rule that all of it keeps.
        if !has_faulty_operation {
            match self.stored.build(&trial.result, &self.options, build) {
                Ok(json) => answer = Some(json),
                Err(rejection) => {
                    for fault in rejection.issues() {
                        trial.faults.push(with_cause(fault, trial));
                    }
                }
            }
            trial.faults.append(&mut repeated_keys(&trial.result, graph));
            trial.faults.append(&mut self.suspects(trial));
        }
        self.settle_queries(&mut trial.faults, "", &mut remarks);
        if has_faulty_operation || !trial.faults.is_empty() {
            return None;
        }
        match self.retry_doubts(trial) {
            Ok(doubts) => {
                for doubt in doubts {
                    remarks.add(doubt);
                }
            }
            Err(faults) => {
                trial.faults = faults;
                return None;
            }
        }
        remarks.doubts.append(&mut found.doubts);
        let findings = Findings {
            tree: Some(trial.result.clone()),
            doubts: remarks.doubts,
            evidence: found.evidence,
            changes: changes(&self.stored.root, &trial.result),
            ..Findings::default()
        };
        let result = Ok(Parsed { value: (), repairs: Vec::new() });
        let merged = Some(trial.result.to_json());
        Some(Reading { result, answer, merged, warnings: remarks.warnings, findings })
    }

    /// The queries about new values that may be no answer.
    fn suspects(&self, trial: &Trial) -> Vec<Issue> {
        let suspects_of = |root: &Node| {
            let mut laid_out = root.laid_out();
            self.options.suspects(&laid_out.json, &mut laid_out.tree, laid_out.root)
        };
        let old = LazyCell::new(|| {
            let mut old = HashSet::default();
            for query in &suspects_of(&self.stored.root) {
                old.insert(identity(query));
            }
            old
        });
        let mut queries = Vec::new();
        for query in suspects_of(&trial.result) {
            if let Some(node) = trial.result.get(query.path())
                && has_new_scalar(node)
                && !(node.is_container() && old.contains(&identity(&query)))
            {
                queries.push(query);
            }
        }
        queries
    }

    /// The doubts about what was changed along the way, by a retry or in writing out a list or the whole.
    fn retry_doubts(&self, trial: &Trial) -> Result<Vec<Doubt>, Vec<Issue>> {
        let graph = self.options.graph();
        let objections = self.guard.hold(&trial.news, &self.given, graph);
        let mut faults = Vec::new();
        for issue in objections.issues {
            if !trial.is_untouched(issue.path()) {
                faults.push(issue);
            }
        }
        if !faults.is_empty() {
            return Err(faults);
        }
        let mut doubts = objections.doubts;
        let given = LazyCell::new(|| self.given.has_each(&trial.news, graph));
        for intent in &self.talk.intents {
            let is_given = |path: &str| given.get(path) == Some(&true);
            match intent.hold(trial, &self.stored, &is_given) {
                Ok(mut own) => doubts.append(&mut own),
                Err(fault) => return Err(vec![fault]),
            }
        }
        for (index, operation) in trial.operations.iter().enumerate() {
            let Some(edit) = &operation.edit else { continue };
            let Some(value) = &edit.value else { continue };
            let path = &trial.paths[index];
            let is_written_out = value.is_list() || value.kind == Kind::Object && path.is_empty();
            for (path, scalar) in new_scalars(edit, path) {
                // Any remark, such as `["no changes"]`, may fit a list or a map as a whole value.
                let is_unasked = scalar.serial != 0 || operation.written.is_none();
                if is_written_out && is_unasked && given.get(&path) == Some(&false) {
                    let message = "the model set it while writing out its holder, and the task does not give it";
                    doubts.push(Doubt::new(path, Reason::Changed, message));
                }
            }
        }
        Ok(doubts)
    }

    /// Tells the guard of the faults of `trial`'s values, so that it judges what a retry puts there.
    pub(super) fn review_values(&mut self, trial: &Trial, rejection: &Rejection) -> Verdict {
        let mut faults = Vec::new();
        for (index, operation) in trial.operations.iter().enumerate() {
            if operation.edit.is_some() && !operation.is_in_conflict {
                faults.append(&mut trial.own_faults(index));
            }
        }
        let mut is_stored_at_fault = false;
        for fault in &trial.faults {
            if trial.is_untouched(fault.path()) && !fault.is_from_check() {
                // Only a value that the task gives may take the place of a stored one.
                faults.push(Issue::mismatch(Code::NotGiven, "", "").with_path(fault.path().into()));
                is_stored_at_fault = true;
            } else {
                faults.push(fault.clone());
            }
        }
        faults.retain(|fault| fault.code() != Code::ItemsLost);
        if faults.is_empty() {
            return Verdict::AskAgain;
        }
        let of_values = Rejection::new(faults, 0, rejection.reply());
        let rejected = Rejected::merged(trial.news.clone()).with_issues_of(&of_values);
        match self.guard.review(&of_values, Some(&rejected), &self.given, self.options.graph()) {
            Verdict::SeemsAbsent(_) if is_stored_at_fault => Verdict::AskAgain,
            verdict => verdict,
        }
    }

    /// Takes the queries that the model has answered with the same again out of `issues`, as doubts.
    fn settle_queries(&self, issues: &mut Vec<Issue>, path: &str, remarks: &mut Remarks) {
        issues.retain(|issue| {
            let issue = issue.clone().under(path);
            let is_confirmed =
                issue.is_query_of_reader() && self.talk.queries.contains(&identity(&issue));
            if is_confirmed {
                remarks.add(issue.confirmed());
            }
            !is_confirmed
        });
    }
}

/// What tells a query from others, though a retry may move its item.
pub(super) fn identity(query: &Issue) -> (String, String) {
    (without_indices(query.path()), query.found().unwrap_or_default().to_owned())
}

/// A `fault` of the result, which says so if it was in the stored value already.
fn with_cause(fault: &Issue, trial: &Trial) -> Issue {
    let hint = "the current value has this fault already, and only a value that the task gives can mend it";
    fault.clone().hint(trial.is_untouched(fault.path()).then(|| hint.to_owned()))
}
