use llm_json_core::LlmOutput;
use serde::Deserialize;

#[derive(Deserialize)]
struct Address {
    city: String,
}

#[derive(Deserialize, LlmOutput)]
struct Person {
    home: Address,
}

fn main() {}
