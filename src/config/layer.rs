//! How layers combine.

use std::path::Path;

use super::{Format, Layer, Source};

impl Layer {
    /// This layer's values, with its gaps filled from `below`. Lists add up.
    #[must_use]
    pub(crate) fn over(mut self, mut below: Self) -> Self {
        // The prompt's text and its file are one choice, so a weaker file must not beat this text.
        if self.system_prompt.is_some() || self.system_prompt_file.is_some() {
            below.system_prompt = None;
            below.system_prompt_file = None;
        }
        self.format = self.format();
        below.format = below.format();
        self.merge_fields(below)
    }

    /// All of these layers as one. They come strongest first.
    pub(super) fn merge(sources: &[Source]) -> Self {
        let mut merged = Self::default();
        for source in sources {
            merged = merged.over(source.layer.clone());
        }
        merged
    }

    /// The format, whether it was given as `--format` or as `--json`.
    pub(crate) fn format(&self) -> Option<Format> {
        if self.json {
            Some(Format::Json)
        } else {
            self.format
        }
    }

    /// Makes relative paths mean the same from any other folder.
    #[must_use]
    pub(crate) fn anchored(mut self, folder: &Path) -> Self {
        if let Some(file) = &mut self.system_prompt_file {
            *file = folder.join(&file);
        }
        // A bare name is looked up in PATH, so it means the same everywhere already.
        if let Some(program) = &mut self.pi_binary
            && program.contains(std::path::is_separator)
        {
            *program = folder.join(&program).to_string_lossy().into_owned();
        }
        self
    }

    /// The settings that this layer sets, by key.
    pub(crate) fn values(&self) -> serde_json::Map<String, serde_json::Value> {
        let mut layer = self.clone();
        layer.format = self.format();
        match serde_json::to_value(layer) {
            Ok(serde_json::Value::Object(values)) => values,
            // Only a path that is not UTF-8 has no JSON form.
            _ => serde_json::Map::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use serde_json::json;

    use crate::config::{BlockAt, DECLARATIONS, FailOn, Layer, Settings, Source, parse_repo_file};

    #[derive(Parser)]
    struct FlagsOnly {
        #[command(flatten)]
        layer: Layer,
    }

    fn resolve(layer: Layer) -> Settings {
        let name = String::new();
        let mut settings = Settings::resolve(vec![Source { name, layer }]).unwrap();
        settings.sources.clear();
        settings
    }

    #[test]
    fn each_default_that_is_shown_is_the_one_that_applies() {
        let described = ["model", "system-prompt", "session-dir", "fail-on", "port"];
        let unset = format!("{:?}", resolve(Layer::default()));
        for declaration in DECLARATIONS {
            let key = declaration.key();
            if let Some(default) = declaration.default
                && !described.contains(&key.as_str())
            {
                let flags = FlagsOnly::try_parse_from(["", &format!("--{key}={default}")]);
                assert_eq!(format!("{:?}", resolve(flags.unwrap().layer)), unset);
            }
        }
    }

    #[test]
    fn a_stored_layer_ignores_unknown_keys_and_omits_unset_ones() {
        let stored = json!({"jobs": 2, "model": null, "exclude": [], "from-the-future": [1]});
        let layer: Layer = serde_json::from_value(stored).unwrap();
        assert_eq!(json!(layer), json!({"jobs": 2}));
    }

    #[test]
    fn a_file_refuses_an_unknown_key_by_its_line() {
        let error = parse_repo_file(b"jobs = 2\n\njson = true\n").unwrap_err();
        assert_eq!(error.cause(), ".pi-review.toml:3: unknown field `json`");
    }

    #[test]
    fn choices_are_read_in_any_case() {
        let file = parse_repo_file(b"fail-on = 'Major'\nblock-at = 'PUSH'").unwrap();
        assert_eq!(file.fail_on, Some(FailOn::Major));
        assert_eq!(file.block_at, Some(BlockAt::Push));
        let flags = FlagsOnly::try_parse_from(["", "--fail-on=MAJOR", "--block-at=Push"]);
        assert_eq!(flags.unwrap().layer, file);
    }

    #[test]
    fn guidelines_and_allowed_credentials_name_files_of_the_repository() {
        let file = b"guidelines = ['./A.md', 'A.md', 'b//C.md']\nallow-credentials = ['keys/']";
        let settings = resolve(parse_repo_file(file).unwrap());
        assert_eq!(settings.guideline_files, ["A.md", "b/C.md"]);
        assert!(settings.allows_credentials("tests/keys/a.pem"));
        assert!(!settings.allows_credentials("keys.rs"));
        let outside = parse_repo_file(b"\nguidelines = ['../A.md']").unwrap_err();
        assert!(outside.cause().starts_with(".pi-review.toml:2: "));
    }
}
