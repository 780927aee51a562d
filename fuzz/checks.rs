//! Reads arbitrary text in every mode, whole and streamed, and holds the results to each other.
//! Then it damages one bracket of the value that came of it, and holds the result to that value.
//!
//! The first three bytes pick the schema, the finish reason and the size of the chunks.

use llm_json_core::Reply;
use llm_json_core::model::Finish;
use llm_json_core::read::{Decoder, Mode, Parsed, Rejection};
use serde_json::Value;
use std::sync::LazyLock;

type Outcome = Result<Parsed<Value>, Rejection>;

static DECODERS: LazyLock<Vec<Decoder<Value>>> = LazyLock::new(|| {
    let schemas = include_str!("schemas.jsonl").lines();
    schemas.map(|line| Decoder::from_schema(line.parse().expect("a valid schema"))).collect()
});

pub fn check(data: &[u8]) {
    let [schema, finish, chunk, text @ ..] = data else { return };
    let damage = usize::from(finish / 3) * 16 + usize::from(chunk / 16);
    let Ok(text) = str::from_utf8(text) else { return };
    let decoder = &DECODERS[usize::from(*schema) % DECODERS.len()];
    let mut reply = Reply::new(text);
    reply.finish = [None, Some(Finish::Stop), Some(Finish::Length)][usize::from(finish % 3)];

    let [strict, safe, salvage] = [Mode::Strict, Mode::Safe, Mode::Salvage]
        .map(|mode| read(&decoder.clone().mode(mode), &reply));
    if strict.is_ok() {
        assert!(text.parse::<Value>().is_ok(), "strict mode took what is not JSON");
    }
    if let Ok(safe) = &safe {
        assert_eq!(salvage.ok().as_ref(), Some(safe), "salvage changed a safe reading");
        survives_damage(decoder, &safe.value, damage);
    }
    let chunk = usize::from(chunk % 16) + 1;
    assert_eq!(streamed(decoder, &reply, chunk, false), safe, "chunks changed the result");
    if let Ok(watched) = streamed(decoder, &reply, chunk, true) {
        assert_eq!(Ok(watched), safe, "early abort changed a value");
    }
}

/// With one bracket deleted, replaced or added, `value` must come back equal or be rejected.
fn survives_damage(decoder: &Decoder<Value>, value: &Value, choice: usize) {
    let mut text = value.to_string();
    let (mut in_string, mut escaped, mut brackets) = (false, false, Vec::new());
    for (at, byte) in text.bytes().enumerate() {
        if !in_string && b"[]{}".contains(&byte) {
            brackets.push(at);
        }
        in_string ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
    }
    // A backspace, for one, is read as a raw `\b` with or without damage.
    if brackets.is_empty() || !decoder.decode(&text).is_ok_and(|parsed| parsed.value == *value) {
        return;
    }
    let (at, kind) = (brackets[choice / 9 % brackets.len()], choice % 9);
    text.replace_range(
        at..at + usize::from(kind < 5),
        ["", "[", "]", "{", "}", "[", "]", "{", "}"][kind],
    );
    // Damage that leaves valid JSON cannot be seen.
    if text.parse::<Value>().is_err()
        && let Ok(parsed) = decoder.decode(Reply::new(&text).with_finish(Finish::Stop))
    {
        assert_eq!(&parsed.value, value, "a wrong bracket changed the value: {text}");
    }
}

/// Reads a reply, and puts whatever comes of it to use.
fn read(decoder: &Decoder<Value>, reply: &Reply) -> Outcome {
    let outcome = decoder.decode(reply);
    match &outcome {
        Ok(parsed) => {
            let strict = decoder.clone().mode(Mode::Strict);
            assert!(strict.decode(parsed.value.to_string()).is_ok(), "a value breaks its schema");
            for repair in &parsed.repairs {
                assert_eq!(&reply.text[repair.span()], repair.found(), "{repair}");
            }
        }
        Err(rejection) => {
            assert!(!rejection.issues().is_empty() && !rejection.to_string().is_empty());
            assert!(!decoder.schema().repair_prompt(rejection).to_string().is_empty());
        }
    }
    outcome
}

fn streamed(decoder: &Decoder<Value>, reply: &Reply, chunk: usize, abort: bool) -> Outcome {
    let mut reader = decoder.stream().early_abort(abort).with_events();
    let _ = reply.text.as_bytes().chunks(chunk).try_for_each(|bytes| reader.push_bytes(bytes));
    let _ = reader.snapshot().to_value();
    reader.finish(reply.finish)
}
