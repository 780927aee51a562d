//! Random patches against RFC 6902's own way: one operation after another, last place first.

use super::*;
use fastrand::Rng;

fn row(rng: &mut Rng) -> Value {
    json!({"n": rng.u32(..1000), "cells": Vec::from_iter((0..rng.usize(..4)).map(|_| rng.u32(..1000)))})
}

/// Its verb, its place in a list of rows, and its value. An index may be past the end.
#[derive(Clone, PartialEq)]
struct Step(&'static str, Vec<usize>, Value);

fn step(rng: &mut Rng, rows: usize) -> Step {
    let verb = ["add", "remove", "replace"][rng.usize(..3)];
    if verb != "replace" && rng.bool() {
        Step(verb, vec![rng.usize(..=rows)], row(rng))
    } else {
        Step(verb, vec![rng.usize(..rows), rng.usize(..2)], json!(rng.u32(1000..)))
    }
}

fn written(Step(verb, place, value): &Step) -> Value {
    let path = place.iter().map(usize::to_string).collect::<Vec<_>>().join("/cells/");
    if *verb == "remove" {
        remove(&format!("/{path}"))
    } else {
        json!({"op": verb, "path": format!("/{path}"), "value": value})
    }
}

fn oracle(stored: &Value, steps: &[Step]) -> Option<Value> {
    let is_shown = |Step(verb, place, _): &Step| {
        let list = if let [row, _] = place[..] { &stored[row]["cells"] } else { stored };
        place[place.len() - 1] < list.as_array().unwrap().len() + usize::from(*verb == "add")
    };
    for (index, one) in steps.iter().enumerate() {
        let is_rival = |(own, other): (usize, &Step)| {
            own != index
                && one.0 != "add"
                && other.1.starts_with(&one.1)
                && (other.0 != "add" || other.1 != one.1)
        };
        if !is_shown(one) || steps.iter().enumerate().any(is_rival) {
            return None;
        }
    }
    let mut ordered = steps.to_vec();
    ordered.sort_by_key(|step| (step.1.clone(), step.0 != "add"));
    let mut value = stored.clone();
    for Step(verb, place, new) in ordered.into_iter().rev() {
        let list = if let [row, _] = place[..] { &mut value[row]["cells"] } else { &mut value };
        let (list, index) = (list.as_array_mut().unwrap(), place[place.len() - 1]);
        match verb {
            "add" => list.insert(index, new),
            "remove" => drop(list.remove(index)),
            _ => list[index] = new,
        }
    }
    Some(value)
}

#[test]
fn a_patch_gives_what_the_oracle_does_or_nothing() {
    let fields =
        json!({"n": {"type": "integer"}, "cells": {"type": "array", "items": {"type": "integer"}}});
    let extractor =
        at_run_time(json!({"type": "array", "items": {"type": "object", "properties": fields}}));
    let mut rng = Rng::with_seed(36);
    let (mut accepted, mut refused) = (0, 0);
    for _ in 0..1000 {
        let rows = rng.usize(1..8);
        let stored = Value::from_iter((0..rows).map(|_| row(&mut rng)));
        let steps = Vec::from_iter((0..rng.usize(1..5)).map(|_| step(&mut rng, rows)));
        let patch = Vec::from_iter(steps.iter().map(written));
        let task = || Task::new("Go.").with_current(&stored);
        let expected = oracle(&stored, &steps);
        let result = run(&extractor, task(), &[json!(patch)]);
        assert_eq!(result.ok().map(|done| done.value), expected, "{stored} {}", json!(patch));
        let Some(expected) = expected else {
            refused += 1;
            continue;
        };
        accepted += 1;

        // With one value spoilt and then sent again, alone or with the rest, the result is the same.
        let Some(spoilt) = steps.iter().rposition(|step| step.0 != "remove") else { continue };
        let mut first = patch.clone();
        first[spoilt]["value"] = json!("many");
        let second = if rng.bool() { json!([patch[spoilt]]) } else { json!(patch) };
        let done = run(&extractor, task(), &[json!(first), second]).unwrap();
        assert_eq!((done.value, done.attempts.len()), (expected, 2), "{stored} {}", json!(first));
    }
    assert!(accepted >= 300 && refused >= 300, "{accepted} accepted, {refused} refused");
}
