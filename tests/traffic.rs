//! The client against recorded responses of hosted providers, which are not part of this project:
//!
//! ```sh
//! LLM_TRAFFIC=traffic.jsonl cargo test --features client --test traffic -- --ignored --nocapture
//! ```
//!
//! A line has `wire` (`chat`, `responses`, `messages` or `gemini`), `streamed`, `status`, `body`, and
//! in `expect` what the provider's SDK reads: `outcome`, `text`, `final_text`, `calls`, `usage`, `state`.

#[path = "suite/support/server.rs"]
#[allow(dead_code)]
mod server;

use llm_json_core::backend::Backend;
use llm_json_core::model::{Finish, Message, ModelError};
use llm_json_core::tools::{Tool, Toolbox};
use llm_json_core::wire::Api;
use llm_json_core::{Reply, Request, Task};
use serde_json::{Value, json};
use server::{Canned, Server};

fn request(history: Vec<Message>) -> Request {
    let tool = Tool::new("any", "", r#"{"type": "object"}"#.parse().unwrap());
    let mut asked = None;
    let _ = Toolbox::from_tools([tool]).unwrap().extractor().run(
        Task::from_history(history),
        |request: &Request| {
            asked = Some(request.clone());
            "Done."
        },
    );
    asked.unwrap()
}

fn clients(wire: &str, url: &str) -> (Api, Backend) {
    let (api, backend) = match wire {
        "chat" => (Api::compatible(url, "m"), Backend::compatible(url, "m")),
        "responses" => (Api::openai("m"), Backend::openai("m")),
        "messages" => (Api::anthropic("m"), Backend::anthropic("m")),
        _ => (Api::gemini("m"), Backend::gemini("m")),
    };
    (api.url(url), backend.url(url).key("unchecked"))
}

fn same(what: &str, found: Value, expected: &Value) -> Result<(), String> {
    if found == *expected { Ok(()) } else { Err(format!("{what}: {found}, not {expected}")) }
}

fn agrees(read: &Result<Reply, ModelError>, expect: &Value) -> Result<(), String> {
    let reply = match (read, expect["outcome"].as_str().unwrap()) {
        // What Groq's model wrote is handed on, to be mended.
        (Ok(_), "error") if expect["error"]["failed_generation"].is_string() => return Ok(()),
        (Err(_), "error") => return Ok(()),
        (Err(_), "unfinished") if expect["reason"].is_string() => return Ok(()),
        (Err(error), _) => return Err(error.to_string()),
        (Ok(reply), _) => reply,
    };
    let outcome = match reply.finish {
        _ if reply.fault.is_some() => "failed",
        Some(Finish::Stop) => "stop",
        Some(Finish::Length) => "length",
        Some(_) => "filter",
        None => "unfinished",
    };
    same("outcome", outcome.into(), &expect["outcome"])?;
    same("text", reply.text.as_str().into(), expect.get("final_text").unwrap_or(&expect["text"]))?;
    let calls = |calls: &Value| -> Value {
        let call = |call: &Value| {
            json!([
                call["id"],
                call["name"],
                call["arguments"].as_str().unwrap().parse::<Value>().ok(),
                call["signature"]
            ])
        };
        calls.as_array().unwrap().iter().map(call).collect()
    };
    same("calls", calls(&json!(reply.tool_calls)), &calls(&expect["calls"]))?;
    let used = reply.usage.unwrap_or_default();
    let counts = [
        used.input_tokens,
        used.output_tokens,
        used.cached_tokens,
        used.cache_write_tokens,
        used.reasoning_tokens,
    ];
    let expected = ["input", "output", "cached", "cache_written", "reasoning"]
        .map(|key| expect["usage"][key].as_u64().unwrap_or(0));
    same("usage", json!(counts), &json!(expected))
}

/// Whether each kind of state is in the next request.
fn is_sent_back(api: &Api, reply: &Reply, kinds: &Value) -> Result<(), String> {
    let mut turn = Message::assistant(&reply.text);
    (turn.tool_calls, turn.provider_state) =
        (reply.tool_calls.clone(), reply.provider_state.clone());
    let body = api
        .body(&request(vec![Message::user("Hello."), turn, Message::user("Go on.")]))
        .unwrap()
        .to_string();
    for kind in kinds.as_array().unwrap() {
        let mark = match kind.as_str().unwrap() {
            "signature_outside_call" => "thoughtSignature",
            "reasoning:encrypted" => "encrypted_content",
            // One that is only an id names what the server does not store.
            "reasoning:plain"
                if !json!(reply.provider_state).to_string().contains("reasoning_text") =>
            {
                continue;
            }
            "reasoning:plain" => "reasoning_text",
            other => other.trim_start_matches("phase:"),
        };
        same(mark, body.contains(&format!("\"{mark}\"")).into(), &json!(true))?;
    }
    Ok(())
}

#[tokio::test]
#[ignore = "needs recordings"]
async fn each_recording_is_read_as_its_providers_sdk_reads_it() {
    let lines =
        std::fs::read_to_string(std::env::var("LLM_TRAFFIC").expect("set LLM_TRAFFIC")).unwrap();
    let recordings: Vec<Value> = lines
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| line.parse().unwrap())
        .collect();
    let (request, mut failures) = (request(vec![Message::user("Hello.")]), Vec::new());
    for recording in &recordings {
        let (status, body) =
            (recording["status"].as_u64().unwrap() as u16, recording["body"].as_str().unwrap());
        let server = Server::start([Canned { status, headers: Vec::new(), body: body.to_owned() }]);
        let (api, backend) = clients(recording["wire"].as_str().unwrap(), &server.url);
        let (read, expect) = (backend.call(request.clone()).await, &recording["expect"]);
        let verdict = agrees(&read, expect).and_then(|()| match &read {
            Ok(reply) => {
                same("with no HTTP", json!(api.reply(&request, status, body).ok()), &json!(reply))?;
                is_sent_back(&api, reply, &expect["state"])
            }
            Err(_) => Ok(()),
        });
        failures.extend(verdict.err().map(|why| format!("{}: {why:.300}", recording["source"])));
    }
    println!("{} of {} agree", recordings.len() - failures.len(), recordings.len());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
