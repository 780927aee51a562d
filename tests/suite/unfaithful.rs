//! A retry may change only what was at fault, whatever the model does.

mod cuts;
mod joins;
mod parts;
mod script;
mod wholes;

use crate::properties::for_each_seed;
use fastrand::Rng;
use llm_json_core::doubt::Reason;
use llm_json_core::model::Finish;
use llm_json_core::read::Code;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{
    ExtractError, Extraction, Extractor, Issue, LlmOutput, Reply, Request, Status,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Stock {
    owner: String,
    shelves: BTreeMap<String, u16>,
    lines: Vec<Line>,
    codes: BTreeSet<u16>,
    grid: Vec<Vec<u16>>,
    contact: Contact,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Line {
    sku: String,
    qty: u16,
    note: Option<String>,
    bins: Vec<u16>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Contact {
    email: Option<String>,
    floor: Option<u16>,
    room: Option<u16>,
}

/// A stock in which no two scalars are equal, so that each can be told wherever it ends up.
fn stock(rng: &mut Rng) -> Value {
    let mut numbers = 1..;
    let mut some = |rng: &mut Rng, most: usize| {
        numbers.by_ref().take(rng.usize(1..=most)).collect::<Vec<u16>>()
    };
    let shelves: Map<_, _> =
        some(rng, 30).into_iter().map(|n| (format!("shelf_{n}"), json!(n))).collect();
    let line = |n: u16, bins| json!({"sku": format!("SKU-{n}"), "qty": n, "note": n.is_multiple_of(2).then(|| format!("note {n}")), "bins": bins});
    let lines: Vec<Value> = some(rng, 12).into_iter().map(|n| line(n, some(rng, 2))).collect();
    let grid: Vec<_> = (0..rng.usize(1..4)).map(|_| some(rng, 4)).collect();
    let contact =
        json!({"email": "ann@example.com", "floor": some(rng, 1)[0], "room": some(rng, 1)[0]});
    json!({"owner": "Ann", "shelves": shelves, "lines": lines, "codes": some(rng, 8), "grid": grid, "contact": contact})
}

/// Each scalar but null, by its JSON pointer.
fn leaves(value: &Value, pointer: &str) -> Vec<(String, Value)> {
    let within = |(key, child): (String, &Value)| leaves(child, &format!("{pointer}/{key}"));
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(index, item)| (index.to_string(), item))
            .flat_map(within)
            .collect(),
        Value::Object(members) => {
            members.iter().map(|(key, member)| (key.clone(), member)).flat_map(within).collect()
        }
        _ => vec![(pointer.to_owned(), value.clone())],
    }
}

/// The key and the pointer of each part that `request` asks for.
fn asked_parts(request: &Request) -> Vec<(String, String)> {
    let prompt = request.prompt();
    let headings: Vec<&str> = match prompt.split_once("Give only this:\n") {
        Some((_, fields)) => fields.lines().map_while(|line| line.strip_prefix("- ")).collect(),
        None if prompt.contains("Correct only") => {
            prompt.lines().filter(|line| line.starts_with("part_")).collect()
        }
        None if request.attempt() > 1 && !prompt.contains("was rejected") => prompt
            .lines()
            .filter_map(|line| line.strip_prefix("- "))
            .filter(|line| line.contains(": expected"))
            .collect(),
        None => Vec::new(),
    };
    let mut parts = Vec::new();
    for heading in headings {
        let words: Vec<&str> = heading.split([' ', ':']).collect();
        let path = if words.get(1) == Some(&"is") { words[2] } else { words[0] };
        let steps = path.split(['.', '[', ']']).filter(|step| !step.is_empty());
        parts.push((words[0].to_owned(), steps.map(|step| format!("/{step}")).collect()));
    }
    parts
}

pub fn faithful(truth: &Value, request: &Request) -> Value {
    let parts = asked_parts(request);
    if parts.is_empty() {
        return truth.clone();
    }
    parts.into_iter().map(|(key, part)| (key, truth.pointer(&part).unwrap().clone())).collect()
}

fn holder_of(pointer: &str) -> &str {
    pointer.rsplit_once('/').unwrap().0
}

/// Takes out of `value` one thing that is in it, or gives one of its scalars another value.
fn spoil(rng: &mut Rng, value: &mut Value, rewords: bool) {
    let Some((mut pointer, was)) = rng.choice(leaves(value, "")).filter(|leaf| !leaf.0.is_empty())
    else {
        return;
    };
    if rewords {
        *value.pointer_mut(&pointer).unwrap() =
            if was.is_string() { json!("other words") } else { json!(60_000) };
        return;
    }
    while rng.bool() && !holder_of(&pointer).is_empty() {
        pointer = holder_of(&pointer).to_owned();
    }
    let key = pointer.rsplit_once('/').unwrap().1;
    match value.pointer_mut(holder_of(&pointer)).unwrap() {
        Value::Array(items) => _ = items.remove(key.parse().unwrap()),
        holder => _ = holder.as_object_mut().unwrap().remove(key),
    }
}

fn unfaithful(rng: &mut Rng, truth: &Value, faults: &[String], request: &Request) -> String {
    let (keys, asked): (Vec<String>, Vec<String>) = asked_parts(request).into_iter().unzip();
    let as_parts = |values: Vec<Value>| Value::from_iter(std::iter::zip(keys.clone(), values));
    let fault = rng.choice(faults).unwrap();
    let mut parts: Vec<Value> =
        asked.iter().map(|part| truth.pointer(part).unwrap().clone()).collect();
    let mut reply = faithful(truth, request);
    match rng.u8(..11) {
        // Only the mended scalar, in its place, at any depth.
        0 => {
            let steps: Vec<&str> = fault.split('/').skip(1).collect();
            let wrap = |inner: Value, step: &&str| {
                if step.parse::<usize>().is_ok() { json!([inner]) } else { json!({*step: inner}) }
            };
            reply = steps[rng.usize(..steps.len())..]
                .iter()
                .rev()
                .fold(truth.pointer(fault).unwrap().clone(), wrap);
        }
        // The whole, with only the mended scalar in what holds it.
        1 => {
            reply = truth.clone();
            let (holder, key) = fault.rsplit_once('/').unwrap();
            let mended = truth.pointer(fault).unwrap();
            *reply.pointer_mut(holder).unwrap() =
                if key.parse::<usize>().is_ok() { json!([mended]) } else { json!({key: mended}) };
        }
        2 => reply = truth.clone(),
        3 => reply = as_parts(vec![truth.clone(); parts.len()]),
        4 => {
            let neighbour = |part: &String| match truth.pointer(holder_of(part)).unwrap() {
                Value::Array(items) => rng.choice(items).unwrap().clone(),
                holder => {
                    (*rng.choice(holder.as_object().unwrap().values().collect::<Vec<_>>()).unwrap())
                        .clone()
                }
            };
            reply = as_parts(asked.iter().map(neighbour).collect::<Vec<_>>());
        }
        5 => {
            parts.reverse();
            reply = as_parts(parts);
        }
        6 => spoil(rng, &mut reply, true),
        7 => spoil(rng, &mut reply, false),
        8 => return (*rng.choice(&["", "{}", "[]", "null", "Done."]).unwrap()).to_owned(),
        _ => {}
    }
    reply.to_string()
}

fn with_faults(rng: &mut Rng, truth: &Value) -> (Value, Vec<String>) {
    let numbers: Vec<_> = leaves(truth, "")
        .into_iter()
        .filter(|leaf| leaf.1.is_number())
        .map(|leaf| leaf.0)
        .collect();
    let (count, mut first) = (rng.usize(1..4), truth.clone());
    let faults = rng.choose_multiple(numbers, count);
    for (fault, wrong) in faults.iter().zip(70_000..) {
        *first.pointer_mut(fault).unwrap() = json!(wrong);
    }
    (first, faults)
}

fn extractor(rng: &mut Rng) -> Extractor<Stock> {
    match rng.u8(..3) {
        0 => Extractor::new(),
        choice => Extractor::new().targeted_retries(choice == 1),
    }
}

#[test]
fn a_faithful_model_needs_one_retry_and_gets_no_warning() {
    for_each_seed(|rng| {
        let truth = stock(rng);
        let first = with_faults(rng, &truth).0;
        let model = |request: &Request| {
            if request.attempt() == 1 { first.clone() } else { faithful(&truth, request) }
                .to_string()
        };
        let done = extractor(rng).run(format!("Count the stock: {truth:#}"), model).unwrap();
        assert_eq!(
            (json!(done.value), done.attempts.len(), done.warnings()),
            (truth, 2, &[][..]),
            "{first}"
        );
    });
}

#[test]
fn nothing_that_passed_is_lost_or_changed_in_silence() {
    let (runs, accepted) = (AtomicUsize::new(0), AtomicUsize::new(0));
    for_each_seed(|rng| {
        let truth = stock(rng);
        let ((first, faults), extractor, is_streamed) =
            (with_faults(rng, &truth), extractor(rng).max_retries(3), rng.bool());
        let mut model = |request: &Request| match request.attempt() {
            1 => first.to_string(),
            _ => unfaithful(rng, &truth, &faults, request),
        };
        let result = match is_streamed {
            true => extractor.early_abort(false).run_stream(
                "Count the stock.",
                |request| [model(request)],
                |_, _| {},
            ),
            false => extractor.run("Count the stock.", model),
        };
        runs.fetch_add(1, Relaxed);
        let Ok(done) = result else { return };
        accepted.fetch_add(1, Relaxed);
        let (given, replies) = (
            leaves(&json!(done.value), ""),
            done.attempts.iter().map(|one| &one.reply.text).collect::<Vec<_>>(),
        );
        let said: String = done
            .doubts()
            .iter()
            .flat_map(|doubt| doubt.others())
            .map(|other| format!("{:?}", leaves(&other.value, "")))
            .collect();
        let place = |pointer: &str| {
            pointer.replace(|c: char| c.is_ascii_digit() && !pointer.starts_with("/shelves"), "")
        };
        for (pointer, value) in
            leaves(&truth, "").into_iter().filter(|leaf| !faults.contains(&leaf.0))
        {
            let is_there =
                given.iter().any(|leaf| place(&leaf.0) == place(&pointer) && leaf.1 == value);
            assert!(
                is_there || said.contains(&format!("{value:?}")),
                "{pointer} of {truth}\n{replies:#?}\n{:?}",
                done.doubts()
            );
        }
        assert!(
            given.len() == leaves(&truth, "").len() || !done.warnings().is_empty(),
            "{replies:#?}"
        );
    });
    assert!(accepted.into_inner() * 2 > runs.into_inner());
}

fn run<T>(extractor: Extractor<T>, replies: &[Value]) -> Result<Extraction<T>, ExtractError> {
    extractor.run("task", |request| replies[request.attempt().min(replies.len()) - 1].to_string())
}

#[test]
fn one_entry_never_stands_for_a_map() {
    let shelves = |ninth: u32| {
        (0..60)
            .map(|n| (format!("shelf_{n}"), json!(if n == 9 { ninth } else { n })))
            .collect::<Value>()
    };
    let extractor = Extractor::<BTreeMap<String, u8>>::new;
    let error = run(extractor(), &[shelves(999), json!({"shelf_9": 7})]).unwrap_err();
    assert_eq!(error.rejection().unwrap().issues()[0].code(), Code::ItemsLost);
    let done = run(extractor(), &[shelves(999), json!({"shelf_9": 7}), shelves(7)]).unwrap();
    assert_eq!((json!(done.value), done.warnings()), (shelves(7), &[][..]));
}

#[test]
fn a_struct_of_options_keeps_its_other_fields() {
    let first = json!({"email": "ann@example.com", "floor": -1, "room": 12});
    let replies = [first, json!({"floor": 1})];
    assert!(run(Extractor::<Contact>::new().targeted_retries(false), &replies).is_err());
    let contact = run(Extractor::<Contact>::new(), &replies).unwrap().value;
    assert_eq!(json!(contact), json!({"email": "ann@example.com", "floor": 1, "room": 12}));
}

#[test]
fn a_whole_answer_that_changes_what_passed_is_in_doubt_there() {
    let replies = [
        json!({"email": "a@b.c", "floor": "2nd floor"}),
        json!({"email": "x@y.z", "floor": 2.0, "room": null}),
    ];
    let done = run(Extractor::<Contact>::new(), &replies).unwrap();
    let [doubt] = done.doubts() else { panic!("{:?}", done.doubts()) };
    assert_eq!(
        (doubt.path(), doubt.reasons(), &doubt.others()[0].value),
        ("email", &[Reason::Changed][..], &json!("a@b.c"))
    );
    assert_eq!(done.warnings()[0].path(), "email");
}

#[test]
fn a_check_across_fields_asks_for_all_that_it_covers() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Bill {
        lines: Vec<u32>,
        total: u32,
    }
    let extractor = Extractor::<Bill>::new().targeted_retries(true).check(|bill| {
        (bill.lines.iter().sum::<u32>() != bill.total)
            .then(|| Issue::new("total", "is not the sum of the lines"))
    });
    let done = run(
        extractor,
        &[json!({"lines": [1, 20], "total": 3}), json!({"lines": [1, 2], "total": 3})],
    )
    .unwrap();
    assert!(!done.attempts[1].prompt.contains("part_1"));
    assert_eq!((done.value.lines, done.status), (vec![1, 2], Status::Retried));
}

