use llm_json_core::LlmOutput;
use serde::Deserialize;

fn trimmed<'de, D: serde::Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    String::deserialize(input).map(|text| text.trim().to_owned())
}

#[derive(Deserialize, LlmOutput)]
struct Page {
    number: u32,
}

#[derive(Deserialize, LlmOutput)]
struct Note {
    #[serde(deserialize_with = "trimmed")]
    #[llm(max_len = 20)]
    title: String,
    #[serde(flatten)]
    #[llm(min_len = 1)]
    page: Page,
    #[serde(skip)]
    #[llm(min = 1)]
    views: u32,
}

#[derive(Deserialize, LlmOutput)]
struct Borrowed<'a> {
    text: &'a str,
}

fn main() {}
