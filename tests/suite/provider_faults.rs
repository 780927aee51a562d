//! What hosted providers refuse, and how they end and count, against mocks on loopback.

use crate::support::host::{Host, Kind, orders, words};
use crate::support::server::{Canned, Server, events, json};
use crate::support::{GOOD, Ticket};
use crate::tools::{Action, get, tools};
use llm_json_core::backend::Backend;
use llm_json_core::model::{Attachment, Constraint, ModelError, Price, Usage};
use llm_json_core::prompts::Dialect;
use llm_json_core::run::ErrorKind;
use llm_json_core::testing::ManualClock;
use llm_json_core::tools::{Tool, Toolbox, Turn};
use llm_json_core::{ExtractError, Extraction, Extractor, LlmOutput, Rung, Task};
use serde_json::{Value, json};

type Outcome<T> = Result<Extraction<T>, ExtractError<ModelError>>;

fn at(server: &Server, backend: Backend) -> Backend {
    backend.url(&server.url).key("sk-test-key")
}

fn compatible() -> Backend {
    Backend::compatible("", "m")
}

async fn run<T>(
    extractor: Extractor<T>,
    task: impl Into<Task>,
    backend: &Backend,
    streamed: bool,
) -> Outcome<T> {
    let (extractor, task): (_, Task) = (extractor.clock(&ManualClock::default()), task.into());
    match streamed {
        true => {
            extractor.run_stream_async(task, |request| backend.stream(request), |_, _| {}).await
        }
        false => extractor.run_async(task, |request| backend.call(request)).await,
    }
}

/// One run against `script`, and the bodies that it sent.
async fn against<T>(
    extractor: Extractor<T>,
    backend: Backend,
    script: impl IntoIterator<Item = Canned>,
) -> (Outcome<T>, Vec<Value>) {
    let server = Server::start(script);
    let outcome = run(extractor, "TASK", &at(&server, backend), true).await;
    (outcome, server.received().into_iter().map(|sent| sent.body).collect())
}

fn number() -> Extractor<u8> {
    Extractor::new()
}

fn refusal(status: u16, message: &str) -> Canned {
    json(status, json!({"error": {"message": message}}))
}

fn chat(text: &str) -> Canned {
    json(200, json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}))
}

fn claude(text: &str, reason: &str) -> Canned {
    let usage = json!({"input_tokens": 10, "output_tokens": 5});
    json(
        200,
        json!({"content": [{"type": "text", "text": text}], "stop_reason": reason, "usage": usage}),
    )
}

fn gemini(part: Value, reason: &str) -> Canned {
    json(
        200,
        json!({"candidates": [{"content": {"parts": [part]}, "finishReason": reason, "finishMessage": "THE CAUSE"}]}),
    )
}

fn calls(outcome: Outcome<Turn<Action>>) -> Vec<Action> {
    outcome.unwrap().value.calls.into_iter().map(|call| call.value).collect()
}

fn paths(server: &Server) -> Vec<String> {
    server.received().into_iter().map(|sent| sent.path).collect()
}

