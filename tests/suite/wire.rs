//! Conversations and tools in each API's form, against a mock on loopback.

use crate::support::server::{Canned, Server, events, json};
use crate::support::{GOOD, Ticket, ticket};
use crate::tools::{get, tools};
use llm_json_core::backend::Backend;
use llm_json_core::model::{Attachment, Constraint, Message, ModelError};
use llm_json_core::prompts::Dialect;
use llm_json_core::run::ErrorKind;
use llm_json_core::{ExtractError, Extraction, Extractor, Task};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Api {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

use Api::*;

const APIS: [Api; 4] = [Chat, Responses, Anthropic, Gemini];

impl Api {
    fn backend(self, server: &Server) -> Backend {
        let backend = match self {
            Chat => Backend::openai("m").chat_api(),
            Responses => Backend::openai("m").responses_api(),
            Anthropic => Backend::anthropic("m"),
            Gemini => Backend::gemini("m"),
        };
        backend.url(&server.url).key("sk-test-key")
    }

    /// A turn from the model `m-2` that calls `name` once for each of `arguments`.
    fn calling(self, streamed: bool, name: &str, arguments: &[&str]) -> Canned {
        let calls = || arguments.iter().enumerate().map(|(n, text)| (n, format!("id{n}"), *text));
        let object = |text: &str| text.parse().unwrap_or(json!({"id": "7"}));
        let whole = match self {
            Chat => {
                let calls: Value = calls().map(|(_, id, text)| json!({"id": id, "function": {"name": name, "arguments": text}})).collect();
                json!({"model": "m-2", "choices": [{"message": {"content": null, "tool_calls": calls}, "finish_reason": "tool_calls"}]})
            }
            Responses => {
                let calls = calls().map(|(_, id, text)| json!({"type": "function_call", "call_id": id, "name": name, "arguments": text}));
                let output: Value = [json!({"type": "reasoning", "encrypted_content": "SIGNED"})]
                    .into_iter()
                    .chain(calls)
                    .collect();
                json!({"model": "m-2", "status": "completed", "error": null, "output": output})
            }
            Anthropic => {
                let calls = calls().map(|(_, id, text)| json!({"type": "tool_use", "id": id, "name": name, "input": object(text)}));
                let content: Value =
                    [json!({"type": "thinking", "thinking": "Hm.", "signature": "SIGNED"})]
                        .into_iter()
                        .chain(calls)
                        .collect();
                json!({"type": "message", "model": "m-2", "content": content, "stop_reason": "tool_use"})
            }
            Gemini => {
                let parts: Value = calls().map(|(_, _, text)| json!({"functionCall": {"name": name, "args": object(text)}, "thoughtSignature": "SIGNED"})).collect();
                json!({"modelVersion": "m-2", "candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]})
            }
        };
        if !streamed {
            return json(200, whole);
        }
        let frames: Vec<Value> = match self {
            Chat => {
                let delta = |call: Value| json!({"model": "m-2", "choices": [{"delta": {"tool_calls": [call]}}]});
                let pieces = calls().flat_map(|(index, id, text)| [
                    delta(json!({"index": index, "id": id, "function": {"name": name, "arguments": text[..3]}})),
                    delta(json!({"index": index, "function": {"arguments": text[3..]}})),
                ]);
                pieces
                    .chain([
                        json!({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}),
                        json!("[DONE]"),
                    ])
                    .collect()
            }
            Responses => {
                let items = whole["output"].as_array().unwrap().iter().enumerate();
                let done = items.map(|(index, item)| json!({"type": "response.output_item.done", "output_index": index, "item": item}));
                done.chain([json!({"type": "response.completed", "response": whole})]).collect()
            }
            Anthropic => {
                let start = |index: usize, block: Value| json!({"type": "content_block_start", "index": index, "content_block": block});
                let delta = |index: usize, delta: Value| json!({"type": "content_block_delta", "index": index, "delta": delta});
                let head = [
                    json!({"type": "message_start", "message": {"model": "m-2", "content": []}}),
                    start(0, json!({"type": "thinking", "thinking": ""})),
                    delta(0, json!({"signature": "SIGNED"})),
                ];
                let pieces = calls().flat_map(|(n, id, text)| {
                    [
                        start(
                            n + 1,
                            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                        ),
                        delta(n + 1, json!({"partial_json": text[..3]})),
                        delta(n + 1, json!({"partial_json": text[3..]})),
                    ]
                });
                head.into_iter()
                    .chain(pieces)
                    .chain([json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}})])
                    .collect()
            }
            Gemini => vec![whole],
        };
        events(&frames)
    }
}

