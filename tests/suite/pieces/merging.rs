//! Merging removes no row on a guess, and takes nothing for a value that is none.

use super::{Party, Row, its_number, numbers, run, shown, task};
use llm_json_core::doubt::Reason;
use llm_json_core::model::Finish;
use llm_json_core::run::ErrorKind;
use llm_json_core::{Extraction, Extractor, LlmOutput, Reply, Request};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

fn doubted<T>(done: &Extraction<T>) -> Vec<&str> {
    done.doubts().iter().map(|doubt| doubt.path()).collect()
}

#[test]
fn rows_whose_only_text_is_in_the_heading_are_all_kept() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Inspection {
        #[llm(sourced)]
        machine: String,
        passed: Option<bool>,
    }
    let text = format!("# Press A\n\n{}", "That day, too, the inspection passed.\n\n".repeat(12));
    for item in [json!({"machine": "Press A", "passed": true}), json!({"machine": "Press A"})] {
        for size in [60, 100, 200] {
            let model = |request: &Request| {
                json!(vec![&item; shown(request).matches("inspection").count()]).to_string()
            };
            let extractor = Extractor::<Vec<Inspection>>::new().piece_size(size);
            assert_eq!(extractor.run(task(&text), model).unwrap().value.len(), 12, "{size}");
        }
    }
}

#[test]
fn a_time_sheet_whose_date_is_in_the_heading_keeps_its_minutes() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Entry {
        day: chrono::NaiveDate,
        #[llm(sourced = false)]
        minutes: usize,
    }
    let line = |n: usize| format!("worked for {}\n", "a quarter, ".repeat(1 + n % 4));
    let text = format!("# 2025-03-04\n\n{}", String::from_iter((0..200).map(line)));
    let model = |request: &Request| {
        let entry = |line: &str| json!({"day": "2025-03-04", "minutes": 15 * line.matches("quarter").count()});
        let piece = shown(request);
        Value::from_iter(piece.lines().filter(|line| line.starts_with("worked")).map(entry))
            .to_string()
    };
    let done = Extractor::<Vec<Entry>>::new().piece_size(2000).run(task(&text), model).unwrap();
    let minutes: usize = done.value.iter().map(|entry| entry.minutes).sum();
    assert_eq!((done.value.len(), minutes), (200, 7500));
    assert!(done.doubts().iter().all(|doubt| !doubt.reasons().contains(&Reason::Seam)));
    assert_eq!(done.evidence("[199].day").unwrap().spans()[0].line, 1);
}

#[test]
fn an_item_that_may_be_only_the_heading_again_is_kept_with_a_doubt() {
    let text = format!("# Fees\n\n{}", "Some words on nothing.\n\n".repeat(2));
    let extractor = Extractor::<Vec<String>>::new().piece_size(40);
    let done = extractor.run(task(&text), |_| r#"["Fees"]"#).unwrap();
    assert_eq!((done.value.len(), doubted(&done)), (2, vec!["[1]"]));
}

#[test]
fn neighbours_across_a_seam_that_share_no_field_are_in_doubt() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Patient {
        name: Option<String>,
        allergy: Option<String>,
    }
    let first = ("Bo, Ann", json!([{"name": "Bo"}, {"name": "Ann"}]));
    let half = ("nuts", json!([{"allergy": "nuts"}]));
    assert_eq!(doubted(&run::<Vec<Patient>>(&[first.clone(), half], &[]).unwrap()), ["[1]", "[2]"]);
    let whole = ("Cy nuts", json!([{"name": "Cy", "allergy": "nuts"}]));
    assert_eq!(run::<Vec<Patient>>(&[first, whole], &[]).unwrap().doubts(), []);
}

