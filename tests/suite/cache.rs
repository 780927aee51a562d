//! The cache of replies.

use crate::report::Buffer;
use crate::support::{BAD, GOOD, Ticket, ticket};
use crate::tools::{get, tools};
use futures_util::stream;
use llm_json_core::cache::{Folder, Store};
use llm_json_core::model::{Attachment, Finish, ModelError, Price, ToolCall, Usage};
use llm_json_core::report::Report;
use llm_json_core::run::{ErrorKind, Fingerprint, Step};
use llm_json_core::testing::ManualClock;
use llm_json_core::{Extractor, Reply, Request, Rung, Task};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};
use tempfile::TempDir;

fn never(_: &Request) -> &'static str {
    panic!("the reply is in the cache")
}

fn numbers(folder: &TempDir) -> Extractor<u32> {
    Extractor::new().model("small").cache_in(folder.path())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let within =
        |path: &Path| fs::read_dir(path).into_iter().flatten().map(|one| one.unwrap().path());
    within(folder).flat_map(|shelf| within(&shelf)).collect()
}

#[tokio::test]
async fn a_run_with_a_retry_is_replayed_in_every_driver() {
    let folder = TempDir::new().unwrap();
    let extractor = Extractor::<Ticket>::new().model("small").cache_in(folder.path());
    extractor.run("task", |request| [BAD, GOOD][request.attempt() - 1]).unwrap();

    let (mut stepper, mut events, mut in_job) = (extractor.start::<ModelError>("task"), 0, None);
    while !matches!(stepper.step(), Step::Done) {
        assert!(stepper.attempts().len() == 2);
    }
    extractor.job().run(["task"], never, |finished| in_job = finished.result.ok()).unwrap();
    for done in [
        extractor.run("task", never).unwrap(),
        extractor.run_async("task", async |request| never(&request)).await.unwrap(),
        extractor.run_stream("task", |request| [never(request)], |_, _| events += 1).unwrap(),
        extractor
            .run_stream_async("task", |request| stream::iter([never(&request)]), |_, _| {})
            .await
            .unwrap(),
        stepper.finish().unwrap(),
        in_job.unwrap(),
    ] {
        assert_eq!((&done.value, done.attempts.len()), (&ticket(), 2));
        assert!(done.attempts.iter().all(|attempt| attempt.cached));
    }
    assert!(events > 0, "a stream shows a cached reply too");
}

