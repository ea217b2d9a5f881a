//! Plays the person at the review page, through the requests that the page's script makes.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::http::Message;
use crate::harness::{Sandbox, wait_until};

pub struct Person {
    /// Each address that the browser was asked to open, one a line.
    opened: PathBuf,
    seen: usize,
}

pub struct Page {
    host: String,
    folder: String,
    pub review: Value,
    /// Kept open, since the process takes the end of this stream for a closed tab.
    events: Option<BufReader<TcpStream>>,
}

impl Person {
    /// A sandbox whose gate is on, and whose browser is this person's.
    pub fn at_gate(flags: &[&str]) -> (Sandbox, Self) {
        let sandbox = Sandbox::new();
        let opened = sandbox.root.join("opened");
        let browser = sandbox.script("browser", format!("echo \"$1\" >>'{}'", opened.display()));
        sandbox
            .pi_review(&[&["gate", "on"], flags].concat())
            .exits(0);
        (sandbox.env("BROWSER", browser), Self { opened, seen: 0 })
    }

    pub fn addresses(&self) -> Vec<String> {
        fs::read_to_string(&self.opened)
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    }

    #[track_caller]
    pub fn next_page(&mut self) -> Page {
        wait_until("a review page opens", || self.addresses().len() > self.seen);
        let address = self.addresses().swap_remove(self.seen);
        self.seen += 1;
        Page::open(&address)
    }
}

impl Page {
    pub fn open(address: &str) -> Self {
        let (host, path) = address
            .trim_start_matches("http://")
            .split_once('/')
            .unwrap();
        let mut page = Page {
            host: host.to_owned(),
            folder: "/".to_owned(),
            review: Value::Null,
            events: None,
        };
        page.folder = page
            .send("GET", path, "")
            .header("location")
            .unwrap()
            .to_owned();
        page.review = serde_json::from_str(&page.send("GET", "review", "").body).unwrap();
        page
    }

    /// The threads that a person started, and that are still open.
    pub fn open_comments(&self) -> Value {
        let mut comments = self.review["findings"].as_array().unwrap().clone();
        comments.retain(|it| it["author"] == "person" && it["state"] == "open");
        comments.into()
    }

    /// The lines of the diff, each with its sign.
    pub fn diff(&self) -> String {
        let hunks = self.review["files"][0]["hunks"].as_array().unwrap();
        hunks
            .iter()
            .map(|hunk| hunk["body"].as_str().unwrap())
            .collect()
    }

    /// Waits until the page says that this many reviews wait behind it.
    pub fn wait_for_queue(&mut self, length: usize) {
        if self.events.is_none() {
            self.events = Some(BufReader::new(self.request("GET", "events", "")));
        }
        let news = format!("\"waiting\":{length},");
        let mut lines = self.events.as_mut().unwrap().lines();
        assert!(lines.any(|line| line.unwrap().contains(&news)));
    }

    pub fn approve(self) {
        self.decide(json!({"decision": "go"}));
    }

    pub fn approve_with_note(self, text: &str) {
        self.decide(json!({"decision": "go", "comments": [{"text": text}]}));
    }

    pub fn comment(self, line: u32, text: &str) {
        let comment = json!({"file": 0, "lines": [line, line], "text": text});
        self.decide(json!({"decision": "no-go", "comments": [comment]}));
    }

    pub fn close(self) {
        self.send("POST", "close", "");
    }

    pub fn decide(self, submission: Value) {
        self.send("POST", "decision", &submission.to_string());
    }

    fn request(&self, method: &str, path: &str, body: &str) -> TcpStream {
        let Self { host, folder, .. } = self;
        let mut stream = TcpStream::connect(host).unwrap();
        let head =
            format!("{method} {folder}{path} HTTP/1.1\r\nHost: {host}\r\nOrigin: http://{host}");
        let request = format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    fn send(&self, method: &str, path: &str, body: &str) -> Message {
        let response = Message::read(&self.request(method, path, body)).unwrap();
        let status = response.first_line();
        assert!(
            status.contains(" 200") || status.contains(" 30"),
            "{path}: {status}: {}",
            response.body
        );
        response
    }
}
