//! Puts the answers of the pieces together, by rule.

use super::answers::Answer;
use super::context::{Provenance, provenances};
use super::gaps::{MAX_MADE_DEPTH, complete, completed, is_placeholder, says_nothing};
use super::keys::{Key, is_filler_text};
use super::notes::Notes;
use super::rows::{Row, Rows};
use super::totals::{self, Lengths, Numbers, is_zero};
use crate::base::order::Order;
use crate::base::outcome::{Doubt, Reason};
use crate::base::path::{push_index, push_key};
use crate::base::table::{HashMap, HashSet};
use crate::base::text::is_filler;
use crate::read::answer::{Kind, Node, Path};
use crate::run::retry::Remarks;
use crate::schema::{Object, ROOT, Ty, TypeGraph};
use crate::source::Excerpt;

/// A field to which the pieces gave different values. It has the likeliest until it is settled.
pub(super) struct Dispute {
    pub(super) path: Path,
    pub(super) words: String,
    pub(super) candidates: Vec<Node>,
}

pub(super) struct Merged {
    pub(super) root: Node,
    pub(super) remarks: Remarks,
    pub(super) notes: Notes,
    pub(super) disputes: Vec<Dispute>,
    /// The path of a number that each piece worked out for itself, if there is one.
    pub(super) total: Option<String>,
}

/// The whole that the `answers` about `excerpts` make.
pub(super) fn merge(answers: Vec<Answer>, excerpts: &[Excerpt], graph: &TypeGraph) -> Merged {
    let mut merger = Merger {
        graph,
        contexts: Vec::new(),
        lengths: Lengths::default(),
        notes: Notes::new(),
        path: Path::new(),
        words: String::new(),
        within: Within::NoItem,
        remarks: Remarks::default(),
        disputes: Vec::new(),
        total: None,
    };
    let mut roots = Vec::new();
    for (piece, mut answer) in answers.into_iter().enumerate() {
        merger.notes.add(&mut answer.root, answer.findings, answer.warnings);
        merger.contexts.push(answer.may_use_context.then_some(&excerpts[piece]));
        merger.lengths.add(&answer.root);
        roots.push(answer.root);
    }
    let root = merger.merge(roots).typed(graph, ROOT);
    let Merger { remarks, notes, disputes, total, .. } = merger;
    Merged { root, remarks, notes, disputes, total }
}

/// The innermost item of a list that a value is in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    NoItem,
    Item,
    KeyedItem,
}

struct Merger<'a> {
    graph: &'a TypeGraph,
    /// Each piece whose answer may use its context.
    contexts: Vec<Option<&'a Excerpt>>,
    lengths: Lengths,
    notes: Notes,
    path: Path,
    words: String,
    within: Within,
    remarks: Remarks,
    disputes: Vec<Dispute>,
    total: Option<String>,
}

