//! The tools with which the reviewer looks around, as the model is told of them.

use serde_json::{Value, json};

use crate::base::text;

/// Each tool's `name`, `description` and `parameters`. Every byte is sent with each request.
/// Some providers refuse `anyOf` and `const` in a schema.
pub fn declarations() -> Vec<Value> {
    let text = json!({"type": "string"});
    let number = json!({"type": "number"});
    let flag = json!({"type": "boolean"});
    vec![
        declare(
            "read",
            "Read a file, from line `offset`.",
            json!({"path": text, "offset": number, "limit": number}),
            &["path"],
        ),
        declare(
            "grep",
            "Search file contents by regular expression.",
            json!({
                "pattern": text, "path": text, "glob": text, "ignoreCase": flag, "literal": flag,
                "context": number, "limit": number,
            }),
            &["pattern"],
        ),
        declare(
            "find",
            "Find files by glob.",
            json!({"pattern": text, "path": text, "limit": number}),
            &["pattern"],
        ),
        declare(
            "ls",
            "List a folder.",
            json!({"path": text, "limit": number}),
            &[],
        ),
    ]
}

fn declare(name: &str, description: &str, properties: Value, required: &[&str]) -> Value {
    let parameters = json!({"type": "object", "properties": properties, "required": required});
    json!({"name": name, "description": description, "parameters": parameters})
}

/// What the live line says during a call.
pub fn activity(tool: &str, args: &Value) -> String {
    let (verb, subject) = match tool {
        "read" => ("reading", "path"),
        "ls" => ("listing", "path"),
        _ => ("searching for", "pattern"),
    };
    let subject = args[subject].as_str().unwrap_or(".");
    format!("{verb} {}", text::shorten(subject, 200))
}
