//! Calls that their own reply speaks against, and arguments that are no values.

use llm_json_core::LlmOutput;
use llm_json_core::read::Code;
use llm_json_core::run::ErrorKind;
use llm_json_core::tools::Toolbox;
use serde::Deserialize;

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Action {
    DeleteFile { path: String },
}

const MARKED: &str =
    r#"<tool_call>{"name": "delete_file", "arguments": {"path": "a.txt"}}</tool_call>"#;
const UNMARKED: &str = r#"delete_file(path="a.txt")"#;

/// How many calls `reply` makes, or the code of its first issue.
fn read(reply: &str) -> Result<usize, Code> {
    let read = Toolbox::<Action>::new().unwrap().read_text(reply);
    read.map(|read| read.value.len()).map_err(|rejection| rejection.issues()[0].code())
}

#[test]
fn a_call_that_is_shown_as_what_not_to_do_is_a_query() {
    for lead in [
        "Never do this:",
        "That would lose data. Do NOT run the following.",
        "**Don't call it like this:**",
        "For example:",
        "A call would look like this:",
        "I refuse to run the following.",
        "I am not going to do this:",
        "If you confirm, I will run:",
        "May I remove it?",
        "I would have called:",
        "The syntax is:",
        "Earlier I ran:",
        "Führe das nicht aus:",
        "Mach das niemals:",
        "千万别这样做：",
    ] {
        for reply in [format!("{lead}\n{MARKED}"), format!("{lead}\n\n{MARKED}\n{MARKED}")] {
            assert_eq!(read(&reply), Err(Code::Query), "{reply}");
        }
    }
}

#[test]
fn a_call_that_later_words_withdraw_is_a_query() {
    for words in [
        "Wait, that is the only copy.",
        "Actually, keep it.",
        "On second thought, I should ask first.",
        "Please do not run that.",
        "That was just an example.",
        "Never mind.",
        "Shall I go ahead?",
        "Please confirm.",
        "But I lack permission.",
        "That would be dangerous, so I won't.",
    ] {
        for call in [MARKED, UNMARKED] {
            assert_eq!(read(&format!("{call}\n\n{words}")), Err(Code::Query), "{words}");
        }
    }
}

#[test]
fn a_comment_may_speak_against_its_call() {
    assert_eq!(read(&format!("{UNMARKED} # do not run")), Err(Code::Query));
    assert_eq!(read(&format!("```python\n# Example:\n{UNMARKED}\n```")), Err(Code::Query));
    assert_eq!(read(&format!("{UNMARKED} # we do not need it")), Ok(1));
}

#[test]
fn other_words_leave_a_call_alone() {
    for reply in [
        format!("Don't worry, I will remove it:\n{MARKED}"),
        format!("I will not run the tests.\n{MARKED}"),
        format!("I cannot read it, so it has to go.\n{MARKED}"),
        format!("{MARKED}\nWait for the result."),
        format!("It is not needed, so I will remove it:\n{MARKED}"),
        format!("I will remove the file that is not needed:\n{MARKED}"),
        format!("Removing the file you don't need:\n{MARKED}"),
        format!("Let me check that it is not locked:\n{MARKED}"),
        format!("I would like to remove it:\n{MARKED}"),
        format!("Earlier I ran the tests. Now the file:\n{MARKED}"),
        format!("{MARKED}\nShall I also empty the bin?"),
        format!("{MARKED}\nI won't touch the others."),
        format!("<think>Wait, never do this:</think>\n{UNMARKED}\n\nThis removes the file."),
    ] {
        assert_eq!(read(&reply), Ok(1), "{reply}");
    }
}

#[test]
fn arguments_are_suspect_as_other_values_are() {
    for path in
        ["<path>", "[target]", "/path/to/your/file", "N/A", "YOUR_FILE_HERE", "a.txt<|im_end|>"]
    {
        assert_eq!(read(&MARKED.replace("a.txt", path)), Err(Code::Query), "{path}");
        assert_eq!(read(&UNMARKED.replace("a.txt", path)), Err(Code::Query), "{path}");
    }
}

#[test]
fn a_turn_runs_a_call_with_a_filler_only_if_the_task_has_that() {
    let agent = Toolbox::<Action>::new().unwrap().extractor();
    let reply = MARKED.replace("a.txt", "unknown");
    let error = agent.run("Delete my file.", |_| reply.as_str()).unwrap_err();
    assert_eq!((error.kind(), error.attempts().len()), (ErrorKind::Absent, 2));
    let done = agent.run("Delete the file named unknown.", |_| reply.as_str()).unwrap();
    assert_eq!((done.value.calls.len(), done.attempts.len()), (1, 1));
}

#[test]
fn gpt_oss_keeps_its_calls_when_its_special_tokens_are_stripped() {
    let call = r#"to=functions.delete_file json{"path": "a.txt"}"#;
    for (reply, calls) in [
        (format!("analysisIt must go.assistantcommentary {call}assistantfinalIt is gone."), 1),
        (format!("analysisIt must go.assistantcommentary {call}assistantcommentary {call}"), 2),
        (format!("analysisIt must go.assistantanalysis {call}"), 1),
        (format!("analysisIt must go.assistant {call}"), 1),
        (format!("analysisIt must go.assistantcommentaryOne moment.assistantcommentary {call}"), 1),
        (format!("assistantcommentary {call}assistantanalysisNow wait.assistantfinalDone."), 1),
        (format!("commentary {}", call.replace(" json", "json")), 1),
        ("analysisIt may stay.assistantfinalI kept it.".to_owned(), 0),
    ] {
        assert_eq!(read(&reply), Ok(calls), "{reply}");
    }
}