/// Reads three pieces with these lines, and gives each of `replies` in turn about the middle one.
fn with_middle<T: LlmOutput>(line: &str, replies: &[&str], wrap: &str) -> Extraction<T> {
    let text = format!("{:39}\n{line:39}\n{:39}\n", "bolt 4", "nut 7");
    let model = |request: &Request| match request.piece() {
        Some(0) => wrap.replace('_', r#"[{"item": "bolt", "qty": 4}]"#),
        Some(1) => replies[request.attempt().min(replies.len()) - 1].to_owned(),
        _ => wrap.replace('_', r#"[{"item": "nut", "qty": 7}]"#),
    };
    Extractor::new().piece_size(40).run(task(&text), model).unwrap()
}

#[test]
fn only_a_bare_null_or_an_empty_list_says_that_a_piece_has_nothing() {
    const GARBLED: &str = "I cannot read this piece, it is garbled.\nnull";
    for (replies, rows, doubts) in [
        (&["null"][..], 2, 0),
        (&["```json\nnull\n```"], 2, 0),
        (&["[]"], 2, 0),
        (&[GARBLED], 2, 1),
        (&[GARBLED, "null"], 2, 1),
        (&[GARBLED, r#"[{"item": "pin", "qty": 5}]"#], 3, 0),
        (&["I cannot read it.", "null"], 2, 1),
        (&["None"], 2, 1),
        (&["[{}]"], 2, 1),
        (&[r#"[{"item": null, "qty": null}, {"item": null, "qty": null}]"#], 2, 1),
    ] {
        let done = with_middle::<Vec<Row>>("We have 5 of the pin.", replies, "_");
        assert_eq!((done.value.len(), done.doubts().len()), (rows, doubts), "{replies:?}");
    }

    #[derive(Debug, Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Stock {
        rows: Vec<Row>,
    }
    for (replies, doubts) in [(&["null"][..], 0), (&["I cannot read it.", "null"], 1)] {
        let done = with_middle::<Stock>("We have 5 of the pin.", replies, r#"{"rows": _}"#);
        assert_eq!(done.doubts().len(), doubts, "{replies:?}");
    }
}

#[test]
fn an_empty_piece_between_full_ones_of_one_table_is_in_doubt() {
    let done = with_middle::<Vec<Row>>("pin 5", &["[]"], "_");
    assert_eq!(doubted(&done), [""]);
}

#[test]
fn a_dispute_about_a_judgement_shows_the_pieces_that_it_rests_on() {
    let filler = "Nothing of note is said here. ".repeat(20);
    let text = format!("{filler}No pets, at first.\n\n{filler}Amended: pets are allowed.\n");
    let model = |request: &Request| match request.piece() {
        Some(piece) => json!(piece == 1).to_string(),
        None => json!({"part_1": request.prompt().contains("pets are allowed")}).to_string(),
    };
    let done = Extractor::<bool>::new().piece_size(700).run(task(&text), model).unwrap();
    assert!(done.value && done.attempts[2].prompt.contains("No pets"));
}

#[test]
fn a_lost_run_goes_on_only_if_its_replies_are_kept() {
    let model = |request: &Request| match request.piece() {
        Some(0) => Reply::new("No.").with_finish(Finish::Refusal),
        _ => Reply::new(its_number(request)),
    };
    let (task, extractor) = numbers(20);
    let error = extractor.run(task.clone(), model).unwrap_err();
    assert_eq!((error.kind(), error.attempts().len()), (ErrorKind::Refused, 1));
    let folder = TempDir::new().unwrap();
    let error = extractor.model("m").cache_in(folder.path()).run(task, model).unwrap_err();
    assert_eq!(error.attempts().len(), 20);
}

fn party(name: &'static str, role: &str) -> (&'static str, Value) {
    let line = format!("{name} {role}").leak();
    (line, json!([{"name": name, "roles": [role]}]))
}

#[test]
fn a_key_that_one_piece_gives_twice_merges_nothing() {
    let bolt = json!({"name": "bolt", "roles": []});
    let pieces = [("bolt", json!([bolt])), ("bolt, bolt", json!([bolt, bolt]))];
    let done = run::<Vec<Party>>(&pieces, &[]).unwrap();
    assert_eq!((done.value.len(), doubted(&done)), (3, vec!["[1]", "[2]"]));
}

#[test]
fn what_two_pieces_both_list_under_one_key_is_in_doubt() {
    let done = run::<Vec<Party>>(&[party("Ann", "buyer"), party("Ann", "buyer")], &[]).unwrap();
    assert_eq!((done.value[0].roles.len(), doubted(&done)), (2, vec!["[0].roles"]));
}

#[test]
fn keys_that_are_only_alike_leave_a_doubt_and_a_filler_is_no_key() {
    for (one, other, items, doubts) in [
        ("Acme Ltd", "Acme  Ltd", 1, 0),
        ("Acme Ltd", "ACME LTD", 1, 1),
        ("mW", "MW", 2, 1),
        ("Mb", "MB", 2, 1),
        ("meter in mW", "meter in MW", 2, 1),
        ("C++", "C#", 2, 1),
        ("unknown", "unknown", 2, 0),
    ] {
        let done = run::<Vec<Party>>(&[party(one, "buyer"), party(other, "seller")], &[]).unwrap();
        assert_eq!((done.value.len(), done.doubts().len()), (items, doubts), "{one}, {other}");
    }
}

#[test]
fn a_filler_never_beats_a_value_that_its_piece_has() {
    for filler in ["N/A", "", "not stated"] {
        let done =
            run::<String>(&[("Hello", json!(filler)), ("Acme", json!("Acme"))], &[]).unwrap();
        assert_eq!((done.value.as_str(), done.doubts()), ("Acme", &[][..]));
    }
    let none_chosen = [json!("Hm.")];
    let pieces = [("Seller: N/A", json!("N/A")), ("Acme", json!("Acme"))];
    assert_eq!(run::<String>(&pieces, &none_chosen).unwrap().value, "Acme");
    let done = run::<u32>(&[("Hello", json!(0)), ("Total 90", json!(90))], &none_chosen).unwrap();
    assert_eq!((done.value, done.doubts()[0].reasons()), (90, &[Reason::PiecesDiffer][..]));
}

#[test]
fn a_count_of_each_piece_is_not_taken_for_that_of_the_whole() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Census {
        count: u32,
        sizes: Vec<u32>,
        #[llm(sourced = false, max = 5)]
        rating: Option<u8>,
    }
    let piece = ("2 and 9", json!({"count": 2, "sizes": [2, 9]}));
    let error = run::<Census>(&[piece.clone(), piece], &[]).unwrap_err();
    assert!(error.to_string().contains("count"), "{error}");
    let error = run::<u32>(&[("a b c", json!(3)), ("d e", json!(2))], &[json!(3)]).unwrap_err();
    assert_eq!((error.attempts().len(), error.pieces().len()), (2, 2));

    let stated = ("4 in all: 2 and 9", json!({"count": 4, "sizes": [2, 9], "rating": 3}));
    let rest = ("7 and 8", json!({"count": null, "sizes": [7, 8], "rating": 5}));
    let done = run::<Census>(&[stated, rest], &[json!({"part_1": 5})]).unwrap();
    assert_eq!((done.value.count, done.value.rating), (4, Some(5)));
}

#[test]
fn a_key_is_in_the_fingerprint_of_a_task_that_is_cut_and_an_older_log_still_resumes() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Unkeyed {
        name: String,
        city: Option<String>,
        roles: Vec<String>,
    }
    let keyed = Extractor::<Vec<Party>>::new().label("parties").piece_size(4);
    let unkeyed = Extractor::<Vec<Unkeyed>>::new().label("parties").piece_size(4);
    let (short, long) = (task("Ann\n"), task("Ann\nAnn\n").with_id("1"));
    assert_eq!(keyed.fingerprint(&short), unkeyed.fingerprint(&short));
    assert_ne!(keyed.fingerprint(&long), unkeyed.fingerprint(&long));

    let folder = TempDir::new().unwrap();
    let model = |_: &Request| r#"[{"name": "Ann", "roles": []}]"#;
    for (version, is_resumed) in [(3, true), (4, false)] {
        let log = folder.path().join(format!("{version}.jsonl"));
        unkeyed.job().resume_from(&log).run([long.clone()], model, drop).unwrap();
        let mut line: Value = std::fs::read_to_string(&log).unwrap().parse().unwrap();
        line["version"] = json!(version);
        std::fs::write(&log, format!("{line}\n")).unwrap();
        let mut resumed = Vec::new();
        let job = keyed.job().resume_from(&log);
        job.run([long.clone()], model, |finished| resumed.push(finished.resumed)).unwrap();
        assert_eq!(resumed, [is_resumed]);
    }
}
