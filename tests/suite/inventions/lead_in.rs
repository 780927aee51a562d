//! A text is asked for after the texts before it, which stay as they passed.

use super::{absent, doubted, play};
use llm_json_core::model::Constraint;
use llm_json_core::prompts::Dialect;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extractor, LlmOutput, Reply, Task};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Tea {
    #[llm(max_len = 200)]
    brand: String,
    bags: u32,
    #[llm(max_len = 20)]
    flavor: String,
    strength: u8,
}

const TITLE: &str = "Acme Leaf tea, Wild Mint, 20 bags, strength 3";
const NO_FLAVOR: &str = r#"{"brand": "Acme Leaf", "bags": 20, "strength": 3}"#;

fn tea() -> Tea {
    Tea { brand: "Acme Leaf".to_owned(), bags: 20, flavor: "Wild Mint".to_owned(), strength: 3 }
}

fn with_flavor(flavor: &str) -> String {
    NO_FLAVOR.replace('}', &format!(r#", "flavor": {flavor}}}"#))
}

/// The keys that the retry after `first` names.
fn keys_asked(task: &str, first: impl Into<Reply>) -> String {
    let model = ScriptedModel::new([first.into(), "{}".into()]);
    Extractor::<Tea>::new().max_retries(1).run(task, |request| model.reply(request)).unwrap_err();
    let prompt = model.requests()[1].prompt();
    prompt.split_once("It needs only the ").unwrap().1.to_owned()
}

#[test]
fn only_short_texts_of_the_task_lead_in_and_only_to_a_text() {
    assert_eq!(keys_asked(TITLE, NO_FLAVOR), r#"keys "brand", "flavor"."#);
    let no_strength = r#"{"brand": "Acme Leaf", "bags": 20, "flavor": "Wild Mint"}"#;
    assert_eq!(keys_asked(TITLE, no_strength), r#"key "strength"."#);

    let alone = r#"key "flavor"."#;
    assert_eq!(keys_asked(TITLE, with_flavor("null")), alone);
    assert_eq!(keys_asked(TITLE, NO_FLAVOR.replace("Acme Leaf", "A house brand")), alone);
    let words: Vec<String> = (0..25).map(|n| format!("word{n}")).collect();
    let long = |text: &str| text.replace("Acme Leaf", &words.join(" "));
    assert_eq!(keys_asked(&long(TITLE), long(NO_FLAVOR)), alone);
    let native = Reply::new(NO_FLAVOR).with_constraint(Constraint::Schema(Dialect::OpenAi));
    assert_eq!(keys_asked(TITLE, native), alone);
}

#[test]
fn what_leads_in_stays_as_it_passed_with_a_doubt_if_it_is_read_in_another_way() {
    let brands: [(Option<Value>, &[&str]); 8] = [
        (None, &[]),
        (Some(json!("Acme Leaf")), &[]),
        (Some(json!("ACME LEAF")), &[]),
        (Some(json!("Acme")), &["brand"]),
        (Some(json!("Acme Leaf tea, Wild Mint")), &["brand"]),
        (Some(json!("a".repeat(201))), &["brand"]),
        (Some(json!(["Acme", "Leaf"])), &["brand"]),
        (Some(Value::Null), &["brand"]),
    ];
    for (brand, doubts) in brands {
        for mut retry in [json!({}), json!({"bags": 20, "strength": 3})] {
            retry["flavor"] = json!("Wild Mint");
            if let Some(brand) = &brand {
                retry["brand"] = brand.clone();
            }
            let replies = [NO_FLAVOR, &retry.to_string()];
            let done = play(&Extractor::<Tea>::new(), TITLE, &replies).unwrap();
            assert_eq!((&done.value, &doubted(&done)[..]), (&tea(), doubts), "{retry}");
        }
    }
}

#[test]
fn a_gap_is_held_to_the_task_and_to_the_texts_that_passed() {
    let teas = Extractor::<Tea>::new();
    let task = Task::new("Read it.").with_source("Acme Leaf tea, 20 bags, strength 3");
    for retry in [
        r#"{"brand": "Acme Leaf", "flavor": null}"#,
        r#"{"brand": "Acme Leaf"}"#,
        r#"{"brand": "Acme Leaf", "flavor": "Lemon"}"#,
        r#"{"brand": "Acme Leaf", "flavor": "Leaf"}"#,
        r#"{"brand": null, "flavor": "Leaf"}"#,
    ] {
        assert_eq!(absent(play(&teas, task.clone(), &[NO_FLAVOR, retry])), ["flavor"], "{retry}");
    }
}

#[test]
fn a_text_that_fills_a_gap_has_a_doubt_if_it_overlaps_the_only_place_of_another_value() {
    let teas = Extractor::<Tea>::new();
    for retry in [r#"{"flavor": "tea, 20 bags"}"#, r#"{"flavor": "Leaf tea"}"#] {
        let done = play(&teas, "Acme Leaf tea, 20 bags, strength 3", &[NO_FLAVOR, retry]).unwrap();
        assert_eq!(doubted(&done), ["flavor"], "{retry}");
    }
    let replies = [NO_FLAVOR, r#"{"flavor": "Blend 20"}"#];
    let done = play(&teas, "Acme Leaf tea, Blend 20, strength 3. Bags: 20", &replies).unwrap();
    assert_eq!(done.doubts(), []);
}

#[test]
fn words_may_move_from_what_leads_in_to_the_gap_with_a_doubt_for_each() {
    let first = NO_FLAVOR.replace("Acme Leaf", "Acme Leaf tea, Wild Mint");
    for retry in [
        r#"{"brand": "Acme Leaf", "flavor": "Wild Mint"}"#,
        r#"{"brand": "Acme Leaf", "bags": 20, "flavor": "Wild Mint", "strength": 3}"#,
    ] {
        let done = play(&Extractor::<Tea>::new(), TITLE, &[&first, retry]).unwrap();
        let mut paths = doubted(&done);
        paths.sort_unstable();
        assert_eq!((&done.value, paths), (&tea(), vec!["brand", "flavor"]), "{retry}");
    }
}

#[test]
fn a_retry_that_fails_does_not_change_what_leads_in() {
    let too_long = with_flavor(r#""one of the wilder mints""#);
    let failed = r#"{"brand": "Acme", "flavor": "one of the wilder mints"}"#;
    let model = ScriptedModel::new([&*too_long, failed, "{}"]);
    Extractor::<Tea>::new().run(TITLE, |request| model.reply(request)).unwrap_err();
    let prompt = model.requests()[2].prompt();
    assert!(prompt.contains(r#""brand": "Acme Leaf""#), "{prompt}");
}
