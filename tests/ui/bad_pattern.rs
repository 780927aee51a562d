use llm_json_core::LlmOutput;
use serde::Deserialize;

#[derive(Deserialize, LlmOutput)]
struct Product {
    #[llm(pattern = "^[A-Z{3}$")]
    code: String,
}

fn main() {}
