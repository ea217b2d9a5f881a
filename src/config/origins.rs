//! Each setting's value and where it came from, as `doctor` lists them.

use serde_json::Value;

use super::{DECLARATIONS, Declaration, Layer, Settings, Source, VARIABLES};

pub(crate) struct SettingRow {
    pub key: String,
    pub value: String,
    /// The flag, variable or file that gave the value. `None` is the default.
    pub origin: Option<String>,
}

impl Settings {
    /// One row for each setting, and for a list one for each layer that adds to it.
    pub(crate) fn rows(&self) -> Vec<SettingRow> {
        let merged = Layer::merge(&self.sources).values();
        let mut rows = Vec::new();
        for declaration in DECLARATIONS {
            let key = declaration.key();
            match (merged.get(&key), declaration.default) {
                (Some(Value::Array(_)), _) => rows.extend(self.written_rows(declaration)),
                (Some(_), _) => rows.extend(self.written_rows(declaration).into_iter().take(1)),
                (None, Some(default)) => rows.push(SettingRow {
                    key,
                    value: default.into(),
                    origin: None,
                }),
                (None, None) => {}
            }
        }
        if merged.contains_key("system-prompt-file") {
            rows.retain(|row| row.key != "system-prompt");
        }
        rows
    }

    /// A row for each layer that has this setting, strongest first.
    fn written_rows(&self, declaration: &Declaration) -> Vec<SettingRow> {
        let key = declaration.key();
        let mut rows = Vec::new();
        for source in &self.sources {
            if let Some(value) = source.layer.values().get(&key) {
                rows.push(SettingRow {
                    key: key.clone(),
                    value: as_text(value),
                    origin: Some(origin(source, declaration)),
                });
            }
        }
        rows
    }
}

fn origin(source: &Source, declaration: &Declaration) -> String {
    if source.name == VARIABLES {
        declaration.variable()
    } else {
        source.name.clone()
    }
}

fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_text).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}
