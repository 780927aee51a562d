//! How a later answer departs from what had passed.

use super::mends::{Mends, is_respelling};
use super::passed::{AllowedChange, Marks, Passed};
use super::rejected::{Extent, UNFINISHED};
use crate::base::path::push_key;
use crate::base::table::HashSet;
use crate::base::text::clip;
use crate::read::answer::{Kind, Node, align};
use std::cell::LazyCell;
use std::cell::OnceCell;

/// Mended keys are compared in pairs, so only this many are, and only this far.
const MAX_RESPELLED_KEYS: usize = 32;
const MAX_KEY_CHARS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum How {
    /// It had to stay, and is gone.
    Lost,
    /// It could go, and is gone.
    Withdrawn,
    /// It is gone with every other item of its list that was at fault.
    Emptied,
    Changed,
    Added,
    /// The items of this list are in another order.
    Reordered,
    /// The reply was cut off in it, and what is there now does not go on from that.
    Abandoned,
    /// Its key had a second value, which is not in the tree, so nothing shows what became of that.
    Twinned,
    /// It was at fault, and has what looks like the mend of another.
    Swapped,
}

pub(super) struct Departure<'a> {
    pub(super) how: How,
    /// The value's path in the later answer. For an item that is gone, that of what held it.
    pub(super) path: String,
    /// What the earlier answer had, and its path there.
    pub(super) was: Option<(&'a Node, String)>,
    /// Whether no issue could have been asking for it.
    pub(super) is_unasked: bool,
}

impl Passed {
    /// How `later` departs from the value at `path`.
    pub(super) fn departures(&self, path: &[usize], later: &Node) -> Vec<Departure<'_>> {
        let marks = path.iter().fold(&self.marks, |marks, &index| &marks.children[index]);
        let words = self.root.spell(path);
        let mut walk = Walk {
            passed: self,
            later,
            scalars: OnceCell::new(),
            old_path: words.clone(),
            new_path: words,
            found: Vec::new(),
            mends: Mends::default(),
        };
        walk.compare(self.root.at(path), marks, later);
        for (old, path) in walk.mends.swapped() {
            let was = Some((old, path.clone()));
            walk.found.push(Departure { how: How::Swapped, path, was, is_unasked: false });
        }
        walk.found
    }

    /// Whether `later` does nothing but mend what was at fault.
    pub(crate) fn is_kept_by(&self, later: &Node) -> bool {
        !self.departures(&[], later).iter().any(|departure| departure.is_unasked)
    }

    /// Whether any value passed, by which a later answer could be known.
    pub(crate) fn holds_any(&self) -> bool {
        self.marks.owes(&self.root, AllowedChange::Faulty)
    }
}

struct Walk<'a, 'l> {
    passed: &'a Passed,
    later: &'l Node,
    scalars: OnceCell<HashSet<&'l Node>>,
    old_path: String,
    new_path: String,
    found: Vec<Departure<'a>>,
    mends: Mends<'a>,
}

