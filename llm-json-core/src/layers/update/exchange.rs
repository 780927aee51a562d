//! Asking for a patch until its result passes.

use super::intent::Intent;
use super::judge::identity;
use super::operation::{Operation, mended};
use super::prompt;
use super::reply::{Patch, PatchReader, SENT};
use super::stored::Stored;
use super::trial::Trial;
use crate::base::options::Mode;
use crate::base::outcome::{Issue, Parsed, Rejection};
use crate::base::reply::{Reply, Viewable};
use crate::base::table::{HashMap, HashSet};
use crate::model::conversation::{Message, Question, Task, Transcript};
use crate::read::answer::{Build, hash};
use crate::read::decode::Options;
use crate::run::exchange::{Exchange, PromptConfig, Reading};
use crate::run::retry::{Given, Guard, Verdict};
use crate::run::{BeginUpdate, Extractor};
use serde::de::DeserializeOwned;
use std::sync::Arc;

impl<T: DeserializeOwned> BeginUpdate<T> for Extractor<T> {
    fn begin_update(&self, task: &Arc<Task>, current: &str) -> Box<dyn Exchange<T>> {
        let given = Arc::new(Given::by(Arc::clone(task), self.prompts.system.clone()));
        let options = Options { witness: Some(given.clone()), ..self.decoder.options.clone() };
        let stored = Stored::new(current, &options);
        let misfit = stored.as_ref().err();
        let misfit = misfit.map(|why| format!("the current value does not fit the type: {why}"));
        Box::new(Update {
            setup_fault: self.unfit_setting().or(misfit),
            stored: stored.unwrap_or_default(),
            options,
            prompts: Arc::clone(&self.prompts),
            task: Arc::clone(task),
            given,
            guard: Guard::default(),
            talk: Talk::default(),
        })
    }
}

impl<T: DeserializeOwned> Extractor<T> {
    fn unfit_setting(&self) -> Option<String> {
        const WHOLE: &str = "a patch applies whole or not at all";
        const WORDED: &str = "its prompts ask for a patch";
        let prompts = &self.prompts;
        let settings = [
            (self.decoder.options.mode == Mode::Salvage, "`Mode::Salvage`", WHOLE),
            (prompts.salvages_last, "`salvage_last`", WHOLE),
            (prompts.first_wording.is_some(), "`first_wording`", WORDED),
            (prompts.repair_wording.is_some(), "`repair_wording`", WORDED),
            (self.schema().0.has_table, "`tables`", WORDED),
            (
                prompts.include_task == Some(false),
                "`include_task(false)`",
                "its retries need the task",
            ),
            (!self.config.opinions.is_empty(), "`second_opinions`", "those are of whole answers"),
        ];
        let (_, setting, why) = settings.iter().find(|(is_set, ..)| *is_set)?;
        Some(format!("an update cannot have {setting}, since {why}; use an extractor without it"))
    }
}

pub(super) struct Update {
    setup_fault: Option<String>,
    pub(super) stored: Stored,
    pub(super) options: Options,
    prompts: Arc<PromptConfig>,
    pub(super) task: Arc<Task>,
    pub(super) given: Arc<Given>,
    pub(super) guard: Guard,
    pub(super) talk: Talk,
}

/// What has passed between the run and its present model.
#[derive(Default)]
pub(super) struct Talk {
    /// The latest request, and the reply to it.
    asked: Transcript,
    said: String,
    /// What that reply came to, if it could be read.
    latest: Option<Trial>,
    /// The operations that a retry goes on from, each with whether it is asked for again.
    earlier: Vec<(Operation, bool)>,
    /// What was wrong with those, in words.
    problems: Vec<String>,
    /// Its replies up to the first that was read to the end.
    pub(super) intents: Vec<Intent>,
    /// The queries that it has been asked.
    pub(super) queries: HashSet<(String, String)>,
    /// How often it has had each question, by its hash.
    times_sent: HashMap<u64, usize>,
}

impl Talk {
    fn awaits_intent(&self) -> bool {
        !self.intents.iter().any(|intent| intent.is_whole)
    }
}

impl Update {
    fn read_with(&mut self, reply: &Reply, attempt: usize, build: Build<'_>) -> Reading<()> {
        let Self { stored, options, talk, .. } = self;
        talk.said.clone_from(&reply.text);
        talk.latest = None;
        let reader = PatchReader { stored, options, reply: reply.view(), attempt };
        let Patch { operations, faults, repairs } = match reader.read() {
            Ok(patch) => patch,
            Err(rejection) => {
                if talk.awaits_intent() {
                    talk.intents.push(Intent::of_fragments(reader.fragments()));
                }
                return Err(rejection).into();
            }
        };
        let mut trial = Trial::of(mended(&talk.earlier, operations), stored, options.graph());
        trial.faults = faults;
        let reading = match self.judge(&mut trial, build) {
            Some(reading) => Reading { result: Ok(Parsed { value: (), repairs }), ..reading },
            None => {
                let issues = trial.all_faults().into_iter().map(Issue::unplaced).collect();
                Err(Rejection::new(issues, 0, &reply.text)).into()
            }
        };
        self.talk.latest = Some(Trial { has_passed: reading.result.is_ok(), ..trial });
        reading
    }

