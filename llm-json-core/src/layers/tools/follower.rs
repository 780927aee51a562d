//! Shows a turn while it is written: its words, its calls' arguments and its answer.

use super::catalog::Catalog;
use super::text::Words;
use super::turn::{ANSWER, Turn, call_path};
use crate::base::reply::Reply;
use crate::base::table::HashMap;
use crate::model::conversation::Message;
use crate::read::decode::{Decoder, Options};
use crate::read::stream::{Event, Snapshot, StreamReader};
use crate::run::exchange::Follower;
use serde_json::Value;

type OnEvent<'a> = dyn FnMut(Event, Snapshot<'_>) + 'a;

pub(super) struct TurnFollower {
    catalog: Catalog,
    /// How the answer is read, if it is typed.
    answer_options: Option<Options>,
    /// Whether only parts of it were asked for, which cannot be shown until they are merged.
    is_answer_in_parts: bool,
    text: String,
    words: Words,
    /// Whether the words may have come to the typed answer, whose JSON is not for the user.
    is_past_words: bool,
    /// Spaces that are shown only if more words follow.
    spaces: String,
    /// How many whole calls have come.
    whole_calls: usize,
    shown: Shown,
}

#[derive(Default)]
struct Shown {
    words: String,
    /// The name and the arguments of each call, by its index.
    calls: HashMap<usize, (String, Json)>,
    answer: Option<Json>,
}

/// A value whose parts are shown as they come.
struct Json {
    path: String,
    reader: StreamReader<()>,
    has_events: bool,
    /// Whether the model has started it over, so that what was shown is wrong.
    is_void: bool,
}

impl Json {
    fn new(path: String, options: Options) -> Self {
        let reader = Decoder::with_options(options).stream().early_abort(false).with_events();
        Self { path, reader, has_events: false, is_void: false }
    }

    fn push(&mut self, text: &str, on_event: &mut OnEvent<'_>) {
        let _ = self.reader.push(text);
        self.reader.drain_events(&mut |event, snapshot| {
            self.is_void |= event == Event::Restart;
            if !self.is_void {
                self.has_events = true;
                on_event(event.under(&self.path), snapshot);
            }
        });
    }

    /// Whether all of `json` has been shown, and nothing else.
    fn has_shown(&self, json: &str) -> bool {
        let is_repaired_to = |value: Value| self.reader.snapshot().to_value() == value;
        !self.is_void && (self.reader.text() == json || json.parse().is_ok_and(is_repaired_to))
    }
}

impl TurnFollower {
    pub(super) fn new(
        catalog: Catalog,
        answer_options: Option<Options>,
        is_answer_in_parts: bool,
    ) -> Self {
        Self {
            catalog,
            answer_options,
            is_answer_in_parts,
            text: String::new(),
            words: Words::default(),
            is_past_words: false,
            spaces: String::new(),
            whole_calls: 0,
            shown: Shown::default(),
        }
    }

    fn follow_words(&mut self, on_event: &mut OnEvent<'_>) {
        if self.is_past_words {
            return;
        }
        let mut new = &self.text[self.words.advance(&self.text, self.catalog.known())];
        if self.answer_options.is_some()
            && let Some(at) = new.find(['{', '[', '`'])
        {
            new = &new[..at];
            self.is_past_words = true;
        }
        let (words, spaces) = new.split_at(new.trim_end().len());
        if !words.is_empty() {
            let delta = std::mem::take(&mut self.spaces) + words;
            let is_first = self.shown.words.is_empty();
            self.shown.add_words(if is_first { delta.trim_start() } else { &delta }, on_event);
        }
        self.spaces.push_str(spaces);
    }

    fn show_answer(&mut self, text: &str, on_event: &mut OnEvent<'_>) {
        if let Some(options) = &self.answer_options {
            let begin = || Json::new(ANSWER.to_owned(), options.clone());
            self.shown.answer.get_or_insert_with(begin).push(text, on_event);
        }
    }

    /// Shows more of a call's arguments. A call to no known tool is never shown.
    fn show_call(&mut self, index: usize, name: &str, arguments: &str, on_event: &mut OnEvent<'_>) {
        if !self.shown.calls.contains_key(&index)
            && let Some((tool, _)) = self.catalog.named(name)
        {
            let path = call_path(index);
            let named = self.catalog.tool(tool);
            on_event(Event::Call { path: path.clone(), name: named.name.clone() }, Snapshot::EMPTY);
            let json = Json::new(path, self.catalog.options_for(tool));
            self.shown.calls.insert(index, (named.wire_name.clone(), json));
        }
        if let Some((_, json)) = self.shown.calls.get_mut(&index) {
            json.push(arguments, on_event);
        }
    }
}

impl Shown {
    /// Whether all of it stands, in the turn that has these `words` and ends with `said`.
    fn is_start_of(&self, words: &str, said: &Message, is_answer: bool) -> bool {
        if !words.starts_with(self.words.as_str()) {
            return false;
        }
        for index in 0..self.calls.len() {
            let Some((name, json)) = self.calls.get(&index) else { return false };
            let Some(call) = said.tool_calls.get(index) else { return false };
            let has_nothing_to_show = !json.has_events && call.arguments == "{}";
            if call.name != *name || !(has_nothing_to_show || json.has_shown(&call.arguments)) {
                return false;
            }
        }
        match &self.answer {
            Some(answer) if answer.has_events => is_answer && answer.has_shown(&said.content),
            _ => true,
        }
    }

    fn add_words(&mut self, delta: &str, on_event: &mut OnEvent<'_>) {
        if !delta.is_empty() {
            self.words.push_str(delta);
            on_event(Event::Text { path: "text".into(), delta: delta.into() }, Snapshot::EMPTY);
        }
    }
}

impl<A, T> Follower<Turn<A, T>> for TurnFollower {
    fn follow(&mut self, chunk: &Reply, on_event: &mut OnEvent<'_>) {
        if !chunk.text.is_empty() && !self.is_answer_in_parts {
            self.text.push_str(&chunk.text);
            self.follow_words(on_event);
            self.show_answer(&chunk.text, on_event);
        }
        for fragment in &chunk.call_fragments {
            self.show_call(fragment.index, &fragment.name, &fragment.arguments, on_event);
        }
        for call in &chunk.tool_calls {
            let index = self.whole_calls;
            self.whole_calls += 1;
            let shown = self.shown.calls.get(&index).map_or("", |(_, json)| json.reader.text());
            let rest = call.arguments.strip_prefix(shown).unwrap_or_default();
            self.show_call(index, &call.name, rest, on_event);
        }
    }

    /// Shows what is left of the turn, from the start if what was shown is not how it starts.
    fn settle(&mut self, turn: &Turn<A, T>, on_event: &mut OnEvent<'_>) {
        let Some(said) = turn.messages.last() else { return };
        let words = &turn.text;
        let is_answer = turn.answer.is_some();
        if !self.shown.is_start_of(words, said, is_answer) {
            on_event(Event::Restart, Snapshot::EMPTY);
            self.shown = Shown::default();
        }
        self.shown.add_words(&words[self.shown.words.len()..], on_event);
        for (index, call) in said.tool_calls.iter().enumerate().skip(self.shown.calls.len()) {
            self.show_call(index, &call.name, &call.arguments, on_event);
        }
        if is_answer && self.shown.answer.take().is_none_or(|answer| !answer.has_events) {
            self.show_answer(&said.content, on_event);
        }
    }
}
