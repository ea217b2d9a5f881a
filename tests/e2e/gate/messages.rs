//! A scripted model for Claude Code: Anthropic's Messages API on loopback.

use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use super::http::Message;

pub struct Messages {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Messages {
    /// Makes these tool calls, one a turn, and then says that it is done.
    pub fn calling(calls: Vec<(&'static str, Value)>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = Arc::clone(&server.requests);
        thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .for_each(|stream| drop(serve(stream, &calls, &requests)))
        });
        server
    }

    /// The conversation as the model last saw it, in JSON.
    pub fn heard(&self) -> String {
        self.requests
            .lock()
            .unwrap()
            .last()
            .cloned()
            .unwrap_or_default()
    }
}

fn serve(
    mut stream: TcpStream,
    calls: &[(&str, Value)],
    requests: &Mutex<Vec<String>>,
) -> io::Result<()> {
    let request: Value = serde_json::from_str(&Message::read(&stream)?.body)?;
    requests
        .lock()
        .unwrap()
        .push(request["messages"].to_string());
    let turn = request["messages"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|said| said["role"] == "assistant")
        .count();
    let (block, delta, stop_reason) = match calls.get(turn) {
        Some((name, input)) => (
            json!({"type": "tool_use", "id": format!("toolu_{turn}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "Done."}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({"id": format!("msg_{turn}"), "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": usage});
    stream.write_all(
        b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n",
    )?;
    for event in [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ] {
        write!(
            stream,
            "event: {}\ndata: {event}\n\n",
            event["type"].as_str().unwrap()
        )?;
    }
    Ok(())
}
