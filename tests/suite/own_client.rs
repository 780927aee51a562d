//! The `wire` module, with no HTTP at all.

use crate::tools::tools;
use futures_util::{StreamExt, stream};
use llm_json_core::model::ModelError;
use llm_json_core::wire::Api;
use llm_json_core::{Reply, Request};
use std::io::{self, Read};

const EVENTS: &str = r#": keep-alive

data: {"choices": [{"delta": {"content": "Zoë’s"}}]}

data: {"choices": [{"delta": {"tool_calls": [{"index": 3, "id": "a", "function": {"name": "get_order", "arguments": "{\"id"}}]}}]}

data: {"choices": [{"delta": {"tool_calls": [{"index": 3, "function": {"arguments": "\": 7}"}}]}}]}

data: {"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}

data: [DONE]
"#;

fn request() -> Request {
    let mut asked = None;
    let model = |request: &Request| {
        asked = Some(request.clone());
        "Done."
    };
    tools().extractor().run("Help.", model).unwrap();
    asked.unwrap()
}

async fn in_pieces(body: &str, size: usize) -> Vec<Result<Reply, ModelError>> {
    let pieces = stream::iter(body.as_bytes().chunks(size).map(Ok::<_, io::Error>));
    Api::ollama("m").chunks_async(&request(), 200, pieces).collect().await
}

#[tokio::test]
async fn a_stream_gives_fragments_and_then_whole_calls_however_its_bytes_come() {
    let chunks: Vec<_> = Api::ollama("m").chunks(&request(), 200, EVENTS.as_bytes()).collect();
    for body in [EVENTS.to_owned(), format!("\u{feff}{}", EVENTS.replace('\n', "\r\n"))] {
        for size in [1, 2, 7, 4096] {
            assert_eq!(in_pieces(&body, size).await, chunks);
        }
    }
    let chunks: Vec<Reply> = chunks.into_iter().map(Result::unwrap).collect();
    let fragments = chunks.iter().flat_map(|chunk| &chunk.call_fragments);
    let fragments: Vec<_> =
        fragments.map(|piece| (piece.index, &piece.name[..], &piece.arguments[..])).collect();
    assert_eq!(fragments, [(0, "get_order", r#"{"id"#), (0, "", r#"": 7}"#)]);
    assert_eq!(
        chunks.iter().map(|chunk| (chunk.native_tools, chunk.tool_calls.len())).collect::<Vec<_>>(),
        [(true, 0), (true, 0), (true, 0), (true, 1)]
    );

    let whole = Api::ollama("m").reply(&request(), 200, EVENTS).unwrap();
    assert_eq!(
        (&whole.text[..], &whole.tool_calls, whole.call_fragments.len()),
        ("Zoë’s", &chunks[3].tool_calls, 0)
    );
}

#[test]
fn a_stream_that_is_cut_before_its_finish_is_a_transient_error() {
    let (api, request) = (Api::ollama("m"), request());
    for length in 0..EVENTS.rfind("}]}").unwrap() {
        assert!(
            api.reply(&request, 200, &EVENTS.as_bytes()[..length]).unwrap_err().is_transient(),
            "{length}"
        );
    }
    struct Reset;
    impl Read for Reset {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::ConnectionReset.into())
        }
    }
    let chunks: Vec<_> = api.chunks(&request, 200, EVENTS.as_bytes()[..90].chain(Reset)).collect();
    assert!(matches!(&chunks[..], [Ok(_), Err(error)] if error.is_transient()), "{chunks:?}");
}

#[test]
fn an_error_is_classed_by_its_status_and_hides_the_urls_secrets() {
    let api = Api::gemini("m").url("https://example.com/v1?key=secret-key");
    for (status, is_transient) in [(400, false), (429, true), (503, true)] {
        let error = api.reply(&request(), status, "<p>Not with secret-key</p>").unwrap_err();
        assert!(
            error.is_transient() == is_transient
                && !format!("{error:?} {api:?}").contains("secret"),
            "{error}"
        );
    }
    assert!(
        Api::compatible("localhost:8080", "m")
            .body(&request())
            .unwrap_err()
            .to_string()
            .contains("http://")
    );
}

#[test]
fn no_response_of_any_shape_panics() {
    let (request, rng) = (request(), &mut fastrand::Rng::with_seed(7));
    let frames = [
        r#"{"choices":[{"delta":{"content":[{"type":"thinking","thinking":[]}],"reasoning_details":[{"text":"a"}],"tool_calls":[{"function":{"name":"f","arguments":{}}}]},"finish_reason":"stop"}]}"#,
        r#"{"type":"message","content":[{"type":"thinking"},{"type":"text","text":" é"},{"type":"tool_use","input":{}}],"stop_reason":"end_turn","usage":{"input_tokens":18446744073709551615,"cache_read_input_tokens":9}}"#,
        r#"{"type":"content_block_delta","index":0,"delta":{"citation":{},"partial_json":"{"}}"#,
        r#"{"type":"response.output_item.done","item":{"type":"function_call","arguments":"é"}}"#,
        r#"{"status":"completed","output":[{"type":"reasoning"},{"type":"message","content":[{"text":"é","logprobs":[{"bytes":[999]}]}]}]}"#,
        r#"{"candidates":[{"content":{"parts":[{"text":"","thoughtSignature":"s"},{"functionCall":{}},{"thought":true}]},"finishReason":"STOP"}]}"#,
    ];
    fn damage(value: &mut serde_json::Value, rng: &mut fastrand::Rng) {
        match value {
            _ if rng.u8(..14) == 0 => {
                *value = rng.choice(["null", "7", "[7]", "\"x\"", "{}"]).unwrap().parse().unwrap()
            }
            serde_json::Value::Array(items) => items.iter_mut().for_each(|item| damage(item, rng)),
            serde_json::Value::Object(members) => {
                members.values_mut().for_each(|member| damage(member, rng))
            }
            _ => {}
        }
    }
    let mut read = 0;
    for _ in 0..300 {
        let event = |_| {
            let mut frame = rng.choice(frames).unwrap().parse().unwrap();
            damage(&mut frame, rng);
            format!("data: {frame}\n\n")
        };
        let body: String = (0..5).map(event).collect();
        for api in [Api::ollama("m"), Api::openai("m"), Api::anthropic("m"), Api::gemini("m")] {
            read += usize::from(api.reply(&request, 200, &body).is_ok());
        }
    }
    assert!(read > 200, "{read}");
}
