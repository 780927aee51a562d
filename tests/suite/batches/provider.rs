//! The batch APIs of OpenAI, Anthropic and Gemini on loopback, with their stated limits. Results
//! are shuffled, and lists come two items to a page, with other people's batches first.

use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use tiny_http::{Header, Response};

pub const KEY: &str = "sk-of-the-mock";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    OpenAi,
    Anthropic,
    Gemini,
}

pub const KINDS: [Kind; 3] = [Kind::OpenAi, Kind::Anthropic, Kind::Gemini];

/// What becomes of one request.
pub enum Fate {
    Says(String),
    Busy,
    Invalid,
    Objected(&'static str),
    Expired,
    NoLine,
}

/// What a test does to one exchange.
pub enum Mishap {
    None,
    /// It is answered with this status, and has no effect.
    Refused(u16),
    /// It has its effect, and a gateway's error comes back.
    ReplyLost,
    /// Its reply is changed on the way, and is still a well-formed response.
    Altered(fn(String) -> String),
}

/// A request that was answered, and so billed for the world's `tokens`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Billed {
    pub task: u32,
    pub model: String,
    pub is_direct: bool,
}

pub struct Batch {
    pub id: String,
    pub name: Option<String>,
    /// Each one's id, model and task.
    pub requests: Vec<(String, String, u32)>,
    /// What the provider has against each.
    objections: Vec<Option<&'static str>>,
    /// How many have a reply, and how many an error.
    counts: [usize; 2],
    polls_left: usize,
    is_cancelled: bool,
    has_ended: bool,
    is_deleted: bool,
    failure: Option<Value>,
}

