//! Recognises what a union stands for: an option, a set of choices, or a tagged enum.

use super::graph::{Choices, Form, Tag, Ty, TyId, TypeGraph, Types, Union};
use crate::base::names::{Match, Spellings, Vocabulary};
use crate::base::table::{HashMap, HashSet};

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
    graph.settle_nulls();
    graph.indexed()
}

/// What a model is told of a Rust field for which null is not the same as no key.
const NULL_DIFFERS_IN_WORDS: &str =
    "Leave this key out if the task does not mention it; null means that it is set to nothing.";

impl TypeGraph {
    /// Null can differ from an absent key only in a field that may be either.
    fn settle_nulls(&mut self) {
        let takes_null: Vec<bool> = self.types.iter().map(|ty| ty.takes.has(Types::NULL)).collect();
        for ty in &mut self.types {
            let Form::Object(object) = &mut ty.form else { continue };
            for field in &mut object.fields {
                field.null_differs &= !field.required && takes_null[field.ty];
                if field.null_differs && self.typed {
                    let own = field.notes.description.take().unwrap_or_default();
                    let words = format!("{own}\n{NULL_DIFFERS_IN_WORDS}");
                    field.notes.description = Some(words.trim_start().to_owned());
                }
            }
        }
    }

    /// Works out what depends on the root: which types are recursive, and which keys are in use.
    pub(super) fn indexed(mut self) -> Self {
        for id in self.unbounded(&|_| true) {
            self.types[id].unbounded = true;
        }
        self.keys = Vocabulary::default();
        self.has_sourced_type = false;
        self.has_table = false;
        for id in self.reachable() {
            let ty = &self.types[id];
            self.has_sourced_type |= ty.sourced == Some(true);
            self.has_table |= self.row_of(ty).is_some();
            self.keys.open |= matches!(ty.form, Form::Any);
            let Some(object) = ty.object() else { continue };
            self.keys.open |= object.is_map();
            for (spelling, index, _) in object.spellings.iter() {
                self.keys.insert(spelling, object.fields[index].verbatim);
            }
        }
        self
    }

    fn simplify(&mut self, id: TyId, done: &mut [bool]) {
        if done[id] {
            return;
        }
        done[id] = true;
        if let Form::Union(union) = &self[id].form {
            let union = Union::clone(union);
            for &branch in &union.branches {
                self.simplify(branch, done);
            }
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
            Form::Union(union) => {
                let mut takes = Types::default();
                for &branch in &union.branches {
                    takes = takes.or(self[branch].takes);
                }
                takes
            }
        };
    }

    fn collapse(&mut self, id: TyId, mut union: Union) {
        // Serde's choice is an index into the branches as declared.
        if union.select.is_some() {
            return;
        }
        // Repeats are dropped, or thirty levels of `anyOf: [A, A]` would be a billion branches. A `oneOf`
        // keeps them, since they make a match ambiguous. A repeated union in one can never be the only
        // match, so all its copies are dropped.
        let mut uses: HashMap<TyId, usize> = HashMap::default();
        for &branch in &union.branches {
            *uses.entry(branch).or_default() += 1;
        }
        let mut seen = HashSet::default();
        for branch in std::mem::take(&mut union.branches) {
            let is_first = seen.insert(branch);
            let is_kept = match self[branch].form {
                Form::Never => false,
                Form::Union(_) if union.exclusive => uses[&branch] == 1,
                _ => union.exclusive || is_first,
            };
            if is_kept {
                union.branches.push(branch);
            }
        }
        let is_option = |some: TyId, none: TyId| {
            matches!(self[none].form, Form::Null)
                && !(union.exclusive && self[some].takes.has(Types::NULL))
        };
        self.types[id].form = match union.branches[..] {
            [] => Form::Never,
            [only] => {
                let Ty { form, rules, checks, sourced, complete, .. } = self[only].clone();
                self.types[id].complete = complete;
                self.types[id].sourced = sourced;
                self.types[id].rules = rules;
                self.types[id].checks = checks;
                form
            }
            [some, none] if is_option(some, none) => Form::Optional { some, none },
            [none, some] if is_option(some, none) => Form::Optional { some, none },
            _ => match self.merged(&union.branches) {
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
    fn merged(&self, types: &[TyId]) -> Option<(Choices, Vec<usize>)> {
        let mut merged = Choices::default();
        let mut owners = Vec::new();
        for (owner, &id) in types.iter().enumerate() {
            let choices = self[id].choices()?;
            let offset = merged.values.len();
            for (value, description) in choices.values.iter().zip(&choices.descriptions) {
                if matches!(merged.spellings.find(value), Some((_, Match::Exact))) {
                    return None;
                }
                let mut description = description.clone();
                if description.is_none() && choices.values.len() == 1 {
                    description.clone_from(&self[id].notes.description);
                }
                merged.push(value, description);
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
        if !union.branches.iter().all(|&branch| self[branch].object().is_some()) {
            return None;
        }
        let first = self[*union.branches.first()?].object()?;
        for (index, field) in first.fields.iter().enumerate() {
            if self[field.ty].choices().is_none() {
                continue;
            }
            let Some(types) = self.required_in_each(union, &field.name) else { continue };
            let Some((values, branches)) = self.merged(&types) else { continue };
            let catch_all = types.iter().position(|&ty| {
                self[ty].choices().is_some_and(|choices| choices.catch_all_but.is_some())
            });
            let mut key_spellings = Spellings::default();
            for (spelling, spelled, how) in first.spellings.iter() {
                if spelled == index {
                    key_spellings.insert(spelling, 0, how);
                }
            }
            return Some(Tag {
                key: field.name.clone(),
                key_spellings,
                values,
                branches,
                catch_all,
            });
        }
        None
    }

    /// The type of `key` in each branch, if all require it.
    fn required_in_each(&self, union: &Union, key: &str) -> Option<Vec<TyId>> {
        let mut types = Vec::new();
        for &branch in &union.branches {
            let fields = self[branch].fields();
            types.push(fields.iter().find(|field| field.name == key && field.required)?.ty);
        }
        Some(types)
    }
}
