//! What stands beside a value, and makes it another. The rows are as in `matches`.

use super::matches::{dates, numbers, texts};

#[test]
#[rustfmt::skip]
fn words_say_the_half_of_the_day_and_the_zone() {
    dates(&[
        ("3 April 2025 at 8:00 in the evening", &["2025-04-03T20:00:00Z", "!2025-04-03T08:00:00Z"]),
        ("3 April 2025, 3:00p", &["2025-04-03T15:00:00Z", "!2025-04-03T03:00:00Z"]),
        ("2:30 in the afternoon, 11:00 at night, 1:15 at night", &["14:30:00", "23:00:00", "01:15:00", "!02:30:00", "!13:15:00"]),
        ("8 Uhr abends, 7 o'clock in the evening", &["20:00:00", "19:00:00", "!08:00:00"]),
        ("Take 2 in the morning, at 3p each", &["!02:00:00", "!15:00:00"]),
        ("3 April 2025 14:30 Eastern Time", &["?2025-04-03T18:30:00Z", "2025-04-03T14:30:00", "!2025-04-03T14:30:00Z"]),
        ("2:30 pm Pacific Standard Time", &["22:30:00Z", "!14:30:00Z"]),
        ("14:30 (Europe/Paris), 9:00 New York time", &["?14:30:00Z", "14:30:00", "?09:00:00Z"]),
        ("Start time: 14:30 End time: 15:00 Central Station", &["14:30:00Z", "15:00:00Z"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_start_of_a_number_is_not_that_number() {
    numbers(&[
        ("10⁶ cells", &["1e6 @ 10⁶", "!10"]),
        ("10^6 cells", &["1e6", "!10"]),
        ("10<sup>6</sup> cells, 10⁻³", &["1e6", "0.001", "!10"]),
        ("2 × 10^6", &["2e6", "!1e6", "!10"]),
        ("2^8, $500¹", &["?2", "?500"]),
        ("$5-10 million", &["5e6 @ 5", "1e7", "!5"]),
        ("$1.5–$2bn, 3-4万", &["1.5e9", "3e4", "!1.5", "!3"]),
        ("between 5 and 10 million, 2 to 3 billion", &["5e6", "?5", "2e9", "?2"]),
        ("500 to 2 million, 5-10 days", &["500", "5", "!5e8"]),
        ("Net: $(500) in all", &["-500", "?500"]),
        ("三百五，一万五", &["?350", "?305", "?15000", "?10005"]),
        ("三百零五，三十五", &["305", "35", "!350"]),
        ("two dozen, 3 dozen", &["24 @ two dozen", "36", "!2", "?3"]),
        ("three quarters of it, one-third, twenty-first", &["!3", "!1", "!20"]),
        ("the last three quarters, a thirty-second pause, two third parties", &["?3", "?30", "2"]),
    ]);
    texts(&[("10⁶ cells", &["!10", "10^6"])]);
}

#[test]
#[rustfmt::skip]
fn a_negation_beside_a_text_is_a_doubt() {
    texts(&[
        ("The fee is not refundable.", &["?refundable", "not refundable", "The fee"]),
        ("No diabetes. It won't be paid, ohne Zucker", &["?diabetes", "?paid", "?Zucker"]),
        ("gluten free", &["?gluten", "gluten free"]),
        ("불가능", &["!가능", "불가능"]),
        ("환불가능, アレルギーなし", &["가능", "?アレルギー"]),
        ("Invoice No AB12\nSmoker: No\nasthma", &["AB12", "asthma"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_text_keeps_to_its_row_and_has_its_code_whole() {
    texts(&[
        ("name,last\nBob,Ann\nLee,Ray\n", &["!Ann Lee", "Bob Ann", "Bob,Ann\nLee,Ray"]),
        ("| Bob | Ann |\n| Lee | Ray |", &["!Ann Lee"]),
        ("<tr><td>Bob</td><td>Ann</td></tr><tr><td>Lee</td><td>Ray</td></tr>", &["!Ann Lee"]),
        ("<td>1</td><td>Ann<br>Lee</td><td>2</td> Acme\n\nLondon", &["Ann Lee", "Acme London"]),
        ("INV-2024-001", &["!INV-2024", "?2024-001", "INV-2024-001"]),
        ("555-1234-9, AB-12-C, COVID-19-related", &["?555-1234", "?AB-12", "COVID-19"]),
        ("5 MB", &["!5 Mb", "5 mb"]),
    ]);
}

#[test]
fn xml_may_use_the_names_of_html() {
    let xml = r#"<p name="Tea" qty="2"/><td name="cell" width="120" data-row="7">"#;
    texts(&[(xml, &["Tea", "!cell"])]);
    numbers(&[(xml, &["2", "!120", "!7"])]);
}
