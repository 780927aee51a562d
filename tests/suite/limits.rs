//! Input past a limit is refused, and input below it cannot exhaust the stack.

mod budgets;

use crate::support::{decoder, issues};
use llm_json_core::LlmOutput;
use llm_json_core::read::{Code, Limits, Mode};
use serde::Deserialize;
use serde_json::{Value, json};

fn nested(open: &str, core: &str, close: &str, depth: usize) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn size_and_depth_are_limited_and_adjustable() {
    let huge = Value::from_reply(" ".repeat((16 << 20) + 1)).unwrap_err();
    assert_eq!(issues(&huge), [("", Code::TooLarge)]);
    assert!(huge.reply().len() <= 1000);

    assert!(Value::from_reply(nested("[", "", "]", 128)).is_ok());
    for depth in [129, 1_000_000] {
        let rejection = Value::from_reply(nested("[", "", "]", depth)).unwrap_err();
        assert_eq!(issues(&rejection), [("", Code::TooDeep)]);
    }
    let deeper = Value::decoder().limits(Limits::default().max_depth(200));
    assert!(deeper.decode(nested("[", "", "]", 200)).is_ok());
}

#[test]
fn the_deepest_reply_fits_on_a_default_thread() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(tag = "kind")]
    #[expect(dead_code)]
    enum Chain {
        Link { next: Option<Box<Chain>> },
    }
    let limits = Limits::default().max_depth(usize::MAX);
    for mode in [Mode::Safe, Mode::Salvage] {
        let chain = Chain::decoder().limits(limits).mode(mode);
        assert!(chain.decode(nested("{Kind: link, next: ", "null", "}", 256)).is_ok());
        let faulty = chain.decode(nested("{Kind: link, next: ", "1", "}", 256));
        assert_eq!(faulty.is_ok(), mode == Mode::Salvage);
        assert!(chain.decode(nested("{data: ", "1", "}", 256)).is_err());
    }
}

#[test]
fn nested_unions_do_not_multiply() {
    let branch = |key: &str| json!({"type": "object", "properties": {"next": {"$ref": "#"}, key: {"type": "integer"}}, "required": [key]});
    let union =
        decoder(json!({"anyOf": [branch("a"), branch("b"), branch("c"), {"type": "null"}]}));
    assert!(union.decode(nested(r#"{"next": "#, "null", r#", "c": "1"}"#, 120)).is_ok());
    assert!(union.decode(nested(r#"{"next": "#, "true", r#", "c": 1}"#, 120)).is_err());
}

#[test]
fn a_list_of_itself_cannot_wrap_for_ever() {
    assert!(decoder(json!({"type": "array", "items": {"$ref": "#"}})).decode("1").is_err());
}

#[test]
fn thousands_of_faults_are_counted_but_not_all_listed() {
    let rejection = Vec::<u8>::from_reply(json!(vec![300; 5000]).to_string()).unwrap_err();
    assert_eq!(rejection.issues().len(), 1000);
    assert!(
        rejection.to_string().starts_with("reply rejected in the semantic layer, with 5000 issues")
    );
}

/// Each of these once took exponential or quadratic time, and would now hang the suite if it did.
#[test]
fn costly_kinds_of_input_get_an_answer() {
    let link = |n: usize| json!({"$ref": format!("#/$defs/d{n}")});
    let mut defs: Value =
        (0..30).map(|n| (format!("d{n}"), json!({"anyOf": [link(n + 1), link(n + 1)]}))).collect();
    defs["d30"] = json!({"type": "integer"});
    assert!(decoder(json!({"$ref": "#/$defs/d0", "$defs": defs})).decode("\"x\"").is_err());

    let lists =
        decoder(json!({"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#"}}]}));
    assert!(lists.decode(nested("[", &["\"1\""; 20_000].join(","), "]", 120)).is_ok());

    let repeats = format!("{{\"a\":1.{}}}{}", "0".repeat(200_000), "\n{\"a\":1}".repeat(5000));
    assert!(decoder(json!({"properties": {"a": {"type": "number"}}})).decode(repeats).is_ok());

    let members = |prefix: &str, value: Value| {
        (0..5000).map(|n| (format!("{prefix}{n}x"), value.clone())).collect::<Value>()
    };
    let wide = decoder(json!({"properties": members("field", json!({"type": "integer"}))}));
    assert!(wide.decode(members("other", json!(1)).to_string()).is_err());
}
