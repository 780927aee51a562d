//! Each declared rule is shown and enforced, at any depth.

#![allow(dead_code)]

use crate::support::{GOOD, Ticket, assert_issues, ticket};
use llm_json_core::LlmOutput;
use llm_json_core::prompts::Wording;
use llm_json_core::read::Code::*;
use llm_json_core::read::{Layer, RepairKind};
use llm_json_core::testing::{assert_accepts, assert_repairs};
use serde::Deserialize;
use std::collections::{BTreeMap, HashMap};

const LONGEST: usize = 3;
type Name = String;

#[derive(Debug, Deserialize, LlmOutput)]
struct Everything {
    #[llm(one_of = [1, 2, 4])]
    size: Option<u8>,
    #[llm(min = -1.5, max = 1.5, example = 0.5)]
    tilt: Option<f32>,
    #[llm(min_len = 2, max_len = LONGEST, not_blank, alias = "label")]
    name: Option<Name>,
    #[llm(pattern = r"^\d+$", example = "12")]
    code: Option<Box<str>>,
    #[llm(format = "email")]
    email: Option<String>,
    #[llm(unique, max_len = 2, each(one_of = ["a", "b"], synonyms("first" = "a")))]
    tags: Option<Vec<String>>,
    #[llm(min_len = 1, each(each(max = 9, check = is_odd)))]
    rows: Option<BTreeMap<String, Vec<Option<u8>>>>,
}

fn is_odd(number: &u8) -> Result<(), &'static str> {
    if number % 2 == 1 { Ok(()) } else { Err("must be odd") }
}

