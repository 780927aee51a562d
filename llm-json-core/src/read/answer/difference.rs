//! Where two answers differ.

use super::align::align;
use super::node::{Kind, Node};
use crate::base::path::push_key;

/// One place where two answers differ.
pub(crate) struct Difference<'a> {
    /// Its path in the first answer. For an item that only the other has, that of its list.
    pub(crate) path: String,
    /// What the first answer has there, if anything.
    pub(crate) own: Option<&'a Node>,
    pub(crate) other: Option<&'a Node>,
}

/// Where `other` differs from `own`. Lists are aligned first, so one missing row is one difference,
/// and their order is none. `is_same` may take two unequal scalars as the same.
pub(crate) fn differences<'a>(
    own: &'a Node,
    other: &'a Node,
    is_same: &dyn Fn(&Node, &Node) -> bool,
) -> Vec<Difference<'a>> {
    let mut search = Search { is_same, path: String::new(), found: Vec::new() };
    search.compare(Some(own), Some(other));
    search.found
}

struct Search<'a, 'f> {
    is_same: &'f dyn Fn(&Node, &Node) -> bool,
    path: String,
    found: Vec<Difference<'a>>,
}

impl<'a> Search<'a, '_> {
    fn compare(&mut self, own: Option<&'a Node>, other: Option<&'a Node>) {
        // An absent field is null, or else its default, which for a list is empty.
        let says_nothing = |node: &Node| !node.is_item && node.is_empty();
        let is_same = match (own, other) {
            (Some(own), Some(other)) if own.is_container() && own.kind == other.kind => {
                return self.compare_children(own, other);
            }
            (Some(own), Some(other)) => {
                own == other
                    || !own.is_container() && !other.is_container() && (self.is_same)(own, other)
            }
            _ => own.or(other).is_none_or(says_nothing),
        };
        if !is_same {
            self.found.push(Difference { path: self.path.clone(), own, other });
        }
    }

    fn compare_children(&mut self, own: &'a Node, other: &'a Node) {
        let len = self.path.len();
        let mut is_paired = vec![false; other.children.len()];
        // `[48.8, 2.3]` is not `[2.3, 48.8]`, be it a pair or a row of a table.
        let is_row =
            own.is_item && own.kind == Kind::List && !own.children.iter().any(Node::is_container);
        let is_positional = (own.is_tuple || is_row) && own.children.len() == other.children.len();
        let partners = if is_positional {
            (0..own.children.len()).map(Some).collect()
        } else {
            align(own, other, &|_| false)
        };
        for (index, &partner) in partners.iter().enumerate() {
            if let Some(place) = partner {
                is_paired[place] = true;
            }
            own.push_step(&mut self.path, index);
            self.compare(Some(&own.children[index]), partner.map(|place| &other.children[place]));
            self.path.truncate(len);
        }
        for (place, extra) in other.children.iter().enumerate() {
            if is_paired[place] {
                continue;
            }
            if other.kind == Kind::Object {
                push_key(&mut self.path, &extra.key);
            }
            self.compare(None, Some(extra));
            self.path.truncate(len);
        }
    }
}
