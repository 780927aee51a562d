//! One turn of an agent: ask, check each call, and send the faults back as those calls' results.

use super::input::Input;
use super::ledger::{Entry, Ledger};
use super::text::Written;
use super::toolbox::Toolbox;
use crate::basics::path::{self, Segment};
use crate::basics::text::{clip, one_line};
use crate::conversation::{Message, Question, Task, Transcript};
use crate::decode::{self, Decoder, Options};
use crate::dialect::wire_name;
use crate::exchange::{Exchange, Reading, Watch};
use crate::extract::{Extractor, Protocol};
use crate::options::Mode;
use crate::outcome::{Code, Issue, Parsed, Rejection, Repair};
use crate::prompt::{self, BE_BRIEF};
use crate::reply::{Finish, Reply, ToolCall, Viewable, made_up_call_id};
use crate::stream::StreamReader;
use serde_json::{Map, Value};
use std::collections::HashSet;
use std::sync::Arc;

/// A reply with more calls is a model stuck in a loop.
const MAX_CALLS: usize = 256;

const ACCEPTED: &str =
    "This call is accepted, and will run once the others are corrected. Do not send it again.";

/// What a model did in one turn, once every call has passed its rules.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Turn<A> {
    /// The calls to run, in order. With none, the model has answered in words.
    pub calls: Vec<Call<A>>,
    /// What the model said to the user.
    pub text: String,
    /// What to append to the history: the task, if it had words, and then the model's turn as if it
    /// had been right at once. Each call's [result](Message::tool_result) goes after them.
    pub messages: Vec<Message>,
}

/// A checked call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Call<A> {
    /// What its result must quote. It is made up if the provider gives none.
    pub id: String,
    /// The tool and its arguments.
    pub value: A,
}

impl<A: 'static> Toolbox<A> {
    /// An extractor whose runs are turns, with every driver, limit and report that others have.
    ///
    /// Calls are read from [`Reply::tool_calls`] and from the reply's text. The faults of bad ones
    /// go back as their results. A [check](Extractor::check) names a call by a path such as
    /// `calls[1].id`. Settings about one value's prompts, such as examples, do not apply.
    ///
    /// ```
    /// use llm_json_core::tools::Toolbox;
    /// use llm_json_core::{LlmOutput, Message, Reply, ToolCall};
    ///
    /// #[derive(Debug, PartialEq, serde::Deserialize, LlmOutput)]
    /// enum Action {
    ///     GetOrder { id: u32 },
    /// }
    ///
    /// let agent = Toolbox::<Action>::new()?.extractor().system("You help with orders.");
    /// let model = |_: &_| Reply::default().with_tool_call(ToolCall::new("c1", "GetOrder", "{id: 7}"));
    /// let turn = agent.run("Where is order 7?", model)?.value;
    /// assert_eq!(turn.calls[0].value, Action::GetOrder { id: 7 });
    ///
    /// let mut history = turn.messages;
    /// history.push(Message::tool_result(&turn.calls[0].id, "It has shipped."));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn extractor(&self) -> Extractor<Turn<A>> {
        Extractor::with_protocol(Decoder::with_options(self.catalog.options.clone()), self.clone())
            .label("tools")
    }
}

impl<A: 'static> Protocol<Turn<A>> for Toolbox<A> {
    fn begin(&self, extractor: &Extractor<Turn<A>>, task: Arc<Task>) -> Box<dyn Exchange<Turn<A>>> {
        let mut toolbox = self.clone();
        toolbox.catalog.options =
            Options { schema: toolbox.catalog.options.schema, ..extractor.decoder.options.clone() };
        // A tool must never run on part of its arguments.
        if toolbox.catalog.options.mode == Mode::Salvage {
            toolbox.catalog.options.mode = Mode::Safe;
        }
        let guide = prompt::tool_guide(self.catalog.set.described()).into();
        let system = extractor.style.system.clone();
        Box::new(TurnExchange { toolbox, guide, system, task, state: State::default() })
    }

    fn setup_fault(&self, _: &Extractor<Turn<A>>, _: Option<&Task>) -> Option<String> {
        None
    }
}

struct TurnExchange<A> {
    toolbox: Toolbox<A>,
    /// The tools in words, for a model that takes one text.
    guide: Arc<str>,
    system: Option<String>,
    task: Arc<Task>,
    state: State,
}

