//! Tools: their definitions, their calls in each written form, and turns.

use crate::support::issues;
use llm_json_core::model::{Finish, Role, ToolCall};
use llm_json_core::read::Code;
use llm_json_core::run::ErrorKind;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::tools::{Tool, ToolFormat, Toolbox, Turn};
use llm_json_core::{LlmOutput, Reply, Schema};
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeMap;

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Looks up an order.
    GetOrder {
        #[llm(min = 1)]
        id: u32,
    },
    Note(Note),
    Tag(BTreeMap<String, u8>),
    Wait(u8),
    Escalate,
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
pub struct Note {
    text: String,
    #[serde(default)]
    scores: BTreeMap<String, u8>,
}

pub fn tools() -> Toolbox<Action> {
    Toolbox::new().unwrap()
}

pub fn get(id: u32) -> Action {
    Action::GetOrder { id }
}

pub fn calling(calls: &[(&str, &str, &str)]) -> Reply {
    let calls = calls.iter().map(|&(id, name, arguments)| ToolCall::new(id, name, arguments));
    calls.fold(Reply::default(), Reply::with_tool_call)
}

fn turn(replies: &[Reply]) -> (Turn<Action>, ScriptedModel) {
    let model = ScriptedModel::new(replies.to_vec());
    (tools().extractor().run("Help.", |request| model.reply(request)).unwrap().value, model)
}

#[test]
fn each_provider_gets_its_own_form() {
    for (format, tool, schema) in [
        (ToolFormat::OpenAiChat, "/0/function", "parameters"),
        (ToolFormat::OpenAiResponses, "/0", "parameters"),
        (ToolFormat::Anthropic, "/0", "input_schema"),
        (ToolFormat::Gemini, "/0/functionDeclarations/0", "parametersJsonSchema"),
        (ToolFormat::Mcp, "/0", "inputSchema"),
    ] {
        let all = tools().definitions(format).to_value();
        let tool = all.pointer(tool).unwrap();
        assert_eq!(
            (&tool["name"], &tool["description"]),
            (&json!("get_order"), &json!("Looks up an order."))
        );
        assert_eq!(
            (&tool[schema]["type"], &tool[schema]["required"]),
            (&json!("object"), &json!(["id"]))
        );
        assert_eq!(tool["strict"] == true, !matches!(format, ToolFormat::Gemini | ToolFormat::Mcp));
    }
}

