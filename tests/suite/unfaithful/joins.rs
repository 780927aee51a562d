//! A list that was continued is free of doubt only if its join has one reading.

use super::script::Outcome::{Last, Merged, Refused};
use super::script::{Row, play};
use crate::properties::for_each_seed;
use llm_json_core::model::Finish;
use llm_json_core::{Extractor, Reply, Request};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// How many of the kept items `request` asks for again, if it asks for the rest of a list.
fn asked_overlap(request: &Request) -> Option<usize> {
    request.prompt().split_once("with those ")?.1.split(' ').next()?.parse().ok()
}

#[test]
fn wherever_the_model_goes_on_from_the_list_is_right_or_in_doubt() {
    let (obeyed, clean) = (AtomicUsize::new(0), AtomicUsize::new(0));
    for_each_seed(|rng| {
        let kinds = rng.choice([2, 3, 50, 1_000_000]).unwrap();
        let rows: Vec<u32> = (0..rng.usize(30..60)).map(|_| 10 + rng.u32(..kinds)).collect();
        let kept = rng.usize(4..rows.len() - 4);
        let slip = rng.usize(1..4);
        for conduct in 0..6 {
            let model = |request: &Request| {
                if request.attempt() == 1 {
                    let start = json!(rows[..kept]).to_string().replace(']', ",");
                    return Reply::new(start).with_finish(Finish::Length);
                }
                let asked = kept - asked_overlap(request).unwrap_or(kept);
                let rest = match conduct {
                    0 => rows[asked..].to_vec(),
                    1 => rows[kept..].to_vec(),
                    2 => rows[asked.saturating_sub(slip)..].to_vec(),
                    3 => rows[kept.min(asked + slip)..].to_vec(),
                    4 => rows.clone(),
                    _ if asked == 0 => rows.clone(),
                    _ => [&rows[asked..kept + slip], &rows].concat(),
                };
                Reply::new(json!(rest).to_string())
            };
            let result = Extractor::<Vec<u32>>::new().max_retries(1).run("List them.", model);
            obeyed.fetch_add(usize::from(conduct == 0), Relaxed);
            let Ok(done) = result else { continue };
            clean.fetch_add(usize::from(conduct == 0 && done.doubts().is_empty()), Relaxed);
            let replies = Vec::from_iter(done.attempts.iter().map(|attempt| &attempt.reply.text));
            assert!(done.value == rows || conduct > 0, "{rows:?}\n{replies:?}");
            assert!(done.value == rows || !done.doubts().is_empty(), "{rows:?}\n{replies:?}");
        }
    });
    assert!(clean.into_inner() * 100 >= obeyed.into_inner() * 95);
}

#[test]
fn a_kept_item_that_comes_again_leaves_a_doubt() {
    #[rustfmt::skip]
    play(Extractor::<Vec<String>>::new(), &[
        (r#"["c", "a", "d", "b", … | ["d", "b", "e", "a", "f"]"#, Merged(r#"["c", "a", "d", "b", "e", "a", "f"]"#, &[""])),
    ]);
    #[rustfmt::skip]
    play(Extractor::<Vec<u8>>::new(), &[
        ("[1, 2, 3, 4, … | [3, 4, 5, 2, 6]", Merged("[1, 2, 3, 4, 5, 2, 6]", &[""])),
    ]);
}

#[test]
fn a_value_that_was_only_closed_has_not_been_gone_on_with() {
    #[rustfmt::skip]
    play(Extractor::<Value>::new(), &[
        (r#"{"payee": "Acme", "cents": 125… | {"payee": "Acme", "cents": 125}"#, Last(&["cents"])),
        (r#"{"payee": "Acme", "cents": 125… | {"payee": "Acme", "cents": 1250}"#, Last(&[])),
        (r#"{"body": "It's so. He shall no… | {"body": "It's so. He shall no"}"#, Last(&["body"])),
        (r#"{"body": "It's so. He shall no… | {"body": "It's so. He shall not."}"#, Last(&[])),
        (r#"{"body": "He shall no… | {"body": "He shall no", "page": 3}"#, Last(&["body"])),
        ("[14, 15, 16, 1… | [15, 16, 1, 2]", Merged("[14, 15, 16, 1, 2]", &[])),
        ("[14, 15, 16, 1… | [15, 16, 1]", Merged("[14, 15, 16, 1]", &["[3]"])),
    ]);
}

#[test]
fn a_field_that_was_not_reached_or_now_differs_is_in_doubt() {
    #[rustfmt::skip]
    play(Extractor::<Row>::new(), &[
        (r#"{"a": 1, "c": [1, 2, 3, … | {"c": [2, 3, 4]}"#, Merged(r#"{"a": 1, "c": [1, 2, 3, 4]}"#, &["b"])),
        (r#"{"a": 1, "c": [1, 2, 3, … | {"c": [2, 3, 4], "b": null}"#, Merged(r#"{"a": 1, "c": [1, 2, 3, 4]}"#, &[])),
        (r#"{"a": 1, "c": [1, 2, 3, … | {"a": 9, "c": [2, 3, 4], "b": 3}"#, Merged(r#"{"a": 1, "b": 3, "c": [1, 2, 3, 4]}"#, &["a"])),
    ]);
}

#[test]
fn a_whole_block_before_the_one_that_was_cut_off_is_not_forgotten() {
    for second in ["", "[1, 2, "] {
        let first = format!("```json\n[1, 2, 3, 4, 5]\n```\nAgain:\n```json\n{second}…");
        play(
            Extractor::<Vec<u8>>::new(),
            &[
                (&format!("{first} | [1, 2, 3]"), Refused),
                (&format!("{first} | [1, 2, 3, 4, 5]"), Last(&[])),
            ],
        );
    }
}

#[test]
fn a_tail_that_repeats_is_not_kept() {
    for unit in [r#""x", "#, r#""x", "y", "#, r#""x", "y", "z", "#] {
        let start = format!(r#"["a", "b", {}"#, unit.repeat(20));
        let whole = format!(r#"["a", "b", {unit}"c"]"#);
        let model = |request: &Request| {
            assert_eq!(asked_overlap(request), None);
            match request.attempt() {
                1 => Reply::new(start.trim_end_matches(", ")).with_finish(Finish::Length),
                _ => Reply::new(&whole),
            }
        };
        let done = Extractor::<Vec<String>>::new().run("List them.", model).unwrap();
        assert_eq!((json!(done.value), done.doubts()), (whole.parse().unwrap(), &[][..]));
    }
}
