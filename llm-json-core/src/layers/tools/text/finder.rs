//! Walks a reply once, and sorts it into calls, reasoning, marks and words.

use super::context::Context;
use super::disowned::disowned;
use super::forms::Layout;
use super::known::Known;
use super::marks::{self, Role};
use super::reader::{Reader, Run};
use super::scan::{self, name_end, skip_spaces};
use super::sentence;
use super::suspects::{self, Markup, Suspect, Verdict};
use super::unmarked::Opening;
use super::written::Written;
use crate::base::order::Order;
use crate::base::outcome::{Code, Issue};
use crate::base::reply::View;
use crate::base::suspect::comment_disowns_call;
use crate::base::syntax::{self, is_space};
use crate::base::table::HashMap;
use crate::base::text::excerpt;
use std::ops::Range;

/// The model is asked about no more lines than this.
const MAX_QUERIES: usize = 16;

const HINT: &str = "this does not count as a call";
const CDATA_HINT: &str =
    "this does not count as a call: leave out `<![CDATA[` and `]]>`, unless the value has them";
const DISOWNED_HINT: &str =
    "this does not count as a call, since the words beside it speak against it";
const SHOWN_HINT: &str =
    "this does not count as a call, since the same tool is then called in another form";

#[derive(Default)]
pub(crate) struct Found {
    pub(crate) calls: Vec<Written>,
    /// The words for the user: the rest of the reply, less reasoning and special tokens.
    pub(crate) prose: String,
    /// What may be meant as a call, but does not count as one.
    pub(crate) queries: Vec<Issue>,
}

/// `natively` says that the tools were sent as definitions, so that only marked calls count.
pub(crate) fn find(reply: View<'_>, known: Known<'_>, natively: bool) -> Found {
    let mut finder = Finder {
        text: reply.text,
        reader: Reader { text: reply.text, known, finish: reply.finish },
        natively,
        context: Context::default(),
        turn: Turn::Own,
        may_open: true,
        has_reopened: false,
        reasoning_end: 0,
        calls: Vec::new(),
        calls_end: None,
        layout: Layout::default(),
        words: Vec::new(),
        queried: Vec::new(),
        hints: Vec::new(),
        described: HashMap::default(),
        withdrawn: None,
    };
    let mut at = 0;
    while at < reply.text.len() {
        at = finder.step(at);
    }
    finder.finish()
}

/// Who is speaking.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Own,
    /// The model, in a turn that it should not have begun.
    Later,
    /// Whoever the model imagines to answer its calls.
    MadeUp,
}

struct Finder<'a> {
    text: &'a str,
    reader: Reader<'a>,
    natively: bool,
    context: Context<'a>,
    turn: Turn,
    /// Whether nothing has been said yet.
    may_open: bool,
    /// Whether reasoning that the template opened has ended, which happens once.
    has_reopened: bool,
    reasoning_end: usize,
    calls: Vec<Written>,
    /// Where the last calls end, with their closing marks.
    calls_end: Option<usize>,
    layout: Layout,
    words: Vec<Range<usize>>,
    /// From each suspect to the end of its line.
    queried: Vec<Range<usize>>,
    /// Why the suspect at a place does not count, where a model could not tell. The last reason stands.
    hints: Vec<(usize, &'static str)>,
    /// For each tool, where a sentence first describes a call to it.
    described: HashMap<usize, usize>,
    /// Where a call stands that has turned out to be in reasoning.
    withdrawn: Option<usize>,
}

