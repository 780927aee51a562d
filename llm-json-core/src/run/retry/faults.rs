//! The faults of a rejected answer, sorted by how a retry could hide them instead of mending them.

use super::rejected::{Extent, Rejected};
use crate::base::order::Order;
use crate::base::outcome::{Code, Issue, Layer};
use crate::base::path::{Segment, push_key, split_first};
use crate::base::suspect::{self, Sign, Suspicion};
use crate::base::table::HashSet;
use crate::base::text::is_filler;
use crate::read::answer::{Kind, Node, Path};
use crate::schema::TypeGraph;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// The model said that there is no value, with `null` or a word such as "unknown".
    NoValue,
    /// It said so in words where null will do, or left a placeholder. The same again may pass.
    Unfilled(Suspicion),
    /// The object lacks this required key.
    MissingKey(String),
    /// The value had to stand in the source, and does not.
    NotInSource,
    OutOfRange,
    TooLong,
    TooShort,
    /// A scalar broke any other rule.
    BrokenRule,
    /// A list or object is of the wrong kind, or fits several variants, so its own values were not judged.
    Unfit,
    /// A list or map needs more items, or more that differ.
    TooFewItems,
    /// A check of several values failed, and any of them may be the wrong one.
    FailedCheck,
}

/// A rejected answer, with its faults by their places in it.
#[derive(Clone)]
pub(super) struct Faults {
    pub(super) root: Node,
    /// In the order of their paths.
    by_path: Vec<(Path, Vec<Fault>)>,
    /// What spoke against it from outside its values.
    pub(super) warnings: Vec<Issue>,
}

impl Faults {
    pub(super) fn of(rejected: &Rejected, graph: &TypeGraph) -> Self {
        let mut warnings = Vec::new();
        let mut found = Vec::new();
        for issue in &rejected.issues {
            if issue.code() == Code::UnsupportedSchema
                || issue.suspicion().is_some_and(Suspicion::is_beside_answer)
            {
                warnings.push(issue.clone());
            }
            if let Some(fault) = classify(issue, rejected, graph) {
                found.push(fault);
            }
        }
        // A rejection lists only so many issues, and no null may be missed.
        find_nulls(&rejected.root, &mut Path::new(), &mut found);
        // In this order, each is added at the end.
        found.order_by(|a, b| a.0.cmp(&b.0));
        let mut faults = Self { root: rejected.root.clone(), by_path: Vec::new(), warnings };
        for (path, fault) in found {
            faults.add(path, fault);
        }
        faults
    }

    fn add(&mut self, path: Path, fault: Fault) {
        let index = self.position(&path);
        match self.by_path.get_mut(index) {
            Some((own, known)) if *own == path => {
                if !known.contains(&fault) {
                    known.push(fault);
                }
            }
            _ => self.by_path.insert(index, (path, vec![fault])),
        }
    }

    /// Where `path` is in the list, or would be.
    fn position(&self, path: &Path) -> usize {
        self.by_path.partition_point(|(own, _)| own < path)
    }

    /// Notes the `null` that a cut-off reply stops in, which the parser does not give.
    pub(super) fn add_final_null(&mut self, rejected: &Rejected) {
        let (Extent::Start(unfinished), Some(begun)) = (rejected.extent, &rejected.begun) else {
            return;
        };
        if begun.is_item {
            return;
        }
        let mut holder = Path::new();
        for _ in 1..unfinished {
            holder.push(self.root.at(&holder).children.len() - 1);
        }
        self.add(holder, Fault::MissingKey(begun.key.to_string()));
    }

    pub(super) fn at(&self, path: &Path) -> &[Fault] {
        match self.by_path.get(self.position(path)) {
            Some((own, faults)) if own == path => faults,
            _ => &[],
        }
    }

    /// Whether there is one at `path` or within that value.
    pub(super) fn any_within(&self, path: &Path) -> bool {
        matches!(self.by_path.get(self.position(path)), Some((own, _)) if own.starts_with(path))
    }

    /// Whether it has a value at `path`, in words, that is not at fault. One that holds values is there,
    /// though some of those are at fault.
    pub(super) fn has_sound_value(&self, path: &str) -> bool {
        let (path, rest) = self.root.locate(path);
        let value = self.root.at(&path);
        if !rest.is_empty() || value.is_null() || !self.at(&path).is_empty() {
            return false;
        }
        value.values() > 0 || !self.any_within(&path)
    }

    /// The paths, in words, that have `fault`.
    pub(super) fn paths_of(&self, fault: &Fault) -> Vec<String> {
        let mut paths = Vec::new();
        for (path, faults) in &self.by_path {
            if faults.contains(fault) {
                paths.push(self.root.spell(path));
            }
        }
        paths
    }

    /// The paths, in words, of the keys that it lacks.
    pub(super) fn missing_keys(&self) -> Vec<String> {
        let mut paths = Vec::new();
        for (holder, faults) in &self.by_path {
            for fault in faults {
                if let Fault::MissingKey(key) = fault {
                    let mut path = self.root.spell(holder);
                    push_key(&mut path, key);
                    paths.push(path);
                }
            }
        }
        paths
    }

