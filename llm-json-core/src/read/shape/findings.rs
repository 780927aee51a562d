//! Recording issues and repairs. No path or message is built until one is needed.

use super::suspects::Suspect;
use super::{Fitter, Settings};
use crate::base::options::Mode;
use crate::base::outcome::{Cause, Code, Issue, Layer, Mark, RepairKind, ShapeRepairs};
use crate::base::path::{PathId, push_index, push_key};
use crate::base::tree::{Kind, NodeId, Slice, Tree};
use crate::schema::{Field, TyId};
use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{AddAssign, Range};

/// For each layer. Past this, issues are only counted.
const MAX_LISTED: u32 = 1000;

#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub(crate) issues: Vec<Issue>,
    pub(crate) unlisted: usize,
    pub(crate) repairs: ShapeRepairs,
    /// The queries that were taken as written. Any others are among the issues.
    pub(crate) queries: Vec<Issue>,
    /// What is to be [queried](Self::query_suspects) by whoever knows the task.
    pub(crate) suspects: Vec<Suspect>,
}

impl Findings {
    pub(crate) fn query(&mut self, settings: &Settings, query: Issue) {
        if self.has_room_for_query(settings) {
            let list = if settings.takes_queries { &mut self.queries } else { &mut self.issues };
            list.push(query);
        }
    }

    pub(super) fn has_room_for_query(&self, settings: &Settings) -> bool {
        let list = if settings.takes_queries { &self.queries } else { &self.issues };
        list.len() < MAX_LISTED as usize
    }
}

/// A place in the value, as a chain of steps on the call stack.
pub(super) struct At<'a> {
    parent: Option<&'a At<'a>>,
    step: Hop<'a>,
    /// Its path among the repairs', once one has needed it.
    path: Cell<Option<PathId>>,
    /// Whether its type has turned out to be an option.
    is_nullable: Cell<bool>,
}

#[derive(Clone, Copy)]
enum Hop<'a> {
    Root,
    /// A value fitted on its own, out of its container.
    Part {
        in_list: bool,
        field: Option<&'a str>,
    },
    /// A key by its name alone, as for a tag or one that is missing.
    Name(&'a str),
    Field(&'a Field),
    Key(Slice),
    Index(usize),
}

impl<'a> At<'a> {
    #[inline]
    fn new(parent: Option<&'a Self>, step: Hop<'a>) -> Self {
        Self { parent, step, path: Cell::new(None), is_nullable: Cell::new(false) }
    }

    pub(super) fn root() -> Self {
        Self::new(None, Hop::Root)
    }

    pub(super) fn part(in_list: bool, field: Option<&'a str>) -> Self {
        Self::new(None, Hop::Part { in_list, field })
    }

    #[inline]
    pub(super) fn field(&'a self, field: &'a Field) -> Self {
        Self::new(Some(self), Hop::Field(field))
    }

    pub(super) fn name(&'a self, name: &'a str) -> Self {
        Self::new(Some(self), Hop::Name(name))
    }

    pub(super) fn key(&'a self, key: Slice) -> Self {
        Self::new(Some(self), Hop::Key(key))
    }

    #[inline]
    pub(super) fn index(&'a self, index: usize) -> Self {
        Self::new(Some(self), Hop::Index(index))
    }

    pub(super) fn is_root(&self) -> bool {
        matches!(self.step, Hop::Root)
    }

    pub(super) fn is_item(&self) -> bool {
        matches!(self.step, Hop::Index(_) | Hop::Part { in_list: true, .. })
    }

    pub(super) fn field_name(&self) -> Option<&'a str> {
        match self.step {
            Hop::Name(name) => Some(name),
            Hop::Field(field) => Some(&field.name),
            Hop::Part { field, .. } => field,
            _ => None,
        }
    }

    pub(super) fn declaration(&self) -> Option<&'a Field> {
        if let Hop::Field(field) = self.step { Some(field) } else { None }
    }

    pub(super) fn allow_null(&self) {
        self.is_nullable.set(true);
    }

    pub(super) fn is_nullable(&self) -> bool {
        self.is_nullable.get()
    }

    /// Whether it is an item or an entry, or lies within one.
    pub(super) fn is_within_item(&self) -> bool {
        self.way().any(|at| matches!(at.step, Hop::Index(_) | Hop::Key(_)))
    }

    pub(super) fn is_verbatim(&self) -> bool {
        self.way().any(|at| matches!(at.step, Hop::Field(field) if field.verbatim))
    }

    /// This place and those round it, out to the root.
    fn way(&self) -> impl Iterator<Item = &At<'a>> {
        std::iter::successors(Some(self), |at| at.parent)
    }

    pub(super) fn depth(&self) -> usize {
        self.way().count() - 1
    }
}

