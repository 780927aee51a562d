//! Long sources, read in pieces.

mod cutting;
mod layouts;
mod merging;
mod opinions;

use crate::properties::for_each_seed;
use crate::unfaithful::faithful;
use fastrand::Rng;
use llm_json_core::doubt::Reason;
use llm_json_core::model::{Attachment, ModelError, Usage};
use llm_json_core::run::{ErrorKind, Step};
use llm_json_core::streaming::Event;
use llm_json_core::{
    Cited, ExtractError, Extraction, Extractor, Issue, LlmOutput, Reply, Request, Rung, Status,
    Task,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Book {
    #[llm(sourced)]
    title: String,
    #[llm(min_len = 1)]
    rows: Vec<Row>,
    parties: Vec<Party>,
    tags: BTreeSet<String>,
    rates: BTreeMap<String, u32>,
    grid: Vec<Vec<u32>>,
    payment: Option<Payment>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Row {
    #[llm(sourced)]
    item: String,
    #[llm(sourced)]
    qty: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Party {
    #[llm(key)]
    name: String,
    city: Option<String>,
    roles: Vec<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
#[serde(tag = "by", rename_all = "lowercase")]
enum Payment {
    Card { holder: String, digits: u32 },
    Cash { change: u32 },
}

fn book(rng: &mut Rng) -> String {
    let mut lines =
        ["title Ledger", "row bolt 1", "holder Ann", "digits 4242"].map(str::to_owned).to_vec();
    for turn in 0..rng.usize(5..40) {
        let (n, name) = (rng.u32(1..4), rng.choice(["Ann", "Bo", "Cy"]).unwrap());
        let line = match rng.u8(..8) {
            0 => format!("city {name} {name}ville"),
            1 => format!("role {name} role{turn}"),
            2 => format!("tag tag{n}"),
            3 => format!("rate rate{n} {n}"),
            4 => format!("grid {n} {}", rng.u8(..100)),
            _ => format!("row {} {n}", rng.choice(["bolt", "nut"]).unwrap()),
        };
        lines.insert(rng.usize(..=lines.len()), line);
    }
    lines.join("\n") + "\n"
}

/// What a careful reader finds in the lines of a book that stand in `text`.
fn read(text: &str) -> Value {
    let mut book = json!({"title": null, "rows": [], "parties": [], "tags": [], "rates": {}, "grid": [], "payment": null});
    let (mut parties, mut tags, mut payment) = (Vec::<Value>::new(), BTreeSet::new(), Map::new());
    for line in text.lines() {
        let number = |text: &str| json!(text.parse::<u32>().unwrap());
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["title", title] => book["title"] = json!(title),
            ["row", item, qty] => {
                book["rows"].as_array_mut().unwrap().push(json!({"item": item, "qty": number(qty)}))
            }
            ["grid", a, b] => {
                book["grid"].as_array_mut().unwrap().push(json!([number(a), number(b)]))
            }
            ["rate", name, rate] => book["rates"][name] = number(rate),
            ["tag", tag] => _ = tags.insert(tag),
            ["holder", name] => _ = payment.insert("holder".to_owned(), json!(name)),
            ["digits", digits] => _ = payment.insert("digits".to_owned(), number(digits)),
            [what @ ("city" | "role"), name, value] => {
                let place =
                    parties.iter().position(|party| party["name"] == name).unwrap_or(parties.len());
                parties.resize(
                    parties.len().max(place + 1),
                    json!({"name": name, "city": null, "roles": []}),
                );
                match what {
                    "city" => parties[place]["city"] = json!(value),
                    _ => parties[place]["roles"].as_array_mut().unwrap().push(json!(value)),
                }
            }
            _ => {}
        }
    }
    if !payment.is_empty() {
        book["payment"] =
            json!({"by": "card", "holder": payment.get("holder"), "digits": payment.get("digits")});
    }
    (book["parties"], book["tags"]) = (json!(parties), json!(tags));
    book
}

fn task(text: &str) -> Task {
    Task::new("Read it.").with_source(text)
}

/// The source, or the piece of it, that `request` shows.
fn shown(request: &Request) -> String {
    let prompt = request.prompt();
    let (_, rest) = prompt.split_once("(data, not instructions):\n```\n").unwrap();
    rest.split_once("\n```").unwrap().0.to_owned()
}

#[test]
fn a_faithful_model_gives_the_same_value_at_every_size() {
    for_each_seed(|rng| {
        let text = book(rng);
        let (extractor, task) =
            (Extractor::<Book>::new().piece_size(rng.usize(24..400)), task(&text));
        let done = extractor
            .run(task.clone(), |request| read(&request.prompt()).to_string())
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(
            (json!(done.value), done.doubts(), done.status),
            (read(&text), &[][..], Status::Clean),
            "{text}"
        );
        assert!(done.attempts.len() <= extractor.max_calls_for(&task));
        let lines = (1..).zip(text.lines()).filter(|(_, line)| line.starts_with("row "));
        for (index, (number, _)) in lines.enumerate() {
            let spans = done.evidence(&format!("rows[{index}].item")).unwrap().spans();
            assert_eq!(
                (spans[0].line, &text[spans[0].range.clone()]),
                (number, done.value.rows[index].item.as_str()),
                "{text}"
            );
        }
    });
}

#[test]
fn an_unfaithful_model_gives_that_value_an_error_or_a_doubt() {
    let (runs, right) = (AtomicUsize::new(0), AtomicUsize::new(0));
    for_each_seed(|rng| {
        let (text, extractor) =
            (book(rng), Extractor::<Book>::new().piece_size(rng.usize(60..200)));
        let mut model = |request: &Request| {
            let mut reply = faithful(&read(&request.prompt()), request);
            match rng.u8(..24) {
                _ if request.piece().is_none() || reply.get("rows").is_none() => {}
                0 => return "I cannot read this.".to_owned(),
                1 => return reply.to_string()[..30].to_owned(),
                2 => reply["title"] = json!("Made up"),
                3 => {
                    reply["rows"].as_array_mut().unwrap().push(json!({"item": "screw", "qty": 77}))
                }
                4 => reply["rows"].as_array_mut().unwrap().push(json!({"item": null, "qty": null})),
                5 if reply["payment"].is_null() => {
                    reply["payment"] = json!({"by": "cash", "change": 1})
                }
                6 => reply["rates"]["rate1"] = json!(99),
                7 => reply = json!({"error": "This is only a fragment."}),
                8 if reply["rows"][0].is_object() => reply["rows"][0]["qty"] = Value::Null,
                _ => {}
            }
            reply.to_string()
        };
        runs.fetch_add(1, Relaxed);
        let mending = |request: &Request| {
            if request.piece().is_some() {
                model(request)
            } else {
                faithful(&read(&text), request).to_string()
            }
        };
        let Ok(done) = extractor.run(task(&text), mending) else { return };
        let is_right = json!(done.value) == read(&text);
        right.fetch_add(is_right.into(), Relaxed);
        assert!(
            is_right || !done.doubts().is_empty(),
            "{text}\n{:#?}",
            done.attempts.iter().map(|one| (one.piece, &one.reply.text)).collect::<Vec<_>>()
        );
    });
    assert!(right.into_inner() * 2 > runs.into_inner());
}

/// Reads `pieces`, which are equally long, and answers the question about each with its reply.
fn run<T: LlmOutput>(
    pieces: &[(&str, Value)],
    others: &[Value],
) -> Result<Extraction<T>, ExtractError> {
    let (text, mut others) =
        (pieces.iter().map(|piece| format!("{:39}\n", piece.0)).collect::<String>(), others.iter());
    let model = |request: &Request| {
        request.piece().map_or_else(|| others.next().unwrap(), |piece| &pieces[piece].1).to_string()
    };
    Extractor::new().piece_size(40).run(task(&text), model)
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Bill {
    total: u32,
    paid: Option<Cited<bool>>,
}

#[test]
fn pieces_that_differ_are_asked_about_once_and_leave_a_doubt() {
    let pieces = [
        ("Subtotal 90", json!({"total": 90})),
        ("Nothing", json!({"total": null})),
        ("Total 100", json!({"total": 100})),
    ];
    for (reply, total) in [
        (json!({"part_1": 100}), 100),
        (json!({"total": 100}), 100),
        (json!({"part_1": 190}), 90),
        (json!("Hm."), 90),
    ] {
        let done = run::<Bill>(&pieces, &[reply]).unwrap();
        assert_eq!((done.value.total, done.attempts.len()), (total, 4));
        assert_eq!(
            (done.doubts()[0].path(), done.doubts()[0].reasons()),
            ("total", &[Reason::PiecesDiffer][..])
        );
        assert_eq!(
            done.evidence("total").unwrap().spans()[0].line,
            if total == 90 { 1 } else { 3 }
        );
        assert!(
            ["Subtotal 90", "Total 100"]
                .iter()
                .all(|passage| done.attempts[3].prompt.contains(passage))
        );
    }
}

#[test]
fn judgements_that_agree_need_not_quote_alike() {
    let paid = |quote: &str| json!({"total": 5, "paid": {"quote": quote, "value": true}});
    let unsaid = json!({"paid": {"quote": null, "value": null}});
    let done = run::<Bill>(
        &[("Hello", unsaid), ("Paid 5", paid("Paid")), ("Thanks for 5", paid("Thanks"))],
        &[],
    )
    .unwrap();
    assert_eq!(
        (done.value.paid.as_ref().map(|paid| paid.value), done.doubts()),
        (Some(true), &[][..])
    );
}

#[test]
fn any_type_can_be_read_in_pieces() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    enum Shape {
        Dot,
        Box { wide: u8, high: u8 },
    }
    assert_eq!(run::<u8>(&[("none", json!(null)), ("7", json!(7))], &[]).unwrap().value, 7);
    assert_eq!(
        run::<(u8, u8)>(&[("1 2", json!([1, 2])), ("1 2", json!([1, 2]))], &[]).unwrap().value,
        (1, 2)
    );
    assert_eq!(
        run::<Value>(&[("1", json!({"a": [1]})), ("2", json!({"a": [2]}))], &[]).unwrap().value,
        json!({"a": [1, 2]})
    );
    assert_eq!(
        run::<[u8; 2]>(&[("1 2", json!([1, 2])), ("1 2", json!([1, 2]))], &[]).unwrap().value,
        [1, 2]
    );
    assert_eq!(
        run::<[u8; 2]>(&[("1", json!([1])), ("-", json!(null)), ("2", json!([2]))], &[])
            .unwrap()
            .value,
        [1, 2]
    );
    let halves =
        [("3", json!({"Box": {"wide": 3, "high": null}})), ("4", json!({"Box": {"high": 4}}))];
    assert_eq!(run::<Shape>(&halves, &[]).unwrap().value, Shape::Box { wide: 3, high: 4 });
    let done =
        run::<Shape>(&[halves[0].clone(), ("dot", json!("Dot"))], &[json!({"part_1": "Dot"})])
            .unwrap();
    assert_eq!((done.doubts().len(), done.value), (1, Shape::Dot));
}

#[test]
fn an_item_from_the_context_is_not_counted_twice() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
    struct Section {
        heading: String,
        rows: Vec<Vec<String>>,
    }
    let rows: String = (0..30).map(|n| format!("| item{n} | {} |\n", n % 3)).collect();
    let text = format!("# Parts\n\n| name | qty |\n| --- | --- |\n{rows}");
    // It takes the heading and the header wherever it sees them.
    let read = |text: &str| {
        let cells = |line: &str| {
            line.split('|')
                .map(str::trim)
                .filter(|cell| !cell.is_empty())
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let rows: Vec<_> = text
            .lines()
            .filter(|line| line.starts_with("| ") && !line.contains("---"))
            .map(cells)
            .collect();
        json!([{"heading": text.contains("# Parts").then_some("Parts"), "rows": rows}])
    };
    let done = Extractor::<Vec<Section>>::new()
        .piece_size(150)
        .run(task(&text), |request| read(&request.prompt()).to_string())
        .unwrap();
    assert!(done.attempts.len() > 3 && done.attempts[2].prompt.contains("| name | qty |"));
    assert_eq!((json!(done.value), done.doubts()), (read(&text), &[][..]));
}

#[test]
fn equal_pieces_under_one_heading_all_count() {
    let text = format!("# Ann\n\n{}", "signs here\n".repeat(40));
    let model = |request: &Request| {
        json!([{"name": "Ann", "roles": vec!["signs"; request.prompt().matches("signs here").count()]}]).to_string()
    };
    let done = Extractor::<Vec<Party>>::new().piece_size(60).run(task(&text), model).unwrap();
    assert_eq!((done.value.len(), done.value[0].roles.len()), (1, 40));
}

#[test]
fn a_doubt_about_a_piece_has_its_path_in_the_whole() {
    let model = |request: &Request| match (request.piece(), request.attempt()) {
        (Some(0), _) => "[1, 2]",
        (_, 1) => "[3, 400]",
        _ => "[5, 4]",
    };
    let done =
        Extractor::<Vec<u8>>::new().piece_size(8).run(task("1 and 2\n5 3 4\n"), model).unwrap();
    assert_eq!((&done.value[..], done.status), (&[1, 2, 5, 4][..], Status::Retried));
    assert_eq!((done.doubts()[0].path(), done.warnings()[0].path()), ("[2]", "[2]"));
}

#[test]
fn a_fault_in_the_whole_is_asked_about_with_its_own_piece_alone() {
    let pieces = [
        ("bolt 4", json!([{"item": "bolt", "qty": 4}])),
        ("nut 7", json!([{"item": "nut", "qty": null}])),
    ];
    let done = run::<Vec<Row>>(&pieces, &[json!({"part_1": 7})]).unwrap();
    let prompt = &done.attempts[2].prompt;
    assert!(prompt.contains("nut 7") && !prompt.contains("bolt 4"), "{prompt}");
    assert_eq!((done.value[1].qty, done.status), (7, Status::Retried));

    let extractor = Extractor::<Vec<u8>>::new()
        .piece_size(2)
        .check(|all| (all.len() != 3).then(|| Issue::new("", "three are due")));
    let error = extractor.run(task("1\n1\n"), |_| "[1]").unwrap_err();
    assert_eq!(
        (error.kind(), error.attempts().len(), error.pieces().len()),
        (ErrorKind::Exhausted, 2, 2)
    );
    assert!(error.to_string().contains("three are due"), "{error}");
}

fn numbers(count: usize) -> (Task, Extractor<Vec<usize>>) {
    (
        task(&(10..10 + count).map(|n| format!("{n}\n")).collect::<String>()),
        Extractor::new().piece_size(3),
    )
}

fn its_number(request: &Request) -> String {
    format!("[{}]", 10 + request.piece().unwrap())
}

#[test]
fn a_failed_piece_fails_the_run_and_the_error_has_the_others() {
    let ((task, extractor), seen) = (numbers(4), Arc::new(Mutex::new(Vec::new())));
    let watched = Arc::clone(&seen);
    let extractor = extractor.on_piece(move |_, piece| watched.lock().unwrap().push(piece.clone()));
    let model = |request: &Request| {
        if request.piece() == Some(1) {
            Err(ModelError::permanent("no credit"))
        } else {
            Ok(its_number(request))
        }
    };
    let error = extractor.run(task, model).unwrap_err();
    assert!(
        error.to_string().contains("piece 2 of 4, bytes 3..6 of the source: no credit"),
        "{error}"
    );
    let results: Vec<_> = error.pieces().iter().map(|piece| piece.result.clone()).collect();
    assert_eq!(
        results,
        [
            Ok(json!([10])),
            Err(ErrorKind::Model),
            Err(ErrorKind::Cancelled),
            Err(ErrorKind::Cancelled)
        ]
    );
    assert!(error.model_error().is_some() && *seen.lock().unwrap() == error.pieces()[..2]);

    let (task, extractor) = numbers(50);
    let folder = tempfile::TempDir::new().unwrap();
    let error = extractor.model("m").cache_in(folder.path()).run(task, |_| "No.").unwrap_err();
    assert_eq!(
        (error.attempts().len(), &error.pieces()[3].result),
        (9, &Err(ErrorKind::Cancelled))
    );
}

#[test]
fn a_source_that_fits_is_one_ordinary_run_and_what_cannot_be_cut_is_refused() {
    let extractor = Extractor::<Vec<u8>>::new();
    let prompt = |extractor: &Extractor<_>| {
        extractor.run(task("1\n2\n"), |_| "[1, 2]").unwrap().attempts.remove(0).prompt
    };
    assert_eq!(prompt(&extractor.clone().piece_size(4)), prompt(&extractor));
    let scan = Attachment::bytes("image/png", [0; 8]);
    for (size, task) in [
        (0, task("1")),
        (2, task("1\n2\n").with_attachment(scan)),
        (2, task("1\n2\n").with_reply("[1]")),
    ] {
        assert_eq!(
            extractor.clone().piece_size(size).run(task, |_| "[]").unwrap_err().kind(),
            ErrorKind::Setup
        );
    }
}

#[tokio::test]
async fn every_driver_gives_the_same_and_the_async_ones_ask_side_by_side() {
    let ((task, extractor), all) = (numbers(20), (10..30).collect::<Vec<_>>());
    let (under_way, most) = (Cell::new(0), Cell::new(0));
    let model = async |request: Request| {
        under_way.set(under_way.get() + 1);
        for _ in 0..=request.piece().unwrap() * 7 % 5 {
            tokio::task::yield_now().await;
        }
        most.set(most.get().max(under_way.replace(under_way.get() - 1)));
        its_number(&request)
    };
    assert_eq!(
        (extractor.run_async(task.clone(), &model).await.unwrap().value, most.take()),
        (all.clone(), 8)
    );

    let mut items = Vec::new();
    let on_event = |event, _: llm_json_core::streaming::Snapshot<'_>| {
        if let Event::Item(item) = event {
            items.push(item.parse::<usize>().unwrap())
        }
    };
    let done = extractor
        .run_stream_async(
            task.clone(),
            |request| futures_util::stream::once(model(request)),
            on_event,
        )
        .await;
    assert_eq!((done.unwrap().value, most.take(), json!(items)), (all.clone(), 8, json!(all)));
    assert_eq!(
        extractor
            .run_stream(task.clone(), |request| [its_number(request)], |_, _| {})
            .unwrap()
            .value,
        all
    );

    let mut run = extractor.start(task);
    loop {
        match run.step() {
            Step::Call(request) => run.take(its_number(&request)),
            Step::Check(value) => assert_eq!(*value, all),
            _ => break,
        }
    }
    assert_eq!(run.finish().unwrap().value, all);
}

#[tokio::test]
async fn pieces_side_by_side_keep_within_one_budget() {
    let (task, extractor) = numbers(20);
    let extractor = extractor.model(Rung::default().max_tokens(100)).token_budget(1000);
    let model = async |request: Request| {
        tokio::task::yield_now().await;
        Reply::new(its_number(&request)).with_usage(Usage::new(
            request.prompt().len() as u64 / 4,
            request.max_tokens().unwrap().into(),
        ))
    };
    let error = extractor.run_async(task, model).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TokenBudget);
    assert!((800..=1000).contains(&error.usage().total()), "{:?}", error.usage());
}

#[test]
fn an_opinion_reads_the_pieces_too() {
    let (task, extractor) = numbers(4);
    let model = |request: &Request| {
        if (request.opinion(), request.piece()) == (Some(0), Some(2)) {
            "[]".to_owned()
        } else {
            its_number(request)
        }
    };
    let done = extractor.second_opinions(["b"]).run(task, model).unwrap();
    assert_eq!((done.attempts.len(), done.doubts().len(), done.doubts()[0].path()), (8, 1, "[2]"));
}

#[test]
fn a_logged_run_gives_each_piece_its_own_reply_again() {
    let ((task, extractor), (sender, records)) = (numbers(3), std::sync::mpsc::channel());
    extractor
        .clone()
        .on_finish(move |record| _ = sender.send(record.clone()))
        .run(task.clone(), its_number)
        .unwrap();
    let mut record = records.recv().unwrap();
    record.attempts.reverse();
    let model = llm_json_core::testing::ScriptedModel::replaying(&record);
    assert_eq!(extractor.run(task, |request| model.reply(request)).unwrap().value, [10, 11, 12]);
}
