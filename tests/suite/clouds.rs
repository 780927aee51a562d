//! Azure, Vertex and Bedrock as the manual sets them up, and credentials that expire.

use crate::report::Buffer;
use crate::support::server::{Canned, Received, Server, events, json};
use llm_json_core::backend::Backend;
use llm_json_core::model::{Constraint, ModelError};
use llm_json_core::run::ErrorKind;
use llm_json_core::testing::ManualClock;
use llm_json_core::{ExtractError, Extraction, Extractor};
use serde_json::json;
use std::future::{Ready, ready};
use std::sync::atomic::{AtomicUsize, Ordering};

/// `12` in every API's form at once.
fn twelve() -> Canned {
    json(
        200,
        json!({
            "choices": [{"message": {"content": "12"}, "finish_reason": "stop"}],
            "candidates": [{"content": {"parts": [{"text": "12"}]}, "finishReason": "STOP"}],
            "content": [{"type": "text", "text": "12"}], "stop_reason": "end_turn",
        }),
    )
}

async fn run(
    backend: &Backend,
    streamed: bool,
) -> Result<Extraction<u8>, ExtractError<ModelError>> {
    let extractor = Extractor::new().clock(&ManualClock::default()).trace_text(true);
    let backend = backend.clone().constraint(Constraint::PromptOnly);
    match streamed {
        true => {
            extractor.run_stream_async("task", |request| backend.stream(request), |_, _| {}).await
        }
        false => extractor.run_async("task", |request| backend.call(request)).await,
    }
}

/// A new token each time: `secret-token-0` and so on.
fn tokens() -> impl Fn() -> Ready<Result<String, ModelError>> + Send + Sync {
    let issued = AtomicUsize::new(0);
    move || ready(Ok(format!("secret-token-{}\n", issued.fetch_add(1, Ordering::Relaxed))))
}

fn credentials(request: &Received) -> Vec<&str> {
    request
        .headers
        .lines()
        .filter(|line| line.contains("authorization") || line.contains("key"))
        .collect()
}

#[tokio::test]
async fn each_cloud_gets_its_path_and_one_credential() {
    let (vertex, bearer) =
        ("/v1/projects/p/locations/global/publishers", "authorization: Bearer secret-token-0");
    for streamed in [false, true] {
        let (gemini, claude) = if streamed {
            ("streamGenerateContent?alt=sse", "streamRawPredict")
        } else {
            ("generateContent", "rawPredict")
        };
        for (backend, base, path, credential) in [
            (
                Backend::openai("m").header("api-key", "secret-key"),
                "/openai/v1".to_owned(),
                "/chat/completions".to_owned(),
                "api-key: secret-key",
            ),
            (
                Backend::openai("m").bearer(tokens()),
                "/openai/v1".to_owned(),
                "/chat/completions".to_owned(),
                bearer,
            ),
            (
                Backend::gemini("m").bearer(tokens()),
                format!("{vertex}/google"),
                format!("/models/m:{gemini}"),
                bearer,
            ),
            (
                Backend::anthropic("m@1").bearer(tokens()),
                format!("{vertex}/anthropic"),
                format!("/models/m@1:{claude}"),
                bearer,
            ),
            (
                Backend::anthropic("m").bearer(tokens()),
                "/anthropic".to_owned(),
                "/v1/messages".to_owned(),
                bearer,
            ),
        ] {
            let server = Server::start([twelve()]);
            let done = run(&backend.url(format!("{}{base}/", server.url)), streamed).await;
            let sent = server.received().remove(0);
            assert_eq!(
                (done.unwrap().value, &sent.path, credentials(&sent)),
                (12, &format!("{base}{path}"), vec![credential])
            );
            let is_claude_on_vertex = path.contains("Predict");
            assert_eq!(sent.body["anthropic_version"] == "vertex-2023-10-16", is_claude_on_vertex);
            assert!(!is_claude_on_vertex || sent.body.get("model").is_none());
        }
    }
}

#[tokio::test]
async fn a_token_is_renewed_for_each_request() {
    let server = Server::start([json(503, json!({})), twelve()]);
    run(&Backend::openai("m").url(&server.url).bearer(tokens()), false).await.unwrap();
    let sent = server.received();
    assert_eq!(
        sent.iter().flat_map(credentials).collect::<Vec<_>>(),
        ["authorization: Bearer secret-token-0", "authorization: Bearer secret-token-1"]
    );
}

