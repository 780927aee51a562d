use llm_json_core::LlmOutput;
use serde::Deserialize;

#[derive(Deserialize, LlmOutput)]
struct Ticket {
    #[llm(one_of = [])]
    team: String,
    #[llm(one_of = ["low", "high", "low"])]
    severity: String,
    #[llm(one_of = ["bug", "feature"], synonyms("defect" = "bugs"))]
    category: String,
    #[llm(synonyms("yes" = "done"))]
    state: String,
}

#[derive(Deserialize, LlmOutput)]
enum Verdict {
    #[llm(synonyms("Fail"))]
    Pass,
    Fail,
}

fn main() {}
