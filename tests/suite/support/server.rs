//! A canned HTTP server on loopback.

use serde_json::Value;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use tiny_http::{Header, Response};

pub struct Canned {
    pub status: u16,
    pub headers: Vec<(&'static str, &'static str)>,
    pub body: String,
}

pub fn json(status: u16, body: Value) -> Canned {
    Canned { status, headers: vec![("content-type", "application/json")], body: body.to_string() }
}

/// Server-sent events, each named after its `type` if it has one.
pub fn events(frames: &[Value]) -> Canned {
    let frame = |data: &Value| {
        let name = data["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
        format!("{name}data: {}\n\n", data.as_str().map_or(data.to_string(), str::to_owned))
    };
    Canned {
        status: 200,
        headers: vec![("content-type", "text/event-stream")],
        body: frames.iter().map(frame).collect(),
    }
}

#[derive(Clone)]
pub struct Received {
    pub path: String,
    /// As `name: value` lines, with names in lower case.
    pub headers: String,
    pub body: Value,
    pub bytes: Vec<u8>,
}

pub struct Server {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
    listener: Arc<tiny_http::Server>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    pub fn start(script: impl IntoIterator<Item = Canned>) -> Self {
        let mut script = script.into_iter().collect::<Vec<_>>().into_iter();
        Self::answering(move |_| script.next().unwrap_or(json(418, "the script is over".into())))
    }

    pub fn answering(mut answer: impl FnMut(&Received) -> Canned + Send + 'static) -> Self {
        let listener = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let received = Arc::<Mutex<Vec<Received>>>::default();
        let (server, log) = (Arc::clone(&listener), Arc::clone(&received));
        let thread = std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let line = |header: &Header| {
                    format!("{}: {}\n", header.field.to_string().to_lowercase(), header.value)
                };
                let (path, headers) =
                    (request.url().to_owned(), request.headers().iter().map(line).collect());
                let mut bytes = Vec::new();
                request.as_reader().read_to_end(&mut bytes).unwrap();
                let body = serde_json::from_slice(&bytes).unwrap_or_default();
                let received = Received { path, headers, body, bytes };
                let canned = answer(&received);
                log.lock().unwrap().push(received);
                let mut response = Response::from_data(canned.body).with_status_code(canned.status);
                canned.headers.into_iter().for_each(|(name, value)| {
                    response.add_header(Header::from_bytes(name, value).unwrap())
                });
                let _ = request.respond(response);
            }
        });
        Self {
            url: format!("http://{}", listener.server_addr()),
            received,
            listener,
            thread: Some(thread),
        }
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.listener.unblock();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
