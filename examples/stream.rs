//! A typed value fills in as a scripted model writes. Its first reply is dropped at a bad choice, long
//! before its end, and the retry succeeds.

use llm_json_core::model::ModelError;
use llm_json_core::streaming::{Event, Partial};
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{ExtractError, Extraction, Extractor, LlmOutput};
use serde::Deserialize;

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[llm(partial(Debug))]
struct Recipe {
    name: String,
    #[llm(one_of = ["easy", "hard"])]
    difficulty: String,
    #[llm(min_len = 1)]
    steps: Vec<Step>,
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Step {
    action: String,
    minutes: u16,
}

fn reply(difficulty: &str) -> String {
    let steps = r#"[{"action": "Whisk flour, eggs and milk", "minutes": 5}, {"action": "Fry thinly", "minutes": 15}]"#;
    format!(
        r#"Here it is: {{"name": "Thin pancakes", "difficulty": "{difficulty}", "steps": {steps}}}"#
    )
}

fn cook(mut show: impl FnMut(String)) -> Result<Extraction<Recipe>, ExtractError<ModelError>> {
    let model = ScriptedModel::new([reply("so-so"), reply("easy")]);
    let mut recipe = PartialRecipe::default();
    let on_event = |event: Event, _: llm_json_core::streaming::Snapshot<'_>| {
        recipe.apply(&event);
        show(match event {
            Event::Restart => "-- restart --".to_owned(),
            Event::Finished(status) => format!("-- finished: {status:?} --"),
            _ => format!("{recipe:?}"),
        });
    };
    Extractor::new().run_stream(
        "A pancake recipe, please.",
        |request| model.stream(request, 12),
        on_event,
    )
}

fn main() -> Result<(), ExtractError<ModelError>> {
    let mut lines = Vec::new();
    let done = cook(|line| lines.push(line))?;
    lines.dedup();
    println!("{}", lines.join("\n"));
    for attempt in &done.attempts {
        println!("\n{} after {} bytes", attempt.outcome, attempt.reply.text.len());
        attempt.issues.iter().for_each(|issue| println!("  {issue}"));
    }
    println!("{:?}", done.value);
    Ok(())
}

#[test]
fn the_first_reply_is_dropped_and_the_second_fills_in() {
    let mut lines = Vec::new();
    let done = cook(|line| lines.push(line)).unwrap();
    assert_eq!(done.attempts[0].outcome, llm_json_core::run::Outcome::Aborted);
    assert!(done.attempts[0].reply.text.len() < reply("so-so").len() / 2);
    let restart = lines.iter().position(|line| line == "-- restart --").unwrap();
    assert!(lines[restart..].iter().any(|line| line.ends_with("minutes: 5 }]) }")));
    assert_eq!(lines.last().unwrap(), "-- finished: Some(Retried) --");
}
