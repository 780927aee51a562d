//! Equality as JSON Schema defines it: `1.0` equals `1`, and the order of keys does not count.

use super::{Cursor, Kind};
use crate::base::number::Decimal;
use crate::base::order::Order;
use crate::base::text::same_bytes;
use std::hash::{DefaultHasher, Hash, Hasher};

impl<'t> Cursor<'t> {
    fn compared_as(self) -> Kind {
        if self.node().is_decimal { Kind::Float } else { self.kind() }
    }

    /// Whether both would be written as the same JSON, which is more than being equal.
    pub(crate) fn is_identical(self, other: Cursor<'_>) -> bool {
        if !self.kind().is_container() {
            return self.kind() == other.kind() && same_bytes(self.bytes(), other.bytes());
        }
        self.kind() == other.kind()
            && self.children().len() == other.children().len()
            && std::iter::zip(self.children(), other.children())
                .all(|(a, b)| same_bytes(a.key_bytes(), b.key_bytes()) && a.is_identical(b))
    }

    fn sorted_members(self) -> Vec<Cursor<'t>> {
        let mut members: Vec<Cursor<'t>> = self.members().collect();
        members.order_by_key(|member| member.key());
        members
    }
}

impl PartialEq for Cursor<'_> {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (self.compared_as(), other.compared_as());
        if a.is_text() && b.is_text() {
            return self.text() == other.text();
        }
        if a.is_number() && b.is_number() {
            return Decimal::new(self.text()) == Decimal::new(other.text());
        }
        a == b
            && self.children().len() == other.children().len()
            && match a {
                Kind::Object => std::iter::zip(self.sorted_members(), other.sorted_members())
                    .all(|(a, b)| a.key() == b.key() && a == b),
                _ => self.children().eq(other.children()),
            }
    }
}

impl Eq for Cursor<'_> {}

impl Hash for Cursor<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.compared_as() {
            Kind::String | Kind::Bare => self.text().hash(state),
            Kind::Integer | Kind::Float => Decimal::new(self.text()).hash(state),
            Kind::Array => {
                state.write_usize(self.children().len());
                for item in self.children() {
                    item.hash(state);
                }
            }
            Kind::Object => {
                let digest = |member: Cursor<'_>| {
                    let mut hasher = DefaultHasher::new();
                    (member.key(), member).hash(&mut hasher);
                    hasher.finish()
                };
                state.write_u64(self.members().map(digest).fold(0, u64::wrapping_add));
            }
            kind => kind.hash(state),
        }
    }
}
