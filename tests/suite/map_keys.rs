//! A map's keys are read and compared as their type, and can be mended.

use crate::support::assert_issues;
use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use llm_json_core::read::Code::{Format, InvalidValue, NotUnique};
use llm_json_core::read::Mode;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extractor, LlmOutput};
use rust_decimal::Decimal;
use serde::Deserialize;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Debug;
use url::Url;

type Days = BTreeMap<NaiveDate, u8>;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, LlmOutput)]
enum Colour {
    Red,
    Blue,
}

/// `key` and `same` are one key, and `other` is not.
#[track_caller]
fn assert_one_key<K: LlmOutput + Ord + Debug>(key: &str, same: &str, other: &str) {
    let reply = |second: &str, value: u8| format!("{{{key:?}: 1, {second:?}: {value}}}");
    let rejection = BTreeMap::<K, u8>::from_reply(reply(same, 2)).expect_err(same);
    let codes: Vec<_> = rejection.issues().iter().map(|issue| issue.code()).collect();
    assert_eq!(codes, [NotUnique], "{rejection}");
    let merged = BTreeMap::<K, u8>::from_reply(reply(same, 1)).unwrap();
    assert_eq!((merged.value.len(), merged.repairs.len()), (1, 1));
    let strict = BTreeMap::<K, u8>::decoder().mode(Mode::Strict);
    assert_eq!(strict.decode(reply(other, 2)).unwrap().value.len(), 2);
}

#[test]
fn one_key_in_two_spellings_cannot_have_two_values() {
    assert_one_key::<Decimal>("1.0", "1.00", "1.01");
    assert_one_key::<NaiveTime>("09:00", "09:00:00", "09:00:01");
    let at = |time: &str| format!("2025-04-03T{time}");
    assert_one_key::<NaiveDateTime>(&at("10:00:00"), &at("10:00:00.0"), &at("10:00:00.1"));
    let (utc, same, other) = (at("10:00:00Z"), at("12:00:00+02:00"), at("10:00:00+02:00"));
    assert_one_key::<DateTime<Utc>>(&utc, &same, &other);
    assert_one_key::<DateTime<FixedOffset>>(&utc, &same, &other);
    assert_one_key::<Url>("https://a.com", "https://A.com/", "https://a.com/A");
    assert_one_key::<std::net::IpAddr>("::1", "0::1", "::2");
    let id = |last: char| format!("31ee7c02-9a4b-4d10-8f55-0b6c2d7e91a{last}");
    assert_one_key::<uuid::Uuid>(&id('a'), &id('A'), &id('b'));
    let versions = BTreeMap::<String, u8>::from_reply(r#"{"1.0": 1, "1.00": 2}"#);
    assert_eq!(versions.unwrap().value.len(), 2);
}

#[test]
fn a_type_of_ones_own_says_which_keys_are_one() {
    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, LlmOutput)]
    #[serde(from = "String")]
    struct Tag(String);
    impl From<String> for Tag {
        fn from(text: String) -> Self {
            Self(text.to_lowercase())
        }
    }
    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, LlmOutput)]
    enum Pet {
        Cat,
        #[serde(other)]
        Other,
    }
    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, LlmOutput)]
    struct Generic<T>(T);
    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, schemars::JsonSchema)]
    struct Price(Decimal);

    assert_one_key::<Tag>("rust", "Rust", "rusty");
    assert_one_key::<Pet>("Dog", "Fish", "Cat");
    assert_one_key::<Generic<Decimal>>("1.0", "1.00", "1.01");
    assert_one_key::<Price>("1.0", "1.00", "1.01");
}