#[test]
fn each_rule_is_enforced() {
    for (member, path, code) in [
        (r#""size": 3"#, "size", NotAChoice),
        (r#""tilt": -1.6"#, "tilt", OutOfRange),
        (r#""name": "é""#, "name", TooShort),
        (r#""name": "abcd""#, "name", TooLong),
        (r#""name": "  ""#, "name", Blank),
        (r#""code": "١٢""#, "code", Pattern),
        (r#""email": "nobody""#, "email", Format),
        (r#""tags": ["a", "FIRST"]"#, "tags", NotUnique),
        (r#""tags": ["c"]"#, "tags[0]", NotAChoice),
        (r#""rows": {}"#, "rows", TooShort),
        (r#""rows": {"a b": [1, null, 11]}"#, r#"rows["a b"][2]"#, OutOfRange),
        (r#""rows": {"k": [2]}"#, "rows.k[0]", Check),
    ] {
        assert_issues::<Everything>(&format!("{{{member}}}"), &[(path, code)]);
    }
    let absent = r#"{"size": null, "tilt": null, "name": null, "tags": null, "rows": null}"#;
    assert!(assert_repairs::<Everything>(absent, &[]).size.is_none());
    let aliased = assert_repairs::<Everything>(r#"{"label": "日本語"}"#, &[RepairKind::KeyAlias]);
    assert_eq!(aliased.name.unwrap(), "日本語");
}

#[test]
fn each_rule_is_shown_in_each_wording() {
    for wording in [Wording::Compact, Wording::TypeScript] {
        let text = Everything::schema().text(wording);
        for shown in [
            "1 or 2 or 4",
            "-1.5 to 1.5",
            "e.g. 0.5",
            "2 to 3 chars",
            "not blank",
            r"/^\d+$/",
            "email",
            "no duplicates",
            "max 2 items",
            "\"a\"",
            "not empty",
            "0 to 9",
        ] {
            assert!(text.contains(shown), "{shown} is not in\n{text}");
        }
        assert!(!text.contains("is_odd"), "a Rust name is in\n{text}");
    }
    let json = Everything::schema().text(Wording::JsonSchema);
    for keyword in [
        "enum",
        "minimum",
        "examples",
        "maxLength",
        "pattern",
        "format",
        "uniqueItems",
        "minProperties",
    ] {
        assert!(json.contains(keyword), "{keyword} is not in\n{json}");
    }
}

#[test]
fn every_issue_is_listed_and_the_first_layer_classes_the_rejection() {
    let reply = r#"{"category": "wish", "priority": 4}"#;
    assert_issues::<Ticket>(
        reply,
        &[("summary", MissingKey), ("category", NotAChoice), ("priority", Check)],
    );
    let rejection = Ticket::from_reply(reply).unwrap_err();
    assert_eq!(rejection.layer(), Layer::Shape);
    assert_eq!(rejection.issues()[2].to_string(), "priority: 4 is reserved (found 4)");
    assert_eq!(assert_accepts::<Ticket>(GOOD.replace("bug", "Defect")), ticket());
}

#[derive(Debug, Deserialize, LlmOutput)]
#[serde(deny_unknown_fields)]
#[llm(check = Self::is_ordered)]
struct Span {
    from: u8,
    to: u8,
}

impl Span {
    fn is_ordered(&self) -> Result<(), String> {
        if self.from <= self.to { Ok(()) } else { Err("`from` is after `to`".to_owned()) }
    }
}

#[test]
fn a_check_on_a_type_runs_wherever_the_type_sits() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(tag = "kind")]
    enum Tagged {
        Span(Span),
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(untagged)]
    enum Untagged {
        Flag(bool),
        Span(Box<Span>),
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Page<T> {
        items: HashMap<String, Option<T>>,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    #[llm(check = has_odd_count)]
    struct Counted {
        count: u8,
    }
    fn has_odd_count(counted: &Counted) -> Result<(), &'static str> {
        is_odd(&counted.count)
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Both {
        #[serde(flatten)]
        span: Option<Span>,
        #[serde(flatten)]
        counted: Counted,
    }
    let span = r#"{"from": 2, "to": 1}"#;
    assert_issues::<Vec<(bool, Span)>>(&format!("[[true, {span}]]"), &[("[0][1]", Check)]);
    assert_issues::<Page<Untagged>>(
        &format!(r#"{{"items": {{"a": {span}}}}}"#),
        &[("items.a", Check)],
    );
    assert_issues::<Tagged>(r#"{"kind": "Span", "from": 2, "to": 1}"#, &[("", Check)]);
    assert_issues::<Both>(r#"{"from": 2, "to": 1, "count": 2}"#, &[("", Check), ("", Check)]);
    assert!(assert_accepts::<Both>(r#"{"from": 1, "to": 2, "count": 3}"#).span.is_some());
    assert_accepts::<Tagged>(r#"{"kind": "Span", "from": 1, "to": 2}"#);
}

#[test]
fn the_keys_of_a_map_keep_their_rules() {
    #[derive(Debug, PartialEq, Eq, Hash, Deserialize, LlmOutput)]
    struct Code(#[llm(max_len = 2, check = is_upper)] String);
    fn is_upper(text: &str) -> Result<(), String> {
        if text.to_uppercase() == text { Ok(()) } else { Err("must be upper case".to_owned()) }
    }
    #[derive(Debug, PartialEq, Eq, Hash, Deserialize, LlmOutput)]
    enum Day {
        /// The first.
        Monday,
        #[llm(synonyms("tue"))]
        Tuesday,
    }
    assert_issues::<HashMap<Code, u8>>(
        r#"{"DE": 1, "fr": 2, "USA": 3}"#,
        &[("fr", Check), ("USA", TooLong)],
    );
    let days = assert_accepts::<HashMap<Day, u8>>(r#"{"monday": 1, "tue": 2}"#);
    assert_eq!(days, HashMap::from([(Day::Monday, 1), (Day::Tuesday, 2)]));
    assert_issues::<HashMap<Day, u8>>(r#"{"Friday": 1}"#, &[("Friday", NotAChoice)]);
    assert!(HashMap::<Day, u8>::from_reply(r#"{"Tuesday": 1, "tue": 2}"#).is_err());
}

#[test]
fn a_field_adds_rules_to_those_of_its_newtype() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Percent(#[llm(max = 100)] u8);
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Offer {
        #[llm(min = 5, max = 200)]
        discount: Percent,
        tax: Percent,
    }
    assert_eq!(Offer::schema_text(), r#"{"discount":<integer 5 to 100>,"tax":<integer 0 to 100>}"#);
    assert_issues::<Offer>(
        r#"{"discount": 4, "tax": 101}"#,
        &[("discount", OutOfRange), ("tax", OutOfRange)],
    );
}

#[test]
fn a_type_that_cannot_be_enforced_rejects_every_reply() {
    #[derive(Debug, Deserialize, schemars::JsonSchema)]
    #[schemars(extend("if" = {"const": 0}))]
    struct Odd(u8);
    assert_issues::<Odd>("1", &[("", UnsupportedSchema)]);
    let error = llm_json_core::Extractor::<Odd>::new().run("Pick.", |_| "1").unwrap_err();
    assert_eq!((error.kind(), error.attempts().len()), (llm_json_core::run::ErrorKind::Setup, 0));
}

#[test]
fn described_choices_are_put_to_a_model_as_documented_variants_are() {
    use llm_json_core::prompts::{Dialect, Wording};
    use llm_json_core::{Extractor, Schema};

    const MEANING: &str = "Rooms */ and\n\n# rates";
    #[derive(Deserialize, LlmOutput)]
    enum Account {
        #[llm(description = "Rooms */ and\n\n# rates")]
        Rent,
        Travel,
    }
    let texts = |schema: &Schema| {
        let dialects = [Dialect::OpenAi, Dialect::Anthropic, Dialect::Gemini, Dialect::LlamaCpp];
        (schema.text(Wording::Compact), dialects.map(|one| schema.lower(one).unwrap()))
    };
    let pairs = [("Rent", MEANING), ("Travel", "")];
    let owned = pairs.map(|(value, meaning)| (value.to_owned(), meaning.to_owned()));
    let strings = || Extractor::<Vec<String>>::new();
    let variants = || Extractor::<Vec<Account>>::new();
    let wanted = texts(Vec::<Account>::schema());
    assert!(wanted.0.contains("Rooms */ and # rates"), "{}", wanted.0);
    assert_eq!(texts(strings().choices("[]", pairs).schema()), wanted);
    assert_eq!(texts(strings().choices("[]", &owned).schema()), wanted);
    assert_eq!(texts(variants().choices("[]", pairs.map(|pair| pair.0)).schema()), wanted);
    let reworded = texts(variants().choices("[]", [("Rent", "Leases")]).schema()).0;
    assert!(reworded.contains("Leases") && !reworded.contains("Rooms"), "{reworded}");
}