#[test]
fn a_list_that_is_cut_off_goes_on_with_no_row_lost_or_doubled() {
    let (runs, accepted) = (AtomicUsize::new(0), AtomicUsize::new(0));
    for_each_seed(|rng| {
        let kinds = rng.u32(3..200);
        let rows: Vec<u32> = (0..rng.usize(20..40)).map(|_| 100 + rng.u32(..kinds)).collect();
        let (room, slips) = (rng.usize(80..120), rng.bool());
        let model = |request: &Request| {
            let prompt = request.prompt();
            let number_after =
                |words: &str| prompt.split_once(words)?.1.split(' ').next()?.parse::<usize>().ok();
            let asked = number_after("The first ")
                .zip(number_after("with those "))
                .map_or(0, |(kept, again)| kept - again);
            let from = if slips && asked > 0 {
                (asked + rng.usize(..6)).saturating_sub(2).min(rows.len())
            } else {
                asked
            };
            let text = json!({"rows": rows[from..]}).to_string();
            Reply::new(&text[..room.min(text.len())]).with_finish(if room < text.len() {
                Finish::Length
            } else {
                Finish::Stop
            })
        };
        #[derive(Debug, Deserialize, LlmOutput)]
        struct Table {
            rows: Vec<u32>,
        }
        let result = Extractor::<Table>::new().max_retries(4).run("List the rows.", model);
        runs.fetch_add(usize::from(!slips), Relaxed);
        let Ok(done) = result else { return };
        accepted.fetch_add(usize::from(!slips && done.doubts().is_empty()), Relaxed);
        // Among rows that repeat, a slip can read exactly as what was asked for.
        let can_be_told = !slips || rows.windows(6).all(|near| !near[1..].contains(&near[0]));
        assert!(
            done.value.rows == rows || !done.doubts().is_empty() || !can_be_told,
            "{rows:?}\n{:#?}",
            done.attempts
        );
    });
    assert!(accepted.into_inner() * 100 >= runs.into_inner() * 95);
}

