//! Runs that must work with no operating system. `.ci/check-wasm` calls each export under Node, where
//! a panic is a trap.

use futures_util::FutureExt;
use llm_json_core::model::ModelError;
use llm_json_core::report::Report;
use llm_json_core::run::{ErrorKind, Step};
use llm_json_core::{Extractor, LlmOutput, Request, Status, Task};
use std::time::Duration;

#[derive(Debug, serde::Deserialize, LlmOutput)]
struct Bill {
    #[llm(sourced)]
    total: u32,
}

async fn busy_at_first(request: Request) -> Result<&'static str, ModelError> {
    if request.attempt() == 1 { Err(ModelError::transient("busy")) } else { Ok("true") }
}

fn ask(extractor: Extractor<bool>) -> Result<bool, ErrorKind> {
    let result = extractor.run_async("Is 7 prime?", busy_at_first).now_or_never().unwrap();
    result.map(|done| done.value).map_err(|error| error.kind())
}

#[unsafe(no_mangle)]
pub extern "C" fn an_async_run_with_a_retry_completes() {
    let extractor = Extractor::<Bill>::new().second_opinions(["b"]).report_to(&Report::new());
    let model = async |request: Request| ["{total: 21}", "{total: 12}"][request.attempt() - 1];
    let run = extractor.run_async(Task::new("Read it.").with_source("Total: 12"), model);
    let done = run.now_or_never().unwrap().unwrap();
    assert_eq!((done.value.total, done.status, done.doubts().len()), (12, Status::Retried, 1));
}

#[unsafe(no_mangle)]
pub extern "C" fn a_deadline_or_a_wait_is_a_setup_error() {
    assert_eq!(ask(Extractor::new().deadline(Duration::from_secs(9))), Err(ErrorKind::Setup));
    assert_eq!(ask(Extractor::new()), Err(ErrorKind::Setup));
    assert_eq!(ask(Extractor::new().backoff(Duration::ZERO, Duration::ZERO)), Ok(true));
}

#[unsafe(no_mangle)]
pub extern "C" fn the_stepper_leaves_a_wait_to_its_caller() {
    let (mut run, mut waits) = (Extractor::<bool>::new().start("Is 7 prime?"), 0);
    loop {
        match run.step() {
            Step::Call(request) => run.take(busy_at_first(request).now_or_never().unwrap()),
            Step::Wait(_) => waits += 1,
            Step::Check(_) => {}
            Step::Done => break,
        }
    }
    assert_eq!((run.finish().unwrap().value, waits), (true, 1));
}
