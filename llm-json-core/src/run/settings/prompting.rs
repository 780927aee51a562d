//! An extractor's settings for what the model is told.

use crate::base::options::{Limits, Mode};
use crate::base::reply::Viewable;
use crate::model::conversation::Task;
use crate::model::prompt::{Example, FirstPrompt, RepairPrompt, Wording};
use crate::read::Decoder;
use crate::read::answer::Node;
use crate::run::Extractor;
use crate::schema::{Choice, ROOT, Schema, TypeGraph};
use crate::source::SourceCheck;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::borrow::Cow;
use std::fmt::Display;
use std::sync::Arc;

/// # Prompts
impl<T> Extractor<T> {
    /// Sets a system prompt. The schema and examples join it, so that all runs share a prefix that
    /// providers can cache, and the task has a message to itself.
    pub fn system(mut self, prompt: impl Into<String>) -> Self {
        self.prompts_mut().system = Some(prompt.into());
        self
    }

    /// Holds the strings at `path` to values that are known only at run time. They reach prompts,
    /// provider schemas, masks and spelling repair as an enum's would. Each is a string, or a pair of
    /// a string and its description.
    ///
    /// The path is in JSON names, with `[]` for each item of a list or map. If it names no string,
    /// every run ends at once with [`ErrorKind::Setup`](crate::run::ErrorKind::Setup).
    ///
    /// ```
    /// use llm_json_core::Extractor;
    ///
    /// let extractor = Extractor::<Vec<String>>::new().choices("[]", ["Rent", "Travel"]);
    /// assert_eq!(extractor.run("Book the train fare.", |_| "['travel']")?.value, ["Travel"]);
    ///
    /// let accounts = [("4100", "Rent and rates"), ("4200", "Fares and hotels")];
    /// let done = Extractor::<String>::new().choices("", accounts).run("Book the fare.", |_| "'4200'")?;
    /// assert!(done.attempts[0].prompt.contains("Fares and hotels"));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn choices<Form>(
        mut self,
        path: &str,
        values: impl IntoIterator<Item = impl Choice<Form>>,
    ) -> Self {
        let mut described = Vec::new();
        for choice in values {
            let description = choice.description().map(str::trim).filter(|text| !text.is_empty());
            described.push((choice.value().to_owned(), description.map(str::to_owned)));
        }
        let graph = match TypeGraph::clone(&self.schema().0).with_choices(path, &described) {
            Ok(graph) => graph,
            Err(error) => return self.with_setup_fault(error.to_string()),
        };
        let mut words = Vec::new();
        for (value, description) in described {
            words.push(value);
            words.extend(description);
        }
        self.prompts_mut().choices.push((path.to_owned(), words));
        self.with_graph(graph)
    }

    /// Sets whether each list of flat structs is asked for as a table, which takes fewer tokens: a
    /// header row of keys, and then a row of values for each item. It is off by default.
    ///
    /// Cells are read by the header that the model wrote, and objects are still accepted. Paths, rules,
    /// retries and streams see the same items either way, and logs hold objects. A column that is respelled,
    /// unknown or left out is read as that key would be. A repeated header or a row of dashes is queried.
    ///
    /// A struct is flat if each field is a string, a number, a boolean, a choice or an option of one. Lists stay
    /// objects if their struct has a `verbatim` field, in an untagged union that a table would make ambiguous,
    /// in a lenient schema and in a tool's arguments.
    ///
    /// OpenAI, Anthropic and llama.cpp cannot enforce a table, so the ready client asks them for JSON mode,
    /// or sends the prompt alone where there is none. Gemini and token masks enforce the header and each cell's type.
    ///
    /// ```
    /// use llm_json_core::{Extractor, LlmOutput};
    ///
    /// #[derive(serde::Deserialize, LlmOutput)]
    /// struct Person {
    ///     name: String,
    ///     age: u8,
    /// }
    ///
    /// let extractor = Extractor::<Vec<Person>>::new().tables(true);
    /// let done = extractor.run("Ann is 41, Bo is 52.", |_| r#"[["name","age"],["Ann",41],["Bo",52]]"#)?;
    /// assert_eq!((done.value[1].name.as_str(), done.value[1].age), ("Bo", 52));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn tables(self, on: bool) -> Self {
        if !on && !self.schema().0.has_table {
            return self;
        }
        let graph = TypeGraph::clone(&self.schema().0).with_tables(on);
        self.with_graph(graph)
    }

    /// Puts `graph` in the schema's place, and writes the examples again for it.
    fn with_graph(mut self, graph: TypeGraph) -> Self {
        let old = self.example_decoder().options;
        self.decoder.options.schema = Cow::Owned(Schema::from(graph));
        for Example { task, answer } in std::mem::take(&mut self.prompts_mut().examples) {
            // The new schema may not read the tables of the old one.
            self = match old.answer(answer.view(), None) {
                Ok(read) => self.with_example(task, &read.value(&answer).to_json()),
                Err(rejection) => self.with_bad_example(&rejection.issues()[0]),
            };
        }
        self
    }

    /// Sets how the schema is put to the model. By default, the ready client leaves those words out where OpenAI,
    /// Anthropic or Gemini shows the model the native schema. Any other wording is always sent.
    pub fn wording(mut self, wording: Wording) -> Self {
        self.prompts_mut().wording = wording;
        self
    }

    /// Adds a few-shot example. Its task may have sources, but no history, attachment, current value or
    /// `out_of_prompt` source. If it has, or if `answer` breaks the type's rules,
    /// every run ends at once with [`ErrorKind::Setup`](crate::run::ErrorKind::Setup).
    ///
    /// ```
    /// use llm_json_core::Extractor;
    ///
    /// let extractor = Extractor::<Vec<u8>>::new().example("Ann is 4, Bo is 30.", &vec![4, 30]);
    /// let done = extractor.run("Cy is 9.", |_| "[9]")?;
    /// assert!(done.attempts[0].prompt.contains("[4,30]"));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn example(self, task: impl Into<Task>, answer: &T) -> Self
    where
        T: Serialize + DeserializeOwned,
    {
        let json = match serde_json::to_string(answer) {
            Ok(json) => json,
            Err(error) => return self.with_bad_example(&error),
        };
        if let Err(rejection) = self.example_decoder().decode(&json) {
            return self.with_bad_example(&rejection.issues()[0]);
        }
        self.with_example(task.into(), &json)
    }

    fn example_decoder(&self) -> Decoder<T> {
        // The caller means what an example says, even if that is "N/A".
        Decoder::with_options(self.decoder.options.trusting())
            .mode(Mode::Safe)
            .limits(Limits::default())
    }

    fn with_example(mut self, task: Task, json: &str) -> Self {
        if !task.history.is_empty() || !task.attachments.is_empty() || task.current.is_some() {
            return self.with_bad_example(&"it may have only text and sources");
        }
        if task.sources.iter().any(|source| !source.is_in_prompt()) {
            return self.with_bad_example(&"it cannot show a source that is `out_of_prompt`");
        }
        let answer = match self.example_decoder().options.answer(json.view(), None) {
            Ok(answer) => Node::of(answer.value(json), 0),
            Err(rejection) => return self.with_bad_example(&rejection.issues()[0]),
        };
        let graph = &self.schema().0;
        let answer = answer.typed(graph, ROOT);
        let grounded = SourceCheck::of(task.sources.clone()).ground(&answer, graph);
        if let Some(fault) = grounded.faults.first() {
            return self.with_bad_example(fault);
        }
        let answer = answer.tabulated(graph).to_json();
        self.prompts_mut().examples.push(Example { task, answer });
        self
    }

    fn with_bad_example(self, fault: &dyn Display) -> Self {
        let number = self.prompts.examples.len() + 1;
        self.with_setup_fault(format!("example {number} is invalid: {fault}"))
    }

    /// Sets whether the model explains its answer briefly before it gives it, which helps with arithmetic
    /// and judgements. It is off by default, and a turn with tools cannot have it.
    ///
    /// Each reply is then asked for as `{"explanation": …, "value": …}`. The explanation is not checked, and
    /// is kept in the [attempt](crate::run::Attempt::explanation). At a provider's own URL, the ready client
    /// turns on the model's own thinking instead: for GPT-5, o3, Claude 4.6 and Gemini 2.5, and later models,
    /// unless a `body_field` turns that off.
    ///
    /// Examples are shown with no explanation, so a small model that is asked by prompt alone may give none.
    ///
    /// ```
    /// use llm_json_core::Extractor;
    ///
    /// let reply = r#"{"explanation": "3 boxes of 12 are 36.", "value": 36}"#;
    /// let done = Extractor::<u32>::new().think_first(true).run("Eggs in 3 dozen?", |_| reply)?;
    /// assert_eq!(done.value, 36);
    /// assert_eq!(done.attempts[0].explanation().unwrap(), "3 boxes of 12 are 36.");
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn think_first(mut self, on: bool) -> Self {
        self.config_mut().thinks_first = on;
        self
    }

    /// Words the first prompt the caller's own way. The schema and examples then join any system
    /// prompt with no heading or instruction.
    ///
    /// ```
    /// use llm_json_core::Extractor;
    ///
    /// let extractor = Extractor::<bool>::new().first_wording(|usual| {
    ///     format!("質問:\n{}\n形式: {}\nJSONのみで答えてください。", usual.fenced_task(), usual.schema_text())
    /// });
    /// assert!(extractor.run("7は素数ですか。", |_| "true")?.attempts[0].prompt.starts_with("質問"));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn first_wording(
        mut self,
        wording: impl Fn(&FirstPrompt<'_>) -> String + Send + Sync + 'static,
    ) -> Self {
        self.prompts_mut().first_wording = Some(Arc::new(wording));
        self
    }

    /// Forces targeted retries on or off. Such a retry asks for the faulty items or fields alone,
    /// and merges them into the rest.
    ///
    /// By default, up to 25 faulty fields are asked for afresh, as `{"total": …}`. Faulty items are asked for as
    /// `{"part_1": …}` when they are at most a quarter of a reply of 512 bytes or more, and with `true` in a reply of
    /// any size, which also turns early abort off. A model that sends the whole anyway must keep all that passed.
    ///
    /// Neither is done in salvage mode, nor by default with a [`repair_wording`](Self::repair_wording). Fields are
    /// not asked for afresh under `replay_conversation(true)` or `include_task(false)`.
    ///
    /// The retry takes the cheapest form by estimated price: the first request with a new question, the same under
    /// the first native schema to keep the provider's cache, or only the lines of the source around the faulty item.
    ///
    /// ```
    /// use llm_json_core::Extractor;
    ///
    /// let extractor = Extractor::<Vec<u8>>::new().targeted_retries(true);
    /// let replies = ["[4, 300, 9]", r#"{"part_1": 30}"#];
    /// assert_eq!(extractor.run("Ages?", |request| replies[request.attempt() - 1])?.value, [4, 30, 9]);
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn targeted_retries(mut self, on: bool) -> Self {
        self.prompts_mut().targeted = Some(on);
        self
    }

    /// Forces the task, with its history and attachments, into or out of repair prompts. By default
    /// it is left out only when there is no source and every issue is malformed JSON or an unknown key.
    pub fn include_task(mut self, include: bool) -> Self {
        self.prompts_mut().include_task = Some(include);
        self
    }

    /// Sets whether a retry sends the whole conversation. By default it sends one short repair
    /// prompt, with the latest reply and up to ten of its issues. A reply above 16 KiB is shortened around its faults.
    pub fn replay_conversation(mut self, on: bool) -> Self {
        self.prompts_mut().replay = on;
        self
    }

    /// Words repair prompts the caller's own way.
    ///
    /// ```
    /// use llm_json_core::Extractor;
    ///
    /// let extractor = Extractor::<u8>::new().repair_wording(|usual| format!("{usual}\nAntworte kurz."));
    /// let error = extractor.run("Wähle ein Byte.", |_| "300").unwrap_err();
    /// assert!(error.attempts()[1].prompt.ends_with("Antworte kurz."));
    /// ```
    pub fn repair_wording(
        mut self,
        wording: impl Fn(&RepairPrompt<'_>) -> String + Send + Sync + 'static,
    ) -> Self {
        self.prompts_mut().repair_wording = Some(Arc::new(wording));
        self
    }
}
