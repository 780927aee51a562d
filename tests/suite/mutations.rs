//! The fuzzer's checks, on seeded mutations of the replies in `tests/cases`.

#[path = "../../fuzz/checks.rs"]
mod checks;

use serde_json::Value;

const INPUTS: usize = 20_000;
const SNIPPETS: [&str; 24] = [
    "{",
    "}",
    "[",
    "]",
    "\"",
    "'",
    ",",
    ":",
    "\\",
    "\n",
    " ",
    "null",
    "...",
    "//",
    "/*",
    "```",
    "```json\n",
    "<think>",
    "</think>",
    "“",
    "”",
    "1",
    "-",
    "\"name\":",
];

fn replies() -> Vec<Vec<char>> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let mut files: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "jsonl"));
    files.sort();
    let mut replies = Vec::new();
    for file in files {
        for line in std::fs::read_to_string(file).unwrap().lines() {
            let case: Value = line.parse().unwrap();
            replies.push(case["reply"].as_str().unwrap().chars().take(400).collect());
        }
    }
    replies
}

#[test]
fn every_way_of_reading_a_mutated_reply_agrees() {
    let replies = replies();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..INPUTS {
        let mut reply = rng.choice(&replies).unwrap().clone();
        for _ in 0..rng.usize(..4) {
            let start = rng.usize(..=reply.len());
            let end = reply.len().min(start + rng.usize(..3));
            let snippet = if rng.bool() { rng.choice(SNIPPETS).unwrap() } else { "" };
            reply.splice(start..end, snippet.chars());
        }
        let reply: String = reply.into_iter().collect();
        let settings = [rng.u8(..), rng.u8(..), rng.u8(..)];
        let checked =
            std::panic::catch_unwind(|| checks::check(&[&settings, reply.as_bytes()].concat()));
        assert!(checked.is_ok(), "{settings:?} {reply:?}");
    }
}
