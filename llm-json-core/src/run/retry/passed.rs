//! What a rejected answer got right.

use super::overlap::ends_in_a_loop;
use super::rejected::{Extent, Rejected};
use crate::base::outcome::{Cause, Code, Issue, Layer};
use crate::base::table::HashSet;
use crate::read::answer::{Kind, Node};

/// What a retry may do with a value, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum AllowedChange {
    /// It must stay.
    #[default]
    Passed,
    /// A check saw it beside the value that it named, so it may be the one to change.
    Covered,
    /// An issue is about what holds it, and may be asking for less, so it may change or go.
    Open,
    /// It is at fault.
    Faulty,
    /// It is no part of the answer, as a repeat in a set is not, so it may go with no word.
    Spare,
}

/// The marks of a value and of each one in it, in a tree of the answer's own shape.
#[derive(Clone, Default)]
pub(super) struct Marks {
    pub(super) allowed: AllowedChange,
    /// Whether it is at fault, or a field of it is. An item within it answers for itself.
    pub(super) has_own_fault: bool,
    /// Whether that fault is a broken rule. A check or the source may mean that it should go.
    pub(super) breaks_rule: bool,
    /// Whether anything in it is at fault.
    pub(super) holds_fault: bool,
    /// Whether more is expected in it, as in a list that is too short.
    pub(super) may_grow: bool,
    /// Whether the model is told that it may give null for it.
    pub(super) may_be_null: bool,
    /// Whether the reply was cut off in it.
    pub(super) is_begun: bool,
    /// Whether it is the first of two values under one key.
    pub(super) has_twin: bool,
    /// Whether it is a map's entry with an issue that may be about its key, which has the same path.
    pub(super) may_be_misnamed: bool,
    pub(super) children: Vec<Marks>,
}

/// An answer, with what each of its values may become in a retry.
#[derive(Clone)]
pub(crate) struct Passed {
    pub(super) root: Node,
    pub(super) marks: Marks,
    pub(super) extent: Extent,
    /// Whether any absent field may be the one that a key was meant as.
    pub(super) has_stray_key: bool,
    /// Whether the model is asked to go on without being shown the value that it was cut off in.
    pub(super) is_end_unseen: bool,
}

impl Passed {
    pub(super) fn in_rejected(rejected: &Rejected) -> Self {
        let mut root = rejected.root.clone();
        let (mut unfinished, is_cut_off) = match rejected.extent {
            // A stream that we dropped at a fault is not to be gone on with.
            Extent::Start(depth) => (depth, !rejected.has_only_whole_values()),
            _ => (usize::MAX, false),
        };
        if is_cut_off && let Some(begun) = &rejected.begun {
            root.last_at_mut(unfinished - 1).children.push(begun.clone());
            unfinished = usize::MAX;
        }
        let marks = Marks::of(&root);
        let mut passed = Self {
            marks,
            root,
            extent: rejected.extent,
            has_stray_key: false,
            is_end_unseen: false,
        };
        for issue in &rejected.issues {
            passed.mark(issue);
        }
        if rejected.extent != Extent::Whole {
            passed.marks.loosen_repeats(&passed.root);
            passed.marks.leave_open_end(unfinished, is_cut_off);
        }
        passed
    }

    pub(super) fn mark(&mut self, issue: &Issue) {
        let (path, rest) = self.root.locate(issue.path());
        let node = self.root.at(&path);
        let code = issue.code();
        if code.layer() == Layer::Syntax && path.is_empty() {
            return;
        }
        // The value of `"correo"` may come back as `"email"`, at any level.
        self.has_stray_key |= code == Code::UnknownKey || issue.is_query_of_reader();
        let is_run_time_check = issue.is_from_check();
        if is_run_time_check {
            self.marks.at(&self.root.covered_by_check(&path)).raise(AllowedChange::Covered);
        }
        let breaks_rule = !matches!(
            code,
            Code::Check | Code::Query | Code::NotInSource | Code::NotGiven | Code::Incomplete
        );
        self.marks.blame(&self.root, &path, breaks_rule);
        let marks = self.marks.at(&path);
        if rest.is_empty() {
            marks.has_twin |= issue.cause() == Cause::RepeatedKey;
            marks.may_be_misnamed |=
                node.is_item && !is_run_time_check && code != Code::NotInSource;
        }
        match code {
            _ if !rest.is_empty() => marks.may_grow = true,
            _ if !node.is_container() => marks.raise(AllowedChange::Faulty),
            _ if issue.cause() == Cause::RowsLeftOut => marks.may_grow = true,
            Code::TooShort => marks.may_grow = true,
            Code::NotUnique if node.is_list() => {
                marks.may_grow = true;
                marks.raise_repeats(node, AllowedChange::Spare);
            }
            // A check's words are unknown to us, and may be "keep only the urgent ones".
            Code::TooLong | Code::Check | Code::InvalidValue => marks.raise(AllowedChange::Open),
            _ if is_run_time_check => marks.raise(AllowedChange::Open),
            _ => marks.raise(AllowedChange::Faulty),
        }
        marks.may_be_null |= node.says_no_value() && !node.is_item;
        if code == Code::NotInSource {
            marks.may_be_null = true;
            // A judgement whose quote is not there has nothing left to stand on.
            if self.root.is_quote(&path) {
                let holder = self.marks.at(&path[..path.len() - 1]);
                holder.raise(AllowedChange::Open);
                holder.may_be_null = true;
            }
        }
    }
}

