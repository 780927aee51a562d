//! Each provider's wire format, against a mock on loopback.

use crate::report::Buffer;
use crate::support::server::{Canned, Server, events, json};
use crate::support::{GOOD, Ticket, ticket};
use llm_json_core::backend::Backend;
use llm_json_core::model::{Constraint, Finish, ModelError, Usage};
use llm_json_core::prompts::Dialect;
use llm_json_core::run::ErrorKind;
use llm_json_core::testing::ManualClock;
use llm_json_core::{ExtractError, Extraction, Extractor, LlmOutput, Rung};
use serde_json::{Value, json};
use std::time::Duration;

const KEY: &str = "sk-test-0123456789";
const DIALECTS: [Dialect; 4] =
    [Dialect::OpenAi, Dialect::Anthropic, Dialect::Gemini, Dialect::LlamaCpp];

fn backend(dialect: Dialect, server: &Server) -> Backend {
    let backend = match dialect {
        Dialect::OpenAi => Backend::openai("m-medium"),
        Dialect::Anthropic => Backend::anthropic("m"),
        Dialect::Gemini => Backend::gemini("m"),
        _ => Backend::ollama("m-medium"),
    };
    backend.url(&server.url).key(format!("{KEY}\n"))
}

/// A reply of 11 input and 7 output tokens. With no `reason`, a stream just stops.
fn answer(dialect: Dialect, streamed: bool, text: &str, reason: Option<&str>) -> Canned {
    let (first, second) = text.split_at(text.len() / 2);
    let usage = json!({"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18});
    let gemini = |text: &str, reason: Option<&str>| {
        let usage = json!({"promptTokenCount": 11, "candidatesTokenCount": 4, "thoughtsTokenCount": 3, "totalTokenCount": 18});
        json!({"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": reason}], "usageMetadata": usage})
    };
    let delta = |text: &str| match dialect {
        Dialect::Anthropic => {
            json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}})
        }
        Dialect::Gemini => gemini(text, None),
        _ => json!({"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": null}]}),
    };
    let (whole, start, end) = match dialect {
        Dialect::Anthropic => (
            json!({"content": [{"type": "thinking", "thinking": "{}", "signature": "s"}, {"type": "text", "text": text}],
                "stop_reason": reason, "usage": {"input_tokens": 5, "cache_read_input_tokens": 6, "output_tokens": 7}}),
            vec![
                json!({"type": "message_start", "message": {"usage": {"input_tokens": 11, "output_tokens": 1}}}),
                json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
            ],
            vec![
                json!({"type": "content_block_stop", "index": 0}),
                json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 7}}),
                json!({"type": "message_stop"}),
            ],
        ),
        Dialect::Gemini => (gemini(text, reason), vec![], vec![gemini("", reason)]),
        _ => (
            json!({"choices": [{"message": {"content": text}, "finish_reason": reason}], "usage": usage}),
            vec![],
            vec![
                json!({"choices": [{"delta": {}, "finish_reason": reason}]}),
                json!({"choices": [], "usage": usage}),
                json!("[DONE]"),
            ],
        ),
    };
    let end = if reason.is_some() { end } else { vec![] };
    if streamed {
        events(&[start, vec![delta(first), delta(second)], end].concat())
    } else {
        json(200, whole)
    }
}

/// The provider's words for a normal end, the token limit and a withheld reply.
fn reasons(dialect: Dialect) -> [Option<&'static str>; 3] {
    match dialect {
        Dialect::Anthropic => ["end_turn", "max_tokens", "refusal"],
        Dialect::Gemini => ["STOP", "MAX_TOKENS", "SAFETY"],
        _ => ["stop", "length", "content_filter"],
    }
    .map(Some)
}

fn good(dialect: Dialect, streamed: bool) -> Canned {
    answer(dialect, streamed, GOOD, reasons(dialect)[0])
}

fn failure(status: u16, message: &str) -> Canned {
    json(status, json!({"error": {"message": message}}))
}

async fn run<T: LlmOutput>(
    extractor: &Extractor<T>,
    backend: &Backend,
    streamed: bool,
) -> Result<Extraction<T>, ExtractError<ModelError>> {
    match streamed {
        true => {
            extractor.run_stream_async("task", |request| backend.stream(request), |_, _| {}).await
        }
        false => extractor.run_async("task", |request| backend.call(request)).await,
    }
}

fn extractor() -> Extractor<Ticket> {
    Extractor::new().clock(&ManualClock::default())
}

fn each_way() -> impl Iterator<Item = (Dialect, bool)> {
    DIALECTS.into_iter().flat_map(|dialect| [(dialect, false), (dialect, true)])
}