#[test]
fn turns_opinions_and_pieces_are_kept_and_samples_stay_apart() {
    let folder = TempDir::new().unwrap();
    let turns = tools().extractor().model("small").cache_in(folder.path());
    let call = Reply::default().with_tool_call(ToolCall::new("c1", "get_order", r#"{"id": 7}"#));
    turns.run("Help.", |_| call.clone()).unwrap();
    assert_eq!(turns.run("Help.", never).unwrap().value.calls[0].value, get(7));

    let (sampled, mut samples) = (numbers(&folder).model("m").second_opinions(["m", "m"]), 0..);
    let first = sampled.run("Pick one.", |_| samples.next().unwrap().to_string()).unwrap();
    let again = sampled.run("Pick one.", never).unwrap();
    assert_eq!(Vec::from_iter(again.attempts.iter().map(|one| &one.reply.text)), ["0", "1", "2"]);
    assert_eq!((again.doubts(), again.doubts().len()), (first.doubts(), 1));

    let in_pieces =
        Extractor::<Vec<usize>>::new().piece_size(20).model("small").cache_in(folder.path());
    let task = || Task::new("List.").with_source("The same row.\n\n".repeat(3));
    in_pieces.run(task(), |request| format!("[{}]", request.piece().unwrap())).unwrap();
    assert_eq!(in_pieces.run(task(), never).unwrap().value, [0, 1, 2]);
}

#[test]
fn whatever_can_change_the_reply_is_a_miss_and_todays_checks_run() {
    let folder = TempDir::new().unwrap();
    let with_file =
        |bytes: &str| Task::new("task").with_attachment(Attachment::bytes("image/png", bytes));
    let runs = [
        (numbers(&folder), "task".into()),
        (numbers(&folder), "another".into()),
        (numbers(&folder), Task::new("task").with_id("scan-1")),
        (numbers(&folder), Task::new("task").with_id("scan-2")),
        (numbers(&folder), with_file("a")),
        (numbers(&folder), with_file("b")),
        (numbers(&folder).system("Be brief."), "task".into()),
        (numbers(&folder).model("m"), "task".into()),
        (numbers(&folder).model(Rung::new("m").temperature(0.5)), "task".into()),
    ];
    for (nth, (extractor, task)) in (0..).zip(runs) {
        assert_eq!(extractor.run::<String>(task, |_| format!("{nth}")).unwrap().value, nth);
    }
    let stricter =
        numbers(&folder).check(|&n| (n == 0).then(|| llm_json_core::Issue::new("", "not 0")));
    let done = stricter.run("task", |_| "9").unwrap();
    assert_eq!((done.value, done.attempts[0].cached, done.attempts[1].cached), (9, true, false));
}

#[test]
fn a_hit_costs_nothing_and_waits_for_no_limit() {
    let (folder, clock, report) = (TempDir::new().unwrap(), ManualClock::default(), Report::new());
    let extractor =
        numbers(&folder).model(Rung::new("m").price(Price::per_million(1e6, 0.0))).label("a");
    extractor.run("task", |_| Reply::new("1").with_usage(Usage::new(50, 5))).unwrap();
    let tight = extractor.token_budget(1).cost_budget(0.1).requests_per_minute(1);
    let tight = tight.clock(&clock).report_to(&report);
    for _ in 0..3 {
        let done = tight.run("task", never).unwrap();
        assert_eq!((done.usage().total(), done.cost().unwrap_or_default().amount()), (0, 0.0));
    }
    assert_eq!((clock.waits(), report.summary("a").unwrap().cost), (vec![], None));
}

#[test]
fn errors_and_aborted_streams_are_not_kept() {
    let folder = TempDir::new().unwrap();
    numbers(&folder).run("task", |_| Err::<String, _>(ModelError::permanent("no"))).unwrap_err();
    let broken = |_: &_| [Ok("12"), Err(ModelError::permanent("cut"))];
    numbers(&folder).run_stream("task", broken, |_, _| {}).unwrap_err();
    let lists = Extractor::<Vec<u8>>::new().max_retries(0).model("small").cache_in(folder.path());
    let aborted = lists.run_stream("task", |_| ["[1, 300, ", "2, ", "3]"], |_, _| {}).unwrap_err();
    assert_eq!(aborted.attempts()[0].outcome, llm_json_core::run::Outcome::Aborted);
    assert_eq!(entries(folder.path()).len(), 0);
}

#[test]
fn a_failed_run_can_be_asked_afresh() {
    let folder = TempDir::new().unwrap();
    numbers(&folder).run("task", |_| "junk").unwrap_err();
    numbers(&folder).run("task", never).unwrap_err();
    assert_eq!(numbers(&folder).ask_afresh(true).run("task", |_| "7").unwrap().value, 7);
    assert_eq!(numbers(&folder).run("task", never).unwrap().value, 7);
}

#[test]
fn a_damaged_entry_is_a_miss_and_is_mended() {
    let folder = TempDir::new().unwrap();
    numbers(&folder).run("task", |_| "1234").unwrap();
    let path = entries(folder.path()).remove(0);
    let sound = fs::read_to_string(&path).unwrap();
    let changes = [
        ("\"1234\"", "\"1235\""),
        ("\"version\":1", "\"version\":2"),
        ("\"request\":\"", "\"request\":\"0"),
    ];
    let torn = (0..sound.len()).step_by(7).map(|end| sound[..end].to_owned());
    for damaged in torn.chain(changes.map(|(from, to)| sound.replace(from, to))) {
        fs::write(&path, &damaged).unwrap();
        assert_eq!(numbers(&folder).run("task", |_| "7").unwrap().value, 7, "{damaged}");
        assert_eq!(numbers(&folder).run("task", never).unwrap().value, 7);
    }
}

/// Has the entry of version 1 under every key, and no room for more.
struct FullDisk;

impl Store for FullDisk {
    fn get(&self, key: Fingerprint) -> io::Result<Option<Vec<u8>>> {
        let entry = include_str!("../fixtures/cache-entry-v1.json");
        Ok(Some(entry.replace(&"0".repeat(64), &key.to_string()).into_bytes()))
    }

    fn put(&self, _: Fingerprint, _: &[u8]) -> io::Result<()> {
        Err(io::ErrorKind::StorageFull.into())
    }
}

#[test]
fn an_entry_of_version_1_is_read_and_a_full_disk_is_a_warning() {
    let buffer = Buffer::default();
    let _guard = buffer.trace();
    let extractor = Extractor::<Ticket>::new().model("small").cache_with(FullDisk);
    let done = extractor.run("task", never).unwrap();
    assert_eq!((done.value, done.attempts[0].reply.finish), (ticket(), Some(Finish::Stop)));
    extractor.ask_afresh(true).run("task", |_| GOOD).unwrap();
    assert!(buffer.text().contains("could not be cached"));

    let file = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(
        Extractor::<u32>::new()
            .model("small")
            .cache_in(file.path())
            .run("task", |_| "7")
            .unwrap()
            .value,
        7
    );
}

#[test]
fn writers_readers_and_pruners_share_a_folder() {
    let folder = TempDir::new().unwrap();
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let folder = &folder;
            scope.spawn(move || {
                let extractor = numbers(folder).ask_afresh(writer % 2 == 0);
                for n in (0..5).cycle().take(100) {
                    let reply = format!("{n}{}", " ".repeat(writer * 5000));
                    assert_eq!(
                        extractor.run(format!("Say {n}."), |_| reply.clone()).unwrap().value,
                        n
                    );
                    Folder::new(folder.path()).prune_to_size(20_000).unwrap();
                }
            });
        }
    });
    assert!(entries(folder.path()).iter().all(|path| path.extension().unwrap() == "json"));
}

