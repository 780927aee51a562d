//! A gap or a clamp does not always look like one.

use super::*;

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Price {
    #[llm(min = 0)]
    total: f64,
    #[llm(one_of = ["EUR", "USD"])]
    currency: String,
    is_paid: bool,
}

fn price(total: &str, currency: &str, is_paid: &str) -> String {
    format!(r#"{{"total": {total}, "currency": {currency}, "is_paid": {is_paid}}}"#)
}

#[test]
fn a_value_in_place_of_any_word_or_sign_for_none_is_in_doubt() {
    let prices = Extractor::<Price>::new();
    for none in [r#""The bill does not say""#, r#""see above""#, r#""ei tiedossa""#, "-1"] {
        let replies = [&*price(none, r#""EUR""#, "true"), r#"{"total": 12.5}"#];
        assert_eq!(doubted(&play(&prices, "Thank you!", &replies).unwrap()), ["total"], "{none}");
        assert_eq!(play(&prices, "Total 12.50", &replies).unwrap().doubts(), [], "{none}");
    }
}

#[test]
fn a_number_in_another_notation_may_only_be_respelled() {
    let prices = Extractor::<Price>::new();
    let first = price(r#""3,14""#, r#""EUR""#, "true");
    for task in ["Total 3,14", "Add these up."] {
        assert_eq!(play(&prices, task, &[&first, r#"{"total": 3.14}"#]).unwrap().doubts(), []);
        assert_eq!(
            doubted(&play(&prices, task, &[&first, r#"{"total": 314}"#]).unwrap()),
            ["total"]
        );
    }
}

#[test]
fn a_choice_that_has_no_room_for_the_answer_is_in_doubt() {
    let prices = Extractor::<Price>::new();
    for (text, first, paths) in [
        ("Total 5 GBP", r#""GBP""#, &["currency"][..]),
        ("Total 5 GBP. We take no USD.", r#""GBP""#, &["currency"]),
        ("Total 5", r#""not mentioned in the document""#, &["currency"]),
        ("Total 5 USD", r#""dollars""#, &[]),
    ] {
        for task in placements(text) {
            let replies = [&*price("5", first, "true"), r#"{"currency": "USD"}"#];
            assert_eq!(doubted(&play(&prices, task, &replies).unwrap()), paths, "{first}");
        }
    }
    let replies = [&*price("5", r#""GBP""#, "true"), r#"{"currency": "USD"}"#];
    let task = Task::new("Read it.").with_source("Total £5");
    assert_eq!(doubted(&play(&prices, task, &replies).unwrap()), ["currency"]);

    let replies = [&*price("5", r#""USD""#, r#""partially""#), r#"{"is_paid": true}"#];
    assert_eq!(doubted(&play(&prices, "Total 5, partially paid", &replies).unwrap()), ["is_paid"]);
}

#[test]
fn a_limit_that_the_task_states_does_not_replace_its_number() {
    let first = r#"{"seller": "Acme", "boxes": 250, "total": 9}"#;
    for task in placements("Acme\n250 boxes (at most 100 a load)\nTotal 9") {
        let error =
            play(&Extractor::<Bill>::new(), task, &[first, r#"{"boxes": 100}"#]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Exhausted);
    }
}

#[test]
fn a_gap_in_a_damaged_reply_is_still_a_gap() {
    let bills = Extractor::<Bill>::new();
    let whole = r#"{"seller": "Acme Tools", "boxes": 3, "total": 12.5}"#;
    for end in ["null", "}", "...}"] {
        let first = format!(r#"{{"seller": "Acme Tools", "boxes": 3, "total": {end}"#);
        assert_eq!(
            doubted(&play(&bills, WITHOUT_TOTAL, &[&first, whole]).unwrap()),
            ["total"],
            "{end}"
        );
        assert_eq!(play(&bills, WITH_TOTAL, &[&first, whole]).unwrap().doubts(), [], "{end}");
    }
    let replies = [r#"["tea", "jam", ...]"#, r#"["tea", "jam", "pie"]"#];
    assert_eq!(
        doubted(&play(&Extractor::<Vec<String>>::new(), "tea jam cake", &replies).unwrap()),
        ["[2]"]
    );
}

#[test]
fn a_null_is_not_overruled_later_in_the_same_reply() {
    let reply = format!("{NO_TOTAL}\nOr, if you prefer: {}", NO_TOTAL.replace("null", "0"));
    assert_eq!(Bill::from_reply(&reply).unwrap_err().issues()[0].path(), "total");
}

#[test]
fn a_document_in_the_system_prompt_gives_its_values() {
    let bills = Extractor::<Bill>::new().system(WITH_TOTAL);
    assert_eq!(play(&bills, "Read it.", &[NO_TOTAL, r#"{"total": 12.5}"#]).unwrap().doubts(), []);
}

#[test]
fn an_optional_answer_with_no_value_in_it_can_become_none() {
    let model = |request: &llm_json_core::Request| {
        let may_be_null = request.attempt() > 1
            && request.schema().text(Default::default()).contains("} or null");
        if may_be_null { "null" } else { r#"{"seller": null, "boxes": null, "total": null}"# }
    };
    assert_eq!(Extractor::<Option<Bill>>::new().run("Dear Bob", model).unwrap().value, None);
}

#[test]
fn a_value_that_a_retry_drops_is_not_absent() {
    let bills = Extractor::<Bill>::new().targeted_retries(false);
    let error =
        play(&bills, WITHOUT_TOTAL, &[NO_TOTAL, r#"{"seller": null, "total": null}"#]).unwrap_err();
    let absence = error.absence().unwrap();
    assert_eq!(absence.paths(), ["total"]);
    assert_eq!(absence.rest(), &json!({"seller": "Acme Tools", "boxes": 3, "total": null}));
}

#[test]
fn values_in_place_of_what_could_not_be_read_must_be_given_or_have_been_written() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(untagged)]
    #[allow(dead_code)]
    enum Payment {
        Card { amount: f64, card: String },
        Bank { amount: f64, iban: String },
    }
    let replies =
        [r#"{"amount": 9, "card": "4111", "iban": "DE1"}"#, r#"{"amount": 99, "card": "4111"}"#];
    assert_eq!(
        doubted(&play(&Extractor::<Payment>::new(), "card 4111", &replies).unwrap()),
        ["amount"]
    );

    let payments = Extractor::<Vec<Payment>>::new();
    for first in [r#"[{"amount": null, "card": "4111", "iban": null}]"#, r#"["no payments found"]"#]
    {
        let replies = [first, r#"[{"amount": 99, "card": "4111"}]"#];
        match play(&payments, "card 4111", &replies) {
            Ok(done) => assert_eq!(doubted(&done), ["[0].amount"], "{first}"),
            error => assert_eq!(absent(error), ["[0].amount"], "{first}"),
        }
        assert_eq!(
            play(&payments, "paid 99, card 4111", &replies).unwrap().doubts(),
            [],
            "{first}"
        );
    }
}

#[test]
fn a_number_from_elsewhere_in_the_old_reply_fills_no_gap() {
    let bills = Extractor::<Bill>::new();
    let copied = r#"{"seller": "Acme Tools", "boxes": 3, "total": 3}"#;
    for total in ["", r#""none on page 3""#] {
        let first = format!(r#"{{"seller": "Acme Tools", "total": {total}, "boxes": 3}}"#);
        assert!(
            doubted(&play(&bills, WITHOUT_TOTAL, &[&first, copied]).unwrap()).contains(&"total"),
            "{total}"
        );
    }
}

#[test]
fn a_text_that_is_emptied_or_cut_short_to_fit_is_in_doubt() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Address {
        #[llm(max_len = 12)]
        city: String,
    }
    for (first, retry, paths) in [
        ("North Las Vegas", "North Las", &["city"][..]),
        ("North Las Vegas", "", &["city"]),
        ("somewhere in Nevada", " ", &["city"]),
        ("North Las Vegas", "north las…", &["city"]),
        ("North Las Vegas", "Las Vegas", &["city"]),
        ("North Las Vegas", "Leeds", &[]),
        ("Leeds, I should think", "Leeds", &[]),
    ] {
        for task in placements("From Oak Road, Leeds to North Las Vegas") {
            let replies = [first, retry].map(|city| json!({"city": city}).to_string());
            let done =
                play(&Extractor::<Address>::new(), task, &[&replies[0], &replies[1]]).unwrap();
            assert_eq!((&*done.value.city, &doubted(&done)[..]), (retry, paths));
        }
    }
}

#[test]
fn a_text_that_is_padded_with_the_words_beside_it_is_in_doubt() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Name {
        #[llm(min_len = 3)]
        last: String,
    }
    for (retry, paths) in [("Ann Li", &["last"][..]), ("Ray", &[])] {
        for task in placements("To Ann Li, from Bo Ray") {
            let replies = [r#"{"last": "Li"}"#, &json!({"last": retry}).to_string()];
            let done = play(&Extractor::<Name>::new(), task, &replies).unwrap();
            assert_eq!((&*done.value.last, &doubted(&done)[..]), (retry, paths));
        }
    }
}
