//! Rows of the source that a list leaves out, and items that mix two rows.

mod layouts;

use layouts::{LAYOUTS, Part, parts};
use llm_json_core::doubt::Reason;
use llm_json_core::model::Finish;
use llm_json_core::read::Code;
use llm_json_core::run::ErrorKind;
use llm_json_core::source::Source;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extraction, Extractor, Issue, LlmOutput, Reply, Request, Task};
use serde::Deserialize;
use serde_json::{Value, json};

const TABLE: &str =
    "name,metal,qty\nbolt,zinc,15\nnut,brass,27\npin,steel,31\nclip,tin,48\nTotal,,121\n";

#[derive(Clone, Debug, PartialEq, Deserialize, LlmOutput)]
struct Row {
    name: String,
    #[llm(max = 100)]
    qty: u32,
}

fn rows(names: &str) -> String {
    let all = [("bolt", 15), ("nut", 27), ("pin", 31), ("clip", 48), ("rivet", 99)];
    let row = |name| json!({"name": name, "qty": all.iter().find(|row| row.0 == name).unwrap().1});
    Value::from_iter(names.split_whitespace().map(row)).to_string()
}

fn names(rows: &[Row]) -> String {
    rows.iter().map(|row| &*row.name).collect::<Vec<_>>().join(" ")
}

fn task(source: &str) -> Task {
    Task::new("List the parts.").with_source(source)
}

fn run<T: LlmOutput>(extractor: Extractor<T>, source: &str, replies: &[&str]) -> Extraction<T> {
    let model = ScriptedModel::new(replies.iter().copied());
    let done = extractor.run(task(source), |request| model.reply(request));
    let done = done.unwrap_or_else(|error| panic!("{error}"));
    model.assert_calls(replies.len());
    done
}

fn doubts<T>(done: &Extraction<T>) -> Vec<(&str, &[Reason])> {
    done.doubts().iter().map(|doubt| (doubt.path(), doubt.reasons())).collect()
}

/// Gives the parts that the prompt names.
fn faithful(all: &[Part], request: &Request) -> String {
    json!(all.iter().filter(|part| request.prompt().contains(&part.name)).collect::<Vec<_>>())
        .to_string()
}

