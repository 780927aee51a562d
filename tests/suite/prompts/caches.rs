//! Mocks that keep a prompt cache by each provider's published rules, at a token for four bytes.

use crate::support::host::{Host, Kind, orders, words};
use crate::support::server::{Server, json};
use crate::support::{BAD, GOOD, Ticket, ticket};
use crate::tools::tools;
use llm_json_core::backend::Backend;
use llm_json_core::model::{Constraint, Message, ToolCall, Usage};
use llm_json_core::prompts::Wording;
use llm_json_core::report::Report;
use llm_json_core::wire::Api;
use llm_json_core::{Extractor, Request, Task};
use serde_json::{Value, json};

const LEAST_TOKENS: usize = 1024;
const MARKERS: [&str; 2] = ["cache_control", "prompt_cache_breakpoint"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Rules {
    /// Entries end only at markers.
    Anthropic,
    /// The same, and at the end of the request unless the mode is explicit.
    Breakpoints,
    /// Any prefix, with free writes.
    Automatic,
}

struct Provider {
    api: Api,
    rules: Rules,
    entries: Vec<String>,
}

impl Provider {
    fn all() -> [Self; 5] {
        [
            (Api::anthropic("m"), Rules::Anthropic),
            (Api::openai("gpt-5.6"), Rules::Breakpoints),
            (Api::openai("gpt-6.1-sol").responses_api(), Rules::Breakpoints),
            (Api::openai("gpt-5.5"), Rules::Automatic),
            (Api::gemini("m"), Rules::Automatic),
        ]
        .map(|(api, rules)| Self { api, rules, entries: Vec::new() })
    }

    fn bill(&mut self, body: &Value) -> Usage {
        let mut prompt = String::new();
        let mut marks = Vec::new();
        let settings = ["tools", "output_config", "response_format", "text", "generationConfig"];
        let talk = ["system", "systemInstruction", "messages", "input", "contents"];
        for key in settings.iter().chain(&talk) {
            render(&body[key], &mut prompt, &mut marks);
        }
        assert!(marks.len() <= 4 && (marks.is_empty() || self.rules != Rules::Automatic));
        let is_explicit = body["prompt_cache_options"]["mode"] == "explicit";
        if self.rules != Rules::Anthropic && !is_explicit {
            marks.push(prompt.len());
        }
        let hit = |entry: &String| match self.rules {
            Rules::Automatic => {
                entry.bytes().zip(prompt.bytes()).take_while(|(a, b)| a == b).count()
            }
            _ if prompt.starts_with(entry) && marks.last() >= Some(&entry.len()) => entry.len(),
            _ => 0,
        };
        let is_long = |bytes: &usize| bytes / 4 >= LEAST_TOKENS;
        let read = self.entries.iter().map(hit).filter(is_long).max().unwrap_or(0);
        marks.retain(is_long);
        self.entries.extend(marks.iter().map(|&end| prompt[..end].to_owned()));
        let mut usage = Usage::new(prompt.len() as u64 / 4, 20);
        usage.cached_tokens = read as u64 / 4;
        if self.rules != Rules::Automatic {
            usage.cache_write_tokens = marks.last().map_or(0, |end| (end - read) as u64 / 4);
        }
        usage
    }

    /// The usage of each call of a run that gets these `replies`.
    fn run<T>(&mut self, extractor: &Extractor<T>, task: Task, replies: &[&str]) -> Vec<Usage> {
        let mut bills = Vec::new();
        let model = |request: &Request| {
            let text = replies[bills.len()];
            let usage = self.bill(&self.api.body(request).unwrap());
            bills.push(usage);
            let response = json!({
                "choices": [{"message": {"content": text}, "finish_reason": "stop"}],
                "content": [{"type": "text", "text": text}], "stop_reason": "end_turn",
                "output": [{"type": "message", "content": [{"text": text}]}], "status": "completed",
                "candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}],
            });
            self.api.reply(request, 200, response.to_string()).unwrap().with_usage(usage)
        };
        assert!(extractor.run(task, model).is_ok());
        bills
    }
}

/// Adds the keys and texts of `value` to `prompt`, and the end of each marked block to `marks`.
fn render(value: &Value, prompt: &mut String, marks: &mut Vec<usize>) {
    match value {
        Value::String(text) => *prompt += text,
        Value::Array(items) => {
            for item in items {
                render(item, prompt, marks);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                if !MARKERS.contains(&key.as_str()) && key != "type" {
                    *prompt += if key == "text" { "" } else { key };
                    render(member, prompt, marks);
                }
            }
            marks.extend(
                MARKERS.iter().filter(|key| value.get(key).is_some()).map(|_| prompt.len()),
            );
        }
        _ => {}
    }
}

/// About 1,500 tokens.
fn long(word: &str) -> String {
    format!("{word} and so on. ").repeat(6000 / (word.len() + 12))
}

#[test]
fn a_second_task_reads_all_that_comes_before_it_and_writes_nothing() {
    let examples = Extractor::<Ticket>::new().example(long("Example"), &ticket());
    let history = [Message::user(long("Earlier")), Message::assistant("Noted.")];
    for (extractor, history) in [
        (examples.clone(), &[][..]),
        (examples.system("You sort tickets."), &[]),
        (Extractor::new(), &history),
    ] {
        for mut provider in Provider::all() {
            let task = |word| Task::new("Classify.").with_source(long(word));
            provider.run(&extractor, task("One").with_history(history.to_vec()), &[GOOD]);
            let bill =
                provider.run(&extractor, task("Two").with_history(history.to_vec()), &[GOOD])[0];
            assert!(bill.cached_tokens > 1400 && bill.cache_write_tokens == 0, "{bill:?}");
        }
    }
}

#[test]
fn a_retry_reads_the_task_where_that_is_cached_and_else_the_examples() {
    let plain = Extractor::<Ticket>::new().example(long("Example"), &ticket());
    for extractor in [plain.clone(), plain.system("You sort tickets.")] {
        for (caches_tasks, is_native) in
            [(false, true), (true, true), (false, false), (true, false)]
        {
            for mut provider in Provider::all() {
                provider.api = provider.api.cache_tasks(caches_tasks);
                if !is_native {
                    provider.api = provider.api.constraint(Constraint::PromptOnly);
                }
                let retry = provider.run(&extractor, long("Task").into(), &[BAD, GOOD])[1];
                let has_task = caches_tasks || provider.rules == Rules::Automatic;
                let least = if has_task { 2900 } else { 1400 };
                assert!(retry.cached_tokens > least, "{:?}: {retry:?}", provider.api);
                assert_eq!(retry.cache_write_tokens, 0);
            }
        }
    }
}

#[test]
fn nothing_is_written_that_nothing_would_read() {
    for mut provider in Provider::all() {
        let bills = provider.run(&Extractor::<Ticket>::new(), long("Task").into(), &[BAD, GOOD]);
        assert!(bills.iter().all(|bill| bill.cache_write_tokens == 0), "{bills:?}");

        let numbers = Extractor::<Vec<u8>>::new().system(long("Rule")).targeted_retries(true);
        let bills = provider.run(&numbers, "Ages?".into(), &["[4, 300]", r#"{"part_1": 30}"#]);
        assert_eq!(bills[1].cache_write_tokens, 0);
    }
}

#[test]
fn a_turn_reads_the_turn_before() {
    for mut provider in Provider::all() {
        let agent = tools().extractor();
        let mut history = vec![Message::user(long("Earlier"))];
        provider.run(&agent, Task::from_history(history.clone()), &["Hello."]);
        history.extend([Message::assistant("Hello."), Message::user("Go on.")]);
        let bill = provider.run(&agent, Task::from_history(history), &["Bye."])[0];
        assert!(bill.cached_tokens > 1400, "{:?}: {bill:?}", provider.api);
    }
}

fn first_body<T>(api: &Api, extractor: &Extractor<T>) -> Value {
    let mut body = None;
    let _ = extractor.run("THE TASK", |request| {
        body.get_or_insert_with(|| api.body(request).unwrap());
        GOOD
    });
    body.unwrap()
}

#[test]
fn the_last_tool_is_marked_if_no_system_prompt_follows_it() {
    let body = first_body(&Api::anthropic("m"), &tools().extractor());
    assert!(body["tools"].as_array().unwrap().last().unwrap()["cache_control"].is_object());
    assert_eq!(body.to_string().matches("cache_control").count(), 1);
}

#[test]
fn the_format_is_left_out_only_for_a_model_that_reads_the_native_schema() {
    let has_format = |api: &Api, extractor: &Extractor<Ticket>| {
        let body = first_body(api, extractor).to_string();
        for kept in ["THE TASK", "AN EXAMPLE", "customer's language", "200"] {
            assert!(body.contains(kept), "{body}");
        }
        body.contains("Answer format") || body.contains("type Ticket")
    };
    let plain = Extractor::<Ticket>::new().example("AN EXAMPLE", &ticket());
    for extractor in [plain.clone(), plain.system("You sort tickets.")] {
        for Provider { api, .. } in Provider::all() {
            assert!(!has_format(&api, &extractor));
            assert!(has_format(&api, &extractor.clone().wording(Wording::TypeScript)));
            assert!(has_format(&api.clone().constraint(Constraint::Json), &extractor));
            assert!(has_format(&api.url("http://localhost:8080"), &extractor));
        }
        assert!(has_format(&Api::ollama("m"), &extractor));
    }
}

#[test]
fn the_report_has_the_share_that_was_read_and_the_writes_that_were_not() {
    let report_of = |extractor: Extractor<Ticket>, caches_tasks| {
        let report = Report::new();
        let extractor = extractor.label("tickets").report_to(&report);
        let [mut provider, ..] = Provider::all();
        provider.api = provider.api.cache_tasks(caches_tasks);
        for word in ["One", "Two", "Six"] {
            provider.run(&extractor, long(word).into(), &[GOOD]);
        }
        (report.summary("tickets").unwrap().cached_share().unwrap(), report.to_string())
    };
    let (share, text) = report_of(Extractor::new().system(long("Rule")), false);
    assert!((0.3..0.4).contains(&share) && text.contains("provider's cache"), "{text}");
    assert!(!text.contains("never read"), "{text}");
    let (share, text) = report_of(Extractor::new(), true);
    assert!(share == 0.0 && text.contains("never read"), "{text}");
}

/// The bodies that were sent to a server that refuses the first with `refusal`.
async fn after_refusal<T>(
    refusal: &str,
    backend: Backend,
    extractor: Extractor<T>,
    task: Task,
) -> Vec<String> {
    let reply = json!({"choices": [{"message": {"content": GOOD}, "finish_reason": "stop"}]});
    let server =
        Server::start([json(400, json!({"error": {"message": refusal}})), json(200, reply)]);
    let backend = backend.url(&server.url).key("sk-test-key");
    assert!(extractor.run_async(task, |request| backend.call(request)).await.is_ok());
    server.received().into_iter().map(|sent| sent.body.to_string()).collect()
}

#[tokio::test]
async fn marks_that_are_refused_are_left_out() {
    let refusal = "Unknown parameter: 'prompt_cache_options'.";
    let tickets = Extractor::<Ticket>::new();
    let sent = after_refusal(refusal, Backend::openai("gpt-5.6"), tickets, "Task".into()).await;
    assert!(sent[0].contains("prompt_cache") && !sent[1].contains("prompt_cache"));
    assert!(sent[1].contains("json_schema"));
}

#[tokio::test]
async fn ids_that_mistral_refuses_are_made_nine_characters() {
    let refusal = "Tool call id was toolu_01 but must be a-z, A-Z, 0-9, with a length of 9.";
    let mut call = Message::assistant("");
    call.tool_calls.push(ToolCall::new("toolu_01", "get_order", r#"{"id":1}"#));
    let history = [Message::user("Where?"), call, Message::tool_result("toolu_01", "Shipped.")];
    let (backend, task) = (Backend::compatible("", "m"), Task::from_history(history));
    let sent = after_refusal(refusal, backend, tools().extractor(), task).await;
    let messages = &sent[1].parse::<Value>().unwrap()["messages"];
    let id = messages[1]["tool_calls"][0]["id"].as_str().unwrap();
    assert!(id.len() == 9 && messages[2]["tool_call_id"] == id, "{messages}");
}

#[tokio::test]
async fn thinking_is_not_sent_back_beside_other_tools() {
    let host = Host::start(Kind::Anthropic, [orders(&[r#"{"id":1}"#]), words("Done.")]);
    let (agent, backend) = (tools().extractor(), host.backend());
    let turn = agent.run_async("Where?", |request| backend.call(request)).await.unwrap().value;
    let result = Message::tool_result(&turn.calls[0].id, "Shipped.");
    let task = Task::from_history(turn.messages.into_iter().chain([result]));
    let api = Api::anthropic("m").url(&host.server.url);
    let has_thinking = |agent: Extractor<_>| {
        let mut body = String::new();
        let _ = agent.run(task.clone(), |request| {
            body = api.body(request).unwrap().to_string();
            "Done."
        });
        body.contains("signature")
    };
    assert!(has_thinking(agent.clone()) && !has_thinking(agent.only_tools(["get_order"])));
}
