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
            && opens_field(member.text(), &is_absent)
    })
}

/// Whether `text` seems to open a field that `is_absent`, in XML or in JSON.
fn opens_field(text: &str, is_absent: &dyn Fn(&str) -> bool) -> bool {
    const OPENERS: &[&str] = &["<parameter name=\"", "<parameter=", "<", "\", \"", "', '", "\",\""];
    const MAX_NAMES: usize = 64;
    // Markup has tags too, but starts with one that opens.
    let closes_first = text.find('<').is_some_and(|at| text[at..].starts_with("</"));
    let is_json = text.contains('{');
    let ends_name = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-';
    let mut names = 0;
    for &opener in OPENERS {
        for after in text.split(opener).skip(1) {
            let (name, rest) = after.split_at(after.find(ends_name).unwrap_or(after.len()));
            let is_name = match opener {
                "<" => closes_first && rest.starts_with('>'),
                _ if opener.starts_with("<parameter") => true,
                _ => !is_json && (rest.starts_with("\":") || rest.starts_with("':")),
            };
            if is_name && is_absent(name) {
                return true;
            }
            names += usize::from(is_name);
            if names == MAX_NAMES {
                return false;
            }
        }
    }
    false
}
