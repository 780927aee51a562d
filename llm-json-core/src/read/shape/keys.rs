//! What each key of an object is: a field, a map's entry, a repeat or an unknown key.

use super::Fitter;
use super::checks::refusal_of_key;
use super::findings::At;
use crate::base::names::Match;
use crate::base::number;
use crate::base::outcome::{Cause, Code, Issue, RepairKind};
use crate::base::text::excerpt;
use crate::base::tree::{Cursor, Kind, Node, NodeId, Slice};
use crate::schema::hooks::Twins;
use crate::schema::{Field, Form, Object, Rest, TyId};
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Field(usize, Match),
    Undeclared(Rest),
    Repeat(Repeat),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Repeat {
    first: NodeId,
    equal: bool,
    declared: bool,
}

impl Role {
    /// What `key` is to `object`. `is_lacking` says whether a field must be there and is not.
    pub(crate) fn of(
        key: &str,
        object: &Object,
        may_repair: bool,
        is_lacking: impl FnOnce(&Field) -> bool,
    ) -> Self {
        let is_no_field = object.fields.is_empty() || object.skips(key);
        let found = if is_no_field { None } else { object.spellings.find(key) };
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
        let members = self.value(node).members();
        let mut roles = Vec::with_capacity(members.len());
        for member in members {
            roles.push((member.id, self.role(member, node, object)));
        }
        let mut sound = Vec::new();
        for (member, role) in &mut roles {
            let member = *member;
            if matches!(role, Role::Undeclared(Rest::Keep(_))) {
                let faults = self.tally.faults();
                if let Some(key_type) = object.key {
                    self.fit_key(member, key_type, at);
                }
                // Fitting may have respelled the key.
                if object.skips(self.value(member).key()) {
                    *role = Role::Undeclared(Rest::Drop);
                } else if object.twins.is_some() && self.tally.faults() == faults {
                    sound.push(member);
                }
            }
        }
        let firsts = match object.twins {
            Some(twins) if !self.in_trial && self.settings.runs_checks => {
                self.read_keys(&sound, twins, at)
            }
            _ => HashMap::new(),
        };
        self.mark_repeats(&mut roles, &firsts);
        roles
    }

    /// Reports each key that its type refuses. Gives the first spelling of each that is a later one.
    fn read_keys(
        &mut self,
        entries: &[NodeId],
        twins: Twins,
        at: &At<'_>,
    ) -> HashMap<NodeId, NodeId> {
        let places = twins(&entries.iter().map(|&entry| self.value(entry)).collect::<Vec<_>>());
        let mut firsts = HashMap::new();
        for (&entry, place) in std::iter::zip(entries, places) {
            match place {
                Ok(place) if entries[place] == entry => {}
                Ok(place) => {
                    firsts.insert(entry, entries[place]);
                }
                Err(error) => {
                    let span = self.value(entry).key_span();
                    let at = &at.key(self.tree[entry].key);
                    self.report(Code::InvalidValue, span, at, &|this| {
                        refusal_of_key(&error, this.value(entry).key())
                    });
                }
            }
        }
        firsts
    }

    fn role(&self, member: Cursor<'_>, owner: NodeId, object: &Object) -> Role {
        Role::of(member.key(), object, self.may_repair(), |field| self.lacks(owner, field))
    }

    /// Whether a required field is not among the first keys, which bounds the search.
    fn lacks(&self, object: NodeId, field: &Field) -> bool {
        field.required && self.value(object).get_among_first(&field.name).is_none()
    }

    /// `firsts` leads from a key such as `1.00` to the `1.0` that its type takes it for.
    pub(super) fn mark_repeats(
        &self,
        roles: &mut [(NodeId, Role)],
        firsts: &HashMap<NodeId, NodeId>,
    ) {
        if roles.len() < 2 {
            return;
        }
        let mut seen: HashMap<Result<usize, &str>, NodeId> = HashMap::with_capacity(roles.len());
        for (member, role) in roles {
            let identity = match *role {
                Role::Field(index, _) => Ok(index),
                _ => Err(self.value(*firsts.get(member).unwrap_or(member)).key()),
            };
            let first = *seen.entry(identity).or_insert(*member);
            if first != *member {
                let declared = !matches!(role, Role::Undeclared(Rest::Keep(_)));
                let equal = self.value(first) == self.value(*member);
                *role = Role::Repeat(Repeat { first, equal, declared });
            }
        }
    }

    /// Fits a map's key as a value of the key's type.
    fn fit_key(&mut self, member: NodeId, key_type: TyId, at: &At<'_>) {
        let value = self.value(member);
        let key = self.tree[member].key;
        let kind = match self.graph[key_type].form {
            Form::Integer | Form::Number | Form::Decimal => {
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
        Repeat { first, equal, declared }: Repeat,
        at: &At<'_>,
    ) {
        // Only the first stays in the tree, so that is the one that a path can name.
        let span = self.whole_member(member);
        let at = &at.key(self.tree[first].key);
        if equal && self.may_repair() {
            return self.repair(RepairKind::DuplicateKey, span, at);
        }
        // No grammar can keep a map's keys apart, so for a map this is a rule and not its shape.
        let code = if declared { Code::DuplicateKey } else { Code::NotUnique };
        self.report(code, span, at, &|this| {
            let first = this.value(first).key();
            let key = this.value(member).key();
            let spelling =
                if key == first { String::new() } else { format!(", as {}", excerpt(key)) };
            let found = format!("{} again{spelling}", excerpt(first));
            Issue::mismatch(code, "each key once", found).caused_by(Cause::RepeatedKey)
        });
    }

    /// The span of a member from its key's opening quote to the end of its value.
    pub(super) fn whole_member(&self, member: NodeId) -> std::ops::Range<usize> {
        let value = self.value(member);
        let start = value.key_span().start.min(value.span().start);
        start - usize::from(self.reply[..start].ends_with('"'))..value.span().end
    }
}
