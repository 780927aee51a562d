//! Unknown keys. One that may hold some of the answer is queried, and any other is dropped.

use super::Fitter;
use super::findings::At;
use super::survey::is_blank;
use super::wrapper::enveloped;
use crate::base::names::{resembles, share_a_word, words};
use crate::base::outcome::{Code, Issue, RepairKind};
use crate::base::path::PathId;
use crate::base::suspect;
use crate::base::text::{excerpt, quoted};
use crate::base::tree::{Cursor, Kind, NodeId};
use crate::schema::{Field, Form, Object, Rest, TyId, TypeGraph, alternatives};

/// Once a reply has needed this many comparisons of an unknown key with a field, the rest of them
/// are queried unseen. Otherwise the cost would be their product.
pub(super) const MAX_COMPARISONS: usize = 500_000;

/// An object with an unknown key.
pub(super) struct Host<'a> {
    pub(super) node: NodeId,
    pub(super) object: &'a Object,
    /// Which fields are given, in order.
    pub(super) given: &'a [usize],
    /// Whether any of its keys is known. With none, it answers something else.
    pub(super) has_known_key: bool,
}

impl<'a> Host<'a> {
    /// The first field that is not given and passes `test`.
    fn find_absent(&self, test: &dyn Fn(&Field) -> bool) -> Option<&'a Field> {
        for (index, field) in self.object.fields.iter().enumerate() {
            if self.given.binary_search(&index).is_err() && test(field) {
                return Some(field);
            }
        }
        None
    }
}

/// An unknown key that was dropped, to be judged once all of the answer is known.
pub(super) struct UnknownKey {
    pub(super) member: NodeId,
    pub(super) host: NodeId,
    pub(super) path: PathId,
    /// The absent field beside it whose name it resembles.
    pub(super) near: Option<String>,
    /// Whether its value is another try at its host.
    pub(super) is_attempt: bool,
    /// Whether it lies in a union, and may be meant for another variant.
    pub(super) is_of_other_variant: bool,
    /// The address of its host's type, if serde may know the key as an alias there.
    pub(super) alias_in: Option<usize>,
}

