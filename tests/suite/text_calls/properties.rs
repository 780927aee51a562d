//! Random calls, in every family's form, amid random words and damage.

use super::{read, tools};
use crate::properties::for_each_seed;
use fastrand::Rng;
use llm_json_core::Reply;
use llm_json_core::model::Finish;
use serde_json::{Value, json};
use std::cell::Cell;

/// What stands before the calls, each call, what stands between two, and what stands after.
/// `NAME`, `KEY` and `JSON` or `TEXT` are the call's parts.
type Form = [&'static str; 4];

#[rustfmt::skip]
const MARKED: &[Form] = &[
    ["", "<tool_call>\n{\"name\": \"NAME\", \"arguments\": {\"KEY\": JSON}}\n</tool_call>", "\n", ""],
    ["", "<tool_call>\n<function=NAME>\n<parameter=KEY>\nTEXT\n</parameter>\n</function>\n</tool_call>", "\n", ""],
    ["", "<function=NAME>{\"KEY\": JSON}</function>", "", ""],
    ["", "[TOOL_CALLS]NAME[ARGS]{\"KEY\": JSON}", "", ""],
    ["[TOOL_CALLS] [", "{\"name\": \"NAME\", \"arguments\": {\"KEY\": JSON}}", ", ", "]"],
    ["", "<|start|>assistant<|channel|>commentary to=functions.NAME <|constrain|>json<|message|>{\"KEY\": JSON}<|call|>", "", ""],
    ["<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>function<｜tool▁sep｜>NAME\n```json\n{\"KEY\": JSON}\n```<｜tool▁call▁end｜>", "\n", "<｜tool▁calls▁end｜>"],
    ["<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>NAME<｜tool▁sep｜>{\"KEY\": JSON}<｜tool▁call▁end｜>", "", "<｜tool▁calls▁end｜>"],
    ["<｜DSML｜tool_calls>\n", "<｜DSML｜invoke name=\"NAME\">\n<｜DSML｜parameter name=\"KEY\" string=\"true\">TEXT</｜DSML｜parameter>\n</｜DSML｜invoke>", "\n", "\n</｜DSML｜tool_calls>"],
    ["", "<tool_call>NAME\n<arg_key>KEY</arg_key>\n<arg_value>TEXT</arg_value>\n</tool_call>", "\n", ""],
    ["<|tool_calls_section_begin|>", "<|tool_call_begin|>functions.NAME:0<|tool_call_argument_begin|>{\"KEY\": JSON}<|tool_call_end|>", "", "<|tool_calls_section_end|>"],
    ["<minimax:tool_call>\n", "<invoke name=\"NAME\">\n<parameter name=\"KEY\">TEXT</parameter>\n</invoke>", "\n", "\n</minimax:tool_call>"],
    ["", "<|tool_call>call:NAME{KEY:<|\"|>TEXT<|\"|>}<tool_call|>", "", ""],
    ["", "<start_function_call>call:NAME{KEY:<escape>TEXT<escape>}<end_function_call>", "", ""],
    ["<|START_ACTION|>[", "{\"tool_call_id\": \"0\", \"tool_name\": \"NAME\", \"parameters\": {\"KEY\": JSON}}", ",\n", "]<|END_ACTION|>"],
    ["<|tool_call_start|>[", "NAME(KEY=JSON)", ", ", "]<|tool_call_end|>"],
    ["<function_calls>", "NAME(KEY=JSON)", "\n", "</function_calls>"],
];

const UNMARKED: &[Form] = &[
    ["[", "NAME(KEY=JSON)", ", ", "]"],
    ["", "NAME(KEY=JSON)", ",\n  ", ""],
    ["```python\n", "NAME(KEY=JSON)", "\n", "\n```"],
    ["", "NAME\n{\"KEY\": JSON}", "\n", ""],
    ["", "{\"name\": \"NAME\", \"parameters\": {\"KEY\": JSON}}", "; ", ""],
    ["```json\n[", "{\"NAME\": {\"KEY\": JSON}}", ",\n", "]\n```"],
];

/// What a string may hold that means something outside it.
const PIECES: &[&str] = &[
    "a",
    " b ",
    "é",
    "\"",
    "'",
    ")",
    "]",
    "}",
    "{",
    ", ",
    "#",
    "`",
    "</think>",
    "<think>",
    "<b>",
    "list_files()",
    "\\",
    "x\ny",
    "<|im_end|>",
    "<tool_response>",
];

const WORDS: &[&str] = &[
    "I will look.",
    "It's in `main() {`, \"as usual\" [1].",
    "The </think> tag, and Vec<Reason>.",
    "```rust\nlet a = [1, 2];\n```",
    "Here is {\"name\": \"Ann\"}.",
    "> A quotation.",
    "You could search (or not).",
];

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

/// Some calls in one of `forms`, and what they mean.
fn calls(rng: &mut Rng, forms: &[Form]) -> (String, Vec<Value>) {
    let [start, form, joint, end] = pick(rng, forms);
    let count = rng.usize(1..=3);
    let call = |index: usize| {
        let (name, key) =
            pick(rng, &[("write", "text"), ("search", "query"), ("list_files", "dir")]);
        let text = String::from_iter((0..rng.usize(..4)).map(|_| pick(rng, PIECES)));
        let text = format!("{index}{text}");
        let written = form.replace("NAME", name).replace("KEY", key).replace("TEXT", &text);
        (written.replace("JSON", &json!(text).to_string()), json!([name, {key: text}]))
    };

    let (written, meant): (Vec<String>, _) = (0..count).map(call).unzip();
    (format!("{start}{}{end}", written.join(joint)), meant)
}

fn any_calls(rng: &mut Rng) -> (String, Vec<Value>) {
    let forms = pick(rng, &[MARKED, UNMARKED]);
    calls(rng, forms)
}

#[test]
fn calls_that_count_are_all_read() {
    // A string that has a special token is queried, unless its field is verbatim.
    let tool = |(name, key): (&str, &str)| {
        let fields = json!({key: {"type": "string", "x-llm-verbatim": true}});
        (name.to_owned(), json!({"type": "object", "properties": fields, "required": [key]}))
    };
    let tools =
        super::toolbox([("write", "text"), ("search", "query"), ("list_files", "dir")].map(tool));
    for_each_seed(|rng| {
        let thought =
            pick(rng, &["", "\n ", "<think>list_files()?</think>\n", "Hm.\n</think>\n\n"]);
        let (before, after) = (pick(rng, WORDS), pick(rng, WORDS));
        let ((marked, meant), end) = (calls(rng, MARKED), pick(rng, &["", "<|im_end|>", "</s>"]));
        let text = format!("{thought}{before}\n\n{marked}\n\n{after}{end}");
        assert_eq!(read(&tools, &text), Ok(json!(meant)), "{text}");

        let (written, meant) = any_calls(rng);
        let text = format!("{thought}{written}{}{end}", pick(rng, &["", &format!("\n\n{after}")]));
        assert_eq!(read(&tools, &text), Ok(json!(meant)), "{text}");
    });
}

#[test]
fn calls_that_do_not_count_are_neither_run_nor_passed_over() {
    let tools = tools();
    for_each_seed(|rng| {
        let (shown, _) = any_calls(rng);
        let shown = match rng.u8(..5) {
            0 => format!("Like this:\n`````\n{shown}\n`````"),
            1 => format!("It said:\n> {}", shown.replace('\n', "\n> ")),
            2 => format!("<!--\n{shown}\n-->"),
            3 => format!("<tool_response>\n{shown}\n</tool_response>"),
            _ => format!("{}\n\n{}", pick(rng, WORDS), calls(rng, UNMARKED).0),
        };
        let real = if rng.bool() { calls(rng, MARKED).0 } else { String::new() };
        let text = format!("{real}\n\nWell.\n\n{shown}\n\n{}", pick(rng, WORDS));
        assert!(read(&tools, &text).is_err(), "{text}");
    });
}

#[test]
fn a_reply_that_stops_early_gives_only_whole_calls() {
    let tools = tools();
    for_each_seed(|rng| {
        let (text, meant) = any_calls(rng);
        let cut = String::from_iter(text.chars().take(rng.usize(..text.len())));
        assert!(tools.read_text(Reply::new(&cut).with_finish(Finish::Length)).is_err(), "{cut}");
        let read = tools.read_text(&cut).map_or(vec![], |parsed| parsed.value);
        let read = Vec::from_iter(read.into_iter().map(|call| json!([call.name, call.arguments])));
        assert!(meant.starts_with(&read), "{cut}\n{read:?}");
    });
}

#[test]
fn a_lost_character_neither_adds_nor_hides_a_call() {
    let (tools, tried, accepted) = (tools(), Cell::new(0), Cell::new(0));
    for_each_seed(|rng| {
        let (mut text, meant) = any_calls(rng);
        // With no `(`, a name and a key are one word.
        let is_syntax = |&(_, c): &(usize, char)| !c.is_alphanumeric() && !"_(".contains(c);
        let (at, _) = pick(rng, &Vec::from_iter(text.char_indices().filter(is_syntax)));
        text.remove(at);
        tried.set(tried.get() + 1);
        if let Ok(Value::Array(read)) = read(&tools, &text) {
            let names = |calls: &[Value]| Vec::from_iter(calls.iter().map(|call| call[0].clone()));
            assert_eq!(names(&read), names(&meant), "{text}");
            accepted.set(accepted.get() + 1);
        }
    });
    assert!(accepted.get() * 4 > tried.get(), "{accepted:?} of {tried:?}");
}

/// Were any of these quadratic, the test would not end.
#[test]
fn awkward_replies_are_read_to_their_end() {
    let tools = tools();
    for (start, unit) in [
        ("", "["),
        ("", "`"),
        ("", "<tool_call>"),
        ("", "<tool_call>{"),
        ("", "</think>\n"),
        ("", "```\nwrite(\n```\n</think>\n"),
        ("", "<think>\n</think>\n"),
        ("", "list_files()\n"),
        ("A ", "write(text='"),
        ("A\n", "> <function=write><parameter=text>\n\n"),
        ("A\n", "<call_me>"),
        ("<function=write><parameter=text>", "</function>"),
        ("<function=write><parameter=text>", "</parameter> "),
        ("write(text=", "("),
        ("[write(text='')", " # a\n"),
    ] {
        let text = format!("{start}{}\n\nSo get_order(id=7).", unit.repeat(100_000 / unit.len()));
        assert!(read(&tools, &text).is_err(), "{start}{unit}");
    }
}
