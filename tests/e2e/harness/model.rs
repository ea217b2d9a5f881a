//! A scripted model: an OpenAI-compatible server on loopback that replies as it is told and keeps what it was sent.
//!
//! It uses nothing else of the harness, so that examples and benchmarks can include it by path.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

/// One request for a completion.
#[derive(Debug, Clone)]
pub struct Request {
    pub body: String,
    pub json: Value,
}

impl Request {
    pub fn system(&self) -> String {
        [self.messages("system"), self.messages("developer")]
            .concat()
            .join("\n")
    }

    /// The last user message.
    pub fn prompt(&self) -> String {
        self.user_messages().pop().unwrap_or_default()
    }

    pub fn user_messages(&self) -> Vec<String> {
        self.messages("user")
    }

    pub fn tool_results(&self) -> Vec<String> {
        self.messages("tool")
    }

    /// The tools that the model is offered.
    pub fn tool_names(&self) -> Vec<String> {
        items(&self.json["tools"])
            .filter_map(|tool| tool["function"]["name"].as_str())
            .map(String::from)
            .collect()
    }

    fn messages(&self, role: &str) -> Vec<String> {
        let text = |message: &Value| match &message["content"] {
            Value::String(text) => text.clone(),
            parts => items(parts)
                .filter_map(|part| part["text"].as_str())
                .collect(),
        };
        items(&self.json["messages"])
            .filter(|message| message["role"] == role)
            .map(text)
            .collect()
    }
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

#[derive(Debug, Clone)]
pub struct Reply {
    content: Content,
    delay: Duration,
}

#[derive(Debug, Clone)]
enum Content {
    Calls(Vec<(String, Value)>),
    Text(String),
    Error(u16, String),
    Silence,
    Cut,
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
        Self::call("submit_review_decision", args)
    }

    pub fn call(name: &str, args: Value) -> Self {
        Self::calls([(name, args)])
    }

    /// Several tool calls in one message.
    pub fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::of(Content::Calls(
            calls
                .into_iter()
                .map(|(name, args)| (name.to_owned(), args))
                .collect(),
        ))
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
        Self::of(Content::Cut)
    }

    #[must_use]
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    fn of(content: Content) -> Self {
        Self {
            content,
            delay: Duration::ZERO,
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

    pub fn url(&self) -> String {
        format!("http://{}/v1", self.0.address)
    }

    /// Fills pi's agent folder (`~/.pi/agent`) with `mock/reviewer`, the default, `mock/other` and `mock/small`.
    pub fn configure_pi(&self, folder: &Path) {
        let cost = json!({"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 0});
        let models = [("reviewer", 128_000), ("other", 128_000), ("small", 32_000)]
            .map(|(id, window)| json!({"id": id, "contextWindow": window, "maxTokens": window / 8, "cost": cost}));
        let provider = json!({"baseUrl": self.url(), "api": "openai-completions", "apiKey": "x", "models": models});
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

    /// Decides the reply whenever the queue is empty. It may block: other requests go on meanwhile.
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

    let call = |index: usize, name: &str, args: &str| {
        let function = json!({"name": name, "arguments": args});
        json!({"index": index, "id": format!("call_{number}_{index}"), "type": "function", "function": function})
    };
    let (delta, finish) = match reply.content {
        Content::Silence => return io::copy(&mut stream, &mut io::sink()).map(drop),
        Content::Error(status, message) => {
            return respond(
                stream,
                status,
                "application/json",
                &json!({"error": {"message": message}}).to_string(),
            );
        }
        Content::Cut => (
            json!({"tool_calls": [call(0, "submit_review_decision", r#"{"decision": "go"#)]}),
            None,
        ),
        Content::Text(text) => (json!({"content": text}), Some("stop")),
        Content::Calls(calls) => {
            let calls = calls
                .iter()
                .enumerate()
                .map(|(index, (name, args))| call(index, name, &args.to_string()));
            (
                json!({"tool_calls": calls.collect::<Value>()}),
                Some("tool_calls"),
            )
        }
    };
    respond(
        stream,
        200,
        "text/event-stream",
        &events(&request, &delta, finish),
    )
}

fn events(request: &Request, delta: &Value, finish: Option<&str>) -> String {
    let first = json!({"choices": [{"index": 0, "delta": delta}]});
    let Some(finish) = finish else {
        return format!("data: {first}\n\n");
    };
    let (input, output) = (
        request.body.len().div_ceil(4),
        delta.to_string().len().div_ceil(4),
    );
    let usage = json!({"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output});
    let last =
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage});
    format!("data: {first}\n\ndata: {last}\n\ndata: [DONE]\n\n")
}

fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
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
    })
}

fn respond(mut stream: TcpStream, status: u16, content_type: &str, body: &str) -> io::Result<()> {
    let head = format!(
        "HTTP/1.1 {status} Scripted\r\nContent-Type: {content_type}\r\nConnection: close\r\n\r\n"
    );
    stream.write_all((head + body).as_bytes())
}
