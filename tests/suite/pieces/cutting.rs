//! Where a source is cut, and what each piece is shown beside it.

use super::task;
use llm_json_core::{Extractor, Request};
use std::sync::{Arc, Mutex};

/// Each piece's text, with its context.
fn pieces(text: &str, size: usize) -> Vec<(&str, String)> {
    let ranges = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&ranges);
    let extractor = Extractor::<Vec<bool>>::new()
        .piece_size(size)
        .on_piece(move |_, piece| seen.lock().unwrap().push(piece.range.clone()));
    let done = extractor.run(task(text), |_: &Request| "[]").unwrap();
    let context = |prompt: &str| {
        let (_, rest) = prompt.split_once("Extract nothing from it:\n```\n")?;
        Some(rest[..rest.find("```")?].to_owned())
    };
    let contexts = done.attempts.iter().map(|attempt| context(&attempt.prompt).unwrap_or_default());
    ranges.lock().unwrap().iter().map(|range| &text[range.clone()]).zip(contexts).collect()
}

/// Fragments that tempt a reader to cut a character, a number or a line break in two.
const AWKWARD: &str = "a~B~é~e\u{301}~ß~ﬁ~İ~\u{ad}~ᾳ~½~²~™~㈱~ﷺ~漢~ｶﾞ~각~😀~١~1~25~250~000~2025~.~,~-~−~/~:~(~)~$~%~ ~ ~ ~\u{a0}~\n~\r\n~\
    three~million~April~pm~12.5~1,250~03/04/2025~10:30~Z~e~x~# ~\t~\"~\u{feff}~|";
const MARKUP: &str = "a~é~1~,~;~ ~\n~\r~\x0c~# ~\t~\"~\u{feff}~|~---~<tr>~<td>~<th>~</tr>~<li>~</li>~<x>~<~[~{~},~&amp;~*~<p hidden>~</p>";

fn rows(row: &str, count: usize) -> String {
    (100..100 + count).map(|number| row.replace('N', &number.to_string())).collect()
}

#[test]
fn no_byte_is_lost_or_doubled_and_pieces_are_mostly_full() {
    assert!(percent_full(AWKWARD) >= 75);
    assert!(percent_full(MARKUP) >= 50);
}

/// How full the pieces of texts made of `fragments` are, but for each text's last.
fn percent_full(fragments: &str) -> usize {
    let all: Vec<&str> = fragments.split('~').collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut bytes = 0;
    let mut room = 0;
    for _ in 0..500 {
        let size = rng.usize(1..120);
        let text: String = (0..size * 4).map(|_| all[rng.usize(..all.len())]).collect();
        let cuts = pieces(&text, size);
        assert_eq!(cuts.iter().map(|(piece, _)| *piece).collect::<String>(), text);
        for (own, _) in &cuts {
            assert!(
                (1..=size).contains(&own.len()) || own.chars().count() == 1,
                "{own:?} for {size}"
            );
        }
        bytes += text.len() - cuts[cuts.len() - 1].0.len();
        room += size * (cuts.len() - 1);
    }
    100 * bytes / room
}

#[test]
fn the_best_boundary_nearby_is_taken() {
    let filler = "word ".repeat(14);
    for (tail, ends_with) in [
        ("a\n# H\nb\n\nc.\nd\ne. F g", "a\n"),
        ("a\nb\n\nc.\nd\ne. F g", "b\n\n"),
        ("a\r\nb\r\n\r\nc.\r\nd\r\ne. F g", "b\r\n\r\n"),
        ("a\nc.\nd\ne. F g", "c.\n"),
        ("a\nd\ne. F g", "d\n"),
        ("e. F, e.g. this 1.5 g", "e. "),
        ("五。六七八九", "五。"),
    ] {
        let text = format!("{filler}{tail} {filler}");
        assert!(pieces(&text, 100)[0].0.ends_with(ends_with), "{:?}", pieces(&text, 100));
    }
    let accents = "e\u{301}".repeat(50);
    assert!(pieces(&accents, 10).iter().all(|(piece, _)| piece.starts_with('e')));
}

#[test]
fn a_later_piece_of_a_table_is_shown_its_header() {
    for (header, row) in [
        ("| Item | Sum |\n| --- | --: |\n", "| Tea, green N | N.50 |\n"),
        ("Item | Sum\n", "Tea N | N.50\n"),
        ("date,item,sum\r\n", "2025-01-01,\"Tea, green\",N.50\r\n"),
        ("date, item, sum\n", "2025-01-01, Tea, N.50\n"),
        ("id;note\n", "N;\"two\nlines\"\n"),
        ("Item\t2023\t2024\n", "Tea\tN\tN\n"),
        ("Date        Item   Sum\n", "2025-01-01  Tea    N.50\n"),
        ("Item    Sum\n-----   ---\n", "Tea N   1,N.50\n"),
        ("", "N,Tea,1.50\n"),
    ] {
        let text = format!("# Books\n\n## May\n\n{header}{}", rows(row, 40));
        for size in [100, 150, 333] {
            let pieces = pieces(&text, size);
            for (piece, context) in &pieces[1..] {
                assert_eq!(piece.len() % rows(row, 1).len(), 0, "{piece:?}");
                assert_eq!(context.trim_end(), format!("# Books\n## May\n{header}").trim_end());
            }
        }
    }
}

