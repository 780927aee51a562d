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
    /// An extractor whose runs are turns, with every driver, limit and report that others have.
    ///
    /// Calls are read from [`Reply::tool_calls`](crate::Reply::tool_calls) and from the reply's
    /// text. The faults of bad ones go back as their results. A setting that has no meaning for a
    /// turn ends every run at once with [`ErrorKind::Setup`](crate::run::ErrorKind::Setup).
    ///
    /// ```
    /// use llm_json_core::model::{Message, ToolCall};
    /// use llm_json_core::tools::Toolbox;
    /// use llm_json_core::{LlmOutput, Reply};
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
        let turns = Turns { toolbox: self.clone(), offer: Offer::default(), answering: None };
        Extractor::with_workflow(Decoder::with_options(self.catalog.options.clone()), turns)
            .label("tools")
    }

    /// As [`extractor`](Self::extractor), for turns that have either calls or a checked `T`. The
    /// model writes that as JSON in place of words, and it has the usual repairs and retries.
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
/// What is set here is sent to the provider, and checked in each reply as well. To set it for one turn,
/// use a clone, which shares the extractor's limits and reports.
impl<A: 'static, T: 'static> Extractor<Turn<A, T>> {
    /// Sets whether a turn may or must have calls. A name that is no tool's ends every run at once
    /// with [`ErrorKind::Setup`](crate::run::ErrorKind::Setup).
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

    /// Adds a check on each call, which sees the task and its [data](Task::with_data). Its issues go
    /// back as that call's result, and their paths start at the call's arguments. Its own error ends
    /// the run, as that of [`check_with`](Self::check_with) does.
    ///
    /// Any other check does the same by a path such as `calls[1].id`.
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
