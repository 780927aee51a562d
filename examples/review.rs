//! From documents to doubts, the review page, a person's decisions and a calibration, with scripted
//! models. Open the page, save your decisions, and run this again with that file.

use anyhow::Context;
use clap::Parser;
use llm_json_core::doubt::{Calibration, Calibrator, Decisions};
use llm_json_core::report::Report;
use llm_json_core::run::Record;
use llm_json_core::{Extractor, LlmOutput, Request, Task};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::ExitCode;

/// Reads made-up receipts, and writes a page on which to review them.
#[derive(Parser)]
struct Options {
    /// The file that the page saved [default: a script decides, knowing the right values]
    decisions: Option<PathBuf>,
    /// How many receipts to read
    #[arg(long, default_value_t = 1000)]
    runs: u64,
    /// Where to write the page, the script's decisions and the calibration [default: llm-review in the temporary folder]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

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

/// Stands in for a person who goes through every field on the page. It reads the page's own data,
/// which a program has no other need of.
fn decide(page: &str) -> anyhow::Result<String> {
    let (_, data) = page.split_once(r#"type="application/json">"#).context("nothing to review")?;
    let data = Value::deserialize(&mut serde_json::Deserializer::from_str(data))?;
    let mut decided = Vec::new();
    for run in data["runs"].as_array().into_iter().flatten() {
        let right = json!(truth(run["id"].as_str().unwrap_or_default().parse()?));
        let (mut accepted, mut corrected) = (Vec::new(), serde_json::Map::new());
        for field in run["fields"].as_array().into_iter().flatten() {
            let [path, value] =
                ["path", "value"].map(|key| field[key].as_str().unwrap_or_default());
            match right.get(path) {
                Some(right) if *right != value.parse::<Value>()? => {
                    corrected.insert(path.to_owned(), right.clone());
                }
                _ => accepted.push(path),
            }
        }
        let (run, is_sampled) = (&run["key"], &run["is_sampled"]);
        decided.push(json!({"run": run, "spot_checked": is_sampled, "accepted": accepted, "corrected": corrected}));
    }
    Ok(json!({"version": 1, "runs": decided}).to_string())
}

fn review(Options { decisions, runs, out }: Options) -> anyhow::Result<Calibration> {
    let out = out.unwrap_or_else(|| std::env::temp_dir().join("llm-review"));
    let write = |name: &str, text: &str| {
        let path = out.join(name);
        std::fs::write(&path, text)
            .with_context(|| path.display().to_string())
            .map(|()| println!("wrote {}", path.display()))
    };

    let report = Report::new().spot_checks(400);
    let (sender, finished) = std::sync::mpsc::channel();
    let extractor = Extractor::<Receipt>::new()
        .model("a")
        .second_opinions(["b"])
        .report_to(&report)
        .on_finish(move |record| _ = sender.send(record.clone()));
    let read = |n: u64| -> anyhow::Result<Record> {
        let task = Task::new("Read this receipt.").with_id(n.to_string()).with_source(document(n));
        extractor.run(task, |request| reply(n, request))?;
        Ok(finished.recv()?)
    };
    let records = (0..runs).map(read).collect::<Result<Vec<_>, _>>()?;
    for (n, doubt) in
        (0..).zip(&records).filter_map(|(n, run)| Some((n, run.doubts.first()?))).take(3)
    {
        println!("receipt {n}, {}: {doubt}", doubt.path());
    }
    println!("\n{report}\n");
    let page = report.to_html();
    let path = out.join("review.html");
    let saved = std::fs::create_dir_all(&out).and_then(|()| report.save_html(&path));
    saved.with_context(|| path.display().to_string())?;
    println!("wrote {}", path.display());

    let decisions = match decisions {
        Some(path) => std::fs::read_to_string(&path).with_context(|| path.display().to_string())?,
        None => {
            decide(&page).and_then(|file| write("scripted-decisions.json", &file).map(|()| file))?
        }
    };
    let (decisions, mut labelled, mut corrected) =
        (Decisions::from_json(&decisions)?, Vec::new(), 0);
    for (n, record) in records.iter().enumerate() {
        match decisions.apply(record, &extractor) {
            Ok(Some(reviewed)) => {
                let before: Receipt =
                    serde_json::from_str(record.answer.as_deref().unwrap_or_default())?;
                corrected += usize::from(reviewed.value != before);
                labelled.extend(reviewed.labelled);
            }
            Ok(None) => {}
            Err(error) => println!("receipt {n}: {error}"),
        }
    }
    let (decided, checked) = (decisions.runs(), labelled.len());
    println!("decided: {decided}, corrected: {corrected}, spot-checked: {checked}\n");

    let calibration = Calibrator::new().target(0.03).calibrate(&labelled)?;
    println!("{calibration}");
    write("calibration.json", &calibration.to_json())?;
    for n in runs..runs + 5 {
        match calibration.fields_to_check(&read(n)?) {
            Ok(paths) => println!("new receipt {n}: check {paths:?}"),
            Err(error) => println!("new receipt {n}: {error}"),
        }
    }
    Ok(calibration)
}

fn main() -> ExitCode {
    review(Options::parse())
        .inspect_err(|error| eprintln!("{error:#}"))
        .map_or(ExitCode::FAILURE, |_| ExitCode::SUCCESS)
}

#[test]
fn the_spot_checks_show_that_doubts_find_most_errors() {
    let out = tempfile::tempdir().unwrap();
    let options = Options { decisions: None, runs: 1000, out: Some(out.path().to_owned()) };
    let calibration = review(options).unwrap();
    let (all, undoubted) = (calibration.rows()[0].tally, calibration.undoubted());
    assert_eq!(all.fields, 1200);
    assert!(all.wrong > 40 && undoubted.wrong < 10 && undoubted.kept > 1000, "{calibration}");
    assert_eq!(calibration.verdict(), Some(llm_json_core::doubt::Verdict::Met));
}
