//! How often one retry mends a list of six people in which one age is 999.

use llm_json_core::backend::Backend;
use llm_json_core::model::Constraint;
use llm_json_core::run::ErrorKind;
use llm_json_core::{Extractor, LlmOutput, Rung, Task};
use serde::{Deserialize, Serialize};
use std::error::Error;

const NAMES: [&str; 10] = ["Ana", "Ben", "Chen", "Dara", "Eli", "Femi", "Gus", "Hana", "Ivo", "Jo"];

#[derive(Clone, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Person {
    name: String,
    #[llm(max = 120)]
    age: u16,
}

/// The task, which starts from a faulty reply, and its right answer.
fn case(number: usize) -> Result<(Task, Vec<Person>), serde_json::Error> {
    let person = |place: usize| Person {
        name: NAMES[(number + place) % NAMES.len()].to_owned(),
        age: 20 + ((7 * number + 13 * place) % 60) as u16,
    };
    let people: Vec<Person> = (0..6).map(person).collect();
    let facts: String = people.iter().map(|one| format!(" {} is {}.", one.name, one.age)).collect();
    let mut faulty = people.clone();
    faulty[number % 6].age = 999;
    let task =
        Task::new(format!("List the people.{facts}")).with_reply(serde_json::to_string(&faulty)?);
    Ok((task, people))
}

pub async fn measure(native: &Backend, temperature: f64) -> Result<(), Box<dyn Error>> {
    let plain = native.clone().constraint(Constraint::PromptOnly);
    println!("| retry | usable | right | output tokens |\n| --- | --- | --- | --- |");
    for (name, backend, targeted) in [
        ("targeted, native", native, true),
        ("targeted, prompt only", &plain, true),
        ("whole, native", native, false),
        ("whole, prompt only", &plain, false),
    ] {
        let rung = Rung::default().temperature(temperature).max_tokens(128);
        let extractor =
            Extractor::<Vec<Person>>::new().model(rung).max_retries(1).targeted_retries(targeted);
        let (mut usable, mut right, mut tokens) = (0, 0, 0);
        for number in 0..NAMES.len() {
            let (task, people) = case(number)?;
            let attempts = match extractor.run_async(task, |request| backend.call(request)).await {
                Ok(done) => {
                    (usable, right) = (usable + 1, right + usize::from(done.value == people));
                    done.attempts
                }
                Err(error) if error.kind() == ErrorKind::Exhausted => error.attempts().to_vec(),
                Err(error) => return Err(error.into()),
            };
            tokens += attempts[1].usage.output_tokens;
            eprintln!("{name} {number}: {:?}", attempts[1].reply.text);
        }
        let all = NAMES.len();
        println!("| {name} | {usable}/{all} | {right}/{all} | {} |", tokens / all as u64);
    }
    Ok(())
}
