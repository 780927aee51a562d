//! Rounds taken out as lines, and the job's folder.

use super::{Said, extractor, said, tasks};
use crate::tools::{get, tools};
use llm_json_core::batch::{Batch, Batches, Finished, JobError};
use llm_json_core::tools::Turn;
use llm_json_core::wire::Api;
use llm_json_core::{Extractor, Task};
use serde_json::{Value, json};
use std::fs;
use std::io::Write;
use std::path::Path;
use tempfile::TempDir;

/// OpenAI's results for `batch`, with `model` given each request's body.
pub fn results(batch: &Batch, model: impl Fn(&str) -> String) -> Vec<String> {
    let answer = |line: &str| {
        let id = line.parse::<Value>().unwrap()["custom_id"].take();
        let body = json!({
            "choices": [{"message": {"content": model(line)}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 10},
        });
        json!({"custom_id": id, "response": {"status_code": 200, "body": body}}).to_string()
    };
    fs::read_to_string(&batch.path).unwrap().lines().map(answer).collect()
}

fn first_round(folder: &Path) -> (Batches<Said>, Batch) {
    let batches = extractor().job().in_batches(folder);
    let mut standing = batches.take_round(&Api::openai("m"), || tasks(3), drop).unwrap();
    (batches, standing.open.remove(0))
}

#[test]
fn results_may_be_saved_in_any_usual_way_repeated_or_torn() {
    type Saved = fn(Vec<String>) -> String;
    let ways: [(Saved, u64); 6] = [
        (|lines| format!("\u{feff}{}\r\n\r\n", lines.join("\r\n")), 3),
        (|lines| lines.concat(), 3),
        (|lines| lines.join("\n").replace(":200", ":200.0"), 3),
        (|lines| lines.join("\n").replace(":200", ":\"200\""), 3),
        (|lines| [&lines[..], &lines[..]].concat().join("\n"), 3),
        (|lines| format!("{}\n{}\n{}", lines[0], &lines[1][..90], lines[2]), 2),
    ];
    for (saved, taken) in ways {
        let folder = TempDir::new().unwrap();
        let (batches, batch) = first_round(folder.path());
        batches.give_results(&batch.name, saved(results(&batch, |_| said(1))).as_bytes()).unwrap();
        let standing = batches.take_round(&Api::openai("m"), || tasks(3), drop).unwrap();
        let asked_again: u64 = standing.open.iter().map(|batch| batch.requests).sum();
        let (finished, cost) = (standing.tally.finished, standing.tally.cost.amount());
        assert_eq!((finished, cost, asked_again), (taken, taken as f64, 3 - taken));
        assert!(!batch.path.exists());
    }
}

#[test]
fn a_file_that_ends_within_a_line_closes_nothing_and_late_results_are_taken() {
    type Cut = fn(&[String]) -> String;
    let cuts: [(Cut, bool); 4] = [
        (|_| "\n".to_owned(), false),
        (|lines| lines[0][..90].to_owned(), false),
        (|lines| format!("{}\n{}", lines[0], &lines[1][..90]), false),
        (|lines| format!("{}\n", lines[0]), true),
    ];
    for (cut, closes) in cuts {
        let folder = TempDir::new().unwrap();
        let (batches, batch) = first_round(folder.path());
        let lines = results(&batch, |_| said(1));
        let given = batches.give_results(&batch.name, cut(&lines).as_bytes());
        assert_eq!((given.is_ok(), batch.path.exists()), (closes, !closes));
        batches.give_results(&batch.name, lines.join("\n").as_bytes()).unwrap();
        let standing = batches.take_round(&Api::openai("m"), || tasks(3), drop).unwrap();
        assert_eq!((standing.is_done(), standing.tally.cost.amount()), (true, 3.0));
    }
}

#[test]
fn results_that_come_after_their_requests_were_sent_again_are_counted_once_each() {
    let folder = TempDir::new().unwrap();
    let (batches, first) = first_round(folder.path());
    let late = results(&first, |_| said(1)).join("\n");
    batches.assign(&first.name, None).unwrap();
    let second = first_round(folder.path()).1;
    let again = results(&second, |_| said(1)).join("\n");
    for (name, lines) in [(&first.name, &late), (&first.name, &late), (&second.name, &again)] {
        batches.give_results(name, lines.as_bytes()).unwrap();
    }
    let tally = batches.take_round(&Api::openai("m"), || tasks(3), drop).unwrap().tally;
    assert_eq!((tally.finished, tally.failed, tally.cost.amount()), (3, 0, 6.0));
}

#[test]
fn a_batch_with_no_id_goes_once_late_results_have_answered_all_of_it() {
    for (late, id, stays) in [(3, None, false), (2, None, true), (3, Some("batch_7"), true)] {
        let folder = TempDir::new().unwrap();
        let (batches, first) = first_round(folder.path());
        let lines = results(&first, |_| said(1));
        batches.give_results(&first.name, lines[0].as_bytes()).unwrap();
        let second = first_round(folder.path()).1;
        if id.is_some() {
            batches.assign(&second.name, id).unwrap();
        }
        batches.give_results(&first.name, lines[..late].join("\n").as_bytes()).unwrap();
        let standing = batches.take_round(&Api::openai("m"), || tasks(3), drop).unwrap();
        assert_eq!(standing.tally.finished, late as u64);
        assert_eq!((standing.is_done(), second.path.exists()), (!stays, stays));
    }
}

#[test]
fn with_no_model_named_a_second_model_is_not_given_the_first_ones_replies() {
    let folder = TempDir::new().unwrap();
    let batches = Extractor::<Said>::new().job().in_batches(folder.path());
    let round = |model| batches.take_round(&Api::openai(model), || tasks(1), drop);
    // A name that was mistyped has bought nothing, and may be mended.
    batches.assign(&round("smal").unwrap().open[0].name, None).unwrap();
    let batch = round("small").unwrap().open.remove(0);
    batches.give_results(&batch.name, results(&batch, |_| said(0))[0].as_bytes()).unwrap();
    assert!(matches!(round("large"), Err(JobError::Setup(fault)) if fault.contains("small")));
    assert!(round("small").unwrap().is_done());
}

#[cfg(unix)]
#[test]
fn only_its_owner_can_read_the_folder() {
    use std::os::unix::fs::PermissionsExt;
    let parent = TempDir::new().unwrap();
    let folder = parent.path().join("job");
    let batch = first_round(&folder).1;
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&folder), 0o700);
    for path in [folder.join("state.json"), folder.join("results.jsonl"), batch.path] {
        assert_eq!(mode(&path), 0o600, "{path:?}");
    }
}

