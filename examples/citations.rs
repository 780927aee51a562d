//! Answers questions from each task's own source. The quote that backs an answer must stand in that
//! source, and the model may decline. The scripted model misquotes once, and is asked again.

use llm_json_core::model::ModelError;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Cited, ExtractError, Extraction, Extractor, LlmOutput, Task};
use serde::Deserialize;

#[derive(Debug, Deserialize, LlmOutput)]
struct Finding {
    /// Null if the source does not say.
    answer: Option<Cited<String>>,
}

const QUESTIONS: [(&str, &str); 2] = [
    ("When does the car park close?", "From Facilities:\nThe car park shuts\nat 22:00 sharp."),
    ("Who signs off overtime?", "From Payroll: salaries are paid on the 25th."),
];

fn ask_all() -> Result<Vec<Extraction<Finding>>, ExtractError<ModelError>> {
    let model = ScriptedModel::new([
        r#"{"answer": {"quote": "the car park closes at 22:00", "value": "At ten in the evening."}}"#,
        r#"{"answer": {"quote": "the car park shuts at 22:00", "value": "At ten in the evening."}}"#,
        r#"{"answer": null}"#,
    ]);
    let extractor = Extractor::<Finding>::new().system("Answer from the source alone.");
    let ask = |(question, source)| {
        extractor.run(Task::new(question).with_source(source), |request| model.reply(request))
    };
    QUESTIONS.into_iter().map(ask).collect()
}

fn main() -> Result<(), ExtractError<ModelError>> {
    for ((question, source), done) in QUESTIONS.into_iter().zip(ask_all()?) {
        let answer = done.value.answer.as_ref();
        println!("{question} {}", answer.map_or("The source does not say.", |cited| &cited.value));
        for issue in done.attempts.iter().flat_map(|attempt| &attempt.issues) {
            println!("  asked about {issue}");
        }
        for span in done.evidence("answer").into_iter().flat_map(|evidence| evidence.spans()) {
            println!("  line {}: {:?}", span.line, &source[span.range.clone()]);
        }
    }
    Ok(())
}

#[test]
fn a_misquote_is_corrected_and_the_model_may_decline() {
    let [corrected, declined] = ask_all().unwrap().try_into().unwrap();
    assert_eq!(corrected.attempts[0].issues[0].path(), "answer.quote");
    let span = &corrected.evidence("answer").unwrap().spans()[0];
    assert_eq!(&QUESTIONS[0].1[span.range.clone()], "The car park shuts\nat 22:00");
    assert!(declined.value.answer.is_none());
}