/// Counts of what a fit found, which is all that a trial keeps.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub(super) misshapen: u32,
    /// Semantic faults other than a wrong choice.
    pub(super) broken: u32,
    /// Wrong choices, which suggest another branch and not a bad value.
    pub(super) mismatched: u32,
    pub(super) repairs: u32,
    /// Repairs that changed more than a spelling.
    pub(super) reshaped: u32,
    pub(super) dropped_keys: u32,
    /// Unknown keys that are faults here, and that serde would pass over.
    pub(super) refused_keys: u32,
    pub(super) known_keys: u32,
    /// A digest of the repairs, equal where two fits make the same ones.
    pub(super) digest: u64,
}

impl Tally {
    #[inline]
    pub(super) fn faults(&self) -> u32 {
        self.misshapen + self.broken + self.mismatched
    }

    pub(super) fn is_exact(&self) -> bool {
        self.faults() == 0 && self.repairs == 0
    }

    /// How many keys serde would pass over.
    pub(super) fn unread_keys(&self) -> u32 {
        self.dropped_keys + self.refused_keys
    }

    /// Whether nothing stands in serde's way, which knows no rules and makes no repairs.
    pub(super) fn is_read_by_serde(&self) -> bool {
        self.misshapen == self.refused_keys
            && self.mismatched == 0
            && self.repairs == self.dropped_keys
    }

    pub(super) fn count_fault(&mut self, code: Code) {
        match code {
            Code::NotAChoice => self.mismatched += 1,
            _ if code.layer() == Layer::Semantic => self.broken += 1,
            _ => self.misshapen += 1,
        }
    }

    pub(super) fn count_repair(&mut self, kind: RepairKind, identity: impl Hash) {
        use RepairKind::*;
        self.repairs += 1;
        self.reshaped +=
            u32::from(!matches!(kind, KeySpelling | KeyAlias | ChoiceSpelling | Synonym));
        self.dropped_keys += u32::from(matches!(kind, UnknownKey | DroppedField));
        let mut hasher = DefaultHasher::new();
        (kind, identity).hash(&mut hasher);
        self.digest = self.digest.wrapping_add(hasher.finish());
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.misshapen += other.misshapen;
        self.broken += other.broken;
        self.mismatched += other.mismatched;
        self.repairs += other.repairs;
        self.reshaped += other.reshaped;
        self.dropped_keys += other.dropped_keys;
        self.refused_keys += other.refused_keys;
        self.known_keys += other.known_keys;
        self.digest = self.digest.wrapping_add(other.digest);
    }
}

/// What had been found at some point, to go back to.
pub(super) struct Checkpoint {
    tally: Tally,
    issues: usize,
    unlisted: usize,
    unknown_keys: usize,
    suspects: usize,
}

impl Hop<'_> {
    fn push_to(self, path: &mut String, tree: &Tree, reply: &str) {
        match self {
            Self::Root | Self::Part { .. } => {}
            Self::Name(name) => push_key(path, name),
            Self::Field(field) => push_key(path, &field.name),
            Self::Key(key) => push_key(path, tree.text(reply, key)),
            Self::Index(index) => push_index(path, index),
        }
    }
}