#[test]
fn errors_that_may_pass_are_asked_again_with_no_wait_on_the_real_clock() {
    let (folder, api) = (TempDir::new().unwrap(), Api::openai("m"));
    let batches = Extractor::<Said>::new().job().in_batches(folder.path());
    let busy =
        json!({"status_code": 429, "body": {"error": {"details": [{"retryDelay": "100s"}]}}});
    for response in [busy, json!("unreadable")] {
        let batch = batches.take_round(&api, || tasks(1), drop).unwrap().open.remove(0);
        let line: Value = fs::read_to_string(&batch.path).unwrap().parse().unwrap();
        let result = json!({"custom_id": line["custom_id"], "response": response});
        batches.give_results(&batch.name, result.to_string().as_bytes()).unwrap();
    }
    let batch = batches.take_round(&api, || tasks(1), drop).unwrap().open.remove(0);
    batches.give_results(&batch.name, results(&batch, |_| said(0))[0].as_bytes()).unwrap();
    let mut attempts = 0;
    batches
        .take_round(&api, || tasks(1), |one| attempts = one.result.unwrap().attempts.len())
        .unwrap();
    assert_eq!(attempts, 3);
}

#[test]
fn the_wrong_file_changes_nothing() {
    let (folder, other) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let (batches, batch) = first_round(folder.path());
    let anothers = results(&first_round(other.path()).1, |_| said(1)).join("\n");
    for wrong in [anothers, fs::read_to_string(&batch.path).unwrap(), "<html>".to_owned()] {
        assert!(batches.give_results(&batch.name, wrong.as_bytes()).is_err(), "{wrong}");
    }
    assert!(batches.give_results(&batch.name, &b""[..]).is_err());
    assert!(matches!(batches.give_results("nameless", &b""[..]), Err(JobError::Setup(_))));
    batches.assign(&batch.name, Some("batch_7")).unwrap();
    let again = first_round(folder.path()).1;
    assert_eq!((again.name, again.id.as_deref()), (batch.name, Some("batch_7")));
}

