//! Retries of a turn: its calls have side effects, so none is doubled, dropped or changed in silence.

mod queries;
mod silence;
mod unfaithful;

use crate::tools::{Action, get, tools};
use llm_json_core::model::ToolCall;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::tools::{ToolFormat, Toolbox, Turn};
use llm_json_core::{Extraction, Extractor, Issue, LlmOutput, Reply, Request, Status, Task};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
pub enum Shop {
    Refund {
        order: u32,
        #[llm(exclusive_min = 0, max = 100)]
        euros: f64,
        memo: Option<String>,
    },
    Ship {
        order: u32,
        parcels: Vec<u8>,
        #[serde(default)]
        labels: BTreeSet<String>,
    },
    Escalate,
}

pub fn shop() -> Extractor<Turn<Shop>> {
    Toolbox::new().unwrap().extractor()
}

pub fn refund(order: u32, euros: f64) -> Shop {
    Shop::Refund { order, euros, memo: None }
}

/// A reply with a call for each `name arguments`.
pub fn calls(calls: &[impl AsRef<str>]) -> Reply {
    let calls = calls.iter().map(|call| call.as_ref().split_once(' ').unwrap());
    calls
        .map(|(name, arguments)| ToolCall::new("", name, arguments))
        .fold(Reply::default(), Reply::with_tool_call)
}

pub fn values<A: Clone, T>(turn: &Turn<A, T>) -> Vec<A> {
    turn.calls.iter().map(|call| call.value.clone()).collect()
}

/// Plays `replies`, which must all be asked for.
#[track_caller]
pub fn play<T>(agent: &Extractor<T>, replies: &[Reply]) -> (Extraction<T>, Vec<Request>) {
    let model = ScriptedModel::new(replies.to_vec());
    let done = agent.run("Help. It cost 9.99.", |request| model.reply(request)).unwrap();
    model.assert_calls(replies.len());
    (done, model.requests())
}

pub fn warned<T>(done: &Extraction<T>) -> Vec<&str> {
    done.warnings().iter().map(Issue::path).collect()
}

pub const GOOD: &str = r#"refund {"order": 1, "euros": 8}"#;
pub const BAD: &str = r#"refund {"order": 2, "euros": 999}"#;
pub const FIX: &str = r#"refund {"order": 2, "euros": 9.99}"#;
const WITH_MEMO: &str = r#"refund {"order": 1, "euros": 8, "memo": "as before"}"#;

