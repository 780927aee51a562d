//! Objects, maps and free-form values.

use super::Fitter;
use super::findings::At;
use super::keys::Role;
use crate::basics::number;
use crate::options::Mode;
use crate::outcome::{Code, Issue, RepairKind};
use crate::rules;
use crate::schema::{Encoding, Field, Object, ROOT, Rest, Ty, TyId};
use crate::tree::{Kind, NodeId, Slice};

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
            self.fit_inline(member, field.ty, &at.field(&field.name));
            (member, present) = (self.tree[member].next, present & (present - 1));
        }
        self.conclude(node, &self.graph[id], at, self.tally.faults() == faults);
    }

    /// The fields that are present, as bits, if the keys are exactly those of the fields, in
    /// their order, with no required one missing. Then no key needs looking up or recording.
    #[inline]
    fn declared_in_order(&self, node: NodeId, object: &Object) -> Option<u64> {
        let settings = &self.settings;
        if object.fields.len() > 64
            || settings.mode == Mode::Salvage
            || settings.thorough
            || settings.encoding != Encoding::default()
        {
            return None;
        }
        let mut members = self.value(node).children();
        let (mut member, mut present) = (members.next(), 0);
        for (index, field) in object.fields.iter().enumerate() {
            if member.is_some_and(|member| member.has_key(&field.name)) {
                (member, present) = (members.next(), present | 1 << index);
            } else if field.required {
                return None;
            }
        }
        member.is_none().then_some(present)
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
        let mut present = vec![false; object.fields.len()];
        for (_, role) in &roles {
            if let Role::Field(index, _) = role {
                present[*index] = true;
            }
        }
        let absent: Vec<&Field> = object
            .fields
            .iter()
            .zip(present)
            .filter(|(_, present)| !present)
            .map(|(field, _)| field)
            .collect();
        let is_known =
            |role: &Role| matches!(role, Role::Field(..) | Role::Undeclared(Rest::Keep(_)));
        let known = roles.iter().filter(|(_, role)| is_known(role)).count();
        self.tally.known_keys += known as u32;

        let mut kept = Vec::with_capacity(roles.len());
        for (member, role) in roles {
            let stays = match role {
                Role::Field(index, how) => {
                    let field = &object.fields[index];
                    let at = &at.field(&field.name);
                    self.rename(member, field, how, at);
                    self.field(member, field, at)
                }
                Role::Undeclared(Rest::Keep(entry)) => self.fit_or_drop(
                    member,
                    entry,
                    &at.key(self.tree[member].key),
                    RepairKind::DroppedField,
                ),
                Role::Undeclared(rest) => {
                    let may_drop = rest == Rest::Drop && known > 0 && self.may_repair();
                    self.unknown_key(member, object, &absent, may_drop, at);
                    false
                }
                Role::Repeat { equal, declared } => {
                    self.repeated_key(member, equal, declared, at);
                    false
                }
            };
            kept.extend(stays.then_some(member));
        }
        for field in absent.iter().filter(|field| field.required) {
            self.missing_key(node, &field.name, field.ty, at);
        }
        if !self.in_trial {
            self.tree.relink(node, &kept);
        }
        self.conclude(node, ty, at, self.tally.faults() == faults);
    }

    /// Fits a field's value, and gives whether it stays.
    fn field(&mut self, member: NodeId, field: &Field, at: &At<'_>) -> bool {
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
        self.report(Code::MissingKey, self.value(object).span(), &at.field(name), |this| {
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
    fn free_form(&mut self, node: NodeId, at: &At<'_>) {
        let value = self.value(node);
        match value.kind() {
            Kind::Integer | Kind::Float if !rules::is_finite(value.text()) => {
                self.out_of_reach(node, at)
            }
            Kind::Bare if !self.in_trial => {
                if let Some(number) = number::respell(value.text()) {
                    self.tree[node].kind = Kind::number(number::classify(&number) == Some(true));
                    self.tree[node].body = self.tree.own(&number);
                    self.free_form(node, at);
                }
            }
            Kind::Array => {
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
        let mut roles: Vec<(NodeId, Role)> =
            self.value(node).members().map(|member| (member.id, entry)).collect();
        self.mark_repeats(&mut roles);
        let mut kept = Vec::with_capacity(roles.len());
        for (member, role) in roles {
            if let Role::Repeat { equal, declared } = role {
                self.repeated_key(member, equal, declared, at);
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