async fn run<T>(
    extractor: &Extractor<T>,
    task: Task,
    backend: &Backend,
    streamed: bool,
) -> Result<Extraction<T>, ExtractError<ModelError>> {
    match streamed {
        true => {
            extractor.run_stream_async(task, |request| backend.stream(request), |_, _| {}).await
        }
        false => extractor.run_async(task, |request| backend.call(request)).await,
    }
}

/// The body of the first request for `task`.
async fn sent(api: Api, task: Task) -> Result<Value, ExtractError<ModelError>> {
    let server = Server::start([]);
    let extractor = Extractor::<Ticket>::new().system("SYSTEM");
    let error = run(&extractor, task, &api.backend(&server), false).await.unwrap_err();
    server.received().pop().map(|request| request.body).ok_or(error)
}

#[tokio::test]
async fn a_conversation_takes_each_apis_form() {
    let task = Task::new("TASK")
        .with_history([Message::user("EARLIER"), Message::assistant("NOTED")])
        .with_attachment(Attachment::bytes("application/pdf", b"PDF"))
        .with_attachment(Attachment::url("image/png", "http://127.0.0.1/scan.png"));
    for (api, places) in [
        (
            Chat,
            [
                "/messages/0/content",
                "/messages/2/content",
                "/messages/3/content/0/file/file_data",
                "/messages/3/content/1/image_url/url",
                "/messages/3/content/2/text",
            ],
        ),
        (
            Responses,
            [
                "/input/0/content",
                "/input/2/content",
                "/input/3/content/0/file_data",
                "/input/3/content/1/image_url",
                "/input/3/content/2/text",
            ],
        ),
        (
            Anthropic,
            [
                "/system/0/text",
                "/messages/1/content/0/text",
                "/messages/2/content/0/source/data",
                "/messages/2/content/1/source/url",
                "/messages/2/content/2/text",
            ],
        ),
        (
            Gemini,
            [
                "/systemInstruction/parts/0/text",
                "/contents/1/parts/0/text",
                "/contents/2/parts/0/inlineData/data",
                "/contents/2/parts/1/fileData/fileUri",
                "/contents/2/parts/2/text",
            ],
        ),
    ] {
        let body = sent(api, task.clone()).await.unwrap();
        for (place, part) in places.into_iter().zip(["SYSTEM", "NOTED", "UERG", "scan.png", "TASK"])
        {
            assert!(
                body.pointer(place).and_then(Value::as_str).is_some_and(|text| text.contains(part)),
                "{place} in {body}"
            );
        }
        let is_cached = |block: &str| body.pointer(&format!("{block}/cache_control")).is_some();
        assert_eq!(["/system/0", "/messages/1/content/0"].map(is_cached), [api == Anthropic; 2]);
    }
}

