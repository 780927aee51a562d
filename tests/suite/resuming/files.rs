//! What a job does when its files fail it, and who can read them.

use super::{Log, in_pieces, ledger, numbered, row, says};
use llm_json_core::batch::JobError;
use llm_json_core::{Extractor, Request};
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Every file and folder below `folder`.
fn all_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| [vec![path.clone()], all_in(&path)].concat()).collect()
}

#[test]
fn a_log_that_is_removed_or_emptied_stops_the_job() {
    let ways: [fn(PathBuf) -> std::io::Result<()>; 2] = [fs::remove_file, |log| fs::write(log, "")];
    for lose in ways {
        let (log, calls) = (Log::new(), AtomicUsize::new(0));
        let model = |_: &Request| (calls.fetch_add(1, Relaxed), says(1)).1;
        let stopped = log.job(Extractor::<u32>::new()).run(numbered(50), model, |finished| {
            if finished.tally.finished == 5 {
                lose(log.path()).unwrap();
            }
        });
        assert!(matches!(stopped, Err(JobError::Log(_))), "{stopped:?}");
        assert_eq!(calls.into_inner(), 5);
    }
}

#[test]
fn a_reply_that_cannot_be_written_down_is_the_last_call() {
    let (log, calls) = (Log::new(), AtomicUsize::new(0));
    let model = |request: &Request| {
        calls.fetch_add(1, Relaxed);
        for folder in all_in(log.0.path()).into_iter().filter(|path| path.is_dir()) {
            fs::remove_dir_all(folder).unwrap();
        }
        row(request)
    };
    let stopped = log.job(in_pieces()).run([ledger(), ledger()], model, drop);
    assert!(matches!(stopped, Err(JobError::Log(_))), "{stopped:?}");
    assert_eq!(calls.into_inner(), 1);
    assert_eq!(super::run(&log.job(in_pieces()), ledger(), row).1.len(), 4);
}

#[cfg(unix)]
#[test]
fn a_job_with_no_room_for_any_file_makes_no_call() {
    const NAME: &str = "resuming::files::a_job_with_no_room_for_any_file_makes_no_call";
    if std::env::var_os("HAS_NO_ROOM").is_some() {
        let (log, calls) = (Log::new(), AtomicUsize::new(0));
        let model = |request: &Request| (calls.fetch_add(1, Relaxed), row(request)).1;
        let stopped = log.job(in_pieces()).run([ledger()], model, drop);
        assert!(matches!(stopped, Err(JobError::Log(_))), "{stopped:?}");
        return println!("\n{calls:?} calls");
    }
    let mut child = std::process::Command::new("sh");
    child.args(["-c", r#"trap "" XFSZ; ulimit -f 0; exec "$0" --exact "$1" --nocapture"#]);
    child.arg(std::env::current_exe().unwrap()).arg(NAME).env("HAS_NO_ROOM", "1");
    let said = String::from_utf8(child.output().unwrap().stdout).unwrap();
    assert!(said.contains("\n0 calls"), "{said}");
}

#[test]
fn a_result_that_was_logged_and_never_taken_does_not_come_as_resumed() {
    let (log, calls) = (Log::new(), AtomicUsize::new(0));
    let job = log.job(Extractor::<u32>::new());
    let model = |_: &Request| (calls.fetch_add(1, Relaxed), says(1)).1;
    let mut taken = Vec::new();
    for dies_at in ["3", "3", "7", "never", "never"] {
        let _ = catch_unwind(AssertUnwindSafe(|| {
            job.run(numbered(10), model, |finished| {
                assert!(finished.id != dies_at, "the process dies");
                taken.extend((!finished.resumed).then_some(finished.id));
            })
        }));
    }
    assert_eq!(taken, Vec::from_iter((0..10).map(|n| n.to_string())));
    assert_eq!((calls.into_inner(), all_in(log.0.path())), (10, vec![log.path()]));
}

#[cfg(unix)]
#[test]
fn only_their_owner_can_read_logs_caches_histories_and_pages() {
    use std::os::unix::fs::PermissionsExt;

    let (log, seen) = (Log::new(), AtomicUsize::new(0));
    let folder = log.0.path();
    llm_json_core::history::History::new().save(folder.join("history.json")).unwrap();
    llm_json_core::report::Report::new().save_html(folder.join("page.html")).unwrap();
    let model = |request: &Request| {
        let paths = all_in(folder);
        let is_shared = |path: &&PathBuf| path.metadata().unwrap().permissions().mode() & 0o77 != 0;
        assert_eq!(paths.iter().find(is_shared), None);
        seen.store(paths.len(), Relaxed);
        row(request)
    };
    let job = log.job(in_pieces().cache_in(folder.join("caches/one")));
    assert_eq!(job.run([ledger()], model, drop).unwrap().failed, 0);
    assert!(seen.into_inner() > 12);
}

#[cfg(unix)]
#[test]
fn a_second_job_does_not_get_in_through_a_link_to_the_log() {
    let (log, elsewhere) = (Log::new(), Log::new());
    let second = || {
        let job = elsewhere.job(Extractor::<u32>::new());
        let end = job.run(numbered(1), |_| -> &str { panic!("a call") }, |_| panic!("a result"));
        fs::remove_file(elsewhere.path()).unwrap();
        end.unwrap_err()
    };
    let first = log.job(Extractor::<u32>::new()).run(
        numbered(1),
        |_| says(1),
        |_| {
            std::os::unix::fs::symlink(log.path(), elsewhere.path()).unwrap();
            assert!(matches!(second(), JobError::InUse(_)));
            fs::hard_link(log.path(), elsewhere.path()).unwrap();
            assert!(second().to_string().contains("hard link"));
        },
    );
    assert_eq!(first.unwrap().finished, 1);
}

#[cfg(unix)]
#[test]
fn a_history_is_replaced_whole_and_keeps_its_link_and_permissions() {
    use llm_json_core::{history::History, model::Message};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (path, link) = (folder.path().join("history.json"), folder.path().join("link.json"));
    let saying = |words| History::from(vec![Message::user(words)]);
    let read = |file| serde_json::from_reader::<fs::File, History>(file).unwrap();
    symlink(&path, &link).unwrap();
    saying("old").save(&link).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();

    let opened_before = fs::File::open(&path).unwrap();
    saying("new").save(&link).unwrap();
    assert_eq!(read(opened_before), saying("old"));
    assert_eq!(read(fs::File::open(&path).unwrap()), saying("new"));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(link.is_symlink() && all_in(folder.path()).len() == 2);
}