impl<'a> Walk<'a, '_> {
    fn note(&mut self, how: How, was: Option<&'a Node>, allowed: AllowedChange) {
        let was = was.map(|was| (was, self.old_path.clone()));
        let is_unasked =
            how == How::Lost || how != How::Withdrawn && allowed == AllowedChange::Passed;
        self.found.push(Departure { how, path: self.new_path.clone(), was, is_unasked });
    }

    fn compare(&mut self, old: &'a Node, marks: &Marks, new: &Node) {
        if marks.has_twin {
            self.note(How::Twinned, Some(old), AllowedChange::Faulty);
        }
        if marks.is_only_begun(old) {
            if !old.is_container() {
                if !self.goes_on_with(old, new) {
                    self.note(How::Abandoned, Some(old), AllowedChange::Spare);
                }
                return;
            }
            // Too little of it may be there to tell its type, so that is not compared.
            if old.kind == new.kind {
                return self.compare_children(old, marks, new);
            }
        }
        // A retry is told to give null for what it cannot find, so it may not mean to clear the field.
        if new.is_stated_null && !old.is_null() {
            return self.note(How::Changed, Some(old), marks.allowed);
        }
        if new.is_null() && !old.is_null() {
            return self.gone(old, marks);
        }
        if marks.allowed == AllowedChange::Faulty
            && old.ty.is_none()
            && old.size_as_list() > new.size_as_list()
            && new.is_list()
        {
            // What is in `{"rows": [a, b], "count": 2}` has no types if a list was wanted, but it can be counted.
            return self.note(How::Withdrawn, Some(old), marks.allowed);
        }
        // A row of a table that had too many cells may have been two rows.
        if old.ty.is_none()
            && old.is_list()
            && new.kind == Kind::Object
            && old.values() > new.children.len()
        {
            return self.note(How::Changed, Some(old), marks.allowed);
        }
        // `1260` to `1250` mends a misreading. `1260` to `90` may be any value that is merely there.
        if marks.may_be_null
            && !old.is_container()
            && !old.says_no_value()
            && !is_respelling(&old.text, &new.text)
        {
            return self.note(How::Changed, Some(old), marks.allowed);
        }
        if marks.allowed >= AllowedChange::Faulty || !marks.holds_fault && old == new {
            return;
        }
        // Another variant of an enum has other fields, and is a change as a whole.
        let is_other_variant = new.ty.is_some() && old.ty != new.ty;
        if old.is_container() && old.kind == new.kind && !is_other_variant {
            self.compare_children(old, marks, new);
        } else if old.is_container() && new.ty.is_none() {
            self.gone(old, marks);
        } else if old != new && !(old.is_null() && self.passed.has_stray_key) {
            self.note(How::Changed, Some(old), marks.allowed);
        }
    }

    /// Whether `new` goes on with the half-written scalar `begun`. Closing it as it stood is not that,
    /// unless the model came to the same value unprompted, and wrote more after it.
    fn goes_on_with(&self, begun: &Node, new: &Node) -> bool {
        let written = begun.text.trim_end_matches(UNFINISHED).to_lowercase();
        let now = new.text.to_lowercase();
        if now == written && matches!(new.kind, Kind::Text | Kind::Number | Kind::Decimal) {
            let mut last = self.later;
            while let Some(child) = last.children.last() {
                last = child;
            }
            return self.passed.is_end_unseen && !std::ptr::eq(last, new);
        }
        // In `{a: 'x', b`, the string may have ended at its second quote.
        now.starts_with(written.split(['"', '\'']).next().unwrap_or_default())
    }

    fn compare_children(&mut self, old: &'a Node, marks: &Marks, new: &Node) {
        let is_unsettled = |index: usize| {
            marks.children[index].holds_fault
                || marks.children[index].allowed >= AllowedChange::Faulty
        };
        let mut partners = align(old, new, &is_unsettled);
        unpair_copies(old, new, &mut partners, &is_unsettled);
        pair_begun(old, marks, new, &mut partners);
        pair_strays(old, marks, new, &mut partners);
        let (old_len, new_len) = (self.old_path.len(), self.new_path.len());
        let first = self.found.len();
        let mut is_paired = vec![false; new.children.len()];
        for (index, &partner) in partners.iter().enumerate() {
            let (child, marks) = (&old.children[index], &marks.children[index]);
            old.push_step(&mut self.old_path, index);
            match partner {
                Some(place) => {
                    is_paired[place] = true;
                    new.push_step(&mut self.new_path, place);
                    let later = &new.children[place];
                    if child.key == later.key || marks.has_twin {
                        self.compare(child, marks, later);
                    } else if child != later {
                        self.note(How::Changed, Some(child), marks.allowed);
                    }
                    // The items of a set have no places to swap.
                    if marks.allowed == AllowedChange::Faulty && old.kind != Kind::Set {
                        self.mends.note(child, later, &self.new_path);
                    }
                }
                None => {
                    if !child.is_item {
                        push_key(&mut self.new_path, &child.key);
                    }
                    self.gone(child, marks);
                }
            }
            self.old_path.truncate(old_len);
            self.new_path.truncate(new_len);
        }
        let gone = &mut self.found[first..];
        let is_emptied = new.is_empty() && gone.len() > 1;
        if marks.allowed < AllowedChange::Open
            && (is_emptied || withdraws_all_that_break_rules(old, marks, new, &partners))
        {
            for one in gone {
                if one.how == How::Withdrawn {
                    one.how = How::Emptied;
                    one.is_unasked = true;
                }
            }
        }
        if old.kind == Kind::List && is_reordered(marks, &partners) {
            self.note(How::Reordered, None, marks.allowed);
        }
        if !marks.may_grow && self.passed.extent == Extent::Whole {
            self.note_additions(new, &is_paired, marks.allowed);
        } else if marks.is_begun && old.kind == Kind::List {
            // A list that was cut off grows at its end. Among items that repeat, any list may hold the kept ones.
            let mut end = 0;
            for (index, marks) in marks.children.iter().enumerate() {
                if !marks.is_begun
                    && marks.allowed != AllowedChange::Spare
                    && let Some(place) = partners[index]
                {
                    end = end.max(place);
                }
            }
            self.note_additions(new, &is_paired[..end], AllowedChange::Open);
        }
    }

    fn note_additions(&mut self, new: &Node, is_paired: &[bool], allowed: AllowedChange) {
        let len = self.new_path.len();
        for (place, child) in new.children[..is_paired.len()].iter().enumerate() {
            let is_addition = child.is_item || !(child.is_empty() || self.passed.has_stray_key);
            if !is_paired[place] && is_addition {
                new.push_step(&mut self.new_path, place);
                self.note(How::Added, None, allowed);
                self.new_path.truncate(len);
            }
        }
    }

    fn gone(&mut self, old: &'a Node, marks: &Marks) {
        if marks.is_only_begun(old) {
            // `"note":` has promised nothing, since it may have gone on with null.
            let mut is_written = old.is_item;
            old.for_each(&mut |node| is_written |= node.text.contains(|c| c != UNFINISHED));
            if is_written {
                self.note(How::Abandoned, Some(old), AllowedChange::Spare);
            }
            return;
        }
        let may_be_null = marks.may_be_null && !old.is_item;
        if may_be_null
            || !marks.owes(old, AllowedChange::Spare) && !marks.has_own_fault
            || self.has_moved(old)
        {
            return;
        }
        // An item that is at fault may be withdrawn with all that is in it, unless it was only cut off.
        let is_withdrawable = old.is_item && marks.has_own_fault;
        let is_entry_at_fault = is_withdrawable && !old.key.is_empty();
        if marks.owes(old, AllowedChange::Open) && !is_withdrawable {
            self.note(How::Lost, Some(old), marks.allowed);
        } else if marks.allowed != AllowedChange::Spare || is_entry_at_fault {
            self.note(How::Withdrawn, Some(old), marks.allowed);
        }
    }

    /// Whether `old` stood in a damaged text, and all its scalars are somewhere in the later answer.
    fn has_moved(&self, old: &Node) -> bool {
        if self.passed.extent != Extent::Doubtful {
            return false;
        }
        let scalars = self.scalars.get_or_init(|| {
            let mut scalars = HashSet::default();
            self.later.for_each(&mut |node| {
                if !node.is_container() {
                    scalars.insert(node);
                }
            });
            scalars
        });
        let mut has_moved = true;
        old.for_each(&mut |node| {
            has_moved &= node.is_container() || node.is_null() || scalars.contains(node)
        });
        has_moved
    }
}

