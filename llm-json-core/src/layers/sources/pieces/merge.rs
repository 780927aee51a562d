//! Puts the answers of the pieces together, by rule.

use super::context::{Provenance, provenances};
use super::rows::{Row, Rows};
use crate::base::outcome::{Doubt, Reason};
use crate::base::path::{push_index, push_key};
use crate::base::tree;
use crate::read::answer::{Kind, Node, Origin, Path};
use crate::run::retry::Remarks;
use crate::schema::{Form, Object, ROOT, Ty, TyId, TypeGraph};
use crate::source::Excerpt;
use std::collections::{HashMap, HashSet};

/// A required struct that no piece gave is made of its empty lists, down to this depth.
const MAX_MADE_DEPTH: usize = 8;

/// A field to which the pieces gave different values. It has the first until it is settled.
pub(super) struct Dispute {
    pub(super) path: Path,
    pub(super) words: String,
    pub(super) candidates: Vec<Node>,
}

pub(super) struct Merger<'a> {
    graph: &'a TypeGraph,
    excerpts: &'a [Excerpt],
    answers: Vec<Node>,
    /// What was said of the pieces' values, until their paths in the whole are known.
    unplaced: HashMap<Origin, Remarks>,
    path: Path,
    words: String,
    remarks: Remarks,
    disputes: Vec<Dispute>,
}

impl<'a> Merger<'a> {
    pub(super) fn new(graph: &'a TypeGraph, excerpts: &'a [Excerpt]) -> Self {
        Self {
            graph,
            excerpts,
            answers: Vec::new(),
            unplaced: HashMap::new(),
            path: Path::default(),
            words: String::new(),
            remarks: Remarks::default(),
            disputes: Vec::new(),
        }
    }

    /// Adds the answer of the next piece, with what was said of it.
    pub(super) fn add(&mut self, answer: Node, Remarks { warnings, doubts }: Remarks) {
        let mut answer = answer.typed(self.graph, ROOT);
        answer.set_piece(self.answers.len());
        let origin = |path: &str| answer.at(&answer.locate(path).0).origin.clone();
        for doubt in doubts {
            self.unplaced.entry(origin(doubt.path())).or_default().doubts.push(doubt);
        }
        for issue in warnings {
            self.unplaced.entry(origin(issue.path())).or_default().warnings.push(issue);
        }
        self.answers.push(answer);
    }

    pub(super) fn finish(mut self) -> (Node, Remarks, Vec<Dispute>) {
        let answers = std::mem::take(&mut self.answers);
        let merged = self.merge(answers).typed(self.graph, ROOT);
        (merged, self.remarks, self.disputes)
    }

    /// Gives what was said of `value` the present path.
    fn place_remarks(&mut self, value: &Node) {
        if !self.unplaced.is_empty()
            && let Some(Remarks { warnings, doubts }) = self.unplaced.remove(&value.origin)
        {
            for issue in warnings {
                self.remarks.warnings.push(issue.with_path(self.words.clone()));
            }
            for doubt in doubts {
                self.remarks.doubts.push(doubt.with_path(self.words.clone()));
            }
        }
    }

    /// The same for a value that is not taken apart, and all that is in it.
    fn place_all_remarks(&mut self, value: &Node) {
        value.for_each(&mut |node| self.place_remarks(node));
    }

    /// The one value that stands for `values`, which the pieces gave for one place.
    fn merge(&mut self, values: Vec<Node>) -> Node {
        let mut given = Vec::new();
        let mut nothing = None;
        for value in values {
            if says_nothing(&value, self.graph) {
                self.place_all_remarks(&value);
                let null = Node { kind: Kind::Null, children: Vec::new(), ty: None, ..value };
                nothing.get_or_insert(null);
            } else {
                self.place_remarks(&value);
                given.push(value);
            }
        }
        let Some(first) = given.first() else { return nothing.unwrap_or_default() };
        let ty = first.ty.map(|id| &self.graph[id]);
        // `[u8; 2]` is a list like any other, but one that is full already cannot be joined.
        let is_full = |ty: &Ty| {
            let has_its_length =
                |list: &Node| [Some(ty.min_len()), ty.max_len()] == [Some(list.children.len()); 2];
            ty.tuple().is_some()
                || given.len() > 1
                    && given.iter().all(|value| value.is_list() && has_its_length(value))
        };
        let is_whole = !first.is_container() || first.is_cited() || ty.is_some_and(is_full);
        if is_whole || given.iter().any(|value| (value.kind, value.ty) != (first.kind, first.ty)) {
            return self.choose(given);
        }
        let mut origin = first.origin.clone();
        if given.iter().any(|value| value.origin.piece != origin.piece) {
            origin.piece = None;
        }
        let key = first.key.clone();
        let holder = Node { key, origin, text: Box::default(), children: Vec::new(), ..*first };
        let children = match first.kind {
            kind @ (Kind::List | Kind::Set) => self.join(given, kind == Kind::Set),
            _ => self.merge_members(given, ty.and_then(Ty::object)),
        };
        Node { children, ..holder }
    }

