//! The adapter for `extension/gate.ts`, which has pi's own tools work out the file's new content.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::edit::Edit;
use super::request::{Reply, Request, Ruling};
use crate::base::error::{Context, Result};
use crate::base::ids;
use crate::base::paths;

#[derive(Deserialize)]
struct Payload {
    cwd: PathBuf,
    path: PathBuf,
    /// Set when an earlier call of the same message has yet to write this file.
    before: Option<String>,
    /// Missing when another extension has replaced the tool. Then only its `input` is known.
    after: Option<String>,
    #[serde(default)]
    input: Value,
    /// The error of pi's own tool, when the edit does not apply as things stand.
    refusal: Option<String>,
}

pub fn request(payload: &str) -> Result<Option<Request>> {
    let payload: Payload =
        serde_json::from_str(payload).context("this is not a payload of our pi extension")?;
    Ok(Some(Request {
        folder: paths::resolve(&payload.cwd)?,
        file: paths::resolve(&payload.cwd.join(payload.path))?,
        edit: match payload.after {
            Some(after) => Edit::Exact {
                before: payload.before,
                after,
            },
            None => Edit::Unknown(format!("{:#}\n", payload.input)),
        },
        refusal: payload.refusal,
        call: ids::random(),
        agent_would_ask: false,
    }))
}

pub fn answer(reply: &Reply) -> Option<Value> {
    let (decision, text) = match &reply.ruling {
        Ruling::Pass => ("pass", None),
        Ruling::Stale => ("stale", None),
        Ruling::Allow { notes } => ("allow", notes.as_ref()),
        Ruling::Deny { feedback } => ("deny", Some(feedback)),
        Ruling::Ask { reason } => ("ask", Some(reason)),
    };
    Some(json!({"decision": decision, "text": text, "message": reply.message}))
}
