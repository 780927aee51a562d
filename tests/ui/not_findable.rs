use llm_json_core::LlmOutput;
use serde::Deserialize;

#[derive(Deserialize, LlmOutput)]
struct Party {
    name: String,
}

#[derive(Deserialize, LlmOutput)]
struct Bill {
    #[llm(sourced)]
    paid: Option<bool>,
    #[llm(sourced)]
    parties: Vec<Party>,
    #[llm(sourced = "yes", description = 3)]
    total: f64,
}

#[derive(Deserialize, LlmOutput)]
struct Pair(#[llm(key)] String, u8);

fn main() {}
