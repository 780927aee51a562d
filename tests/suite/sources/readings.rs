//! Matches that rest on one of two readings, and when two answers are the same.

use llm_json_core::doubt::{Calibrator, Reason};
use llm_json_core::report::Report;
use llm_json_core::source::{Notation, Source};
use llm_json_core::{Cited, Extractor, LlmOutput, Request, Task};
use serde_json::json;

#[derive(Debug, serde::Deserialize, LlmOutput)]
struct Bill {
    #[llm(sourced)]
    due: chrono::NaiveDate,
    #[llm(sourced)]
    weight: f64,
}

const TEXT: &str = "Due 05/06/2024\nWeight 1.250 kg";
const REPLY: &str = r#"{"due": "2024-06-05", "weight": 1.25}"#;

/// The paths that are in doubt, unless the reply is rejected.
fn doubted(source: Source) -> Option<Vec<String>> {
    let read = Bill::decoder().decode_with_sources(REPLY, [source]).ok()?;
    assert!(read.doubts().iter().all(|doubt| doubt.reasons() == [Reason::TwoReadings]));
    Some(read.doubts().iter().map(|doubt| doubt.path().to_owned()).collect())
}

#[test]
fn two_readings_are_a_doubt_until_the_notation_is_stated() {
    use Notation::*;
    let with = |notations: &[Notation]| {
        doubted(notations.iter().copied().fold(Source::new(TEXT), Source::with_notation))
    };
    assert_eq!(with(&[]).unwrap(), ["due", "weight"]);
    assert_eq!(with(&[DayFirst]).unwrap(), ["weight"]);
    assert_eq!(with(&[DecimalPoint]).unwrap(), ["due"]);
    assert_eq!(with(&[MonthFirst, DecimalPoint, DayFirst]), Some(Vec::new()));
    assert_eq!((with(&[MonthFirst]), with(&[DecimalComma])), (None, None));
}

#[test]
fn a_sure_place_clears_the_doubt_except_in_another_row() {
    assert_eq!(doubted(format!("{TEXT}\nPay by 5 June 2024").into()).unwrap(), ["weight"]);

    let decoder = crate::support::decoder(json!({"items": {"type": "object"}}));
    let reply = r#"[{"name": "Ann", "pay": 85}, {"name": "Bo", "pay": 85}]"#;
    let read = decoder.decode_with_sources(reply, ["Ann 85k\nBo 85"]).unwrap();
    assert_eq!(Vec::from_iter(read.doubts().iter().map(|doubt| doubt.path())), ["[0].pay"]);
}

#[test]
fn a_notation_is_told_stored_fingerprinted_and_holds_in_each_piece() {
    let plain = Source::new("Paid on 05/06/2024.\n\nSent on 07/08/2024.");
    let stated = plain.clone().with_notation(Notation::DayFirst);
    let stored = serde_json::to_string(&stated).unwrap();
    assert_eq!(serde_json::from_str::<Source>(&stored).unwrap(), stated);
    assert_ne!(plain, stated);

    let (sender, records) = std::sync::mpsc::channel();
    let extractor = Extractor::<Vec<chrono::NaiveDate>>::new()
        .piece_size(25)
        .on_finish(move |run| _ = sender.send(run.fingerprint));
    let doubts = [(plain, false), (stated, true)].map(|(source, is_told)| {
        let model = |request: &Request| {
            assert_eq!(request.prompt().contains("the day before the month"), is_told);
            if request.prompt().contains("Paid") {
                r#"["2024-06-05"]"#
            } else {
                r#"["2024-08-07"]"#
            }
        };
        extractor
            .run(Task::new("List the days.").with_source(source), model)
            .unwrap()
            .doubts()
            .len()
    });
    assert_eq!(doubts, [2, 0]);
    assert_ne!(records.recv().unwrap(), records.recv().unwrap());
}

#[test]
fn reports_and_calibrations_count_the_reason() {
    let (sender, records) = std::sync::mpsc::channel();
    let report = Report::new();
    let extractor = Extractor::<Bill>::new()
        .report_to(&report)
        .on_finish(move |run| _ = sender.send(run.clone()));
    let expected = json!({"due": "2024-05-06", "weight": 1.25});
    extractor
        .run(Task::new("Read.").with_source(TEXT).with_expected(&expected), |_| REPLY)
        .unwrap();
    assert!(
        report.to_string().contains("two_readings") && report.to_html().contains("two_readings")
    );
    let calibration = Calibrator::new().calibrate([records.recv().unwrap()]).unwrap();
    assert!(calibration.to_string().contains("two_readings"), "{calibration}");
}

#[test]
fn a_quote_of_common_words_is_in_doubt() {
    for (quote, doubts) in [("the", 1), ("Of the", 1), ("paid", 0), ("the bill", 0)] {
        let reply = json!({"quote": quote, "value": true}).to_string();
        let read =
            Cited::<bool>::decoder().decode_with_sources(reply, ["All of the bill is paid."]);
        assert_eq!(read.unwrap().doubts().len(), doubts, "{quote}");
    }
}

#[test]
#[rustfmt::skip]
fn two_answers_are_the_same_only_with_the_same_symbols() {
    let same = [
        ("ACME Ltd.", "Acme, ltd"), ("X-Men", "X Men"), ("O'Neil (UK)", "O’Neil, UK"), ("16GB", "16 gb"), ("5 ML", "5 ml"),
        ("p ≤ .05", "P<=.05"), ("5 ± 2", "5 +/- 2"), ("C♯", "C#"), ("−3", "-3"), ("No. 5", "NO .5"), ("3-5", "3 – 5"),
        ("Ann@Example.org", "ann@example.org"), ("Main St 5,10115", "Main St 5, 10115"), ("Acme™", "Acme"),
        ("25/12/2018", "2018-12-25"), ("25-12-18", "25 Dec 2018"), ("03/04/2025", "2025-03-04"), ("03/04/2025", "3.4.25"),
        ("2025-04-03T10:00:00Z", "2025-04-03T12:00:00+02:00"),
    ];
    let different = [
        ("1/2 tablet", "1-2 tablet"), ("1-2 tablet", "1.2 tablet"), ("1.5", "15"), ("<5", "5"), ("≥18", "18"), ("A+", "A"),
        ("O-", "O"), ("C++", "C"), ("C#", "C"), ("5%", "5"), ("$9.00", "9.00"), ("$", "€"), ("1,250", "1.250"),
        ("5 mW", "5 MW"), ("5 Mb", "5 MB"), ("a.b@x.com", "ab@x.com"), ("a.b@x.com", "a-b@x.com"), ("../a", "./a"), ("5'", "5\""), ("5'", "5"),
        ("~5", "5"), ("-5.00", "5.00"), ("RM 5.00", "-RM 5.00"), ("-.5", ".5"), (".5", "5"), ("ok 👍", "ok"), ("not able", "notable"),
        ("03/04/2025", "04/03/2025"), ("25/12/2018", "2018-12-26"), ("by 25/12/2018", "2018-12-25"),
        ("2025-04-03T10:00:00Z", "2025-04-03T10:00:00+02:00"), ("10:30:15.5", "10:30:15.501"),
    ];
    let extractor = Extractor::<Vec<String>>::new().model("a").second_opinions(["b"]);
    for (pairs, is_same) in [(&same[..], true), (&different[..], false)] {
        for (a, b) in pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
            let model = |request: &Request| json!([if request.model() == Some("a") { a } else { b }]).to_string();
            assert_eq!(extractor.run("Read.", model).unwrap().doubts().is_empty(), is_same, "{a}, {b}");
        }
    }
}
