//! A list that the token limit cut off: its whole items are kept, and the rest is asked for.
//!
//! The model is told to begin with the last items that were kept. Where it does, no row can be lost
//! or doubled at the join. Where it does not, the list is in doubt.

use super::rejected::{Extent, Rejected};
use crate::answer::{Node, Path};
use crate::decode::Options;
use crate::outcome::{Code, Doubt, Issue, Layer, Reason};
use crate::prompt::AskedRest;
use crate::reply::View;
use crate::schema::{ROOT, TyId};
use std::borrow::Cow;
use std::collections::HashSet;

/// A list that ends in more equal items than this is a model stuck in a loop.
const MAX_REPEATED: usize = 8;

pub(crate) struct Rest {
    /// The answer so far, less the item that was being written.
    start: Node,
    list: Path,
    pub(crate) list_type: TyId,
    /// How many of the kept items are to be written again.
    repeated: usize,
}

impl Rest {
    /// The outermost list that `rejected` stops in, if enough of it is worth keeping.
    pub(crate) fn find(rejected: &Rejected) -> Option<Self> {
        if rejected.extent != Extent::Start || !is_sound(rejected) {
            return None;
        }
        let (mut start, mut list) = (rejected.root.clone(), Path::new());
        while !start.at(&list).is_list() {
            list.push(start.at(&list).children.len().checked_sub(1)?);
        }
        let Node { children: items, ty, .. } = start.at_mut(&list);
        items.pop();
        // After `x, a, a`, only the `x` shows whether a reply that starts with `a` repeats it.
        let repeated =
            1 + items.iter().rev().take_while(|item| Some(*item) == items.last()).count();
        let (list_type, is_worth_it) = ((*ty)?, repeated < items.len() && repeated <= MAX_REPEATED);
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

    /// The answer that the reply to `attempt` makes with what was kept, and any doubt about the join.
    /// `None` if the reply does not go on from there, as when it starts afresh.
    pub(crate) fn join(
        &self,
        options: &Options,
        reply: View<'_>,
        attempt: usize,
    ) -> Option<(Rejected, Option<Doubt>)> {
        let words = self.start.spell(&self.list);
        let mut later = self.read(options, reply, attempt, &words)?;
        let place = later.root.locate(&words).0;
        let items = std::mem::take(&mut later.root.at_mut(&place).children);
        let overlap = self.overlap(&items)?;
        let mut root = self.start.clone();
        root.at_mut(&self.list).children.extend(items.into_iter().skip(overlap));
        for depth in 0..self.list.len() {
            for member in &later.root.at(&place[..depth]).children {
                if root.at(&self.list[..depth]).member(&member.key).is_none() {
                    root.append(&self.list[..depth], member.clone());
                }
            }
        }
        let doubt = (overlap < self.repeated).then(|| {
            let kept = self.kept().len();
            let message = format!("it was cut off after {kept} items, and the rest did not begin with the last of those");
            Doubt::new(words, Reason::Seam, message)
        });
        let joined = Rejected::merged(root.typed(options.graph(), ROOT), later.is_whole());
        Some((Rejected { repairs: later.repairs, ..joined }, doubt))
    }

    /// The reply in the answer's own shape, whether it came in that or as the list alone.
    fn read(
        &self,
        options: &Options,
        reply: View<'_>,
        attempt: usize,
        words: &str,
    ) -> Option<Rejected> {
        let whole = Rejected::in_reply(options, reply, attempt).filter(is_sound);
        whole.filter(|later| later.root.get(words).is_some_and(Node::is_list)).or_else(|| {
            let schema = Cow::Owned(options.graph().clone().rooted_at(self.list_type).into());
            let mut later =
                Rejected::in_reply(&Options { schema, ..options.clone() }, reply, attempt)
                    .filter(|later| is_sound(later) && later.root.is_list())?;
            let list = std::mem::replace(&mut later.root, self.start.clone());
            later.root.replace(&self.list, list.typed(options.graph(), self.list_type));
            Some(later)
        })
    }

    /// How many of `items`, from the first, are the last kept ones again.
    fn overlap(&self, items: &[Node]) -> Option<usize> {
        let kept = self.kept();
        let repeats =
            |len: &usize| *len <= items.len() && kept[kept.len() - len..] == items[..*len];
        // In `a, b, a, b`, the start of the whole is also what was asked for.
        let is_afresh = items.starts_with(kept);
        let asked = Some(self.repeated).filter(|len| repeats(len) && !is_afresh);
        let overlap = asked.or_else(|| (1..=kept.len()).rev().find(repeats)).unwrap_or(0);
        let known: HashSet<&Node> = kept.iter().collect();
        let doubles_a_row = overlap < self.repeated
            && (items.first() == kept.first()
                || known.len() == kept.len()
                    && items[overlap..].iter().any(|item| known.contains(item)));
        (!is_afresh && !doubles_a_row).then_some(overlap)
    }
}

/// Whether each issue of `rejected` would be found again in its tree. A repeated key would not be.
fn is_sound(rejected: &Rejected) -> bool {
    let shows_in_tree = |issue: &Issue| {
        issue.layer() == Layer::Semantic
            || matches!(issue.code(), Code::MissingKey | Code::WrongType | Code::CutOff)
    };
    rejected.extent != Extent::Doubtful && rejected.issues.iter().all(shows_in_tree)
}