#[test]
fn context_ends_with_its_table_and_its_section() {
    let prose = "Some words that go on and on.\n".repeat(8);
    let text = format!(
        "# A\n## B\n| x | y |\n|---|---|\n{}\n{prose}## C\n{prose}ARTICLE IV\n{prose}",
        rows("| N | N |\n", 20)
    );
    let mut contexts: Vec<String> =
        pieces(&text, 100).into_iter().map(|(_, context)| context).collect();
    contexts.dedup();
    contexts.retain(|context| context != "# A\n");
    assert_eq!(
        contexts,
        [
            "",
            "# A\n## B\n| x | y |\n|---|---|\n",
            "# A\n## B\n",
            "# A\n## C\n",
            "# A\n## C\nARTICLE IV\n"
        ]
    );
}

#[test]
fn a_row_is_cut_only_if_it_is_longer_than_a_piece() {
    let text = format!(
        "| a | b |\n|---|---|\n| 1 | 2 |\n| {} | 3 |\n| 4 | 5 |\n",
        "long. Words ".repeat(7)
    );
    assert!(pieces(&text, 100).iter().all(|(piece, _)| piece.ends_with("|\n")));
    assert!(pieces(&text, 50).iter().all(|(piece, _)| piece.len() <= 50));
}

#[test]
fn a_long_line_is_not_cut_within_a_figure_or_a_row() {
    for (unit, ends) in [
        ("pay 1 250 now ", &["pay ", "250 ", "now "][..]),
        ("1,250/x/", &["/"]),
        ("1，250元，甲", &["元，"]),
        ("a 1 b 2; ", &["; "]),
        ("<tr><td>A. B</td></tr>", &["</tr>"]),
    ] {
        let text = unit.repeat(20);
        for size in 50..70 {
            let piece = pieces(&text, size)[0].0;
            assert!(ends.iter().any(|end| piece.ends_with(end)), "{piece:?}");
        }
    }
}

#[test]
fn a_later_piece_is_shown_a_heading_and_nothing_that_only_looks_like_one() {
    let prose = "some words that go on and on.\n".repeat(8);
    for (lines, heading) in [
        ("Costs\n=====\n", "Costs\n"),
        ("Costs\n-----\n", "Costs\n"),
        ("3.3 Low precision\n", "3.3 Low precision\n"),
        ("Item 7. Results\n", "Item 7. Results\n"),
        ("References\n", "References\n"),
        ("TERMS OF SALE\n\n", "TERMS OF SALE\n"),
        ("TERMS OF SALE\n", ""),
        ("Terms of sale\n\n", ""),
        ("250\n\n", ""),
        ("#1 seller\n", ""),
        ("Item 7 Bolts\n", ""),
        ("Part Two Was Late\n", ""),
        ("Section 4 says so\n", ""),
        ("Section 4 Fees,\n", ""),
        ("Note 9 Goodwill 1,250\n", ""),
        ("3.3 Tea 1,250\n", ""),
        ("3.3 million sold\n", ""),
        ("3.3 It was late.\n", ""),
    ] {
        let text = format!("a start.\n\n{lines}{prose}");
        assert_eq!(pieces(&text, 100).pop().unwrap().1, heading, "{lines:?}");
    }
}

#[test]
fn a_header_is_shown_past_a_ragged_row_and_a_first_row_is_no_header() {
    let body = rows("N,Tea,1.50\n", 20);
    for (top, header) in [
        ("id,item,sum\n1,Tea\n2,Tea, green,1.50\n", "id,item,sum\n"),
        ("id,item,sum\n1,5\" nail,1.50\n", "id,item,sum\n"),
        ("\"id, old\",item,sum\n", "\"id, old\",item,sum\n"),
        ("1234,Tea,Sum\n", ""),
        ("Well, as I have said to you before, no\n", ""),
    ] {
        assert_eq!(pieces(&format!("{top}{body}"), 100).pop().unwrap().1, header, "{top:?}");
    }
    let text = format!("The sums were these:\n{}", rows("Tea N.50\n", 20));
    assert_eq!(pieces(&text, 100).pop().unwrap().1, "");
}
