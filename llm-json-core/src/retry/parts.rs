//! The faulty parts of an answer: asking for them alone, and merging the reply in.

use super::passed::Passed;
use super::place::{Place, SAVING};
use super::rejected::Rejected;
use crate::answer::Node;
use crate::basics::order::Order;
use crate::basics::path;
use crate::decode::{Answer, Options};
use crate::outcome::{Code, Issue, Rejection, Repair, RepairKind};
use crate::prompt::AskedPart;
use crate::reply::View;
use crate::schema::{ROOT, Schema, TyId, TypeGraph};
use crate::tree::Kind;
use std::borrow::Cow;

/// Below this size, the whole answer costs about as much as the words that ask for a part.
const SIZEABLE_BYTES: usize = 512;
/// Faults in more places than this share a cause, which the model had better mend at its root.
const MAX_PARTS: usize = 25;

pub(crate) struct Targets {
    /// The answer that the parts are of.
    passed: Passed,
    places: Vec<Place>,
    asked: Vec<AskedPart>,
    /// Reads the reply: an object with a key for each part.
    parts: Options,
    whole: Options,
}

/// An answer with new parts in it, and the repairs that reading those took.
pub(crate) type Merged = (Node, Vec<Repair>);

impl Targets {
    /// The parts that hold all of `rejected`'s issues, unless one of them spans parts.
    pub(crate) fn find(whole: &Options, rejected: &Rejected) -> Option<Self> {
        let Rejected { root, issues, .. } = rejected;
        // A query is answered by the same again, which only the whole can be.
        if !rejected.is_whole() || issues.iter().any(|issue| issue.code() == Code::Query) {
            return None;
        }
        let (graph, size, mut places) = (whole.graph(), root.size(), Vec::<Place>::new());
        for issue in issues {
            if !places.iter().any(|place| place.holds(issue.path())) {
                let place = Place::of(issue, root, size, graph)?;
                places.retain(|inner| !place.holds(&inner.words));
                places.push(place);
            }
            if places.len() > MAX_PARTS {
                return None;
            }
        }
        let asked = |(number, place): (usize, &Place)| {
            let own: Vec<Issue> =
                issues.iter().filter(|issue| place.holds(issue.path())).cloned().collect();
            // Only a check or the source can mean that an item should not be there at all.
            let is_removable = place.is_in_list(root)
                && !graph[place.ty].takes(Kind::Null)
                && own.iter().any(|issue| matches!(issue.code(), Code::Check | Code::NotInSource));
            AskedPart { is_removable, ..place.asked(format!("part_{number}"), own, root) }
        };
        let asked: Vec<AskedPart> = (1..).zip(&places).map(asked).collect();
        let parts =
            Options { schema: Cow::Owned(schema_of(&places, &asked, graph)), ..whole.clone() };
        let passed = Passed::in_rejected(rejected);
        (!places.is_empty()).then(|| Self { passed, places, asked, parts, whole: whole.clone() })
    }

    /// Whether asking for these alone clearly costs less than asking for the whole.
    pub(crate) fn pay(&self) -> bool {
        let root = &self.passed.root;
        let parts: usize =
            self.places.iter().filter_map(|place| place.value(root)).map(Node::size).sum();
        root.size() >= SIZEABLE_BYTES && parts * SAVING <= root.size()
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.parts.schema
    }

    /// The same in the types of `graph`, which has the whole's types with other rules.
    pub(crate) fn schema_in(&self, graph: &TypeGraph) -> Schema {
        schema_of(&self.places, &self.asked, graph)
    }

    pub(crate) fn asked(&self) -> &[AskedPart] {
        &self.asked
    }

    /// The pieces of a long source that the parts came from.
    pub(crate) fn pieces(&self) -> Vec<usize> {
        let mut pieces = Vec::new();
        for place in &self.places {
            self.passed.root.at(&place.path).for_each(&mut |node| pieces.extend(node.origin.piece));
        }
        pieces.sort_unstable();
        pieces.dedup();
        pieces
    }

