//! The reviewer that takes pi's place in `tests/commands`.
//!
//! It hands each prompt to the test's scripted model, and takes the reply as the decision. It has
//! no tools, sessions or window, so a test of those belongs in `tests/e2e`.
//!
//! It uses nothing else of the harness, so that `examples/stand_in.rs` can include it by path.

use std::env;
use std::io::{Read, Write};
use std::net::TcpStream;

use pi_review::reviewer::{Checkpoint, Error, ModelReviewer, PartRequest, Run, Usage};
use serde_json::{Value, json};

/// Holds the scripted model's address.
pub const MODEL_VARIABLE: &str = "SCRIPTED_MODEL";

struct StandIn {
    system_prompt: String,
}

pub fn reviewer(system_prompt: String) -> Box<dyn ModelReviewer> {
    Box::new(StandIn { system_prompt })
}

impl ModelReviewer for StandIn {
    fn preamble_bytes(&self) -> usize {
        self.system_prompt.len()
    }

    fn can_resume(&self, _session: &Checkpoint) -> bool {
        false
    }

    fn review(&self, request: PartRequest) -> Result<Run, Error> {
        let answer = ask_model(&json!({"messages": [
            {"role": "system", "content": self.system_prompt},
            {"role": "user", "content": request.prompt},
        ]}));
        if let Some(message) = answer["error"]["message"].as_str() {
            return Err(Error::of_reviewer(message));
        }
        let usage = Usage {
            requests: 1,
            input_tokens: 1000,
            output_tokens: 100,
            cached_tokens: 0,
            cost: 0.0045,
        };
        Run::deciding("mock/reviewer", &answer, usage)
    }
}

fn ask_model(request: &Value) -> Value {
    let mut stream = TcpStream::connect(env::var(MODEL_VARIABLE).unwrap()).unwrap();
    let body = request.to_string();
    let message = format!(
        "POST /decision HTTP/1.1\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(message.as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    let (_headers, body) = response.split_once("\r\n\r\n").unwrap();
    serde_json::from_str(body).unwrap()
}
