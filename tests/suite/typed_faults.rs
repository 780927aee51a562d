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
