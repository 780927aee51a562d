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
        let (new, key) = (self.rows.len(), key_of(&item, graph));
        let digest = own_scalars(&item)
            .into_iter()
            .map(|scalar| hash((&scalar.key, scalar)))
            .fold(0, u64::wrapping_add);
        let (row, doubt) = match (key, from) {
            (Some(key), _) => {
                let letters = key.to_json().chars().filter(|c| c.is_alphanumeric()).collect();
                let is_text = key.children.iter().any(|part| part.kind == Kind::Text);
                let (row, is_new_spelling) =
                    (*self.known.entry(key).or_insert(new), self.spellings.insert(letters));
                (
                    row,
                    (row == new && is_text && !is_new_spelling)
                        .then_some("its key differs from an earlier item's only in punctuation"),
                )
            }
            _ if is_set => (*self.known.entry(item.clone()).or_insert(new), None),
            (_, Provenance::Piece) => (new, None),
            _ => match self.latest.get(&digest) {
                Some(&row) if from == Provenance::Context => (row, None),
                Some(&row) => (
                    row,
                    Some(
                        "a later piece gave it again, and seems to have taken it from its context",
                    ),
                ),
                None => (
                    new,
                    Some("it seems to be taken from the context that was shown beside its piece"),
                ),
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
    let is_given =
        |part: &&Node| !(part.is_null() || part.kind == Kind::Text && part.text.trim().is_empty());
    let mut children: Vec<Node> = fields
        .map(|field| item.member(&field.name).filter(is_given).map(|part| folded(part.judged())))
        .collect::<Option<_>>()?;
    if children.is_empty() {
        return None;
    }
    // Items of different variants are different items.
    children.push(Node {
        kind: Kind::Number,
        text: item.ty?.to_string().into(),
        ..Node::default()
    });
    Some(Node { kind: Kind::List, children, ..Node::default() })
}
