//! Unknown keys, which are dropped only if they cannot hold any of the answer.

use super::Fitter;
use super::findings::At;
use super::wrapper::enveloped;
use crate::basics::names::{resembles, share_a_word, words};
use crate::basics::text::{excerpt, quoted};
use crate::outcome::{Code, Issue, RepairKind};
use crate::schema::{Field, Form, Object, alternatives};
use crate::tree::{Cursor, Kind, NodeId};

/// Once a reply has needed this many comparisons of an unknown key with a field, no more of its
/// keys are dropped. Otherwise the cost would be their product.
pub(super) const MAX_COMPARISONS: usize = 500_000;

/// An object with an unknown key.
pub(super) struct Host<'a> {
    pub(super) node: NodeId,
    pub(super) object: &'a Object,
    /// Which fields are given, in order.
    pub(super) given: &'a [usize],
}

impl<'a> Host<'a> {
    pub(super) fn lacks(&self, index: usize) -> bool {
        self.given.binary_search(&index).is_err()
    }

    pub(super) fn absent(&self) -> impl Iterator<Item = &'a Field> {
        self.object
            .fields
            .iter()
            .enumerate()
            .filter(|&(index, _)| self.lacks(index))
            .map(|(_, field)| field)
    }

    fn lacks_key(&self, key: &str) -> bool {
        self.object.spellings.find(key).is_some_and(|(index, _)| self.lacks(index))
    }
}

impl Fitter<'_> {
    /// Drops an undeclared key, unless it is forbidden or may hold some of the answer. Gives whether
    /// it stays in the tree all the same.
    pub(super) fn unknown_key(
        &mut self,
        member: NodeId,
        host: &Host<'_>,
        may_drop: bool,
        at: &At<'_>,
    ) -> bool {
        let can_compare = self.comparisons_left > 0;
        self.comparisons_left =
            self.comparisons_left.saturating_sub(host.object.fields.len() - host.given.len());
        let value = self.value(member);
        let near = host.absent().take_while(|_| can_compare).find({
            let (key, own_words) = (value.key(), words(value.key()));
            move |field| {
                resembles(key, &field.name) || share_a_word(&own_words, &words(&field.name))
            }
        });
        let is_harmless = may_drop
            && can_compare
            && near.is_none()
            && !self.is_attempt(value, host)
            && !(self.graph.keys.knows(value.key()) && self.is_misplaced(value.key(), host, at));
        let (key_span, at) = (value.key_span(), &at.key(self.tree[member].key));
        // A lenient schema allows the key, and may have assertions about it that only its oracle knows.
        if self.graph.oracle.is_some() && (is_harmless || may_drop && !self.may_repair()) {
            self.free_form(member, at);
            return true;
        }
        if !is_harmless
            && may_drop
            && self.may_repair()
            && near.is_some_and(|field| !field.required)
        {
            if !self.in_trial {
                let found = excerpt(self.value(member).key());
                let query = Issue::mismatch(Code::Query, "only the schema's keys", found)
                    .hint(near.map(|field| format!("did you mean {}?", quoted(&field.name))))
                    .at(self.path(at), key_span);
                self.findings.query(&self.settings, query);
            }
            self.repair(RepairKind::UnknownKey, self.whole_member(member), at);
            return false;
        }
        if is_harmless {
            self.repair(RepairKind::UnknownKey, self.whole_member(member), at);
            return self.leave_to_serde(member, host);
        }
        self.report(Code::UnknownKey, key_span, at, |this| {
            let object = host.object;
            let patterns = object.patterns.iter().map(|pattern| format!("/{}/", pattern.source()));
            let expected = match object.fields.is_empty() && object.patterns.is_empty() {
                true => "no keys".to_owned(),
                false => format!(
                    "a key that is {}",
                    alternatives(
                        object.fields.iter().map(|field| quoted(&field.name)).chain(patterns)
                    )
                ),
            };
            Issue::mismatch(Code::UnknownKey, expected, excerpt(this.value(member).key()))
                .hint(near.map(|field| format!("did you mean {}?", quoted(&field.name))))
        });
        false
    }

    /// schemars leaves `#[serde(alias)]` out, so only serde knows whether the key is one. It gets
    /// to see the key, but not to take its value past any rule of an absent field.
    fn leave_to_serde(&mut self, member: NodeId, host: &Host<'_>) -> bool {
        if !host.object.may_hide_aliases || host.absent().next().is_none() {
            return false;
        }
        let has_rules = |field: &Field| self.graph.has_rules_within(field.ty);
        if !self.in_trial {
            self.tree[member].must_be_ignored = host.absent().any(has_rules);
        }
        true
    }

    /// Whether an unknown key's `value` is a try at its `host`, or has what that lacks.
    fn is_attempt(&self, value: Cursor<'_>, host: &Host<'_>) -> bool {
        let is_try = |value: Cursor<'_>| {
            let fields =
                value.members().filter_map(|member| host.object.spellings.find(member.key()));
            let (known, required) = fields.fold((0, 0), |(known, required), (index, _)| {
                (known + 1, required + usize::from(host.object.fields[index].required))
            });
            known > 0 && required >= host.object.required
        };
        let has_key_in_text = || {
            let mut quoted = value.text().split('"').skip(1).step_by(2);
            value.text().trim_start().starts_with(['{', '['])
                && quoted.any(|key| host.object.declares(key))
        };
        is_try(value)
            || value.kind() == Kind::Array && value.children().any(is_try)
            || value.has_key_within(&|key| host.lacks_key(key))
            || has_key_in_text()
            || enveloped(self.value(host.node)).is_some_and(|arguments| arguments.id == value.id)
    }

    /// Whether `key` names an absent field one level up or down.
    fn is_misplaced(&self, key: &str, host: &Host<'_>, at: &At<'_>) -> bool {
        let lacks = |value: Cursor<'_>, object: &Object| {
            let index_of = |key: &str| object.spellings.find(key).map(|(index, _)| index);
            index_of(key).is_some_and(|index| {
                !value.members().any(|member| index_of(member.key()) == Some(index))
            })
        };
        let in_field = |field: &Field| {
            let given = self.value(host.node).members().find(|member| {
                host.object
                    .spellings
                    .find(member.key())
                    .is_some_and(|(index, _)| host.object.fields[index].name == field.name)
            });
            let (mut ty, mut value) = (self.graph.present(field.ty), given);
            if let Form::List(list) = &self.graph[ty].form {
                (ty, value) = (list.item, given.and_then(|list| list.children().last()));
            }
            let lacks_it =
                |object: &Object| value.map_or(object.declares(key), |value| lacks(value, object));
            self.graph.any_branch(ty, &|ty| ty.object().is_some_and(lacks_it))
        };
        let mut holders = host.object.fields.iter().filter(|field| {
            self.graph[field.ty].takes(Kind::Object) || self.graph[field.ty].takes(Kind::Array)
        });
        self.settings.mending.moved_closers()
            || at.owner().is_some_and(|(node, object)| lacks(self.value(node), object))
            || holders.any(in_field)
    }

    pub(super) fn find_swallowed_field(&mut self, node: NodeId, object: &Object, at: &At<'_>) {
        if let Some(member) = swallower(object, self.value(node)) {
            let (member, key) = (member.id, member.node().key);
            self.reject(Code::Ambiguous, member, &at.key(key), |_| {
                (
                    "each field under a key of its own".to_owned(),
                    "another field inside this string".to_owned(),
                )
            });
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
