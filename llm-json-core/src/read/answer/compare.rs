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

    /// The children that count: all but the fields that are null.
    fn given(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|child| child.is_item || !child.is_absent())
    }

    /// The same, in an order that equal values share.
    fn in_order(&self) -> Vec<&Self> {
        let mut children: Vec<&Self> = self.given().collect();
        match self.kind {
            Kind::Object => children.order_by_key(|&member| &member.key),
            Kind::Set => children.sort_by_cached_key(|item| item.digest()),
            _ => {}
        }
        children
    }

    /// A hash that equal values share. It is not for storing.
    pub(crate) fn digest(&self) -> u64 {
        let unordered = |digests: &mut dyn Iterator<Item = u64>| digests.fold(0, u64::wrapping_add);
        match self.kind {
            Kind::Number | Kind::Decimal => hash(Decimal::new(&self.text)),
            Kind::Null | Kind::Bool | Kind::Text => hash((self.kind, &self.text)),
            Kind::List => self.given().fold(1, |before, item| hash((before, item.digest()))),
            Kind::Set => hash((self.kind, unordered(&mut self.given().map(Self::digest)))),
            Kind::Object => {
                let mut members = self.given().map(|member| hash((&member.key, member.digest())));
                hash((self.kind, unordered(&mut members)))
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
