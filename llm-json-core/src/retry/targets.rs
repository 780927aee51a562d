//! The faulty parts of an answer: finding them, asking for them alone, and merging the reply in.

use crate::basics::path::{self, Segment, push_index, push_key, split_first};
use crate::basics::text::{clip, one_line, quoted};
use crate::decode::{Answer, Draft, Options};
use crate::outcome::{Code, Issue, Layer, Rejection, Repair, RepairKind};
use crate::prompt::AskedPart;
use crate::reply::View;
use crate::schema::{Form, ROOT, Rest, Schema, TyId, TypeGraph};
use crate::tree::{Cursor, Kind, Node, NodeId, Slice};
use std::borrow::Cow;

/// Below this size, the whole answer costs about as much as the words that ask for a part.
const SIZEABLE_BYTES: usize = 512;
/// Parts are asked for by default when the answer is at least this many times their size.
const SAVING: usize = 4;
/// Faults in more places than this share a cause, which the model had better mend at its root.
const MAX_PARTS: usize = 25;
/// How much is shown of each neighbour that identifies a part, and of how many.
const NEIGHBOUR_CHARS: usize = 80;
const NEIGHBOURS: usize = 4;

pub(crate) struct Targets {
    draft: Draft,
    places: Vec<Place>,
    asked: Vec<AskedPart>,
    /// Reads the reply: an object with a key for each part.
    parts: Options,
    whole: Options,
}

/// A part that was read, and whether it came under its key.
pub(crate) struct Parts {
    answer: Answer,
    is_keyed: bool,
}

/// Where a part stands in the draft.
struct Place {
    path: String,
    ty: TyId,
    /// The values that hold it, from the root down.
    holders: Vec<NodeId>,
    /// Its value, or else the key that it is missing under.
    value: Result<NodeId, String>,
    /// Whether null stands for taking it out of its list.
    is_removable: bool,
}

impl Targets {
    /// The parts that hold all of `rejection`'s issues, unless one of them spans parts.
    pub(crate) fn find(whole: &Options, draft: Draft, rejection: &Rejection) -> Option<Self> {
        let issues = rejection.issues();
        let is_local =
            |issue: &Issue| issue.layer() != Layer::Syntax && issue.code() != Code::ItemsLost;
        if !draft.is_whole || rejection.count() > issues.len() || !issues.iter().all(is_local) {
            return None;
        }
        let mut graph = whole.graph().clone();
        let mut places: Vec<Place> = Vec::new();
        for issue in issues {
            if !places.iter().any(|place| place.holds(issue.path())) {
                let place = Place::of(issue, draft.value(), &graph)?;
                places.retain(|inner| !place.holds(&inner.path));
                places.push(place);
            }
            if places.len() > MAX_PARTS {
                return None;
            }
        }
        let (mut asked, mut members) = (Vec::new(), Vec::new());
        for (number, place) in (1..).zip(&mut places) {
            let own: Vec<Issue> =
                issues.iter().filter(|issue| place.holds(issue.path())).cloned().collect();
            // Only a check can mean that an item should not be there at all.
            place.is_removable = place.path.ends_with(']')
                && place.holders.last().is_some_and(|&list| draft.at(list).kind() == Kind::Array)
                && !graph[place.ty].takes(Kind::Null)
                && own.iter().any(|issue| issue.code() == Code::Check);
            let key = format!("part_{number}");
            members.push((
                key.clone(),
                if place.is_removable { graph.add_optional(place.ty) } else { place.ty },
            ));
            asked.push(place.asked(key, own, &draft));
        }
        let root = graph.add_record(members);
        let parts = Options { schema: Cow::Owned(graph.rooted_at(root).into()), ..whole.clone() };
        Some(Self { draft, places, asked, parts, whole: whole.clone() })
    }

