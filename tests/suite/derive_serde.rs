//! The derived schema agrees with what serde accepts.

mod dates;
mod nulls;
mod skip;

use crate::support::assert_issues;
use llm_json_core::LlmOutput;
use llm_json_core::prompts::Wording;
use llm_json_core::read::Code::*;
use llm_json_core::read::Mode;
use llm_json_core::testing::{assert_accepts, assert_rejects};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Debug;

/// Strict reading and serde take the same samples, as the same values. `good` also satisfy the
/// written JSON Schema, unless they use an alias.
#[track_caller]
fn agree<T: LlmOutput + Debug + PartialEq>(good: &[&str], bad: &[&str]) {
    let strict = T::decoder().mode(Mode::Strict);
    let oracle = jsonschema::validator_for(&T::schema().to_json_schema().to_value()).unwrap();
    assert!(
        oracle.is_valid(&good[0].parse().unwrap()),
        "{}",
        T::schema().text(Wording::JsonSchema)
    );
    for text in good {
        let ours = strict.decode(text).unwrap_or_else(|rejection| panic!("{rejection}"));
        assert_eq!(ours.value, serde_json::from_str::<T>(text).unwrap());
        assert_eq!(T::from_reply(text).unwrap().repairs, [], "{text}");
    }
    for text in bad {
        assert!(serde_json::from_str::<T>(text).is_err(), "serde takes {text}");
        assert!(strict.decode(text).is_err(), "we take {text}");
    }
}

#[derive(Debug, Default, PartialEq, Deserialize, LlmOutput)]
struct Point {
    x: u8,
    y: u8,
}

