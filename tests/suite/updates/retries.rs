//! A bad operation is asked for alone, and a retry neither invents nor loses a change in silence.

use super::*;
use llm_json_core::Issue;

#[test]
fn a_bad_operation_is_retried_alone() {
    let first = json!([
        remove("/pets/Rex"),
        add("/pets/-", pet("Tom", 4)),
        add("/pets/-", json!({"name": "Sid", "legs": "many"})),
        add("/pets/-", pet("Una", 2))
    ]);
    let whole = json!([first[0], first[1], add("/pets/-", pet("Sid", 8)), first[3]]);
    for second in [json!([whole[2]]), whole] {
        let done = update("Tom, Sid with 8 legs, Una.", &[first.clone(), second]).unwrap();
        assert_eq!(done.value.pets, [pet("Polly", 2), pet("Tom", 4), pet("Sid", 8), pet("Una", 2)]);
        assert_eq!((done.status, doubts(&done)), (Status::Retried, vec![]));
        let question = done.attempts[1].prompt.split("This was rejected:").nth(1).unwrap();
        assert!(question.contains("many") && !question.contains("Tom"), "{question}");
    }
}

#[test]
fn a_retry_does_not_invent() {
    let kind = |words, first: Value, second: Value| {
        update(words, &[json!([first]), json!([second])]).unwrap_err().kind()
    };
    assert_eq!(
        kind("Ann had a birthday.", replace("/age", ()), replace("/age", 30)),
        ErrorKind::Absent
    );
    assert_eq!(
        kind("Ann is 200.", replace("/age", 200), replace("/age", 150)),
        ErrorKind::Exhausted
    );
    let done = update("Ann is 42.", &[json!([replace("/age", ())]), json!([replace("/age", 42)])])
        .unwrap();
    assert_eq!((done.value.age, doubts(&done)), (42, vec![]));
    let done =
        update("Ann is older.", &[json!([replace("/years", ())]), json!([replace("/age", 50)])])
            .unwrap();
    assert_eq!(doubts(&done), ["age"]);
}

#[test]
fn what_a_retry_withdraws_overrules_or_adds_is_doubted() {
    let first = json!([replace("/city", "Rome"), replace("/age", ())]);
    let cases = [
        (json!([]), vec!["age"]),
        (json!([replace("/age", 41)]), vec!["age"]),
        (json!([replace("/age", 42), replace("/city", "Bonn")]), vec!["city"]),
        (json!(Profile { age: 42, ..ann() }), vec!["city"]),
        (json!([replace("/age", 42), remove("/tags/0")]), vec!["tags"]),
        (json!([replace("/age", 42), replace("/name", "Eve")]), vec!["name"]),
    ];
    for (second, expected) in cases {
        let done = update("Ann is 42, and in Rome.", &[first.clone(), second.clone()]).unwrap();
        assert_eq!(doubts(&done), expected, "{second}");
    }
    assert_eq!(doubts(&update("Go.", &[json!([remove("/tags/9")]), json!([])]).unwrap()), [""]);
    let broken = json!([replace("/city", "Rome"), replace("/age", 420)]);
    assert!(update("Ann is 42, and in Rome.", &[broken, json!([])]).is_err());
}

#[test]
fn a_cut_off_patch_is_not_applied_or_forgotten() {
    let cut = json!(
        r#"[{"op": "replace", "path": "/age", "value": 42}, {"op": "replace", "path": "/city", "value": "Ro"#
    );
    assert!(update("42, Rome.", std::slice::from_ref(&cut)).is_err());
    let done =
        update("42, Rome.", &[cut.clone(), json!([replace("/age", 42), replace("/city", "Rome")])])
            .unwrap();
    assert_eq!((done.changes().len(), doubts(&done)), (2, vec![]));
    assert_eq!(
        doubts(&update("42, Rome.", &[cut, json!([replace("/city", "Rome")])]).unwrap()),
        ["age"]
    );
}

#[test]
fn checks_run_on_the_result() {
    let extractor = Extractor::<Profile>::new()
        .check(|profile| (profile.tags.len() > 3).then(|| Issue::new("tags", "at most three")));
    let task = || Task::new("Pink in place of red.").with_current(&ann());
    let first = json!([add("/tags/-", "pink")]);
    assert!(run(&extractor, task(), std::slice::from_ref(&first)).is_err());
    assert!(run(&extractor, task(), &[first.clone(), json!([])]).is_err());
    let done =
        run(&extractor, task(), &[first, json!([add("/tags/-", "pink"), remove("/tags/0")])])
            .unwrap();
    assert_eq!(done.value.tags, ["green", "blue", "pink"]);
}

#[test]
fn a_stored_value_that_breaks_a_rule_is_mended_only_from_the_task() {
    let stored = Profile { age: 200, ..ann() };
    let of = |words: &str, replies: &[Value]| {
        run(&Extractor::<Profile>::new(), Task::new(words).with_current(&stored), replies)
    };
    let (city, age) = (json!([replace("/city", "Rome")]), json!([replace("/age", 42)]));
    assert_eq!(of("Ann is 42.", std::slice::from_ref(&age)).unwrap().value.age, 42);
    assert_eq!(
        of("In Rome.", std::slice::from_ref(&city)).unwrap_err().kind(),
        ErrorKind::Exhausted
    );
    assert!(of("In Rome.", &[city.clone(), age.clone()]).is_err());
    assert_eq!(of("42, in Rome.", &[city, age]).unwrap().changes().len(), 2);

    let task = Task::new("Ann is 41.").with_current(&None::<Profile>);
    assert_eq!(
        run(&Extractor::<Profile>::new(), task, &[json!([add("", ann())])]).unwrap().value,
        ann()
    );
}

#[test]
fn the_next_model_starts_afresh() {
    let extractor =
        Extractor::<Profile>::new().model("small").max_retries(0).escalate_to("large", 1);
    let replies = [json!([add("/tags/-", "x"), remove("/nothing")]), json!([replace("/age", 42)])];
    let done = run(&extractor, Task::new("42.").with_current(&ann()), &replies).unwrap();
    assert_eq!(changes(&done), ["age: changed from 41 to 42"]);
}