impl Merger<'_> {
    fn doubt(&mut self, reason: Reason, message: impl Into<String>) {
        self.remarks.add(Doubt::new(&self.words, reason, message));
    }

    /// Gives what was said of `value` the present path.
    fn place_remarks(&mut self, value: &Node) {
        let Remarks { warnings, doubts } = self.notes.take_remarks(value).unwrap_or_default();
        for issue in warnings {
            self.remarks.warnings.push(issue.with_path(self.words.clone()));
        }
        for doubt in doubts {
            self.remarks.doubts.push(doubt.with_path(self.words.clone()));
        }
    }

    /// The same for a value that is not taken apart, and all that is in it.
    fn place_all_remarks(&mut self, value: &Node) {
        value.for_each(&mut |node| self.place_remarks(node));
    }

    /// The one value that stands for those that the pieces have `given` for one place.
    fn merge(&mut self, mut given: Vec<Node>) -> Node {
        let mut nothing = None;
        for value in given.extract_if(.., |value| says_nothing(value, self.graph)) {
            self.place_all_remarks(&value);
            let null = Node { kind: Kind::Null, children: Vec::new(), ty: None, ..value };
            nothing.get_or_insert(null);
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
        for value in &given {
            self.place_remarks(value);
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
        let groups = by_key(objects);
        let mut members = Vec::with_capacity(groups.len());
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
            if member.is_stated_null {
                let message = "a piece gave null, which may mean only that it does not mention it";
                self.doubt(Reason::PiecesDiffer, message);
            }
            self.path.pop();
            self.words.truncate(len);
            if !is_placeholder(&member, self.graph) {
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
        let mut rows = Rows::new(&lists, is_set, self.graph);
        let are_several = lists.len() > 1;
        for list in lists {
            self.add_items(list, &mut rows);
        }
        if are_several && self.within == Within::KeyedItem && has_repeat(&rows.rows) {
            self.doubt(Reason::Seam, "two pieces gave it the same item, which may be one or two");
        }
        let (len, outer) = (self.words.len(), self.within);
        let mut items = Vec::with_capacity(rows.rows.len());
        for (index, Row { mut mentions, doubt }) in rows.rows.into_iter().enumerate() {
            self.path.push(index);
            push_index(&mut self.words, index);
            if let Some(message) = doubt {
                self.doubt(Reason::Seam, message);
            }
            // Joining the lists in equal items would double them.
            if is_set && mentions.len() > 1 {
                let mut seen = HashSet::default();
                for mention in &std::mem::take(&mut mentions) {
                    if seen.insert(mention) {
                        mentions.push(mention.clone());
                    } else {
                        self.place_all_remarks(mention);
                    }
                }
            }
            let is_keyed = mentions.len() > 1 && Key::of(&mentions[0], self.graph).is_some();
            self.within = if is_keyed { Within::KeyedItem } else { Within::Item };
            items.push(self.merge(mentions));
            self.path.pop();
            self.words.truncate(len);
        }
        self.within = outer;
        items
    }

    /// Adds the items of one piece's `list`. An empty one may stand for a row that the model could not read.
    fn add_items(&mut self, list: Node, rows: &mut Rows<'_>) {
        let piece = list.origin.piece.unwrap_or(0);
        let from =
            self.contexts[piece].map(|excerpt| provenances(&list.children, excerpt, self.graph));
        if list.children.iter().any(|item| item.kind == Kind::Object && item.is_empty()) {
            self.doubt(Reason::Seam, format!("piece {} gave an item with no value", piece + 1));
        }
        for (index, item) in list.children.into_iter().enumerate() {
            if item.is_container() && says_nothing(&item, self.graph) {
                self.place_all_remarks(&item);
            } else {
                rows.add(item, from.as_ref().map_or(Provenance::Piece, |from| from[index]));
            }
        }
    }

    /// The likeliest of `values`, which cannot be put together. If they differ, that is a dispute.
    fn choose(&mut self, mut values: Vec<Node>) -> Node {
        if values.len() > 1 {
            self.note_total(&values);
            self.rank(&mut values);
            let mut seen = HashSet::default();
            let mut candidates = Vec::new();
            for value in &values {
                if seen.insert(value.judged()) {
                    candidates.push(completed(value.clone(), self.graph));
                }
            }
            if candidates.len() > 1 {
                let (path, words) = (self.path.clone(), self.words.clone());
                self.disputes.push(Dispute { path, words, candidates });
            }
        }
        for value in &values {
            self.place_all_remarks(value);
        }
        completed(values.swap_remove(0), self.graph)
    }

    fn note_total(&mut self, values: &[Node]) {
        match totals::judge(values, &self.lengths, &self.notes, self.graph) {
            Numbers::OfWhole => {}
            Numbers::OfPieces if self.within == Within::NoItem => {
                self.total = Some(self.words.clone())
            }
            Numbers::OfPieces | Numbers::PerhapsOfPieces => {
                let message =
                    "each piece worked it out for itself, so it may not hold for the whole";
                self.doubt(Reason::PiecesDiffer, message);
            }
        }
    }

    /// Puts the likeliest of `values` first. A filler that its piece does not have only says that the piece
    /// has no value, and is dropped.
    fn rank(&self, values: &mut Vec<Node>) {
        let is_filler = |value: &Node| value.kind == Kind::Text && is_filler(&value.text);
        values.order_by_key(|value| {
            (is_filler(value.judged()), !self.notes.is_found(value), is_zero(value))
        });
        for value in values.split_off(1) {
            if !is_filler_text(&value, self.graph) || self.notes.is_found(&value) {
                values.push(value);
            }
        }
    }
}

/// The members of `objects`, with those of one key together.
fn by_key(objects: Vec<Node>) -> Vec<Vec<Node>> {
    let are_several = objects.len() > 1;
    let mut groups: Vec<Vec<Node>> = Vec::new();
    let mut places: HashMap<String, usize> = HashMap::default();
    for object in objects {
        for member in object.children {
            let mut place = groups.len();
            if are_several {
                place = *places.entry(member.key.to_string()).or_insert(place);
            }
            match groups.get_mut(place) {
                Some(group) => group.push(member),
                None => groups.push(vec![member]),
            }
        }
    }
    groups
}

/// Whether two pieces gave equal items that were kept apart.
fn has_repeat(rows: &[Row]) -> bool {
    let mut seen: HashSet<&Node> = HashSet::default();
    for row in rows {
        let item = &row.mentions[0];
        if seen.get(item).is_some_and(|first| first.origin.piece != item.origin.piece) {
            return true;
        }
        seen.insert(item);
    }
    false
}
