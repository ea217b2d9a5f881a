//! A scripted model: a server on loopback that replies as it is told and keeps what it was sent.
//!
//! It uses nothing else of the harness, so that examples and benchmarks can include it by path.

#[path = "protocols.rs"]
mod protocols;

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

pub use protocols::Protocol;
use protocols::{Completion, Finish};

const DECIDE: &str = "submit_review_decision";

/// One request for a completion.
#[derive(Debug, Clone)]
pub struct Request {
    pub body: String,
    pub json: Value,
    protocol: Protocol,
    /// The stand-in for pi asks, and takes the bare arguments of a decision.
    wants_decision: bool,
}

impl Request {
    pub fn system(&self) -> String {
        self.messages("system").join("\n")
    }

    /// The last user message.
    pub fn prompt(&self) -> String {
        self.user_messages().pop().unwrap_or_default()
    }

    /// The mark of the latest diff.
    pub fn mark(&self) -> Option<String> {
        let messages = self.user_messages();
        let mark = messages
            .iter()
            .rev()
            .find_map(|it| it.strip_prefix("Mark: "))?;
        Some(mark.lines().next()?.to_owned())
    }

    pub fn user_messages(&self) -> Vec<String> {
        self.messages("user")
    }

    pub fn tool_results(&self) -> Vec<String> {
        self.messages("tool")
    }

    /// The tools that the model is offered.
    pub fn tool_names(&self) -> Vec<String> {
        self.protocol.tool_names(&self.json)
    }

    /// The input tokens that the server reports unless it is told otherwise.
    pub fn tokens(&self) -> usize {
        self.body.len().div_ceil(4)
    }

    fn messages(&self, role: &str) -> Vec<String> {
        let mut texts = Vec::new();
        for (speaker, text) in self.protocol.messages(&self.json) {
            if speaker == role {
                texts.push(text);
            }
        }
        texts
    }
}

#[derive(Debug, Clone)]
pub struct Reply {
    content: Content,
    delay: Duration,
    headers: String,
    input_tokens: Option<usize>,
    cached_tokens: usize,
    repeats_mark: bool,
    answered_by: Option<String>,
}

#[derive(Debug, Clone)]
enum Content {
    /// Each call's name and the text of its arguments.
    Calls(Vec<(String, String)>, Finish),
    Text(String),
    Error(u16, String),
    Silence,
}

impl Reply {
    pub fn go() -> Self {
        Self::decision(json!({"decision": "go", "summary": "The change is sound."}))
    }

    pub fn no_go(issues: Value) -> Self {
        Self::decision(
            json!({"decision": "no-go", "summary": "The change has faults.", "issues": issues}),
        )
    }

    pub fn decision(args: Value) -> Self {
        Self::call(DECIDE, args)
    }

    pub fn call(name: &str, args: Value) -> Self {
        Self::calls([(name, args)])
    }

    /// Several tool calls in one message.
    pub fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let calls = calls.into_iter();
        let calls = calls.map(|(name, args)| (name.to_owned(), args.to_string()));
        Self::of(Content::Calls(calls.collect(), Finish::Complete))
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::of(Content::Text(text.into()))
    }

    pub fn error(status: u16, message: impl Into<String>) -> Self {
        Self::of(Content::Error(status, message.into()))
    }

    /// Says nothing until the client leaves.
    pub fn silence() -> Self {
        Self::of(Content::Silence)
    }

    /// A stream that ends in the middle of a decision.
    pub fn cut() -> Self {
        Self::decision_text(r#"{"decision": "go"#, Finish::Dropped)
    }

    /// A decision of which only this start fitted within the output limit.
    pub fn over_limit(start: &str) -> Self {
        Self::decision_text(start, Finish::OutputLimit)
    }

    /// A decision that the server calls complete, although it need not be JSON.
    pub fn raw_decision(text: &str) -> Self {
        Self::decision_text(text, Finish::Complete)
    }

    fn decision_text(text: &str, finish: Finish) -> Self {
        Self::of(Content::Calls(vec![(DECIDE.into(), text.into())], finish))
    }

    /// Reports that the request had this many tokens in all.
    #[must_use]
    pub fn counting(mut self, input_tokens: usize) -> Self {
        self.input_tokens = Some(input_tokens);
        self
    }

    /// Reports that this many of the request's tokens came from the cache.
    #[must_use]
    pub fn cached(mut self, tokens: usize) -> Self {
        self.cached_tokens = tokens;
        self
    }

    /// Otherwise each decision gets the mark, first or in place of `<mark>`.
    #[must_use]
    pub fn without_mark(mut self) -> Self {
        self.repeats_mark = false;
        self
    }

    /// Names the model that answered, as a router does.
    #[must_use]
    pub fn by(mut self, model: &str) -> Self {
        self.answered_by = Some(model.into());
        self
    }

    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    #[must_use]
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    fn of(content: Content) -> Self {
        Self {
            content,
            delay: Duration::ZERO,
            headers: String::new(),
            input_tokens: None,
            cached_tokens: 0,
            repeats_mark: true,
            answered_by: None,
        }
    }
}

type Answer = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

#[derive(Default)]
struct Script {
    queue: VecDeque<Reply>,
    answer: Option<Answer>,
    requests: Vec<Request>,
}

struct Server {
    address: SocketAddr,
    script: Mutex<Script>,
}

impl Drop for Server {
    /// Wakes the listening thread, which then finds the server gone.
    fn drop(&mut self) {
        let _ = TcpStream::connect(self.address);
    }
}

/// Clones share one server, which stops with the last of them.
#[derive(Clone)]
pub struct Model(Arc<Server>);

