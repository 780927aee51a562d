//! A streamed turn shows what its result has, and has the result of an unstreamed one.

use super::answering;
use crate::support::{self, Ticket};
use crate::turns::{BAD, FIX, GOOD, Shop, calls, shop};
use llm_json_core::streaming::Event;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::tools::Turn;
use llm_json_core::{Extractor, Reply, Request};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt::Debug;

/// What stands on the screen, by its path.
#[derive(Default)]
struct Screen {
    shown: BTreeMap<String, String>,
    restarts: usize,
}

impl Screen {
    fn show(&mut self, event: Event) {
        match event {
            Event::Text { path, delta, .. } => *self.shown.entry(path).or_default() += &delta,
            Event::Call { path, name, .. } => assert_eq!(self.shown.insert(path, name), None),
            Event::Field(part) => {
                let value: Value = part.parse().unwrap();
                self.shown.insert(
                    part.path().to_owned(),
                    value.as_str().map_or(value.to_string(), str::to_owned),
                );
            }
            Event::Restart => *self = Self { restarts: self.restarts + 1, ..Self::default() },
            _ => {}
        }
    }
}

/// Asserts what is left on the screen however the replies are cut, and gives the most restarts.
#[track_caller]
fn assert_shows<T: Debug + PartialEq>(
    agent: &Extractor<Turn<Shop, T>>,
    replies: &[Reply],
    wanted: &str,
) -> usize {
    let whole = agent.run("Help.", |request| replies[request.attempt() - 1].clone()).unwrap();
    let restarts = [1, 2, 3, 7, 1000].map(|chars| {
        let mut screen = Screen::default();
        let script = ScriptedModel::new(replies.to_vec());
        let model = |request: &Request| script.stream(request, chars);
        let done = agent.run_stream("Help.", model, |event, _| screen.show(event)).unwrap();
        assert_eq!((&done.value, done.status), (&whole.value, whole.status));
        let shown = screen.shown.iter().map(|(path, value)| format!("{path}={value}"));
        assert_eq!(Vec::from_iter(shown).join(" "), wanted, "in chunks of {chars}");
        screen.restarts
    });
    restarts.into_iter().max().unwrap()
}

const FIRST: &str = "calls[0]=refund calls[0].euros=8 calls[0].order=1";

#[test]
fn words_come_with_no_markup_and_no_reasoning() {
    let marked =
        r#"<tool_call>{"name": "refund", "arguments": {"order": 1, "euros": 8}}</tool_call>"#;
    for (text, wanted) in [
        ("\n It has shipped, 1 < 2.\n".to_owned(), "text=It has shipped, 1 < 2.".to_owned()),
        (
            "<think>Is it late?</think>\n\nÇa arrive.<|im_end|>".to_owned(),
            "text=Ça arrive.".to_owned(),
        ),
        (format!("<think>Hm.</think>One moment.\n{marked}"), format!("{FIRST} text=One moment.")),
        ("[refund(order=1, euros=8)]".to_owned(), FIRST.to_owned()),
        ("refund(order=1, euros=8)".to_owned(), FIRST.to_owned()),
        (format!("[refund(order=1,{}euros=8)]", " ".repeat(300)), FIRST.to_owned()),
        (
            "One moment.[TOOL_CALLS]refund(order=1, euros=8)".to_owned(),
            format!("{FIRST} text=One moment."),
        ),
        (
            "<|start_header_id|>assistant<|end_header_id|>Hello.".to_owned(),
            "text=Hello.".to_owned(),
        ),
        ("Hello.\n<think>Hm.</think>".to_owned(), "text=Hello.".to_owned()),
    ] {
        assert_eq!(assert_shows(&shop(), &[text.into()], &wanted), 0);
    }
    assert_shows(&shop(), &["The template opened this.\n</think>\nHello.".into()], "text=Hello.");
}

#[test]
fn words_and_arguments_are_shown_before_the_reply_ends() {
    let mut reply = calls(&[r#"refund {"order": 1, "euros": 8, "memo": "it came late"}"#]);
    reply.text = "I will refund it now.".to_owned();
    let (script, mut screen) = (ScriptedModel::new([reply]), Screen::default());
    // Of the 6 chunks of words and 12 of arguments, the last 2 never come, and nor does the call.
    let model = |request: &Request| script.stream(request, 4).take(16);
    let _ = shop().run_stream("Help.", model, |event, _| {
        if event != Event::Restart {
            screen.show(event);
        }
    });
    assert!(screen.shown["text"].starts_with("I will refund"));
    assert_eq!([&screen.shown["calls[0].order"], &screen.shown["calls[0].memo"]], ["1", "it cam"]);
}

#[test]
fn calls_are_shown_as_they_are_settled() {
    let both = format!("{FIRST} calls[1]=refund calls[1].euros=9.99 calls[1].order=2");
    assert_eq!(assert_shows(&shop(), &[calls(&["refund {order: '1', euros: 8,}", FIX])], &both), 0);
    assert_eq!(assert_shows(&shop(), &[calls(&["escalate "])], "calls[0]=escalate"), 0);
    assert_shows(&shop(), &[calls(&[GOOD, BAD]), calls(&[FIX])], &both);
    assert_shows(&shop(), &[calls(&[GOOD, BAD]), calls(&[FIX, GOOD])], &both);
}

#[test]
fn an_answer_is_shown_as_fields_and_not_as_words() {
    let (agent, answer) =
        (answering::<Ticket>(), "answer.category=bug answer.priority=2 answer.summary=It crashes.");
    for text in [support::GOOD.to_owned(), format!("```json\n{}\n```", support::GOOD)] {
        assert_eq!(assert_shows(&agent, &[text.into()], answer), 0);
    }
    assert_shows(&agent, &[format!("Here it is: {}", support::GOOD).into()], answer);
    assert_shows(
        &agent.clone().targeted_retries(true),
        &[support::BAD.into(), r#"{"part_1": 2}"#.into()],
        answer,
    );
    let mut reply = calls(&[GOOD]);
    reply.text = "One [short] moment.".to_owned();
    assert_eq!(assert_shows(&agent, &[reply], &format!("{FIRST} text=One [short] moment.")), 0);
}
