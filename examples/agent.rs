//! A support agent with a scripted model. It streams each turn, and keeps nothing between turns but
//! its history in a file, so each starts as a new process would. A sloppy call is repaired locally,
//! a refund of more than was paid goes back as that call's result, and the last turn is a typed answer.

use llm_json_core::history::History;
use llm_json_core::model::{Message, ToolCall};
use llm_json_core::streaming::Event;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::tools::Toolbox;
use llm_json_core::{Issue, LlmOutput, Reply, Task};
use serde::Deserialize;
use std::error::Error;
use std::fs;
use std::path::Path;

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Action {
    /// Looks up an order.
    GetOrder {
        #[llm(min = 1)]
        id: u32,
    },
    /// Pays a customer back.
    Refund {
        order: u32,
        #[llm(exclusive_min = 0)]
        euros: f64,
    },
}

/// How the conversation ended.
#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Resolution {
    /// What to tell the customer.
    reply: String,
    refunded: bool,
}

fn perform(action: &Action) -> Result<String, String> {
    match action {
        Action::GetOrder { id: 12 } => Ok("Lost in transit. Paid: 19.90 euros.".to_owned()),
        Action::GetOrder { id } => Err(format!("There is no order {id}.")),
        Action::Refund { order, euros } => Ok(format!("Refunded {euros} for order {order}.")),
    }
}

fn overpays(action: &Action) -> Option<Issue> {
    matches!(action, Action::Refund { euros, .. } if *euros > 19.90)
        .then(|| Issue::new("euros", "the customer paid 19.90"))
}

/// Takes one turn, from the history in `file` and back to it.
fn take_turn(file: &Path, model: &ScriptedModel) -> Result<Option<Resolution>, Box<dyn Error>> {
    let agent = Toolbox::<Action>::new()?.answering::<Resolution>();
    let agent =
        agent.system("You help a shop's customers.").check_call(|call, _| Ok(overpays(call)));
    let mut history: History = serde_json::from_slice(&fs::read(file)?)?;

    let task = Task::from_history(history.clone());
    let turn =
        agent.run_stream(task, |request| model.stream(request, 8), |event, _| show(event))?.value;
    history.extend(turn.messages);
    history.extend(turn.calls.iter().map(|call| call.result(perform(&call.value))));

    history.save(file)?;
    Ok(turn.answer)
}

fn show(event: Event) {
    match event {
        Event::Text { delta, .. } => print!("{delta}"),
        Event::Call { name, .. } => print!("\n  {name}"),
        Event::Field(part) if part.path().starts_with("calls") => print!(" {part}"),
        Event::Restart => print!(" (taken back)"),
        Event::Finished(_) => println!(),
        _ => {}
    }
}

fn serve(question: &str, file: &Path, model: &ScriptedModel) -> Result<Resolution, Box<dyn Error>> {
    History::from(vec![Message::user(question)]).save(file)?;
    let answer = (0..10).find_map(|_| take_turn(file, model).transpose());
    answer.ok_or("the agent did not finish in ten turns")?
}

fn scripted_model() -> ScriptedModel {
    let refund =
        |id, arguments| Reply::default().with_tool_call(ToolCall::new(id, "refund", arguments));
    ScriptedModel::new([
        Reply::new("Let me look those up.")
            .with_tool_call(ToolCall::new("a", "get_order", "{id: '12',}"))
            .with_tool_call(ToolCall::new("b", "get_order", r#"{"id": 15}"#)),
        refund("c", r#"{"order": 12, "euros": 1990}"#),
        refund("d", r#"{"order": 12, "euros": 19.90}"#),
        Reply::new(
            r#"{"reply": "Order 12 was lost, so I have refunded it. I found no order 15.", "refunded": true}"#,
        ),
    ])
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("history.json");
    println!("{:?}", serve("Where are my orders 12 and 15?", &file, &scripted_model())?);
    Ok(())
}

#[test]
fn only_checked_calls_are_run_and_kept_in_the_history() {
    let (model, file) = (scripted_model(), tempfile::NamedTempFile::new().unwrap());
    assert!(serve("Where are my orders?", file.path(), &model).unwrap().refunded);
    let history: History = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let results =
        history.iter().filter_map(|one| Some((one.tool_call_id.as_deref()?, one.is_error)));
    assert_eq!(Vec::from_iter(results), [("a", false), ("b", true), ("d", false)]);
    assert!(history.iter().any(|message| message.content == "Refunded 19.9 for order 12."));
    model.assert_prompt_contains(3, "Error of call c");
}
