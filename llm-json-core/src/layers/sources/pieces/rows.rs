//! Which items of the pieces' lists are one and the same. None is removed on a guess: where it cannot
//! be told, both are kept, and the later is in doubt.

use super::context::{Provenance, copied, own_scalars};
use super::keys::Key;
use crate::base::table::{HashMap, HashSet};
use crate::read::answer::{Kind, Node, hash};
use crate::schema::TypeGraph;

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
    /// The latest row of each digest of own scalars.
    latest: HashMap<u64, usize>,
    /// The rows whose digest is that of the row before them.
    alike: HashSet<usize>,
    /// The row of the item that was added last.
    last: Option<usize>,
}

impl<'a> Rows<'a> {
    /// No rows yet, of the list to which the pieces gave `lists`.
    pub(super) fn new(lists: &[Node], is_set: bool, graph: &'a TypeGraph) -> Self {
        let mut shared_keys = HashSet::default();
        let mut items = 0;
        for list in lists {
            items += list.children.len();
            let mut seen = HashSet::default();
            for item in &list.children {
                let Some(key) = Key::of(item, graph) else { continue };
                if !seen.insert(key.identity()) {
                    shared_keys.insert(key.identity());
                }
            }
        }
        Self {
            graph,
            is_set,
            rows: Vec::with_capacity(items),
            shared_keys,
            keyed: HashMap::default(),
            likenesses: HashSet::default(),
            members: HashMap::default(),
            latest: HashMap::default(),
            alike: HashSet::default(),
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
        let mut digest: u64 = 0;
        for scalar in &scalars {
            digest = digest.wrapping_add(hash((&scalar.key, scalar)));
        }
        let goes_on =
            if item.is_list() { scalars.len() > 1 } else { item.values() > scalars.len() };
        if let Some(&row) = self.latest.get(&digest) {
            if from == Provenance::Context && goes_on && !self.alike.contains(&row) {
                return (row, None);
            }
            // Neighbours with one heading are rows under it, and no sections.
            if row + 1 == new {
                self.alike.insert(new);
            }
        }
        self.latest.insert(digest, new);
        as_new
    }

    /// Whether the last item of one piece and the first of the next may be the halves of one record.
    fn is_torn(&self, last: &Node, first: &Node) -> bool {
        if last.origin.piece == first.origin.piece
            || last.kind != Kind::Object
            || last.ty != first.ty
        {
            return false;
        }
        let (one, other) = (self.copied_fields(last), self.copied_fields(first));
        one != other && one.is_disjoint(&other)
    }

    fn copied_fields<'n>(&self, item: &'n Node) -> HashSet<&'n str> {
        let mut fields = HashSet::default();
        for scalar in own_scalars(item) {
            if copied(scalar, self.graph).is_some() {
                fields.insert(&*scalar.key);
            }
        }
        fields
    }
}
