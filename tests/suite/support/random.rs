//! Random schemas, values that satisfy them, and sloppy ways to write those.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const KEYS: [&str; 8] =
    ["name", "unit_price", "qty", "tags", "is_open", "город", "note", "owner_id"];
const WORDS: [&str; 16] = [
    "red",
    "it's",
    "a, b",
    "{x}",
    "[1]",
    "say \"hi\"",
    "line\nbreak",
    "C:\\dir",
    "你好",
    "🙂",
    "a: b",
    "// no",
    "```",
    "a <think> b",
    "12",
    "null 0",
];

pub fn pick<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())].clone()
}

pub fn object_schema(rng: &mut Rng, depth: usize) -> Value {
    let keys = rng.choose_multiple(KEYS, 3);
    let properties: Map<_, _> =
        keys.iter().map(|key| (key.to_string(), schema(rng, depth))).collect();
    let required = &keys[..rng.usize(1..=3)];
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

pub fn schema(rng: &mut Rng, depth: usize) -> Value {
    match rng.usize(..if depth == 0 { 9 } else { 16 }) {
        0 | 1 => json!({"type": "string"}),
        2 => json!({"type": "string", "minLength": 1, "maxLength": 40}),
        3 => json!({"enum": ["open", "in_progress", "done"]}),
        4 => json!({"type": "integer", "minimum": -50, "maximum": 5000}),
        5 => {
            json!({"type": "number", "exclusiveMinimum": -100, "maximum": 100, "multipleOf": 0.25})
        }
        6 => json!({"type": "boolean"}),
        7 => json!({"type": ["integer", "null"], "minimum": -50, "maximum": 5000}),
        8 => json!({"type": "string", "pattern": "^[a-c]{2}$"}),
        9 | 10 => json!({"type": "array", "items": schema(rng, depth - 1), "maxItems": 3}),
        11 | 12 => object_schema(rng, depth - 1),
        13 => json!({"type": "object", "additionalProperties": schema(rng, 0)}),
        14 => {
            let items = [schema(rng, 0), schema(rng, 0)];
            json!({"type": "array", "prefixItems": items, "minItems": 2, "maxItems": 2})
        }
        _ => json!({"anyOf": [{"type": "boolean"}, object_schema(rng, depth - 1)]}),
    }
}

pub fn text(rng: &mut Rng) -> String {
    (0..rng.usize(1..4)).map(|_| pick(rng, &WORDS)).collect::<Vec<_>>().join(" ")
}

/// A value that satisfies one of the schemas above.
pub fn value(rng: &mut Rng, schema: &Value) -> Value {
    let mut one_of = |keyword: &str| schema[keyword].as_array().map(|options| pick(rng, options));
    if let Some(choice) = one_of("enum") {
        return choice;
    }
    if let Some(branch) = one_of("anyOf") {
        return value(rng, &branch);
    }
    match one_of("type").unwrap_or(schema["type"].clone()).as_str().unwrap() {
        "string" if schema["pattern"].is_string() => json!(pick(rng, &["ab", "cc"])),
        "string" => json!(text(rng)),
        "integer" => json!(rng.i64(-50..=5000)),
        "number" => json!(f64::from(rng.i32(-99..99)) + pick(rng, &[0.25, 0.5])),
        "boolean" => json!(rng.bool()),
        "null" => Value::Null,
        "array" => match schema["prefixItems"].as_array() {
            Some(items) => items.iter().map(|item| value(rng, item)).collect(),
            None => (0..rng.usize(..=3)).map(|_| value(rng, &schema["items"])).collect(),
        },
        _ => match schema["properties"].as_object() {
            Some(properties) => {
                let required = schema["required"].as_array().unwrap();
                let member = |(key, field): (&String, &Value)| {
                    (required.contains(&json!(key)) || rng.bool())
                        .then(|| (key.clone(), value(rng, field)))
                };
                properties.iter().filter_map(member).collect()
            }
            None => (0..rng.usize(..3))
                .map(|index| (format!("k{index}"), value(rng, &schema["additionalProperties"])))
                .collect(),
        },
    }
}

/// Any JSON value.
pub fn any(rng: &mut Rng, depth: usize) -> Value {
    match rng.usize(..if depth == 0 { 7 } else { 10 }) {
        0 => Value::Null,
        1 => json!(rng.bool()),
        2 => json!(rng.i64(..) >> rng.u32(..64)),
        3 => json!(f64::from(rng.i32(-4000..4000)) / 8.0),
        4 => json!(text(rng)),
        5 => json!(pick(rng, &["", "done", "ab", "\"", "\\", "\"\"", "\",", "\u{0}", " "])),
        6 => json!((0..rng.usize(..6)).map(|_| rng.char(..)).collect::<String>()),
        7 => (0..rng.usize(..4)).map(|_| any(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..4)).map(|_| (pick(rng, &KEYS), any(rng, depth - 1))).collect(),
    }
}

/// `value` with one part of it replaced at random.
pub fn mutated(rng: &mut Rng, mut value: Value) -> Value {
    let part = match &mut value {
        Value::Array(items) if rng.u8(..4) > 0 => rng.choice(items.iter_mut()),
        Value::Object(members) if rng.u8(..4) > 0 => rng.choice(members.values_mut()),
        _ => None,
    };
    match part {
        Some(part) => *part = mutated(rng, part.take()),
        None => value = any(rng, 1),
    }
    value
}

/// `value` as a careless model might write it, with only faults that have one reading.
pub fn sloppy(rng: &mut Rng, value: &Value, schema: &Value) -> String {
    let (before, after) = pick(
        rng,
        &[
            ("", ""),
            ("Sure! Here it is:\n", "\nAnything else?"),
            ("```json\r\n", "\r\n```"),
            ("\u{feff}", "<|im_end|>"),
            ("<think>Maybe {\"name\": 1}? No.</think>\n", ""),
            ("结果如下：", "。"),
        ],
    );
    format!("{before}{}{after}", damaged(rng, value, schema))
}

fn damaged(rng: &mut Rng, value: &Value, schema: &Value) -> String {
    let slip = rng.u8(..3) == 0;
    let (open, parts, close): (&str, Vec<String>, &str) = match value {
        Value::Null => return pick(rng, &["null", "None"]).to_owned(),
        Value::Bool(flag) if slip => return if *flag { "True" } else { "\"false\"" }.to_owned(),
        Value::Number(number) if slip => return format!("\"{number}\""),
        Value::String(choice) if slip && schema["enum"].is_array() => {
            return format!("\"{}\"", choice.to_uppercase().replace('_', " "));
        }
        Value::String(text) if slip && !text.contains(['\'', '\\', '"']) => {
            return format!("'{text}'");
        }
        Value::Array(items) => {
            let item = |(index, item)| {
                damaged(rng, item, schema["prefixItems"].get(index).unwrap_or(&schema["items"]))
            };
            ("[", items.iter().enumerate().map(item).collect(), "]")
        }
        Value::Object(members) => {
            let member = |(key, value): (&String, &Value)| {
                let field = &schema["properties"][key];
                let key = match rng.u8(..5) {
                    0 => key.clone(),
                    1 => format!("'{key}'"),
                    2 if field.is_object() => {
                        format!("\"{}\"", key.to_uppercase().replace('_', "-"))
                    }
                    _ => format!("\"{key}\""),
                };
                format!(
                    "{key}{}{}",
                    pick(rng, &[": ", ":", " : ", "："]),
                    damaged(rng, value, field)
                )
            };
            ("{", members.iter().map(member).collect(), "}")
        }
        _ => return value.to_string(),
    };
    let comma = pick(rng, &[", ", ",", ",\n", ", // next\n", " /* c */, ", "，", ",, ", "\n"]);
    let trailing = if slip && !parts.is_empty() { "," } else { "" };
    format!("{open}{}{trailing}{close}", parts.join(comma))
}
