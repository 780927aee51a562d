//! Follows the parser through the schema, checking each value as it closes.
//!
//! It never changes the parser's tree, so it cannot change the final result. Where it cannot be sure
//! what a value will be read as, it looks away.

use super::event::{Event, Part};
use super::open_string::OpenString;
use super::position::{self, Frame, Place};
use super::suspicion::{Trust, is_placeholder};
use crate::basics::names::Match;
use crate::basics::path::push_key;
use crate::basics::text::{excerpt, is_any_of, quoted};
use crate::options::Mode;
use crate::outcome::{Code, Issue, Layer};
use crate::rules;
use crate::schema::{Encoding, Form, ROOT, Rest, Rule, Tag, TyId, TypeGraph, Union, alternatives};
use crate::shape::{self, NEUTRAL_KEYS, Settings};
use crate::syntax::Observer;
use crate::tree::{Cursor, Kind, Tree};
use std::ops::Range;

/// A container is checked as a whole once for each level above it, so deeper ones wait for the end.
const MAX_CHECKED_DEPTH: usize = 8;

/// What is known between chunks.
#[derive(Default)]
pub(super) struct Watch {
    pub(super) events: Option<Vec<Event>>,
    pub(super) string: OpenString,
    frames: Vec<Frame>,
    /// How many frames are only a wrapper around the answer.
    wrappers: usize,
    trust: Trust,
    /// The first faults that no repair can mend, which count if this is an attempt.
    faults: Vec<Issue>,
    /// Whether an earlier candidate's events stand, and whether this one has any.
    shown: [bool; 2],
    scratch: Tree,
}

impl Watch {
    #[inline]
    pub(super) fn has_fatal_faults(&self) -> bool {
        self.trust == Trust::Attempt && !self.faults.is_empty()
    }

    /// The faults that no repair can mend, if there are any.
    #[inline]
    pub(super) fn take_fatal_faults(&mut self) -> Option<Vec<Issue>> {
        self.has_fatal_faults().then(|| std::mem::take(&mut self.faults))
    }
}

pub(super) struct Watcher<'a> {
    pub(super) graph: &'a TypeGraph,
    pub(super) settings: &'a Settings,
    pub(super) may_abort: bool,
    pub(super) watch: &'a mut Watch,
}

impl Observer for Watcher<'_> {
    fn opened(&mut self, container: Cursor<'_>) {
        let (graph, key) = (self.graph, container.key());
        let mut place = None;
        let wanted = if self.watch.frames.is_empty() {
            self.begin(&container.reply[..container.span().start])
        } else {
            place = self.place_of(key);
            self.arrive(container, place);
            place.map(|place| place.ty).or_else(|| self.unwrap(key))
        };
        let key = if place.is_some_and(Place::is_entry) { key.to_owned() } else { String::new() };
        self.watch.frames.push(Frame { key, place, ..Frame::new(graph, wanted, container.kind()) });
    }

    fn scalar(&mut self, value: Cursor<'_>) {
        let place = self.place_of(value.key()).or_else(|| self.take_tag(value));
        self.arrive(value, place);
        if let Some(place) = place {
            if self.watch.events.is_some() {
                self.show_rest_of_string(value, place);
                self.check(value, place);
            } else if !self.is_plainly_right(value, place.ty) {
                self.check(value, place);
            }
        }
        self.advance_past(place);
    }

    fn closed(&mut self, container: Cursor<'_>) {
        let Some(Frame { place, .. }) = self.watch.frames.pop() else { return };
        if let Some(place) = place.filter(|_| self.watch.frames.len() <= MAX_CHECKED_DEPTH) {
            let ty = &self.graph[self.graph.present(place.ty)];
            let is_suspect = || {
                !ty.checks.is_empty()
                    || ty.takes(container.kind()) && !rules::all_hold(ty, container)
            };
            if self.watch.events.is_some() || is_suspect() {
                self.check(container, place);
            }
        }
        self.advance_past(place);
    }

    fn ended(&mut self) {
        self.watch.frames.clear();
    }
}