#[tokio::test]
async fn openai_gets_tools_on_the_responses_api_with_the_chat_apis_fields_renamed() {
    let host = Host::start(
        Kind::OpenAi,
        [orders(&[r#"{"id":1}"#]), orders(&[r#"{"value":7}"#]), words(r#"{"value":7}"#)],
    );
    let backend = host.backend().body_field("reasoning_effort", "low");
    assert_eq!(calls(run(tools().extractor(), "TASK", &backend, false).await), [get(1)]);
    assert_eq!(host.last_body()["reasoning"]["effort"], "low");
    let forced = backend.clone().constraint(Constraint::Tool(Dialect::OpenAi));
    for backend in [forced, backend] {
        assert_eq!(run(number(), "TASK", &backend, false).await.unwrap().value, 7);
    }
    assert_eq!(paths(&host.server), ["/v1/responses", "/v1/responses", "/v1/chat/completions"]);
    assert_eq!(host.last_body()["store"], false);
}

#[tokio::test]
async fn a_server_that_has_only_the_other_api_gets_that_unless_one_was_chosen() {
    let only_responses = || {
        refusal(404, "This model is only supported in v1/responses and not in v1/chat/completions.")
    };
    let (on_chat, on_responses) = ("/v1/chat/completions", "/v1/responses");
    for (backend, expected) in [
        (Backend::openai("m"), vec![on_chat, on_responses]),
        (Backend::openai("m").chat_api(), vec![on_chat]),
        (Backend::openai("gpt-5.5-pro"), vec![on_responses]),
    ] {
        let server = Server::start([only_responses(), only_responses()]);
        run(number(), "TASK", &at(&server, backend), false).await.unwrap_err();
        assert_eq!(paths(&server), expected);
    }
    let server = Server::start([refusal(404, "Not Found"), chat("Hello."), chat("Hello.")]);
    let backend = at(&server, Backend::openai("m"));
    for _ in 0..2 {
        run(tools().extractor(), "TASK", &backend, false).await.unwrap();
    }
    assert_eq!(paths(&server), [on_responses, on_chat, on_chat]);
}

#[tokio::test]
async fn commentary_is_never_the_answer_and_goes_back_with_its_phase() {
    let item = |(phase, text): (&str, &str)| json!({"type": "message", "role": "assistant", "phase": phase, "content": [{"type": "output_text", "text": text}]});
    let reply = |said: &[(&str, &str)], streamed: bool| {
        let whole = json!({"status": "completed", "output": said.iter().copied().map(item).collect::<Value>()});
        let frames = said.iter().enumerate().flat_map(|(index, &(phase, text))| [
            json!({"type": "response.output_item.added", "output_index": index, "item": item((phase, ""))}),
            json!({"type": "response.output_text.delta", "output_index": index, "delta": text}),
            json!({"type": "response.output_item.done", "output_index": index, "item": item((phase, text))}),
        ]);
        let frames: Vec<Value> =
            frames.chain([json!({"type": "response.completed", "response": whole})]).collect();
        if streamed { events(&frames) } else { json(200, whole) }
    };
    let both = [("commentary", "11"), ("final_answer", "12")];
    for streamed in [false, true] {
        let backend = Backend::openai("m").responses_api().constraint(Constraint::PromptOnly);
        let script = [reply(&both[..1], streamed), reply(&both, streamed)];
        let done = against(number(), backend, script).await.0.unwrap();
        assert_eq!(
            (done.value, done.attempts.len(), &done.attempts[1].reply.text[..]),
            (12, 2, "12")
        );

        let server = Server::start([reply(&both, streamed)]);
        let backend = at(&server, Backend::openai("m"));
        let history =
            run(tools().extractor(), "TASK", &backend, streamed).await.unwrap().value.messages;
        run(tools().extractor(), Task::new("And?").with_history(history), &backend, streamed)
            .await
            .unwrap_err();
        let input = &server.received()[1].body["input"];
        let said = [1, 2].map(|at| json!([input[at]["phase"], input[at]["content"][0]["text"]]));
        assert_eq!(json!(said), json!(both));
    }
}

#[tokio::test]
async fn strict_tools_step_down_and_that_is_remembered() {
    let too_large = || refusal(400, "The compiled grammar is too large");
    let invalid = || refusal(400, "Invalid schema for function 'note'");
    let hello = json(
        200,
        json!({"status": "completed", "output": [{"type": "message", "content": [{"text": "Hello."}]}]}),
    );
    for (backend, script) in [
        (Backend::anthropic("m"), [too_large(), claude("Hello.", "end_turn")]),
        (Backend::openai("m"), [invalid(), hello]),
        (compatible(), [invalid(), chat("Hello.")]),
    ] {
        let server = Server::start(script);
        let backend = at(&server, backend);
        run(tools().extractor(), "TASK", &backend, false).await.unwrap();
        run(tools().extractor(), "TASK", &backend, false).await.unwrap_err();
        let sent: Vec<String> =
            server.received().iter().map(|sent| sent.body["tools"].to_string()).collect();
        assert_eq!(
            sent.iter().map(|tools| tools.contains(r#""strict":true"#)).collect::<Vec<_>>(),
            [true, false, false]
        );
        assert!(sent[1].contains("at least 1") && sent[1].contains("escalate"), "{}", sent[1]);
    }
}

#[tokio::test]
async fn a_compatible_client_finds_its_way_to_what_an_openai_host_takes() {
    let host = Host::start(
        Kind::OpenAi,
        [words(r#"{"value": 7}"#), words(r#"{"value": 7}"#), orders(&[r#"{"id":1}"#])],
    );
    let (backend, limited) =
        (Backend::compatible(&host.server.url, "m"), Rung::default().max_tokens(99));
    for _ in 0..2 {
        let done = run(number().model(limited.clone()), "TASK", &backend, false).await.unwrap();
        assert_eq!(
            (done.value, done.attempts[0].reply.constraint),
            (7, Some(Constraint::Schema(Dialect::OpenAi)))
        );
    }
    assert_eq!(
        (host.refusals().len(), &host.last_body()["max_completion_tokens"]),
        (2, &json!(99))
    );
    assert_eq!(calls(run(tools().extractor(), "TASK", &backend, false).await), [get(1)]);
}

#[tokio::test]
async fn ollama_gets_every_rule_of_a_tool_in_the_keywords_that_it_keeps() {
    let place = json!({"type": "object", "required": ["zip"], "properties": {
        "zip": {"type": "string", "pattern": "^[0-9]{5}$"},
        "floor": {"type": "integer", "minimum": 1, "description": "From the street."},
        "within": {"$ref": "#/$defs/Place"},
    }});
    let to = json!({"$ref": "#/$defs/Place"});
    let schema = json!({"type": "object", "properties": {"from": to, "to": to, "on": {"type": "string", "format": "date"}}, "$defs": {"Place": place}});
    let toolbox =
        Toolbox::from_tools([Tool::new("ship", "", crate::support::schema(&schema))]).unwrap();
    let sent = against(toolbox.extractor(), Backend::ollama("m"), []).await.1;
    let fields = &sent[0]["tools"][0]["function"]["parameters"]["properties"];
    for (pointer, words) in [
        ("/from/properties/zip", "[0-9]{5}"),
        ("/to/properties/floor", "From the street. at least 1"),
        ("/to/properties/within", "like"),
        ("/on", "date"),
    ] {
        let description = fields.pointer(pointer).and_then(|field| field["description"].as_str());
        assert!(description.is_some_and(|text| text.contains(words)), "{pointer} in {fields}");
    }
    assert!(!sent[0].to_string().contains("$ref"));
}

#[tokio::test]
async fn a_models_mistake_is_corrected_and_is_no_outage() {
    let call = |id: u32| json!({"functionCall": {"name": "get_order", "args": {"id": id}}});
    for reason in ["UNEXPECTED_TOOL_CALL", "MALFORMED_FUNCTION_CALL"] {
        let script = [gemini(call(1), reason), gemini(call(2), "STOP")];
        let (done, sent) =
            against(tools().extractor().transient_retries(0), Backend::gemini("m"), script).await;
        assert!(
            calls(done) == [get(2)] && sent[1].to_string().contains("THE CAUSE"),
            "{}",
            sent[1]
        );

        let script = [gemini(json!({"text": "11"}), reason), gemini(json!({"text": "12"}), "STOP")];
        let (done, sent) =
            against(number().transient_retries(0), Backend::gemini("m"), script).await;
        assert!(
            done.unwrap().value == 12 && sent[1].to_string().contains("THE CAUSE"),
            "{}",
            sent[1]
        );
    }
    for streamed in [false, true] {
        let server = Server::start([claude(GOOD, "schema_enforcement_failed")]);
        let extractor =
            Extractor::<Ticket>::new().max_retries(0).mode(llm_json_core::read::Mode::Salvage);
        let error = run(extractor, "TASK", &at(&server, Backend::anthropic("m")), streamed)
            .await
            .unwrap_err();
        assert!(
            error.kind() != ErrorKind::Unavailable
                && error.to_string().contains("schema_enforcement_failed"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_call_that_groq_turned_down_is_mended_or_explained() {
    let failed = |written: &str| {
        json(
            400,
            json!({"error": {"code": "tool_use_failed", "message": "THE CAUSE", "failed_generation": written}}),
        )
    };
    let script = [
        failed("<function=get_order{"),
        failed(r#"{"name": "get_order", "arguments": {"id": "7"}}"#),
    ];
    let (done, sent) = against(tools().extractor(), compatible(), script).await;
    assert!(calls(done) == [get(7)] && sent[1].to_string().contains("THE CAUSE"));
}

#[tokio::test]
async fn cache_writes_cost_more_and_each_hosts_cache_reads_are_counted() {
    let said = json!([{"message": {"content": "12"}, "finish_reason": "stop"}]);
    for (backend, body, cost) in [
        (
            Backend::anthropic("m"),
            json!({"content": [{"type": "text", "text": "12"}], "stop_reason": "end_turn", "usage": {"input_tokens": 200, "cache_creation_input_tokens": 800}}),
            1200.0,
        ),
        (
            compatible(),
            json!({"choices": said, "usage": {"prompt_tokens": 1000, "prompt_tokens_details": {"cache_write_tokens": 800}}}),
            1200.0,
        ),
        (
            compatible(),
            json!({"choices": said, "usage": {"prompt_tokens": 1000, "num_cached_tokens": 800}}),
            200.0,
        ),
    ] {
        let priced =
            number().model(Rung::new("m").price(Price::per_million(1e6, 0.0).cached_input(0.0)));
        let done =
            against(priced, backend.constraint(Constraint::PromptOnly), [json(200, body)]).await.0;
        assert_eq!(done.unwrap().cost().unwrap().amount(), cost);
    }
}

#[tokio::test]
async fn a_streams_last_count_replaces_its_first() {
    let frames = [
        json!({"type": "message_start", "message": {"usage": {"input_tokens": 100, "cache_read_input_tokens": 5000}}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"text": GOOD}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"input_tokens": 181, "cache_read_input_tokens": 0, "output_tokens": 8}}),
    ];
    let done =
        against(Extractor::<Ticket>::new(), Backend::anthropic("m"), [events(&frames)]).await.0;
    assert_eq!(done.unwrap().attempts[0].usage, Usage::new(181, 8));
}

#[tokio::test]
async fn a_spent_allowance_goes_on_to_the_next_model() {
    let coded = |code: &str| json(429, json!({"error": {"code": code, "message": "No."}}));
    for canned in [
        coded("billing_hard_limit_reached"),
        coded("organization_usage_limit_exceeded"),
        coded("usage_limit_reached"),
        refusal(400, "You have reached your specified workspace API usage limits."),
        Canned { body: String::new(), ..refusal(402, "") },
    ] {
        let (done, sent) =
            against(number().escalate_to("big", 1), compatible(), [canned, chat("12")]).await;
        assert_eq!((done.unwrap().value, &sent[1]["model"]), (12, &json!("big")));
    }
}

#[tokio::test]
async fn a_failed_response_is_retried_only_if_the_fault_is_the_servers() {
    for (code, requests) in [
        ("invalid_prompt", 1),
        ("bio_policy", 1),
        ("invalid_image_url", 1),
        ("image_too_large", 1),
        ("server_error", 2),
        ("rate_limit_exceeded", 2),
    ] {
        let response =
            json!({"status": "failed", "error": {"code": code, "message": "It is invalid."}});
        let script = [events(&[json!({"type": "response.failed", "response": response})])];
        assert_eq!(
            against(number(), Backend::openai("m").responses_api(), script).await.1.len(),
            requests,
            "{code}"
        );
    }
}

#[tokio::test]
async fn a_schema_that_anthropic_calls_invalid_is_stepped_down_from() {
    let script =
        [refusal(400, "output_config.format.schema: Invalid schema: no"), claude("12", "end_turn")];
    let done = against(number(), Backend::anthropic("m"), script).await.0.unwrap();
    assert_eq!((done.value, done.attempts[0].reply.constraint), (12, Some(Constraint::PromptOnly)));
}

#[tokio::test]
async fn anthropics_streams_may_be_longer_where_the_model_allows() {
    let script = [
        refusal(400, "max_tokens: 64000 > 32000, which is the maximum allowed"),
        claude(GOOD, "end_turn"),
    ];
    let (done, sent) = against(Extractor::<Ticket>::new(), Backend::anthropic("m"), script).await;
    assert!(done.is_ok() && sent[0]["max_tokens"] == 64_000 && sent[1]["max_tokens"] == 21_333);
}

#[tokio::test]
async fn a_paused_turn_is_taken_up_where_it_stopped_but_not_for_ever() {
    let search = json!({"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}});
    let paused = || {
        json(
            200,
            json!({"content": [search], "stop_reason": "pause_turn", "usage": {"input_tokens": 7, "output_tokens": 3}}),
        )
    };
    let ticket = Extractor::<Ticket>::new;
    let (done, sent) =
        against(ticket(), Backend::anthropic("m"), [paused(), claude(GOOD, "end_turn")]).await;
    assert_eq!(sent[1]["messages"][1], json!({"role": "assistant", "content": [search]}));
    assert_eq!(
        done.unwrap().attempts.iter().map(|attempt| attempt.usage).collect::<Vec<_>>(),
        [Usage::new(17, 8)]
    );

    let (done, sent) = against(ticket(), Backend::anthropic("m"), (0..20).map(|_| paused())).await;
    assert_eq!((done.unwrap_err().attempts()[0].usage.total(), sent.len()), (90, 9));
}

#[tokio::test]
async fn a_response_that_was_queued_is_not_paid_for_twice() {
    let script = [json(200, json!({"status": "queued", "output": []}))];
    let (done, sent) = against(number(), Backend::openai("m").responses_api(), script).await;
    assert!(done.unwrap_err().to_string().contains("queued") && sent.len() == 1);
}

#[tokio::test]
async fn what_ollama_cannot_take_is_an_error_before_the_call() {
    for (file, requests) in [
        (Attachment::url("image/png", "http://127.0.0.1/a.png"), 0),
        (Attachment::bytes("image/gif", b"GIF"), 0),
        (Attachment::bytes("application/pdf", b"PDF"), 0),
        (Attachment::bytes("image/png", b"PNG"), 1),
    ] {
        let server = Server::start([]);
        let error = run(
            number(),
            Task::new("TASK").with_attachment(file),
            &at(&server, Backend::ollama("m")),
            false,
        )
        .await
        .unwrap_err();
        assert_eq!(
            (server.received().len(), error.to_string().contains("cannot take")),
            (requests, requests == 0)
        );
    }
}

#[tokio::test]
async fn an_image_has_its_detail_on_the_responses_api() {
    let (server, image) = (Server::start([]), Attachment::bytes("image/png", b"PNG"));
    let _ = run(
        tools().extractor(),
        Task::new("TASK").with_attachment(image),
        &at(&server, Backend::openai("m")),
        false,
    )
    .await;
    assert_eq!(server.received()[0].body["input"][0]["content"][0]["detail"], "auto");
}

/// A stream of pieces of calls at index 0, each as its id, name and arguments.
fn fragments(pieces: &[(&str, &str, &str)], end: &[Value]) -> Canned {
    let frame = |(id, name, arguments): &(&str, &str, &str)| json!({"choices": [{"delta": {"tool_calls": [{"index": 0, "id": id, "function": {"name": name, "arguments": arguments}}]}}]});
    events(&pieces.iter().map(frame).chain(end.iter().cloned()).collect::<Vec<_>>())
}

fn once() -> Extractor<Turn<Action>> {
    tools().extractor().max_retries(0).transient_retries(0)
}

#[tokio::test]
async fn fragments_are_one_call_until_another_begins() {
    let (name, one, end) =
        ("get_order", r#"{"id": 1}"#, [json!({"choices": [{"finish_reason": "tool_calls"}]})]);
    for (pieces, expected) in [
        (
            vec![("a", name, ""), ("", name, r#"{"id""#), ("", name, ": 1}"), ("", name, "")],
            vec![get(1)],
        ),
        (vec![("a", name, r#"{"id""#), ("a", name, ": 1}")], vec![get(1)]),
        (vec![("a", "", ""), ("", name, one)], vec![get(1)]),
        (vec![("", name, one), ("", name, r#"{"id": 2}"#)], vec![get(1), get(2)]),
        (vec![("a", name, one), ("b", name, ""), ("", "", one)], vec![get(1), get(1)]),
    ] {
        assert_eq!(
            calls(against(once(), compatible(), [fragments(&pieces, &end)]).await.0),
            expected,
            "{pieces:?}"
        );
    }
    // A call that a server sends twice must not run twice.
    for id in ["a", ""] {
        let script = [fragments(&[("a", name, one), (id, name, one)], &end)];
        assert!(
            !against(once(), compatible(), script)
                .await
                .0
                .is_ok_and(|done| done.value.calls.len() > 1)
        );
    }
}

#[tokio::test]
async fn a_stream_with_no_finish_reason_is_taken_only_if_it_is_closed_and_whole() {
    let (done, whole) = ([json!("[DONE]")], r#"{"id": 12}"#);
    for (arguments, end, is_taken) in
        [(whole, &done[..], true), (whole, &[], false), (&whole[..8], &done, false)]
    {
        let outcome =
            against(once(), compatible(), [fragments(&[("a", "get_order", arguments)], end)])
                .await
                .0;
        assert_eq!(
            outcome.err().map(|error| error.kind()),
            (!is_taken).then_some(ErrorKind::Unavailable)
        );
    }
    for (text, is_taken) in [("[1, 2]", true), ("[1, 2", false)] {
        let script = [events(&[
            json!({"choices": [{"delta": {"content": text}, "finish_reason": ""}]}),
            json!("[DONE]"),
        ])];
        assert_eq!(
            against(Extractor::<Vec<u8>>::new(), compatible(), script).await.0.is_ok(),
            is_taken
        );
    }
}

#[tokio::test]
async fn arguments_that_were_cut_are_a_fault_whatever_the_finish() {
    let end = [json!({"choices": [{"finish_reason": "tool_calls"}]})];
    for (name, arguments) in [("get_order", r#"{"id": 12"#), ("tag", r#"{"a": 1,"#)] {
        assert!(
            against(once(), compatible(), [fragments(&[("a", name, arguments)], &end)])
                .await
                .0
                .is_err(),
            "{arguments}"
        );
    }
    let (forced, script) = (
        compatible().constraint(Constraint::Tool(Dialect::OpenAi)),
        [fragments(&[("a", "answer", r#"{"value": [1, 2"#)], &end)],
    );
    assert!(against(Extractor::<Vec<u8>>::new(), forced, script).await.0.is_err());
}

#[derive(Debug, serde::Deserialize, LlmOutput)]
struct Person {
    name: String,
    age: u8,
}

#[tokio::test]
async fn token_probabilities_come_from_each_api_that_has_them() {
    let tokens: [(&[u8], f64); 5] = [
        (b"{\"name\": \"Zo\xc3", 0.0),
        (b"\xab\", \"age\": ", 0.0),
        (b"4", -0.01),
        (b"1", -2.0),
        (b"}", 0.0),
    ];
    let (text, listed) = (
        r#"{"name": "Zoë", "age": 41}"#,
        tokens.map(|(bytes, log)| json!({"token": "?", "bytes": bytes, "logprob": log})),
    );
    let chunk = |text: &str, listed: &[Value]| json!({"choices": [{"delta": {"content": text}, "logprobs": {"content": listed}}]});
    let chosen =
        json!([{"token": text[..25]}, {"token": "1", "logProbability": -2.0}, {"token": "}"}]);
    let streamed = [
        chunk(&text[..24], &listed[..2]),
        chunk(&text[24..], &listed[2..]),
        json!({"choices": [{"finish_reason": "stop"}]}),
    ];
    for (backend, asked, canned) in [
        (compatible(), "/logprobs", events(&streamed)),
        (
            compatible(),
            "/logprobs",
            json(
                200,
                json!({"choices": [{"message": {"content": text}, "logprobs": {"content": listed}}]}),
            ),
        ),
        (
            Backend::openai("m").responses_api(),
            "/include",
            json(
                200,
                json!({"status": "completed", "output": [{"type": "message", "content": [{"text": text, "logprobs": listed}]}]}),
            ),
        ),
        (
            Backend::gemini("m"),
            "/generationConfig/responseLogprobs",
            json(
                200,
                json!({"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "STOP", "logprobsResult": {"chosenCandidates": chosen}}]}),
            ),
        ),
    ] {
        let (done, sent) =
            against(Extractor::<Person>::new().doubt_below(0.5), backend.clone(), [canned]).await;
        let done = done.unwrap();
        assert_eq!((&done.value.name[..], done.value.age), ("Zoë", 41));
        assert_eq!(
            done.doubts().iter().map(|doubt| doubt.path()).collect::<Vec<_>>(),
            ["age"],
            "{asked}"
        );
        let unasked = against(Extractor::<Person>::new(), backend, []).await.1;
        assert!(sent[0].pointer(asked).is_some() && unasked[0].pointer(asked).is_none());
    }
}

#[tokio::test]
async fn a_server_that_refuses_probabilities_is_asked_once() {
    for (status, message) in [
        (400, "Logprobs is not enabled for this model"),
        (403, "You are not allowed to request logprobs from this model"),
    ] {
        let server = Server::start([refusal(status, message), chat("12"), chat("12")]);
        let backend = at(&server, compatible());
        for _ in 0..2 {
            let done = run(number().doubt_below(0.5), "TASK", &backend, false).await.unwrap();
            assert_eq!(
                (done.value, done.attempts[0].reply.constraint),
                (12, Some(Constraint::Schema(Dialect::LlamaCpp)))
            );
        }
        assert_eq!(
            server.received().iter().map(|sent| sent.body["logprobs"] == true).collect::<Vec<_>>(),
            [true, false, false]
        );
    }
}

#[tokio::test]
async fn a_server_that_objects_to_everything_gets_few_requests() {
    let all = "logprobs max_tokens max_completion_tokens thought_signature reasoning_content tool_choice Invalid schema /v1/responses Unknown parameter";
    for backend in
        [compatible(), Backend::openai("m"), Backend::anthropic("m"), Backend::gemini("m")]
    {
        let extractor =
            Extractor::<Ticket>::new().doubt_below(0.5).model(Rung::default().max_tokens(9));
        let (done, sent) = against(extractor, backend, (0..30).map(|_| refusal(400, all))).await;
        assert!(done.is_err() && (2..=7).contains(&sent.len()), "{}", sent.len());
    }
}
