//! Each row is a source, values with the text at which they are found first, and values that are not.

use crate::schema::{Rule, Ty};
use crate::source::{Sought, Source, find_all, same};
use llm_json_formats::Format;

type Row<'a> = (&'a str, &'a [(&'a str, &'a str)], &'a [&'a str]);

pub(super) fn check(sought: impl Fn(&str) -> Sought, rows: &[Row<'_>]) {
    let mut wrong = Vec::new();
    for &(text, found, absent) in rows {
        let expected = found.iter().map(|&(value, at)| (value, Some(at)));
        for (value, expected) in expected.chain(absent.iter().map(|&value| (value, None))) {
            let evidence = find_all(&[Source::new(text)], &[sought(value)]);
            let at = evidence[0].spans().first().map(|span| &text[span.range.clone()]);
            if at != expected {
                wrong.push(format!("{value:?} in {text:?}: {at:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

pub(super) fn number(json: &str) -> Sought {
    Sought::of(json, &Ty::default(), true)
}

pub(super) fn date(text: &str) -> Sought {
    Sought::of(text, &Ty { rules: vec![Rule::Format(Format::Date)], ..Ty::default() }, false)
}

#[test]
fn text_is_found_from_a_words_start_to_a_words_end() {
    #[rustfmt::skip]
    check(Sought::text, &[
        ("ACME  Ltd.,\r\nLondon", &[("Acme Ltd, London", "ACME  Ltd.,\r\nLondon"), ("acme ltd.", "ACME  Ltd.")], &["Acm", "cme", "Acme London", "", " "]),
        ("It shall not be paid.", &[("shall not be", "shall not be")], &["shall be paid", "shall no"]),
        ("We can't pay Acme's bill", &[("Acme", "Acme"), ("we can’t", "We can't")], &["We can"]),
        ("an X-Men T-shirt, d'Arcy, Ann's", &[("X-Men", "X-Men"), ("Arcy", "Arcy"), ("Ann", "Ann")], &[]),
        ("Take 12.5 mg, or 1,250 mg", &[("12.5mg", "12.5 mg")], &["5 mg", "125 mg", "Take 12", "250 mg"]),
        ("The mean loss of blood in the group was 58.8 mL", &[("The mean loss of blood in the group was 58.", "The mean loss of blood in the group was 58.")], &["was 58.", "The mean loss of blood in the group was 5"]),
        ("SummaryEvent McDonald", &[("Event", "Event"), ("summary event", "SummaryEvent")], &["Donald"]),
        ("Main St 5,10115,Berlin", &[("10115", "10115"), ("Main St 5", "Main St 5")], &["1011"]),
        ("INV-2024-0017 16GB", &[("inv 2024/0017", "INV-2024-0017"), ("16 gb", "16GB")], &["INV-2024-17", "INV20240017", "6GB"]),
        ("a (b) c: 5 €", &[("(b)", "(b)"), ("[b]", "b"), ("€", "€")], &["$"]),
    ]);
}

#[test]
fn text_is_found_whatever_its_unicode_form() {
    #[rustfmt::skip]
    check(Sought::text, &[
        ("Cafe\u{301} Straße ΟΔΟΣ İzmir", &[("CAFÉ", "Cafe\u{301}"), ("strasse", "Straße"), ("οδος", "ΟΔΟΣ"), ("izmir", "İzmir")], &["Cafe"]),
        ("Nguyễn Việt má", &[("Vie\u{302}\u{323}t", "Việt"), ("NGUYỄN", "Nguyễn")], &["ma", "mà", "Nguyên"]),
        ("ﬁnal oﬃce Acme™", &[("final office", "ﬁnal oﬃce"), ("Acme", "Acme")], &["inal"]),
        ("co\u{ad}operate inter-\r\nnational 5\u{a0}kg", &[("cooperate", "co\u{ad}operate"), ("international", "inter-\r\nnational"), ("5 kg", "5\u{a0}kg")], &["operate"]),
        ("本合同由北京某某科技有限公司（下称甲方）签订", &[("北京某某科技有限公司", "北京某某科技有限公司"), ("(下称甲方)", "下称甲方")], &["北京科技"]),
        ("ｶﾞｽ料金はＡＢＣ社が", &[("ガス", "ｶﾞｽ"), ("abc社", "ＡＢＣ社")], &["カ", "社か"]),
        ("서울에서 각", &[("서울", "서울")], &["가"]),
        ("رقم ١٢٣ كتـــاب", &[("رقم 123", "رقم ١٢٣"), ("كتاب", "كتـــاب")], &["12"]),
        ("10² m² Smith¹²", &[("m2", "m²"), ("Smith", "Smith")], &["102"]),
        ("x¹² ①② Żuraw", &[("x12", "x¹²"), ("żuraw", "Żuraw")], &["x1", "x12 12", "Zuraw"]),
        ("Hawaií ١٪", &[("1", "١")], &["Hawaii"]),
    ]);
}

#[test]
fn a_number_is_found_whole_in_any_usual_notation() {
    #[rustfmt::skip]
    check(number, &[
        ("1.250,50 €", &[("1250.5", "1.250,50"), ("1.2505e3", "1.250,50")], &["1.25", "250.5", "50", "1250", "-1250.5"]),
        ("$1,200.00 or 5000000", &[("1200", "1,200.00")], &["200", "1", "0", "500000"]),
        ("12.5 12·5 ١٢٫٥ １２．５", &[("12.5", "12.5")], &["5", "12", "125"]),
        ("12,34,567 1'000.5 1\u{202f}250", &[("1234567", "12,34,567"), ("1000.5", "1'000.5"), ("1250", "1\u{202f}250")], &["250"]),
        ("1 250 and 2 000 000,5", &[("1250", "1 250"), ("250", "250"), ("2000000.5", "2 000 000,5")], &["2", "0", "0.5"]),
        ("p = .05, No.7, 007", &[("0.05", ".05"), ("7", "7")], &["5", "0.7"]),
        ("Widget,3,125.50,-2", &[("3", "3"), ("125.5", "125.50"), ("-2", "-2")], &["3125.5"]),
        ("3,125,Widget\n12,40.50", &[("3", "3"), ("125", "125"), ("40.5", "40.50")], &["3125"]),
        ("version 1.2.3", &[], &["1.2", "2.3", "3"]),
        ("RM9.00 19%", &[("9", "9.00"), ("19", "19"), ("0.19", "19%")], &["9.5"]),
        ("1½ and 2 3/4, 1/2", &[("1.5", "1½"), ("2.75", "2 3/4")], &["11", "0.5"]),
        ("⅓ m² ¾/l", &[("0.75", "¾")], &["1", "2", "3"]),
        ("1.5e-3, 2 × 10^6, 3x10⁻², a4e2b", &[("0.0015", "1.5e-3"), ("2e6", "2 × 10^6"), ("0.03", "3x10⁻²")], &["1.5", "400"]),
        ("12345678901234567890123 9007199254740993", &[("12345678901234567890123", "12345678901234567890123")], &["9007199254740992"]),
    ]);
}

#[test]
fn a_symbol_may_be_left_out_but_not_contradicted() {
    for (a, b, agree) in [
        ("A+", "A-", false),
        ("$100", "€100", false),
        ("5%", "5 €", false),
        ("<5", ">5", false),
        ("p < 0.05", "p > 0.05", false),
        ("p < 0.05", "p <= 0.05", false),
        ("x = 3", "x ≠ 3", false),
        ("C++", "C#", false),
        ("ok 👍", "ok 👎", false),
        ("5 mg", ".5 mg", false),
        ("5 mg", "-.5 mg", false),
        ("x ≦ 3", "x ≥ 3", false),
        ("~5", "<5", false),
        ("C♯", "C+", false),
        ("take 5 mg", "take .5 mg", false),
        ("$9.00", "9.00", true),
        ("$9.00", "= ＄ 9.00", true),
        ("p ≤ .05", "P<=.05", true),
        ("5 ± 2", "5 +/- 2", true),
        ("1 ≦ x ⩾ 0", "1 <= x >= 0", true),
        ("C♯", "C#", true),
        ("−3", "-3", true),
        ("No. 5", "NO .5", true),
        ("Lot 5-7", "Lot 5, 7", true),
    ] {
        for (value, other) in [(a, b), (b, a)] {
            let source = Source::new(format!("so {other} here"));
            assert_eq!(source.find_text(value).is_found(), agree, "{value} in {other}");
            assert_eq!(same(&Sought::text(value), &Sought::text(other)), agree, "{value}, {other}");
        }
    }
    assert!(Source::new("RM 9.00").find_text("$9.00").is_found());
    assert!(!same(&Sought::text("-5.00"), &Sought::text("5.00")));
    assert!(!same(&Sought::text("RM 5.00"), &Sought::text("-RM 5.00")));
    assert!(!same(&Sought::text("-.5"), &Sought::text(".5")));
    assert!(!Source::new("It ends. 5 mg").find_text(".5 mg").is_found());
    assert_eq!(Source::new("A-, ".repeat(500) + "A+").find_text("A+").spans().len(), 1);
}

#[test]
fn a_part_of_a_number_is_not_found() {
    #[rustfmt::skip]
    check(number, &[
        ("3万5000円", &[("35000", "3万5000")], &["30000", "5000", "3"]),
        ("1億2000万、4億5,000万", &[("1.2e8", "1億2000万"), ("4.5e8", "4億5,000万")], &["1e8", "2e7", "5e7"]),
        ("half a million", &[("5e5", "half a million")], &["1e6"]),
        ("a quarter of a million", &[], &["1e6"]),
        ("two and a half, 3 and a half million", &[("2.5", "two and a half"), ("3.5e6", "3 and a half million")], &["2", "3", "3.5"]),
        ("a million and a half", &[("1.5e6", "a million and a half")], &["1e6"]),
        ("$3bn, $1.2M, 5 Mio. €, a 7k run", &[("3e9", "3bn"), ("1.2e6", "1.2M"), ("5e6", "5 Mio"), ("7", "7")], &["3", "1.2", "5"]),
        ("1,2 Millionen", &[("1.2e6", "1,2 Millionen")], &["1.2"]),
        ("minus five degrees, plus or minus 2", &[("-5", "minus five"), ("2", "2")], &["5"]),
        ("CI -0.9--0.5, pages 10--20", &[("-0.5", "-0.5"), ("20", "20")], &["0.5"]),
        ("ten minus five, 9 minus 2, it is minus 7, at dawn minus 8", &[("5", "five"), ("2", "2"), ("-7", "minus 7")], &["7", "8"]),
        ("2 3/4", &[("2.75", "2 3/4")], &["2", "3", "4"]),
        ("$5,000 or €7.000", &[("5000", "5,000"), ("7000", "7.000")], &["5", "7"]),
    ]);
    #[rustfmt::skip]
    check(date, &[
        ("14:00 (UTC-05:00)", &[("19:00:00Z", "14:00 (UTC-05:00")], &["14:00:00Z", "05:00:00"]),
        ("April 3, 20 people came. On 4 April 21.5 mm fell", &[], &["2020-04-03", "2021-04-04"]),
        ("3 Apr 20 at noon", &[("2020-04-03", "3 Apr 20")], &[]),
    ]);
}

#[test]
fn a_sign_counts() {
    #[rustfmt::skip]
    check(number, &[
        ("−3 and -$4, $-5, − 6", &[("-3", "−3"), ("-4", "-$4"), ("-5", "-5"), ("-6", "− 6")], &["3", "4", "5", "6"]),
        ("(3) ($1,200) 7.00-", &[("-3", "(3)"), ("3", "3"), ("-1200", "($1,200)"), ("-7", "7.00-"), ("7", "7.00")], &[]),
        ("3-5, 6 - 8, COVID-19, 1%–2%", &[("5", "5"), ("8", "8"), ("19", "19"), ("2", "2")], &["-5", "-8", "-19", "-2", "-3"]),
        ("-0.00", &[("0", "0.00"), ("-0.0", "0.00")], &[]),
        ("4 − 6, 7.00- due", &[("-6", "− 6"), ("6", "6"), ("-7", "7.00-")], &[]),
    ]);
}

#[test]
fn a_number_may_be_in_words() {
    #[rustfmt::skip]
    check(number, &[
        ("Three of twenty-one", &[("3", "Three"), ("21", "twenty-one")], &["20", "1"]),
        ("two thousand three hundred and five; a million", &[("2305", "two thousand three hundred and five"), ("1e6", "a million")], &["2000", "5"]),
        ("between one hundred and two hundred", &[("100", "one hundred"), ("200", "two hundred")], &["102"]),
        ("1.2 million, $3bn, 5k, 7 m", &[("1200000", "1.2 million"), ("3e9", "3bn"), ("5000", "5k"), ("7", "7")], &["1.2", "1e6", "7e6"]),
        ("三百五十元，十二人，1.5万，一千零五", &[("350", "三百五十"), ("12", "十二"), ("15000", "1.5万"), ("1005", "一千零五")], &["300"]),
        ("someone stoned", &[], &["1"]),
    ]);
}

#[test]
fn the_other_numbers_settle_a_separator() {
    #[rustfmt::skip]
    check(number, &[
        ("1,250", &[("1250", "1,250"), ("1.25", "1,250")], &["250"]),
        ("1,250 at 3.50", &[("1250", "1,250")], &["1.25"]),
        ("1,250 zu 3,50", &[("1.25", "1,250")], &["1250"]),
        ("§ 2.1: 1.250 EUR", &[("1250", "1.250")], &[]),
    ]);
}

#[test]
fn a_date_is_found_in_any_usual_spelling() {
    for spelling in [
        "2025-04-03",
        "2025/4/3",
        "20250403",
        "3 April 2025",
        "3rd day of April, 2025",
        "April 3rd, 2025",
        "Apr. 3,\r\n2025",
        "03-APR-25",
        "3APR2025",
        "3. April 2025",
        "3 de abril de 2025",
        "3 avr. 2025",
        "2025年4月3日",
        "2025년 4월 3일",
        "3 tháng 4 năm 2025",
        "03.04.2025",
        "4/3/25",
        "٠٣/٠٤/٢٠٢٥",
        "2025 Apr 3",
    ] {
        let source = Source::new(format!("Due: {spelling} (net)"));
        let evidence =
            find_all(std::slice::from_ref(&source), &[date("2025-04-03"), date("2025-04-04")]);
        let found: Vec<&str> = evidence
            .iter()
            .flat_map(|one| one.spans())
            .map(|span| &source.text()[span.range.clone()])
            .collect();
        assert_eq!(found, [spelling]);
    }
    #[rustfmt::skip]
    check(date, &[
        ("1er février 2024, 29. März 1999", &[("2024-02-01", "1er février 2024"), ("1999-03-29", "29. März 1999")], &[]),
        ("29/02/2023 31 April 2025 10.1.2.25", &[], &["2023-03-01", "2025-05-01", "2025-02-01"]),
        ("31/12/2024 29/02/2024", &[("2024-12-31", "31/12/2024"), ("2024-02-29", "29/02/2024")], &["2025-01-01", "2024-03-01"]),
        ("April 3, 10:30", &[], &["2010-04-03"]),
    ]);
}

#[test]
fn the_other_dates_settle_the_order() {
    #[rustfmt::skip]
    check(date, &[
        ("03/04/2025", &[("2025-04-03", "03/04/2025"), ("2025-03-04", "03/04/2025")], &[]),
        ("03/04/2025 to 25/04/2025", &[("2025-04-03", "03/04/2025")], &["2025-03-04"]),
        ("03/04/2025 to 04/25/2025", &[("2025-03-04", "03/04/2025")], &["2025-04-03"]),
        ("03/04/2025, 04/25/2025, 25/04/2025", &[("2025-03-04", "03/04/2025"), ("2025-04-03", "03/04/2025")], &[]),
    ]);
}

#[test]
fn a_time_is_found_on_its_own_clock() {
    #[rustfmt::skip]
    check(date, &[
        ("8:13:39 PM, 12 a.m., 3.30pm", &[("20:13:39", "8:13:39 PM"), ("00:00:00Z", "12 a.m"), ("15:30:00", "3.30pm")], &["08:13:39", "20:13:00", "13:39:00", "12:00:00"]),
        ("14h30, 9.15 Uhr, 午後3時20分, noon, 7.45", &[("14:30:00", "14h30"), ("09:15:00", "9.15 Uhr"), ("15:20:00", "午後3時20分"), ("12:00:00", "noon")], &["07:45:00"]),
        ("10:00-11:00", &[("10:00:00Z", "10:00"), ("11:00:00", "11:00")], &[]),
        ("01:30 +02:00", &[("23:30:00Z", "01:30 +02:00"), ("01:30:00", "01:30 +02:00")], &["01:30:00Z", "23:30:00"]),
        ("2025-04-03T10:30:00.5-05:00", &[("2025-04-03T15:30:00.500Z", "2025-04-03T10:30:00.5-05:00"), ("2025-04-03", "2025-04-03")], &["2025-04-03T10:30:00.5Z"]),
        ("at 2 pm on 3 April 2025", &[("2025-04-03T14:00:00Z", "2 pm on 3 April 2025")], &["2025-04-03T02:00:00Z"]),
        ("3 Apr 2025 10:00\n4 Apr 2025 11:00", &[("2025-04-04T11:00:00", "4 Apr 2025 11:00")], &["2025-04-03T11:00:00", "2025-04-04T10:00:00", "2025-04-03T00:00:00"]),
        ("3 April 2025", &[("2025-04-03T00:00:00Z", "3 April 2025")], &["2025-04-03T12:00:00Z"]),
    ]);
}

#[test]
fn two_values_are_the_same_as_a_value_and_its_source_are() {
    assert!(same(&Sought::text("ACME Ltd."), &Sought::text("Acme, ltd")));
    assert!(!same(&Sought::text("1.5"), &Sought::text("15")));
    assert!(!same(&Sought::text("$"), &Sought::text("€")));
    for (a, b, is_same) in [
        ("25/12/2018", "2018-12-25", true),
        ("25-12-18", "25 Dec 2018", true),
        ("03/04/2025", "2025-03-04", true),
        ("03/04/2025", "2025-04-03", true),
        ("03/04/2025", "3.4.25", true),
        ("03/03/2025", "3 March 25", true),
        ("03/04/2025", "04/03/2025", false),
        ("25/12/2018", "2018-12-26", false),
        ("by 25/12/2018", "2018-12-25", false),
    ] {
        assert_eq!(same(&Sought::text(a), &Sought::text(b)), is_same, "{a}, {b}");
    }
    assert!(same(&number("20"), &number("2.0e1")));
    assert!(!same(&number("20"), &number("-20")));
    assert!(same(&date("2025-04-03T10:00:00Z"), &date("2025-04-03T12:00:00+02:00")));
    assert!(!same(&date("2025-04-03T10:00:00Z"), &date("2025-04-03T10:00:00+02:00")));
}
