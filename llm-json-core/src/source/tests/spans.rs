use crate::source::{Evidence, Sought, Source, find_all};

/// Fragments that tempt a reader to cut a character, a number or a date in two.
pub(crate) fn awkward_text(rng: &mut fastrand::Rng, fragments: usize) -> String {
    const FRAGMENTS: &str = "a|B|é|e\u{301}|ß|ﬁ|İ|\u{ad}|ᾳ|½|²|™|㈱|ﷺ|漢|ｶﾞ|각|😀|١|1|25|250|000|2025|.|,|-|−|/|:|(|)|$|%| | | |\u{a0}|\n|\r\n|\
        three|million|April|pm|12.5|1,250|03/04/2025|10:30|Z|e|x|# |\t|\"|\u{feff}";
    let all: Vec<&str> = FRAGMENTS.split('|').chain(["|"]).collect();
    (0..fragments).map(|_| all[rng.usize(..all.len())]).collect()
}

fn places(evidence: &Evidence) -> Vec<(&str, usize, usize)> {
    evidence.spans().iter().map(|span| (span.source.as_str(), span.line, span.column)).collect()
}

#[test]
fn each_span_lies_on_character_bounds_and_matches_its_value_again() {
    let (mut rng, mut found) = (fastrand::Rng::with_seed(1), [0; 3]);
    for _ in 0..1500 {
        let source = Source::new(awkward_text(&mut rng, 40));
        let chars: Vec<char> = source.text().chars().collect();
        let excerpt = |_| {
            chars.iter().skip(rng.usize(..chars.len())).take(rng.usize(1..12)).collect::<String>()
        };
        let texts = (0..8).map(excerpt).map(|text| (0, Sought::text(&text)));
        let numbers =
            ["1", "-1", "25", "-25", "0.25", "12.5", "1250", "1.25", "250", "3", "3e6", "0.5"];
        let numbers = numbers.into_iter().filter_map(Sought::number).map(|number| (1, number));
        let dates = ["2025-04-03", "2025-03-04", "10:30:00", "22:30:00Z", "2025-04-03T10:30:00"];
        let (kinds, sought): (Vec<usize>, Vec<Sought>) =
            texts.chain(numbers).chain(dates.map(|date| (2, Sought::text(date)))).unzip();
        for (index, evidence) in find_all(std::slice::from_ref(&source), &sought).iter().enumerate()
        {
            for span in evidence.spans() {
                let text = &source.text()[span.range.clone()];
                let again = find_all(&[Source::new(text)], &sought[index..=index]);
                assert!(
                    again[0].is_found(),
                    "{:?} at {text:?} of {:?}",
                    sought[index],
                    source.text()
                );
                found[kinds[index]] += 1;
            }
        }
    }
    assert!(found.iter().all(|&count| count > 1000), "{found:?}");
}

#[test]
fn a_span_has_its_source_line_and_column() {
    let long = format!("\u{feff}x\r\n\r\n{} x\rx", "é".repeat(700));
    let sources = [Source::new(long).named("a"), Source::new("no"), Source::new("\n x").named("b")];
    let evidence = find_all(&sources, &[Sought::text("X")]);
    assert_eq!(places(&evidence[0]), [("a", 1, 1), ("a", 3, 702), ("a", 4, 1), ("b", 2, 2)]);
}

#[test]
fn a_piece_has_only_its_own_places_and_the_habits_of_the_whole() {
    let whole = Source::new("tea 7 25/04/2025\ntea 7 03/04/2025\ntea 7");
    let sought = [
        Sought::text("tea"),
        Sought::number("7").unwrap(),
        Sought::text("2025-04-03"),
        Sought::text("2025-03-04"),
    ];
    let evidence = find_all(&[whole.part(17..34)], &sought);
    let found: Vec<_> = evidence.iter().map(places).collect();
    assert_eq!(found, [vec![("", 2, 1)], vec![("", 2, 5)], vec![("", 2, 7)], vec![]]);
}

#[test]
fn the_places_that_are_kept_grow_with_the_values_that_want_them() {
    let source = [Source::new("a 1 ".repeat(5000))];
    for sought in [Sought::text("a"), Sought::number("1").unwrap()] {
        assert_eq!(find_all(&source, std::slice::from_ref(&sought))[0].spans().len(), 116);
        assert_eq!(find_all(&source, &vec![sought; 400])[399].spans().len(), 5000);
    }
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

#[test]
fn a_place_counts_once_and_its_neighbour_counts_too() {
    assert_eq!(places(&Source::new("7 and 2.50").find_number(2.5)), [("", 1, 7)]);
    assert_eq!(places(&Source::new("on 2025-04-03").find_text("2025-04-03")), [("", 1, 4)]);
    assert_eq!(places(&Source::new("茶茶").find_text("茶")), [("", 1, 1), ("", 1, 2)]);
}
