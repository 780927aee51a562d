//! Checks each value that is complete, and shows it. The watch's path is that of the value.

use super::event::{Event, Part};
use super::position::{Fit, Place};
use super::trust::may_be_placeholder;
use super::watcher::Watcher;
use crate::base::options::Mode;
use crate::base::outcome::{Issue, Layer};
use crate::base::tree::{Cursor, Kind};
use crate::read::rules;
use crate::read::shape::{self, Findings};
use std::ops::Range;

impl Watcher<'_> {
    /// Whether `value` may have a raw backslash, which is an escape if the whole turns out to be a
    /// valid instance of a lenient schema.
    #[inline]
    pub(super) fn may_be_reread(&self, value: Cursor<'_>) -> bool {
        fn has_backslash(value: Cursor<'_>) -> bool {
            value.text().contains('\\') || value.children().any(has_backslash)
        }
        self.graph.oracle.is_some() && has_backslash(value)
    }

    /// Whether `container` may have a fault of its own, beside those of its values.
    pub(super) fn is_suspect(&self, container: Cursor<'_>, place: Place<'_>) -> bool {
        let ty = &self.graph[self.graph.present(place.ty)];
        !ty.checks.is_empty() || ty.takes(container.kind()) && !rules::all_hold(ty, container)
    }

    /// Shows a complete value, or notes its faults.
    #[inline(always)]
    pub(super) fn conclude(
        &mut self,
        value: Cursor<'_>,
        place: Place<'_>,
        is_plain: bool,
        is_json: bool,
    ) -> Fit {
        if !is_plain {
            return self.fit_copy(value, place, is_json);
        }
        self.show_as_is(value, place, is_json);
        Fit::Plain
    }

    /// `is_json` says that the value's text in the reply needed no repair, and so can be copied.
    #[inline(always)]
    pub(super) fn show_as_is(&mut self, value: Cursor<'_>, place: Place<'_>, is_json: bool) {
        if is_json {
            self.show(value.reply, value.span(), place.is_item());
        } else if self.watch.events.is_some() {
            let json = value.to_json();
            self.show(&json, 0..json.len(), place.is_item());
        }
    }

    /// Shows the value whose JSON is at `span` in `text`.
    #[inline(never)]
    fn show(&mut self, text: &str, span: Range<usize>, is_item: bool) {
        self.emit(|path| {
            let part = Part::new(path, text, span);
            if is_item { Event::Item(part) } else { Event::Field(part) }
        });
    }

    #[inline(never)]
    pub(super) fn fit_copy(&mut self, value: Cursor<'_>, place: Place<'_>, is_json: bool) -> Fit {
        let slot = place.slot(self.graph);
        let stands_for_absent = value.kind() == Kind::Null
            && slot.field.is_some_and(|field| self.graph.is_absent_if_null(field));
        if stands_for_absent
            || self.may_be_reread(value)
            || self.watch.events.is_none() && !self.watch.faults.is_empty()
        {
            return Fit::Unsure;
        }
        self.watch.scratch.clear();
        let copy = self.watch.scratch.graft(value, None);
        let copy = self.copy_as_object(value, copy).unwrap_or(copy);
        let scratch = &mut self.watch.scratch;
        let Findings { issues, repairs, .. } =
            shape::fit_part(self.graph, *self.settings, value.reply, scratch, copy, slot);
        // Under a lenient schema, the whole may be valid with no repair.
        let may_be_undone = self.graph.oracle.is_some() && !repairs.marks.is_empty();
        let fitted = scratch.at(value.reply, copy);
        if !issues.is_empty() {
            self.note_misfit(value, place, issues);
        } else if self.watch.events.is_some() && !may_be_undone {
            if fitted.is_identical(value) {
                self.show_as_is(value, place, is_json);
                return Fit::Unchanged;
            }
            let json = fitted.to_json();
            self.show(&json, 0..json.len(), place.is_item());
        }
        Fit::Unsure
    }

    fn note_misfit(&mut self, value: Cursor<'_>, place: Place<'_>, issues: Vec<Issue>) {
        // Salvage will drop it, or something round it that has been shown.
        if self.options.mode == Mode::Salvage {
            self.withdraw();
        }
        // A misshapen item or container may yet be read as something else, with its neighbours.
        let stands_alone = !place.is_item() && !value.kind().is_container();
        if stands_alone || issues.iter().all(|issue| issue.layer() == Layer::Semantic) {
            let mut placed = Vec::new();
            for issue in issues {
                placed.push(issue.under(&self.watch.path));
            }
            self.note_fatal(value.text(), placed);
        }
    }

    /// Notes faults that no repair can mend, in a value written as `text`.
    #[cold]
    pub(super) fn note_fatal(&mut self, text: &str, issues: Vec<Issue>) {
        // Salvage mode can drop most faults, and a lenient schema judges only the whole.
        let may_abort =
            self.early_abort && self.options.mode != Mode::Salvage && self.graph.oracle.is_none();
        if may_abort && self.watch.faults.is_empty() && !may_be_placeholder(text) {
            self.watch.faults = issues;
        }
    }
}
