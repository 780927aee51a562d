//! The lists of an answer, with the places of their items' values.

use crate::base::names;
use crate::base::table::{HashMap, HashSet};
use crate::base::text::words;
use crate::read::answer::{Kind, Node, Path};
use crate::schema::{Form, TyId, TypeGraph};
use crate::source::structure::{Line, Role, Text};
use crate::source::{AllPlaces, Sought, Source, Span, find_all, leaves};
use std::ops::Range;

/// All the places of each value of an answer, by the value's address.
#[derive(Default)]
pub(crate) struct Places(HashMap<*const Node, AllPlaces>);

impl Places {
    pub(crate) fn add(&mut self, value: &Node, places: AllPlaces) {
        self.0.insert(value, places);
    }

    pub(super) fn sought_in(root: &Node, graph: &TypeGraph, sources: &[Source]) -> Self {
        let leaves = leaves(root, graph);
        let sought: Vec<Sought> = leaves.iter().map(|leaf| leaf.sought.clone()).collect();
        let mut places = Self::default();
        for (leaf, evidence) in std::iter::zip(&leaves, find_all(sources, &sought)) {
            places.add(leaf.node, (evidence, leaf.is_copied()));
        }
        places
    }
}

/// A string or a number.
pub(super) struct Value<'a> {
    pub(super) node: &'a Node,
    pub(super) places: &'a [Span],
    /// Whether a right answer takes it from the text, as it does not a choice or a summary.
    pub(super) is_copied: bool,
    /// Whether it has a place for each time that its family has it, as a heading's date has not.
    pub(super) has_own_place: bool,
}

pub(super) struct Item<'a> {
    /// Which of its family's lists it is in, and where.
    pub(super) list: usize,
    pub(super) index: usize,
    /// Those of its inner lists are not among them.
    pub(super) values: Vec<Value<'a>>,
}

/// The lists at one place of the schema, as the `lines` of all `orders` are.
pub(super) struct Family<'a> {
    pub(super) lists: Vec<Path>,
    pub(super) items: Vec<Item<'a>>,
    pub(super) item_type: TyId,
    /// The names of an item's fields.
    pub(super) fields: Vec<&'a str>,
    pub(super) complete: Option<bool>,
    /// Whether its lists are within items.
    pub(super) is_nested: bool,
    /// The fields that identify an item. It stands for all the records that agree in those.
    pub(super) keys: Vec<&'a str>,
    pub(super) is_set: bool,
}

/// An answer's families, outer ones first, and its values that are in no list.
#[derive(Default)]
pub(super) struct Answer<'a> {
    pub(super) families: Vec<Family<'a>>,
    loose: Vec<Value<'a>>,
}

impl<'a> Answer<'a> {
    pub(super) fn of(root: &'a Node, graph: &'a TypeGraph, places: &'a Places) -> Self {
        let mut walk = Walk {
            graph,
            places,
            answer: Self::default(),
            families: HashMap::default(),
            path: Path::new(),
            keys: Vec::new(),
        };
        let mut loose = Vec::new();
        walk.visit(root, &mut loose);
        let mut answer = Self { loose, ..walk.answer };
        for family in &mut answer.families {
            mark_own_places(&mut family.items);
        }
        answer
    }

    /// The offsets of the values that stand in only one place.
    pub(super) fn sole_places(&self, text: &Text<'_>) -> Vec<usize> {
        let mut offsets = Vec::new();
        let mut add = |values: &[Value<'_>]| {
            for value in values {
                // A count of 3 is found in some row by chance.
                if let [place] = value.places
                    && value.is_copied
                    && place.range.len() > 2
                {
                    offsets.push(text.offset(place));
                }
            }
        };
        for family in &self.families {
            for item in &family.items {
                add(&item.values);
            }
        }
        add(&self.loose);
        offsets
    }
}

impl Family<'_> {
    pub(super) fn path_of(&self, item: usize) -> Path {
        let Item { list, index, .. } = self.items[item];
        [&self.lists[list][..], &[index]].concat()
    }

    /// How many of an item's fields share a word with `line`.
    pub(super) fn fields_named_in(&self, line: &Line<'_>) -> usize {
        let mut named = HashSet::default();
        for word in words(line.visible) {
            for part in names::words(word) {
                named.insert(part);
            }
        }
        let mut count = 0;
        for field in &self.fields {
            count += usize::from(names::words(field).iter().any(|word| named.contains(word)));
        }
        count
    }

    /// Whether the line at `index` is a table's header. One that is written like the rows is one of them,
    /// unless it names a field.
    pub(super) fn is_header(&self, index: usize, text: &Text<'_>) -> bool {
        let line = &text.lines[index];
        let is_doubtful = || text.table_at(index).is_some_and(|table| table.has_doubtful_header);
        line.role == Role::Header && (!is_doubtful() || self.fields_named_in(line) > 0)
    }
}

