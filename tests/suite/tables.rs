//! Lists that are asked for as tables, and models that write them badly.

mod asking;
mod property;

use crate::support::{issues, schema};
use llm_json_core::doubt::Reason;
use llm_json_core::model::Finish;
use llm_json_core::read::{Code, Decoder, Mode, RepairKind};
use llm_json_core::streaming::{Event, Partial};
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extraction, Extractor, LlmOutput, Reply, Request, Status, Task};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
#[llm(partial)]
struct Person {
    #[serde(alias = "who")]
    name: String,
    /// In years.
    #[llm(max = 150)]
    age: u8,
    city: Option<String>,
}

fn person(name: &str, age: u8, city: &str) -> Person {
    let city = (!city.is_empty()).then(|| city.to_owned());
    Person { name: name.to_owned(), age, city }
}

fn ann_and_bo() -> Vec<Person> {
    vec![person("Ann", 41, "Oslo"), person("Bo", 52, "")]
}

const GOOD: &str = r#"[["name","age","city"],["Ann",41,"Oslo"],["Bo",52,null]]"#;
const TASK: &str = "Ann, 41, lives in Oslo. Bo is 52.";

fn people() -> Extractor<Vec<Person>> {
    Extractor::new().tables(true)
}

fn decoder<T>(extractor: &Extractor<T>) -> Decoder<Value> {
    Decoder::from_schema(extractor.schema().clone())
}

#[track_caller]
fn run<T: LlmOutput>(
    extractor: Extractor<T>,
    task: impl Into<Task>,
    replies: &[&str],
) -> Extraction<T> {
    let model = ScriptedModel::new(replies.iter().copied());
    let done = extractor.run(task.into(), |request| model.reply(request));
    let done = done.unwrap_or_else(|error| panic!("{replies:?}: {error}"));
    model.assert_calls(replies.len());
    done
}

fn doubts<T>(done: &Extraction<T>) -> Vec<(&str, &[Reason])> {
    done.doubts().iter().map(|doubt| (doubt.path(), doubt.reasons())).collect()
}

#[test]
fn a_table_is_no_repair_and_is_read_only_where_it_was_asked_for() {
    let done = run(people().mode(Mode::Strict), TASK, &[GOOD]);
    assert_eq!((done.value, done.status), (ann_and_bo(), Status::Clean));
    for empty in ["[]", r#"[["name","age","city"]]"#] {
        assert_eq!(run(people(), TASK, &[empty]).value, []);
    }
    assert!(Vec::<Person>::from_reply(GOOD).is_err());
    assert!(decoder(&people().tables(false)).decode(GOOD).is_err());
}