#[test]
fn pruning_takes_the_oldest_and_leaves_other_files_alone() {
    let (folder, day) = (TempDir::new().unwrap(), Duration::from_secs(24 * 3600));
    fs::write(folder.path().join("notes.txt"), "mine").unwrap();
    for age in 0..6 {
        let before = entries(folder.path());
        numbers(&folder).run(format!("Task {age}."), |_| "1").unwrap();
        let new = entries(folder.path()).into_iter().find(|path| !before.contains(path)).unwrap();
        assert!(!fs::read_to_string(&new).unwrap().contains("Task"));
        fs::File::options()
            .write(true)
            .open(new)
            .unwrap()
            .set_modified(SystemTime::now() - day * age)
            .unwrap();
    }
    let (cache, size) =
        (Folder::new(folder.path()), entries(folder.path())[0].metadata().unwrap().len());
    assert_eq!(cache.prune_older_than(day * 7 / 2).unwrap(), 2);
    assert_eq!(cache.prune_to_size(size * 5 / 2).unwrap(), 2);
    let is_hit = |age| numbers(&folder).run(format!("Task {age}."), |_| "2").unwrap().value == 1;
    assert_eq!([0, 1, 2, 3].map(is_hit), [true, true, false, false]);
    assert!(folder.path().join("notes.txt").exists());
}

#[test]
fn an_id_that_was_given_is_in_the_key_and_a_place_in_a_job_is_not() {
    let folder = TempDir::new().unwrap();
    let tasks = || [Task::new("Read the scan."), Task::new("Read the scan.").with_id("7")];
    let own_id = |request: &Request| request.task_id().unwrap().to_owned();
    numbers(&folder).job().concurrency(1).run(tasks(), own_id, drop).unwrap();
    assert_eq!(tasks().map(|task| numbers(&folder).run(task, never).unwrap().value), [0, 7]);
}

#[test]
fn a_cache_needs_the_name_of_every_model() {
    let folder = TempDir::new().unwrap();
    for extractor in [
        Extractor::new().cache_in(folder.path()),
        numbers(&folder).model(""),
        numbers(&folder).escalate_to(Rung::default(), 1),
        numbers(&folder).second_opinions([Rung::default()]),
    ] {
        let error = extractor.run("task", never).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Setup && error.to_string().contains(".model("),
            "{error}"
        );
    }
    assert!(
        Extractor::<u32>::new().cache_in(folder.path()).model("m").run("task", |_| "1").is_ok()
    );
}

#[test]
fn a_job_counts_the_replies_that_the_cache_could_not_keep() {
    let (file, folder) = (tempfile::NamedTempFile::new().unwrap(), TempDir::new().unwrap());
    for (path, uncached) in [(file.path(), 2), (folder.path(), 0)] {
        let job = Extractor::<u32>::new().model("m").cache_in(path).job();
        assert_eq!(job.run(["a", "b"], |_| "1", drop).unwrap().uncached, uncached);
    }
}
