use llm_json_core::LlmOutput;
use serde::Deserialize;

#[derive(Deserialize, LlmOutput)]
struct Order {
    #[llm(multiple_of = 0)]
    eggs: u8,
    #[llm(exclusive_min = 1, exclusive_max = 1)]
    share: f64,
}

#[derive(Deserialize, LlmOutput)]
#[llm(partial)]
enum Reply {
    Yes,
}

// Each type still has its impl, so using it adds no error.
fn main() {
    Order::schema();
    Reply::schema();
}
