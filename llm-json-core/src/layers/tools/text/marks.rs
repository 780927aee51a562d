//! The tags and special tokens that each family of models writes around its calls.

use crate::base::text::is_any_of;
use Role::*;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Calls follow, in any notation.
    Calls,
    /// The start of a tag that ends with a tool's name.
    Name,
    /// A tool's name follows, if this is in the header of a message.
    Recipient,
    /// It stands before a name, within marked calls.
    Prefix { has_literals: bool },
    /// It stands between a name and its arguments.
    Joint,
    /// The start of an argument whose value has no quotes. A padded value has lines of its own.
    Key { joint: &'static str, closer: &'static str, is_padded: bool },
    /// It stands at both ends of a string that has no escapes.
    Quote,
    /// It ends a call, or all of them.
    End,
    /// A word follows that is not for the user: a channel, a content type or an id.
    Header,
    /// The name of whoever speaks next follows.
    Speaker,
    /// The model's turn is over.
    Over,
    /// A tool or the user speaks, so the model is making up what happens next.
    Other,

    /// It says nothing about calls.
    Noise,
}

const fn key(joint: &'static str, closer: &'static str, is_padded: bool) -> Role {
    Key { joint, closer, is_padded }
}

/// A mark that several families share stands under the first.
#[rustfmt::skip]
const FAMILIES: &[(&str, &[(&str, Role)])] = &[
    ("Hermes, Qwen", &[
        ("<tool_call>", Calls), ("</tool_call>", End), ("<tool_response>", Other),
        ("<|im_start|>", Speaker), ("<|im_end|>", Over), ("<|endoftext|>", Over),
    ]),
    ("Qwen3-Coder", &[
        ("<function=", Name), ("<parameter=", key("", "</parameter>", true)), ("</function>", End),
    ]),
    ("Llama", &[
        ("<|python_tag|>", Calls), ("<|python_start|>", Calls), ("<|python_end|>", End),
        ("<|begin_of_text|>", Noise), ("<|start_header_id|>", Speaker), ("<|end_header_id|>", Noise),
        ("<|header_start|>", Speaker), ("<|header_end|>", Noise), ("<|eom_id|>", Over),
        ("<|eot_id|>", Over), ("<|eom|>", Over), ("<|eot|>", Over), ("<|end_of_text|>", Over),
    ]),
    ("Mistral", &[
        ("[TOOL_CALLS]", Calls), ("[CALL_ID]", Header), ("[ARGS]", Joint), ("</s>", Over),
        ("[TOOL_RESULTS]", Other), ("[INST]", Other),
    ]),
    ("gpt-oss", &[
        ("to=", Recipient), ("<|channel|>", Header), ("<|constrain|>", Header),
        ("<|message|>", Joint), ("<|call|>", End), ("<|start|>assistant", Noise),
        ("<|start|>", Speaker), ("<|end|>", Noise),
        ("<|return|>", Over),
    ]),
    ("gpt-oss, with its special tokens stripped", &[
        ("assistant to=", Recipient), ("commentary to=", Recipient), ("analysis to=", Recipient),
        ("assistantcommentary", Noise), ("assistantanalysis", Noise), ("assistantfinal", Noise),
    ]),
    ("DeepSeek V3", &[
        ("<｜tool▁calls▁begin｜>", Calls), ("<｜tool▁call▁begin｜>", Calls),
        ("function<｜tool▁sep｜>", Prefix { has_literals: false }), ("<｜tool▁sep｜>", Joint),
        ("<｜tool▁call▁end｜>", End), ("<｜tool▁calls▁end｜>", End), ("<｜end▁of▁sentence｜>", Over),
        ("<｜tool▁outputs▁begin｜>", Other), ("<｜tool▁output▁begin｜>", Other),
    ]),
    ("DeepSeek's DSML", &[
        ("<｜DSML｜function_calls>", Calls), ("<｜DSML｜tool_calls>", Calls),
        ("<｜DSML｜invoke name=", Name),
        ("<｜DSML｜parameter name=", key("", "</｜DSML｜parameter>", false)),
        ("</｜DSML｜invoke>", End), ("</｜DSML｜function_calls>", End), ("</｜DSML｜tool_calls>", End),
    ]),
    ("GLM", &[
        ("<arg_key>", key("<arg_value>", "</arg_value>", false)), ("<|assistant|>", Over),
        ("<|begin_of_box|>", Noise), ("<|end_of_box|>", Noise), ("<|observation|>", Other),
        ("<|user|>", Other), ("<|system|>", Other),
    ]),
    ("Kimi", &[
        ("<|tool_calls_section_begin|>", Calls), ("<|tool_call_begin|>", Calls),
        ("<|tool_call_argument_begin|>", Joint), ("<|tool_call_end|>", End),
        ("<|tool_calls_section_end|>", End), ("<|im_user|>", Other), ("<|im_system|>", Other),
    ]),
    ("MiniMax", &[
        ("<minimax:tool_call>", Calls), ("<invoke name=", Name),
        ("<parameter name=", key("", "</parameter>", false)), ("</invoke>", End),
        ("</minimax:tool_call>", End), ("[e~[", Over),
    ]),
    ("Claude, OLMo", &[
        ("<function_calls>", Calls), ("</function_calls>", End), ("<function_results>", Other),
    ]),
    ("Gemma", &[
        ("<|tool_call>", Calls), ("call:", Prefix { has_literals: true }), ("<|\"|>", Quote),
        ("<tool_call|>", End), ("<|tool_response>", Other), ("<|turn>", Speaker), ("<turn|>", Over),
        ("<start_function_call>", Calls), ("<escape>", Quote), ("<end_function_call>", End),
        ("<start_function_response>", Other), ("<start_of_turn>", Speaker),
        ("<end_of_turn>", Over), ("<eos>", Over),
    ]),
    ("Cohere", &[
        ("<|START_ACTION|>", Calls), ("<|END_ACTION|>", End), ("<|START_RESPONSE|>", Noise),
        ("<|END_RESPONSE|>", Noise), ("<|START_OF_TURN_TOKEN|>", Noise), ("<|CHATBOT_TOKEN|>", Noise),
        ("<|END_OF_TURN_TOKEN|>", Over), ("<|START_TOOL_RESULT|>", Other), ("<|USER_TOKEN|>", Other),
    ]),
    ("Granite, Phi", &[
        ("<|tool_call|>", Calls), ("<|/tool_call|>", End), ("<function_call>", Calls),
        ("</function_call>", End), ("<|start_of_role|>", Speaker), ("<|end_of_role|>", Noise),
        ("<|tool_response|>", Other),
    ]),
    ("Hunyuan, Jamba", &[("<tool_calls>", Calls), ("</tool_calls>", End)]),
    ("Nemotron", &[("<toolcall>", Calls), ("</toolcall>", End)]),
    ("LFM", &[("<|tool_call_start|>", Calls), ("<|tool_response_start|>", Other)]),
    ("Glaive", &[("<functioncall>", Calls), ("</functioncall>", End)]),
    ("Gorilla, NexusRaven", &[("<<function>>", Calls), ("<bot_end>", Over)]),
    ("llama.cpp", &[("[end of text]", Over)]),
    ("any, when prompted", &[
        ("<tool_result>", Other), ("<tool_output>", Other), ("<observation>", Other),
    ]),
];

