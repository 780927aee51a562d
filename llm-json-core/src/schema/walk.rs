//! How the types of a graph hold one another.

use super::graph::{Field, Form, ROOT, Rule, Ty, TyId, TypeGraph};
use std::collections::{BTreeMap, HashSet};

/// A type this far below the last definition gets its own, which bounds recursion in the writers.
const MAX_INLINE_DEPTH: usize = 24;

impl TypeGraph {
    /// The types that `id` holds directly, through the fields that pass `through`.
    fn held(&self, id: TyId, through: &dyn Fn(&Field) -> bool) -> Vec<TyId> {
        match &self[id].form {
            Form::List(list) if self[id].tuple().is_some() => list.prefix.clone(),
            Form::List(list) => list.prefix.iter().copied().chain([list.item]).collect(),
            Form::Object(object) => {
                let fields =
                    object.fields.iter().filter(|field| through(field)).map(|field| field.ty);
                fields.chain(object.entry_types()).chain(object.key).collect()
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
        let mut seen = HashSet::from([start]);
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
        for &id in &order {
            for held in self.held(id, through) {
                holders[held].push(id);
                unsettled[id] += 1;
            }
        }
        let mut finite: Vec<TyId> =
            order.iter().copied().filter(|&id| unsettled[id] == 0).collect();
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

    /// A unique name for each type that must be written once and referred to: those that are
    /// recursive, used twice or very deep.
    pub(crate) fn definitions(&self) -> BTreeMap<TyId, String> {
        let order = self.reachable();
        let mut uses = vec![0; self.types.len()];
        uses[ROOT] = 1;
        // A table spells out its columns, and does not refer to its items' type.
        let holders = order.iter().filter(|&&id| self.row_of(&self[id]).is_none());
        for held in holders.flat_map(|&id| self.held(id, &|_| true)) {
            uses[held] += 1;
        }

        let mut names = BTreeMap::new();
        let mut taken = HashSet::new();
        let mut depths = vec![0; self.types.len()];
        for id in order {
            let held = self.held(id, &|_| true);
            let compound = self[id].object().is_some()
                || held.iter().any(|&held| !self.held(held, &|_| true).is_empty());
            let is_deep = uses[id] > 0 && depths[id] >= MAX_INLINE_DEPTH;
            if !held.is_empty() && (uses[id] > 1 && compound || is_deep) {
                let given = self[id].name.as_deref().unwrap_or_default();
                let mut name = given.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "");
                if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
                    name.insert_str(0, "Type");
                }
                while taken.contains(&name) {
                    name = format!("{name}{}", names.len() + 1);
                }
                taken.insert(name.clone());
                names.insert(id, name);
                depths[id] = 0;
            }
            for held in held {
                depths[held] = depths[id] + 1;
            }
        }
        names
    }
}
