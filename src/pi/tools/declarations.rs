//! The tools as the model is told of them.

use serde_json::{Value, json};

use crate::base::text;

/// Each tool's `name`, `description` and `parameters`. Every byte is sent with each request.
/// Some providers refuse `anyOf` and `const` in a schema.
pub fn declarations() -> Vec<Value> {
    let text = json!({"type": "string"});
    let number = json!({"type": "number"});
    let flag = json!({"type": "boolean"});
    let version = json!({"type": "string", "enum": ["new", "old", "diff"]});
    vec![
        declare(
            "read",
            "Read a file from line `offset`. `show` can ask for its old text or its full diff.",
            json!({"path": text, "offset": number, "limit": number, "show": version}),
            &["path"],
        ),
        declare(
            "definition",
            "Show whole functions, types or constants. Separate several names with spaces.",
            json!({"name": text, "path": text}),
            &["name"],
        ),
        declare(
            "grep",
            "Search by regular expression, with lines of `context` around or only `after`.",
            json!({
                "pattern": text, "path": text, "glob": text, "ignoreCase": flag,
                "context": number, "after": number, "limit": number,
            }),
            &["pattern"],
        ),
        declare(
            "find",
            "Find files by glob.",
            json!({"pattern": text, "path": text}),
            &["pattern"],
        ),
        declare("ls", "List a folder.", json!({"path": text}), &[]),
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
        "definition" => ("looking up", "name"),
        "ls" => ("listing", "path"),
        _ => ("searching for", "pattern"),
    };
    let subject = args[subject].as_str().unwrap_or(".");
    format!("{verb} {}", text::shorten(subject, 200))
}
