//! Replies that a run-time schema reads well, but that a Rust type could get wrong.

use llm_json_core::LlmOutput;
use rust_decimal::Decimal;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::num::NonZeroI32;

#[test]
fn an_alias_that_only_serde_knows_is_read() {
    #[derive(Deserialize, schemars::JsonSchema)]
    struct Address {
        #[expect(dead_code)]
        city: String,
        #[serde(alias = "zip")]
        postcode: Option<String>,
    }
    let parsed = Address::from_reply(r#"{"city": "Ely", "zip": "1011"}"#).unwrap();
    assert_eq!(parsed.value.postcode.as_deref(), Some("1011"));
}

#[test]
fn pairs_are_entries_and_not_a_map_of_two_keys() {
    let parsed = BTreeMap::<String, String>::from_reply(r#"[{"key": "env", "value": "prod"}]"#);
    assert_eq!(parsed.unwrap().value, [("env".to_owned(), "prod".to_owned())].into());
}

#[test]
fn no_number_is_rounded_silently() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Share(#[llm(max = 1)] Decimal);
    assert_eq!(
        Share::from_reply("0.1000000000000000001").unwrap().value.0.to_string(),
        "0.1000000000000000001"
    );
    for reply in ["1e-32", "1.0000000000000000001", "0.123456789012345678901234567890123"] {
        assert!(Share::from_reply(reply).is_err(), "{reply}");
    }
}

#[test]
fn non_zero_and_naive_types_can_be_read_and_tell_their_form() {
    assert_eq!(NonZeroI32::from_reply("-3").unwrap().value.get(), -3);
    assert!(NonZeroI32::from_reply("0").is_err());
    for text in [chrono::NaiveDateTime::schema_text(), chrono::NaiveTime::schema_text()] {
        assert!(text.to_lowercase().contains("hh:mm:ss"), "{text}");
    }
}

#[test]
fn a_time_with_no_zone_is_held_to_its_format() {
    fn check<T: LlmOutput + std::fmt::Debug>(good: &[&str], bad: &[&str]) {
        for text in good {
            assert!(T::from_reply(format!("{text:?}")).is_ok(), "{text}");
        }
        for text in bad {
            let rejection = T::from_reply(format!("{text:?}")).expect_err(text);
            assert!(rejection.to_string().contains("hh:mm:ss, with no zone"), "{rejection}");
        }
    }
    check::<chrono::NaiveTime>(
        &["14:30:59", "14:30", "9:30", "14:30:00.25", "23:59:60"],
        &["14:30:60", "14:30:00Z", "14:30:00+02:00", "2:3", "24:00:00", "2:30 pm", "14:30.5", ""],
    );
    check::<chrono::NaiveDateTime>(
        &["2025-04-03T14:30:00", "0025-04-03T9:30:00.5", "2016-12-31T23:59:60"],
        &[
            "25-04-03T14:30:00",
            "2025-04-03T14:30:60",
            "2025-02-30T14:30:00",
            "2025-04-03T14:30",
            "2025-04-03 14:30:00",
            "2025-04-03T14:30:00Z",
            "14:30:00",
        ],
    );
}
