//! The way to a value inside an answer.

use super::node::{Kind, Node};
use crate::base::path::{Segment, is_short_for, push_index, push_key, split_first};
use crate::schema::TypeGraph;

/// The child index at each level, from the root down.
pub(crate) type Path = Vec<usize>;

impl Node {
    pub(crate) fn at(&self, path: &[usize]) -> &Self {
        path.iter().fold(self, |node, &index| &node.children[index])
    }

    /// Appends the step to its child at `index` to a path in words.
    pub(crate) fn push_step(&self, path: &mut String, index: usize) {
        match self.kind {
            Kind::Object => push_key(path, &self.children[index].key),
            _ => push_index(path, index),
        }
    }

    /// `path` in words, such as `lines[3].qty`.
    pub(crate) fn spell(&self, path: &[usize]) -> String {
        let mut words = String::new();
        let mut node = self;
        for &index in path {
            node.push_step(&mut words, index);
            node = &node.children[index];
        }
        words
    }

    /// As much of a path in words as there is in this value, and the rest of it.
    pub(crate) fn locate<'a>(&self, words: &'a str) -> (Path, &'a str) {
        let mut node = self;
        let mut path = Path::new();
        let mut rest = words;
        while let Some((segment, after)) = split_first(rest) {
            let Some(index) = node.position(&segment) else { break };
            path.push(index);
            node = &node.children[index];
            rest = after;
        }
        (path, rest)
    }

    /// The value at a path in words.
    pub(crate) fn get(&self, words: &str) -> Option<&Self> {
        let (path, rest) = self.locate(words);
        rest.is_empty().then(|| self.at(&path))
    }

    /// The key of this object that a path's `step` stands for, which cuts a long key short.
    pub(crate) fn declared_key(&self, step: &str, graph: &TypeGraph) -> String {
        let fields = self.ty.map_or(&[][..], |ty| graph[ty].fields());
        match fields.iter().find(|field| is_short_for(step, &field.name)) {
            Some(field) => field.name.clone(),
            None => step.to_owned(),
        }
    }

    /// Whether the value at `path` is the quote of a [`Cited`](crate::Cited).
    pub(crate) fn is_quote(&self, path: &[usize]) -> bool {
        let [holder @ .., _] = path else { return false };
        self.at(holder).has_as_quote(self.at(path))
    }

    fn position(&self, segment: &Segment<'_>) -> Option<usize> {
        match segment {
            Segment::Index(index) if self.is_list() && *index < self.children.len() => Some(*index),
            Segment::Key(key) if self.kind == Kind::Object => {
                let exact = self.children.iter().position(|member| *member.key == **key);
                if exact.is_some() {
                    return exact;
                }
                self.children.iter().position(|member| is_short_for(key, &member.key))
            }
            _ => None,
        }
    }

    /// Shows `visit` each value that holds no other, with its path in words.
    pub(crate) fn for_each_leaf<'a>(&'a self, visit: &mut dyn FnMut(&str, &'a Self)) {
        self.for_each_with_path(&mut |path, node| {
            if node.children.is_empty() {
                visit(path, node);
            }
        });
    }

    /// Shows `visit` this value and each one in it, holders first, with its path in words.
    pub(crate) fn for_each_with_path<'a>(&'a self, visit: &mut dyn FnMut(&str, &'a Self)) {
        self.visit_from(&mut String::new(), visit);
    }

    fn visit_from<'a>(&'a self, path: &mut String, visit: &mut dyn FnMut(&str, &'a Self)) {
        visit(path, self);
        let len = path.len();
        for (index, child) in self.children.iter().enumerate() {
            self.push_step(path, index);
            child.visit_from(path, visit);
            path.truncate(len);
        }
    }
}
