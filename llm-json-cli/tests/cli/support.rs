//! A folder to run the binary in, and a model that does as each document says.

use serde_json::{Value, json};
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use tempfile::TempDir;

pub const BILL: &str = "seller, total float";

pub struct Desk(TempDir);

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The words of `line` are the first arguments, and those in `more` may have spaces.
    pub fn command(&self, line: &str, more: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_llm-json"));
        command.current_dir(self.0.path()).args(line.split_whitespace()).args(more);
        for key in ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"] {
            command.env_remove(key);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line, &[]))
    }

    /// The command that asks `server` for bills.
    pub fn extraction(&self, server: &Server, line: &str) -> Command {
        self.command(&format!("extract --url {} --model m {line}", server.url), &["--schema", BILL])
    }

    pub fn extract(&self, server: &Server, line: &str) -> Ran {
        Ran::of(&mut self.extraction(server, line))
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        Self::after(command.spawn().unwrap())
    }

    pub fn with_input(command: &mut Command, input: &str) -> Self {
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        Self::after(child)
    }

    pub fn after(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn ended(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self:?}");
        self
    }

    pub fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| line.parse().unwrap()).collect()
    }

    /// What each line has at a JSON pointer, or null.
    pub fn each(&self, pointer: &str) -> Value {
        self.lines().iter().map(|line| line.pointer(pointer).cloned().unwrap_or_default()).collect()
    }

    /// Asserts a wrong call: no output, and one line that has `cause` in it.
    #[track_caller]
    pub fn refused_for(&self, cause: &str) {
        assert_eq!(
            (self.status, self.stdout.as_str(), self.stderr.lines().count()),
            (2, "", 1),
            "{self:?}"
        );
        assert!(self.stderr.contains(cause), "{cause:?} is not in {self:?}");
    }
}

#[derive(Clone)]
pub struct Call {
    pub path: String,
    pub headers: String,
    pub body: String,
}

impl Call {
    pub fn json(&self) -> Value {
        self.body.parse().unwrap()
    }

    /// The text of all its messages.
    pub fn prompt(&self) -> String {
        let body = self.json();
        let messages = body["messages"].as_array().unwrap().iter();
        messages.map(|message| message["content"].as_str().unwrap_or_default()).collect()
    }
}

pub type Answer = (u16, String);

pub fn completion(text: &str) -> Value {
    json!({
        "choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 900, "completion_tokens": 100},
    })
}

pub fn says(text: &str) -> Answer {
    (200, completion(text).to_string())
}

pub fn fails(status: u16, message: &str) -> Answer {
    (status, json!({"error": {"message": message}}).to_string())
}

pub fn bill(seller: &str, total: u32) -> String {
    format!("Seller: {seller}\nTotal: {total}\n")
}

/// Reads a [`bill`], sloppily. It takes a seller named Smudge for Sludge, and gives up on one named Mute.
pub fn read_bill(call: &Call) -> Answer {
    let prompt = call.prompt();
    let after = |label| prompt.split_once(label).and_then(|(_, rest)| rest.lines().next());
    match (after("Seller: "), after("Total: ")) {
        (Some("Mute") | None, _) => says("{\"seller\": [[["),
        (Some(seller), total) => {
            let seller = Value::from(seller.replace("Smudge", "Sludge"));
            says(&format!(
                "Sure!\n```json\n{{seller: {seller}, total: {},}}\n```",
                total.unwrap_or("null")
            ))
        }
    }
}

pub struct Server {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
    listener: Arc<tiny_http::Server>,
}

impl Server {
    pub fn of_bills() -> Self {
        Self::answering(read_bill)
    }

    /// Each call has its own thread, so that one can wait for another.
    pub fn answering(answer: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        let listener = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}/v1", listener.server_addr());
        let server = Self { url, calls: Arc::default(), listener: Arc::clone(&listener) };
        let (calls, answer) = (Arc::clone(&server.calls), Arc::new(answer));
        std::thread::spawn(move || {
            for mut request in listener.incoming_requests() {
                let mut body = String::new();
                request.as_reader().read_to_string(&mut body).unwrap();
                let headers =
                    request.headers().iter().map(|header| format!("{header}\n")).collect();
                let call = Call { path: request.url().to_owned(), headers, body };
                calls.lock().unwrap().push(call.clone());
                let answer = Arc::clone(&answer);
                std::thread::spawn(move || {
                    let (status, body) = answer(&call);
                    let _ = request
                        .respond(tiny_http::Response::from_data(body).with_status_code(status));
                });
            }
        });
        server
    }

    /// The calls since this was last asked.
    pub fn take_calls(&self) -> Vec<Call> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// The rows of a CSV file, after its byte order mark.
pub fn rows(csv: &str) -> Vec<Vec<String>> {
    let csv = csv.strip_prefix('\u{feff}').expect("a byte order mark");
    let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(csv.as_bytes());
    reader.into_deserialize().map(Result::unwrap).collect()
}