#[tokio::test]
async fn a_signature_covers_the_very_bytes_that_are_sent() {
    let signature = |method: &str, url: &str, body: &[u8]| {
        format!("{method} {url} {}", body.iter().map(|&byte| u64::from(byte)).sum::<u64>())
    };
    let server = Server::start([twelve()]);
    let backend =
        Backend::anthropic("m").url(format!("{}/anthropic", server.url)).sign(move |request| {
            ready(Ok::<_, ModelError>(vec![(
                "authorization".to_owned(),
                signature(&request.method, &request.url, &request.body),
            )]))
        });
    run(&backend, false).await.unwrap();
    let sent = server.received().remove(0);
    let expected = signature("POST", &format!("{}{}", server.url, sent.path), &sent.bytes);
    assert_eq!(credentials(&sent), [format!("authorization: {expected}")]);
}

#[tokio::test]
async fn a_token_that_cannot_be_had_sends_nothing_and_keeps_its_class() {
    for (error, kind, attempts) in [
        (ModelError::transient("busy"), ErrorKind::Unavailable, 3),
        (ModelError::permanent("signed out"), ErrorKind::Model, 1),
    ] {
        let (server, message) = (Server::start([]), error.to_string());
        let backend = Backend::gemini("m")
            .url(&server.url)
            .bearer(move || ready(Err::<String, _>(error.clone())));
        let error = run(&backend, false).await.unwrap_err();
        assert_eq!(
            (error.kind(), error.attempts().len(), server.received().len()),
            (kind, attempts, 0)
        );
        assert!(error.to_string().contains(&message), "{error}");
    }
}

#[tokio::test]
async fn no_credential_is_shown_whatever_the_server_echoes() {
    let buffer = Buffer::default();
    let _guard = buffer.trace();
    let signed = [
        (
            "authorization",
            "AWS4-HMAC-SHA256 Credential=secret-id/20261229/eu/aws4_request, Signature=secret-signature",
        ),
        ("x-amz-security-token", "secret/session+1=="),
    ];
    let echoes: [fn(String) -> Canned; 5] = [
        |echo| json(401, json!({"error": {"message": echo}})),
        |echo| json(400, json!({"error": {"message": format!("response_format: {echo}")}})),
        |echo| Canned {
            body: json!({"Message": echo}).to_string().replace('/', "\\/"),
            ..json(200, json!({}))
        },
        |echo| events(&[json!({"error": {"message": echo}})]),
        |echo| {
            json(
                200,
                json!({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": echo}]}),
            )
        },
    ];
    for echo in echoes {
        for backend in [
            Backend::gemini("m").bearer(tokens()),
            Backend::gemini("m").header("api-key", "secret"),
            Backend::gemini("m").header("api-key: secret", ""),
            Backend::gemini("m").key("secret\nkey"),
            Backend::gemini("m").sign(move |_| {
                ready(Ok::<_, ModelError>(
                    signed.map(|(name, value)| (name.to_owned(), value.to_owned())).to_vec(),
                ))
            }),
        ] {
            let server = Server::answering(move |sent| {
                let lines = sent.headers.lines().filter(|line| line.contains("secret"));
                echo(format!("{} {} secret%2Fquery", lines.collect::<String>(), sent.path))
            });
            let backend = backend.url(format!("{}/v1?code=secret%2Fquery", server.url));
            let error = run(&backend, false).await.unwrap_err();
            let shown = format!(
                "{error} {error:?} {} {backend:?}",
                serde_json::to_string(error.attempts()).unwrap()
            );
            assert!(!shown.contains("secret"), "{shown}");
        }
    }
    assert!(buffer.text().contains("[hidden]") && !buffer.text().contains("secret"));
}

/// A test cannot change its own environment, so this one runs itself again with another.
#[tokio::test]
async fn the_environments_key_goes_only_where_no_other_credential_does() {
    if std::env::var("GOOGLE_API_KEY").as_deref() != Ok("from-environment") {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        again
            .arg("the_environments_key")
            .env("GOOGLE_API_KEY", "from-environment")
            .env("GEMINI_API_KEY", "");
        let printed = String::from_utf8(again.output().unwrap().stdout).unwrap();
        return assert!(printed.contains(" 1 passed"), "{printed}");
    }
    for (backend, expected) in [
        (Backend::gemini("m"), "x-goog-api-key: from-environment"),
        (Backend::gemini("m").header("Authorization", "Bearer mine"), "authorization: Bearer mine"),
        (Backend::gemini("m").bearer(tokens()), "authorization: Bearer secret-token-0"),
    ] {
        let server = Server::start([twelve()]);
        run(&backend.url(&server.url), false).await.unwrap();
        assert_eq!(credentials(&server.received()[0]), [expected]);
    }
}
