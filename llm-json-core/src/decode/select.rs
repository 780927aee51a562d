//! Picks the answer among a reply's candidates.
//!
//! The attempt that fits wins, unless another that fits differs, or a later one fails: the model
//! may have been correcting itself.

use super::candidates::{self, Standing};
use super::{Answer, Faults, faults};
use crate::options::Mode;
use crate::outcome::{Code, Issue, Mark, Marks, RepairKind};
use crate::reply::{Finish, View};
use crate::schema::{ROOT, TypeGraph};
use crate::shape::{self, Findings, Settings};
use crate::syntax::{self, Candidate, Ending, Fault, Parser};
use crate::tree::{Cursor, Kind, NodeId};
use std::cmp::Reverse;

/// How many repairs strict mode lists as issues.
const MAX_LISTED: usize = 1000;

/// A candidate that fits, with the repairs to its shape.
type Fit = (Candidate, Vec<(Mark, String)>);

pub(super) fn answer(
    graph: &TypeGraph,
    settings: Settings,
    reply: View<'_>,
    parser: Parser,
) -> Result<Answer, Faults> {
    let mut selection = Selection { graph, settings, reply, parser };
    let chosen = selection.choose();
    let Selection { parser: Parser { tree, mut marks, .. }, .. } = selection;
    let (candidate, shape) = chosen?;
    marks.truncate(candidate.marks.end);
    marks.drain(..candidate.marks.start);
    marks.extend(syntax::surroundings(reply.text, candidate.span));
    Ok(Answer { tree, root: candidate.root, marks: Marks { syntax: marks, shape } })
}

struct Selection<'a> {
    graph: &'a TypeGraph,
    settings: Settings,
    reply: View<'a>,
    parser: Parser,
}

impl Selection<'_> {
    fn value(&self, candidate: &Candidate) -> Cursor<'_> {
        self.parser.tree.at(self.reply.text, candidate.root)
    }

    fn choose(&mut self) -> Result<Fit, Faults> {
        if let Some(scalar) = self.lone_scalar() {
            return self.fit(scalar);
        }
        if let Some(at) = self.parser.too_deep {
            return Err(faults::too_deep(at, self.settings.max_depth).into());
        }
        // One object, where one is wanted, leaves nothing to choose between.
        if let [only] = &self.parser.candidates[..]
            && self.value(only).members().len() > 0
            && self.graph[ROOT].object().is_some()
        {
            return self.fit(only.clone());
        }
        candidates::join_adjacent(self.graph, self.reply, &mut self.parser);
        self.compare_candidates()
    }

    fn lone_scalar(&mut self) -> Option<Candidate> {
        let scalar = syntax::lone_scalar(self.reply.text, &mut self.parser)?;
        let value = self.value(&scalar);
        // Only a string shows where it ends.
        let may_be_cut = self.reply.finish == Some(Finish::Length) && value.kind() != Kind::String;
        let is_prose =
            value.kind() == Kind::Bare && !candidates::may_be_bare_answer(self.graph, value.text());
        (!may_be_cut && !is_prose).then_some(scalar)
    }

    fn compare_candidates(&mut self) -> Result<Fit, Faults> {
        let mut winner: Option<Fit> = None;
        let mut closest: Option<((Standing, Reverse<bool>), Faults)> = None;
        let mut lost_item = false;
        for candidate in std::mem::take(&mut self.parser.candidates) {
            let value = self.value(&candidate);
            let standing = candidates::standing(
                self.graph,
                self.settings.encoding,
                self.reply.text,
                value,
                &candidate,
            );
            if standing == Standing::Aside && winner.is_none() {
                continue;
            }
            let is_item =
                candidates::is_loose_item(self.graph, value) || self.was_joined(&candidate);
            let is_exact = candidate.marks.is_empty();
            let may_be_part = candidate.before_stray_closer;
            match (self.fit(candidate), &winner) {
                (Ok((_, repairs)), _)
                    if standing == Standing::Aside && !(is_exact && repairs.is_empty()) => {}
                (Ok((rival, _)), Some((first, _))) if self.value(&rival) != self.value(first) => {
                    let issue = Issue::mismatch(
                        Code::Ambiguous,
                        "one answer",
                        "a second one that differs from the first",
                    );
                    return Err(issue.at(String::new(), rival.span).into());
                }
                (Ok(_), Some(_)) => {}
                (Ok(fit), None) => winner = Some(fit),
                (Err(faults), Some(_)) if standing == Standing::Attempt => return Err(faults),
                (Err(_), Some((first, _))) if may_be_part => {
                    let fault = Fault::early_closer(first.span.end);
                    return Err(faults::broken(fault, self.reply.text).into());
                }
                (Err(faults), _) => {
                    // A bad item, unlike a bad draft, is not made good by what follows it.
                    let rank = (standing, Reverse(lost_item));
                    lost_item |= is_item && standing == Standing::Attempt;
                    if closest.as_ref().is_none_or(|(best, _)| rank >= *best) {
                        closest = Some((rank, faults));
                    }
                }
            }
        }
        let is_whole_list = |(fit, repairs): &Fit| {
            !self.was_joined(fit)
                && !repairs
                    .iter()
                    .any(|(mark, path)| mark.kind == RepairKind::ListFromValue && path.is_empty())
        };
        winner.filter(|winner| !lost_item || is_whole_list(winner)).ok_or_else(|| {
            closest.map_or_else(
                || faults::no_json(self.reply.text, self.reply.finish).into(),
                |(_, faults)| faults,
            )
        })
    }

    fn was_joined(&self, candidate: &Candidate) -> bool {
        self.parser.marks[candidate.marks.clone()]
            .last()
            .is_some_and(|mark| mark.kind == RepairKind::AdjacentValues)
    }

    /// Runs one candidate through the three layers.
    fn fit(&mut self, mut candidate: Candidate) -> Result<Fit, Faults> {
        let View { text, finish, .. } = self.reply;
        match candidate.ending {
            Ending::Closed => {}
            Ending::Unclosed if finish == Some(Finish::Stop) => {}
            Ending::Broken(fault) => return Err(faults::broken(fault, text).into()),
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
            Ending::Unclosed | Ending::CutOff => {
                return Err(faults::cut_off(candidate.span.end, finish).into());
            }
        }
        let settings = Settings { rebracketed: candidate.rebracketed, ..self.settings };
        let Findings { mut issues, mut unlisted, repairs } =
            shape::fit(self.graph, settings, text, &mut self.parser.tree, candidate.root);
        if settings.mode == Mode::Strict {
            let marks = self.parser.marks[candidate.marks.clone()].iter().copied();
            let mut marks = syntax::surroundings(text, candidate.span.clone()).chain(marks);
            issues
                .extend(marks.by_ref().take(MAX_LISTED).map(|mark| faults::not_strict(mark, text)));
            unlisted += marks.count();
        }
        if issues.is_empty() { Ok((candidate, repairs)) } else { Err(Faults { issues, unlisted }) }
    }

    /// Where the last complete scalar under `root` ends.
    fn value_end(&self, root: NodeId) -> usize {
        let root = self.parser.tree.at(self.reply.text, root);
        std::iter::successors(Some(root), |value| value.children().last())
            .last()
            .unwrap_or(root)
            .span()
            .end
    }
}
