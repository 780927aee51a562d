//! Valid JSON that is no answer. `tests/cases` has the kinds, and these show what becomes of them.

mod calls;
mod unions;

use crate::support::assert_issues;
use llm_json_core::doubt::Reason;
use llm_json_core::model::{Finish, ModelError};
use llm_json_core::read::{Code, Decoder, Mode};
use llm_json_core::run::ErrorKind;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{ExtractError, Extraction, Extractor, LlmOutput, Reply, Schema, Status, Task};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Shop {
    name: String,
    town: Option<String>,
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Birds {
    birds: Vec<String>,
}

const LETTER: &str = "Read: Alder & Co, of Ely, saw a tit, a jay and a wren.";

/// Runs a model that gives `replies`, all of which must be asked for.
#[track_caller]
fn run<T: LlmOutput>(
    task: impl Into<Task>,
    replies: &[&str],
) -> Result<Extraction<T>, ExtractError<ModelError>> {
    let extractor = Extractor::<T>::new().max_retries(replies.len() - 1);
    let model = ScriptedModel::new(replies.iter().copied());
    let result = extractor.run(task.into(), |request| model.reply(request));
    model.assert_calls(replies.len());
    result
}

fn doubted<T>(done: &Extraction<T>) -> Vec<&str> {
    done.doubts().iter().map(|doubt| doubt.path()).collect()
}

fn is_queried<T>(done: &Extraction<T>) -> bool {
    done.doubts().iter().any(|doubt| doubt.reasons().contains(&Reason::Queried))
}

#[test]
fn a_suspect_is_one_query_at_its_own_path() {
    assert_issues::<Shop>(
        r#"{"name": "N/A", "town": "null"}"#,
        &[("name", Code::Query), ("town", Code::Query)],
    );
    assert_issues::<Vec<Shop>>(
        r#"[{"name": "Alder"}, {"name": "<name>"}]"#,
        &[("[1].name", Code::Query)],
    );
    assert_issues::<Shop>(r#"{"name": "Alder', 'town': 'Ely"}"#, &[("name", Code::Query)]);
    assert_issues::<Birds>(r#"{"birds": ["tit", "..."]}"#, &[("birds[1]", Code::Query)]);
    assert_issues::<Birds>(
        r#"{"birds": ["tit"], "truncated": true}"#,
        &[("truncated", Code::Query)],
    );
}

#[test]
fn a_value_that_is_hidden_or_said_to_stand_elsewhere_is_queried() {
    let shop = |name: &str| json!({ "name": name }).to_string();
    let stand_ins = "[REDACTED]|[redacted]|Name redacted|XXX|xx/xx/xxxx|[XXXX]|████|same as above|\
        See above.|(as above)|Ditto|同上|Cannot be determined|Could not be identified.";
    for name in stand_ins.split('|') {
        assert_issues::<Shop>(&shop(name), &[("name", Code::Query)]);
    }
    for name in "XX|XXL|Exxon|XXX Ales|Redacted Records|Same Day Ltd|As Above So Below".split('|') {
        assert_eq!(Shop::from_reply(shop(name)).unwrap().value.name, name);
    }

    let answer = json!({"properties": {"final_answer": {"type": "string"}}, "required": ["final_answer"], "type": "object"});
    let decoder = Decoder::from_schema(Schema::from_json_schema(&answer).unwrap());
    assert!(decoder.decode(r#"{"final_answer": "Cannot be determined"}"#).is_ok());

    let hidden = shop("[REDACTED]");
    assert!(is_queried(&run::<Shop>(LETTER, &[&hidden, &hidden]).unwrap()));
    let task = Task::new("Name the shop.").with_source("Sold by [REDACTED], of Ely.");
    assert!(run::<Shop>(task, &[&hidden]).unwrap().doubts().is_empty());
}

#[test]
fn a_filler_that_is_confirmed_for_a_required_field_is_absent() {
    let first = r#"{"name": "N/A", "town": "Ely"}"#;
    for then in [first, r#"{"name": "unbekannt"}"#, r#"{"name": null}"#, r#"{"name": "Acme"}"#] {
        let error = run::<Shop>(LETTER, &[first, then]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Absent, "{then}");
        assert_eq!(error.absence().unwrap().paths(), ["name"]);
        assert_eq!(error.absence().unwrap().rest()["town"], "Ely");
    }
    let done = run::<Shop>(LETTER, &[first, r#"{"name": "Alder & Co"}"#]).unwrap();
    assert_eq!((&*done.value.name, doubted(&done)), ("Alder & Co", vec![]));
}

#[test]
fn for_an_optional_field_the_retry_offers_null() {
    let first = r#"{"name": "Alder & Co", "town": "not stated"}"#;
    let model = ScriptedModel::new([first, r#"{"town": null}"#]);
    let done = Extractor::<Shop>::new().run(LETTER, |request| model.reply(request)).unwrap();
    model.assert_prompt_contains(2, "null if the task gives none");
    assert_eq!((done.value.town.as_deref(), doubted(&done)), (None, vec![]));

    for again in [first, r#"{"town": "not stated"}"#] {
        let done = run::<Shop>(LETTER, &[first, again]).unwrap();
        assert_eq!(
            (done.value.town.as_deref(), doubted(&done)),
            (Some("not stated"), vec!["town"])
        );
    }
    assert!(run::<Shop>(LETTER, &[first, r#"{"town": "Wells"}"#]).is_err());
}

#[test]
fn a_suspect_that_a_retry_brings_in_is_queried_too() {
    let replies = [r#"{"name": ["a", "b"]}"#, r#"{"name": "Alder & Co<|im_end|>"}"#];
    assert!(run::<Shop>(LETTER, &replies).is_err());
}

#[test]
fn what_the_task_has_is_not_suspect() {
    let sourced = Task::new("Read it.").with_source("Band: Unknown. Town: N/A");
    let done = run::<Shop>(sourced, &[r#"{"name": "Unknown", "town": "N/A"}"#]).unwrap();
    assert_eq!((done.status, doubted(&done)), (Status::Clean, vec![]));

    let template = r#"{"name": "Alder & Co", "town": "<town>"}"#;
    assert!(run::<Shop>(format!("{LETTER} Answer as {template}"), &[template]).is_err());
}

#[test]
fn a_list_of_one_word_for_none_may_become_empty() {
    let done =
        run::<Birds>("Read: no luck.", &[r#"{"birds": ["None"]}"#, r#"{"birds": []}"#]).unwrap();
    assert_eq!((done.value.birds.len(), doubted(&done)), (0, vec![]));
}

#[test]
fn a_retry_that_only_deletes_an_elision_never_passes_clean() {
    let short = r#"{"birds": ["tit", "jay"]}"#;
    let whole = r#"{"birds": ["tit", "jay", "wren"]}"#;
    for first in [
        r#"{"birds": ["tit", "jay", "..."]}"#,
        r#"{"birds": ["tit", "jay", "and 1 more"]}"#,
        r#"{"birds": ["tit", "jay"], "truncated": true}"#,
        "{\"birds\": [\"tit\", \"jay\"]}\n... and 1 more",
    ] {
        assert!(
            run::<Birds>(LETTER, &[first, short]).ok().is_none_or(|done| is_queried(&done)),
            "{first}"
        );
        assert!(is_queried(&run::<Birds>(LETTER, &[first, first]).unwrap()), "{first}");
        let done = run::<Birds>(LETTER, &[first, whole]).unwrap();
        assert_eq!((done.value.birds.len(), is_queried(&done)), (3, false), "{first}");
    }
}

#[test]
fn a_retry_that_only_drops_its_warning_never_passes_clean() {
    let bare = r#"{"name": "Acme", "town": "Wells"}"#;
    for first in [
        r#"{"name": "Acme", "town": "Wells", "error": "no letter was sent"}"#.to_owned(),
        format!("I cannot open the letter. For example:\n{bare}"),
        format!("{bare}\nWait, that is wrong."),
    ] {
        assert!(is_queried(&run::<Shop>(LETTER, &[&first, bare]).unwrap()), "{first}");
    }
    let refusal = format!("I cannot open the letter. For example:\n{bare}");
    assert_eq!(run::<Shop>(LETTER, &[&refusal, "null"]).unwrap_err().kind(), ErrorKind::Absent);
    let sourced = Task::new("Read it.").with_source(LETTER);
    assert!(run::<Shop>(sourced, &[&refusal, bare]).is_err());
}

#[test]
fn a_loop_may_be_mended_by_leaving_its_repeats_out() {
    let looping =
        json!({"birds": Vec::from_iter(["tit"].into_iter().chain(["jay"; 30]))}).to_string();
    let done = run::<Birds>(LETTER, &[&looping, r#"{"birds": ["tit", "jay"]}"#]).unwrap();
    assert_eq!(done.value.birds, ["tit", "jay"]);
    assert!(is_queried(&run::<Birds>(LETTER, &[&looping, &looping]).unwrap()));
}

#[test]
fn a_filler_in_a_cut_off_list_does_not_cost_the_items_so_far() {
    let start =
        r#"[{"name": "Alder", "town": "n/a"}, {"name": "Birch"}, {"name": "Cedar"}, {"name": "Da"#;
    let model = ScriptedModel::new([
        Reply::new(start).with_finish(Finish::Length),
        Reply::new(r#"[{"name": "Birch"}, {"name": "Cedar"}, {"name": "Damson"}]"#),
        Reply::new(r#"{"town": null}"#),
    ]);
    let done =
        Extractor::<Vec<Shop>>::new().run("List them.", |request| model.reply(request)).unwrap();
    assert_eq!((done.value.len(), &done.value[0].town), (4, &None));
}

#[test]
fn a_cut_off_does_not_erase_a_warning() {
    let warning = "I could not open the file, so here is sample data:\n";
    let (start, rest) = (r#"["Ann", "Bob", "Cy","#, r#"["Bob", "Cy", "Dee"]"#);
    let is_clean = |first: &str, second: &str, then: &str| {
        let model = ScriptedModel::new([
            Reply::new(format!("{first}{start}")).with_finish(Finish::Length),
            Reply::new(format!("{second}{then}")),
        ]);
        let extractor = Extractor::<Vec<String>>::new().max_retries(1);
        let result = extractor.run("List them.", |request| model.reply(request));
        result.is_ok_and(|done| done.doubts().is_empty())
    };
    assert!(is_clean("Here they are:\n", "", rest));
    assert!(!is_clean(warning, "", rest));
    assert!(!is_clean("", warning, rest));
    assert!(!is_clean(warning, "", r#"["Ann", "Bob", "Cy", "Dee"]"#));
}

#[test]
fn a_fault_does_not_hide_a_warning() {
    assert_issues::<Shop>(
        "Here is some sample data:\n{\"town\": \"Ely\"}",
        &[("name", Code::MissingKey), ("", Code::Query)],
    );
}

#[test]
fn an_examples_answer_is_queried_as_the_answer_to_another_task() {
    let example = Shop { name: "Birch Ltd".to_owned(), town: Some("Wells".to_owned()) };
    let copy = serde_json::to_string(&example).unwrap();
    let extractor = Extractor::<Shop>::new().example("Read: Birch Ltd is in Wells.", &example);
    let calls = |task: &str| {
        extractor.run(task, |_| copy.as_str()).map(|done| (done.attempts.len(), is_queried(&done)))
    };
    assert_eq!(calls(LETTER).unwrap(), (2, true));
    assert_eq!(calls("Read: In Wells stands Birch Ltd.").unwrap(), (1, false));

    let mood = Extractor::<String>::new().example("I love it.", &"positive".to_owned());
    assert_eq!(mood.run("Superb!", |_| r#""positive""#).unwrap().status, Status::Clean);
}

#[test]
fn an_example_may_have_a_filler() {
    let extractor = Extractor::<Shop>::new()
        .example("Read: hello.", &Shop { name: "N/A".to_owned(), town: None });
    assert!(extractor.run(LETTER, |_| r#"{"name": "Alder & Co"}"#).is_ok());
}

#[test]
fn strict_mode_has_no_suspects_and_salvage_changes_none() {
    let reply = r#"{"birds": ["tit", "... and 40 more"]}"#;
    assert_eq!(Birds::decoder().mode(Mode::Strict).decode(reply).unwrap().value.birds.len(), 2);
    assert!(Birds::decoder().mode(Mode::Salvage).decode(reply).is_err());
}

#[test]
fn a_filler_in_a_piece_is_asked_about_once() {
    let task = Task::new("List them.")
        .with_source("Alder sells the best oak.\n\nBirch sells the best ash.\n");
    let replies = [r#"[{"name": "Alder", "town": "n/a"}]"#, r#"[{"name": "Birch"}]"#];
    let extractor = Extractor::<Vec<Shop>>::new().piece_size(30);
    let done = extractor.run(task, |request| replies[request.piece().unwrap()]).unwrap();
    assert_eq!((done.value.len(), done.attempts.len(), is_queried(&done)), (2, 3, true));
}
