//! A list that the token limit cut off: its whole items are kept, and the rest is asked for.
//!
//! The model is told to begin with the last items that were kept. Where it does, no row can be lost
//! or doubled at the join. Where it does not, the list is in doubt.

use super::rejected::{Extent, Rejected};
use crate::base::outcome::{Doubt, Reason};
use crate::base::path::push_key;
use crate::base::reply::View;
use crate::model::prompt::AskedRest;
use crate::read::answer::{Node, Path};
use crate::read::decode::Options;
use crate::schema::{ROOT, TyId, TypeGraph};
use std::collections::HashSet;

/// A list that ends in more equal items than this is a model stuck in a loop.
const MAX_REPEATED: usize = 8;
/// So many items in the order of the first ones are a model that has started again.
const OPENING: usize = 4;

pub(crate) struct Rest {
    /// The answer so far, less the item that was being written.
    start: Node,
    list: Path,
    list_type: TyId,
    /// How many of the kept items are to be written again.
    repeated: usize,
}

impl Rest {
    /// The outermost list that `rejected` stops in, if enough of it is worth keeping.
    pub(crate) fn find(rejected: &Rejected) -> Option<Self> {
        let Extent::Start(unfinished) = rejected.extent else { return None };
        if !rejected.is_sound() {
            return None;
        }
        let mut start = rejected.root.clone();
        let mut list = Path::new();
        while !start.at(&list).is_list() {
            list.push(start.at(&list).children.len().checked_sub(1)?);
        }
        let Node { children: items, ty, .. } = start.at_mut(&list);
        if unfinished > list.len() + 1 {
            items.pop();
        }
        // After `x, a, a`, only the `x` shows whether a reply that starts with `a` repeats it.
        let repeated =
            1 + items.iter().rev().take_while(|item| Some(*item) == items.last()).count();
        let list_type = (*ty)?;
        let is_worth_it = repeated < items.len() && repeated <= MAX_REPEATED;
        is_worth_it.then_some(Self { start, list, list_type, repeated })
    }

    fn kept(&self) -> &[Node] {
        &self.start.at(&self.list).children
    }

    pub(crate) fn asked(&self) -> AskedRest {
        let last = &self.kept()[self.kept().len() - self.repeated..];
        let last = last.iter().map(Node::to_json).collect();
        AskedRest { path: self.start.spell(&self.list), kept: self.kept().len(), last }
    }

    /// The answer that the reply to `attempt` makes with what was kept, and the doubts about the join.
    /// `None` if the reply does not go on from there, as when it starts afresh.
    pub(crate) fn join(
        &self,
        options: &Options,
        reply: View<'_>,
        attempt: usize,
    ) -> Option<(Rejected, Vec<Doubt>)> {
        let words = self.start.spell(&self.list);
        let (mut later, is_list_alone) = self.read(options, reply, attempt, &words)?;
        let place = later.root.locate(&words).0;
        let items = std::mem::take(&mut later.root.at_mut(&place).children);
        let overlap = self.overlap(&items)?;
        let seam = if overlap < self.repeated {
            Some("the rest did not begin with the last of those")
        } else {
            self.starts_over_in(&items[overlap..])
                .then_some("the rest has the first of those again")
        };
        let mut doubts = Vec::new();
        if let Some(fault) = seam {
            let message = format!("it was cut off after {} items, and {fault}", self.kept().len());
            doubts.push(Doubt::new(words, Reason::Seam, message));
        }
        if is_list_alone {
            doubts.extend(self.unreached_fields(options.graph()));
        }
        let mut root = self.start.clone();
        root.at_mut(&self.list).children.extend(items.into_iter().skip(overlap));
        for depth in 0..self.list.len() {
            for member in &later.root.at(&place[..depth]).children {
                if root.at(&self.list[..depth]).member(&member.key).is_none() {
                    root.append(&self.list[..depth], member.clone());
                }
            }
        }
        let root = root.typed(options.graph(), ROOT);
        Some((Rejected { root, issues: Vec::new(), ..later }, doubts))
    }

    /// Whether `items` have the list's first few again, which the kept items have only once.
    fn starts_over_in(&self, items: &[Node]) -> bool {
        let first = &self.kept()[..self.kept().len().min(OPENING)];
        let is_in = |items: &[Node]| items.windows(first.len()).any(|window| window == first);
        is_in(items) && !is_in(&self.kept()[1..])
    }

    /// A doubt for each field beside the list that may have been still to come. A required one is a fault.
    fn unreached_fields(&self, graph: &TypeGraph) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        for way in (0..self.list.len()).map(|depth| &self.list[..depth]) {
            let holder = self.start.at(way);
            let Some(object) = holder.ty.and_then(|ty| graph[ty].object()) else { continue };
            for field in &object.fields {
                if !field.required && holder.member(&field.name).is_none() {
                    let mut path = self.start.spell(way);
                    push_key(&mut path, &field.name);
                    let message = "the reply was cut off before it, and the rest was only the list";
                    doubts.push(Doubt::new(path, Reason::Seam, message));
                }
            }
        }
        doubts
    }

    /// The reply in the answer's own shape, and whether it came as the list alone.
    fn read(
        &self,
        options: &Options,
        reply: View<'_>,
        attempt: usize,
        words: &str,
    ) -> Option<(Rejected, bool)> {
        if let Some(later) = Rejected::in_reply(options, reply, attempt)
            && later.is_sound()
            && later.root.get(words).is_some_and(Node::is_list)
        {
            return Some((later, false));
        }
        let mut later = Rejected::in_reply(&options.rooted_at(self.list_type), reply, attempt)
            .filter(|later| later.is_sound() && later.root.is_list())?;
        let list = std::mem::replace(&mut later.root, self.start.clone());
        later.root.replace(&self.list, list.typed(options.graph(), self.list_type));
        if let Extent::Start(unfinished) = &mut later.extent {
            *unfinished += self.list.len();
        }
        Some((later, true))
    }

    /// How many of `items`, from the first, are the last kept ones again.
    fn overlap(&self, items: &[Node]) -> Option<usize> {
        let kept = self.kept();
        let repeats =
            |len: &usize| *len <= items.len() && kept[kept.len() - len..] == items[..*len];
        // In `a, b, a, b`, the start of the whole is also what was asked for.
        if items.starts_with(kept) {
            return None;
        }
        let overlap = if repeats(&self.repeated) {
            self.repeated
        } else {
            (1..=kept.len()).rev().find(repeats).unwrap_or(0)
        };
        let known: HashSet<&Node> = kept.iter().collect();
        let has_known_row = || items[overlap..].iter().any(|item| known.contains(item));
        let doubles_a_row = overlap < self.repeated
            && (items.first() == kept.first() || known.len() == kept.len() && has_known_row());
        (!doubles_a_row).then_some(overlap)
    }
}
