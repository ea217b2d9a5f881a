//! The providers' protocols that the scripted model speaks: what a request holds, and how a reply
//! is streamed.

use std::net::SocketAddr;

use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Protocol {
    /// OpenAI's chat completions, which most local servers speak too.
    Completions,
    /// OpenAI's Responses.
    Responses,
    Anthropic,
    /// Only Gemini CLI speaks it to us, and its requests are not taken apart.
    Gemini,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Finish {
    Complete,
    OutputLimit,
    /// The connection ends with no last event.
    Dropped,
}

pub struct Completion {
    /// Which request this answers, counted from 1.
    pub number: usize,
    pub model: Option<String>,
    pub text: Option<String>,
    /// Each call's name and the text of its arguments.
    pub calls: Vec<(String, String)>,
    pub finish: Finish,
    /// This includes the cached ones.
    pub input_tokens: usize,
    pub cached_tokens: usize,
}

impl Completion {
    fn call_id(&self, index: usize) -> String {
        format!("call_{}_{index}", self.number)
    }

    fn output_tokens(&self) -> usize {
        let calls = self
            .calls
            .iter()
            .map(|(name, args)| name.len() + args.len());
        let bytes = calls.sum::<usize>() + self.text.as_ref().map_or(0, String::len);
        bytes.div_ceil(4)
    }
}

impl Protocol {
    /// Its name in pi's `models.json`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Completions => "openai-completions",
            Self::Responses => "openai-responses",
            Self::Anthropic => "anthropic-messages",
            Self::Gemini => "google-generative-ai",
        }
    }

    pub fn base_url(self, address: SocketAddr) -> String {
        match self {
            Self::Anthropic | Self::Gemini => format!("http://{address}"),
            _ => format!("http://{address}/v1"),
        }
    }

    pub fn of_request(first_line: &str) -> Self {
        if first_line.contains("/v1/messages") {
            Self::Anthropic
        } else if first_line.contains("GenerateContent") {
            Self::Gemini
        } else if first_line.contains("/v1/responses") {
            Self::Responses
        } else {
            Self::Completions
        }
    }

    pub fn tool_names(self, request: &Value) -> Vec<String> {
        let pointer = match self {
            Self::Completions => "/function/name",
            _ => "/name",
        };
        let names = items(&request["tools"]).filter_map(|tool| tool.pointer(pointer)?.as_str());
        names.map(String::from).collect()
    }

    /// The text of each message, with its role: `system`, `user`, `assistant` or `tool`.
    pub fn messages(self, request: &Value) -> Vec<(&str, String)> {
        let list = match self {
            Self::Responses => &request["input"],
            _ => &request["messages"],
        };
        let mut messages = Vec::new();
        if !request["system"].is_null() {
            messages.push(("system", text_of(&request["system"])));
        }
        for message in items(list) {
            let content = &message["content"];
            let mut has_results = false;
            for block in items(content).filter(|block| block["type"] == "tool_result") {
                messages.push(("tool", text_of(&block["content"])));
                has_results = true;
            }
            let text = text_of(content);
            match message["role"].as_str() {
                Some("developer") => messages.push(("system", text)),
                Some(_) if has_results && text.is_empty() => {}
                Some(role) => messages.push((role, text)),
                None if message["type"] == "function_call_output" => {
                    messages.push(("tool", text_of(&message["output"])));
                }
                None => {}
            }
        }
        messages
    }

    /// The server-sent events of a reply.
    pub fn stream(self, reply: &Completion) -> String {
        let mut events = match self {
            Self::Completions => completions_events(reply),
            Self::Responses => responses_events(reply),
            Self::Anthropic => anthropic_events(reply),
            Self::Gemini => gemini_events(reply),
        };
        if reply.finish == Finish::Dropped {
            events.pop();
        }
        let mut stream = String::new();
        for event in events {
            if let Some(name) = event["type"].as_str() {
                stream += &format!("event: {name}\n");
            }
            stream += &format!("data: {event}\n\n");
        }
        if self == Self::Completions && reply.finish != Finish::Dropped {
            stream += "data: [DONE]\n\n";
        }
        stream
    }
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        parts => items(parts)
            .filter_map(|part| part["text"].as_str())
            .collect(),
    }
}

