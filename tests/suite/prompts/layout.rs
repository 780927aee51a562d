//! What requests share, and how little a retry can send.

use crate::support::{BAD, GOOD, Ticket, ticket};
use llm_json_core::model::{Attachment, Constraint, Message};
use llm_json_core::prompts::Dialect;
use llm_json_core::source::Source;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extractor, LlmOutput, Reply, Request, Task};
use serde::Deserialize;
use serde_json::{Value, json};

fn requests<T>(
    extractor: &Extractor<T>,
    task: Task,
    replies: impl IntoIterator<Item = impl Into<Reply>>,
) -> Vec<Request> {
    let model = ScriptedModel::new(replies.into_iter().map(Into::into));
    let _ = extractor.run(task, |request| model.reply(request));
    model.requests()
}

/// As a provider would see them, with each message's files before its text.
fn rendered(request: &Request) -> String {
    let said = |message: &Message| {
        format!("<{}>{:?}{}", message.role, message.attachments.len(), message.content)
    };
    request.messages().iter().map(said).collect()
}

fn common<'a>(one: &'a str, other: &str) -> &'a str {
    &one[..one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count()]
}

#[test]
fn tasks_share_the_schema_and_examples_and_a_retry_shares_the_task_too() {
    let tasks: [fn(&str) -> Task; 4] = [
        |text| Task::new(text),
        |text| Task::new("Classify.").with_source(text),
        |text| Task::new(text).with_history([Message::user("Hello."), Message::assistant("Hi.")]),
        |text| Task::new(text).with_attachment(Attachment::bytes("image/png", b"PNG")),
    ];
    let plain = Extractor::<Ticket>::new().example("AN EXAMPLE", &ticket());
    for extractor in [plain.clone(), plain.system("You sort tickets.")] {
        for task in tasks {
            for faulty in [BAD, "No idea.", r#"{"category": "bug"}"#] {
                let one = requests(&extractor, task("ONE TASK"), [faulty, GOOD]);
                let other = requests(&extractor, task("THE OTHER"), [GOOD]);
                for view in [rendered, Request::prompt] {
                    let [first, retry, other] = [&one[0], &one[1], &other[0]].map(view);
                    let shared = common(&first, &other);
                    assert!(shared.contains(&Ticket::schema_text()), "{first}");
                    assert!(shared.contains("AN EXAMPLE"), "{first}");
                    assert!(common(&first, &retry).contains("ONE TASK"), "{first}\n\n{retry}");
                }
            }
        }
    }
}

#[test]
fn pieces_and_opinions_share_the_schema() {
    let extractor = Extractor::<Vec<String>>::new().example("AN EXAMPLE", &vec![]);
    let task = Task::new("List the names.").with_source("Ann and Bo\n".repeat(30));
    let pieces = requests(&extractor.clone().piece_size(100), task.clone(), ["[]"; 20]);
    let (first, last) = (pieces[0].prompt(), pieces[pieces.len() - 1].prompt());
    assert!(pieces.len() > 1 && common(&first, &last).contains("AN EXAMPLE"));
    let opinions = requests(&extractor.second_opinions(["large"]), "Name one.".into(), ["[]"; 2]);
    assert_eq!(opinions[0].messages(), opinions[1].messages());
}

