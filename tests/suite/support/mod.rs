#[cfg(feature = "client")]
pub mod host;
pub mod random;
#[cfg(feature = "client")]
pub mod server;

use llm_json_core::read::{Code, Decoder, Rejection};
use llm_json_core::{LlmOutput, Schema};
use serde::Deserialize;
use serde_json::Value;

/// A support ticket.
#[derive(Clone, Debug, PartialEq, serde::Serialize, Deserialize, LlmOutput)]
pub struct Ticket {
    #[llm(one_of = ["bug", "feature", "question"], synonyms("defect" = "bug"))]
    pub category: String,
    /// One sentence, in the customer's language.
    #[llm(not_blank, max_len = 200)]
    pub summary: String,
    #[llm(min = 1, max = 5, check = not_four)]
    pub priority: u8,
}

fn not_four(value: &u8) -> Result<(), String> {
    if *value == 4 { Err("4 is reserved".to_owned()) } else { Ok(()) }
}

pub const GOOD: &str = r#"{"category": "bug", "summary": "It crashes.", "priority": 2}"#;
pub const BAD: &str = r#"{"category": "bug", "summary": "It crashes.", "priority": 9}"#;

pub fn ticket() -> Ticket {
    serde_json::from_str(GOOD).unwrap()
}

pub fn schema(json_schema: &Value) -> Schema {
    Schema::from_json_schema(json_schema).unwrap_or_else(|error| panic!("{error}: {json_schema}"))
}

pub fn decoder(json_schema: Value) -> Decoder<Value> {
    Decoder::from_schema(schema(&json_schema))
}

pub fn issues(rejection: &Rejection) -> Vec<(&str, Code)> {
    rejection.issues().iter().map(|issue| (issue.path(), issue.code())).collect()
}

/// Asserts that `reply` has exactly these issues.
#[track_caller]
pub fn assert_issues<T: LlmOutput + std::fmt::Debug>(reply: &str, expected: &[(&str, Code)]) {
    let rejection = T::from_reply(reply).expect_err(reply);
    assert_eq!(issues(&rejection), expected, "{rejection}");
}
