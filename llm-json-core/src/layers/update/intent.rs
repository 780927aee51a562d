//! Holds a patch that retries have mended to what the model first meant to do.

use super::operation::{Edit, Operation};
use super::pointer::{Spot, Target};
use super::stored::{Stored, is_stored, stored_position};
use super::strays::strays;
use super::trial::Trial;
use crate::base::outcome::{Cause, Code, Doubt, Issue, Reason};
use crate::base::path::joined;
use crate::base::table::{HashMap, HashSet};
use crate::read::answer::{Node, Path};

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
    operations: Vec<(Operation, Standing)>,
    /// Whether its reply was read to the end, so that any other operation is an afterthought.
    pub(super) is_whole: bool,
}

impl Intent {
    pub(super) fn of(trial: &Trial) -> Self {
        let mut operations = Vec::new();
        for (index, operation) in trial.operations.iter().enumerate() {
            let standing = trial.faults_of(index).map(standing).max().unwrap_or(Standing::Sound);
            operations.push((operation.clone(), standing));
        }
        Self { operations, is_whole: true }
    }

    pub(super) fn of_fragments(operations: Vec<Operation>) -> Self {
        let operations = operations.into_iter().map(|one| (one, Standing::Doubtful)).collect();
        Self { operations, is_whole: false }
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
        // The sound ones come first, since the new items of a list are theirs before any other's.
        let (sound, faulty): (Vec<_>, Vec<_>) =
            self.operations.iter().partition(|(_, standing)| *standing == Standing::Sound);
        for (operation, standing) in sound.into_iter().chain(faulty) {
            let Some(edit) = &operation.edit else {
                // A move takes two operations to make.
                let parts = if operation.verb() == "move" { 2 } else { 1 };
                unplaced.extend(std::iter::repeat_n(operation, parts));
                continue;
            };
            let path = effects.path_of(&edit.target);
            if !effects.has_any(edit) {
                doubts.push(withdrawal(operation, &path));
                dropped = dropped.or((*standing == Standing::Broken).then_some((operation, path)));
            } else if *standing != Standing::Sound {
                has_mend = true;
            } else if !effects.has_same(edit) {
                let message = format!("a retry overruled {}", operation.shown());
                doubts.push(Doubt::new(path, Reason::Changed, message));
            }
        }
        let afterthoughts = if self.is_whole { self.afterthoughts(later) } else { Vec::new() };
        if let Some((operation, path)) = dropped.filter(|_| !has_mend && afterthoughts.is_empty()) {
            let expected = format!("{} to be corrected", operation.shown());
            return Err(Issue::mismatch(Code::ItemsLost, expected, "it left out").with_path(path));
        }
        // Each operation that named no place accounts for one in a new place.
        for operation in unplaced.iter().skip(afterthoughts.len()) {
            doubts.push(withdrawal(operation, ""));
        }
        // One of two that had the same place may have been meant for another.
        let rivals = self.operations.iter().filter(|(one, _)| one.is_in_conflict).count();
        let accounted_for = unplaced.len() + rivals.saturating_sub(1);
        let written = self.scalars();
        doubts.extend(strays(&unplaced, later, &afterthoughts, stored));
        for (rank, (edit, path)) in afterthoughts.into_iter().enumerate() {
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

    /// The edits of `later` in places that this patch did not name, each with its path.
    fn afterthoughts<'a>(&self, later: &'a Trial) -> Vec<(&'a Edit, &'a str)> {
        let mut named: HashSet<&Target> = HashSet::default();
        let mut items: HashMap<&Path, usize> = HashMap::default();
        for (operation, _) in &self.operations {
            let Some(target) = operation.target() else { continue };
            named.insert(target);
            if target.is_gap() {
                *items.entry(&target.path).or_default() += 1;
            }
        }
        let mut afterthoughts = Vec::new();
        for (operation, path) in std::iter::zip(&later.operations, &later.paths) {
            let Some(edit) = &operation.edit else { continue };
            if edit.target.covers().any(|cover| named.contains(&cover)) {
                continue;
            }
            match items.get_mut(&edit.target.path) {
                Some(count @ 1..) if edit.target.is_gap() => *count -= 1,
                _ => afterthoughts.push((edit, path.as_str())),
            }
        }
        afterthoughts
    }

    /// The text of each scalar that it had as a value.
    fn scalars(&self) -> HashSet<&str> {
        let mut scalars = HashSet::default();
        for (operation, _) in &self.operations {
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
    edits: HashSet<&'a Edit>,
    /// What stands in the place of each stored value, and its path, by their serial number.
    now: HashMap<u32, (&'a Node, String)>,
    /// How many of each list's new items no edit has accounted for yet.
    new_items: HashMap<u32, usize>,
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
                edits.insert(edit);
            }
        }
        Self { stored, edits, now, new_items: HashMap::default() }
    }

    /// The path in the result of `target`, or of the nearest of its holders that is left.
    fn path_of(&self, target: &Target) -> String {
        let holders = (0..=target.path.len()).map(|len| self.stored.root.at(&target.path[..len]));
        let nearest = holders.rev().find_map(|holder| self.now.get(&holder.serial));
        nearest.map(|(_, path)| path.clone()).unwrap_or_default()
    }

    fn has_any(&mut self, edit: &Edit) -> bool {
        let old = self.stored.root.at(&edit.target.path);
        let Some(&(now, _)) = self.now.get(&old.serial) else { return true };
        match &edit.target.spot {
            _ if self.edits.contains(edit) && !edit.target.is_gap() => true,
            Spot::Value => now != old || edit.value.as_ref() == Some(old),
            Spot::Key(key) => now.member(key).is_some(),
            Spot::Before(_) => {
                let is_new = |item: &&Node| stored_position(old, item).is_none();
                let count = || now.children.iter().filter(is_new).count();
                let left = self.new_items.entry(old.serial).or_insert_with(count);
                let is_accounted_for = *left > 0 || self.edits.contains(edit);
                *left = left.saturating_sub(1);
                is_accounted_for
            }
        }
    }

    fn has_same(&self, edit: &Edit) -> bool {
        let old = self.stored.root.at(&edit.target.path);
        let now = self.now.get(&old.serial).map(|&(now, _)| now);
        let value = edit.value.as_ref();
        self.edits.contains(edit)
            || match &edit.target.spot {
                Spot::Value => now == value,
                Spot::Key(key) => now.and_then(|now| now.member(key)) == value,
                Spot::Before(_) => {
                    now.zip(value).is_some_and(|(now, it)| now.children.contains(it))
                }
            }
    }
}