    /// Notes which operations of `trial` are to be written again, and why.
    fn take_stock(&mut self, trial: Trial) {
        let Self { stored, options, prompts, talk, .. } = self;
        talk.problems.clear();
        for operation in &trial.operations {
            let pointer = operation.member("path").map_or("", |pointer| &pointer.text);
            for fault in &operation.faults {
                talk.problems.push(problem(pointer, fault.message()));
            }
        }
        for fault in &trial.faults {
            let pointer = stored.as_shown(&trial.result, fault.path(), options.graph());
            talk.problems.push(problem(&pointer, fault.message()));
        }
        if talk.awaits_intent() {
            talk.intents.push(Intent::of(&trial));
        }
        let mut asked = Vec::new();
        for index in 0..trial.operations.len() {
            asked.push(prompts.targeted == Some(false) || trial.faults_of(index).next().is_some());
        }
        talk.earlier = std::iter::zip(trial.operations, asked).collect();
    }

    fn question(&mut self, words: &str) -> Question {
        let Self { prompts, task, options, stored, talk, .. } = self;
        if prompts.replay && !talk.asked.messages.is_empty() {
            // Providers refuse an empty turn.
            let said = if talk.said.is_empty() { "(no reply)" } else { &talk.said };
            talk.asked.push(Message::assistant(said));
            talk.asked.push_worded(Message::user(words));
        } else {
            talk.asked = prompt::request(prompts, task, &options.schema, stored, words);
        }
        Question {
            transcript: talk.asked.clone(),
            schema: SENT.clone(),
            offers_null: false,
            tools: None,
        }
    }
}

fn problem(pointer: &str, message: &str) -> String {
    if pointer.is_empty() { message.to_owned() } else { format!("{pointer}: {message}") }
}

impl<T: DeserializeOwned> Exchange<T> for Update {
    fn setup_fault(&self, _: &Task) -> Option<String> {
        self.setup_fault.clone()
    }

    fn open(&mut self, last: Option<&Rejection>) -> Question {
        if last.is_some() {
            self.guard.hand_over();
        }
        self.talk = Talk::default();
        self.question(prompt::INSTRUCTION)
    }

    fn read(&mut self, reply: &Reply, attempt: usize) -> Reading<T> {
        Reading::built(|build| self.read_with(reply, attempt, build))
    }

    fn review(&mut self, rejection: &Rejection) -> Verdict {
        let Some(mut trial) = self.talk.latest.take() else {
            let mut problems = Vec::new();
            for issue in rejection.issues() {
                problems.push(issue.to_string());
            }
            if !self.talk.earlier.is_empty() {
                problems.append(&mut self.talk.problems);
            }
            self.talk.problems = problems;
            return self.guard.review(rejection, None, &self.given, self.options.graph());
        };
        if trial.has_passed {
            trial.faults = rejection.issues().to_vec();
        }
        for issue in rejection.issues() {
            if issue.is_query_of_reader() {
                self.talk.queries.insert(identity(issue));
            }
        }
        let verdict = self.review_values(&trial, rejection);
        self.take_stock(trial);
        verdict
    }

    fn follow_up(&mut self, _: &Rejection, _: bool) -> Question {
        let Talk { earlier, said, problems, times_sent, .. } = &mut self.talk;
        let mut kept = 0;
        let mut asked = Vec::new();
        for (operation, is_asked) in earlier.iter() {
            if !is_asked {
                kept += 1;
            } else if let Some(written) = &operation.written {
                asked.push(written.to_json());
            }
        }
        let rejected = if earlier.is_empty() { said.trim().to_owned() } else { asked.join("\n") };
        let mut words = prompt::retry(&rejected, problems, kept);
        // At a low temperature, the same request would only get the same reply.
        let times_sent = times_sent.entry(hash(&words)).or_default();
        *times_sent += 1;
        if *times_sent > 1 {
            words += &format!(" This is request {times_sent} for the same thing.");
        }
        self.question(&words)
    }

    fn restore(&mut self, answer: &str) -> Option<T> {
        let logged = Stored::new(answer, &self.options).ok()?;
        logged.value_of(&logged.root, &self.options).ok()
    }
}
