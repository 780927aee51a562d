//! Follows the string that is being written.

use super::event::Event;
use super::position::Place;
use super::watcher::{OpenString, Watch, Watcher};
use crate::base::outcome::{Code, Issue};
use crate::base::syntax::{Parser, decode_prefix};
use crate::base::text::{excerpt, quoted};
use crate::base::tree::{Cursor, Kind};
use crate::schema::{Choices, Form, Rule, Ty, alternatives};

/// A shorter string waits for its end, unless events are wanted.
const FOLLOWED_BYTES: usize = 48;

/// Twice the longest choice, since lower-casing can change a length.
fn most_letters(choices: &Choices) -> usize {
    2 * choices.spellings.longest() + 8
}

impl OpenString {
    /// The issue that the string already has, however it goes on.
    fn overrun(&self, ty: &Ty) -> Option<Issue> {
        let (code, expected) = match &ty.form {
            // A word this short may turn out to be a type's name, in an echo of the schema.
            _ if self.chars <= "boolean".len() => return None,
            Form::Choice(choices)
                if choices.catch_all_but.is_none() && self.letters > most_letters(choices) =>
            {
                (Code::NotAChoice, alternatives(choices.values.iter().map(|value| quoted(value))))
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
    /// Whether there is an unfinished string that must be shown, or may be too long by now.
    #[inline]
    pub(super) fn follows_string(&self, parser: &Parser) -> bool {
        parser.open_content().is_some_and(|content| {
            let (start, bytes) = self.string.harmless;
            let unseen = if self.events.is_some() { 1 } else { FOLLOWED_BYTES };
            content.len() >= if start == content.start { bytes } else { unseen }
        })
    }
}

impl Watcher<'_> {
    /// Reports the growth of an unfinished string, and its fault if it is already too long.
    pub(super) fn follow_open_string(&mut self, parser: &Parser, reply: &str) {
        let Some((key, content)) = parser.open_string(reply) else { return };
        let text_at = |place: Place| {
            let ty = &self.graph[self.graph.present(place.ty)];
            ty.is_text().then_some((place, ty))
        };
        let Some((place, ty)) = self.place_of(key).and_then(text_at) else {
            self.watch.string.harmless = (content.start, usize::MAX);
            return;
        };
        let is_shown = self.watch.events.is_some() && matches!(ty.form, Form::String);
        let room = ty.choices().map_or(ty.max_len().unwrap_or(usize::MAX), most_letters);
        if !is_shown && content.len() <= room {
            self.watch.string.harmless = (content.start, room);
            return;
        }
        let open = &mut self.watch.string;
        if open.start != content.start {
            open.text.clear();
            open.start = content.start;
            open.decoded_to = 0;
            open.chars = 0;
            open.letters = 0;
        }
        let shown = open.text.len();
        open.decoded_to = decode_prefix(&reply[content.clone()], open.decoded_to, &mut open.text);
        let delta = open.text[shown..].to_owned();
        open.chars += if delta.is_ascii() { delta.len() } else { delta.chars().count() };
        if ty.choices().is_some() {
            open.letters += delta.chars().filter(|c| c.is_alphanumeric()).count();
        }

        if let Some(issue) = open.overrun(ty) {
            let raw = &reply[content.clone()];
            self.revise_trust(key, Kind::String, raw, Some(place), false);
            self.note_fatal(raw, vec![issue.at(self.path(Some((place, key))), content)]);
        }
        self.show_text(key, place, delta);
    }

    /// Reports what is left of a string that has closed.
    pub(super) fn show_rest_of_string(&mut self, value: Cursor<'_>, place: Place) {
        let is_free_text = matches!(self.graph[self.graph.present(place.ty)].form, Form::String);
        if !is_free_text {
            return;
        }
        let text = value.text();
        let open = &self.watch.string;
        let shown = if value.span().contains(&open.start) { open.text.as_str() } else { "" };
        let delta = text.strip_prefix(shown).unwrap_or_default().to_owned();
        self.show_text(value.key(), place, delta);
    }

    fn show_text(&mut self, key: &str, place: Place, delta: String) {
        let is_free_text = matches!(self.graph[self.graph.present(place.ty)].form, Form::String);
        if is_free_text && !delta.is_empty() && self.watch.events.is_some() {
            self.emit(Event::Text { path: self.path(Some((place, key))), delta });
        }
    }
}
