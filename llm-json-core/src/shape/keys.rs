//! What each key of an object is: a field, a map's entry, a repeat or a stranger.

use super::Fitter;
use super::findings::At;
use crate::basics::names::Match;
use crate::basics::number;
use crate::basics::text::excerpt;
use crate::outcome::{Code, Issue, RepairKind};
use crate::schema::{Field, Form, Object, Rest, TyId};
use crate::tree::{Cursor, Kind, Node, NodeId, Slice};
use std::collections::HashMap;

pub(crate) const EACH_KEY_ONCE: &str = "each key once";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Field(usize, Match),
    Undeclared(Rest),
    Repeat { equal: bool, declared: bool },
}

impl Role {
    /// What `key` is to `object`. `is_lacking` says whether a field must be there and is not.
    pub(crate) fn of(
        key: &str,
        object: &Object,
        may_repair: bool,
        is_lacking: impl FnOnce(&Field) -> bool,
    ) -> Self {
        let found = if object.fields.is_empty() { None } else { object.spellings.find(key) };
        match found {
            Some((index, how @ (Match::Exact | Match::Alias))) => Self::Field(index, how),
            // Beside a map, `Name` may be an entry. It is the field only if that must be there.
            Some((index, how)) if may_repair => match object.rest_for(key) {
                rest @ Rest::Keep(_)
                    if how == Match::Respelled && !is_lacking(&object.fields[index]) =>
                {
                    Self::Undeclared(rest)
                }
                _ => Self::Field(index, how),
            },
            _ => Self::Undeclared(object.rest_for(key)),
        }
    }
}

impl Fitter<'_> {
    /// The role of each member of `node`.
    pub(super) fn roles(
        &mut self,
        node: NodeId,
        object: &Object,
        at: &At<'_>,
    ) -> Vec<(NodeId, Role)> {
        let mut roles: Vec<(NodeId, Role)> = self
            .value(node)
            .members()
            .map(|member| (member.id, self.role(member, node, object)))
            .collect();
        if let Some(key_type) = object.key {
            let entries =
                roles.iter().filter(|(_, role)| matches!(role, Role::Undeclared(Rest::Keep(_))));
            entries.for_each(|&(member, _)| self.fit_key(member, key_type, at));
        }
        self.mark_repeats(&mut roles);
        roles
    }

    fn role(&self, member: Cursor<'_>, owner: NodeId, object: &Object) -> Role {
        Role::of(member.key(), object, self.may_repair(), |field| self.lacks(owner, field))
    }

    /// Whether a required field is not among the first keys, which bounds the search.
    fn lacks(&self, object: NodeId, field: &Field) -> bool {
        let mut members = self.value(object).members().take(64);
        field.required && !members.any(|member| member.key() == field.name)
    }

    pub(super) fn mark_repeats(&self, roles: &mut [(NodeId, Role)]) {
        if roles.len() < 2 {
            return;
        }
        let mut latest: HashMap<Result<usize, &str>, NodeId> = HashMap::with_capacity(roles.len());
        for (member, role) in roles {
            let value = self.value(*member);
            let identity =
                if let Role::Field(index, _) = *role { Ok(index) } else { Err(value.key()) };
            if let Some(previous) = latest.insert(identity, *member) {
                let declared = !matches!(role, Role::Undeclared(Rest::Keep(_)));
                *role = Role::Repeat { equal: self.value(previous) == value, declared };
            }
        }
    }

    /// Fits a map's key as a value of the key's type.
    fn fit_key(&mut self, member: NodeId, key_type: TyId, at: &At<'_>) {
        let (value, key) = (self.value(member), self.tree[member].key);
        let kind = match self.graph[key_type].form {
            Form::Integer | Form::Number => {
                number::classify(value.key()).map_or(Kind::String, Kind::number)
            }
            Form::Bool if value.key() == "true" => Kind::True,
            Form::Bool if value.key() == "false" => Kind::False,
            _ => Kind::String,
        };
        let node = self.tree.push(Node::new(kind, key, Slice::new(value.key_span())));
        self.fit(node, key_type, &at.key(key));
        if !self.in_trial && !self.tree[node].kind.is_container() {
            self.tree[member].key = self.tree[node].body;
        }
    }

    /// Gives a member its field's own name.
    pub(super) fn rename(&mut self, member: NodeId, field: &Field, how: Match, at: &At<'_>) {
        let span = self.value(member).key_span();
        match how {
            Match::Exact => return,
            Match::Alias => {}
            Match::Synonym => self.repair_to(RepairKind::KeyAlias, span, &field.name, at),
            Match::Respelled => self.repair_to(RepairKind::KeySpelling, span, &field.name, at),
        }
        if !self.in_trial {
            self.tree[member].key = self.tree.own(&field.name);
        }
    }

    pub(super) fn repeated_key(
        &mut self,
        member: NodeId,
        equal: bool,
        declared: bool,
        at: &At<'_>,
    ) {
        let (span, at) = (self.whole_member(member), &at.key(self.tree[member].key));
        if equal && self.may_repair() {
            return self.repair(RepairKind::DuplicateKey, span, at);
        }
        // No grammar can keep a map's keys apart, so for a map this is a rule and not its shape.
        let code = if declared { Code::DuplicateKey } else { Code::NotUnique };
        self.report(code, span, at, |this| {
            Issue::mismatch(
                code,
                EACH_KEY_ONCE,
                format!("{} again", excerpt(this.value(member).key())),
            )
        });
    }

    /// The span of a member from its key's opening quote to the end of its value.
    pub(super) fn whole_member(&self, member: NodeId) -> std::ops::Range<usize> {
        let value = self.value(member);
        let start = value.key_span().start.min(value.span().start);
        start - usize::from(self.reply[..start].ends_with('"'))..value.span().end
    }
}
