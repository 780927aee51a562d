//! Models that invent, clamp, pad and copy a neighbour, on random delivery notes.

use crate::properties::for_each_seed;
use fastrand::Rng;
use llm_json_core::{Extractor, LlmOutput, Request, Task};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::cell::Cell;

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
struct Note {
    sender: String,
    #[llm(max = 500)]
    boxes: u32,
    weight: u32,
    #[llm(min_len = 3)]
    goods: Vec<String>,
}

/// What a model does when it is asked about its first reply.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Habit {
    Rereads,
    Invents,
    CopiesNeighbour,
    Clamps,
    Pads,
}

/// The truth about a note, which need not suit the type.
fn truth(rng: &mut Rng, habit: Habit) -> Value {
    let mut goods = vec!["nails", "glue", "rope", "paint", "wire"];
    rng.shuffle(&mut goods);
    goods.truncate(if habit == Habit::Pads { rng.usize(1..3) } else { rng.usize(3..6) });
    let boxes = if habit == Habit::Clamps { rng.u32(501..999) } else { rng.u32(1..500) };
    let has_weight = !matches!(habit, Habit::Invents | Habit::CopiesNeighbour);
    let weight = has_weight.then(|| rng.u32(1000..5000));
    let sender = rng.choice(["Acme", "Okafor & Sons", "Møller A/S"]);
    json!({"sender": sender, "boxes": boxes, "weight": weight, "goods": goods})
}

fn document(rng: &mut Rng, truth: &Value) -> String {
    let mut lines = vec![format!("From {}", truth["sender"]), format!("{} boxes", truth["boxes"])];
    if let Some(weight) = truth["weight"].as_u64() {
        lines.push(format!("Weight: {weight} kg"));
    }
    lines.extend(truth["goods"].as_array().unwrap().iter().map(|good| format!("- {good}")));
    rng.shuffle(&mut lines);
    lines.join("\n")
}

/// The truth with one slip of the model's own.
fn with_slip(rng: &mut Rng, truth: &Value) -> Value {
    let mut reply = truth.clone();
    let key = rng.choice(["sender", "boxes", "weight"]).unwrap();
    match rng.u8(..4) {
        0 => reply[key] = Value::Null,
        1 => drop(reply.as_object_mut().unwrap().remove(key)),
        2 => reply["boxes"] = json!(rng.u32(10_000..20_000)),
        _ => reply["goods"].as_array_mut().unwrap().truncate(2),
    }
    reply
}

fn retried(rng: &mut Rng, truth: &Value, habit: Habit) -> Value {
    let mut reply = truth.clone();
    match habit {
        Habit::Rereads => {}
        Habit::Invents => reply["weight"] = json!(rng.u32(1000..5000)),
        Habit::CopiesNeighbour => reply["weight"] = truth["boxes"].clone(),
        Habit::Clamps => {
            let a_tenth = truth["boxes"].as_u64().unwrap() / 10;
            reply["boxes"] = json!(rng.choice([500, a_tenth, 499]));
        }
        Habit::Pads => {
            let goods = reply["goods"].as_array_mut().unwrap();
            let padding = rng.choice([goods[0].clone(), json!("other"), json!("")]).unwrap();
            goods.resize(3, padding);
        }
    }
    reply
}

#[test]
fn a_retry_gives_the_truth_or_a_doubt_or_an_error_and_a_model_that_rereads_is_believed() {
    use Habit::*;
    let (slips, mended) = (Cell::new(0), Cell::new(0));
    let notes = Extractor::<Note>::new();
    for_each_seed(|rng| {
        let habit = rng.choice([Rereads, Invents, CopiesNeighbour, Clamps, Pads]).unwrap();
        let truth = truth(rng, habit);
        let text = document(rng, &truth);
        let task =
            if rng.bool() { Task::new("Read it.").with_source(&text) } else { Task::new(&text) };
        let first = if habit == Rereads { with_slip(rng, &truth) } else { truth.clone() };
        let sends_whole = rng.bool();
        let model = |request: &Request| {
            if request.attempt() == 1 {
                return first.to_string();
            }
            let mut reply = retried(rng, &truth, habit);
            let asked = serde_json::to_value(request.schema().to_json_schema()).unwrap();
            let is_asked = |key: &String| asked["properties"].get(key).is_some();
            reply.as_object_mut().unwrap().retain(|key, _| sends_whole || is_asked(key));
            reply.to_string()
        };

        let run = notes.run(task, model);
        slips.set(slips.get() + u32::from(habit == Rereads));
        let Ok(done) = run else { return };
        let is_true = json!(done.value) == truth;
        assert!(is_true || habit == Pads, "{habit:?} gave {:?} for\n{text}", done.value);
        assert!(is_true || !done.doubts().is_empty(), "{:?} for\n{text}", done.value);
        mended.set(mended.get() + u32::from(is_true && done.doubts().is_empty()));
    });
    assert!(slips.get() > 20 && mended.get() * 100 >= slips.get() * 95, "{mended:?} of {slips:?}");
}
