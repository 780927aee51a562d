//! What an agent needs of a turn: tool choice, a typed answer, checks on calls and honest settings.

mod streamed;

use crate::support::{self, Ticket, ticket};
use crate::turns::{BAD, FIX, GOOD, Shop, calls, play, refund, shop, values, warned};
use llm_json_core::model::{Finish, Role};
use llm_json_core::prompts::Wording;
use llm_json_core::read::Mode;
use llm_json_core::run::ErrorKind;
use llm_json_core::tools::{ToolChoice, Toolbox, Turn};
use llm_json_core::{Extractor, Issue, LlmOutput, Reply, Request, Task};

pub fn answering<T: LlmOutput + 'static>() -> Extractor<Turn<Shop, T>> {
    Toolbox::new().unwrap().answering()
}

/// The tools that `request` offers, and whether it allows a call, needs one and allows only one.
fn offer(request: &Request) -> (String, [bool; 3]) {
    let tools = request.tools().unwrap();
    (
        Vec::from_iter(tools.names()).join(" "),
        [tools.may_call(), tools.must_call(), tools.is_one_at_a_time()],
    )
}

#[test]
fn a_choice_is_sent_and_is_enforced_whatever_the_provider_does() {
    let (words, escalate, good) = (Reply::new("Done."), calls(&["escalate {}"]), calls(&[GOOD]));
    let (all, named) = ("refund ship escalate", ToolChoice::Named("refund".to_owned()));
    for (agent, names, flags, wrong, right) in [
        (shop().tool_choice(ToolChoice::None), all, [false, false, false], &good, &words),
        (shop().tool_choice(ToolChoice::Any), all, [true, true, false], &words, &good),
        (shop().tool_choice(named.clone()), "refund", [true, true, false], &escalate, &good),
        (shop().tool_choice(named), "refund", [true, true, false], &words, &good),
        (
            shop().only_tools(["ship", "refund"]),
            "refund ship",
            [true, false, false],
            &escalate,
            &good,
        ),
        (shop().one_call_at_a_time(true), all, [true, false, true], &calls(&[GOOD, FIX]), &good),
    ] {
        let (done, requests) = play(&agent, &[wrong.clone(), right.clone()]);
        assert_eq!(done.value.calls.len(), right.tool_calls.len());
        assert!(values(&done.value).iter().all(|call| *call == refund(1, 8.0)));
        assert!(requests.iter().all(|request| offer(request) == (names.to_owned(), flags)));
        assert_eq!(agent.run("Help.", |_| wrong.clone()).unwrap_err().kind(), ErrorKind::Exhausted);
    }
}

