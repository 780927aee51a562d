//! Picks the answer among a reply's candidates.
//!
//! The attempt that fits wins, unless another that fits differs, a later one fails, or an earlier
//! one that failed may have said something else. The residue then has the last word.

use super::candidate_kind::{self, CandidateKind};
use super::layout::{self, Layout};
use super::residue::Residue;
use super::{caveats, faults, join, mending, scalars};
use crate::base::options::Mode;
use crate::base::outcome::{Cause, Code, Issue, Mark, Marks, RepairKind, ShapeRepairs};
use crate::base::reply::{Finish, View};
use crate::base::suspect::{Suspicion, Witness};
use crate::base::syntax::{self, Candidate, Ending, Parser};
use crate::base::text::words;
use crate::base::tree::{Cursor, Kind, NodeId, Tree};
use crate::read::shape::{self, Findings, Mending, Settings};
use crate::schema::{ROOT, TypeGraph};
use std::cell::OnceCell;
use std::ops::Range;

/// How many repairs strict mode lists as issues.
pub(crate) const MAX_LISTED: usize = 1000;
/// A reply with more failed attempts than this is not a model correcting itself.
const MAX_FAILED_ATTEMPTS: usize = 100;

/// The issues of a reply that gave no answer.
#[derive(Clone)]
pub(super) struct Faults {
    pub(super) issues: Vec<Issue>,
    pub(super) unlisted: usize,
    /// Those made to the shape of its other parts.
    pub(super) repairs: Box<ShapeRepairs>,
}

impl From<Issue> for Faults {
    fn from(issue: Issue) -> Self {
        Self { issues: vec![issue], unlisted: 0, repairs: Box::default() }
    }
}

/// A candidate that fits, with the repairs to its shape.
pub(super) struct Fit {
    pub(super) candidate: Candidate,
    repairs: ShapeRepairs,
    pub(super) queries: Vec<Issue>,
}

/// A candidate that does not.
pub(super) struct Misfit {
    pub(super) candidate: Candidate,
    pub(super) kind: CandidateKind,
    /// Whether it is an item of the wanted list, or several.
    is_loose: bool,
    pub(super) faults: Faults,
}

pub(super) struct Selection<'a> {
    pub(super) graph: &'a TypeGraph,
    pub(super) settings: Settings,
    pub(super) allows_prose: bool,
    pub(super) witness: Option<&'a dyn Witness>,
    pub(super) reply: View<'a>,
    pub(super) parser: Parser,
    /// The attempts that failed, in order, or else the closest of the other candidates.
    pub(super) misfits: Vec<Misfit>,
    /// Every candidate's place, and whether it is the answer or the same again.
    pub(super) places: Vec<(Range<usize>, bool)>,
}

