//! The ways in which real servers end, refuse and count, against a mock on loopback.

use crate::support::server::{Canned, Server, events, json};
use crate::support::{GOOD, Ticket};
use llm_json_core::backend::Backend;
use llm_json_core::model::{Constraint, Finish, Usage};
use llm_json_core::prompts::Dialect;
use llm_json_core::read::Mode;
use llm_json_core::run::{Attempt, ErrorKind};
use llm_json_core::testing::ManualClock;
use llm_json_core::{Extractor, LlmOutput};
use serde_json::{Value, json};

fn chat(text: &str, reason: &str, usage: Value) -> Canned {
    json(
        200,
        json!({"choices": [{"message": {"content": text}, "finish_reason": reason}], "usage": usage}),
    )
}

fn finished(text: &str) -> Canned {
    chat(text, "stop", Value::Null)
}

fn refusal(error: Value) -> Canned {
    json(400, json!({"error": error}))
}

fn compatible(server: &Server) -> Backend {
    Backend::compatible(&server.url, "m")
}

fn gemini(server: &Server) -> Backend {
    Backend::gemini("m").url(&server.url).key("sk-test-key")
}

fn anthropic(server: &Server) -> Backend {
    Backend::anthropic("m").url(&server.url).key("sk-test-key")
}

fn once<T: LlmOutput>() -> Extractor<T> {
    Extractor::new().max_retries(0).transient_retries(0).clock(&ManualClock::default())
}

/// Why the run failed, if it did, and its attempts.
async fn run<T>(
    extractor: &Extractor<T>,
    task: &str,
    backend: &Backend,
) -> (Option<ErrorKind>, Vec<Attempt>) {
    match extractor.run_async(task, |request| backend.call(request)).await {
        Ok(done) => (None, done.attempts),
        Err(error) => (Some(error.kind()), error.attempts().to_vec()),
    }
}

async fn outcome(backend: fn(&Server) -> Backend, canned: Canned) -> (Option<ErrorKind>, Attempt) {
    let server = Server::start([canned]);
    let (kind, mut attempts) =
        run(&once::<u8>().mode(Mode::Salvage), "task", &backend(&server)).await;
    (kind, attempts.remove(0))
}

#[tokio::test]
async fn an_ending_that_is_not_known_is_never_a_finished_one_and_is_still_billed() {
    let usage = json!({"prompt_tokens": 30, "completion_tokens": 9});
    for reason in ["insufficient_system_resource", "network_error", "error", "not_yet_invented"] {
        let (kind, attempt) = outcome(compatible, chat("12", reason, usage.clone())).await;
        assert_eq!(
            (kind, attempt.usage),
            (Some(ErrorKind::Unavailable), Usage::new(30, 9)),
            "{reason}"
        );
    }
    assert_eq!(
        outcome(compatible, chat("12", "eos", usage)).await.1.reply.finish,
        Some(Finish::Stop)
    );
    let zeros = json!({"prompt_tokens": 0, "completion_tokens": 0});
    assert!(outcome(compatible, chat("12", "stop", zeros)).await.1.usage.estimated);
}

#[tokio::test]
async fn each_providers_filter_is_a_filter() {
    let ended = |reason| json(200, json!({"candidates": [{"finishReason": reason}]}));
    let kinds = [
        outcome(compatible, chat("12", "sensitive", Value::Null)).await.0,
        outcome(compatible, refusal(json!({"code": "content_filter", "message": "Filtered"})))
            .await
            .0,
        outcome(gemini, ended("MODEL_ARMOR")).await.0,
        outcome(gemini, ended("PUP_LIMITED_DISABLED")).await.0,
    ];
    assert_eq!(kinds, [Some(ErrorKind::ContentFilter); 4]);
}

#[tokio::test]
async fn a_prompt_that_the_server_cut_is_an_error_unless_the_rest_was_cached() {
    let task = "word ".repeat(9000);
    for (counted, cached, is_cut) in [(4000, 0, true), (100, 9000, false), (9100, 0, false)] {
        let usage =
            json!({"prompt_tokens": counted, "prompt_tokens_details": {"cached_tokens": cached}});
        let server = Server::start([chat("12", "stop", usage)]);
        assert_eq!(run(&once::<u8>(), &task, &compatible(&server)).await.0.is_some(), is_cut);
    }
    let server = Server::start([chat("12", "stop", json!({"prompt_tokens": 4096}))]);
    let (kind, _) =
        run(&once::<u8>(), &task[..21_000], &Backend::ollama("m").url(&server.url)).await;
    assert_eq!(kind, Some(ErrorKind::Model));
}

