//! Holds a patch that retries have mended to what the model first meant to do.

use super::operation::{Edit, Operation, places_of};
use super::pointer::{Spot, Target};
use super::stored::{Stored, is_stored, stored_position};
use super::strays::strays;
use super::trial::Trial;
use crate::base::order::Order;
use crate::base::outcome::{Cause, Code, Doubt, Issue, Reason};
use crate::base::path::joined;
use crate::base::table::{HashMap, HashSet};
use crate::read::answer::Node;

/// What had to become of an operation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Sound,
    /// The task may not call for it at all.
    Doubtful,
    /// Its value broke a rule, so to drop it is to leave the stored value out of date.
    Broken,
}

pub(super) struct Intent {
    operations: Vec<Operation>,
    /// One for each operation.
    standings: Vec<Standing>,
    /// Whether its reply was read to the end, so that any other operation is an afterthought.
    pub(super) is_whole: bool,
}

impl Intent {
    pub(super) fn of(trial: &Trial) -> Self {
        let mut standings = vec![Standing::Sound; trial.operations.len()];
        for (index, worst) in standings.iter_mut().enumerate() {
            for fault in trial.faults_of(index) {
                *worst = standing(fault).max(*worst);
            }
        }
        Self { operations: trial.operations.clone(), standings, is_whole: true }
    }

    pub(super) fn of_fragments(operations: Vec<Operation>) -> Self {
        let standings = vec![Standing::Doubtful; operations.len()];
        Self { operations, standings, is_whole: false }
    }

    /// The doubts about what `later` does otherwise. `is_given` says whether the task has the scalar at a path.
    ///
    /// # Errors
    ///
    /// If it has left out every operation that was to be mended.
    pub(super) fn hold(
        &self,
        later: &Trial,
        stored: &Stored,
        is_given: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Doubt>, Issue> {
        let mut effects = Effects::of(later, stored);
        let mut doubts = Vec::new();
        let mut unplaced = Vec::new();
        let mut dropped = None;
        let mut has_mend = false;
        let mut rivals = 0_usize;
        for index in self.sound_first() {
            let operation = &self.operations[index];
            let standing = self.standings[index];
            rivals += usize::from(operation.is_in_conflict);
            let Some(edit) = &operation.edit else {
                unplaced.push(operation);
                // A move takes two operations to make.
                if operation.verb() == "move" {
                    unplaced.push(operation);
                }
                continue;
            };
            let path = effects.path_of(&edit.target);
            if !effects.has_any(edit) {
                doubts.push(withdrawal(operation, &path));
                if standing == Standing::Broken && dropped.is_none() {
                    dropped = Some((operation, path));
                }
            } else if standing != Standing::Sound {
                has_mend = true;
            } else if !effects.has_same(edit) {
                let message = format!("a retry overruled {}", operation.shown());
                doubts.push(Doubt::new(path, Reason::Changed, message));
            }
        }
        let afterthoughts =
            if self.is_whole { self.afterthoughts(later, stored) } else { Vec::new() };
        if let Some((operation, path)) = dropped
            && !has_mend
            && afterthoughts.is_empty()
        {
            let expected = format!("{} to be corrected", operation.shown());
            return Err(Issue::mismatch(Code::ItemsLost, expected, "it left out").with_path(path));
        }
        // Each operation that named no place accounts for one in a new place.
        for operation in unplaced.iter().skip(afterthoughts.len()) {
            doubts.push(withdrawal(operation, ""));
        }
        // One of two that had the same place may have been meant for another.
        let accounted_for = unplaced.len() + rivals.saturating_sub(1);
        let written = self.scalars();
        doubts.append(&mut strays(&unplaced, later, &afterthoughts, stored));
        for (rank, &(edit, path)) in afterthoughts.iter().enumerate() {
            let takes_away = edit.takes_away();
            if rank >= accounted_for && (takes_away || edit.target.is_gap()) {
                let what = if takes_away { "removed a value here" } else { "added it" };
                doubts.push(Doubt::new(path, Reason::Changed, format!("only a retry {what}")));
            }
            for (path, scalar) in new_scalars(edit, path) {
                if !written.contains(&*scalar.text) && !is_given(&path) {
                    let message = "only a retry set it, and nothing shows that the task gives it";
                    doubts.push(Doubt::new(path, Reason::NotGiven, message));
                }
            }
        }
        Ok(doubts)
    }

    /// The indices of its operations. The new items of a list are the sound ones' before any other's.
    fn sound_first(&self) -> Vec<usize> {
        let mut indices: Vec<usize> = (0..self.standings.len()).collect();
        indices.order_by_key(|&index| self.standings[index] != Standing::Sound);
        indices
    }

    /// The edits of `later` in places that this patch did not name, each with its path.
    fn afterthoughts<'a>(&self, later: &'a Trial, stored: &Stored) -> Vec<(&'a Edit, &'a str)> {
        let named = places_of(&self.operations);
        let list_of = |gap: &Target| stored.root.at(&gap.path).serial as usize;
        let mut new_items: HashMap<usize, usize> = HashMap::default();
        for operation in &self.operations {
            if let Some(target) = operation.target()
                && target.is_gap()
            {
                *new_items.entry(list_of(target)).or_default() += 1;
            }
        }
        let mut afterthoughts = Vec::new();
        for (index, operation) in later.operations.iter().enumerate() {
            let Some(edit) = &operation.edit else { continue };
            if operation.is_covered_by(&named) {
                continue;
            }
            match new_items.get_mut(&list_of(&edit.target)) {
                Some(count @ 1..) if edit.target.is_gap() => *count -= 1,
                _ => afterthoughts.push((edit, later.paths[index].as_str())),
            }
        }
        afterthoughts
    }

