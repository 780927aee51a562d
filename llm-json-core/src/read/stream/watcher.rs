//! Follows the parser through the schema, checking each value as it closes.
//!
//! It never changes the parser's tree, so it cannot change the final result. Where it cannot be sure
//! what a value will be read as, it looks away.

use super::event::Event;
use super::position::{Frame, Place};
use super::trust::{Trust, may_be_placeholder};
use crate::base::options::Mode;
use crate::base::outcome::{Code, Issue};
use crate::base::path::push_key;
use crate::base::syntax::Observer;
use crate::base::text::{excerpt, is_any_of, quoted};
use crate::base::tree::{Cursor, Kind, Tree};
use crate::read::decode::Options;
use crate::read::rules;
use crate::read::shape::{self, NEUTRAL_KEYS, Settings};
use crate::schema::{Encoding, Form, ROOT, Rest, Rule, Tag, TyId, TypeGraph, Union, alternatives};
use std::ops::Range;

/// A container is checked as a whole once for each level above it, so deeper ones wait for the end.
const MAX_CHECKED_DEPTH: usize = 8;

/// What is known between chunks.
#[derive(Default)]
pub(super) struct Watch {
    pub(super) events: Option<Vec<Event>>,
    pub(super) string: OpenString,
    frames: Vec<Frame>,
    /// The path of the innermost frame.
    pub(super) path: String,
    /// How many frames are only a wrapper around the answer.
    wrappers: usize,
    trust: Trust,
    /// How many repairs the parser had made at the last value.
    repairs: usize,
    /// The first faults that no repair can mend, which count if this is an attempt.
    pub(super) faults: Vec<Issue>,
    pub(super) showing: Showing,
    pub(super) scratch: Tree,
}

/// What has been seen of the string that is being written.
#[derive(Default)]
pub(super) struct OpenString {
    /// Where its content starts in the reply, which identifies it.
    pub(super) start: usize,
    pub(super) decoded_to: usize,
    pub(super) text: String,
    pub(super) chars: usize,
    pub(super) letters: usize,
    /// A string's start, and how many bytes it can grow to with no fault.
    pub(super) harmless: (usize, usize),
}

/// Which candidate's events are given.
#[derive(Default)]
pub(super) struct Showing {
    /// Where the candidate starts whose events were given last.
    pub(super) start: usize,
    pub(super) has_events: bool,
    /// The candidate being read gives none.
    pub(super) is_muted: bool,
    pub(super) has_begun: bool,
    pub(super) reread_bytes: usize,
}

impl Watch {
    #[inline]
    pub(super) fn has_fatal_faults(&self) -> bool {
        self.trust == Trust::Attempt && !self.faults.is_empty()
    }

    /// The faults that no repair can mend, if there are any.
    #[inline]
    pub(super) fn take_fatal_faults(&mut self) -> Option<Vec<Issue>> {
        if self.has_fatal_faults() { Some(std::mem::take(&mut self.faults)) } else { None }
    }
}

pub(super) struct Watcher<'a> {
    pub(super) options: &'a Options,
    pub(super) graph: &'a TypeGraph,
    pub(super) settings: &'a Settings,
    pub(super) may_abort: bool,
    pub(super) watch: &'a mut Watch,
}