/// All that one model has said in this turn.
#[derive(Default)]
struct State {
    transcript: Transcript,
    ledger: Ledger,
    used_ids: HashSet<String>,
    /// The latest reply as a provider will take it back, and each call's entry in the ledger.
    latest: Option<(Message, Vec<Option<usize>>)>,
    /// The words and reasoning that went with the calls when they were first made.
    opening: Option<Message>,
    warnings: Vec<Issue>,
}

/// A call that has passed its rules.
struct Checked {
    tool: usize,
    json: String,
    repairs: Vec<Repair>,
}

impl<A> TurnExchange<A> {
    fn check(&self, written: &Written, text: &str) -> Result<Checked, Vec<Issue>> {
        let catalog = &self.toolbox.catalog;
        let input = Input::of(catalog, &catalog.set, written, text).map_err(|issue| vec![issue])?;
        let fitted = input.fit()?;
        let json = input.value(&fitted).to_json();
        let repairs = input.build(fitted, "", &mut self.toolbox.building(&mut None))?;
        Ok(Checked { tool: input.tool, json, repairs })
    }

    fn build(&self, tool: usize, json: &str) -> Result<A, Vec<Issue>> {
        let mut toolbox = self.toolbox.clone();
        toolbox.catalog.options = toolbox.catalog.options.rereading();
        let written = Written::native(&toolbox.catalog.tool(tool).name, json, None);
        Ok(toolbox.check(&written, json, "")?.value)
    }

    fn own_message(&self) -> Option<Message> {
        let Task { text, attachments, history, .. } = &*self.task;
        let has_words = !text.is_empty() || !attachments.is_empty() || history.is_empty();
        has_words.then(|| Message { attachments: attachments.clone(), ..Message::user(text) })
    }

    fn question(&self) -> Question {
        let (schema, tools) = (
            self.toolbox.catalog.options.schema.clone().into_owned(),
            Some(self.toolbox.catalog.set.clone()),
        );
        Question { transcript: self.state.transcript.clone(), schema, tools }
    }

    /// Checks a call that stands in `text`. `native` is the same as its server gave it.
    fn entry(
        &self,
        written: &Written,
        text: &str,
        native: Option<&ToolCall>,
        repairs: &mut Vec<Repair>,
    ) -> Entry {
        let (checked, source) = (self.check(written, text), &text[written.span.clone()]);
        let as_written =
            native.filter(|_| serde_json::from_str::<Map<String, Value>>(source).is_ok());
        let arguments = match (&checked, as_written) {
            (Ok(call), _) if as_written.is_none() || !call.repairs.is_empty() => call.json.clone(),
            (_, Some(_)) => source.to_owned(),
            // Servers refuse a history whose arguments are not JSON.
            _ => "{}".to_owned(),
        };
        let tool = self
            .toolbox
            .catalog
            .named(&written.name)
            .map(|(index, _)| &self.toolbox.catalog.set.tools[index]);
        let name = tool.map_or_else(|| wire_name(&written.name), |tool| tool.wire_name.clone());
        let unreadable = (checked.is_err() && as_written.is_none()).then(|| source.to_owned());
        // The spans of a native call's issues point into its arguments, and not into the reply.
        let placed = |issue: Issue| if native.is_some() { issue.unplaced() } else { issue };
        let verdict =
            checked.map_err(|issues| issues.into_iter().map(placed).collect()).map(|call| {
                repairs.extend(call.repairs);
                (call.tool, call.json)
            });
        Entry {
            call: ToolCall { name, arguments, ..native.cloned().unwrap_or_default() },
            unreadable,
            verdict,
        }
    }

