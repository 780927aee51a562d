//! Whether time and memory are linear: each kind of reply at 200 KB and at 2 MB.

mod support;

use llm_json_core::Schema;
use llm_json_core::read::{Decoder, Mode};
use peak_alloc::PeakAlloc;
use serde_json::Value;
use support::{Batch, Line};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const OBJECT: &str = r#"{"properties": {"name": {"type": "string"}, "tags": {"items": {"type": "integer"}, "uniqueItems": true}}, "required": ["name"]}"#;
const LIST: &str = r#"{"items": {"properties": {"name": {"type": "string"}}}}"#;
const UNIONS: &str = r##"{"anyOf": [
    {"properties": {"next": {"items": {"$ref": "#"}}, "a": {"type": "integer"}}, "required": ["a"]},
    {"properties": {"next": {"items": {"$ref": "#"}}, "b": {"type": "integer"}}, "required": ["b"]}]}"##;

/// A name, a schema, and a reply's start, repeated middle and end. `#` in the middle is a counter.
const KINDS: &[(&str, &str, [&str; 3])] = &[
    ("stray braces", OBJECT, ["", "{ x } } {", ""]),
    ("stray brackets", OBJECT, ["", "[a] ]", ""]),
    ("stray quotes", OBJECT, ["{\"name\": \"", "a \"b\" ", "\"}"]),
    ("unclosed quotes", OBJECT, ["", "{\"name\": \"x ", ""]),
    ("backslashes", OBJECT, ["{\"name\": \"", "\\sqrt\\frac", "\"}"]),
    ("fences", OBJECT, ["", "```json\n", ""]),
    ("reasoning tags", OBJECT, ["", "<think>{</think>", ""]),
    ("comments", OBJECT, ["{", "/* c */ // d\n", "name: x}"]),
    ("whitespace", OBJECT, ["{name: 1", " \u{a0}", "}"]),
    ("bare text", OBJECT, ["{name: ", "a b:", "}"]),
    ("equal candidates", OBJECT, ["", "{\"name\": \"x\"} and ", ""]),
    ("candidates in comments", OBJECT, ["", "{\"name\": \"x\"} // ", ""]),
    ("failing candidates", OBJECT, ["", "{\"name\": []} and ", ""]),
    ("broken candidates", OBJECT, ["", "{\"name\" 1} ", ""]),
    ("adjacent values", LIST, ["", "{\"name\": \"x\"}\n", ""]),
    ("unknown keys", OBJECT, ["{\"name\": \"x\"", ", \"k#\": 1", "}"]),
    ("repeated keys", OBJECT, ["{\"name\": \"x\"", ", \"Name\": \"x\"", "}"]),
    ("unique items", OBJECT, ["{\"name\": \"x\", \"tags\": [", "#,", "]}"]),
    ("bad items", OBJECT, ["{\"name\": \"x\", \"tags\": [1,", "\"x#\",", "]}"]),
];

fn repeated([start, middle, end]: [&str; 3], bytes: usize) -> String {
    let mut text = start.to_owned();
    for count in 1_000_000.. {
        if text.len() >= bytes {
            break;
        }
        text += &middle.replace('#', &count.to_string());
    }
    text + end
}

fn main() {
    println!("| reply | 200 KB | 2 MB | growth | heap ÷ size | streamed ÷ whole, 200 KB | 2 MB |");
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    let records = support::json_schema::<Batch<Line>>().to_string();
    row("clean records", &records, |bytes| support::replies(support::line, bytes).clean);
    row("one long string", OBJECT, |bytes| {
        repeated(["{\"name\": \"", "some plain words, ", "\"}"], bytes)
    });
    for &(name, schema, parts) in KINDS {
        row(name, schema, |bytes| repeated(parts, bytes));
    }
    let chain = format!("{}{},", "{\"next\": [".repeat(60), "], \"b\": \"1\"}".repeat(60));
    row("nested unions", UNIONS, |bytes| repeated(["{\"a\": 1, \"next\": [", &chain, "]}"], bytes));
}

fn row(name: &str, schema: &str, reply: impl Fn(usize) -> String) {
    let schema: Schema = schema.parse().expect("a valid schema");
    let decoder: Decoder<Value> = Decoder::from_schema(schema).mode(Mode::Safe);
    let (small, large) = (reply(200_000), reply(2_000_000));
    let (small_chunks, large_chunks) = (support::chunks(&small), support::chunks(&large));
    // Abort is off, since it would end most of these early.
    let streamed = |chunks: &[&str]| {
        let mut reader = decoder.stream().early_abort(name.starts_with("clean"));
        let _ = chunks.iter().try_for_each(|chunk| reader.push(chunk));
        reader.finish(None).is_ok()
    };
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    let _ = decoder.decode(&large);
    let heap = (HEAP.peak_usage() - before) as f64 / large.len() as f64;

    let [a, b, c, d] = support::race(
        5,
        [
            &|| decoder.decode(&small).is_ok(),
            &|| decoder.decode(&large).is_ok(),
            &|| streamed(&small_chunks),
            &|| streamed(&large_chunks),
        ],
    );
    println!(
        "| {name} | {:.1} ms | {:.1} ms | {:.1} | {heap:.0} | {:.1} | {:.1} |",
        a * 1e3,
        b * 1e3,
        b / a,
        c / a,
        d / b
    );
}