impl Finder<'_> {
    /// Takes whatever starts at `at`, and gives where that ends.
    fn step(&mut self, at: usize) -> usize {
        if self.text[at..].starts_with(is_space) {
            return self.word(at);
        }
        (self.reasoning(at))
            .or_else(|| self.mark(at))
            .or_else(|| self.opening(at))
            .or_else(|| self.markup(at))
            .unwrap_or_else(|| self.word(at))
    }

    fn reasoning(&mut self, at: usize) -> Option<usize> {
        let text = self.text;
        if self.context.is_in_fence() {
            return None;
        }
        let Some((name, len)) = syntax::opening_reasoning(text, at) else {
            return self.unopened_reasoning(at);
        };
        // gpt-oss sometimes addresses a call from its reasoning channel.
        if let Some((Role::Recipient, _)) = marks::at(text, skip_spaces(text, at + len)) {
            return Some(at + len);
        }
        let end = at + len + syntax::reasoning_len(&text[at + len..], name);
        // With its special tokens stripped, the header of a call is what ends its reasoning.
        let end = text[..end].strip_suffix(" to=").map_or(end, str::len);
        // A model that only reasons may have forgotten to stop before it called.
        if self.calls.is_empty() && self.is_last(end) {
            self.query_within(at + len..end);
        }
        self.reasoning_end = end;
        Some(end)
    }

    /// A closing tag with none open makes reasoning of what came before.
    fn unopened_reasoning(&mut self, at: usize) -> Option<usize> {
        let text = self.text;
        let block = syntax::unopened_reasoning(text, self.reasoning_end, at)?;
        let is_shown = if self.context.line_has_words {
            self.context.is_shown(text, at)
        } else {
            self.context.is_in_aside(at)
        };
        // gpt-oss's final channel may come after its calls.
        let has_spoken =
            !self.calls.is_empty() || self.reasoning_end > 0 && !self.queried.is_empty();
        let is_channel = has_spoken && marks::at(text, at).is_some();
        if is_shown || is_channel || self.turn != Turn::Own {
            return None;
        }
        let kept = self.calls.partition_point(|call| call.span.start < block.start);
        let first_call = self.calls.get(kept).map(|call| call.span.start);
        self.calls.truncate(kept);
        let first_query = self.queried.iter().map(|line| line.start).find(|&at| at >= block.start);
        self.queried.retain(|line| line.start < block.start);
        self.described.retain(|_, at| *at < block.start);
        self.words.truncate(self.words.partition_point(|words| words.start < block.start));
        if let Some(last) = self.words.last_mut() {
            last.end = last.end.min(block.start);
        }
        match first_call {
            // A tag after a word and a space may be only mentioned.
            Some(call) if self.context.line_has_words && text[..at].ends_with(' ') => {
                self.query(call)
            }
            _ if self.is_last(block.end) => {
                self.withdrawn = first_call.or(first_query).or(self.withdrawn);
            }
            _ => self.withdrawn = first_call.or(self.withdrawn),
        }
        if block.start == 0 {
            self.context = Context::default();
            self.may_open = !self.has_reopened;
            self.has_reopened = true;
        }
        self.reasoning_end = block.end;
        Some(block.end)
    }

    /// Whether the reply says no more after `at`.
    fn is_last(&self, at: usize) -> bool {
        let at = skip_spaces(self.text, at);
        at == self.text.len() || matches!(marks::at(self.text, at), Some((Role::Over, _)))
    }

    fn mark(&mut self, at: usize) -> Option<usize> {
        let text = self.text;
        let (role, mut end) = marks::at(text, at)?;
        let starts_line = !self.context.line_has_words;
        match role {
            Role::Over if skip_spaces(text, end) == text.len() => return Some(end),
            _ if self.context.is_in_fence() || self.context.is_in_aside(at) => {
                self.query_name_after(role, end);
                return None;
            }

            Role::Recipient if starts_line && is_addressed(text, at, end) => {
                return self.marked(at);
            }
            Role::Recipient | Role::Prefix { .. } => return None,
            Role::Name => return self.marked(at),
            Role::Calls if !self.reader.is_mentioned(end) => return self.marked(at),
            Role::Calls => return Some(self.keep(at..end)),
            Role::Joint
                if !starts_line
                    && text[..at].ends_with(char::is_alphanumeric)
                    && text[end..].starts_with('{') =>
            {
                self.query(at);
                return Some(self.keep(at..end));
            }
            // Only a special token cannot be part of a text.
            _ if self.context.is_in_code()
                || !text[at..end].contains(['|', '｜'])
                    && (role == Role::Joint || !starts_line && self.reader.is_mentioned(end)) =>
            {
                return Some(self.keep(at..end));
            }
            // These are what is left of a call whose first mark is damaged.
            Role::End if self.context.has_words => self.query(at),
            Role::Key { .. } | Role::Quote => {
                self.query(at);
                return Some(self.keep(at..end));
            }
            Role::Header => end = name_end(text, end),
            Role::Speaker => {
                let speaker = scan::name(text, end);
                end += speaker.len();
                if !matches!(speaker, "assistant" | "model") || !self.calls.is_empty() {
                    self.leave_turn();
                }
            }
            Role::Other => self.leave_turn(),
            Role::Over if !self.may_open => self.turn = self.turn.max(Turn::Later),
            Role::Over | Role::Joint | Role::End | Role::Noise => {}
        }
        self.context.line_has_words = false;
        Some(end)
    }

    /// Asks about a tool's name after a mark that is only shown, and ends at `end`.
    fn query_name_after(&mut self, role: Role, end: usize) {
        let at = scan::skip_one(self.text, skip_spaces(self.text, end), &['"', '\'']);
        let precedes_name =
            matches!(role, Role::Calls | Role::Name | Role::Joint | Role::Recipient);
        if precedes_name && self.reader.is_tool_at(at) {
            self.query(at);
        }
    }

    fn leave_turn(&mut self) {
        self.turn = if self.calls.is_empty() { Turn::Later } else { Turn::MadeUp };
    }

    /// Takes the calls from the mark at `at`, if they count.
    fn marked(&mut self, at: usize) -> Option<usize> {
        let text = self.text;
        let run = self.reader.marked(at);
        let is_named = run.calls.iter().any(|call| !call.name.is_empty());
        let is_broken = run.calls.iter().any(|call| call.arguments.is_err());
        let follows_call = self
            .calls_end
            .is_some_and(|end| text[end..at].chars().rev().all(sentence::is_separator));
        let continues =
            self.context.line_has_words && !follows_call && sentence::is_open_at(text, at);
        let goes_on = sentence::goes_on_after(text, run.end);
        // As in `Write <tool_call>…</tool_call> to call one.`
        let is_amid_words = continues && (goes_on || !is_named && run.end < text.len());
        let is_shown =
            is_amid_words || self.context.is_shown(text, at) || self.context.is_in_element();
        let has_cdata = run.calls.iter().flat_map(|call| &call.arguments).any(|all| all.has_cdata);
        let is_doubtful = !is_broken && (continues || goes_on || has_cdata);
        if !is_shown && !is_doubtful && self.turn == Turn::Own {
            return Some(self.take(run));
        }
        if has_cdata {
            self.hints.push((at, CDATA_HINT));
        }
        let is_tool = |call: &Written| self.reader.known.is_tool(&call.name);
        if is_named && !is_shown || run.calls.iter().any(is_tool) {
            self.query(at);
        }
        self.context.set_aside(run.end);
        None
    }

    /// Takes the unmarked calls at `at`, if they open the reply.
    fn opening(&mut self, at: usize) -> Option<usize> {
        let may_open = std::mem::take(&mut self.may_open);
        if !may_open || self.turn != Turn::Own {
            return None;
        }
        let known = self.reader.known;
        let Opening { run, fences, doubtful } = self.reader.opening(at);
        let is_ours = |run: &Run| run.calls.iter().any(|call| known.is_near(&call.name));
        if let Some(doubtful) = doubtful
            && (is_ours(&doubtful) || !run.calls.is_empty())
        {
            self.query(doubtful.calls[0].span.start);
            // A `</think>` among their arguments must not hide them.
            self.withdrawn = Some(doubtful.calls[0].span.start);
        }
        if run.calls.is_empty() {
            return None;
        }
        // `plot(x=1)` may be a call to a tool that the model imagines, or an answer in code.
        if self.natively || !is_ours(&run) {
            self.query(run.calls[0].span.start);
            return None;
        }
        self.layout = Layout { unmarked_end: run.end, fences };
        Some(self.take(run))
    }

    fn take(&mut self, mut run: Run) -> usize {
        if let Some(last) = run.calls.last()
            && let Some(tool) = self.reader.known.signature(&last.name)
            && let Some(at) = suspects::more_arguments(self.text, run.end, tool)
        {
            self.query(at);
        }
        self.calls_end = Some(run.end);
        if run.comments.iter().any(|comment| comment_disowns_call(&self.text[comment.clone()])) {
            for call in &run.calls {
                self.query_call(call, DISOWNED_HINT);
            }
        } else {
            self.calls.append(&mut run.calls);
        }
        for comment in run.comments {
            self.query_within(comment);
        }
        self.may_open = false;
        run.end
    }

    /// Asks about markup that we do not know.
    fn markup(&mut self, at: usize) -> Option<usize> {
        let text = self.text;
        if !text[at..].starts_with(['<', '[', '&']) || self.context.is_shown(text, at) {
            return None;
        }
        if suspects::is_escaped_call(self.reader, at) {
            self.query(at);
        }
        match suspects::markup(text, at, self.reader.known)? {
            Markup::Token(end) => {
                self.query(at);
                Some(end)
            }
            Markup::Tag(end) => {
                if !(self.context.line_has_words && self.reader.is_mentioned(end)) {
                    self.query(at);
                }
                None
            }
        }
    }

    fn word(&mut self, at: usize) -> usize {
        let starts_line = !self.context.line_has_words && !self.context.is_in_fence();
        let end = self.context.pass(self.text, at);
        let end =
            marks::stripped_headers(self.text, at..end).find(|&header| header > at).unwrap_or(end);
        // After its calls, a model may go on to write their results.
        if starts_line && self.context.line_has_words && !self.calls.is_empty() {
            if marks::heads_turn(scan::line_after(self.text, at)) {
                self.turn = Turn::MadeUp;
            } else if self.context.is_in_element() {
                self.turn = self.turn.max(Turn::Later);
            }
        }
        self.examine(at..end);
        self.add_words(at..end);
        end
    }

    /// Keeps a mark as a word.
    fn keep(&mut self, mark: Range<usize>) -> usize {
        self.context.has_words = true;
        self.context.line_has_words = true;
        self.may_open = false;
        self.add_words(mark.clone());
        mark.end
    }

    fn add_words(&mut self, words: Range<usize>) {
        match self.words.last_mut() {
            _ if self.turn == Turn::MadeUp => {}
            Some(last) if last.end == words.start => last.end = words.end,
            _ => self.words.push(words),
        }
    }

    fn examine(&mut self, word: Range<usize>) {
        let Self { text, reader: Reader { known, .. }, ref calls, .. } = *self;
        let at = word.start;
        let is_in_fence = self.context.is_in_fence();
        if !text[at..].starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_') {
            return;
        }
        match (Suspect { text, word, known, calls, is_in_fence }).verdict() {
            Verdict::Word => {}
            Verdict::Call => self.query(at),
            Verdict::Described(tool) => _ = self.described.entry(tool).or_insert(at),
        }
    }

    /// Asks about what looks like a call in `range`, which is not for the user.
    fn query_within(&mut self, range: Range<usize>) {
        let mut at = range.start;
        while let Some(c) = self.text[at..range.end.max(at)].chars().next() {
            let end = name_end(self.text, at).max(at + c.len_utf8());
            self.examine(at..end);
            at = end;
        }
    }

    fn query(&mut self, at: usize) {
        if self.queried.len() < MAX_QUERIES && !self.queried.iter().any(|line| line.contains(&at)) {
            let len = scan::after(self.text, at).lines().next().map_or(0, str::len);
            self.queried.push(at..at + len);
        }
    }

    /// Asks about a call that does not count, for the reason that `hint` gives.
    fn query_call(&mut self, call: &Written, hint: &'static str) {
        self.hints.push((call.span.start, hint));
        self.query(call.span.start);
    }

    /// Takes out each call for which `is_void` holds, and asks about it.
    fn void_calls(&mut self, is_void: &[bool], hint: &'static str) {
        for (index, call) in std::mem::take(&mut self.calls).into_iter().enumerate() {
            if is_void[index] {
                self.query_call(&call, hint);
            } else {
                self.calls.push(call);
            }
        }
    }

    fn finish(mut self) -> Found {
        if self.calls.is_empty()
            && let Some(at) = self.withdrawn
        {
            self.query(at);
        }
        let is_shown = self.layout.shown(&self.calls, self.text, self.reader.known);
        self.void_calls(&is_shown, SHOWN_HINT);
        let is_disowned = disowned(&self.calls, self.text, &self.words);
        self.void_calls(&is_disowned, DISOWNED_HINT);
        for call in &self.calls {
            if let Some((tool, _)) = self.reader.known.named(&call.name) {
                self.described.remove(&tool);
            }
        }
        for tool in 0..self.reader.known.tools.len() {
            if let Some(&at) = self.described.get(&tool) {
                self.query(at);
            }
        }
        let expected = if self.natively {
            "a real tool call, if one is meant"
        } else {
            r#"each call that is meant as <tool_call>{"name": …, "arguments": {…}}</tool_call>, on a line of its own"#
        };
        self.queried.order_by_key(|line| line.start);
        let mut queries = Vec::new();
        for line in &self.queried {
            let hint =
                self.hints.iter().rfind(|(at, _)| *at == line.start).map_or(HINT, |own| own.1);
            let query = Issue::mismatch(Code::Query, expected, excerpt(&self.text[line.clone()]));
            queries.push(query.hint(Some(hint.to_owned())).at(String::new(), line.clone()));
        }
        let mut prose = String::new();
        for words in &self.words {
            prose.push_str(&self.text[words.clone()]);
        }
        Found { calls: self.calls, prose: prose.trim_matches(is_space).to_owned(), queries }
    }
}

/// Whether the `to=` at `at..end` is in the header of a message, and not in a text.
fn is_addressed(text: &str, at: usize, end: usize) -> bool {
    text[end..].starts_with("functions.") || scan::line_before(text, at).contains("<|")
}