    /// The calls of `reply`, native ones first, and its words.
    fn entries(
        &mut self,
        reply: &Reply,
        repairs: &mut Vec<Repair>,
    ) -> Result<(Vec<Entry>, String), Rejection> {
        let found =
            self.toolbox.catalog.find(self.toolbox.catalog.within_limits(reply.view())?, false);
        let count = reply.tool_calls.len() + found.calls.len();
        let fault = match reply.finish {
            Some(Finish::Length) => Some(decode::cut_off(reply.text.len(), reply.finish)),
            _ if count > MAX_CALLS => Some(Issue::mismatch(
                Code::TooLarge,
                format!("at most {MAX_CALLS} calls"),
                count.to_string(),
            )),
            _ if count == 0 && found.prose.is_empty() => {
                Some(Issue::mismatch(Code::NoJson, "a tool call or an answer", "an empty reply"))
            }
            _ => None,
        };
        if let Some(issue) = fault.or(found.queries.first().cloned()) {
            return Err(Rejection::new(vec![issue], 0, &reply.text));
        }
        let native = |call: &ToolCall| {
            self.entry(
                &Written::native(&call.name, &call.arguments, reply.finish),
                &call.arguments,
                Some(call),
                repairs,
            )
        };
        let mut entries: Vec<Entry> = reply.tool_calls.iter().map(native).collect();
        // Some servers leave in the text what they have parsed out of it.
        let mut parsed: Vec<_> =
            entries.iter().filter_map(|entry| entry.verdict.clone().ok()).collect();
        for written in &found.calls {
            let entry = self.entry(written, &reply.text, None, repairs);
            match parsed.iter().position(|native| entry.verdict.as_ref() == Ok(native)) {
                Some(twin) => _ = parsed.swap_remove(twin),
                None => entries.push(entry),
            }
        }
        let used = &mut self.state.used_ids;
        for Entry { call, .. } in &mut entries {
            let mut serial = used.len();
            while call.id.is_empty() || !used.insert(call.id.clone()) {
                serial += 1;
                call.id = made_up_call_id(serial);
            }
        }
        Ok((entries, found.prose))
    }

    /// The turn that the ledger holds, and the same as JSON.
    fn turn(&self, latest: &Message) -> Result<(Turn<A>, String), Vec<Issue>> {
        let entries = &self.state.ledger.entries;
        let call = |entry: &Entry| {
            let (tool, json) = entry.verdict.clone()?;
            Ok(Call { id: entry.call.id.clone(), value: self.build(tool, &json)? })
        };
        let calls = entries.iter().map(call).collect::<Result<_, Vec<Issue>>>()?;
        // What goes with a correction is an apology. Words alone are the model's last word.
        let source =
            self.state.opening.as_ref().filter(|_| !latest.tool_calls.is_empty()).unwrap_or(latest);
        let said = Message {
            tool_calls: entries.iter().map(|entry| entry.call.clone()).collect(),
            ..source.clone()
        };
        let (tool_calls, provider_state) = (said.tool_calls.clone(), said.provider_state.clone());
        let json = serde_json::to_string(&Reply {
            tool_calls,
            provider_state,
            ..Reply::new(&said.content)
        })
        .unwrap_or_default();
        Ok((
            Turn {
                calls,
                text: said.content.clone(),
                messages: self.own_message().into_iter().chain([said]).collect(),
            },
            json,
        ))
    }

    /// Marks the calls that a check has found fault with, and gives its other issues.
    fn blame<'a>(&mut self, issues: impl Iterator<Item = &'a Issue>) -> Vec<&'a Issue> {
        let entries = &mut self.state.ledger.entries;
        let is_about_turn = |issue: &&Issue| {
            let within = path::strip_key(issue.path(), "calls").unwrap_or(issue.path());
            let Some((Segment::Index(index), rest)) = path::split_first(within) else {
                return true;
            };
            let Some(entry) = entries.get_mut(index) else { return true };
            let mut faults = entry.verdict.clone().err().unwrap_or_default();
            faults.push((*issue).clone().with_path(path::joined("", rest)));
            entry.verdict = Err(faults);
            false
        };
        issues.filter(is_about_turn).collect()
    }
}

impl<A> Exchange<Turn<A>> for TurnExchange<A> {
    fn open(&mut self, _: Option<&Rejection>) -> Question {
        let mut transcript = Transcript::after(self.system.as_deref(), &self.task.history);
        transcript.text = format!("{}\n\n{}", self.guide, transcript.text).trim_end().to_owned();
        self.own_message().into_iter().for_each(|message| transcript.push(message));
        let calls = self.task.history.iter().flat_map(|message| &message.tool_calls);
        self.state = State {
            transcript,
            used_ids: calls.map(|call| call.id.clone()).collect(),
            ..State::default()
        };
        self.question()
    }