impl Observer for Watcher<'_> {
    fn opened(&mut self, container: Cursor<'_>, repairs: usize) {
        let key = container.key();
        self.watch.repairs = repairs;
        let mut place = None;
        let wanted = if self.watch.frames.is_empty() {
            self.begin(container)
        } else {
            place = self.place_of(key);
            self.arrive(container, place);
            place.map(|place| place.ty).or_else(|| self.unwrap(key))
        };
        let mut frame = Frame::new(self.graph, self.settings, wanted, container.kind());
        frame.place = place;
        frame.outer_path_len = self.watch.path.len();
        frame.earlier_repairs = repairs;
        if let Some(place) = place {
            place.push_to(&mut self.watch.path, self.graph, key);
        }
        self.watch.frames.push(frame);
    }

    fn scalar(&mut self, value: Cursor<'_>, repairs: usize) {
        let key = value.key();
        let is_json = self.watch.repairs == repairs;
        self.watch.repairs = repairs;
        let place = self.place_of(key).or_else(|| self.take_tag(value));
        self.arrive(value, place);
        let mut is_plain = false;
        if let Some(place) = place
            && !self.may_be_reread(value)
        {
            if self.watch.events.is_some() && value.kind().is_text() {
                self.show_rest_of_string(value, place);
            }
            is_plain = self.check(value, place, key, is_json);
        }
        self.advance_past(place, value, is_plain);
    }

    fn closed(&mut self, container: Cursor<'_>, repairs: usize) {
        let Some(frame) = self.watch.frames.pop() else { return };
        let place = frame.place;
        let key = container.key();
        self.watch.path.truncate(frame.outer_path_len);
        if place.is_none() && self.watch.events.is_some() {
            self.show_entry(container);
        }
        // The answer is then under `properties`, and a `title` beside that was the schema's.
        if self.watch.frames.is_empty()
            && !frame.is_plain
            && shape::is_schema(self.graph, ROOT, container)
        {
            self.withdraw();
        }
        let is_plain = frame.is_plain
            && place.is_some_and(|place| {
                shape::fits_round_its_children(self.graph, place.ty, container)
            });
        if let Some(place) = place
            && self.watch.frames.len() <= MAX_CHECKED_DEPTH
        {
            let ty = &self.graph[self.graph.present(place.ty)];
            let is_suspect = || {
                !ty.checks.is_empty()
                    || ty.takes(container.kind()) && !rules::all_hold(ty, container)
            };
            if is_plain {
                self.show_as_is(container, place, key, repairs == frame.earlier_repairs);
            } else if self.watch.events.is_some() || is_suspect() {
                self.fit_copy(container, place, key);
            }
        }
        self.advance_past(place, container, is_plain);
    }

    fn ended(&mut self) {
        self.watch.frames.clear();
        self.watch.path.clear();
    }

    fn voided(&mut self, start: usize) {
        if start <= self.watch.showing.start {
            self.restart();
        }
    }
}