impl Fitter<'_> {
    pub(super) fn path(&self, at: &At<'_>) -> String {
        let mut path = match at.parent {
            Some(parent) => self.path(parent),
            None => String::new(),
        };
        at.step.push_to(&mut path, self.tree, self.reply);
        path
    }

    pub(super) fn path_id(&mut self, at: &At<'_>) -> PathId {
        if let Some(id) = at.path.get() {
            return id;
        }
        let parent = at.parent.map(|parent| self.path_id(parent));
        let mut step = String::new();
        at.step.push_to(&mut step, self.tree, self.reply);
        let id = self.findings.repairs.paths.add(parent, |text| text.push_str(&step));
        at.path.set(Some(id));
        id
    }

    /// Counts a fault, and lists the issue that `build` gives if there is room.
    pub(super) fn record(&mut self, code: Code, build: &dyn Fn(&Self) -> Issue) {
        self.tally.count_fault(code);
        if self.in_trial {
            return;
        }
        let semantic = self.tally.broken + self.tally.mismatched;
        let count = if code.layer() == Layer::Semantic { semantic } else { self.tally.misshapen };
        if count <= MAX_LISTED {
            let issue = build(self);
            self.findings.issues.push(issue);
        } else {
            self.findings.unlisted += 1;
        }
    }

    #[cold]
    pub(super) fn report(
        &mut self,
        code: Code,
        span: Range<usize>,
        at: &At<'_>,
        build: &dyn Fn(&Self) -> Issue,
    ) {
        self.record(code, &|this| build(this).at(this.path(at), span.clone()));
    }

    /// Reports `node`, with what was expected and what was found.
    #[cold]
    pub(super) fn reject(
        &mut self,
        code: Code,
        node: NodeId,
        at: &At<'_>,
        words: &dyn Fn(&Self) -> (String, String),
    ) {
        self.report(code, self.value(node).span(), at, &|this| {
            let (expected, found) = words(this);
            let is_null = this.value(node).kind() == Kind::Null;
            Issue::mismatch(code, expected, found).caused_by(if is_null {
                Cause::Null
            } else {
                Cause::Other
            })
        });
    }

    /// Asks about something that fits. It is no fault, so it decides no union and loses no item.
    #[cold]
    pub(super) fn query(&mut self, expected: &str, found: String, span: Range<usize>, at: &At<'_>) {
        if !self.in_trial {
            let query = Issue::mismatch(Code::Query, expected, found).at(self.path(at), span);
            self.findings.query(&self.settings, query);
        }
    }

    pub(super) fn repair(&mut self, kind: RepairKind, span: Range<usize>, at: &At<'_>) {
        self.repair_to(kind, span, "", at);
    }

    /// Records a repair that could have led to more than one `target`.
    pub(super) fn repair_to(
        &mut self,
        kind: RepairKind,
        span: Range<usize>,
        target: &str,
        at: &At<'_>,
    ) {
        if self.in_trial {
            self.tally.count_repair(kind, (span, target));
        } else {
            let path = self.path_id(at);
            self.findings.repairs.marks.push((Mark::new(kind, span), path));
        }
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            tally: self.tally,
            issues: self.findings.issues.len(),
            unlisted: self.findings.unlisted,
            unknown_keys: self.unknown_keys.len(),
            suspects: self.findings.suspects.len(),
        }
    }

    pub(super) fn forget_issues_since(&mut self, checkpoint: &Checkpoint) {
        self.tally = checkpoint.tally;
        self.findings.issues.truncate(checkpoint.issues);
        self.findings.unlisted = checkpoint.unlisted;
        self.unknown_keys.truncate(checkpoint.unknown_keys);
        self.findings.suspects.truncate(checkpoint.suspects);
    }

    pub(super) fn has_faults_since(&self, checkpoint: &Checkpoint) -> bool {
        self.tally.faults() > checkpoint.tally.faults()
    }

    /// Fits a value that can be done without, and gives whether it stays. In salvage mode a bad
    /// one goes, as a repair of kind `loss`.
    pub(super) fn fit_or_drop(
        &mut self,
        node: NodeId,
        id: TyId,
        at: &At<'_>,
        loss: RepairKind,
    ) -> bool {
        let checkpoint = self.checkpoint();
        let repairs = self.findings.repairs.marks.len();
        let span = self.value(node).span();
        self.fit(node, id, at);
        if self.settings.mode != Mode::Salvage || !self.has_faults_since(&checkpoint) {
            return true;
        }
        self.forget_issues_since(&checkpoint);
        self.findings.repairs.marks.truncate(repairs);
        self.repair(loss, span, at);
        false
    }
}
