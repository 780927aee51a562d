//! Plays a model's replies to an extractor, and says what came of them.

use llm_json_core::model::Finish;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extractor, LlmOutput, Reply, Task};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Its fields may all be absent, so that nothing but the retry's rules keeps them there.
#[derive(Debug, Serialize, Deserialize, LlmOutput)]
pub struct Row {
    pub a: Option<u8>,
    pub b: Option<u8>,
    pub c: Option<Vec<u8>>,
}

pub enum Outcome {
    Refused,
    /// The last reply, with doubts at these paths.
    Last(&'static [&'static str]),
    /// This value, with doubts at these paths.
    Merged(&'static str, &'static [&'static str]),
}

/// Plays each script, in which ` | ` parts the replies and `…` is where the token limit cut one off.
#[track_caller]
pub fn play<T: Serialize>(extractor: Extractor<T>, scripts: &[(&str, Outcome)]) {
    // The task has the values that the scripts' mends give, so that those are not in doubt.
    play_on(Task::new("30, 30, 40, 50, 1, 1, 3"), extractor, scripts);
}

#[track_caller]
pub fn play_on<T: Serialize>(task: Task, extractor: Extractor<T>, scripts: &[(&str, Outcome)]) {
    let mut wrong = Vec::new();
    for (script, outcome) in scripts {
        let texts = Vec::from_iter(script.split(" | "));
        let model = ScriptedModel::new(texts.iter().map(|text| match text.strip_suffix('…') {
            Some(start) => Reply::new(start).with_finish(Finish::Length),
            None => Reply::new(*text).with_finish(Finish::Stop),
        }));
        let extractor = extractor.clone().max_retries(texts.len() - 1);
        let done = extractor.run(task.clone(), |request| model.reply(request)).ok();
        let found = done.as_ref().map(|done| {
            let paths = Vec::from_iter(done.doubts().iter().map(|doubt| doubt.path()));
            (without_null_fields(json!(done.value)), paths)
        });
        let value = |text: &str| without_null_fields(text.parse().unwrap());
        let expected = match outcome {
            Outcome::Refused => None,
            Outcome::Last(paths) => Some((value(texts[texts.len() - 1]), paths.to_vec())),
            Outcome::Merged(text, paths) => Some((value(text), paths.to_vec())),
        };
        if found != expected || model.requests().len() != texts.len() {
            wrong.push(format!("{script}\n    {found:?} after {}", model.requests().len()));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

fn without_null_fields(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_null_fields).collect(),
        Value::Object(members) => {
            let given = members.into_iter().filter(|(_, member)| !member.is_null());
            given.map(|(key, member)| (key, without_null_fields(member))).collect()
        }
        scalar => scalar,
    }
}
