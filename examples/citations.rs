//! Answers questions from each task's own source. A quote must be in that source word for word, its
//! author must be in a directory that is looked up asynchronously, and the model may decline.

use llm_json_core::testing::ScriptedModel;
use llm_json_core::{ExtractError, Extraction, Extractor, Issue, LlmOutput, ModelError, Task};
use serde::Deserialize;

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Answer {
    Found {
        text: String,
        /// Words of the source that show it, copied exactly.
        #[llm(not_blank)]
        quote: String,
        author: String,
    },
    /// The source does not say.
    NotInSource,
}

struct Source(&'static str);

/// Stands for a database.
async fn is_on_staff(name: &str) -> std::io::Result<bool> {
    Ok(["Facilities", "Payroll"].contains(&name))
}

fn extractor() -> Extractor<Answer> {
    Extractor::new()
        .system("Answer from the source alone.")
        .check_with(|answer, task| {
            let Answer::Found { quote, .. } = answer else { return Ok(None) };
            let Source(source) = task.data().ok_or("the task has no source")?;
            Ok((!source.contains(quote)).then(|| Issue::new("quote", "copy the source's words")))
        })
        .check_async(|answer, _| {
            Box::pin(async move {
                let Answer::Found { author, .. } = answer else { return Ok(vec![]) };
                let warning = Issue::warning("author", "is not in the directory");
                Ok(if is_on_staff(author).await? { vec![] } else { vec![warning] })
            })
        })
}

async fn ask_all() -> Result<Vec<Extraction<Answer>>, ExtractError<ModelError>> {
    let questions = [
        ("When does the car park close?", "From Facilities: the car park shuts at 22:00."),
        ("Who signs off overtime?", "From Payroll: salaries are paid on the 25th."),
        ("What is the guest network?", "From IT: guests use the network Harbour."),
    ];
    let model = ScriptedModel::new([
        r#"{"kind": "found", "text": "22:00", "quote": "closes at 22:00", "author": "Facilities"}"#,
        r#"{"kind": "found", "text": "22:00", "quote": "shuts at 22:00", "author": "Facilities"}"#,
        r#"{"kind": "not_in_source"}"#,
        r#"{"kind": "found", "text": "Harbour", "quote": "the network Harbour", "author": "IT"}"#,
    ]);
    let (extractor, mut answers) = (extractor(), Vec::new());
    for (question, source) in questions {
        let task = Task::new(format!("{question}\nSource: {source}")).with_data(Source(source));
        answers.push(extractor.run_async(task, async |request| model.reply(&request)).await?);
    }
    Ok(answers)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), ExtractError<ModelError>> {
    for done in ask_all().await? {
        println!("{}: {:?}", done.status, done.value);
        let issues = done.attempts.iter().flat_map(|attempt| &attempt.issues);
        issues.for_each(|issue| println!("  asked about {issue}"));
        done.warnings().iter().for_each(|warning| println!("  warning: {warning}"));
    }
    Ok(())
}

#[tokio::test]
async fn a_misquote_is_corrected_and_an_unknown_author_is_a_warning() {
    let [corrected, declined, warned] = ask_all().await.unwrap().try_into().unwrap();
    assert_eq!(corrected.attempts[0].issues[0].path(), "quote");
    assert_eq!(declined.value, Answer::NotInSource);
    assert_eq!((warned.attempts.len(), warned.warnings()[0].path()), (1, "author"));
}
