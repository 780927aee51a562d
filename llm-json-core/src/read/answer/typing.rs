//! Gives each value of an answer its type.

use super::node::{Kind, Node};
use crate::base::number;
use crate::base::tree;
use crate::read::shape;
use crate::schema::{Form, Object, Rest, Rule, TyId, TypeGraph, Union};

impl Node {
    /// Whether its place in the answer takes null.
    pub(crate) fn may_be_null(&self, graph: &TypeGraph) -> bool {
        self.slot.is_some_and(|slot| graph[slot].takes(tree::Kind::Null))
    }

    /// This value as one of the type `slot`.
    pub(crate) fn typed(mut self, graph: &TypeGraph, slot: TyId) -> Self {
        self.assign(graph, Some(slot));
        self
    }

    fn assign(&mut self, graph: &TypeGraph, slot: Option<TyId>) {
        self.slot = slot;
        self.ty = slot.and_then(|slot| self.branch(graph, slot));
        let ty = self.ty.map(|id| &graph[id]);
        let form = ty.map(|ty| &ty.form);
        self.kind = match (form, self.kind) {
            (Some(Form::Decimal), _) if number::classify(&self.text).is_some() => Kind::Decimal,
            (_, Kind::List | Kind::Set) => {
                let is_unique = |rule: &Rule| matches!(rule, Rule::Unique);
                if ty.is_some_and(|ty| ty.rules.iter().any(is_unique)) {
                    Kind::Set
                } else {
                    Kind::List
                }
            }
            (_, kind) => kind,
        };
        let has_one_length = ty.is_some_and(|ty| ty.max_len() == Some(ty.min_len()));
        self.is_tuple = self.kind == Kind::List
            && matches!(form, Some(Form::List(list)) if has_one_length || !list.prefix.is_empty());
        for (index, child) in self.children.iter_mut().enumerate() {
            let slot = match form {
                Some(Form::List(list)) => Some(list.item_at(index)),
                Some(Form::Object(object)) => {
                    let field = field_type(object, &child.key);
                    child.is_item = field.is_none();
                    child.is_stated_null = child.is_null()
                        && object.field(&child.key).is_some_and(|field| field.null_differs);
                    field.or_else(|| entry_type(object, &child.key))
                }
                _ => self.ty,
            };
            child.assign(graph, slot);
        }
    }

    /// The type, of those that `id` stands for, that this value is one of.
    fn branch(&self, graph: &TypeGraph, id: TyId) -> Option<TyId> {
        let is_text = matches!(self.kind, Kind::Text | Kind::Decimal);
        match &graph[id].form {
            Form::Optional { none, .. } if self.is_null() => Some(*none),
            Form::Optional { some, .. } => self.branch(graph, *some),
            Form::Union(union) => self.branch_of(graph, union),
            Form::Decimal if is_text => Some(id),
            Form::Integer if self.kind == Kind::Number => Some(id),
            _ => graph[id].takes(self.json_kind()).then_some(id),
        }
    }

    fn branch_of(&self, graph: &TypeGraph, union: &Union) -> Option<TyId> {
        if let Some(tag) = &union.tag {
            let named = tag.branch_named(&self.member(&tag.key)?.text)?;
            return self.branch(graph, union.branches[named]);
        }
        let mut branches = Vec::new();
        let mut least = usize::MAX;
        for &branch in &union.branches {
            let Some(id) = self.branch(graph, branch) else { continue };
            let misfit = graph[id].object().map_or(0, |object| self.misfit(object));
            if misfit < least {
                least = misfit;
                branches.clear();
            }
            if misfit == least {
                branches.push(id);
            }
        }
        if branches.len() < 2 {
            return branches.pop();
        }
        // Keys do not settle it, so rules must, or else serde does.
        let laid_out = self.laid_out();
        let value = laid_out.value();
        if let Some(select) = union.select
            && let Some(index) = select(value)
            && let Some(id) = self.branch(graph, union.branches[index])
        {
            return Some(id);
        }
        for &id in &branches {
            if shape::fits_as_is(graph, id, value) {
                return Some(id);
            }
        }
        Some(branches[0])
    }

    /// How many keys it has that `object` has not, or lacks that `object` needs.
    fn misfit(&self, object: &Object) -> usize {
        let mut count = 0;
        for member in &self.children {
            count +=
                usize::from(object.type_of(&member.key).is_none() && !object.skips(&member.key));
        }
        for field in &object.fields {
            count += usize::from(field.required && self.member(&field.name).is_none());
        }
        count
    }

    pub(super) fn json_kind(&self) -> tree::Kind {
        match self.kind {
            Kind::Null => tree::Kind::Null,
            Kind::Bool if &*self.text == "true" => tree::Kind::True,
            Kind::Bool => tree::Kind::False,
            Kind::Number => tree::Kind::number(number::classify(&self.text) == Some(true)),
            Kind::Text | Kind::Decimal => tree::Kind::String,
            Kind::List | Kind::Set => tree::Kind::Array,
            Kind::Object => tree::Kind::Object,
        }
    }
}

fn field_type(object: &Object, key: &str) -> Option<TyId> {
    object.field(key).map(|field| field.ty)
}

fn entry_type(object: &Object, key: &str) -> Option<TyId> {
    if let Rest::Keep(entry) = object.rest_for(key) { Some(entry) } else { None }
}

impl Object {
    /// The type of the value under `key`, be that a field or an entry.
    pub(crate) fn type_of(&self, key: &str) -> Option<TyId> {
        field_type(self, key).or_else(|| entry_type(self, key))
    }
}
