//! Recognises what a union stands for: an option, a set of choices, or a tagged enum.

use super::graph::{Choices, Form, Tag, Ty, TyId, TypeGraph, Types, Union};
use crate::base::names::{Match, Spellings, Vocabulary};
use std::collections::HashMap;

pub(super) fn finish(types: Vec<Ty>, typed: bool) -> TypeGraph {
    let mut graph = TypeGraph { types, typed, ..TypeGraph::default() };
    let mut done = vec![false; graph.types.len()];
    for id in 0..done.len() {
        graph.simplify(id, &mut done);
    }
    for id in 0..done.len() {
        let tag = if let Form::Union(union) = &graph[id].form { graph.tag(union) } else { None };
        if let Form::Union(union) = &mut graph.types[id].form {
            union.tag = tag;
        }
    }
    graph.indexed()
}

impl TypeGraph {
    /// Works out what depends on the root: which types are recursive, and which keys are in use.
    pub(super) fn indexed(mut self) -> Self {
        for id in self.unbounded(|_| true) {
            self.types[id].unbounded = true;
        }
        (self.keys, self.has_sourced_type) = (Vocabulary::default(), false);
        for id in self.reachable() {
            let ty = &self.types[id];
            self.has_sourced_type |= ty.sourced == Some(true);
            self.keys.open |=
                matches!(ty.form, Form::Any) || ty.object().is_some_and(|object| object.is_map());
            let Some(object) = ty.object() else { continue };
            for (spelling, index, _) in object.spellings.iter() {
                self.keys.insert(spelling, object.fields[index].verbatim);
            }
        }
        self
    }
    fn simplify(&mut self, id: TyId, done: &mut [bool]) {
        if std::mem::replace(&mut done[id], true) {
            return;
        }
        if let Form::Union(union) = &self[id].form {
            let union = Union::clone(union);
            union.branches.iter().for_each(|&branch| self.simplify(branch, done));
            self.collapse(id, union);
        }
        self.types[id].takes = match &self[id].form {
            Form::Any => Types::ALL,
            Form::Never => Types::default(),
            Form::Null => Types::NULL,
            Form::Bool => Types::BOOL,
            Form::Integer => Types::INTEGER,
            Form::Number | Form::Decimal => Types::NUMBER,
            Form::String | Form::Choice(_) => Types::STRING,
            Form::List(_) => Types::ARRAY,
            Form::Object(_) => Types::OBJECT,
            Form::Optional { some, .. } => self[*some].takes.or(Types::NULL),
            Form::Union(union) => union
                .branches
                .iter()
                .map(|&branch| self[branch].takes)
                .fold(Types::default(), Types::or),
        };
    }

    fn collapse(&mut self, id: TyId, mut union: Union) {
        // Serde's choice is an index into the branches as declared.
        if union.select.is_some() {
            return;
        }
        // Thirty levels of `anyOf: [A, A]` would otherwise be a billion branches. A `oneOf` keeps its
        // twins, which make a match ambiguous, unless they are unions: those can then only go.
        let mut uses: HashMap<TyId, usize> = HashMap::new();
        union.branches.iter().for_each(|&branch| *uses.entry(branch).or_default() += 1);
        union.branches.retain(|branch| match self[*branch].form {
            Form::Never => false,
            Form::Union(_) if union.exclusive => uses[branch] == 1,
            _ => union.exclusive || uses.remove(branch).is_some(),
        });
        let is_option = |some: TyId, none: TyId| {
            matches!(self[none].form, Form::Null)
                && !(union.exclusive && self[some].takes.has(Types::NULL))
        };
        self.types[id].form = match union.branches[..] {
            [] => Form::Never,
            [only] => {
                let Ty { form, rules, checks, sourced, .. } = self[only].clone();
                self.types[id].sourced = sourced;
                (self.types[id].rules, self.types[id].checks) = (rules, checks);
                form
            }
            [some, none] if is_option(some, none) => Form::Optional { some, none },
            [none, some] if is_option(some, none) => Form::Optional { some, none },
            _ => match self.merged(union.branches.iter().copied()) {
                Some((choices, _))
                    if union.branches.iter().all(|&branch| self.is_plain(branch)) =>
                {
                    Form::Choice(Box::new(choices))
                }
                _ => Form::Union(Box::new(union)),
            },
        };
    }

    fn is_plain(&self, id: TyId) -> bool {
        let ty = &self[id];
        ty.rules.is_empty()
            && ty.checks.is_empty()
            && ty.choices().is_some_and(|choices| choices.catch_all_but.is_none())
    }

    /// The choices of `types` as one set, and the position of each one's type, if all are choices
    /// and none share a value.
    fn merged(&self, types: impl Iterator<Item = TyId>) -> Option<(Choices, Vec<usize>)> {
        let (mut merged, mut owners) = (Choices::default(), Vec::new());
        for (owner, id) in types.enumerate() {
            let (choices, offset) = (self[id].choices()?, merged.values.len());
            for (value, description) in choices.values.iter().zip(&choices.descriptions) {
                if matches!(merged.spellings.find(value), Some((_, Match::Exact))) {
                    return None;
                }
                let of_branch =
                    self[id].notes.description.clone().filter(|_| choices.values.len() == 1);
                merged.push(value, description.clone().or(of_branch));
                owners.push(owner);
            }
            for (spelling, index, how) in choices.spellings.iter() {
                merged.spellings.insert(spelling, offset + index, how);
            }
        }
        Some((merged, owners))
    }

    /// The key that every branch requires and gives its own values.
    fn tag(&self, union: &Union) -> Option<Tag> {
        let objects: Vec<_> =
            union.branches.iter().map(|&branch| self[branch].object()).collect::<Option<_>>()?;
        let could_tag = objects
            .first()?
            .fields
            .iter()
            .enumerate()
            .filter(|(_, field)| self[field.ty].choices().is_some());
        could_tag.into_iter().find_map(|(index, field)| {
            let types: Vec<TyId> = (objects.iter())
                .map(|object| {
                    object
                        .fields
                        .iter()
                        .find(|other| other.name == field.name && other.required)
                        .map(|other| other.ty)
                })
                .collect::<Option<_>>()?;
            let (values, branches) = self.merged(types.iter().copied())?;
            let catch_all = types.iter().position(|&ty| {
                self[ty].choices().is_some_and(|choices| choices.catch_all_but.is_some())
            });
            let mut key_spellings = Spellings::default();
            for (spelling, _, how) in objects[0].spellings.iter().filter(|entry| entry.1 == index) {
                key_spellings.insert(spelling, 0, how);
            }
            Some(Tag { key: field.name.clone(), key_spellings, values, branches, catch_all })
        })
    }
}
