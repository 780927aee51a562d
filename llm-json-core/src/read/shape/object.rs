//! Objects, maps and free-form values.

use super::Fitter;
use super::findings::At;
use super::keys::Role;
use super::plain::in_declared_order;
use super::unknown_keys::Host;
use crate::base::number;
use crate::base::options::Mode;
use crate::base::outcome::{Code, Issue, RepairKind};
use crate::base::tree::{Cursor, Kind, NodeId, Slice};
use crate::read::rules;
use crate::schema::{Field, Object, ROOT, Rest, Ty, TyId};
use std::collections::HashMap;

impl Fitter<'_> {
    pub(super) fn object(&mut self, node: NodeId, id: TyId, object: &Object, at: &At<'_>) {
        let Some(mut present) = self.declared_in_order(node, object) else {
            return self.irregular_object(node, id, object, at);
        };
        let faults = self.tally.faults();
        let Slice { start: mut member, len } = self.tree[node].body;
        self.tally.known_keys += len;
        while present != 0 {
            let field = &object.fields[present.trailing_zeros() as usize];
            self.fit_inline(member, field.ty, &at.field(field));
            member = self.tree[member].next;
            present = present & (present - 1);
        }
        if (len as usize) < object.fields.len() && self.may_repair() {
            self.find_swallowed_field(node, object, at);
        }
        self.conclude(node, &self.graph[id], at, self.tally.faults() == faults);
    }

    /// The fields that are present, as bits, if they come in order and none is null for absent.
    #[inline]
    fn declared_in_order(&self, node: NodeId, object: &Object) -> Option<u64> {
        if self.settings.mode == Mode::Salvage || self.settings.thorough {
            return None;
        }
        let mut present = 0;
        let is_given = |index: usize, field: &Field, member: Cursor<'_>| {
            present |= 1 << index;
            member.kind() != Kind::Null || !self.graph.is_absent_if_null(field)
        };
        in_declared_order(object, self.value(node), is_given).then_some(present)
    }

    #[inline(never)]
    fn irregular_object(&mut self, node: NodeId, id: TyId, object: &Object, at: &At<'_>) {
        if self.may_repair() && self.unwrap(node, id, at) {
            return;
        }
        let decoded = self.decode_members(node, object);
        self.members(decoded, &self.graph[id], object, at);
        self.adopt(node, decoded);
    }

    pub(super) fn members(&mut self, node: NodeId, ty: &Ty, object: &Object, at: &At<'_>) {
        let faults = self.tally.faults();
        let roles = self.roles(node, object, at);
        let mut given = Vec::new();
        let mut required = 0;
        let mut known = 0;
        for &(_, role) in &roles {
            if let Role::Field(index, _) = role {
                given.push(index);
                required += usize::from(object.fields[index].required);
            }
            known += u32::from(matches!(role, Role::Field(..) | Role::Undeclared(Rest::Keep(_))));
        }
        given.sort_unstable();
        self.tally.known_keys += known;
        let host = Host { node, object, given: &given, has_known_key: known > 0 };

        let mut kept = Vec::with_capacity(roles.len());
        for &(member, role) in &roles {
            let stays = match role {
                Role::Field(index, how) => {
                    let field = &object.fields[index];
                    let at = &at.field(field);
                    self.rename(member, field, how, at);
                    self.field(member, field, at)
                }
                Role::Undeclared(Rest::Keep(entry)) => self.fit_or_drop(
                    member,
                    entry,
                    &at.key(self.tree[member].key),
                    RepairKind::DroppedField,
                ),
                Role::Undeclared(rest) => self.unknown_key(member, &host, rest, at),
                Role::Repeat(repeat) => {
                    self.repeated_key(member, repeat, at);
                    false
                }
            };
            if stays {
                kept.push(member);
            }
        }
        if required < object.required {
            for (index, field) in object.fields.iter().enumerate() {
                if field.required && given.binary_search(&index).is_err() {
                    self.missing_key(node, &field.name, field.ty, at);
                }
            }
        } else if given.len() < object.fields.len() && self.may_repair() {
            self.find_swallowed_field(node, object, at);
        }
        if !self.in_trial {
            self.tree.relink(node, &kept);
        }
        self.conclude(node, ty, at, self.tally.faults() == faults);
    }

    /// Fits a field's value, and gives whether it stays.
    fn field(&mut self, member: NodeId, field: &Field, at: &At<'_>) -> bool {
        if self.tree[member].kind == Kind::Null
            && self.may_repair()
            && self.graph.is_absent_if_null(field)
        {
            self.repair(RepairKind::AbsentFromNull, self.value(member).span(), at);
            return false;
        }
        let checkpoint = self.checkpoint();
        if field.required {
            self.fit(member, field.ty, at);
        } else if !self.fit_or_drop(member, field.ty, at, RepairKind::DroppedField) {
            return false;
        }
        if self.settings.thorough && !self.has_faults_since(&checkpoint) {
            self.probe(member, field.parse, at);
        }
        true
    }

    #[cold]
    pub(super) fn missing_key(&mut self, object: NodeId, name: &str, id: TyId, at: &At<'_>) {
        self.report(Code::MissingKey, self.value(object).span(), &at.name(name), &|this| {
            Issue::mismatch(Code::MissingKey, this.graph.phrase(id), "no such key")
        });
    }

    pub(super) fn any(&mut self, node: NodeId, ty: &Ty, at: &At<'_>) {
        let faults = self.tally.faults();
        let decoded = self.decode_json_text(node, at);
        self.free_form(decoded, at);
        self.adopt(node, decoded);
        self.conclude(node, ty, at, self.tally.faults() == faults);
    }

    /// Any JSON will do, so long as no key repeats and no number overflows.
    pub(super) fn free_form(&mut self, node: NodeId, at: &At<'_>) {
        let value = self.value(node);
        match value.kind() {
            Kind::Integer
                if !rules::fits_64_bits(value.text()) && !rules::is_exact_float(value.text()) =>
            {
                self.out_of_reach(node, at)
            }
            Kind::Float if !rules::is_in_float_range(value.text()) => self.out_of_reach(node, at),
            Kind::Bare if !self.in_trial => {
                if let Some(number) = number::respell(value.text()) {
                    self.tree[node].kind = Kind::number(number::classify(&number) == Some(true));
                    self.tree[node].body = self.tree.own(&number);
                    self.free_form(node, at);
                }
            }
            Kind::Array => {
                if self.refuse_remark(node, None, at) {
                    return;
                }
                let Slice { start: mut item, len } = self.tree[node].body;
                for index in 0..len as usize {
                    self.free_form(item, &at.index(index));
                    item = self.tree[item].next;
                }
            }
            Kind::Object => self.free_form_object(node, at),
            _ => {}
        }
    }

    fn free_form_object(&mut self, node: NodeId, at: &At<'_>) {
        let entry = Role::Undeclared(Rest::Keep(ROOT));
        let members = self.value(node).members();
        let mut roles = Vec::with_capacity(members.len());
        for member in members {
            roles.push((member.id, entry));
        }
        self.mark_repeats(&mut roles, &HashMap::new());
        let mut kept = Vec::with_capacity(roles.len());
        for &(member, role) in &roles {
            if let Role::Repeat(repeat) = role {
                self.repeated_key(member, repeat, at);
            } else {
                self.free_form(member, &at.key(self.tree[member].key));
                kept.push(member);
            }
        }
        if !self.in_trial {
            self.tree.relink(node, &kept);
        }
    }
}