#[tokio::test]
async fn our_schema_reaches_each_provider_intact_and_its_reply_comes_back() {
    for (dialect, streamed) in each_way() {
        let server = Server::start([good(dialect, streamed)]);
        let done = run(&extractor(), &backend(dialect, &server), streamed).await.unwrap();
        let reply = &done.attempts[0].reply;
        assert_eq!((&done.value, &reply.text[..]), (&ticket(), GOOD));
        let facts =
            (Some(Finish::Stop), Some(Usage::new(11, 7)), Some(Constraint::Schema(dialect)));
        assert_eq!((reply.finish, reply.usage, reply.constraint), facts, "{dialect:?} {streamed}");

        let (path, schema, header) = match dialect {
            Dialect::Anthropic => ("/v1/messages", "/output_config/format/schema", "x-api-key: "),
            Dialect::Gemini => {
                ("/v1beta/models/m:", "/generationConfig/responseJsonSchema", "x-goog-api-key: ")
            }
            _ => (
                "/v1/chat/completions",
                "/response_format/json_schema/schema",
                "authorization: Bearer ",
            ),
        };
        let sent = server.received().remove(0);
        assert!(
            sent.path.starts_with(path) && sent.headers.contains(&format!("{header}{KEY}\n")),
            "{}",
            sent.path
        );
        assert_eq!(
            sent.body.pointer(schema).unwrap().to_string(),
            Ticket::schema().lower(dialect).unwrap().to_string()
        );
        assert!(
            !["temperature", "reasoning_effort"]
                .iter()
                .any(|word| sent.body.to_string().contains(word))
        );
    }
}

#[tokio::test]
async fn a_rungs_settings_are_sent_and_a_re_encoded_root_is_converted_back() {
    let extractor =
        Extractor::<Vec<u8>>::new().model(Rung::new("other").temperature(0.5).max_tokens(64));
    for (dialect, limit) in DIALECTS.into_iter().zip([
        "max_completion_tokens",
        "max_tokens",
        "maxOutputTokens",
        "max_tokens",
    ]) {
        let text = if matches!(dialect, Dialect::OpenAi | Dialect::Anthropic) {
            r#"{"value": [1]}"#
        } else {
            "[1]"
        };
        let server = Server::start([answer(dialect, true, text, reasons(dialect)[0])]);
        let done = run(&extractor, &backend(dialect, &server), true).await.unwrap();
        assert_eq!((done.value, done.status), (vec![1], llm_json_core::Status::Clean));
        let sent = server.received().remove(0);
        let settings = sent.body.get("generationConfig").unwrap_or(&sent.body);
        assert_eq!((&settings["temperature"], &settings[limit]), (&json!(0.5), &json!(64)));
        assert!(sent.body["model"] == "other" || sent.path.contains("/other:"));
    }
}

#[tokio::test]
async fn cut_offs_refusals_and_filters_reach_the_loop() {
    for (dialect, streamed) in each_way() {
        let [_, length, withheld] = reasons(dialect);
        let server = Server::start([
            answer(dialect, streamed, &GOOD[..20], length),
            answer(dialect, streamed, "", withheld),
        ]);
        let error = run(&extractor(), &backend(dialect, &server), streamed).await.unwrap_err();
        let kind = if dialect == Dialect::Anthropic {
            ErrorKind::Refused
        } else {
            ErrorKind::ContentFilter
        };
        assert_eq!((error.attempts()[0].reply.finish, error.kind()), (Some(Finish::Length), kind));
    }
    let refusal = |part: &str| json!({"choices": [{part: {"content": null, "refusal": "I will not."}, "finish_reason": "stop"}]});
    let blocked = json!({"promptFeedback": {"blockReason": "SAFETY"}});
    for (dialect, streamed, canned, kind) in [
        (Dialect::OpenAi, false, json(200, refusal("message")), ErrorKind::Refused),
        (Dialect::OpenAi, true, events(&[refusal("delta"), json!("[DONE]")]), ErrorKind::Refused),
        (Dialect::Gemini, false, json(200, blocked.clone()), ErrorKind::ContentFilter),
        (Dialect::Gemini, true, events(&[blocked]), ErrorKind::ContentFilter),
    ] {
        let server = Server::start([canned]);
        assert_eq!(
            run(&extractor(), &backend(dialect, &server), streamed).await.unwrap_err().kind(),
            kind
        );
    }
}

