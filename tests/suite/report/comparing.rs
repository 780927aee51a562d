//! Two labels compared in pairs.

use super::Buffer;
use crate::support::Ticket;
use llm_json_core::model::ModelError;
use llm_json_core::report::{AttemptLog, Comparison, Report};
use llm_json_core::{Extractor, Request, Task};
use serde_json::json;

fn number(n: u32) -> Task {
    Task::new(format!("Say {n}.")).with_expected(&n)
}

fn labelled(label: &str, report: &Report) -> Extractor<u32> {
    Extractor::new().label(label).max_retries(0).report_to(report)
}

fn answer(report: &Report, label: &str, task: Task, reply: impl ToString) {
    let _ = labelled(label, report).run(task, |_| reply.to_string());
}

fn counts(report: &Report) -> (u64, [u64; 2], u64) {
    let Comparison { tasks, wins, unpaired, .. } = report.compare("a", "b").unwrap();
    (tasks, wins, unpaired)
}

#[test]
fn one_of_two_prompts_is_chosen_on_100_labelled_tickets() {
    let tickets = (0..100).map(|n| {
        let expected = json!({"category": "bug", "priority": 1 + n % 3});
        Task::new(format!("Ticket {n}")).with_expected(&expected).with_ungraded("summary")
    });
    // Both prompts fail on the 20 hardest tickets. One fails on 12 more, and the other on 2.
    let model = |request: &Request| {
        let prompt = request.prompt();
        let digits = prompt.split_once("Ticket ").unwrap().1.split_whitespace().next().unwrap();
        let n: u8 = digits.parse().unwrap();
        let own_faults = if prompt.contains("An outage") { 20..22 } else { 22..34 };
        let priority = if n < 20 || own_faults.contains(&n) { 5 } else { 1 + n % 3 };
        json!({"category": "bug", "summary": format!("About {n}."), "priority": priority})
            .to_string()
    };

    let (report, log) = (Report::new(), Buffer::default());
    for (label, system) in [("terse", "Classify."), ("detailed", "Classify. An outage is a 5.")] {
        let extractor = Extractor::<Ticket>::new().system(system).label(label).report_to(&report);
        let extractor = extractor.log_to(&AttemptLog::new(log.clone()));
        for task in tickets.clone() {
            extractor.run(task, model).unwrap();
        }
    }

    let comparison = report.compare("terse", "detailed").unwrap();
    assert_eq!((comparison.wins, comparison.better()), ([2, 12], Some("detailed")));
    let sentence = "\"detailed\" is better (p = 0.013): of 100 shared tasks, \
                    only \"detailed\" was right on 12, and only \"terse\" on 2.";
    assert!(report.to_string().ends_with(sentence), "{report}");
    assert!(report.to_html().contains("is better (p = 0.013)"));
    let interval = |label| report.summary(label).unwrap().accuracy.interval().unwrap();
    assert!(interval("terse").1 > interval("detailed").0, "the intervals alone cannot tell");

    let rebuilt = Report::new();
    AttemptLog::parse(&log.text()).for_each(|record| rebuilt.add(&record.unwrap()));
    assert_eq!(rebuilt.compare("terse", "detailed"), Some(comparison));
}

#[test]
fn p_values_are_those_of_scipys_binomtest() {
    let report = Report::new();
    answer(&report, "a", number(1), 1);
    answer(&report, "b", number(1), 1);
    let mut comparison = report.compare("a", "b").unwrap();
    assert_eq!((comparison.p_value(), comparison.better()), (1.0, None));
    for (first, second, p) in [
        (0, 1, 1.0),
        (0, 5, 0.0625),
        (0, 6, 0.03125),
        (3, 3, 1.0),
        (3, 4, 1.0),
        (2, 12, 0.012939453125),
        (14, 3, 0.012725830078125),
        (40, 60, 0.05688793364098089),
        (530, 600, 0.040061605876553816),
        (49500, 50500, 0.0015823598788515154),
    ] {
        comparison.wins = [first, second];
        assert!((comparison.p_value() / p - 1.0).abs() < 1e-7, "{comparison:?}");
        let leader = if first > second { "a" } else { "b" };
        assert_eq!(comparison.better(), (p < 0.05).then_some(leader));
    }
}

