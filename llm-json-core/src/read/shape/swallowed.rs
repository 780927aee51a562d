//! Strings that have run on into a later field, whose value would be lost.

use super::Fitter;
use super::findings::At;
use crate::base::suspect::Suspicion;
use crate::base::tree::{Cursor, Kind, NodeId};
use crate::schema::Object;

impl Fitter<'_> {
    pub(super) fn find_swallowed_field(&mut self, node: NodeId, object: &Object, at: &At<'_>) {
        if self.settings.seeks_suspects
            && !self.in_trial
            && let Some(member) = swallower(object, self.value(node))
        {
            self.suspect(Suspicion::RunOn, member.id, &at.key(member.node().key));
        }
    }
}

/// The string in `value` that has run on into a later field, as `…</note><parameter name="labels">`
/// has where `labels` is absent.
pub(super) fn swallower<'t>(object: &Object, value: Cursor<'t>) -> Option<Cursor<'t>> {
    let is_absent = |key: &str| object.declares(key) && value.get(key).is_none();
    value.members().find(|member| {
        member.kind() == Kind::String
            && memchr::memchr2(b'<', b':', member.bytes()).is_some()
            && memchr::memchr3(b'<', b'"', b'\'', member.bytes()).is_some()
            && opened_fields(member.text()).take(64).any(is_absent)
    })
}

/// The names of the fields that `text` seems to open, in XML or in JSON.
fn opened_fields(text: &str) -> impl Iterator<Item = &str> {
    let name = |rest: &str| {
        rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte)).count()
    };
    let after = move |opener: &'static str| {
        text.split(opener).skip(1).map(move |rest| rest.split_at(name(rest)))
    };
    let parameters = after("<parameter name=\"").chain(after("<parameter="));
    // Markup has tags too, but starts with one that opens.
    let closes_first = text.find('<').is_some_and(|at| text[at..].starts_with("</"));
    let tags = after("<").filter(move |(_, rest)| closes_first && rest.starts_with('>'));
    let is_json = text.contains('{');
    let members = after("\", \"").chain(after("', '")).chain(after("\",\""));
    let members = members
        .filter(move |(_, rest)| !is_json && (rest.starts_with("\":") || rest.starts_with("':")));
    parameters.chain(tags).chain(members).map(|(name, _)| name)
}