impl Node {
    /// How many items it stands for: those of its longest list, or else one unless it is empty.
    fn size_as_list(&self) -> usize {
        if self.is_list() {
            return self.children.len();
        }
        let mut size = usize::from(!self.is_empty());
        for child in &self.children {
            size = size.max(child.size_as_list());
        }
        size
    }
}

/// Whether the items that are part of the answer have come back in another order.
fn is_reordered(marks: &Marks, partners: &[Option<usize>]) -> bool {
    let mut previous = 0;
    for (index, marks) in marks.children.iter().enumerate() {
        if marks.allowed != AllowedChange::Spare
            && let Some(place) = partners[index]
        {
            if place < previous {
                return true;
            }
            previous = place;
        }
    }
    false
}

/// Whether several items broke rules and none is left, which hides their fault and does not mend it.
fn withdraws_all_that_break_rules(
    old: &Node,
    marks: &Marks,
    new: &Node,
    partners: &[Option<usize>],
) -> bool {
    let mut withdrawn = 0;
    for (index, (item, marks)) in std::iter::zip(&old.children, &marks.children).enumerate() {
        let is_row = item.is_item && !item.is_empty() && marks.allowed != AllowedChange::Spare;
        if is_row && marks.breaks_rule {
            if partners[index].is_some_and(|place| !new.children[place].is_null()) {
                return false;
            }
            withdrawn += 1;
        }
    }
    // Entries that came back under other keys were not withdrawn.
    withdrawn > 1 && (old.is_list() || new.children.len() < old.children.len())
}

