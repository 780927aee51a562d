//! Which part of an answer to ask for, and what tells the model which one it is.

use crate::answer::{Node, Path};
use crate::basics::path::{Segment, push_key, split_first};
use crate::basics::text::{clip, quoted};
use crate::outcome::{Code, Issue};
use crate::prompt::AskedPart;
use crate::schema::{TyId, TypeGraph};
use std::collections::HashSet;

/// Parts are asked for by default when the answer is at least this many times their size.
pub(super) const SAVING: usize = 4;
/// How much is shown of the key of each neighbour that identifies a part, and of how many.
const NEIGHBOUR_CHARS: usize = 80;
const NEIGHBOURS: usize = 4;

pub(super) struct Place {
    /// The way to the part, or to the object that lacks it.
    pub(super) path: Path,
    /// The key that it is missing under, if it is.
    pub(super) missing: Option<String>,
    pub(super) words: String,
    pub(super) ty: TyId,
}

impl Place {
    /// The part to ask for in order to mend `issue`: the outermost small item that holds it, since
    /// an item's fields belong together, or else all that the issue is about.
    pub(super) fn of(issue: &Issue, root: &Node, size: usize, graph: &TypeGraph) -> Option<Self> {
        let (mut path, rest) = root.locate(issue.path());
        // A key that is out of place, or a tag that names no variant, is its object's fault.
        path.truncate(
            (0..path.len())
                .find(|&len| root.at(&path[..=len]).slot.is_none())
                .unwrap_or(path.len()),
        );
        let at = |path: &[usize]| {
            let ty = root.at(path).slot.filter(|_| !path.is_empty())?;
            Some(Self { path: path.to_vec(), missing: None, words: root.spell(path), ty })
        };
        let is_small_item = |start: &&[usize]| {
            root.at(&start[..start.len() - 1]).is_list() && root.at(start).size() * SAVING <= size
        };
        let item = (1..=path.len()).map(|len| &path[..len]).find(is_small_item);
        if issue.code() == Code::Check && issue.expected().is_none() {
            return at(&root.covered_by_check(&path));
        }
        if let Some(item) = item {
            return at(item);
        }
        let node = root.at(&path);
        match (split_first(rest), issue.code()) {
            (Some((Segment::Key(key), "")), Code::MissingKey) if node.ty.is_some() => {
                let (ty, mut words) =
                    (graph[node.ty?].object()?.field(&key)?.ty, root.spell(&path));
                push_key(&mut words, &key);
                Some(Self { path, missing: Some(key.into_owned()), words, ty })
            }
            // A fault of a list as a whole, such as its length, is not in any one part.
            (_, code) if node.is_list() && code != Code::WrongType => None,
            // The fault may be in the entry's key, which a part cannot change.
            _ if node.is_item && root.has_typed_keys(&path, graph) => None,
            // A quote and the value that it is for belong together.
            (None, Code::NotInSource) if root.is_quote(&path) => at(&path[..path.len() - 1]),
            _ => at(&path),
        }
    }

    pub(super) fn holds(&self, path: &str) -> bool {
        path.strip_prefix(&self.words)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }

    pub(super) fn value<'a>(&self, root: &'a Node) -> Option<&'a Node> {
        self.missing.is_none().then(|| root.at(&self.path))
    }

    /// What holds the part, and the part's place there.
    fn holder<'a>(&self, root: &'a Node) -> (&'a Node, Option<usize>) {
        match self.path.split_last().filter(|_| self.missing.is_none()) {
            Some((&index, holder)) => (root.at(holder), Some(index)),
            None => (root.at(&self.path), None),
        }
    }

    pub(super) fn is_in_list(&self, root: &Node) -> bool {
        self.holder(root).0.is_list()
    }

    /// Whether `part` is one of the other items again, where no item had been repeated. A scalar may
    /// well equal some other, so it counts only if it is the next one or the one before.
    pub(super) fn is_neighbour(&self, root: &Node, part: &Node) -> bool {
        let (holder, Some(own)) = self.holder(root) else { return false };
        let others = || {
            holder.children.iter().enumerate().filter(|(index, item)| *index != own && item.is_item)
        };
        let is_near = |index: usize| part.is_container() || index.abs_diff(own) == 1;
        let mut seen = HashSet::new();
        others()
            .any(|(index, item)| is_near(index) && item == part && *item != holder.children[own])
            && others().all(|(_, item)| seen.insert(item))
    }

    pub(super) fn asked(&self, key: String, issues: Vec<Issue>, root: &Node) -> AskedPart {
        let (value, (holder, own)) = (self.value(root), self.holder(root));
        let mut context = Vec::new();
        if let Some(own) = own.filter(|_| holder.is_list()) {
            context.push(format!("item {} of {}", own + 1, holder.children.len()));
            // An object says by its other fields which one it is. A number does not.
            let previous =
                own.checked_sub(1).filter(|_| value.is_some_and(|value| value.member_count() == 0));
            context.extend(
                previous.map(|previous| format!("after {}", holder.children[previous].shown())),
            );
        }
        let depth = self.path.len() + usize::from(self.missing.is_some());
        let labels: Vec<String> = (0..depth)
            .rev()
            .flat_map(|len| &root.at(&self.path[..len]).children)
            .filter(|member| !member.is_item && !member.is_container())
            .filter(|member| value.is_none_or(|value| !std::ptr::eq(value, *member)))
            .map(|member| {
                format!("{}: {}", quoted(&clip(&member.key, NEIGHBOUR_CHARS)), member.shown())
            })
            .take(NEIGHBOURS)
            .collect();
        context.extend((!labels.is_empty()).then(|| format!("beside {}", labels.join(", "))));
        AskedPart {
            key,
            path: self.words.clone(),
            context: context.join(", "),
            written: value.map(Node::to_json),
            issues,
            is_removable: false,
        }
    }
}

impl Node {
    /// About how many bytes it takes as JSON.
    pub(super) fn size(&self) -> usize {
        let key = if self.key.is_empty() { 0 } else { self.key.len() + 3 };
        key + self.text.len() + 3 + self.children.iter().map(Self::size).sum::<usize>()
    }

    fn member_count(&self) -> usize {
        if self.is_list() { 0 } else { self.children.len() }
    }

    fn has_typed_keys(&self, entry: &[usize], graph: &TypeGraph) -> bool {
        let map = self.at(&entry[..entry.len() - 1]).ty.and_then(|ty| graph[ty].object());
        map.is_some_and(|map| map.key.is_some() || map.twins.is_some())
    }
}