pub struct World {
    kind: Kind,
    url: String,
    /// Is given the number after `Say` in a request, and how often that has been seen before.
    pub model: Box<dyn FnMut(u32, usize) -> Fate + Send>,
    /// Is given each exchange's method and path.
    pub mishap: Box<dyn FnMut(&str) -> Mishap + Send>,
    /// The error of the next batch as a whole.
    pub next_failure: Option<Value>,
    /// Is given each line's body, and says what is wrong with it.
    pub rule: fn(&Value) -> Option<&'static str>,
    /// What each reply is billed for, in and out.
    pub tokens: (u64, u64),
    /// The most input tokens that a model's unfinished batches may have.
    pub max_queued_tokens: u64,
    /// How many batches the queue had no room for.
    pub turned_away: usize,
    /// The path under which it is reached, and the server that it then takes itself for.
    pub gateway: Option<(&'static str, String)>,
    pub max_requests: usize,
    pub max_bytes: usize,
    pub polls_until_end: usize,
    pub billed: Vec<Billed>,
    pub batches: Vec<Batch>,
    /// Each file's name and content, by its id.
    files: BTreeMap<String, (String, String)>,
    /// The pieces so far of each upload to Gemini.
    uploads: HashMap<String, String>,
    seen: HashMap<u32, usize>,
    serial: usize,
}

type Answer<T = String> = Result<T, (u16, &'static str)>;

fn require(holds: bool, fault: &'static str) -> Answer<()> {
    holds.then_some(()).ok_or((400, fault))
}

fn task_in(body: &Value) -> u32 {
    let text = body.to_string();
    let rest = text.split_once("Say ").expect("a request holds its task").1;
    rest[..rest.find(|c: char| !c.is_ascii_digit()).unwrap()].parse().unwrap()
}

impl World {
    /// What is still stored at the provider.
    pub fn litter(&self) -> Vec<String> {
        let batches =
            self.batches.iter().filter(|one| self.kind != Kind::OpenAi && !one.is_deleted);
        self.files.keys().chain(batches.map(|batch| &batch.id)).cloned().collect()
    }

    fn store(&mut self, name: &str, content: String) -> String {
        self.serial += 1;
        self.files.insert(format!("f{}", self.serial), (name.to_owned(), content));
        format!("f{}", self.serial)
    }

    fn lines_of(&self, file: &str) -> Answer<(Vec<(String, Value)>, usize)> {
        let content = &self.files.get(file).ok_or((404, "no such file"))?.1;
        let split = |line: &str| {
            let mut line: Value = line.parse().unwrap();
            let is_gemini = self.kind == Kind::Gemini;
            assert!(is_gemini || line["method"] == "POST" && line["url"].is_string());
            let (id, body) = if is_gemini { ("key", "request") } else { ("custom_id", "body") };
            (line[id].as_str().unwrap().to_owned(), line[body].take())
        };
        Ok((content.lines().map(split).collect(), content.len()))
    }

    fn create(
        &mut self,
        name: Option<&str>,
        model: Option<&str>,
        (lines, bytes): (Vec<(String, Value)>, usize),
    ) -> Answer {
        require(lines.len() <= self.max_requests && bytes <= self.max_bytes, "too large")?;
        require(lines.iter().all(|(_, body)| body.get("stream").is_none()), "no streams")?;
        let objections = lines.iter().map(|(_, body)| (self.rule)(body)).collect();
        let request = |(id, body): (String, Value)| {
            (id, model.or(body["model"].as_str()).unwrap().to_owned(), task_in(&body))
        };
        let requests: Vec<_> = lines.into_iter().map(request).collect();
        let ids: HashSet<_> = requests.iter().map(|request| &request.0).collect();
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        require(!ids.is_empty() && ids.len() == requests.len(), "ids must be unique")?;
        require(ids.iter().all(|id| id.len() <= 64 && id.chars().all(is_allowed)), "a bad id")?;
        let has_one_model = requests.iter().all(|request| request.1 == requests[0].1);
        require(has_one_model || self.kind == Kind::Anthropic, "one model to a batch")?;
        let queued = self.batches.iter().filter(|batch| {
            !batch.has_ended && batch.failure.is_none() && batch.requests[0].1 == requests[0].1
        });
        let queued = queued.map(|batch| batch.requests.len()).sum::<usize>() + requests.len();
        if queued as u64 * self.tokens.0 > self.max_queued_tokens {
            self.turned_away += 1;
            // OpenAI takes the batch, and fails it later.
            if self.kind != Kind::OpenAi {
                return Err((429, "You exceeded your current quota."));
            }
            self.next_failure = Some(json!({"code": "token_limit_exceeded", "line": null}));
        }
        self.batches.push(Batch {
            objections,
            counts: [0; 2],
            id: format!("b{}", self.batches.len()),
            name: name.map(str::to_owned),
            requests,
            polls_left: if self.next_failure.is_some() { 0 } else { self.polls_until_end },
            is_cancelled: false,
            has_ended: false,
            is_deleted: false,
            failure: self.next_failure.take(),
        });
        Ok(self.shown(self.batches.last().unwrap()).to_string())
    }

    fn ask(&mut self, task: u32, model: &str, is_direct: bool) -> Fate {
        let seen = self.seen.entry(task).or_default();
        let fate = (self.model)(task, std::mem::replace(seen, *seen + 1));
        if matches!(fate, Fate::Says(_)) {
            self.billed.push(Billed { task, model: model.to_owned(), is_direct });
        }
        fate
    }

    fn reply(&self, text: &str) -> Value {
        let (input, output) = self.tokens;
        match self.kind {
            Kind::OpenAi => json!({
                "choices": [{"message": {"content": text}, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": input, "completion_tokens": output},
            }),
            Kind::Anthropic => json!({
                "type": "message", "content": [{"type": "text", "text": text}], "stop_reason": "end_turn",
                "usage": {"input_tokens": input, "output_tokens": output},
            }),
            Kind::Gemini => json!({
                "candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}],
                "usageMetadata": {"promptTokenCount": input, "candidatesTokenCount": output},
            }),
        }
    }

    fn result(&self, id: &str, fate: &Fate) -> Option<Value> {
        let (status, kind, code) = match fate {
            Fate::Busy => (503, "overloaded_error", 14),
            _ => (400, "invalid_request_error", 3),
        };
        let message = if let Fate::Objected(message) = fate { message } else { "It went wrong." };
        let error = json!({"type": kind, "message": message});
        let openai = |status, body| json!({"custom_id": id, "response": {"status_code": status, "body": body}, "error": null});
        let anthropic = |result| json!({"custom_id": id, "result": result});
        Some(match (self.kind, fate) {
            (_, Fate::NoLine) | (Kind::Gemini, Fate::Expired) => return None,
            (Kind::OpenAi, Fate::Says(text)) => openai(200, self.reply(text)),
            (Kind::OpenAi, Fate::Expired) => {
                json!({"custom_id": id, "response": null, "error": {"code": "batch_expired", "message": "Late."}})
            }
            (Kind::OpenAi, _) => openai(status, json!({"error": error})),
            (Kind::Anthropic, Fate::Says(text)) => {
                anthropic(json!({"type": "succeeded", "message": self.reply(text)}))
            }
            (Kind::Anthropic, Fate::Expired) => anthropic(json!({"type": "expired"})),
            (Kind::Anthropic, _) => {
                anthropic(json!({"type": "errored", "error": {"type": "error", "error": error}}))
            }
            (Kind::Gemini, Fate::Says(text)) => json!({"key": id, "response": self.reply(text)}),
            (Kind::Gemini, _) => {
                json!({"key": id, "error": {"code": code, "message": message}})
            }
        })
    }

    /// A batch that is cancelled has done the first half of its requests.
    fn run(&mut self, at: usize) {
        let Batch { id, requests, is_cancelled, failure, .. } = &self.batches[at];
        let done = if *is_cancelled { requests.len() / 2 } else { requests.len() };
        let (id, requests) =
            (id.clone(), if failure.is_some() { Vec::new() } else { requests.clone() });
        let mut files = [Vec::new(), Vec::new()];
        for (nth, (id, model, task)) in requests.iter().enumerate() {
            let fate = match self.batches[at].objections[nth] {
                _ if nth >= done => Fate::Expired,
                Some(message) => Fate::Objected(message),
                None => self.ask(*task, model, false),
            };
            match fate {
                Fate::Says(_) => self.batches[at].counts[0] += 1,
                Fate::Expired | Fate::NoLine => {}
                _ => self.batches[at].counts[1] += 1,
            }
            let is_error = self.kind == Kind::OpenAi && !matches!(fate, Fate::Says(_));
            files[usize::from(is_error)]
                .extend(self.result(id, &fate).map(|line| format!("{line}\n")));
        }
        for (mut lines, suffix) in files.into_iter().zip(["out", "err"]) {
            fastrand::Rng::with_seed(7).shuffle(&mut lines);
            if !lines.is_empty() {
                self.files.insert(format!("{id}-{suffix}"), (String::new(), lines.concat()));
            }
        }
        self.batches[at].has_ended = true;
    }

    fn shown(&self, batch: &Batch) -> Value {
        let Batch { id, name, failure, counts: [replies, errors], .. } = batch;
        let rest = batch.requests.len() - replies - errors;
        let file = |suffix| Some(format!("{id}-{suffix}")).filter(|id| self.files.contains_key(id));
        let state = match (batch.has_ended, failure, batch.is_cancelled) {
            (false, ..) => 0,
            (_, Some(_), _) => 1,
            (_, _, true) => 2,
            _ if replies + errors == 0 => 3,
            _ => 4,
        };
        match self.kind {
            Kind::OpenAi => json!({
                "id": id, "metadata": {"llm_json_batch": name}, "errors": {"data": [failure]},
                "status": (["a_new_status", "failed", "cancelled", "expired", "completed"][state]),
                "output_file_id": file("out"), "error_file_id": file("err"),
                "request_counts": {"total": batch.requests.len(), "completed": replies, "failed": errors},
            }),
            Kind::Anthropic => json!({
                "id": id, "processing_status": if batch.has_ended { "ended" } else { "in_progress" },
                "request_counts": {"succeeded": replies, "errored": errors, if batch.has_ended { "expired" } else { "processing" }: rest},
                "created_at": "2100-01-01T00:00:00.000001Z",
                "results_url": format!("{}/v1/messages/batches/{id}/results", self.url),
            }),
            Kind::Gemini => json!({"name": format!("batches/{id}"), "error": failure, "metadata": {
                "state": format!("BATCH_STATE_{}", ["RUNNING", "FAILED", "CANCELLED", "EXPIRED", "SUCCEEDED"][state]),
                "batchStats": {"successfulRequestCount": replies.to_string(), "failedRequestCount": errors.to_string()},
                "displayName": name, "output": {"responsesFile": file("out").map(|id| format!("files/{id}"))},
            }}),
        }
    }

    fn page(&self, key: &str, items: Vec<Value>, query: &str) -> Answer {
        let other = |n| json!({"id": format!("other{n}"), "name": format!("other/{n}")});
        let items: Vec<_> = (0..3).map(other).chain(items).collect();
        let (id, cursor) = match self.kind {
            Kind::OpenAi => ("id", "after"),
            Kind::Anthropic => ("id", "after_id"),
            Kind::Gemini => ("name", "pageToken"),
        };
        let after = url::form_urlencoded::parse(query.as_bytes()).find(|pair| pair.0 == cursor);
        let start =
            after.map_or(0, |after| 1 + items.iter().position(|one| one[id] == *after.1).unwrap());
        let page = &items[start..items.len().min(start + 2)];
        let has_more = start + 2 < items.len();
        Ok(match self.kind {
            Kind::Gemini => json!({key: page, "nextPageToken": has_more.then(|| &page[1][id])}),
            _ => json!({"data": page, "has_more": has_more}),
        }
        .to_string())
    }

    fn on_batch(&mut self, method: &str, rest: &str) -> Answer {
        let (id, action) = rest.split_once(['/', ':']).unwrap_or((rest, ""));
        let is_it = |batch: &Batch| batch.id == id && !batch.is_deleted;
        let at = self.batches.iter().position(is_it).ok_or((404, "no such batch"))?;
        let (batch, output) = (&mut self.batches[at], format!("{id}-out"));
        match (method, action) {
            ("GET", "") if batch.has_ended => {}
            ("GET", "") if batch.polls_left > 0 => batch.polls_left -= 1,
            ("GET", "") => self.run(at),
            ("GET", "results") => {
                return Ok(self.files.get(&output).map(|file| file.1.clone()).unwrap_or_default());
            }
            ("POST", "cancel") => (batch.is_cancelled, batch.polls_left) = (true, 1),
            ("DELETE", "") if batch.has_ended && self.kind != Kind::OpenAi => {
                batch.is_deleted = true;
                self.files.remove(&output);
            }
            _ => return Err((400, "not allowed")),
        }
        Ok(self.shown(&self.batches[at]).to_string())
    }

    /// Takes a piece of an upload to Gemini.
    fn upload(&mut self, name: &str, text: String, headers: &[Header]) -> Answer {
        let header =
            |name| headers.iter().find(|one| one.field.equiv(name)).unwrap().value.as_str();
        let so_far = self.uploads.entry(name.to_owned()).or_default();
        require(header("x-goog-upload-offset") == so_far.len().to_string(), "a wrong offset")?;
        let is_last = header("x-goog-upload-command") == "upload, finalize";
        require(is_last || text.len().is_multiple_of(8 << 20), "a piece of a wrong size")?;
        so_far.push_str(&text);
        if !is_last {
            return Ok(String::new());
        }
        let content = self.uploads.remove(name).unwrap();
        Ok(json!({"file": {"name": format!("files/{}", self.store(name, content))}}).to_string())
    }

    fn answer(&mut self, method: &str, url: &str, text: String, headers: &[Header]) -> Answer {
        let (prefix, server) = self.gateway.clone().unwrap_or(("", self.url.clone()));
        let url = url.strip_prefix(prefix).ok_or((404, "not the gateway's path"))?;
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let json = || text.parse::<Value>().unwrap();
        if path == "/upload/v1beta/files" {
            if let Some(name) = query.strip_prefix("upload_id=") {
                return self.upload(name, text, headers);
            }
            let name = json()["file"]["displayName"].as_str().unwrap().to_owned();
            self.uploads.remove(&name);
            return Ok(format!("{server}{path}?upload_id={name}"));
        }
        let (files, batches) = match self.kind {
            Kind::OpenAi => ("/v1/files", "/v1/batches"),
            Kind::Anthropic => ("none", "/v1/messages/batches"),
            Kind::Gemini => ("/v1beta/files", "/v1beta/batches"),
        };
        let in_path = path.strip_prefix("/v1beta/models/").and_then(|rest| rest.split_once(':'));
        match (method, path.strip_prefix(files), path.strip_prefix(batches)) {
            ("POST", Some(""), _) => {
                require(text.contains("name=\"purpose\"\r\n\r\nbatch\r\n"), "no purpose")?;
                let (name, rest) =
                    text.split_once("filename=\"").unwrap().1.split_once('"').unwrap();
                require(name.ends_with(".jsonl"), "not JSON Lines")?;
                let content =
                    rest.split_once("\r\n\r\n").unwrap().1.rsplit_once("\r\n--").unwrap().0;
                Ok(json!({"id": self.store(name, content.to_owned())}).to_string())
            }
            ("GET", Some(""), _) => {
                let shown = |(id, (name, _)): (&String, &(String, String))| json!({"id": id, "filename": name, "name": format!("files/{id}"), "displayName": name});
                self.page("files", self.files.iter().map(shown).collect(), query)
            }
            ("GET", Some(rest), _) => {
                let id = rest[1..].strip_suffix("/content").or(rest[1..].strip_suffix(":download"));
                Ok(self.files.get(id.unwrap()).ok_or((404, "no such file"))?.1.clone())
            }
            ("DELETE", Some(rest), _) => {
                self.files.remove(&rest[1..]).map(|_| "{}".to_owned()).ok_or((404, "no such file"))
            }
            ("GET", _, Some("")) => {
                let listed = self.batches.iter().rev().filter(|batch| !batch.is_deleted);
                self.page("operations", listed.map(|batch| self.shown(batch)).collect(), query)
            }
            ("POST", _, Some("")) if self.kind == Kind::OpenAi => {
                let body = json();
                require(body["completion_window"] == "24h", "no window")?;
                let lines = self.lines_of(body["input_file_id"].as_str().unwrap())?;
                self.create(body["metadata"]["llm_json_batch"].as_str(), None, lines)
            }
            ("POST", _, Some("")) => {
                let split = |one: &mut Value| {
                    (one["custom_id"].as_str().unwrap().to_owned(), one["params"].take())
                };
                let lines =
                    json()["requests"].as_array_mut().unwrap().iter_mut().map(split).collect();
                self.create(None, None, (lines, text.len()))
            }
            (_, _, Some(rest)) => self.on_batch(method, &rest[1..]),
            _ if in_path.is_some_and(|(_, action)| action == "batchGenerateContent") => {
                let batch = json()["batch"].take();
                let lines =
                    self.lines_of(&batch["inputConfig"]["fileName"].as_str().unwrap()[6..])?;
                self.create(batch["displayName"].as_str(), in_path.map(|(model, _)| model), lines)
            }
            _ => {
                let body = json();
                let model = in_path.map(|(model, _)| model).or(body["model"].as_str()).unwrap();
                match self.ask(task_in(&body), model, true) {
                    Fate::Says(text) => Ok(self.reply(&text).to_string()),
                    _ => Err((503, "busy")),
                }
            }
        }
    }

    fn serve(&mut self, mut request: tiny_http::Request) {
        let (method, url, mut text) =
            (request.method().to_string(), request.url().to_owned(), String::new());
        request.as_reader().read_to_string(&mut text).unwrap();
        let has_key = request.headers().iter().any(|header| header.value.as_str().ends_with(KEY));
        let mishap = (self.mishap)(&format!("{method} {url}"));
        let answer = || self.answer(&method, &url, text, request.headers());
        let answer = match mishap {
            _ if !has_key => Err((401, "a wrong key")),
            Mishap::None => answer(),
            Mishap::Refused(status) => Err((status, KEY)),
            Mishap::ReplyLost => answer().and(Err((502, "a bad gateway"))),
            Mishap::Altered(alter) => answer().map(alter),
        };
        let _ = request.respond(match answer {
            Ok(session) if url.ends_with("/upload/v1beta/files") => Response::from_string("")
                .with_header(Header::from_bytes("x-goog-upload-url", session).unwrap()),
            Ok(body) => Response::from_string(body),
            Err((status, fault)) => {
                Response::from_string(json!({"error": {"message": fault}}).to_string())
                    .with_status_code(status)
            }
        });
    }
}

pub struct Provider {
    pub url: String,
    world: Arc<Mutex<World>>,
    listener: Arc<tiny_http::Server>,
    thread: Option<JoinHandle<()>>,
}

impl Provider {
    pub fn start(kind: Kind, model: impl FnMut(u32, usize) -> Fate + Send + 'static) -> Self {
        let listener = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}", listener.server_addr());
        let (max_requests, max_bytes) = match kind {
            Kind::OpenAi => (50_000, 200_000_000),
            Kind::Anthropic => (100_000, 256_000_000),
            Kind::Gemini => (usize::MAX, 2_000_000_000),
        };
        let world = Arc::new(Mutex::new(World {
            kind,
            url: url.clone(),
            model: Box::new(model),
            mishap: Box::new(|_| Mishap::None),
            next_failure: None,
            rule: |_| None,
            tokens: (100, 10),
            max_queued_tokens: u64::MAX,
            turned_away: 0,
            gateway: None,
            uploads: HashMap::new(),
            max_requests,
            max_bytes,
            polls_until_end: 0,
            billed: Vec::new(),
            batches: Vec::new(),
            files: BTreeMap::new(),
            seen: HashMap::new(),
            serial: 0,
        }));
        let (server, shared) = (Arc::clone(&listener), Arc::clone(&world));
        let serve =
            move || server.incoming_requests().for_each(|one| shared.lock().unwrap().serve(one));
        Self { url, world, listener, thread: Some(std::thread::spawn(serve)) }
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.listener.unblock();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