#[tokio::test]
async fn an_attachment_that_an_api_cannot_take_is_an_error_before_the_call() {
    for (api, file) in [
        (Chat, Attachment::url("application/pdf", "http://127.0.0.1/a.pdf")),
        (Responses, Attachment::bytes("audio/wav", b"RIFF")),
        (Anthropic, Attachment::bytes("image/tiff", b"II")),
        (Gemini, Attachment::bytes("application/zip", b"PK")),
    ] {
        let error = sent(api, Task::new("TASK").with_attachment(file)).await.unwrap_err();
        assert!(
            error.kind() == ErrorKind::Model && error.to_string().contains("cannot take"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn calls_come_back_repaired_and_are_replayed_with_their_results_and_signatures() {
    for (api, streamed) in APIS.into_iter().flat_map(|api| [(api, false), (api, true)]) {
        let server =
            Server::start([api.calling(streamed, "get_order", &["{id: '7',}", r#"{"id": 8}"#])]);
        let (agent, backend) = (tools().extractor(), api.backend(&server));
        let done = run(&agent, Task::new("Help."), &backend, streamed).await.unwrap();
        assert_eq!(done.attempts[0].reply.model.as_deref(), Some("m-2"));
        let (calls, mut history) = (done.value.calls, done.value.messages);
        assert_eq!([&calls[0].value, &calls[1].value], [&get(7), &get(8)], "{api:?} {streamed}");

        history.extend([
            Message::tool_result(&calls[0].id, "FOUND"),
            Message::tool_error(&calls[1].id, "GONE"),
        ]);
        let _ = run(&agent, Task::from_history(history), &backend, streamed).await;
        let body = server.received().remove(1).body;
        let (place, expected) = match api {
            Chat => (
                "/messages/3",
                json!({"role": "tool", "content": "Error: GONE", "tool_call_id": "id1"}),
            ),
            Responses => (
                "/input/5",
                json!({"type": "function_call_output", "call_id": "id1", "output": "Error: GONE"}),
            ),
            Anthropic => ("/messages/2/content/1/is_error", json!(true)),
            Gemini => (
                "/contents/2/parts/1/functionResponse",
                json!({"name": "get_order", "response": {"error": "GONE"}}),
            ),
        };
        assert_eq!(body.pointer(place), Some(&expected), "{body}");
        assert!(
            body["tools"].to_string().contains("escalate")
                && body.to_string().contains("SIGNED") == (api != Chat)
        );
    }
}

#[tokio::test]
async fn a_forced_call_is_one_more_way_to_a_value() {
    for (api, streamed) in APIS.into_iter().flat_map(|api| [(api, false), (api, true)]) {
        let server = Server::start([api.calling(
            streamed,
            "answer",
            &[&format!(r#"{{"value": [{GOOD}]}}"#)],
        )]);
        let backend = api.backend(&server).constraint(Constraint::Tool(Dialect::Gemini));
        let done = run(&Extractor::<Vec<Ticket>>::new(), Task::new("TASK"), &backend, streamed)
            .await
            .unwrap();
        assert_eq!((done.value, done.status), (vec![ticket()], llm_json_core::Status::Clean));
        let body = server.received().remove(0).body;
        assert!(body.get("tool_choice").or(body.get("toolConfig")).is_some(), "{body}");
    }
}

#[tokio::test]
async fn arguments_that_come_as_an_object_keep_their_digits() {
    let mut canned = Anthropic.calling(false, "answer", &[r#"{"value": 777}"#]);
    canned.body = canned.body.replace("777", "0.10000000000000000001");
    let server = Server::start([canned]);
    let backend = Anthropic.backend(&server).constraint(Constraint::Tool(Dialect::Anthropic));
    let done =
        run(&Extractor::<rust_decimal::Decimal>::new(), Task::new("TASK"), &backend, false).await;
    assert_eq!(done.unwrap().value.to_string(), "0.10000000000000000001");
}

#[tokio::test]
async fn extra_headers_and_fields_are_sent_and_merged() {
    let server = Server::start([json(400, json!({"error": "token team-secret-1 is bad"}))]);
    let backend = Gemini
        .backend(&server)
        .header("X-Team", "team-secret-1")
        .body_field("generationConfig", json!({"seed": 7}));
    let error =
        run(&Extractor::<Ticket>::new(), Task::new("TASK"), &backend, false).await.unwrap_err();
    let request = server.received().remove(0);
    let settings = &request.body["generationConfig"];
    assert!(settings["seed"] == 7 && settings["responseJsonSchema"].is_object());
    assert!(
        request.headers.contains("x-team: team-secret-1")
            && !error.to_string().contains("team-secret")
    );
}
