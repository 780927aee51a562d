//! Which part of an answer to ask for, and what tells the model which one it is.

use super::rejected::Rejected;
use crate::base::outcome::{Code, Issue};
use crate::base::path::{Segment, push_key, split_first};
use crate::base::table::HashSet;
use crate::base::text::{clip, quoted};
use crate::model::prompt::AskedPart;
use crate::read::answer::{Node, Path};
use crate::schema::{Field, TyId, TypeGraph};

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
        if let Some(len) = (0..path.len()).find(|&len| root.at(&path[..=len]).slot.is_none()) {
            path.truncate(len);
        }
        let at = |path: &[usize]| {
            if path.is_empty() {
                return None;
            }
            let ty = root.at(path).slot?;
            Some(Self { path: path.to_vec(), missing: None, words: root.spell(path), ty })
        };
        if issue.is_from_check() {
            return at(&root.covered_by_check(&path));
        }
        for depth in 0..path.len() {
            let item = &path[..=depth];
            if root.at(&path[..depth]).is_list() && root.at(item).size() * SAVING <= size {
                return at(item);
            }
        }
        let node = root.at(&path);
        match (split_first(rest), issue.code()) {
            (Some((Segment::Key(key), "")), Code::MissingKey) if node.ty.is_some() => {
                Self::of_missing_key(path, &key, root, graph)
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

    /// The one field that `issue` is about, if the task can be read again for that alone.
    pub(super) fn of_field(issue: &Issue, root: &Node, graph: &TypeGraph) -> Option<Self> {
        let (path, rest) = root.locate(issue.path());
        let node = root.at(&path);
        let place = match split_first(rest) {
            Some((Segment::Key(key), "")) if issue.code() == Code::MissingKey => {
                Self::of_missing_key(path, &key, root, graph)?
            }
            None if !path.is_empty() && !node.is_item && !node.is_container() => {
                Self { words: root.spell(&path), path, missing: None, ty: node.slot? }
            }
            _ => return None,
        };
        // A quote belongs with its judgement, and an item that the source lacks may have to go.
        let may_go = issue.code() == Code::NotInSource && place.outermost_item(root).is_some();
        (!place.holder(root).0.is_cited() && !may_go).then_some(place)
    }

    fn of_missing_key(holder: Path, step: &str, root: &Node, graph: &TypeGraph) -> Option<Self> {
        let key = root.at(&holder).declared_key(step, graph);
        let ty = graph[root.at(&holder).ty?].object()?.field(&key)?.ty;
        let mut words = root.spell(&holder);
        push_key(&mut words, &key);
        Some(Self { path: holder, missing: Some(key), words, ty })
    }

    /// How many steps it lies from the root.
    pub(super) fn depth(&self) -> usize {
        self.path.len() + usize::from(self.missing.is_some())
    }

    /// The depth of the outermost item that holds it.
    fn outermost_item(&self, root: &Node) -> Option<usize> {
        (1..self.depth()).find(|&depth| root.at(&self.path[..depth]).is_item)
    }

    /// Its key, unless it is an item of a list.
    pub(super) fn name<'a>(&'a self, root: &'a Node) -> &'a str {
        self.missing.as_deref().unwrap_or(&root.at(&self.path).key)
    }

    /// Its declaration, if it is a field.
    pub(super) fn field<'g>(&self, root: &Node, graph: &'g TypeGraph) -> Option<&'g Field> {
        graph[self.holder(root).0.ty?].object()?.field(self.name(root))
    }

    pub(super) fn holds(&self, path: &str) -> bool {
        path.strip_prefix(&self.words)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }

    pub(super) fn value<'a>(&self, root: &'a Node) -> Option<&'a Node> {
        self.missing.is_none().then(|| root.at(&self.path))
    }

    /// What holds the part, and the part's place there.
    pub(super) fn holder<'a>(&self, root: &'a Node) -> (&'a Node, Option<usize>) {
        match (&self.missing, self.path.split_last()) {
            (None, Some((&index, holder))) => (root.at(holder), Some(index)),
            _ => (root.at(&self.path), None),
        }
    }

    pub(super) fn is_in_list(&self, root: &Node) -> bool {
        self.holder(root).0.is_list()
    }

    /// Whether `part` is one of the other items again, where no item had been repeated. A scalar may
    /// well equal some other, so it counts only if it is the next one or the one before.
    pub(super) fn is_neighbour(&self, root: &Node, part: &Node) -> bool {
        let (holder, Some(own)) = self.holder(root) else { return false };
        let is_other = |index: usize| index != own && holder.children[index].is_item;
        let mut is_copy = false;
        for (index, item) in holder.children.iter().enumerate() {
            let is_near = part.is_container() || index.abs_diff(own) == 1;
            if is_other(index) && is_near && item == part && *item != holder.children[own] {
                is_copy = true;
                break;
            }
        }
        if !is_copy {
            return false;
        }
        let mut seen = HashSet::default();
        for (index, item) in holder.children.iter().enumerate() {
            if is_other(index) && !seen.insert(item) {
                return false;
            }
        }
        true
    }

    fn asked(&self, key: String, issues: &[Issue]) -> AskedPart {
        let mut part = AskedPart { key, path: self.words.clone(), ..AskedPart::default() };
        for issue in issues {
            if self.holds(issue.path()) {
                part.issues.push(issue.clone());
            }
        }
        part
    }

    /// The question about it that shows its old value.
    pub(super) fn shown(&self, key: String, issues: &[Issue], root: &Node) -> AskedPart {
        let value = self.value(root);
        let (holder, own) = self.holder(root);
        let mut context = Vec::new();
        if holder.is_list()
            && let Some(own) = own
        {
            context.push(position(own, holder));
            // An object says by its other fields which one it is. A number does not.
            if own > 0 && value.is_some_and(|value| value.is_list() || value.children.is_empty()) {
                context.push(format!("after {}", holder.children[own - 1].shown()));
            }
        }
        if let Some(labels) = self.labels(0, root, std::slice::from_ref(self)) {
            context.push(labels);
        }
        let written = value.map(Node::to_json);
        AskedPart { context: context.join(", "), written, ..self.asked(key, issues) }
    }

    /// The question about it that shows no value of the `faulty` places, unless nothing else tells
    /// its item from the others.
    pub(super) fn afresh(
        &self,
        key: String,
        issues: &[Issue],
        root: &Node,
        faulty: &[Self],
    ) -> Option<AskedPart> {
        let mut part = self.asked(key, issues);
        let is_absent = |issue: &Issue| matches!(issue.code(), Code::NotInSource | Code::NotGiven);
        part.is_gap =
            self.value(root).is_none_or(Node::says_no_value) || part.issues.iter().any(is_absent);
        let in_list = (1..self.depth()).rfind(|&depth| root.at(&self.path[..depth - 1]).is_list());
        if let (Some(outermost), Some(innermost)) = (self.outermost_item(root), in_list) {
            // The innermost item needs a label of its own, or the model cannot tell which is meant.
            self.labels(innermost, root, faulty)?;
            let position = position(self.path[innermost - 1], root.at(&self.path[..innermost - 1]));
            part.context = format!("{position}, {}", self.labels(outermost, root, faulty)?);
        }
        Some(part)
    }

    /// The scalar fields beside it and beside what holds it, from the nearest up to the depth `top`.
    fn labels(&self, top: usize, root: &Node, hidden: &[Self]) -> Option<String> {
        let is_hidden = |member: &Node| {
            hidden
                .iter()
                .any(|place| matches!(place.value(root), Some(own) if std::ptr::eq(own, member)))
        };
        let mut labels = Vec::new();
        for depth in (top..self.depth()).rev() {
            for member in &root.at(&self.path[..depth]).children {
                if labels.len() == NEIGHBOURS {
                    break;
                }
                if !member.is_item
                    && !member.is_container()
                    && !member.is_null()
                    && !is_hidden(member)
                {
                    let key = quoted(&clip(&member.key, NEIGHBOUR_CHARS));
                    labels.push(format!("{key}: {}", member.shown()));
                }
            }
        }
        (!labels.is_empty()).then(|| format!("beside {}", labels.join(", ")))
    }
}

