use llm_json_core::LlmOutput;
use serde::Deserialize;

#[derive(Deserialize, LlmOutput)]
struct Claim {
    #[llm(skip)]
    approved: bool,
    #[llm(skip, max = 5)]
    #[serde(default)]
    level: u8,
}

#[derive(Deserialize, LlmOutput)]
struct Pair(u8, #[llm(skip)] Option<u8>);

fn main() {}
