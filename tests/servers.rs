//! The client against a real server's wire formats and grammar engine, with a model of random weights:
//!
//! ```sh
//! .ci/with-model random llama.cpp cargo test --features client --test servers -- --ignored
//! ```

#[path = "suite/support/random.rs"]
#[allow(dead_code)]
mod random;

use llm_json_core::backend::Backend;
use llm_json_core::model::{Constraint, Finish, Message};
use llm_json_core::prompts::Dialect;
use llm_json_core::read::Layer;
use llm_json_core::run::{Attempt, ErrorKind};
use llm_json_core::{Extractor, Rung, Schema, Task};
use serde_json::{Value, json};

const PATTERNS: [&str; 12] = [
    r"^[a-z0-9\.]{3}$",
    r"^€?[0-9]{2}$",
    "^é+$",
    "^[!-/]{6}$",
    "^a{2}?b$",
    r"^[\w.-]{1,5}$",
    r"^\d{3}-\d{2}$",
    "^(red|green)(, blue)?$",
    r"^[A-Z]{2}\.[^x]$",
    r"^\S\s.$",
    "abc",
    r"^\(\d\)\+[\]\-]$",
];

fn chat() -> Backend {
    Backend::compatible(url(), "model")
}

fn url() -> String {
    std::env::var("LLM_URL").expect("run under .ci/with-model")
}

fn wire_forms() -> [Backend; 3] {
    let messages = Backend::anthropic("model").url(url()).key("unchecked");
    [chat(), chat().responses_api(), messages.constraint(Constraint::Schema(Dialect::LlamaCpp))]
}

/// One call, and why it gave no value.
async fn ask(
    backend: &Backend,
    schema: &Value,
    task: Task,
    tokens: u32,
    streamed: bool,
) -> (Option<ErrorKind>, Attempt) {
    let extractor = Extractor::from_schema(Schema::from_json_schema(schema).unwrap())
        .system("Be brief.")
        .model(Rung::default().max_tokens(tokens))
        .max_retries(0)
        .transient_retries(0)
        .early_abort(false);
    let result = match streamed {
        true => {
            extractor.run_stream_async(task, |request| backend.stream(request), |_, _| {}).await
        }
        false => extractor.run_async(task, |request| backend.call(request)).await,
    };
    match result {
        Ok(done) => (None, done.attempts[0].clone()),
        Err(error) => (Some(error.kind()), error.attempts()[0].clone()),
    }
}

#[tokio::test]
#[ignore = "needs a server"]
async fn each_wire_form_carries_a_conversation_and_its_counts() {
    // Long enough that a count which left out cached tokens would pass for a cut.
    let history = [Message::user("a ".repeat(700)), Message::assistant("Noted.")];
    let task = Task::new("Yes or no?").with_history(history);
    for (backend, streamed) in
        wire_forms().iter().flat_map(|backend| [(backend, false), (backend, true)])
    {
        let (_, attempt) =
            ask(backend, &json!({"type": "boolean"}), task.clone(), 30, streamed).await;
        let Attempt { reply, usage, error, .. } = &attempt;
        assert!(
            error.is_none() && reply.finish.is_some() && reply.model.is_some(),
            "{backend:?} {reply:?} {error:?}"
        );
        assert!(
            !usage.estimated && usage.input_tokens > 1400 && usage.output_tokens > 0,
            "{backend:?} {usage:?}"
        );
    }
}

#[tokio::test]
#[ignore = "needs a server"]
async fn an_over_long_prompt_is_an_error() {
    for (backend, words) in
        wire_forms().iter().flat_map(|backend| [(backend, 1500), (backend, 9000)])
    {
        let backend = if words == 1500 { &chat() } else { backend };
        let (kind, attempt) =
            ask(backend, &json!({"type": "boolean"}), Task::new("word ".repeat(words)), 9, false)
                .await;
        assert_eq!(
            kind,
            Some(ErrorKind::Model),
            "{backend:?} {words} {:?} {:?}",
            attempt.reply,
            attempt.error
        );
    }
}

/// The model has a token for each byte and a context of 4,096, so these have few words for their length.
#[tokio::test]
#[ignore = "needs a server"]
async fn dense_text_is_read_whole_or_is_an_error() {
    for unit in ["70914428 ", "发票额"] {
        for (count, fits) in [(300, true), (500, false), (700, false), (1500, false)] {
            let text = unit.repeat(count);
            let (_, attempt) =
                ask(&chat(), &json!({"type": "boolean"}), Task::new(&text), 9, false).await;
            let Attempt { usage, error, .. } = attempt;
            println!("{} bytes, {} tokens: {error:?}", text.len(), usage.input_tokens);
            assert_eq!(error.is_none(), fits);
            assert!(!fits || usage.input_tokens >= text.len() as u64);
        }
    }
}

#[tokio::test]
#[ignore = "needs a server"]
async fn no_schema_breaks_the_server_and_each_finished_reply_has_its_shape() {
    let (mut finished, mut failures) = (0, Vec::new());
    for seed in 0..120 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut schema = random::object_schema(rng, 2);
        schema["properties"]["code"] =
            json!({"type": "string", "pattern": PATTERNS[seed as usize % PATTERNS.len()]});
        schema["required"].as_array_mut().unwrap().push(json!("code"));
        let backend = chat().body_field("seed", seed);
        let (_, attempt) =
            ask(&backend, &schema, Task::new("Fill it in."), 400, seed % 2 == 0).await;
        let is_finished = attempt.reply.finish == Some(Finish::Stop);
        finished += usize::from(is_finished);
        // What is queried, such as a backspace in a string, is valid as it stands.
        let is_of_form = |issue: &llm_json_core::Issue| {
            issue.layer() != Layer::Semantic && issue.code() != llm_json_core::read::Code::Query
        };
        if attempt.reply.constraint != Some(Constraint::Schema(Dialect::LlamaCpp))
            || attempt.error.is_some()
            || is_finished && attempt.issues.iter().any(is_of_form)
        {
            failures.push(format!(
                "{schema}\n{}\n{:?} {:?}",
                attempt.reply.text, attempt.error, attempt.issues
            ));
        }
    }
    println!("{finished} of 120 replies ended normally");
    assert!(failures.is_empty() && finished >= 60, "{}", failures.join("\n\n"));
}

#[tokio::test]
#[ignore = "needs a server"]
async fn token_probabilities_cover_the_reply() {
    let schema = json!({"type": "object", "required": ["city", "n"], "properties": {
        "city": {"enum": ["Oslo", "Lima"]}, "n": {"enum": [17, 42]},
    }});
    let extractor = Extractor::from_schema(Schema::from_json_schema(&schema).unwrap())
        .model(Rung::default().max_tokens(200))
        .doubt_below(0.5);
    let backend = chat().body_field("seed", 1);
    let whole = extractor.run_async("Fill it in.", |request| backend.call(request)).await;
    let streamed = extractor
        .run_stream_async("Fill it in.", |request| backend.stream(request), |_, _| {})
        .await;
    for done in [whole.unwrap(), streamed.unwrap()] {
        let reply = &done.attempts.last().unwrap().reply;
        let spelt: usize = reply.tokens.iter().map(|token| token.range.len()).sum();
        assert_eq!(spelt, reply.text.len(), "{reply:?}");
        // A model of random weights is sure of nothing.
        assert_eq!(done.doubts().len(), 2, "{reply:?}");
    }
}
