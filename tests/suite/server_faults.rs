//! The ways in which real servers end, refuse and count, against a mock on loopback.

use crate::support::server::{Canned, Server, events, json};
use crate::support::{GOOD, Ticket};
use llm_json_core::backend::Backend;
use llm_json_core::model::{Constraint, Finish, Usage};
use llm_json_core::prompts::Dialect;
use llm_json_core::read::Mode;
use llm_json_core::run::{Attempt, ErrorKind};
use llm_json_core::testing::ManualClock;
use llm_json_core::{Extractor, LlmOutput, Rung};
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
async fn ollamas_cut_of_dense_text_is_noticed_by_what_it_leaves() {
    for task in ["7091 ".repeat(1100), "发票总额".repeat(1300)] {
        let cuts = [2050, 2051, 4096, 4098, 16_387].map(|counted| (counted, true));
        for (counted, is_cut) in
            cuts.into_iter().chain([(2049, false), (2052, false), (3000, false)])
        {
            let reply = || chat("12", "stop", json!({"prompt_tokens": counted}));
            let server = Server::start([reply(), reply()]);
            let ollama = Backend::ollama("m").url(&server.url);
            assert_eq!(run(&once::<u8>(), &task, &ollama).await.0.is_some(), is_cut, "{counted}");
            assert_eq!(run(&once::<u8>(), &task, &compatible(&server)).await.0, None);
        }
    }
}

/// Some of Anthropic's models refuse a temperature, and all do under the newer version of its API.
#[tokio::test]
async fn a_temperature_goes_to_the_models_that_take_one() {
    for (model, version, sent) in [
        ("new", None, &[true, false, false][..]),
        ("old", None, &[true, true]),
        ("old", Some("2026-10-21"), &[true, false, false]),
    ] {
        let server = Server::answering(|request| {
            let refuses = request.body["model"] == "new" || request.headers.contains("2026-10-21");
            if refuses && !request.body["temperature"].is_null() {
                return refusal(json!({"message": "`temperature` is deprecated for this model."}));
            }
            let content = json!([{"type": "text", "text": "{\"value\": 12}"}]);
            json(200, json!({"content": content, "stop_reason": "end_turn"}))
        });
        let mut backend = anthropic(&server);
        if let Some(version) = version {
            backend = backend.header("anthropic-version", version);
        }
        let extractor = once::<u8>().model(Rung::new(model).temperature(0.0));
        for _ in 0..2 {
            assert_eq!(run(&extractor, "task", &backend).await.0, None);
        }
        let received = server.received();
        assert_eq!(Vec::from_iter(received.iter().map(|one| one.body["temperature"] == 0.0)), sent);
    }
}

/// The proxy is named by the environment, so the calls are made by a process of their own.
#[tokio::test]
async fn a_call_to_this_machine_never_goes_through_a_proxy() {
    if let Ok(url) = std::env::var("BEHIND_A_PROXY") {
        for url in [url.replace("127.0.0.1", "localhost"), url] {
            let backend = Backend::compatible(url, "m");
            assert_eq!(run(&once::<u8>(), "task", &backend).await.0, None);
            let folder = tempfile::tempdir().unwrap();
            let batches = once::<u8>().job().in_batches(folder.path());
            batches.advance(&backend, || ["task"], drop).await.unwrap_err();
        }
        return;
    }
    let [server, proxy] = [(); 2].map(|()| Server::answering(|_| finished("12")));
    let child = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "server_faults::a_call_to_this_machine_never_goes_through_a_proxy"])
        .envs(["HTTP_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, &proxy.url)))
        .env_remove("NO_PROXY")
        .env_remove("no_proxy")
        .env("BEHIND_A_PROXY", &server.url)
        .output();
    assert!(child.unwrap().status.success());
    assert_eq!((server.received().len(), proxy.received().len()), (4, 0));
}

#[tokio::test]
async fn a_backends_rung_keeps_its_replies_apart_in_a_cache() {
    let [server, other] = [(); 2].map(|()| Server::answering(|_| finished("12")));
    let folder = tempfile::tempdir().unwrap();
    let with = |fields: [(&str, u8); 2]| {
        fields
            .into_iter()
            .fold(compatible(&server), |backend, (name, value)| backend.body_field(name, value))
    };
    for (backend, is_cached) in [
        (compatible(&server), false),
        (compatible(&server).key("sk-another-key").header("x-team", "a"), true),
        (Backend::compatible(format!("{}/?key=sk-in-the-url", server.url), "m"), true),
        (Backend::compatible(&server.url, "larger"), false),
        (compatible(&other), false),
        (with([("seed", 1), ("top_k", 2)]), false),
        (with([("top_k", 2), ("seed", 1)]), true),
        (with([("seed", 2), ("top_k", 2)]), false),
    ] {
        let extractor = once::<u8>().model(backend.rung()).cache_in(folder.path());
        assert_eq!(run(&extractor, "task", &backend).await.1[0].cached, is_cached, "{backend:?}");
    }
    let secretive = compatible(&server).body_field("api_key", "sk-in-the-body");
    assert!(!format!("{:?}", secretive.rung()).contains("sk-"));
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
