//! What a stream has shown since its last restart is never contradicted by the finished reading.

use crate::cases::cases;
use crate::properties::for_each_seed;
use crate::support::{decoder, random};
use fastrand::Rng;
use llm_json_core::model::Finish;
use llm_json_core::read::{Decoder, Mode, RepairKind};
use llm_json_core::streaming::Event;
use llm_json_core::{Reply, Schema};
use serde_json::{Value, json};
use std::cell::Cell;
use std::collections::BTreeMap;

/// Every value within `value`, by its path.
fn index<'a>(value: &'a Value, path: String, all: &mut BTreeMap<String, &'a Value>) {
    for (key, member) in value.as_object().into_iter().flatten() {
        let is_word =
            !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-$".contains(c));
        let step = match () {
            () if !is_word => format!("[{}]", json!(key)),
            () if path.is_empty() => key.clone(),
            () => format!(".{key}"),
        };
        index(member, format!("{path}{step}"), all);
    }
    for (position, item) in value.as_array().into_iter().flatten().enumerate() {
        index(item, format!("{path}[{position}]"), all);
    }
    all.insert(path, value);
}

/// Streams `reply`, and gives how many events stand at the end, if it is accepted.
fn standing_events(decoder: &Decoder<Value>, reply: &Reply, rng: &mut Rng) -> Option<usize> {
    let mut reader = decoder.stream().early_abort(false).with_events();
    for chunk in reply.text.as_bytes().chunks(random::pick(rng, &[1, 2, 7, 1000])) {
        let _ = reader.push_bytes(chunk);
    }
    let events = reader.take_events();
    let parsed = reader.finish(reply.finish).ok()?;
    // Only the end of the stream shows what salvage must cut off.
    if parsed.repairs.iter().any(|repair| repair.kind() == RepairKind::ClosedCutOff) {
        return None;
    }
    let (mut answer, mut texts) = (BTreeMap::new(), BTreeMap::<&str, String>::new());
    index(&parsed.value, String::new(), &mut answer);
    let standing = events.rsplit(|event| *event == Event::Restart).next().unwrap();
    for event in standing {
        let agrees = match event {
            Event::Text { path, delta, .. } => {
                let so_far = texts.entry(path).or_default();
                so_far.push_str(delta);
                answer
                    .get(path)
                    .and_then(|text| text.as_str())
                    .is_some_and(|text| text.starts_with(&**so_far))
            }
            Event::Field(part) | Event::Item(part) => {
                answer.get(part.path()).copied() == part.parse().as_ref()
            }
            _ => true,
        };
        assert!(agrees, "{:?}\nshowed {event:?}\ngave {}", reply.text, parsed.value);
    }
    Some(standing.len())
}

#[test]
fn for_every_case_in_every_mode() {
    let (mut rng, mut shown) = (Rng::with_seed(3), 0);
    for (case, reply, decoder) in cases() {
        let lenient = Decoder::from_schema(Schema::lenient(&case.schema.to_string()).unwrap());
        for decoder in [decoder.clone(), decoder.clone(), decoder.mode(Mode::Salvage), lenient] {
            shown += usize::from(
                standing_events(&decoder, &reply, &mut rng).is_some_and(|events| events > 0),
            );
        }
    }
    assert!(shown > 1000, "{shown}");
}

#[test]
fn for_sloppy_replies_among_drafts_and_asides() {
    let shown = Cell::new(0);
    for_each_seed(|rng| {
        let schema = random::object_schema(rng, 2);
        let schema = if rng.bool() {
            schema
        } else {
            json!({"type": "array", "items": random::schema(rng, 1)})
        };
        let (value, other) = (random::value(rng, &schema), random::value(rng, &schema));
        let bad = random::mutated(rng, value.clone());
        let before = [
            format!("{other}\n</think>\n"),
            format!("Hm, <think>{other}</think>"),
            format!("{bad}\nNo:\n"),
            "As [1] and [2, 3] say:\n".to_owned(),
            String::new(),
        ];
        let after = [
            "\nSee [1].".to_owned(),
            format!("\nAgain:\n{value}"),
            "\n\nUnlike {\"zz\": [true]}.".to_owned(),
            String::new(),
        ];
        let answer =
            if rng.u8(..4) == 0 { bad.to_string() } else { random::sloppy(rng, &value, &schema) };
        let text = random::pick(rng, &before) + &answer + &random::pick(rng, &after);
        let decoder = decoder(schema).mode(random::pick(rng, &[Mode::Safe, Mode::Salvage]));
        let events = standing_events(&decoder, &Reply::new(text).with_finish(Finish::Stop), rng);
        shown.set(shown.get() + usize::from(events.is_some_and(|events| events > 0)));
    });
    assert!(shown.get() > 150, "{}", shown.get());
}

#[test]
fn for_strings_whose_backslashes_and_quotes_are_settled_late() {
    const PIECES: [&str; 20] = [
        r"\n", r"\t", r"\\", r"\frac{", r"\sqrt", r"\begin", r"\u00e9", r"\'", "C:", "imes", "eq",
        "ew", "$", " ", "x", "}", "”", ",", "\"", "\n",
    ];
    let decoder = decoder(json!({"type": "object", "additionalProperties": {"type": "string"}}));
    let shown = Cell::new(0);
    for_each_seed(|rng| {
        for _ in 0..10 {
            let text: String = (0..rng.usize(1..7)).map(|_| random::pick(rng, &PIECES)).collect();
            let again = if rng.bool() { format!(r#", "a": "{text}""#) } else { String::new() };
            let events =
                standing_events(&decoder, &Reply::new(format!(r#"{{"a": "{text}"{again}}}"#)), rng);
            shown.set(shown.get() + usize::from(events.is_some_and(|events| events > 1)));
        }
    });
    assert!(shown.get() > 1500, "{}", shown.get());
}

#[test]
fn an_aside_leaves_the_answer_on_show() {
    let mut reader =
        decoder(json!({"type": "array", "items": {"type": "integer"}})).stream().with_events();
    assert!(reader.push("[7, 8]\n\nSee [1] for").is_continue());
    assert_eq!((reader.take_events().len(), reader.snapshot().to_value()), (2, json!([7, 8])));
}
