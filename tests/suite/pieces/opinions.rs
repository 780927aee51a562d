//! An opinion confirms a value only if it has no doubts of its own, and is another model's.

use super::task;
use llm_json_core::doubt::Reason;
use llm_json_core::model::Finish;
use llm_json_core::read::Mode;
use llm_json_core::{Extraction, Extractor, LlmOutput, Reply, Request};

fn unconfirmed<T>(done: &Extraction<T>) -> Vec<&str> {
    let doubts = done.doubts().iter().filter(|doubt| doubt.reasons() == [Reason::NoOpinion]);
    doubts.map(|doubt| doubt.path()).collect()
}

fn with_opinion<T: LlmOutput>() -> Extractor<T> {
    Extractor::new().model("a").second_opinions(["b"])
}

#[test]
fn an_opinion_that_withdrew_a_row_or_was_salvaged_confirms_nothing() {
    let withdraws = |request: &Request| match (request.opinion(), request.attempt()) {
        (Some(_), 1) => "[1, 2, 300]",
        _ => "[1, 2]",
    };
    let done = with_opinion::<Vec<u8>>().run("Ages?", withdraws).unwrap();
    assert_eq!(unconfirmed(&done), ["[0]", "[1]"]);

    let is_cut_off = |request: &Request| match request.opinion() {
        Some(_) => Reply::new("[1, 2, 3").with_finish(Finish::Length),
        None => Reply::new("[1, 2]"),
    };
    let done = with_opinion::<Vec<u8>>().mode(Mode::Salvage).run("Ages?", is_cut_off).unwrap();
    assert_eq!(unconfirmed(&done), ["[0]", "[1]"]);
}

#[test]
fn an_opinion_whose_pieces_differ_does_not_confirm_that_field() {
    let model = |request: &Request| match (request.opinion(), request.piece()) {
        (None, Some(1)) => "null",
        (Some(_), Some(1)) => "99",
        _ => "10",
    };
    let done = with_opinion::<u8>().piece_size(3).run(task("10\n99\n"), model).unwrap();
    assert_eq!((done.value, unconfirmed(&done)), (10, vec![""]));
}

#[test]
fn a_model_that_took_over_does_not_confirm_itself() {
    let model = |request: &Request| if request.model() == Some("a") { "Hm." } else { "true" };
    let done = with_opinion::<bool>().escalate_to("b", 1).run("Is 7 prime?", model).unwrap();
    assert_eq!(unconfirmed(&done), [""]);
}

#[test]
fn a_field_that_was_left_out_is_unconfirmed_too() {
    let model = |request: &Request| match request.opinion() {
        Some(_) => "Hm.",
        None => r#"{"name": "Ann", "roles": []}"#,
    };
    let done = with_opinion::<super::Party>().run("Who?", model).unwrap();
    assert_eq!(unconfirmed(&done), ["city", "name", "roles"]);
}
