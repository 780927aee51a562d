//! Checks each value that is complete, and shows it.

use super::event::{Event, Part};
use super::position::Place;
use super::trust::may_be_placeholder;
use super::watcher::Watcher;
use crate::base::options::Mode;
use crate::base::outcome::{Issue, Layer};
use crate::base::tree::{Cursor, Kind};
use crate::read::shape::{self, Findings};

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

    /// Shows a complete value, or notes its faults. Gives whether it fits as it is.
    #[inline(always)]
    pub(super) fn check(
        &mut self,
        value: Cursor<'_>,
        place: Place,
        key: &str,
        is_json: bool,
    ) -> bool {
        let is_plain = shape::fits_as_is(self.graph, place.ty, value);
        if is_plain {
            self.show_as_is(value, place, key, is_json)
        } else {
            self.fit_copy(value, place, key)
        }
        is_plain
    }

    #[inline]
    pub(super) fn show_as_is(&mut self, value: Cursor<'_>, place: Place, key: &str, is_json: bool) {
        if self.watch.events.is_some() {
            let watch = &mut *self.watch;
            let len = watch.path.len();
            place.push_to(&mut watch.path, self.graph, key);
            let part = Part::new(&watch.path, value, is_json);
            watch.path.truncate(len);
            self.show(part, place);
        }
    }

    #[inline(always)]
    fn show(&mut self, part: Part, place: Place) {
        self.emit(if place.is_item() { Event::Item(part) } else { Event::Field(part) });
    }

    #[inline(never)]
    pub(super) fn fit_copy(&mut self, value: Cursor<'_>, place: Place, key: &str) {
        let slot = place.slot(self.graph);
        let stands_for_absent = value.kind() == Kind::Null
            && slot.field.is_some_and(|field| self.graph.is_absent_if_null(field));
        if stands_for_absent
            || self.may_be_reread(value)
            || self.watch.events.is_none() && !self.watch.faults.is_empty()
        {
            return;
        }
        let scratch = &mut self.watch.scratch;
        scratch.clear();
        let copy = scratch.graft(value, None);
        let Findings { issues, repairs, .. } =
            shape::fit_part(self.graph, *self.settings, value.reply, scratch, copy, slot);
        // Under a lenient schema, the whole may be valid with no repair.
        let may_be_undone = self.graph.oracle.is_some() && !repairs.marks.is_empty();
        if issues.is_empty() && (self.watch.events.is_none() || may_be_undone) {
            return;
        }
        let path = self.path(Some((place, key)));
        if issues.is_empty() {
            return self
                .show(Part::new(&path, self.watch.scratch.at(value.reply, copy), false), place);
        }
        // Salvage will drop it, or something round it that has been shown.
        if self.options.mode == Mode::Salvage {
            self.withdraw();
        }
        // A misshapen item or container may yet be read as something else, with its neighbours.
        let stands_alone = !place.is_item() && !value.kind().is_container();
        if stands_alone || issues.iter().all(|issue| issue.layer() == Layer::Semantic) {
            self.note_fatal(
                value.text(),
                issues.into_iter().map(|issue| issue.under(&path)).collect(),
            );
        }
    }

    /// Notes faults that no repair can mend, in a value written as `text`.
    #[cold]
    pub(super) fn note_fatal(&mut self, text: &str, issues: Vec<Issue>) {
        if self.may_abort && self.watch.faults.is_empty() && !may_be_placeholder(text) {
            self.watch.faults = issues;
        }
    }
}