#[test]
fn the_repairs_of_kept_parts_stay_with_the_reply_that_they_came_from() {
    let model = ScriptedModel::new(["['4', 300, 9]", r#"{"part_1": 30}"#]);
    let done = Extractor::<Vec<u8>>::new()
        .targeted_retries(true)
        .run("Ages?", |request| model.reply(request))
        .unwrap();
    assert_eq!(done.value, [4, 30, 9]);
    assert!(!done.attempts[0].repairs.is_empty() && done.attempts[1].repairs.is_empty());
}

#[test]
fn what_a_value_of_the_wrong_type_held_does_not_vanish_unannounced() {
    let done = run(Extractor::<Vec<u8>>::new(), &[json!({"ages": [1, 2], "count": 2}), json!([2])])
        .unwrap();
    assert_eq!(done.doubts()[0].reasons(), [Reason::Changed]);
    let done =
        run(Extractor::<Vec<u8>>::new(), &[json!({"ages": [1, 2], "count": 2}), json!([1, 2])])
            .unwrap();
    assert_eq!(done.doubts(), []);
    let [first, second] =
        [json!("3, 4"), json!([])].map(|bins| json!({"sku": "a", "qty": 1, "bins": bins}));
    assert_eq!(run(Extractor::<Line>::new(), &[first, second]).unwrap().doubts()[0].path(), "bins");
}

fn after_a_cut<T: LlmOutput>(start: &str, rest: &str) -> Extraction<T> {
    let model =
        ScriptedModel::new([Reply::new(start).with_finish(Finish::Length), Reply::new(rest)]);
    Extractor::new().run("task", |request| model.reply(request)).unwrap()
}

#[test]
fn every_whole_item_before_a_cut_is_kept_and_no_other() {
    for start in [
        "[[1], [2], [3]",
        "[[1], [2], [3], ",
        "[[1], [2], [3], [",
        "[[1], [2], [3], [4",
        "[[1], [2], [3], [4, 5",
    ] {
        let done = after_a_cut::<Vec<Vec<u8>>>(start, "[[2], [3], [4, 5, 6]]");
        assert!(done.attempts[1].prompt.contains("The first 3 items"), "{start}");
        assert_eq!(
            (json!(done.value), done.doubts()),
            (json!([[1], [2], [3], [4, 5, 6]]), &[][..])
        );
    }
    let done = after_a_cut::<Value>("[1, 2, 3, [[4]", "[2, 3, [[4], [5]]]");
    assert_eq!(done.value, json!([1, 2, 3, [[4], [5]]]));
}

#[test]
fn a_rest_that_starts_over_or_is_only_the_list_leaves_a_doubt() {
    let done = after_a_cut::<Vec<u8>>("[1, 2, 3, 4, 5, 6", "[4, 5, 6, 1, 2, 3, 4, 5, 6, 7]");
    assert_eq!(done.doubts()[0].reasons(), [Reason::Seam]);
    let done = after_a_cut::<Line>(r#"{"sku": "a", "qty": 1, "bins": [1, 2, 3, 4"#, "[2, 3, 4]");
    assert_eq!((&done.value.bins[..], done.doubts()[0].path()), (&[1, 2, 3, 4][..], "note"));
}