    /// Whether `root` has the key of a part, and so is no try at the whole.
    pub(crate) fn are_named_in(&self, root: &Node) -> bool {
        self.asked.iter().any(|part| {
            root.member(&part.key).is_some() && self.passed.root.member(&part.key).is_none()
        })
    }

    /// Reads the reply as it was asked for. Issues have their paths in the whole answer.
    pub(crate) fn read(&self, reply: View<'_>) -> Result<Answer, Rejection> {
        let in_whole = |issue: Issue| {
            let within = |part: &AskedPart| {
                Some(path::joined(&part.path, path::strip_key(issue.path(), &part.key)?))
            };
            match self.asked.iter().find_map(within) {
                Some(path) => issue.with_path(path),
                None => issue,
            }
        };
        self.parts.answer(reply, None).map_err(|rejection| rejection.map_issues(in_whole))
    }

    /// Reads the reply as the one part that was asked for, written without its key. It must be
    /// just that: a reply that had to be unwrapped or trimmed to fit may be something else.
    pub(crate) fn read_only_part(&self, reply: View<'_>) -> Option<Answer> {
        let [place] = &self.places[..] else { return None };
        let schema = Cow::Owned(self.whole.graph().clone().rooted_at(place.ty).into());
        let answer = Options { schema, ..self.whole.clone() }.answer(reply, None).ok()?;
        let is_reshaped = answer.repair_kinds().any(|kind| {
            use RepairKind::*;
            matches!(kind, UnknownKey | ValueFromList | ListFromValue | Wrapper)
        });
        (!is_reshaped).then_some(answer)
    }

    /// The answer with the parts of `given` in it.
    ///
    /// # Errors
    ///
    /// If a part changes what had passed in it, or is another item and not the one asked for.
    pub(crate) fn merge(
        &self,
        reply: &str,
        given: Answer,
        is_keyed: bool,
        attempt: usize,
    ) -> Result<Merged, Rejection> {
        let (graph, old, value) = (self.whole.graph(), &self.passed.root, given.value(reply));
        let (mut root, mut removed, mut issues) = (old.clone(), Vec::new(), Vec::new());
        for (place, asked) in self.places.iter().zip(&self.asked) {
            let Some(value) = (if is_keyed { value.get(&asked.key) } else { Some(value) }) else {
                continue;
            };
            let part = Node::of(value, attempt).typed(graph, place.ty);
            match &place.missing {
                Some(key) => root.append(&place.path, part.keyed(key)),
                None if asked.is_removable && part.is_null() => removed.push(&place.path),
                None => {
                    issues.extend(self.faults(place, &part));
                    root.replace(&place.path, part);
                }
            }
        }
        if !issues.is_empty() {
            return Err(Rejection::new(issues, 0, reply));
        }
        removed.order_by(Ord::cmp);
        removed.into_iter().rev().for_each(|path| root.remove(path));
        Ok((root.typed(graph, ROOT), given.into_repairs(reply)))
    }

    fn faults(&self, place: &Place, part: &Node) -> Vec<Issue> {
        if place.is_neighbour(&self.passed.root, part) {
            let issue =
                Issue::mismatch(Code::Changed, "this item, corrected", "a copy of another item");
            return vec![issue.with_path(place.words.clone())];
        }
        let departures = self.passed.departures(&place.path, part);
        departures
            .iter()
            .filter(|one| one.is_unasked)
            .take(MAX_PARTS)
            .map(|one| one.issue())
            .collect()
    }
}

/// The schema of an object with a key for each part.
fn schema_of(places: &[Place], asked: &[AskedPart], graph: &TypeGraph) -> Schema {
    let mut graph = graph.clone();
    let member = |(place, asked): (&Place, &AskedPart)| {
        (
            asked.key.clone(),
            if asked.is_removable { graph.add_optional(place.ty) } else { place.ty },
        )
    };
    let members: Vec<(String, TyId)> = std::iter::zip(places, asked).map(member).collect();
    let root = graph.add_record(members);
    graph.rooted_at(root).into()
}
