//! The value that is to be updated, less the keys that its schema does not have.

use crate::base::outcome::{Cause, Code, Issue, Layer, Rejection};
use crate::base::table::HashMap;
use crate::base::text::quoted;
use crate::base::tree::Cursor;
use crate::read::answer::{Build, Kind, Node};
use crate::read::decode::Options;
use crate::schema::{Object, ROOT, Rest, TypeGraph, with_parsed};
use serde::de::DeserializeOwned;

/// Stands for the attempt in the origin of a value that no reply wrote.
const NO_ATTEMPT: usize = usize::MAX;

/// Whether `node` is from the stored value. What a list or object holds may still be new.
pub(super) fn is_stored(node: &Node) -> bool {
    node.origin.attempt == NO_ATTEMPT
}

/// The position in the stored `holder` of the value that `child` is, or stands in the place of.
pub(super) fn stored_position(holder: &Node, child: &Node) -> Option<usize> {
    holder.children.binary_search_by_key(&child.serial, |own| own.serial).ok()
}

/// Each value in it has a serial number, in the order of writing, which a value in its place inherits.
#[derive(Default)]
pub(super) struct Stored {
    pub(super) root: Node,
    /// The members that the model is not shown, each with its position, by their object's serial.
    hidden: HashMap<u32, Vec<(usize, Node)>>,
    /// The position of each member and keyed item, by its holder's serial and then its name.
    names: HashMap<u32, HashMap<String, usize>>,
    values: u32,
}

impl Stored {
    /// # Errors
    ///
    /// If `json` is not of the type. It may break rules and lack values, which a patch can mend.
    pub(super) fn new(json: &str, options: &Options) -> Result<Self, String> {
        let graph = options.graph();
        let root = with_parsed(json, |value| Node::of(value, NO_ATTEMPT));
        let stored = Self::unchecked(root.map_err(|_| "it is nested too deeply")?, graph);

        let mut laid_out = stored.root.laid_out();
        if let Err(rejection) = laid_out.check(&exacting(options), &mut |_| Ok(())) {
            for issue in rejection.issues() {
                let is_gap = issue.code() == Code::MissingKey || issue.cause() == Cause::Null;
                if issue.layer() != Layer::Semantic && !is_gap {
                    return Err(issue.to_string());
                }
            }
        }
        // A repair would change a value that no operation names.
        let fitted = Node::of(laid_out.value(), NO_ATTEMPT).typed(graph, ROOT);
        if let Some(repaired) = first_repaired(&stored.root, &fitted) {
            return Err(format!("{} is not written as the type writes it", repaired.shown()));
        }
        Ok(stored)
    }

    pub(super) fn unchecked(root: Node, graph: &TypeGraph) -> Self {
        let mut root = root.typed(graph, ROOT);
        let mut stored = Self::default();
        stored.enrol(&mut root, graph);
        Self { root, ..stored }
    }

    fn enrol(&mut self, node: &mut Node, graph: &TypeGraph) {
        self.values += 1;
        node.serial = self.values;
        if let Some(object) = node.ty.and_then(|ty| graph[ty].object())
            && node.children.iter().any(|member| member.slot.is_none())
        {
            let mut are_hidden = Vec::new();
            for member in &node.children {
                are_hidden.push(is_hidden(member, node, object, graph));
            }
            let mut hidden = Vec::new();
            for (position, member) in std::mem::take(&mut node.children).into_iter().enumerate() {
                if are_hidden[position] {
                    hidden.push((position, member));
                } else {
                    node.children.push(member);
                }
            }
            if !hidden.is_empty() {
                self.hidden.insert(node.serial, hidden);
            }
        }
        for child in &mut node.children {
            self.enrol(child, graph);
        }
        if let Some(names) = names_in(node, graph).filter(|names| !names.is_empty()) {
            self.names.insert(node.serial, names);
        }
    }

    /// The position in `holder` of the member or keyed item of this name.
    pub(super) fn position(&self, holder: &Node, name: &str) -> Option<usize> {
        self.names.get(&holder.serial)?.get(name).copied()
    }

    /// Whether each item of `list` has a key of its own.
    pub(super) fn is_keyed(&self, list: &Node) -> bool {
        self.names.contains_key(&list.serial)
    }

    /// Whether `node`, or a value in it, has members that the model is not shown.
    pub(super) fn has_hidden_keys(&self, node: &Node) -> bool {
        self.hidden.contains_key(&node.serial)
            || node.children.iter().any(|child| self.has_hidden_keys(child))
    }