#[tokio::test]
async fn a_stream_that_breaks_or_stops_is_a_transient_error_with_its_text() {
    for (dialect, breaks) in each_way() {
        let mut canned = answer(dialect, true, GOOD, None);
        if breaks {
            canned.body += &events(&[json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})]).body;
        }
        let server = Server::start([canned, good(dialect, true)]);
        let done = run(&extractor(), &backend(dialect, &server), true).await.unwrap();
        let error = done.attempts[0].error.as_ref().unwrap();
        assert_eq!(
            (&done.attempts[0].reply.text[..], error.to_string().contains("Overloaded")),
            (GOOD, breaks),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_refused_parameter_is_stepped_down_from_and_remembered() {
    for (dialect, streamed) in each_way() {
        let refusals: &[&str] = match dialect {
            Dialect::Anthropic => &["output_config: Extra inputs are not permitted"],
            Dialect::Gemini => {
                &["Unknown name \"responseJsonSchema\"", "JSON mode is not enabled for this model"]
            }
            _ => &[
                "'response_format' of type 'json_schema' is not supported",
                "json_object is not supported",
            ],
        };
        let script = refusals.iter().map(|message| failure(400, message));
        let server =
            Server::start(script.chain([good(dialect, streamed), good(dialect, streamed)]));
        let backend = backend(dialect, &server);
        for backend in [backend.clone(), backend] {
            let done = run(&extractor(), &backend, streamed).await.unwrap();
            assert_eq!(
                (done.attempts.len(), done.attempts[0].reply.constraint),
                (1, Some(Constraint::PromptOnly))
            );
        }
        let asks = |body: &Value| {
            ["schema\"", "Schema\"", "json_object", "application/json"]
                .map(|word| body.to_string().contains(word))
        };
        let asked: Vec<_> = server.received().iter().map(|sent| asks(&sent.body)).collect();
        assert_eq!(asked[refusals.len()..], [[false; 4]; 2]);
        assert!(
            refusals.len() == 1
                || matches!(asked[1], [false, false, true, _] | [false, false, _, true])
        );
    }
}

#[tokio::test]
async fn other_faults_end_the_run_at_once_and_never_show_the_key() {
    let buffer = Buffer::default();
    let _guard = buffer.trace();
    for streamed in [false, true] {
        for canned in [
            failure(401, &format!("Incorrect API key provided: {KEY}, for response_format")),
            failure(400, "temperature is too large"),
            failure(400, "The maximum context length is 10 tokens (9 in the response_format)"),
            json(429, json!({"error": {"message": "Pay up", "code": "insufficient_quota"}})),
            Canned { headers: vec![("x-should-retry", "false")], ..failure(500, "no") },
        ] {
            let server = Server::start([canned]);
            let backend = backend(Dialect::OpenAi, &server);
            let error = run(&extractor().trace_text(true), &backend, streamed).await.unwrap_err();
            assert_eq!((error.kind(), server.received().len()), (ErrorKind::Model, 1), "{error}");
            assert!(!format!("{error} {error:?} {:?} {backend:?}", error.attempts()).contains(KEY));
        }
    }
    assert!(buffer.text().contains("[hidden]") && !buffer.text().contains(KEY));
}

#[tokio::test]
async fn the_servers_wait_is_honoured() {
    let in_body =
        json!([{"error": {"message": "slow down", "details": [{"retryDelay": "34.5s"}]}}]);
    for streamed in [false, true] {
        let waiting = |status, name, value| Canned {
            headers: vec![(name, value)],
            ..failure(status, "busy")
        };
        let server = Server::start([
            waiting(429, "retry-after", "7"),
            waiting(529, "retry-after-ms", "250"),
            waiting(503, "retry-after", "Wed, 21 Oct 2015 07:28:00 GMT"),
            json(429, in_body.clone()),
            json(200, json!({"choices": []})),
            good(Dialect::OpenAi, streamed),
        ]);
        let clock = ManualClock::default();
        let patient = extractor().clock(&clock).transient_retries(5);
        run(&patient, &backend(Dialect::OpenAi, &server), streamed).await.unwrap();
        assert_eq!(clock.waits()[..4], [7000, 250, 0, 34_500].map(Duration::from_millis));
    }
}

#[tokio::test]
async fn a_schema_that_the_provider_cannot_take_is_never_sent() {
    let server = Server::start([]);
    let recursive =
        Extractor::from_schema(r##"{"type": "array", "items": {"$ref": "#"}}"##.parse().unwrap());
    let error = run(&recursive, &backend(Dialect::Anthropic, &server), false).await.unwrap_err();
    assert!(error.to_string().contains("no recursive type") && server.received().is_empty());
}