#[test]
fn in_every_layout_a_complete_answer_passes_and_a_short_one_is_completed() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut failures = Vec::new();
    for layout in LAYOUTS {
        for count in [3, 8, 25] {
            let all = parts(count, &mut rng);
            let source = layout.write(&all);
            let middle = rng.usize(1..count - 1);
            let gaps = [0..0, 0..1, middle..middle + 1, count - 1..count, 1..count - 1, 2..count];
            for gap in gaps {
                let first = json!([&all[..gap.start], &all[gap.end..]].concat()).to_string();
                let model = |request: &Request| match request.attempt() {
                    1 => first.clone(),
                    _ => faithful(&all, request),
                };
                let done = Extractor::<Vec<Part>>::new().run(task(&source), model).unwrap();
                let calls = if gap.is_empty() { 1 } else { 2 };
                let retry = &done.attempts.last().unwrap().prompt;
                let shown = all.iter().filter(|part| retry.contains(&part.name)).count();
                let is_narrow = gap.is_empty() || shown == gap.len();
                if done.value != all
                    || done.attempts.len() != calls
                    || !is_narrow
                    || !done.doubts().is_empty()
                {
                    let (items, calls) = (done.value.len(), done.attempts.len());
                    let doubts = doubts(&done);
                    failures.push(format!(
                        "{} {gap:?}: {items} of {count}, {calls} calls, {shown} shown, {doubts:?}",
                        layout.name
                    ));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn in_every_layout_swapped_values_are_queried_and_then_doubted() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut failures = Vec::new();
    for layout in LAYOUTS.iter().cycle().take(4 * LAYOUTS.len()) {
        let all = parts(9, &mut rng);
        let mut swapped = all.clone();
        swapped[2].price = all[6].price;
        swapped[6].price = all[2].price;
        let (swapped, right) = (json!(swapped).to_string(), json!(all).to_string());
        let source = layout.write(&all);
        let run = |second: &str| {
            let model = |request: &Request| {
                if request.attempt() == 1 { &swapped } else { second }.to_owned()
            };
            Extractor::<Vec<Part>>::new().run(task(&source), model).unwrap()
        };
        let (stubborn, mended) = (run(&swapped), run(&right));
        let expected = ["[2].price", "[6].price"].map(|path| (path, &[Reason::MixedRows][..]));
        if doubts(&stubborn) != expected || mended.value != all || !mended.doubts().is_empty() {
            failures.push(format!(
                "{}: {:?} {:?}",
                layout.name,
                doubts(&stubborn),
                doubts(&mended)
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_long_table_is_completed_with_and_without_pieces() {
    let all = parts(1200, &mut fastrand::Rng::with_seed(3));
    let source = LAYOUTS[0].write(&all);
    let lazy = |request: &Request| match request.attempt() {
        1 => json!(all[..43]).to_string(),
        _ => faithful(&all, request),
    };
    let done = Extractor::<Vec<Part>>::new().run(task(&source), lazy).unwrap();
    assert!(done.value == all && done.doubts().is_empty(), "{:?}", doubts(&done));

    // Each piece leaves out its third row.
    let careless = |request: &Request| {
        let mut parts: Vec<Value> = serde_json::from_str(&faithful(&all, request)).unwrap();
        if request.piece().is_some() && parts.len() > 3 {
            parts.remove(2);
        }
        json!(parts).to_string()
    };
    let done = Extractor::<Vec<Part>>::new().piece_size(4000).run(task(&source), careless).unwrap();
    assert!(done.value == all && done.doubts().is_empty(), "{:?}", doubts(&done));
    let span = &done.evidence("[2].name").unwrap().spans()[0];
    assert_eq!(source[span.range.clone()], all[2].name);
}

#[test]
fn the_retry_shows_the_header_and_the_missing_rows_alone() {
    let done = run(Extractor::<Vec<Row>>::new(), TABLE, &[&rows("bolt pin"), &rows("clip nut")]);
    assert_eq!((names(&done.value), doubts(&done)), ("bolt nut pin clip".to_owned(), vec![]));
    let prompt = &done.attempts[1].prompt;
    assert!(prompt.contains("```\nname,metal,qty\nnut,brass,27\nclip,tin,48\n```"), "{prompt}");
    assert!(prompt.contains("List the parts.") && !prompt.contains("bolt"), "{prompt}");
}

#[test]
fn rows_that_the_model_declines_are_in_a_doubt_on_the_list() {
    for declined in ["[]", "null", &rows("bolt pin clip"), &rows("rivet"), &rows("pin")] {
        let done = run(Extractor::<Vec<Row>>::new(), TABLE, &[&rows("bolt pin clip"), declined]);
        assert_eq!(names(&done.value), "bolt pin clip", "{declined}");
        assert_eq!(doubts(&done), [("", &[Reason::RowsLeftOut][..])], "{declined}");
        let [span] = done.doubts()[0].spans() else { panic!("one row") };
        assert_eq!((&TABLE[span.range.clone()], span.line), ("nut,brass,27", 3));
    }
}

#[test]
fn with_no_retry_or_a_useless_one_the_first_answer_stands_with_its_doubt() {
    let first = rows("bolt pin clip");
    let unasked = run(Extractor::<Vec<Row>>::new().max_retries(0), TABLE, &[&first]);
    let useless = run(Extractor::<Vec<Row>>::new(), TABLE, &[&first, "Hm.", "Hm."]);
    for done in [unasked, useless] {
        assert_eq!(names(&done.value), "bolt pin clip");
        assert_eq!(doubts(&done), [("", &[Reason::RowsLeftOut][..])]);
    }
}

#[test]
fn a_whole_reply_a_cut_off_one_and_one_with_a_fault_all_complete_the_list() {
    let all = "bolt nut pin clip";
    let whole = run(Extractor::<Vec<Row>>::new(), TABLE, &[&rows("bolt pin"), &rows(all)]);
    let faulty = r#"[{"name": "nut", "qty": 270}, {"name": "clip", "qty": 48}]"#;
    let mended = run(Extractor::new(), TABLE, &[&rows("bolt pin"), faulty, r#"{"qty": 27}"#]);
    let first = r#"[{"name": "bolt", "qty": 150}, {"name": "pin", "qty": 31}]"#;
    let late = run(Extractor::new(), TABLE, &[first, r#"{"qty": 15}"#, &rows("nut clip")]);

    let cut = Reply::new(r#"[{"name": "nut", "qty": 27}, {"name": "clip", "qty": 4"#);
    let model = ScriptedModel::new([rows("bolt pin")])
        .then(cut.with_finish(Finish::Length))
        .then(rows("clip"));
    let cut_off = Extractor::new().run(task(TABLE), |request| model.reply(request)).unwrap();
    for done in [whole, mended, late, cut_off] {
        assert_eq!((names(&done.value), doubts(&done)), (all.to_owned(), vec![]));
    }
}

#[test]
fn a_list_can_be_marked_as_complete_or_as_a_selection() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct All {
        #[llm(complete)]
        rows: Option<Vec<Row>>,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Some {
        #[llm(complete = false)]
        rows: Vec<Row>,
    }
    let short = format!(r#"{{"rows": {}}}"#, rows("bolt pin clip"));
    let error = Extractor::<All>::new().run(task(TABLE), |_| &*short).unwrap_err();
    let issue = &error.attempts()[2].issues[0];
    assert_eq!(
        (error.kind(), issue.path(), issue.code()),
        (ErrorKind::Exhausted, "rows", Code::Incomplete)
    );
    let done = run(Extractor::<All>::new(), TABLE, &[&short, &rows("nut")]);
    assert_eq!(names(&done.value.rows.unwrap()), "bolt nut pin clip");
    let done = run(Extractor::<Some>::new(), TABLE, &[&short]);
    assert_eq!((done.value.rows.len(), doubts(&done)), (3, vec![]));

    let short = rows("bolt pin clip");
    assert!(Extractor::<Vec<Row>>::new().complete(true).run(task(TABLE), |_| &*short).is_err());
    assert!(
        run(Extractor::<Vec<Row>>::new().complete(false), TABLE, &[&short]).doubts().is_empty()
    );
    let error = Extractor::<Row>::new().complete(true).run(task(TABLE), |_| "").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Setup);

    let swapped = r#"[{"name": "bolt", "qty": 27}, {"name": "nut", "qty": 15}]"#;
    let done = run(Extractor::<Vec<Row>>::new().complete(false), TABLE, &[swapped, swapped]);
    assert_eq!(done.doubts().len(), 2);

    for (flag, code) in [(json!(true), Option::Some(Code::Incomplete)), (json!(false), None)] {
        let mut schema = serde_json::to_value(Vec::<Row>::schema().to_json_schema()).unwrap();
        schema["x-llm-complete"] = flag;
        let result = crate::support::decoder(schema).decode_with_sources(&*short, [TABLE]);
        assert_eq!(result.err().map(|rejection| rejection.issues()[0].code()), code);
    }
}

#[test]
fn an_empty_list_is_queried_beside_a_table_that_names_its_fields() {
    let all = rows("bolt nut pin clip");
    let markdown =
        "| Name | Qty |\n|---|---|\n| bolt | 15 |\n| nut | 27 |\n| pin | 31 |\n| clip | 48 |";
    let aligned = "Name   Qty\nbolt   15\nnut   27\npin   31\nclip   48\n";
    for source in [TABLE, markdown, aligned, &aligned.replace("Qty", "Qty\n")] {
        assert_eq!(run(Extractor::<Vec<Row>>::new(), source, &["[]", &all]).value.len(), 4);
        let done = run(Extractor::<Vec<Row>>::new(), source, &["[]", "[]"]);
        assert_eq!(done.doubts()[0].spans().len(), 4);
    }
    for source in
        ["bank,days\nBarings,60\n", "name,qty\n", "Give a name, and a qty.\nThanks, Sam\n"]
    {
        assert!(run(Extractor::<Vec<Row>>::new(), source, &["[]"]).doubts().is_empty(), "{source}");
    }
}

#[test]
fn equal_rows_need_an_item_each() {
    let source = "name,qty\nbolt,15\nbolt,15\nnut,27\nbolt,15\n";
    let done = run(Extractor::<Vec<Row>>::new(), source, &[&rows("bolt bolt nut"), &rows("bolt")]);
    assert_eq!((names(&done.value), doubts(&done)), ("bolt bolt nut bolt".to_owned(), vec![]));
    assert!(
        run(Extractor::<Vec<String>>::new(), source, &[r#"["bolt", "nut"]"#]).doubts().is_empty()
    );
}

#[test]
fn rows_that_the_rest_of_the_answer_has_are_not_missing() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Split {
        small: Vec<Row>,
        large: Vec<Row>,
        returned: Vec<Row>,
    }
    let (small, large) = (rows("bolt pin"), rows("nut clip"));
    let reply = format!(r#"{{"small": {small}, "large": {large}, "returned": []}}"#);
    let done = run(Extractor::<Split>::new(), TABLE, &[&reply]);
    let Split { small, large, returned } = &done.value;
    assert_eq!((small.len(), large.len(), returned.len(), doubts(&done)), (2, 2, 0, vec![]));
}

#[test]
fn a_row_goes_into_the_list_of_its_own_section() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Shelf {
        place: String,
        rows: Vec<Row>,
    }
    let source =
        "## Cellar\nname,qty\nbolt,15\nnut,27\n\n## Attic\nname,qty\npin,31\nclip,48\nrivet,99\n";
    let shelves = |cellar: &str, attic: &str| {
        let (cellar, attic) = (rows(cellar), rows(attic));
        format!(
            r#"[{{"place": "Cellar", "rows": {cellar}}}, {{"place": "Attic", "rows": {attic}}}]"#
        )
    };
    let done = run(
        Extractor::<Vec<Shelf>>::new(),
        source,
        &[&shelves("bolt", "clip rivet"), &rows("nut pin")],
    );
    let found: Vec<_> =
        done.value.iter().map(|shelf| (&*shelf.place, names(&shelf.rows))).collect();
    assert_eq!(found, [("Cellar", "bolt nut".to_owned()), ("Attic", "pin clip rivet".to_owned())]);
    assert!(done.doubts().is_empty());

    // The attic's rows must not go into the cellar.
    let first = format!(r#"[{{"place": "Cellar", "rows": {}}}]"#, rows("bolt nut"));
    let done = run(
        Extractor::<Vec<Shelf>>::new(),
        source,
        &[&first, &shelves("bolt nut", "pin clip rivet")],
    );
    assert_eq!((done.value.len(), doubts(&done)), (2, vec![]));
}

#[test]
fn a_missing_row_is_asked_for_before_the_sum_that_it_spoils() {
    let sum = |rows: &Vec<Row>| rows.iter().map(|row| row.qty).sum::<u32>();
    let extractor =
        Extractor::new().check(move |rows| (sum(rows) != 121).then(|| Issue::new("", "not 121")));
    let done = run(extractor, TABLE, &[&rows("bolt pin clip"), &rows("nut")]);
    assert_eq!((names(&done.value), doubts(&done)), ("bolt nut pin clip".to_owned(), vec![]));
}

#[test]
fn a_source_that_is_out_of_the_prompt_stays_out() {
    let task = Task::new("List the parts.").with_source(Source::new(TABLE).out_of_prompt());
    let done = Extractor::<Vec<Row>>::new().run(task.clone(), |_| rows("bolt pin clip")).unwrap();
    assert_eq!((done.attempts.len(), doubts(&done)), (1, vec![("", &[Reason::RowsLeftOut][..])]));
    let extractor = Extractor::<Vec<Row>>::new().complete(true);
    let error = extractor.run(task, |_| rows("bolt pin clip")).unwrap_err();
    assert!(error.attempts().iter().all(|attempt| !attempt.prompt.contains("nut")));
}

#[test]
fn a_table_goes_on_over_a_page_break_and_into_another_source() {
    let head = "name   qty   size\nbolt   15   6.5\nnut   27   8.5\n";
    for rest in
        ["Page 1\n\x0cname   qty   size\npin   31   3.5\n", "\x0cACME Ltd\npin   31   3.5\n"]
    {
        let done = run(
            Extractor::<Vec<Row>>::new(),
            &format!("{head}{rest}"),
            &[&rows("bolt nut"), &rows("pin")],
        );
        assert_eq!(names(&done.value), "bolt nut pin", "{rest}");
    }
    let csv = "name,qty\nbolt,15\nnut,27\n\nACME\nLondon\nPage 2\nsplit pin,31\n";
    let done = run(Extractor::<Vec<Row>>::new().max_retries(0), csv, &[&rows("bolt nut")]);
    assert_eq!(doubts(&done), [("", &[Reason::RowsLeftOut][..])]);

    let task = task(head).with_source("name   qty   size\npin   31   3.5\n");
    let replies = [rows("bolt nut"), rows("pin")];
    let done =
        Extractor::<Vec<Row>>::new().run(task, |request| &*replies[request.attempt() - 1]).unwrap();
    assert_eq!(names(&done.value), "bolt nut pin");
}

#[test]
fn a_value_that_a_row_leaves_to_the_one_above_is_no_stray() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Entry {
        day: String,
        what: String,
    }
    let source = "| day | what |\n|---|---|\n| Monday | rent |\n| | fuel |\n| Friday | food |\n| Sunday | wine |\n";
    let entries = [("Monday", "rent"), ("Monday", "fuel"), ("Friday", "food"), ("Sunday", "wine")];
    let reply = Value::from_iter(entries.map(|(day, what)| json!({"day": day, "what": what})));
    let done = run(Extractor::<Vec<Entry>>::new(), source, &[&reply.to_string()]);
    assert_eq!(
        (&*done.value[1].day, &*done.value[1].what, doubts(&done)),
        ("Monday", "fuel", vec![])
    );
}

#[test]
fn a_table_under_another_title_is_more_rows_only_in_a_series() {
    let source = |first: &str, second: &str| {
        format!("# {first}\nname,qty\nbolt,15\nnut,27\n\n# {second}\nname,qty\npin,31\nclip,48\n")
    };
    let (first, rest) = (rows("bolt nut"), rows("pin clip"));
    for (one, other) in [("Week 1", "Week 2"), ("Q1", "Q2"), ("Monday 3 May", "Friday 4 June")] {
        let done = run(Extractor::<Vec<Row>>::new(), &source(one, other), &[&first, &rest]);
        assert_eq!(names(&done.value), "bolt nut pin clip");
    }
    for (one, other) in [("Ordered", "In stock"), ("M8 screws", "A4 steel"), ("1. Sold", "2. Lost")]
    {
        let done = run(Extractor::<Vec<Row>>::new(), &source(one, other), &[&first]);
        assert!(done.doubts().is_empty());
    }
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Guest {
    name: String,
    town: Option<String>,
}

#[test]
fn a_first_row_with_no_figures_is_a_header_only_if_something_shows_it() {
    let reply = r#"[{"name": "Bob", "town": "Rome"}, {"name": "Cyd", "town": "Oslo"}]"#;
    for row in ["A,B\n", "A   B\n", "| A | B |\n", "<tr><td>A</td><td>B</td></tr>\n"] {
        for (top, missed) in [(("Ann", "Paris"), 1), (("Name", "Home"), 0), (("WHO", "WHERE"), 0)] {
            let write = |(name, town): (&str, &str)| row.replace('B', town).replacen('A', name, 1);
            let source = [top, ("Bob", "Rome"), ("Cyd", "Oslo")].map(write).concat();
            let done = run(Extractor::<Vec<Guest>>::new().max_retries(0), &source, &[reply]);
            assert_eq!(done.doubts().len(), missed, "{source}");
        }
    }
}

#[test]
fn a_null_is_queried_where_its_row_fills_the_column() {
    let source = "name,town\nAnn,Paris\nBob,Rome\nCyd,n/a\nDee,\n";
    let guests = |bob: &str| {
        format!(
            r#"[{{"name": "Ann", "town": "Paris"}}, {bob} {{"name": "Cyd"}}, {{"name": "Dee", "town": null}}]"#
        )
    };
    let right = guests(r#"{"name": "Bob", "town": "Rome"},"#);
    for lazy in
        [r#"{"name": "Bob", "town": null}"#, r#"{"name": "Bob", "town": ""}"#, r#"{"name": "Bob"}"#]
    {
        let (short, row) = (guests(""), format!("[{lazy}]"));
        let done = run(Extractor::<Vec<Guest>>::new(), source, &[&short, &row, &right]);
        let bob = &done.value[1];
        assert_eq!((&*bob.name, bob.town.as_deref(), doubts(&done)), ("Bob", Some("Rome"), vec![]));

        let stubborn = guests(&format!("{lazy},"));
        let done = run(Extractor::<Vec<Guest>>::new(), source, &[&stubborn, &stubborn]);
        assert_eq!(doubts(&done), [("[1].town", &[Reason::Queried][..])]);
    }
}

#[test]
fn an_empty_required_string_is_queried_where_its_row_fills_the_column() {
    let right = rows("bolt nut pin clip");
    let lazy = right.replace("nut", "");
    let done = run(Extractor::<Vec<Row>>::new(), TABLE, &[&lazy, &right]);
    assert_eq!((&*done.value[1].name, doubts(&done)), ("nut", vec![]));
    let done = run(Extractor::<Vec<Row>>::new(), TABLE, &[&lazy, &lazy]);
    assert_eq!(doubts(&done), [("[1].name", &[Reason::Queried][..])]);
}

#[test]
fn a_hidden_row_is_not_missing() {
    let source =
        "<table><tr><td>bolt<td>15</tr><tr hidden><td>nut<td>27</tr><tr><td>pin<td>31</tr></table>";
    assert!(run(Extractor::<Vec<Row>>::new(), source, &[&rows("bolt pin")]).doubts().is_empty());
}

#[test]
fn a_row_that_is_a_little_unlike_the_others_is_missed_too() {
    let odd_rows = [
        "name,qty\nbolt,15\nnut,27\ncap,\npin,31\n",
        "| name | qty |\n|---|---|\n| bolt | 15 |\n| nut | 27 |\n| pin | 31 |\n| cap | n/a |\n",
        "name  qty\nbolt  15\nnut  27\ncap  -\npin  31\n",
        "name  qty\nbolt  15\nnut  27\n608  9\npin  31\n",
        "name  qty\nbolt  15\nnut  27\nPage holder  9\npin  31\n",
        "name,qty\nbolt,15\nnut,27\npin,31\nTotal Care kit,9\n",
        "INSERT INTO parts VALUES\n('bolt',15),\n('nut',27),\n('pin',31),\n('cap',9);\n",
    ];
    for source in odd_rows {
        let done =
            run(Extractor::<Vec<Row>>::new().max_retries(0), source, &[&rows("bolt nut pin")]);
        assert_eq!(doubts(&done), [("", &[Reason::RowsLeftOut][..])], "{source}");
        assert_eq!(done.doubts()[0].spans().len(), 1, "{source}");
    }
}

#[test]
fn a_column_that_is_shifted_in_every_record_is_in_doubt() {
    let all = parts(6, &mut fastrand::Rng::with_seed(4));
    let mut shifted = all.clone();
    for (index, part) in shifted.iter_mut().enumerate() {
        part.price = all[(index + 1) % all.len()].price;
    }
    let reply = json!(shifted).to_string();
    let names = ["Markdown", "HTML", "CSV", "aligned", "labels", "headings", "YAML", "XML", "JSON"];
    for layout in LAYOUTS.iter().filter(|layout| names.contains(&layout.name)) {
        let extractor = Extractor::<Vec<Part>>::new().max_retries(0);
        let done = run(extractor, &layout.write(&all), &[&reply]);
        assert_eq!(done.doubts().len(), all.len(), "{}", layout.name);
    }
}

#[test]
fn an_inner_list_is_held_to_the_record_of_its_own_item() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Team {
        name: String,
        members: Vec<String>,
    }
    let source = "## Red\n- Ann\n- Bob\n- Cyd\n\n## Blue\n- Dee\n- Eve\n- Flo\n";
    let teams = |red: &[&str], blue: &[&str]| {
        json!([{"name": "Red", "members": red}, {"name": "Blue", "members": blue}]).to_string()
    };
    let right = teams(&["Ann", "Bob", "Cyd"], &["Dee", "Eve", "Flo"]);
    assert!(run(Extractor::<Vec<Team>>::new(), source, &[&right]).doubts().is_empty());

    let moved = teams(&["Ann", "Bob", "Cyd", "Dee"], &["Eve", "Flo"]);
    let done = run(Extractor::<Vec<Team>>::new().max_retries(0), source, &[&moved]);
    assert_eq!(doubts(&done), [("[0].members[3]", &[Reason::MixedRows][..])]);

    let emptied = teams(&["Ann", "Bob", "Cyd"], &[]);
    let done = run(Extractor::<Vec<Team>>::new(), source, &[&emptied, r#"["Dee", "Eve", "Flo"]"#]);
    let blue = &done.value[1];
    assert_eq!((&*blue.name, blue.members.len(), doubts(&done)), ("Blue", 3, vec![]));
}
