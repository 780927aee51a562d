//! How the types of a graph hold one another.

use super::graph::{Field, Form, ROOT, Rule, Ty, TyId, TypeGraph};
use crate::base::table::HashSet;

/// A type this far below the last definition gets its own, which bounds recursion in the writers.
const MAX_INLINE_DEPTH: usize = 24;

impl TypeGraph {
    /// The types that `id` holds directly, through the fields that pass `through`.
    fn held(&self, id: TyId, through: &dyn Fn(&Field) -> bool) -> Vec<TyId> {
        match &self[id].form {
            Form::List(list) => {
                let mut held = list.prefix.clone();
                if self[id].tuple().is_none() {
                    held.push(list.item);
                }
                held
            }
            Form::Object(object) => {
                let mut held = Vec::new();
                for field in &object.fields {
                    if through(field) {
                        held.push(field.ty);
                    }
                }
                for entry in object.entry_types() {
                    held.push(entry);
                }
                if let Some(key) = object.key {
                    held.push(key);
                }
                held
            }
            Form::Optional { some, .. } => vec![*some],
            Form::Union(union) => union.branches.clone(),
            _ => Vec::new(),
        }
    }

    /// The types in use, each after one that holds it.
    pub(super) fn reachable(&self) -> Vec<TyId> {
        self.reachable_from(ROOT)
    }

    pub(super) fn reachable_from(&self, start: TyId) -> Vec<TyId> {
        let mut order = vec![start];
        let mut seen = HashSet::default();
        seen.insert(start);
        let mut next = 0;
        while let Some(&id) = order.get(next) {
            for held in self.held(id, &|_| true) {
                if seen.insert(held) {
                    order.push(held);
                }
            }
            next += 1;
        }
        order
    }

    /// Whether any type in use passes `test`.
    pub(crate) fn has_type(&self, test: impl Fn(&Ty) -> bool) -> bool {
        self.reachable().into_iter().any(|id| test(&self[id]))
    }

    /// Whether `id`, or a type in it, has a rule, check or skipped field that serde knows nothing of.
    pub(crate) fn has_rules_within(&self, id: TyId) -> bool {
        let is_own = |rule: &Rule| {
            rule.is_remote() || matches!(rule, Rule::Min(bound) | Rule::Max(bound) if bound.of_type)
        };
        let has_rules = |&id: &TyId| {
            !self[id].checks.is_empty()
                || !self[id].rules.iter().all(is_own)
                || self[id].object().is_some_and(|object| !object.skipped.is_empty())
        };
        self.reachable_from(id).iter().any(has_rules)
    }

    /// The types that lead to a cycle through the fields that pass `through`.
    pub(crate) fn unbounded(&self, through: &dyn Fn(&Field) -> bool) -> Vec<TyId> {
        let order = self.reachable();
        let mut holders = vec![Vec::new(); self.types.len()];
        let mut unsettled = vec![0; self.types.len()];
        let mut finite = Vec::new();
        for &id in &order {
            for held in self.held(id, through) {
                holders[held].push(id);
                unsettled[id] += 1;
            }
            if unsettled[id] == 0 {
                finite.push(id);
            }
        }
        while let Some(id) = finite.pop() {
            for &holder in &holders[id] {
                unsettled[holder] -= 1;
                if unsettled[holder] == 0 {
                    finite.push(holder);
                }
            }
        }
        order.into_iter().filter(|&id| unsettled[id] > 0).collect()
    }

    /// For each type, a unique name if it must be written once and referred to: if it is
    /// recursive, used twice or very deep.
    pub(crate) fn definitions(&self) -> Vec<Option<String>> {
        let order = self.reachable();
        let mut uses = vec![0; self.types.len()];
        uses[ROOT] = 1;
        for &id in &order {
            // A table spells out its columns, and does not refer to its items' type.
            if self.row_of(&self[id]).is_none() {
                for held in self.held(id, &|_| true) {
                    uses[held] += 1;
                }
            }
        }

        let mut names = vec![None; self.types.len()];
        let mut taken = HashSet::default();
        let mut depths = vec![0; self.types.len()];
        for id in order {
            let held = self.held(id, &|_| true);
            let compound = self[id].object().is_some()
                || held.iter().any(|&held| !self.held(held, &|_| true).is_empty());
            let is_deep = uses[id] > 0 && depths[id] >= MAX_INLINE_DEPTH;
            if !held.is_empty() && (uses[id] > 1 && compound || is_deep) {
                let mut name = identifier(self[id].name.as_deref().unwrap_or_default());
                while taken.contains(&name) {
                    name = format!("{name}{}", taken.len() + 1);
                }
                taken.insert(name.clone());
                names[id] = Some(name);
                depths[id] = 0;
            }
            for held in held {
                depths[held] = depths[id] + 1;
            }
        }
        names
    }
}

/// The ASCII letters, digits and underscores of `name`, after `Type` unless a letter comes first.
fn identifier(name: &str) -> String {
    let kept = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "");
    match kept.chars().next() {
        Some('a'..='z' | 'A'..='Z') => kept,
        _ => format!("Type{kept}"),
    }
}
