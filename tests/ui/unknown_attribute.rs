use llm_json_core::LlmOutput;
use serde::Deserialize;

#[derive(Deserialize, LlmOutput)]
#[llm(not_blank)]
struct Ticket {
    #[llm(max_length = 200)]
    summary: String,
    #[llm(zzz, min = "1", max = 5, max = 6)]
    priority: u8,
    #[llm(format = "datetime")]
    opened: String,
}

#[derive(Deserialize, LlmOutput)]
enum Verdict {
    #[llm(alias = "ok")]
    Pass,
}

fn main() {}
