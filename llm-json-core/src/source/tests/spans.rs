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
fn markup_and_tables_in_any_order_leave_spans_within_their_text() {
    const FRAGMENTS: &str = "<b>|</b>|<td>|<sup>|</sup>|<a href=\"|<img alt=\"\">|\">|<|>|<!--|-->|<style>|</style>|<x y=1>|&amp;|&#10;|&nbsp;|\
        &|;|,|\"|**|_|[|](|)|\\|-\n|‐\r\n|\u{ad}|\n|\r|\t|ab|word|é|²|7|a.org|://|@|www.|a,b\n7,7\n";
    let all: Vec<&str> = FRAGMENTS.split('|').collect();
    let (mut rng, mut found) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..1500 {
        let mut text: String = (0..30).map(|_| all[rng.usize(..all.len())]).collect();
        text += &awkward_text(&mut rng, 5);
        let starts: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
        let mut stretch = || {
            let first = rng.usize(..starts.len());
            starts[first]..starts[rng.usize(first..starts.len())]
        };
        let sought = [&text[stretch()], &text[stretch()], "word", "&", "7"].map(Sought::text);
        let whole = Source::new(&text);
        for evidence in find_all(&[whole.part(stretch()), whole], &sought) {
            for span in evidence.spans() {
                assert!(text.get(span.range.clone()).is_some_and(|at| !at.is_empty()), "{text:?}");
                found += 1;
            }
        }
    }
    assert!(found > 3000, "{found}");
}