/// A row that has become a copy of another row has not been changed, but lost.
fn unpair_copies(
    old: &Node,
    new: &Node,
    partners: &mut [Option<usize>],
    is_unsettled: &dyn Fn(usize) -> bool,
) {
    if !old.is_list() {
        return;
    }
    let rows = LazyCell::new(|| old.children.iter().collect::<HashSet<&Node>>());
    for (index, partner) in partners.iter_mut().enumerate() {
        let Some(place) = *partner else { continue };
        let (row, later) = (&old.children[index], &new.children[place]);
        if row.is_container() && !is_unsettled(index) && row != later && rows.contains(later) {
            *partner = None;
        }
    }
}

/// The `4` of `[30, 4` is the start of the item after 30, even if there is a 4 further on.
fn pair_begun(old: &Node, marks: &Marks, new: &Node, partners: &mut [Option<usize>]) {
    let [.., Some(previous), _] = *partners else { return };
    let last = partners.len() - 1;
    let next = previous + 1;
    if old.is_list()
        && marks.children[last].is_only_begun(&old.children[last])
        && next < new.children.len()
        && !partners.contains(&Some(next))
    {
        partners[last] = Some(next);
    }
}

/// The entries whose keys were refused, as in `{"two": 2}`, are those with new keys: in order, unless
/// their spellings say otherwise.
fn pair_strays(old: &Node, marks: &Marks, new: &Node, partners: &mut [Option<usize>]) {
    if old.kind != Kind::Object {
        return;
    }
    let mut is_paired = vec![false; new.children.len()];
    for partner in partners.iter() {
        if let Some(place) = *partner {
            is_paired[place] = true;
        }
    }
    let mut strays = Vec::new();
    for (index, entry) in old.children.iter().enumerate() {
        let marks = &marks.children[index];
        let is_refused = entry.slot.is_none() && marks.has_own_fault || marks.may_be_misnamed;
        if partners[index].is_none() && is_refused {
            strays.push(index);
        }
    }
    let mut pairs = Vec::new();
    for (place, entry) in new.children.iter().enumerate() {
        if !is_paired[place]
            && !entry.is_null()
            && let Some(&index) = strays.get(pairs.len())
        {
            pairs.push((index, place));
        }
    }
    // `{"Redd": 1, "Bleu": 2}` to `{"Blue": 1, "Red": 2}` has changed both values.
    let distance = |index: usize, place: usize| {
        let key = |entry: &Node| clip(&entry.key, MAX_KEY_CHARS).to_lowercase();
        strsim::osa_distance(&key(&old.children[index]), &key(&new.children[place]))
    };
    for later in 0..pairs.len().min(MAX_RESPELLED_KEYS) {
        for earlier in 0..later {
            let (a, x) = pairs[earlier];
            let (b, y) = pairs[later];
            if distance(a, y) + distance(b, x) < distance(a, x) + distance(b, y) {
                pairs[earlier] = (a, y);
                pairs[later] = (b, x);
            }
        }
    }
    for (index, place) in pairs {
        // The fault in `{"a": 300}` may have been the value's, and then `{"b": 30}` is another entry.
        let entry = &old.children[index];
        partners[index] = (entry.slot.is_none() || *entry == new.children[place]).then_some(place);
    }
}
