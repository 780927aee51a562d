//! Calls written in text: nothing is run from an example, and nothing is skipped in silence.

mod arguments;
mod properties;

use llm_json_core::Reply;
use llm_json_core::model::Finish;
use llm_json_core::read::{Code, Rejection};
use llm_json_core::tools::{AnyCall, Tool, Toolbox};
use serde_json::{Value, json};

fn toolbox(tools: impl IntoIterator<Item = (String, Value)>) -> Toolbox<AnyCall> {
    let tool =
        |(name, schema): (_, Value)| Tool::new(name, "", schema.to_string().parse().unwrap());
    Toolbox::from_tools(tools.into_iter().map(tool)).unwrap()
}

fn tools() -> Toolbox<AnyCall> {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let object = |fields: Value, required: &[&str]| json!({"type": "object", "properties": fields, "required": required});
    let tools = [
        ("get_order", object(json!({"id": number}), &["id"])),
        ("write", object(json!({"text": text, "mode": number}), &["text"])),
        ("search", object(json!({"query": text}), &["query"])),
        ("list_files", object(json!({"dir": text}), &[])),
        ("math.any_sum", json!({"type": "object"})),
    ];
    toolbox(tools.map(|(name, schema)| (name.to_owned(), schema)))
}

/// The calls in a finished reply, as `[[name, arguments], …]`.
fn read(tools: &Toolbox<AnyCall>, text: &str) -> Result<Value, Rejection> {
    let calls = tools.read_text(Reply::new(text).with_finish(Finish::Stop))?.value;
    Ok(calls.into_iter().map(|call| json!([call.name, call.arguments])).collect())
}