    /// Whether asking for these alone clearly costs less than asking for the whole.
    pub(crate) fn pay(&self) -> bool {
        let size = self.draft.value().span().len();
        let parts: usize =
            self.asked.iter().filter_map(|part| part.written.as_ref()).map(String::len).sum();
        size >= SIZEABLE_BYTES && parts * SAVING <= size
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.parts.schema
    }

    pub(crate) fn asked(&self) -> &[AskedPart] {
        &self.asked
    }

    /// Reads the reply as it was asked for. Issues have their paths in the whole answer.
    pub(crate) fn read(&self, reply: View<'_>) -> Result<Parts, Rejection> {
        let in_whole = |issue: Issue| {
            let within = |part: &AskedPart| {
                Some(path::joined(&part.path, path::strip_key(issue.path(), &part.key)?))
            };
            match self.asked.iter().find_map(within) {
                Some(path) => issue.with_path(path),
                None => issue,
            }
        };
        let answer =
            self.parts.answer(reply, None).map_err(|rejection| rejection.map_issues(in_whole))?;
        Ok(Parts { answer, is_keyed: true })
    }

    /// Reads the reply as the one part that was asked for, written without its key. It must be
    /// just that: a reply that had to be unwrapped or trimmed to fit may be the whole value.
    pub(crate) fn read_only_part(&self, reply: View<'_>) -> Option<Parts> {
        let [place] = &self.places[..] else { return None };
        let schema = Cow::Owned(self.whole.graph().clone().rooted_at(place.ty).into());
        let answer = Options { schema, ..self.whole.clone() }.answer(reply, None).ok()?;
        let is_reshaped = answer.repair_kinds().any(|kind| {
            matches!(
                kind,
                RepairKind::UnknownKey | RepairKind::ValueFromList | RepairKind::ListFromValue
            )
        });
        (!is_reshaped).then_some(Parts { answer, is_keyed: false })
    }

    /// Whether the reply, though faulty, is a try at the whole value and not at the parts.
    pub(crate) fn is_whole_again(&self, reply: View<'_>) -> bool {
        let has_part = self.asked.iter().any(|part| reply.text.contains(&part.key));
        !has_part && reply.text.len() * 2 > self.draft.value().span().len()
    }

    /// The draft with `parts` in it as JSON, and the repairs that reading them took.
    pub(crate) fn merge(self, reply: View<'_>, parts: Parts) -> (String, Vec<Repair>) {
        let Self { mut draft, places, asked, .. } = self;
        let given = parts.answer.value(reply.text);
        for (place, part) in places.iter().zip(&asked) {
            let value = if parts.is_keyed { given.get(&part.key) } else { Some(given) };
            let (Some(value), Some(&holder)) = (value, place.holders.last()) else { continue };
            let mut children: Vec<NodeId> =
                draft.at(holder).children().map(|child| child.id).collect();
            let tree = &mut draft.tree;
            let new = tree.graft(value, Some(Slice::default()));
            match &place.value {
                Ok(old) if place.is_removable && value.kind() == Kind::Null => {
                    children.retain(|child| child != old)
                }
                Ok(old) => tree.replace(*old, tree[new]),
                Err(key) => {
                    tree[new] = Node { key: tree.own(key), ..tree[new] };
                    children.push(new);
                }
            }
            tree.relink(holder, &children);
        }
        (draft.value().to_json(), parts.answer.into_repairs(reply.text))
    }
}

