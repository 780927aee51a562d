//! What users have stored depends on these values, so none of them may change. Those of requests
//! change with the wording alone, and the changelog must then say that cached replies miss.

use crate::support::Ticket;
use llm_json_core::model::{Attachment, Message};
use llm_json_core::source::Source;
use llm_json_core::tools::Toolbox;
use llm_json_core::{Extractor, LlmOutput, Request, Rung, Status, Task};
use serde::Deserialize;
use tempfile::TempDir;

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Bill {
    seller: String,
    #[llm(sourced, min = 0)]
    total: f64,
    note: Option<String>,
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
enum Action {
    /// Looks up an order.
    GetOrder {
        #[llm(min = 1)]
        id: u32,
    },
}

fn bill_task(id: &str, text: &str) -> Task {
    Task::new("Read this bill.").with_id(id).with_source(text)
}

#[test]
fn the_fingerprints_of_tasks_are_those_in_released_logs() {
    let plain = Task::new("Classify: it crashes.");
    let rich = Task::new("Read this bill.")
        .with_history([Message::user("Our year ends in June."), Message::assistant("Noted.")])
        .with_attachment(Attachment::bytes("application/pdf", b"%PDF-1.7"))
        .with_source(Source::new("Acme\nTotal 12.50").named("bill.txt").out_of_prompt());
    let tuned = Extractor::<Vec<String>>::new()
        .system("You book costs.")
        .example("Rent is due.", &vec!["Rent".to_owned()])
        .choices("[]", ["Rent", "Travel"])
        .model(Rung::new("small").temperature(0.5))
        .second_opinions(["large"]);
    let long = bill_task("1", &"Acme\nTotal 12.50\n".repeat(20));
    let fingerprints = [
        Extractor::<Ticket>::new().fingerprint(&plain),
        Extractor::<Bill>::new().fingerprint(&rich),
        tuned.fingerprint(&plain),
        Extractor::<Bill>::new().piece_size(100).fingerprint(&long),
        Toolbox::<Action>::new().unwrap().extractor().fingerprint(&plain),
    ];
    assert_eq!(
        fingerprints.map(|fingerprint| fingerprint.to_string()),
        [
            "86d1f72d5c0207ef103b222eb4f2831fca32f48d0550e3744c66c8ebf12c959a",
            "bb861c87ff688b7ad3a529190cb13f39a532d5b44abbe8c902bd88e7616b46da",
            "f2bdaa385a771a3785dfb9ba02cd595aae9b3f8576652f2431763ceacde8f4be",
            "4483a40d2a2a2dae0ce82a7faa061fbdeb08fd55c7a15e124295dddd60627ac1",
            "cd2da0dba6d206a6a78a1b551c3f3b8c9090618870d15dfd75e8d73e8d2f38df",
        ]
    );
}

#[test]
fn the_fingerprint_of_a_first_request_is_that_in_released_caches() {
    let mut seen = String::new();
    let model = |request: &Request| {
        seen = request.fingerprint().to_string();
        crate::support::GOOD
    };
    Extractor::<Ticket>::new().model("small").run("Classify: it crashes.", model).unwrap();
    assert_eq!(seen, "82d020a6c1be36faee4cf06ff0bcacc679260ffef5cc8c4e919fc8bf340ed125");
}

#[test]
fn the_fingerprint_of_a_request_with_tools_is_the_same_with_any_features() {
    let mut seen = String::new();
    let model = |request: &Request| {
        seen = request.fingerprint().to_string();
        "Hello."
    };
    Toolbox::<Action>::new().unwrap().extractor().run("Say hello.", model).unwrap();
    assert_eq!(seen, "6f56cf4cfd1dd7e02e500e38c0f14be0cd19acf6285f7f71a86c4ca538b1af7a");
}

#[test]
fn a_job_of_version_3_resumes_with_no_call() {
    let folder = TempDir::new().unwrap();
    let log = folder.path().join("log.jsonl");
    let tasks = [
        bill_task("clean", "Acme\nTotal 12.50"),
        bill_task("retried", "Bolt\nTotal 7.00"),
        bill_task("failed", "Dear Ann"),
    ];
    let job = Extractor::<Bill>::new().model("small").job().concurrency(1);
    std::fs::write(&log, include_str!("../fixtures/job-v3.jsonl")).unwrap();

    let mut results = Vec::new();
    let model = |_: &Request| -> &str { panic!("a call was made") };
    job.resume_from(&log).run(tasks, model, |finished| results.push(finished.result)).unwrap();

    let [Ok(clean), Ok(retried), Err(failed)] = &results[..] else { panic!("{results:?}") };
    assert_eq!((clean.value.total, clean.status), (12.5, Status::Clean));
    assert_eq!(clean.evidence("total").unwrap().spans()[0].line, 2);
    assert_eq!((retried.value.total, retried.status), (7.0, Status::Retried));
    assert_eq!((failed.kind().as_str(), failed.attempts().len()), ("exhausted", 3));
}
