//! What nearly spells a number, a date or a time is not taken for it. The rows are as in `notations`.

use super::notations::{check, date, number};
use crate::schema::Ty;
use crate::source::{Sought, Source, find_all, same};

#[test]
fn digits_are_one_number_only_if_they_are_grouped_as_numbers_are() {
    #[rustfmt::skip]
    check(number, &[
        ("12'34 or 1234'567 or 1.5'250", &[("34", "34"), ("567", "567"), ("1.5", "1.5")], &["1234567", "15250"]),
        ("1234 567 or 8 90 or 2.5 125", &[("567", "567")], &["1234567", "890", "25125", "2.5125"]),
        ("1.23.456 or 1,2345,678 or 1,234,56,789 or 1,234'567,890", &[], &["123456", "12345678", "123456789", "1234567890"]),
        ("$.5, -.25, (.75)", &[("0.5", ".5"), ("-0.25", "-.25"), ("0.75", ".75")], &["5", "25", "-25", "75"]),
        ("1,250, and more", &[("1250", "1,250")], &["250"]),
        ("$1.259 a gallon", &[("1.259", "1.259")], &[]),
        ("1,234,567 and 2.500", &[("2.5", "2.500")], &["2500"]),
    ]);
}

#[test]
fn only_a_usual_fraction_is_added_to_the_number_before_it() {
    #[rustfmt::skip]
    check(number, &[
        ("3 1/5, 6 2/4, 7 5/4, 8 1/2/2025", &[("3", "3"), ("6", "6"), ("7", "7"), ("8", "8")], &["3.2", "6.5", "8.25", "8.5"]),
        ("a quarter of a million", &[], &["5e5"]),
        ("①②", &[], &["0.5"]),
    ]);
}

#[test]
fn a_letter_is_a_scale_only_where_it_is_written_as_one() {
    #[rustfmt::skip]
    check(number, &[
        ("2m, 3 M, 4b, 5 B, 6 k, 7 e2", &[("2", "2"), ("7", "7")], &["2e6", "3e6", "4e9", "5e9", "6e3", "700"]),
        ("2M, $3m, 4B, $5b, 6 Tsd.", &[("2e6", "2M"), ("3e6", "3m"), ("4e9", "4B"), ("5e9", "5b"), ("6e3", "6 Tsd")], &["3", "5", "6"]),
        ("id a4e2 or 5e3f", &[], &["400", "5000"]),
        ("1.2\nmillion, 3-million, page 4. Million, 5 mN", &[("1.2e6", "1.2\nmillion"), ("3e6", "3-million"), ("5", "5")], &["1.2", "3", "4e6"]),
    ]);
}

#[test]
fn each_numeral_has_its_own_value() {
    let english = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
        fourteen fifteen sixteen seventeen eighteen nineteen";
    let tens = "twenty thirty forty fifty sixty seventy eighty ninety";
    let words = english.split(' ').zip(0..).chain(tens.split(' ').zip((20..).step_by(10)));
    for (word, value) in words.chain("〇 一 二 三 四 五 六 七 八 九 十".split(' ').zip(0..))
    {
        check(number, &[(word, &[(&value.to_string(), word)], &[])]);
    }
    #[rustfmt::skip]
    check(number, &[
        ("2 lakh, 3 crore, 4 billion, 5 trillion", &[("2e5", "2 lakh"), ("3e7", "3 crore"), ("4e9", "4 billion"), ("5e12", "5 trillion")], &["2", "3", "4", "5"]),
    ]);
}

#[test]
fn numerals_that_make_no_one_number_are_not_added_up() {
    #[rustfmt::skip]
    check(number, &[
        ("twenty-one five", &[("21", "twenty-one"), ("5", "five")], &["26"]),
        ("one hundred two hundred", &[], &["300"]),
        ("one thousand two thousand", &[], &["3000"]),
        ("2thousand500", &[], &["2500"]),
        ("3万5,250円", &[("35250", "3万5,250")], &["34750"]),
        ("1万2000,以上", &[("12000", "1万2000")], &[]),
        ("3万5,以上", &[], &["30005"]),
        ("5千克", &[("5", "5")], &[]),
        ("1万10,000", &[], &["20000"]),
    ]);
}

#[test]
fn no_two_days_are_the_same_and_a_day_that_never_was_is_no_other() {
    let years = [1899, 1900, 1901, 1999, 2000, 2001, 2023, 2024, 2025, 2099, 2100, 2101];
    let ends = |year| ["01-01", "02-28", "03-01", "12-31"].map(|day| format!("{year}-{day}"));
    let days = Vec::from_iter(years.into_iter().flat_map(ends));
    let sought = Vec::from_iter(days.iter().map(|day| date(day)));
    for (day, evidence) in days.iter().zip(find_all(&[Source::new(days.join("\n"))], &sought)) {
        assert_eq!(evidence.spans().len(), 1, "{day}");
    }
    #[rustfmt::skip]
    check(date, &[
        ("29 Feb 1900, 29 Feb 2000, 29 Feb 2100", &[("2000-02-29", "29 Feb 2000")], &["1900-02-29", "1900-03-01", "2100-02-29", "2100-03-01"]),
        ("0 April 2025", &[], &["2025-03-31"]),
        ("3 Apr 99", &[("1999-04-03", "3 Apr 99")], &["1801-04-03"]),
        ("3 (April) 2025, 4 ... April 2025, 5; April 2025", &[], &["2025-04-03", "2025-04-04", "2025-04-05"]),
        ("3 apя 2025, 4 aprя 2025, 5 má 2025", &[], &["2025-04-03", "2025-04-04", "2025-03-05"]),
        ("1.3/4/2025", &[("2025-04-03", "3/4/2025")], &[]),
        ("Due 3 Apr 25: pay. Ref 4 Apr 25 (7)", &[("2025-04-03", "3 Apr 25"), ("2025-04-04", "4 Apr 25")], &[]),
    ]);
    // A zone can carry a time over the end of a year.
    for year in [1900, 2000, 2024, 2025] {
        let (late, early) =
            (format!("{}-12-31T23:30:00-01:00", year - 1), format!("{year}-01-01T00:30:00Z"));
        assert!(same(&date(&late), &date(&early)), "{late}");
    }
}

