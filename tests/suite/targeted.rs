//! Retries that ask for parts, and retries that must not lose items.

use crate::properties::for_each_seed;
use crate::report::Buffer;
use llm_json_core::model::{Constraint, Finish};
use llm_json_core::prompts::Dialect;
use llm_json_core::read::{Code, Mode};
use llm_json_core::report::AttemptLog;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extraction, Extractor, Issue, LlmOutput, Reply, Request, Status};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Line {
    sku: String,
    #[llm(min = 1)]
    qty: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Order {
    #[llm(not_blank)]
    buyer: String,
    lines: Vec<Line>,
}

fn line(index: usize, qty: u32) -> Line {
    Line { sku: format!("SKU-{index}"), qty }
}

fn order(count: usize, faulty: &[usize]) -> Order {
    let lines = (0..count).map(|index| line(index, u32::from(!faulty.contains(&index))));
    Order { buyer: "Quill".to_owned(), lines: lines.collect() }
}

fn text(value: impl Serialize) -> String {
    serde_json::to_string(&value).unwrap()
}

fn run(extractor: Extractor<Order>, replies: &[Reply]) -> (Extraction<Order>, Vec<Request>) {
    let model = ScriptedModel::new(replies.to_vec());
    (extractor.run("THE TASK", |request| model.reply(request)).unwrap(), model.requests())
}

#[test]
fn one_bad_item_in_sixty_is_asked_for_alone_and_merged() {
    let buffer = Buffer::default();
    let extractor = Extractor::new().log_to(&AttemptLog::new(buffer.clone()));
    let part =
        Reply::new(text(json!({"qty": 1}))).with_constraint(Constraint::Schema(Dialect::OpenAi));
    let (done, requests) = run(extractor, &[text(order(60, &[41])).into(), part]);
    assert_eq!((&done.value, done.status), (&order(60, &[]), Status::Retried));
    let prompt = requests[1].prompt();
    assert!(
        ["THE TASK", "lines[41]", "SKU-41"].iter().all(|part| prompt.contains(part)),
        "{prompt}"
    );
    assert!(!prompt.contains("SKU-7"));
    assert_eq!(
        requests[1].schema().lower(Dialect::OpenAi).unwrap().to_value()["required"],
        json!(["qty"])
    );
    let record = AttemptLog::parse(&buffer.text()).next().unwrap().unwrap();
    assert!(record.fine_tuning_line().unwrap().contains("SKU-59"));
}

#[test]
fn a_whole_answer_is_understood_and_a_failed_part_leads_to_the_whole() {
    let [bad, good] = [&[3][..], &[]].map(|faulty| Reply::new(text(order(60, faulty))));
    assert_eq!(run(Extractor::new(), &[bad.clone(), good.clone()]).0.value, order(60, &[]));
    let (done, requests) = run(Extractor::new(), &[bad.clone(), "No idea.".into(), good.clone()]);
    assert!(done.value == order(60, &[]) && requests[2].prompt().contains("SKU-59"));
    assert!(
        run(Extractor::new().targeted_retries(false), &[bad, good]).1[1]
            .prompt()
            .contains("SKU-59")
    );
}

#[test]
fn checks_run_again_on_the_merged_whole() {
    let total = |order: &Order| order.lines.iter().map(|line| line.qty).sum::<u32>();
    let extractor = Extractor::new()
        .check(move |order| (total(order) != 60).then(|| Issue::new("", "60 in all")));
    let replies =
        [text(order(60, &[3])), text(json!({"part_1": line(3, 9)})), text(order(60, &[]))];
    let (done, _) = run(extractor, &replies.map(Reply::new));
    assert_eq!((done.attempts.len(), total(&done.value)), (3, 60));
}

#[test]
fn a_retry_with_fewer_items_is_rejected() {
    let long = text(order(600, &[]));
    let cut_off = Reply::new(&long[..long.len() / 2]).with_finish(Finish::Length);
    for first in [text(order(600, &[5, 300, 590])).into(), cut_off] {
        let replies = [first, text(order(3, &[])).into(), long.clone().into()];
        let (done, _) = run(Extractor::new().targeted_retries(false), &replies);
        assert_eq!(
            (done.attempts[1].issues[0].code(), done.value.lines.len()),
            (Code::ItemsLost, 600)
        );
    }
}

#[test]
fn salvage_can_wait_until_the_calls_run_out() {
    let replies = [&[1, 2][..], &[7], &[1, 2, 3]].map(|faulty| Reply::new(text(order(10, faulty))));
    let (done, _) = run(Extractor::new().salvage_last(true), &replies);
    assert_eq!(
        (done.status, done.attempts.len(), done.value.lines.len()),
        (Status::Salvaged, 3, 9)
    );
}

#[test]
fn after_a_salvage_a_check_names_the_item_that_the_model_wrote() {
    let extractor = Extractor::<Vec<u8>>::new().mode(Mode::Salvage).check(|all| {
        all.iter()
            .position(|&one| one == 99)
            .map(|index| Issue::new(format!("[{index}]"), "remove it"))
    });
    let done =
        extractor.run("task", |request| [r#"["x", 1, 99]"#, "[1]"][request.attempt() - 1]).unwrap();
    assert_eq!(done.attempts[0].issues[0].path(), "[2]");
}

#[test]
fn whatever_the_model_does_the_good_parts_survive_unless_it_rewrites_the_whole() {
    for_each_seed(|rng| {
        let count = rng.usize(30..70);
        let mut faulty = {
            let n = rng.usize(1..5);
            rng.choose_multiple(0..count, n)
        };
        faulty.sort_unstable();
        let mut rewrite = order(count, &[]);
        rewrite.buyer = "Rewritten".to_owned();
        let parts = |qty, skip: usize| -> Value {
            (1..)
                .zip(&faulty)
                .skip(skip)
                .map(|(n, &index)| (format!("part_{n}"), json!(line(index, qty))))
                .collect()
        };
        let mended: Vec<Line> = faulty.iter().map(|&index| line(index, 1)).collect();
        let behaviours = [
            text(parts(1, 0)),
            format!("Sure:\n```json\n{:#}\n```", parts(1, 0)),
            text(parts(0, 0)),
            text(parts(1, 1)),
            text(&mended),
            text(&mended[0]),
            text(json!({"buyer": "Quill", "lines": mended})),
            text(order(count - 5, &[])),
            text(&rewrite),
            text(parts(1, 0))[..20].to_owned(),
            "{}".to_owned(),
            "I cannot.".to_owned(),
        ];
        let model = ScriptedModel::new([text(order(count, &faulty))]);
        let model =
            (0..4).fold(model, |model, _| model.then(rng.choice(&behaviours).unwrap().as_str()));
        let extractor = Extractor::<Order>::new().max_retries(4).early_abort(false);
        let result = match rng.bool() {
            true => extractor.run("task", |request| model.reply(request)),
            false => extractor.run_stream("task", |request| model.stream(request, 40), |_, _| {}),
        };
        if let Ok(done) = result {
            assert!(
                done.value == rewrite || done.value == order(count, &[]),
                "{:#?}",
                done.attempts
            );
        }
    });
}
