//! The extractors of a toolbox, and the settings that only they have.

use super::choice::{Offer, ToolChoice};
use super::toolbox::Toolbox;
use super::turn::{Turn, call_path};
use super::workflow::{Turns, answer_exchange};
use crate::base::outcome::Issue;
use crate::model::conversation::Task;
use crate::output::LlmOutput;
use crate::read::decode::{Decoder, Options};
use crate::run::Extractor;
use std::borrow::Cow;
use std::error::Error;
use std::sync::Arc;

impl<A: 'static> Toolbox<A> {
    /// An extractor whose runs are [turns](Turn), with all the usual drivers, limits and reports.
    /// See [`check_call`](Extractor::check_call) for an example.
    ///
    /// Calls are read from [`Reply::tool_calls`](crate::Reply::tool_calls) and from the
    /// [text](Self::read_text). If the tools were sent natively, only marked calls in the text
    /// count, and one copy of each native call is dropped. With your own client, send
    /// `request.messages()` and `request.tools()`, and build the `Reply` with `with_native_tools`
    /// and `with_tool_call`. Or send `request.prompt()`, which describes the tools in words; use it
    /// for a llama.cpp template that has no tool support and drops them silently.
    ///
    /// # Retries
    ///
    /// | the retry has | what happens |
    /// | --- | --- |
    /// | for each faulty call, one to the same tool that keeps the arguments that passed | Each fix replaces its call. |
    /// | those fixes and every good call again, in any order | The same. Calls are compared as typed values, so `8.0` is `8`. |
    /// | no call, when every call was at fault | The calls are withdrawn. |
    /// | anything else | The model is told that nothing has run and is asked for all calls again. That reply is taken as it is. |
    ///
    /// A fix counts as "anything else" if it could be a good call sent twice. That is so if it
    /// equals another call of its reply, unless the faulty call was made twice too. When it comes
    /// without the good calls, it is also so if it differs from one only in optional arguments that
    /// the faulty call lacked, or if it calls a good call's tool and the faulty call's tool was
    /// unknown or its arguments unreadable.
    ///
    /// The run gets a warning and a doubt for each of these:
    ///
    /// - a call that was withdrawn, added, changed, made equal to another, or lost after a cut-off
    ///   reply;
    /// - a fix to a good call's tool that came without the good calls, when no argument had passed;
    /// - a list item or an undeclared argument that a fix dropped;
    /// - a tool that replaced an unknown one, unless their names are one letter apart;
    /// - a native call that repeats another's id and arguments.
    ///
    /// # Settings
    ///
    /// | setting | in a turn |
    /// | --- | --- |
    /// | `wording` | sets how `request.prompt()` describes the tools and the answer |
    /// | `targeted_retries(false)` | makes every retry ask for all calls again |
    /// | `mode`, `limits` | apply to each call's arguments, and to a typed answer |
    /// | `allow_prose`, `choices` | apply to a typed answer; `choices` is an error without one |
    /// | `cache_in`, `resume_from` | work, with the tools and their choice in the fingerprint |
    /// | `Task::with_expected` | grades the calls, as a `Vec` of your enum, or else the typed answer |
    /// | `replay_conversation`, `early_abort` | change nothing: a retry sends the whole turn, and a stream is read to its end |
    /// | `Mode::Salvage`, `salvage_last`, `include_task(false)`, `first_wording`, `repair_wording`, sources, `#[llm(sourced)]`, `second_opinions`, `doubt_below` | end the run with [`ErrorKind::Setup`](crate::run::ErrorKind::Setup) before any call |
    /// | `example`, `piece_size` | do not compile |
    pub fn extractor(&self) -> Extractor<Turn<A>> {
        let turns = Turns { toolbox: self.clone(), offer: Offer::default(), answering: None };
        Extractor::with_workflow(Decoder::with_options(self.catalog.options.clone()), turns)
            .label("tools")
    }

    /// As [`extractor`](Self::extractor), for turns that have either calls or a checked `T`; words
    /// alone are a fault. The schema of `T` joins the system prompt, and the answer has the usual
    /// repairs and retries, at paths that start with `answer`. A provider enforces the schema only
    /// under [`ToolChoice::None`], since that would rule out calls.
    ///
    /// ```
    /// use llm_json_core::tools::{Tool, Toolbox};
    ///
    /// let tools = Toolbox::from_tools([Tool::new("ping", "", r#"{"type": "object"}"#.parse()?)])?;
    /// let turn = tools.answering::<Vec<u8>>().run("Which hosts are up?", |_| "[1, 4,]")?.value;
    /// assert_eq!((turn.calls.len(), turn.answer), (0, Some(vec![1, 4])));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn answering<T: LlmOutput + 'static>(&self) -> Extractor<Turn<A, T>> {
        let options =
            Options { schema: Cow::Borrowed(T::schema()), ..self.catalog.options.clone() };
        let answering = Some(answer_exchange::<T> as _);
        let turns = Turns { toolbox: self.clone(), offer: Offer::default(), answering };
        Extractor::with_workflow(Decoder::with_options(options), turns).label("tools")
    }
}

