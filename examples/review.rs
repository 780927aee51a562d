//! From documents to doubts, the review page and a calibration, with scripted models.

use llm_json_core::doubt::{Calibration, Calibrator};
use llm_json_core::report::Report;
use llm_json_core::{Extractor, LlmOutput, Request, Task};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Receipt {
    shop: String,
    number: String,
    #[llm(min = 0)]
    total: f64,
}

/// Markup in a document is only text, on the page too.
const SHOPS: [&str; 4] = ["Okafor & Sons", "Café Zażółć", "東京書店", "</script><b>Bold</b> Books"];

fn truth(n: u64) -> Receipt {
    let total = (500 + n * 7919 % 9000) as f64 / 100.0;
    Receipt { shop: SHOPS[n as usize % SHOPS.len()].to_owned(), number: format!("R-{n:05}"), total }
}

fn document(n: u64) -> String {
    let Receipt { shop, number, total } = truth(n);
    let change = 100.0 - total;
    format!("{shop}\nReceipt {number}\n\nTOTAL   {total:.2}\nCASH   100.00\nCHANGE  {change:.2}\n")
}

/// Each model misreads a digit now and then, which the source shows, or takes the cash for the
/// total, which only an opinion can. When both do that, nothing shows it.
fn reply(n: u64, request: &Request) -> String {
    let mut receipt = truth(n);
    match fastrand::Rng::with_seed(2 * n + u64::from(request.model() == Some("b"))).u8(..100) {
        0..8 => receipt.total = 100.0,
        8..13 => receipt.total = (receipt.total * 100.0 + 30.0).round() / 100.0,
        13..17 => receipt.number = receipt.number.replacen('0', "8", 1),
        _ => {}
    }
    json!(receipt).to_string()
}

/// Reads a thousand receipts whose right values are known.
fn calibrate(report: &Report) -> anyhow::Result<Calibration> {
    let (sender, finished) = std::sync::mpsc::channel();
    let extractor = Extractor::<Receipt>::new()
        .model("a")
        .second_opinions(["b"])
        .report_to(report)
        .on_finish(move |record| _ = sender.send(record.clone()));
    for n in 0..1000 {
        let task = Task::new("Read this receipt.").with_id(n.to_string()).with_source(document(n));
        extractor.run(task.with_expected(&truth(n)), |request| reply(n, request))?;
    }
    Ok(Calibrator::new().target(0.03).calibrate(finished.try_iter())?)
}

fn main() -> anyhow::Result<()> {
    let report = Report::new().with_rules_of(&Extractor::<Receipt>::new());
    let calibration = calibrate(&report)?;
    let page = std::env::temp_dir().join("llm-review.html");
    report.save_html(&page)?;
    println!("{report}\n\n{calibration}\nwrote {}", page.display());
    Ok(())
}

#[test]
fn doubts_find_most_errors() {
    let calibration = calibrate(&Report::new()).unwrap();
    let (all, undoubted) = (calibration.rows()[0].tally, calibration.undoubted());
    assert_eq!(all.fields, 3000);
    assert!(all.wrong > 100 && undoubted.wrong < 25 && undoubted.kept > 2500, "{calibration}");
    assert_eq!(calibration.verdict(), Some(llm_json_core::doubt::Verdict::Met));
}
