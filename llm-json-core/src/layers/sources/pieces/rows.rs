//! Which items of the pieces' lists are one and the same.

use super::context::{Provenance, own_scalars};
use crate::read::answer::{Kind, Node, hash};
use crate::schema::TypeGraph;
use std::collections::{HashMap, HashSet};

/// One item of a list, with each time that a piece gave it.
pub(super) struct Row {
    pub(super) mentions: Vec<Node>,
    pub(super) doubt: Option<&'static str>,
}

const SIMILAR_KEY: &str = "its key differs from an earlier item's only in punctuation";
const REPEATED: &str = "a later piece gave it again, and seems to have taken it from its context";
const FROM_CONTEXT: &str = "it seems to be taken from the context that was shown beside its piece";

#[derive(Default)]
pub(super) struct Rows {
    pub(super) rows: Vec<Row>,
    /// The row of each key, or in a set of each item.
    known: HashMap<Node, usize>,
    /// The letters and digits of each key.
    spellings: HashSet<String>,
    /// The last row with each digest of its own scalars.
    latest: HashMap<u64, usize>,
}

impl Rows {
    pub(super) fn add(&mut self, item: Node, is_set: bool, from: Provenance, graph: &TypeGraph) {
        let new = self.rows.len();
        let hashes = own_scalars(&item).into_iter().map(|scalar| hash((&scalar.key, scalar)));
        let digest = hashes.fold(0, u64::wrapping_add);
        let (row, doubt) = match (key_of(&item, graph), from) {
            (Some(key), _) => {
                let letters = key.to_json().chars().filter(|c| c.is_alphanumeric()).collect();
                let is_text = key.children.iter().any(|part| part.kind == Kind::Text);
                let row = *self.known.entry(key).or_insert(new);
                let is_new_spelling = self.spellings.insert(letters);
                (row, (row == new && is_text && !is_new_spelling).then_some(SIMILAR_KEY))
            }
            _ if is_set => (*self.known.entry(item.clone()).or_insert(new), None),
            (_, Provenance::Piece) => (new, None),
            _ => match self.latest.get(&digest) {
                Some(&row) if from == Provenance::Context => (row, None),
                Some(&row) => (row, Some(REPEATED)),
                None => (new, Some(FROM_CONTEXT)),
            },
        };
        self.latest.insert(digest, row);
        self.rows.resize_with(new.max(row + 1), || Row { mentions: Vec::new(), doubt: None });
        let row = &mut self.rows[row];
        row.doubt = row.doubt.or(doubt);
        // The cells of a row from the context are not to be joined to their originals. A section's
        // heading may be from there too, but its lists have items of their own.
        if from == Provenance::Piece || item.kind == Kind::Object || !row.mentions.contains(&item) {
            row.mentions.push(item);
        }
    }
}

/// The key fields of `item`, in which letter case and spacing do not count, if it has them all.
fn key_of(item: &Node, graph: &TypeGraph) -> Option<Node> {
    let fields = graph[item.ty?].object()?.fields.iter().filter(|field| field.is_key);
    let folded = |part: &Node| match part.kind {
        Kind::Text => Node {
            text: part.text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase().into(),
            ..part.clone()
        },
        _ => part.clone(),
    };
    let mut children = Vec::new();
    for field in fields {
        let part = item.member(&field.name)?;
        if part.is_null() || part.kind == Kind::Text && part.text.trim().is_empty() {
            return None;
        }
        children.push(folded(part.judged()));
    }
    if children.is_empty() {
        return None;
    }
    // Items of different variants are different items.
    let text = item.ty?.to_string().into();
    children.push(Node { kind: Kind::Number, text, ..Node::default() });
    Some(Node { kind: Kind::List, children, ..Node::default() })
}
