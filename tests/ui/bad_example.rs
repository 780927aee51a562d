use llm_json_core::LlmOutput;
use serde::Deserialize;

#[derive(Deserialize, LlmOutput)]
struct Person {
    #[llm(max = 150, example = 200)]
    age: u8,
    #[llm(one_of = ["staff", "guest"], example = "admin")]
    role: String,
    #[llm(pattern = "^[A-Z]{2}$", example = "gb")]
    country: String,
    #[llm(format = "date", example = "2024-02-30")]
    born: String,
    #[llm(each(max_len = 3), example = ["one", "three"])]
    tags: Vec<String>,
}

fn main() {}