impl Watcher<'_> {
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
        (!self.settings.encoding.wraps_root(self.graph)).then_some(ROOT)
    }

    /// The root's type, if the container under `key` is the answer in a wrapper.
    fn unwrap(&mut self, key: &str) -> Option<TyId> {
        let is_first = matches!(&self.watch.frames[..], [root] if root.children == 0);
        if !is_first || self.watch.has_fatal_faults() || !is_any_of(key, NEUTRAL_KEYS) {
            return None;
        }
        if key != Encoding::VALUE || !self.settings.encoding.wraps_root(self.graph) {
            self.watch.trust = Trust::Doubtful;
        }
        self.watch.wrappers = 1;
        Some(ROOT)
    }

    #[inline(always)]
    pub(super) fn place_of(&self, key: &str) -> Option<Place> {
        self.watch.frames.last()?.place_of(key, self.graph, self.settings)
    }

    #[inline]
    pub(super) fn path(&self, last: Option<(Place, &str)>) -> String {
        let mut path =
            String::with_capacity(self.watch.path.len() + last.map_or(0, |(_, key)| key.len() + 8));
        path.push_str(&self.watch.path);
        if let Some((place, key)) = last {
            place.push_to(&mut path, self.graph, key);
        }
        path
    }

    /// Shows `{"key": …, "value": …}` as the entry that it stands for, if it is in such a map.
    fn show_entry(&mut self, item: Cursor<'_>) {
        if let Some((key, value)) = shape::entry(item)
            && let Some(place) =
                self.watch.frames.last().and_then(|map| map.place_of_entry(key.text(), self.graph))
        {
            self.check(value, place, key.text(), false);
        }
    }

    #[inline(always)]
    fn advance_past(&mut self, place: Option<Place>, value: Cursor<'_>, is_plain: bool) {
        if let Some(parent) = self.watch.frames.last_mut() {
            if self.watch.events.is_some() && place.is_some_and(Place::is_entry) {
                parent.entries.insert(value.key().to_owned());
            }
            parent.advance_past(place, is_plain);
        }
    }

    /// Reads the enclosing tagged union as the branch that `value` names, if it is the tag.
    fn take_tag(&mut self, value: Cursor<'_>) -> Option<Place> {
        let frame = self.watch.frames.last_mut()?;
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
        let expected = alternatives(tag.values.values.iter().map(|value| quoted(value)));
        let mut path = self.path(None);
        push_key(&mut path, &tag.key);
        let issue = Issue::mismatch(Code::NotAChoice, expected, value.describe());
        self.note_fatal(value.text(), vec![issue.at(path, value.span())]);
    }

    /// Notes what the mere presence of `value` shows, which for a field deep in the answer is nothing.
    #[inline(always)]
    fn arrive(&mut self, value: Cursor<'_>, place: Option<Place>) {
        let is_deep = self.watch.frames.len() > self.watch.wrappers + 1;
        if !is_deep || self.watch.trust == Trust::Unproven || place.is_none_or(Place::is_item) {
            self.weigh_arrival(value, place);
        }
    }

    fn weigh_arrival(&mut self, value: Cursor<'_>, place: Option<Place>) {
        // With a second member, it was no wrapper.
        if self.watch.wrappers == 1 && self.watch.frames.len() == 1 {
            self.withdraw();
        }
        let is_at_root = self.watch.frames.len() == self.watch.wrappers + 1;
        if is_at_root && value.kind().is_text() || self.watch.trust == Trust::Unproven {
            self.revise_trust(value.key(), value.kind(), value.text(), place, false);
        }
        let Some(frame @ Frame { ty: Some(id), children, next_field, .. }) =
            self.watch.frames.last()
        else {
            return;
        };
        let ty = &self.graph[*id];
        match (&ty.form, place) {
            (Form::List(_), _) if ty.max_len() == Some(*children) => {
                let expected = Rule::MaxLen(*children).phrase(ty);
                let issue = Issue::mismatch(Code::TooLong, expected, "more");
                self.note_fatal(value.text(), vec![issue.at(self.path(None), value.span())]);
            }
            // With no known key before it, this one may be a wrapper.
            (Form::Object(object), None)
                if frame.is_object() && *next_field > 0 && !object.declares(value.key()) =>
            {
                let forbidden = match object.rest_for(value.key()) {
                    Rest::Deny => true,
                    Rest::Drop => self.settings.mode == Mode::Strict,
                    Rest::Keep(_) => false,
                };
                if forbidden && !object.is_map() {
                    let keys = alternatives(object.fields.iter().map(|field| quoted(&field.name)));
                    self.forbidden_key(value.key(), keys, value.key_span());
                }
            }
            _ => {}
        }
    }

    fn forbidden_key(&mut self, key: &str, keys: String, span: Range<usize>) {
        let mut path = self.path(None);
        push_key(&mut path, key);
        let issue =
            Issue::mismatch(Code::UnknownKey, format!("a key that is {keys}"), excerpt(key));
        self.note_fatal("", vec![issue.at(path, span)]);
    }

    /// Revises the trust in the candidate, given the start of one of its values.
    pub(super) fn revise_trust(
        &mut self,
        key: &str,
        kind: Kind,
        text: &str,
        place: Option<Place>,
        is_tag: bool,
    ) {
        let watch = &mut *self.watch;
        if !watch.has_fatal_faults() && kind.is_text() && may_be_placeholder(text) {
            watch.trust = Trust::Doubtful;
        }
        if watch.trust != Trust::Unproven {
            return;
        }
        let is_entry = place.is_some_and(Place::is_entry);
        let is_field = is_tag || place.is_some_and(|place| !place.is_item() && !is_entry);
        watch.trust = match (&watch.frames[watch.wrappers..], place) {
            ([list], Some(place)) if place.is_item() => {
                Trust::of_item(kind, list.children, self.graph[place.ty].takes(kind))
            }
            ([_], _) => Trust::of_member(key, text, kind, is_field, is_entry),
            ([_, item], _) if item.place.is_some_and(Place::is_item) => {
                Trust::of_member(key, text, kind, is_field, is_entry)
            }
            _ => Trust::Unproven,
        };
    }
}