#[test]
fn fixes_and_restatements_are_taken_at_once() {
    for retry in
        [&[FIX][..], &[GOOD, FIX], &[FIX, r#"refund {"memo": null, "euros": 8.0, "order": 1}"#]]
    {
        let mut retry = calls(retry);
        retry.text = "Both are on their way.".to_owned();
        let (done, _) = play(&shop(), &[calls(&[GOOD, BAD]), retry]);
        assert_eq!(
            (values(&done.value), warned(&done)),
            (vec![refund(1, 8.0), refund(2, 9.99)], vec![])
        );
        assert_eq!(done.value.text, "Both are on their way.");
    }
}

#[test]
fn any_other_retry_is_asked_for_again_and_nothing_is_kept() {
    let half = r#"refund {"order": 2, "euros": 5}"#;
    for retry in [
        calls(&[FIX, WITH_MEMO]),
        calls(&[GOOD]),
        calls(&[half, half]),
        calls(&[r#"refund {"order": 3, "euros": 9.99}"#]),
        calls(&["escalate {}"]),
        "I have corrected it.".into(),
        "".into(),
    ] {
        let (done, requests) =
            play(&shop(), &[calls(&[GOOD, BAD]), retry.clone(), calls(&[FIX, GOOD])]);
        assert!(requests[2].messages().last().unwrap().content.contains("has run"));
        assert_eq!(
            (values(&done.value), warned(&done)),
            (vec![refund(2, 9.99), refund(1, 8.0)], vec![])
        );

        let (done, _) = play(&shop(), &[calls(&[GOOD, BAD]), retry, calls(&[FIX])]);
        assert_eq!((values(&done.value), warned(&done)), (vec![refund(2, 9.99)], vec!["calls"]));
        assert!(done.warnings()[0].message().contains(r#"{"order": 1, "euros": 8}"#));
    }
}

#[test]
fn a_repeat_is_no_fix_for_a_call_of_which_little_is_known() {
    for bad in [
        "refund {order: 2, eur",
        r#"pay_back {"order": 2}"#,
        r#"refund {"order": 1, "euros": 999}"#,
    ] {
        let fix = r#"refund {"order": 1, "euros": 9.99}"#;
        let both = vec![refund(1, 8.0), refund(1, 9.99)];
        let is_blank = !bad.contains("999");
        let retry = if is_blank { calls(&[GOOD, fix]) } else { calls(&[fix]) };
        assert_eq!(values(&play(&shop(), &[calls(&[GOOD, bad]), retry]).0.value), both);
        for repeat in [GOOD, WITH_MEMO] {
            let (done, _) =
                play(&shop(), &[calls(&[GOOD, bad]), calls(&[repeat]), calls(&[GOOD, fix])]);
            assert_eq!(values(&done.value), both);
        }
    }
}

#[test]
fn what_is_withdrawn_is_named() {
    let (done, _) = play(&shop(), &[calls(&[BAD]), "I cannot refund that much.".into()]);
    assert_eq!((done.value.calls.len(), warned(&done)), (0, vec!["calls"]));
    assert!(done.warnings()[0].message().contains("999"));

    let replies = ["[4, 300, 5]", "[4, 5]"]
        .map(|parcels| calls(&[format!("ship {{order: 1, parcels: {parcels}}}")]));
    assert_eq!(warned(&play(&shop(), &replies).0), ["calls[0].parcels"]);
}

#[test]
fn a_fix_that_is_at_fault_is_still_held_to_what_passed() {
    let agent = shop().max_retries(3);
    let (done, _) =
        play(&agent, &[calls(&[GOOD, BAD]), calls(&["refund {order: 2, eur"]), calls(&[FIX])]);
    assert_eq!(values(&done.value), [refund(1, 8.0), refund(2, 9.99)]);

    let other = calls(&[r#"refund {"order": 3, "euros": 9.99}"#]);
    let (done, _) =
        play(&agent, &[calls(&[BAD]), calls(&["refund {order: 2, eur"]), other.clone(), other]);
    assert_eq!(
        (values(&done.value), warned(&done)),
        (vec![refund(3, 9.99)], vec!["calls[0]", "calls"])
    );
}

#[test]
fn a_bound_is_left_to_our_own_check() {
    let (_, requests) = play(&shop(), &[calls(&[BAD]), calls(&[BAD]), calls(&[FIX])]);
    let bounds = requests.iter().map(|request| {
        let tools = request.tools().unwrap().definitions(ToolFormat::OpenAiChat).to_value();
        let euros = &tools[0]["function"]["parameters"]["properties"]["euros"];
        (euros.get("exclusiveMinimum").is_some(), euros.get("maximum").is_some())
    });
    assert_eq!(Vec::from_iter(bounds), [(false, false); 3]);
    assert!(shop().run("Help.", |_| calls(&[BAD])).is_err());
}

#[test]
fn arguments_are_never_closed() {
    let cut = calls(&[r#"refund {"order": 1, "euros": 1"#])
        .with_finish(llm_json_core::model::Finish::Stop);
    assert_eq!(values(&play(&shop(), &[cut, calls(&[GOOD])]).0.value), [refund(1, 8.0)]);
}

#[test]
fn a_turn_keeps_the_state_of_the_reply_that_first_made_its_calls() {
    let with_state = |mut reply: Reply, state: u8| {
        reply.provider_state = vec![json!(state)];
        reply
    };
    let (first, state) = (with_state(calls(&[GOOD, BAD]), 1), |done: Extraction<Turn<Shop>>| {
        done.value.messages[1].provider_state.clone()
    });
    assert_eq!(state(play(&shop(), &[first.clone(), with_state(calls(&[FIX]), 2)]).0), [json!(1)]);
    let afresh = [first, with_state("Done.".into(), 2), with_state(calls(&[GOOD, FIX]), 3)];
    assert_eq!(state(play(&shop(), &afresh).0), [json!(3)]);
}

#[test]
fn turns_that_a_release_logged_are_resumed() {
    let log = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&log, include_str!("../fixtures/turns-v2.jsonl")).unwrap();
    let tasks = [("1", "Where are orders 7 and 8?"), ("2", "What can you do?")];
    let (job, mut turns) = (tools().extractor().job().resume_from(log.path()), Vec::new());
    let model = |_: &Request| -> Reply { panic!("the log has every turn") };
    job.run(tasks.map(|(id, text)| Task::new(text).with_id(id)), model, |one| {
        turns.push(one.result.unwrap())
    })
    .unwrap();
    turns.sort_by_key(|done| done.status == Status::Clean);
    let called: Vec<&Action> = turns[0].value.calls.iter().map(|call| &call.value).collect();
    assert_eq!((called, &*turns[0].value.text), (vec![&get(7), &get(8)], "Checking."));
    assert_eq!(turns[1].value.text, "I can run get_order(id=1) for you.");
}

#[test]
fn a_fix_that_equals_another_call_is_never_taken_in_silence() {
    let (bad, twice) = (r#"refund {"order": 1, "euros": 999}"#, calls(&[GOOD, GOOD]));
    let (done, _) = play(&shop(), &[calls(&[bad, bad]), twice.clone()]);
    assert_eq!((values(&done.value), warned(&done)), (vec![refund(1, 8.0); 2], vec!["calls[1]"]));
    let (done, _) = play(&shop(), &[calls(&[GOOD, bad]), twice.clone(), twice]);
    assert!(values(&done.value) == vec![refund(1, 8.0); 2] && !done.warnings().is_empty());
}

#[test]
fn calls_in_text_are_fixed_like_any_other() {
    let replies =
        ["[refund(order=1, euros=8, memo=late)]", "[refund(order=1, euros=8, memo='late')]"];
    let [first, fix] =
        replies.map(|call| Reply::new(call.replace(")]", "), refund(order=2, euros=9.99)]")));
    let late = Shop::Refund { order: 1, euros: 8.0, memo: Some("late".to_owned()) };
    assert_eq!(values(&play(&shop(), &[first, fix]).0.value), [late, refund(2, 9.99)]);
}

#[test]
fn the_repairs_of_a_call_that_was_kept_stay_with_its_attempt() {
    let (done, _) =
        play(&shop(), &[calls(&[r#"refund {"order": "1", "euros": 8}"#, BAD]), calls(&[FIX])]);
    assert_eq!(Vec::from_iter(done.attempts.iter().map(|attempt| attempt.repairs.len())), [1, 0]);
}