impl Watcher<'_> {
    /// Starts on a candidate, and gives the type wanted of it.
    fn begin(&mut self, before: &str) -> Option<TyId> {
        let watch = &mut *self.watch;
        if watch.has_fatal_faults() {
            return None;
        }
        watch.faults.clear();
        watch.shown = [watch.shown.contains(&true), false];
        (watch.trust, watch.wrappers) = (Trust::after(before), 0);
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

    #[inline]
    pub(super) fn place_of(&self, key: &str) -> Option<Place> {
        self.watch.frames.last()?.place_of(key, self.graph, self.settings)
    }

    pub(super) fn path(&self, last: Option<(Place, &str)>) -> String {
        position::path(&self.watch.frames, last, self.graph)
    }

    #[inline]
    fn advance_past(&mut self, place: Option<Place>) {
        if let Some(parent) = self.watch.frames.last_mut() {
            parent.advance_past(place);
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

    /// Notes what the mere presence of `value` shows.
    #[inline]
    fn arrive(&mut self, value: Cursor<'_>, place: Option<Place>) {
        if self.watch.frames.len() == self.watch.wrappers + 1 || self.watch.trust == Trust::Unproven
        {
            self.revise_trust(value.key(), value.kind(), value.text(), place, false);
        }
        let Some(Frame { ty: Some(id), children, next_field, .. }) = self.watch.frames.last()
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
            (Form::Object(object), None) if *next_field > 0 && !object.declares(value.key()) => {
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
        if !watch.has_fatal_faults() && kind.is_text() && is_placeholder(text) {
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
            ([_], _) => Trust::of_member(key, text, is_field, is_entry),
            ([_, item], _) if item.place.is_some_and(Place::is_item) => {
                Trust::of_member(key, text, is_field, is_entry)
            }
            _ => Trust::Unproven,
        };
    }

    /// Whether a scalar passes as it is, which takes no copy to tell.
    #[inline]
    fn is_plainly_right(&self, value: Cursor<'_>, wanted: TyId) -> bool {
        let ty = &self.graph[self.graph.present(wanted)];
        let fits = match (&ty.form, value.kind()) {
            (Form::String, Kind::String)
            | (Form::Bool, Kind::True | Kind::False)
            | (Form::Integer | Form::Number, Kind::Integer)
            | (Form::Number, Kind::Float) => true,
            (Form::Choice(choices), Kind::String) => {
                matches!(choices.find(value.text()), Some((_, Match::Exact)))
            }
            (_, Kind::Null) => return self.graph[wanted].takes(Kind::Null),
            _ => false,
        };
        fits && ty.checks.is_empty() && (ty.rules.is_empty() || rules::all_hold(ty, value))
    }

    /// Fits a copy of a complete value, and shows it or notes its faults.
    fn check(&mut self, value: Cursor<'_>, place: Place) {
        let slot = place.slot(self.graph);
        let stands_for_absent = value.kind() == Kind::Null
            && self.settings.encoding.null_is_absent
            && slot.field.is_some_and(|field| !field.required);
        if stands_for_absent || self.watch.events.is_none() && !self.watch.faults.is_empty() {
            return;
        }
        let scratch = &mut self.watch.scratch;
        scratch.clear();
        let copy = scratch.graft(value, None);
        let issues =
            shape::fit_part(self.graph, *self.settings, value.reply, scratch, copy, slot).issues;
        if issues.is_empty() && self.watch.events.is_none() {
            return;
        }
        let path = self.path(Some((place, value.key())));
        if issues.is_empty() {
            let part = Part::new(path, self.watch.scratch.at(value.reply, copy));
            return self.emit(if place.is_item() { Event::Item(part) } else { Event::Field(part) });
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
        if self.may_abort && self.watch.faults.is_empty() && !is_placeholder(text) {
            self.watch.faults = issues;
        }
    }

    pub(super) fn emit(&mut self, event: Event) {
        let Some(events) = &mut self.watch.events else { return };
        if std::mem::replace(&mut self.watch.shown, [false, true])[0] {
            events.push(Event::Restart);
        }
        events.push(event);
    }
}
