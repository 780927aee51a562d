//! What may not be meant is asked about once, and what is sent twice is one call.

use super::{FIX, GOOD, Shop, calls, play, refund, shop, values, warned};
use llm_json_core::Reply;
use llm_json_core::read::Code;
use llm_json_core::tools::Toolbox;

const MARKED: &str =
    r#"<tool_call>{"name": "refund", "arguments": {"euros": 8.0, "order": 1}}</tool_call>"#;

#[test]
fn a_call_amid_words_is_asked_about_once() {
    let words = Reply::new("I could run refund(order=1, euros=8) for you.");
    let rejection = Toolbox::<Shop>::new().unwrap().read_text(&words).unwrap_err();
    assert_eq!(rejection.issues()[0].code(), Code::Query);

    let (done, _) = play(&shop(), &[words.clone(), words.clone()]);
    assert_eq!(
        (done.value.calls.len(), &done.value.text, done.warnings().len()),
        (0, &words.text, 1)
    );
    let (done, _) = play(&shop(), &[words, MARKED.into()]);
    assert_eq!((values(&done.value), warned(&done)), (vec![refund(1, 8.0)], vec![]));
}

#[test]
fn an_argument_that_may_not_mean_what_it_says_is_asked_about_once() {
    let arguments = r#"{"order": 2, "euros": 1, "memo": "for $\nu$"}"#;
    let rejection = Toolbox::<Shop>::new().unwrap().read("refund", arguments).unwrap_err();
    assert_eq!(rejection.issues()[0].code(), Code::Query);

    let (queried, memo) = (format!("refund {arguments}"), |memo: &str| Shop::Refund {
        order: 2,
        euros: 1.0,
        memo: Some(memo.to_owned()),
    });
    let first = calls(&[GOOD, &queried]);
    let (done, _) = play(&shop(), &[first.clone(), calls(&[&queried])]);
    assert_eq!(
        (values(&done.value), warned(&done)),
        (vec![refund(1, 8.0), memo("for $\nu$")], vec!["calls[1].memo"])
    );
    let (done, _) = play(&shop(), &[first, calls(&[queried.replace('\\', r"\\")])]);
    assert_eq!(
        (values(&done.value), warned(&done)),
        (vec![refund(1, 8.0), memo(r"for $\nu$")], vec![])
    );
}

#[test]
fn a_marked_call_that_equals_a_native_one_is_an_echo() {
    let with_text = |native: &[&str], text: &str| {
        let mut reply = calls(native);
        reply.text = text.to_owned();
        values(&play(&shop(), &[reply]).0.value)
    };
    assert_eq!(with_text(&[GOOD], MARKED), [refund(1, 8.0)]);
    assert_eq!(with_text(&[GOOD, GOOD], MARKED), [refund(1, 8.0), refund(1, 8.0)]);
    assert_eq!(with_text(&[FIX], MARKED), [refund(2, 9.99), refund(1, 8.0)]);
}

#[test]
fn only_marked_calls_count_when_the_tools_were_sent_natively() {
    let unmarked = Reply::new("[refund(order=1, euros=8)]");
    assert_eq!(values(&play(&shop(), std::slice::from_ref(&unmarked)).0.value), [refund(1, 8.0)]);
    let (done, _) =
        play(&shop(), &[unmarked.clone().with_native_tools(), unmarked.with_native_tools()]);
    assert_eq!((done.value.calls.len(), done.warnings().len()), (0, 1));
    assert_eq!(
        values(&play(&shop(), &[Reply::new(MARKED).with_native_tools()]).0.value),
        [refund(1, 8.0)]
    );
}