#[test]
fn structs_newtypes_tuples_and_collections() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    struct Id(u16);
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    struct Pair(String, #[serde(skip)] u8, #[serde(default)] bool);
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    struct Unit;
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    struct Empty {}
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    struct All {
        id: Box<Id>,
        set: BTreeSet<char>,
        by_number: HashMap<i8, [f32; 2]>,
        r#type: Option<Value>,
        wide: u128,
    }
    agree::<Id>(&["7"], &["70000", "[7]"]);
    agree::<Pair>(&[r#"["a", true]"#, r#"["a"]"#], &["[]", r#"["a", true, 1]"#]);
    agree::<Unit>(&["null"], &["{}"]);
    agree::<Empty>(&["{}"], &["null"]);
    let all = r#"{"id": 1, "set": ["a"], "by_number": {"-1": [0.1, 2]}, "wide": 340282366920938463463374607431768211455}"#;
    agree::<All>(
        &[all],
        &[
            &all.replace("-1", "-200"),
            &all.replace("\"a\"", "\"ab\""),
            &all.replace("455}", "456}"),
        ],
    );
}

#[test]
fn names_aliases_defaults_and_skips() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a user")]
    struct User {
        first_name: String,
        #[serde(rename(deserialize = "years", serialize = "age"), alias = "yrs")]
        age: u8,
        #[serde(default = "seven", skip_serializing_if = "never")]
        lucky: u8,
        #[serde(skip)]
        cache: std::cell::Cell<u8>,
    }
    fn seven() -> u8 {
        7
    }
    #[derive(Debug, Default, PartialEq, Deserialize, LlmOutput)]
    #[serde(default)]
    struct Options {
        depth: u8,
    }
    agree::<User>(
        &[r#"{"firstName": "A", "years": 4}"#, r#"{"yrs": 4, "firstName": "A", "lucky": 1}"#],
        &[r#"{"first_name": "A", "years": 4}"#, r#"{"firstName": "A", "years": 4, "cache": 1}"#],
    );
    agree::<Options>(&["{}", r#"{"depth": 2}"#], &[r#"{"depth": null}"#]);
    assert_issues::<User>(r#"{"firstName": "A", "years": 4, "pet": 1}"#, &[("pet", UnknownKey)]);
}

macro_rules! shapes {
    ($name:ident $(, $($tagging:tt)*)?) => {
        #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
        #[serde(rename_all = "snake_case", $($($tagging)*)?)]
        enum $name {
            #[serde(alias = "nothing")]
            Empty,
            Dot(Point),
            Circle {
                #[llm(min = 1)]
                radius: u8,
            },
            #[serde(skip)]
            _Hidden,
        }
    };
}

#[test]
fn enums_in_all_four_taggings() {
    shapes!(External);
    shapes!(Internal, tag = "kind");
    shapes!(Adjacent, tag = "t", content = "c");
    shapes!(Untagged, untagged);
    agree::<External>(
        &[
            r#""empty""#,
            r#""nothing""#,
            r#"{"dot": {"x": 1, "y": 2}}"#,
            r#"{"circle": {"radius": 1}}"#,
        ],
        &[r#""circle""#, r#""_hidden""#, r#"{"square": {}}"#],
    );
    agree::<Internal>(
        &[r#"{"kind": "empty"}"#, r#"{"kind": "nothing"}"#, r#"{"x": 1, "kind": "dot", "y": 2}"#],
        &[r#"{"kind": "dot"}"#, r#"{"radius": 1}"#],
    );
    agree::<Adjacent>(
        &[r#"{"t": "empty"}"#, r#"{"c": {"radius": 1}, "t": "circle"}"#],
        &[r#"{"t": "dot"}"#, r#"{"t": "dot", "c": {"radius": 1}}"#],
    );
    agree::<Untagged>(&["null", r#"{"x": 1, "y": 2}"#, r#"{"radius": 1}"#], &[r#"{"x": 1}"#, "1"]);

    assert_eq!(
        assert_accepts::<External>("{Circle: {Radius: '2'}}"),
        External::Circle { radius: 2 }
    );
    assert_eq!(
        assert_accepts::<Internal>("{Kind: 'DOT', x: '1', y: 2.0}"),
        Internal::Dot(Point { x: 1, y: 2 })
    );
    assert_eq!(
        assert_accepts::<Adjacent>("{c: {radius: '2'}, t: Circle}"),
        Adjacent::Circle { radius: 2 }
    );
    assert_eq!(assert_accepts::<Untagged>("{Radius: '2'}"), Untagged::Circle { radius: 2 });

    assert_issues::<External>(r#"{"circle": {"radius": 0}}"#, &[("circle.radius", OutOfRange)]);
    assert_issues::<Internal>(r#"{"kind": "circle", "radius": 0}"#, &[("radius", OutOfRange)]);
    assert_issues::<Internal>(r#"{"kind": "square"}"#, &[("kind", NotAChoice)]);
    assert_issues::<Adjacent>(
        r#"{"t": "circle", "c": {"radius": 0}}"#,
        &[("c.radius", OutOfRange)],
    );
    assert_issues::<Untagged>(r#"{"x": 1, "y": 2, "radius": 3}"#, &[("", Ambiguous)]);
    assert_issues::<Untagged>(r#"{"radius": 0}"#, &[("radius", OutOfRange)]);
}

#[test]
fn catch_alls_and_partly_untagged_enums() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[serde(tag = "kind")]
    enum Event {
        Click {
            x: u8,
        },
        #[serde(other)]
        Unknown,
    }
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    enum Size {
        Small,
        Large,
        #[serde(untagged)]
        Exact(u8),
        #[serde(untagged)]
        Other(String),
    }
    agree::<Event>(
        &[r#"{"kind": "Click", "x": 1}"#, r#"{"kind": "Hover"}"#],
        &[r#"{"kind": "Click"}"#],
    );
    assert_eq!(assert_accepts::<Event>(r#"{"kind": "click", "x": 1}"#), Event::Click { x: 1 });
    agree::<Size>(&[r#""Small""#, "3", r#""3""#, r#""small""#], &["true"]);
}

#[test]
fn the_rules_of_the_variant_that_serde_takes_are_the_ones_that_hold() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[serde(untagged)]
    enum Amount {
        Few(#[llm(max = 5)] u32),
        Many(u64),
    }
    assert_eq!(assert_accepts::<Amount>("5000000000"), Amount::Many(5_000_000_000));
    assert_issues::<Amount>("9", &[("", OutOfRange)]);
}

#[test]
fn flattened_structs_enums_maps_and_options() {
    shapes!(Internal, tag = "kind");
    shapes!(External);
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    struct With<T> {
        first: bool,
        #[serde(flatten)]
        rest: T,
        last: Option<bool>,
    }
    agree::<With<Point>>(&[r#"{"first": true, "x": 1, "y": 2}"#], &[r#"{"first": true, "x": 1}"#]);
    agree::<With<Internal>>(
        &[r#"{"first": true, "kind": "dot", "x": 1, "y": 2}"#],
        &[r#"{"first": true}"#],
    );
    agree::<With<External>>(
        &[r#"{"first": true, "circle": {"radius": 1}}"#, r#"{"first": true, "empty": null}"#],
        &[r#"{"first": true}"#],
    );
    agree::<With<BTreeMap<String, u8>>>(
        &[r#"{"first": true, "a": 1, "First": 2}"#],
        &[r#"{"first": true, "a": "x"}"#],
    );
    agree::<With<Value>>(&[r#"{"first": true, "a": [1]}"#], &["{}"]);
    agree::<With<Option<Point>>>(
        &[r#"{"first": true}"#, r#"{"first": true, "x": 1, "y": 2}"#],
        &["{}"],
    );

    let expected = r#"{"first":<boolean>,"x":<integer 0 to 255>,"y":<integer 0 to 255>,"last":<boolean or null>}"#;
    assert_eq!(With::<Point>::schema_text(), expected);
    // serde alone would read each of these as `None`.
    let repaired = assert_accepts::<With<Option<Point>>>(r#"{"first": true, "X": "1", "y": 2}"#);
    assert_eq!(repaired.rest, Some(Point { x: 1, y: 2 }));
    assert_issues::<With<Option<Point>>>(r#"{"first": true, "x": 1}"#, &[("y", MissingKey)]);
    assert_issues::<With<Option<Point>>>(
        r#"{"first": true, "x": 300, "y": 2}"#,
        &[("x", OutOfRange)],
    );
    assert_rejects::<With<Option<Internal>>>(
        r#"{"first": true, "kind": "circle", "radius": 0}"#,
        "radius",
        OutOfRange,
    );
    assert!(With::<Option<Internal>>::from_reply(r#"{"first": true, "kind": "square"}"#).is_err());
    assert!(
        With::<External>::from_reply(r#"{"first": true, "empty": null, "circle": {"radius": 1}}"#)
            .is_err()
    );
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(try_from = "u8")]
struct Even(u8);

impl TryFrom<u8> for Even {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        if number.is_multiple_of(2) { Ok(Self(number)) } else { Err("must be even") }
    }
}

#[test]
fn transparent_and_try_from() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[serde(transparent)]
    struct Note {
        #[serde(skip)]
        seen: bool,
        text: Option<String>,
    }
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    struct Holder {
        note: Note,
        evens: Vec<Even>,
    }
    agree::<Holder>(
        &[r#"{"evens": [2]}"#, r#"{"note": "a", "evens": []}"#],
        &[r#"{"evens": [3]}"#],
    );
    assert_issues::<Holder>(
        r#"{"evens": [1, 2, 3]}"#,
        &[("evens[0]", InvalidValue), ("evens[2]", InvalidValue)],
    );
}

mod as_text {
    use serde::{Deserialize, Deserializer, de::Error};

    pub fn deserialize<'de, D: Deserializer<'de>, T: std::str::FromStr>(
        from: D,
    ) -> Result<T, D::Error> {
        String::deserialize(from)?.parse().map_err(|_| D::Error::custom("cannot be parsed"))
    }
}

#[test]
fn functions_are_asked_what_they_read() {
    fn null_as_empty<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Point>, D::Error> {
        Ok(Option::deserialize(from)?.unwrap_or_default())
    }
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    struct Server {
        #[serde(with = "as_text")]
        port: u16,
        #[serde(with = "as_text")]
        #[llm(wire = String, pattern = "^1")]
        code: u16,
        #[serde(default, deserialize_with = "null_as_empty")]
        points: Vec<Point>,
    }
    agree::<Server>(
        &[r#"{"port": "80", "code": "12", "points": null}"#, r#"{"port": "80", "code": "12"}"#],
        &[r#"{"port": 80, "code": "12"}"#],
    );
    assert!(
        Server::schema_text()
            .starts_with(r#"{"port":<string>,"code":<string, matching /^1/>,"points":[{"x""#)
    );
    assert_issues::<Server>(
        r#"{"port": "eighty", "code": "2", "points": [{"x": 300, "y": 1}]}"#,
        &[("port", InvalidValue), ("code", Pattern), ("points[0].x", OutOfRange)],
    );
}

#[test]
fn generics_and_recursion() {
    trait Model {
        type Id;
    }
    #[derive(Debug, PartialEq)]
    struct Numbered;
    impl Model for Numbered {
        type Id = u8;
    }
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[serde(bound = "T: Deserialize<'de>, M::Id: Deserialize<'de>")]
    struct Tree<T, M: Model = Numbered> {
        value: T,
        id: Option<M::Id>,
        #[serde(default)]
        #[llm(max_len = 2)]
        children: Vec<Self>,
        #[serde(skip)]
        model: std::marker::PhantomData<M>,
    }
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[serde(tag = "op")]
    enum Expression {
        Number { value: i8 },
        Sum(Sum),
    }
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[serde(deny_unknown_fields)]
    struct Sum {
        terms: Vec<Expression>,
    }
    agree::<(Tree<u8>, Tree<bool>)>(
        &[r#"[{"value": 1, "children": [{"value": 2, "id": 3}]}, {"value": true}]"#],
        &[r#"[{"value": 1}, {"value": 1}]"#],
    );
    let sum = r#"{"terms": [{"op": "Sum", "terms": [{"op": "Number", "value": 1}]}]}"#;
    agree::<Sum>(
        &[sum],
        &[&sum.replace("1}", "200}"), &sum.replace(r#""Sum","#, r#""Sum", "x": 1,"#)],
    );
}

#[test]
fn foreign_types_are_parsed_with_a_path() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    struct Order {
        id: uuid::Uuid,
        day: chrono::NaiveDate,
        at: chrono::DateTime<chrono::Utc>,
        site: url::Url,
        #[llm(min = 0.01)]
        price: rust_decimal::Decimal,
        host: std::net::IpAddr,
    }
    let good = r#"{"id": "31ee7c02-9a4b-4d10-8f55-0b6c2d7e91aa", "day": "2024-02-29", "at": "2024-02-29T10:00:00Z",
        "site": "https://example.com/", "price": 12345678901234567.89, "host": "127.0.0.1"}"#;
    assert_eq!(assert_accepts::<Order>(good).price.to_string(), "12345678901234567.89");
    let bad =
        r#"{"id": "x", "day": "2023-02-29", "at": "noon", "site": "x", "price": "0", "host": "x"}"#;
    let rejection = Order::from_reply(bad).unwrap_err();
    let paths: Vec<&str> = rejection.issues().iter().map(|issue| issue.path()).collect();
    assert_eq!(paths, ["id", "day", "at", "site", "price", "host"]);
    assert_eq!(rejection.layer(), llm_json_core::read::Layer::Semantic);
}

#[test]
fn a_type_that_derives_json_schema_needs_no_other_derive() {
    #[derive(Debug, PartialEq, Deserialize, schemars::JsonSchema)]
    struct Plain {
        #[schemars(range(max = 9))]
        zebra: u8,
        apple: Even,
    }
    assert!(Plain::schema_text().starts_with(r#"{"zebra":<integer 0 to 9>,"apple""#));
    assert_issues::<Plain>(
        r#"{"zebra": 10, "apple": 1}"#,
        &[("zebra", OutOfRange), ("apple", InvalidValue)],
    );
    assert!(
        !schemars::schema_for!(crate::support::Ticket).to_value().to_string().contains("x-llm")
    );
}
