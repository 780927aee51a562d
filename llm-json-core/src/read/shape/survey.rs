//! The fields that an answer has, at every level, and those that it leaves vacant.

use super::nesting::member_type;
use crate::base::tree::{Cursor, Kind};
use crate::schema::{Field, Form, Object, ROOT, TyId, TypeGraph};
use std::collections::BTreeMap;

/// A survey looks at no more fields than this, since their number times the objects' has no bound.
const MAX_LOOKS: usize = 5_000_000;

/// The least that any object of the answer has for a field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Filling {
    Absent,
    /// Null or empty, or inside something that is.
    Blank,
    Given,
}

pub(super) fn is_blank(value: Cursor<'_>) -> bool {
    value.kind() == Kind::Null
        || value.children().len() == 0 && value.text().trim().is_empty()
        || value.kind() == Kind::Array && value.only_child().is_some_and(is_blank)
}

/// Each field of a fitted answer, unless there are too many to look at.
pub(super) fn survey<'g>(
    graph: &'g TypeGraph,
    answer: Cursor<'_>,
) -> Option<Vec<(&'g Field, Filling)>> {
    let mut survey = Survey {
        graph,
        fields: BTreeMap::new(),
        vacated: vec![false; graph.types.len()],
        looks_left: MAX_LOOKS,
    };
    survey.visit(answer, &[ROOT])?;
    Some(survey.fields.into_values().collect())
}

pub(crate) fn has_absent_field(graph: &TypeGraph, answer: Cursor<'_>) -> bool {
    survey(graph, answer).is_none_or(|fields| fields.iter().any(|field| field.1 == Filling::Absent))
}

/// The fields that some object of `answer` lacks, or has no value for.
pub(crate) fn vacant_fields<'g>(graph: &'g TypeGraph, answer: Cursor<'_>) -> Vec<&'g Field> {
    let mut vacant = Vec::new();
    for &(field, filling) in &survey(graph, answer).unwrap_or_default() {
        if filling != Filling::Given {
            vacant.push(field);
        }
    }
    vacant
}

struct Survey<'g> {
    graph: &'g TypeGraph,
    /// By the object's type and the field's index.
    fields: BTreeMap<(TyId, usize), (&'g Field, Filling)>,
    vacated: Vec<bool>,
    looks_left: usize,
}

impl<'g> Survey<'g> {
    fn branches(&self, types: &[TyId]) -> Vec<TyId> {
        let mut pending = types.to_vec();
        let mut branches = Vec::new();
        while let Some(id) = pending.pop() {
            match &self.graph[self.graph.present(id)].form {
                Form::Union(union) => pending.extend(&union.branches),
                _ => branches.push(self.graph.present(id)),
            }
        }
        branches.sort_unstable();
        branches.dedup();
        branches
    }

    /// `value` is of one of `types`.
    fn visit(&mut self, value: Cursor<'_>, types: &[TyId]) -> Option<()> {
        let graph = self.graph;
        if value.kind() != Kind::Object && is_blank(value) {
            self.vacate(types);
        }
        if !value.kind().is_container() {
            return Some(());
        }
        let mut types = self.branches(types);
        if types.len() > 1 {
            types.retain(|&id| graph[id].object().is_none_or(|object| self.may_be(value, object)));
        }
        for &id in &types {
            let Some(object) = graph[id].object() else { continue };
            self.looks_left = self.looks_left.checked_sub(object.fields.len())?;
            let mut fillings = vec![Filling::Absent; object.fields.len()];
            for member in value.members() {
                if let Some((index, _)) = object.spellings.find(member.key()) {
                    fillings[index] =
                        if is_blank(member) { Filling::Blank } else { Filling::Given };
                }
            }
            for (index, (field, filling)) in object.fields.iter().zip(fillings).enumerate() {
                let is_news = self.note((id, index), field, filling);
                if is_news && filling == Filling::Absent {
                    self.vacate(&[field.ty]);
                }
            }
        }
        for (index, child) in value.children().enumerate() {
            let inner = |&id: &TyId| match &graph[id].form {
                Form::List(list) => Some(list.item_at(index)),
                Form::Object(object) => member_type(object, child.key()),
                _ => None,
            };
            self.visit(child, &types.iter().filter_map(inner).collect::<Vec<_>>())?;
        }
        Some(())
    }

    /// Whether `value` has the keys, and any tag, of this branch of a union.
    fn may_be(&self, value: Cursor<'_>, object: &Object) -> bool {
        object.fields.iter().filter(|field| field.required).all(|field| {
            let choices = self.graph[field.ty].choices();
            value.get(&field.name).is_some_and(|member| {
                choices.is_none_or(|choices| choices.find(member.text()).is_some())
            })
        })
    }

    /// Gives whether that is news.
    fn note(&mut self, place: (TyId, usize), field: &'g Field, filling: Filling) -> bool {
        let is_news = self.fields.get(&place).is_none_or(|known| filling < known.1);
        if is_news {
            self.fields.insert(place, (field, filling));
        }
        is_news
    }

    /// With no `address`, there is no `address.city` either.
    fn vacate(&mut self, types: &[TyId]) {
        let mut pending = self.branches(types);
        while let Some(id) = pending.pop() {
            if self.vacated[id] {
                continue;
            }
            self.vacated[id] = true;
            match &self.graph[id].form {
                Form::List(list) => pending.extend(self.branches(&[list.item])),
                Form::Object(object) => {
                    for (index, field) in object.fields.iter().enumerate() {
                        self.note((id, index), field, Filling::Blank);
                        pending.extend(self.branches(&[field.ty]));
                    }
                }
                _ => {}
            }
        }
    }
}