#[test]
#[expect(dead_code)]
fn a_key_is_known_wherever_its_map_sits() {
    type Prices = HashMap<Decimal, u8>;
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Flat {
        day: NaiveDate,
        #[serde(flatten)]
        prices: Prices,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(untagged)]
    enum Untagged {
        Count(u8),
        Prices(Prices),
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(tag = "kind")]
    enum Tagged {
        A { of: Option<Prices> },
        B(Prices),
    }
    #[derive(Debug, Deserialize, schemars::JsonSchema)]
    #[serde(tag = "kind")]
    enum Foreign {
        A { of: HashMap<String, u8> },
        B { day: NaiveDate, of: Prices },
    }
    #[track_caller]
    fn check<T: LlmOutput + Debug>(reply: &str) {
        let with = |key: &str| reply.replace('@', &format!(r#""1.0": 1, "{key}": 2"#));
        assert_eq!(T::from_reply(with("1.00")).unwrap_err().issues()[0].code(), NotUnique);
        T::from_reply(with("1.5")).unwrap();
    }
    check::<Vec<Option<Prices>>>("[null, {@}]");
    check::<(String, Prices)>(r#"["a", {@}]"#);
    check::<BTreeMap<NaiveDate, Prices>>(r#"{"2025-04-03": {@}}"#);
    check::<BTreeMap<Colour, Prices>>(r#"{"Red": {@}}"#);
    check::<Flat>(r#"{"day": "2025-04-03", @}"#);
    check::<Untagged>("{@}");
    check::<Tagged>(r#"{"kind": "A", "of": {@}}"#);
    check::<Tagged>(r#"{"kind": "B", @}"#);
    check::<Foreign>(r#"{"kind": "B", "day": "2025-04-03", "of": {@}}"#);
    Foreign::from_reply(r#"{"kind": "A", "of": {"1.0": 1, "1.00": 2, "x": 3}}"#).unwrap();
    BTreeMap::<NaiveDate, BTreeMap<String, u8>>::from_reply(r#"{"2025-04-03": {"x": 1}}"#).unwrap();
}

#[test]
fn a_set_takes_two_spellings_as_one_item() {
    let links = HashSet::<Url>::from_reply(r#"["https://a.com", "https://a.com/"]"#);
    assert_eq!(links.unwrap().value.len(), 1);
}

#[test]
fn a_key_is_held_to_its_format_and_the_prompt_shows_it() {
    assert!(Days::schema_text().contains("YYYY-MM-DD"), "{}", Days::schema_text());
    for key in ["03-04-25", "2025-4-3"] {
        let rejection = Days::from_reply(format!(r#"{{"2025-04-03": 8, "{key}": 2}}"#));
        assert_eq!(rejection.unwrap_err().issues()[0].code(), Format);
    }
}

#[test]
fn every_bad_key_is_reported_at_once() {
    let all = [("01", InvalidValue), ("02", InvalidValue), ("300", InvalidValue)];
    assert_issues::<BTreeMap<u8, u8>>(r#"{"01": 1, "02": 2, "3": 3, "300": 4}"#, &all);
    let rejection = Days::from_reply(r#"{"2025/04/03": 1, "2025/04/04": 2}"#).unwrap_err();
    assert_eq!(rejection.issues().len(), 2);
}

/// The doubts about a run that `second` ends.
#[track_caller]
fn doubts<T: LlmOutput>(first: &str, second: &str) -> Vec<String> {
    let model = ScriptedModel::new([first, second]);
    let done =
        Extractor::<T>::new().run("It is 30.", |request| model.reply(request)).expect(second);
    assert_eq!(done.attempts.len(), 2);
    done.doubts().iter().map(ToString::to_string).collect()
}

#[test]
fn a_mended_key_is_in_doubt_only_if_its_value_is_another() {
    let first = r#"{"01": 10, "02": 20}"#;
    assert!(doubts::<BTreeMap<u8, u8>>(first, r#"{"1": 10, "2": 20}"#).is_empty());
    assert!(!doubts::<BTreeMap<u8, u8>>(first, r#"{"1": 10}"#).is_empty());
    let first = r#"{"2025/04/03": 1, "2025/04/04": 2}"#;
    assert!(doubts::<Days>(first, r#"{"2025-04-03": 1, "2025-04-04": 2}"#).is_empty());
    assert!(!doubts::<Days>(first, r#"{"2025-04-04": 1, "2025-04-03": 2}"#).is_empty());
    for (second, is_right) in [
        (r#"{"Red": 1, "Blue": 2}"#, true),
        (r#"{"Blue": 2, "Red": 1}"#, true),
        (r#"{"Red": 2, "Blue": 1}"#, false),
        (r#"{"Blue": 1, "Red": 2}"#, false),
        (r#"{"Red": 1, "Blue": 3}"#, false),
    ] {
        let doubts = doubts::<BTreeMap<Colour, u8>>(r#"{"Redd": 1, "Bleu": 2}"#, second);
        assert_eq!(doubts.is_empty(), is_right, "{second}: {doubts:?}");
    }
    assert_eq!(doubts::<BTreeMap<String, u8>>(r#"{"a": 300}"#, r#"{"b": 30}"#).len(), 2);
}

#[test]
fn any_key_that_had_two_values_stays_in_doubt() {
    #[derive(Deserialize, LlmOutput)]
    struct Row {
        #[expect(dead_code)]
        n: u8,
    }
    let twice = ["an earlier reply gave its key two values"];
    assert_eq!(doubts::<Row>(r#"{"n": 1, "n": 2}"#, r#"{"n": 7}"#), twice);
    assert_eq!(doubts::<Row>(r#"{"n": 1, "N": 2}"#, r#"{"n": 1}"#), twice);
    assert!(doubts::<Row>(r#"{"n": 300, "n": 300}"#, r#"{"n": 30}"#).is_empty());
    for second in [r#"{"1.0": 3}"#, r#"{"1.00": 1}"#] {
        assert_eq!(doubts::<BTreeMap<Decimal, u8>>(r#"{"1.0": 1, "1.00": 2}"#, second), twice);
    }
}

#[test]
fn a_bad_key_is_not_asked_for_as_a_part_that_could_not_change_it() {
    let model = ScriptedModel::new([r#"{"1": 10, "02": 20}"#, r#"{"1": 10, "2": 20}"#]);
    let extractor = Extractor::<BTreeMap<u8, u8>>::new().targeted_retries(true);
    let done = extractor.run("task", |request| model.reply(request)).unwrap();
    assert!(!done.attempts[1].prompt.contains("part_1"), "{}", done.attempts[1].prompt);
    assert_eq!((done.value[&2], done.doubts()), (20, &[][..]));
}
