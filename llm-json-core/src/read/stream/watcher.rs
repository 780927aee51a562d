//! Follows the parser through the schema, checking each value as it closes.
//!
//! It never changes the parser's tree, and where it cannot be sure what a value will be read as, it
//! looks away. A root that it finds [`Fit::Plain`] throughout is not checked again, so that fit must
//! come from the very tests that let a whole reply through unjudged.

use super::event::Event;
use super::open_string::OpenString;
use super::position::{Fit, Frame, Place};
use super::showing::Showing;
use super::trust::{Trust, may_be_placeholder};
use crate::base::options::Mode;
use crate::base::outcome::{Code, Issue};
use crate::base::path::push_key;
use crate::base::syntax::Observer;
use crate::base::text::{excerpt, is_any_of};
use crate::base::tree::{Cursor, Kind, NodeId, Tree};
use crate::read::decode::Options;
use crate::read::shape::{self, Header, NEUTRAL_KEYS, Settings};
use crate::schema::{Encoding, Form, Object, ROOT, Rest, Rule, Tag, TyId, TypeGraph, Union};

/// A container is checked as a whole once for each level above it, so deeper ones wait for the end.
const MAX_CHECKED_DEPTH: usize = 8;

/// What is known between chunks.
#[derive(Default)]
pub(super) struct Watch {
    pub(super) events: Option<Vec<Event>>,
    pub(super) string: OpenString,
    /// The innermost open container. Between candidates it is a blank, in which nothing has a place.
    pub(super) frame: Frame,
    /// What `frame` was before each open container began.
    outer: Vec<Frame>,
    /// The path of the innermost frame, and then the step to the value last pointed at in it.
    pub(super) path: String,
    /// That of the latest table. Tables do not nest.
    pub(super) header: Option<Header>,
    /// How many frames are only a wrapper around the answer.
    wrappers: usize,
    trust: Trust,
    /// How many repairs the parser had made at the last value.
    repairs: usize,
    /// The first faults that no repair can mend, which count if this is an attempt.
    pub(super) faults: Vec<Issue>,
    pub(super) showing: Showing,
    pub(super) scratch: Tree,
    /// The last candidate's root, if it and all its parts fit as they are.
    pub(super) fitting_root: Option<NodeId>,
}

impl Watch {
    /// How many containers are open.
    fn depth(&self) -> usize {
        self.outer.len()
    }

    /// Follows the candidate no further.
    pub(super) fn leave_candidate(&mut self) {
        while let Some(outer) = self.outer.pop() {
            self.frame = outer;
        }
    }

    #[inline]
    pub(super) fn has_fatal_faults(&self) -> bool {
        self.trust == Trust::Attempt && !self.faults.is_empty()
    }
}

pub(super) struct Watcher<'a> {
    pub(super) options: &'a Options,
    pub(super) graph: &'a TypeGraph,
    pub(super) settings: &'a Settings,
    pub(super) early_abort: bool,
    pub(super) watch: &'a mut Watch,
}

impl Observer for Watcher<'_> {
    fn opened(&mut self, container: Cursor<'_>, repairs: usize) {
        let key = container.key();
        let place = self.place_of(key);
        let wanted = if self.watch.depth() == 0 {
            self.begin(container)
        } else {
            self.arrive(container, place);
            place.map(|place| place.ty).or_else(|| self.unwrap(key))
        };
        self.point_at(place);
        let mut frame = Frame::new(self.graph, self.settings, wanted, container.kind());
        if let Some((row, _)) = self.type_as_row(container) {
            frame.ty = Some(row);
            frame.is_row = true;
        }
        let watch = &mut *self.watch;
        watch.outer.push(std::mem::replace(&mut watch.frame, frame));
        watch.frame.is_item = place.is_some_and(Place::is_item);
        watch.frame.path_len = watch.path.len();
        watch.frame.earlier_repairs = repairs;
        watch.repairs = repairs;
    }

    #[inline(never)]
    fn scalar(&mut self, value: Cursor<'_>, repairs: usize) {
        // Most scalars are fields in their declared order, which need no looking up.
        match self.watch.frame.next_declared(value.key_bytes(), self.graph) {
            Some(place) => self.take_scalar(value, place, repairs),
            None => self.take_other_scalar(value, repairs),
        }
    }

    fn closed(&mut self, container: Cursor<'_>, repairs: usize) {
        let Frame { fit: children, earlier_repairs, .. } = self.watch.frame;
        self.point_at(None);
        let Some(outer) = self.watch.outer.pop() else { return };
        self.watch.frame = outer;
        if self.watch.depth() == 0 {
            return self.close_root(container, children);
        }
        if self.graph.has_table && self.take_header(container) {
            return;
        }
        let Some(place) = self.place_of(container.key()) else {
            if self.watch.events.is_some() {
                self.show_entry(container);
            }
            return self.advance_past(None, Fit::Unsure);
        };
        let is_json = repairs == earlier_repairs;
        let is_checked = self.watch.depth() <= MAX_CHECKED_DEPTH;
        let mut fit = Fit::Unsure;
        if children > Fit::Unsure && shape::fits_round_its_children(self.graph, place.ty, container)
        {
            fit = children;
            if is_checked {
                self.show_as_is(container, place, is_json);
            }
        } else if is_checked && (self.watch.events.is_some() || self.is_suspect(container, place)) {
            fit = self.fit_copy(container, place, is_json);
        }
        self.advance_past(Some(place), fit);
    }

    fn ended(&mut self) {
        self.watch.leave_candidate();
    }

    fn voided(&mut self, start: usize) {
        if start <= self.watch.showing.start {
            self.restart();
        }
    }
}