#[test]
fn a_turn_is_calls_or_a_checked_answer() {
    let agent = answering::<Ticket>().system("You sort tickets.");
    let (done, requests) = play(&agent, &[calls(&[GOOD])]);
    assert_eq!((values(&done.value), done.value.answer), (vec![refund(1, 8.0)], None));
    assert!(requests[0].messages()[0].content.contains(r#""priority""#));

    let sloppy = "Sure! {category: 'Defect', summary: 'It crashes.', priority: '2',}";
    for replies in [&[sloppy][..], &["It crashes.", support::GOOD], &[support::BAD, support::GOOD]]
    {
        let (done, _) = play(&agent, &Vec::from_iter(replies.iter().copied().map(Reply::new)));
        let Turn { answer, text, calls, messages, .. } = done.value;
        assert_eq!((answer, &*text, calls.len()), (Some(ticket()), "", 0));
        assert_eq!(
            Vec::from_iter(messages.iter().map(|message| &*message.content)),
            ["Help. It cost 9.99.", support::GOOD]
        );
    }
    let error = agent.run("Help.", |_| support::BAD).unwrap_err();
    assert_eq!(error.attempts()[2].issues[0].path(), "answer.priority");
}

#[test]
fn an_answer_has_the_usual_retries() {
    let agent = answering::<Vec<u8>>();
    let (done, _) = play(
        &agent.clone().targeted_retries(true),
        &["[4, 300, 9]".into(), r#"{"part_1": 30}"#.into()],
    );
    assert_eq!(done.value.answer, Some(vec![4, 30, 9]));
    let (done, _) = play(&agent, &["[4, 300, 9]".into(), "[30]".into(), "[5, 30, 9]".into()]);
    assert_eq!(
        (warned(&done), &done.value.answer),
        (vec!["answer[0]", "answer[1]"], &Some(vec![5, 30, 9]))
    );

    // What a check asks for may take a tool.
    let checked =
        agent.check(|turn| turn.answer.as_ref().map(|_| Issue::new("answer", "refund it first")));
    let (done, requests) = play(&checked, &["[1]".into(), calls(&[GOOD])]);
    assert!(requests[1].messages().last().unwrap().content.contains("refund it first"));
    assert_eq!(values(&done.value), [refund(1, 8.0)]);
}

#[test]
fn the_answer_has_a_schema_to_enforce_only_where_no_call_is_allowed() {
    let name = |agent| play(&agent, &[support::GOOD.into()]).1[0].schema().name() == Some("Ticket");
    assert_eq!(
        [answering::<Ticket>(), answering().tool_choice(ToolChoice::None)].map(name),
        [false, true]
    );
}

#[test]
fn the_fault_that_a_check_finds_is_that_calls_result() {
    let agent = shop().check_call(|call, task| {
        let paid: &f64 = task.data().ok_or("no bill")?;
        Ok(matches!(call, Shop::Refund { euros, .. } if euros > paid)
            .then(|| Issue::new("euros", "too much")))
    });
    let replies = [calls(&[GOOD, FIX]), calls(&[r#"refund {"order": 2, "euros": 9}"#])];
    let mut results = Vec::new();
    let done = agent.run(Task::new("Help.").with_data(9.0), |request| {
        let messages = request.messages().iter().filter(|message| message.role == Role::Tool);
        results.extend(messages.map(|one| (one.is_error, one.content.contains("euros: too much"))));
        replies[request.attempt() - 1].clone()
    });
    assert_eq!(values(&done.unwrap().value), [refund(1, 8.0), refund(2, 9.0)]);
    assert_eq!(results, [(false, false), (true, true)]);
    assert_eq!(agent.run("Help.", |_| calls(&[GOOD])).unwrap_err().kind(), ErrorKind::Check);
}

#[test]
fn a_check_may_fault_a_call_that_an_earlier_reply_made() {
    let agent = shop().check_call(|call, _| {
        Ok((*call == refund(1, 8.0)).then(|| Issue::new("euros", "it was 7")))
    });
    let (done, requests) = play(
        &agent,
        &[calls(&[GOOD, BAD]), calls(&[FIX]), calls(&["refund {order: 1, euros: 7}"])],
    );
    assert!(requests[2].messages().last().unwrap().content.contains("it was 7"));
    assert_eq!(values(&done.value), [refund(1, 7.0), refund(2, 9.99)]);
}

#[test]
fn each_setting_works_or_is_refused() {
    let prompt = |agent| play(&agent, &["Hello.".into()]).1[0].prompt();
    assert!(prompt(shop().wording(Wording::TypeScript)).contains("number;"));
    let (done, requests) =
        play(&shop().targeted_retries(false), &[calls(&[GOOD, BAD]), calls(&[GOOD, FIX])]);
    assert!(requests[1].prompt().contains("in full") && done.value.calls.len() == 2);
    let (done, _) = play(&answering::<Vec<String>>().choices("[]", ["Rent"]), &["['rent']".into()]);
    assert_eq!(done.value.answer.unwrap(), ["Rent"]);

    let refused = |agent: Extractor<Turn<Shop>>, task: Task, cause: &str| {
        let error = agent.run(task, |_| "Hello.").unwrap_err();
        assert!(
            error.kind() == ErrorKind::Setup && error.to_string().contains(cause),
            "{cause}: {error}"
        );
    };
    for (agent, cause) in [
        (shop().mode(Mode::Salvage), "Mode::Salvage"),
        (shop().salvage_last(true), "salvage_last"),
        (shop().include_task(false), "include_task"),
        (shop().first_wording(|usual| usual.to_string()), "first_wording"),
        (shop().repair_wording(|usual| usual.to_string()), "repair_wording"),
        (shop().second_opinions(["other"]), "second_opinions"),
        (shop().doubt_below(0.5), "doubt_below"),
        (shop().choices("memo", ["late"]), "choices"),
        (shop().only_tools(["refnd"]), "refnd"),
        (shop().only_tools([""; 0]), "only_tools"),
        (shop().only_tools(["ship"]).tool_choice(ToolChoice::Named("refund".to_owned())), "refund"),
    ] {
        refused(agent, "Help.".into(), cause);
    }
    refused(shop(), Task::new("Help.").with_source("A bill."), "source");
}

#[test]
fn an_answer_that_is_cut_off_is_continued() {
    let start = Reply::new("[4, 30, 9, 5, 6, 1").with_finish(Finish::Length);
    let (done, _) = play(&answering::<Vec<u8>>(), &[start, "[9, 5, 6, 12]".into()]);
    assert_eq!(done.value.answer, Some(vec![4, 30, 9, 5, 6, 12]));
}

#[test]
fn a_reply_that_its_server_found_bad_is_asked_for_again_with_no_empty_message() {
    let mut bad = calls(&[FIX]);
    bad.fault = Some("a malformed call".to_owned());
    let (done, requests) = play(&answering::<Ticket>(), &[bad, calls(&[GOOD])]);
    let messages = requests[1].messages();
    assert!(messages.iter().all(|message| !message.content.is_empty()));
    assert!(messages.last().unwrap().content.contains("a malformed call"));
    assert_eq!(values(&done.value), [refund(1, 8.0)]);
}

#[test]
fn calls_and_answers_are_graded() {
    fn wrong<T>(agent: Extractor<T>, task: Task, reply: Reply) -> Vec<String> {
        let (sender, records) = std::sync::mpsc::channel();
        let agent = agent.on_finish(move |record| sender.send(record.grades.clone()).unwrap());
        agent.run(task, |_| reply.clone()).unwrap();
        let grades = records.try_recv().unwrap();
        assert!(!grades.is_empty());
        grades.into_iter().filter(|(_, is_right)| !is_right).map(|(path, _)| path).collect()
    }
    let task = || Task::new("Help.").with_expected(&vec![refund(1, 8.0)]);
    assert_eq!(wrong(shop(), task(), calls(&[GOOD])), [""; 0]);
    assert_eq!(
        wrong(shop(), task(), calls(&["refund {order: 1, euros: 9}"])),
        ["", "[].refund", "[].refund.euros"]
    );
    let task = Task::new("Help.").with_expected(&vec![4, 30]);
    assert_eq!(wrong(answering::<Vec<u8>>(), task, "[4, 30.0]".into()), [""; 0]);
}

#[test]
fn the_tools_and_their_choice_are_in_a_tasks_fingerprint() {
    let task = Task::new("Help.");
    let agents = [
        shop(),
        shop().only_tools(["ship"]),
        shop().tool_choice(ToolChoice::Any),
        shop().one_call_at_a_time(true),
    ];
    let mut all = Vec::from_iter(agents.iter().map(|agent| agent.fingerprint(&task)));
    all.extend([
        answering::<Ticket>().fingerprint(&task),
        crate::tools::tools().extractor().fingerprint(&task),
    ]);
    assert_eq!(std::collections::HashSet::<_>::from_iter(&all).len(), 6);
    assert_eq!(shop().max_retries(9).fingerprint(&task), all[0]);
}

#[test]
fn a_turn_with_a_retry_is_played_again_from_the_cache() {
    let folder = tempfile::tempdir().unwrap();
    let agent = shop().model("m").cache_in(folder.path());
    let (paid, _) = play(&agent, &[calls(&[GOOD, BAD]), calls(&[FIX]).with_native_tools()]);
    assert_eq!(play(&agent, &[]).0.value, paid.value);
    play(&agent.tool_choice(ToolChoice::Any), &[calls(&[GOOD])]);
}
