//! Signs and times that are easily misread, each with near misses.

use super::notations::{date, number};
use crate::source::{Sought, Source, find_all};

/// Each row is a source, values that are found in it, and values that are not.
fn check(sought: impl Fn(&str) -> Sought, rows: &[(&str, &[&str], &[&str])]) {
    let mut wrong = Vec::new();
    for &(text, found, absent) in rows {
        for value in found.iter().chain(absent) {
            let is_found = find_all(&[Source::new(text)], &[sought(value)])[0].is_found();
            if is_found != found.contains(value) {
                wrong.push(format!("{value} in {text}: {is_found}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_minus_sign_in_a_string_is_neither_made_up_nor_left_out() {
    for (value, text, is_found) in [
        ("-5.00", "5.00", false),
        ("5.00", "-5.00", false),
        ("5.00", "−$5.00", false),
        ("RM 5.00", "-RM 5.00", false),
        ("a change of -5%", "a change of 5%", false),
        ("a change of 5%", "a change of -5%", false),
        ("(5.00)", "5.00", false),
        ("5.00-", "5.00", false),
        ("-5.00", "−5.00", true),
        ("-5.00", "(5.00)", true),
        ("-1,250.50", "($1,250.50)", true),
        ("-5.00", "5.00-", true),
        ("-1 250", "(1 250)", true),
        ("-5%", "(5%)", true),
        ("5.00", "(5.00)", true),
        ("(5.00)", "(5.00)", true),
        ("(5.00)", "-5.00", true),
        ("5.00", "- 5.00", true),
        ("minus 5", "minus\n5", true),
        ("(555) 0100", "555-0100", true),
        ("AB-5", "AB 5", true),
        ("AB 5", "AB-5", true),
        ("AB-5", "AB -5", true),
        ("3-5", "3 – 5", true),
        ("5", "3-5", true),
    ] {
        let source = Source::new(format!("Now: {text} in all"));
        assert_eq!(source.find_text(value).is_found(), is_found, "{value} in {text}");
    }
    assert_eq!(Source::new("a (5.00) b").find_text("-5.00").spans()[0].range, 2..8);
}

#[test]
fn a_dash_that_joins_nothing_is_a_sign() {
    #[rustfmt::skip]
    let texts = [
        "今天气温为-5度", "残高-5円", "잔액-5원", "ｺｽﾄ-5", "อุณหภูมิ-5", "气温：-5度", "（-5）", "从8度降到-5度",
        "2024年利润-5元", "气温**-5**度", "Net USD-5", "3 RM-5", "Net **-5**", "*-5*", "_-5_", "`-5`", r"Net \-5",
        "**Net:**-5", "Net -**5**", r"Net -\$5", "* **-$5**", "10^-5",
    ];
    for text in texts {
        check(number, &[(text, &["-5"], &["5"])]);
        check(Sought::text, &[(text, &["-5"], &["5"])]);
    }
    check(number, &[("x -½", &["-0.5"], &["0.5"])]);
    check(Sought::text, &[("x -½", &["-½", "-1/2"], &["½"])]);
}

#[test]
fn a_hyphen_a_range_and_a_bullet_keep_their_number() {
    #[rustfmt::skip]
    let joined = [
        "3-5度", "第3-5条", "3度-5度", "3 公里-5 公里", "3시-5시", "3€-5€", "3 USD-5 USD", "COVID-5", "PHP-5", "XUSD-5",
        r"3\-5", r"AB\-5", "3-**5**", "- **5**",
    ];
    for text in joined {
        check(number, &[(text, &["5"], &["-5"])]);
        check(Sought::text, &[(text, &["5"], &[])]);
    }
    check(number, &[("5千円-1万円", &["5000", "10000"], &[]), ("2024年为-5%", &["-5"], &["5"])]);
    for text in ["- 5", "* - 5", r"\- 5", "**3**-5", "3月1日-5月2日"] {
        check(number, &[(text, &["5", "-5"], &[])]);
        check(Sought::text, &[(text, &["5"], &[])]);
    }
}

#[test]
fn an_exponent_keeps_its_sign_in_a_string() {
    #[rustfmt::skip]
    check(Sought::text, &[
        ("tol 1e-5", &["1e-5", "1E−5"], &["1e5", "1e+5"]),
        ("tol 1e5", &["1e5", "1e+5"], &["1e-5"]),
        ("10^-3", &["10^-3", "10⁻³"], &["10^3", "10³"]),
        ("10⁻³ M", &["10⁻³ M", "10^-3 M", "10-3 M"], &["10³ M", "10^3 M"]),
        ("10³ M", &["10^3 M"], &["10⁻³ M", "10^-3 M"]),
        ("Type E-5, 550e-8400, shown¹⁻³", &["E5", "550e8400", "shown 1, 3"], &[]),
    ]);
}

#[test]
fn am_or_pm_reaches_over_a_range() {
    #[rustfmt::skip]
    check(date, &[
        ("Meeting 2:00-3:00 pm", &["14:00:00", "15:00:00"], &["02:00:00", "03:00:00"]),
        ("11:00-1:00 pm", &["11:00:00", "13:00:00"], &["23:00:00"]),
        ("11:00 to 1 a.m.", &["23:00:00", "01:00:00"], &["11:00:00"]),
        ("between 12:00 and 12:30 pm", &["12:00:00"], &["00:00:00"]),
        ("8:00 – 8:00 pm", &["08:00:00", "20:00:00"], &[]),
        ("2:00:00-3:00 pm", &["14:00:00Z", "15:00:00"], &["02:00:00"]),
        ("2-3 pm", &["14:00:00", "15:00:00"], &["02:00:00"]),
        ("Room 2 - 3 pm", &["15:00:00"], &["14:00:00", "02:00:00"]),
        ("2:00 am-3:00 pm", &["02:00:00"], &["14:00:00"]),
        ("2:00\n- 3:00 pm", &["02:00:00"], &["14:00:00"]),
        ("2:00 p.m.-3:00", &["15:00:00"], &["03:00:00"]),
        ("下午2点到3点", &["14:00:00", "15:00:00"], &["03:00:00"]),
        ("3 pm and 10:00", &["10:00:00"], &["22:00:00"]),
        ("2:00-3:00", &["02:00:00", "03:00:00"], &["14:00:00", "15:00:00"]),
    ]);
}

#[test]
fn a_day_ends_at_24_00() {
    #[rustfmt::skip]
    check(date, &[
        ("3 April 2025 24:00", &["2025-04-04T00:00:00Z", "2025-04-03"], &["2025-04-03T00:00:00Z", "2025-04-04"]),
        ("24:00 on 3 April 2025", &["2025-04-04T00:00:00Z"], &["2025-04-03T00:00:00Z"]),
        ("24:30, 24時間", &[], &["00:30:00", "00:00:00"]),
    ]);
}

#[test]
fn a_zone_behind_utc_is_told_from_a_range() {
    for text in [
        "14:30 −02:00",
        "14:30−02:00",
        "14:30 -02:00",
        "14:30 -0200",
        "14:30 UTC −2",
        "2025-04-03T14:30-02:00",
    ] {
        check(date, &[(text, &["16:30:00Z", "14:30:00-02:00"], &["14:30:00+02:00", "02:00:00"])]);
    }
    #[rustfmt::skip]
    check(date, &[
        ("01:30 −02:00", &["03:30:00Z"], &["01:30:00Z"]),
        ("10:00 -11:00", &["10:00:00Z", "11:00:00"], &["21:00:00Z"]),
        ("22:00-02:00", &["22:00:00Z", "02:00:00"], &["00:00:00Z"]),
        ("14:30 −5 °C", &["14:30:00Z"], &["19:30:00Z"]),
    ]);
}

#[test]
fn the_stamps_of_calendars_and_logs_are_read() {
    for text in ["20250403T143000Z", "20250403T093000.0-0500", "[03/Apr/2025:14:30:00 +0000]"] {
        let absent = ["2025-04-03T00:00:00Z", "2025-04-03T14:30:00+02:00"];
        check(date, &[(text, &["2025-04-03T14:30:00Z"], &absent)]);
    }
    #[rustfmt::skip]
    check(date, &[
        ("LOT143000, 2001:14:30", &[], &["14:30:00"]),
        ("20250403T143015.5", &["14:30:15.5"], &["14:29:45.5", "14:30:14.5"]),
        ("20250403T146000, 20250403T093099", &[], &["15:00:00", "09:31:39"]),
    ]);
}

#[test]
fn a_range_may_end_on_the_next_day() {
    #[rustfmt::skip]
    check(date, &[
        ("3 April 2025, 22:00-02:00", &["2025-04-03T22:00:00", "2025-04-04T02:00:00", "02:00:00"], &["2025-04-03T02:00:00"]),
        ("3 April 2025, 10pm-2am", &["2025-04-04T02:00:00"], &["2025-04-03T02:00:00"]),
        ("3 April 2025, 11:00 pm to 1:00", &["2025-04-04T01:00:00"], &["2025-04-05T01:00:00"]),
        ("22:00 to 02:00 on 4 April 2025", &["2025-04-04T02:00:00"], &["2025-04-05T02:00:00"]),
        ("3 April 2025, 02:00-22:00", &["2025-04-03T22:00:00"], &["2025-04-04T22:00:00"]),
        ("3 April 2025, 22:00 stop 02:00", &["2025-04-03T02:00:00"], &[]),
        ("3 April 2025, 22:00 and 02:00", &["2025-04-03T02:00:00"], &[]),
    ]);
}

#[test]
fn a_dash_after_the_sign_of_a_unit_makes_a_range() {
    #[rustfmt::skip]
    check(number, &[
        (r#"6"-8", 5'-10", 5℃-12℃, 5°-14°"#, &["8", "10", "12", "14"], &["-8", "-10", "-12", "-14"]),
        (r#"["5","-8"] 5°, -14°"#, &["-8", "-14"], &["8", "14"]),
    ]);
}