#[test]
fn a_task_counts_once_by_its_later_result() {
    let report = Report::new();
    answer(&report, "a", number(1), 1);
    for reply in [1, 1, 1, 9] {
        answer(&report, "b", number(1), reply);
    }
    assert_eq!(counts(&report), (1, [1, 0], 0));

    let done = labelled("a", &report).run(number(1), |_| "1").unwrap();
    done.verify(|_| Err(())).unwrap_err();
    assert_eq!(counts(&report), (1, [0, 0], 0));
}

#[test]
fn a_useless_reply_is_wrong_but_an_outage_decides_nothing() {
    let report = Report::new();
    let fail = |n| {
        let down = |_: &Request| Err::<String, _>(ModelError::permanent("no credit"));
        labelled("b", &report).run(number(n), down).unwrap_err();
    };
    (1..=20).for_each(|n| answer(&report, "a", number(n), n));
    answer(&report, "b", number(1), "Nobody knows.");
    answer(&report, "b", number(21), 21);
    (1..=19).for_each(fail);
    assert_eq!(counts(&report), (1, [1, 0], 20));
    assert!(report.to_string().ends_with("Another 20 had no result under one of them."));

    (2..=20).for_each(|n| answer(&report, "b", number(n), n));
    assert_eq!(counts(&report), (20, [1, 0], 1));
}

#[test]
fn tasks_pair_by_id_or_else_by_content() {
    let pairs = |first: Task, second: Task| {
        let report = Report::new();
        answer(&report, "a", first, 1);
        answer(&report, "b", second, 1);
        report.compare("a", "b").is_some()
    };
    let reworded = || Task::new("Write 1.").with_expected(&1);
    assert!(pairs(number(1).with_id("x"), reworded().with_id("x")));
    assert!(!pairs(number(1), reworded()));
    assert!(!pairs(number(1).with_id("x"), number(1).with_id("y")));
    assert!(!pairs(number(1).with_id("0"), number(2).with_id("0")));
    assert!(pairs(number(1).with_source("1"), number(1).with_source("1")));
    assert!(!pairs(number(1).with_source("1"), number(1).with_source("one")));
    assert!(!pairs(Task::new("Say 1."), Task::new("Say 1.")));
    let set = |items: [u8; 2]| Task::new("List them.").with_expected(&items);
    assert!(pairs(set([1, 2]), set([2, 1])));
}

#[test]
fn many_pairs_come_with_a_warning_and_the_rest_are_said_to_be_left_out() {
    let report = Report::new();
    ["a", "b", "c"].iter().for_each(|label| answer(&report, label, number(1), 1));
    assert_eq!(report.to_string().matches("Neither is shown to be better").count(), 3);
    assert!(report.to_string().ends_with("rely only on a p below 0.017."));
    assert_eq!(report.compare("a", "misspelt"), None);

    (0..8).for_each(|n| answer(&report, &format!("z{n}"), number(1), 1));
    assert!(report.to_string().ends_with("Only the first 10 labels are compared here."));
    assert!(report.compare("a", "z7").is_some());
}

#[test]
fn labels_with_too_many_tasks_keep_the_same_ones() {
    let mut record = crate::review::recorded(&Extractor::<u32>::new(), number(1), |_| "1");
    let report = Report::new();
    for n in 0..=100_100 {
        for (label, id) in [("a", n), ("b", 100_100 - n)] {
            record.label = label.to_owned();
            record.id = Some(id.to_string());
            report.add(&record);
        }
    }
    assert_eq!(counts(&report), (100_000, [0, 0], 0));
}