fn mark_own_places(items: &mut [Item<'_>]) {
    // Equal values share one slice of places, so its address stands for them.
    let mut uses: HashMap<usize, usize> = HashMap::default();
    for item in &*items {
        for value in &item.values {
            *uses.entry(value.places.as_ptr().addr()).or_default() += 1;
        }
    }
    for item in items {
        for value in &mut item.values {
            value.has_own_place = value.places.len() >= uses[&value.places.as_ptr().addr()];
        }
    }
}

impl Value<'_> {
    /// Its places from `offset` on, and those before.
    pub(super) fn places_around(&self, offset: usize, text: &Text<'_>) -> (&[Span], &[Span]) {
        let split = self.places.partition_point(|place| text.offset(place) < offset);
        (&self.places[split..], &self.places[..split])
    }

    pub(super) fn place_in(&self, bytes: &Range<usize>, text: &Text<'_>) -> Option<&Span> {
        let (later, _) = self.places_around(bytes.start, text);
        later.first().filter(|place| text.offset(place) < bytes.end)
    }

    pub(super) fn is_in(&self, bytes: &Range<usize>, text: &Text<'_>) -> bool {
        self.place_in(bytes, text).is_some()
    }
}

impl Item<'_> {
    pub(super) fn values_in(&self, bytes: &Range<usize>, text: &Text<'_>) -> usize {
        self.values.iter().filter(|value| value.is_in(bytes, text)).count()
    }

    pub(super) fn is_wholly_in(&self, bytes: &Range<usize>, text: &Text<'_>) -> bool {
        self.values.iter().all(|value| !value.is_copied || value.is_in(bytes, text))
    }

    /// Whether `bytes` have most of the values that it should have copied, or half of them with a text.
    pub(super) fn is_mostly_in(&self, bytes: &Range<usize>, text: &Text<'_>) -> bool {
        let mut copied = 0;
        let mut has_text = false;
        for value in &self.values {
            copied += usize::from(value.is_copied);
            has_text = has_text || value.node.kind == Kind::Text && value.is_in(bytes, text);
        }
        2 * self.values_in(bytes, text) + usize::from(has_text) > copied
    }
}

struct Walk<'a> {
    graph: &'a TypeGraph,
    places: &'a Places,
    answer: Answer<'a>,
    families: HashMap<(Vec<Option<&'a str>>, TyId), usize>,
    path: Path,
    /// The way from the root, with `None` for each item.
    keys: Vec<Option<&'a str>>,
}

impl<'a> Walk<'a> {
    /// Adds to `values` those of `node` that are in no list.
    fn visit(&mut self, node: &'a Node, values: &mut Vec<Value<'a>>) {
        if let Some((evidence, is_copied)) = self.places.0.get(&std::ptr::from_ref(node)) {
            let (places, is_copied) = (evidence.spans(), *is_copied);
            values.push(Value { node, places, is_copied, has_own_place: false });
        }
        let family = self.family_of(node);
        for (index, child) in node.children.iter().enumerate() {
            self.path.push(index);
            self.keys.push((!child.is_item).then_some(&child.key));
            if let Some(family) = family {
                let list = self.answer.families[family].lists.len() - 1;
                let mut item = Item { list, index, values: Vec::new() };
                self.visit(child, &mut item.values);
                self.answer.families[family].items.push(item);
            } else {
                self.visit(child, values);
            }
            self.keys.pop();
            self.path.pop();
        }
    }

    /// Adds `node` to its family, if it is a list or a null in place of one.
    fn family_of(&mut self, node: &Node) -> Option<usize> {
        let graph = self.graph;
        let id = if node.is_null() { graph.present(node.slot?) } else { node.ty? };
        let Form::List(list) = &graph[id].form else { return None };
        if !list.prefix.is_empty() {
            return None;
        }
        let families = &mut self.answer.families;
        let index = *self.families.entry((self.keys.clone(), id)).or_insert(families.len());
        if index == families.len() {
            let (mut fields, mut keys) = (Vec::new(), Vec::new());
            if let Some(object) = graph[graph.present(list.item)].object() {
                for field in &object.fields {
                    fields.push(&*field.name);
                    if field.is_key {
                        keys.push(&*field.name);
                    }
                }
            }
            families.push(Family {
                lists: Vec::new(),
                items: Vec::new(),
                item_type: list.item,
                fields,
                complete: graph[id].complete,
                is_nested: self.keys.contains(&None),
                keys,
                is_set: node.kind == Kind::Set,
            });
        }
        families[index].lists.push(self.path.clone());
        Some(index)
    }
}
