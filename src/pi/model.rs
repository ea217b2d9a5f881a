//! Which model reviews: worked out from pi's settings for a verdict's key, and checked against
//! what pi really picked before anything is sent.
//!
//! The check is needed because pi silently falls back on any provider that has credentials.

use std::env;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::{dirs, files};
use crate::config::Settings;

const SETTINGS_LIMIT: u64 = 4 << 20;
const THINKING_LEVELS: [&str; 7] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
const CHOOSE_MODEL: &str = "set `model` to a provider/id that `pi --list-models` shows";

/// Text that changes whenever the model or its thinking level does. It does not start pi.
pub(crate) fn identity(settings: &Settings) -> String {
    let pi_settings = read_pi_file("settings.json").unwrap_or_default();
    let model = match (&settings.model, pi_settings["defaultModel"].as_str()) {
        (Some(model), _) => model.clone(),
        (None, Some(id)) => {
            let provider = pi_settings["defaultProvider"].as_str().unwrap_or_default();
            format!("{provider}/{id}")
        }
        (None, None) => String::new(),
    };
    let mut parts = vec![json!(model), thinking_level(&model, &pi_settings)];
    if settings.model.is_none() {
        // pi starts with the first of these if its default is not among them.
        parts.push(pi_settings["enabledModels"].clone());
    }
    if !model.contains('/') {
        // pi then looks for a model among all providers.
        parts.push(pi_settings["defaultProvider"].clone());
        parts.push(custom_models(&model).into());
    }
    Value::from(parts).to_string()
}

/// The level, or all the levels that can apply where `model` is only a part of a name.
fn thinking_level(model: &str, pi_settings: &Value) -> Value {
    if let Some((_, level)) = model.rsplit_once(':')
        && THINKING_LEVELS.contains(&level)
    {
        return level.into();
    }
    let by_model = &pi_settings["modelThinkingLevels"];
    if !by_model[model].is_null() {
        return json!([by_model[model]]);
    }
    let default = pi_settings["defaultThinkingLevel"].as_str();
    let mut levels = vec![json!(default.unwrap_or("medium"))];
    for (name, level) in by_model.as_object().into_iter().flatten() {
        if matches_pattern(name, model) {
            levels.push(json!([name, level]));
        }
    }
    levels.into()
}

/// Each `provider/id` in pi's `models.json` that `pattern` could mean.
fn custom_models(pattern: &str) -> Vec<String> {
    let file = read_pi_file("models.json").unwrap_or_default();
    let mut names = Vec::new();
    for (provider, about) in file["providers"].as_object().into_iter().flatten() {
        for model in about["models"].as_array().into_iter().flatten() {
            let id = model["id"].as_str().unwrap_or_default();
            if matches_pattern(id, pattern) {
                names.push(format!("{provider}/{id}"));
            }
        }
    }
    names
}

fn matches_pattern(name: &str, pattern: &str) -> bool {
    name.to_lowercase().contains(&pattern.to_lowercase())
}

/// `None` for a file that is missing or broken, which pi itself reports once it runs.
fn read_pi_file(name: &str) -> Option<Value> {
    let folder = match env::var_os("PI_CODING_AGENT_DIR") {
        Some(folder) if !folder.is_empty() => dirs::expand_tilde(&PathBuf::from(folder)).ok()?,
        _ => dirs::home().ok()?.join(".pi/agent"),
    };
    let text = files::read_text(&folder.join(name), SETTINGS_LIMIT).ok()?;
    serde_json::from_str(&text).ok()
}

/// The model that a running pi is about to use, and what that pi sees of the user's choice. Behind
/// a wrapper, that can differ from what [`identity`] reads.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ModelSelection {
    pub provider: String,
    pub id: String,
    thinking: String,
    model_flag: Option<String>,
    provider_flag: Option<String>,
    default_provider: Option<String>,
    default_model: Option<String>,
    /// The user has narrowed pi to a list of models.
    is_scoped: bool,
    known_providers: Vec<String>,
    /// Those that have credentials.
    usable_providers: Vec<String>,
    /// Those that list a model with this id.
    providers_of_id: Vec<String>,
}

impl ModelSelection {
    /// `provider/id`, as `model` would name it, with the thinking level if the model thinks.
    pub(crate) fn name(&self) -> String {
        self.with_thinking(&format!("{}/{}", self.provider, self.id))
    }

    pub(crate) fn with_thinking(&self, model: &str) -> String {
        match self.thinking.as_str() {
            "" | "off" => model.into(),
            level => format!("{model}:{level}"),
        }
    }

    /// pi accepts an id that it does not know, and gives it another model's window and prices.
    pub(crate) fn is_listed(&self) -> bool {
        self.providers_of_id.contains(&self.provider)
    }