/// Whether `line` heads a turn in plain text, as `Observation: 3` and `### User` do.
pub(super) fn heads_turn(line: &str) -> bool {
    const SPEAKERS: &[&str] = &[
        "user",
        "human",
        "assistant",
        "system",
        "tool",
        "function",
        "observation",
        "result",
        "output",
        "response",
    ];
    let label = line.split(':').next().unwrap_or_default();
    let mut has_speaker = false;
    for word in label.split([' ', '_', '#', '*', '[', ']', '`']) {
        if is_any_of(word, SPEAKERS) {
            has_speaker = true;
        } else if !word.is_empty() {
            return false;
        }
    }
    has_speaker
}

/// Where gpt-oss starts a message within `range`, with no special token to show it.
pub(super) fn stripped_headers(text: &str, range: Range<usize>) -> impl Iterator<Item = usize> {
    let starts =
        text[range.clone()].match_indices("assistant").map(move |(at, _)| range.start + at);
    starts.filter(|&start| at(text, start).is_some())
}

/// The mark at `at`, and where it ends.
pub(super) fn at(text: &str, at: usize) -> Option<(Role, usize)> {
    let first = text.as_bytes().get(at)?;
    for (_, marks) in FAMILIES {
        for &(mark, role) in *marks {
            if mark.as_bytes()[0].eq_ignore_ascii_case(first)
                && let Some(end) = end_of(mark, text, at)
            {
                return Some((role, end));
            }
        }
    }
    None
}

/// Where `mark` ends, if it stands at `at`. Its letters may be in either case, and DeepSeek's `｜`
/// and `▁` in the ASCII that some servers turn them into.
pub(super) fn end_of(mark: &str, text: &str, at: usize) -> Option<usize> {
    let plain = |c: char| match c {
        '｜' => '|',
        '▁' => '_',
        _ => c.to_ascii_lowercase(),
    };
    let mut rest = text[at..].chars();
    let is_there = mark.chars().all(|c| rest.next().map(plain) == Some(plain(c)));
    is_there.then(|| text.len() - rest.as_str().len())
}