    /// Forgets the keys that were left out, which says less than a null does.
    pub(super) fn forget_missing_keys(&mut self) {
        for (_, faults) in &mut self.by_path {
            faults.retain(|fault| !matches!(fault, Fault::MissingKey(_)));
        }
    }

    /// The answer with null in place of each scalar that is at fault, and at each of `absent`.
    pub(super) fn sound_part(&self, absent: &[String], graph: &TypeGraph) -> Node {
        let mut root = self.root.clone();
        for (path, _) in &self.by_path {
            if !self.root.at(path).is_container() {
                root.replace(path, Node::default());
            }
        }
        let mut seen = HashSet::default();
        for words in absent {
            if !seen.insert(words.as_str()) {
                continue;
            }
            let (path, rest) = root.locate(words);
            match split_first(rest) {
                None => root.replace(&path, Node::default()),
                Some((Segment::Key(key), "")) if root.at(&path).kind == Kind::Object => {
                    let key = root.at(&path).declared_key(&key, graph);
                    root.append(&path, Node::default().keyed(&key));
                }
                Some(_) => {}
            }
        }
        root
    }
}

/// Adds to `found` each null within `node`, which is at `path`, whose place does not take one.
fn find_nulls(node: &Node, path: &mut Path, found: &mut Vec<(Path, Fault)>) {
    for (index, child) in node.children.iter().enumerate() {
        path.push(index);
        if child.is_null() && child.slot.is_some() && child.ty.is_none() {
            found.push((path.clone(), Fault::NoValue));
        }
        find_nulls(child, path, found);
        path.pop();
    }
}

/// The fault that `issue` stands for, and its place in the answer.
fn classify(issue: &Issue, rejected: &Rejected, graph: &TypeGraph) -> Option<(Path, Fault)> {
    let root = &rejected.root;
    let (path, rest) = root.locate(issue.path());
    let node = root.at(&path);
    if issue.is_from_check() {
        let covered = root.covered_by_check(&path);
        if root.at(&covered).holds_several_scalars() {
            return Some((covered, Fault::FailedCheck));
        }
    }
    if let Some((step, after)) = split_first(rest) {
        // A reply that stops early lacks keys that it would have come to.
        let is_left_out = issue.code() == Code::MissingKey && rejected.is_whole();
        return match (step, after) {
            (Segment::Key(key), "") if is_left_out => {
                Some((path, Fault::MissingKey(node.declared_key(&key, graph))))
            }
            _ => None,
        };
    }
    let fault = match issue.code() {
        code if code.layer() == Layer::Syntax => return None,
        _ if issue.is_about_rows() => return None,
        _ if issue.is_query_of_reader() => match issue.suspicion()? {
            Suspicion::NoValue => Fault::NoValue,
            suspicion @ (Suspicion::NullInWords | Suspicion::Placeholder) => {
                Fault::Unfilled(suspicion)
            }
            _ => return None,
        },
        Code::UnknownKey | Code::DuplicateKey | Code::ItemsLost | Code::Changed => return None,
        Code::NotGiven | Code::SchemaEcho if !node.is_container() => Fault::NoValue,
        Code::WrongType if node.is_empty() => Fault::NoValue,
        _ if node.says_no_value() && !issue.is_from_check() => Fault::NoValue,
        Code::WrongType | Code::Ambiguous | Code::NotUnique
            if node.is_container() && node.ty.is_none() =>
        {
            Fault::Unfit
        }
        Code::TooShort | Code::NotUnique if node.is_container() => Fault::TooFewItems,
        Code::Check | Code::InvalidValue if node.holds_several_scalars() => Fault::FailedCheck,
        _ if node.is_container() => return None,
        Code::NotInSource => Fault::NotInSource,
        Code::OutOfRange => Fault::OutOfRange,
        Code::TooLong => Fault::TooLong,
        Code::TooShort => Fault::TooShort,
        _ => Fault::BrokenRule,
    };
    Some((path, fault))
}

impl Node {
    /// Whether it is null, or a word that stands for null.
    pub(super) fn says_no_value(&self) -> bool {
        self.is_null() || self.kind == Kind::Text && is_filler(&self.text)
    }

    /// Whether it is a text such as `"... and 40 more"`.
    pub(super) fn stands_for_more_items(&self) -> bool {
        let sign = suspect::sign(&self.text, "");
        matches!(sign, Some(Sign::Ellipsis | Sign::Elision | Sign::WeakElision))
    }

    /// How many scalars it holds that are not null.
    pub(crate) fn values(&self) -> usize {
        let mut values = 0;
        self.for_each(&mut |node| values += usize::from(!node.is_container() && !node.is_null()));
        values
    }

    fn holds_several_scalars(&self) -> bool {
        let mut scalars = 0;
        self.for_each(&mut |node| scalars += usize::from(!node.is_container()));
        scalars > 1
    }
}
