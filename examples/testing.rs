//! Tests an extractor with no model: through an outage on a manual clock, and then again from its log,
//! as one would a run that went wrong in production.

use llm_json_core::model::ModelError;
use llm_json_core::report::AttemptLog;
use llm_json_core::testing::{ManualClock, ScriptedModel};
use llm_json_core::{Extractor, LlmOutput};

#[derive(Debug, PartialEq, serde::Deserialize, LlmOutput)]
struct Review {
    #[llm(min = 1, max = 5)]
    stars: u8,
}

fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("log.jsonl");
    let clock = ManualClock::default();
    let extractor = Extractor::<Review>::new().clock(&clock);

    let model = ScriptedModel::new([r#"{"stars": 9}"#])
        .then_fail(ModelError::transient("overloaded"))
        .then(r#"{"stars": 4}"#);
    let logged = extractor.clone().log_to(&AttemptLog::append_to(&path)?);
    let done = logged.run("Rate it.", |request| model.reply(request))?;
    model.assert_calls(3);
    model.assert_prompt_contains(2, "expected at most 5");
    println!("{:?}, after waits of {:?} that took no time", done.value, clock.waits());

    for record in AttemptLog::read(&path)? {
        let record = record?;
        let model = ScriptedModel::replaying(&record);
        let again = extractor.run(&record.task, |request| model.reply(request))?;
        assert_eq!(again.value, done.value);
        println!("{:?}, played back from the log", again.value);
    }
    Ok(())
}

#[test]
fn the_log_plays_back_to_the_same_value() {
    main().unwrap();
}