#[test]
fn a_call_is_read_like_any_reply() {
    let read = |name, arguments: &str| tools().read(name, arguments);
    assert_eq!(read("get_order", "{id: '12',}").unwrap().value, get(12));
    for nothing in ["", "{}", "null"] {
        assert_eq!(read("escalate", nothing).unwrap().value, Action::Escalate);
    }
    assert_eq!(read("wait", r#"{"value": 3}"#).unwrap().value, Action::Wait(3));
    assert_eq!(
        read("tag", r#"{"a": 1}"#).unwrap().value,
        Action::Tag([("a".to_owned(), 1)].into())
    );
    for scores in [r#"[{"key": "a", "value": 1}]"#, r#"{"a": 1}"#] {
        let parsed = read("note", &format!(r#"{{"text": "x", "scores": {scores}}}"#)).unwrap();
        let note = Note { text: "x".to_owned(), scores: [("a".to_owned(), 1)].into() };
        assert_eq!((parsed.value, parsed.repairs), (Action::Note(note), vec![]));
    }
    let rejection = read("get_order", r#"{"id": 0}"#).unwrap_err();
    assert_eq!(
        (issues(&rejection), rejection.issues()[0].span()),
        (vec![("id", Code::OutOfRange)], Some(7..8))
    );
    assert!(read("get_order", "").is_err());
    assert!(read("get_ordr", "{}").unwrap_err().to_string().contains("did you mean \"get_order\""));
}

#[test]
fn an_argument_that_the_tool_lacks_is_a_fault_at_any_level() {
    for (name, arguments, path) in [
        ("get_order", r#"{"id": 1, "dry_run": true}"#, "dry_run"),
        ("get_order", r#"{"id": 1, "dry_run": null}"#, "dry_run"),
        ("note", r#"{"text": "x", "dry_run": true}"#, "dry_run"),
        ("wait", r#"{"value": 3, "dry_run": true}"#, "dry_run"),
        ("escalate", r#"{"dry_run": true}"#, "dry_run"),
    ] {
        let rejection = tools().read(name, arguments).unwrap_err();
        assert_eq!(issues(&rejection), [(path, Code::UnknownKey)], "{name} {arguments}");
    }
    let schema = r#"{"type": "object", "properties": {"to": {"type": "object", "properties": {"city": {}}}}}"#;
    for schema in [schema.parse().unwrap(), Schema::lenient(schema).unwrap()] {
        let tools = Toolbox::from_tools([Tool::new("ship", "", schema)]).unwrap();
        assert!(tools.read("ship", r#"{"to": {"city": "Oslo"}}"#).is_ok());
        let rejection = tools.read("ship", r#"{"to": {"city": "Oslo", "rush": 1}}"#).unwrap_err();
        assert_eq!(issues(&rejection), [("to.rush", Code::UnknownKey)]);
    }
}

/// An enum of tools with a check of its own, in one of serde's taggings.
macro_rules! tagged {
    ($name:ident $(, $($tagging:tt)*)?) => {
        #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
        #[llm(check = $name::is_forward)]
        $(#[serde($($tagging)*)])?
        enum $name {
            Move { from: u8, to: u8 },
            Ping { first: std::net::Ipv4Addr, second: Even },
            Stop,
        }

        impl $name {
            fn is_forward(&self) -> Result<(), String> {
                match self {
                    Self::Move { from, to } if from >= to => Err("move forward".to_owned()),
                    _ => Ok(()),
                }
            }
        }

        let tools = Toolbox::<$name>::new().unwrap();
        assert_eq!(tools.read("Move", "{to: '2', from: 1}").unwrap().value, $name::Move { from: 1, to: 2 });
        assert_eq!(tools.read("Stop", "").unwrap().value, $name::Stop);
        assert_eq!(issues(&tools.read("Move", "{to: 1, from: 2}").unwrap_err()), [("", Code::Check)]);
        let odd = tools.read("Ping", r#"{"first": "10.0.0.1", "second": 3}"#).unwrap_err();
        assert_eq!((issues(&odd), odd.issues()[0].span()), (vec![("second", Code::InvalidValue)], Some(32..33)));
    };
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(try_from = "u8")]
struct Even(u8);

impl TryFrom<u8> for Even {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        number.is_multiple_of(2).then_some(Self(number)).ok_or("it is odd")
    }
}

#[test]
fn an_enum_has_its_own_checks_and_parsing_in_every_tagging() {
    tagged!(External);
    tagged!(Internal, tag = "tool");
    tagged!(Adjacent, tag = "tool", content = "arguments");
}

#[test]
fn names_that_would_be_sent_alike_are_an_error() {
    let tool = |name| Tool::new(name, "", "{}".parse::<Schema>().unwrap());
    assert!(Toolbox::from_tools([tool("a.b"), tool("a_b")]).is_err());
    assert!(Toolbox::<Note>::new().is_err());
}

#[test]
fn calls_in_text_keep_their_order_and_their_repeats() {
    let json = r#"{"name": "get_order", "arguments": {"id": 7}}"#;
    let harmony = "<|start|>assistant<|channel|>commentary to=functions.get_order <|constrain|>json<|message|>{\"id\": 7}<|call|>";
    let qwen = "<tool_call>\n<function=get_order>\n<parameter=id>\n7\n</parameter>\n</function>\n</tool_call>";
    for (before, call, between, after) in [
        ("Checking.\n", &format!("<tool_call>\n{json}\n</tool_call>")[..], "\n", ""),
        ("<think>or <tool_call>{\"name\": \"escalate\"}</tool_call></think>", qwen, "\n", ""),
        (
            "<|python_tag|>",
            r#"{"type": "function", "name": "get_order", "parameters": {"id": "7"}}"#,
            "; ",
            "<|eom_id|>",
        ),
        ("", r#"<function=get_order>{"id": 7}</function>"#, "", ""),
        ("[TOOL_CALLS] [", json, ", ", "]"),
        ("", r#"[TOOL_CALLS]get_order[ARGS]{"id": 7}"#, "", "</s>"),
        ("<|channel|>analysis<|message|>escalate()<|end|>", harmony, "", ""),
        ("[", "get_order(id=7)", ", ", "]"),
        ("```json\n", json, "\n", "\n```"),
    ] {
        let text =
            format!("{before}{call}{between}{call}{between}{}{after}", call.replace('7', "8"));
        let read = |text: &str| tools().read_text(text).map(|parsed| parsed.value);
        assert_eq!(read(&text), Ok(vec![get(7), get(7), get(8)]), "{text}");
        assert_eq!(issues(&read(&text.replace('8', "0")).unwrap_err())[0].0, "[2].id", "{text}");
        assert!(read(&text[..text.find('8').unwrap()]).is_err(), "{text}");
        for (end, _) in text.char_indices() {
            let cut = Reply::new(&text[..end]).with_finish(Finish::Length);
            let calls = tools().read_text(cut).map_or(vec![], |parsed| parsed.value);
            assert!([get(7), get(7), get(8)].starts_with(&calls), "{}", &text[..end]);
        }
    }
    for prose in ["It has shipped.", "", "I could use get_order (if you give me an id) [1]."] {
        assert_eq!(tools().read_text(prose).unwrap().value, []);
    }
    assert!(tools().read_text("[get_order(id=next_id())]").is_err());
}

#[test]
fn a_good_call_is_neither_lost_nor_doubled_when_its_neighbour_is_retried() {
    let first = calling(&[("a", "get_order", r#"{"id": 1}"#), ("b", "get_order", r#"{"id": 0}"#)]);
    let mended = ("d", "get_order", r#"{"id": 2}"#);
    for second in [calling(&[mended]), calling(&[("c", "get_order", "{id: 1}"), mended])] {
        let (turn, model) = turn(&[first.clone(), second]);
        assert_eq!(
            turn.calls.iter().map(|call| &call.value).collect::<Vec<_>>(),
            [&get(1), &get(2)]
        );
        let kept: Vec<&String> = turn.messages[1].tool_calls.iter().map(|call| &call.id).collect();
        assert_eq!(kept, turn.calls.iter().map(|call| &call.id).collect::<Vec<_>>());
        let retry = model.requests().remove(1);
        let results = retry.messages().iter().filter(|message| message.role == Role::Tool);
        let results: Vec<_> =
            results.map(|one| (one.tool_call_id.as_deref(), one.is_error)).collect();
        assert_eq!(results, [(Some("a"), false), (Some("b"), true)]);
    }
}

#[test]
fn a_turn_has_words_or_calls_and_keeps_the_cap() {
    assert_eq!(turn(&["<think>Hm.</think>It has shipped.".into()]).0.text, "It has shipped.");
    let (written, _) =
        turn(&[r#"<tool_call>{"name": "escalate", "arguments": {}}</tool_call>"#.into()]);
    assert!(written.calls[0].value == Action::Escalate && !written.calls[0].id.is_empty());
    let error = tools().extractor().run("Help.", |_| calling(&[("a", "nope", "{}")])).unwrap_err();
    assert_eq!((error.kind(), error.attempts().len()), (ErrorKind::Exhausted, 3));
}

#[test]
fn a_lenient_schema_enforces_what_the_strict_one_refuses() {
    for (schema, good, bad) in [
        (
            json!({"if": {"required": ["a"]}, "then": {"required": ["b"]}, "x-vendor": 1}),
            json!({"a": 1, "b": 2}),
            json!({"a": 1}),
        ),
        (json!({"pattern": r"^[\w-.]+$"}), json!("a-b"), json!("a b")),
        (
            json!({"$ref": "#/$defs/List<A>", "$defs": {"List<A>": {"maxItems": 1}}}),
            json!([1]),
            json!([1, 2]),
        ),
        (json!({"dependencies": {"a": ["b"]}}), json!({"b": 1}), json!({"a": 1})),
        (json!({"type": "array", "contains": {"const": 1}}), json!([2, 1]), json!([2])),
        (
            json!({"type": "string", "format": "color", "not": {"pattern": "^r"}}),
            json!("blue"),
            json!("red"),
        ),
        (json!({"type": "integer", "maximum": 3, "exclusiveMaximum": true}), json!(2), json!(3)),
    ] {
        let decoder = llm_json_core::read::Decoder::from_schema(
            Schema::lenient(&schema.to_string()).unwrap(),
        );
        assert_eq!(decoder.decode(good.to_string()).unwrap().value, good);
        assert!(decoder.decode(bad.to_string()).is_err(), "{schema}");
    }
    assert!(Schema::lenient(r#"{"$ref": "other.json"}"#).is_err());
}