fn completions_events(reply: &Completion) -> Vec<Value> {
    let mut calls = Vec::new();
    for (index, (name, args)) in reply.calls.iter().enumerate() {
        calls.push(json!({
            "index": index, "id": reply.call_id(index), "type": "function",
            "function": {"name": name, "arguments": args},
        }));
    }
    let (delta, mut reason) = match &reply.text {
        Some(text) => (json!({"content": text}), "stop"),
        None => (json!({"tool_calls": calls}), "tool_calls"),
    };
    if reply.finish == Finish::OutputLimit {
        reason = "length";
    }
    let usage = json!({
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": reply.output_tokens(),
        "total_tokens": reply.input_tokens + reply.output_tokens(),
        "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
    });
    vec![
        json!({"model": reply.model, "choices": [{"index": 0, "delta": delta}]}),
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}),
    ]
}

fn responses_events(reply: &Completion) -> Vec<Value> {
    let number = reply.number;
    let mut output = Vec::new();
    if let Some(text) = &reply.text {
        output.push(json!({
            "type": "message", "id": format!("msg_{number}"), "role": "assistant",
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        }));
    }
    for (index, (name, args)) in reply.calls.iter().enumerate() {
        output.push(json!({
            "type": "function_call", "id": format!("fc_{number}_{index}"),
            "call_id": reply.call_id(index), "name": name, "arguments": args,
        }));
    }
    let mut response = json!({"id": format!("resp_{number}"), "status": "in_progress"});
    let mut events = vec![json!({"type": "response.created", "response": response})];
    for (index, item) in output.iter().enumerate() {
        for kind in ["response.output_item.added", "response.output_item.done"] {
            events.push(json!({"type": kind, "output_index": index, "item": item}));
        }
    }
    let mut status = "completed";
    if reply.finish == Finish::OutputLimit {
        status = "incomplete";
        response["incomplete_details"] = json!({"reason": "max_output_tokens"});
    }
    response["status"] = status.into();
    response["output"] = output.into();
    response["usage"] = json!({
        "input_tokens": reply.input_tokens,
        "output_tokens": reply.output_tokens(),
        "total_tokens": reply.input_tokens + reply.output_tokens(),
        "input_tokens_details": {"cached_tokens": reply.cached_tokens},
    });
    events.push(json!({"type": format!("response.{status}"), "response": response}));
    events
}

fn anthropic_events(reply: &Completion) -> Vec<Value> {
    let mut blocks = Vec::new();
    if let Some(text) = &reply.text {
        let start = json!({"type": "text", "text": ""});
        blocks.push((start, json!({"type": "text_delta", "text": text})));
    }
    for (index, (name, args)) in reply.calls.iter().enumerate() {
        let id = reply.call_id(index);
        let start = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
        blocks.push((
            start,
            json!({"type": "input_json_delta", "partial_json": args}),
        ));
    }
    // Anthropic alone leaves the cached tokens out of `input_tokens`.
    let usage = json!({
        "input_tokens": reply.input_tokens - reply.cached_tokens,
        "cache_read_input_tokens": reply.cached_tokens,
        "output_tokens": 0,
    });
    let id = format!("msg_{}", reply.number);
    let message = json!({"id": id, "role": "assistant", "content": [], "usage": usage});
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, (start, delta)) in blocks.into_iter().enumerate() {
        events.extend([
            json!({"type": "content_block_start", "index": index, "content_block": start}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
        ]);
    }
    let reason = match reply.finish {
        Finish::OutputLimit => "max_tokens",
        _ if reply.calls.is_empty() => "end_turn",
        _ => "tool_use",
    };
    events.push(json!({
        "type": "message_delta", "delta": {"stop_reason": reason},
        "usage": {"output_tokens": reply.output_tokens()},
    }));
    events.push(json!({"type": "message_stop"}));
    events
}

fn gemini_events(reply: &Completion) -> Vec<Value> {
    let mut parts = Vec::from_iter(reply.text.iter().map(|text| json!({"text": text})));
    for (name, args) in &reply.calls {
        let args: Value = serde_json::from_str(args).unwrap();
        parts.push(json!({"functionCall": {"name": name, "args": args}}));
    }
    let content = json!({"role": "model", "parts": parts});
    vec![json!({"candidates": [{"content": content, "finishReason": "STOP"}]})]
}