impl Selection<'_> {
    pub(super) fn value(&self, candidate: &Candidate) -> Cursor<'_> {
        self.parser.tree.at(self.reply.text, candidate.root)
    }

    pub(super) fn layout(&self) -> Layout<'_> {
        Layout { text: self.reply.text, parser: &self.parser }
    }

    /// The tree, the answer's place in it, and every repair that `fit` took.
    pub(super) fn into_parts(
        mut self,
        Fit { candidate, repairs, .. }: Fit,
    ) -> (Tree, NodeId, Marks) {
        let tree = std::mem::take(&mut self.parser.tree);
        let mut marks = std::mem::take(&mut self.parser.marks);
        marks.truncate(candidate.marks.end);
        marks.drain(..candidate.marks.start);
        for mark in syntax::surroundings(self.reply.text, candidate.span) {
            marks.push(mark);
        }
        self.parser.recycle();
        (tree, candidate.root, Marks { syntax: marks, shape: repairs })
    }

    pub(super) fn choose(&mut self) -> Result<Fit, Faults> {
        if let Some(scalar) = scalars::whole_reply(self.graph, self.reply, &mut self.parser) {
            return self.fit_only(scalar);
        }
        if let Some(at) = self.parser.too_deep {
            return Err(faults::too_deep(at, self.settings.max_depth).into());
        }
        // One value of the wanted kind, with nothing around it, leaves nothing to choose or explain.
        if let [only] = &self.parser.candidates[..]
            && candidate_kind::is_plainly_wanted(self.graph, self.value(only))
            && self.stands_alone(only)
        {
            return self.fit_only(only.clone());
        }
        join::join_adjacent(self.graph, self.reply, &mut self.parser);
        scalars::add_explained_null(self.graph, self.reply, &mut self.parser);
        scalars::add_set_apart(self.graph, self.reply, &mut self.parser);
        let winner = self.compare_candidates()?;
        match self.residue_fault(&winner.candidate, self.is_loose(&winner)) {
            Some(issue) => Err(issue.into()),
            None => Ok(winner),
        }
    }

    /// Fits the one candidate that the reply has.
    fn fit_only(&mut self, candidate: Candidate) -> Result<Fit, Faults> {
        let fit = self.fit(candidate.clone());
        if let Err(faults) = &fit {
            self.places.push((candidate.span.clone(), false));
            let kind = CandidateKind::Attempt;
            self.misfits.push(Misfit { candidate, kind, is_loose: false, faults: faults.clone() });
        }
        fit
    }

    pub(super) fn stands_alone(&self, Candidate { span, .. }: &Candidate) -> bool {
        let text = self.reply.text;
        let around = (text[..span.start].trim_ascii(), text[span.end..].trim_ascii());
        matches!(around, ("", "") | ("```json" | "```", "```"))
    }

    fn compare_candidates(&mut self) -> Result<Fit, Faults> {
        let mut winner: Option<Fit> = None;
        // Each repeat is compared with the one before it, so that a huge one is read only twice.
        let mut latest_repeat: Option<NodeId> = None;
        let mut loose_items = 0;
        for candidate in std::mem::take(&mut self.parser.candidates) {
            let kind = candidate_kind::classify(
                self.graph,
                self.settings.encoding,
                self.layout(),
                &candidate,
            );
            self.places.push((candidate.span.clone(), false));
            if kind == CandidateKind::Sample || kind == CandidateKind::Aside && winner.is_none() {
                continue;
            }
            let value = self.value(&candidate);
            let is_loose =
                candidate_kind::is_loose_item(self.graph, value) || self.mending(&candidate).joined;
            let may_be_item = value.kind() == Kind::Object
                && candidate_kind::holds(self.graph, Kind::Object)
                && !shape::is_echo(self.graph, value);
            if kind != CandidateKind::Aside && (is_loose || may_be_item) {
                loose_items += 1;
            }
            match self.fit(candidate.clone()) {
                Ok(fit)
                    if kind == CandidateKind::Aside
                        && !(candidate.marks.is_empty() && fit.repairs.marks.is_empty()) => {}
                Ok(fit) => {
                    if let Some(earlier) = latest_repeat.replace(fit.candidate.root)
                        && self.parser.tree.at(self.reply.text, earlier)
                            != self.value(&fit.candidate)
                    {
                        // In `{"a": 1}, "b": {"c": 2}`, the first closer is the real fault.
                        if let Some(first) = &winner
                            && let Some(split) = self.residue_fault(&first.candidate, false)
                        {
                            return Err(split.into());
                        }
                        return Err(faults::second_answer(fit.candidate.span).into());
                    }
                    if let Some((_, is_answer)) = self.places.last_mut() {
                        *is_answer = kind != CandidateKind::Aside;
                    }
                    if winner.is_none() {
                        winner = Some(fit);
                    }
                }
                Err(faults) if kind == CandidateKind::Attempt => {
                    self.misfits.retain(|misfit| misfit.kind == CandidateKind::Attempt);
                    self.misfits.push(Misfit { candidate, kind, is_loose, faults: faults.clone() });
                    if winner.is_some() || self.misfits.len() > MAX_FAILED_ATTEMPTS {
                        return Err(faults);
                    }
                }
                Err(faults) if self.misfits.last().is_none_or(|last| last.kind <= kind) => {
                    self.misfits = vec![Misfit { candidate, kind, is_loose, faults }];
                }
                Err(_) => {}
            }
        }
        let Some(winner) = winner else {
            // A bad item, unlike a bad draft, is not made good by what follows it.
            let closest =
                self.misfits.iter().find(|misfit| misfit.is_loose).or(self.misfits.last());
            return Err(match closest {
                Some(misfit) => misfit.faults.clone(),
                None => faults::no_json(self.reply.text, self.reply.finish).into(),
            });
        };
        for earlier in &self.misfits {
            if earlier.kind == CandidateKind::Attempt && !self.replaces(&winner, earlier) {
                return Err(earlier.faults.clone());
            }
        }
        if self.is_loose(&winner) && loose_items > 1 {
            return Err(faults::scattered_items(winner.candidate.span).into());
        }
        Ok(winner)
    }

    /// Whether `winner` is a correction of `earlier`, so that nothing is lost with that.
    fn replaces(&self, winner: &Fit, earlier: &Misfit) -> bool {
        let text = self.reply.text;
        let value = self.value(&winner.candidate);
        // A form of blanks is no echo of ours, so it is as much an answer as the other.
        let has_blank =
            self.value(&earlier.candidate).children().any(|member| shape::is_blank(member.text()));
        let is_other_kind =
            !value.kind().is_container() && self.value(&earlier.candidate).kind().is_container();
        if has_blank || is_other_kind || earlier.is_loose && self.is_loose(winner) {
            return false;
        }
        // A model that has said "there is none" may not make a value up in the same breath.
        if earlier.faults.issues.iter().any(|issue| issue.cause() == Cause::Null) {
            return false;
        }
        // A queried answer may be right, so the later one is a second answer.
        let may_be_right = |issue: &Issue| {
            issue.code() == Code::Query && issue.suspicion() != Some(Suspicion::Placeholder)
        };
        if earlier.faults.issues.iter().all(may_be_right) {
            return false;
        }
        if self.is_readable(&earlier.candidate) {
            let is_kept = |key: &str| !self.graph.declares(ROOT, key) || value.get(key).is_some();
            let mut members = self.value(&earlier.candidate).members();
            return value.kind() != Kind::Object || members.all(|member| is_kept(member.key()));
        }
        // What could not be read is plainly the same answer if all its words come again, in order.
        let mut later = words(&text[winner.candidate.span.clone()]);
        words(&text[earlier.candidate.span.clone()]).all(|word| later.any(|again| again == word))
    }

    pub(super) fn is_readable(&self, candidate: &Candidate) -> bool {
        candidate.ending == Ending::Closed
            || candidate.ending == Ending::Unclosed && self.reply.finish == Some(Finish::Stop)
    }

    /// Whether `fit` is a list whose brackets were not written.
    fn is_loose(&self, fit: &Fit) -> bool {
        let span = &fit.candidate.span;
        let is_root_wrapped =
            |(mark, _): &(Mark, _)| mark.kind == RepairKind::ListFromValue && mark.span() == *span;
        self.mending(&fit.candidate).joined || fit.repairs.marks.iter().any(is_root_wrapped)
    }

    pub(super) fn mending(&self, candidate: &Candidate) -> Mending {
        mending::of(self.reply.text, candidate, &self.parser.marks[candidate.marks.clone()])
    }

    /// Why `candidate` may not be all of the answer, going by the text around it.
    pub(super) fn residue_fault(&self, candidate: &Candidate, is_loose: bool) -> Option<Issue> {
        let View { text, finish, .. } = self.reply;
        let span = &candidate.span;
        let layout = self.layout();
        let is_set_apart =
            || layout::is_introduced(text, span.start) && layout::ends_line(text, span.end);
        if finish == Some(Finish::Length)
            && span.end < text.len()
            && candidate.ending == Ending::Closed
            && (!is_set_apart() || layout.has_open_fence_after(span.end))
        {
            return Some(faults::cut_off(text.len(), finish));
        }
        let residue = Residue {
            layout,
            keys: &self.graph.keys,
            choices: self.graph.sole_choices(),
            value: self.value(candidate),
            is_loose,
            allows_prose: self.allows_prose,
            candidates: &self.places,
            given: OnceCell::new(),
        };
        residue.fault().map(|fault| faults::broken(fault, text))
    }

    /// Runs one candidate through the three layers.
    fn fit(&mut self, mut candidate: Candidate) -> Result<Fit, Faults> {
        let View { text, finish, .. } = self.reply;
        match candidate.ending {
            Ending::Broken(fault) => return Err(faults::broken(fault, text).into()),
            _ if self.is_readable(&candidate) => {}
            _ if self.settings.mode == Mode::Salvage
                && self.value(&candidate).children().len() > 0 =>
            {
                let first_mark = self.parser.marks.len();
                self.parser.marks.extend_from_within(candidate.marks);
                let kept = self.value_end(candidate.root).min(candidate.span.end);
                self.parser
                    .marks
                    .push(Mark::new(RepairKind::ClosedCutOff, kept..candidate.span.end));
                candidate.marks = first_mark..self.parser.marks.len();
            }
            _ => return Err(faults::cut_off(candidate.span.end, finish).into()),
        }
        let mut mending = self.mending(&candidate);
        if let Some(fault) = mending::second_reading(text, &self.parser, &candidate, mending) {
            return Err(faults::broken(fault, text).into());
        }
        // Where a reply was cut off is known, so no closer can belong elsewhere.
        if !self.is_readable(&candidate) {
            mending = Mending { joined: mending.joined, ..Mending::default() };
        }
        let settings = Settings { mending, ..self.settings };
        let mut findings =
            shape::fit(self.graph, settings, text, &mut self.parser.tree, candidate.root);
        if !self.parser.caveats.is_empty() {
            let value = self.value(&candidate);
            caveats::settle(self.graph, &settings, value, &self.parser, &candidate, &mut findings);
        }
        if settings.mode != Mode::Strict
            && findings.issues.is_empty()
            && !self.graph.takes_anything()
            && shape::is_template(self.value(&candidate))
        {
            findings.issues.push(faults::template(candidate.span.clone()));
        } else if !findings.suspects.is_empty() {
            findings.query_suspects(&settings, &self.parser.tree, text, self.witness);
        }
        let Findings { mut issues, mut unlisted, repairs, queries, .. } = findings;
        if settings.mode == Mode::Strict {
            let mut room = MAX_LISTED;
            let mut refuse = |mark: Mark| {
                if room == 0 {
                    unlisted += 1;
                } else {
                    room -= 1;
                    issues.push(faults::not_strict(mark, text));
                }
            };
            for mark in syntax::surroundings(text, candidate.span.clone()) {
                refuse(mark);
            }
            for &mark in &self.parser.marks[candidate.marks.clone()] {
                refuse(mark);
            }
        }
        if issues.is_empty() {
            Ok(Fit { candidate, repairs, queries })
        } else {
            Err(Faults { issues, unlisted, repairs: Box::new(repairs) })
        }
    }

    /// Where the last complete scalar under `root` ends.
    fn value_end(&self, root: NodeId) -> usize {
        let mut last = self.parser.tree.at(self.reply.text, root);
        while let Some(child) = last.children().last() {
            last = child;
        }
        last.span().end
    }
}