#[test]
fn all_pieces_go_in_one_round() {
    let folder = TempDir::new().unwrap();
    let batches = Extractor::<Vec<u32>>::new().piece_size(30).job().in_batches(folder.path());
    let rows = [7001, 7002, 7003];
    let source = rows.map(|row| format!("This row holds {row}.\n\n")).concat();
    let tasks = || [Task::new("List the rows.").with_source(&source)];
    let api = Api::compatible("http://127.0.0.1:1/v1", "m");
    let batch = batches.take_round(&api, tasks, drop).unwrap().open.remove(0);
    let row_in =
        |line: &str| *rows.iter().rfind(|row| line.contains(&format!("holds {row}"))).unwrap();
    let lines = results(&batch, |line| format!("[{}]", row_in(line)));
    batches.give_results(&batch.name, lines.join("\n").as_bytes()).unwrap();
    let mut value = Vec::new();
    batches.take_round(&api, tasks, |one| value = one.result.unwrap().value).unwrap();
    assert_eq!((batch.requests, value), (3, rows.to_vec()));
}

#[test]
fn a_turn_goes_to_the_api_that_takes_tools_and_is_read_as_it_was_asked() {
    let folder = TempDir::new().unwrap();
    let batches = tools().extractor().job().in_batches(folder.path());
    let batch = batches.take_round(&Api::openai("m"), || ["Help."], drop).unwrap().open.remove(0);
    let line: Value = fs::read_to_string(&batch.path).unwrap().parse().unwrap();
    assert_eq!(line["url"], "/v1/responses");
    let call = json!({"type": "function_call", "call_id": "c1", "name": "get_order", "arguments": "{\"id\": 7}"});
    let body = json!({"object": "response", "status": "completed", "output": [call]});
    let result =
        json!({"custom_id": line["custom_id"], "response": {"status_code": 200, "body": body}});
    batches.give_results(&batch.name, result.to_string().as_bytes()).unwrap();

    let (changed, mut calls) = (Api::openai("m").chat_api(), Vec::new());
    let take = |one: Finished<Turn<_>, _>| calls = one.result.unwrap().value.calls;
    let usage = batches.take_round(&changed, || ["Help."], take).unwrap().tally.usage;
    assert_eq!(calls[0].value, get(7));
    assert!(usage.estimated && usage.input_tokens > 0 && usage.output_tokens > 0);
}

#[test]
fn a_second_process_is_refused_and_results_that_were_never_committed_do_not_count() {
    let folder = TempDir::new().unwrap();
    let (batches, batch) = first_round(folder.path());
    batches.give_results(&batch.name, results(&batch, |_| said(1)).join("\n").as_bytes()).unwrap();
    let path = folder.path().join("results.jsonl");
    let twice = fs::read(&path).unwrap();
    fs::File::options()
        .append(true)
        .open(path)
        .unwrap()
        .write_all(&twice[..twice.len() - 9])
        .unwrap();

    let meanwhile = |_| assert!(matches!(batches.assign("any", None), Err(JobError::InUse(_))));
    let tally = batches.take_round(&Api::openai("m"), || tasks(3), meanwhile).unwrap().tally;
    assert_eq!((tally.finished, tally.cost.amount()), (3, 3.0));
}

#[test]
fn a_folder_of_version_1_opens_and_a_later_or_damaged_one_is_refused() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/batches-v1");
    let open = |change: fn(String) -> String| {
        let folder = TempDir::new().unwrap();
        for name in ["state.json", "results.jsonl"] {
            let text = fs::read_to_string(fixture.join(name)).unwrap();
            fs::write(folder.path().join(name), change(text)).unwrap();
        }
        extractor().job().in_batches(folder.path()).take_round(&Api::openai("m"), || tasks(3), drop)
    };
    let standing = open(|text| text).unwrap();
    let ids: Vec<_> = standing.open.iter().map(|batch| batch.id.as_deref()).collect();
    assert_eq!(ids, [None, None, None, None, None, Some("batch_7")]);
    assert_eq!((standing.rounds, standing.tally.cost.amount()), (2, 1.0));

    let later = open(|text| text.replace("\"version\": 1", "\"version\": 2")).unwrap_err();
    assert!(format!("{later:?}").contains("version 2"), "{later:?}");
    assert!(matches!(open(|text| text.replace("\"key\"", "\"yek\"")), Err(JobError::Log(_))));
}
