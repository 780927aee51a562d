//! On a real model: `.ci/with-model 135M cargo test --workspace --test cli -- --ignored`.

use crate::support::*;

#[test]
#[ignore = "needs a model at LLM_URL"]
fn a_small_model_fills_a_spreadsheet() {
    let url = std::env::var("LLM_URL").expect("LLM_URL");
    let desk = Desk::new();
    let bills = [("Acme", 12), ("Bolt", 340), ("Cogswell", 7)];
    for (seller, total) in bills {
        desk.write(&format!("in/{seller}.txt"), bill(seller, total));
    }
    let line = format!(
        "extract in --url {url} --model smollm2 --temperature 0 --max-tokens 80 --work w --out out.csv --schema"
    );
    let ran = Ran::of(&mut desk.command(&line, &[BILL]));
    assert!(ran.status < 2, "{ran:?}");

    // So small a model may be wrong, but never without a doubt or an error.
    let rows = rows(&desk.read("out.csv"));
    let mut right = 0;
    for (row, (seller, total)) in rows[1..].iter().zip(bills) {
        let is_right = row[1].contains(seller) && row[2].parse() == Ok(f64::from(total));
        assert!(is_right || !row[3..].concat().is_empty(), "{row:?}");
        right += usize::from(is_right);
    }
    assert!(rows.len() == 4 && right >= 2, "{rows:?}");

    let log = desk.read("w/log.jsonl");
    Ran::of(&mut desk.command(&line, &[BILL])).ended(ran.status);
    assert_eq!(desk.read("w/log.jsonl"), log);
    desk.run("review w").ended(0);
}