    fn merge_members(&mut self, objects: Vec<Node>, object: Option<&Object>) -> Vec<Node> {
        let is_item = objects.iter().all(|object| object.is_item && object.key.is_empty());
        let mut groups: Vec<Vec<Node>> = Vec::new();
        let mut places = HashMap::new();
        for member in objects.into_iter().flat_map(|object| object.children) {
            let place = *places.entry(member.key.clone()).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Vec::new);
            groups[place].push(member);
        }
        let mut members = Vec::new();
        let len = self.words.len();
        for mut group in groups {
            // Keys that brought their items together differ at most in case and spacing.
            let field = object.and_then(|object| object.field(&group[0].key));
            if is_item && field.is_some_and(|field| field.is_key) && !group[0].is_null() {
                for repeat in group.drain(1..) {
                    self.place_all_remarks(&repeat);
                }
            }
            self.path.push(members.len());
            push_key(&mut self.words, &group[0].key);
            let member = self.merge(group);
            self.path.pop();
            self.words.truncate(len);
            if !self.is_placeholder(&member) {
                members.push(member);
            }
        }
        if let Some(object) = object {
            complete(&mut members, object, self.graph, MAX_MADE_DEPTH);
        }
        members
    }

    /// The items of `lists` in order, with those that are one item merged.
    fn join(&mut self, lists: Vec<Node>, is_set: bool) -> Vec<Node> {
        let mut rows = Rows::default();
        for list in lists {
            let excerpt = list.origin.piece.and_then(|piece| self.excerpts.get(piece));
            let from = excerpt
                .map(|excerpt| provenances(&list.children, excerpt, self.graph))
                .unwrap_or_default();
            for (index, item) in list.children.into_iter().enumerate() {
                if item.is_container() && says_nothing(&item, self.graph) {
                    self.place_all_remarks(&item);
                } else {
                    let from = from.get(index).copied().unwrap_or(Provenance::Piece);
                    rows.add(item, is_set, from, self.graph);
                }
            }
        }
        let len = self.words.len();
        let mut items = Vec::with_capacity(rows.rows.len());
        for (index, Row { mut mentions, doubt }) in rows.rows.into_iter().enumerate() {
            self.path.push(index);
            push_index(&mut self.words, index);
            if let Some(message) = doubt {
                self.remarks.add(Doubt::new(&self.words, Reason::Seam, message));
            }
            // Joining the lists in equal items would double them.
            let mut seen = HashSet::new();
            let is_new: Vec<bool> =
                mentions.iter().map(|mention| !is_set || seen.insert(mention)).collect();
            let mut is_new = is_new.into_iter();
            for repeat in mentions.extract_if(.., |_| is_new.next() == Some(false)) {
                self.place_all_remarks(&repeat);
            }
            items.push(self.merge(mentions));
            self.path.pop();
            self.words.truncate(len);
        }
        items
    }

    /// The first of `values`, which cannot be put together. If they differ, that is a dispute.
    fn choose(&mut self, mut values: Vec<Node>) -> Node {
        for value in &values {
            self.place_all_remarks(value);
        }
        if values.len() > 1 {
            let mut seen = HashSet::new();
            let distinct = values.iter().filter(|value| seen.insert(value.judged()));
            let candidates: Vec<Node> =
                distinct.map(|value| self.completed(value.clone())).collect();
            if candidates.len() > 1 {
                self.disputes.push(Dispute {
                    path: self.path.clone(),
                    words: self.words.clone(),
                    candidates,
                });
            }
        }
        self.completed(values.swap_remove(0))
    }

    /// Whether it is a null that stood for "not in this piece". The type may have a default for that.
    fn is_placeholder(&self, value: &Node) -> bool {
        value.is_null() && value.slot.is_some_and(|slot| !self.graph[slot].takes(tree::Kind::Null))
    }

    /// `value` as it would be had only one piece given it.
    fn completed(&self, mut value: Node) -> Node {
        value.children = std::mem::take(&mut value.children)
            .into_iter()
            .filter(|child| child.is_item || !self.is_placeholder(child))
            .map(|child| self.completed(child))
            .collect();
        if let Some(object) = value.ty.and_then(|ty| self.graph[ty].object()) {
            complete(&mut value.children, object, self.graph, MAX_MADE_DEPTH);
        }
        value
    }
}

/// Whether `value` is a piece's way to say that it has nothing here, as `{"name": null}` is where a
/// name is required.
fn says_nothing(value: &Node, graph: &TypeGraph) -> bool {
    let needs_a_scalar = |object: &Object| {
        let non_scalars = [tree::Kind::Null, tree::Kind::Array, tree::Kind::Object];
        let is_scalar = |id: TyId| !non_scalars.iter().any(|&kind| graph[id].takes(kind));
        object.fields.iter().any(|field| field.required && is_scalar(field.ty))
    };
    let object =
        value.ty.filter(|&ty| ty != ROOT || value.is_item).and_then(|ty| graph[ty].object());
    value.is_null() || value.is_empty() && object.is_some_and(needs_a_scalar)
}

/// Adds each required field that is missing and can be empty.
fn complete(members: &mut Vec<Node>, object: &Object, graph: &TypeGraph, depth: usize) {
    if depth == 0 {
        return;
    }
    for field in &object.fields {
        if !field.required || members.iter().any(|member| *member.key == field.name) {
            continue;
        }
        let ty = &graph[field.ty];
        let mut children = Vec::new();
        let kind = match &ty.form {
            _ if ty.takes(tree::Kind::Null) => Kind::Null,
            Form::List(_) if ty.tuple().is_none() => Kind::List,
            Form::Object(inner) => {
                complete(&mut children, inner, graph, depth - 1);
                if children.len() < inner.required {
                    continue;
                }
                Kind::Object
            }
            _ => continue,
        };
        members.push(Node { kind, children, ..Node::default() }.keyed(&field.name));
    }
}