impl Model {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Arc::new(Server {
            address: listener.local_addr().unwrap(),
            script: Mutex::default(),
        });
        let weak = Arc::downgrade(&server);
        thread::spawn(move || listen(&listener, &weak));
        Self(server)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.address
    }

    pub fn url(&self) -> String {
        format!("http://{}/v1", self.0.address)
    }

    /// Fills pi's agent folder (`~/.pi/agent`) with `mock/reviewer`, which is the default,
    /// `mock/other` and `mock/small`.
    pub fn configure_pi(&self, folder: &Path) {
        self.configure_pi_for(folder, Protocol::Completions);
    }

    pub fn configure_pi_for(&self, folder: &Path, protocol: Protocol) {
        let cost = json!({"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 0});
        let mut models = Vec::new();
        for (id, window) in [("reviewer", 128_000), ("other", 128_000), ("small", 32_000)] {
            let limit = window / 8;
            let model =
                json!({"id": id, "contextWindow": window, "maxTokens": limit, "cost": cost});
            models.push(model);
        }
        let url = protocol.base_url(self.0.address);
        let api = protocol.name();
        let provider = json!({"baseUrl": url, "api": api, "apiKey": "x", "models": models});
        let settings = json!({"defaultProvider": "mock", "defaultModel": "reviewer"});
        fs::create_dir_all(folder).unwrap();
        fs::write(
            folder.join("models.json"),
            json!({"providers": {"mock": provider}}).to_string(),
        )
        .unwrap();
        fs::write(folder.join("settings.json"), settings.to_string()).unwrap();
    }

    /// Queues one reply for each coming request.
    pub fn script(&self, replies: impl IntoIterator<Item = Reply>) {
        self.0.script.lock().unwrap().queue.extend(replies);
    }

    /// Decides the reply whenever the queue is empty. It may block, and other requests go on.
    pub fn answer(&self, answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        self.0.script.lock().unwrap().answer = Some(Arc::new(answer));
    }

    /// Every request so far, answered or not, in order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.0.script.lock().unwrap().requests.clone()
    }
}

fn listen(listener: &TcpListener, server: &Weak<Server>) {
    for stream in listener.incoming().flatten() {
        let Some(server) = server.upgrade() else {
            return;
        };
        // An error means that the client left, as it does when a test kills it.
        thread::spawn(move || serve(stream, &server));
    }
}

fn serve(mut stream: TcpStream, server: &Server) -> io::Result<()> {
    let request = read_request(&stream)?;
    let (queued, answer, number) = {
        let mut script = server.script.lock().unwrap();
        script.requests.push(request.clone());
        (
            script.queue.pop_front(),
            script.answer.clone(),
            script.requests.len(),
        )
    };
    let reply = queued
        .or_else(|| answer.map(|answer| answer(&request)))
        .unwrap_or_else(|| Reply::error(400, "nothing was scripted for this request"));
    thread::sleep(reply.delay);

    let (text, mut calls, finish) = match reply.content {
        Content::Silence => return io::copy(&mut stream, &mut io::sink()).map(drop),
        Content::Error(status, message) => {
            let body = json!({"error": {"message": message}}).to_string();
            return respond(stream, status, "application/json", &reply.headers, &body);
        }
        Content::Text(text) => (Some(text), Vec::new(), Finish::Complete),
        Content::Calls(calls, finish) => (None, calls, finish),
    };
    if request.wants_decision {
        let [(name, decision)] = &calls[..] else {
            panic!("without pi, a reply must be one decision");
        };
        assert_eq!(name, DECIDE, "without pi, there are no tools");
        return respond(stream, 200, "application/json", "", decision);
    }
    if let (true, Some(mark)) = (reply.repeats_mark, request.mark()) {
        for (_, decision) in calls.iter_mut().filter(|(name, _)| name == DECIDE) {
            *decision = with_mark(decision, &mark);
        }
    }
    let completion = Completion {
        number,
        model: reply.answered_by,
        text,
        calls,
        finish,
        input_tokens: reply.input_tokens.unwrap_or(request.tokens()),
        cached_tokens: reply.cached_tokens,
    };
    let events = request.protocol.stream(&completion);
    respond(stream, 200, "text/event-stream", &reply.headers, &events)
}

fn with_mark(decision: &str, mark: &str) -> String {
    match decision.strip_prefix("{\"") {
        Some(rest) if !decision.contains("<mark>") => format!(r#"{{"mark":"{mark}","{rest}"#),
        _ => decision.replace("<mark>", mark),
    }
}

fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let mut first_line = String::new();
    reader.read_line(&mut first_line)?;
    let mut length = 0;
    for line in reader.by_ref().lines() {
        let line = line?.to_ascii_lowercase();
        if line.is_empty() {
            break;
        }
        if let Some(value) = line.strip_prefix("content-length:") {
            length = value.trim().parse().map_err(io::Error::other)?;
        }
    }
    let body = io::read_to_string(reader.take(length))?;
    Ok(Request {
        json: serde_json::from_str(&body)?,
        body,
        protocol: Protocol::of_request(&first_line),
        wants_decision: first_line.starts_with("POST /decision "),
    })
}

fn respond(
    mut stream: TcpStream,
    status: u16,
    content_type: &str,
    headers: &str,
    body: &str,
) -> io::Result<()> {
    let response = format!(
        "HTTP/1.1 {status} Scripted\r\nContent-Type: {content_type}\r\nConnection: close\r\n\
         {headers}\r\n{body}"
    );
    stream.write_all(response.as_bytes())
}
