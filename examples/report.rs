//! Compares two prompts on tasks with known answers, and writes the report as an HTML page.

use llm_json_core::model::Price;
use llm_json_core::report::Report;
use llm_json_core::{Extractor, LlmOutput, Rung, Task};
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
struct Ticket {
    #[llm(one_of = ["bug", "billing", "question"])]
    category: String,
    #[llm(min = 1, max = 5)]
    priority: u8,
}

const TICKETS: [(&str, &str, u8); 4] = [
    ("The app closes when I tap <Save>.", "bug", 4),
    ("I was charged twice in May.", "billing", 3),
    ("Can I export to CSV?", "question", 1),
    ("Nobody can log in.", "bug", 5),
];

/// Under the terse prompt the model is tidy but often wrong. Under the other it is sloppy but right.
fn scripted_reply(label: &str, number: usize, attempt: usize, right: &Ticket) -> String {
    let Ticket { category, priority } = right;
    match (label, number % 10, attempt) {
        ("terse", ..) => format!(r#"{{"category": "bug", "priority": {}}}"#, priority.min(&4)),
        (_, 0, 1) => format!(r#"{{"category": "complaint", "priority": {priority}0}}"#),
        (_, 1..=3, _) => {
            format!("Sure!\n```json\n{{category: '{category}', priority: {priority},}}\n```")
        }
        _ => format!(r#"{{"category": "{category}", "priority": {priority}}}"#),
    }
}

fn compare() -> Report {
    let report = Report::new();
    for (label, system) in [("terse", "Classify."), ("detailed", "Triage this. An outage is a 5.")]
    {
        let extractor = Extractor::<Ticket>::new()
            .system(system)
            .model(Rung::new("small").price(Price::per_million(1.0, 4.0)))
            .label(label)
            .report_to(&report);
        for (number, &(text, category, priority)) in TICKETS.iter().cycle().take(80).enumerate() {
            let right = Ticket { category: category.to_owned(), priority };
            let task = Task::new(text).with_id(format!("ticket-{number}")).with_expected(&right);
            let _ = extractor
                .run(task, |request| scripted_reply(label, number, request.attempt(), &right));
        }
    }
    report
}

fn main() -> std::io::Result<()> {
    let report = compare();
    let page = std::env::temp_dir().join("llm-report.html");
    report.save_html(&page)?;
    println!("{report}\n\nwrote {}", page.display());
    Ok(())
}

#[test]
fn the_sloppy_prompt_is_shown_to_be_the_right_one() {
    let report = compare();
    let [terse, detailed] = ["terse", "detailed"].map(|label| report.summary(label).unwrap());
    assert!(terse.clean > detailed.clean);
    assert_eq!((terse.accuracy.rate(), detailed.accuracy.rate()), (Some(0.25), Some(1.0)));
    assert!(terse.accuracy.interval().unwrap().1 < detailed.accuracy.interval().unwrap().0);
}