    /// Whether a resumed session brought back its own model in place of pi's present default.
    pub(crate) fn departs_from_default(&self) -> bool {
        if self.model_flag.is_some() || self.is_scoped {
            return false;
        }
        match (&self.default_provider, &self.default_model) {
            (Some(provider), Some(id)) => *provider != self.provider || *id != self.id,
            _ => false,
        }
    }

    /// Fails unless the user chose this provider.
    pub(crate) fn require_chosen(&self) -> Result<()> {
        if self.provider.is_empty() || self.provider == "unknown" {
            return Err(no_model());
        }
        match self.chosen_provider() {
            Some(chosen) if chosen.eq_ignore_ascii_case(&self.provider) => Ok(()),
            Some(chosen) => Err(self.wrong_provider(chosen)),
            None if self.is_arbitrary() => Err(self.no_choice()),
            None => Ok(()),
        }
    }

    pub(crate) fn require_credentials(&self) -> Result<()> {
        if self.usable_providers.contains(&self.provider) {
            return Ok(());
        }
        let cause = format!("pi has no credentials for {}", self.provider);
        Err(Error::of(ErrorKind::Reviewer, cause)
            .with_hint("Start `pi` and type /login, or set that provider's API key."))
    }

    /// The one provider that the user's settings stand for, if there is one.
    fn chosen_provider(&self) -> Option<&str> {
        if let Some(provider) = &self.provider_flag {
            return Some(provider);
        }
        let Some(pattern) = &self.model_flag else {
            // A list of models outranks the default, but not merely because a key is missing.
            let default = self.default_provider.as_ref()?;
            if self.is_scoped && self.usable_providers.contains(default) {
                return None;
            }
            return Some(default);
        };
        if let Some((prefix, _)) = pattern.split_once('/') {
            let mut known = self.known_providers.iter();
            if let Some(provider) = known.find(|name| name.eq_ignore_ascii_case(prefix.trim())) {
                return Some(provider);
            }
        }
        // Several providers have this model, and pi passed over the usual one for want of a key.
        let default = self.default_provider.as_ref()?;
        if self.providers_of_id.contains(default) && !self.usable_providers.contains(default) {
            return Some(default);
        }
        None
    }

    /// With no choice at all, pi takes the first of the providers whose keys it happens to find.
    fn is_arbitrary(&self) -> bool {
        self.model_flag.is_none() && !self.is_scoped && self.usable_providers.len() > 1
    }

    fn wrong_provider(&self, chosen: &str) -> Error {
        let lack = if self.usable_providers.iter().any(|name| name == chosen) {
            "does not find your model at"
        } else {
            "has no credentials for"
        };
        let cause = format!(
            "pi {lack} {chosen}, and would use {} instead. Nothing was sent",
            self.name()
        );
        Error::of(ErrorKind::Reviewer, cause).with_hint(format!(
            "Start `pi` and type /login for {chosen}, set its API key, or {CHOOSE_MODEL}."
        ))
    }

    fn no_choice(&self) -> Error {
        let cause = format!(
            "no model is chosen, and pi has credentials for {}. Nothing was sent",
            self.usable_providers.join(" and ")
        );
        Error::of(ErrorKind::Reviewer, cause)
            .with_hint(format!("Save a default model in `pi`, or {CHOOSE_MODEL}."))
    }
}

pub(super) fn no_model() -> Error {
    Error::of(ErrorKind::Reviewer, "pi has no model to use")
        .with_hint("Start `pi` and type /login, or set a provider's API key.")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether code may go to `router/m`, which is what pi picked, given these facts.
    fn allows(facts: Value) -> bool {
        let mut selection = json!({
            "provider": "router", "id": "m", "knownProviders": ["maker", "router"],
            "usableProviders": ["router"], "providersOfId": ["router"],
        });
        for (name, value) in facts.as_object().unwrap() {
            selection[name] = value.clone();
        }
        let selection = ModelSelection::deserialize(selection).unwrap();
        selection.require_chosen().is_ok()
    }

    #[test]
    fn only_a_provider_that_the_user_chose_is_allowed() {
        let both = ["maker", "router"];
        for facts in [
            json!({}),
            json!({"defaultProvider": "router", "usableProviders": both}),
            json!({"defaultProvider": "maker", "modelFlag": "Router/m"}),
            json!({"defaultProvider": "maker", "modelFlag": "m"}),
            json!({"defaultProvider": "maker", "isScoped": true, "usableProviders": both}),
            json!({"modelFlag": "lab/m"}),
        ] {
            assert!(allows(facts.clone()), "{facts}");
        }
        for facts in [
            json!({"usableProviders": both}),
            json!({"defaultProvider": "maker"}),
            json!({"defaultProvider": "maker", "isScoped": true}),
            json!({"defaultProvider": "maker", "modelFlag": "m", "providersOfId": both}),
            json!({"modelFlag": "maker/m"}),
        ] {
            assert!(!allows(facts.clone()), "{facts}");
        }
    }
}
