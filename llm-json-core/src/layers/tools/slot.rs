//! One call of a turn across its retries, and what a retry may put in its place.

use super::catalog::Catalog;
use super::entry::Entry;
use super::shortfall::Shortfall;
use crate::base::outcome::{Code, Issue, Rejection};
use crate::read::answer::Node;
use crate::run::retry::{EarlierAnswers, Guard, Rejected};
use crate::schema::ROOT;

/// The place of one call in the turn.
#[derive(Default)]
pub(super) struct CallSlot {
    /// The call as it was last written.
    pub(super) entry: Entry,
    /// What passed in the faulty calls that have stood here.
    pub(super) earlier: EarlierAnswers,
    /// Their faults, which no made-up value may mend.
    pub(super) guard: Guard,
    /// The tools and arguments that they asked for, and that do not exist.
    pub(super) shortfalls: Vec<Shortfall>,
    /// Whether a retry has replaced its first call.
    pub(super) is_fixed: bool,
    /// Whether that fix came without the good calls, and had no argument that it was held to.
    pub(super) is_unproven: bool,
}

impl CallSlot {
    pub(super) fn new(entry: Entry) -> Self {
        Self { entry, ..Self::default() }
    }

    /// Records what passed and what failed in its call, now that all its faults are known.
    pub(super) fn record_faults(&mut self, catalog: &Catalog) {
        self.shortfalls.append(&mut Shortfall::all_in(&self.entry));
        if let Some(rejected) = self.rejected() {
            self.earlier.note(&rejected);
            let graph = match self.entry.tool {
                Some(tool) => &catalog.tool(tool).arguments.0,
                None => catalog.options.graph(),
            };
            self.guard.note(&rejected, graph);
        }
    }

    /// The arguments of its call with their faults, if it has both.
    pub(super) fn rejected(&self) -> Option<Rejected> {
        let Entry { arguments, faults, .. } = &self.entry;
        if faults.is_empty() {
            return None;
        }
        let mut exact = Vec::new();
        for fault in faults {
            // A check on a call that names an argument has said which is wrong.
            if fault.code() == Code::Check || fault.is_from_check() {
                exact.push(Issue::mismatch(Code::Check, "", "").with_path(fault.path().to_owned()));
            } else {
                exact.push(fault.clone());
            }
        }
        let faults = Rejection::new(exact, 0, "");
        Some(Rejected::merged(arguments.clone()?).with_issues_of(&faults))
    }

    /// Whether `call` is this slot's good call again, or a fix of its faulty one. A fix may be at
    /// fault itself, and is then held to the same when it comes again.
    pub(super) fn takes(&self, call: &Entry) -> bool {
        if self.entry.is_good() {
            return self.entry.is_same(call);
        }
        if self.entry.tool.is_some() && call.tool != self.entry.tool {
            return false;
        }
        match (self.earlier.latest(), &call.arguments) {
            (Some(passed), Some(arguments)) => passed.is_kept_by(arguments),
            _ => true,
        }
    }

    /// Whether it has no argument that a fix could be known by.
    pub(super) fn is_blank(&self) -> bool {
        let arguments = self.entry.arguments.as_ref();
        self.earlier.is_empty() || arguments.is_some_and(|all| all.children.is_empty())
    }

    /// Whether `fix` might be `other` over again, as it is with a memo added or reworded. To be
    /// another call it must differ in an argument that is required, or that the faulty call had.
    pub(super) fn may_repeat(&self, fix: &Entry, other: &Entry, catalog: &Catalog) -> bool {
        let (Some(tool), Some(new), Some(old)) = (other.tool, &fix.arguments, &other.arguments)
        else {
            return false;
        };
        let arguments = &catalog.tool(tool).arguments.0[ROOT];
        let fields = arguments.fields();
        let needs_none = arguments.object().is_none_or(|object| object.required == 0);
        let had =
            |key: &str| self.entry.arguments.as_ref()?.member(key).filter(|had| !had.is_null());
        let tells_apart = |argument: &Node| {
            let key = &*argument.key;
            let is_required = || fields.iter().any(|field| field.required && field.name == key);
            !argument.is_null()
                && old.member(key) != Some(argument)
                && (is_required() || had(key).is_some() || needs_none && old.member(key).is_some())
        };
        fix.tool == other.tool && !new.children.iter().any(tells_apart)
    }
}