impl Place {
    /// The part to ask for in order to mend `issue`: the outermost small item that holds it, since
    /// an item's fields belong together, or else the very value that it names.
    fn of(issue: &Issue, root: Cursor<'_>, graph: &TypeGraph) -> Option<Self> {
        let mut place = Self {
            path: String::new(),
            ty: ROOT,
            holders: Vec::new(),
            value: Ok(root.id),
            is_removable: false,
        };
        let (mut value, mut rest) = (root, issue.path());
        while let Some((segment, after)) = split_first(rest) {
            let Some((ty, child)) = step(graph, place.ty, value, &segment) else { break };
            place.holders.push(value.id);
            (place.ty, rest) = (ty, after);
            match &segment {
                Segment::Key(key) => push_key(&mut place.path, key),
                Segment::Index(index) => push_index(&mut place.path, *index),
            }
            match (child, segment) {
                (Some(child), Segment::Index(_))
                    if child.span().len() * SAVING <= root.span().len() =>
                {
                    return Some(Self { value: Ok(child.id), ..place });
                }
                (Some(child), _) => value = child,
                (None, Segment::Key(key)) if issue.code() == Code::MissingKey => {
                    return Some(Self { value: Err(key.into_owned()), ..place });
                }
                (None, _) => return None,
            }
        }
        // A fault of a list as a whole, such as its length, is not in any one part.
        let is_list = value.kind() == Kind::Array && issue.code() != Code::WrongType;
        (!place.holders.is_empty() && !is_list).then_some(Self { value: Ok(value.id), ..place })
    }

    fn holds(&self, path: &str) -> bool {
        path.strip_prefix(&self.path)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }

    fn asked(&self, key: String, issues: Vec<Issue>, draft: &Draft) -> AskedPart {
        let value = self.value.as_ref().ok().map(|&node| draft.at(node));
        let brief = |value: Cursor<'_>| one_line(&clip(&value.to_json(), NEIGHBOUR_CHARS));
        let mut context = Vec::new();
        if let Some(list) = self
            .holders
            .last()
            .map(|&list| draft.at(list))
            .filter(|list| list.kind() == Kind::Array)
        {
            let is_before = |item: &Cursor<'_>| Ok(item.id) != self.value;
            let before = list.children().take_while(is_before);
            context.push(format!(
                "item {} of {}",
                before.clone().count() + 1,
                list.children().len()
            ));
            // An object says by its other fields which one it is. A number does not.
            let previous =
                before.last().filter(|_| value.is_some_and(|value| value.kind() != Kind::Object));
            context.extend(previous.map(|previous| format!("after {}", brief(previous))));
        }
        let labels = self.holders.iter().rev().flat_map(|&holder| draft.at(holder).members());
        let labels =
            labels.filter(|member| !member.kind().is_container() && Ok(member.id) != self.value);
        let labels = labels.map(|member| {
            format!("{}: {}", quoted(&clip(member.key(), NEIGHBOUR_CHARS)), brief(member))
        });
        let labels: Vec<String> = labels.take(NEIGHBOURS).collect();
        context.extend((!labels.is_empty()).then(|| format!("beside {}", labels.join(", "))));
        AskedPart {
            key,
            path: self.path.clone(),
            context: context.join(", "),
            written: value.map(|value| value.reply[value.span()].to_owned()),
            issues,
            is_removable: self.is_removable,
        }
    }
}

/// The type and the value that `segment` leads to from `value`, if its type has such a place.
fn step<'t>(
    graph: &TypeGraph,
    id: TyId,
    value: Cursor<'t>,
    segment: &Segment<'_>,
) -> Option<(TyId, Option<Cursor<'t>>)> {
    match (&graph[graph.present(id)].form, value.kind(), segment) {
        (Form::List(list), Kind::Array, &Segment::Index(index)) => {
            Some((list.item_at(index), value.children().nth(index)))
        }
        (Form::Object(object), Kind::Object, Segment::Key(key)) => {
            match (object.fields.iter().find(|field| field.name == *key), object.rest_for(key)) {
                (Some(field), _) => Some((field.ty, value.get(key))),
                (None, Rest::Keep(entry)) if object.key.is_none() => Some((entry, value.get(key))),
                (None, _) => None,
            }
        }
        (Form::Union(union), Kind::Object, _) => {
            let tag = union.tag.as_ref()?;
            step(
                graph,
                union.branches[tag.branch_named(value.get(&tag.key)?.text())?],
                value,
                segment,
            )
        }
        _ => None,
    }
}