#[test]
fn a_version_or_a_code_does_not_settle_the_order_of_a_date() {
    #[rustfmt::skip]
    check(date, &[
        ("03/04/2025, v1.15.10", &[("2025-04-03", "03/04/2025"), ("2025-03-04", "03/04/2025")], &[]),
        ("03/04/2025 to 25.04.2025", &[], &["2025-03-04"]),
        ("03/04/2025 to 25/04/25", &[], &["2025-03-04"]),
    ]);
}

#[test]
fn each_part_of_a_time_counts() {
    #[rustfmt::skip]
    check(date, &[
        ("3時半, 上午12時5分, midnight", &[("03:30:00", "3時半"), ("00:05:00", "上午12時5分"), ("00:00:00", "midnight")], &["03:00:00", "12:05:00"]),
        ("下午3个, 15:00 am, 24:10, 10:60", &[], &["03:00:00", "00:10:00", "11:00:00"]),
        ("下午3个", &[], &["15:00:00"]),
        ("晚上8点, 晚上12点, 晚上1点", &[("20:00:00", "晚上8点")], &["12:00:00", "13:00:00"]),
        ("9時20分15秒", &[("09:20:15", "9時20分15秒")], &["09:19:45"]),
        ("10:30:15.25", &[("10:30:15.250", "10:30:15.25")], &["10:30:15", "10:30:15.52", "10:30:15.025", "10:30:15.07"]),
        ("10:30:00.5", &[], &["10:30:00", "10:30:01", "10:29:59.5"]),
        ("10:30:15, 9時20分15秒半", &[("10:30:15.000", "10:30:15"), ("09:20:15.5", "9時20分15秒半")], &[]),
        ("9 30 pm", &[], &["21:30:00"]),
        ("10:30:00+0545", &[("04:45:00Z", "10:30:00+0545")], &["10:30:00Z"]),
        ("10:30 +15:00, 11:30 +02:60", &[], &["19:30:00Z", "08:30:00Z"]),
        ("10:30 sharp, 11:30. Z is next", &[("10:30:00+02:00", "10:30"), ("11:30:00+02:00", "11:30")], &[]),
        ("2025-04-03 01:30 +02:00", &[("2025-04-02T23:30:00Z", "2025-04-03 01:30 +02:00")], &["2025-04-03T23:30:00Z"]),
    ]);
    for (a, b) in [("10:30:15.5", "10:30:15.501"), ("10:30:15.19", "10:30:15.91")] {
        assert!(!same(&date(a), &date(b)), "{a}, {b}");
    }
}

#[test]
fn the_start_of_a_time_or_a_length_of_time_is_no_time() {
    #[rustfmt::skip]
    check(date, &[
        ("下午3点20, 4点一刻, 5点二十分, 6時75分, 7時20分15", &[], &["15:00:00", "04:00:00", "05:00:00", "06:00:00", "07:20:00"]),
        ("3時間, 4시간, 5時間20分, 6点十分", &[], &["03:00:00", "04:00:00", "05:00:00", "06:00:00"]),
        ("3時20分半", &[("03:20:30", "3時20分半")], &["03:30:00", "03:20:00"]),
        ("14h60, 9時60分", &[], &["15:00:00", "10:00:00"]),
        ("3時 半額", &[], &["03:00:00", "03:30:00"]),
        ("3点一起走, 4時 20人, 5시 반", &[("03:00:00", "3点"), ("04:00:00", "4時")], &["05:00:00"]),
    ]);
}

#[test]
fn a_time_belongs_only_to_a_date_that_is_near() {
    let far = format!("3 April 2025{} at 10:30", ", and so on".repeat(9));
    #[rustfmt::skip]
    check(date, &[
        (&far, &[], &["2025-04-03T10:30:00"]),
        ("3 Apr 2025, by 10:00 on 4 Apr 2025", &[("2025-04-04T10:00:00", "10:00 on 4 Apr 2025")], &[]),
    ]);
}

#[test]
fn a_time_is_sought_as_its_digits_only_if_its_type_is_text() {
    check(date, &[("10:30:00 PM", &[("22:30:00", "10:30:00 PM")], &["10:30:00"])]);
    let text = |text: &str| Sought::of(text, &Ty::default(), false);
    check(text, &[("10:30:00 PM", &[("10:30:00", "10:30:00")], &[])]);
    check(text, &[("due at 12:00", &[], &["noon", "12 pm"])]);
}