/// # Turns with tools
///
/// These settings are sent to the provider, and checked in each reply. To set one for a single turn,
/// use a clone, which shares the extractor's limits and reports.
impl<A: 'static, T: 'static> Extractor<Turn<A, T>> {
    /// Sets whether a turn may or must have calls. An unknown tool name ends each run with
    /// [`ErrorKind::Setup`](crate::run::ErrorKind::Setup).
    ///
    /// ```
    /// use llm_json_core::tools::{Tool, ToolChoice, Toolbox};
    ///
    /// let tools = Toolbox::from_tools([Tool::new("ping", "", r#"{"type": "object"}"#.parse()?)])?;
    /// let agent = tools.extractor().tool_choice(ToolChoice::Any);
    /// let done = agent.run("Is it up?", |request| ["It is.", "[ping()]"][request.attempt() - 1])?;
    /// assert_eq!(done.value.calls[0].value.name, "ping");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn tool_choice(self, choice: ToolChoice) -> Self {
        self.offering(|offer| offer.choice = choice)
    }

    /// Offers only the tools of these names. A call to another is a fault.
    pub fn only_tools(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.offering(|offer| offer.subset = Some(names.into_iter().map(Into::into).collect()))
    }

    /// Sets whether a turn may have only one call.
    pub fn one_call_at_a_time(self, on: bool) -> Self {
        self.offering(|offer| offer.is_one_at_a_time = on)
    }

    fn offering(mut self, change: impl FnOnce(&mut Offer)) -> Self {
        // Nothing else makes an extractor of turns.
        if let Some(any) = self.workflow.as_any()
            && let Some(turns) = any.downcast_ref::<Turns<A, T>>()
        {
            let mut offer = turns.offer.clone();
            change(&mut offer);
            self.workflow = Arc::new(Turns { toolbox: turns.toolbox.clone(), offer, ..*turns });
        }
        self
    }

    /// Adds a check that sees each call, once all have passed their rules, with the task and its
    /// [data](Task::with_data). Its issues go back as that call's result. If an issue names an
    /// argument, the fix must keep the others; with an empty path, any may change, with a warning.
    /// An error of the check itself ends the run.
    ///
    /// Other checks see the whole turn. An issue at a path such as `calls[1].id` goes back as that
    /// call's result, and any other path has the whole turn asked again.
    ///
    /// ```
    /// use llm_json_core::tools::Toolbox;
    /// use llm_json_core::{Issue, LlmOutput, Task};
    ///
    /// #[derive(Debug, PartialEq, serde::Deserialize, LlmOutput)]
    /// enum Action {
    ///     Cancel { order: u32 },
    /// }
    ///
    /// let agent = Toolbox::<Action>::new()?.extractor().check_call(|Action::Cancel { order }, task| {
    ///     let own: &Vec<u32> = task.data().ok_or("no orders were given")?;
    ///     Ok((!own.contains(order)).then(|| Issue::new("order", format!("this customer has {own:?}"))))
    /// });
    /// let replies = ["[Cancel(order=8)]", "[Cancel(order=9)]"];
    /// let task = Task::new("Cancel my last order.").with_data(vec![7_u32, 9]);
    /// let turn = agent.run(task, |request| replies[request.attempt() - 1])?.value;
    /// assert_eq!(turn.calls[0].value, Action::Cancel { order: 9 });
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn check_call<I: IntoIterator<Item = Issue>>(
        self,
        check: impl Fn(&A, &Task) -> Result<I, Box<dyn Error + Send + Sync>> + Send + Sync + 'static,
    ) -> Self {
        self.check_with(move |turn, task| {
            let mut issues = Vec::new();
            for (index, call) in turn.calls.iter().enumerate() {
                let found = check(&call.value, task)?.into_iter();
                issues.extend(found.map(|issue| issue.under(&call_path(index))));
            }
            Ok(issues)
        })
    }
}
