//! Follows the string that is being written.

use super::event::Event;
use super::suspicion::is_placeholder;
use super::watcher::Watcher;
use crate::basics::text::{excerpt, quoted};
use crate::outcome::{Code, Issue};
use crate::schema::{Form, Rule, Ty, alternatives};
use crate::shape::Slot;
use std::ops::Range;
use crate::syntax::{Parser, decode_prefix};

#[derive(Default)]
pub(super) struct OpenString {
    /// Where its content starts in the reply, which identifies it.
    start: usize,
    decoded_to: usize,
    text: String,
    chars: usize,
    letters: usize,
}

impl OpenString {
    /// The issue that the string already has, however it goes on.
    fn overrun(&self, ty: &Ty) -> Option<(Code, String)> {
        match &ty.form {
            // Twice the longest choice, since lower-casing can change a length.
            Form::Choice(choices) if choices.catch_all_but.is_none() && self.letters > 2 * choices.spellings.longest() + 8 => {
                Some((Code::NotAChoice, alternatives(choices.values.iter().map(|value| quoted(value)))))
            }
            Form::String => ty.max_len().filter(|&max| self.chars > max).map(|max| (Code::TooLong, Rule::MaxLen(max).phrase(ty))),
            _ => None,
        }
    }
}

impl Watcher<'_> {
    /// Reports the growth of an unfinished string, and its fault if it is already too long.
    pub(super) fn follow_open_string(&mut self, parser: &Parser, reply: &str) {
        let Some((key, content)) = parser.open_string(reply) else { return };
        // Short strings wait for their end, unless someone is looking.
        if self.watch.events.is_none() && content.len() < 48 {
            return;
        }
        let Some(slot) = self.slot(key) else { return };
        let ty = &self.model[self.model.present(slot.ty)];
        if !ty.is_text() || self.watch.events.is_none() && ty.choices().is_none() && ty.max_len().is_none_or(|max| content.len() <= max) {
            return;
        }
        let open = &mut self.watch.string;
        if open.start != content.start {
            *open = OpenString { start: content.start, decoded_to: content.start, ..OpenString::default() };
        }
        let shown = open.text.len();
        open.decoded_to += decode_prefix(&reply[open.decoded_to..content.end], &mut open.text);
        let delta = open.text[shown..].to_owned();
        open.chars += delta.chars().count();
        open.letters += delta.chars().filter(|c| c.is_alphanumeric()).count();
        let overrun = open.overrun(ty).filter(|_| !is_placeholder(&open.text) && open.chars > "boolean".len());
        let overrun = overrun.map(|(code, expected)| Issue::mismatch(code, expected, format!("{} and more", excerpt(&open.text))));

        if matches!(ty.form, Form::String) {
            self.show_text(reply, key, slot, delta);
        }
        if let Some(issue) = overrun {
            self.doom(vec![issue.at(self.path(reply, key, slot), content)]);
        }
    }

    /// Reports what is left of a string that has closed.
    pub(super) fn show_rest_of_string(&mut self, reply: &str, key: &str, slot: Slot<'_>, text: &str, span: Range<usize>) {
        let open = &self.watch.string;
        let shown = if span.contains(&open.start) { open.text.as_str() } else { "" };
        // If it turned out to be written raw, only the finished value is right.
        let delta = text.strip_prefix(shown).unwrap_or_default().to_owned();
        self.show_text(reply, key, slot, delta);
    }

    fn show_text(&mut self, reply: &str, key: &str, slot: Slot<'_>, delta: String) {
        if !delta.is_empty() && self.watch.events.is_some() {
            self.emit(Event::Text { path: self.path(reply, key, slot), delta });
        }
    }
}
