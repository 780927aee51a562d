//! Seeded properties of the reader. `PROPERTY_ROUNDS` asks for a longer run.

use crate::support::{decoder, random};
use fastrand::Rng;
use llm_json_core::Reply;
use llm_json_core::model::Finish;
use llm_json_core::read::{Decoder, Mode};
use serde_json::{Value, json};

pub fn for_each_seed(property: impl Fn(&mut Rng)) {
    let rounds = std::env::var("PROPERTY_ROUNDS").map_or(400, |rounds| rounds.parse().unwrap());
    (0..rounds).for_each(|seed| property(&mut Rng::with_seed(seed)));
}

fn sample(rng: &mut Rng) -> (Value, Value, Decoder<Value>) {
    let mut schema = random::object_schema(rng, 2);
    if rng.u8(..4) == 0 {
        schema = json!({"type": "array", "items": schema});
    }
    (random::value(rng, &schema), schema.clone(), decoder(schema))
}

#[test]
fn a_value_damaged_in_a_recoverable_way_comes_back_equal() {
    for_each_seed(|rng| {
        let (value, schema, decoder) = sample(rng);
        let reply = random::sloppy(rng, &value, &schema);
        let parsed =
            decoder.decode(&reply).unwrap_or_else(|rejection| panic!("{reply}\n{rejection}"));
        assert_eq!(parsed.value, value, "{reply}");
    });
}

#[test]
fn no_proper_prefix_is_accepted_unless_the_model_had_finished() {
    for_each_seed(|rng| {
        let (value, _, decoder) = sample(rng);
        let reply = if rng.bool() { value.to_string() } else { format!("{value:#}") };
        for (end, _) in reply.char_indices() {
            let prefix = &reply[..end];
            assert!(decoder.decode(prefix).is_err(), "{prefix}");
            assert!(
                decoder.decode(Reply::new(prefix).with_finish(Finish::Length)).is_err(),
                "{prefix}"
            );
        }
    });
}

#[test]
fn an_object_closed_before_its_last_members_is_never_accepted() {
    const GAPS: [&str; 10] =
        [",", "，", " ", "\n", "\r\n", "}", "]", "/* a [1] */", "// b {}\n", " # c\r\n"];
    let optional = json!({"properties": {"a": {}, "b": {}, "c": {}}});
    let decoders = [optional, json!({"type": "object"})].map(decoder);
    for_each_seed(|rng| {
        let members = ["a", "b", "c"].map(|key| format!("\"{key}\": {}", random::any(rng, 2)));
        let (kept, rest) = members.split_at(rng.usize(1..3));
        let gap: String = (0..rng.usize(..5)).map(|_| random::pick(rng, &GAPS)).collect();
        let end = random::pick(rng, &["", "}", "\n}\nDone."]);
        let reply = format!("{{{}}}{gap}{}{end}", kept.join(", "), rest.join(", "));
        for decoder in &decoders {
            let result = decoder.decode(Reply::new(&reply).with_finish(Finish::Stop));
            assert!(result.is_err(), "{reply}");
        }
    });
}

#[test]
fn valid_json_reads_as_serde_json_reads_it() {
    let anything = decoder(json!({}));
    for_each_seed(|rng| {
        let value = random::any(rng, 3);
        for reply in [value.to_string(), format!(" {value:#}\n")] {
            for mode in [Mode::Strict, Mode::Safe, Mode::Salvage] {
                let parsed = anything.clone().mode(mode).decode(&reply).expect(&reply);
                assert_eq!((&parsed.value, &parsed.repairs[..]), (&value, &[][..]), "{reply}");
            }
        }
    });
}

#[test]
fn strict_mode_agrees_with_the_jsonschema_crate() {
    for_each_seed(|rng| {
        let (value, schema, decoder) = sample(rng);
        let (oracle, strict) =
            (jsonschema::validator_for(&schema).unwrap(), decoder.mode(Mode::Strict));
        assert!(oracle.is_valid(&value));
        for _ in 0..8 {
            let value = random::mutated(rng, value.clone());
            assert_eq!(
                strict.decode(value.to_string()).is_ok(),
                oracle.is_valid(&value),
                "{value}\n{schema}"
            );
        }
    });
}

#[test]
fn whatever_is_accepted_satisfies_the_schema_and_strict_mode_takes_only_json() {
    const NOISE: [&str; 14] =
        ["{", "}", "[", "]", "\"", "'", ",", ":", "\\", "\n", "```", "é", "</think>", ""];
    for_each_seed(|rng| {
        let (value, schema, decoder) = sample(rng);
        let oracle = jsonschema::validator_for(&schema).unwrap();
        for _ in 0..12 {
            let mut reply: Vec<String> = value.to_string().chars().map(String::from).collect();
            for _ in 0..rng.usize(1..3) {
                *rng.choice(reply.iter_mut()).unwrap() = random::pick(rng, &NOISE).to_owned();
            }
            let reply = Reply::new(reply.concat()).with_finish(Finish::Stop);
            for mode in [Mode::Strict, Mode::Safe, Mode::Salvage] {
                let Ok(parsed) = decoder.clone().mode(mode).decode(&reply) else { continue };
                assert!(oracle.is_valid(&parsed.value), "{}\n{}", reply.text, parsed.value);
                assert!(
                    mode != Mode::Strict || reply.text.parse::<Value>().is_ok(),
                    "{}",
                    reply.text
                );
            }
        }
    });
}

#[test]
fn the_written_json_schema_means_what_the_given_one_does() {
    for_each_seed(|rng| {
        let (value, schema, decoder) = sample(rng);
        let written = decoder.schema().to_json_schema().to_value();
        let [given, written] =
            [&schema, &written].map(|schema| jsonschema::validator_for(schema).unwrap());
        let value = random::mutated(rng, value);
        assert_eq!(given.is_valid(&value), written.is_valid(&value), "{value}\n{schema}");
    });
}
