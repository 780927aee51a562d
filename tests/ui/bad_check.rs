use llm_json_core::LlmOutput;
use serde::Deserialize;

fn not_four(value: &u32) -> Result<(), String> {
    if *value == 4 { Err("4 is reserved".to_owned()) } else { Ok(()) }
}

#[derive(Deserialize, LlmOutput)]
struct Ticket {
    #[llm(check = not_four)]
    priority: u8,
}

fn main() {}
