use llm_json_core::LlmOutput;
use serde::Deserialize;

type Byte = u8;
const MOST: usize = 2;

#[derive(Deserialize, LlmOutput)]
struct Review {
    #[llm(min = 5, max = 1)]
    stars: u8,
    #[llm(max = 300)]
    age: Byte,
    #[llm(min = -1)]
    votes: Option<u32>,
    #[llm(min = 0.5)]
    pages: i32,
    #[llm(min_len = 3, max_len = MOST)]
    title: String,
}

fn main() {}
