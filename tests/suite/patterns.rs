//! What a pattern or a format means, and which servers may see it.

use crate::support::{decoder, schema};
use llm_json_core::{Dialect, LlmOutput};
use serde_json::json;

fn is_sent(pattern: &str, dialect: Dialect) -> bool {
    let lowered = schema(&json!({"type": "string", "pattern": pattern})).lower(dialect).unwrap();
    lowered.to_string().contains("\"pattern\":")
}

#[test]
fn a_pattern_goes_only_where_it_is_known_to_be_safe() {
    for pattern in [r"^€?[0-9]{2}$", "^é+$", "^[!-/]{6}$"] {
        assert!(!is_sent(pattern, Dialect::LlamaCpp), "{pattern}");
    }
    // These are sent in another spelling, or not at all.
    for (pattern, hazard) in [(r"^[a-z0-9\.]{3}$", r"\."), ("^a{2}?$", "}?")] {
        let lowered =
            schema(&json!({"type": "string", "pattern": pattern})).lower(Dialect::LlamaCpp);
        assert!(
            !lowered.unwrap().to_value()["pattern"].as_str().unwrap_or_default().contains(hazard)
        );
    }
    assert!(is_sent(r"^[\w.-]+$", Dialect::OpenAi) && is_sent(r"^[\w.-]+$", Dialect::Anthropic));
    assert!(!is_sent("^(?!x)a+$", Dialect::OpenAi));

    #[derive(serde::Deserialize, LlmOutput)]
    #[expect(dead_code)]
    struct RustOnly(#[llm(pattern = r"\<a\U0001F600")] String);
    for dialect in [Dialect::OpenAi, Dialect::Anthropic] {
        assert!(!RustOnly::schema().lower(dialect).unwrap().to_string().contains("\"pattern\":"));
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
        .text(llm_json_core::Wording::Compact);
    assert!(shown.contains("whole numbers"), "{shown}");
}

#[test]
fn a_derives_word_class_is_ascii() {
    #[derive(serde::Deserialize, LlmOutput)]
    #[expect(dead_code)]
    struct Word(#[llm(pattern = r"^\w+$", example = "elan")] String);
    assert!(Word::from_reply(r#""elan""#).is_ok() && Word::from_reply(r#""élan""#).is_err());
}
