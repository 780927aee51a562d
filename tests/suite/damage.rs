//! A valid value with one wrong bracket, or with junk between its pieces, comes back equal to the
//! original or is rejected.

use crate::properties::for_each_seed;
use crate::support::{decoder, random};
use fastrand::Rng;
use llm_json_core::Reply;
use llm_json_core::model::Finish;
use llm_json_core::read::Decoder;
use serde_json::{Value, json};

/// A value with its schema: a random one, nested lists, a tree, or none at all.
fn sample(rng: &mut Rng) -> (Value, Decoder<Value>) {
    fn tree(rng: &mut Rng, depth: usize) -> Value {
        let children: Value = (0..rng.usize(..=depth)).map(|_| tree(rng, depth - 1)).collect();
        json!({"id": rng.u8(..), "children": children})
    }
    let list = |item: Value| json!({"type": "array", "items": item});
    let schema = match rng.u8(..8) {
        0 => list(list(json!({"type": "integer"}))),
        1 => list(random::schema(rng, 2)),
        2 => list(random::object_schema(rng, 1)),
        3 => {
            let fields = json!({"id": {"type": "integer"}, "children": list(json!({"$ref": "#"}))});
            return (
                tree(rng, 3),
                decoder(json!({"type": "object", "properties": fields, "required": ["id"]})),
            );
        }
        4 => {
            return (
                json!({"a": random::any(rng, 3), "b": random::any(rng, 2)}),
                decoder(json!({"type": "object"})),
            );
        }
        _ => random::object_schema(rng, 2),
    };
    (random::value(rng, &schema), decoder(schema))
}

/// The places in `text` that are outside strings and between two tokens.
fn gaps(text: &str) -> Vec<usize> {
    let (mut in_string, mut escaped, mut gaps) = (false, false, vec![text.len()]);
    for (at, c) in text.char_indices() {
        if !in_string && ("[]{},: \n\"".contains(c) || text[..at].ends_with(['[', ',', ':', ' '])) {
            gaps.push(at);
        }
        in_string ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
    }
    gaps
}

fn holds(damage: impl Fn(&mut Rng, &mut String, usize)) {
    let changed = std::cell::RefCell::new(Vec::new());
    for_each_seed(|rng| {
        let (value, decoder) = sample(rng);
        let text = if rng.bool() { value.to_string() } else { format!("{value:#}") };
        for at in gaps(&text) {
            let mut reply = Reply::new(&text);
            reply.finish = rng.bool().then_some(Finish::Stop);
            damage(rng, &mut reply.text, at);
            // Damage that leaves valid JSON cannot be seen.
            let result =
                decoder.decode(&reply).ok().filter(|_| reply.text.parse::<Value>().is_err());
            if let Some(parsed) = result.filter(|parsed| parsed.value != value) {
                let shown = reply.text.split_whitespace().collect::<Vec<_>>().join(" ");
                changed
                    .borrow_mut()
                    .push(format!("{shown}\n  was {value}\n  now {}", parsed.value));
            }
        }
    });
    let mut changed = changed.into_inner();
    changed.sort_by_key(String::len);
    assert!(
        changed.is_empty(),
        "{} changed:\n{}",
        changed.len(),
        changed[..changed.len().min(25)].join("\n")
    );
}

#[test]
fn a_bracket_deleted_added_or_replaced_changes_nothing() {
    holds(|rng, text, at| {
        let is_bracket = text[at..].starts_with(['[', ']', '{', '}']);
        let end = at + usize::from(is_bracket && rng.u8(..3) > 0);
        let other =
            if end > at && rng.bool() { "" } else { random::pick(rng, &["[", "]", "{", "}"]) };
        text.replace_range(at..end, other);
    });
}

#[test]
fn junk_between_the_pieces_changes_nothing() {
    const JUNK: [&str; 9] = [
        "\n```\n",
        "\n```json\n",
        " ... ",
        "\n\n",
        ",",
        " /* x */ ",
        "<|im_end|>",
        "\n</think>\n",
        " // [1]\n",
    ];
    holds(|rng, text, at| text.insert_str(at, random::pick(rng, &JUNK)));
}
