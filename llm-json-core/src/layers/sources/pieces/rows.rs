//! Which items of the pieces' lists are one and the same. None is removed on a guess: where it cannot
//! be told, both are kept, and the later is in doubt.

use super::context::{Provenance, copied, own_scalars};
use super::keys::Key;
use crate::read::answer::{Kind, Node, hash};
use crate::schema::TypeGraph;
use std::collections::{HashMap, HashSet};

/// One item of a list, with each time that a piece gave it.
pub(super) struct Row {
    pub(super) mentions: Vec<Node>,
    pub(super) doubt: Option<&'static str>,
}

const SIMILAR_KEY: &str = "its key differs from an earlier item's only in case or punctuation";
const RECASED_KEY: &str = "it was merged with an item whose key differs in case";
const SHARED_KEY: &str = "an earlier item has its key, and one piece gave that key to two items";
const FROM_CONTEXT: &str = "it may be taken from the context that was shown beside its piece";
const TORN: &str =
    "it has no field in common with its neighbour in another piece, so the two may be one item";

pub(super) struct Rows<'a> {
    graph: &'a TypeGraph,
    is_set: bool,
    pub(super) rows: Vec<Row>,
    /// The keys that one piece gave twice, and that therefore name no item.
    shared_keys: HashSet<Key>,
    /// The first row of each key, with the key as that has it.
    keyed: HashMap<Key, (usize, Key)>,
    likenesses: HashSet<Key>,
    /// The row of each item of a set.
    members: HashMap<Node, usize>,
    /// The latest row of each digest of own scalars, and whether it is unlike the row before it.
    latest: HashMap<u64, (usize, bool)>,
    /// The row of the item that was added last.
    last: Option<usize>,
}

impl<'a> Rows<'a> {
    /// No rows yet, of the list to which the pieces gave `lists`.
    pub(super) fn new(lists: &[Node], is_set: bool, graph: &'a TypeGraph) -> Self {
        let mut shared_keys = HashSet::new();
        for list in lists {
            let mut seen = HashSet::new();
            let keys = list.children.iter().filter_map(|item| Key::of(item, graph));
            shared_keys
                .extend(keys.map(|key| key.identity()).filter(|key| !seen.insert(key.clone())));
        }
        Self {
            graph,
            is_set,
            rows: Vec::with_capacity(lists.iter().map(|list| list.children.len()).sum()),
            shared_keys,
            keyed: HashMap::new(),
            likenesses: HashSet::new(),
            members: HashMap::new(),
            latest: HashMap::new(),
            last: None,
        }
    }

    pub(super) fn add(&mut self, item: Node, from: Provenance) {
        let new = self.rows.len();
        let (row, mut doubt) = match Key::of(&item, self.graph) {
            Some(key) => self.row_of_key(key),
            None if self.is_set => (*self.members.entry(item.clone()).or_insert(new), None),
            None => self.row_of_unkeyed(&item, from),
        };
        if let Some(last) = self.last.replace(row)
            && row == new
            && self.rows[last].mentions.last().is_some_and(|last| self.is_torn(last, &item))
        {
            self.rows[last].doubt.get_or_insert(TORN);
            doubt.get_or_insert(TORN);
        }
        let Some(known) = self.rows.get_mut(row) else {
            return self.rows.push(Row { mentions: vec![item], doubt });
        };
        known.doubt = known.doubt.or(doubt);
        // A header's cells are not to be joined to their originals.
        if self.is_set || !item.is_list() {
            known.mentions.push(item);
        }
    }

    fn row_of_key(&mut self, key: Key) -> (usize, Option<&'static str>) {
        let new = self.rows.len();
        let identity = key.identity();
        match self.keyed.get(&identity) {
            Some(_) if self.shared_keys.contains(&identity) => (new, Some(SHARED_KEY)),
            Some((row, first)) => (*row, (*first != key).then_some(RECASED_KEY)),
            None => {
                let is_similar = !self.likenesses.insert(key.likeness());
                self.keyed.insert(identity, (new, key));
                (new, is_similar.then_some(SIMILAR_KEY))
            }
        }
    }

    /// Two kinds of item show that they come from the context: a table's header, as a row of cells, and a
    /// section that goes on, whose heading is from there and whose lists are the piece's own.
    fn row_of_unkeyed(&mut self, item: &Node, from: Provenance) -> (usize, Option<&'static str>) {
        let new = self.rows.len();
        let as_new = (new, (from != Provenance::Piece).then_some(FROM_CONTEXT));
        if !item.is_list() && !item.children.iter().any(Node::is_container) {
            return as_new;
        }
        let scalars = own_scalars(item);
        let hashes = scalars.iter().map(|scalar| hash((&scalar.key, scalar)));
        let digest = hashes.fold(0, u64::wrapping_add);
        let goes_on =
            if item.is_list() { scalars.len() > 1 } else { item.values() > scalars.len() };
        match self.latest.get(&digest) {
            Some(&(row, true)) if from == Provenance::Context && goes_on => (row, None),
            latest => {
                // Neighbours with one heading are rows under it, and no sections.
                let is_alone = latest.is_none_or(|(row, _)| row + 1 < new);
                self.latest.insert(digest, (new, is_alone));
                as_new
            }
        }
    }

    /// Whether the last item of one piece and the first of the next may be the halves of one record.
    fn is_torn(&self, last: &Node, first: &Node) -> bool {
        if last.origin.piece == first.origin.piece
            || last.kind != Kind::Object
            || last.ty != first.ty
        {
            return false;
        }
        let [one, other] = [last, first].map(|item| {
            let scalars = own_scalars(item).into_iter();
            let filled = scalars.filter(|scalar| copied(scalar, self.graph).is_some());
            filled.map(|scalar| &*scalar.key).collect::<HashSet<&str>>()
        });
        one != other && one.is_disjoint(&other)
    }
}