    /// The text of each scalar that it had as a value.
    fn scalars(&self) -> HashSet<&str> {
        let mut scalars = HashSet::default();
        for operation in &self.operations {
            if let Some(value) = operation.value().or(operation.member("value")) {
                value.for_each(&mut |node| _ = scalars.insert(&*node.text));
            }
        }
        scalars
    }
}

fn standing(fault: &Issue) -> Standing {
    use Code::*;
    match fault.code() {
        _ if fault.cause() == Cause::Null => Standing::Doubtful,
        WrongType | NotAChoice | OutOfRange | TooShort | TooLong | Pattern | Format | Check
        | InvalidValue => Standing::Broken,
        _ => Standing::Doubtful,
    }
}

pub(super) fn withdrawal(operation: &Operation, path: &str) -> Doubt {
    Doubt::new(path, Reason::Changed, format!("a retry withdrew {}", operation.shown()))
}

/// The scalars that `edit` brings in at `path`, each with its own path.
pub(super) fn new_scalars<'a>(edit: &'a Edit, path: &str) -> Vec<(String, &'a Node)> {
    let mut scalars = Vec::new();
    if let Some(value) = &edit.value {
        value.for_each_leaf(&mut |within, leaf| {
            if !is_stored(leaf) && !leaf.is_empty() {
                scalars.push((joined(path, within), leaf));
            }
        });
    }
    scalars
}

/// What a later patch has done in the places of an earlier one.
struct Effects<'a> {
    stored: &'a Stored,
    edits: HashSet<Edit>,
    /// What stands in the place of each stored value, and its path, by their serial number.
    now: HashMap<u32, (&'a Node, String)>,
    /// How many of each list's new items no edit has accounted for yet.
    new_items: HashMap<usize, usize>,
}

impl<'a> Effects<'a> {
    fn of(later: &'a Trial, stored: &'a Stored) -> Self {
        let mut now = HashMap::default();
        later.result.for_each_with_path(&mut |path, node| {
            now.insert(node.serial, (node, path.to_owned()));
        });
        let mut edits = HashSet::default();
        for operation in &later.operations {
            if let Some(edit) = &operation.edit {
                edits.insert(edit.clone());
            }
        }
        Self { stored, edits, now, new_items: HashMap::default() }
    }

    /// The path in the result of `target`, or of the nearest of its holders that is left.
    fn path_of(&self, target: &Target) -> String {
        for len in (0..=target.path.len()).rev() {
            let holder = self.stored.root.at(&target.path[..len]);
            if let Some((_, path)) = self.now.get(&holder.serial) {
                return path.clone();
            }
        }
        String::new()
    }

    fn has_any(&mut self, edit: &Edit) -> bool {
        let old = self.stored.root.at(&edit.target.path);
        let Some(&(now, _)) = self.now.get(&old.serial) else { return true };
        match &edit.target.spot {
            _ if self.edits.contains(edit) && !edit.target.is_gap() => true,
            Spot::Value => now != old || edit.value.as_ref() == Some(old),
            Spot::Key(key) => now.member(key).is_some(),
            Spot::Before(_) => {
                let left = self.new_items.entry(old.serial as usize);
                let left = left.or_insert_with(|| count_new_items(old, now));
                let is_accounted_for = *left > 0 || self.edits.contains(edit);
                *left = left.saturating_sub(1);
                is_accounted_for
            }
        }
    }

    fn has_same(&self, edit: &Edit) -> bool {
        let old = self.stored.root.at(&edit.target.path);
        if self.edits.contains(edit) {
            return true;
        }
        let value = edit.value.as_ref();
        let Some(&(now, _)) = self.now.get(&old.serial) else {
            return value.is_none() && !edit.target.is_gap();
        };
        match &edit.target.spot {
            Spot::Value => Some(now) == value,
            Spot::Key(key) => now.member(key) == value,
            Spot::Before(_) => value.is_some_and(|item| now.children.contains(item)),
        }
    }
}

/// How many items of the list that `old` has become are none of its own.
fn count_new_items(old: &Node, now: &Node) -> usize {
    now.children.iter().filter(|item| stored_position(old, item).is_none()).count()
}