#[test]
fn an_example_loses_its_spaces_but_not_those_of_its_strings() {
    let answer = vec!["a, \"b\" \\".to_owned(), " c".to_owned()];
    let extractor = Extractor::<Vec<String>>::new().example("x", &answer);
    let prompt = requests(&extractor, "y".into(), ["[]"])[0].prompt();
    assert!(prompt.contains(r#"["a, \"b\" \\"," c"]"#), "{prompt}");
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Line {
    sku: String,
    #[llm(max = 999)]
    quantity: u32,
}

const TERMS: &str = "Goods remain the property of the seller until they are paid for.\n";

fn order(row: fn(usize) -> String, note: &str) -> String {
    let rows: String = (0..12).map(row).collect();
    format!("Acme\n\nSKU | Boxes\n{rows}\n{}{note}", TERMS.repeat(60))
}

fn table_row(index: usize) -> String {
    format!("AB-{index}x | {}\n", 20 + index)
}

/// The lines of the order, with `quantity` in the eighth.
fn lines(quantity: Value) -> String {
    let line = |index| json!({"sku": format!("AB-{index}x"), "quantity": 20 + index});
    let mut lines: Value = (0..12).map(line).collect();
    lines[7]["quantity"] = quantity;
    lines.to_string()
}

fn retries(source: impl Into<Source>, replies: &[&str]) -> Vec<String> {
    let task = Task::new("List the lines.").with_source(source);
    let sent = requests(&Extractor::<Vec<Line>>::new(), task, replies.iter().copied());
    sent[1..].iter().map(Request::prompt).collect()
}

#[test]
fn a_field_of_an_item_is_read_again_from_its_rows_and_their_header() {
    let block = |index| format!("Item: AB-{index}x\nBoxes: {}\n\n", 20 + index);
    for (row, own) in [(table_row as fn(_) -> _, "AB-7x | 27"), (block, "AB-7x\nBoxes: 27")] {
        let replies = [lines(json!(4000)), r#"{"quantity":27}"#.to_owned()];
        let task = Task::new("List the lines.").with_source(order(row, ""));
        let extractor = Extractor::<Vec<Line>>::new();
        let done = extractor.run(task, |request| replies[request.attempt() - 1].clone()).unwrap();
        assert!(done.value[7].quantity == 27 && done.doubts().is_empty());
        let retry = &done.attempts[1].prompt;
        assert!(retry.contains(own) && retry.contains("SKU | Boxes"), "{retry}");
        assert!(!retry.contains(TERMS) && !retry.contains("AB-2x"), "{retry}");
        assert!(!retry.contains("4000"), "{retry}");
    }
}

#[test]
fn all_the_source_is_sent_where_the_rows_may_not_be_enough() {
    let too_many = lines(json!(4000));
    let elsewhere = |index| format!("AB-{index}x | see below\n");
    let boxes: String = (0..12).map(|index| format!("{} ", 20 + index)).collect();
    for (source, first) in [
        (order(table_row, ""), lines(Value::Null)),
        (order(table_row, "Make that 72 of AB-7x."), too_many.clone()),
        (order(elsewhere, &boxes), too_many.clone()),
    ] {
        let retry = &retries(source.as_str(), &[&first, r#"{"quantity":27}"#])[0];
        assert!(retry.contains(&source), "{retry}");
    }
    let source = order(table_row, "");
    let sent = retries(source.as_str(), &[&too_many, r#"{"quantity":5000}"#, "{}"]);
    assert!(!sent[0].contains(TERMS) && sent[1].contains(&source), "{sent:?}");
}

#[test]
fn a_native_schema_is_kept_where_the_cache_saves_more_than_the_whole_answer_costs() {
    let retry = |dialect, text: String, first: &str| {
        let first = Reply::new(first).with_constraint(Constraint::Schema(dialect));
        let sent = requests(&Extractor::<Ticket>::new(), text.into(), [first, GOOD.into()]);
        let is_kept = sent[0].schema().to_json_schema() == sent[1].schema().to_json_schema();
        (is_kept, sent[1].prompt())
    };
    let (is_kept, prompt) = retry(Dialect::OpenAi, TERMS.repeat(100), &BAD.replace('9', "987"));
    assert!(is_kept && !prompt.contains("987") && prompt.contains("- priority: expected"));
    assert!(!retry(Dialect::OpenAi, TERMS.to_owned(), BAD).0);
    // Nothing was marked, so there is no cache to lose.
    assert!(!retry(Dialect::Anthropic, TERMS.repeat(100), BAD).0);
    // The first schema would not let a missing value be null.
    let gap = r#"{"category": "bug", "summary": "It crashes."}"#;
    let (is_kept, prompt) = retry(Dialect::OpenAi, TERMS.repeat(100), gap);
    assert!(!is_kept && prompt.contains("nowhere in the task is null"));
}
