//! What it costs to find an answer's values in its source, and whether that is linear.

use llm_json_core::doubt::Reason;
use llm_json_core::read::{Decoder, Mode};
use llm_json_core::source::Source;
use serde_json::{Value, json};
use std::hint::black_box;
use std::time::{Duration, Instant};

const MEGABYTE: usize = 1_000_000;

/// A source that repeats one of these is awkward for some way of searching.
const AWKWARD: [&str; 9] = ["a", "a ", "1", "1 ", "1,", "-", "一", "1/1/11 ", "one "];

fn fastest(runs: usize, mut work: impl FnMut()) -> Duration {
    let timed = |_| {
        let began = Instant::now();
        work();
        began.elapsed()
    };
    (0..runs).map(timed).min().unwrap_or_default()
}

/// Lines of made-up words, each with a name and an amount, and `count` of those as values.
fn document(letters: &str, bytes: usize, count: usize) -> (String, Vec<Value>) {
    let (letters, mut rng): (Vec<char>, _) =
        (letters.chars().collect(), fastrand::Rng::with_seed(1));
    let (mut text, mut values) = (String::new(), Vec::new());
    while text.len() < bytes {
        let mut word = |_| {
            (0..rng.usize(2..10)).map(|_| letters[rng.usize(..letters.len())]).collect::<String>()
        };
        let words: Vec<String> = (0..12).map(&mut word).collect();
        let (thousands, rest) = (rng.u32(1..100), rng.u32(..1000));
        text += &format!("{}: ${thousands},{rest:03}.50.\n", words.join(" "));
        values.extend([
            json!(words[3..6].join(" ")),
            json!(f64::from(thousands * 1000 + rest) + 0.5),
        ]);
    }
    rng.shuffle(&mut values);
    (text, values.into_iter().cycle().take(count).collect())
}

/// Values that match nearly everywhere in a text that repeats `unit`, and mostly fail at their end.
fn near_misses(unit: &str, count: usize) -> Vec<Value> {
    let value = |index: usize| match index % 4 {
        0 => json!(unit.repeat(1 + index % 64)),
        1 => json!(format!("{}{index}b", unit.repeat(32))),
        2 => json!(index),
        _ => json!(format!("{}-01-01", 1000 + index % 9000)),
    };
    (0..count).map(value).collect()
}

/// A list would be held to the rows of the source too, which is another search.
fn as_fields(values: &[Value]) -> String {
    let field = |(index, value): (usize, &Value)| (format!("v{index}"), value.clone());
    Value::Object(values.iter().enumerate().map(field).collect()).to_string()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let decoder = Decoder::from_schema(r#"{"type": "object"}"#.parse()?).mode(Mode::Strict);
    let missing = |source: Source, reply: &str| {
        let read = decoder.decode_with_sources(reply, [source]).expect("the reply is valid");
        // A made-up word may be `not`, which is a doubt of another kind.
        read.doubts().iter().filter(|doubt| doubt.reasons().contains(&Reason::NotInSource)).count()
    };
    let cold = |text: &str, values: &[Value], runs| {
        let reply = as_fields(values);
        fastest(runs, || _ = black_box(missing(Source::new(text), &reply)))
    };

    println!("| 1,000 values in 1 MB | to_lowercase | index and find | multiple | find again |");
    println!("| --- | --- | --- | --- | --- |");
    let scripts = [
        ("ASCII", "eeettaaooiinnsshrdlcumwfgypbvk"),
        ("with accents", "eeettaaooiinnsshrdlcumwfgypbvé"),
    ];
    for (name, letters) in scripts {
        let (text, values) = document(letters, MEGABYTE, 1000);
        let (source, reply) = (Source::new(&text), as_fields(&values));
        assert_eq!(missing(source.clone(), &reply), 0, "every value is there");
        let floor = fastest(20, || _ = black_box(black_box(&text).to_lowercase()));
        let (first, again) = (
            cold(&text, &values, 20),
            fastest(20, || _ = black_box(missing(source.clone(), &reply))),
        );
        println!(
            "| {name} | {floor:.1?} | {first:.1?} | {:.0} | {again:.1?} |",
            first.div_duration_f64(floor)
        );
    }

    println!("\n| source | 1,000 values in 1 MB | 10 times the source | 10 times the values |");
    println!("| --- | --- | --- | --- |");
    let row = |name: &str, make: &dyn Fn(usize, usize) -> (String, Vec<Value>)| {
        let [base, longer, more] =
            [(1, 1000), (10, 1000), (1, 10_000)].map(|(megabytes, count)| {
                let (text, values) = make(megabytes * MEGABYTE, count);
                cold(&text, &values, 2)
            });
        println!(
            "| {name} | {base:.1?} | {:.1} | {:.1} |",
            longer.div_duration_f64(base),
            more.div_duration_f64(base)
        );
    };
    row("words", &|bytes, count| document(scripts[0].1, bytes, count));
    for unit in AWKWARD {
        row(&format!("{unit:?}, repeated"), &|bytes, count| {
            (unit.repeat(bytes / unit.len()), near_misses(unit, count))
        });
    }
    Ok(())
}
