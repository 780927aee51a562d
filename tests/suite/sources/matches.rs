//! What is found in a source, and what is not. Each row is a source and some values:
//!
//! | written | means |
//! | --- | --- |
//! | `"5"` | It is found. |
//! | `"5 @ five"` | It is found, and this is its first span. |
//! | `"?5"` | It is found only by one of two readings. |
//! | `"!5"` | It is not found. |

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use llm_json_core::LlmOutput;
use llm_json_core::read::Decoder;
use llm_json_core::source::{Evidence, Source};
use serde_json::{Value, json};

type Row<'a> = (&'a str, &'a [&'a str]);

fn check(rows: &[Row<'_>], find: impl Fn(&Source, &str) -> Evidence) {
    let mut wrong = Vec::new();
    for &(text, values) in rows {
        let source = Source::new(text);
        for &expected in values {
            let unmarked = expected.strip_prefix(['?', '!']).unwrap_or(expected);
            let (value, place) = unmarked.split_once(" @ ").unwrap_or((unmarked, ""));
            let evidence = find(&source, value);
            let mark = match evidence.spans() {
                [] => "!",
                spans if spans.iter().all(|span| span.has_two_readings) => "?",
                _ => "",
            };
            let got = match evidence.spans().first().filter(|_| !place.is_empty()) {
                Some(span) => format!("{mark}{value} @ {}", &text[span.range.clone()]),
                None => format!("{mark}{value}"),
            };
            if got != expected {
                wrong.push(format!("{text:?}: {got:?}, and not {expected:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

pub(super) fn texts(rows: &[Row<'_>]) {
    check(rows, Source::find_text);
}

pub(super) fn numbers(rows: &[Row<'_>]) {
    check(rows, |source, number| source.find_number(number));
}

/// As the fields of a date's or a time's type, which unlike strings are not sought as their digits.
pub(super) fn dates(rows: &[Row<'_>]) {
    fn seek<T: serde::de::DeserializeOwned>(
        decoder: Decoder<T>,
        source: &Source,
        value: &str,
    ) -> Option<Evidence> {
        let read = decoder.decode_with_sources(json!(value).to_string(), [source]).ok()?;
        Some(read.evidence("").cloned().unwrap_or_default())
    }
    let of_format = |format: &str| -> Decoder<Value> {
        crate::support::decoder(json!({"type": "string", "format": format}))
    };
    check(rows, |source, value| {
        seek(NaiveDate::decoder(), source, value)
            .or_else(|| seek(of_format("date-time"), source, value))
            .or_else(|| seek(of_format("time"), source, value))
            .or_else(|| seek(NaiveDateTime::decoder(), source, value))
            .or_else(|| seek(NaiveTime::decoder(), source, value))
            .unwrap_or_else(|| source.find_text(value))
    });
}

#[test]
#[rustfmt::skip]
fn a_dash_or_a_word_is_a_sign_only_if_it_joins_nothing() {
    let signed = [
        "今天气温为-5度", "残高-5円", "잔액-5원", "ｺｽﾄ-5", "อุณหภูมิ-5", "气温：-5度", "（-5）", "从8度降到-5度",
        "2024年利润-5元", "气温**-5**度", "Net USD-5", "3 RM-5", "Net **-5**", "*-5*", "_-5_", "`-5`", r"Net \-5",
        "**Net:**-5", "Net -**5**", r"Net -\$5", "* **-$5**", "10^-5", "气温零下5度", "минус 5 градусов", "マイナス5度",
        "영하 5도", "It was negative 5", "minus $5", "-\u{200e}5", "-<span>5</span>", "&minus;5",
    ];
    let signed = signed.map(|text| (text, &["-5", "!5"][..]));
    numbers(&signed);
    texts(&signed);
    let joined = [
        "3-5度", "第3-5条", "3度-5度", "3 公里-5 公里", "3시-5시", "3€-5€", "3 USD-5 USD", "COVID-5", "PHP-5", "XUSD-5",
        r"3\-5", r"AB\-5", "3-**5**", "30分钟-5小时", "一架歼-5战斗机", "<td>-</td><td>5</td>", "Loss   -    5",
    ];
    numbers(&joined.map(|text| (text, &["5", "!-5"][..])));
    texts(&joined.map(|text| (text, &["5"][..])));
}

#[test]
fn each_word_for_a_count_has_its_own_value() {
    let english = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
        fourteen fifteen sixteen seventeen eighteen nineteen";
    let tens = "twenty thirty forty fifty sixty seventy eighty ninety";
    let han = "〇 一 二 三 四 五 六 七 八 九 十";
    let words = english.split(' ').zip(0..).chain(tens.split(' ').zip((20..).step_by(10)));
    for (word, value) in words.chain(han.split(' ').zip(0..)) {
        assert!(Source::new(word).find_number(value).is_found(), "{word}");
    }
}

#[test]
fn no_two_days_are_the_same() {
    let years = [1899, 1900, 1901, 1999, 2000, 2001, 2023, 2024, 2025, 2099, 2100, 2101];
    let ends = |year| ["01-01", "02-28", "03-01", "12-31"].map(|day| format!("{year}-{day}"));
    let days = Vec::from_iter(years.into_iter().flat_map(ends));
    let source = Source::new(days.join("\n"));
    for day in days {
        assert_eq!(source.find_text(&day).spans().len(), 1, "{day}");
    }
    // A zone can carry a time over the end of a year.
    for year in [1900, 2000, 2024, 2025] {
        let late = format!("{}-12-31T23:30:00-01:00", year - 1);
        dates(&[(&late, &[&format!("{year}-01-01T00:30:00Z")])]);
    }
}

#[test]
#[rustfmt::skip]
fn text_is_found_from_a_words_start_to_a_words_end() {
    texts(&[
        ("ACME  Ltd.,\r\nLondon", &["Acme Ltd, London @ ACME  Ltd.,\r\nLondon", "acme ltd. @ ACME  Ltd.", "!Acm", "!cme", "!Acme London", "!", "! "]),
        ("It shall not be paid.", &["shall not be", "!shall be paid", "!shall no"]),
        ("We can't pay Acme's bill", &["Acme", "we can’t @ We can't", "!We can"]),
        ("an X-Men T-shirt, d'Arcy, Ann's", &["X-Men", "Arcy", "Ann"]),
        ("Take 12.5 mg, or 1,250 mg", &["12.5mg @ 12.5 mg", "!5 mg", "!125 mg", "!Take 12", "!250 mg"]),
        ("The mean loss of blood in the group was 58.8 mL", &["!The mean loss of blood in the group was 58.", "!was 58.", "!The mean loss of blood in the group was 5"]),
        ("SummaryEvent McDonald", &["Event", "summary event @ SummaryEvent", "!Donald"]),
        ("Main St 5,10115,Berlin", &["10115", "Main St 5", "!1011"]),
        ("INV-2024-0017 16GB", &["!inv 2024/0017", "16 gb @ 16GB", "!INV-2024-17", "!INV20240017", "!6GB"]),
        ("a (b) c: 5 €", &["(b)", "[b] @ b", "€", "!$"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn text_is_found_whatever_its_unicode_form() {
    texts(&[
        ("Cafe\u{301} Straße ΟΔΟΣ İzmir", &["CAFÉ @ Cafe\u{301}", "strasse @ Straße", "οδος @ ΟΔΟΣ", "izmir @ İzmir", "!Cafe"]),
        ("Nguyễn Việt má", &["Vie\u{302}\u{323}t @ Việt", "NGUYỄN @ Nguyễn", "!ma", "!mà", "!Nguyên"]),
        ("ﬁnal oﬃce Acme™", &["final office @ ﬁnal oﬃce", "Acme", "!inal"]),
        ("co\u{ad}operate inter-\r\nnational 5\u{a0}kg", &["cooperate @ co\u{ad}operate", "international @ inter-\r\nnational", "5 kg @ 5\u{a0}kg", "!operate"]),
        ("本合同由北京某某科技有限公司（下称甲方）签订", &["北京某某科技有限公司", "(下称甲方) @ 下称甲方", "!北京科技"]),
        ("ｶﾞｽ料金はＡＢＣ社が", &["ガス @ ｶﾞｽ", "abc社 @ ＡＢＣ社", "!カ", "!社か"]),
        ("서울에서 각", &["서울", "!가"]),
        ("رقم ١٢٣ كتـــاب", &["رقم 123 @ رقم ١٢٣", "كتاب @ كتـــاب", "!12"]),
        ("10² m² Smith¹²", &["m2 @ m²", "Smith", "!102"]),
        ("x¹² ①② Żuraw", &["x12 @ x¹²", "żuraw @ Żuraw", "!x1", "!x12 12", "!Zuraw"]),
        ("Hawaií ١٪", &["1 @ ١", "!Hawaii"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_number_is_found_whole_in_any_usual_notation() {
    numbers(&[
        ("1.250,50 €", &["1250.5 @ 1.250,50", "1.2505e3 @ 1.250,50", "!1.25", "!250.5", "!50", "!1250", "!-1250.5"]),
        ("$1,200.00 or 5000000", &["1200 @ 1,200.00", "!200", "!1", "!0", "!500000"]),
        ("12.5 12·5 ١٢٫٥ １２．５", &["12.5", "!5", "!12", "!125"]),
        ("12,34,567 1'000.5 1\u{202f}250", &["1234567 @ 12,34,567", "1000.5 @ 1'000.5", "1250 @ 1\u{202f}250", "!250"]),
        ("1 250 and 2 000 000,5", &["?1250 @ 1 250", "?250", "2000000.5 @ 2 000 000,5", "!2", "!0", "!0.5"]),
        ("p = .05, No.7, 007", &["0.05 @ .05", "7", "!5", "!0.7"]),
        ("Widget,3,125.50,-2", &["3", "125.5 @ 125.50", "-2", "!3125.5"]),
        ("3,125,Widget\n12,40.50", &["3", "125", "40.5 @ 40.50", "!3125"]),
        ("version 1.2.3", &["!1.2", "!2.3", "!3"]),
        ("RM9.00 19%", &["9 @ 9.00", "19", "0.19 @ 19%", "!9.5"]),
        ("1½ and 2 3/4, 1/2", &["1.5 @ 1½", "2.75 @ 2 3/4", "!11", "!0.5"]),
        ("⅓ m² ¾/l", &["0.75 @ ¾", "!1", "!2", "!3"]),
        ("1.5e-3, 2 × 10^6, 3x10⁻², a4e2b", &["0.0015 @ 1.5e-3", "2e6 @ 2 × 10^6", "0.03 @ 3x10⁻²", "!1.5", "!400"]),
        ("12345678901234567890123 9007199254740993", &["12345678901234567890123", "!9007199254740992"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_part_of_a_number_is_not_found() {
    numbers(&[
        ("3万5000円", &["35000 @ 3万5000", "!30000", "!5000", "!3"]),
        ("1億2000万、4億5,000万", &["1.2e8 @ 1億2000万", "4.5e8 @ 4億5,000万", "!1e8", "!2e7", "!5e7"]),
        ("half a million", &["5e5 @ half a million", "!1e6"]),
        ("a quarter of a million", &["!1e6"]),
        ("two and a half, 3 and a half million", &["2.5 @ two and a half", "3.5e6 @ 3 and a half million", "!2", "!3", "!3.5"]),
        ("a million and a half", &["1.5e6 @ a million and a half", "!1e6"]),
        ("$3bn, $1.2M, 5 Mio. €, a 7k run", &["3e9 @ 3bn", "1.2e6 @ 1.2M", "5e6 @ 5 Mio", "?7", "!3", "!1.2", "!5"]),
        ("1,2 Millionen", &["1.2e6 @ 1,2 Millionen", "!1.2"]),
        ("minus five degrees, plus or minus 2", &["-5 @ minus five", "2", "!5"]),
        ("CI -0.9--0.5, pages 10--20", &["-0.5", "20", "!0.5"]),
        ("ten minus five, 9 minus 2, it is minus 7, at dawn minus 8", &["5 @ five", "2", "-7 @ minus 7", "!7", "!8"]),
        ("2 3/4", &["2.75 @ 2 3/4", "!2", "!3", "!4"]),
        ("$5,000 or €7.000", &["5000 @ 5,000", "7000 @ 7.000", "!5", "!7"]),
    ]);
    dates(&[
        ("14:00 (UTC-05:00)", &["19:00:00Z @ 14:00 (UTC-05:00", "!14:00:00Z", "!05:00:00"]),
        ("April 3, 20 people came. On 4 April 21.5 mm fell", &["!2020-04-03", "!2021-04-04"]),
        ("3 Apr 20 at noon", &["2020-04-03 @ 3 Apr 20"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_sign_counts() {
    numbers(&[
        ("−3 and -$4, $-5, − 6", &["-3 @ −3", "-4 @ -$4", "-5", "-6 @ − 6", "!3", "!4", "!5", "!6"]),
        ("(3) ($1,200) 7.00-", &["?-3 @ (3)", "3", "?-1200 @ ($1,200)", "-7 @ 7.00-", "?7 @ 7.00"]),
        ("3-5, 6 - 8, COVID-19, 1%–2%", &["5", "8", "19", "2", "!-5", "!-8", "!-19", "!-2", "!-3"]),
        ("-0.00", &["0 @ 0.00", "-0.0 @ 0.00"]),
        ("4 − 6, 7.00- due", &["?-6 @ − 6", "6", "-7 @ 7.00-"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_number_may_be_in_words() {
    numbers(&[
        ("Three of twenty-one", &["3 @ Three", "21 @ twenty-one", "!20", "!1"]),
        ("two thousand three hundred and five; a million", &["2305 @ two thousand three hundred and five", "1e6 @ a million", "!2000", "!5"]),
        ("between one hundred and two hundred", &["100 @ one hundred", "200 @ two hundred", "!102"]),
        ("1.2 million, $3bn, 5k, 7 m", &["1200000 @ 1.2 million", "3e9 @ 3bn", "5000 @ 5k", "7", "!1.2", "!1e6", "!7e6"]),
        ("三百五十元，十二人，1.5万，一千零五", &["350 @ 三百五十", "12 @ 十二", "15000 @ 1.5万", "1005 @ 一千零五", "!300"]),
        ("someone stoned", &["!1"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_other_numbers_settle_a_separator() {
    numbers(&[
        ("1,250", &["?1250 @ 1,250", "?1.25 @ 1,250", "!250"]),
        ("1,250 at 3.50", &["1250 @ 1,250", "!1.25"]),
        ("1,250 zu 3,50", &["1.25 @ 1,250", "!1250"]),
        ("§ 2.1: 1.250 EUR", &["1250 @ 1.250"]),
        ("1,250 people", &["?1250", "?1.25"]),
        ("1,250 people, or 12.5%", &["1250", "!1.25"]),
        ("Betrag: 1.250 €", &["1250", "!1.25"]),
        ("$1,250 or 2,500 USD", &["1250", "2500", "!1.25"]),
        ("1,759 €/l", &["?1.759", "?1759"]),
        ("3,50 € und 1,759 €", &["?1.759"]),
        ("Total 1 250,50 EUR", &["?1250.5", "?1", "?250.5"]),
        ("Total: 1 250,50 EUR", &["1250.5", "?1"]),
        ("Bolt 2 150.00", &["?2", "?150", "?2150"]),
        ("Pin 3 12.50\nBolt 2 150.00\n1 250 people", &["2", "150", "?2150", "?250"]),
        ("Tel 01 23 45\nPopulation 1 250", &["?250"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_date_is_found_in_any_usual_spelling() {
    dates(&[
        ("1er février 2024, 29. März 1999", &["2024-02-01 @ 1er février 2024", "1999-03-29 @ 29. März 1999"]),
        ("29/02/2023 31 April 2025 10.1.2.25", &["!2023-03-01", "!2025-05-01", "!2025-02-01"]),
        ("31/12/2024 29/02/2024", &["2024-12-31 @ 31/12/2024", "2024-02-29 @ 29/02/2024", "!2025-01-01", "!2024-03-01"]),
        ("April 3, 10:30", &["!2010-04-03"]),
        ("Due: 2025-04-03 (net)", &["2025-04-03 @ 2025-04-03", "!2025-04-04"]),
        ("Due: 2025/4/3 (net)", &["2025-04-03 @ 2025/4/3", "!2025-04-04"]),
        ("Due: 20250403 (net)", &["2025-04-03 @ 20250403", "!2025-04-04"]),
        ("Due: 3 April 2025 (net)", &["2025-04-03 @ 3 April 2025", "!2025-04-04"]),
        ("Due: 3rd day of April, 2025 (net)", &["2025-04-03 @ 3rd day of April, 2025", "!2025-04-04"]),
        ("Due: April 3rd, 2025 (net)", &["2025-04-03 @ April 3rd, 2025", "!2025-04-04"]),
        ("Due: Apr. 3,\r\n2025 (net)", &["2025-04-03 @ Apr. 3,\r\n2025", "!2025-04-04"]),
        ("Due: 03-APR-25 (net)", &["2025-04-03 @ 03-APR-25", "!2025-04-04"]),
        ("Due: 3APR2025 (net)", &["2025-04-03 @ 3APR2025", "!2025-04-04"]),
        ("Due: 3. April 2025 (net)", &["2025-04-03 @ 3. April 2025", "!2025-04-04"]),
        ("Due: 3 de abril de 2025 (net)", &["2025-04-03 @ 3 de abril de 2025", "!2025-04-04"]),
        ("Due: 3 avr. 2025 (net)", &["2025-04-03 @ 3 avr. 2025", "!2025-04-04"]),
        ("Due: 2025年4月3日 (net)", &["2025-04-03 @ 2025年4月3日", "!2025-04-04"]),
        ("Due: 2025년 4월 3일 (net)", &["2025-04-03 @ 2025년 4월 3일", "!2025-04-04"]),
        ("Due: 3 tháng 4 năm 2025 (net)", &["2025-04-03 @ 3 tháng 4 năm 2025", "!2025-04-04"]),
        ("Due: 03.04.2025 (net)", &["2025-04-03 @ 03.04.2025", "!2025-04-04"]),
        ("Due: 2025 Apr 3 (net)", &["2025-04-03 @ 2025 Apr 3", "!2025-04-04"]),
        ("Due: 3 апреля 2025 (net)", &["2025-04-03 @ 3 апреля 2025", "!2025-04-04"]),
        ("Due: 3 kwietnia 2025 (net)", &["2025-04-03 @ 3 kwietnia 2025", "!2025-04-04"]),
        ("Due: 3 Nisan 2025 (net)", &["2025-04-03 @ 3 Nisan 2025", "!2025-04-04"]),
        ("Due: 2025. április 3 (net)", &["2025-04-03 @ 2025. április 3", "!2025-04-04"]),
        ("Due: 3 Απριλίου 2025 (net)", &["2025-04-03 @ 3 Απριλίου 2025", "!2025-04-04"]),
        ("Due: 3 أبريل 2025 (net)", &["2025-04-03 @ 3 أبريل 2025", "!2025-04-04"]),
        ("Due: 3 Ap-\nril 2025 (net)", &["2025-04-03 @ 3 Ap-\nril 2025", "!2025-04-04"]),
        ("Due: 3<sup>rd</sup> April 2025 (net)", &["2025-04-03 @ 3<sup>rd</sup> April 2025", "!2025-04-04"]),
        ("Due: 4/3/25, ٠٥/٠٦/٢٠٢٥", &["?2025-04-03 @ 4/3/25", "?2025-06-05"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_other_dates_settle_the_order() {
    dates(&[
        ("03/04/2025", &["?2025-04-03 @ 03/04/2025", "?2025-03-04 @ 03/04/2025"]),
        ("03/04/2025 to 25/04/2025", &["2025-04-03 @ 03/04/2025", "!2025-03-04"]),
        ("03/04/2025 to 04/25/2025", &["2025-03-04 @ 03/04/2025", "!2025-04-03"]),
        ("03/04/2025, 04/25/2025, 25/04/2025", &["?2025-03-04 @ 03/04/2025", "?2025-04-03 @ 03/04/2025"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_time_is_found_on_its_own_clock() {
    dates(&[
        ("8:13:39 PM, 12 a.m., 3.30pm", &["20:13:39 @ 8:13:39 PM", "00:00:00Z @ 12 a.m", "15:30:00 @ 3.30pm", "!08:13:39", "!20:13:00", "!13:39:00", "!12:00:00"]),
        ("14h30, 9.15 Uhr, 午後3時20分, noon, 7.45", &["14:30:00 @ 14h30", "09:15:00 @ 9.15 Uhr", "15:20:00 @ 午後3時20分", "12:00:00 @ noon", "!07:45:00"]),
        ("10:00-11:00", &["10:00:00Z @ 10:00", "11:00:00 @ 11:00"]),
        ("01:30 +02:00", &["23:30:00Z @ 01:30 +02:00", "01:30:00 @ 01:30 +02:00", "!01:30:00Z", "!23:30:00"]),
        ("2025-04-03T10:30:00.5-05:00", &["2025-04-03T15:30:00.500Z @ 2025-04-03T10:30:00.5-05:00", "2025-04-03", "!2025-04-03T10:30:00.5Z"]),
        ("at 2 pm on 3 April 2025", &["2025-04-03T14:00:00Z @ 2 pm on 3 April 2025", "!2025-04-03T02:00:00Z"]),
        ("3 Apr 2025 10:00\n4 Apr 2025 11:00", &["2025-04-04T11:00:00 @ 4 Apr 2025 11:00", "!2025-04-03T11:00:00", "!2025-04-04T10:00:00", "!2025-04-03T00:00:00"]),
        ("3 April 2025", &["2025-04-03T00:00:00Z @ 3 April 2025", "!2025-04-03T12:00:00Z"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn digits_are_one_number_only_if_they_are_grouped_as_numbers_are() {
    numbers(&[
        ("12'34 or 1234'567 or 1.5'250", &["34", "567", "1.5", "!1234567", "!15250"]),
        ("1234 567 or 8 90 or 2.5 125", &["567", "!1234567", "!890", "!25125", "!2.5125"]),
        ("1.23.456 or 1,2345,678 or 1,234,56,789 or 1,234'567,890", &["!123456", "!12345678", "!123456789", "!1234567890"]),
        ("$.5, -.25, (.75)", &["0.5 @ .5", "-0.25 @ -.25", "?0.75 @ .75", "!5", "!25", "!-25", "!75"]),
        ("1,250, and more", &["?1250 @ 1,250", "!250"]),
        ("$1.259 a gallon", &["?1.259"]),
        ("1,234,567 and 2.500", &["2.5 @ 2.500", "!2500"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn only_a_usual_fraction_is_added_to_the_number_before_it() {
    numbers(&[
        ("3 1/5, 6 2/4, 7 5/4, 8 1/2/2025", &["3", "6", "7", "8", "!3.2", "!6.5", "!8.25", "!8.5"]),
        ("a quarter of a million", &["!5e5"]),
        ("①②", &["!0.5"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_letter_is_a_scale_only_where_it_is_written_as_one() {
    numbers(&[
        ("2m, 3 M, 4b, 5 B, 6 k, 7 e2", &["2", "7", "!2e6", "!3e6", "!4e9", "!5e9", "!6e3", "!700"]),
        ("2M, $3m, 4B, $5b, 6 Tsd.", &["2e6 @ 2M", "3e6 @ 3m", "4e9 @ 4B", "5e9 @ 5b", "6e3 @ 6 Tsd", "!3", "!5", "!6"]),
        ("id a4e2 or 5e3f", &["!400", "!5000"]),
        ("1.2\nmillion, 3-million, page 4. Million, 5 mN", &["1.2e6 @ 1.2\nmillion", "3e6 @ 3-million", "5", "!1.2", "!3", "!4e6"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn each_numeral_has_its_own_value() {
    numbers(&[
        ("2 lakh, 3 crore, 4 billion, 5 trillion", &["2e5 @ 2 lakh", "3e7 @ 3 crore", "4e9 @ 4 billion", "5e12 @ 5 trillion", "!2", "!3", "!4", "!5"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn numerals_that_make_no_one_number_are_not_added_up() {
    numbers(&[
        ("twenty-one five", &["21 @ twenty-one", "5 @ five", "!26"]),
        ("one hundred two hundred", &["!300"]),
        ("one thousand two thousand", &["!3000"]),
        ("2thousand500", &["!2500"]),
        ("3万5,250円", &["35250 @ 3万5,250", "!34750"]),
        ("1万2000,以上", &["12000 @ 1万2000"]),
        ("3万5,以上", &["!30005"]),
        ("5千克", &["5"]),
        ("1万10,000", &["!20000"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn no_two_days_are_the_same_and_a_day_that_never_was_is_no_other() {
    dates(&[
        ("29 Feb 1900, 29 Feb 2000, 29 Feb 2100", &["2000-02-29 @ 29 Feb 2000", "!1900-02-29", "!1900-03-01", "!2100-02-29", "!2100-03-01"]),
        ("0 April 2025", &["!2025-03-31"]),
        ("3 Apr 99", &["1999-04-03 @ 3 Apr 99", "!1801-04-03"]),
        ("3 (April) 2025, 4 ... April 2025, 5; April 2025", &["!2025-04-03", "!2025-04-04", "!2025-04-05"]),
        ("3 apя 2025, 4 aprя 2025, 5 má 2025", &["!2025-04-03", "!2025-04-04", "!2025-03-05"]),
        ("1.3/4/2025", &["?2025-04-03 @ 3/4/2025"]),
        ("Due 3 Apr 25: pay. Ref 4 Apr 25 (7)", &["2025-04-03 @ 3 Apr 25", "2025-04-04 @ 4 Apr 25"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_version_or_a_code_does_not_settle_the_order_of_a_date() {
    dates(&[
        ("03/04/2025, v1.15.10", &["?2025-04-03 @ 03/04/2025", "?2025-03-04 @ 03/04/2025"]),
        ("03/04/2025 to 25.04.2025", &["!2025-03-04"]),
        ("03/04/2025 to 25/04/25", &["!2025-03-04"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn each_part_of_a_time_counts() {
    dates(&[
        ("3時半, 上午12時5分, midnight", &["03:30:00 @ 3時半", "00:05:00 @ 上午12時5分", "00:00:00 @ midnight", "!03:00:00", "!12:05:00"]),
        ("下午3个, 15:00 am, 24:10, 10:60", &["!03:00:00", "!00:10:00", "!11:00:00"]),
        ("下午3个", &["!15:00:00"]),
        ("晚上8点, 晚上12点, 晚上1点", &["20:00:00 @ 晚上8点", "!12:00:00", "!13:00:00"]),
        ("9時20分15秒", &["09:20:15 @ 9時20分15秒", "!09:19:45"]),
        ("10:30:15.25", &["10:30:15.250 @ 10:30:15.25", "!10:30:15", "!10:30:15.52", "!10:30:15.025", "!10:30:15.07"]),
        ("10:30:00.5", &["!10:30:00", "!10:30:01", "!10:29:59.5"]),
        ("10:30:15, 9時20分15秒半", &["10:30:15.000 @ 10:30:15", "09:20:15.5 @ 9時20分15秒半"]),
        ("9 30 pm", &["!21:30:00"]),
        ("10:30:00+0545", &["04:45:00Z @ 10:30:00+0545", "!10:30:00Z"]),
        ("10:30 +15:00, 11:30 +02:60", &["!19:30:00Z", "!08:30:00Z"]),
        ("10:30 sharp, 11:30. Z is next", &["10:30:00+02:00 @ 10:30", "11:30:00+02:00 @ 11:30"]),
        ("2025-04-03 01:30 +02:00", &["2025-04-02T23:30:00Z @ 2025-04-03 01:30 +02:00", "!2025-04-03T23:30:00Z"]),
        ("10:30:00 PM", &["22:30:00", "!10:30:00"]),
    ]);
    texts(&[
        ("10:30:00 PM", &["10:30:00"]),
        ("due at 12:00", &["!noon", "!12 pm"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_start_of_a_time_or_a_length_of_time_is_no_time() {
    dates(&[
        ("下午3点20, 4点一刻, 5点二十分, 6時75分, 7時20分15", &["!15:00:00", "!04:00:00", "!05:00:00", "!06:00:00", "!07:20:00"]),
        ("3時間, 4시간, 5時間20分, 6点十分", &["!03:00:00", "!04:00:00", "!05:00:00", "!06:00:00"]),
        ("3時20分半", &["03:20:30 @ 3時20分半", "!03:30:00", "!03:20:00"]),
        ("14h60, 9時60分", &["!15:00:00", "!10:00:00"]),
        ("3時 半額", &["!03:00:00", "!03:30:00"]),
        ("3点一起走, 4時 20人, 5시 반", &["03:00:00 @ 3点", "04:00:00 @ 4時", "!05:00:00"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_time_belongs_only_to_a_date_that_is_near() {
    dates(&[
        ("3 Apr 2025, by 10:00 on 4 Apr 2025", &["2025-04-04T10:00:00 @ 10:00 on 4 Apr 2025"]),
        ("3 April 2025, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on at 10:30", &["!2025-04-03T10:30:00"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_exponent_keeps_its_sign_in_a_string() {
    texts(&[
        ("tol 1e-5", &["1e-5", "1E−5", "!1e5", "!1e+5"]),
        ("tol 1e5", &["1e5", "1e+5", "!1e-5"]),
        ("10^-3", &["10^-3", "10⁻³", "!10^3", "!10³"]),
        ("10⁻³ M", &["10⁻³ M", "10^-3 M", "10-3 M", "!10³ M", "!10^3 M"]),
        ("10³ M", &["10^3 M", "!10⁻³ M", "!10^-3 M"]),
        ("Type E-5, 550e-8400, shown¹⁻³", &["E5", "550e8400", "!shown 1, 3"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn am_or_pm_reaches_over_a_range() {
    dates(&[
        ("Meeting 2:00-3:00 pm", &["14:00:00", "15:00:00", "!02:00:00", "!03:00:00"]),
        ("11:00-1:00 pm", &["11:00:00", "13:00:00", "!23:00:00"]),
        ("11:00 to 1 a.m.", &["23:00:00", "01:00:00", "!11:00:00"]),
        ("between 12:00 and 12:30 pm", &["12:00:00", "!00:00:00"]),
        ("8:00 – 8:00 pm", &["08:00:00", "20:00:00"]),
        ("2:00:00-3:00 pm", &["14:00:00Z", "15:00:00", "!02:00:00"]),
        ("2-3 pm", &["14:00:00", "15:00:00", "!02:00:00"]),
        ("Room 2 - 3 pm", &["15:00:00", "!14:00:00", "!02:00:00"]),
        ("2:00 am-3:00 pm", &["02:00:00", "!14:00:00"]),
        ("2:00\n- 3:00 pm", &["02:00:00", "!14:00:00"]),
        ("2:00 p.m.-3:00", &["15:00:00", "!03:00:00"]),
        ("下午2点到3点", &["14:00:00", "15:00:00", "!03:00:00"]),
        ("3 pm and 10:00", &["10:00:00", "!22:00:00"]),
        ("2:00-3:00", &["02:00:00", "03:00:00", "!14:00:00", "!15:00:00"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_day_ends_at_24_00() {
    dates(&[
        ("3 April 2025 24:00", &["2025-04-04T00:00:00Z", "2025-04-03", "!2025-04-03T00:00:00Z", "!2025-04-04"]),
        ("24:00 on 3 April 2025", &["2025-04-04T00:00:00Z", "!2025-04-03T00:00:00Z"]),
        ("24:30, 24時間", &["!00:30:00", "!00:00:00"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_zone_behind_utc_is_told_from_a_range() {
    dates(&[
        ("01:30 −02:00", &["03:30:00Z", "!01:30:00Z"]),
        ("10:00 -11:00", &["10:00:00Z", "11:00:00", "!21:00:00Z"]),
        ("22:00-02:00", &["22:00:00Z", "02:00:00", "!00:00:00Z"]),
        ("14:30 −5 °C", &["14:30:00Z", "!19:30:00Z"]),
        ("14:30 −02:00", &["16:30:00Z", "14:30:00-02:00", "!14:30:00+02:00", "!02:00:00"]),
        ("14:30−02:00", &["16:30:00Z", "14:30:00-02:00", "!14:30:00+02:00", "!02:00:00"]),
        ("14:30 -02:00", &["16:30:00Z", "14:30:00-02:00", "!14:30:00+02:00", "!02:00:00"]),
        ("14:30 -0200", &["16:30:00Z", "14:30:00-02:00", "!14:30:00+02:00", "!02:00:00"]),
        ("14:30 UTC −2", &["16:30:00Z", "14:30:00-02:00", "!14:30:00+02:00", "!02:00:00"]),
        ("2025-04-03T14:30-02:00", &["16:30:00Z", "14:30:00-02:00", "!14:30:00+02:00", "!02:00:00"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_stamps_of_calendars_and_logs_are_read() {
    dates(&[
        ("LOT143000, 2001:14:30", &["!14:30:00"]),
        ("20250403T143015.5", &["14:30:15.5", "!14:29:45.5", "!14:30:14.5"]),
        ("20250403T146000, 20250403T093099", &["!15:00:00", "!09:31:39"]),
        ("20250403T143000Z", &["2025-04-03T14:30:00Z", "!2025-04-03T00:00:00Z", "!2025-04-03T14:30:00+02:00"]),
        ("20250403T093000.0-0500", &["2025-04-03T14:30:00Z", "!2025-04-03T00:00:00Z", "!2025-04-03T14:30:00+02:00"]),
        ("[03/Apr/2025:14:30:00 +0000]", &["2025-04-03T14:30:00Z", "!2025-04-03T00:00:00Z", "!2025-04-03T14:30:00+02:00"]),
        ("Thu Apr  3 14:30:00 UTC 2025", &["2025-04-03T14:30:00Z", "!2025-04-03T00:00:00Z", "!2025-04-03T14:30:00+02:00"]),
        ("Thu Apr 03 16:30:00 +0200 2025", &["2025-04-03T14:30:00Z", "!2025-04-03T00:00:00Z", "!2025-04-03T14:30:00+02:00"]),
        ("Apr 3 10:00:00 2025\nApr 4 11:00:00 2025", &["2025-04-04T11:00:00", "2025-04-03", "!2025-04-03T11:00:00"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_range_may_end_on_the_next_day() {
    dates(&[
        ("3 April 2025, 22:00-02:00", &["2025-04-03T22:00:00", "2025-04-04T02:00:00", "02:00:00", "!2025-04-03T02:00:00"]),
        ("3 April 2025, 10pm-2am", &["2025-04-04T02:00:00", "!2025-04-03T02:00:00"]),
        ("3 April 2025, 11:00 pm to 1:00", &["2025-04-04T01:00:00", "!2025-04-05T01:00:00"]),
        ("22:00 to 02:00 on 4 April 2025", &["2025-04-04T02:00:00", "!2025-04-05T02:00:00"]),
        ("3 April 2025, 02:00-22:00", &["2025-04-03T22:00:00", "!2025-04-04T22:00:00"]),
        ("3 April 2025, 22:00 stop 02:00", &["2025-04-03T02:00:00"]),
        ("3 April 2025, 22:00 and 02:00", &["2025-04-03T02:00:00"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_dash_after_the_sign_of_a_unit_makes_a_range() {
    numbers(&[
        ("6\"-8\", 5'-10\", 5℃-12℃, 5°-14°", &["8", "10", "12", "14", "!-8", "!-10", "!-12", "!-14"]),
        ("[\"5\",\"-8\"] 5°, -14°", &["-8", "-14", "!8", "!14"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_symbol_may_be_left_out_but_not_contradicted() {
    texts(&[
        ("so A- here", &["!A+", "?A", "A-"]),
        ("so €100 here", &["!$100", "100"]),
        ("so 5 € here", &["!5%"]),
        ("so >5 here", &["!<5", "?5"]),
        ("so p > 0.05 here", &["!p < 0.05"]),
        ("so p <= 0.05", &["!p < 0.05", "P≤0.05"]),
        ("x ≠ 3, y ≥ 3, z <5", &["!x = 3", "!y ≦ 3", "y ⩾ 3", "!z ~5"]),
        ("so C# here", &["!C++", "C♯", "!C+"]),
        ("ok 👎", &["!ok 👍"]),
        ("take .5 mg", &["!5 mg", "!take 5 mg"]),
        ("so -.5 mg", &["!5 mg"]),
        ("It ends. 5 mg", &["!.5 mg", "5 mg"]),
        ("so 9.00 here", &["$9.00"]),
        ("so = ＄ 9.00 here", &["$9.00"]),
        ("5 +/- 2", &["5 ± 2"]),
        ("NO .5", &["No. 5"]),
        ("Take 5 mg daily", &["!<5 mg", "!≥5 mg"]),
        ("Grade A", &["!A+", "!A-"]),
        ("Blood group O, type C", &["!O-", "!C++", "!C#"]),
        ("aged 18+", &["18+", "?18"]),
        ("aged 18", &["!18+"]),
        ("a 5' pole", &["!5\"", "5′", "5"]),
        ("a 5 MW plant", &["!5 mW", "5 mw"]),
        ("> 5 apples", &["5 apples"]),
        ("pre- and post-op, X-Men", &["pre and post op", "X Men"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_currency_code_counts_as_its_sign_on_either_side() {
    texts(&[
        ("Total EUR 9.00", &["!$9.00", "€9.00", "9.00 €", "!9.00 $"]),
        ("Total 9,50 €", &["!$9.50", "€9.50", "!£9,50"]),
        ("1,250.00 USD", &["$1,250.00", "!€1,250.00"]),
        ("CHF 40, 50 euros", &["!$40", "!$50", "€50"]),
        ("5 € 6 $", &["5 €", "!€6", "6 $"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_minus_sign_in_a_string_is_neither_made_up_nor_left_out() {
    texts(&[
        ("Now: 5.00 in all", &["!-5.00", "!(5.00)", "!5.00-"]),
        ("Now: -5.00 in all", &["!5.00", "(5.00)"]),
        ("Now: −$5.00", &["!5.00", "-5.00"]),
        ("Now: -RM 5.00", &["!RM 5.00"]),
        ("a change of 5%", &["!a change of -5%"]),
        ("a change of -5%", &["!a change of 5%"]),
        ("a (5.00) b", &["-5.00 @ (5.00)", "5.00", "(5.00)"]),
        ("a ($1,250.50) b (1 250) c (5%) d 5.00- e", &["-1,250.50", "-1 250", "-5%", "-5.00"]),
        ("Now: - 5.00", &["5.00"]),
        ("Now: minus\n5", &["minus 5", "!5"]),
        ("555-0100", &["(555) 0100"]),
        ("AB 5", &["AB-5"]),
        ("AB-5", &["AB 5"]),
        ("AB -5", &["AB-5"]),
        ("3 – 5", &["3-5", "5"]),
        ("x -½", &["-½", "-1/2", "!½"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_hyphen_a_range_and_a_bullet_keep_their_number() {
    numbers(&[
        ("5千円-1万円", &["5000", "10000"]),
        ("2024年为-5%", &["-5", "!5"]),
        ("x -½", &["-0.5", "!0.5"]),
        ("- 5", &["5", "?-5"]),
        ("* - 5", &["5", "?-5"]),
        ("\\- 5", &["5", "?-5"]),
        ("3月1日-5月2日", &["5", "?-5"]),
        ("Tea - 5", &["5", "?-5"]),
        ("HER2 negative 5", &["5", "?-5"]),
        ("au moins 5", &["5", "?-5"]),
        ("3胜2负5平", &["5", "?-5"]),
        ("five (5)", &["5", "?-5"]),
        ("Net: (5)", &["-5", "?5"]),
        ("Change: - 5", &["-5", "?5"]),
        ("Loss\t(1,200.50)\t(300)\n22 (6.7%)", &["-1200.5", "?300", "6.7", "?-6.7"]),
        ("Net income negative 5, hace menos 3 grados, Rs 4 cr", &["-5", "!5", "-3", "!3", "4e7"]),
        ("Negative   45\nER negative 12", &["45", "12"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_match_leaves_out_no_negation() {
    texts(&[
        ("This fare is non-refundable.", &["!refundable", "non-refundable", "nonrefundable", "This fare"]),
        ("a non‑exclusive licence, NON TAXABLE", &["!exclusive licence", "!taxable"]),
        ("It is non-\n  refundable, un-\nsafe, UN-\nSIGNED", &["!refundable", "!safe", "unsafe", "!signed"]),
        ("sugar-free, alkohol-frei, contact-less, anti-fog", &["!sugar", "!alkohol", "!contact", "!fog", "sugar free"]),
        ("a Lyon-based maker, Paris-\nbased", &["Lyon", "Paris"]),
        ("该票不可退款，非独家许可", &["!可退款", "不可退款", "!独家许可"]),
        ("南非开普敦", &["开普敦", "南非"]),
        ("Lot No-5", &["5"]),
        ("He is not able to pay", &["!notable", "not able"]),
        ("a notable case", &["!not able"]),
        ("No. Refunds are given.", &["!No refunds"]),
        ("Invoice No. AB12", &["Invoice No AB12"]),
        ("a typical case at Wal Mart", &["?atypical", "?Walmart"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_address_is_one_token() {
    texts(&[
        ("Write to paris.sales@example.org.", &["!sales@example.org", "!example.org", "!paris", "!paris sales example org", "PARIS.SALES@example.org", "Write to"]),
        ("front-desk@example.org, ann+x@example.org.uk", &["!front.desk@example.org", "!frontdesk@example.org", "!ann+x@example.org"]),
        ("pay.example.org.invalid or my-shop.example.se", &["!pay.example.org", "!shop.example.se"]),
        ("See https://www.example.org/rates/2025?x=1, then call", &["!https://www.example.org/rates", "example.org/rates/2025?x=1", "!example.org/rates-2025?x=1", "then call"]),
        ("At https://example.org/ or www.example.com.", &["example.org", "https://example.org", "example.com"]),
        ("http://localhost:8080/a", &["!http://localhost", "http://localhost:8080/a"]),
        ("https://example.org/\nrates", &["https://example.org/rates"]),
        ("Email:ann@example.org;bo@example.org", &["ann@example.org", "bo@example.org"]),
        ("Amazon.com, Node.js/React, SDN.BHD.", &["Amazon", "Node.js", "BHD"]),
        ("请写信给ann@example.org谢谢", &["ann@example.org", "谢谢"]),
        ("PAY.EXAMPLE.ORG.INVALID or my-shop.se", &["!pay.example.org", "!my.shop.se", "my-shop.se"]),
        ("'o'neil@example.org' at api.example.com:8443", &["!neil@example.org", "o'neil@example.org", "api.example.com"]),
    ]);
    numbers(&[
        ("https://example.org/p/120", &["?120"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn markup_is_not_read() {
    texts(&[
        ("<td>Quill &amp; Ink Ltd</td>", &["Quill & Ink Ltd @ Quill &amp; Ink Ltd", "Quill &amp; Ink", "& @ &amp;", "!amp", "!td", "<td>Quill &amp; Ink Ltd</td>"]),
        ("Caf&eacute; Men&#39;s &#x4E2D; R&D;", &["Café @ Caf&eacute;", "Men's", "中", "R&D"]),
        ("<td>5 mg</td><dose>6 mg</dose>", &["!>5 mg", "5 mg", "!>6 mg", "6 mg"]),
        ("<td>&lt;5 mg</td>", &["<5 mg @ &lt;5 mg", "!>5 mg"]),
        ("International <b>Office</b> Supplies", &["International Office Supplies"]),
        ("International [Office](https://example.org/a_b) Supplies", &["International Office Supplies", "https://example.org/a_b", "[Office](https://example.org/a_b)", "![Office](https://example.com/c)"]),
        ("<a class=\"wide\" href=\"mailto:ann@example.org\">Ann</a><a>Bo</a> <img alt='A red hat'>", &["ann@example.org", "a red hat", "!wide", "Ann", "Bo"]),
        ("<b>un</b>safe, un**even**", &["!safe", "unsafe", "!even"]),
        ("<!-- draft --><STYLE>p{color:red}</STYLE><script>var hidden</script>shown", &["!draft", "!red", "!hidden", "shown"]),
        ("<div hidden><div>old</div> <a href='x.org'>price</a></div>new <b style='top:0; DISPLAY: none !important'>not</b>price", &["!old", "!x.org", "new price", "!not"]),
        ("<p hidden>never closed<p aria-hidden='true'>seen</p><td style='display:block'>too</td>", &["never closed", "seen", "too"]),
        ("Acme Ltd¹ of Lyon, Bo Inc.<sup>2</sup> of Rome, 5 feet²", &["Acme Ltd of Lyon", "Bo Inc of Rome", "!5 feet³"]),
        ("if a<b and c>d then Vec<String>", &["b and c", "Vec<String>"]),
        ("<item name=\"Bolt\"/>", &["Bolt"]),
        ("Men&#39;s <a href=\"https://example.org/?a=1&amp;b=2\">", &["Men&#39;s", "!Men&#37;s", "https://example.org/?a=1&b=2"]),
        ("Nuts \u{1b}[1;31mand\u{1b}[0m bolts", &["Nuts and bolts"]),
    ]);
    numbers(&[
        ("<td width=\"120\" style='top:12px'>7</td><!-- 99.00 -->", &["7", "!120", "!12", "!99"]),
        ("<td>Total: 1&nbsp;250,50&nbsp;&euro;</td>", &["1250.5 @ 1&nbsp;250,50", "!250.5"]),
        ("&#8364;5", &["5", "!8364"]),
        ("<span>75</span>.<span>25</span>", &["75.25", "!25"]),
        ("<span>12</span><span>34</span>", &["12", "34", "!1234"]),
        ("It was 12.[1](#) or 14.<sup>2</sup>", &["12", "14", "!12.1", "!14.2"]),
        ("2 × 10<sup>3</sup>", &["2000", "!103"]),
        ("<meta itemprop=price content=\"12.99\"><script type=\"application/ld+json\">{\"n\": 4}</script>", &["12.99", "4"]),
        ("2*3 and 4*.5, ***0*.*01***", &["2", "3", "4", "0.01", "!23", "!4.5"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn layout_changes_no_meaning() {
    numbers(&[
        ("1.2  million", &["1.2e6", "!1.2"]),
        ("1.2\tmillion", &["1.2e6", "!1.2"]),
        ("1.2\r\n    million", &["1.2e6", "!1.2"]),
        ("**1.2** million", &["1.2e6", "!1.2"]),
        ("1.2 mil-\nlion", &["1.2e6", "!1.2"]),
        ("1.2 mil\u{ad}lion", &["1.2e6", "!1.2"]),
        ("1.2<br>million", &["1.2e6", "!1.2"]),
        ("1.2 million-\ndollar", &["1.2e6", "!1.2"]),
        ("Page 4\n\nMillion Dollar Baby, twenty-\none, six-\nteen", &["4", "21", "16", "!6"]),
        ("25   100", &["25", "100", "!25100"]),
    ]);
    dates(&[
        ("2:30\npm", &["14:30:00", "!02:30:00"]),
        ("2:30\u{2009}pm", &["14:30:00", "!02:30:00"]),
        ("2:30\tPM", &["14:30:00", "!02:30:00"]),
        ("2:30  pm", &["14:30:00", "!02:30:00"]),
        ("**2:30** pm", &["14:30:00", "!02:30:00"]),
        ("2:30&nbsp;<i>p.m.</i>", &["14:30:00", "!02:30:00"]),
    ]);
    texts(&[
        ("hyper-\ntension, un\u{ad}\nsafe to use", &["!tension", "!hyper", "hypertension @ hyper-\ntension", "!safe to use"]),
        ("Ann AB-\nbob BBB-\nSMITH HYPER-\nTENSION", &["AB-", "BBB-", "Smith", "!tension"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_table_says_what_its_separators_are() {
    numbers(&[
        ("id,qty\n7,5\n8,6\n", &["7", "5", "8", "6", "!7.5"]),
        ("a,b\n12,345", &["12", "345", "!12345", "!12.345"]),
        ("\u{feff}Stock, May 2025\r\n\r\n\"id\",\"qty\"\r\n7,5\r\n\r\n8,6\r\nThe total is 1,250.50", &["7", "6", "!8.6", "1250.5"]),
        ("name,price\n\"Nut, M2\",\"1,250.50\"\n\"two\nlines\",3\n4,5", &["1250.5", "4", "!250.5", "!4.5"]),
        ("id,qty,note\n7,5,\n8,6\n9,4,x", &["8", "!8.6"]),
        ("name;price\nNut;1,50\nBolt;-2,25\nPin;.5", &["1.5", "-2.25", "0.5", "!50"]),
        ("n\ttitle\n5\tMillion Dollar Baby", &["5", "!5e6"]),
        ("Price\n7,5\n8,6", &["7.5", "!7"]),
        ("Tea 3,50\nBun 2,80\nJam 1,10", &["3.5", "!80"]),
        ("Lyon,France\nTotal 12,50", &["12.5", "!50"]),
        ("a &amp; b 1,5\nc &amp; d 2,5\ne &amp; f 3,5", &["2.5"]),
        ("name,qty\nA very long name for pump 3,5\nPump 4,6\nTotal: 1,250.50", &["5", "6", "!3.5", "!4.6", "1250.5"]),
        (",qty\n7,5\n8,6", &["7", "!7.5"]),
        ("id,qty \n7,5 \n", &["7", "!7.5"]),
        ("7,5\n8,6\n9,100", &["?7", "?7.5", "?6", "?9100"]),
        ("id, qty\n7,5\n8,6", &["?7.5", "?6"]),
        ("Tea 3,50\n7,50\n8,60", &["7.5", "!60"]),
        ("7,5", &["7.5", "!7"]),
    ]);
    texts(&[
        ("id,qty,grade\n7,5,A-\n8,6,bee", &["7,5,A-", "!7.5", "bee"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_scale_belongs_to_its_number() {
    numbers(&[
        ("售价3万元, 1.5千万, 2万亿", &["30000", "!3", "1.5e7", "!1500", "2e12"]),
        ("4 млн, 7 тыс. руб., 12 tys. zł, 6 miljoen", &["4e6", "7e3", "12e3", "6e6", "!4", "!7", "!12", "!6"]),
        ("5억 원, 1억 2천만 원, 3조 원", &["5e8", "1.2e8", "3e12", "!5", "!3", "!2000"]),
        ("제5조 20항", &["?5", "20"]),
        ("3 mil millones, 8 mila, 2,5 milyar, 9 ล้านบาท, 4 करोड़", &["3e9", "8000", "2.5e9", "9e6", "4e7", "!3", "!3000", "!9"]),
        ("USD 4.2 M, $2 tn, 7 k€, R$ 5 mi, £3 mn", &["4.2e6", "2e12", "7000", "5e6", "3e6", "!4.2", "!2", "!7", "!5", "!3"]),
        ("5 mi, 6 Mil, 2 Bio Eier, $8 T-shirt, €9 m², 3 € 4 m", &["5", "6", "2", "8", "9", "4", "!5e6", "!8e12"]),
        ("Salary: 85k", &["85000", "?85"]),
        ("MILK $4.50 B", &["?4.5", "?4.5e9"]),
        ("1½ million", &["1.5e6", "!1.5"]),
        ("24 Mill. Euro, Vitamin K2 100 mcg", &["24e6", "!24", "100", "!2100"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_text_does_not_end_or_start_inside_a_number() {
    texts(&[
        ("Revenue was $4.2 million", &["!$4.2", "!4.2", "$4.2 million", "million"]),
        ("售价3万元", &["!售价3", "3万", "万元"]),
        ("Salary: 85k", &["?85", "85k"]),
        ("twenty-one, 2 000 000", &["!twenty", "!one", "!2 000"]),
        ("The usual dose for an adult patient is 2.5 mg", &["!The usual dose for an adult patient is 2"]),
        ("气温零下5度", &["!5度", "零下5度", "-5度"]),
        ("Take 1/2 tablet", &["!1-2 tablet", "!1.2 tablet", "!1 2 tablet", "!2 tablet", "1 / 2 tablet"]),
        ("Use 2-5 ml", &["!2.5 ml", "!2, 5 ml", "2–5 ml"]),
        ("Use 2,5 ml of 1.250", &["2.5 ml", "?1,250"]),
        ("25-12-2018, 555.010.0100", &["25/12/2018", "555-010-0100"]),
        ("The two groups did not differ at all (p = 0.31)", &["?The two groups did not differ at all (p = 0", "!(p = 0"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_only_looks_like_a_date_is_none() {
    dates(&[
        ("Rated 7 out of 10, 8 out of 2010, 9 out 10, 3 set 25", &["!2010-10-07", "!2010-10-08", "!2010-10-09", "!2025-09-03"]),
        ("7 de out. de 2010, 8-out-10, 9 ago 2010", &["2010-10-07", "2010-10-08", "2010-08-09"]),
        ("version 3.4.21, v13.4.21, Section 14.4.21, § 15.4.21", &["!2021-04-03", "!2021-04-13", "!2021-04-14", "!2021-04-15"]),
        ("Datum: 13.4.21, Release 14.04.2021", &["2021-04-13", "?1921-04-13", "2021-04-14"]),
        ("Python 3.13.21", &["?2021-03-13"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_format_a_weekday_or_dots_settle_the_order() {
    dates(&[
        ("Date (MM/DD/YYYY): 05/06/2024", &["2024-05-06", "!2024-06-05"]),
        ("05/06/2024 10:00\nAll dates are dd/mm/yyyy.", &["2024-06-05", "!2024-05-06", "!2024-05-06T10:00:00"]),
        ("MM.DD.YYYY 05.06.2024", &["2024-05-06", "!2024-06-05"]),
        ("Rechnung vom 05.06.2024", &["2024-06-05", "!2024-05-06"]),
        ("Monday, 05/06/2024, and 07/08/2024", &["2024-05-06", "!2024-06-05", "2024-07-08"]),
        ("05/06/24 (Wed)", &["2024-06-05", "!2024-05-06"]),
        ("Friday 05/06/2024", &["?2024-06-05", "?2024-05-06"]),
        ("05/06/2024 10:00", &["?2024-06-05T10:00:00"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_name_of_a_zone_is_read() {
    dates(&[
        ("3 April 2025 at 14:30 CEST", &["2025-04-03T12:30:00Z", "2025-04-03T14:30:00+02:00", "2025-04-03T14:30:00", "!2025-04-03T14:30:00Z"]),
        ("2:30 p.m. EST", &["19:30:00Z", "!14:30:00Z"]),
        ("14:30 (IST)", &["?14:30:00+05:30", "!14:30:00Z", "14:30:00"]),
        ("14:30 est", &["14:30:00Z"]),
        ("10:00 Uhr MESZ", &["08:00:00Z", "!10:00:00Z"]),
    ]);
}
