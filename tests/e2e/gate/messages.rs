//! A scripted model for Claude Code: Anthropic's Messages API on loopback.

use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use crate::harness::http::Message;

pub type ToolCall = (&'static str, Value);

pub struct Messages {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Messages {
    /// Makes these tool calls, one a message, and then says that it is done.
    pub fn calling(calls: Vec<ToolCall>) -> Self {
        Self::sending(calls.into_iter().map(|call| vec![call]).collect())
    }

    /// Sends these messages. One with no calls says that it is done, as do all after the last.
    pub fn sending(messages: Vec<Vec<ToolCall>>) -> Self {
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
                .for_each(|stream| drop(serve(stream, &messages, &requests)))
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
    messages: &[Vec<ToolCall>],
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
    let calls = messages.get(turn).cloned().unwrap_or_default();
    let mut blocks = Vec::new();
    for (index, (name, input)) in calls.iter().enumerate() {
        let id = format!("toolu_{turn}_{index}");
        blocks.push((
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
        ));
    }
    let mut stop_reason = "tool_use";
    if blocks.is_empty() {
        stop_reason = "end_turn";
        blocks.push((
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "Done."}),
        ));
    }

    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({
        "id": format!("msg_{turn}"),
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [],
        "usage": usage,
    });
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, (block, delta)) in blocks.into_iter().enumerate() {
        events.extend([
            json!({"type": "content_block_start", "index": index, "content_block": block}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
        ]);
    }
    events.extend([
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]);
    stream.write_all(
        b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n",
    )?;
    for event in events {
        let name = event["type"].as_str().unwrap();
        write!(stream, "event: {name}\ndata: {event}\n\n")?;
    }
    Ok(())
}
