//! A list that the token limit cut off: its whole items are kept, and the rest is asked for.

use super::overlap::{self, Join};
use super::rejected::{Extent, Rejected};
use crate::base::outcome::{Doubt, Reason};
use crate::base::path::push_key;
use crate::base::reply::View;
use crate::model::prompt::AskedRest;
use crate::read::answer::{Node, Path};
use crate::read::decode::Options;
use crate::schema::{ROOT, TyId, TypeGraph};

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
        let repeated = overlap::to_ask_for(items)?;
        let list_type = (*ty)?;
        Some(Self { start, list, list_type, repeated })
    }

    fn kept(&self) -> &[Node] {
        &self.start.at(&self.list).children
    }

    pub(crate) fn asked(&self, graph: &TypeGraph) -> AskedRest {
        let children = self.kept()[self.kept().len() - self.repeated..].to_vec();
        let end = Node { children, ty: Some(self.list_type), ..Node::default() }.tabulated(graph);
        let mut last: Vec<String> = end.children.iter().map(Node::to_json).collect();
        // A table's header is to be written again too, and counts as no item.
        if last.len() > self.repeated {
            let header = last.remove(0);
            last[0] = format!("{header}, {}", last[0]);
        }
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
        let mut items = std::mem::take(&mut later.root.at_mut(&place).children);
        let Join { overlap, flaw } = overlap::join(self.kept(), &items, self.repeated)?;
        let mut root = self.start.clone();
        root.at_mut(&self.list).children.append(&mut items.split_off(overlap));
        let mut doubts = Vec::new();
        for depth in 0..self.list.len() {
            let way = &self.list[..depth];
            let members = &later.root.at(&place[..depth]).children;
            for (index, member) in members.iter().enumerate() {
                if index == place[depth] {
                    continue;
                }
                match self.start.at(way).member(&member.key) {
                    None => root.append(way, member.clone()),
                    Some(kept) if kept == member || member.is_empty() => {}
                    Some(_) => {
                        let message = format!("the rest of the reply has {}", member.shown());
                        let doubt = doubt_of_member(&root, way, &member.key, message);
                        doubts.push(doubt.with_other("a later reply", member.to_value()));
                    }
                }
            }
            if later.is_whole() {
                doubts.append(&mut unreached(&root, way, is_list_alone, options.graph()));
            }
        }
        if let Some(flaw) = flaw {
            let message = format!("it was cut off after {} items, and {flaw}", self.kept().len());
            doubts.push(Doubt::new(words, Reason::Seam, message));
        }
        let root = root.typed(options.graph(), ROOT);
        Some((Rejected { root, issues: Vec::new(), ..later }, doubts))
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
}

/// A doubt for each member of the object at `way` that may have been still to come, and that neither
/// reply has. A required one is a fault.
fn unreached(root: &Node, way: &[usize], is_list_alone: bool, graph: &TypeGraph) -> Vec<Doubt> {
    let holder = root.at(way);
    let Some(object) = holder.ty.and_then(|ty| graph[ty].object()) else { return Vec::new() };
    let mut doubts = Vec::new();
    for field in &object.fields {
        if !field.required && holder.member(&field.name).is_none() {
            let message = "the reply was cut off before it, and the rest does not have it";
            doubts.push(doubt_of_member(root, way, &field.name, message.to_owned()));
        }
    }
    if is_list_alone && object.is_map() {
        let message = "the reply was cut off in it, and the rest was only one of its lists";
        doubts.push(Doubt::new(root.spell(way), Reason::Seam, message));
    }
    doubts
}

fn doubt_of_member(root: &Node, way: &[usize], key: &str, message: String) -> Doubt {
    let mut path = root.spell(way);
    push_key(&mut path, key);
    Doubt::new(path, Reason::Seam, message)
}