impl Fitter<'_> {
    /// Drops an undeclared key, unless it is forbidden. Gives whether it stays in the tree all the same.
    pub(super) fn unknown_key(
        &mut self,
        member: NodeId,
        host: &Host<'_>,
        rest: Rest,
        at: &At<'_>,
    ) -> bool {
        let key = self.value(member).key();
        let at = &at.key(self.tree[member].key);
        let is_skipped = host.object.skips(key);
        let is_allowed = rest == Rest::Drop
            && !self.settings.denies_unknown_keys
            // With its brackets mended, a key from elsewhere shows that they were mended wrongly.
            && !(self.settings.mending.moved_closers() && self.graph.keys.knows(key));
        // A lenient schema may declare the key where only its oracle looks, as under `then`.
        if let Some(oracle) = &self.graph.oracle
            && (is_allowed
                || rest == Rest::Drop
                    && !self.graph.keys.knows(key)
                    && oracle.source().contains(&format!("{}: {{", quoted(key))))
        {
            self.free_form(member, at);
            return true;
        }
        let near = self.near_field(member, host).map(|field| field.name.clone());
        if !is_allowed || !(host.has_known_key || is_skipped) || !self.may_repair() {
            self.tally.refused_keys += u32::from(rest == Rest::Drop);
            self.report(Code::UnknownKey, self.value(member).key_span(), at, &|this| {
                let found = excerpt(this.value(member).key());
                Issue::mismatch(Code::UnknownKey, known_keys(host.object), found)
                    .hint(near.as_deref().map(did_you_mean))
            });
            // A retry is held to the `2` of `{"two": 2}`. A map's keys may be a pattern or a list.
            return !host.object.patterns.is_empty() && !is_skipped
                || rest == Rest::Deny && host.object.required == 0;
        }
        self.repair(RepairKind::UnknownKey, self.whole_member(member), at);
        // schemars leaves `#[serde(alias)]` out, so only serde knows whether the key is one. It gets
        // to see the key, but not to take its value past any rule of an absent field.
        let is_left_to_serde =
            !is_skipped && host.object.may_hide_aliases && host.find_absent(&|_| true).is_some();
        if !self.in_trial {
            self.tree[member].must_be_ignored = is_left_to_serde
                && host.find_absent(&|field| self.graph.has_rules_within(field.ty)).is_some();
            let path = self.path_id(at);
            let is_attempt = self.is_attempt(self.value(member), host);
            let is_of_other_variant = self.is_of_other_variant(member, host.object);
            let alias_in = is_left_to_serde.then(|| std::ptr::from_ref(host.object).addr());
            self.unknown_keys.push(UnknownKey {
                member,
                host: host.node,
                path,
                near,
                is_attempt,
                is_of_other_variant,
                alias_in,
            });
        }
        is_left_to_serde
    }

    /// Counts `count` comparisons, and gives whether there was room for them.
    pub(super) fn may_compare(&mut self, count: usize) -> bool {
        self.comparisons_left = self.comparisons_left.saturating_sub(count);
        self.comparisons_left > 0
    }

    fn near_field<'h>(&mut self, member: NodeId, host: &Host<'h>) -> Option<&'h Field> {
        if self.in_trial || !self.may_compare(host.object.fields.len() - host.given.len()) {
            return None;
        }
        let key = self.value(member).key();
        let own_words = words(key);
        host.find_absent(&|field| {
            resembles(key, &field.name) || share_a_word(&own_words, &words(&field.name))
        })
    }

    /// The fields that only other variants than `host` have count as absent ones do.
    fn is_of_other_variant(&mut self, member: NodeId, host: &Object) -> bool {
        let Some(union) = self.in_union else { return false };
        let key = self.value(member).key();
        if self.graph.keys.knows(key) {
            return true;
        }
        if !self.may_compare(0) {
            return false;
        }
        let mut variants = Vec::new();
        add_variants(self.graph, union, &mut variants);
        let mut count = 0;
        let mut is_variant = false;
        for &variant in &variants {
            count += 1 + variant.fields.len();
            is_variant |= std::ptr::eq(variant, host);
        }
        if !self.may_compare(count) || !is_variant || is_blank(self.value(member)) {
            return false;
        }
        let is_aside = suspect::is_aside(self.value(member).key());
        for variant in &variants {
            for field in &variant.fields {
                if host.declares(&field.name) {
                    continue;
                }
                if self.is_named_like(member, field)
                    || !is_aside && self.could_fill(member, field.ty)
                {
                    return true;
                }
            }
        }
        false
    }

    /// Whether the key of `node`, or one within it, resembles that of `field`.
    fn is_named_like(&mut self, node: NodeId, field: &Field) -> bool {
        let value = self.value(node);
        if resembles(value.key(), &field.name) {
            return true;
        }
        let children = value.members().ids();
        self.may_compare(children.len())
            && children.iter().any(|&child| self.is_named_like(child, field))
    }

    fn is_attempt(&self, value: Cursor<'_>, host: &Host<'_>) -> bool {
        let is_try = |value: Cursor<'_>| {
            let mut known = 0;
            let mut required = 0;
            for member in value.members() {
                if let Some((index, _)) = host.object.spellings.find(member.key()) {
                    known += 1;
                    required += usize::from(host.object.fields[index].required);
                }
            }
            known > 0 && required >= host.object.required
        };
        let has_key_in_text = || {
            let mut quoted = value.text().split('"').skip(1).step_by(2);
            value.text().trim_start().starts_with(['{', '['])
                && quoted.any(|key| host.object.declares(key))
        };
        is_try(value)
            || value.kind() == Kind::Array && value.children().any(is_try)
            || has_key_in_text()
            || enveloped(self.value(host.node)).is_some_and(|arguments| arguments.id == value.id)
    }
}

fn add_variants<'g>(graph: &'g TypeGraph, id: TyId, variants: &mut Vec<&'g Object>) {
    match &graph[graph.present(id)].form {
        Form::Union(union) => {
            for &branch in &union.branches {
                add_variants(graph, branch, variants);
            }
        }
        Form::Object(object) => variants.push(object),
        _ => {}
    }
}

pub(crate) fn known_keys(object: &Object) -> String {
    if object.fields.is_empty() && object.patterns.is_empty() {
        return "no keys".to_owned();
    }
    let patterns = object.patterns.iter().map(|pattern| format!("/{}/", pattern.source()));
    let keys = object.fields.iter().map(|field| quoted(&field.name)).chain(patterns);
    format!("a key that is {}", alternatives(keys))
}

pub(super) fn did_you_mean(name: &str) -> String {
    format!("did you mean {}?", quoted(name))
}
