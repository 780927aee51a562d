//! Each of these attributes needs a feature. `.ci/check-features` looks for their errors.

#[derive(serde::Deserialize, llm_json_core::LlmOutput)]
#[llm(partial)]
struct Row {
    #[llm(key)]
    id: u32,
    #[llm(pattern = "^a")]
    code: String,
    #[llm(sourced)]
    total: f64,
}

fn main() {}