#[tokio::test]
async fn a_compatible_server_is_asked_strictly_and_then_in_openais_dialect() {
    let server = Server::start([
        refusal(json!({"message": "Invalid schema for response_format"})),
        finished(r#"{"value": [1]}"#),
    ]);
    let (_, attempts) = run(&once::<Vec<u8>>(), "task", &compatible(&server)).await;
    assert_eq!(attempts[0].reply.constraint, Some(Constraint::Schema(Dialect::OpenAi)));
    let strict = |index: usize| {
        server.received()[index].body["response_format"]["json_schema"]["strict"].clone()
    };
    assert_eq!([strict(0), strict(1)], [true, true]);
}

#[tokio::test]
async fn a_failed_generation_is_the_reply() {
    for code in ["json_validate_failed", "tool_use_failed"] {
        let error = json!({"code": code, "message": "Failed to use json_schema", "failed_generation": "'12'"});
        assert_eq!(outcome(compatible, refusal(error)).await.0, None);
    }
}

#[tokio::test]
async fn a_refused_schema_steps_down_alone_and_a_list_skips_json_mode() {
    for error in [
        json!({"message": "output_config.format.schema: too many fields"}),
        json!({"message": "The provided JSON schema contains features not supported by xgrammar."}),
        json!({"message": "The compiled grammar is too large"}),
        json!({"message": "The specified schema produces a constraint that has too many states for serving."}),
        json!({"message": "Provider returned error", "metadata": {"raw": "response_format is unsupported"}}),
    ] {
        let server =
            Server::start([refusal(error), finished("[1]"), finished(GOOD), finished("[1]")]);
        let backend = compatible(&server);
        let constraint = |(_, attempts): (_, Vec<Attempt>)| attempts[0].reply.constraint.unwrap();
        assert_eq!(
            constraint(run(&once::<Vec<u8>>(), "task", &backend).await),
            Constraint::PromptOnly
        );
        assert_eq!(
            constraint(run(&once::<Ticket>(), "task", &backend).await),
            Constraint::Schema(Dialect::LlamaCpp)
        );
        assert_eq!(
            constraint(run(&once::<Vec<u8>>(), "task", &backend).await),
            Constraint::PromptOnly
        );
    }
    let hidden =
        refusal(json!({"message": "Provider returned error", "metadata": {"raw": "THE CAUSE"}}));
    assert!(outcome(compatible, hidden).await.1.error.unwrap().to_string().contains("THE CAUSE"));
}

#[tokio::test]
async fn an_overflow_or_a_spent_quota_escalates() {
    for canned in [
        refusal(json!({"code": "context_length_exceeded", "message": "Too long"})),
        refusal(json!({"message": "prompt is too long: 9 tokens > 8 maximum"})),
        json(429, json!({"error": {"details": [{"violations": [{"quotaId": "RequestsPerDay"}]}]}})),
    ] {
        let server = Server::start([canned, finished("12")]);
        let extractor = once::<u8>().transient_retries(2).escalate_to("big", 1);
        assert_eq!(run(&extractor, "task", &compatible(&server)).await.0, None);
        assert_eq!(server.received()[1].body["model"], "big");
    }
}

#[tokio::test]
async fn reasoning_counts_against_the_budget() {
    let usage = json!({"promptTokenCount": 10, "thoughtsTokenCount": 4000});
    let thinking = || {
        json(200, json!({"candidates": [{"finishReason": "MAX_TOKENS"}], "usageMetadata": usage}))
    };
    let server = Server::start([thinking(), thinking()]);
    let (kind, attempts) =
        run(&once::<u8>().max_retries(2).token_budget(3000), "task", &gemini(&server)).await;
    assert_eq!(
        (kind, attempts.len(), attempts[0].usage.reasoning_tokens),
        (Some(ErrorKind::TokenBudget), 1, 4000)
    );

    let outside = json!({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 915});
    assert_eq!(outcome(compatible, chat("12", "stop", outside)).await.1.usage, Usage::new(10, 905));

    for (budget, most) in [(500, 500), (u64::MAX, 21_333)] {
        let server = Server::start([]);
        run(&once::<u8>().token_budget(budget), "task", &anthropic(&server)).await;
        assert!(server.received()[0].body["max_tokens"].as_u64().unwrap() <= most);
    }
}

#[tokio::test]
async fn addresses_are_joined_as_the_providers_own_clients_join_them() {
    for (backend, base, path) in [
        (Backend::anthropic("m"), "/v1?tenant=a", "/v1/messages?tenant=a"),
        (Backend::anthropic("m"), "/anthropic/", "/anthropic/v1/messages"),
        (Backend::gemini("models/x"), "/v1?tenant=a", "/v1/models/x:generateContent?tenant=a"),
        (Backend::openai("m"), "/api/v1/chat/completions", "/api/v1/chat/completions"),
        (Backend::openai("gpt-5-pro").responses_api(), "", "/v1/responses"),
    ] {
        let server = Server::start([]);
        run(
            &once::<u8>(),
            "task",
            &backend.url(format!("{}{base}", server.url)).key("sk-test-key"),
        )
        .await;
        assert_eq!(server.received()[0].path, path);
    }
}

#[tokio::test]
async fn odd_frames_do_not_end_a_run() {
    let usage = json!({"prompt_tokens": 30, "completion_tokens": 9});
    let mut chunks = events(&[
        json!({"choices": [{"delta": {"content": "12"}, "finish_reason": "stop"}], "error": null}),
        json!({"choices": [{"delta": {"content": ""}}], "usage": usage}),
    ]);
    chunks.body = format!("\u{feff}{}: keep-alive", chunks.body.replace('\n', "\r\n"));
    let parts = events(&[
        json!({"usageMetadata": {"promptTokenCount": 30, "candidatesTokenCount": 9}}),
        json!({"candidates": [{"content": {"parts": [{"text": "12"}]}, "finishReason": "STOP"}]}),
    ]);
    for (backend, canned) in [(compatible as fn(&Server) -> Backend, chunks), (gemini, parts)] {
        let busy =
            json(429, json!({"error": {"type": "invalid_request_error", "message": "Slow down"}}));
        let server = Server::start([busy, canned]);
        let (extractor, backend) = (once::<u8>().transient_retries(1), backend(&server));
        let done = extractor
            .run_stream_async("task", |request| backend.stream(request), |_, _| {})
            .await
            .unwrap();
        assert_eq!((done.value, done.attempts[1].usage), (12, Usage::new(30, 9)));
    }
}
