//! No union drops a key that one of its variants declares.

use super::{is_queried, run};
use crate::support::decoder;
use llm_json_core::LlmOutput;
use llm_json_core::read::Code;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

const KEYS: [&str; 4] = ["a", "b", "c", "d"];

/// The same enum, as described by our derive and by schemars'.
macro_rules! both {
    ($ours:ident, $theirs:ident, #[$tagging:meta] $variants:tt) => {
        #[derive(Debug, Serialize, Deserialize, LlmOutput)]
        #[$tagging]
        enum $ours $variants
        #[derive(Debug, Serialize, Deserialize, schemars::JsonSchema)]
        #[$tagging]
        enum $theirs $variants
    };
}

both!(ShortFirst, TheirShortFirst, #[serde(untagged)] { A { a: u8 }, Ab { a: u8, b: u8 }, Cd { c: u8, d: u8 } });
both!(FullFirst, TheirFullFirst, #[serde(untagged)] { Ab { a: u8, b: u8 }, A { a: u8 }, Cd { c: u8, d: Option<u8> } });
both!(Optional, TheirOptional, #[serde(untagged)] { Ab { a: Option<u8>, b: Option<u8> }, Cd { c: u8, d: u8 } });
both!(Tagged, TheirTagged, #[serde(tag = "op")] { X { a: u8 }, Y { a: u8, b: u8, c: Option<u8>, d: Option<u8> } });

fn random_object(rng: &mut fastrand::Rng, is_tagged: bool) -> Value {
    let mut object = Map::new();
    for key in KEYS {
        if rng.bool() {
            object.insert(key.to_owned(), json!(rng.u8(1..100)));
        }
    }
    if is_tagged {
        object.insert("op".to_owned(), json!(if rng.bool() { "X" } else { "Y" }));
    }
    Value::Object(object)
}

#[track_caller]
fn assert_keeps(written: &Value, read: &Value, declared: &[&str]) {
    for key in declared {
        assert_eq!(written[key], read[key], "{written} became {read}");
    }
}

/// How many of 200 random objects `T` accepts, alone and in a list.
fn accepted<T: LlmOutput + Serialize + schemars::JsonSchema + serde::de::DeserializeOwned>(
    is_tagged: bool,
) -> usize {
    let mut rng = fastrand::Rng::with_seed(32);
    let mut count = 0;
    for _ in 0..200 {
        let written = random_object(&mut rng, is_tagged);
        if let Ok(read) = T::from_reply(written.to_string()) {
            assert_keeps(&written, &json!(read.value), &KEYS);
            count += 1;
        }
        if let Ok(read) = Vec::<T>::from_reply(format!("[{written}]")) {
            assert_keeps(&written, &json!(read.value[0]), &KEYS);
        }
    }
    count
}

#[test]
fn no_enum_drops_a_key_of_its_variants() {
    // Of the 16 sets of keys, these many fit a variant that serde would take.
    for (ours, theirs, sets) in [
        (accepted::<ShortFirst>(false), accepted::<TheirShortFirst>(false), 2.0),
        (accepted::<FullFirst>(false), accepted::<TheirFullFirst>(false), 4.0),
        (accepted::<Optional>(false), accepted::<TheirOptional>(false), 4.0),
        (accepted::<Tagged>(true), accepted::<TheirTagged>(true), 2.5),
    ] {
        assert_eq!(ours, theirs);
        assert!(ours as f64 >= 0.7 * 200.0 * sets / 16.0, "{ours} for {sets}");
    }
}

#[test]
fn no_run_time_union_drops_a_key_of_its_variants() {
    let mut rng = fastrand::Rng::with_seed(33);
    let mut count = 0;
    for _ in 0..150 {
        let is_tagged = rng.bool();
        let mut declared = Vec::new();
        let variants = ["X", "Y"].map(|tag| {
            let keys = Vec::from_iter(KEYS.into_iter().filter(|_| rng.u8(..3) > 0));
            let mut required = Vec::from_iter(keys.iter().copied().filter(|_| rng.u8(..3) == 0));
            let mut fields: Value =
                keys.iter().map(|&key| (key, json!({"type": "integer"}))).collect();
            if is_tagged {
                fields["op"] = json!({"const": tag});
                required.push("op");
            }
            declared.extend(keys);
            json!({"type": "object", "properties": fields, "required": required})
        });
        let decoder = decoder(json!({ if rng.bool() { "anyOf" } else { "oneOf" }: variants }));
        for _ in 0..10 {
            let written = random_object(&mut rng, is_tagged);
            if let Ok(read) = decoder.decode(written.to_string()) {
                assert_keeps(&written, &read.value, &declared);
                count += 1;
            }
        }
    }
    assert!(count >= 400, "{count} of 1,500");
}

#[test]
fn a_variant_that_serde_cannot_reach_is_a_fault_that_no_retry_hides() {
    let (full, cut) = (r#"{"a": 10, "b": 20}"#, r#"{"a": 10}"#);
    assert_eq!(
        ShortFirst::from_reply(full).unwrap_err().issues()[0].code(),
        Code::UnsupportedSchema
    );
    for then in [full, cut] {
        assert!(run::<ShortFirst>("10 and 20", &[full, then]).is_err());
        assert!(run::<TheirShortFirst>("10 and 20", &[full, then]).is_err());
    }
}

#[test]
fn a_retry_that_only_drops_the_key_of_another_variant_is_in_doubt() {
    let first = r#"{"op": "X", "a": 10, "b": 20}"#;
    assert!(is_queried(&run::<Tagged>("10 and 20", &[first, r#"{"op": "X", "a": 10}"#]).unwrap()));
    let done = run::<Tagged>("10 and 20", &[first, r#"{"op": "Y", "a": 10, "b": 20}"#]).unwrap();
    assert!(matches!(done.value, Tagged::Y { b: 20, .. }) && !is_queried(&done));
}
