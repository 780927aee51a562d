//! How an extractor's settings apply to a turn, and which of them cannot.

use super::choice::Offer;
use super::dialogue::{Dialogue, Manner, own_message};
use super::exchange::{Answering, TurnExchange};
use super::toolbox::Toolbox;
use super::turn::Turn;
use crate::base::options::Mode;
use crate::model::conversation::{Task, Transcript};
#[cfg(feature = "store")]
use crate::model::hasher::Hasher;
use crate::model::prompt::{answer_guide, tool_guide};
use crate::read::decode::Options;
use crate::run::exchange::{self, Exchange, PromptConfig, ValueExchange};
use crate::run::retry::Given;
use crate::run::{Extractor, RunConfig, Workflow};
use crate::schema::dialect::ToolSet;
use serde::de::DeserializeOwned;
use std::any::Any;
use std::sync::Arc;

/// Asks for turns.
pub(super) struct Turns<A, T> {
    pub(super) toolbox: Toolbox<A>,
    pub(super) offer: Offer,
    /// What makes the exchange for a typed answer, if there is one.
    pub(super) answering: Option<MakeExchange<T>>,
}

type MakeExchange<T> = fn(exchange::Dialogue) -> Box<dyn Exchange<T>>;

pub(super) fn answer_exchange<T: DeserializeOwned + 'static>(
    dialogue: exchange::Dialogue,
) -> Box<dyn Exchange<T>> {
    Box::new(ValueExchange::new(dialogue))
}

impl<A, T> Turns<A, T> {
    /// All the tools if the choice is at fault, since no run then starts.
    fn offered(&self) -> ToolSet {
        let all = &self.toolbox.catalog.set;
        self.offer.of(all).unwrap_or_else(|_| all.clone())
    }
}

impl<A: 'static, T: 'static> Workflow<Turn<A, T>> for Turns<A, T> {
    fn begin(
        &self,
        extractor: &Extractor<Turn<A, T>>,
        task: Arc<Task>,
    ) -> Box<dyn Exchange<Turn<A, T>>> {
        let options = &extractor.decoder.options;
        let prompts = &*extractor.prompts;
        let manner = Manner {
            asks_for_all: prompts.targeted == Some(false),
            has_answer: self.answering.is_some(),
        };
        let mut catalog = self.toolbox.catalog.clone();
        catalog.options = options.clone();
        let offered = self.offered();
        let mut opening = opening(&task, prompts, &offered, manner.has_answer.then_some(options));
        opening.layout.listed_tools = self.offer.listed(&catalog.set);
        let given = Given::by(Arc::clone(&task), prompts.system.clone());
        let answer = self.answering.map(|exchange| {
            // Only its last message is used, so it must be worded as a conversation's next.
            let prompts = Arc::new(PromptConfig { replay: true, ..prompts.clone() });
            let dialogue =
                exchange::Dialogue::new(options.clone(), prompts, Arc::new(Task::new("")), true)
                    .seeking_in(given.clone());
            let asked = options.schema.clone().into_owned();
            Answering {
                exchange: exchange(dialogue),
                options: options.clone(),
                asked,
                has_read: false,
            }
        });
        Box::new(TurnExchange {
            toolbox: self.toolbox.clone(),
            dialogue: Dialogue::new(catalog, offered, manner, opening, given),
            own_message: own_message(&task),
            answer,
            is_graded: task.expected.is_some(),
        })
    }

    fn setup_fault(
        &self,
        extractor: &Extractor<Turn<A, T>>,
        task: Option<&Task>,
    ) -> Option<String> {
        let tools = &self.toolbox.catalog.set;
        let options = &extractor.decoder.options;
        let unfit = unfit_setting(tools, options, &extractor.prompts, &extractor.config, task);
        let unfit =
            unfit.map(|(setting, why)| format!("a turn with tools cannot have {setting}: {why}"));
        unfit.or_else(|| self.offer.of(tools).err())
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }

    #[cfg(feature = "store")]
    fn identify(&self, _: &Task, hasher: &mut Hasher) {
        let offered = self.offered();
        for (name, description, arguments) in offered.described() {
            hasher.add("tool", name).add("description", description).add_shape(&arguments.0);
        }
        let choice = [offered.may_call(), offered.must_call(), offered.is_one_at_a_time()];
        hasher
            .add("calls", choice.map(u8::from))
            .add_some("typed answer", self.answering.map(|_| true));
    }
}

/// The first question. `answer` says how a typed answer is read, if one is asked for.
fn opening(
    task: &Task,
    prompts: &PromptConfig,
    offered: &ToolSet,
    answer: Option<&Options>,
) -> Transcript {
    let guide = answer.map(|answer| answer_guide(&answer.schema, prompts.wording));
    let system = match (&prompts.system, guide) {
        (Some(own), Some(guide)) => Some(format!("{own}\n\n{guide}")),
        (Some(own), None) => Some(own.clone()),
        (None, guide) => guide,
    };
    let mut transcript = Transcript::after(system.as_deref(), &task.history);
    let tools = tool_guide(
        offered,
        prompts.wording,
        if answer.is_some() { "with JSON" } else { "in words" },
    );
    transcript.text = format!("{tools}\n\n{}", transcript.text).trim_end().to_owned();
    if let Some(message) = own_message(task) {
        transcript.push(message);
    }
    transcript
}

/// The first setting that has no meaning for a turn, and why.
fn unfit_setting(
    tools: &ToolSet,
    options: &Options,
    prompts: &PromptConfig,
    config: &RunConfig,
    task: Option<&Task>,
) -> Option<(&'static str, &'static str)> {
    const PARTIAL: &str = "a tool must not run on part of its arguments";
    const SPOKEN: &str = "its prompts are the conversation itself, so use `system`";
    const VALUES: &str = "use an extractor of values for that";
    let needs_source = options.graph().needs_source()
        || tools.tools.iter().any(|tool| tool.arguments.0.needs_source());
    let settings = [
        (options.mode == Mode::Salvage, "`Mode::Salvage`", PARTIAL),
        (prompts.salvages_last, "`salvage_last`", PARTIAL),
        (prompts.include_task == Some(false), "`include_task(false)`", SPOKEN),
        (prompts.first_wording.is_some(), "`first_wording`", SPOKEN),
        (prompts.repair_wording.is_some(), "`repair_wording`", SPOKEN),
        (!config.opinions.is_empty(), "`second_opinions`", VALUES),
        (config.thinks_first, "`think_first`", "the model may write before its calls anyway"),
        (config.least_probability.is_some(), "`doubt_below`", VALUES),
        (needs_source, "a sourced field", VALUES),
        (task.is_some_and(|task| !task.sources.is_empty()), "a source", VALUES),
    ];
    let &(_, setting, why) = settings.iter().find(|(is_set, ..)| *is_set)?;
    Some((setting, why))
}
