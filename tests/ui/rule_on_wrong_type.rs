use llm_json_core::LlmOutput;
use serde::Deserialize;

type Count = u32;
type Names = Option<Vec<String>>;

#[derive(Deserialize, LlmOutput)]
struct Order {
    #[llm(min = 1)]
    product: String,
    #[llm(max_len = 3)]
    quantity: Count,
    #[llm(not_blank)]
    names: Names,
    #[llm(unique)]
    note: String,
    #[llm(each(min = 1))]
    labels: Names,
    #[llm(each(not_blank))]
    gift: bool,
}

fn main() {}