    fn follow_up(&mut self, rejection: &Rejection, _: bool) -> Question {
        let Some((said, seats)) = self.state.latest.take() else {
            let brevity = rejection
                .issues()
                .iter()
                .any(|issue| issue.code() == Code::CutOff)
                .then_some(BE_BRIEF);
            let words = format!(
                "That reply was not used.{}\nReply again. {}",
                listed(rejection.issues()),
                brevity.unwrap_or_default()
            );
            self.state.transcript.push(Message::assistant("(a reply that could not be used)"));
            self.state.transcript.push_worded(Message::user(words.trim_end()));
            return self.question();
        };
        let was_whole = self.state.ledger.issues().is_empty();
        let of_turn = self.blame(rejection.issues().iter().filter(|_| was_whole));
        let State { transcript, ledger, opening, .. } = &mut self.state;
        let ids: Vec<String> = said.tool_calls.iter().map(|call| call.id.clone()).collect();
        transcript.push(said);
        for (id, seat) in ids.iter().zip(&seats) {
            transcript.push(match seat.and_then(|seat| correction(&ledger.entries[seat])) {
                Some(words) => Message::tool_error(id, words),
                None if of_turn.is_empty() => Message::tool_result(id, ACCEPTED),
                None => Message::tool_error(id, "This call was not run."),
            });
        }
        if !of_turn.is_empty() {
            (*ledger, *opening) = (Ledger::default(), None);
            transcript.push_worded(Message::user(format!(
                "That reply was rejected, and no call was run.{}\nReply again, in full.",
                listed(of_turn)
            )));
        }
        // A call from an earlier reply has had its one result already.
        let unanswered =
            ledger.entries.iter().enumerate().filter(|(seat, _)| !seats.contains(&Some(*seat)));
        let reminders: Vec<String> = unanswered
            .filter_map(|(_, entry)| {
                Some(format!(
                    "About your call {}: {}",
                    one_line(&entry.call.id),
                    correction(entry)?
                ))
            })
            .collect();
        if !reminders.is_empty() {
            transcript.push_worded(Message::user(reminders.join("\n\n")));
        }
        self.question()
    }

    fn read(
        &mut self,
        reply: &Reply,
        _: usize,
        _: Option<StreamReader<Turn<A>>>,
    ) -> Reading<Turn<A>> {
        let mut repairs = Vec::new();
        let (entries, words) = match self.entries(reply, &mut repairs) {
            Ok(found) => found,
            Err(rejection) => return Err(rejection).into(),
        };
        let tool_calls = entries.iter().map(|entry| entry.call.clone()).collect();
        let said = Message {
            tool_calls,
            provider_state: reply.provider_state.clone(),
            ..Message::assistant(words)
        };
        let state = &mut self.state;
        let (seats, warnings) = match entries.is_empty() {
            true => (Vec::new(), state.ledger.withdraw_faulty()),
            false => state.ledger.merge(&entries),
        };
        state.warnings.extend(warnings);
        state.opening.get_or_insert_with(|| said.clone());
        let issues = state.ledger.issues();
        let turn = if issues.is_empty() { self.turn(&said) } else { Err(issues) };
        self.state.latest = Some((said, seats));
        match turn {
            Ok((value, json)) => Reading {
                answer: Some(json),
                warnings: self.state.warnings.clone(),
                ..Ok(Parsed { value, repairs }).into()
            },
            Err(issues) => Err(Rejection::new(issues, 0, &reply.text)).into(),
        }
    }

    fn watch(&self) -> Watch<Turn<A>> {
        Watch::Part
    }

    fn restore(&mut self, answer: &str) -> Option<Turn<A>> {
        self.open(None);
        Some(self.read(&serde_json::from_str(answer).ok()?, 0, None).result.ok()?.value)
    }
}

/// What to tell the model about `entry`, if it is at fault.
fn correction(entry: &Entry) -> Option<String> {
    let issues = entry.verdict.as_ref().err()?;
    let written = entry
        .unreadable
        .as_ref()
        .map(|written| format!("\n{}", prompt::block("You wrote:", written)));
    Some(format!(
        "This call was not run.{}{}\nSend it again, corrected, or reply in words alone to withdraw it.",
        listed(issues),
        written.unwrap_or_default(),
    ))
}

fn listed<'a>(issues: impl IntoIterator<Item = &'a Issue>) -> String {
    let line = |issue: &Issue| format!("\n- {}", clip(&issue.to_string(), prompt::MAX_ISSUE_CHARS));
    issues.into_iter().take(prompt::MAX_ISSUES).map(line).collect()
}