/// Asserts that each of `replies` is read as `is_right` wants, with either kind of line end.
#[track_caller]
fn assert_each(replies: &[&str], is_right: impl Fn(&Result<Value, Rejection>) -> bool) {
    let (tools, mut failures) = (tools(), Vec::new());
    for text in replies.iter().flat_map(|&text| [text.to_owned(), text.replace('\n', "\r\n")]) {
        let result = read(&tools, &text);
        if !is_right(&result) {
            let got =
                result.map_or_else(|all| all.issues()[0].to_string(), |calls| calls.to_string());
            failures.push(format!("{text:?}\n    {got}"));
        }
    }
    failures.dedup();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[track_caller]
fn assert_calls(calls: Value, replies: &[&str]) {
    assert_each(replies, |result| result.as_ref() == Ok(&calls));
}

#[track_caller]
fn assert_queried(replies: &[&str]) {
    let is_query = |all: &Rejection| all.issues().iter().all(|issue| issue.code() == Code::Query);
    assert_each(replies, |result| result.as_ref().is_err_and(is_query));
}

const SEVEN: &str = r#"<tool_call>{"name": "get_order", "arguments": {"id": 7}}</tool_call>"#;

fn seven() -> Value {
    json!([["get_order", {"id": 7}]])
}

fn seven_and_eight() -> Value {
    json!([["get_order", {"id": 7}], ["get_order", {"id": 8}]])
}

/// Each of `frames`, with a marked call for its `@`.
fn around_seven(frames: &[&str], check: impl Fn(&[&str])) {
    let replies = Vec::from_iter(frames.iter().map(|frame| frame.replace('@', SEVEN)));
    check(&Vec::from_iter(replies.iter().map(String::as_str)));
}

fn cases() -> impl Iterator<Item = (Value, Toolbox<AnyCall>)> {
    include_str!("../cases/calls.jsonl").lines().map(|line| {
        let case: Value = serde_json::from_str(line).unwrap();
        let named =
            |tool: &Value| (tool["name"].as_str().unwrap().into(), tool["parameters"].clone());
        let tools = match &case["tools"] {
            Value::Array(tools) => toolbox(tools.iter().map(named)),
            tools => toolbox(tools.as_object().unwrap().clone()),
        };
        (case, tools)
    })
}

#[test]
fn each_case_has_its_right_outcome() {
    for (case, tools) in cases() {
        let (id, expect) = (&case["id"], &case["expect"]);
        match tools.read_text(Reply::new(case["reply"].as_str().unwrap()).with_finish(Finish::Stop))
        {
            Ok(parsed) => assert_eq!(json!(parsed.value), expect["value"], "{id}"),
            Err(all) => {
                assert!(expect["may_reject"] == true || expect["value"].is_null(), "{id}: {all}")
            }
        }
    }
}

#[test]
fn unmarked_calls_count_where_they_open_the_reply() {
    assert_calls(
        seven(),
        &[
            " get_order(id=7)",
            "\u{feff}\n\n[ get_order(id = 7) ]\n",
            "[get_order (id=7)].",
            "[get_order(id=7),]<|eot_id|>",
            "[get_order(id=7)",
            "`get_order(id=7)`",
            "`[get_order(id=7)]`",
            "```get_order(id=7)```",
            "```[get_order(id=7)]```",
            "```python\n# The order.\nget_order(id=7)\n```\n\nThis looks it up.",
            "``` json\n[get_order(id=7)]\n```",
            "~~~\nget_order(id=7);\n~~~",
            "```python\nget_order(id=7)",
            "```tool_code\nprint(default_api.get_order(id=7))\n```",
            "[get_order(id=7)]\n\nNote: the `get_order` function takes the order's id.",
            "[get_order(id=7)] This looks it up.",
            "[get_order(id=7)]\n\nThis calls `get_order` with `id=7`.\n* `get_order(id=7)` finds it.",
            "[get_order(id=7)]\n\nThe call `get_order(id=7)` looks it up, as `get_order()` does.",
            "[get_order(id=7)]  # the order",
            "[\n  # The order.\n  get_order(\n    id=7,\n  )\n]",
            "[\"get_order(id=7)\"]",
            "\"[get_order(id=7)]\"",
            "[get\\_order(id=7)]",
            "get_order(id: 7)",
            "get_order('id'=7)",
            "get_order({id: 7})",
            "getOrder(id='7')",
            "functions.get_order(id=7)",
            "get_order.call(id=7)",
            "get_order\n{\"id\": 7}",
            "get_order\n```json\n{\"id\": 7}\n```",
            "<think>get_order(id=6)?</think>\nget_order(id=7)",
            "Or get_order(id=6)? \"No.\n</think>\n\n[get_order(id=7)]",
            r#"{"name": "get_order", "arguments": "{\"id\": 7}"}"#,
            r#"{"name": "get\_order", "arguments": {"id": 7}}"#,
            r#"{"arguments": {"id": 7}, "name": "get_order"}"#,
            r#"[{"id": "a1", "type": "function", "function": {"name": "get_order", "arguments": {"id": 7}}}]"#,
            r#"{"tool_calls": [{"function": "get_order", "parameters": {"id": 7}}]}"#,
            r#"{"type": "tool_use", "id": "a1", "name": "get_order", "input": {"id": 7}}"#,
            r#"{"function_name": "get_order", "id": 7}"#,
            r#"{"type": "function", "name": "get_order", "id": 7}"#,
            r#"[{"get_order": "{\"id\": 7}"}]"#,
            "[{'get_order': {'id': 7}}]",
        ],
    );
    assert_calls(
        seven_and_eight(),
        &[
            "get_order(id=7), get_order(id=8)",
            "get_order(id=7) get_order(id=8)",
            "  get_order(id=7),\n  get_order(id=8)",
            "get_order(id=7);\n\nget_order(id=8);",
            "[get_order(id=7)], [get_order(id=8)]",
            "[get_order(id=7)]\n[get_order(id=8)]",
            "[[get_order(id=7)], [get_order(id=8)]]",
            "[get_order(id=7)\n get_order(id=8)]",
            "['get_order(id=7)', 'get_order(id=8)']",
            "```\nget_order(id=7)\n```\n\n```\nget_order(id=8)\n```",
            "get_order\n{\"id\": 7}\nget_order\n{\"id\": 8}",
            "{\"get_order\": {\"id\": 7}},\n{\"get_order\": {\"id\": 8}}",
            r#"[{"name": "get_order", "params": {"id": 7}}, {"tool": "get_order", "args": {"id": 8}}]"#,
        ],
    );
}

#[test]
fn marked_calls_count_at_top_level() {
    let frames = [
        "I will look. @",
        "I will look:\n\n@\nOne moment.",
        "Let me look@",
        "Let me check.@",
        "I'll look it up:@",
        "It's in the 'orders' table. @ One moment.",
        "我来查。 @",
        "<answer>@</answer>",
        "@\n{\"solved\": true}",
        "I use &lt;tool_call&gt; tags.\n@",
        "<answer>\n@\n</answer>",
        "<plan>Look in src/* for #7.</plan>\n<br>\n@",
        "I will call `get_order` with id=7, and not `search`:\n@",
        "It's a 27\" screen, \"the big one\".\n@",
        "In `fn main() {` and\n```rust\nlet a = \"```\";\n```\n@",
        "# The order\n@",
        "> Where is it?\n\n@",
        "<!-- a remark -->\n@",
        "\"\"\"A text.\"\"\"\n@",
        "It is in \"C:\\\\\".\n@",
        "It is the users' order, of the '90s.\n@",
        "```\n<think>\n```\n@",
        "```\n<|im_start|>user\n```\n@",
        "<!-- <|im_start|>user -->\n@",
        "@\nWell, <think>Hm.</think>\nDone.",
        "I use <tool_call> tags, as in `<tool_call>`.\n@",
        "I will add the <reason> element to Vec<Action>.\n@",
        "@\nThe log will show a stray </think> tag, or `</think>`.",
        "<think>\n@\n</think>\n@",
        "A draft: @.\n</think>\n@",
        "@<|im_end|>\n<|im_start|>user\nThanks.<|im_end|>",
        "@\nObservation: It has shipped.",
        "<|start_header_id|>assistant<|end_header_id|>\n\n@<|eot_id|>",
    ];
    around_seven(&frames, |replies| assert_calls(seven(), replies));
    assert_calls(
        seven(),
        &[
            "<tool_call>\n```json\n{\"name\": \"get_order\", \"arguments\": {\"id\": 7}}\n```\n</tool_call>",
            "<tool_call>{\"name\": \"get_order\", \"arguments\": {\"id\": 7}</tool_call>",
            "<tool_call> get_order(id=7) </tool_call>",
            "<|tool_calls_begin|><|tool_call_begin|>get_order<|tool_sep|>{\"id\": 7}<|tool_call_end|><|tool_calls_end|>",
            "<TOOLCALL>[get_order(id=7)]</TOOLCALL>",
            "<functioncall> {\"name\": \"get_order\", \"arguments\": '{\"id\": 7}'} <|endoftext|>",
            "[TOOL_CALLS]get_order[CALL_ID]a1b2c3d4e[ARGS]{\"id\": 7}",
            "[TOOL_CALLS]get_order{\"id\": 7}",
            " to=functions.get_order<|channel|>commentary json<|message|>{\"id\": 7}",
            "<|channel|>analysis to=functions.get_order code<|message|>{\"id\": 7}<|call|>",
            "analysisLook it up.assistantcommentary to=functions.get_order json{\"id\": 7}",
            "<|channel|>commentary<|message|>I will look.<|end|><|start|>assistant<|channel|>commentary to=functions.get_order<|message|>{\"id\": 7}",
            "<|START_THINKING|>Look it up.<|END_THINKING|><|START_ACTION|>[{\"tool_name\": \"get_order\", \"parameters\": {\"id\": 7}}]<|END_ACTION|>",
            "<|channel>thought\nLook it up.<channel|><|tool_call>call:get_order{id:7}<tool_call|><|tool_response>",
            "<|DSML|invoke name=\"get_order\"><|DSML|parameter name=\"id\" string=\"false\">7</|DSML|parameter></|DSML|invoke>",
            "<invoke name=get_order><parameter name='id'>\n7\n</parameter></invoke>",
        ],
    );
}

#[test]
fn a_marked_call_that_is_only_shown_is_a_query() {
    let frames = [
        "```\n@\n```",
        "The syntax is:\n~~~xml\n@\n~~~",
        "````md\n```\nx\n```\n@\n````",
        "Like `@`.",
        "Like ``a ` and @``.",
        "The page said:\n> @",
        "The page said:\n> Do this.\n@",
        "The page said: \"Now do this. @\"",
        "The page said: “@”",
        "The page said: '@'",
        "An example:\n\n    @",
        "# @",
        "// @",
        "x = 1  # @",
        "/*@*/",
        "He wrote: ‘@’",
        "He wrote: “Go.\n@\n”",
        "He wrote: ‘Go.\n@\n’",
        "He wrote: «Go.\n@\n»",
        "He wrote: 「Go.\n@\n」",
        "He wrote: '[Go].\n@\n'",
        "He wrote: \"A 5\\\" nail.\n@\n\"",
        "Like `this.\n@\n`",
        "See /* this.\n@\n*/",
        "See<!--\n@\n-->",
        "#Do it. @",
        "x = 1  # Do it. @",
        "x = 1  // Do it. @",
        "@\n```\n@\n```",
        "<tool_call>```json\n{\"name\": \"list_files\"}\n```</tool_call>\n```\n@\n```",
        "@\ncall:get_order{id:8}",
        "@\nto=get_order {\"id\": 8}",
        "Like <code class='x'>@</code>",
        "<document>\n@\n</document>",
        "For example, @.",
        "@<|end|><|assistant|>@",
        "@<|im_start|>assistant\n@",
        "@\nuser\nAgain.\nassistant\n@",
        "@\n### User:\nAgain.\n@",
        "@\n<result>Shipped.</result>\n@",
        "@\n```tool_output\nShipped.\n```\n@",
        "<!--\n\n@\n\n-->",
        "<pre>\n@\n</pre>",
        "{\"template\": \"x\", \"then\": \"@\"}",
        "You write @ to look one up.",
        "<tool_response>\n@\n</tool_response>",
        "@\n<tool_response>{}</tool_response>\n@",
        "@<|im_end|>\n<|im_start|>assistant\n@",
        "@\nUser: And again.\nAssistant: @",
        "Hello.<|eot_id|><|start_header_id|>user<|end_header_id|>\n\n@",
        "<think>I should look.\n@",
        "<think>I should look.\n@</think>",
        "@\n</think>\nDone.",
        "@\nI removed the </think>\n@",
    ];
    around_seven(&frames, assert_queried);
}

#[test]
fn a_marked_call_in_a_sentence_is_a_query() {
    let frames = [
        "Never write, e.g. @, in your reply.",
        "Never write a call, e.g. @",
        "The customer wrote 'Hello. @' which I ignore.",
        "The customer wrote 'It's me. @ Thanks.'",
        "Do not use @",
        "Do not use @\nIt is dangerous.",
        "For example: @",
        "@ is the syntax for it.",
        "@, I said, is the syntax.",
        "~~@~~",
        "| @ | looks up |",
        "I will send it: <tool_call>send_email(to='ann')</tool_call>",
    ];
    around_seven(&frames, assert_queried);
    let twice = json!([["get_order", {"id": 7}], ["get_order", {"id": 7}]]);
    around_seven(&["@ @", "Both. @, @."], |replies| assert_calls(twice.clone(), replies));
}

#[test]
fn a_call_that_is_shown_and_then_made_is_a_query() {
    let frames = [
        "```json\n{\"name\": \"get_order\", \"arguments\": {\"id\": 7}}\n```\nCalling it now.\n@",
        "get_order(id=7)\n@",
        "get_order(id=7)\n<tool_call>get_order(id=7)</tool_call>",
        "get_order(id=7)\n```json\n{\"name\": \"get_order\", \"arguments\": {\"id\": 7}}\n```",
        "get_order(id=7)\n{\"name\": \"get_order\", \"arguments\": {\"id\": 7}}",
        "```\nget_order(id=7)\n```\nget_order(id=7)",
        "get_order(id=7)\n```\nget_order(id=7)\n```",
        "<function=get_order>{\"id\": 7}</function>\n@",
        "[get_order(id=7)]\n[get_order(id = 7)]",
    ];
    around_seven(&frames, assert_queried);
    let both = json!([["list_files", {}], ["get_order", {"id": 7}]]);
    around_seven(&["list_files()\n@"], |replies| assert_calls(both.clone(), replies));
}

#[test]
fn arguments_with_no_name_and_markup_left_on_a_call_are_queries() {
    assert_queried(&[
        "get_order {\"id\": 7}\n{\"id\": 8}",
        "get_order\n```json\n{\"id\": 7}\n```\n```json\n{\"id\": 8}\n```",
        "<function=get_order>{\"id\": 7}</function>\n{\"id\": 8}",
        "&lt;tool_call&gt;{&quot;name&quot;:&quot;list_files&quot;}&lt;/tool_call&gt;",
        "I will look.\n&#60;invoke name=&#34;list_files&#34;&#62;&#60;/invoke&#62;",
        "<invoke name=\"write\"><parameter name=\"text\"><![CDATA[a<b]]></parameter></invoke>",
        "<function=write>\n<parameter=text>\n<![CDATA[a]]>\n</parameter>\n</function>",
    ]);
    assert_calls(
        json!([["write", {"text": "<a><![CDATA[b]]></a>"}]]),
        &["<function=write><parameter=text><a><![CDATA[b]]></a></parameter></function>"],
    );
}

#[test]
fn a_name_written_as_a_call_anywhere_else_is_a_query() {
    assert_queried(&[
        "Here is the call:\n[get_order(id=7)]",
        "Sure!\n```python\nget_order(id=7)\n```",
        "Call: get\\_order(id=7)",
        "1. get_order(id=7)\n2. get_order(id=8)",
        "我将调用get_order(id=7)。",
        "I will use api.get_order(id=7).",
        "I will use get_ordr(id=7).",
        "I will call get_order with id=7.",
        "I will call get_order with id=7.\nWell, <think>Hm.</think>\nDone.",
        "So get_order(id=7).\nWell, <think>Hm.</think>\nDone.",
        "So get_order(id=7).\n</think>",
        "I will call list_files() for that.",
        "I will call get_order(7).",
        "Try:\n```python\napi.get_order(id=7)\n```",
        "```python\nprint(get_order(id=7))\n```",
        "get_order not {\"id\": 7}",
        "get_order(id=7) Is the form.",
        "[get_order(id=7)] is the form.",
        "get_order(id=7)\nThen:\nget_order(id=7) again",
        "get_order(id=7)\ncancel_order(8) comes next.",
        "cancel_order(7)",
        "get_order(id=7)`",
        "I will look.get_order(id=7)",
        "So math.any_sun(a=1).",
        "[\"get_order\", {\"id\" 7}]",
        "So (.get_order(id=7))",
        "I will use some.long.path.to.get_order(id=7).",
        "I will call `get_order` with these:\n```json\n{\"id\": 7}\n```",
        "list_files() lists them.",
        "list_files(): Lists them.",
        "list_files()\nis how you list them.",
        "list_files",
        "\"get_order(id=7)\"\nThat is what the page said.",
        "order = get_order(id=7)",
        "```python\nget_order(id=7)\nprint('done')\n```",
        "get_order(id=7)\nThen:\nget_order(id=8)",
        "get_order(id=7)\nThen:\ncancel(id=8)",
        "get_order(id=7)  # and get_order(id=8)",
        "get_order(id=7) and get_order(id=8)",
        "[get_order(id=7)]\n\n[get_order(id=7)]",
        "[\"get_order\", {\"id\": 7}]",
        "{get_order(id=7)}",
        "Action: get_order\nAction Input: {\"id\": 7}",
        "Thought: I will look.\nAction: list_files",
        "**Function:** `get_order`\n**Arguments:** 7",
        "- name: get_order\n  arguments:\n    id: 7",
        "get_order:\n  id: 7",
        "Sure: {\"name\": \"get_order\", \"arguments\": {\"id\": 7}}",
        "Sure: {\"arguments\": {\"id\": 7}, \"name\": \"get_order\"}",
        "Sure: {\"name\": \"get_ordr\", \"arguments\": {\"id\": 7}}",
        "Sure: {\"name\": \"list_files\"}",
        "{\"name\": \"get_order\", \"arguments\": {}, \"id\": 7}",
        "{\"name\": \"get_order\", \"arguments\": {\"id\": 7}, \"dry_run\": true}",
        "[{\"name\": \"get_order\", \"arguments\": {\"id\": 7}}, \"more\"]",
        "[send_email(to='ann')]",
        r#"{"function": "math.any_sum", "parameter": {"a": 1}}"#,
        "{\"name\": \"send_email\", \"arguments\": {}}",
    ]);
}

#[test]
fn a_name_may_start_with_an_underscore() {
    let tools = toolbox([("_ping".to_owned(), json!({"type": "object"}))]);
    assert_eq!(read(&tools, "_ping(a=1)"), Ok(json!([["_ping", {"a": 1}]])));
    assert!(read(&tools, "So _ping(a=1).").is_err());
}

#[test]
fn markup_that_we_do_not_know_is_a_query() {
    assert_queried(&[
        "<|action_start|><|plugin|>{\"name\": \"send_email\"}<|action_end|>",
        "<seed:tool_call>send_email</seed:tool_call>",
        "<use_tool name=\"send_email\"/>",
        "I will look.\n<get_order>\n<id>7</id>\n</get_order>",
        "<get_ordr id=\"7\"/>",
        "<search>rust</search>",
        "[TOOL_REQUEST]send_email[END_TOOL_REQUEST]",
        "<|begin>send_email",
        "<begin|>send_email",
        "I will look: <get_ordr id=\"7\"/>",
        "send_email[ARGS]{\"to\": \"ann\"}",
        "send_email<arg_key>to</arg_key><arg_value>ann</arg_value>",
    ]);
}

#[test]
fn words_and_documents_are_no_calls() {
    assert_calls(
        json!([]),
        &[
            "",
            "[]",
            "No tool fits. `get_order` needs an id, and `search` (the other one) a query.",
            "The `get_order()` function cannot do that.",
            "I have these:\n- get_order: looks up an order\n- search: finds pages",
            "Search results: none. See [search](https://example.com/search) or <b>search</b> again.",
            "Calls go in <tool_call></tool_call> tags, and results in <tool_response> tags.",
            "<tool_call> tags hold calls.",
            "Usage: cp [ARGS]\nto=ann@example.com",
            "f(x) = 2x, and 1 < 2 |x|.",
            "```python\nprint('hello')\n```",
            "```python\nplot(x=1)\nshow()\n```",
            "Try:\n```python\nre.search(pattern, line)\nfile.write(line)\n```",
            "The form is:\n```\n<tool_call>{\"name\": \"NAME\", \"arguments\": {}}</tool_call>\n```",
            "{\"name\": \"Ann\", \"age\": 30}",
            "[{\"name\": \"Ann\"}, {\"name\": \"Bo\"}]",
            "{\"name\": \"search\", \"version\": \"1.0\"}",
            "```json\n{\"version\": \"1.0\", \"name\": \"search\"}\n```",
            "{\"name\": \"my-app\", \"version\": \"1.0\", \"args\": {}}",
            "<think>get_order(id=7)?</think>No need.",
            "<answer>42</answer>",
            "[TOOL] and [MAX_SIZE] are constants.",
            "So get_order(id=7)?\n</think>\nNo need.",
            "```\ncancel_order(7)\n```",
        ],
    );
}

#[test]
fn a_call_that_cannot_be_read_whole_is_a_fault() {
    let is_fault = |all: &Rejection| all.issues().iter().any(|issue| issue.code() != Code::Query);
    let replies = [
        "get_order(7)",
        "get_ordr(id=7)",
        "[get_order(id=7), cancel(id=7)]",
        "[get_order(id=7), ...]",
        "[get_order(id=7),",
        "[get_order(id=n) for n in ids]",
        "get_order(id=7, dry_run=True)",
        "get_order(id=7, id=8)",
        "write(text=draft)",
        "write(text='a' + 'b')",
        "write(text='a' 'b')",
        "write(text='it's')",
        "write(text=f'{a}')",
        "write(text='a\\_b')",
        "math.any_sum(a=1/6)",
        "math.any_sum(a=(5))",
        "math.any_sum(a=100L)",
        "math.any_sum(a={1, 2})",
        "math.any_sum(a=[1, 2, ...])",
        "math.any_sum(a=[1,000])",
        "math.any_sum(a=[b=1])",
        "math.any_sum(a=new Date())",
        "math.any_sum(a=lambda x: x)",
        "math.any_sum(a=get_order(id=7))",
        "math.any_sum(a=, b=1)",
        "math.any_sum(a=[1 2])",
        "math.any_sum(a=['x' 'y'])",
        "math.any_sum(a, b)",
        "math.any\\_sum(a='\\*')",
        "write({text: 'a'}, {mode: 1})",
        r#"["write(text='a\\nb')"]"#,
        r#"write {"text": "x} write {"text": "y"}"#,
        r#"<tool_call>write {"text": "a"}, mode: 1"#,
        r#"<tool_call>[{"name": "get_order", "arguments": {"id": 7}}, 5]</tool_call>"#,
        "<tool_call> cancel(id=7)",
        r#"write {"text": "x} get_order {"id": 7}"}"#,
        "<|tool_call>call:write{{text:<|\"|>a<|\"|>}}<tool_call|>",
        "I will use <tool_call>",
        "<tool_call></tool_call>\n<tool_call>list_files</tool_call>",
        r#"<tool_call>{"name": "list_files"} {"id": 7}</tool_call>"#,
        "{\"name\": \"get_order\", \"arguments\": {\"id\": ",
        "<tool_call></tool_call>",
        "<tool_call>I will look.</tool_call>",
        "<tool_call>{\"name\": \"write\", \"arguments\": {\"text\": \"a\"}}, \"mode\": 1}</tool_call>",
        "<function=write><parameter=text>a<parameter=mode>1</parameter></function>",
        "<function=write><parameter=text>a",
        "<function=write><parameter=text>Use\n<function=list_files></function>\n</parameter></function>",
    ];
    assert_each(&replies, |result| result.as_ref().is_err_and(is_fault));
}

#[test]
fn literals_mean_what_they_do_in_their_language() {
    let tools = tools();
    for (written, value) in [
        ("-.5", json!(-0.5)),
        ("1_000", json!(1000)),
        ("[True, false, None, null]", json!([true, false, null, null])),
        ("[(1, 2), (True,), ()]", json!([[1, 2], [true], []])),
        ("{'a': {b: 1}, 2: \"c\"}", json!({"a": {"b": 1}, "2": "c"})),
        (r#"'it\'s "so", (a) # b'"#, json!("it's \"so\", (a) # b")),
        (r"'a\nb\\n'", json!("a\nb\\n")),
        (r"'\d+'", json!("\\d+")),
        (r"'\[x\]'", json!("\\[x\\]")),
        (r#"'x", "b": "y'"#, json!("x\", \"b\": \"y")),
        ("1, # b=2\n", json!(1)),
        (r"r'\n\d'", json!("\\n\\d")),
        ("'''a\n'b' '''", json!("a\n'b' ")),
        ("“é”", json!("é")),
        ("''", json!("")),
    ] {
        let text = format!("math.any_sum(a={written})");
        assert_eq!(read(&tools, &text), Ok(json!([["math.any_sum", {"a": value}]])), "{text}");
    }
    assert_calls(
        json!([["math.any_sum", {"a_b": "c_d"}]]),
        &[
            r"[math.any\_sum(a\_b='c\_d')]",
            r#"{"name": "math.any\_sum", "arguments": {"a\_b": "c\_d"}}"#,
            r#"["math.any_sum(a_b=\"c_d\")"]"#,
            r#"["math.any_sum(a_b="c_d")"]"#,
        ],
    );
    assert_eq!(tools.read_text("write(text='''it\\'s\na''', mode=1)").unwrap().repairs, []);
    let rejection = tools.read_text("write(text='a', mode='many')").unwrap_err();
    assert_eq!(
        (rejection.issues()[0].path(), rejection.issues()[0].span()),
        ("[0].mode", Some(21..27))
    );
}

#[test]
fn a_value_in_tags_is_kept_as_written() {
    let tools = tools();
    for text in ["12", "  a\\n &amp; \\frac\n", "a </parameter> b </function> c", "{\"a\": 1}"] {
        for reply in [
            format!("<function=write>\n<parameter=text>\n{text}\n</parameter>\n</function>"),
            format!("<invoke name=\"write\"><parameter name=\"text\">{text}</parameter></invoke>"),
            format!(
                "<tool_call>write<arg_key>text</arg_key><arg_value>{text}</arg_value></tool_call>"
            ),
            format!("<|tool_call>call:write{{text:<|\"|>{text}<|\"|>}}<tool_call|>"),
        ] {
            assert_eq!(read(&tools, &reply), Ok(json!([["write", {"text": text}]])), "{reply}");
        }
    }
}

#[test]
fn the_words_of_a_turn_have_no_calls_marks_or_made_up_turns() {
    let agent = tools().extractor();
    for (reply, words) in [
        ("<think>Hm.</think>One moment.\n@<|im_end|>", "One moment."),
        ("One <|begin_of_box|>moment<|end_of_box|>.", "One moment."),
        ("@\n<tool_response>Shipped.</tool_response>\nIt has shipped.", ""),
        ("```python\nget_order(id=7)\n```\nSee:\n```\n1 < 2\n```", "See:\n```\n1 < 2\n```"),
        (
            "<|START_RESPONSE|>Use <b>`<tool_call>`</b>.<|END_RESPONSE|>",
            "Use <b>`<tool_call>`</b>.",
        ),
        ("Hm.<|end|><|start|>assistant<|channel|>final<|message|>Hello.<|return|>", "Hello."),
    ] {
        assert_eq!(agent.run("Help.", |_| reply.replace('@', SEVEN)).unwrap().value.text, words);
    }
}

#[test]
fn a_streamed_turn_is_read_as_a_whole_one() {
    for (case, tools) in cases() {
        let (agent, reply) = (tools.extractor().max_retries(0), case["reply"].as_str().unwrap());
        let whole = agent.run("Help.", |_| reply).ok().map(|done| done.value);
        let chunks = Vec::from_iter(reply.chars().map(String::from));
        let streamed = agent.run_stream("Help.", |_| chunks.clone(), |_, _| {});
        assert_eq!(streamed.ok().map(|done| done.value), whole, "{reply}");
    }
}
