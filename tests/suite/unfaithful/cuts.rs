//! The rest of a list that was cut off: it is joined only where no row can be doubled.

use super::script::Outcome::{Last, Merged, Refused};
use super::script::{Row, play};
use llm_json_core::Extractor;

#[test]
fn a_rest_that_has_a_kept_row_again_is_not_joined() {
    #[rustfmt::skip]
    play(Extractor::<Vec<u8>>::new(), &[
        ("[1, 2, 3, 4, … | [3, 4, 5]", Merged("[1, 2, 3, 4, 5]", &[])),
        ("[1, 2, 3, 3, … | [2, 3, 3, 3, 4]", Merged("[1, 2, 3, 3, 3, 4]", &[])),
        ("[1, 2, 3, 3, … | [3, 3, 4]", Merged("[1, 2, 3, 3, 4]", &[""])),
        ("[1, 2, 3, 4, … | [5, 6]", Merged("[1, 2, 3, 4, 5, 6]", &[""])),
        ("[1, 2, 3, 4, … | [5, 2]", Refused),
        ("[1, 2, 2, 3, 4, … | [1, 9]", Refused),
        ("[1, 2, 2, 3, 4, … | [5, 2]", Merged("[1, 2, 2, 3, 4, 5, 2]", &[""])),
        ("[1, 2, 1, 2, … | [1, 2, 1, 2, 3]", Last(&[])),
        ("[1, 2, … | [3]", Refused),
        ("[1, 2, 7, 7, 7, 7, 7, 7, 7, 7, 7, … | [7, 3]", Refused),
    ]);
}

#[test]
fn a_fault_that_the_joined_list_would_not_show_stops_the_join() {
    #[rustfmt::skip]
    play(Extractor::<Vec<Row>>::new(), &[
        (r#"[{"a": 1, "a": 2}, {"a": 3}, {"a": 4}, {"a": 5}, … | [{"a": 4}, {"a": 5}, {"a": 6}]"#, Refused),
        (r#"[{"a": 2}, {"a": 3}, {"a": 4}, {"a": 5}, … | [{"a": 4}, {"a": 5}, {"a": 6, "a": 7}]"#, Refused),
        (r#"[{"a": 2}, {"a": 3}, {"a": 4}, {"a": 5}, … | [{"a": 4}, {"a": 5}, {"x": 6}]"#, Refused),
    ]);
    #[rustfmt::skip]
    play(Extractor::<Vec<u8>>::new(), &[
        (r#"[300, 2, 3, 4, … | [3, 4, 5] | [30, 2, 3, 4, 5]"#, Last(&[])),
        ("[1, 2, 3, 4, … | [3, 4, 5, : 6]", Refused),
    ]);
}

#[test]
fn a_rest_that_is_only_the_list_may_be_cut_off_in_turn() {
    #[rustfmt::skip]
    play(Extractor::<Row>::new(), &[
        (r#"{"a": 1, "c": [1, 2, 3, 4… | [2, 3, 4, 5, 6… | [7]"#, Merged(r#"{"a": 1, "c": [1, 2, 3, 4, 5, 7]}"#, &["b", "c"])),
        (r#"{"a": 1, "c": [1, 2, 3, 4… | [2, 3, 4, 5, 6… | [4, 5, 67]"#, Merged(r#"{"a": 1, "c": [1, 2, 3, 4, 5, 67]}"#, &["b"])),
    ]);
}
