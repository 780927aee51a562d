//! Spans point into the source as it was given.

use llm_json_core::source::{Evidence, Source};

fn places(evidence: &Evidence) -> Vec<(usize, usize)> {
    evidence.spans().iter().map(|span| (span.line, span.column)).collect()
}

#[test]
fn a_span_has_its_line_and_column() {
    let long = format!("\u{feff}x\r\n\r\n{} x\r<b>x</b>", "é".repeat(700));
    assert_eq!(places(&Source::new(long).find_text("X")), [(1, 1), (3, 702), (4, 4)]);
}

#[test]
fn a_place_counts_once_and_its_neighbour_counts_too() {
    assert_eq!(places(&Source::new("7 and 2.50").find_number(2.5)), [(1, 7)]);
    assert_eq!(places(&Source::new("on 2025-04-03").find_text("2025-04-03")), [(1, 4)]);
    assert_eq!(places(&Source::new("茶茶").find_text("茶")), [(1, 1), (1, 2)]);
    assert_eq!(Source::new("A-, ".repeat(500) + "A+").find_text("A+").spans().len(), 1);
}

#[test]
fn a_source_past_the_limit_is_refused() {
    let source = Source::new("a".repeat(Source::MAX_BYTES + 1));
    assert_eq!(
        source.check().unwrap_err().to_string(),
        "a source has 33554433 bytes, and the limit is 33554432 (32 MiB)"
    );
    assert!(!source.find_text("a").is_found());
}

#[test]
fn a_source_and_its_evidence_are_stored_whole() {
    let source = Source::new("a\n\"b\"").named("scan").out_of_prompt();
    let stored = serde_json::to_string(&(&source, source.find_text("b"))).unwrap();
    let expected = r#"[{"name":"scan","text":"a\n\"b\"","out_of_prompt":true},[{"source":"scan","range":{"start":3,"end":4},"line":2,"column":2}]]"#;
    assert_eq!(stored, expected);
    assert_eq!(
        serde_json::from_str::<(Source, Evidence)>(&stored).unwrap(),
        (source.clone(), source.find_text("b"))
    );
}

#[test]
fn sources_are_equal_only_in_name_text_and_showing() {
    let source = Source::new("7 and 2.5");
    assert_eq!(source, Source::new("7 and 2.5"));
    for other in [Source::new("7"), source.clone().named("a"), source.clone().out_of_prompt()] {
        assert_ne!(source, other);
    }
}
