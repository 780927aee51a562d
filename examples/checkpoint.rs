//! An agent reports on each step of its work. Local repair, a cheap model for retries, a marked
//! default, an alert and a report keep the pipeline going and say how well it goes.

use llm_json_core::model::ModelError;
use llm_json_core::report::{Alert, Rate, Report};
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{ExtractError, Extraction, Extractor, LlmOutput, Rung};
use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize, LlmOutput)]
struct Checkpoint {
    #[llm(not_blank)]
    step: String,
    #[llm(alias = "state")]
    status: Verdict,
    detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    #[llm(synonyms("success", "成功"))]
    Pass,
    Fail,
}

/// Each step, and what the models say about it.
const SCRIPT: [(&str, &[&str]); 6] = [
    ("fetch", &[r#"{"step": "fetch", "status": "pass", "detail": "12 files"}"#]),
    ("build", &[r#"{"step": "build", "state": "success", "detail": "no warnings"}"#]),
    ("lint", &[r#"{"step": "lint", "status": "成功", "detail": "没有问题"}"#]),
    (
        "test",
        &[
            "Here is how it went:\n- step: test\n- status: fail\n- detail: 2 of 40 failed",
            r#"{"step": "test", "status": "fail", "detail": "2 of 40 failed"}"#,
        ],
    ),
    (
        "package",
        &[
            r#"{"step": "package", "status": "finished", "detail": "1 archive"}"#,
            r#"{"step": "package", "status": "pass", "detail": "1 archive"}"#,
        ],
    ),
    ("deploy", &["Deploying…", "Still deploying…", "I cannot tell."]),
];

fn run_steps(report: &Report) -> Result<Vec<Extraction<Checkpoint>>, ExtractError<ModelError>> {
    let unknown = Checkpoint {
        step: "unknown".to_owned(),
        status: Verdict::Fail,
        detail: "the agent gave no usable checkpoint".to_owned(),
    };
    let extractor = Extractor::<Checkpoint>::new()
        .label("build agent")
        .model("agent")
        .retry_with(Rung::new("cheap").temperature(0.0).max_tokens(200))
        .fallback_value(unknown)
        .report_to(report);
    let run_step = |(step, replies): (&str, &[&str])| {
        let model = ScriptedModel::new(replies.iter().copied());
        extractor.run(format!("Run the step `{step}` and report."), |request| model.reply(request))
    };
    SCRIPT.into_iter().map(run_step).collect()
}

fn watched(on_alert: impl Fn(&Alert) + Send + Sync + 'static) -> Report {
    Report::new().alert(Rate::Repair, 0.5, 5, on_alert)
}

fn main() -> Result<(), ExtractError<ModelError>> {
    let report = watched(|alert| println!("ALERT {alert}\n"));
    for done in run_steps(&report)? {
        println!("{}: {:?}", done.status, done.value);
        for attempt in &done.attempts {
            println!("  {} said {:?}", attempt.model.as_deref().unwrap_or("?"), attempt.reply.text);
            attempt.repairs.iter().for_each(|repair| println!("    repaired: {repair}"));
            attempt.issues.iter().for_each(|issue| println!("    rejected: {issue}"));
        }
    }
    println!("\n{report}");
    Ok(())
}

#[test]
fn each_step_ends_as_it_should() {
    use Verdict::{Fail, Pass};
    use llm_json_core::Status::{Clean, Fallback, Repaired, Retried};

    let (sender, alerts) = std::sync::mpsc::channel();
    let report = watched(move |alert| sender.send(alert.clone()).unwrap());
    let steps = run_steps(&report).unwrap();

    let endings: Vec<_> = steps.iter().map(|done| (done.status, done.value.status)).collect();
    let expected = [
        (Clean, Pass),
        (Repaired, Pass),
        (Repaired, Pass),
        (Retried, Fail),
        (Retried, Pass),
        (Fallback, Fail),
    ];
    assert_eq!(endings, expected);
    assert_eq!(steps[3].attempts[1].model.as_deref(), Some("cheap"));
    assert_eq!(steps[4].attempts[0].issues[0].path(), "status");
    assert_eq!(alerts.try_iter().map(|alert| alert.value).collect::<Vec<_>>(), [0.6]);
    assert_eq!(report.summary("build agent").unwrap().calls_saved, 2);
}
