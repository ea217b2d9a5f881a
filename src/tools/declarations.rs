//! The tools as the model is told of them.

use serde_json::{Value, json};

use crate::base::text;

/// Each tool's `name`, `description` and `parameters`. Every byte is sent with each request.
/// So the rarer parameters of pi's own tools, such as `ignoreCase`, work but are not declared.
/// Some providers refuse `anyOf` and `const` in a schema.
pub(crate) fn declarations() -> Vec<Value> {
    let text = json!({"type": "string"});
    let number = json!({"type": "number"});
    let version = json!({"type": "string", "enum": ["new", "old", "diff"]});
    vec![
        declare(
            "read",
            "Read a file, from line `offset`.",
            json!({"path": text, "offset": number, "limit": number, "show": version}),
            &["path"],
        ),
        declare(
            "definition",
            "Show whole functions, types or constants. Separate names with spaces.",
            json!({"name": text, "path": text}),
            &["name"],
        ),
        declare(
            "grep",
            "Search by regex.",
            json!({
                "pattern": text, "path": text, "glob": text,
                "context": number, "after": number,
            }),
            &["pattern"],
        ),
        declare(
            "find",
            "Find files by glob.",
            json!({"pattern": text}),
            &["pattern"],
        ),
        declare("ls", "List a folder.", json!({"path": text}), &[]),
    ]
}

fn declare(name: &str, description: &str, properties: Value, required: &[&str]) -> Value {
    let mut parameters = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        parameters["required"] = required.into();
    }
    json!({"name": name, "description": description, "parameters": parameters})
}

/// What the live line says during a call.
pub(crate) fn activity(tool: &str, args: &Value) -> String {
    let (verb, subject) = match tool {
        "read" => ("reading", "path"),
        "definition" => ("looking up", "name"),
        "ls" => ("listing", "path"),
        _ => ("searching for", "pattern"),
    };
    let subject = args[subject].as_str().unwrap_or(".");
    format!("{verb} {}", text::shorten(subject, 200))
}
