//! Downloads that come short or late, and uploads that are long, slow or go through a gateway.

use super::provider::{Fate, KEY, KINDS, Kind, Mishap};
use super::rig::{Rig, backend, faithful};
use super::{extractor, tasks};
use crate::support::server::Server;
use llm_json_core::backend::Backend;
use llm_json_core::batch::JobError;
use llm_json_core::testing::ManualClock;
use serde_json::Value;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::Duration;

fn is_download(exchange: &str) -> bool {
    ["/content", "/results", ":download"].iter().any(|part| exchange.contains(part))
}

fn is_poll(exchange: &str) -> bool {
    exchange.starts_with("GET") && exchange.ends_with("/b0")
}

/// Alters the replies to the first `times` exchanges that are `chosen`.
fn alter(rig: &Rig, chosen: fn(&str) -> bool, mut times: usize, how: fn(String) -> String) {
    rig.provider.world().mishap = Box::new(move |exchange| {
        if times == 0 || !chosen(exchange) {
            return Mishap::None;
        }
        times -= 1;
        Mishap::Altered(how)
    });
}

fn first_lines(body: String) -> String {
    body.split_inclusive('\n').take(4).collect()
}

#[tokio::test]
async fn a_short_download_is_made_again_and_nothing_is_paid_or_counted_twice() {
    let cuts: [fn(String) -> String; 5] = [
        |_| String::new(),
        |_| "\n".to_owned(),
        |body| body[..body.len() / 5 + 9].to_owned(),
        |body| body[..body.len() - 9].to_owned(),
        first_lines,
    ];
    for kind in KINDS {
        for cut in cuts {
            let rig = Rig::new(kind, faithful);
            alter(&rig, is_download, 2, cut);
            rig.advance(20).await.unwrap();
            let short = rig.advance(20).await;
            assert!(
                matches!(&short, Err(JobError::Provider(error)) if error.is_transient()),
                "{short:?}"
            );
            let (standing, _) = rig.finish(&rig.batches(), 20).await;
            assert_eq!((rig.batch_sizes(), standing.tally.cost.amount()), (vec![20], 20.0));
        }
    }
}

#[tokio::test]
async fn lines_of_requests_that_expired_do_not_make_up_for_replies_that_are_missing() {
    let expires =
        |task, seen| if task >= 3 && seen == 0 { Fate::Expired } else { faithful(task, seen) };
    let rig = Rig::new(Kind::Anthropic, expires);
    alter(&rig, is_download, 1, first_lines);
    rig.finish(&rig.batches(), 20).await;
    assert_eq!(rig.billed(), Vec::from_iter(0..20));
}

#[tokio::test]
async fn a_batch_that_has_ended_before_its_file_has_a_name_is_looked_at_again() {
    let unnamed = |body: String| {
        let mut batch: Value = body.parse().unwrap();
        batch["output_file_id"] = Value::Null;
        batch["metadata"]["output"] = Value::Null;
        batch.to_string()
    };
    for kind in [Kind::OpenAi, Kind::Gemini] {
        // The file of errors is there from the start.
        let rig = Rig::new(
            kind,
            |task, seen| if task == 0 { Fate::Invalid } else { faithful(task, seen) },
        );
        alter(&rig, is_poll, 3, unnamed);
        assert_eq!(rig.finish(&rig.batches(), 5).await.1.len(), 1);
        assert_eq!(rig.billed(), [1, 2, 3, 4]);

        // Where every line failed, OpenAI never has a file of replies.
        let rig = Rig::new(kind, |_, _| Fate::Invalid);
        assert_eq!((rig.finish(&rig.batches(), 2).await.1.len(), rig.batch_sizes()), (2, vec![2]));
    }
}