impl<'a> Watcher<'a> {
    /// Starts on a candidate, and gives the type wanted of it.
    fn begin(&mut self, root: Cursor<'_>) -> Option<TyId> {
        let watch = &mut *self.watch;
        if watch.has_fatal_faults() {
            return None;
        }
        watch.faults.clear();
        watch.trust = Trust::at(root.reply, root.span().start);
        watch.wrappers = 0;
        if watch.events.is_some() {
            self.choose_what_to_show(&root.reply[..root.span().start]);
        }
        (!self.settings.encoding.may_wrap_root(self.graph)).then_some(ROOT)
    }

    fn close_root(&mut self, root: Cursor<'_>, children: Fit) {
        if children == Fit::Plain {
            let is_plain = shape::fits_round_its_children(self.graph, ROOT, root);
            self.watch.fitting_root = is_plain.then_some(root.id);
        } else if shape::is_schema(self.graph, ROOT, root) {
            // The answer is then under `properties`, and a `title` beside that was the schema's.
            self.withdraw();
        }
    }

    /// The root's type, if the container under `key` is the answer in a wrapper.
    fn unwrap(&mut self, key: &str) -> Option<TyId> {
        let before = usize::from(self.settings.encoding.is_explained);
        let is_first = self.watch.depth() == 1 && self.watch.frame.children == before;
        if !is_first || self.watch.has_fatal_faults() || !is_any_of(key, NEUTRAL_KEYS) {
            return None;
        }
        if key != Encoding::VALUE || !self.settings.encoding.may_wrap_root(self.graph) {
            self.watch.trust = Trust::Doubtful;
        }
        self.watch.wrappers = 1;
        Some(ROOT)
    }

