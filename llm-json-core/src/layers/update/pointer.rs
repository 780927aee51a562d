//! JSON Pointers into the stored value, as it was shown.

use super::stored::{Key, Stored, stored_position};
use crate::base::outcome::{Code, Issue};
use crate::base::path::pointer_steps;
use crate::base::text::{excerpt, quoted};
use crate::read::answer::{Kind, Node, Path};
use crate::schema::{Form, TyId, TypeGraph, alternatives};

/// A place in the stored value.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Target {
    pub(super) path: Path,
    pub(super) spot: Spot,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) enum Spot {
    /// The value at the path.
    #[default]
    Value,
    /// A key that the object there lacks.
    Key(String),
    /// The gap before this item of the list there, or after its last.
    Before(usize),
}

impl Target {
    /// The type of a value in this place, if the schema gives it one.
    pub(super) fn slot(&self, stored: &Stored, graph: &TypeGraph) -> Option<TyId> {
        let node = stored.root.at(&self.path);
        match (&self.spot, node.ty.map(|ty| &graph[ty].form)) {
            (Spot::Value, _) => node.slot,
            (Spot::Before(index), Some(Form::List(list))) => Some(list.item_at(*index)),
            (Spot::Key(key), Some(Form::Object(object))) => object.type_of(key),
            _ => node.ty,
        }
    }
}

impl Stored {
    /// The place that `pointer` names. Only an `add` of a `value` may make a new item.
    pub(super) fn resolve(
        &self,
        pointer: &str,
        verb: &str,
        value: Option<&Node>,
        graph: &TypeGraph,
    ) -> Result<Target, Issue> {
        let mut steps = pointer_steps(pointer).peekable();
        let mut node = &self.root;
        let mut path = Path::new();
        while let Some(name) = steps.next() {
            // A field that is left out is as good as null, and so it can be replaced.
            let object = node.ty.and_then(|ty| graph[ty].object());
            let is_field = object.is_some_and(|object| object.field(&name).is_some());
            let may_be_new = verb == "add" || verb == "replace" && is_field;
            if let Some(value) = value
                && may_be_new
                && steps.peek().is_none()
                && let Some(spot) = self.vacancy(node, &name, value, graph)
            {
                let target = Target { path: path.clone(), spot };
                if target.slot(self, graph).is_some() {
                    return Ok(target);
                }
            }
            let position = self.child(node, &name, graph).map_err(|hint| {
                let expected = "a path that the current value has";
                let issue = Issue::mismatch(Code::UnknownKey, expected, excerpt(pointer));
                issue.hint(Some(hint)).with_path(self.root.spell(&path))
            })?;
            path.push(position);
            node = &node.children[position];
        }
        Ok(Target { path, spot: Spot::Value })
    }

    /// Where in `holder` a new `value` goes under `name`, unless it would take another's place.
    fn vacancy(&self, holder: &Node, name: &str, value: &Node, graph: &TypeGraph) -> Option<Spot> {
        let named = self.position(holder, name);
        if holder.kind == Kind::Object {
            return if named.is_none() { Some(Spot::Key(name.to_owned())) } else { None };
        }
        if !holder.is_list() {
            return None;
        }
        let item = match &graph[holder.ty?].form {
            Form::List(list) => value.clone().typed(graph, list.item),
            _ => Node::default(),
        };
        let is_own_key = Key::of(&item, graph)
            .is_some_and(|key| key.full == name || key.short.as_deref() == Some(name));
        let last = is_own_key.then_some(holder.children.len());
        gap(holder, name).or(named).or(last).map(Spot::Before)
    }

    /// The position of the child that `name` stands for, or else what the model should know.
    fn child(&self, holder: &Node, name: &str, graph: &TypeGraph) -> Result<usize, String> {
        let len = holder.children.len();
        let index = index(name).filter(|&index| holder.is_list() && index < len);
        match (index, self.position(holder, name)) {
            (Some(index), Some(named)) if index != named => {
                let by_index = self.step(holder, index, graph);
                let by_key = self.step(holder, named, graph);
                Err(format!("{name} is both an index and a key, so write {by_index} or {by_key}"))
            }
            (Some(position), _) | (_, Some(position)) => Ok(position),
            _ if holder.is_list() => {
                Err("name an item as it is shown, or add one at the list's path and \"/-\"".into())
            }
            _ if holder.kind == Kind::Object => Err(hint_for_key(holder, name, graph)),
            _ => Err(format!("it leads into {}, so replace that as a whole", holder.shown())),
        }
    }

    /// What a pointer calls the child of `holder` at `position`.
    pub(super) fn step(&self, holder: &Node, position: usize, graph: &TypeGraph) -> String {
        let child = &holder.children[position];
        let name = match Key::of(child, graph) {
            _ if holder.kind == Kind::Object => child.key.to_string(),
            _ if !self.is_keyed(holder) => position.to_string(),
            Some(Key { short: Some(short), .. }) if short.contains(char::is_alphabetic) => short,
            Some(Key { full, .. }) => full,
            None => position.to_string(),
        };
        name.replace('~', "~0").replace('/', "~1")
    }

    /// A `path` in the updated value, with as much of it as was stored written as it was shown.
    pub(super) fn as_shown(&self, result: &Node, path: &str, graph: &TypeGraph) -> String {
        let (steps, missing) = result.locate(path);
        let mut pointer = String::new();
        let mut old = &self.root;
        let mut new = result;
        for (depth, &step) in steps.iter().enumerate() {
            let Some(position) = stored_position(old, &new.children[step]) else {
                let within = new.children[step].spell(&steps[depth + 1..]);
                let name = if new.is_list() { "-" } else { &new.children[step].key };
                return format!("{pointer}/{name} {within}{missing}").trim_end().to_owned();
            };
            pointer = format!("{pointer}/{}", self.step(old, position, graph));
            old = &old.children[position];
            new = &new.children[step];
        }
        match missing.trim_start_matches('.') {
            "" => pointer,
            key => format!("{pointer}/{key}"),
        }
    }
}

/// `name` as an index, which has no sign and no leading zero.
fn index(name: &str) -> Option<usize> {
    name.parse().ok().filter(|index: &usize| index.to_string() == name)
}

fn gap(list: &Node, name: &str) -> Option<usize> {
    let len = list.children.len();
    if name == "-" { Some(len) } else { index(name).filter(|&index| index <= len) }
}

fn hint_for_key(holder: &Node, key: &str, graph: &TypeGraph) -> String {
    match holder.ty.and_then(|ty| graph[ty].object()) {
        Some(object) if object.field(key).is_none() && !object.is_map() => {
            let keys = graph.possible_fields(object).map(|field| quoted(&field.name));
            format!("a key there is {}", alternatives(keys))
        }
        _ => format!("{} is not there yet, and only \"add\" gives it a whole value", excerpt(key)),
    }
}
