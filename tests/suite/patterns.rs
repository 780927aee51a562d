//! What a pattern or a format means, and which servers may see it.

use crate::support::{decoder, schema};
use llm_json_core::LlmOutput;
use llm_json_core::prompts::Dialect;
use serde_json::json;

#[test]
fn a_pattern_goes_to_a_provider_only_in_words() {
    let code = schema(&json!({"type": "string", "pattern": "^[A-Z]{3}$"}));
    for dialect in [Dialect::OpenAi, Dialect::Anthropic, Dialect::Gemini, Dialect::LlamaCpp] {
        let lowered = code.lower(dialect).unwrap().to_string();
        assert!(lowered.contains("^[A-Z]{3}$") && !lowered.contains("\"pattern\":"), "{lowered}");
    }
}

#[test]
fn a_json_schemas_pattern_means_what_ecma_262_says() {
    for (pattern, text, matches) in [
        ("^.+$", "\r", false),
        (r"\bfoo\b", "éfoo", true),
        ("^[+--]$", ",", true),
        ("^(?=a)(?!ab)", "ab", false),
        ("^[^]$", "\n", true),
        ("^[a-z[]$", "[", true),
        (r"^\0$", "\0", true),
        (r"^\p{L}{1,300}$", "élan", true),
    ] {
        let result =
            decoder(json!({"type": "string", "pattern": pattern})).decode(json!(text).to_string());
        assert_eq!(result.is_ok(), matches, "{pattern}");
    }
}

#[test]
fn formats_follow_their_standards() {
    for (format, text, is_valid) in [
        ("uri", "http://[x", false),
        ("uri", "http://a:port/", false),
        ("uri", "a:#b#c", false),
        ("email", "\"a b\"@example.com", true),
        ("email", "a@[1.2.3.4]", true),
        ("duration", "PT1.5S", false),
    ] {
        let result =
            decoder(json!({"type": "string", "format": format})).decode(json!(text).to_string());
        assert_eq!(result.is_ok(), is_valid, "{text}");
    }
    let shown = schema(&json!({"type": "string", "format": "duration"}))
        .text(llm_json_core::prompts::Wording::Compact);
    assert!(shown.contains("whole numbers"), "{shown}");
}

#[test]
fn a_derives_word_class_is_ascii() {
    #[derive(serde::Deserialize, LlmOutput)]
    #[expect(dead_code)]
    struct Word(#[llm(pattern = r"^\w+$", example = "elan")] String);
    assert!(Word::from_reply(r#""elan""#).is_ok() && Word::from_reply(r#""élan""#).is_err());
}
