//! What each mode does, and how each repair is reported.

use crate::support::{GOOD, Ticket, issues};
use llm_json_core::model::Finish;
use llm_json_core::read::RepairKind::*;
use llm_json_core::read::{Code, Mode};
use llm_json_core::testing::assert_repairs;
use llm_json_core::{LlmOutput, Reply, Status};
use serde::Deserialize;

#[derive(Debug, Default, PartialEq, Deserialize, LlmOutput)]
#[serde(default)]
struct Sample {
    text: String,
    #[llm(alias = "amount")]
    count: u8,
    flag: Option<bool>,
    numbers: Vec<u8>,
    #[llm(one_of = ["in_stock"], synonyms("available" = "in_stock"))]
    state: Option<String>,
}

#[test]
fn each_repair_is_reported_with_what_was_there_and_strict_mode_refuses_it() {
    for (reply, kind, found) in [
        (r#"Sure: {"count": 1}"#, SurroundingText, "Sure:"),
        ("```json\n{\"count\": 1}\n```", CodeFence, "```json"),
        (r#"{"count": 1,}"#, TrailingComma, ","),
        (r#"{"count": 1 "flag": true}"#, MissingComma, ""),
        (r#"{"count": 1,, "flag": true}"#, ExtraComma, ","),
        (r#"{"count": 1 /* one */}"#, Comment, "/* one */"),
        (r#"{count: 1}"#, BareKey, "count"),
        (r#"{"text": hello}"#, BareValue, "hello"),
        (r#"{"text": 'a'}"#, Quotes, "'a'"),
        (r#"{"count"： 1}"#, Punctuation, "："),
        (r#"{"flag": True}"#, Literal, "True"),
        ("{\"text\": \"a\nb\"}", ControlCharacter, "\"a\nb\""),
        (r#"{"text": "a "b" c"}"#, InnerQuote, r#""a "b" c""#),
        (r#"{"text": "\sqrt"}"#, RawBackslash, r#""\sqrt""#),
        (r#"{"text": "it\'s"}"#, NeedlessEscape, r#""it\'s""#),
        (r#"{\"count\": 1}"#, EscapedJson, r#"\"count\""#),
        (r#"{{"count": 1}}"#, DoubledBraces, "{{"),
        (r#"{"numbers": [1]"#, MissingCloser, ""),
        (r#"{"numbers": [1}}"#, MismatchedCloser, "}"),
        (r#"{"Count": 1}"#, KeySpelling, "Count"),
        (r#"{"amount": 1}"#, KeyAlias, "amount"),
        (r#"{"count": 1, "why": []}"#, UnknownKey, r#""why": []"#),
        (r#"{"count": 1, "count": 1}"#, DuplicateKey, r#""count": 1"#),
        (r#"{"state": "In Stock"}"#, ChoiceSpelling, r#""In Stock""#),
        (r#"{"state": "available"}"#, Synonym, r#""available""#),
        (r#"{"count": "1"}"#, NumberFromString, r#""1""#),
        (r#"{"text": 1.50}"#, StringFromNumber, "1.50"),
        (r#"{"flag": "no"}"#, BoolFromString, r#""no""#),
        (r#"{"flag": "null"}"#, NullFromString, r#""null""#),
        (r#"{"numbers": 1}"#, ListFromValue, "1"),
        (r#"{"count": [1]}"#, ValueFromList, "[1]"),
        (r#"{"data": {"count": 1}}"#, Wrapper, r#"{"data": {"count": 1}}"#),
        (r#"{"numbers": "[1]"}"#, JsonInString, r#""[1]""#),
    ] {
        let reply = Reply::new(reply).with_finish(Finish::Stop);
        assert_repairs::<Sample>(&reply, &[kind]);
        let repair = Sample::from_reply(&reply).unwrap().repairs.remove(0);
        assert_eq!((repair.found(), &reply.text[repair.span()]), (found, found));
        assert!(Sample::decoder().mode(Mode::Strict).decode(&reply).is_err(), "{}", reply.text);
    }
    assert_eq!(assert_repairs::<Sample>(r#"{"count": 1.0}"#, &[IntegerFromFloat]).count, 1);
    assert_eq!(
        assert_repairs::<Vec<Ticket>>(format!("{GOOD}\n{GOOD}"), &[AdjacentValues]).len(),
        2
    );
}

#[test]
fn salvage_marks_what_it_lost() {
    let salvage = Sample::decoder().mode(Mode::Salvage);
    for (reply, kind, found, numbers) in [
        (r#"{"numbers": [1, "x", 3]}"#, DroppedItem, r#""x""#, &[1, 3][..]),
        (r#"{"numbers": [1], "count": 300}"#, DroppedField, "300", &[1]),
        (r#"{"numbers": [1, 2, 3"#, ClosedCutOff, ", 3", &[1, 2]),
    ] {
        assert!(Sample::from_reply(reply).is_err());
        let parsed = salvage.decode(reply).unwrap();
        assert_eq!((parsed.status(), &parsed.value.numbers[..]), (Status::Salvaged, numbers));
        assert_eq!((parsed.repairs[0].kind(), parsed.repairs[0].found()), (kind, found));
    }
    let required = Ticket::decoder().mode(Mode::Salvage).decode(crate::support::BAD).unwrap_err();
    assert_eq!(issues(&required), [("priority", Code::OutOfRange)]);
}

#[test]
fn a_withheld_reply_is_never_a_value() {
    for finish in [Finish::Refusal, Finish::ContentFilter] {
        let rejection = Ticket::from_reply(Reply::new(GOOD).with_finish(finish)).unwrap_err();
        assert_eq!(issues(&rejection), [("", Code::Withheld)]);
    }
}

#[test]
fn a_rejection_points_into_the_reply() {
    let reply = "好的：\r\n{\"category\": \"bug\",\r\n  \"summary\": \"崩溃\", \"priority\": 9}";
    let expected = "\
reply rejected in the semantic layer, with 1 issue

error[out_of_range]: priority: expected at most 5, found 9
 --> line 3, column 32
  |   \"summary\": \"崩溃\", \"priority\": 9}
  |                                  ^";
    assert_eq!(Ticket::from_reply(reply).unwrap_err().to_string(), expected);
}
