//! The peak heap of a job in batches, from its first request to its last result, through the ready
//! client. The mock of OpenAI, with its real limits, is a process of its own.

#[allow(dead_code)]
#[path = "../tests/suite/batches/provider.rs"]
mod provider;

use llm_json_core::backend::Backend;
use llm_json_core::model::Attachment;
use llm_json_core::{Extractor, LlmOutput, Task};
use peak_alloc::PeakAlloc;
use provider::{Fate, KEY, Kind, Provider};
use std::error::Error;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

#[derive(serde::Deserialize, LlmOutput)]
struct Review {
    #[llm(min = 1, max = 5)]
    stars: u8,
}

/// Gets one task in twenty wrong at first, and serves until its input ends.
fn serve() -> std::io::Result<()> {
    let stars = |task: u32, seen| if task.is_multiple_of(20) && seen == 0 { 9 } else { 4 };
    let model = move |task, seen| Fate::Says(format!(r#"{{"stars": {}}}"#, stars(task, seen)));
    let provider = Provider::start(Kind::OpenAi, model);
    println!("{}", provider.url);
    std::io::stdin().read_line(&mut String::new()).map(drop)
}

/// Each task has a text of 500 bytes, and an attachment of `bytes`.
async fn row(count: u64, bytes: usize) -> Result<(), Box<dyn Error>> {
    let mut mock = Command::new(std::env::current_exe()?);
    let mut mock = mock.arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let url =
        BufReader::new(mock.stdout.take().ok_or("no pipe")?).lines().next().ok_or("no URL")??;
    let (backend, folder) = (Backend::openai("small").url(url).key(KEY), tempfile::tempdir()?);
    let task = |n| {
        let text = format!("Say {n}. {}", "word ".repeat(100));
        Task::new(text)
            .with_id(format!("doc-{n}"))
            .with_attachment(Attachment::bytes("image/png", vec![7; bytes]))
    };
    let job = Extractor::<Review>::new().include_task(true).job();
    let batches = job.in_batches(folder.path()).poll_every(Duration::ZERO);

    HEAP.reset_peak_usage();
    let (before, start, mut stars) = (HEAP.current_usage(), Instant::now(), 0);
    let add = |one: llm_json_core::batch::Finished<Review, _>| {
        stars += one.result.map_or(0, |done| u64::from(done.value.stars));
    };
    let standing = batches.wait(&backend, || (0..count).map(task), add, |_| {}).await?;
    assert_eq!((stars, standing.rounds), (4 * count, 2));
    let megabytes = |bytes| bytes as f64 / 1e6;
    let (all, peak) =
        (megabytes((500 + bytes) * count as usize), megabytes(HEAP.peak_usage() - before));
    println!("| {count} | {all:.0} MB | {peak:.1} MB | {:.1} s |", start.elapsed().as_secs_f64());
    mock.wait()?;
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    if std::env::args().any(|argument| argument == "serve") {
        return Ok(serve()?);
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    println!(
        "| tasks | their texts and attachments | peak heap | time, with the mock's |\n| --- | --- | --- | --- |"
    );
    for (count, bytes) in [(10_000, 500), (10_000, 20_000), (100_000, 500)] {
        runtime.block_on(row(count, bytes))?;
    }
    Ok(())
}