#[tokio::test]
async fn results_that_never_come_whole_stop_the_job_and_only_the_rest_is_asked_again() {
    let rig = Rig::new(Kind::OpenAi, faithful);
    alter(&rig, |exchange| exchange.contains("b0-out/content"), usize::MAX, first_lines);
    let stopped = rig.batches().wait(&rig.backend, || tasks(6), drop, |_| {}).await;
    assert!(matches!(stopped, Err(JobError::Provider(_))), "{stopped:?}");
    assert!(rig.provider.world().litter().contains(&"b0-out".to_owned()));
    let name = rig.provider.world().batches[0].name.clone().unwrap();
    rig.batches().assign(&name, None).unwrap();
    rig.batches().wait(&rig.backend, || tasks(6), drop, |_| {}).await.unwrap();
    assert_eq!(rig.batch_sizes(), [6, 2]);
}

#[tokio::test]
async fn behind_a_gateway_geminis_upload_goes_through_the_gateway() {
    let (mut rig, google) = (Rig::new(Kind::Gemini, faithful), Server::start([]));
    rig.provider.world().gateway = Some(("/team/gemini", google.url.clone()));
    rig.backend = backend(Kind::Gemini, &format!("{}/team/gemini/v1beta", rig.provider.url));
    assert_eq!(rig.finish(&rig.batches(), 3).await.1, []);
    assert_eq!(google.received().len(), 0);
}

#[tokio::test]
async fn geminis_upload_goes_in_pieces_and_only_one_that_failed_is_sent_again() {
    let mut rig = Rig::new(Kind::Gemini, faithful);
    rig.backend = rig.backend.body_field("padding", "x".repeat(9 << 20));
    let (sent, pieces) = std::sync::mpsc::channel();
    let mut count = 0;
    rig.provider.world().mishap = Box::new(move |exchange| {
        if !exchange.contains("upload_id") {
            return Mishap::None;
        }
        sent.send(()).unwrap();
        count += 1;
        if count == 2 { Mishap::Refused(503) } else { Mishap::None }
    });
    rig.batches().advance(&rig.backend, || ["Say 1."], drop).await.unwrap();
    assert_eq!((pieces.try_iter().count(), rig.batch_sizes()), (3, vec![1]));
}

/// Creates a batch of some megabytes at a server that takes `pause` to read each, and after
/// `megabytes` of them reads no more.
async fn upload(pause: Duration, megabytes: usize) -> Result<(), JobError> {
    let (listener, clock) = (TcpListener::bind("127.0.0.1:0").unwrap(), ManualClock::default());
    let backend = Backend::anthropic("m").url(format!("http://{}", listener.local_addr().unwrap()));
    let backend = backend.key(KEY).body_field("padding", "x".repeat(16 << 20));
    let folder = tempfile::tempdir().unwrap();
    let batches = extractor().clock(&clock).job().in_batches(folder.path());
    let (done, is_done) = std::sync::mpsc::channel::<()>();
    let server = std::thread::spawn(move || {
        let (mut socket, mut piece) = (listener.accept().unwrap().0, vec![0; 1 << 20]);
        for _ in 0..megabytes {
            socket.read_exact(&mut piece).unwrap();
            clock.advance(pause);
        }
        if megabytes == 16 {
            socket
                .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 11\r\n\r\n{\"id\":\"b0\"}")
                .unwrap();
        }
        while is_done.recv_timeout(Duration::from_millis(50)).is_err() {
            clock.advance(if megabytes == 16 { Duration::ZERO } else { pause });
        }
    });
    let result = batches.advance(&backend, || tasks(1), drop).await;
    done.send(()).unwrap();
    server.join().unwrap();
    result.map(drop)
}

#[tokio::test]
async fn an_upload_may_take_as_long_as_it_moves_and_no_longer() {
    upload(Duration::from_secs(45), 16).await.unwrap();
    let stalled = upload(Duration::from_secs(45), 1).await;
    assert!(
        matches!(&stalled, Err(JobError::Provider(error)) if error.is_transient()),
        "{stalled:?}"
    );
}
