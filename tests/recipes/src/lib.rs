#![doc = include_str!("../../../docs/recipes.md")]

use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use axum::body::{Body, to_bytes};
use axum::{Router, http::Request};
use llm_json_core::{Extractor, backend::Backend};
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};
use tower::ServiceExt;

/// Posts an invoice to each of the axum recipe's routes.
#[tokio::main(flavor = "current_thread")]
pub async fn check_invoices(router: fn(Backend) -> Router) {
    let post = async |route: &str, total: Value| {
        let app = router(model_that_says(json!({"seller": "Okafor", "total": total})));
        let request = Request::post(route).body(Body::from("Okafor\nPRIVATE")).unwrap();
        let response = app.oneshot(request).await.unwrap();
        let status = response.status().as_u16();
        let body = to_bytes(response.into_body(), usize::MAX).await.unwrap();
        let body = std::str::from_utf8(&body).unwrap();
        assert!(!body.contains("PRIVATE"), "{body}");
        let last = body.trim().lines().last().unwrap().trim_start_matches("data: ");
        (status, last.parse::<Value>().unwrap())
    };
    for (route, status_if_absent) in [("/invoice", 422), ("/events", 200)] {
        let (status, done) = post(route, json!(12.5)).await;
        assert_eq!((status, &done["value"]["total"]), (200, &json!(12.5)), "{done}");
        assert_eq!(done["doubts"][0]["path"], "total");
        assert_eq!(done["evidence"]["seller"][0]["line"], 1);

        let (status, error) = post(route, Value::Null).await;
        assert_eq!((status, &error["absence"]["paths"]), (status_if_absent, &json!(["total"])));
    }
}

/// A server of OpenAI's chat API that gives `answer` to every request.
fn model_that_says(answer: Value) -> Backend {
    let server = Server::http("127.0.0.1:0").unwrap();
    let backend = Backend::compatible(format!("http://{}/v1", server.server_addr()), "mock");
    std::thread::spawn(move || {
        let message = json!({"role": "assistant", "content": answer.to_string()});
        let reply = |key: &str| json!({"choices": [{key: message, "finish_reason": "stop"}]});
        for mut request in server.incoming_requests() {
            let asked: Value = serde_json::from_reader(request.as_reader()).unwrap();
            let (media_type, body) = if asked["stream"] == true {
                ("text/event-stream", format!("data: {}\n\ndata: [DONE]\n\n", reply("delta")))
            } else {
                ("application/json", reply("message").to_string())
            };
            let header = Header::from_bytes("content-type", media_type).unwrap();
            request.respond(Response::from_string(body).with_header(header)).unwrap();
        }
    });
    backend
}

/// Sends one request through the Bedrock recipe, and looks for its signature.
#[tokio::main(flavor = "current_thread")]
pub async fn check_signing(bedrock: fn(SharedCredentialsProvider) -> Backend) {
    let server = Server::http("127.0.0.1:0").unwrap();
    let keys = Credentials::new("ID", "SECRET", Some("SESSION".into()), None, "test");
    let url = format!("http://{}/anthropic", server.server_addr());
    let backend = bedrock(SharedCredentialsProvider::new(keys)).url(url);
    let headers = std::thread::spawn(move || {
        let request = server.recv().unwrap();
        let headers: String = request.headers().iter().map(ToString::to_string).collect();
        request.respond(Response::empty(403)).unwrap();
        headers
    });
    Extractor::<u8>::new().run_async("task", |request| backend.call(request)).await.unwrap_err();
    let headers = headers.join().unwrap();
    for part in [
        "AWS4-HMAC-SHA256 Credential=ID/",
        "/us-east-1/bedrock-mantle/aws4_request",
        "x-amz-security-token: SESSION",
    ] {
        assert!(headers.contains(part), "{headers}");
    }
}
