//! Follows the string that is being written.

use super::event::Event;
use super::watcher::{Watch, Watcher};
use crate::base::outcome::{Code, Issue};
use crate::base::syntax::{Parser, decode_prefix};
use crate::base::text::excerpt;
use crate::base::tree::{Cursor, Kind};
use crate::read::shape::one_of;
use crate::schema::{Choices, Form, Rule, Ty, TyId};
use std::ops::Range;

/// A shorter string waits for its end, unless events are wanted.
const FOLLOWED_BYTES: usize = 48;

/// Twice the longest choice, since lower-casing can change a length.
fn most_letters(choices: &Choices) -> usize {
    2 * choices.spellings.longest() + 8
}

/// What has been seen of the string that is being written.
#[derive(Default)]
pub(super) struct OpenString {
    /// Where its content starts in the reply, which identifies it.
    start: usize,
    is_shown: bool,
    /// How many bytes it can grow to with no fault.
    room: usize,
    decoded_to: usize,
    text: String,
    /// How many bytes of `text` the two counts cover.
    counted: usize,
    chars: usize,
    letters: usize,
}

impl OpenString {
    /// The issue that the string already has, however it goes on.
    fn overrun(&mut self, ty: &Ty) -> Option<Issue> {
        let new = &self.text[self.counted..];
        self.chars += new.chars().count();
        if ty.choices().is_some() {
            for c in new.chars() {
                self.letters += usize::from(c.is_alphanumeric());
            }
        }
        self.counted = self.text.len();
        let (code, expected) = match &ty.form {
            // A word this short may turn out to be a type's name, in an echo of the schema.
            _ if self.chars <= "boolean".len() => return None,
            Form::Choice(choices)
                if choices.catch_all_but.is_none() && self.letters > most_letters(choices) =>
            {
                (Code::NotAChoice, one_of(choices))
            }
            Form::String => {
                let max = ty.max_len().filter(|&max| self.chars > max)?;
                (Code::TooLong, Rule::MaxLen(max).phrase(ty))
            }
            _ => return None,
        };
        Some(Issue::mismatch(code, expected, format!("{} and more", excerpt(&self.text))))
    }
}

impl Watch {
    /// The content of the unfinished string, if that must be shown or may be too long by now.
    #[inline(always)]
    pub(super) fn followed_string(&self, parser: &Parser) -> Option<Range<usize>> {
        parser.open_content().filter(|content| {
            if content.start == self.string.start {
                self.string.is_shown || content.len() > self.string.room
            } else {
                content.len() >= if self.events.is_some() { 1 } else { FOLLOWED_BYTES }
            }
        })
    }
}

impl Watcher<'_> {
    /// Reports the growth of an unfinished string, and its fault if it is already too long.
    #[inline(never)]
    pub(super) fn follow_string(&mut self, parser: &Parser, reply: &str, content: Range<usize>) {
        if self.watch.string.start != content.start {
            self.begin_string(parser.open_key(reply), content.start);
        }
        let open = &mut self.watch.string;
        let may_overrun = content.len() > open.room;
        if !open.is_shown && !may_overrun {
            return;
        }
        let shown = open.text.len();
        let raw = &reply[content.clone()];
        open.decoded_to = decode_prefix(raw, open.decoded_to, &mut open.text);
        if open.is_shown {
            let delta = open.text[shown..].to_owned();
            self.show_text(delta);
        }
        if may_overrun {
            self.check_length(parser.open_key(reply), raw, content);
        }
    }

    /// Settles how to follow the string that starts at `start`, and points at it until it closes.
    fn begin_string(&mut self, key: &str, start: usize) {
        let mut text = std::mem::take(&mut self.watch.string.text);
        text.clear();
        self.watch.string = OpenString { start, text, room: usize::MAX, ..OpenString::default() };
        let Some(place) = self.place_of(key) else { return };
        let ty = &self.graph[self.graph.present(place.ty)];
        let open = &mut self.watch.string;
        match &ty.form {
            Form::Choice(choices) => open.room = most_letters(choices),
            Form::String => {
                open.room = ty.max_len().unwrap_or(usize::MAX);
                open.is_shown = self.watch.events.is_some();
                self.point_at(Some(place));
            }
            _ => {}
        }
    }

    fn check_length(&mut self, key: &str, raw: &str, content: Range<usize>) {
        let Some(place) = self.place_of(key) else { return };
        if let Some(issue) = self.watch.string.overrun(&self.graph[self.graph.present(place.ty)]) {
            self.revise_trust(key, Kind::String, raw, Some(place), false);
            self.point_at(Some(place));
            self.note_fatal(raw, vec![issue.at(self.watch.path.clone(), content)]);
        }
    }

    /// Reports what is left of a string of type `ty` that has closed.
    #[inline(never)]
    pub(super) fn show_rest_of_string(&mut self, value: Cursor<'_>, ty: TyId) {
        let is_free_text = matches!(self.graph[self.graph.present(ty)].form, Form::String);
        if !is_free_text || self.watch.events.is_none() {
            return;
        }
        let open = &self.watch.string;
        let mut rest = value.text();
        if value.span().contains(&open.start) {
            rest = rest.strip_prefix(&open.text).unwrap_or_default();
        }
        self.show_text(rest.to_owned());
    }

    #[inline(always)]
    fn show_text(&mut self, delta: String) {
        if !delta.is_empty() {
            self.emit(|path| Event::Text { path: path.to_owned(), delta });
        }
    }
}
