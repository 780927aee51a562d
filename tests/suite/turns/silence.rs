//! What a retry swaps, drops or doubles is asked about again, or is named to the caller.

use super::{FIX, GOOD, Shop, calls, play, refund, shop, values, warned};
use llm_json_core::Reply;
use llm_json_core::model::{Finish, ToolCall};
use llm_json_core::tools::Toolbox;

#[test]
fn a_changed_good_call_does_not_fix_a_call_of_which_nothing_is_known() {
    let agent = shop().only_tools(["refund", "ship"]);
    let changed = calls(&[r#"refund {"order": 1, "euros": 9}"#]);
    for bad in ["send_mail {}", "escalate {}", "refnd {}", r#"refund {"order":2,"e":"#, "refund "] {
        let (done, _) = play(&agent, &[calls(&[GOOD, bad]), changed.clone(), changed.clone()]);
        assert_eq!(values(&done.value), [refund(1, 9.0)], "{bad}");
        assert!(warned(&done).contains(&"calls"), "{bad}");
    }
}

#[test]
fn a_lone_fix_that_nothing_tells_from_a_good_call_is_named() {
    let (all_wrong, half_wrong) =
        (r#"refund {"order": "order 2", "euros": "y"}"#, r#"refund {"order": 2, "euros": "y"}"#);
    for (first, retry, paths) in [
        (&[GOOD, all_wrong][..], &[FIX][..], &["calls[1]"][..]),
        (&[GOOD, all_wrong], &[GOOD, FIX], &[]),
        (&[GOOD, half_wrong], &[FIX], &[]),
        (&["escalate {}", all_wrong], &[FIX], &[]),
    ] {
        let (done, _) = play(&shop(), &[calls(first), calls(retry)]);
        assert_eq!((done.value.calls.len(), &warned(&done)[..]), (2, paths), "{first:?} {retry:?}");
    }
}

#[test]
fn another_tool_in_a_calls_place_is_named_unless_the_name_was_a_slip() {
    for agent in [shop(), shop().targeted_retries(false)] {
        for (name, is_named) in [("send_mail", true), ("escalate_later", true), ("escalte", false)]
        {
            let first = calls(&[&format!("{name} {{}}"), GOOD]);
            let (done, _) = play(&agent, &[first, calls(&["escalate {}", GOOD])]);
            assert_eq!(values(&done.value), [Shop::Escalate, refund(1, 8.0)]);
            assert_eq!(warned(&done), Vec::from_iter(is_named.then_some("calls[0]")), "{name}");
            assert!(done.warnings().iter().all(|warning| warning.message().contains(name)));
        }
    }
    let (done, _) = play(&shop(), &[calls(&["send_mail {}", GOOD]), calls(&["escalate {}"])]);
    assert_eq!(warned(&done), ["calls[0]"]);
}

#[test]
fn an_argument_that_is_dropped_is_named_and_one_that_is_renamed_is_not() {
    for agent in [shop(), shop().targeted_retries(false)] {
        let first = "[refund(order=1, euros=8, dry_run=True)]";
        let (done, requests) = play(&agent, &[first.into(), calls(&[GOOD])]);
        assert!(requests[1].prompt().contains("really run without it"));
        assert_eq!(warned(&done), ["calls[0].dry_run"]);
        assert!(done.doubts().iter().any(|doubt| doubt.path() == "calls[0].dry_run"));

        let first = calls(&[r#"refund {"order": 2, "eur": 9.99}"#]);
        assert_eq!(warned(&play(&agent, &[first, calls(&[FIX])]).0), [""; 0]);
    }
}

#[test]
fn the_calls_of_a_reply_that_was_cut_off_do_not_vanish() {
    let ship = "ship {order: 2, parcels: [1]}";
    let text = r#"<tool_call>{"name": "refund", "arguments": {"order": 1, "euros": 8}}</tool_call>
<tool_call>{"name": "ship", "arguments": {"ord"#;
    for cut in [calls(&[GOOD, r#"ship {"ord"#]), text.into()] {
        let cut = cut.with_finish(Finish::Length);
        for retry in [calls(&[ship]), "Done.".into()] {
            let (done, _) = play(&shop(), &[cut.clone(), retry]);
            assert!(done.warnings().iter().any(|warning| warning.message().contains("refund")));
        }
        let (done, _) = play(&shop(), &[cut, calls(&[GOOD, ship, "escalate {}"])]);
        assert_eq!((done.value.calls.len(), warned(&done)), (3, vec![]));
    }
}

#[test]
fn text_around_arguments_is_a_fault() {
    let (tools, json) = (Toolbox::<Shop>::new().unwrap(), r#"{"order": 1, "euros": 8}"#);
    for (before, after) in [("", " dry_run=true"), ("", "\n\"dry_run\": true"), ("dry run: ", "")] {
        let arguments = format!("{before}{json}{after}");
        assert!(tools.read("refund", &arguments).is_err(), "{arguments}");
        play(&shop(), &[calls(&[format!("refund {arguments}")]), calls(&[GOOD])]);
    }
    assert!(tools.read("refund", format!("```json\n{json}\n```\n")).is_ok());
}

#[test]
fn a_native_call_has_one_echo_and_one_id() {
    let json = r#"{"order": 1, "euros": 8}"#;
    let call = |id| ToolCall::new(id, "refund", json);
    let text = format!("<tool_call>{{\"name\": \"refund\", \"arguments\": {json}}}</tool_call>\n");
    let (done, _) = play(&shop(), &[Reply::new(text.repeat(3)).with_tool_call(call("a"))]);
    assert_eq!(done.value.calls.len(), 3);

    for (id, warnings) in [("a", vec!["calls[1]"]), ("b", vec![])] {
        let reply = Reply::default().with_tool_call(call("a")).with_tool_call(call(id));
        let (done, _) = play(&shop(), &[reply]);
        assert_eq!((done.value.calls.len(), warned(&done)), (2, warnings));
    }
}
