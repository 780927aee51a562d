//! A support agent over three turns, with a scripted model. One of its two parallel calls is
//! repaired locally, and a refund above the limit goes back to it as that call's result.

use llm_json_core::testing::ScriptedModel;
use llm_json_core::tools::Toolbox;
use llm_json_core::{LlmOutput, Message, Reply, Task, ToolCall};
use serde::Deserialize;
use std::error::Error;

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Action {
    /// Looks up an order.
    GetOrder {
        #[llm(min = 1)]
        id: u32,
    },
    /// Pays a customer back.
    Refund(Refund),
    /// Hands the conversation to a person.
    Escalate,
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Refund {
    order: u32,
    #[llm(exclusive_min = 0, max = 100)]
    euros: f64,
}

fn perform(action: &Action) -> String {
    match action {
        Action::GetOrder { id: 12 } => "Lost in transit. Paid: 19.90 euros.".to_owned(),
        Action::GetOrder { .. } => "Arrives tomorrow.".to_owned(),
        Action::Refund(Refund { order, euros }) => format!("Refunded {euros} for order {order}."),
        Action::Escalate => "A person will take over.".to_owned(),
    }
}

/// Talks until the model answers in words, and gives the whole conversation.
fn serve(question: &str, model: &ScriptedModel) -> Result<Vec<Message>, Box<dyn Error>> {
    let agent = Toolbox::<Action>::new()?.extractor().system("You help a shop's customers.");
    let mut history = vec![Message::user(question)];
    for number in 1..=10 {
        let done =
            agent.run(Task::from_history(history.clone()), |request| model.reply(request))?;
        println!("turn {number}: {}", done.status);
        for attempt in &done.attempts {
            attempt.repairs.iter().for_each(|repair| println!("  repaired: {repair}"));
            attempt.issues.iter().for_each(|issue| println!("  sent back: {issue}"));
        }
        let turn = done.value;
        history.extend(turn.messages);
        if turn.calls.is_empty() {
            println!("  says: {}", turn.text);
            return Ok(history);
        }
        for call in turn.calls {
            let result = perform(&call.value);
            println!("  {:?} -> {result}", call.value);
            history.push(Message::tool_result(call.id, result));
        }
    }
    Err("the agent did not finish in ten turns".into())
}

fn scripted_model() -> ScriptedModel {
    let calling =
        |id, name, arguments| Reply::default().with_tool_call(ToolCall::new(id, name, arguments));
    ScriptedModel::new([
        calling("a", "get_order", "{id: '12',}").with_tool_call(ToolCall::new(
            "b",
            "get_order",
            r#"{"id": 15}"#,
        )),
        calling("c", "refund", r#"{"order": 12, "euros": 1990}"#),
        calling("d", "refund", r#"{"order": 12, "euros": 19.90}"#),
        Reply::new("Order 12 was lost, so I have refunded it. Order 15 arrives tomorrow."),
    ])
}

fn main() -> Result<(), Box<dyn Error>> {
    serve("Where are my orders 12 and 15?", &scripted_model()).map(drop)
}

#[test]
fn only_checked_calls_are_run_and_kept_in_the_history() {
    let model = scripted_model();
    let history = serve("Where are my orders?", &model).unwrap();
    let results: Vec<&str> = history.iter().filter_map(|one| one.tool_call_id.as_deref()).collect();
    assert_eq!(results, ["a", "b", "d"]);
    assert!(history.iter().any(|message| message.content == "Refunded 19.9 for order 12."));
    model.assert_prompt_contains(3, "Error of call c");
}
