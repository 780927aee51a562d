//! Equality by type: `20` is `20.0`, an absent field is null, and neither the order of keys nor
//! that of a set counts.

use super::node::{Kind, Node};
use crate::base::number::Decimal;
use crate::base::order::Order;
use std::hash::{DefaultHasher, Hash, Hasher};

impl Node {
    fn is_number(&self) -> bool {
        matches!(self.kind, Kind::Number | Kind::Decimal)
    }

    /// Whether it counts among its siblings, as all do but the fields that are null.
    fn is_given(&self) -> bool {
        self.is_item || !self.is_absent()
    }

    /// The children that count, in an order that equal values share.
    fn in_order(&self) -> Vec<&Self> {
        let mut children = Vec::new();
        for child in &self.children {
            if child.is_given() {
                children.push(child);
            }
        }
        if self.kind == Kind::Object {
            children.order_by_key(|&member| &member.key);
        } else if self.kind == Kind::Set && children.len() > 1 {
            let mut by_digest = Vec::with_capacity(children.len());
            for &item in &children {
                by_digest.push((item.digest(), item));
            }
            by_digest.order_by_key(|&(digest, _)| digest);
            children.clear();
            for &(_, item) in &by_digest {
                children.push(item);
            }
        }
        children
    }

    /// A hash that equal values share. It is not for storing.
    pub(crate) fn digest(&self) -> u64 {
        match self.kind {
            Kind::Number | Kind::Decimal => hash(Decimal::new(&self.text)),
            Kind::Null | Kind::Bool | Kind::Text => hash((self.kind, &self.text)),
            Kind::List => {
                let mut digest: u64 = 1;
                for item in &self.children {
                    if item.is_given() {
                        digest = hash((digest, item.digest()));
                    }
                }
                digest
            }
            Kind::Set | Kind::Object => {
                let mut sum: u64 = 0;
                for child in &self.children {
                    if !child.is_given() {
                        continue;
                    }
                    let digest = match self.kind {
                        Kind::Set => child.digest(),
                        _ => hash((&child.key, child.digest())),
                    };
                    sum = sum.wrapping_add(digest);
                }
                hash((self.kind, sum))
            }
        }
    }
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        if self.is_number() && other.is_number() {
            return self.text == other.text
                || Decimal::new(&self.text) == Decimal::new(&other.text);
        }
        if self.kind != other.kind
            || self.text != other.text
            || self.is_absent() != other.is_absent()
        {
            return false;
        }
        let (own, others) = (self.in_order(), other.in_order());
        own.len() == others.len()
            && std::iter::zip(own, others).all(|(own, other)| own.key == other.key && own == other)
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.digest());
    }
}