    /// The caller's value of a `result` that has been accepted, with its hidden keys.
    pub(super) fn value_of<T: DeserializeOwned>(
        &self,
        result: &Node,
        options: &Options,
    ) -> Result<T, Rejection> {
        let mut value = None;
        let mut build =
            |fitted: Cursor<'_>| T::deserialize(fitted).map(|built| value = Some(built));
        self.build(result, options, &mut build)?;
        Ok(value.expect("an answer is built before it is accepted"))
    }

    /// Runs every rule on `result`, and builds the caller's value of it. Gives it with its hidden keys.
    pub(super) fn build(
        &self,
        result: &Node,
        options: &Options,
        build: Build<'_>,
    ) -> Result<String, Rejection> {
        let mut laid_out = result.laid_out();
        laid_out.check(&exacting(options), build)?;
        if self.hidden.is_empty() {
            return Ok(laid_out.json);
        }
        let mut whole = result.clone();
        self.put_hidden_in(&mut whole);
        let whole = whole.laid_out();
        if build(whole.value()).is_err() {
            // serde's own words could quote what the model must not see.
            let found = "that it refuses a stored key which its schema does not have";
            let issue =
                Issue::mismatch(Code::InvalidValue, "a value that its type can parse", found);
            return Err(Rejection::new(vec![issue], 0, &laid_out.json));
        }
        Ok(whole.json)
    }

    fn put_hidden_in(&self, node: &mut Node) {
        for child in &mut node.children {
            self.put_hidden_in(child);
        }
        for (position, member) in self.hidden.get(&node.serial).into_iter().flatten() {
            if node.kind == Kind::Object && node.member(&member.key).is_none() {
                node.children.insert(node.children.len().min(*position), member.clone());
            }
        }
    }
}

/// `options`, for a value from which no key may be dropped. A lenient schema drops none anyway.
fn exacting(options: &Options) -> Options {
    Options { denies_unknown_keys: !options.schema.is_lenient(), ..options.clone() }
}

/// Whether `member` is the program's own, and not a misspelt field or a key that the schema rules on.
fn is_hidden(member: &Node, holder: &Node, object: &Object, graph: &TypeGraph) -> bool {
    let spelt = object.spellings.find(&member.key).map(|(index, _)| &object.fields[index]);
    let is_misspelt = spelt.is_some_and(|field| holder.member(&field.name).is_none());
    // For a Rust type, serde knows the fields that the schema skips.
    let is_forbidden = !graph.typed && object.rest == Rest::Deny;
    let is_ruled_on =
        graph.oracle.as_ref().is_some_and(|oracle| oracle.source().contains(&quoted(&member.key)));
    member.slot.is_none() && !is_misspelt && !is_forbidden && !is_ruled_on
}

fn first_repaired<'a>(stored: &'a Node, fitted: &Node) -> Option<&'a Node> {
    if !stored.is_container() {
        return (stored != fitted).then_some(stored);
    }
    let pairs = || std::iter::zip(&stored.children, &fitted.children);
    if stored.kind != fitted.kind
        || stored.children.len() != fitted.children.len()
        || pairs().any(|(own, other)| own.key != other.key)
    {
        return Some(stored);
    }
    pairs().find_map(|(own, other)| first_repaired(own, other))
}

/// The position of each child by its names, unless one has none or shares one.
fn names_in(holder: &Node, graph: &TypeGraph) -> Option<HashMap<String, usize>> {
    let mut names = HashMap::default();
    for (position, child) in holder.children.iter().enumerate() {
        if holder.kind == Kind::Object {
            names.insert(child.key.to_string(), position);
            continue;
        }
        let Key { full, short } = Key::of(child, graph)?;
        for name in short.into_iter().chain([full]) {
            if names.insert(name, position).is_some() {
                return None;
            }
        }
    }
    Some(names)
}

/// What the key fields of an item call it.
#[derive(PartialEq)]
pub(super) struct Key {
    /// Such as `sku=A7`, or `year=2024,month=5`.
    pub(super) full: String,
    /// The value alone, if there is only one.
    pub(super) short: Option<String>,
}

impl Key {
    pub(super) fn of(item: &Node, graph: &TypeGraph) -> Option<Self> {
        let mut parts = Vec::new();
        let mut value = "";
        for field in graph[item.ty?].object()?.fields.iter().filter(|field| field.is_key) {
            let member = item.member(&field.name)?.judged();
            if member.is_null() || member.is_container() {
                return None;
            }
            value = &member.text;
            parts.push(format!("{}={value}", field.name));
        }
        let short = (parts.len() == 1).then(|| value.to_owned());
        (!parts.is_empty()).then(|| Self { full: parts.join(","), short })
    }
}