    #[inline(always)]
    pub(super) fn place_of<'k>(&self, key: &'k str) -> Option<Place<'k>>
    where
        'a: 'k,
    {
        self.watch.frame.place_of(key, self.graph, self.settings).or_else(|| self.place_of_cell())
    }

    /// Makes the path that of `place` in the innermost frame, or else that of the frame.
    #[inline(always)]
    pub(super) fn point_at(&mut self, place: Option<Place<'_>>) {
        self.watch.path.truncate(self.watch.frame.path_len);
        if let Some(place) = place {
            place.push_to(&mut self.watch.path);
        }
    }

    /// The path of the innermost frame.
    fn frame_path(&self) -> String {
        self.watch.path[..self.watch.frame.path_len].to_owned()
    }

    #[inline(always)]
    fn take_scalar(&mut self, value: Cursor<'_>, place: Place<'_>, repairs: usize) {
        let is_plain = shape::fits_beyond_suspicion(self.graph, place.ty, value);
        let is_json = std::mem::replace(&mut self.watch.repairs, repairs) == repairs;
        self.arrive(value, Some(place));
        let mut fit = if is_plain { Fit::Plain } else { Fit::Unsure };
        if self.may_be_reread(value) {
            fit = Fit::Unsure;
        } else if !is_plain || self.watch.events.is_some() {
            self.point_at(Some(place));
            if value.kind().is_text() {
                self.show_rest_of_string(value, place.ty);
            }
            fit = self.conclude(value, place, is_plain, is_json);
        }
        self.advance_past(Some(place), fit);
    }

    #[inline(never)]
    fn take_other_scalar(&mut self, value: Cursor<'_>, repairs: usize) {
        if let Some(place) = self.place_of(value.key()).or_else(|| self.take_tag(value)) {
            return self.take_scalar(value, place, repairs);
        }
        self.watch.repairs = repairs;
        self.arrive(value, None);
        self.advance_past(None, Fit::Unsure);
    }

    /// Shows `{"key": …, "value": …}` as the entry that it stands for, if it is in such a map.
    fn show_entry(&mut self, item: Cursor<'_>) {
        if let Some((key, value)) = shape::entry(item)
            && let Some(place) = self.watch.frame.place_of_entry(key.text(), self.graph)
        {
            self.point_at(Some(place));
            self.conclude(value, place, shape::fits_as_is(self.graph, place.ty, value), false);
        }
    }

    #[inline(always)]
    fn advance_past(&mut self, place: Option<Place<'_>>, fit: Fit) {
        self.watch.frame.advance_past(place, fit, self.watch.events.is_some());
    }

    /// Reads the enclosing tagged union as the branch that `value` names, if it is the tag.
    fn take_tag<'t>(&mut self, value: Cursor<'t>) -> Option<Place<'t>>
    where
        'a: 't,
    {
        let frame = &mut self.watch.frame;
        let Form::Union(union) = &self.graph[frame.ty?].form else { return None };
        let Union { tag: Some(tag), branches, .. } = &**union else { return None };
        if value.key() != tag.key {
            return None;
        }
        frame.ty = tag.branch_named(value.text()).map(|branch| branches[branch]);
        if frame.ty.is_none() && value.kind() == Kind::String {
            self.revise_trust(value.key(), value.kind(), value.text(), None, true);
            self.bad_tag(value, tag);
        }
        self.place_of(value.key())
    }

    fn bad_tag(&mut self, value: Cursor<'_>, tag: &Tag) {
        let expected = shape::one_of(&tag.values);
        let mut path = self.frame_path();
        push_key(&mut path, &tag.key);
        let issue = Issue::mismatch(Code::NotAChoice, expected, value.describe());
        self.note_fatal(value.text(), vec![issue.at(path, value.span())]);
    }

    /// Notes what the mere presence of `value` shows, which for a field deep in the answer is nothing.
    #[inline(always)]
    fn arrive(&mut self, value: Cursor<'_>, place: Option<Place<'_>>) {
        let is_deep = self.watch.depth() > self.watch.wrappers + 1;
        if !is_deep || self.watch.trust == Trust::Unproven || place.is_none_or(Place::is_item) {
            self.weigh_arrival(value, place);
        }
    }

    fn weigh_arrival(&mut self, value: Cursor<'_>, place: Option<Place<'_>>) {
        // With a second member, it was no wrapper.
        if self.watch.wrappers == 1 && self.watch.depth() == 1 {
            self.withdraw();
        }
        let is_at_root = self.watch.depth() == self.watch.wrappers + 1;
        if is_at_root && value.kind().is_text() || self.watch.trust == Trust::Unproven {
            self.revise_trust(value.key(), value.kind(), value.text(), place, false);
        }
        let Frame { ty: Some(id), is_object, children, next_field, .. } = self.watch.frame else {
            return;
        };
        let ty = &self.graph[id];
        match (&ty.form, place) {
            (Form::List(_), _) if ty.max_len() == Some(children) => {
                let expected = Rule::MaxLen(children).phrase(ty);
                let issue = Issue::mismatch(Code::TooLong, expected, "more");
                self.note_fatal(value.text(), vec![issue.at(self.frame_path(), value.span())]);
            }
            // With no known key before it, this one may be a wrapper.
            (Form::Object(object), None)
                if is_object && next_field > 0 && !object.declares(value.key()) =>
            {
                let forbidden = match object.rest_for(value.key()) {
                    Rest::Deny => true,
                    Rest::Drop => self.settings.mode == Mode::Strict,
                    Rest::Keep(_) => false,
                };
                if forbidden && !object.is_map() {
                    self.forbidden_key(value, object);
                }
            }
            _ => {}
        }
    }

    fn forbidden_key(&mut self, member: Cursor<'_>, object: &Object) {
        let mut path = self.frame_path();
        push_key(&mut path, member.key());
        let issue =
            Issue::mismatch(Code::UnknownKey, shape::known_keys(object), excerpt(member.key()));
        self.note_fatal("", vec![issue.at(path, member.key_span())]);
    }

    /// Revises the trust in the candidate, given the start of one of its values.
    pub(super) fn revise_trust(
        &mut self,
        key: &str,
        kind: Kind,
        text: &str,
        place: Option<Place<'_>>,
        is_tag: bool,
    ) {
        // A row proves itself by its cells, as an object does by its members.
        let kind =
            if kind == Kind::Array && self.row_type().is_some() { Kind::Object } else { kind };
        let watch = &mut *self.watch;
        if !watch.has_fatal_faults() && kind.is_text() && may_be_placeholder(text) {
            watch.trust = Trust::Doubtful;
        }
        if watch.trust != Trust::Unproven {
            return;
        }
        let is_entry = place.is_some_and(Place::is_entry);
        let is_field = is_tag || place.is_some_and(|place| !place.is_item() && !is_entry);
        watch.trust = match (watch.depth().saturating_sub(watch.wrappers), place) {
            (1, Some(place)) if place.is_item() => {
                Trust::of_item(kind, watch.frame.children, self.graph[place.ty].takes(kind))
            }
            (1, _) => Trust::of_member(key, text, kind, is_field, is_entry),
            (2, _) if watch.frame.is_item => Trust::of_member(key, text, kind, is_field, is_entry),
            _ => Trust::Unproven,
        };
    }
}