fn position(index: usize, list: &Node) -> String {
    format!("item {} of {}", index + 1, list.children.len())
}

/// Whether `issue` says that one value is wrong or missing, and needs no sight of it to be understood.
pub(super) fn is_of_one_value(issue: &Issue) -> bool {
    use Code::*;
    issue.is_query_of_one_string()
        || matches!(
            issue.code(),
            MissingKey
                | WrongType
                | SchemaEcho
                | NotAChoice
                | OutOfRange
                | TooShort
                | TooLong
                | Blank
                | Pattern
                | Format
                | NotInSource
                | NotGiven
        )
}

/// The question that asks afresh for an answer that is one scalar, if `rejected` is such an answer.
pub(crate) fn scalar_afresh(rejected: &Rejected) -> Option<AskedPart> {
    let Rejected { root, issues, .. } = rejected;
    let is_scalar = root.ty.is_some() && !root.is_container();
    (is_scalar && rejected.is_whole() && issues.iter().all(is_of_one_value))
        .then(|| AskedPart { issues: issues.clone(), ..AskedPart::default() })
}

impl Node {
    /// About how many bytes it takes as JSON.
    pub(super) fn size(&self) -> usize {
        let key = if self.key.is_empty() { 0 } else { self.key.len() + 3 };
        key + self.text.len() + 3 + self.children.iter().map(Self::size).sum::<usize>()
    }

    fn has_typed_keys(&self, entry: &[usize], graph: &TypeGraph) -> bool {
        let map = self.at(&entry[..entry.len() - 1]).ty.and_then(|ty| graph[ty].object());
        map.is_some_and(|map| map.key.is_some() || map.twins.is_some())
    }
}