#[test]
fn cells_are_read_by_the_header_that_the_model_wrote() {
    for reply in [
        r#"[["city","age","name"],["Oslo",41,"Ann"],[null,52,"Bo"]]"#,
        r#"[["Name","AGE","City"],["Ann","41","Oslo"],["Bo",52,null]]"#,
        r#"[["who","age","city"],["Ann",41,"Oslo"],["Bo",52,null]]"#,
        r#"[["name","age","city","age"],["Ann",41,"Oslo",41],["Bo",52,null,52]]"#,
        r#"[["n","name","age","city"],[1,"Ann",41,"Oslo"],[2,"Bo",52,null]]"#,
        r#"[{"name":"Ann","age":41,"city":"Oslo"},{"name":"Bo","age":52}]"#,
        r#"[["name","age"],{"name":"Ann","age":41,"city":"Oslo"},["Bo",52]]"#,
        r#"{"items": [["name","age","city"],["Ann",41,"Oslo"],["Bo",52,null]]}"#,
        "Sure:\n```json\n[['name','age','city'],\n['Ann',41,'Oslo'],\n['Bo',52,None],]\n```",
    ] {
        assert_eq!(run(people(), TASK, &[reply]).value, ann_and_bo(), "{reply}");
    }
    let dropped = decoder(&people()).decode(r#"[["n","name","age"],[1,"Ann",41]]"#).unwrap();
    let repair = &dropped.repairs[0];
    assert_eq!((repair.kind(), repair.span()), (RepairKind::UnknownKey, 21..22));
}

#[test]
fn what_has_no_one_reading_is_a_fault_at_its_item() {
    use Code::*;
    let cases: &[(&str, &[(&str, Code)])] = &[
        (r#"[["name","age","city"],["Ann",41,"Oslo"],["Bo",52]]"#, &[("[1]", WrongType)]),
        (r#"[["name","age"],["Ann",1,200],["Bo",52]]"#, &[("[0]", WrongType)]),
        (r#"[["name","age"],[],["Bo"]]"#, &[("[0]", WrongType), ("[1]", WrongType)]),
        (r#"[["name","age","city"],["Ann",41,"Oslo"],["Bo",52"#, &[("[1]", WrongType)]),
        (r#""[[\"name\",\"age\",\"city\"],[\"Bo\",52]]""#, &[("[0]", WrongType)]),
        (r#"[["Ann",41,"Oslo"],["Bo",52,null]]"#, &[("[0]", WrongType), ("[1]", WrongType)]),
        (r#"[["Ann","41","city"]]"#, &[("[0]", WrongType)]),
        (r#"[["name","city"],["Ann","Oslo"]]"#, &[("[0].age", MissingKey)]),
        (r#"[["name","age","age"],["Ann",41,14]]"#, &[("[0].age", DuplicateKey)]),
        (r#"[["name","age","town"],["Ann",41,"Oslo"]]"#, &[("[0].town", Query)]),
        (r#"[["name","age"],["Ann",41],["Bo",152]]"#, &[("[1].age", OutOfRange)]),
        (r#"[["name","age","city"],["Ann",41,etc]]"#, &[("[0]", Malformed)]),
    ];
    for (text, expected) in cases {
        let reply = Reply::new(*text).with_finish(Finish::Stop);
        let rejection = decoder(&people()).decode(&reply).expect_err(text);
        assert_eq!(issues(&rejection), *expected, "{text}: {rejection}");
    }
}

#[test]
fn no_row_outside_the_table_is_passed_over() {
    let start = r#"[["name","age"],["Ann",41]]"#;
    for rest in [
        r#",["Bo",52]]"#,
        "\n[\"Bo\",52]",
        "\n[[\"Bo\",52]]",
        "\nAnd:\n[[\"name\",\"age\"],[\"Bo\",52]]",
        "\nOr:\n{\"people\": [[\"name\",\"age\"],[\"Bo\",520]]}",
    ] {
        assert!(decoder(&people()).decode(format!("{start}{rest}")).is_err(), "{rest}");
    }
}

#[test]
fn a_second_header_is_never_an_item_in_silence() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Route {
        from: String,
        to: String,
    }
    let reply = r#"[["from","to"],["Oslo","Bern"],["To","From"],["Rome","Riga"]]"#;
    let done = run(Extractor::<Vec<Route>>::new().tables(true), "Routes?", &[reply, reply]);
    assert_eq!(doubts(&done)[0], ("[1]", &[Reason::Queried][..]));
    assert_eq!((&*done.value[0].from, &*done.value[0].to), ("Oslo", "Bern"));
}

#[test]
fn a_line_of_dashes_under_the_header_is_queried() {
    #[derive(Deserialize, LlmOutput)]
    struct Mark {
        name: String,
        grade: String,
    }
    let marks = || Extractor::<Vec<Mark>>::new().tables(true);
    for dashes in ["---", ":--", ":-:", " -----: "] {
        let reply = json!([["name", "grade"], [dashes, dashes], ["Ann", "A"]]).to_string();
        let done = run(marks(), "Ann has an A.", &[&reply, &reply]);
        assert_eq!(doubts(&done)[0], ("[0]", &[Reason::Queried][..]), "{dashes}");
    }
    let done = run(marks(), "Ann: ---", &[r#"[["name","grade"],["Ann","---"]]"#]);
    assert_eq!((&*done.value[0].name, &*done.value[0].grade), ("Ann", "---"));
}

#[test]
fn a_null_cell_is_an_absent_field_unless_another_cell_has_it() {
    let row = json!({"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}});
    let list = Extractor::from_schema(schema(&json!({"type": "array", "items": row}))).tables(true);
    let read = decoder(&list).mode(Mode::Strict).decode(r#"[["a","b"],[1,null]]"#).unwrap();
    assert_eq!(read.value, json!([{"a": 1}]));
    assert!(decoder(&list).decode(r#"[["b","b"],[null,2]]"#).is_err());
    let long = json!([["a", "x".repeat(200)], [1, null]]);
    assert!(decoder(&list).decode(long.to_string()).is_err());
}

#[test]
fn a_list_of_lists_is_never_taken_for_a_table_nor_a_table_for_one() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    struct Sheet {
        grid: Vec<Vec<String>>,
        teams: Vec<Vec<Person>>,
    }
    let reply = format!(r#"{{"grid": [["name","age"],["Ann","41"]], "teams": [{GOOD}, []]}}"#);
    let sheet = run(Extractor::<Sheet>::new().tables(true), TASK, &[&reply]).value;
    assert_eq!((sheet.grid.len(), sheet.teams), (2, vec![ann_and_bo(), vec![]]));

    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[serde(untagged)]
    enum Either {
        Grid(Vec<Vec<String>>),
        People(Vec<Person>),
    }
    let either = Extractor::<Either>::new().tables(true);
    assert_eq!(either.schema().text(Default::default()), Either::schema_text());
}

#[test]
fn a_retry_mends_a_cell_or_a_row_and_keeps_the_rest() {
    let bad_cell = GOOD.replace("52", "252");
    let done = run(people(), TASK, &[&bad_cell, r#"{"age": 52}"#]);
    assert_eq!((doubts(&done), &done.value), (vec![], &ann_and_bo()));

    let short_row = GOOD.replace(",null", "");
    let part = r#"{"part_1": {"name": "Bo", "age": 52, "city": null}}"#;
    for (extractor, retry) in [(people().targeted_retries(true), part), (people(), GOOD)] {
        let done = run(extractor, TASK, &[&short_row, retry]);
        assert_eq!((doubts(&done), &done.value), (vec![], &ann_and_bo()));
    }
    let lost = r#"[["name","age","city"],["Bo",52,null]]"#;
    assert_eq!(run(people(), TASK, &[&short_row, lost, GOOD]).value, ann_and_bo());
}

#[test]
fn a_missing_header_is_asked_for_and_may_not_cost_a_row() {
    let headless = r#"[["Ann",41,"Oslo"],["Bo",52,null]]"#;
    let done = run(people(), TASK, &[headless, GOOD]);
    assert_eq!((doubts(&done), &done.value), (vec![], &ann_and_bo()));
    assert!(done.attempts[1].prompt.contains(r#"the header row ["name","age","city"] first"#));

    let done = run(people(), TASK, &[headless, r#"[["name","age","city"],["Bo",52,null]]"#]);
    assert_eq!(doubts(&done), [("", &[Reason::Changed][..])]);
}

#[test]
fn salvage_drops_a_row_of_another_length() {
    let reply = r#"[["name","age","city"],["Cy",7],["Ann",41,"Oslo"],["Bo",52,null],["Di"#;
    let done = run(people().mode(Mode::Salvage), TASK, &[reply]);
    assert_eq!((done.value, done.status), (ann_and_bo(), Status::Salvaged));
}

const SOURCE: &str = "name,age,city\nAnn,41,Oslo\nBo,52,Bern\nCy,17,Riga\nDi,68,Rome\nEd,33,Graz\n";

/// A table of the people of [`SOURCE`] whose names pass `test`.
fn table_of(test: impl Fn(&str) -> bool) -> String {
    let mut rows = vec![json!(["city", "name", "age"])];
    for line in SOURCE.lines().skip(1).filter(|line| test(line)) {
        let cells: Vec<&str> = line.split(',').collect();
        rows.push(json!([cells[2], cells[0], cells[1].parse::<u8>().unwrap()]));
    }
    Value::from(rows).to_string()
}

fn names(people: &[Person]) -> String {
    people.iter().map(|person| &*person.name).collect()
}

#[test]
fn rows_that_are_left_out_are_asked_for_as_a_table_and_have_evidence() {
    let task = Task::new("List them.").with_source(SOURCE);
    let [most, rest] = [false, true].map(|is_cy| table_of(|line| line.starts_with("Cy") == is_cy));
    let done = run(people(), task, &[&most, &rest]);
    assert_eq!((doubts(&done), &*names(&done.value)), (vec![], "AnnBoCyDiEd"));
    assert!(done.attempts[1].prompt.contains(r#"[["name","age","city"],[<string>,"#));
    assert_eq!(&SOURCE[done.evidence("[2].city").unwrap().spans()[0].range.clone()], "Riga");
}

#[test]
fn pieces_are_tables_too() {
    let model = |request: &Request| {
        assert!(request.prompt().contains(r#"[["name","age","city"],["#));
        table_of(|line| request.prompt().contains(line))
    };
    let done =
        people().piece_size(50).run(Task::new("List them.").with_source(SOURCE), model).unwrap();
    assert!(done.attempts.len() > 1);
    assert_eq!((doubts(&done), &*names(&done.value)), (vec![], "AnnBoCyDiEd"));
}

#[test]
fn opinions_and_probabilities_name_the_cell() {
    let other = r#"[["age","name","city"],[14,"Ann","Oslo"],[52,"Bo",null]]"#;
    let done = run(people().second_opinions(["b"]), TASK, &[GOOD, other]);
    assert_eq!(done.doubts().iter().map(|doubt| doubt.path()).collect::<Vec<_>>(), ["[0].age"]);

    let (before, after) = GOOD.split_once("52").unwrap();
    let model = |_: &_| Reply::new(GOOD).with_tokens([(before, 0.0), ("52", -2.0), (after, 0.0)]);
    let done = people().doubt_below(0.5).run(TASK, model).unwrap();
    assert_eq!(doubts(&done), [("[1].age", &[Reason::Improbable][..])]);
}

#[test]
fn a_stream_fills_in_partial_items_and_stops_at_a_bad_cell() {
    let model = ScriptedModel::new([&GOOD.replace("41", "241"), GOOD]);
    let mut partial = Vec::<PartialPerson>::new();
    let mut names = Vec::new();
    let watch = |event: Event, _: llm_json_core::streaming::Snapshot<'_>| {
        partial.apply(&event);
        names.extend(partial.last().and_then(|person| person.name.clone()));
    };
    let done = people().run_stream(TASK, |request| model.stream(request, 1), watch).unwrap();
    assert_eq!((doubts(&done), &done.value), (vec![], &ann_and_bo()));
    assert!(!done.attempts[0].reply.text.contains("Bo"));
    names.dedup();
    assert_eq!(names, ["A", "An", "Ann", "A", "An", "Ann", "B", "Bo"]);
    assert_eq!((partial.len(), partial[1].age), (2, Some(52)));
}

#[test]
fn a_turns_answer_may_be_a_table() {
    let turns = crate::tools::tools().answering::<Vec<Person>>().tables(true);
    assert_eq!(turns.run(TASK, |_| GOOD).unwrap().value.answer, Some(ann_and_bo()));
}

#[test]
fn a_bracket_in_a_string_that_was_cut_off_does_not_close_its_item() {
    let rest = r#"[["age","name"],[52,"Bo"],[17,"Cy"],[68,"Di [Jr] Lee"]]"#;
    for start in [
        r#"[["age","name"],[41,"Ann"],[52,"Bo"],[17,"Cy"],[68,"Di [Jr]"#,
        r#"[{"age":41,"name":"Ann"},{"age":52,"name":"Bo"},{"age":17,"name":"Cy"},{"age":68,"name":"Di [Jr]"#,
    ] {
        let model =
            ScriptedModel::new([Reply::new(start).with_finish(Finish::Length), rest.into()]);
        let done = people().run(TASK, |request| model.reply(request)).unwrap();
        assert_eq!((doubts(&done), &*names(&done.value)), (vec![], "AnnBoCyDi [Jr] Lee"));
    }
}

#[test]
fn no_cell_is_moved_or_lost_in_silence() {
    #[derive(Debug, serde::Deserialize, llm_json_core::LlmOutput)]
    struct Guest {
        name: String,
        city: String,
    }
    let run = |replies: [&str; 2]| {
        let extractor = llm_json_core::Extractor::<Vec<Guest>>::new().tables(true);
        extractor.run("Ann is from Paris.", |request| replies[request.attempt() - 1]).unwrap()
    };
    let right = r#"[["name","city"],["Ann","Paris"]]"#;
    for shifted in [r#"[["name","city"],[,"Paris","x"]]"#, r#"[["name","city"],["Ann",,"x"]]"#] {
        let done = run([shifted, right]);
        assert_eq!((&*done.value[0].name, &*done.value[0].city), ("Ann", "Paris"));
    }
    let done = run([r#"[["name","city"],["Ann","Paris","Bo","Rome"]]"#, right]);
    assert_eq!(done.doubts().len(), 1);
}

#[test]
fn a_row_that_copies_the_format_is_queried_beside_real_rows() {
    let people = Extractor::<Vec<Person>>::new().tables(true);
    let table = |row: &str| format!(r#"[["name","age","city"],{row}["Ann",41,"Rome"]]"#);
    let objects = r#"[{"name":"Ann","age":41},{"name":"string","age":0,"city":"string"}]"#;
    for echo in [&table(r#"["string",0,"string"],"#), objects] {
        let error = people.clone().max_retries(0).run("List them.", |_| echo).unwrap_err();
        let issues = error.rejection().unwrap().issues();
        assert!(issues.iter().all(|issue| issue.code() == Code::Query), "{issues:?}");
    }
    for row in [r#"["string",0,"Rome"],"#, r#"["string",0,null],"#, r#"["int",0,"float"],"#] {
        assert_eq!(people.run("List them.", |_| table(row)).unwrap().status, Status::Clean);
    }
}