impl Node {
    /// What a run-time check may mean by an issue at `path`. It sees the whole value, and "total: not
    /// the sum of the lines" does not say which is wrong. One that names an item has said so.
    pub(super) fn covered_by_check(&self, path: &[usize]) -> Vec<usize> {
        let mut node = self;
        for (depth, &index) in path.iter().enumerate() {
            node = &node.children[index];
            if node.is_item {
                return path[..=depth].to_vec();
            }
        }
        Vec::new()
    }
}

impl Marks {
    fn of(node: &Node) -> Self {
        let allowed = match (node.slot, node.ty) {
            (None, _) => AllowedChange::Spare,
            (_, None) => AllowedChange::Faulty,
            _ => AllowedChange::Passed,
        };
        Self { allowed, children: node.children.iter().map(Self::of).collect(), ..Self::default() }
    }

    fn at(&mut self, path: &[usize]) -> &mut Self {
        path.iter().fold(self, |marks, &index| &mut marks.children[index])
    }

    fn raise(&mut self, allowed: AllowedChange) {
        if self.allowed < allowed {
            self.allowed = allowed;
            for child in &mut self.children {
                child.raise(allowed);
            }
        }
    }

    /// Notes a fault at `path` in each value on the way, and gives whether it is `node`'s own.
    fn blame(&mut self, node: &Node, path: &[usize], breaks_rule: bool) -> bool {
        let mut is_own = true;
        if let Some((&index, rest)) = path.split_first() {
            let child = &node.children[index];
            is_own = self.children[index].blame(child, rest, breaks_rule) && !child.is_item;
        }
        self.holds_fault = true;
        self.has_own_fault |= is_own;
        self.breaks_rule |= is_own && breaks_rule;
        is_own
    }

    fn raise_repeats(&mut self, list: &Node, allowed: AllowedChange) {
        let mut seen = HashSet::default();
        for (marks, item) in std::iter::zip(&mut self.children, &list.children) {
            if !seen.insert(item) {
                marks.raise(allowed);
            }
        }
    }

    /// Of a loop, only one of each item is owed. Any other repeat may be a row, and leaves a doubt if it goes.
    fn loosen_repeats(&mut self, node: &Node) {
        if node.is_list() {
            let is_spare = node.kind == Kind::Set || ends_in_a_loop(&node.children);
            self.raise_repeats(
                node,
                if is_spare { AllowedChange::Spare } else { AllowedChange::Open },
            );
        }
        for (marks, child) in std::iter::zip(&mut self.children, &node.children) {
            marks.loosen_repeats(child);
        }
    }

    /// The last value that was read may have been cut short, as `12` is from `125`.
    fn leave_open_end(&mut self, unfinished: usize, is_cut_off: bool) {
        self.holds_fault = true;
        self.is_begun = is_cut_off;
        match self.children.last_mut() {
            Some(_) if unfinished <= 1 => {}
            Some(last) => last.leave_open_end(unfinished - 1, is_cut_off),
            None => self.raise(AllowedChange::Spare),
        }
    }

    /// Whether the reply was cut off in `node` before any scalar of it was whole.
    pub(super) fn is_only_begun(&self, node: &Node) -> bool {
        self.is_begun && !self.owes(node, AllowedChange::Spare)
    }

    /// Whether any scalar of `node` has to be there in a retry.
    pub(super) fn owes(&self, node: &Node, below: AllowedChange) -> bool {
        if !node.is_container() {
            return self.allowed < below && (node.is_item || !node.is_absent());
        }
        std::iter::zip(&self.children, &node.children)
            .any(|(marks, child)| marks.owes(child, below))
    }
}
